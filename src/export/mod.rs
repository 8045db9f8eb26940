//! Writing: one module for each output format other than folded text.

pub mod callgrind;
pub mod flame;
pub mod integer_weights;
pub mod json_columns;
pub mod json_lines;
pub mod json_tree;
pub mod perf_json;
#[cfg(feature = "pprof")]
pub mod pprof;
pub mod sample_lines;
mod source;
pub mod speedscope;
pub mod table;
