//! The tables that all the profiles of a file share. Everything refers to their entries by index.

use super::indexed::IndexedMessage;
use crate::error::Result;
use crate::import::pprof::locations::{InlinedFrames, Location, LocationFrames, LocationLine};
use crate::import::pprof::protobuf::Field;
use crate::import::support::{ENTRY, ExpansionLimit};
use crate::model::{Facts, Frame, FrameId, FrameKind, Label, LabelValue, Mapping, SampleSink};

/// The numbers of the fields of `ProfilesDictionary`.
const MAPPINGS: u32 = 1;
const LOCATIONS: u32 = 2;
const FUNCTIONS: u32 = 3;
const STRINGS: u32 = 5;
const ATTRIBUTES: u32 = 6;
const STACKS: u32 = 7;

/// The numbers of fields in the dictionary's entries, by message and field.
const MAPPING_ATTRIBUTES: u32 = 5;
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

pub type DictionaryMessage<'a> = IndexedMessage<'a, { STACKS as usize }>;

pub struct Dictionary<'a> {
    strings: Vec<&'a [u8]>,
    /// `None` for an attribute whose value is of a kind that no label has, such as a list.
    pub attributes: Vec<Option<Label<'a>>>,
}

impl<'a> Dictionary<'a> {
    pub fn read(message: &DictionaryMessage<'a>) -> Result<Self> {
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

    /// Declares all frames, and gives the table of stacks.
    pub fn stacks(
        &self,
        message: &DictionaryMessage<'a>,
        sink: &mut dyn SampleSink,
        expansion: &mut ExpansionLimit,
    ) -> Result<StackTable<'a>> {
        let modules = message.collect(MAPPINGS, |mapping| self.mapping(mapping, sink.needs()))?;
        let functions = message.collect(FUNCTIONS, |function| {
            let [name, system_name, file] = function.integers()?.map(|index| self.string(index, function));
            let name = name?;
            let function = if name.is_empty() { system_name? } else { name };
            Ok(LocationLine { function, file: file?, ..LocationLine::default() })
        })?;
        let mut frames = LocationFrames::default();
        let mut lines = Vec::new();
        let locations = message.collect(LOCATIONS, |location| {
            let [mapping, address] = location.integers()?;
            // A location without a mapping has the index 0, even if there is no table of them.
            let module = if mapping == 0 {
                modules.first()
            } else {
                Some(location.look_up(&modules, mapping, "mapping")?)
            };
            let place = Location { address, ..module.copied().unwrap_or_default() };
            let kind = self
                .text_attribute(location, LOCATION_ATTRIBUTES, "profile.frame.type")?
                .and_then(FrameKind::from_name);
            lines.clear();
            location.each_numbered(LOCATION_LINES, |line| {
                expansion.spend(ENTRY)?;
                let [function, number, column] = line.integers()?;
                lines.push(LocationLine {
                    line: number.cast_signed().max(0).cast_unsigned(),
                    column: column.try_into().unwrap_or(0),
                    ..*line.look_up(&functions, function, "function")?
                });
                Ok(())
            })?;
            frames.add(lines.len(), |depth| {
                let frame = place.frame(lines.get(depth).copied(), depth + 1 < lines.len());
                expansion.frame(sink, Frame { kind: kind.unwrap_or(frame.kind), ..frame })
            })
        })?;
        let entries = message.collect(STACKS, |entry| {
            Ok(StackEntry { len: entry.bytes()?.len() as u32, end: entry.end as u32, is_spent: false })
        })?;
        Ok(StackTable { message: message.whole, entries, locations, frames, stack: Vec::new() })
    }

    /// Reads a `Mapping`, as a location that has no address yet.
    fn mapping(&self, message: &Field, needs: Facts) -> Result<Location<'a>> {
        let [start, limit, offset, file] = message.integers()?;
        let mut location = Location { module: self.string(file, message)?, ..Location::default() };
        if needs.has(Facts::MAPPING) {
            let build_id =
                self.text_attribute(message, MAPPING_ATTRIBUTES, "process.executable.build_id.gnu")?;
            location.mapping = Some(Mapping { start, limit, offset, build_id: build_id.unwrap_or_default() });
        }
        Ok(location)
    }

    /// The text of the attribute `key`, among those that the field `number` of `message` lists.
    fn text_attribute(&self, message: &Field, number: u32, key: &str) -> Result<Option<&'a [u8]>> {
        let mut found = None;
        message.each_numbered(number, |indices| {
            indices.each_integer(|index| {
                if let Some(label) = message.look_up(&self.attributes, index, "attribute")?
                    && let LabelValue::Text(text) = label.value
                    && label.key == key.as_bytes()
                {
                    found = Some(text);
                }
                Ok(())
            })
        })?;
        Ok(found)
    }
}

/// Where a stack's message lies in the file, which is at most 1 GiB.
struct StackEntry {
    len: u32,
    end: u32,
    /// Whether its inlined frames have been charged to the limit.
    is_spent: bool,
}

/// Stacks are most of a file, so they stay there, and are decoded whenever they are used.
pub struct StackTable<'a> {
    message: Field<'a>,
    entries: Vec<StackEntry>,
    locations: Vec<InlinedFrames>,
    frames: LocationFrames,
    stack: Vec<FrameId>,
}

impl<'a> StackTable<'a> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    fn entry(&self, index: u32) -> Field<'a> {
        let StackEntry { len, end, .. } = self.entries[index as usize];
        let mut entry = self.message.narrowed((end - len) as usize..end as usize);
        entry.start = (end - len) as usize;
        entry
    }

    /// Brings stacks into the cache. In a loop of nothing but loads, the processor waits for many at once.
    pub fn warm(&self, indices: impl Iterator<Item = u32>) {
        const CACHE_LINE: usize = 64;
        let bytes = indices.map(|index| self.entry(index).bytes().unwrap_or_default());
        let touch = |bytes: &[u8]| {
            bytes.iter().step_by(CACHE_LINE).chain(bytes.last()).fold(0, |all, byte| all ^ byte)
        };
        std::hint::black_box(bytes.fold(0, |all, bytes| all ^ touch(bytes)));
    }

    /// The frames of a stack, root first.
    pub fn get(&mut self, index: u32, expansion: &mut ExpansionLimit) -> Result<&[FrameId]> {
        let entry = self.entry(index);
        let mut uncharged = ExpansionLimit::for_size("", usize::MAX);
        let is_spent = std::mem::replace(&mut self.entries[index as usize].is_spent, true);
        let limit = if is_spent { &mut uncharged } else { &mut *expansion };
        self.stack.clear();
        entry.each_numbered(STACK_LOCATIONS, |indices| {
            indices.each_integer(|index| {
                self.frames.push(*entry.look_up(&self.locations, index, "location")?, &mut self.stack, limit)
            })
        })?;
        self.stack.reverse();
        expansion.use_stack(self.stack.len().max(entry.bytes()?.len() / 4))?;
        Ok(&self.stack)
    }
}
