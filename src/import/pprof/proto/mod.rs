//! pprof's profile.proto.

#[cfg(feature = "pprof")]
mod document;
#[cfg(feature = "pprof")]
mod locations;
#[cfg(feature = "pprof")]
mod samples;

use crate::import::{Format, Kind, Memory};
use crate::model::{Facts, Style};
use crate::wire::protobuf::{self, Fault, Shape, Value, fits, has_shape};

pub const FORMAT: Format = Format {
    name: "pprof",
    title: "a pprof profile",
    about: "Go, and all that write profile.proto",
    recorded_by: "`go test -cpuprofile FILE`",
    measures: "its sample types, with its own default",
    provides: Facts::all_of(&[Facts::THREAD_AND_IDS, Facts::LABELS, Facts::SOURCE, Facts::MODULE]),
    style: Style::WITH_ADDRESSES,
    memory: Memory::Whole,
    kind: Kind::Binary,
    claims,
    #[cfg(feature = "pprof")]
    read: |input, _, sink| samples::read(input, FORMAT.title, sink),
    #[cfg(not(feature = "pprof"))]
    read: |_, _, _| Err(crate::error::Error::missing_feature(FORMAT.title, "pprof")),
    ..Format::TEXT
};

const PROFILE: Shape = b"bbbbbbnnnnbnrnn";
/// A table of strings opens with an empty one.
const FIRST_STRING: &[u8] = b"\x32\0\x32";
/// The keys of field 1 as a number, and of field 2 as a number or as bytes. Text does not hold these bytes.
const CONTROL_KEYS: [u8; 3] = [0x08, 0x10, 0x12];

/// The shape of the message in a field of the profile: a `ValueType`, `Sample`, `Mapping`, `Location` or `Function`.
fn shape_of(field: u32) -> Option<Shape> {
    match field {
        1 | 11 => Some(b"nn"),
        2 => Some(b"rrb"),
        3 => Some(b"nnnnnnnnnn"),
        4 => Some(b"nnnbn"),
        5 => Some(b"nnnnn"),
        _ => None,
    }
}

/// Tells a profile.proto by its structure, since it has no signature.
///
/// Its first byte is often a line feed, and a surprising amount of text parses as fields. So the proof
/// is a whole message of the right shape with a key that is a control character, or a table of strings.
fn claims(mut head: &[u8]) -> bool {
    let mut has_strings = false;
    loop {
        has_strings |= head.starts_with(FIRST_STRING);
        let (field, value) = match protobuf::field(&mut head) {
            Ok(found) => found,
            Err(fault) => return fault == Fault::Short && has_strings,
        };
        if !fits(PROFILE, field, value) {
            return false;
        }
        if let (Some(shape), Value::Bytes(message)) = (shape_of(field), value) {
            if !has_shape(message, shape) {
                return false;
            }
            if message.iter().any(|byte| CONTROL_KEYS.contains(byte)) {
                return true;
            }
        }
    }
}
