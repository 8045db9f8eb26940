//! Encodings that readers and writers share.

pub mod flame;
pub mod json;
#[cfg(feature = "pprof")]
pub mod pprof;
pub mod protobuf;
