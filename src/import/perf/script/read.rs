//! Runs the workers over perf's text, and reports their batches to the sink in input order.

use std::ops::ControlFlow;

use super::comments;
use super::deferred::{DeferredSamples, HeldSample};
use super::dialect::Dialect;
use super::record::{Batch, SampleFields, ScriptRecord};
use super::worker::ScriptWorker;
use crate::error::Result;
use crate::import::options::Options;
use crate::import::support::batch::Translator;
use crate::io::workers::{self, Origin};
use crate::io::{Cut, Input};
use crate::model::{Columns, EventId, Frame, FrameId, Id, Sample, SampleSink, Thread, ThreadId, Weight};

pub fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let dialect = Dialect::of(&mut input)?;
    let needs = sink.needs();
    let mut reporter = ScriptReporter {
        declares_listed_events: dialect.follows_listed_events(),
        ..ScriptReporter::default()
    };
    let starts_record = |previous: &[u8], line: &[u8]| dialect.starts_record(previous, line);
    let tolerance = options.tolerance(&input);
    let new_worker = || ScriptWorker::new(dialect, needs);
    workers::run(&mut input, Cut::Between(&starts_record), tolerance, new_worker, |batch, from| {
        reporter.report(batch, from, sink).map(ControlFlow::Continue)
    })?;
    reporter.finish(sink)
}

#[derive(Default)]
struct ScriptReporter {
    declares_listed_events: bool,
    frames: Translator<FrameId>,
    threads: Translator<ThreadId>,
    events: Translator<EventId>,
    deferred: DeferredSamples,
    has_samples: bool,
    /// The current record's frames, root first.
    stack: Vec<FrameId>,
}

impl ScriptReporter {
    fn report(&mut self, batch: &Batch, from: Origin, sink: &mut dyn SampleSink) -> Result<()> {
        let frames = self.frames.ids(from);
        let threads = self.threads.ids(from);
        let events = self.events.ids(from);
        let text = |text| batch.texts.get(text);
        frames.extend(batch.new_frames().map(|frame| sink.frame(frame)));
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
                    comments::report(text(comment), self.declares_listed_events, sink)
                }
            }
            report_due(&mut self.deferred, sink)?;
        }
        Ok(())
    }

    /// Reports the samples whose user frames never came, under an unknown caller.
    fn finish(mut self, sink: &mut dyn SampleSink) -> Result<()> {
        if self.deferred.is_waiting() {
            self.deferred.resolve_all(sink.frame(Frame::default()));
        }
        report_due(&mut self.deferred, sink)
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
