//! A stackprof profile as it is written.

use crate::error::Result;
use crate::import::support::id_table::IdTable;
use crate::import::support::json::ReadDecimals;
use crate::model::Weight;
use crate::sys::text;
use crate::wire::json::Reader;

#[derive(Default)]
pub struct Dump {
    /// Whether samples were taken by a clock, rather than at allocations.
    pub is_clocked: bool,
    /// With a clock, the microseconds between two samples.
    pub interval: Option<Weight>,
    /// How many were taken.
    pub samples: u64,
    pub functions: Vec<Function>,
    /// The place in `functions` of each id.
    pub places: IdTable<usize>,
    /// Runs of equal samples, each a depth, that many ids from the root down, and a count.
    pub raw: Vec<u64>,
    /// Laid out like `raw`, with the running line in place of each id.
    pub raw_lines: Vec<i64>,
    /// In microseconds, for each sample. Older versions have only the deltas.
    pub timestamps: Vec<u64>,
    pub deltas: Vec<i64>,
}

#[derive(Default)]
pub struct Function {
    pub name: Vec<u8>,
    pub file: Vec<u8>,
    /// Where it starts.
    pub line: Option<i64>,
    /// The samples that ended in it, and those that held it.
    pub samples: u64,
    pub total_samples: Option<u64>,
    pub calls: Vec<Call>,
}

pub struct Call {
    pub callee: u64,
    pub samples: u64,
}

impl Dump {
    pub fn read(json: &mut Reader) -> Result<Self> {
        let mut dump = Self::default();
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"mode" => dump.is_clocked = matches!(json.string()?, b"cpu" | b"wall"),
                b"interval" => dump.interval = json.optional(Reader::count)?,
                b"samples" => dump.samples = json.integer()?,
                b"frames" => each_by_id(json, |json, id| dump.read_function(json, id))?,
                b"raw" => dump.raw = json.list(Reader::integer)?,
                b"raw_lines" => dump.raw_lines = json.list(Reader::integer)?,
                b"raw_sample_timestamps" => dump.timestamps = json.list(Reader::integer)?,
                b"raw_timestamp_deltas" => dump.deltas = json.list(Reader::integer)?,
                _ => json.skip()?,
            }
        }
        Ok(dump)
    }

    fn read_function(&mut self, json: &mut Reader, id: u64) -> Result<()> {
        if !self.places.insert(id, self.functions.len()) {
            return Err(json.text.fault(format_args!("two frames have the id {id}")));
        }
        let mut function = Function::default();
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"name" => function.name = json.string_or_null()?.to_vec(),
                b"file" => function.file = json.string_or_null()?.to_vec(),
                b"line" => function.line = json.optional(Reader::integer)?,
                b"samples" => function.samples = json.integer()?,
                b"total_samples" => function.total_samples = json.optional(Reader::integer)?,
                b"edges" => each_by_id(json, |json, callee| {
                    json.integer().map(|samples| function.calls.push(Call { callee, samples }))
                })?,
                _ => json.skip()?,
            }
        }
        json.text.hold(&mut self.functions, function)
    }
}

/// Calls `read` at each value of an object whose keys are the ids of frames.
fn each_by_id(json: &mut Reader, mut read: impl FnMut(&mut Reader, u64) -> Result<()>) -> Result<()> {
    json.object()?;
    while let Some(key) = json.key()? {
        let id = text::number(key, 10).ok_or_else(|| json.text.fault("the id of a frame is not a number"))?;
        read(json, id)?;
    }
    Ok(())
}
