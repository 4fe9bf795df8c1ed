//! Works out which parts of a value are read, and prunes expressions to compute only those.
//!
//! An unused field keeps its position and takes the type Null, so pruning never renumbers columns.

use pigbook_data::{Schema, Type};

use crate::{BagOp, Expr, ExprKind, RowOp};

/// The highest field position that is tracked. The list has an entry for every earlier field, so
/// `$2000000000` requires the whole tuple instead.
const MAX_TRACKED_FIELDS: usize = 10_000;

/// The parts of a row, tuple, bag or map that later operators read.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum RequiredFields {
    #[default]
    Nothing,
    /// The row, tuple or bag itself, and the given parts of each of its fields. Fields past the end
    /// of the list are not read.
    Parts(Vec<RequiredFields>),
    /// A map that is only used for key lookups, which can be done on its unparsed text.
    Lookups,
    All,
}

impl RequiredFields {
    pub const SHAPE: Self = Self::Parts(Vec::new());

    pub fn part(&self, index: usize) -> &Self {
        match self {
            Self::Parts(parts) => parts.get(index).unwrap_or(&Self::Nothing),
            Self::Nothing => self,
            _ => &Self::All,
        }
    }

    /// Returns the requirements on the `width` columns from `start`, renumbered from zero.
    pub fn parts(&self, start: usize, width: usize) -> Self {
        match self {
            Self::All => Self::All,
            _ => Self::Parts((start..start + width).map(|at| self.part(at).clone()).collect()),
        }
    }

    /// Returns the requirement of all of each of `width` columns that is read at all, or is among the
    /// first `always`.
    pub fn whole_columns(&self, always: usize, width: usize) -> Self {
        let is_read = |at| at < always || *self.part(at) != Self::Nothing;
        Self::Parts(
            (0..width).map(|at| if is_read(at) { Self::All } else { Self::Nothing }).collect(),
        )
    }

    pub fn add(&mut self, other: &Self) {
        match (&mut *self, other) {
            (_, Self::Nothing) | (Self::Lookups, Self::Lookups) => {}
            (Self::Nothing, _) => *self = other.clone(),
            (Self::Parts(_), Self::Parts(others)) => {
                others.iter().enumerate().for_each(|(at, other)| self.add_part(at, other));
            }
            _ => *self = Self::All,
        }
    }

    fn add_part(&mut self, index: usize, demand: &Self) {
        self.add(&Self::SHAPE);
        if let Self::Parts(parts) = self {
            parts.resize(parts.len().max(index + 1), Self::Nothing);
            parts[index].add(demand);
        }
    }

    /// Adds the input columns that are needed to compute the `wanted` parts of `expr`.
    pub fn add_for(&mut self, expr: &Expr, wanted: &Self) {
        match expr.kind {
            _ if *wanted == Self::Nothing => {}
            ExprKind::Column(index) => self.add_part(index, wanted),
            _ => {
                for (operand, demand) in expr.operands.iter().zip(wanted.on_operands(expr)) {
                    self.add_for(operand, &demand);
                }
            }
        }
    }

    /// Returns what `step` requires of its input, given that `self` is required of its output.
    pub fn on_input(&self, step: &RowOp, input: &Schema) -> Self {
        let mut demand = Self::SHAPE;
        match step {
            RowOp::Project(exprs) => {
                exprs.iter().enumerate().for_each(|(at, expr)| demand.add_for(expr, self.part(at)));
            }
            RowOp::Filter(condition) => {
                demand.add(self);
                demand.add_for(condition, &Self::All);
            }
            RowOp::Unnest(columns) => {
                demand.add(self);
                for &at in columns {
                    let is_map = matches!(input.column(at), Type::Map(_));
                    demand.add_part(at, &if is_map { Self::All } else { Self::SHAPE });
                }
            }
        }
        demand
    }

    /// Returns what `expr` requires of each operand, given that `self` is required of its result.
    fn on_operands(&self, expr: &Expr) -> Vec<Self> {
        let first = match &expr.kind {
            ExprKind::Tuple => {
                return (0..expr.operands.len()).map(|at| self.part(at).clone()).collect();
            }
            ExprKind::Bag(BagOp::Cross) => {
                let mut start = 0;
                let on_bag = |bag: &Expr| {
                    start += bag.schema().width();
                    self.parts(start - bag.schema().width(), bag.schema().width())
                };
                return expr.operands.iter().map(on_bag).collect();
            }
            ExprKind::Field(index) if *index < MAX_TRACKED_FIELDS => {
                let mut demand = Self::SHAPE;
                demand.add_part(*index, self);
                demand
            }
            ExprKind::Bag(BagOp::Step(step)) => self.on_input(step, &expr.operands[0].schema()),
            ExprKind::Bag(BagOp::Order(keys)) => {
                let mut demand = self.clone();
                keys.iter().for_each(|key| demand.add_for(&key.value, &Self::All));
                demand
            }
            ExprKind::Bag(BagOp::Limit) | ExprKind::OrEmpty => self.clone(),
            ExprKind::Lookup(_) => Self::Lookups,
            ExprKind::Call(_) if expr.is_bag_size() => Self::SHAPE,
            _ => Self::All,
        };
        let rest = std::iter::repeat(Self::All);
        [first].into_iter().chain(rest).take(expr.operands.len()).collect()
    }

    /// Rewrites `expr` for the pruned schema `input`, so that it computes only the required parts.
    pub fn narrow(&self, expr: &Expr, input: &Schema) -> Expr {
        if *self == Self::Nothing {
            return Expr::null(Type::Null);
        }
        let narrow = |(operand, demand): (&Expr, Self)| demand.narrow(operand, input);
        let mut operands: Vec<Expr> =
            expr.operands.iter().zip(self.on_operands(expr)).map(narrow).collect();
        let is_text = |operands: &[Expr]| operands[0].ty == Type::Raw;
        let mut narrowed = match &expr.kind {
            ExprKind::Column(index) => Expr::column(input, *index),
            ExprKind::Field(index) => operands.swap_remove(0).field(*index),
            ExprKind::Tuple => Expr::tuple(operands),
            ExprKind::Cast { .. } if *self == Self::Lookups && is_text(&operands) => {
                operands.swap_remove(0)
            }
            ExprKind::Lookup(key) if is_text(&operands) => {
                Expr::new(expr.ty.clone(), ExprKind::LookupInText(key.clone()), operands)
            }
            ExprKind::OrEmpty => Expr::new(operands[0].ty.clone(), ExprKind::OrEmpty, operands),
            ExprKind::Bag(op) => self.narrow_bag(op, operands),
            _ => expr.with_operands(operands),
        };
        if *self == Self::All {
            narrowed.ty = expr.ty.clone();
        }
        narrowed
    }

    fn narrow_bag(&self, op: &BagOp, operands: Vec<Expr>) -> Expr {
        let items = operands[0].schema();
        let (op, rows) = match op {
            BagOp::Step(step) => {
                let step = self.narrow_step(step, &items);
                (BagOp::Step(step.clone()), step.schema(&items))
            }
            BagOp::Order(keys) => {
                let keys = keys.iter().map(|key| key.map(|value| Self::All.narrow(value, &items)));
                (BagOp::Order(keys.collect()), items)
            }
            BagOp::Cross => (
                BagOp::Cross,
                Schema::of_types(operands.iter().flat_map(|bag| bag.schema().columns())),
            ),
            BagOp::Distinct | BagOp::Limit => (op.clone(), items),
        };
        Expr::new(Type::bag(rows), ExprKind::Bag(op), operands)
    }

    pub fn narrow_step(&self, step: &RowOp, input: &Schema) -> RowOp {
        match step {
            RowOp::Project(exprs) => RowOp::Project(
                exprs.iter().enumerate().map(|(at, e)| self.part(at).narrow(e, input)).collect(),
            ),
            _ => step.map(|condition| Self::All.narrow(condition, input)),
        }
    }

    /// Returns a schema of `columns` in which each unused column has the type Null.
    pub fn pruned_schema(&self, columns: Vec<Type>) -> Schema {
        let keep = |(at, ty)| if *self.part(at) == Self::Nothing { Type::Null } else { ty };
        Schema::of_types(columns.into_iter().enumerate().map(keep))
    }
}
