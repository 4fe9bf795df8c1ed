//! Stores the values of parameters, and substitutes them for `$name` in text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::escapes::resolve_unicode;
use crate::lexer::{name_length, quoted_length};
use crate::limits::ExpansionBudget;
use crate::source_map::{RewrittenTextBuilder, SourceText};
use crate::{BoundValue, Diagnostic, Placeholders, PreprocessorHost, UnknownValue, bound, suggest};

/// The text that stands for an unknown value. It parses as a number, and as part of a name or path.
const PLACEHOLDER: &str = "1";

/// The parameters that are currently defined, by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct ParameterTable {
    values: HashMap<Arc<str>, ParameterValue>,
    /// Counts the uses of [`PLACEHOLDER`], if it is allowed. Copies of the table share the count.
    placeholder_uses: Option<Arc<AtomicUsize>>,
    /// Records the unknown values of a script that is checked. An editor counts them instead.
    pub placeholders: Option<Placeholders>,
}

#[derive(Clone, Debug)]
struct ParameterValue {
    /// The text that replaces `$name`.
    text: Arc<str>,
    /// The value that a program bound, if the text came from one.
    bound: Option<Arc<BoundValue>>,
    precedence: ParameterPrecedence,
    /// Whether the text was made from a placeholder.
    has_placeholder: bool,
}

/// How a parameter got its value, which decides whether a later `%default` overrides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ParameterPrecedence {
    /// Set by `%declare`, by `-p` or as a macro's argument.
    Explicit,
    Default,
    /// Set by `%default` in an earlier cell. A new `%default` overrides it, so that a user can edit
    /// that cell and run it again.
    EarlierDefault,
}

impl ParameterTable {
    pub fn set(&mut self, name: &str, text: &str, precedence: ParameterPrecedence) {
        // An editor sees every half-typed value, and must not have each one masked from then on.
        if self.placeholder_uses.is_none() {
            crate::secrets::remember(name, text);
        }
        let (text, bound, has_placeholder) = (text.into(), None, false);
        self.values
            .insert(name.into(), ParameterValue { text, bound, precedence, has_placeholder });
    }

    pub fn allow_placeholders(&mut self) {
        self.placeholder_uses = Some(Arc::default());
    }

    pub fn placeholder_uses(&self) -> usize {
        self.placeholder_uses.as_ref().map_or(0, |uses| uses.load(Ordering::Relaxed))
    }

    /// Records that a parameter's value was made from a placeholder.
    pub fn mark_placeholder(&mut self, name: &str) {
        self.values.get_mut(name).into_iter().for_each(|value| value.has_placeholder = true);
    }

    /// Counts a use of the placeholder and returns it, or returns `None` if it is not allowed.
    fn placeholder(&self) -> Option<&'static str> {
        self.placeholder_uses.as_ref()?.fetch_add(1, Ordering::Relaxed);
        Some(PLACEHOLDER)
    }

    pub fn bind(&mut self, name: &str, value: &BoundValue) {
        let (text, bound) = (value.quoted().into(), Some(value.clone().into()));
        crate::secrets::remember(name, &value.quoted());
        let (precedence, has_placeholder) = (ParameterPrecedence::Explicit, false);
        self.values
            .insert(name.into(), ParameterValue { text, bound, precedence, has_placeholder });
    }

    /// Gives a parameter the value that it has in `earlier`, or none.
    pub fn restore(&mut self, name: &str, earlier: &Self) {
        match earlier.values.get(name) {
            Some(value) => self.values.insert(name.into(), value.clone()),
            None => self.values.remove(name),
        };
    }

    /// Returns the name and the value of each parameter that has been set since the table was
    /// `earlier`, even to the same value.
    pub fn set_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let is_new = |(name, value): &(&Arc<str>, &ParameterValue)| {
            earlier.values.get(*name).is_none_or(|old| !Arc::ptr_eq(&old.text, &value.text))
        };
        self.values.iter().filter(is_new).map(|(name, value)| (&**name, &*value.text))
    }

    pub fn wants_default(&self, name: &str) -> bool {
        self.values
            .get(name)
            .is_none_or(|value| value.precedence == ParameterPrecedence::EarlierDefault)
    }

    pub fn start_cell(&mut self) {
        for value in self.values.values_mut() {
            if value.precedence == ParameterPrecedence::Default {
                value.precedence = ParameterPrecedence::EarlierDefault;
            }
        }
    }

    /// Evaluates the parameter value written at `range`, which may be bare, quoted, or a shell
    /// command in backticks.
    pub fn evaluate(
        &self,
        source: &SourceText,
        range: Range<usize>,
        host: &dyn PreprocessorHost,
        budget: &mut ExpansionBudget,
    ) -> Result<String, Diagnostic> {
        let quote = match source.text[range.clone()].as_bytes() {
            [first @ (b'\'' | b'"' | b'`'), .., last] if first == last => Some(*first),
            _ => None,
        };
        let margin = usize::from(quote.is_some());
        let mut inner = RewrittenTextBuilder::default();
        let inside = range.start + margin..range.end - margin;
        self.substitute_in(source, inside, |_| quote.or(Some(b'\'')), &mut inner, budget)?;
        let mut value = resolve_unicode(inner.text());
        if quote == Some(b'`') {
            if let Some(placeholder) = self.placeholder() {
                return Ok(placeholder.to_owned());
            }
            if let Some(placeholders) = self.placeholders.as_ref().filter(|_| !host.runs_commands())
            {
                return Ok(placeholders.add(UnknownValue::Command(value), source.span.part(range)));
            }
            let output = host.run_command(&value).map_err(|cause| {
                Diagnostic::error(source.span.part(range), format!("the command failed: {cause}"))
            })?;
            value = output.trim().to_owned();
        }
        Ok(unescape_replacement(&value))
    }

    /// Appends the text at `range` to `out`, with `$name` and `${name}` replaced and `\$` unescaped.
    pub fn substitute(
        &self,
        source: &SourceText,
        range: Range<usize>,
        out: &mut RewrittenTextBuilder,
        budget: &mut ExpansionBudget,
    ) -> Result<(), Diagnostic> {
        let (text, mut scanned, mut quote) = (&source.text[..range.end], range.start, None);
        let quote_at = |at: usize| {
            while let Some(first) = text[scanned..].chars().next().filter(|_| scanned <= at) {
                let length = quoted_length(&text[scanned..]);
                quote = length.map(|_| first as u8);
                scanned += length.unwrap_or(first.len_utf8());
            }
            quote
        };
        self.substitute_in(source, range, quote_at, out, budget)
    }

    /// Like [`Self::substitute`]. `quote_at` returns the quote around each of a rising sequence of
    /// offsets, if there is one.
    fn substitute_in(
        &self,
        source: &SourceText,
        range: Range<usize>,
        mut quote_at: impl FnMut(usize) -> Option<u8>,
        out: &mut RewrittenTextBuilder,
        budget: &mut ExpansionBudget,
    ) -> Result<(), Diagnostic> {
        let text = &source.text[..range.end];
        let mut copied = range.start;
        for (offset, _) in text[range.start..].match_indices('$') {
            let at = range.start + offset;
            let backslashes = text[copied..at].bytes().rev().take_while(|b| *b == b'\\').count();
            // Only an odd number of backslashes escapes the `$`. Pig also drops one from an even
            // number, but then fails to parse the result.
            if backslashes % 2 == 1 {
                out.copy(source, copied..at - 1);
                copied = at;
            } else if backslashes == 0
                && let Some((name, length)) = reference(&text[at..])
            {
                let span = source.span.part(at..at + length);
                out.copy(source, copied..at);
                copied = at + length;
                let Some(value) = self.values.get(name) else {
                    let unknown = UnknownValue::Parameter(name.to_owned());
                    let placeholder = self.placeholder().map(str::to_owned);
                    let placeholder = placeholder
                        .or_else(|| Some(self.placeholders.as_ref()?.add(unknown, span)));
                    out.replace(
                        span,
                        &placeholder.ok_or_else(|| self.undefined(name).or_at(span))?,
                    );
                    continue;
                };
                if value.has_placeholder {
                    self.placeholder();
                }
                let is_bound = value.bound.is_some() || value.text.contains(bound::ESCAPE);
                let replacement: &str = match (is_bound.then(|| quote_at(at)), &value.bound) {
                    (Some(Some(b'`')), _) if value.text.contains(bound::ESCAPE) => {
                        return Err(bound::shell_error(span));
                    }
                    (Some(None), Some(bound)) => &bound.unquoted(),
                    (_, Some(bound)) => {
                        bound.check_quoted(&text[..at], span)?;
                        &value.text
                    }
                    _ => &value.text,
                };
                budget.spend(replacement.len(), span)?;
                out.replace(span, replacement);
            }
        }
        out.copy(source, copied..range.end);
        Ok(())
    }

    fn undefined(&self, name: &str) -> Diagnostic {
        let hint = match suggest(name, self.values.keys()) {
            Some(known) => format!("did you mean `${known}`?"),
            None => format!(
                "give it one with `%default {name} VALUE` or `-p {name}=VALUE`, \
                 or write `\\${name}` for the text itself"
            ),
        };
        Diagnostic::error(None, format!("the parameter `{name}` has no value")).hint(hint)
    }
}

/// Returns the parameter name that `rest` starts with, if any.
pub(crate) fn leading_name(rest: &str) -> Option<&str> {
    let name = &rest[..name_length(rest)];
    name.trim_start_matches('_').starts_with(|c: char| c.is_ascii_alphabetic()).then_some(name)
}

/// Parses the `$name` or `${name}` that `rest` starts with. Returns the name and the total length.
pub(crate) fn reference(rest: &str) -> Option<(&str, usize)> {
    match rest.strip_prefix("${") {
        Some(braced) => leading_name(braced)
            .filter(|name| braced[name.len()..].starts_with('}'))
            .map(|name| (name, name.len() + 3)),
        None => leading_name(rest.strip_prefix('$')?).map(|name| (name, name.len() + 1)),
    }
}

/// Removes one level of backslashes, because Pig inserts a value as a Java regex replacement.
/// Scripts depend on this: they write `%default SEPARATOR '\\t'` for a tab.
fn unescape_replacement(value: &str) -> String {
    let mut pasted = String::with_capacity(value.len());
    let mut chars = value.chars();
    while let Some(char) = chars.next() {
        pasted.push(if char == '\\' { chars.next().unwrap_or(char) } else { char });
    }
    pasted.replace("\\$", "$")
}
