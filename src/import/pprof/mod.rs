//! pprof's profile.proto, its text form, and OpenTelemetry's profiles, which descend from it.

pub mod otlp;
pub mod proto;
mod protobuf;
pub mod raw;
