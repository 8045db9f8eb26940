//! pprof's profile.proto.

mod detect;
#[cfg(feature = "pprof")]
mod document;
#[cfg(feature = "pprof")]
mod locations;
#[cfg(feature = "pprof")]
mod samples;

use crate::import::format::{Format, Kind, Memory};
use crate::import::support::locations::STYLE;
use crate::model::Facts;

pub const FORMAT: Format = Format {
    name: "pprof",
    title: "a pprof profile",
    about: "Go, and all that write profile.proto",
    recorded_by: "`go test -cpuprofile FILE`",
    measures: "its sample types, with its own default",
    provides: Facts::all_of(&[Facts::LABELS, Facts::SOURCE, Facts::MODULE]),
    style: STYLE,
    memory: Memory::Whole,
    kind: Kind::Binary,
    claims: detect::claims,
    #[cfg(feature = "pprof")]
    read: |input, _, sink| samples::read(input, FORMAT.title, sink),
    #[cfg(not(feature = "pprof"))]
    read: |_, _, _| Err(crate::error::Error::missing_feature(FORMAT.title, "pprof")),
    ..Format::TEXT
};
