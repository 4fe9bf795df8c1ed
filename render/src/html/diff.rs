//! Renders a difference between two bags of rows as HTML. A sign tells each row's side, and colour
//! only repeats it.

use pigbook_session::{Diff, DiffValues};

use super::{
    LEFT, escape, footnote, heading, join_within_budget, nowrap, omitted_note, scrolling,
    table_element,
};
use crate::wording::{diff as words, name};

const MAX_COLUMNS: usize = 200;

pub(super) fn render(diff: &Diff, is_expectation: bool, budget: usize) -> String {
    let width = diff.fields.len().min(MAX_COLUMNS);
    let section = |text: &str| {
        format!(r#"<tr><td colspan="{}"{LEFT}><i>{}</i></td></tr>"#, width + 1, escape(text))
    };
    // `changed` is the row's partner, and the fields in which the two differ.
    let row = |sign: char,
               count: u64,
               values: &DiffValues,
               changed: Option<(&DiffValues, &[usize])>| {
        let rgb = if sign == '-' { "225,87,89" } else { "60,160,90" };
        let cell = |at: usize| {
            let text = escape(&words::value(values, at, changed.map(|it| it.0)));
            match changed.is_some_and(|it| it.1.contains(&at)) {
                true => format!(
                    r#"<td style="text-align:left;background-color:rgba({rgb},0.25)"><b>{text}</b></td>"#
                ),
                false => format!("<td{LEFT}>{text}</td>"),
            }
        };
        let (sign, cells) = (
            nowrap(&format!("{sign}{}", words::times(count))),
            String::from_iter((0..width).map(cell)),
        );
        format!(
            r#"<tr style="background-color:rgba({rgb},0.12)"><td{LEFT}>{sign}</td>{cells}</tr>"#
        )
    };
    let mut rows = Vec::new();
    for (side, sign, text) in words::sides(diff, is_expectation) {
        rows.push(section(&text));
        rows.extend(side.only_examples.iter().map(|it| row(sign, it.count, &it.values, None)));
    }
    rows.extend((diff.changed_rows > 0).then(|| section(&words::changes(diff))));
    for it in &diff.changed_examples {
        rows.push(
            row('-', it.count, &it.a, Some((&it.b, &it.fields)))
                + &row('+', it.count, &it.b, Some((&it.a, &it.fields))),
        );
    }
    let names = diff.fields[..width].iter().map(|it| heading(&escape(&name(it)), false));
    let (head, total) = (heading("", false) + &String::from_iter(names), rows.len());
    let (body, shown) = join_within_budget(rows.into_iter(), budget.saturating_sub(head.len()));
    let table = if total == 0 { String::new() } else { scrolling(&table_element(&head, &body)) };
    let title = format!(
        r#"<div style="margin:4px 0">{}</div>"#,
        escape(&words::title(diff, is_expectation))
    );
    let notes = String::from_iter(words::notes(diff, is_expectation).iter().map(|it| footnote(it)));
    title
        + &table
        + &omitted_note(shown, total, "line")
        + &omitted_note(width, diff.fields.len(), "field")
        + &notes
}
