//! Folded text into the sink, on all cores.

mod facts;
mod splitter;

use std::ops::ControlFlow;

use self::facts::FactReader;
use self::splitter::{PreviousStack, Splitter};
use crate::error::Result;
use crate::folded::{self, Shape};
use crate::import::support::{StackBatch, Translator};
use crate::import::{Format, Options};
use crate::io::workers::{self, Parser};
use crate::io::{Cut, HEAD, Input, Tolerance};
use crate::model::{Facts, Frame, Sample, SampleSink, Weight};

pub const FORMAT: Format = Format {
    name: "folded",
    title: "folded text",
    about: "these tools, py-spy, async-profiler, Austin and many more",
    recorded_by: "`py-spy record -f raw -o FILE -- PROGRAM`",
    measures: "its last column, or any other",
    provides: Facts::all_of(&[Facts::THREAD_AND_IDS, Facts::SOURCE]),
    read,
    ..Format::TEXT
};

struct FoldedWorker {
    shape: Shape,
    splitter: Splitter,
}

impl Parser for FoldedWorker {
    /// The stacks, and their weights row after row.
    type Batch = (StackBatch<()>, Vec<Weight>);

    const KEEPS_HOLES: bool = true;

    fn parse(
        &mut self,
        block: &[u8],
        (stacks, weights): &mut Self::Batch,
        tolerance: &mut Tolerance,
    ) -> Result<u64> {
        stacks.clear();
        weights.clear();
        let known = self.splitter.prepare(block);
        let mut last_text = &block[..0];
        let mut last_start = 0;
        let line_count = self.shape.walk(block, tolerance, |line, record, at| {
            let previous = PreviousStack { text: last_text, frames: last_start..stacks.frames.len() };
            last_text = &block[at..][..record.stack.len()];
            last_start = stacks.frames.len();
            self.splitter.push_frames(record.stack, previous, &mut stacks.frames);
            stacks.end_stack(line, ());
            weights.extend_from_slice(record.weights);
            Ok(())
        });
        // A name is all there is to a frame here, so it needs no fuller description.
        self.splitter.names_since(known).for_each(|name| _ = stacks.texts.push(name));
        line_count
    }
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let shape = Shape::of(&mut input, options.columns)?;
    let mut columns = shape.columns().clone();
    let run = folded::read_notes(input.peek_lines(HEAD)?.0, &mut columns);
    sink.begin(&columns)?;
    sink.run(run);
    let mut translator = Translator::default();
    let tolerance = options.tolerance(&input);
    let needs_facts = sink.needs().has(Facts::FUNCTION | Facts::SOURCE | Facts::KIND | Facts::THREAD_AND_IDS);
    let mut facts = needs_facts.then(|| FactReader::new(sink, columns.count(), input.pace().live));
    let new_worker = || FoldedWorker { shape: shape.clone(), splitter: Splitter::default() };
    workers::run(&mut input, Cut::AnyLine, tolerance, new_worker, |(stacks, weights), from| {
        let ids = translator.ids(from);
        ids.extend(stacks.texts.iter().map(|name| match &mut facts {
            Some(facts) => facts.name(name),
            None => sink.frame(Frame { spelling: Some(name), ..Frame::default() }),
        }));
        stacks.translate(ids);
        if facts.is_none() {
            sink.expect(&mut stacks.records(from).map(|(.., stack)| stack));
        }
        for ((line, (), stack), weights) in stacks.records(from).zip(weights.chunks_exact(columns.count())) {
            let outcome = match &mut facts {
                Some(facts) => facts.sample(stack, weights, sink),
                None => sink.sample(&Sample::new(stack, weights)),
            };
            outcome.map_err(|error| error.at_line(line))?;
        }
        Ok(ControlFlow::Continue(()))
    })?;

    facts.map_or(Ok(()), |mut facts| facts.release(sink))
}
