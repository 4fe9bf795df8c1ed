//! Spans, and the source texts that they point into.
//!
//! As in rustc, all the texts of a session share one range of offsets, so a span is just two
//! numbers. Text produced by parameter substitution or macro expansion records where each part came
//! from.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::Diagnostic;

/// A range of bytes in one of the texts of a [`SourceMap`]. The default span has no location.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// Returns the span from the start of `self` to the end of `last`, which must be in the same
    /// text.
    pub fn to(self, last: Span) -> Span {
        if self == Span::default() {
            return last;
        }
        Span { start: self.start, end: last.end.max(self.end) }
    }

    /// Returns the sub-span at `range`, which is in bytes from the start of this span.
    pub(crate) fn part(self, range: Range<usize>) -> Span {
        let at = |offset: usize| self.start + offset.min(self.len()) as u32;
        Span { start: at(range.start), end: at(range.end) }
    }

    /// Returns the range of `inner` in bytes from the start of this span.
    pub(crate) fn range_of(self, inner: Span) -> Range<usize> {
        let at = |offset: u32| (offset.saturating_sub(self.start) as usize).min(self.len());
        at(inner.start)..at(inner.end)
    }

    pub(crate) fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

/// All the texts that a parser has read or produced by expansion. Clones share the texts.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    sources: Vec<Arc<SourceText>>,
}

/// A position in a text that the user typed. Lines and columns start at one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation<'a> {
    pub source_name: &'a str,
    pub line: usize,
    pub column: usize,
}

impl std::fmt::Display for SourceLocation<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.source_name, self.line, self.column)
    }
}

/// One text in a [`SourceMap`]: a script, a cell, an imported file or the result of an expansion.
#[derive(Debug)]
pub(crate) struct SourceText {
    pub text: String,
    pub span: Span,
    origin: SourceOrigin,
    /// The places in this text that use something that Apache Pig lacks, each with its description.
    /// The parser and the binder both add to them.
    extensions: Mutex<BTreeSet<(Span, String)>>,
}

impl SourceText {
    pub fn record_extension(&self, span: Span, feature: String) {
        self.extensions.lock().unwrap_or_else(PoisonError::into_inner).insert((span, feature));
    }

    /// Creates a text that belongs to no [`SourceMap`], so its spans have no location.
    pub fn detached(text: &str) -> Self {
        let origin = SourceOrigin::Typed { name: String::new() };
        Self { text: text.to_owned(), span: Span::default(), origin, extensions: Mutex::default() }
    }
}

/// Whether a text was typed by the user or produced from another text by expansion.
#[derive(Debug)]
enum SourceOrigin {
    Typed { name: String },
    Rewritten { pieces: Vec<RewriteSegment>, call: Option<MacroCallSite> },
}

/// The macro call that produced an expanded macro body.
#[derive(Clone, Debug)]
pub(crate) struct MacroCallSite {
    pub name: String,
    pub span: Span,
}

/// Maps one segment of rewritten text to the span that it came from. The segment runs from `start`
/// to the start of the next segment.
#[derive(Clone, Copy, Debug)]
struct RewriteSegment {
    start: usize,
    from: Span,
    /// Whether the segment is a verbatim copy of `from`, and not a substituted value.
    copied: bool,
}

/// Builds a new text from copied and substituted parts of another, recording each part's origin.
#[derive(Debug, Default)]
pub(crate) struct RewrittenTextBuilder {
    text: String,
    pieces: Vec<RewriteSegment>,
}

impl RewrittenTextBuilder {
    pub fn copy(&mut self, source: &SourceText, range: Range<usize>) {
        self.push(&source.text[range.clone()], source.span.part(range), true);
    }

    pub fn replace(&mut self, from: Span, text: &str) {
        self.push(text, from, false);
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn push(&mut self, text: &str, from: Span, copied: bool) {
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if copied && last.copied && last.from.end == from.start => {
                last.from.end = from.end;
            }
            _ => self.pieces.push(RewriteSegment { start: self.text.len(), from, copied }),
        }
        self.text.push_str(text);
    }
}

/// A span that has been mapped back through all expansions to the text that the user typed.
pub(crate) struct ResolvedSpan<'a> {
    pub source_name: &'a str,
    pub text: &'a str,
    pub range: Range<usize>,
    /// The innermost macro call whose expansion contains the span.
    pub call: Option<&'a MacroCallSite>,
    /// If the span is inside a substituted value, the parameter's `$name` and that value.
    pub parameter: Option<(&'a str, &'a str)>,
}

impl SourceMap {
    /// Creates a map of one text, which keeps the spans that it has in another map.
    pub(crate) fn of(source: Arc<SourceText>) -> Self {
        Self { sources: vec![source] }
    }

    /// Creates a map of one text, and returns it with the span of a range of that text.
    pub fn of_text(name: &str, text: &str, range: Range<usize>) -> (Self, Span) {
        let mut sources = Self::default();
        let span = sources.add(name, text).map(|source| source.span.part(range));
        (sources, span.unwrap_or_default())
    }

    /// Returns the text of the span as it was parsed, that is, after parameter substitution.
    pub fn text(&self, span: Span) -> &str {
        let text = self.containing(span).and_then(|s| s.text.get(s.span.range_of(span)));
        text.unwrap_or_default()
    }

    /// Returns where the user typed the start of the span. For a macro, that is in the macro's
    /// body.
    pub fn location(&self, span: Span) -> Option<SourceLocation<'_>> {
        let trace = self.resolve(span)?;
        let before = trace.text.get(..trace.range.start)?;
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        Some(SourceLocation {
            source_name: trace.source_name,
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
        })
    }

    /// Records that Apache Pig lacks `feature`, which is used at `span`.
    pub fn record_extension(&self, span: Span, feature: String) {
        if let Some(source) = self.containing(span) {
            source.record_extension(span, feature);
        }
    }

    /// Removes the recorded extensions, and returns a notice for each. One in a macro's body has a
    /// single notice, however often the macro is called.
    pub fn take_extensions(&self) -> Vec<Diagnostic> {
        let take = |source: &Arc<SourceText>| {
            std::mem::take(&mut *source.extensions.lock().unwrap_or_else(PoisonError::into_inner))
        };
        let mut seen = HashSet::new();
        let is_new = |(span, feature): &(Span, String)| {
            seen.insert((self.resolve(*span).map(|it| (it.source_name, it.range)), feature.clone()))
        };
        let notice =
            |(span, feature)| Diagnostic::notice(span, format!("Apache Pig 0.17 lacks {feature}"));
        self.sources.iter().flat_map(take).filter(is_new).map(notice).collect()
    }

    pub(crate) fn resolve(&self, mut span: Span) -> Option<ResolvedSpan<'_>> {
        let (mut call, mut parameter) = (None, None);
        loop {
            let source = self.containing(span)?;
            let range = source.span.range_of(span);
            let pieces = match &source.origin {
                SourceOrigin::Typed { name } => {
                    let text = source.text.as_str();
                    return Some(ResolvedSpan { source_name: name, text, range, call, parameter });
                }
                SourceOrigin::Rewritten { pieces, call: own_call } => {
                    call = call.or(own_call.as_ref());
                    pieces
                }
            };
            let index_at = |at| pieces.partition_point(|piece| piece.start <= at).checked_sub(1);
            let last_index = index_at(range.end.saturating_sub(1))?;
            let first_index = index_at(range.start)?.min(last_index);
            let (first, last) = (pieces[first_index], pieces[last_index]);
            if first_index == last_index && !first.copied && !range.is_empty() {
                let end = pieces.get(last_index + 1).map_or(source.text.len(), |next| next.start);
                let replaced = (self.text(first.from), &source.text[first.start..end]);
                parameter = Some(replaced).filter(|(name, _)| name.starts_with('$')).or(parameter);
            }
            let origin = |piece: RewriteSegment, at: usize| match piece.copied {
                true => piece.from.part(at - piece.start..at - piece.start),
                false => piece.from,
            };
            span = origin(first, range.start).to(origin(last, range.end));
        }
    }

    pub(crate) fn add(&mut self, name: &str, text: &str) -> Result<Arc<SourceText>, Diagnostic> {
        self.push(text.to_owned(), SourceOrigin::Typed { name: name.to_owned() })
    }

    pub(crate) fn add_rewrite(
        &mut self,
        RewrittenTextBuilder { text, pieces }: RewrittenTextBuilder,
        call: Option<MacroCallSite>,
    ) -> Result<Arc<SourceText>, Diagnostic> {
        self.push(text, SourceOrigin::Rewritten { pieces, call })
    }

    fn push(&mut self, text: String, origin: SourceOrigin) -> Result<Arc<SourceText>, Diagnostic> {
        // Leave a gap of one byte, so that an empty span at the end of a text is not in the next
        // text.
        let start = self.sources.last().map_or(0, |last| last.span.end) + 1;
        let end = u32::try_from(start as usize + text.len()).ok().filter(|&end| end < u32::MAX);
        let Some(end) = end else {
            let error = Diagnostic::error(None, "this session has read 4 GB of Pig Latin");
            return Err(error.hint("start a new session"));
        };
        let source = Arc::new(SourceText {
            text,
            span: Span { start, end },
            origin,
            extensions: Mutex::default(),
        });
        self.sources.push(Arc::clone(&source));
        Ok(source)
    }

    fn containing(&self, span: Span) -> Option<&SourceText> {
        let count = self.sources.partition_point(|source| source.span.start <= span.start);
        let source = self.sources.get(count.checked_sub(1)?)?;
        (span.start <= source.span.end).then_some(source)
    }
}
