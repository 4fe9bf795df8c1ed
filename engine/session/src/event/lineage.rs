//! Column lineage: the loaded fields that each field of a result depends on. The terms are those of
//! OpenLineage.

use crate::SourceSpan;

/// The lineage of one STORE, DUMP or alias.
#[derive(Clone, Debug)]
pub struct ColumnLineage {
    /// The alias, which is empty for an inline operator.
    pub alias: String,
    /// Where the rows are stored, if they are.
    pub dataset: Option<Dataset>,
    pub span: Option<SourceSpan>,
    /// Every dataset that is loaded, even if none of its fields is read.
    pub inputs: Vec<Dataset>,
    pub fields: Vec<FieldLineage>,
    /// The fields that decide which rows there are and in what order, and so affect every field.
    pub rows: Vec<InputField>,
}

/// The files or the table that a LOAD reads or a STORE writes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dataset {
    /// The path as the script wrote it, with its parameters' values, or the alias of a table in memory.
    pub written: String,
    /// The store, such as `file` or `s3://bucket`.
    pub namespace: String,
    /// The full path within that store.
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct FieldLineage {
    /// The field's name, or a position such as `$2`. `$2..` stands for all fields from there on.
    pub name: String,
    /// The field's type, as DESCRIBE shows it.
    pub ty: String,
    pub inputs: Vec<InputField>,
}

/// One way in which a loaded field affects a result.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InputField {
    pub dataset: Dataset,
    /// The field's name or position, like [`FieldLineage::name`].
    pub field: String,
    pub role: FieldRole,
    /// The user's functions and STREAM commands on the way. Their insides are not known, so each
    /// result of one is taken to depend on all of its input.
    pub through: Vec<String>,
    /// If a STORE wrote this field, the field's names there. A LOAD may give it another.
    pub stored_as: Vec<(Dataset, String)>,
    /// If a STORE wrote this field, the fields that no STORE wrote and that it leads back to. Their
    /// roles are those in the result, and not in this field.
    pub origins: Vec<InputField>,
}

/// How a field affects a result. The direct roles come first, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FieldRole {
    /// The value is copied unchanged.
    Identity,
    Transformation,
    Aggregation,
    /// It chooses between the branches of a conditional.
    Conditional,
    Filter,
    /// It is a bag or a map that is flattened, so its size decides the number of rows.
    Flatten,
    Join,
    /// It is a key of GROUP, COGROUP or CUBE, or a field of DISTINCT.
    GroupBy,
    Sort,
    /// It is a key of RANK.
    Window,
}

impl FieldRole {
    /// Returns whether the result's value is derived from the field's, and not only affected by it.
    pub fn is_direct(self) -> bool {
        self <= Self::Aggregation
    }

    /// Returns the role of a field that has this role in a value, when that value is used as `next`.
    pub(crate) fn then(self, next: Self) -> Self {
        if next.is_direct() { self.max(next) } else { next }
    }

    /// Returns OpenLineage's type and subtype of the transformation.
    pub fn open_lineage(self) -> (&'static str, &'static str) {
        let subtype = match self {
            Self::Identity => "IDENTITY",
            Self::Transformation => "TRANSFORMATION",
            Self::Aggregation => "AGGREGATION",
            Self::Conditional => "CONDITIONAL",
            Self::Filter | Self::Flatten => "FILTER",
            Self::Join => "JOIN",
            Self::GroupBy => "GROUP_BY",
            Self::Sort => "SORT",
            Self::Window => "WINDOW",
        };
        (if self.is_direct() { "DIRECT" } else { "INDIRECT" }, subtype)
    }
}

impl InputField {
    pub(crate) fn new(
        dataset: Dataset,
        field: String,
        role: FieldRole,
        through: Vec<String>,
    ) -> Self {
        Self { dataset, field, role, through, stored_as: Vec::new(), origins: Vec::new() }
    }

    /// The name in place of a field's in the entry of [`ColumnLineage::rows`] that stands for the
    /// rows that a STORE chose to write. Only its origins are loaded fields.
    pub const ROWS: &str = "(rows)";
}
