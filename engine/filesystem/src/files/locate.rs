//! Parses the text of a location: its comma list, its braces and its globs.

use pigbook_data::{Error, Result};
use pigbook_syntax::secrets::mask;

use super::location::{GlobPattern, LocationEntry, is_glob};
use super::resolve::{DefaultScheme, is_https};
use super::{FileSystem, Location, ResolvedPath};

const MAX_ALTERNATIVES: usize = 100_000;

impl FileSystem {
    /// Resolves a location as a script wrote it, without any I/O.
    pub fn locate(&self, written: &str) -> Result<Location> {
        self.location(written, DefaultScheme::DefaultFs)
    }

    pub(super) fn location(&self, written: &str, scheme: DefaultScheme) -> Result<Location> {
        let entries = split_list(written).into_iter().map(|path| self.entry(path, scheme));
        let entries: Vec<_> = entries.collect::<Result<_>>()?;
        let shown: Vec<_> = entries.iter().map(|entry| entry.written.as_str()).collect();
        Ok(Location { written: shown.join(","), entries })
    }

    pub(super) fn entry(&self, written: &str, scheme: DefaultScheme) -> Result<LocationEntry> {
        let mut patterns = Vec::new();
        if is_glob(written) && !is_https(written) {
            for choice in expand_braces(written)? {
                let (base, rest) = self.split_base(&choice, scheme)?;
                let levels: Vec<&str> = rest.split('/').filter(|level| !level.is_empty()).collect();
                let plain = levels.iter().take_while(|level| !is_glob(level)).count();
                if self.sandbox.is_some() && levels[plain..].contains(&"..") {
                    return Err(Error::new("in a test, a glob may not have `..` after a wildcard"));
                }
                patterns.push(GlobPattern {
                    base: self.join_base(&base, &levels[..plain].join("/"), &choice, scheme),
                    levels: levels[plain..].iter().map(|&level| level.to_owned()).collect(),
                });
            }
        }
        let literal = self.resolve_path(written, scheme)?;
        Ok(LocationEntry { written: mask(written).into(), literal, patterns })
    }

    /// Returns the path that a STORE to `location` writes.
    pub fn output(&self, location: &Location) -> Result<ResolvedPath> {
        Ok(location.as_output()?.with_interrupt(&self.interrupt))
    }
}

/// Iterates over the bytes of `text` that are not escaped by a backslash, each with its offset and
/// its depth in braces.
fn with_depths(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let (mut depth, mut escaped) = (0usize, false);
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        if std::mem::take(&mut escaped) {
            return None;
        }
        match byte {
            b'\\' => escaped = true,
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        Some((at, byte, depth))
    })
}

/// Splits a comma list into paths. A comma in a URL's query belongs to that URL, unless another URL
/// follows it.
fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut end) = (Vec::<&str>::new(), 0);
    for piece in split_outside_braces(text) {
        let before = end;
        end += piece.len() + 1;
        match items.last_mut().filter(|last| is_https(last) && last.contains('?')) {
            Some(last) if !piece.contains("://") => *last = &text[before - 1 - last.len()..end - 1],
            _ => items.push(piece),
        }
    }
    items
}

fn split_outside_braces(text: &str) -> Vec<&str> {
    let commas = with_depths(text).filter(|&(_, byte, depth)| byte == b',' && depth == 0);
    let mut start = 0;
    let item = |end| &text[std::mem::replace(&mut start, end + 1)..end];
    commas.map(|(at, ..)| at).chain([text.len()]).map(item).collect()
}

/// Expands every `{a,b}` into its alternatives. This comes before a glob is split into components,
/// because braces may contain slashes.
fn expand_braces(glob: &str) -> Result<Vec<String>> {
    let (mut pending, mut done) = (vec![glob.to_owned()], Vec::new());
    while let Some(text) = pending.pop() {
        let mut bytes = with_depths(&text);
        let open = bytes.find(|&(_, byte, _)| byte == b'{');
        let close = bytes.find(|&(_, byte, depth)| byte == b'}' && depth == 0);
        match open.zip(close) {
            Some(((open, ..), (close, ..))) => {
                let choices = split_outside_braces(&text[open + 1..close]).into_iter();
                pending.extend(choices.map(|it| [&text[..open], it, &text[close + 1..]].concat()));
            }
            None => done.push(text.clone()),
        }
        if pending.len() + done.len() > MAX_ALTERNATIVES {
            let message = format!("the braces of '{glob}' make over {MAX_ALTERNATIVES} paths");
            return Err(Error::new(message).hint("use * or [a-z] for some of them"));
        }
    }
    Ok(done)
}
