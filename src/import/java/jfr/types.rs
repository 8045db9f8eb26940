//! Reading values by their declared types. Ids and layouts differ between versions, so fields are found by name.

use super::cursor::{CHECKPOINT_RECORD, Cursor};
use super::metadata::{Declaration, Metadata, StringIndex};
use crate::error::Result;
use crate::model::{Id, id_type, ids};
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
    name: StringIndex,
    encoding: Encoding,
    fields: Vec<Field>,
    /// Whether it has fields, and each is a single varint.
    is_all_varints: bool,
}

#[derive(Clone, Copy)]
struct Field {
    name: StringIndex,
    of: TypeIndex,
    /// Of the field itself, or of each element of an array.
    encoding: Encoding,
    is_pooled: bool,
    is_array: bool,
}

/// What a field holds. Offsets count from the start of the chunk.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Value {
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

impl Value {
    pub fn number(self) -> Option<u64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }
}

/// The fields of a type that are wanted, out of `N` names.
pub struct Wanted<const N: usize> {
    pub of: TypeIndex,
    /// Every field, with the place of its name among the `N`.
    fields: Vec<(Field, Option<usize>)>,
}

pub struct Types {
    metadata: Metadata,
    types: Vec<Type>,
    by_id: HashMap<u64, TypeIndex>,
}

impl Types {
    /// Reads the metadata record at `start`.
    pub fn read(start: Cursor) -> Result<Self> {
        let metadata = Metadata::read(start)?;
        let by_id =
            metadata.types.iter().map(|declared| declared.id).zip(ids(metadata.types.len())).collect();
        let mut known = Self { metadata, types: Vec::new(), by_id };
        let types =
            known.metadata.types.iter().map(|declared| known.lay_out(declared)).collect::<Option<_>>();
        known.types = types.ok_or_else(|| start.damaged("a field is of a type that the metadata lacks"))?;
        Ok(known)
    }

    fn lay_out(&self, declared: &Declaration) -> Option<Type> {
        let mut fields = Vec::with_capacity(declared.fields.len());
        for field in &declared.fields {
            let of = self.with_id(field.type_id)?;
            let encoding = if field.is_pooled {
                Encoding::Varint
            } else {
                self.encoding(&self.metadata.types[of.index()])
            };
            fields.push(Field {
                name: field.name,
                of,
                encoding,
                is_pooled: field.is_pooled,
                is_array: field.is_array,
            });
        }
        let is_all_varints = !fields.is_empty()
            && fields.iter().all(|field| field.encoding == Encoding::Varint && !field.is_array);
        Some(Type { name: declared.name, encoding: self.encoding(declared), fields, is_all_varints })
    }

    fn encoding(&self, declared: &Declaration) -> Encoding {
        match self.metadata.text(declared.name) {
            b"char" | b"short" | b"int" | b"long" => Encoding::Varint,
            b"boolean" | b"byte" => Encoding::Byte,
            b"float" => Encoding::Float(4),
            b"double" => Encoding::Float(8),
            b"java.lang.String" => Encoding::String,
            _ => Encoding::Fields,
        }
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
        let found = self.types.iter().position(|known| self.metadata.text(known.name) == name.as_bytes());
        found.map(TypeIndex::from_index)
    }

    /// Prepares to read the named fields of a type, if the chunk has that type.
    pub fn want<const N: usize>(&self, type_name: &str, names: [&str; N]) -> Option<Wanted<N>> {
        let of = self.named(type_name)?;
        let place = |field: &Field| {
            names
                .iter()
                .position(|name| !name.is_empty() && name.as_bytes() == self.metadata.text(field.name))
        };
        Some(Wanted {
            of,
            fields: self.types[of.index()].fields.iter().map(|field| (*field, place(field))).collect(),
        })
    }

    /// How many fields follow the type's first field. `None` unless all fields are varints, and the first is both a key
    /// into a pool and the first of the wanted names.
    pub fn varints_after_key<const N: usize>(&self, wanted: &Wanted<N>) -> Option<usize> {
        let ((first, place), others) = wanted.fields.split_first()?;
        (self.types[wanted.of.index()].is_all_varints && first.is_pooled && *place == Some(0))
            .then_some(others.len())
    }

    /// Steps over a value, and returns its wanted fields in the order of their names.
    #[inline]
    pub fn read_fields<const N: usize>(&self, wanted: &Wanted<N>, cursor: &mut Cursor) -> Result<[Value; N]> {
        let mut values = [Value::Absent; N];
        for (field, place) in &wanted.fields {
            let value = self.read_field(field, cursor)?;
            if let Some(place) = *place {
                values[place] = value;
            }
        }
        Ok(values)
    }

    /// The first field of the value at `cursor`. Symbols and the members of enumerations have no other.
    pub fn first_field(&self, of: TypeIndex, mut cursor: Cursor) -> Result<Value> {
        self.types[of.index()]
            .fields
            .first()
            .map_or(Ok(Value::Absent), |field| self.read_field(field, &mut cursor))
    }

    #[inline]
    fn read_field(&self, field: &Field, cursor: &mut Cursor) -> Result<Value> {
        let Field { of, is_array, .. } = *field;
        let offset = cursor.position();
        Ok(match field.encoding {
            Encoding::Varint if !is_array && field.is_pooled => Value::Pooled { of, key: cursor.varint()? },
            Encoding::Varint if !is_array => Value::Number(cursor.varint()?),
            Encoding::Byte if !is_array => Value::Number(cursor.byte()?.into()),
            _ => {
                self.skip_field(field, cursor, 0)?;
                if is_array { Value::Array { of, offset } } else { Value::At { of, offset } }
            }
        })
    }

    /// Steps over a value.
    pub fn skip(&self, of: TypeIndex, cursor: &mut Cursor) -> Result<()> {
        self.skip_value(of, self.types[of.index()].encoding, cursor, 0)
    }

    fn skip_field(&self, field: &Field, cursor: &mut Cursor, nesting: usize) -> Result<()> {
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
        cursor: &mut Cursor,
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
