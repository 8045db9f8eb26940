//! What the tools compute from stacks.

pub mod compare;
pub mod diff;
pub mod edit;
pub mod filter;
pub mod order;
pub mod pattern;
pub mod statistics;
pub mod top;
