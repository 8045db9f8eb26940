//! The payload's first line: what its weights measure, its frames, and the run.

use super::frames::StoredFrames;
use super::samples::StoredSamples;
use super::values::{damaged, members, text};
use crate::error::{Error, Result};
use crate::import::support::json::{ReadDecimals, read_run};
use crate::model::{Columns, Counted, FrameId, OwnFormat, Run, SampleSink, Weight};
use crate::sys::hash::HashMap;
use crate::wire::flame::{EXACT, VERSION, key};
use crate::wire::json::JsonReader;

#[derive(Default)]
pub struct Contents {
    pub has_version: bool,
    pub frames: StoredFrames,
    pub run: Run,
    pub columns: Vec<StoredColumn>,
    pub is_diff: bool,
    /// The chosen column; in a diff, the chosen pair of columns.
    measure: usize,
    stored_as: Option<OwnFormat>,
}

#[derive(Clone, Default)]
pub struct StoredColumn {
    pub name: Vec<u8>,
    pub unit: Vec<u8>,
    pub period: Option<Weight>,
    pub counted: Counted,
    /// The stated totals, by the number of the name.
    totals: HashMap<usize, Weight>,
}

impl Contents {
    /// `read_other` reads or skips the value of a key that version 1 does not store.
    pub fn read(
        json: &mut JsonReader,
        mut read_other: impl FnMut(&mut JsonReader, &str, &mut Self) -> Result<()>,
    ) -> Result<Self> {
        let mut contents = Self::default();
        members(json, |json, key| {
            match key {
                key::VERSION => contents.has_version = read_version(json).map(|()| true)?,
                key::NAMES => contents.frames.names = json.list(text)?,
                key::FRAMES => contents.frames.read(json)?,
                key::COLUMNS => contents.columns = json.list(StoredColumn::read)?,
                key::MEASURE => contents.measure = json.integer()?,
                key::DIFF => contents.is_diff = json.optional(JsonReader::skip)?.is_some(),
                key::RUN => contents.run = read_run(json, text)?,
                key::ORIGIN => {
                    let word = json.string_or_null()?;
                    let known = OwnFormat::NAMES.iter().find(|(_, known)| known.as_bytes() == word);
                    contents.stored_as = known.and_then(|&(format, _)| format);
                }
                _ => read_other(json, key, &mut contents)?,
            }
            Ok(())
        })?;
        Ok(contents)
    }

    /// The columns to report. Of a diff, `samples` then keeps only the chosen measure's before and after.
    pub fn columns(&self, samples: &mut StoredSamples) -> Result<Columns> {
        let sides = if self.is_diff { 2 } else { 1 };
        let chosen =
            self.columns.chunks_exact(sides).nth(self.measure).ok_or_else(|| damaged("no such measure"))?;
        samples.check_width(self.columns.len())?;
        if let [before, after] = chosen {
            samples.keep_columns(2 * self.measure..2 * self.measure + 2);
            let mut columns = match &before.unit {
                unit if unit.is_empty() || *unit != after.unit => Columns::unnamed(2),
                unit => Columns::named([("before", unit), ("after", unit)]),
            };
            (columns.headed, columns.stored_as) = (false, Some(OwnFormat::Folded));
            return Ok(columns);
        }
        let mut columns = match self.columns.iter().all(|column| column.name.is_empty()) {
            true => Columns::unnamed(self.columns.len()),
            false => Columns::named(self.columns.iter().map(|column| (&column.name, &column.unit))),
        };
        for (at, column) in self.columns.iter().enumerate().filter(|_| self.has_version) {
            if matches!(column.counted, Counted::By(counter) if counter >= self.columns.len()) {
                return Err(damaged("a measure is counted by no column"));
            }
            column.period.inspect(|&period| columns.set_period(at, period));
            columns.set_counted(at, column.counted);
        }
        (columns.chosen, columns.stored_as) = (self.measure, self.stored_as);
        Ok(columns)
    }

    /// Reports each stated total once, for the first of the frames `ids` that has its name.
    pub fn report_totals(&mut self, ids: &[FrameId], sink: &mut dyn SampleSink) {
        let Some(column) = self.columns.get_mut(self.measure).filter(|_| !self.is_diff) else { return };
        for (frame, &id) in (0..).zip(ids) {
            if let Some(total) = self.frames.name_number(frame).and_then(|name| column.totals.remove(&name)) {
                sink.stated_total(id, self.measure, total);
            }
        }
    }
}

fn read_version(json: &mut JsonReader) -> Result<()> {
    match json.integer::<u64>()? {
        VERSION => Ok(()),
        other => Err(Error::new(format!(
            "this flame graph is of version {other}, and only {VERSION} is known: a later release of stackutils drew it"
        ))),
    }
}

impl StoredColumn {
    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut column = Self::default();
        members(json, |json, key| {
            match key {
                key::NAME => column.name = json.string()?.to_vec(),
                key::UNIT => column.unit = json.string()?.to_vec(),
                key::PERIOD => column.period = json.optional(JsonReader::count)?,
                key::TOTALS => members(json, |json, name| {
                    let name = name.parse().map_err(|_| damaged("a total has no name"))?;
                    json.weight().map(|total| _ = column.totals.insert(name, total))
                })?,
                key::COUNTED if json.is_at_number()? => column.counted = Counted::By(json.integer()?),
                key::COUNTED => {
                    let is_exact = json.string_or_null()? == EXACT.as_bytes();
                    column.counted = if is_exact { Counted::Exact } else { Counted::Unknown };
                }
                _ => json.skip()?,
            }
            Ok(())
        })?;
        Ok(column)
    }
}
