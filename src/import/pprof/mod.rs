//! pprof's profile.proto.

use crate::error::Error;
use crate::import::{Format, Kind};

pub const FORMAT: Format = Format {
    name: "pprof",
    title: "a pprof profile",
    kind: Kind::Binary,
    claims: |_| false,
    read: |_, _, _| Err(Error::new("not built yet")),
};
