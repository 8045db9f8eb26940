//! The record in which a chunk describes its own types: a table of strings, then a tree of elements.

use super::cursor::{Cursor, JavaString, METADATA_RECORD};
use crate::error::Result;
use crate::sys::text;

/// A type as the metadata declares it.
#[derive(Default)]
pub struct Declaration {
    pub id: u64,
    pub name: StringIndex,
    pub fields: Vec<FieldDeclaration>,
}

pub struct FieldDeclaration {
    pub name: StringIndex,
    pub type_id: u64,
    /// Whether the field holds a key in its type's constant pool, and not the value.
    pub is_pooled: bool,
    pub is_array: bool,
}

#[derive(Clone, Copy, Default)]
pub struct StringIndex(usize);

pub struct Metadata {
    strings: Vec<Vec<u8>>,
    pub types: Vec<Declaration>,
}

/// The attributes that matter, of any element.
#[derive(Default)]
struct Attributes {
    name: StringIndex,
    id: Option<u64>,
    class: Option<u64>,
    is_pooled: bool,
    is_array: bool,
}

impl Metadata {
    pub fn read(mut start: Cursor) -> Result<Self> {
        let (record_type, mut cursor) = start.record()?;
        if record_type != METADATA_RECORD {
            return Err(cursor.damaged("the chunk's metadata is not where its header says"));
        }
        // The start time, duration and serial number.
        cursor.skip_varints(3)?;
        let mut metadata = Self { strings: Vec::new(), types: Vec::new() };
        for _ in 0..cursor.count()? {
            let text = if let JavaString::Text(text) = cursor.string()? { text } else { Vec::new() };
            metadata.strings.push(text);
        }
        // Elements come parents first, so a field belongs to the class before it.
        let mut elements_left = 1usize;
        while elements_left > 0 {
            metadata.read_element(&mut cursor)?;
            elements_left = (elements_left - 1).saturating_add(cursor.count()?);
        }
        Ok(metadata)
    }

    pub fn text(&self, index: StringIndex) -> &[u8] {
        &self.strings[index.0]
    }

    fn read_element(&mut self, cursor: &mut Cursor) -> Result<()> {
        let tag = self.read_index(cursor)?;
        let attributes = self.read_attributes(cursor)?;
        let Attributes { name, is_pooled, is_array, .. } = attributes;
        match self.text(tag) {
            b"class" => {
                let id = attributes.id.ok_or_else(|| cursor.damaged("a type has no id"))?;
                self.types.push(Declaration { id, name, fields: Vec::new() });
            }
            b"field" => {
                let (Some(owner), Some(type_id)) = (self.types.last_mut(), attributes.class) else {
                    return Err(cursor.damaged("a field has no owner or no type"));
                };
                owner.fields.push(FieldDeclaration { name, type_id, is_pooled, is_array });
            }
            _ => {}
        }
        Ok(())
    }

    fn read_attributes(&self, cursor: &mut Cursor) -> Result<Attributes> {
        const LONGEST_ID: usize = 20;
        let mut attributes = Attributes::default();
        for _ in 0..cursor.count()? {
            let key = self.read_index(cursor)?;
            let index = self.read_index(cursor)?;
            let value = self.text(index);
            let id = || if value.len() <= LONGEST_ID { text::number(value, 10) } else { None };
            match self.text(key) {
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

    fn read_index(&self, cursor: &mut Cursor) -> Result<StringIndex> {
        let index = usize::try_from(cursor.varint()?).ok().filter(|&index| index < self.strings.len());
        index.map(StringIndex).ok_or_else(|| cursor.damaged("the metadata refers to a string that it lacks"))
    }
}
