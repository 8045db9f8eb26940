//! Folds perf's text on all cores.

use std::ops::ControlFlow;

use super::dialect::Dialect;
use super::echo::Echo;
use super::frame::Frame;
use super::header::Header;
use super::namer::Namer;
use super::scan::{Visitor, scan};
use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::legacy::Sink;
use crate::import::perf::events::{Events, Tally};
use crate::import::support::batch::{StackBatch, Translator};
use crate::io::workers::{self, Parser};
use crate::io::{Cut, Input, Skipped};
use crate::model::{Interner, Weight};

pub fn read(mut input: Input, options: &Options, sink: &mut Sink) -> Result<()> {
    let dialect = Dialect::of(&mut input)?;
    let mut events = Events::new(options);
    let (mut translator, mut skipped, mut event_ids) =
        (Translator::default(), Skipped::default(), Vec::new());
    let starts_record = |previous: &[u8], line: &[u8]| dialect.starts_record(previous, line);
    workers::run(
        &mut input,
        Cut::Between(&starts_record),
        || Worker { dialect, lenient: options.lenient, namer: Namer::new(options, dialect.libraries) },
        |batch, from| {
            skipped.absorb(&mut batch.skipped, from.lines_before, options.strict)?;
            batch.fault.take().map_or(Ok(()), |error| Err(error.after_lines(from.lines_before)))?;
            translator.translate(from.parser, &mut batch.stacks, |name| sink.frame(name));
            event_ids.clear();
            event_ids.extend(batch.events.iter().map(|name| events.id(name)));
            for (stack, sample) in batch.stacks.stacks().zip(batch.samples.drain(..)) {
                let event = event_ids[sample.event as usize];
                let add = |period| events.add(sink, stack, Tally { event, samples: 1, period });
                sample
                    .period
                    .transpose()
                    .and_then(add)
                    .map_err(|error| error.at_line(from.lines_before + sample.line))?;
            }
            batch.stacks.clear();
            batch.events.clear();
            Ok(ControlFlow::Continue(()))
        },
    )?;
    skipped.show(input.name(), input.report());
    events.finish(sink, input.name(), input.report())
}

struct Sample {
    line: u64,
    event: u32,
    period: Option<Result<Weight>>,
}

#[derive(Default)]
struct Batch {
    stacks: StackBatch<u32>,
    samples: Vec<Sample>,
    events: Interner<u8>,
    skipped: Skipped,
    fault: Option<Error>,
}

struct Worker<'a> {
    dialect: Dialect,
    lenient: bool,
    namer: Namer<'a>,
}

impl Parser for Worker<'_> {
    type Batch = Batch;

    fn parse(&mut self, block: &[u8], batch: &mut Batch) -> u64 {
        let mut skipped = Skipped::default();
        self.namer.prepare(block);
        let mut folder = Folder {
            namer: &mut self.namer,
            echo: Echo::new(self.dialect.split_cut(block).0),
            batch,
            event: 0,
        };
        let scanned = scan(block, &self.dialect, self.lenient, &mut folder, &mut skipped);
        batch.skipped = skipped;
        scanned.map_err(|error| batch.fault = Some(error)).unwrap_or_default()
    }
}

struct Folder<'a, 'b> {
    namer: &'b mut Namer<'a>,
    echo: Echo<'b>,
    batch: &'b mut Batch,
    /// The last sample's event, which is most likely the next one's too.
    event: u32,
}

impl Visitor for Folder<'_, '_> {
    fn frame(&mut self, frame: Frame) {
        self.namer.push_frame(frame, &mut self.batch.stacks);
    }

    #[inline]
    fn take_frames(&mut self, text: &mut &[u8]) -> u64 {
        self.namer.push_plain_frames(text, &mut self.echo, &mut self.batch.stacks)
    }

    #[inline]
    fn sample(&mut self, header: &Header, line: u64) {
        let Batch { stacks, samples, events, .. } = &mut *self.batch;
        self.namer.push_root(&header.task, stacks);
        stacks.frames[stacks.ends.last().copied().unwrap_or(0)..].reverse();
        stacks.end_stack();
        if samples.is_empty() || events.get(self.event) != header.event {
            self.event = events.intern(header.event);
        }
        let period = if header.period.is_empty() { None } else { Weight::parse(header.period) };
        samples.push(Sample { line, event: self.event, period });
    }
}
