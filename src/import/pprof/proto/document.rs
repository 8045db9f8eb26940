//! The outer message: its strings, and what it says about all its samples.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::import::pprof::protobuf::{Field, Protobuf};
use crate::import::support::{ENTRY, ExpansionLimit, Period};
use crate::model::{Columns, Run};
use crate::wire::pprof::field;

/// A whole file. Its fields come in any order, so each kind is read in a pass of its own.
pub struct Document<'a> {
    file: &'a Protobuf<'a>,
    strings: Vec<&'a [u8]>,
    /// The ranges of the file that hold neither samples nor strings, which make up most of it.
    definitions: Vec<Range<usize>>,
}

pub struct PprofHeader<'a> {
    pub columns: Columns,
    pub run: Run,
    pub drop_frames: &'a [u8],
    pub keep_frames: &'a [u8],
}

impl<'a> Document<'a> {
    pub fn new(file: &'a Protobuf<'a>, expansion: &mut ExpansionLimit) -> Result<Self> {
        let mut strings = Vec::new();
        let mut definitions = Vec::<Range<usize>>::new();
        file.each_field(|field| {
            match (field.number, definitions.last_mut()) {
                (field::SAMPLE, _) => return Ok(()),
                (field::STRING, _) if strings.is_empty() && !field.bytes()?.is_empty() => {
                    return Err(field.corrupt("the first string is not empty"));
                }
                (field::STRING, _) => strings.push(field.bytes()?),
                (_, Some(range)) if range.end == field.start => {
                    range.end = field.end;
                    return Ok(());
                }
                _ => definitions.push(field.start..field.end),
            }
            expansion.spend(ENTRY)
        })?;
        Ok(Self { file, strings, definitions })
    }

    /// Visits every field that is no sample or string.
    pub fn each_definition(&self, mut visit: impl FnMut(&Field<'a>) -> Result<()>) -> Result<()> {
        self.definitions.iter().try_for_each(|range| self.file.each_field_in(range.clone(), &mut visit))
    }

    pub fn each_sample(&self, mut visit: impl FnMut(&Field<'a>) -> Result<()>) -> Result<()> {
        self.file.each_field(|field| if field.number == field::SAMPLE { visit(field) } else { Ok(()) })
    }

    /// The string that `field` refers to.
    #[inline]
    pub fn string(&self, index: u64, field: &Field) -> Result<&'a [u8]> {
        field.look_up(&self.strings, index, "string").copied()
    }

    /// The name and unit in a `ValueType`.
    fn value_type(&self, field: &Field) -> Result<(&'a [u8], &'a [u8])> {
        let [name, unit] = field.integers()?;
        Ok((self.string(name, field)?, self.string(unit, field)?))
    }

    pub fn header(&self, expansion: &mut ExpansionLimit) -> Result<PprofHeader<'a>> {
        let mut types = Vec::new();
        let mut period = Period::default();
        let mut run = Run::default();
        let mut default_type: &[u8] = b"";
        let mut drop_frames: &[u8] = b"";
        let mut keep_frames: &[u8] = b"";
        self.each_definition(|field| {
            match field.number {
                field::SAMPLE_TYPE => {
                    let (name, unit) = self.value_type(field)?;
                    types.push((name, unit));
                    // A column's name is copied several times over.
                    expansion.spend((ENTRY + name.len() + unit.len()).saturating_mul(16))?;
                }
                field::PERIOD_TYPE => (period.name, period.unit) = self.value_type(field)?,
                field::PERIOD => period.weight = field.integer()?,
                field::DEFAULT_SAMPLE_TYPE => default_type = self.string(field.integer()?, field)?,
                field::DROP_FRAMES => drop_frames = self.string(field.integer()?, field)?,
                field::KEEP_FRAMES => keep_frames = self.string(field.integer()?, field)?,
                field::TIME => run.started = Some(field.integer()?).filter(|time| time.cast_signed() > 0),
                field::DURATION => run.wall = Some(field.integer()?).filter(|time| time.cast_signed() > 0),
                field::COMMENT => field.each_integer(|index| {
                    let comment = self.string(index, field)?;
                    run.read_comment(comment);
                    expansion.spend(ENTRY + comment.len())
                })?,
                _ => {}
            }
            Ok(())
        })?;
        if types.is_empty() {
            return Err(Error::new("the pprof profile is cut off or corrupt: it has no sample type"));
        }
        let mut columns = Columns::named(types.iter().copied());
        let named = types.iter().position(|&(name, _)| !name.is_empty() && name == default_type);
        columns.chosen = named.unwrap_or(columns.chosen);
        period.apply(&mut columns);
        Ok(PprofHeader { columns, run, drop_frames, keep_frames })
    }
}
