//! The lints that follow aliases from one statement to another.

use std::collections::HashSet;

use pigbook_plan::{RelationOp, Resolution, RowOp};
use pigbook_syntax::Span;
use pigbook_syntax::ast::{
    ColumnRef, ColumnRefKind, Expr, ExprKind, NestedOperator, OperatorKind, RelationalOperator,
};

use crate::ide::Place;
use crate::ide::analysis::AliasTable;

pub(super) fn unused(aliases: &AliasTable) -> Vec<Place> {
    aliases.definitions.iter().filter(|it| !it.is_used).filter_map(|it| it.place.clone()).collect()
}

/// Finds each LIMIT of unordered rows on which some STORE depends.
pub(super) fn stored_limits(AliasTable { definitions, .. }: &AliasTable) -> Vec<Place> {
    let (mut is_needed, mut found) = (vec![false; definitions.len()], Vec::new());
    // A definition reads only earlier ones, so one pass from the end reaches all of them.
    for (index, definition) in definitions.iter().enumerate().rev() {
        if definition.is_stored || is_needed[index] {
            definition.inputs.iter().for_each(|&input| is_needed[input] = true);
            found.extend_from_slice(&definition.unordered_limits);
        }
    }
    found
}

/// Finds each LIMIT in a FOREACH block of a group's rows that the block has not sorted. A bag from
/// anywhere else may have been sorted before.
pub(in crate::ide) fn nested_unordered_limits(
    operator: &RelationalOperator,
    resolution: &Resolution,
) -> Vec<Span> {
    let OperatorKind::Foreach { input, block, .. } = &operator.kind else { return Vec::new() };
    let Some(mut group) = resolution.relation(input) else { return Vec::new() };
    while let RelationOp::Row(RowOp::Filter(_)) | RelationOp::Order(_) | RelationOp::Limit(_) =
        group.op
    {
        group = &group.inputs[0];
    }
    let (mut ordered, mut found) = (HashSet::<&str>::new(), Vec::new());
    for nested in block.iter().filter(|_| matches!(group.op, RelationOp::Group { .. })) {
        let is_ordered = |bag: &ColumnRef| matches!(&bag.kind, ColumnRefKind::Name(name) if ordered.contains(name.as_str()));
        let gives_ordered = match &nested.operator {
            NestedOperator::Limit { input, .. } => {
                found.extend((!is_ordered(&input.column)).then_some(nested.span));
                true
            }
            NestedOperator::Project(input)
            | NestedOperator::Filter { input, .. }
            | NestedOperator::Foreach { input, .. } => is_ordered(&input.column),
            NestedOperator::Expr(Expr { kind: ExprKind::Column(bag), .. }) => is_ordered(bag),
            NestedOperator::Distinct { .. } | NestedOperator::Cross { .. } => false,
            // An ORDER sorts, and so may a function.
            _ => true,
        };
        match gives_ordered {
            true => ordered.insert(&nested.alias.text),
            false => ordered.remove(nested.alias.text.as_str()),
        };
    }
    found
}
