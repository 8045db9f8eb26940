//! Reading: telling an input's format, and a module for each, which reports its samples to a sink.
//! The formats of one family share a folder.

mod callgrind;
pub mod debuggers;
mod desktop;
mod detect;
mod foreign;
mod format;
mod go;
mod haskell;
mod heap;
mod java;
mod javascript;
mod log;
mod options;
mod own;
pub mod perf;
mod phpspy;
mod pictures;
mod pprof;
mod python;
mod registry;
mod speedscope;
mod stackprof;
mod support;
mod tracers;

pub use detect::{FOLDED, detect, is_folded, no_samples};
pub use format::{Format, Kind, Memory};
pub use options::{Options, PerfReader};
pub use registry::{FORMATS, find_format};
