//! The physical planner, which turns an optimised Pig plan into DataFusion's operators and ours.
//!
//! Concatenated in order, a plan's partitions are the relation's rows in order.

mod builder;
mod distribution;
mod estimate;
mod group;
mod join;
mod join_filters;
mod load;
mod order;
mod planner;
mod scan_condition;
mod stream;
mod tree;

pub(crate) use planner::{COMPRESSION_RATIO, PhysicalPlanner, ReplanHints, materialize};
pub(crate) use stream::nodes_by_split;
pub(crate) use tree::tree;
