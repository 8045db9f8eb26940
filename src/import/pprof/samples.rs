//! Reading a profile: its tables first, then each sample straight from its bytes.

use prost::Message;

use super::FORMAT;
use super::labels::Labels;
use super::locations::{Locations, Namer, Pruning};
use super::tables::{Document, Field};
use super::wire::{self, Value};
use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::legacy::{FrameId, Sink};
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::io::Input;
use crate::model::{Columns, Origin, Weight};
use crate::sys::text;
use crate::wire::pprof::{Label, Sample};

pub fn read(mut input: Input, options: &Options, sink: &mut Sink) -> Result<()> {
    let bytes = input.read_whole(FORMAT.title)?;
    let note = |message: &str| input.report().note(format!("{}: {message}", input.name()));
    let mut expansion = ExpansionLimit::new(FORMAT.title);
    expansion.earn(bytes.len());
    let document = Document::new(&bytes, &mut expansion)?;
    let header = document.header(&mut expansion)?;
    sink.begin(&header.columns, Origin::Profiler)?;
    let pruning = Pruning::new(&header);
    if pruning.is_none() {
        note("the profile's pattern of frames to drop does not compile, so all are kept");
    }
    let locations =
        Namer::new(sink, &mut expansion, options.legacy.lines).read(&document, pruning.as_ref())?;
    let mut folder = Folder {
        columns: &header.columns,
        locations,
        labels: Labels::new(&document, options),
        expansion,
        stack: Vec::new(),
        values: Vec::new(),
        weights: vec![Weight::ZERO; header.columns.count()],
    };
    document.each_sample(|sample| folder.add(sample, sink))?;
    for key in options
        .legacy
        .labels
        .iter()
        .flatten()
        .filter(|key| !folder.labels.missing_keys().any(|missing| missing == *key))
    {
        sink.inner
            .label(crate::model::Label { key: key.as_bytes(), value: crate::model::LabelValue::Text(b"") });
    }
    Ok(())
}

struct Folder<'a> {
    columns: &'a Columns,
    locations: Locations,
    labels: Labels<'a>,
    expansion: ExpansionLimit,
    stack: Vec<FrameId>,
    values: Vec<u64>,
    weights: Vec<Weight>,
}

impl Folder<'_> {
    fn add(&mut self, sample: &Field, sink: &mut Sink) -> Result<()> {
        self.decode(sample, sink)?;
        self.locations.prune(&mut self.stack);
        if !self.labels.finish(&mut self.stack) {
            sink.leave_out();
            return Ok(());
        }
        for &column in sink.kept_columns() {
            match self.values[column].cast_signed() {
                value @ ..0 => return Err(negative(self.columns, column, value)),
                _ => self.weights[column] = self.values[column].into(),
            }
        }
        self.stack.reverse();
        self.expansion.check_stack(sink, &self.stack)?;
        sink.add(&self.stack, &self.weights)
    }

    /// Fills the stack, leaf first, and the values. Decoding a whole `Sample` would take eight times its size.
    fn decode(&mut self, sample: &Field, sink: &mut Sink) -> Result<()> {
        let Self { locations, labels, expansion, stack, values, .. } = self;
        stack.clear();
        values.clear();
        let types = self.columns.count();
        let miscounted = || {
            let wanted = text::count(types as u64, "value");
            sample.corrupt(format!("a sample does not have {wanted}, one for each sample type"))
        };
        let mut rest = sample.bytes()?;
        while !rest.is_empty() {
            match wire::field(&mut rest).map_err(|_| sample.malformed())? {
                (Sample::LOCATIONS, ids) => {
                    sample.each_number(ids, |id| locations.push(id, sample, stack, expansion))?;
                }
                (Sample::VALUES, numbers) => sample.each_number(numbers, |value| {
                    values.push(value);
                    if values.len() > types { Err(miscounted()) } else { Ok(()) }
                })?,
                (Sample::LABELS, Value::Bytes(label)) => {
                    let label = Label::decode(label).map_err(|_| sample.malformed())?;
                    labels.add(label, sample, sink, expansion)?;
                }
                (Sample::LABELS, _) => return Err(sample.malformed()),
                _ => {}
            }
        }
        if values.len() < types { Err(miscounted()) } else { Ok(()) }
    }
}

fn negative(columns: &Columns, column: usize, value: i64) -> Error {
    let name = &columns.words()[column];
    Error::new(format!("the pprof sample type {name} has a negative value ({value}), as in a delta profile"))
        .hint("compare the two profiles behind it with stack-diff, or pick another type with --sample-index")
}
