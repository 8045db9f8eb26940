//! perf.data.

use crate::error::Error;
use crate::import::{Format, Kind};

pub const FORMAT: Format = Format {
    name: "perf-data",
    title: "a perf.data file",
    kind: Kind::Binary,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
