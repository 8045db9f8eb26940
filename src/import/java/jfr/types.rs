//! Reading values by their declared types. Ids and layouts differ between versions, so fields are found by name.

use super::cursor::{CHECKPOINT_RECORD, JfrCursor};
use crate::error::Result;
use crate::model::{Id, Interner, id_type};
use crate::sys::hash::HashMap;

/// How deep values may lie in one another. Real types reach 3.
const MAX_NESTING: usize = 16;

id_type! {
    /// A type's place in its chunk's metadata.
    pub struct TypeIndex;
}

/// How one value is stored.
#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Varint,
    Byte,
    /// A floating-point number of so many bytes.
    Float(u8),
    String,
    /// One field after the other.
    Fields,
}

struct Type {
    name: u32,
    encoding: Encoding,
    fields: Vec<TypeField>,
    /// Whether it has fields, and each is a single varint.
    is_all_varints: bool,
}

#[derive(Clone, Copy)]
struct TypeField {
    name: u32,
    of: TypeIndex,
    /// Of the field itself, or of each element of an array.
    encoding: Encoding,
    is_pooled: bool,
    is_array: bool,
}

/// What a field holds. Offsets count from the start of the chunk.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum FieldValue {
    /// The type has no such field.
    #[default]
    Absent,
    Number(u64),
    /// The entry of a constant pool, if there is one with this key.
    Pooled {
        of: TypeIndex,
        key: u64,
    },
    /// A string, or a value with fields.
    At {
        of: TypeIndex,
        offset: usize,
    },
    /// A length, followed by that many values.
    Array {
        of: TypeIndex,
        offset: usize,
    },
}

impl FieldValue {
    pub fn number(self) -> Option<u64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// Its key in a pool. Unlike the type beside it, that means the same in all chunks of a recording.
    pub fn key(self) -> Option<u64> {
        if let Self::Pooled { key, .. } = self { Some(key) } else { None }
    }
}

/// The fields of a type that are wanted, out of `N` names.
pub struct WantedFields<const N: usize> {
    pub of: TypeIndex,
    /// Every field, with the place of its name among the `N`.
    fields: Vec<(TypeField, Option<usize>)>,
}

#[derive(Default)]
pub struct Types {
    /// The metadata's table of strings, which has the names of types and fields.
    pub strings: Interner<u8>,
    types: Vec<Type>,
    by_id: HashMap<u64, TypeIndex>,
}

impl Types {
    pub fn add_type(&mut self, id: u64, name: u32) {
        let encoding = match self.strings.get(name) {
            b"char" | b"short" | b"int" | b"long" => Encoding::Varint,
            b"boolean" | b"byte" => Encoding::Byte,
            b"float" => Encoding::Float(4),
            b"double" => Encoding::Float(8),
            b"java.lang.String" => Encoding::String,
            _ => Encoding::Fields,
        };
        self.by_id.insert(id, TypeIndex::from_index(self.types.len()));
        self.types.push(Type { name, encoding, fields: Vec::new(), is_all_varints: false });
    }

    pub fn add_field(&mut self, owner: usize, name: u32, of: TypeIndex, is_pooled: bool, is_array: bool) {
        let encoding = if is_pooled { Encoding::Varint } else { self.types[of.index()].encoding };
        let Type { fields, is_all_varints, .. } = &mut self.types[owner];
        *is_all_varints = (*is_all_varints || fields.is_empty()) && encoding == Encoding::Varint && !is_array;
        fields.push(TypeField { name, of, encoding, is_pooled, is_array });
    }

    pub fn count(&self) -> usize {
        self.types.len()
    }

    /// The type that records and pools call `id`.
    #[inline]
    pub fn with_id(&self, id: u64) -> Option<TypeIndex> {
        self.by_id.get(&id).copied()
    }

    /// The type of the event in a record. Metadata and checkpoints have record types that are no event's.
    #[inline]
    pub fn of_event(&self, record_type: u64) -> Option<TypeIndex> {
        self.with_id(record_type).filter(|_| record_type > CHECKPOINT_RECORD)
    }

    pub fn named(&self, name: &str) -> Option<TypeIndex> {
        let found = self.types.iter().position(|known| self.strings.get(known.name) == name.as_bytes());
        found.map(TypeIndex::from_index)
    }

    pub fn has_field(&self, type_name: &str, name: &str) -> bool {
        self.want(type_name, [name])
            .is_some_and(|wanted| wanted.fields.iter().any(|(_, place)| place.is_some()))
    }

    /// Prepares to read the named fields of a type, if the chunk has that type.
    pub fn want<const N: usize>(&self, type_name: &str, names: [&str; N]) -> Option<WantedFields<N>> {
        let of = self.named(type_name)?;
        let place = |field: &TypeField| {
            names.iter().position(|name| !name.is_empty() && name.as_bytes() == self.strings.get(field.name))
        };
        Some(WantedFields {
            of,
            fields: self.types[of.index()].fields.iter().map(|field| (*field, place(field))).collect(),
        })
    }

    /// How many fields a type has. `None` unless all are varints, and the first is both a key into a pool and the
    /// first of the wanted names.
    pub fn varints_from_key<const N: usize>(&self, wanted: &WantedFields<N>) -> Option<usize> {
        let (first, place) = wanted.fields.first()?;
        (self.types[wanted.of.index()].is_all_varints && first.is_pooled && *place == Some(0))
            .then_some(wanted.fields.len())
    }

    /// Steps over a value, and returns its wanted fields in the order of their names.
    #[inline]
    pub fn read_fields<const N: usize>(
        &self,
        wanted: &WantedFields<N>,
        cursor: &mut JfrCursor,
    ) -> Result<[FieldValue; N]> {
        let mut values = [FieldValue::Absent; N];
        for (field, place) in &wanted.fields {
            let value = self.read_field(field, cursor)?;
            if let Some(place) = *place {
                values[place] = value;
            }
        }
        Ok(values)
    }

    /// Like [`Types::read_fields`], if the value's type `of` is the wanted one.
    #[inline]
    pub fn read_if<const N: usize>(
        &self,
        of: TypeIndex,
        wanted: &Option<WantedFields<N>>,
        cursor: &mut JfrCursor,
    ) -> Result<Option<[FieldValue; N]>> {
        let wanted = wanted.as_ref().filter(|wanted| wanted.of == of);
        wanted.map(|wanted| self.read_fields(wanted, cursor)).transpose()
    }

    /// Like [`Types::read_fields`], but without stepping over an array that ends the value.
    pub fn peek_fields<const N: usize>(
        &self,
        wanted: &WantedFields<N>,
        mut cursor: JfrCursor,
    ) -> Result<[FieldValue; N]> {
        let mut values = [FieldValue::Absent; N];
        for ((field, place), left) in wanted.fields.iter().zip((0..wanted.fields.len()).rev()) {
            let value = match left {
                0 if field.is_array => FieldValue::Array { of: field.of, offset: cursor.position() },
                _ => self.read_field(field, &mut cursor)?,
            };
            if let Some(place) = *place {
                values[place] = value;
            }
        }
        Ok(values)
    }

    /// The first field of the value at `cursor`. Symbols and the members of enumerations have no other.
    pub fn first_field(&self, of: TypeIndex, mut cursor: JfrCursor) -> Result<FieldValue> {
        self.types[of.index()]
            .fields
            .first()
            .map_or(Ok(FieldValue::Absent), |field| self.read_field(field, &mut cursor))
    }

    #[inline]
    fn read_field(&self, field: &TypeField, cursor: &mut JfrCursor) -> Result<FieldValue> {
        let TypeField { of, is_array, .. } = *field;
        let offset = cursor.position();
        Ok(match field.encoding {
            Encoding::Varint if !is_array && field.is_pooled => {
                FieldValue::Pooled { of, key: cursor.varint()? }
            }
            Encoding::Varint if !is_array => FieldValue::Number(cursor.varint()?),
            Encoding::Byte if !is_array => FieldValue::Number(cursor.byte()?.into()),
            _ => {
                self.skip_field(field, cursor, 0)?;
                if is_array { FieldValue::Array { of, offset } } else { FieldValue::At { of, offset } }
            }
        })
    }

    /// Steps over a value.
    pub fn skip(&self, of: TypeIndex, cursor: &mut JfrCursor) -> Result<()> {
        self.skip_value(of, self.types[of.index()].encoding, cursor, 0)
    }

    fn skip_field(&self, field: &TypeField, cursor: &mut JfrCursor, nesting: usize) -> Result<()> {
        let count = if field.is_array { cursor.count()? } else { 1 };
        let element = &self.types[field.of.index()];
        if field.encoding == Encoding::Fields && element.is_all_varints {
            return cursor.skip_varints(count.saturating_mul(element.fields.len()));
        }
        (0..count).try_for_each(|_| self.skip_value(field.of, field.encoding, cursor, nesting + 1))
    }

    fn skip_value(
        &self,
        of: TypeIndex,
        encoding: Encoding,
        cursor: &mut JfrCursor,
        nesting: usize,
    ) -> Result<()> {
        let fields = &self.types[of.index()].fields;
        match encoding {
            Encoding::Varint => cursor.varint().map(drop),
            Encoding::Byte => cursor.byte().map(drop),
            Encoding::Float(len) => cursor.take(len.into()).map(drop),
            Encoding::String => cursor.skip_string(),
            // Values of no length could be nested to take any amount of time.
            Encoding::Fields if nesting > MAX_NESTING || nesting > 0 && fields.is_empty() => {
                Err(cursor.damaged("a type holds itself, or a type without fields"))
            }
            Encoding::Fields => fields.iter().try_for_each(|field| self.skip_field(field, cursor, nesting)),
        }
    }
}
