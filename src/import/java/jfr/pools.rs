//! A chunk's constant pools: the stacks, methods, threads and strings to which events refer by key.

use super::cursor::{CHECKPOINT_RECORD, JavaString, JfrCursor};
use super::types::{FieldValue, TypeIndex, Types, WantedFields};
use crate::error::Result;
use crate::model::Id;
use crate::sys::hash::HashMap;

/// Knows where each entry lies, and decodes only those that are asked for.
pub struct Pools<'a> {
    pub types: &'a Types,
    chunk: JfrCursor<'a>,
    string_type: Option<TypeIndex>,
    /// By type, the offset of the entry with each key. Of equal keys the last counts.
    offsets: Vec<HashMap<u64, usize>>,
}

impl<'a> Pools<'a> {
    /// Goes through all the records of a chunk, since an event may come before the entries that it uses.
    pub fn read(mut records: JfrCursor<'a>, types: &'a Types) -> Result<Self> {
        let mut pools = Self {
            types,
            chunk: records,
            string_type: types.named("java.lang.String"),
            offsets: vec![HashMap::default(); types.count()],
        };
        while records.remaining() > 0 {
            if let (CHECKPOINT_RECORD, fields) = records.record()? {
                pools.read_checkpoint(fields)?;
            }
        }
        Ok(pools)
    }

    fn read_checkpoint(&mut self, mut cursor: JfrCursor) -> Result<()> {
        // The start time, the duration and the distance to the checkpoint before; then flags.
        cursor.skip_varints(3)?;
        cursor.byte()?;
        for _ in 0..cursor.count()? {
            let of = self.types.with_id(cursor.varint()?);
            let of =
                of.ok_or_else(|| cursor.damaged("a constant pool is of a type that the metadata lacks"))?;
            for _ in 0..cursor.count()? {
                let key = cursor.varint()?;
                self.offsets[of.index()].insert(key, cursor.position());
                self.types.skip(of, &mut cursor)?;
            }
        }
        if cursor.remaining() > 0 {
            Err(cursor.damaged("constant pools end before their record"))
        } else {
            Ok(())
        }
    }

    /// The type of a value, and a cursor at it. A key without an entry is Java's `null`.
    fn locate(&self, value: FieldValue) -> Option<(TypeIndex, JfrCursor<'a>)> {
        let (of, offset) = match value {
            FieldValue::Pooled { of, key } => (of, *self.offsets[of.index()].get(&key)?),
            FieldValue::At { of, offset } => (of, offset),
            _ => return None,
        };
        Some((of, self.chunk.moved_to(offset)))
    }

    /// The wanted fields of a value. All are absent if it is `null`, or of another type.
    pub fn fields<const N: usize>(
        &self,
        value: FieldValue,
        wanted: Option<&WantedFields<N>>,
    ) -> Result<[FieldValue; N]> {
        match (self.locate(value), wanted) {
            (Some((of, cursor)), Some(wanted)) if of == wanted.of => self.types.peek_fields(wanted, cursor),
            _ => Ok([FieldValue::Absent; N]),
        }
    }

    /// The length of an array of `element`s, and a cursor at the first.
    pub fn array(&self, value: FieldValue, element: TypeIndex) -> Result<Option<(usize, JfrCursor<'a>)>> {
        match value {
            FieldValue::Array { of, offset } if of == element => {
                let mut cursor = self.chunk.moved_to(offset);
                Ok(Some((cursor.count()?, cursor)))
            }
            _ => Ok(None),
        }
    }

    /// The text of a string, a symbol or a member of an enumeration; empty for `null`.
    pub fn text(&self, mut value: FieldValue) -> Result<Vec<u8>> {
        // A symbol holds a string, which may point into the pool of strings.
        const MAX_STEPS: usize = 3;
        for _ in 0..MAX_STEPS {
            let Some((of, mut cursor)) = self.locate(value) else { break };
            value = match Some(of) == self.string_type {
                false => self.types.first_field(of, cursor)?,
                true => match cursor.string()? {
                    JavaString::Text(text) => return Ok(text),
                    JavaString::Pooled(key) => FieldValue::Pooled { of, key },
                    JavaString::Null => break,
                },
            };
        }
        Ok(Vec::new())
    }
}
