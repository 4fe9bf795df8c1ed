//! Searches the full inputs for rows that cover an equivalence class.
//!
//! A condition on a node's rows is pushed down to the LOADs. Through a row-wise operator it is
//! rewritten. Through a JOIN, GROUP or FLATTEN, the engine finds a few rows that meet it, and their
//! keys become the condition on the inputs.

use std::time::Instant;

use pigbook_data::{Schema, Type, Value};
use pigbook_plan::{
    ArithmeticOp, BagOp, ComparisonOp, EquiJoinKind, Expr, ExprKind, Relation, RelationOp, RowOp,
    StatementRef,
};

use super::equivalence_class::{CoverageCondition, EquivalenceClass};
use super::item_source::{ItemSource, unchanged_items};
use super::lineage::BaseRow;
use super::nested::block_input;
use super::runner::{Result, SampleRunner, all, is_not_true, is_same, item_count};

/// How many input rows are fetched for a group that a search has found.
const GROUP_ROWS: usize = 3;

pub(super) struct InputRowSearch<'a, 'b> {
    pub runner: &'a mut SampleRunner<'b>,
    pub base_rows: &'a mut Vec<BaseRow>,
    pub deadline: Option<Instant>,
}

/// A key that links a result row to its input row: one expression over the input, and one over the
/// query's output.
struct LineageJoinKey {
    input: usize,
    on_input: Expr,
    on_query: Expr,
}

impl InputRowSearch<'_, '_> {
    pub fn seek(&mut self, case: &EquivalenceClass) -> Result<()> {
        let (node, none) = (&case.node, &StatementRef::none());
        match (&case.kind, &node.op) {
            (CoverageCondition::Rows(count), _) => self.find(node, Vec::new(), *count),
            (CoverageCondition::NestedItem(at), _) => {
                let (input, bag) = (block_input(node), &node.block[*at].bag);
                match ItemSource::of(input, bag, Expr::boolean(true)) {
                    Some(source) => self.find(&source.relation, source.conditions(), 1),
                    None => self.find(input, vec![exceeds(item_count(bag), 0)], 1),
                }
            }
            (CoverageCondition::NestedDropped(at), _) => {
                let (input, bag) = (block_input(node), &node.block[*at].bag);
                let Some(before) = unchanged_items(bag) else { return Ok(()) };
                if let ExprKind::Bag(BagOp::Step(RowOp::Filter(test))) = &bag.kind
                    && let Some(source) =
                        ItemSource::of(input, before, is_not_true(Expr::clone(test)))
                {
                    return self.find(&source.relation, source.conditions(), 1);
                } else if matches!(bag.kind, ExprKind::OrEmpty | ExprKind::Bag(BagOp::Order(_))) {
                    return Ok(());
                }
                let counts = [item_count(before), item_count(bag)];
                self.find(
                    input,
                    vec![Expr::predicate(ExprKind::Compare(ComparisonOp::Greater), counts)],
                    1,
                )
            }
            (CoverageCondition::FromInput(input), _) => {
                self.find(&node.inputs[*input], Vec::new(), 1)
            }
            (CoverageCondition::Dropped, RelationOp::Row(RowOp::Filter(test))) => {
                self.find(&node.inputs[0], vec![is_not_true(Expr::clone(test))], 1)
            }
            (CoverageCondition::Dropped, RelationOp::Limit(count)) => {
                let rank = RelationOp::Rank { ties: Vec::new(), dense: false };
                let ranked = node.inputs[0].then(rank, none);
                let operands = [Expr::column(&ranked.schema, 0), count.clone()];
                self.find(
                    &ranked,
                    vec![Expr::predicate(ExprKind::Compare(ComparisonOp::Greater), operands)],
                    1,
                )
            }
            (CoverageCondition::Miss, RelationOp::Join { left, right, .. }) => {
                let keys = [left, right];
                case.missing_sides().iter().try_for_each(|&side| {
                    self.find_unmatched(
                        [side, 1 - side].map(|at| (&node.inputs[at], &keys[at][..])),
                    )
                })
            }
            (CoverageCondition::Match, RelationOp::Join { left, right, .. }) => {
                let (left, right) = (left.clone(), right.clone());
                let inner = RelationOp::join(left, right, EquiJoinKind::Inner);
                self.find(&Relation::new(inner, node.inputs.clone(), none), Vec::new(), 1)
            }
            (CoverageCondition::Pair, RelationOp::Distinct) => {
                let keys = vec![Expr::tuple(Expr::columns(&node.inputs[0].schema))];
                let group = node.inputs[0].then(RelationOp::Group { keys, in_pieces: false }, none);
                self.find(&group, vec![has_two(&group.schema)], 1)
            }
            (CoverageCondition::Pair, _) => self.find(node, vec![has_two(&node.schema)], 1),
            _ => Ok(()),
        }
    }

    /// Finds a row of the first relation that has no match in the second. Each comes with its keys.
    fn find_unmatched(&mut self, sides: [(&Relation, &[Expr]); 2]) -> Result<()> {
        let (none, (input, keys)) = (&StatementRef::none(), sides[0]);
        let inputs = sides.map(|(input, keys)| input.project(keys.to_vec(), none));
        let [left, right] = inputs.each_ref().map(|input| Expr::columns(&input.schema));
        let op = RelationOp::join(left, right, EquiJoinKind::Left);
        let joined = Relation::new(op, inputs.into(), none);
        let is_padded =
            Expr::predicate(ExprKind::IsNull, [Expr::column(&joined.schema, keys.len())]);
        let found = self.runner.rows(&joined.filter(is_padded, none), 1, self.deadline)?;
        let Some(row) = found.first() else { return Ok(()) };
        self.find(input, keys.iter().zip(row).map(|(key, value)| is_same(key, value)).collect(), 1)
    }

    /// Finds `count` rows of `node` that meet the conditions, and adds the base rows that they
    /// derive from.
    pub fn find(&mut self, node: &Relation, mut conditions: Vec<Expr>, count: usize) -> Result<()> {
        let none = &StatementRef::none();
        conditions.retain(|test| is_small(test) && !test.is_random());
        let query = |rows: &Relation| {
            conditions.iter().fold(rows.clone(), |rows, test| rows.filter(test.clone(), none))
        };
        let mut read = Vec::new();
        conditions.iter().for_each(|test| {
            test.visit_columns(&mut |at| read.extend((!read.contains(&at)).then_some(at)))
        });
        match &node.op {
            _ if self.deadline.is_some_and(|deadline| Instant::now() > deadline) => Ok(()),
            RelationOp::Load(_) | RelationOp::Values(_) => {
                let mut known: Vec<&BaseRow> =
                    self.base_rows.iter().filter(|row| row.load == *node).collect();
                let mut found = self.runner.rows(&query(node), count, self.deadline)?;
                found.retain(|fields| {
                    let at = known.iter().position(|row| row.fields == *fields);
                    at.map(|at| known.swap_remove(at)).is_none()
                });
                self.base_rows
                    .extend(found.into_iter().map(|fields| BaseRow { load: node.clone(), fields }));
                Ok(())
            }
            RelationOp::Row(RowOp::Unnest(bags)) => {
                let input = &node.inputs[0];
                if let Some(source) = ItemSource::of_flattened(node, &all(conditions.clone())) {
                    let before = self.base_rows.len();
                    self.find(&source.relation, source.conditions(), count)?;
                    if !conditions.is_empty() && self.base_rows.len() > before {
                        return Ok(());
                    }
                }
                let column = |&at: &usize| Expr::column(&input.schema, at);
                let mut columns = Expr::columns(&input.schema);
                columns.extend(bags.iter().map(column));
                let copied = input.project(columns, none);
                let unnested = copied.then(node.op.clone(), none);
                let copies = bags.iter().zip(input.schema.width()..);
                let places =
                    copies.chain(read.iter().filter(|at| !bags.contains(at)).map(|at| (at, *at)));
                let links = places.map(|(at, copy)| LineageJoinKey {
                    input: 0,
                    on_input: column(at),
                    on_query: Expr::column(&unnested.schema, copy),
                });
                self.follow(node, &query(&unnested), links.collect(), count, count)
            }
            // A condition on RANDOM or UniqueID cannot be pushed down, so run the step to see which
            // input rows meet it.
            RelationOp::Row(step) if node.op.counts_calls() => {
                let (both, width) = (input_with_expressions(node), node.inputs[0].schema.width());
                let value = |at: usize| Expr::column(&both.schema, width + at);
                let tests: Vec<Expr> = match step {
                    RowOp::Filter(_) => conditions.iter().cloned().chain([value(0)]).collect(),
                    _ => conditions.iter().map(|test| test.substitute(&value)).collect(),
                };
                let link =
                    |key: Expr| LineageJoinKey { input: 0, on_input: key.clone(), on_query: key };
                let links = Expr::columns(&node.inputs[0].schema).into_iter().map(link).collect();
                self.follow(node, &both.filter(all(tests), none), links, count, count)
            }
            RelationOp::Group { keys, .. } => {
                let link = |(input, key): (usize, &Expr)| LineageJoinKey {
                    input,
                    on_input: key.clone(),
                    on_query: Expr::column(&node.schema, 0),
                };
                let links = keys.iter().enumerate().map(link).collect();
                self.follow(node, &query(node), links, count, GROUP_ROWS)
            }
            RelationOp::Join { .. } | RelationOp::Cross => {
                let width = node.inputs[0].schema.width();
                let link = |input: usize, on_input: Expr| LineageJoinKey {
                    input,
                    on_query: on_input
                        .substitute(&|at| Expr::column(&node.schema, at + input * width)),
                    on_input,
                };
                let mut links = Vec::new();
                node.op.map(|input, key| {
                    links.push(link(input, key.clone()));
                    key.clone()
                });
                for (input, at) in
                    read.iter().map(|&at| if at < width { (0, at) } else { (1, at - width) })
                {
                    links.push(link(input, Expr::column(&node.inputs[input].schema, at)));
                }
                self.follow(node, &query(node), links, count, count)
            }
            // These depend on a row's position, so run them to see which input rows they give.
            RelationOp::Limit(_) | RelationOp::Rank { .. } => {
                let (input, columns) = (&node.inputs[0].schema, Expr::columns(&node.schema));
                let pairs =
                    Expr::columns(input).into_iter().zip(&columns[columns.len() - input.width()..]);
                let link = |(on_input, on_query): (Expr, &Expr)| LineageJoinKey {
                    input: 0,
                    on_input,
                    on_query: on_query.clone(),
                };
                let links = pairs.filter(|(it, _)| !matches!(it.ty, Type::Bag(_))).map(link);
                self.follow(node, &query(node), links.collect(), count, count)
            }
            _ => {
                let conditions = push_down(node, conditions);
                node.inputs.iter().try_for_each(|input| self.find(input, conditions.clone(), count))
            }
        }
    }

    /// Finds `count` rows of the query, and then `each` rows of each input that have the same keys.
    fn follow(
        &mut self,
        node: &Relation,
        query: &Relation,
        links: Vec<LineageJoinKey>,
        count: usize,
        each: usize,
    ) -> Result<()> {
        let values =
            links.iter().map(|link| link.on_query.clone()).chain([Expr::boolean(true)]).collect();
        let query = query.project(values, &StatementRef::none());
        let found = self.runner.rows(&query, count, self.deadline)?;
        for (at, input) in node.inputs.iter().enumerate().filter(|_| !found.is_empty()) {
            let agrees = |row: &Vec<Value>| {
                let own = links.iter().zip(row).filter(|(link, _)| link.input == at);
                all(own.map(|(link, value)| is_same(&link.on_input, value)).collect())
            };
            let tests = found.iter().map(agrees).chain([Expr::boolean(false)]);
            self.find(input, vec![Expr::predicate(ExprKind::Or, tests)], each)?;
        }
        Ok(())
    }
}

/// Returns whether an expression is small enough to push down. Its size can double at each operator.
pub(super) fn is_small(expr: &Expr) -> bool {
    const MAX_TERMS: usize = 10_000;
    let mut terms = 0;
    let is_too_large = expr.any(&mut |_| {
        terms += 1;
        terms > MAX_TERMS
    });
    !is_too_large
}

/// Rewrites conditions on a node's output as conditions on its input, omitting those that cannot be
/// rewritten.
pub(super) fn push_down(node: &Relation, conditions: Vec<Expr>) -> Vec<Expr> {
    let rest = conditions.iter();
    match &node.op {
        RelationOp::Row(RowOp::Project(exprs)) => {
            rest.map(|test| test.substitute(&|at| exprs[at].clone())).collect()
        }
        RelationOp::Row(RowOp::Filter(own)) if matches!(own.kind, ExprKind::Assert(_)) => {
            [&own.operands[..1], &conditions].concat()
        }
        RelationOp::Row(RowOp::Filter(own)) if matches!(own.kind, ExprKind::And) => {
            [&own.operands[..], &conditions].concat()
        }
        RelationOp::Row(RowOp::Filter(own)) => {
            [Expr::clone(own)].into_iter().chain(conditions).collect()
        }
        RelationOp::Row(RowOp::Unnest(bags)) => {
            rest.filter(|test| test.reads_only(|at| !bags.contains(&at))).cloned().collect()
        }
        RelationOp::Rank { .. } => {
            let unranked = rest.filter(|test| test.reads_only(|at| at > 0));
            unranked
                .map(|test| test.substitute(&|at| Expr::column(&node.inputs[0].schema, at - 1)))
                .collect()
        }
        RelationOp::Union | RelationOp::Distinct | RelationOp::Order(_) | RelationOp::Limit(_) => {
            conditions
        }
        _ => Vec::new(),
    }
}

/// Builds the condition that a group's bags hold more than one row in total.
fn has_two(group: &Schema) -> Expr {
    let count = |at| item_count(&Expr::column(group, at));
    let sum = (2..group.width()).fold(count(1), |sum, at| {
        Expr::new(Type::Long, ExprKind::Arithmetic(ArithmeticOp::Add), [sum, count(at)])
    });
    exceeds(sum, 1)
}

fn exceeds(count: Expr, least: i64) -> Expr {
    let least = Expr::literal(Type::Long, Value::Long(least));
    Expr::predicate(ExprKind::Compare(ComparisonOp::Greater), [count, least])
}

/// Builds a relation of the step's input columns followed by the values of its expressions.
fn input_with_expressions(step: &Relation) -> Relation {
    let (input, exprs) = (&step.inputs[0], step.op.expressions().into_iter().cloned());
    let columns = Expr::columns(&input.schema).into_iter().chain(exprs).collect();
    input.project(columns, &StatementRef::none())
}
