//! The JSON formats.

use crate::error::Error;
use crate::import::{Format, Kind};

pub const PERF: Format = Format {
    name: "perf-json",
    title: "perf JSON",
    kind: Kind::Text,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
pub const CPUPROFILE: Format = Format {
    name: "cpuprofile",
    title: "a V8 CPU profile",
    kind: Kind::Text,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
pub const SPEEDSCOPE: Format = Format {
    name: "speedscope",
    title: "a speedscope profile",
    kind: Kind::Text,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
pub const OWN: Format = Format {
    name: "json",
    title: "the JSON of stack-to-json",
    kind: Kind::Text,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
