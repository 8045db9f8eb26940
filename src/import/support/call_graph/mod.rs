//! From a call graph to stacks, for profilers that record who calls whom and not whole stacks.
//!
//! An importer fills a [`CallGraph`]. For each measure, `unroll` then takes the cycles out, `flow` decides how
//! much of the functions' own costs each call carries, and `paths` follows the calls down from the roots.

mod cycles;
mod flow;
mod graph;
mod paths;
mod share;
mod tails;
mod unroll;
mod view;

pub use graph::{CallGraph, Costs, Node, Site};
pub use paths::report_stacks;
