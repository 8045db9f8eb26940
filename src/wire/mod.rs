//! Encodings that readers and writers share.

#[cfg(feature = "pprof")]
pub mod pprof;
pub mod protobuf;
