//! Writing: the registry of output formats, and a module for each.

mod baseline;
mod callgrind;
pub mod flame;
mod format;
mod frame_texts;
mod integer_weights;
mod json_columns;
mod json_lines;
mod json_tree;
mod perf_json;
#[cfg(feature = "pprof")]
pub mod pprof;
mod registry;
mod sample_lines;
mod speedscope;
pub mod table;
mod trace_events;

pub use baseline::{with_distinct_names, write_baseline};
pub use callgrind::FORMAT as CALLGRIND;
#[cfg(all(target_os = "linux", feature = "record"))]
pub use format::Takes;
pub use format::{OutputFormat, OutputOptions};
pub use registry::{FOLDED, JSON_OUTPUTS, OUTPUTS, PPROF, find_output, output_for};
