//! Reading: telling an input's format, and one module for each.

mod callgrind;
mod detect;
pub mod dumps;
mod folded;
mod foreign;
mod json;
mod load;
mod options;
pub mod perf;
mod pprof;
mod splitter;
mod stream;
mod support;
mod tracers;

pub use detect::{FORMATS, Format, Kind};
pub use load::Loader;
pub use options::{Options, PerfOptions, PerfReader};
pub use stream::Filter;
