//! Rows to be looked at, cut to the sizes that the `pigbook.display` settings give.

use crate::Schema;

#[derive(Clone, Debug)]
pub struct Table {
    /// Empty for an operator with no alias.
    pub alias: String,
    /// Where it is unknown or open, rows may be of any width.
    pub schema: Schema,
    pub rows: Vec<Vec<Cell>>,
    /// The rows of the whole relation; `None` for a preview that stopped before the end.
    pub total: Option<u64>,
    /// The most that a notebook cell's output should take, from `pigbook.display.bytes`.
    pub most_bytes: usize,
}

/// A value in Pig's own text, with the true size of whatever was cut.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell {
    Null,
    Number(String),
    /// Any other simple value. `cut` counts the characters that were left out.
    Text {
        text: String,
        cut: usize,
    },
    Tuple(Vec<Cell>),
    Bag {
        rows: Vec<Vec<Cell>>,
        total: usize,
    },
    Map {
        entries: Vec<(String, Cell)>,
        total: usize,
    },
}
