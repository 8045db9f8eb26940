//! The fields of a protocol buffer that is held whole, with errors that name the byte at fault.

use std::fmt::Display;
use std::ops::Range;

use crate::error::{Error, Result};
use crate::wire::protobuf::{self, Fault, Value};

const MALFORMED: &str = "a field is malformed";

/// A whole file.
pub struct Protobuf<'a> {
    pub bytes: &'a [u8],
    /// What messages call the file, such as `the pprof profile`.
    pub title: &'static str,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub number: u32,
    pub value: Value<'a>,
    /// Where the field starts and ends in the file.
    pub start: usize,
    pub end: usize,
    file: &'a Protobuf<'a>,
}

impl<'a> Protobuf<'a> {
    /// Visits the fields of the outermost message.
    #[inline]
    pub fn each_field(&'a self, visit: impl FnMut(&Field<'a>) -> Result<()>) -> Result<()> {
        self.each_field_in(0..self.bytes.len(), visit)
    }

    /// Visits the fields that fill a range of the file.
    #[inline]
    pub fn each_field_in(
        &'a self,
        range: Range<usize>,
        mut visit: impl FnMut(&Field<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut rest = &self.bytes[range.clone()];
        while !rest.is_empty() {
            let start = range.end - rest.len();
            let (number, value) =
                protobuf::field(&mut rest).map_err(|fault| self.fault(fault, start, &range))?;
            visit(&Field { number, value, start, end: range.end - rest.len(), file: self })?;
        }
        Ok(())
    }

    #[cold]
    fn fault(&self, fault: Fault, offset: usize, message: &Range<usize>) -> Error {
        if fault == Fault::Malformed || message.start > 0 {
            return self.corrupt(offset, MALFORMED);
        }
        let Range { end, .. } = message;
        Error::new(format!(
            "{} is cut off: the field at byte {offset} runs past its end at {end}",
            self.title
        ))
    }

    #[cold]
    fn corrupt(&self, offset: usize, why: impl Display) -> Error {
        Error::new(format!("{} is corrupt at byte {offset}: {why}", self.title))
    }
}

impl<'a> Field<'a> {
    #[cold]
    pub fn corrupt(&self, why: impl Display) -> Error {
        self.file.corrupt(self.start, why)
    }

    #[cold]
    pub fn malformed(&self) -> Error {
        self.corrupt(MALFORMED)
    }

    /// The error for a reference to an entry that the file lacks, which is the only sign of a file that is cut off
    /// between two fields.
    #[cold]
    pub fn dangling(&self, what: &str, id: u64) -> Error {
        Error::new(format!(
            "{} is cut off or corrupt: it lacks {what} {id}, which byte {} refers to",
            self.file.title, self.start
        ))
    }

    /// The entry at `index` of a table that this field refers to. `what` names such an entry.
    #[inline]
    pub fn look_up<'t, T>(&self, table: &'t [T], index: u64, what: &str) -> Result<&'t T> {
        let found = usize::try_from(index).ok().and_then(|index| table.get(index));
        found.ok_or_else(|| self.dangling(what, index))
    }

    pub fn bytes(&self) -> Result<&'a [u8]> {
        if let Value::Bytes(bytes) = self.value { Ok(bytes) } else { Err(self.malformed()) }
    }

    pub fn integer(&self) -> Result<u64> {
        if let Value::Number(number) = self.value { Ok(number) } else { Err(self.malformed()) }
    }

    /// This field, as if its message had only the fields that fill a range of the file.
    pub fn narrowed(&self, range: Range<usize>) -> Self {
        Self { end: range.end, value: Value::Bytes(&self.file.bytes[range]), ..*self }
    }

    /// Visits the fields of the message that this field holds.
    #[inline]
    pub fn each_field(&self, visit: impl FnMut(&Field<'a>) -> Result<()>) -> Result<()> {
        self.file.each_field_in(self.end - self.bytes()?.len()..self.end, visit)
    }

    /// Like [`Field::each_field`], but visits only the fields with this number.
    #[inline]
    pub fn each_numbered(&self, number: u32, mut visit: impl FnMut(&Field<'a>) -> Result<()>) -> Result<()> {
        self.each_field(|field| if field.number == number { visit(field) } else { Ok(()) })
    }

    /// What `read` makes of each field with this number.
    pub fn collect<T>(&self, number: u32, mut read: impl FnMut(&Field<'a>) -> Result<T>) -> Result<Vec<T>> {
        let mut entries = Vec::new();
        self.each_numbered(number, |field| read(field).map(|entry| entries.push(entry)))?;
        Ok(entries)
    }

    /// The integer in one field of the message that this field holds; 0 if it is absent.
    pub fn integer_at(&self, number: u32) -> Result<u64> {
        let mut integer = 0;
        self.each_numbered(number, |field| field.integer().map(|found| integer = found))?;
        Ok(integer)
    }

    /// The integers in the fields numbered 1 to `N` of the message that this field holds. One that is absent is 0.
    #[inline]
    pub fn integers<const N: usize>(&self) -> Result<[u64; N]> {
        let mut integers = [0; N];
        self.each_field(|field| {
            if let Some(integer) = integers.get_mut(field.number as usize - 1) {
                *integer = field.integer()?;
            }
            Ok(())
        })?;
        Ok(integers)
    }

    /// The integers of a repeated field of type `fixed64`, packed or not.
    pub fn fixed_integers(&self) -> Result<impl ExactSizeIterator<Item = u64> + use<'a>> {
        let (Value::Fixed(bytes) | Value::Bytes(bytes)) = self.value else { return Err(self.malformed()) };
        let (integers, []) = bytes.as_chunks() else { return Err(self.malformed()) };
        Ok(integers.iter().map(|&integer| u64::from_le_bytes(integer)))
    }

    /// Appends the integers of a repeated field to `list`.
    pub fn append_integers(&self, list: &mut Vec<u64>) -> Result<()> {
        self.each_integer(|integer| {
            list.push(integer);
            Ok(())
        })
    }

    /// Visits the integers of a repeated field, packed or not.
    #[inline]
    pub fn each_integer(&self, mut visit: impl FnMut(u64) -> Result<()>) -> Result<()> {
        let (mut number, mut packed) = match self.value {
            Value::Number(number) => (number, &[][..]),
            Value::Bytes([]) => return Ok(()),
            Value::Bytes(mut packed) => {
                (protobuf::number(&mut packed).map_err(|_| self.malformed())?, packed)
            }
            Value::Fixed(_) => return Err(self.malformed()),
        };
        // Called in one place only, `visit` is inlined.
        loop {
            visit(number)?;
            if packed.is_empty() {
                return Ok(());
            }
            number = protobuf::number(&mut packed).map_err(|_| self.malformed())?;
        }
    }
}
