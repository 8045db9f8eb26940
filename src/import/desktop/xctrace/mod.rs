//! The table of samples that `xctrace export` writes as XML.

#[cfg(feature = "readers")]
mod element;
#[cfg(feature = "readers")]
mod rows;
#[cfg(feature = "readers")]
mod xml;

use bstr::ByteSlice;

use crate::import::Format;
use crate::model::Facts;

pub const FORMAT: Format = Format {
    name: "xctrace",
    title: "an xctrace export",
    about: "Instruments' Time Profiler and CPU Profiler",
    recorded_by: "`xctrace export --input X.trace --xpath '//table[@schema=\"time-profile\"]' --output FILE`",
    measures: "samples; time or cycles",
    provides: Facts::all_of(&[
        Facts::TIME,
        Facts::THREAD_AND_IDS,
        Facts::CPU,
        Facts::STATE,
        Facts::SOURCE,
        Facts::MODULE,
    ]),
    claims,
    #[cfg(feature = "readers")]
    read: |input, _, sink| xml::read(input, FORMAT.title, sink),
    ..Format::TEXT
};

fn claims(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"<")
        && head[..head.len().min(512)].contains_str("<trace-query-result")
}
