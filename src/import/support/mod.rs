//! The scaffolding that importers share.

pub mod batch;
pub mod call_graph;
pub mod dump;
pub mod expansion_limit;
pub mod forest;
pub mod frame_cache;
pub mod heap_sampling;
pub mod id_table;
pub mod indented_tree;
pub mod json;
pub mod locations;
pub mod names;
pub mod native;
pub mod repeated_lines;
pub mod self_time;
pub mod text_cache;
pub mod thread_cache;
pub mod time_order;
pub mod words;
