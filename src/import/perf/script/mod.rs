//! The text that `perf script` prints, with any choice of fields.
//!
//! `dialect` judges the fields from the head of the input. Each `worker` then goes through blocks of text with
//! `scan`, and fills a batch of `record`s, which `read` reports to the sink in input order.

mod comments;
mod deferred;
mod dialect;
mod frame_ids;
mod frame_line;
mod frame_line_cache;
mod header;
mod read;
mod record;
mod scan;
mod trailer;
mod worker;

use crate::import::format::{Format, Kind};
use crate::model::Facts;

pub const FORMAT: Format = Format {
    name: "perf-script",
    title: "perf script output",
    about: "Linux perf, with any choice of fields",
    recorded_by: "`perf record -g PROGRAM; perf script`",
    measures: "an event's periods, or its samples",
    provides: Facts::all_of(&[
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
    ]),
    style: super::site::STYLE,
    kind: Kind::TextLikeFolded,
    from_perf: true,
    claims: dialect::claims,
    read: read::read,
    ..Format::TEXT
};
