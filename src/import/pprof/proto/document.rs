//! The outer message: its strings, and what it says about all its samples.

use std::borrow::Cow;
use std::ops::Range;

use crate::error::{Error, Result};
use crate::import::pprof::protobuf::{Field, Protobuf};
use crate::import::support::{ENTRY, ExpansionLimit, Period};
use crate::model::{Columns, Run};
use crate::sys::hash::HashMap;
use crate::wire::json::restore_name;
use crate::wire::pprof::{ESCAPES_COMMENT, field, read_renaming};

/// A whole file. Its fields come in any order, so each kind is read in a pass of its own.
pub struct Document<'a> {
    file: &'a Protobuf<'a>,
    strings: Vec<Cow<'a, [u8]>>,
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
        let is_escaped = strings.contains(&ESCAPES_COMMENT);
        let restore = |string| if is_escaped { restore_name(string) } else { Cow::Borrowed(string) };
        Ok(Self { file, strings: strings.into_iter().map(restore).collect(), definitions })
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
    pub fn string(&self, index: u64, field: &Field) -> Result<&[u8]> {
        field.look_up(&self.strings, index, "string").map(|string| &**string)
    }

    /// The name and unit in a `ValueType`.
    fn value_type(&self, field: &Field) -> Result<(&[u8], &[u8])> {
        let [name, unit] = field.integers()?;
        Ok((self.string(name, field)?, self.string(unit, field)?))
    }

    pub fn header(&self, expansion: &mut ExpansionLimit) -> Result<PprofHeader<'_>> {
        let mut types = Vec::new();
        let mut period = Period::default();
        let mut run = Run::default();
        let mut real_names = HashMap::default();
        let mut default_type: &[u8] = b"";
        let mut drop_frames: &[u8] = b"";
        let mut keep_frames: &[u8] = b"";
        self.each_definition(|field| {
            match field.number {
                field::SAMPLE_TYPE => {
                    types.push(self.value_type(field)?);
                    expansion.spend(16 * ENTRY)?;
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
                    real_names.extend(read_renaming(comment));
                    expansion.spend(ENTRY + comment.len())
                })?,
                _ => {}
            }
            Ok(())
        })?;
        if types.is_empty() {
            return Err(Error::new("the pprof profile is cut off or corrupt: it has no sample type"));
        }
        let real_name = |written| real_names.get(written).copied().unwrap_or(written);
        // A column's name is copied several times over.
        for &(name, unit) in &types {
            expansion.spend((real_name(name).len() + unit.len()).saturating_mul(16))?;
        }
        let mut columns = Columns::named(types.iter().map(|&(name, unit)| (real_name(name), unit)));
        let named = types.iter().position(|&(name, _)| !name.is_empty() && name == default_type);
        columns.chosen = named.unwrap_or(columns.chosen);
        Period { name: real_name(period.name), ..period }.apply(&mut columns);
        Ok(PprofHeader { columns, run, drop_frames, keep_frames })
    }
}
