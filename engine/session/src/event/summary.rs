//! The answers to `%profile` and `%chart`.

use super::Cell;

#[derive(Clone, Debug)]
pub struct Profile {
    pub alias: String,
    pub rows: u64,
    pub fields: Vec<FieldProfile>,
}

#[derive(Clone, Debug)]
pub struct FieldProfile {
    /// Its name, or its position such as `$2`.
    pub name: String,
    pub type_name: String,
    pub nulls: u64,
    /// Nulls aside.
    pub distinct: u64,
    /// The least and the greatest value, where there is any.
    pub range: Option<(Cell, Cell)>,
    /// The most frequent values and their counts, most frequent first.
    pub common: Vec<(Cell, u64)>,
    /// What the histogram counts: "value", the "length" of a text, bag or map, or a part of a time.
    pub measure: &'static str,
    pub histogram: Vec<Bin>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    pub from: f64,
    pub to: f64,
    pub count: u64,
}

#[derive(Clone, Debug)]
pub struct Chart {
    pub alias: String,
    pub x_name: String,
    pub kind: ChartKind,
    /// Says what was left out, such as rows past the limit or with a null.
    pub note: Option<String>,
}

#[derive(Clone, Debug)]
pub enum ChartKind {
    Bar {
        labels: Vec<String>,
        series: Vec<Series>,
    },
    /// Numbers and times come in ascending order.
    Line {
        x: Axis,
        series: Vec<Series>,
    },
    Scatter {
        x: Axis,
        series: Vec<Series>,
    },
    Histogram(Vec<Bin>),
}

#[derive(Clone, Debug)]
pub enum Axis {
    Labels(Vec<String>),
    Numbers(Vec<f64>),
    /// Milliseconds since 1970.
    Times(Vec<i64>),
}

/// One finite value, or none, for each place on the axis.
#[derive(Clone, Debug)]
pub struct Series {
    pub name: String,
    pub values: Vec<Option<f64>>,
}
