//! The operations that take one row at a time, alike for a relation and for the items of a bag.

use pigbook_data::{Schema, Type, layout};
use serde::{Deserialize, Serialize};

use crate::Expr;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    /// One expression for each physical column of the result.
    Project(Vec<Expr>),
    /// Keeps the rows for which the condition is true.
    Filter(Box<Expr>),
    /// Replaces each of these bag or map columns by a closed tuple of an item's physical columns,
    /// with a row for every combination of their items.
    /// An empty bag drops the row, and a null one gives a null tuple.
    Unnest(Vec<usize>),
}

impl Step {
    pub fn expressions(&self) -> &[Expr] {
        match self {
            Self::Project(exprs) => exprs,
            Self::Filter(condition) => std::slice::from_ref(condition),
            Self::Unnest(_) => &[],
        }
    }

    pub fn map(&self, mut change: impl FnMut(&Expr) -> Expr) -> Self {
        match self {
            Self::Project(exprs) => Self::Project(exprs.iter().map(change).collect()),
            Self::Filter(condition) => Self::Filter(Box::new(change(condition))),
            Self::Unnest(columns) => Self::Unnest(columns.clone()),
        }
    }

    /// The physical columns of the result. A projection has no names to give them.
    pub fn schema(&self, input: &Schema) -> Schema {
        match self {
            Self::Project(exprs) => Schema::of_types(exprs.iter().map(|expr| expr.ty.clone())),
            Self::Filter(_) => input.clone(),
            Self::Unnest(columns) => {
                let mut types = input.columns();
                for &at in columns {
                    types[at] = Type::Tuple(Schema::of_types(item_schema(&types[at]).columns()));
                }
                Schema::of_types(types)
            }
        }
    }
}

/// The rows of a bag, or the entries of a map.
pub(crate) fn item_schema(collection: &Type) -> Schema {
    match collection {
        Type::Map(map) => layout::entry_schema(map),
        other => other.schema().cloned().unwrap_or_else(|| Schema::closed([])),
    }
}
