//! Linux perf's formats. They share one spelling of frames and one way to choose among events.

pub mod data;
pub mod events;
pub mod script;
pub mod spelling;

use super::Format;
use super::Options;
use crate::error::{Error, Result};
use crate::io::Input;
use crate::model::samples::SampleSink;

/// Hands `sink` an input's samples one by one, with their times and ids.
pub fn list(input: Input, format: &Format, options: &Options, sink: &mut impl SampleSink) -> Result<()> {
    match format.name {
        name if name == data::FORMAT.name => data::list(input, options, sink),
        name if name == script::FORMAT.name => script::list(input, options, sink),
        _ if format.is_folded() => {
            Err(Error::new("folded stacks have no times or pids, which perf's layout needs")
                .hint("give the perf.data file, or the output of `perf script`"))
        }
        _ => Err(Error::new(format!(
            "this is {}; perf's layout is written only from perf.data or `perf script` text",
            format.title
        ))),
    }
}
