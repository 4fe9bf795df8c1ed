//! What an example must contain to show what a statement does.

use std::collections::HashSet;

use pigbook_data::Value;
use pigbook_plan::{ExprKind, JoinKind, Nested, Op, Relation, Step};

use super::lab::Fields;
use super::trace::Trace;
use crate::outline::OutlineStep;

/// Past this, the rows that it takes to overflow a LIMIT are no longer a small example.
const LARGEST_LIMIT: usize = 20;

/// A thing to be shown, and the node that shows it.
#[derive(Clone)]
pub(super) struct Case {
    /// The position of its statement.
    pub step: usize,
    pub node: Relation,
    pub kind: Kind,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Rows(usize),
    Dropped,
    Match,
    Miss,
    /// A row of the result that two rows went into.
    Pair,
    FromInput(usize),
    /// An item in a bag that a FOREACH block names.
    NestedItem,
    /// A key in two inputs of a COGROUP.
    SharedKey,
    /// A miss by one of these rows, whose partner has not just been left out.
    TrueMiss(HashSet<Fields>),
}

pub(super) fn cases(step: &OutlineStep, position: usize, operator: &str) -> Vec<Case> {
    let case = |node: &Relation, kind| Case { step: position, node: node.clone(), kind };
    let last = step.relation();
    let main = |is_main: fn(&Op) -> bool| {
        step.nodes.iter().rfind(|node| is_main(&node.op)).unwrap_or(last)
    };
    match operator {
        "FILTER" | "SPLIT" | "LIMIT" | "SAMPLE" => {
            vec![case(last, Kind::Rows(1)), case(last, Kind::Dropped)]
        }
        "JOIN" => [Kind::Match, Kind::Miss]
            .map(|kind| case(main(|op| matches!(op, Op::Join { .. })), kind))
            .to_vec(),
        "GROUP" | "COGROUP" => {
            let group = main(|op| matches!(op, Op::Group { .. }));
            let shared = (group.inputs.len() > 1).then(|| case(group, Kind::SharedKey));
            [case(group, Kind::Pair)]
                .into_iter()
                .chain(shared)
                .chain((group != last).then(|| case(last, Kind::Rows(1))))
                .collect()
        }
        "DISTINCT" => vec![case(last, Kind::Pair)],
        "UNION" => {
            let union = main(|op| matches!(op, Op::Union));
            (0..union.inputs.len()).map(|input| case(union, Kind::FromInput(input))).collect()
        }
        "ORDER" | "RANK" => vec![case(last, Kind::Rows(2))],
        _ => {
            let items = |nested: &Nested| {
                let bags = step.nodes[0].inputs[0].project(vec![nested.bag.clone()], &last.label);
                case(&bags.then(Op::Step(Step::Unnest(vec![0])), &last.label), Kind::NestedItem)
            };
            let nested = last.block.iter().filter(|nested| !nested.bag.can_fail()).map(items);
            [case(last, Kind::Rows(1))].into_iter().chain(nested).collect()
        }
    }
}

impl Case {
    pub fn is_met(&self, trace: &Trace) -> bool {
        let (node, mut rows) = (&self.node, trace.rows(&self.node).iter());
        match &self.kind {
            Kind::NestedItem => rows.len() > 0,
            Kind::Rows(least) => rows.len() >= *least,
            Kind::Dropped => {
                self.is_within_reach() && rows.len() < trace.rows(&node.inputs[0]).len()
            }
            Kind::Match | Kind::Pair => rows.any(|row| row.parents.len() > 1),
            Kind::Miss => !self.misses(trace).is_empty(),
            Kind::FromInput(input) => !trace.rows(&node.inputs[*input]).is_empty(),
            Kind::SharedKey => {
                rows.any(|row| row.parents.iter().any(|parent| parent.0 != row.parents[0].0))
            }
            Kind::TrueMiss(known) => !self.misses(trace).is_disjoint(known),
        }
    }

    /// The rows of a join's inputs that match nothing. For an outer join, only those that it keeps.
    pub fn misses(&self, trace: &Trace) -> HashSet<Fields> {
        let matched: HashSet<_> = trace
            .rows(&self.node)
            .iter()
            .filter(|row| row.parents.len() > 1)
            .flat_map(|row| &row.parents)
            .collect();
        let of_side = |&side: &usize| {
            let rows = trace.rows(&self.node.inputs[side]).iter().enumerate();
            rows.filter(|(at, _)| !matched.contains(&(side, *at)))
                .map(|(_, row)| row.fields.clone())
                .collect::<Vec<_>>()
        };
        self.missing_sides().iter().flat_map(of_side).collect()
    }

    pub fn missing_sides(&self) -> &'static [usize] {
        match self.node.op {
            Op::Join { kind: JoinKind::Left, .. } => &[0],
            Op::Join { kind: JoinKind::Right, .. } => &[1],
            _ => &[0, 1],
        }
    }

    /// The number of rows that a LIMIT keeps, if that is written out.
    pub fn limit(&self) -> Option<usize> {
        let Op::Limit(count) = &self.node.op else { return None };
        match count
            .operands
            .first()
            .filter(|_| matches!(count.kind, ExprKind::Cast { .. }))
            .unwrap_or(count)
            .kind
        {
            ExprKind::Literal(Value::Int(count)) => count.try_into().ok(),
            ExprKind::Literal(Value::Long(count)) => count.try_into().ok(),
            _ => None,
        }
    }

    pub fn is_within_reach(&self) -> bool {
        self.kind != Kind::Dropped || self.limit().is_none_or(|count| count <= LARGEST_LIMIT)
    }

    /// In words. `None` for a case that is welcome where real rows give it, and otherwise not missed.
    pub fn description(&self) -> Option<String> {
        Some(match &self.kind {
            Kind::Rows(1) => "a row".to_owned(),
            Kind::Rows(_) => "two rows".to_owned(),
            Kind::Dropped if self.is_within_reach() => "a row that is dropped".to_owned(),
            Kind::Dropped => {
                format!("a row that is dropped, which takes more than {} rows", self.limit()?)
            }
            Kind::Match => "a match".to_owned(),
            Kind::Miss => "a row with no match".to_owned(),
            Kind::Pair if matches!(self.node.op, Op::Distinct) => "a duplicate".to_owned(),
            Kind::Pair => "a group of two".to_owned(),
            Kind::FromInput(input) => format!("a row from input {}", input + 1),
            Kind::NestedItem | Kind::SharedKey | Kind::TrueMiss(_) => return None,
        })
    }
}
