//! The outer message: its fields with their places, its strings, its columns, and tables by id.

use std::fmt::Display;
use std::ops::Range;

use ahash::AHashMap;
use prost::Message;

use super::wire::{self, Fault, Value};
use crate::error::{Error, Result};
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::model::Columns;
use crate::wire::pprof::{ValueType, field};

/// What an entry of a table is charged, with room for the table to grow.
pub const ENTRY: usize = 64;

/// The longest message that is decoded. Only a location can be long, by thousands of inlined calls.
const MAX_MESSAGE: usize = 1 << 20;

const MALFORMED: &str = "a field is malformed";

/// A field of the outer message.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub number: u32,
    pub value: Value<'a>,
    offset: usize,
    end: usize,
}

impl<'a> Field<'a> {
    #[cold]
    pub fn corrupt(&self, why: impl Display) -> Error {
        corrupt(self.offset, why)
    }

    #[cold]
    pub fn malformed(&self) -> Error {
        self.corrupt(MALFORMED)
    }

    /// A file that ends between two fields shows it only in this way.
    #[cold]
    pub fn dangling(&self, what: &str, id: u64) -> Error {
        let offset = self.offset;
        Error::new(format!(
            "the pprof profile is cut off or corrupt: it lacks {what} {id}, which byte {offset} refers to"
        ))
    }

    pub fn bytes(&self) -> Result<&'a [u8]> {
        if let Value::Bytes(bytes) = self.value { Ok(bytes) } else { Err(self.malformed()) }
    }

    pub fn decode<M: Message + Default>(&self) -> Result<M> {
        match self.bytes()? {
            bytes if bytes.len() > MAX_MESSAGE => Err(self.corrupt("a record is over the limit of 1 MiB")),
            bytes => M::decode(bytes).map_err(|_| self.malformed()),
        }
    }

    /// Visits the numbers of a repeated field, this one or one inside it, packed or not.
    #[inline]
    pub fn each_number(&self, value: Value, mut visit: impl FnMut(u64) -> Result<()>) -> Result<()> {
        let (mut number, mut packed) = match value {
            Value::Number(number) => (number, &[][..]),
            Value::Bytes([]) => return Ok(()),
            Value::Bytes(mut packed) => (wire::number(&mut packed).map_err(|_| self.malformed())?, packed),
            Value::Fixed => return Err(self.malformed()),
        };
        // Called in one place only, `visit` is inlined.
        loop {
            visit(number)?;
            if packed.is_empty() {
                return Ok(());
            }
            number = wire::number(&mut packed).map_err(|_| self.malformed())?;
        }
    }
}

/// A whole file. Its fields come in any order, so each kind is read in a pass of its own.
pub struct Document<'a> {
    bytes: &'a [u8],
    strings: Vec<&'a [u8]>,
    /// The stretches that hold neither samples nor strings, which are most of a file.
    definitions: Vec<Range<usize>>,
}

/// What a profile says about all its samples.
pub struct Header<'a> {
    pub columns: Columns,
    pub drop_frames: &'a [u8],
    pub keep_frames: &'a [u8],
}

impl<'a> Document<'a> {
    pub fn new(bytes: &'a [u8], expansion: &mut ExpansionLimit) -> Result<Self> {
        let (mut strings, mut definitions) = (Vec::new(), Vec::<Range<usize>>::new());
        each_field(bytes, 0, |field| {
            match (field.number, definitions.last_mut()) {
                (field::SAMPLE, _) => return Ok(()),
                (field::STRING, _) if strings.is_empty() && !field.bytes()?.is_empty() => {
                    return Err(field.corrupt("the first string is not empty"));
                }
                (field::STRING, _) => strings.push(field.bytes()?),
                (_, Some(stretch)) if stretch.end == field.offset => {
                    stretch.end = field.end;
                    return Ok(());
                }
                _ => definitions.push(field.offset..field.end),
            }
            expansion.spend(ENTRY)
        })?;
        Ok(Self { bytes, strings, definitions })
    }

    /// Visits every field that is no sample or string.
    pub fn each_definition(&self, mut visit: impl FnMut(&Field<'a>) -> Result<()>) -> Result<()> {
        self.definitions.iter().try_for_each(|at| each_field(&self.bytes[..at.end], at.start, &mut visit))
    }

    pub fn each_sample(&self, mut visit: impl FnMut(&Field<'a>) -> Result<()>) -> Result<()> {
        each_field(self.bytes, 0, |field| if field.number == field::SAMPLE { visit(field) } else { Ok(()) })
    }

    /// The string that `field` refers to.
    #[inline]
    pub fn string(&self, index: u64, field: &Field) -> Result<&'a [u8]> {
        let found = usize::try_from(index).ok().and_then(|index| self.strings.get(index));
        found.copied().ok_or_else(|| field.dangling("string", index))
    }

    pub fn header(&self, expansion: &mut ExpansionLimit) -> Result<Header<'a>> {
        let mut types = Vec::new();
        let [mut default, mut drop_frames, mut keep_frames]: [&[u8]; 3] = Default::default();
        self.each_definition(|field| {
            let setting = match field.number {
                field::SAMPLE_TYPE | field::PERIOD_TYPE => {
                    let ValueType { name, unit } = field.decode()?;
                    let (name, unit) = (self.string(name, field)?, self.string(unit, field)?);
                    types.extend((field.number == field::SAMPLE_TYPE).then_some((name, unit)));
                    // A column's name is copied several times over.
                    return expansion.spend((ENTRY + name.len() + unit.len()).saturating_mul(16));
                }
                field::DEFAULT_SAMPLE_TYPE => &mut default,
                field::DROP_FRAMES => &mut drop_frames,
                field::KEEP_FRAMES => &mut keep_frames,
                field::COMMENT => &mut &[][..],
                _ => return Ok(()),
            };
            field.each_number(field.value, |index| self.string(index, field).map(|text| *setting = text))
        })?;
        if types.is_empty() {
            return Err(Error::new("the pprof profile is cut off or corrupt: it has no sample type"));
        }
        let mut columns = Columns::named(types.iter().copied());
        let named = types.iter().position(|&(name, _)| !name.is_empty() && name == default);
        columns.chosen = named.unwrap_or(columns.chosen);
        Ok(Header { columns, drop_frames, keep_frames })
    }
}

#[inline]
fn each_field<'a>(
    bytes: &'a [u8],
    start: usize,
    mut visit: impl FnMut(&Field<'a>) -> Result<()>,
) -> Result<()> {
    let (mut rest, len) = (&bytes[start..], bytes.len());
    while !rest.is_empty() {
        let offset = len - rest.len();
        let (number, value) = wire::field(&mut rest).map_err(|fault| match fault {
            Fault::Malformed => corrupt(offset, MALFORMED),
            Fault::Short => Error::new(format!(
                "the pprof profile is cut off: the field at byte {offset} runs past its end at {len}"
            )),
        })?;
        visit(&Field { number, value, offset, end: len - rest.len() })?;
    }
    Ok(())
}

#[cold]
fn corrupt(offset: usize, why: impl Display) -> Error {
    Error::new(format!("the pprof profile is corrupt at byte {offset}: {why}"))
}

/// Entries by id. Most writers count from 1, which needs no hashing.
pub struct Table<T> {
    counted: Vec<T>,
    scattered: AHashMap<u64, T>,
    /// What messages call an entry.
    what: &'static str,
}

impl<T> Table<T> {
    pub fn new(what: &'static str) -> Self {
        Self { counted: Vec::new(), scattered: AHashMap::new(), what }
    }

    pub fn insert(&mut self, id: u64, entry: T, field: &Field) -> Result<()> {
        if id == 0 {
            return Err(field.corrupt(format!("a {} has no id", self.what)));
        }
        if self.find(id).is_some() {
            let error = field.corrupt(format!("{} {id} is defined twice", self.what));
            return Err(error.hint("profiles cannot be joined with cat; name each file, and they add up"));
        }
        if id - 1 == self.counted.len() as u64 {
            self.counted.push(entry);
        } else {
            self.scattered.insert(id, entry);
        }
        Ok(())
    }

    #[inline]
    fn find(&self, id: u64) -> Option<&T> {
        let counted = usize::try_from(id.wrapping_sub(1)).ok().and_then(|at| self.counted.get(at));
        counted.or_else(|| self.find_scattered(id))
    }

    /// Out of line, to keep the loop over a sample's ids small.
    #[inline(never)]
    fn find_scattered(&self, id: u64) -> Option<&T> {
        self.scattered.get(&id)
    }

    /// The entry that `field` refers to.
    #[inline]
    pub fn get(&self, id: u64, field: &Field) -> Result<&T> {
        self.find(id).ok_or_else(|| field.dangling(self.what, id))
    }
}
