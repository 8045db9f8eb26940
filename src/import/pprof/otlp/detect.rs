//! Telling OpenTelemetry's `ProfilesData` by its structure, since it has no signature.

use crate::wire::protobuf::{self, Value};

/// The keys of fields 1 and 2 that hold a message, and of field 1 that holds a number.
const FIRST_MESSAGE: u64 = 0x0a;
const SECOND_MESSAGE: u64 = 0x12;
const FIRST_NUMBER: u8 = 0x08;

/// Whether `head` opens a resource, a scope in it and a profile in that, whose first field is a sample type.
/// OpenTelemetry's traces, metrics and logs nest in the same way, but have another first field.
pub fn claims(head: &[u8]) -> bool {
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
