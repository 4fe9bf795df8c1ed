//! Binds JOIN, CROSS and UNION.

use pigbook_data::{Field, Schema, Type};
use pigbook_syntax::{Diagnostic, Span, ast};

use super::annotation::{self, check_distinct};
use super::grouping::check_new_input;
use super::scope::{self, NameScope, prefixed};
use super::{Binder, NamedExpr, Result, coercion};
use crate::{EquiJoinKind, Expr, ExprKind, Relation, RelationOp, RowOp, StatementRef};

impl Binder<'_> {
    pub(super) fn join(
        &self,
        inputs: &[ast::JoinOperand],
        kind: ast::JoinKind,
        label: &StatementRef,
    ) -> Result<Relation> {
        let sides: Vec<_> =
            inputs.iter().map(|side| (&side.relation, side.keys.as_slice(), side.span)).collect();
        let (relations, keys) = self.keyed_inputs(&sides)?;
        let (kind, padded): (_, &[usize]) = match kind {
            ast::JoinKind::Inner => (EquiJoinKind::Inner, &[]),
            ast::JoinKind::Left => (EquiJoinKind::Left, &[1]),
            ast::JoinKind::Right => (EquiJoinKind::Right, &[0]),
            ast::JoinKind::Full => (EquiJoinKind::Full, &[0, 1]),
        };
        if let Some(&side) = padded.iter().find(|&&side| relations[side].schema.is_unknown()) {
            let alias = &relations[side].label.alias;
            let message = format!(
                "an outer join must know how many nulls stand for `{alias}`, which has no schema"
            );
            let span = inputs[side].span;
            return Err(Diagnostic::error(span, message).hint("name its fields with AS"));
        }
        let keys: Vec<Vec<Expr>> = keys.into_iter().map(join_keys).collect();
        let joined = (1..relations.len()).fold(relations[0].clone(), |left, side| {
            let op = RelationOp::join(keys[0].clone(), keys[side].clone(), kind);
            Relation::new(op, vec![left, relations[side].clone()], label)
        });
        prefix_fields(&joined, &relations, label)
    }

    pub(super) fn cross(
        &self,
        inputs: &[ast::RelationRef],
        label: &StatementRef,
    ) -> Result<Relation> {
        let mut relations = Vec::new();
        for input in inputs {
            let relation = self.relation(input)?;
            check_new_input(&relations, &relation, input.span())?;
            relations.push(relation);
        }
        let cross = |left, right: &Relation| {
            Relation::new(RelationOp::Cross, vec![left, right.clone()], label)
        };
        prefix_fields(&relations[1..].iter().fold(relations[0].clone(), cross), &relations, label)
    }

    pub(super) fn union(
        &self,
        syntax: &[ast::RelationRef],
        on_schema: bool,
        label: &StatementRef,
    ) -> Result<Relation> {
        let inputs = syntax.iter().map(|input| Ok((self.relation(input)?, input.span())));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let fields =
            if on_schema { fields_by_name(&inputs)? } else { fields_by_position(&inputs)? };
        let stays_ragged = |schema: &Schema| {
            schema.element().is_some() && !on_schema && !annotation::changes_types(&fields, schema)
        };
        let closed =
            !fields.is_empty() && !inputs.iter().any(|(input, _)| stays_ragged(&input.schema));
        let row = |(input, span): &(Relation, Span)| {
            if fields.is_empty() || stays_ragged(&input.schema) {
                return Expr::row(&input.schema);
            }
            let scope = NameScope::new("", &input.schema);
            let value = |(at, field): (usize, &Field)| {
                let by_name = || matching_fields(&input.schema, field).first().copied();
                let at = if on_schema { by_name() } else { Some(at) };
                at.map_or(Expr::null(field.ty.clone()), |at| {
                    self.cast(scope.field(at, *span), &field.ty).expr
                })
            };
            Expr::tuple(fields.iter().enumerate().map(value))
        };
        let rows: Vec<Expr> = inputs.iter().map(row).collect();
        let element = coercion::element_for(&rows.iter().map(Expr::schema).collect::<Vec<_>>());
        let schema = if closed {
            Schema::closed(fields.clone())
        } else {
            Schema::open(element, fields.clone())
        };
        let conformed = inputs.iter().zip(rows).map(|((input, _), row)| match closed {
            true => input.project(row.operands.to_vec(), label),
            false => {
                input.project(vec![Expr::new(schema.column(0), ExprKind::Splice, [row])], label)
            }
        });
        Ok(Relation::declared(RelationOp::Union, conformed.collect(), schema.clone(), label))
    }
}

/// Returns the key expressions of a JOIN. A tuple key that contains a null becomes null, so that it
/// matches nothing.
fn join_keys(keys: Vec<NamedExpr>) -> Vec<Expr> {
    match keys.as_slice() {
        [NamedExpr { expr, .. }] if matches!(expr.ty, Type::Tuple(_)) => {
            let incomplete = Expr::predicate(ExprKind::Incomplete, [expr.clone()]);
            vec![Expr::if_else(incomplete, Expr::null(expr.ty.clone()), expr.clone())]
        }
        _ => keys.into_iter().map(|key| key.expr).collect(),
    }
}

fn prefix_fields(
    combined: &Relation,
    inputs: &[Relation],
    label: &StatementRef,
) -> Result<Relation> {
    let sides: Vec<_> = inputs.iter().map(|input| (&*input.label.alias, &input.schema)).collect();
    let (splice, schema) = concat_schemas(&sides);
    check_distinct(schema.fields(), label.span)?;
    let relation =
        splice.map_or(combined.clone(), |step| combined.then(RelationOp::Row(step), label));
    Ok(relation.with_schema(schema))
}

/// Returns the schema of the inputs' rows concatenated, with each field named `alias::field`. If
/// any input has open rows, also returns the projection that merges all the columns into one open
/// row.
pub(super) fn concat_schemas(sides: &[(&str, &Schema)]) -> (Option<RowOp>, Schema) {
    let mut fields =
        Vec::from_iter(sides.iter().flat_map(|(alias, schema)| prefixed(alias, schema)));
    if sides.iter().all(|(_, schema)| schema.element().is_none()) {
        return (None, Schema::closed(fields));
    }
    if sides.iter().any(|(_, schema)| schema.is_unknown()) {
        fields.clear();
    }
    let all = Schema::of_types(sides.iter().flat_map(|(_, schema)| schema.columns()));
    let mut start = 0;
    let row = |(_, schema): &(&str, &Schema)| {
        let first = start;
        start += schema.width();
        Expr::row(schema).substitute(&|at| Expr::column(&all, first + at))
    };
    let row = Expr::splice(sides.iter().map(row).collect(), fields);
    let schema = row.schema();
    (Some(RowOp::Project(vec![row])), schema)
}

/// Merges the inputs' fields by position. The result is empty if an input has no schema or the
/// widths differ.
fn fields_by_position(inputs: &[(Relation, Span)]) -> Result<Vec<Field>> {
    let mut fields = inputs[0].0.schema.fields().to_vec();
    if inputs.iter().any(|(input, _)| input.schema.fields().len() != fields.len()) {
        return Ok(Vec::new());
    }
    for (input, span) in &inputs[1..] {
        for (field, other) in fields.iter_mut().zip(input.schema.fields()) {
            *field = merge_fields(field, other, *span)?;
        }
    }
    check_distinct(&fields, inputs[0].1)?;
    Ok(fields)
}

fn fields_by_name(inputs: &[(Relation, Span)]) -> Result<Vec<Field>> {
    let mut fields: Vec<Field> = Vec::new();
    for (input, span) in inputs {
        let (alias, schema) = (&input.label.alias, &input.schema);
        if schema.is_unknown() || schema.fields().iter().any(|field| field.name.is_none()) {
            let message = format!(
                "UNION ONSCHEMA matches fields by name, and not all of `{alias}`'s have one"
            );
            return Err(Diagnostic::error(*span, message).hint("name its fields with AS"));
        }
        let mut used = vec![false; schema.fields().len()];
        for field in &mut fields {
            let found = matching_fields(schema, field);
            if found.len() > 1 || found.iter().any(|&at| used[at]) {
                let message = format!("it is not clear which field of `{alias}` is `{field}`");
                let hint = "rename the fields with AS first";
                return Err(Diagnostic::error(*span, message).hint(hint));
            }
            if let Some(&at) = found.first() {
                used[at] = true;
                *field = merge_fields(field, &schema.fields()[at], *span)?;
            }
        }
        let unused = schema.fields().iter().zip(used).filter(|(_, used)| !used);
        fields.extend(unused.map(|(field, _)| field.clone()));
    }
    Ok(fields)
}

/// Returns the positions of the fields with the same name as `field`, ignoring an `alias::` prefix
/// on either side.
fn matching_fields(schema: &Schema, field: &Field) -> Vec<usize> {
    let name = field.name.as_deref().unwrap_or_default();
    let found = scope::matches(schema, name);
    if !found.is_empty() {
        return found;
    }
    let is_short_form = |at: &usize| {
        schema.fields()[*at].name.as_deref().is_some_and(|short| scope::is_prefixed(name, short))
    };
    schema.namesakes(name).into_iter().filter(is_short_form).collect()
}

fn merge_fields(field: &Field, other: &Field, span: Span) -> Result<Field> {
    coercion::union_field(field, other).ok_or_else(|| {
        Diagnostic::error(span, format!("UNION cannot put `{other}` in one column with `{field}`"))
            .hint("cast one of them in a FOREACH, so that both have the same type")
    })
}
