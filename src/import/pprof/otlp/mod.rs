//! OpenTelemetry's profiles as a protocol buffer: resources hold scopes, those hold profiles, and a dictionary follows.

mod context;
mod detect;
mod dictionary;
mod samples;
mod schema;

use crate::import::format::{Format, Kind, Memory};
use crate::import::support::locations::STYLE;
use crate::model::Facts;

pub const FORMAT: Format = Format {
    name: "otlp",
    title: "an OpenTelemetry profile",
    about: "OpenTelemetry's profilers, in schema 1.8 and later",
    recorded_by: "the body of a request to `/v1development/profiles`",
    measures: "its sample types, with the first as the default",
    provides: Facts::all_of(&[context::FACTS, Facts::TIME, Facts::SOURCE, Facts::MODULE]),
    style: STYLE,
    memory: Memory::Whole,
    kind: Kind::Binary,
    claims: detect::claims,
    read: |input, _, sink| samples::read(input, FORMAT.title, sink),
    ..Format::TEXT
};
