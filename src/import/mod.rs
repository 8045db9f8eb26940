//! Reading: telling an input's format, and one module for each.

mod batch;
mod detect;
mod folded;
mod foreign;
mod load;
mod names;
mod options;
pub mod perf;
mod stream;

pub use detect::{FORMATS, Format, Kind};
pub use load::Loader;
pub use options::{Options, PerfOptions, PerfReader};
pub use stream::Filter;
