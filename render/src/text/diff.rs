//! Renders a difference between two bags of rows as text.

use pigbook_session::{Diff, DiffValues};

use crate::wording::{diff as words, name};

pub(super) fn draw(diff: &Diff, is_expectation: bool) -> String {
    let tuple = |row: &DiffValues, fields: &mut dyn Iterator<Item = usize>| {
        format!("({})", Vec::from_iter(fields.map(|at| words::value(row, at, None))).join(","))
    };
    let (mut lines, sides) =
        (vec![words::title(diff, is_expectation)], words::sides(diff, is_expectation));
    if !sides.is_empty() && diff.fields.iter().any(|it| !it.starts_with('$')) {
        lines.push(format!(
            "fields: {}",
            Vec::from_iter(diff.fields.iter().map(|it| name(it))).join(", ")
        ));
    }
    for (side, sign, heading) in sides {
        lines.push(heading);
        for row in &side.only_examples {
            let values = tuple(&row.values, &mut (0..row.values.len()));
            lines.push(format!("  {sign} {values}{}", words::times(row.count)));
        }
    }
    lines.extend((diff.changed_rows > 0).then(|| words::changes(diff)));
    for row in &diff.changed_examples {
        let change = |&at: &usize| {
            let (a, b) =
                (words::value(&row.a, at, Some(&row.b)), words::value(&row.b, at, Some(&row.a)));
            format!("{}: {a} → {b}", name(&diff.fields[at]))
        };
        let (key, changes) = (
            tuple(&row.a, &mut diff.key.iter().copied()),
            Vec::from_iter(row.fields.iter().map(change)),
        );
        lines.push(format!("  ~ {key}{} {}", words::times(row.count), changes.join("; ")));
    }
    lines.extend(words::notes(diff, is_expectation).iter().map(|note| format!("note: {note}")));
    lines.join("\n")
}
