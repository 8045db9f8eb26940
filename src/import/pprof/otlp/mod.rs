//! OpenTelemetry's profiles as a protocol buffer: resources hold scopes, and those hold profiles. A dictionary comes
//! before or after them.

mod dictionary;
mod indexed;
mod samples;
mod schema;

use crate::import::{Format, Kind, Memory};
use crate::model::{Facts, Style};
use crate::wire::protobuf::{self, Shape, Value, has_shape};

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

/// `ProfilesData` has no signature, so it is told by its structure. Fields may come in any order: the Collector
/// fills its buffer from the end, so theirs falls, and the dictionary is first.
fn claims(head: &[u8]) -> bool {
    enter(head, FIRST_MESSAGE).and_then(first_profile).is_some_and(has_value_type)
        || enter(head, SECOND_MESSAGE).is_some_and(is_dictionary)
}

/// The first profile in the first scope of a resource.
fn first_profile(resource: &[u8]) -> Option<&[u8]> {
    second_message(second_message(resource)?)
}

/// Whether a profile has a sample type, or a type of period. OpenTelemetry's traces, metrics and logs nest in the
/// same way, but have other things in those fields.
fn has_value_type(profile: &[u8]) -> bool {
    // A span's first field is a trace id: 16 bytes, which may start with `FIRST_NUMBER` by chance.
    whole_fields(profile)
        .any(|field| matches!(field, (1 | 5, Value::Bytes(bytes @ [FIRST_NUMBER, ..])) if bytes.len() < 16))
}

/// Whether a message is made of the dictionary's tables, as far as it can be seen.
fn is_dictionary(message: &[u8]) -> bool {
    /// The entries of each table, from number 1. That of strings has no shape.
    const ENTRIES: [Option<Shape>; 7] =
        [Some(b"nnnnr"), Some(b"nnbr"), Some(b"nnnn"), Some(b"bb"), None, Some(b"nbn"), Some(b"r")];
    let is_entry = |(number, value): (u32, Value)| match (ENTRIES.get(number as usize - 1), value) {
        (Some(shape), Value::Bytes(entry)) => shape.is_none_or(|shape| has_shape(entry, shape)),
        _ => false,
    };
    whole_fields(message).nth(2).is_some() && whole_fields(message).all(is_entry)
}

fn whole_fields(mut message: &[u8]) -> impl Iterator<Item = (u32, Value<'_>)> {
    std::iter::from_fn(move || protobuf::field(&mut message).ok())
}

/// The content of the field that `bytes` open with, if it has this key. It may be cut off.
fn enter(mut bytes: &[u8], key: u64) -> Option<&[u8]> {
    protobuf::number(&mut bytes).ok().filter(|&found| found == key)?;
    let len = protobuf::number(&mut bytes).ok()?;
    Some(&bytes[..len.min(bytes.len() as u64) as usize])
}

/// The content of field 2 of a resource or a scope. Field 1 describes it, and field 3 is the address of a schema.
fn second_message(mut message: &[u8]) -> Option<&[u8]> {
    while enter(message, SECOND_MESSAGE).is_none() {
        let Ok((1 | 3, Value::Bytes(_))) = protobuf::field(&mut message) else { return None };
    }
    enter(message, SECOND_MESSAGE)
}
