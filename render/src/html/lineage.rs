//! Renders column lineage as a table.

use pigbook_session::ColumnLineage;

use super::{
    LEFT, escape, headings, join_within_budget, omitted_note, scrolling, table_element, title,
};
use crate::lineage;

pub(super) fn render(traced: &ColumnLineage, budget: usize) -> String {
    let rows = lineage::table_rows(traced);
    let row = |cells: &Vec<String>| {
        let others = cells[1..].iter().map(|cell| format!("<td{LEFT}>{}</td>", escape(cell)));
        format!("<tr><td{LEFT}><b>{}</b></td>{}</tr>", escape(&cells[0]), String::from_iter(others))
    };
    let (body, shown) = join_within_budget(rows.iter().map(row), budget);
    let table = scrolling(&table_element(&headings(&lineage::COLUMNS), &body));
    title(&lineage::title(traced), "lineage") + &table + &omitted_note(shown, rows.len(), "row")
}
