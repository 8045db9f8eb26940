//! Reading: telling an input's format, and one module for each, which reports its samples to a sink.

mod austin;
mod callgrind;
mod cpuprofile;
mod desktop;
mod detect;
pub mod eu_stack;
mod firefox;
mod folded;
mod foreign;
mod format;
pub mod gdb;
mod heap;
mod heapprofile;
mod jfr;
mod jstack;
pub mod legacy;
mod options;
mod own_json;
mod perf;
mod perf_json;
mod phpspy;
mod pprof;
mod registry;
mod safari;
mod sample_lines;
mod speedscope;
mod stackprof;
mod support;
mod trace_events;
mod tracers;

pub use detect::{detect, is_folded, no_samples};
pub use format::{Format, Memory};
pub use options::{Options, PerfReader};
pub use registry::{FORMATS, find_format};
