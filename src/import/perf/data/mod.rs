//! perf.data, read without perf: `file` yields records, `machine` replays them, `symbols` names addresses.

#[cfg(feature = "perf-data")]
mod file;
#[cfg(feature = "perf-data")]
mod fold;
#[cfg(feature = "perf-data")]
mod list;
#[cfg(feature = "perf-data")]
mod machine;
#[cfg(feature = "perf-data")]
mod reader;

#[cfg(feature = "perf-data")]
pub use self::list::list;
#[cfg(not(feature = "perf-data"))]
pub use self::missing as list;
use crate::import::{Format, Kind};

pub const FORMAT: Format = Format {
    name: "perf-data",
    title: "a perf.data file",
    kind: Kind::Binary,
    // The size that follows the magic number has zeros, which no text has.
    claims: |head| {
        (head.starts_with(b"PERFILE2") || head.starts_with(b"2ELIFREP"))
            && head.get(8..16).is_none_or(|size| size.contains(&0))
    },
    #[cfg(feature = "perf-data")]
    read: |input, options, sink| {
        if sink.needs().has(crate::model::Facts::RAW) {
            list(input, options, &mut super::listing::Bridge(sink, Vec::new()))
        } else {
            crate::import::legacy::read(input, options, sink, fold::read)
        }
    },
    #[cfg(not(feature = "perf-data"))]
    read: |input, options, sink| crate::import::legacy::read(input, options, sink, missing),
    legacy: true,
    from_perf: true,
    provides: crate::model::Facts::EVENT,
    ..Format::TEXT
};

#[cfg(not(feature = "perf-data"))]
pub fn missing(
    _: crate::io::Input,
    _: &crate::import::Options,
    _: &mut impl Sized,
) -> crate::error::Result<()> {
    Err(crate::error::Error::missing_feature(FORMAT.title, "perf-data"))
}
