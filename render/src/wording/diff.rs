//! The wording of a difference between two bags of rows.

use pigbook_session::{Diff, DiffSide, DiffValues};

use super::{name, pluralize, with_thousands_separators};
use crate::sanitize::clip;

/// The number of characters shown of a value.
pub(crate) const VALUE_CHARS: usize = 80;

pub(crate) fn title(diff: &Diff, is_expectation: bool) -> String {
    let ([a, b], rows) =
        ([&diff.a, &diff.b].map(|it| name(&it.name)), |count| pluralize(count, "row"));
    let matched = with_thousands_separators(diff.matched_rows);
    match (diff.same, is_expectation) {
        (true, true) => format!("{b} has the {} expected", rows(diff.b.rows)),
        (true, false) => format!("{a} and {b} have the same {}", rows(diff.a.rows)),
        (false, true) => format!(
            "{b} has {}, and {matched} of the {} expected",
            rows(diff.b.rows),
            with_thousands_separators(diff.a.rows)
        ),
        (false, false) => format!(
            "{a} ({}) and {b} ({}) differ, with {} in common",
            rows(diff.a.rows),
            rows(diff.b.rows),
            rows(diff.matched_rows)
        ),
    }
}

/// Returns each side that has rows of its own, with their sign and their heading.
pub(crate) fn sides<'a>(diff: &'a Diff, is_expectation: bool) -> Vec<(&'a DiffSide, char, String)> {
    let sides = [(&diff.a, '-', "missing"), (&diff.b, '+', "not expected")];
    let heading = |(side, sign, state): (&'a DiffSide, _, &str)| {
        let DiffSide { only_rows, only_examples, name: own, .. } = side;
        let state =
            if is_expectation { state.to_owned() } else { format!("only in {}", name(own)) };
        let shown = only_examples.iter().map(|it| it.count).sum();
        (
            side,
            sign,
            format!("{} {state}{}", pluralize(*only_rows, "row"), share(shown, *only_rows)),
        )
    };
    sides.into_iter().filter(|(side, ..)| side.only_rows > 0).map(heading).collect()
}

/// Returns the heading of the changed rows, with the count for each field.
pub(crate) fn changes(diff: &Diff) -> String {
    let counts = diff.fields.iter().zip(&diff.changes_by_field).filter(|(_, count)| **count > 0);
    let counts =
        Vec::from_iter(counts.map(|(field, count)| {
            format!("{} in {}", name(field), with_thousands_separators(*count))
        }));
    let shown = diff.changed_examples.iter().map(|it| it.count).sum();
    format!(
        "{} changed ({}){}",
        pluralize(diff.changed_rows, "row"),
        counts.join(", "),
        share(shown, diff.changed_rows)
    )
}

fn share(shown: u64, total: u64) -> String {
    if shown < total && shown > 0 { format!(", of which {shown} shown") } else { String::new() }
}

/// Returns the fields that one side lacks, and the notes. A passed expectation needs none.
pub(crate) fn notes(diff: &Diff, is_expectation: bool) -> Vec<String> {
    let sides = [&diff.a, &diff.b].into_iter().filter(|it| !it.only_fields.is_empty());
    let fields = sides.map(|it| {
        format!("fields only in {}: {}", name(&it.name), clip(&it.only_fields.join(", "), 400))
    });
    fields
        .chain(diff.notes.iter().filter(|_| !(diff.same && is_expectation)).map(|it| clip(it, 400)))
        .collect()
}

pub(crate) fn times(count: u64) -> String {
    if count > 1 { format!(" ×{}", with_thousands_separators(count)) } else { String::new() }
}

/// Formats the value at `at`, in quotes if it could be misread without. If it is long, the part
/// shown is where it first differs from `other`'s.
pub(crate) fn value(row: &DiffValues, at: usize, other: Option<&DiffValues>) -> String {
    let Some(value) = row.get(at) else { return "(no field)".into() };
    let Some(text) = value else { return "NULL".into() };
    let other =
        other.and_then(|it| it.get(at)?.as_deref()).filter(|it| it != text).unwrap_or_default();
    let common = text.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let is_unclear = text.is_empty()
        || text.trim() != text
        || text.eq_ignore_ascii_case("null")
        || text.starts_with('\'')
        || (text.contains(',') && !text.starts_with(['(', '{', '[']));
    let shown = match common > VALUE_CHARS / 2 && text.chars().count() > VALUE_CHARS {
        true => format!(
            "…{}",
            clip(&String::from_iter(text.chars().skip(common - VALUE_CHARS / 4)), VALUE_CHARS)
        ),
        false => clip(text, VALUE_CHARS),
    };
    if is_unclear {
        format!("'{}'", shown.replace('\\', r"\\").replace('\'', r"\'"))
    } else {
        shown
    }
}
