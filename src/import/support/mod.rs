//! The scaffolding that importers share.

pub mod batch;
pub mod expansion_limit;
pub mod indented_tree;
pub mod names;
pub mod native;
pub mod time_order;
