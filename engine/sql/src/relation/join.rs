//! JOIN, CROSS and UNION.

use pigbook_plan::{EquiJoinKind, Expr, Relation, RelationOp};
use sqlparser::ast::{BinaryOperator, JoinConstraint, JoinOperator};

use super::{Rows, substitute};
use crate::Result;
use crate::expr::KeyUse;
use crate::syntax::{Source, all_of, binary, union_all};
use crate::translator::Translator;

impl Translator<'_> {
    /// Translates a JOIN, or with no `keys`, a CROSS.
    pub(super) fn join(
        &mut self,
        node: &Relation,
        keys: Option<(&[Expr], &[Expr], EquiJoinKind)>,
    ) -> Result<Rows> {
        // A JOIN of three inputs is two nodes, which become one SELECT.
        let first = &node.inputs[0];
        let is_chained = first.label == node.label
            && matches!(first.op, RelationOp::Join { .. } | RelationOp::Cross);
        let mut rows =
            if is_chained { self.translated[first].clone() } else { self.qualified(first)? };
        let right = self.qualified(&node.inputs[1])?;
        let operator = match keys {
            None => JoinOperator::CrossJoin(JoinConstraint::None),
            Some((left_keys, right_keys, kind)) => {
                let mut tests = Vec::new();
                for (a, b) in left_keys.iter().zip(right_keys) {
                    let mut key = |key: &Expr, side: &Rows| {
                        self.key_as(
                            &substitute(key, &side.columns),
                            &a.ty,
                            KeyUse::Equality,
                            &side.scope,
                        )
                    };
                    tests.push(binary(key(a, &rows)?, BinaryOperator::Eq, key(b, &right)?));
                }
                let on = all_of(tests).map_or(JoinConstraint::None, JoinConstraint::On);
                match kind {
                    EquiJoinKind::Inner => JoinOperator::Join(on),
                    EquiJoinKind::Left => JoinOperator::Left(on),
                    EquiJoinKind::Right => JoinOperator::Right(on),
                    EquiJoinKind::Full => JoinOperator::FullOuter(on),
                }
            }
        };
        for value in self.values(&right.columns, &right.scope)? {
            let column = rows.add(value);
            rows.columns.push(column);
        }
        rows.select.joins.push((operator, right.select.from));
        Ok(rows)
    }

    /// Returns the rows of a node's CTE, with the CTE's name before each column's.
    fn qualified(&mut self, node: &Relation) -> Result<Rows> {
        let mut rows = self.table(node)?;
        rows.forget_order();
        rows.qualify();
        Ok(rows)
    }

    /// Translates a UNION. Each input is a projection that the binder added.
    pub(super) fn union(&mut self, node: &Relation) -> Result<Rows> {
        let (mut queries, mut last) = (Vec::new(), None);
        for input in &node.inputs {
            let (query, reader) = self.close(self.translated[input].clone(), Some(&node.schema))?;
            queries.push(query);
            last = Some(reader);
        }
        let reader = last.ok_or_else(|| self.refusal("a UNION with no input"))?;
        Ok(reader.reading(Source::Query(Box::new(union_all(queries)))))
    }
}
