//! The text that `perf script` prints, with any choice of fields.
//!
//! `dialect` judges the fields from the head of the input. Each `worker` then goes through blocks of text with
//! `scan`, and fills a batch of `record`s, which are reported to the sink in input order.

mod dialect;
mod frame_ids;
mod frame_line;
mod frame_line_cache;
mod header;
mod record;
mod scan;
mod trailer;
mod worker;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use self::dialect::ScriptDialect;
pub use self::dialect::surely_opens;
use self::record::{Cookie, SampleFields, ScriptBatch, ScriptRecord};
use self::worker::ScriptWorker;
use super::headers::report_comment;
use super::site;
use crate::error::Result;
use crate::import::support::Translator;
use crate::import::{Format, Kind, Options};
use crate::io::workers::{self, Origin};
use crate::io::{Cut, Input};
use crate::model::{
    Columns, EventId, Facts, Frame, FrameId, Id, Sample, SampleSink, Thread, ThreadId, Weight,
};
use crate::symbols::{CodeLayout, Search};
use crate::sys::hash::HashMap;

pub const FORMAT: Format = Format {
    name: "perf-script",
    title: "perf script output",
    about: "Linux perf, with any choice of fields",
    recorded_by: "`perf record -g PROGRAM; perf script`",
    measures: "an event's periods, or its samples",
    provides: Facts::all_of(&[
        site::FACTS,
        Facts::SOURCE,
        Facts::KIND,
        Facts::UNNAMED_ADDRESS,
        Facts::ADDRESS,
    ]),
    style: site::STYLE,
    kind: Kind::TextLikeFolded,
    from_perf: true,
    claims: dialect::claims,
    read,
    ..Format::TEXT
};

/// Runs the workers, and reports their batches to the sink in input order.
fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let dialect = ScriptDialect::of(&mut input)?;
    let needs = sink.needs();
    let mut reporter = ScriptReporter {
        declares_listed_events: dialect.follows_listed_events(),
        search: needs.has(Facts::MAPPING).then(|| Search { symfs: options.symfs.clone(), kallsyms: None }),
        ..ScriptReporter::default()
    };
    let starts_record = |previous: &[u8], line: &[u8]| dialect.starts_record(previous, line);
    let tolerance = options.tolerance(&input);
    let new_worker = || ScriptWorker::new(dialect, needs);
    workers::run(&mut input, Cut::Between(&starts_record), tolerance, new_worker, |batch, from| {
        reporter.report(batch, from, sink).map(ControlFlow::Continue)
    })?;
    // The samples whose user frames never came get an unknown caller.
    if reporter.deferred.is_waiting() {
        reporter.deferred.resolve_all(sink.frame(Frame::default()));
    }
    report_due(&mut reporter.deferred, sink)
}

#[derive(Default)]
struct ScriptReporter {
    declares_listed_events: bool,
    /// Where binaries are, if the sink needs mappings. The text has only offsets into their files.
    search: Option<Search>,
    layouts: HashMap<Vec<u8>, CodeLayout>,
    frames: Translator<FrameId>,
    threads: Translator<ThreadId>,
    events: Translator<EventId>,
    deferred: DeferredSamples,
    has_samples: bool,
    /// The current record's frames, root first.
    stack: Vec<FrameId>,
}

impl ScriptReporter {
    fn report(&mut self, batch: &ScriptBatch, from: Origin, sink: &mut dyn SampleSink) -> Result<()> {
        let frames = self.frames.ids(from);
        let threads = self.threads.ids(from);
        let events = self.events.ids(from);
        let text = |text| batch.texts.get(text);
        for frame in batch.new_frames() {
            let search = self.search.as_ref().filter(|_| frame.module.starts_with(b"/"));
            let instruction = search.zip(frame.address).and_then(|(search, offset)| {
                let layout = self.layouts.entry(frame.module.to_vec());
                layout.or_insert_with(|| search.code_layout(frame.module)).instruction(offset)
            });
            frames.push(sink.frame(Frame { instruction, ..frame }));
        }
        for (line, record, leaf_first) in batch.records(from) {
            self.stack.clear();
            self.stack.extend(leaf_first.iter().rev().map(|frame| frames[frame.index()]));
            match *record {
                ScriptRecord::Sample(mut fields, cookie) => {
                    self.has_samples = true;
                    fields.event = events[fields.event.index()];
                    fields.thread = threads[fields.thread.index()];
                    if cookie.is_none() && !self.deferred.is_waiting() {
                        report_sample(&self.stack, fields, line, sink)?;
                        continue;
                    }
                    self.deferred.push(HeldSample { line, fields, stack: self.stack.clone() }, cookie);
                }
                ScriptRecord::DeferredChain(cookie) => self.deferred.resolve(cookie, &self.stack),
                ScriptRecord::NewThread { name, pid, tid } => {
                    threads.push(sink.thread(Thread { name: name.map(text), pid, tid }))
                }
                ScriptRecord::NewEvent { name, has_period } => {
                    events.push(sink.event(text(name), Columns::of_event(text(name), has_period)))
                }
                ScriptRecord::Comment(_) if self.has_samples => {}
                ScriptRecord::Comment(comment) => {
                    report_comment(text(comment), self.declares_listed_events, sink)
                }
            }
            report_due(&mut self.deferred, sink)?;
        }
        Ok(())
    }
}

fn report_due(deferred: &mut DeferredSamples, sink: &mut dyn SampleSink) -> Result<()> {
    while let Some(held) = deferred.pop() {
        report_sample(&held.stack, held.fields, held.line, sink)?;
    }
    Ok(())
}

#[inline]
fn report_sample(
    stack: &[FrameId],
    fields: SampleFields,
    line: u64,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    let count_and_period = [Weight::ONE, Weight::from(fields.period.unwrap_or_default())];
    let weights = if fields.period.is_some() { &count_and_period[..] } else { &count_and_period[..1] };
    let sample = Sample {
        time: fields.time,
        thread: Some(fields.thread),
        cpu: fields.cpu,
        event: Some(fields.event),
        ..Sample::new(stack, weights)
    };
    sink.sample(&sample).map_err(|error| error.at_line(line))
}

/// How many complete samples may queue behind one that waits. A thread can sleep in the kernel until the
/// recording ends, so beyond this they overtake it.
const MAX_QUEUED: usize = 1 << 16;

/// A sample with the sink's ids.
struct HeldSample {
    /// In the whole input.
    line: u64,

    fields: SampleFields,
    /// Root first.
    stack: Vec<FrameId>,
}

/// The samples that wait for user frames which come later, as `perf script --no-merge-callchains` prints them, and
/// the samples behind them, which keep their order.
#[derive(Default)]
struct DeferredSamples {
    waiting: HashMap<Cookie, Vec<HeldSample>>,
    waiting_lines: BTreeSet<u64>,
    /// By line.
    complete: BTreeMap<u64, HeldSample>,
}

impl DeferredSamples {
    /// Whether a complete sample has to queue.
    #[inline]
    fn is_waiting(&self) -> bool {
        !self.waiting_lines.is_empty()
    }

    /// Takes a sample, which waits for its user frames if it has a cookie.
    fn push(&mut self, sample: HeldSample, cookie: Option<Cookie>) {
        let Some(cookie) = cookie else { return drop(self.complete.insert(sample.line, sample)) };
        self.waiting_lines.insert(sample.line);
        self.waiting.entry(cookie).or_default().push(sample);
    }

    /// Puts `callers`, root first, under the samples that wait for this cookie.
    fn resolve(&mut self, cookie: Cookie, callers: &[FrameId]) {
        for mut sample in self.waiting.remove(&cookie).unwrap_or_default() {
            self.waiting_lines.remove(&sample.line);
            sample.stack.splice(..0, callers.iter().copied());
            self.push(sample, None);
        }
    }

    /// Puts `caller` under all samples that still wait.
    fn resolve_all(&mut self, caller: FrameId) {
        for cookie in Vec::from_iter(self.waiting.keys().copied()) {
            self.resolve(cookie, &[caller]);
        }
    }

    /// The next sample whose turn has come.
    fn pop(&mut self) -> Option<HeldSample> {
        let is_full = self.complete.len() > MAX_QUEUED;
        let first = self.complete.first_entry()?;
        let is_next = self.waiting_lines.first().is_none_or(|waiting| first.key() < waiting);
        (is_next || is_full).then(|| first.remove())
    }
}
