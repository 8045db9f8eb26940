//! The record in which a chunk describes its own types: a table of strings, then a tree of elements.

use super::cursor::{JavaString, JfrCursor, METADATA_RECORD};
use super::types::Types;
use crate::error::Result;
use crate::model::Id;
use crate::sys::text;

/// The attributes that matter, of any element.
#[derive(Default)]
struct Attributes {
    name: u32,
    id: Option<u64>,
    class: Option<u64>,
    is_pooled: bool,
    is_array: bool,
}

impl Types {
    /// Reads the metadata record at `start`.
    pub fn read(start: JfrCursor) -> Result<Self> {
        let mut rest = start;
        let (record_type, mut cursor) = rest.record()?;
        if record_type != METADATA_RECORD {
            return Err(cursor.damaged("the chunk's metadata is not where its header says"));
        }
        // The start time, duration and serial number.
        cursor.skip_varints(3)?;
        let mut known = Self::default();
        for _ in 0..cursor.count()? {
            known.strings.push(&if let JavaString::Text(text) = cursor.string()? {
                text
            } else {
                Vec::new()
            });
        }
        // A field may be of a type that comes later, so it waits with the place of its owner and the id of its type.
        let mut fields = Vec::new();
        // Elements come parents first, so a field belongs to the class before it.
        let mut elements_left = 1usize;
        while elements_left > 0 {
            let tag = known.read_index(&mut cursor)?;
            let attributes = known.read_attributes(&mut cursor)?;
            match known.strings.get(tag) {
                b"class" => known.add_type(
                    attributes.id.ok_or_else(|| cursor.damaged("a type has no id"))?,
                    attributes.name,
                ),
                b"field" => {
                    let ids = known.count().checked_sub(1).zip(attributes.class);
                    fields.push((
                        ids.ok_or_else(|| cursor.damaged("a field has no owner or no type"))?,
                        attributes,
                    ));
                }
                _ => {}
            }
            elements_left = (elements_left - 1).saturating_add(cursor.count()?);
        }
        for ((owner, type_id), Attributes { name, is_pooled, is_array, .. }) in fields {
            let of = known
                .with_id(type_id)
                .ok_or_else(|| start.damaged("a field is of a type that the metadata lacks"))?;
            known.add_field(owner, name, of, is_pooled, is_array);
        }
        Ok(known)
    }

    fn read_attributes(&self, cursor: &mut JfrCursor) -> Result<Attributes> {
        const LONGEST_ID: usize = 20;
        let mut attributes = Attributes::default();
        for _ in 0..cursor.count()? {
            let key = self.read_index(cursor)?;
            let index = self.read_index(cursor)?;
            let value = self.strings.get(index);
            let id = || if value.len() <= LONGEST_ID { text::number(value, 10) } else { None };
            match self.strings.get(key) {
                b"name" => attributes.name = index,
                b"id" => attributes.id = id(),
                b"class" => attributes.class = id(),
                b"constantPool" => attributes.is_pooled = value == b"true",
                b"dimension" => attributes.is_array = value != b"0",
                _ => {}
            }
        }
        Ok(attributes)
    }

    fn read_index(&self, cursor: &mut JfrCursor) -> Result<u32> {
        let index = u32::try_from(cursor.varint()?).ok().filter(|index| index.index() < self.strings.len());
        index.ok_or_else(|| cursor.damaged("the metadata refers to a string that it lacks"))
    }
}
