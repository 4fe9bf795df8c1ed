//! The result of comparing two relations or outputs. Its JSON is what `--format json` prints.

use serde::Serialize;

/// The values of a row, as Pig prints them. `None` is a null.
pub type DiffValues = Vec<Option<String>>;

/// How two bags of rows differ.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Diff {
    pub same: bool,
    pub a: DiffSide,
    pub b: DiffSide,
    /// The names of the fields that were compared, in the order of each example's values.
    pub fields: Vec<String>,
    /// The positions in `fields` of the key.
    pub key: Vec<usize>,
    /// The number of rows of A that have a partner in B.
    pub matched_rows: u64,
    /// The number of rows of A whose key has a different row in B.
    pub changed_rows: u64,
    /// For each of `fields`, the number of changed rows in which it differs.
    pub changes_by_field: Vec<u64>,
    pub changed_examples: Vec<ChangedRow>,
    /// What a reader must know about how the comparison was made.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct DiffSide {
    /// The alias, or the path as it was written.
    pub name: String,
    pub rows: u64,
    /// The number of rows that are neither matched nor changed.
    pub only_rows: u64,
    pub only_examples: Vec<UnmatchedRow>,
    /// The fields that the other side lacks.
    pub only_fields: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct UnmatchedRow {
    /// How many more times this side has the row than the other.
    pub count: u64,
    pub values: DiffValues,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChangedRow {
    pub count: u64,
    pub a: DiffValues,
    pub b: DiffValues,
    /// The positions of the values that differ.
    pub fields: Vec<usize>,
}
