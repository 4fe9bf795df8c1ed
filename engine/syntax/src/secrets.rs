//! Finds keys and passwords in text, so that they can be kept out of all that is shown or saved.

use std::borrow::Cow;
use std::ops::Range;

/// What is shown in place of a secret.
pub const MASK: &str = "***";

const SECRET_WORDS: [&str; 7] =
    ["secret", "password", "token", "accesskey", "accountkey", "encryptionkey", "privatekey"];

/// Whether a property or parameter of this name holds a secret, as `fs.s3a.secret.key` does.
pub fn is_secret(name: &str) -> bool {
    let letters = name.to_ascii_lowercase().replace(['.', '_', '-'], "");
    SECRET_WORDS.iter().any(|word| letters.contains(word))
}

/// The text without the keys in its URLs, the query strings of `https:` URLs, and the values that
/// it gives to secret properties and parameters.
pub fn mask(text: &str) -> Cow<'_, str> {
    let secrets = find(text);
    if secrets.is_empty() { text.into() } else { replace(text, &secrets).into() }
}

pub(crate) fn replace(text: &str, secrets: &[Range<usize>]) -> String {
    let (mut masked, mut from) = (String::new(), 0);
    for secret in secrets {
        masked.extend([&text[from..secret.start], MASK]);
        from = secret.end;
    }
    masked + &text[from..]
}

/// Where an offset lies once the secrets are replaced. One within a secret goes to its start.
pub(crate) fn offset_after_masking(offset: usize, secrets: &[Range<usize>]) -> usize {
    let within = secrets.iter().find(|secret| secret.contains(&offset));
    let offset = within.map_or(offset, |secret| secret.start);
    let earlier = secrets.iter().filter(|secret| secret.end <= offset);
    earlier.fold(offset, |at, secret| at + MASK.len() - secret.len())
}

/// The secrets in order. None is empty, overlaps another or holds a line break.
pub(crate) fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets: Vec<_> = in_urls(text).chain(in_values(text)).collect();
    secrets.retain(|secret| !secret.is_empty());
    secrets.sort_by_key(|secret| secret.start);
    secrets.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    secrets
}

fn in_urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends_url = |letter: char| letter.is_whitespace() || "'\"`".contains(letter);
    text.match_indices("://").flat_map(move |(colon, _)| {
        let scheme = text[..colon].rsplit(|it: char| !it.is_ascii_alphanumeric()).next();
        let scheme = scheme.unwrap_or_default().to_ascii_lowercase();
        let start = colon + "://".len();
        let (is_s3, is_web) = (scheme.starts_with("s3"), scheme.starts_with("http"));
        // The next URL of a list ends this one, which keeps the search linear.
        let next = text[start..].find("://").map_or(text.len(), |at| start + at);
        let rest = text[start..next].split(ends_url).next().unwrap_or_default();
        let authority = rest.split('/').next().unwrap_or_default();
        // A bucket has no port, and old scripts leave the slashes of a secret key unescaped.
        let keys =
            if is_s3 && authority.contains(':') { rest.find('@') } else { authority.rfind('@') };
        let query = rest.find('?').filter(|_| is_web).map(|at| {
            let query = start + at + 1;
            query..text[query..].find(ends_url).map_or(text.len(), |length| query + length)
        });
        keys.map(|end| start..start + end).into_iter().chain(query)
    })
}

/// The values in `SET name value`, `%default name value`, `some.name=value` and `some.name 'value'`.
fn in_values(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "._-%".contains(letter);
    let mut previous = "";
    text.split(move |letter| !is_in_name(letter)).filter(|word| !word.is_empty()).filter_map(
        move |name| {
            let before = std::mem::replace(&mut previous, name);
            let is_declared = ["set", "%declare", "%default", "-p", "-param"]
                .iter()
                .any(|keyword| before.eq_ignore_ascii_case(keyword));
            let is_property = name.trim_start_matches("-D").starts_with("fs.");
            if !((is_declared || is_property) && is_secret(name)) {
                return None;
            }
            let start = name.as_ptr().addr() - text.as_ptr().addr();
            let is_quoted = |quote| {
                text[..start].ends_with(quote) && text[start + name.len()..].starts_with(quote)
            };
            let end = start + name.len() + usize::from(is_quoted('\'') || is_quoted('"'));
            value_after(text, end, is_declared)
        },
    )
}

fn value_after(text: &str, name_end: usize, is_declared: bool) -> Option<Range<usize>> {
    let value = text[name_end..].trim_start_matches([' ', '\t', '\r', '\n', '=', ':']);
    let start = text.len() - value.len();
    let gap = &text[name_end..start];
    let length = |value: &str, ends: &[char]| value.find(ends).unwrap_or(value.len());
    let secret = match value.chars().next()? {
        _ if gap.is_empty() => return None,
        quote @ ('\'' | '"') => start + 1..start + 1 + length(&value[1..], &[quote, '\r', '\n']),
        _ if gap.contains('=') || (is_declared && !gap.contains('\n')) => {
            start..start + length(value, &[' ', '\t', '\r', '\n', ';', '\''])
        }
        _ => return None,
    };
    Some(secret)
}
