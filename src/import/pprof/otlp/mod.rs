//! OpenTelemetry's profiles as a protocol buffer: resources hold scopes, those hold profiles, and a dictionary follows.

mod dictionary;
mod samples;
mod schema;

use crate::import::{Format, Kind, Memory};
use crate::model::{Facts, Style};
use crate::wire::protobuf::{self, Value};

pub const FORMAT: Format = Format {
    name: "otlp",
    title: "an OpenTelemetry profile",
    about: "OpenTelemetry's profilers, in schema 1.8 and later",
    recorded_by: "the body of a request to `/v1development/profiles`",
    measures: "its sample types, with the first as the default",
    provides: Facts::all_of(&[samples::CONTEXT_FACTS, Facts::TIME, Facts::SOURCE, Facts::MODULE]),
    style: Style::WITH_ADDRESSES,
    memory: Memory::Whole,
    kind: Kind::Binary,
    claims,
    read: |input, _, sink| samples::read(input, FORMAT.title, sink),
    ..Format::TEXT
};

/// The keys of fields 1 and 2 that hold a message, and of field 1 that holds a number.
const FIRST_MESSAGE: u64 = 0x0a;
const SECOND_MESSAGE: u64 = 0x12;
const FIRST_NUMBER: u8 = 0x08;

/// `ProfilesData` has no signature, so it is told by its structure.
///
/// Whether `head` opens a resource, a scope in it and a profile in that, whose first field is a sample type.
/// OpenTelemetry's traces, metrics and logs nest in the same way, but have another first field.
fn claims(head: &[u8]) -> bool {
    let sample_type = || {
        let resource = enter(head, FIRST_MESSAGE)?;
        let scope = enter(after_description(resource)?, SECOND_MESSAGE)?;
        let mut profile = enter(after_description(scope)?, SECOND_MESSAGE)?;
        let Ok((1, Value::Bytes(sample_type))) = protobuf::field(&mut profile) else { return None };
        Some(sample_type)
    };
    // A span's first field is a trace id: 16 bytes, which may start with `FIRST_NUMBER` by chance.
    sample_type().is_some_and(|bytes| bytes.first() == Some(&FIRST_NUMBER) && bytes.len() < 16)
}

/// What follows the key and the length of the field that `bytes` open with. The field may be cut off.
fn enter(mut bytes: &[u8], key: u64) -> Option<&[u8]> {
    (protobuf::number(&mut bytes) == Ok(key) && protobuf::number(&mut bytes).is_ok()).then_some(bytes)
}

/// What follows field 1, which describes a resource or a scope and may be absent.
fn after_description(mut bytes: &[u8]) -> Option<&[u8]> {
    if enter(bytes, FIRST_MESSAGE).is_some() {
        protobuf::field(&mut bytes).ok()?;
    }
    Some(bytes)
}
