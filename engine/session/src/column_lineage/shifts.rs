//! Finds the stored values that can hold their file's delimiter. A LOAD splits such a value, so that
//! each later field holds a part of it, or one of the fields between.

use std::collections::HashMap;

use pigbook_data::Type;
use pigbook_plan::{
    BagOp, Expr, ExprKind, FunctionDefinition, Relation, RelationOp, RowOp, inputs_first,
};
use pigbook_syntax::Span;

use super::formats::plain_delimiter;
use super::value::{Dependencies, ValueLineage};
use crate::FieldRole;

/// Rows that are stored as delimited text, and loaded with no regard to quotes.
pub(super) struct StoredText<'a> {
    pub delimiter: u8,
    pub relation: &'a Relation,
    pub row: &'a ValueLineage,
    /// The LOADs of the script that stores the rows, and their load functions.
    pub loads: &'a [Relation],
    pub loaders: &'a HashMap<Span, FunctionDefinition>,
}

impl StoredText<'_> {
    /// Returns the dependencies of the earlier fields that can end up at `position`. They are indirect
    /// if that takes text which happens to hold the delimiter.
    pub fn shifted_into(&self, position: usize) -> Dependencies {
        // All the fields from `width` on have the same kind of lineage.
        let width = self.relation.schema.fields().len().max(self.row.fields.len());
        let end = position.min(width + 1);
        let field =
            |at| if at == width { self.row.skip(at).all() } else { self.row.field(at).all() };
        let nested = self.first_nested(position).unwrap_or(end);
        let text = (0..nested).find(|&at| self.may_hold_as_text(at, &field(at))).unwrap_or(nested);
        let role =
            |at| if at < nested { FieldRole::Conditional } else { FieldRole::Transformation };
        (text..end).map(|at| field(at).used_as(role(at))).collect()
    }

    /// Returns the first field before `position` whose type is itself written with the delimiter.
    pub fn first_nested(&self, position: usize) -> Option<usize> {
        self.relation.schema.fields().iter().take(position).position(|field| {
            let marks: &[u8] = match field.ty {
                Type::Tuple(_) | Type::Bag(_) | Type::Map(_) => b",#(){}[]",
                Type::DateTime => b"-:.+",
                Type::Float | Type::Double | Type::BigDecimal => b".",
                _ => b"",
            };
            marks.contains(&self.delimiter)
        })
    }

    fn may_hold_as_text(&self, at: usize, value: &Dependencies) -> bool {
        let ty = self.relation.schema.fields().get(at).map_or(&Type::Raw, |field| &field.ty);
        if ty.is_number() || matches!(ty, Type::Boolean | Type::DateTime | Type::Null) {
            return self.delimiter == b'-';
        }
        // A built-in function can add a printed character, but a tab only if it is given one.
        let may_be_added = || !self.delimiter.is_ascii_control() || self.is_in_a_constant();
        let direct = value.direct();
        let may_hold = direct.0.iter().any(|((field, role), through)| {
            let load = &self.loads[field.load];
            let is_split = self.loaders.get(&load.label.span).and_then(plain_delimiter)
                == Some(self.delimiter);
            let is_number =
                load.schema.fields().get(field.position).is_some_and(|it| it.ty.is_number());
            !(is_split || is_number)
                || !through.is_empty()
                || *role != FieldRole::Identity && may_be_added()
        });
        may_hold || direct.0.is_empty() && self.is_in_a_constant()
    }

    /// Returns whether some FOREACH of the plan has a constant that holds the delimiter.
    fn is_in_a_constant(&self) -> bool {
        fn holds(exprs: &[Expr], delimiter: char) -> bool {
            exprs.iter().any(|expr| match &expr.kind {
                ExprKind::Literal(value) => value.to_string().contains(delimiter),
                ExprKind::Bag(BagOp::Step(RowOp::Project(inner))) if holds(inner, delimiter) => {
                    true
                }
                _ => holds(&expr.operands, delimiter),
            })
        }
        inputs_first(std::slice::from_ref(self.relation)).iter().any(|node| {
            matches!(&node.op, RelationOp::Row(RowOp::Project(exprs)) if holds(exprs, self.delimiter.into()))
        })
    }
}
