//! Reading: telling an input's format, and one module for each.

mod allowance;
mod batch;
mod callgrind;
mod detect;
mod dumps;
mod folded;
mod foreign;
mod json;
mod load;
mod names;
mod native;
mod options;
pub mod pause;
pub mod perf;
mod pprof;
mod splitter;
mod stream;
mod tracers;

pub use detect::{FORMATS, Format, Kind};
pub use load::Loader;
pub use options::{Options, PerfOptions, PerfReader};
pub use stream::Filter;
