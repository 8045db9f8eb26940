//! Linux perf's formats. They share one spelling of frames and one way to choose among events.

pub mod data;
pub mod events;
pub mod script;
pub mod spelling;

use super::Format;
use super::Options;
use crate::error::{Error, Result};
use crate::io::Input;
use crate::model::samples::{Fact, Sample, SampleSink};

/// Hands `sink` an input's samples one by one, with their times and ids.
pub fn list(input: Input, format: &Format, options: &Options, sink: &mut impl SampleSink) -> Result<()> {
    let Some(wanted) = events::wanted(options) else { return list_all(input, format, options, sink) };
    let mut one = OneEvent { sink, wanted: wanted.as_bytes(), found: false };
    list_all(input, format, options, &mut one)?;
    if one.found { Ok(()) } else { Err(Error::new(format!("no sample of the event `{wanted}`"))) }
}

struct OneEvent<'a, S> {
    sink: &'a mut S,
    wanted: &'a [u8],
    found: bool,
}

impl<S: SampleSink> SampleSink for OneEvent<'_, S> {
    fn header(&mut self, key: &'static str, fact: Fact) {
        self.sink.header(key, fact);
    }

    fn frame(&mut self, address: u64, symbol: &[u8], library: &[u8]) {
        self.sink.frame(address, symbol, library);
    }

    fn sample(&mut self, sample: &Sample) -> Result<()> {
        if sample.event != self.wanted && !events::is_variant(sample.event, self.wanted) {
            self.drop_frames();
            return Ok(());
        }
        self.found = true;
        self.sink.sample(sample)
    }

    fn drop_frames(&mut self) {
        self.sink.drop_frames();
    }
}

fn list_all(input: Input, format: &Format, options: &Options, sink: &mut impl SampleSink) -> Result<()> {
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
