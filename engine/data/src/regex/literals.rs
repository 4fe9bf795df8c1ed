//! Matches the patterns that consist only of plain text, `.*` and `|`, with no regex engine.

use memchr::memmem::Finder;

use super::translate::{InputLineCount, RegexFlags, translate};

/// The most alternatives that are tried one after another. For more, an automaton is faster.
const MAX_ALTERNATIVES: usize = 16;

/// A pattern for a whole text, such as `AIR|RAIL` or `.*special.*requests.*`.
#[derive(Clone)]
pub(super) struct LiteralAlternatives(Vec<LiteralSequence>);

/// Texts that must occur in order, with anything between them.
#[derive(Clone)]
struct LiteralSequence {
    prefix: Vec<u8>,
    /// The texts after the first `.*`, if there is one: those in the middle, and the suffix.
    rest: Option<(Vec<Finder<'static>>, Vec<u8>)>,
}

impl LiteralAlternatives {
    pub fn of(source: &str) -> Option<Self> {
        // An escape could quote a `|` or a `.*`, and a bracket could enclose one.
        if ["\\Q", "\\|", "\\\\", "\\.*", "\\c", "(", "["].iter().any(|it| source.contains(it)) {
            return None;
        }
        let literal = |piece: &str| match piece {
            "" => Some(Vec::new()),
            _ => Some(
                translate(piece, RegexFlags::default(), InputLineCount::Many)
                    .ok()?
                    .literal?
                    .into_bytes(),
            ),
        };
        let sequence = |alternative: &str| {
            let mut pieces = alternative.split(".*").map(literal).collect::<Option<Vec<_>>>()?;
            let prefix = pieces.remove(0);
            let rest = pieces.pop().map(|suffix| {
                (pieces.iter().map(|it| Finder::new(it).into_owned()).collect(), suffix)
            });
            Some(LiteralSequence { prefix, rest })
        };
        let all = source.split('|').map(sequence).collect::<Option<Vec<_>>>()?;
        (all.len() <= MAX_ALTERNATIVES).then_some(Self(all))
    }

    /// Returns whether `text` matches, or `None` if that depends on whether `.` matches a line
    /// terminator.
    pub fn try_match(&self, text: &str) -> Option<bool> {
        let Some(found) = self.0.iter().find(|it| it.matches(text.as_bytes())) else {
            return Some(false);
        };
        (found.rest.is_none() || super::is_single_line(text)).then_some(true)
    }
}

impl LiteralSequence {
    #[inline]
    fn matches(&self, text: &[u8]) -> bool {
        let Some((middle, suffix)) = &self.rest else {
            return text.first() == self.prefix.first() && text == self.prefix;
        };
        let rest =
            if self.prefix.is_empty() { Some(text) } else { text.strip_prefix(&self.prefix[..]) };
        let rest =
            if suffix.is_empty() { rest } else { rest.and_then(|it| it.strip_suffix(&suffix[..])) };
        let after =
            |rest, next: &Finder| <[u8]>::get(rest, next.find(rest)? + next.needle().len()..);
        rest.and_then(|rest| middle.iter().try_fold(rest, after)).is_some()
    }
}
