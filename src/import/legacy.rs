//! The sink of the importers that still report names rather than facts.

use regex::bytes::Regex;

use super::Options;
use crate::collect::Choice;
use crate::error::{Error, Result};
use crate::folded;
use crate::io::Input;
use crate::model::{self, Columns, Facts, Interner, Merge, Origin, Sample, SampleSink, Source, Weight};
use crate::sys::text;

pub type FrameId = u32;

#[derive(Clone, Default)]
pub struct LegacyOptions {
    pub choice: Choice,
    pub lines: bool,
    pub labels: Option<Vec<String>>,
    pub label_filters: Vec<(String, Regex)>,
    pub thread: Option<Regex>,
    pub states: Vec<String>,
    pub pid: bool,
    pub tid: bool,
    pub no_comm: bool,
    pub mark_kernel: bool,
    pub mark_jit: bool,
    pub mark_inlined: bool,
    pub addresses: bool,
    pub event_filter: Option<String>,
    pub all_events: bool,
    pub skip_after: Vec<Vec<u8>>,
}

pub struct Sink<'a> {
    pub inner: &'a mut dyn SampleSink,
    names: Interner<u8>,
    ids: Vec<model::FrameId>,
    stack: Vec<model::FrameId>,
    kept: Vec<usize>,
    added: u64,
    left_out: u64,
}

pub fn read(
    input: Input,
    options: &Options,
    sink: &mut dyn SampleSink,
    read: impl FnOnce(Input, &Options, &mut Sink) -> Result<()>,
) -> Result<()> {
    let (name, report) = (input.name().to_owned(), input.report().clone());
    let mut sink = Sink::new(sink);
    read(input, options, &mut sink)?;
    if let (0, left_out @ 1..) = sink.take_tally() {
        report.note(format!("{name}: the filters kept none of {}", text::count(left_out, "sample")));
        return Err(Error::new("nothing kept"));
    }
    Ok(())
}

pub fn push_source(name: &mut Vec<u8>, file: &[u8], line: u64) {
    folded::push_source(name, Source { file, line });
}

pub fn with_source(function: &[u8], file: &[u8], line: u64) -> Vec<u8> {
    folded::with_source(function, Source { file, line })
}

impl<'a> Sink<'a> {
    pub fn new(inner: &'a mut dyn SampleSink) -> Self {
        let (names, ids, stack, kept) = Default::default();
        Self { inner, names, ids, stack, kept, added: 0, left_out: 0 }
    }

    pub fn merge(&self) -> Merge {
        if self.inner.needs().has(Facts::ORDER) { Merge::Neighbours } else { Merge::All }
    }

    pub fn begin(&mut self, columns: &Columns, origin: Origin) -> Result<()> {
        self.inner.begin(columns, origin)?;
        self.kept = (0..columns.count()).filter(|&column| self.inner.keeps_column(column)).collect();
        self.kept.sort_by_key(|&column| column == columns.chosen);
        Ok(())
    }

    pub fn kept_columns(&self) -> &[usize] {
        &self.kept
    }

    pub fn frame(&mut self, name: &[u8]) -> FrameId {
        self.verbatim_frame(&folded::fit_name(name))
    }

    pub fn verbatim_frame(&mut self, name: &[u8]) -> FrameId {
        let id = self.names.intern(name);
        if id as usize == self.ids.len() {
            self.ids.push(self.inner.frame(folded::parse_frame(name)));
        }
        id
    }

    pub fn name(&self, frame: FrameId) -> &[u8] {
        self.names.get(frame)
    }

    pub fn add(&mut self, stack: &[FrameId], weights: &[Weight]) -> Result<()> {
        self.added += 1;
        self.stack.clear();
        self.stack.extend(stack.iter().map(|&frame| self.ids[frame as usize]));
        self.inner.sample(&Sample::new(&self.stack, weights))
    }

    pub fn leave_out(&mut self) {
        self.left_out += 1;
    }

    pub fn take_tally(&mut self) -> (u64, u64) {
        (std::mem::take(&mut self.added), std::mem::take(&mut self.left_out))
    }
}

impl super::support::expansion_limit::ExpansionLimit {
    pub fn legacy_frame(&mut self, sink: &mut Sink, name: &[u8]) -> Result<FrameId> {
        self.spend(name.len())?;
        Ok(sink.frame(name))
    }

    /// Does nothing: `collect` checks the length of a stack.
    pub fn admit(&mut self, _: &Sink, _: FrameId) {}

    /// Does nothing: `collect` checks the length of a stack.
    pub fn check_stack(&self, _: &Sink, _: &[FrameId]) -> Result<()> {
        Ok(())
    }
}
