//! The tables that all the profiles of a file share. Everything refers to their entries by index.

use crate::error::Result;
use crate::import::pprof::locations::{Location, LocationFrames, LocationLine};
use crate::import::pprof::protobuf::Field;
use crate::import::support::{ENTRY, ExpansionLimit};
use crate::model::{Frame, FrameId, FrameKind, Interner, Label, LabelValue, SampleSink};

/// The numbers of the fields of `ProfilesDictionary`.
const MAPPINGS: u32 = 1;
const LOCATIONS: u32 = 2;
const FUNCTIONS: u32 = 3;
const STRINGS: u32 = 5;
const ATTRIBUTES: u32 = 6;
const STACKS: u32 = 7;

/// The numbers of fields in the dictionary's entries, by message and field.
const MAPPING_FILE: u32 = 4;
const LOCATION_LINES: u32 = 3;
const LOCATION_ATTRIBUTES: u32 = 4;
const STACK_LOCATIONS: u32 = 1;
const ATTRIBUTE_KEY: u32 = 1;
const ATTRIBUTE_VALUE: u32 = 2;
const ATTRIBUTE_UNIT: u32 = 3;
/// A resource's attribute has this field in place of a unit.
const ATTRIBUTE_KEY_INDEX: u32 = 3;

/// The numbers of the fields of `AnyValue`.
const TEXT_VALUE: u32 = 1;
const BOOLEAN_VALUE: u32 = 2;
const INTEGER_VALUE: u32 = 3;
const TEXT_INDEX_VALUE: u32 = 8;

pub struct Dictionary<'a> {
    strings: Vec<&'a [u8]>,
    /// `None` for an attribute whose value is of a kind that no label has, such as a list.
    pub attributes: Vec<Option<Label<'a>>>,
}

impl<'a> Dictionary<'a> {
    pub fn read(message: &Field<'a>, expansion: &mut ExpansionLimit) -> Result<Self> {
        message.each_field(|_| expansion.spend(ENTRY))?;
        let mut dictionary =
            Self { strings: message.collect(STRINGS, Field::bytes)?, attributes: Vec::new() };
        dictionary.attributes = message.collect(ATTRIBUTES, |field| dictionary.attribute(field))?;
        Ok(dictionary)
    }

    /// The string that `field` refers to.
    pub fn string(&self, index: u64, field: &Field) -> Result<&'a [u8]> {
        field.look_up(&self.strings, index, "string").copied()
    }

    /// Reads a `KeyValueAndUnit`.
    fn attribute(&self, message: &Field<'a>) -> Result<Option<Label<'a>>> {
        let key = self.string(message.integer_at(ATTRIBUTE_KEY)?, message)?;
        let unit = self.string(message.integer_at(ATTRIBUTE_UNIT)?, message)?;
        Ok(self.value(message, unit)?.map(|value| Label { key, value }))
    }

    /// Reads a `KeyValue`, whose key is a string or the index of one.
    pub fn resource_attribute(&self, message: &Field<'a>) -> Result<Option<Label<'a>>> {
        let mut key = self.string(message.integer_at(ATTRIBUTE_KEY_INDEX)?, message)?;
        message.each_numbered(ATTRIBUTE_KEY, |field| field.bytes().map(|text| key = text))?;
        Ok(self.value(message, b"")?.map(|value| Label { key, value }))
    }

    /// The `AnyValue` of an attribute.
    fn value(&self, attribute: &Field<'a>, unit: &'a [u8]) -> Result<Option<LabelValue<'a>>> {
        let mut value = None;
        attribute.each_numbered(ATTRIBUTE_VALUE, |any| {
            any.each_field(|field| {
                value = match field.number {
                    TEXT_VALUE => Some(LabelValue::Text(field.bytes()?)),
                    BOOLEAN_VALUE => {
                        Some(LabelValue::Text(if field.integer()? == 0 { b"false" } else { b"true" }))
                    }
                    INTEGER_VALUE => Some(LabelValue::Number { value: field.integer()?.cast_signed(), unit }),
                    TEXT_INDEX_VALUE => Some(LabelValue::Text(self.string(field.integer()?, field)?)),
                    _ => None,
                };
                Ok(())
            })
        })?;
        Ok(value)
    }

    /// Declares all frames, and gives the table of stacks, each root first.
    pub fn stacks(
        &self,
        message: &Field<'a>,
        sink: &mut dyn SampleSink,
        expansion: &mut ExpansionLimit,
    ) -> Result<Interner<FrameId>> {
        let modules =
            message.collect(MAPPINGS, |mapping| self.string(mapping.integer_at(MAPPING_FILE)?, mapping))?;
        let functions = message.collect(FUNCTIONS, |function| {
            let [name, system_name, file] = function.integers()?.map(|index| self.string(index, function));
            let name = name?;
            let function = if name.is_empty() { system_name? } else { name };
            Ok(LocationLine { function, file: file?, ..LocationLine::default() })
        })?;
        let mut frames = LocationFrames::default();
        let locations = message.collect(LOCATIONS, |location| {
            let [mapping, address] = location.integers()?;
            // A location without a mapping has the index 0, even if there is no table of them.
            let module = if mapping == 0 {
                modules.first()
            } else {
                Some(location.look_up(&modules, mapping, "mapping")?)
            };
            let place = Location { module: module.copied().unwrap_or_default(), address };
            let kind = self.frame_kind(location)?;
            let lines = location.collect(LOCATION_LINES, |line| {
                expansion.spend(ENTRY)?;
                let [function, number, column] = line.integers()?;
                Ok(LocationLine {
                    line: number.cast_signed().max(0).cast_unsigned(),
                    column: column.try_into().unwrap_or(0),
                    ..*line.look_up(&functions, function, "function")?
                })
            })?;
            frames.add(lines.len(), |depth| {
                let frame = place.frame(lines.get(depth).copied(), depth + 1 < lines.len());
                expansion.frame(sink, Frame { kind: kind.unwrap_or(frame.kind), ..frame })
            })
        })?;
        let mut stacks = Interner::default();
        let mut stack = Vec::new();
        message.each_numbered(STACKS, |entry| {
            stack.clear();
            entry.each_numbered(STACK_LOCATIONS, |indices| {
                indices.each_integer(|index| {
                    frames.push(*entry.look_up(&locations, index, "location")?, &mut stack, expansion)
                })
            })?;
            stack.reverse();
            stacks.push(&stack);
            Ok(())
        })?;
        Ok(stacks)
    }

    /// What a location's attribute `profile.frame.type` tells.
    fn frame_kind(&self, location: &Field) -> Result<Option<FrameKind>> {
        let mut kind = None;
        location.each_numbered(LOCATION_ATTRIBUTES, |indices| {
            indices.each_integer(|index| {
                let attribute = location.look_up(&self.attributes, index, "attribute")?;
                if let Some(Label { key: b"profile.frame.type", value: LabelValue::Text(name) }) = attribute {
                    kind = FrameKind::from_name(name);
                }
                Ok(())
            })
        })?;
        Ok(kind)
    }
}
