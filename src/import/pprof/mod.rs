//! pprof's profile.proto.

mod claim;
#[cfg(feature = "pprof")]
mod labels;
#[cfg(feature = "pprof")]
mod locations;
#[cfg(feature = "pprof")]
mod samples;
#[cfg(feature = "pprof")]
mod tables;
mod wire;

use crate::import::{Format, Kind};

pub const FORMAT: Format = Format {
    name: "pprof",
    title: "a pprof profile",
    kind: Kind::Binary,
    claims: claim::claims,
    #[cfg(feature = "pprof")]
    read: |input, options, sink| crate::import::legacy::read(input, options, sink, samples::read),
    #[cfg(not(feature = "pprof"))]
    read: |_, _, _| Err(crate::error::Error::missing_feature(FORMAT.title, "pprof")),
    legacy: true,
    provides: crate::model::Facts::LABELS,
    memory: crate::import::Memory::Whole,
    ..Format::TEXT
};
