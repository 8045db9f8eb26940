//! Folded text into the sink, on all cores.

mod splitter;

use std::ops::ControlFlow;

use self::splitter::Splitter;
use super::format::Format;
use super::options::Options;
use super::support::batch::{StackBatch, Translator};
use crate::error::Result;
use crate::folded::{self, Records, Shape};
use crate::io::workers::{self, Parser};
use crate::io::{Cut, Input, Skipped};
use crate::model::{Facts, Frame, Origin, Sample, SampleSink, Weight};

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
    names: Splitter,
}

impl Parser for Worker {
    type Batch = Batch;

    fn parse(&mut self, block: &[u8], batch: &mut Batch) -> u64 {
        let known = self.names.prepare(block);
        let (mut last_text, mut last_start) = (&block[..0], batch.stacks.frames.len());
        let lines = self.records.walk(block, &mut batch.skipped, |line, record, at| {
            let ids = &mut batch.stacks.frames;
            let last = (last_text, last_start..ids.len());
            (last_text, last_start) = (&block[at..][..record.stack.len()], ids.len());
            self.names.push_frames(record.stack, last, ids);
            batch.stacks.end_stack();
            batch.weights.extend_from_slice(record.weights);
            batch.lines.push(line);
            ControlFlow::Continue(())
        });
        self.names.since(known).for_each(|name| _ = batch.stacks.new_names.push(name));
        lines
    }
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let records = Records { shape: Shape::of(&mut input, options.columns)?, lenient: options.lenient };
    let columns = records.shape.columns();
    sink.begin(columns, Origin::Folded)?;
    let mut translator = Translator::default();
    let mut skipped = Skipped::default();
    let needs_facts = sink.needs().has(Facts::FUNCTION | Facts::SOURCE | Facts::KIND);
    let new_worker = || Worker { records: records.clone(), names: Splitter::default() };
    workers::run(&mut input, Cut::AnyLine, new_worker, |batch, from| {
        translator.translate(from.parser, &mut batch.stacks, |name| {
            sink.frame(if needs_facts {
                folded::parse_frame(name)
            } else {
                Frame { spelling: Some(name), ..Frame::default() }
            })
        });
        sink.expect(&mut batch.stacks.stacks());
        let rows = batch.stacks.stacks().zip(batch.weights.chunks_exact(columns.count()));
        for ((stack, weights), line) in rows.zip(batch.lines.drain(..)) {
            sink.sample(&Sample::new(stack, weights))
                .map_err(|error| error.at_line(from.lines_before + line))?;
        }
        batch.stacks.clear();
        batch.weights.clear();
        skipped.absorb(&mut batch.skipped, from.lines_before, !options.lenient)?;
        Ok(ControlFlow::Continue(()))
    })?;
    skipped.show(input.name(), input.report());
    Ok(())
}
