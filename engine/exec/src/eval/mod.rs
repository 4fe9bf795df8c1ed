//! The vectorised expression evaluator. A batch holds either a relation's rows or, in a nested
//! FOREACH, the tuples of its bags.

mod arithmetic;
mod bag;
mod branch;
mod compare;
mod expr;
mod lazy_batch;
mod operands;
mod sort;
mod tuple;
mod unnest;

pub(crate) use branch::true_rows;
pub(crate) use expr::{evaluate, evaluate_all, limit};
pub(crate) use lazy_batch::LazyBatch;
pub(crate) use sort::{EncodedKeys, RangeBounds, SortEntry, sort_entries, sort_options};
pub(crate) use unnest::BagFlattener;
