//! Implements `java.util.regex` with the `regex` crate, and with `fancy-regex` for patterns that
//! need backtracking.

mod brics;
mod class;
mod escape;
mod literals;
mod replacement;
mod translate;

use std::ops::Range;

use memchr::memmem::Finder;

use literals::LiteralAlternatives;
pub use replacement::{RegexReplaceError, RegexReplacement};
use translate::{InputLineCount, RegexFlags, translate};

/// The maximum backtracking steps in one search. Real patterns need far fewer, and a runaway search
/// reaches it in under a second.
const MAX_BACKTRACK_STEPS: usize = 5_000_000;
const MAX_COMPILED_BYTES: usize = 64 << 20;

/// Whether a pattern must match the whole text or may match anywhere in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MatchScope {
    Anywhere,
    Whole,
}

/// A compiled Java regular expression and the capture groups of its last match. Each clone has its
/// own scratch space, so threads do not contend.
#[derive(Clone)]
pub struct JavaRegex {
    compiled: CompiledRegex,
    groups: Vec<Option<Range<usize>>>,
    slots: Option<regex::CaptureLocations>,
}

#[derive(Clone)]
struct CompiledRegex {
    source: String,
    engine: RegexEngine,
    /// A faster engine for single-line input, where Java's `$` is a plain anchor and needs no
    /// look-ahead.
    single_line_engine: Option<RegexEngine>,
    /// A substring test that replaces the engine for patterns such as `.*text.*`.
    fast_path: Option<LiteralAlternatives>,
    group_names: Vec<(String, usize)>,
}

/// The matcher that runs a translated pattern: substring search, `regex` or `fancy-regex`.
#[derive(Clone)]
enum RegexEngine {
    Literal(Box<Finder<'static>>),
    Automaton(regex::Regex),
    Backtracking(fancy_regex::Regex),
}

impl JavaRegex {
    pub fn new(source: &str, extent: MatchScope) -> Result<Self, String> {
        Self::compile(source, extent, RegexFlags::default())
    }

    /// Compiles the constant pattern of a MATCHES operator, which Pig reads in a different dialect.
    pub fn for_matches_constant(source: &str) -> Result<Self, String> {
        let flags = RegexFlags { dot_all: true, ..RegexFlags::default() };
        let automaton = brics::rewrite(source)
            .and_then(|java| Self::compile(&java, MatchScope::Whole, flags).ok());
        automaton.map_or_else(|| Self::new(source, MatchScope::Whole), Ok)
    }

    fn compile(source: &str, extent: MatchScope, flags: RegexFlags) -> Result<Self, String> {
        let invalid =
            |reason: String| format!("'{source}' is not a valid regular expression: {reason}");
        let general = translate(source, flags, InputLineCount::Many).map_err(invalid)?;
        let single_line = translate(source, flags, InputLineCount::One).map_err(invalid)?;
        let compiled = CompiledRegex {
            source: source.to_owned(),
            engine: RegexEngine::new(&general, extent).map_err(invalid)?,
            single_line_engine: (single_line.regex != general.regex)
                .then(|| RegexEngine::new(&single_line, extent).map_err(invalid))
                .transpose()?,
            fast_path: LiteralAlternatives::of(source).filter(|_| extent == MatchScope::Whole),
            group_names: general.group_names,
        };
        Ok(Self { compiled, groups: vec![None; general.groups + 1], slots: None })
    }

    /// Returns whether a search can fail by reaching the backtracking limit.
    pub fn can_hit_backtrack_limit(&self) -> bool {
        matches!(self.compiled.engine, RegexEngine::Backtracking(_))
    }

    /// Returns the pattern in the syntax of the `regex` crate, or `None` if it needs backtracking.
    /// With `single_line`, the result holds only for text that has no line terminator.
    pub fn translated(&self, single_line: bool) -> Option<String> {
        let special = self.compiled.single_line_engine.as_ref().filter(|_| single_line);
        match special.unwrap_or(&self.compiled.engine) {
            RegexEngine::Literal(text) => Some(regex::escape(str::from_utf8(text.needle()).ok()?)),
            RegexEngine::Automaton(regex) => Some(regex.as_str().to_owned()),
            RegexEngine::Backtracking(_) => None,
        }
    }

    /// Returns the number of capturing groups, not counting group 0.
    pub fn group_count(&self) -> usize {
        self.groups.len() - 1
    }

    /// Returns the text that `group` captured in the last successful [`JavaRegex::capture`] on
    /// `text`.
    pub fn group<'t>(&self, text: &'t str, group: usize) -> Option<&'t str> {
        text.get(self.groups.get(group)?.clone()?)
    }

    pub fn is_match(&self, text: &str) -> Result<bool, String> {
        if let Some(answer) = self.compiled.fast_path.as_ref().and_then(|it| it.try_match(text)) {
            return Ok(answer);
        }
        match self.compiled.engine_for(text) {
            RegexEngine::Literal(finder) => Ok(finder.find(text.as_bytes()).is_some()),
            RegexEngine::Automaton(regex) => Ok(regex.is_match(text)),
            RegexEngine::Backtracking(regex) => {
                regex.is_match(text).map_err(|_| self.compiled.backtrack_limit_message())
            }
        }
    }

    /// Finds the first match and remembers its groups.
    pub fn capture(&mut self, text: &str) -> Result<bool, String> {
        Ok(self.matches(text, true).find_next()?.is_some())
    }

    /// Returns a cursor over all matches in `text`. It records capture groups if `with_groups`.
    pub fn matches<'p, 't>(&'p mut self, text: &'t str, with_groups: bool) -> RegexMatches<'p, 't> {
        let Self { compiled, groups, slots } = self;
        RegexMatches {
            engine: compiled.engine_for(text),
            compiled,
            groups,
            slots,
            with_groups,
            text,
            from: 0,
        }
    }

    /// Splits `text` as Java's `String.split` does. A positive `limit` caps the number of pieces,
    /// and zero drops trailing empty pieces.
    pub fn split<'t>(
        &mut self,
        text: &'t str,
        limit: i32,
        pieces: &mut Vec<&'t str>,
    ) -> Result<(), String> {
        pieces.clear();
        let most = usize::try_from(limit).ok().filter(|&most| most > 0).unwrap_or(usize::MAX);
        let mut matches = self.matches(text, false);
        let mut start = 0;
        while pieces.len() + 1 < most
            && let Some(found) = matches.find_next()?
        {
            if found.end > 0 {
                pieces.push(&text[start..found.start]);
                start = found.end;
            }
        }
        pieces.push(&text[start..]);
        while limit == 0 && start > 0 && pieces.last() == Some(&"") {
            pieces.pop();
        }
        Ok(())
    }
}

/// A cursor over successive matches, in the order that Java's `Matcher.find` returns them.
pub struct RegexMatches<'p, 't> {
    compiled: &'p CompiledRegex,
    engine: &'p RegexEngine,
    groups: &'p mut [Option<Range<usize>>],
    slots: &'p mut Option<regex::CaptureLocations>,
    with_groups: bool,
    text: &'t str,
    from: usize,
}

impl<'t> RegexMatches<'_, 't> {
    pub fn find_next(&mut self) -> Result<Option<Range<usize>>, String> {
        if self.from > self.text.len() {
            return Ok(None);
        }
        let Some(found) = self.search()? else {
            return Ok(None);
        };
        // Unlike `regex`, Java allows an empty match right after another match.
        self.from = match found.is_empty() {
            true => found.end + self.text[found.end..].chars().next().map_or(1, char::len_utf8),
            false => found.end,
        };
        self.groups[0] = Some(found.clone());
        Ok(Some(found))
    }

    pub fn group(&self, group: usize) -> Option<&'t str> {
        self.text.get(self.groups.get(group)?.clone()?)
    }

    fn search(&mut self) -> Result<Option<Range<usize>>, String> {
        let (text, from) = (self.text, self.from);
        Ok(match self.engine {
            RegexEngine::Literal(finder) => {
                let rest = &text.as_bytes()[from..];
                let start = match finder.needle() {
                    [byte] => memchr::memchr(*byte, rest),
                    _ => finder.find(rest),
                };
                start.map(|start| from + start..from + start + finder.needle().len())
            }
            RegexEngine::Automaton(regex) if self.with_groups => {
                let slots = self.slots.get_or_insert_with(|| regex.capture_locations());
                let found = regex.captures_read_at(slots, text, from);
                for (number, group) in self.groups.iter_mut().enumerate() {
                    *group = slots.get(number).map(|(start, end)| start..end);
                }
                found.map(|found| found.range())
            }
            RegexEngine::Automaton(regex) => regex.find_at(text, from).map(|found| found.range()),
            RegexEngine::Backtracking(regex) => {
                let captures = regex
                    .captures_from_pos(text, from)
                    .map_err(|_| self.compiled.backtrack_limit_message())?;
                for (number, group) in self.groups.iter_mut().enumerate() {
                    *group = captures.as_ref().and_then(|it| it.get(number)).map(|it| it.range());
                }
                self.groups[0].clone()
            }
        })
    }
}

impl CompiledRegex {
    fn engine_for(&self, text: &str) -> &RegexEngine {
        match &self.single_line_engine {
            Some(engine) if !text.is_empty() && is_single_line(text) => engine,
            _ => &self.engine,
        }
    }

    fn backtrack_limit_message(&self) -> String {
        format!(
            "the regular expression '{}' backtracks too much (the limit is {MAX_BACKTRACK_STEPS} steps a search)",
            self.source
        )
    }
}

impl RegexEngine {
    fn new(translation: &translate::TranslatedRegex, extent: MatchScope) -> Result<Self, String> {
        let regex = match (extent, &translation.literal) {
            (MatchScope::Anywhere, Some(literal)) if !literal.is_empty() => {
                return Ok(Self::Literal(Box::new(Finder::new(literal).into_owned())));
            }
            (MatchScope::Anywhere, _) => translation.regex.clone(),
            (MatchScope::Whole, _) => format!(r"\A(?:{})\z", translation.regex),
        };
        // Only an error's last line is kept, because the rest quotes the translated pattern, which
        // the user never wrote.
        let last_line =
            |message: String| message.lines().last().unwrap_or_default().replace("error: ", "");
        if translation.backtracks {
            let mut builder = fancy_regex::RegexBuilder::new(&regex);
            builder.backtrack_limit(MAX_BACKTRACK_STEPS).delegate_size_limit(MAX_COMPILED_BYTES);
            builder.build().map(Self::Backtracking).map_err(|error| last_line(error.to_string()))
        } else {
            let mut builder = regex::RegexBuilder::new(&regex);
            builder.size_limit(MAX_COMPILED_BYTES);
            builder.build().map(Self::Automaton).map_err(|error| last_line(error.to_string()))
        }
    }
}

fn is_single_line(text: &str) -> bool {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_none()
        && (text.is_ascii() || !text.contains(['\u{85}', '\u{2028}', '\u{2029}']))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches_whole(pattern: &str, text: &str) -> Result<bool, String> {
        JavaRegex::new(pattern, MatchScope::Whole)?.is_match(text)
    }

    #[test]
    fn the_shortcut_agrees_with_the_engine() {
        let patterns = r".*ab.* ab.* .*ab ab .* ab\.* \Qab.* .*.* .*a|b.* ab|b| a.*b.*b ab.*b a\|b a.*?b a\\.* .*a\.b|a+ a{1|b}";
        for pattern in patterns.split(' ') {
            for text in [
                "",
                "ab",
                "xaby",
                "ab\n",
                "\u{2028}ab",
                "ab..",
                "ab.*",
                "b",
                "abb",
                "a\nbb",
                "a|b",
                "a\\",
                "a.b",
                "aa",
            ] {
                let ungrouped = matches_whole(pattern, text).ok();
                assert_eq!(
                    ungrouped,
                    matches_whole(&format!("(?:){pattern}"), text).ok(),
                    "{pattern} on {text:?}"
                );
            }
        }
    }

    #[test]
    fn runaway_backtracking_is_an_error() {
        let error =
            matches_whole(r"((a|aa)+)+\1b(?=c)", &format!("{}bd", "a".repeat(60))).unwrap_err();
        assert!(error.contains("backtracks too much"), "{error}");
    }

    #[test]
    fn nested_repetition_needs_no_backtracking() {
        assert_eq!(matches_whole("(a+)+$", &format!("{}b", "a".repeat(5000))), Ok(false));
    }

    #[test]
    fn deep_nesting_is_refused() {
        for opening in ["(", "["] {
            let error = matches_whole(&opening.repeat(100_000), "").unwrap_err();
            assert!(error.ends_with("nested too deeply"));
        }
    }
}
