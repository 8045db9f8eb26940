//! Runs the workers over perf's text, and reports their batches to the sink in input order.

use std::ops::ControlFlow;

use super::batch::{Batch, RecordKind, SampleFields};
use super::comments;
use super::deferred::{DeferredSamples, HeldSample};
use super::dialect::Dialect;
use super::worker::Worker;
use crate::error::Result;
use crate::import::options::Options;
use crate::import::support::batch::Translator;
use crate::io::workers::{self, Origin};
use crate::io::{Cut, Input, OnHole, Skipped};
use crate::model::{Columns, EventId, Frame, FrameId, Id, Sample, SampleSink, ThreadId, Weight};

pub fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let dialect = Dialect::of(&mut input)?;
    let needs = sink.needs();
    let mut reporter = Reporter::default();
    let mut skipped = Skipped::default();
    let starts_record = |previous: &[u8], line: &[u8]| dialect.starts_record(previous, line);
    let new_worker = || Worker::new(dialect, needs, options.lenient);
    let on_hole = OnHole::unless_lenient(options.lenient);
    workers::run(&mut input, Cut::Between(&starts_record), on_hole, new_worker, |batch, from| {
        skipped.absorb(&mut batch.skipped, from.lines_before, options.strict)?;
        if let Some(fault) = batch.fault.take() {
            return Err(fault.after_lines(from.lines_before));
        }
        if !reporter.has_records {
            batch
                .comments
                .iter()
                .for_each(|comment| comments::report(comment, dialect.follows_listed_events(), sink));
        }
        reporter.report(batch, from, sink)?;
        batch.clear();
        Ok(ControlFlow::Continue(()))
    })?;
    skipped.show(input.name(), input.report());
    reporter.finish(sink)
}

#[derive(Default)]
struct Reporter {
    frames: Translator<FrameId>,
    threads: Translator<ThreadId>,
    /// By worker, the sink's id of each of its events.
    events: Vec<Vec<EventId>>,
    deferred: DeferredSamples,
    has_records: bool,
    /// The current record's frames, root first.
    stack: Vec<FrameId>,
}

impl Reporter {
    fn report(&mut self, batch: &Batch, from: Origin, sink: &mut dyn SampleSink) -> Result<()> {
        let frames = self.frames.extend(from.parser, batch.new_frames.iter().map(|frame| sink.frame(frame)));
        let new_threads = batch.new_threads.iter().map(|thread| sink.thread(thread.as_thread()));
        let threads = self.threads.extend(from.parser, new_threads);
        self.events.resize_with(self.events.len().max(from.parser + 1), Vec::new);
        let events = &mut self.events[from.parser];
        let mut new_events = batch.new_events.iter();
        let declare = |(name, has_period): &(Vec<u8>, bool), sink: &mut dyn SampleSink| {
            sink.event(name, Columns::of_event(name, *has_period))
        };
        self.has_records |= !batch.records.is_empty();
        let mut later_frames = batch.frames.as_slice();
        for record in &batch.records {
            let leaf_first;
            (leaf_first, later_frames) = later_frames.split_at(record.frame_count);
            self.stack.clear();
            self.stack.extend(leaf_first.iter().rev().map(|frame| frames[frame.index()]));
            let line = from.lines_before + record.line;
            let thread = threads[record.thread.index()];
            // An event is declared only at its first sample, so that the sink cannot tell where blocks end.
            if let RecordKind::Sample(fields) | RecordKind::AwaitingChain(fields, _) = record.kind {
                let lacking = (fields.event.index() + 1).saturating_sub(events.len());
                events.extend(new_events.by_ref().take(lacking).map(|event| declare(event, sink)));
            }
            let translated =
                |fields: SampleFields| SampleFields { event: events[fields.event.index()], ..fields };
            let held =
                |fields| HeldSample { line, thread, fields: translated(fields), stack: self.stack.clone() };
            match record.kind {
                RecordKind::Sample(fields) if !self.deferred.is_waiting() => {
                    report_sample(&self.stack, thread, translated(fields), line, sink)?;
                    continue;
                }
                RecordKind::Sample(fields) => self.deferred.push_complete(held(fields)),
                RecordKind::AwaitingChain(fields, cookie) => self.deferred.push_waiting(cookie, held(fields)),
                RecordKind::DeferredChain(cookie) => self.deferred.resolve(cookie, &self.stack),
            }
            report_due(&mut self.deferred, sink)?;
        }
        events.extend(new_events.map(|event| declare(event, sink)));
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
        report_sample(&held.stack, held.thread, held.fields, held.line, sink)?;
    }
    Ok(())
}

#[inline]
fn report_sample(
    stack: &[FrameId],
    thread: ThreadId,
    fields: SampleFields,
    line: u64,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    let count_and_period = [Weight::ONE, Weight::from(fields.period.unwrap_or_default())];
    let weights = if fields.period.is_some() { &count_and_period[..] } else { &count_and_period[..1] };
    let sample = Sample {
        time: fields.time,
        thread: Some(thread),
        cpu: fields.cpu,
        event: Some(fields.event),
        ..Sample::new(stack, weights)
    };
    sink.sample(&sample).map_err(|error| error.at_line(line))
}
