//! The object that opens a recording: what its weights measure, and how its stacks are spelled.

use bstr::ByteSlice;

use crate::error::Result;
use crate::import::support::json::{ReadDecimals, read_run};
use crate::model::{Columns, Counted, Nanoseconds, OwnFormat, Run, Style, ThreadRoot, Unnamed, Weight};
use crate::wire::json::{JsonReader, read_object};

pub const VERSION_KEY: &str = "stackutils-samples-version";

#[derive(Default)]
pub struct Opening {
    pub has_version: bool,
    measures: Vec<StatedMeasure>,
    default: Option<usize>,
    stored_as: Option<OwnFormat>,
    root: Option<ThreadRoot>,
    unnamed: Option<Unnamed>,
    /// The names of the events. `None` unless each sample belongs to one event, as in perf's recordings.
    pub events: Option<Vec<Vec<u8>>>,
    pub zero: Option<Nanoseconds>,
    pub run: Option<Run>,
}

#[derive(Default)]
struct StatedMeasure {
    name: Vec<u8>,
    unit: Vec<u8>,
    period: Option<Weight>,
    is_exact: bool,
}

impl Opening {
    /// Reads the value of `key`, or passes over it if an opening has no such key.
    pub fn read_value(&mut self, json: &mut JsonReader, key: &[u8]) -> Result<()> {
        match key {
            b"measures" => self.measures = json.list(StatedMeasure::read)?,
            b"default" => self.default = Some(json.integer()?),
            b"origin" => self.stored_as = read_word(json, &OwnFormat::NAMES)?,
            b"root" => self.root = Some(read_word(json, &ThreadRoot::NAMES)?),
            b"unnamed" => self.unnamed = Some(read_word(json, &Unnamed::NAMES)?),
            b"events" => self.events = Some(json.list(JsonReader::name)?),
            b"zero" => self.zero = Some(json.integer()?),
            b"run" => self.run = Some(read_run(json, |json| json.name())?),
            _ if key == VERSION_KEY.as_bytes() => match json.integer::<i64>()? {
                1 => self.has_version = true,
                version => {
                    let error =
                        json.text.fault(format_args!("this is version {version}, and only 1 is known"));
                    return Err(error.hint("a later release of stackutils wrote it"));
                }
            },
            _ => json.skip()?,
        }
        Ok(())
    }

    pub fn style(&self) -> Style {
        Style {
            root: self.root.unwrap_or(ThreadRoot::Name),
            unnamed: self.unnamed.unwrap_or(Unnamed::Module),
        }
    }

    /// The columns, with the one that is a sample's `weight` chosen. `None` if there is no such measure.
    pub fn columns(&self) -> Option<Columns> {
        let mut columns = if self.measures.iter().all(|measure| measure.name.is_empty()) {
            Columns::unnamed(self.measures.len().max(1))
        } else {
            Columns::named(self.measures.iter().map(|measure| (&measure.name, &measure.unit)))
        };
        for (column, measure) in self.measures.iter().enumerate() {
            measure.period.inspect(|&period| columns.set_period(column, period));
            if measure.is_exact {
                columns.set_counted(column, Counted::Exact);
            }
        }
        columns.stored_as = self.stored_as;
        columns.chosen = self.default.unwrap_or(columns.chosen);
        (columns.chosen < columns.count()).then_some(columns)
    }
}

impl StatedMeasure {
    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut measure = Self::default();
        read_object!(json, {
            b"name" => measure.name = json.owned_string()?,
            b"unit" => measure.unit = json.owned_string()?,
            b"period" => measure.period = json.optional(JsonReader::weight)?,
            b"exact" => measure.is_exact = json.optional(JsonReader::boolean)? == Some(true),
        });
        Ok(measure)
    }
}

/// Reads a string that is one of `words`.
fn read_word<T: Copy>(json: &mut JsonReader, words: &[(T, &str)]) -> Result<T> {
    let word = json.string()?.to_vec();
    let known = words.iter().find(|(_, known)| known.as_bytes() == word);
    known
        .map(|&(value, _)| value)
        .ok_or_else(|| json.text.fault(format_args!("`{}` means nothing here", word.as_bstr())))
}
