//! Folded text into the sink, on all cores.

use std::ops::ControlFlow;

use super::splitter::Splitter;
use super::support::batch::{StackBatch, Translator};
use super::{Format, Kind, Options};
use crate::error::Result;
use crate::folded::{Record, Shape};
use crate::io::workers::{self, Parser};
use crate::io::{Cut, Input, Skipped, lines};
use crate::model::{Origin, Sink, Weight};

pub const FORMAT: Format =
    Format { name: "folded", title: "folded text", kind: Kind::Text, claims: |_| false, read };

/// Walks the records of blocks, setting malformed lines aside.
#[derive(Clone)]
pub struct Records {
    pub shape: Shape,
    pub lenient: bool,
}

impl Records {
    /// Calls `each` with each stack's line number, record and offset, and returns the number of lines.
    /// Unless lenient, it stops at the first malformed line.
    #[inline]
    pub fn walk(
        &mut self,
        block: &[u8],
        skipped: &mut Skipped,
        mut each: impl FnMut(u64, Record, usize) -> ControlFlow<()>,
    ) -> u64 {
        let mut number = 0;
        for line in lines(block) {
            number += 1;
            let at = line.as_ptr().addr() - block.as_ptr().addr();
            match self.shape.parse(line) {
                Ok(Some(record)) if each(number, record, at).is_break() => break,
                Ok(_) => {}
                Err(error) if Shape::changes_columns(line) => {
                    skipped.push_fatal(number, error);
                    break;
                }
                Err(error) => {
                    skipped.push(number, || error);
                    if !self.lenient {
                        break;
                    }
                }
            }
        }
        number
    }
}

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

fn read(mut input: Input, options: &Options, sink: &mut Sink) -> Result<()> {
    let records = Records { shape: Shape::of(&mut input, options.columns)?, lenient: options.lenient };
    let columns = records.shape.columns();
    sink.begin(columns, Origin::Folded)?;
    let (mut translator, mut skipped) = (Translator::default(), Skipped::default());
    let new_worker = || Worker { records: records.clone(), names: Splitter::default() };
    workers::run(&mut input, Cut::AnyLine, new_worker, |batch, from| {
        translator.translate(from.parser, &mut batch.stacks, |name| sink.verbatim_frame(name));
        sink.expect(batch.stacks.stacks());
        let rows = batch.stacks.stacks().zip(batch.weights.chunks_exact(columns.count()));
        for ((stack, weights), line) in rows.zip(batch.lines.drain(..)) {
            sink.add(stack, weights).map_err(|error| error.at_line(from.lines_before + line))?;
        }
        batch.stacks.clear();
        batch.weights.clear();
        skipped.absorb(&mut batch.skipped, from.lines_before, !options.lenient)?;
        Ok(ControlFlow::Continue(()))
    })?;
    skipped.show(input.name(), input.report());
    Ok(())
}
