//! Reads a regular expression as Pigbook does, and prints it again in syntax on which Java and
//! DuckDB's RE2 agree. One that needs backtracking has no such form.

use pigbook_data::regex::JavaRegex;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use crate::syntax::Sql;
use crate::translator::Translator;
use crate::{Dialect, Result};

/// RE2's limit on the product of nested counts, such as `(a{10}){100}`.
const MAX_REPETITIONS: u32 = 1000;

/// A pattern in the dialect's syntax.
pub(crate) struct Pattern {
    pub sql: Sql,
    pub groups: usize,
    pub can_be_empty: bool,
    /// Whether every group takes part in every match.
    pub has_fixed_groups: bool,
    /// Whether it is right only for text with no line terminator, before which Java's `$` matches.
    pub is_single_line: bool,
}

impl Translator<'_> {
    pub fn portable(&self, pattern: &JavaRegex, source: &str) -> Result<Pattern> {
        let flags = source.split("(?").skip(1).flat_map(|rest| rest.split([')', ':']).next());
        let is_multiline = flags.into_iter().any(|flags| flags.contains('m'));
        let general = pattern.translated(false);
        let is_single_line = general.is_none();
        let translated = general.or_else(|| pattern.translated(true).filter(|_| !is_multiline));
        let tree = translated.and_then(|text| regex_syntax::parse(&text).ok());
        let mut text = String::new();
        let Some(tree) = tree.filter(|tree| print(tree, self.dialect, 1, &mut text).is_some())
        else {
            let hint = "avoid back references, look-around, `\\b` and possessive quantifiers";
            return Err(self.refusal("this regular expression").hint(hint));
        };
        let (groups, properties) = (pattern.group_count(), tree.properties());
        if properties.explicit_captures_len() != groups {
            return Err(self.refusal("a group that can never match"));
        }
        Ok(Pattern {
            sql: self.string(&text),
            groups,
            can_be_empty: properties.minimum_len() == Some(0),
            has_fixed_groups: properties.static_explicit_captures_len() == Some(groups),
            is_single_line,
        })
    }

    /// Returns the text to search, with a check that the pattern is right for it.
    pub fn searched(&mut self, text: Sql, pattern: &Pattern) -> Result<Sql> {
        if !pattern.is_single_line {
            return Ok(text);
        }
        self.call_for("`$` in a regular expression", "single_line", vec![text])
    }
}

/// Prints a pattern. `repeated` is the product of the counts around it.
fn print(tree: &Hir, dialect: Dialect, repeated: u32, out: &mut String) -> Option<()> {
    let group = |opening: &str, inner: &Hir, repeated, out: &mut String| {
        out.push_str(opening);
        print(inner, dialect, repeated, out)?;
        out.extend((!opening.is_empty()).then_some(')'));
        Some(())
    };
    match tree.kind() {
        HirKind::Empty => {}
        HirKind::Literal(bytes) => {
            str::from_utf8(&bytes.0).ok()?.chars().for_each(|c| print_char(c, out))
        }
        HirKind::Class(Class::Unicode(class)) => {
            let mut class = class.clone();
            let is_negated = class.ranges().last()?.end() == char::MAX;
            if is_negated {
                class.negate();
            }
            if class.ranges().is_empty() {
                out.push_str("(?s:.)");
                return Some(());
            }
            out.push_str(if is_negated { "[^" } else { "[" });
            for range in class.ranges() {
                print_char(range.start(), out);
                if range.end() > range.start() {
                    out.push('-');
                    print_char(range.end(), out);
                }
            }
            out.push(']');
        }
        HirKind::Look(Look::Start) => out.push('^'),
        HirKind::Look(Look::End) => {
            out.push_str(if dialect == Dialect::Spark { r"\z" } else { "$" })
        }
        HirKind::Class(_) | HirKind::Look(_) => return None,
        HirKind::Repetition(it) => {
            // The engines disagree on what a loop captures when its body matches no text.
            let inner = it.sub.properties();
            let count = repeated.checked_mul(it.max.unwrap_or(it.min).max(1))?;
            let is_loop = it.max != Some(1);
            if count > MAX_REPETITIONS || (is_loop && inner.minimum_len() == Some(0)) {
                return None;
            }
            let is_atom = matches!(it.sub.kind(), HirKind::Class(_) | HirKind::Capture(_))
                || inner.is_literal() && inner.minimum_len() == Some(1);
            group(if is_atom { "" } else { "(?:" }, &it.sub, count, out)?;
            out.push_str(&match (it.min, it.max) {
                (0, None) => "*".to_owned(),
                (1, None) => "+".to_owned(),
                (0, Some(1)) => "?".to_owned(),
                (min, None) => format!("{{{min},}}"),
                (min, Some(max)) if min == max => format!("{{{min}}}"),
                (min, Some(max)) => format!("{{{min},{max}}}"),
            });
            out.extend((!it.greedy).then_some('?'));
        }
        HirKind::Capture(capture) => group("(", &capture.sub, repeated, out)?,
        HirKind::Concat(parts) => {
            for part in parts {
                let is_choice = matches!(part.kind(), HirKind::Alternation(_));
                group(if is_choice { "(?:" } else { "" }, part, repeated, out)?;
            }
        }
        HirKind::Alternation(choices) => {
            for (at, choice) in choices.iter().enumerate() {
                out.extend((at > 0).then_some('|'));
                print(choice, dialect, repeated, out)?;
            }
        }
    }
    Some(())
}

/// Returns the pattern that matches just `text`. It may also stand inside a class.
pub(crate) fn literal_pattern(text: &str) -> String {
    let mut pattern = String::new();
    text.chars().for_each(|c| print_char(c, &mut pattern));
    pattern
}

/// Prints one character of a pattern, inside a class or outside.
pub(super) fn print_char(c: char, out: &mut String) {
    match c {
        '\n' => out.push_str(r"\n"),
        '\r' => out.push_str(r"\r"),
        '\t' => out.push_str(r"\t"),
        _ if r"\.+*?()|[]{}^$&-".contains(c) => out.extend(['\\', c]),
        _ if c == ' ' || c.is_ascii_graphic() || c.is_alphabetic() => out.push(c),
        _ => out.push_str(&format!(r"\x{{{:x}}}", u32::from(c))),
    }
}
