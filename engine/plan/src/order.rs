//! Finds the nodes whose order of rows can show in a result.

use std::collections::HashSet;

use crate::{Expr, Relation, RelationOp, inputs_first};

/// Returns the nodes beneath `roots` whose rows must keep their order.
pub fn ordered_nodes(roots: &[Relation]) -> HashSet<Relation> {
    let mut ordered = HashSet::from_iter(roots.iter().cloned());
    for node in inputs_first(roots).iter().rev() {
        if shows_input_order(node, ordered.contains(node)) {
            ordered.extend(node.inputs.iter().cloned());
        }
    }
    ordered
}

/// Returns whether the order of `node`'s inputs can show in a result. `is_ordered` tells whether
/// that of its own rows can.
pub(crate) fn shows_input_order(node: &Relation, is_ordered: bool) -> bool {
    use RelationOp::*;
    match node.op {
        _ if !node.op.expressions().into_iter().all(Expr::is_pure) => true,
        // Of two values that are equal but look different, such as 1.0 and 1.00, the first is kept.
        Aggregate { .. } | Distinct => !node.inputs[0].schema.columns().iter().all(has_one_form),
        Row(_) | Join { .. } | Cross | Union | Order(_) => is_ordered,
        _ => true,
    }
}

/// Returns whether equal values of this type also look the same.
pub(crate) fn has_one_form(ty: &pigbook_data::Type) -> bool {
    use pigbook_data::Type::*;
    match ty {
        Tuple(fields) if fields.element().is_none() => fields.columns().iter().all(has_one_form),
        other => matches!(other, Null | Boolean | Int | Long | Float | Double | Chararray | Raw),
    }
}
