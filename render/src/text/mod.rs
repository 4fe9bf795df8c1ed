//! Renders events as plain text, for terminals and as the fallback for HTML output.

mod chart;
mod diff;
mod example;
mod grid;
mod pivot;
mod plot;
mod profile;
mod steps;

use pigbook_session::{AliasSummary, ColumnLineage, Event, Table};

use self::grid::TextTable;
use crate::sanitize::{clip, sanitize};
use crate::{lineage, wording};

const MAX_LINE_CHARS: usize = 70;

/// Renders an event as text, truncated to whole lines within about `budget` bytes.
pub(crate) fn render(event: &Event, budget: usize) -> Option<String> {
    let text = match event {
        Event::Table(rows) => return Some(table(rows, budget)),
        Event::Description(description) => description.to_string(),
        Event::Aliases(summaries) => aliases(summaries),
        Event::Plan(plan) => steps::plan(plan),
        Event::Lineage(traced) => lineage_table(traced),
        Event::Example(example) => example::render(example),
        Event::Profile(summary) => profile::draw(summary, budget),
        Event::Pivot(table) => pivot::draw(table, budget),
        Event::Diff(diff) => diff::draw(diff, false),
        Event::Expectation(diff) => diff::draw(diff, true),
        Event::Chart(figure) => chart::draw(figure),
        Event::Progress(progress) => wording::progress_text(progress),
        Event::NextInput(script) => pigbook_session::mask_secrets(script).into_owned(),
        Event::Message(message) => message.plain.clone(),
        Event::Statistics(statistics) => wording::statistics(statistics).join("\n"),
        _ => return None,
    };
    let text = sanitize(&text);
    if text.len() <= budget {
        return Some(text.into_owned());
    }
    let kept = &text[..text.floor_char_boundary(budget)];
    Some(format!("{}\n…", kept.rsplit_once('\n').map_or(kept, |(lines, _)| lines)))
}

fn table(table: &Table, budget: usize) -> String {
    let mut shown = table.rows.len();
    loop {
        let rows = Vec::from_iter(&table.rows[..shown]);
        let text = TextTable::of_rows(&table.schema, &rows).draw();
        if text.len() <= budget || shown == 0 {
            return format!("{text}\n{}", wording::table_size(table, shown));
        }
        shown = (shown * budget / text.len()).min(shown - 1);
    }
}

fn aliases(aliases: &[AliasSummary]) -> String {
    if aliases.is_empty() {
        return "No alias is defined yet.".into();
    }
    let row = |summary: &AliasSummary| {
        let fields = clip(&wording::field_names(&summary.schema), MAX_LINE_CHARS);
        let statement = wording::one_line(&summary.statement, MAX_LINE_CHARS);
        vec![wording::name(&summary.alias), fields, statement]
    };
    TextTable::new(&wording::ALIAS_COLUMNS, aliases.iter().map(row)).draw()
}

fn lineage_table(traced: &ColumnLineage) -> String {
    let place = traced.span.as_ref().map(|it| format!("{}:{}: ", it.source_name, it.line));
    let table = TextTable::new(&lineage::COLUMNS, lineage::table_rows(traced).into_iter());
    format!("{}{}\n{}", place.unwrap_or_default(), lineage::title(traced), table.draw())
}
