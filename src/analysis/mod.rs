//! What the tools compute from stacks.

pub mod build_details;
pub mod compare;
pub mod counts;
pub mod diff;
pub mod edit;
pub mod filter;
pub mod grouping;
pub mod listing;
pub mod merge;
pub mod order;
pub mod outline;
pub mod parallel_walk;
pub mod pattern;
pub mod processes;
#[cfg(feature = "view")]
pub mod search;
pub mod signs;
pub mod source_ages;
pub mod sources;
pub mod statistics;
#[cfg(test)]
mod synthetic;
pub mod top;
pub mod trend;
pub mod trunk;
