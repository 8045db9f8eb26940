//! Folded text into the sink, on all cores.

mod facts;
mod splitter;

use std::ops::ControlFlow;

use self::facts::FactReader;
use self::splitter::{PreviousStack, Splitter};
use crate::error::Result;
use crate::folded::{Records, Shape};
use crate::import::format::Format;
use crate::import::options::Options;
use crate::import::support::batch::{StackBatch, Translator};
use crate::io::workers::{self, Parser};
use crate::io::{Cut, HEAD, Input, OnHole, Skipped, lines};
use crate::model::{Facts, Frame, Sample, SampleSink, Weight};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "folded",
    title: "folded text",
    about: "these tools, py-spy, async-profiler, Austin and many more",
    recorded_by: "`py-spy record -f raw -o FILE -- PROGRAM`",
    measures: "its last column, or any other",
    provides: Facts::SOURCE,
    read,
    ..Format::TEXT
};

#[derive(Default)]
struct Batch {
    stacks: StackBatch,
    weights: Vec<Weight>,
    lines: Vec<u64>,
    skipped: Skipped,
}

struct Worker {
    records: Records,
    splitter: Splitter,
}

impl Parser for Worker {
    type Batch = Batch;

    fn parse(&mut self, block: &[u8], batch: &mut Batch) -> u64 {
        let known = self.splitter.prepare(block);
        let mut last_text = &block[..0];
        let mut last_start = batch.stacks.frames.len();
        let line_count = self.records.walk(block, &mut batch.skipped, |line, record, at| {
            let ids = &mut batch.stacks.frames;
            let previous = PreviousStack { text: last_text, frames: last_start..ids.len() };
            last_text = &block[at..][..record.stack.len()];
            last_start = ids.len();
            self.splitter.push_frames(record.stack, previous, ids);
            batch.stacks.end_stack();
            batch.weights.extend_from_slice(record.weights);
            batch.lines.push(line);
            ControlFlow::Continue(())
        });
        self.splitter.names_since(known).for_each(|name| _ = batch.stacks.new_names.push(name));
        line_count
    }
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let records = Records { shape: Shape::of(&mut input, options.columns)?, lenient: options.lenient };
    let mut columns = records.shape.columns().clone();
    if let Some(period) = stated_period(input.peek_lines(HEAD)?.0).filter(|_| columns.count() == 1) {
        columns.set_period(0, period);
    }
    sink.begin(&columns)?;
    let mut translator = Translator::default();
    let mut skipped = Skipped::default();
    let needs_facts = sink.needs().has(Facts::FUNCTION | Facts::SOURCE | Facts::KIND);
    let mut facts = needs_facts.then(|| FactReader::new(sink, columns.count(), input.pace().live));
    let new_worker = || Worker { records: records.clone(), splitter: Splitter::default() };
    workers::run(&mut input, Cut::AnyLine, OnHole::Keep, new_worker, |batch, from| {
        translator.translate(from.parser, &mut batch.stacks, |name| match &mut facts {
            Some(facts) => facts.name(name),
            None => sink.frame(Frame { spelling: Some(name), ..Frame::default() }),
        });
        if facts.is_none() {
            sink.expect(&mut batch.stacks.stacks());
        }
        let rows = batch.stacks.stacks().zip(batch.weights.chunks_exact(columns.count()));
        for ((stack, weights), line) in rows.zip(batch.lines.drain(..)) {
            let outcome = match &mut facts {
                Some(facts) => facts.sample(stack, weights, sink),
                None => sink.sample(&Sample::new(stack, weights)),
            };
            outcome.map_err(|error| error.at_line(from.lines_before + line))?;
        }
        batch.stacks.clear();
        batch.weights.clear();
        skipped.absorb(&mut batch.skipped, from.lines_before, !options.lenient)?;
        Ok(ControlFlow::Continue(()))
    })?;
    skipped.show(input.name(), input.report());
    facts.map_or(Ok(()), |mut facts| facts.release(sink))
}

/// The microseconds between samples, from the comments that open Austin's profiles of time.
fn stated_period(head: &[u8]) -> Option<Weight> {
    let value = |key: &[u8]| {
        lines(head).take_while(|line| line.starts_with(b"# ")).find_map(|line| line.strip_prefix(key))
    };
    let is_time = matches!(value(b"# mode: ")?, b"wall" | b"cpu");
    text::number(value(b"# interval: ")?, 10).filter(|_| is_time).map(Weight::from)
}
