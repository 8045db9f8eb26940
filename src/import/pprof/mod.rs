//! pprof's profile.proto, its text form, and OpenTelemetry's profiles, which descend from it.

mod locations;
pub mod otlp;
pub mod proto;
mod protobuf;
pub mod raw;
