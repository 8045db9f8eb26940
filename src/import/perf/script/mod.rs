//! The text that `perf script` prints, with any choice of fields.

mod dialect;
mod echo;
mod fold;
mod frame;
mod header;
mod list;
mod memo;
mod namer;
mod scan;
mod trailer;

pub use self::list::list;
use crate::import::{Format, Kind};

pub const FORMAT: Format = Format {
    name: "perf-script",
    title: "perf script output",
    kind: Kind::TextLikeFolded,
    claims: dialect::claims,
    read: |input, options, sink| {
        if sink.needs().has(crate::model::Facts::RAW) {
            list(input, options, &mut super::listing::Bridge(sink, Vec::new()))
        } else {
            crate::import::legacy::read(input, options, sink, fold::read)
        }
    },
    legacy: true,
    from_perf: true,
    provides: crate::model::Facts::EVENT,
    ..Format::TEXT
};
