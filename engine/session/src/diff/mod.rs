//! Compares two relations as bags of rows, for `pigbook diff`, `%diff` and `%%expect`.
//!
//! Each row becomes its canonical bytes, and one aggregation counts how often each side has it. With
//! a key or a tolerance, the rows that are left over are then sorted, and paired with their neighbours.
//! Both steps are the engine's own operators, which spill.

mod alignment;
mod files;
mod pairing;
mod tally;

use std::collections::BTreeSet;

pub use files::FileDiffOptions;
use pigbook_data::canonical::{self, RowEncoder};
use pigbook_data::{Column, Error, RunContext, Type, Value};
use pigbook_exec::PlanRunner;
use pigbook_exec::summary::Summary;
use pigbook_functions::aggregate::AggregateKind::Sum;
use pigbook_plan::{ComparisonOp, Expr, ExprKind, Relation, RelationOp, SortExpr, StatementRef};

use self::alignment::FieldAlignment;
use self::pairing::SortedPairing;
use self::tally::Tally;
use crate::message::from_failure;
use crate::{Diff, Result};

#[derive(Clone, Debug)]
pub struct DiffOptions {
    /// The names, or positions such as `$0`, of the fields that identify a row.
    pub key: Vec<String>,
    pub tolerance: Option<Tolerance>,
    /// The most examples of each kind of difference.
    pub examples: usize,
    /// Whether stored outputs can be the same although a field has another name.
    pub ignores_names: bool,
}

impl Default for DiffOptions {
    fn default() -> Self {
        Self { key: Vec::new(), tolerance: None, examples: 10, ignores_names: false }
    }
}

/// How far apart two fractions may be. They match if they are within either bound.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    absolute: f64,
    relative: f64,
}

impl Tolerance {
    /// Returns `None` if neither bound is given.
    pub fn new(absolute: Option<f64>, relative: Option<f64>) -> Result<Option<Self>, Error> {
        let this = Self { absolute: absolute.unwrap_or(0.0), relative: relative.unwrap_or(0.0) };
        if !(0.0..f64::INFINITY).contains(&this.absolute) {
            return Err(Error::new("a tolerance must be zero or a positive number"));
        } else if !(0.0..=0.5).contains(&this.relative) {
            return Err(Error::new("a relative tolerance must be from 0 to 0.5"));
        }
        Ok(absolute.or(relative).map(|_| this))
    }

    fn allows(self, a: f64, b: f64) -> bool {
        // In binary, 1.01 - 1.0 is a little more than 0.01.
        const ROUNDING: f64 = 1.0 + 1e-6;
        (a - b).abs() <= self.absolute.max(self.relative * a.abs().max(b.abs())) * ROUNDING
    }
}

/// One side of a comparison.
pub(crate) struct DiffInput {
    pub name: String,
    pub relation: Relation,
    /// Whether the rows were written in a form that cannot tell empty text from a null.
    pub empty_is_null: bool,
    /// Whether the relation stands for files, so that what their loader loses may be a difference.
    pub is_stored: bool,
    pub is_json: bool,
}

impl DiffInput {
    pub fn new(name: String, relation: Relation) -> Self {
        Self { name, relation, empty_is_null: false, is_stored: false, is_json: false }
    }
}

pub(crate) fn compare(
    run: &mut PlanRunner,
    inputs: &[DiffInput; 2],
    options: &DiffOptions,
) -> Result<Diff> {
    let mut alignment = FieldAlignment::new(inputs, &options.key)?;
    if options.tolerance.is_some() {
        let mut found = FieldsWithFractions::default();
        if alignment.may_have_untyped_fractions() {
            found = run
                .summarise(&both_sides(inputs, &alignment.encoders), found)
                .map_err(from_failure)?;
        }
        alignment.approximate(found.0);
    }
    let counted = totals(both_sides(inputs, &alignment.encoders));
    let mut tally = Tally::new(options.examples);
    if options.key.is_empty() && options.tolerance.is_none() {
        tally = run.summarise(&counted, tally).map_err(from_failure)?;
    } else {
        let max_bytes = run.memory() / 4;
        let mut pairing = SortedPairing::new(&mut tally, options, max_bytes, run.env);
        run.each_batch(&sorted_leftovers(&counted), &mut |columns| pairing.add(columns))
            .map_err(from_failure)?;
        pairing.finish();
    }
    let diff = alignment.report(inputs, tally, options);
    if diff.same && inputs.iter().any(|it| it.is_stored) && has_cut_times(run.env) {
        let message =
            "the rows agree to the millisecond, but have finer times that cannot be compared";
        return Err(Error::new(message).hint("write those times as text, or round them").into());
    }
    Ok(diff)
}

fn has_cut_times(env: &RunContext) -> bool {
    let warnings = env.warnings.take();
    warnings.iter().for_each(|it| env.warnings.add(it.clone()));
    warnings.iter().any(|it| it.message == pigbook_storage::truncation_warning().message)
}

/// Returns each row of either side as its bytes, its count in A and its count in B.
fn both_sides(inputs: &[DiffInput; 2], encoders: &[RowEncoder; 2]) -> Relation {
    let label = StatementRef::none();
    let side = |at: usize| {
        let (relation, kind) =
            (&inputs[at].relation, ExprKind::Canonical(encoders[at].clone().into()));
        let row = Expr::new(Type::Raw, kind, Expr::columns(&relation.schema));
        let count = |side| Expr::literal(Type::Long, Value::Long((side == at).into()));
        relation.project(vec![row, count(0), count(1)], &label)
    };
    Relation::new(RelationOp::Union, vec![side(0), side(1)], &label)
}

fn totals(rows: Relation) -> Relation {
    rows.then(RelationOp::Aggregate { keys: 1, folds: vec![Sum, Sum] }, &StatementRef::none())
}

/// Sorts the rows that one side has more often. All others are merged into one, which is null.
fn sorted_leftovers(counted: &Relation) -> Relation {
    let label = StatementRef::none();
    let [row, a, b] = [0, 1, 2].map(|at| Expr::column(&counted.schema, at));
    let is_even = Expr::predicate(ExprKind::Compare(ComparisonOp::Equal), [a.clone(), b.clone()]);
    let leftover = Expr::if_else(is_even, Expr::null(Type::Raw), row.clone());
    let keys = [Expr::new(Type::Raw, ExprKind::Shape, [row.clone()]), row];
    let keys = keys.map(|value| SortExpr { value, descending: false });
    totals(counted.project(vec![leftover, a, b], &label))
        .then(RelationOp::Order(keys.into()), &label)
}

/// The positions in the encoded rows at which some number has a fraction.
#[derive(Clone, Default)]
struct FieldsWithFractions(BTreeSet<usize>);

impl Summary for FieldsWithFractions {
    fn update(&mut self, columns: &[Column]) -> pigbook_data::Result<()> {
        for row in columns[0].bytes().iter().flatten() {
            for (at, field) in canonical::fields(row).enumerate() {
                if !self.0.contains(&at) && canonical::has_fraction(field) {
                    self.0.insert(at);
                }
            }
        }
        Ok(())
    }

    fn merge(&mut self, later: Self) {
        self.0.extend(later.0);
    }
}
