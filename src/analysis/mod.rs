//! What the tools compute from stacks.

pub mod diff;
pub mod filter;
pub mod order;
pub mod pattern;
