//! perf.data, read without perf.
//!
//! `file` yields records in time order. `replay` applies them to a `machine`, and makes a `batch` of samples
//! whose stacks are places in libraries. The `reporter` names those places and reports the samples. Our own
//! samplers use the same machine and the same unwinder.

// Some of that has no other caller.
#![cfg_attr(not(all(target_os = "linux", feature = "record")), allow(dead_code, unused_imports))]

#[cfg(feature = "perf-data")]
pub mod batch;
#[cfg(feature = "perf-data")]
mod describe;
#[cfg(feature = "perf-data")]
mod direct;
#[cfg(feature = "perf-data")]
pub mod file;
#[cfg(feature = "perf-data")]
pub mod machine;
#[cfg(feature = "perf-data")]
mod perf_script;
#[cfg(feature = "perf-data")]
mod reader;
#[cfg(feature = "perf-data")]
pub mod replay;
#[cfg(feature = "perf-data")]
mod reporter;

use crate::import::format::{Format, Kind};
use crate::model::Facts;

pub const FORMAT: Format = Format {
    name: "perf-data",
    title: "a perf.data file",
    about: "Linux perf's own recording, as a file or on a pipe",
    recorded_by: "`perf record -g` or `perf record --call-graph dwarf`",
    measures: "the period of each event; samples",
    provides: Facts::all_of(&[
        Facts::ORDER,
        Facts::TIME,
        Facts::THREAD,
        Facts::PID,
        Facts::TID,
        Facts::CPU,
        Facts::EVENT,
        Facts::SOURCE,
        Facts::MODULE,
        Facts::KIND,
        Facts::UNNAMED_ADDRESS,
        Facts::ADDRESS,
        Facts::RAW,
    ]),
    style: super::site::STYLE,
    kind: Kind::Binary,
    from_perf: true,
    // The size that follows the magic number has zeros, which no text has.
    claims: |head| {
        (head.starts_with(b"PERFILE2") || head.starts_with(b"2ELIFREP"))
            && head.get(8..16).is_none_or(|size| size.contains(&0))
    },
    #[cfg(feature = "perf-data")]
    read: reader::read,
    #[cfg(not(feature = "perf-data"))]
    read: |_, _, _| Err(crate::error::Error::missing_feature("a perf.data file", "perf-data")),
    ..Format::TEXT
};
