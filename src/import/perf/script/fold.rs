//! Folds perf's text on all cores.

use std::ops::ControlFlow;

use super::dialect::Dialect;
use super::frame::Frame;
use super::header::Header;
use super::scan::{Visitor, scan};
use crate::error::Result;
use crate::folded::Weight;
use crate::import::Options;
use crate::import::batch::{StackBatch, Translator};
use crate::import::perf::events::{Events, Tally};
use crate::io::workers::{self, Parser};
use crate::io::{Cut, Input, Skipped};
use crate::model::{FrameId, Interner, Sink};

pub fn read(mut input: Input, options: &Options, sink: &mut Sink) -> Result<()> {
    let dialect = Dialect::of(&mut input)?;
    let mut events = Events::new(options);
    let (mut translator, mut skipped, mut event_ids) =
        (Translator::default(), Skipped::default(), Vec::new());
    let starts_record = |previous: &[u8], line: &[u8]| dialect.starts_record(previous, line);
    workers::run(
        &mut input,
        Cut::Between(&starts_record),
        || Worker::new(options, dialect),
        |batch, from| {
            skipped.absorb(&mut batch.skipped, from.lines_before, options.strict)?;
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
    stacks: StackBatch,
    samples: Vec<Sample>,
    events: Interner<u8>,
    skipped: Skipped,
}

struct Worker<'a> {
    options: &'a Options,
    dialect: Dialect,
    /// Each distinct site or task, by as much of it as decides its spelling.
    keys: Interner<u8>,
    /// Key `k` is spelled as the names from `first_name[k]` up to `first_name[k + 1]`.
    first_name: Vec<FrameId>,
    key: Vec<u8>,
}

impl<'a> Worker<'a> {
    fn new(options: &'a Options, dialect: Dialect) -> Self {
        Self { options, dialect, keys: Interner::default(), first_name: vec![0], key: Vec::new() }
    }
}

impl Parser for Worker<'_> {
    type Batch = Batch;

    fn parse(&mut self, block: &[u8], batch: &mut Batch) -> u64 {
        let (dialect, mut skipped) = (self.dialect, Skipped::default());
        let lines = scan(block, &dialect, &mut Folder { worker: self, batch }, &mut skipped);
        batch.skipped = skipped;
        lines
    }
}

struct Folder<'a, 'b> {
    worker: &'b mut Worker<'a>,
    batch: &'b mut Batch,
}

impl Folder<'_, '_> {
    /// Adds the frames of a key, leaf first. `spell` runs only the first time that the key is seen.
    #[inline]
    fn push(&mut self, key: usize, spell: impl FnOnce(&mut Interner<u8>)) {
        let (first_name, stacks) = (&mut self.worker.first_name, &mut self.batch.stacks);
        if key + 1 == first_name.len() {
            let before = stacks.new_names.len();
            spell(&mut stacks.new_names);
            first_name.push(first_name[key] + (stacks.new_names.len() - before) as FrameId);
        }
        stacks.frames.extend((first_name[key]..first_name[key + 1]).rev());
    }
}

impl Visitor for Folder<'_, '_> {
    #[inline]
    fn frame(&mut self, frame: Frame) {
        let Worker { options, dialect, keys, key, .. } = &mut *self.worker;
        let (options, site) = (*options, frame.site(dialect.libraries));
        let marks = options.perf.mark_kernel || options.perf.mark_jit || options.perf.mark_inlined;
        let id = if site.is_unknown() || marks || options.lines {
            // No symbol holds a line break, so these keys differ from all others.
            key.clear();
            key.extend([u8::from(site.inlined), u8::from(site.library.is_empty() && site.is_kernel())]);
            let address = if options.perf.addresses && site.is_unknown() { frame.address } else { b"" };
            for part in [site.symbol, site.library, address, if options.lines { site.source } else { b"" }] {
                key.extend_from_slice(part);
                key.push(b'\n');
            }
            keys.intern(key)
        } else {
            keys.intern(site.symbol)
        };
        self.push(id as usize, |names| site.spell(options, |name| _ = names.push(name)));
    }

    #[inline]
    fn sample(&mut self, header: &Header, line: u64) {
        let mut root = std::mem::take(&mut self.worker.key);
        root.clear();
        root.push(b'\n');
        if header.task.spell(self.worker.options, &mut root) {
            let id = self.worker.keys.intern(&root);
            self.push(id as usize, |names| _ = names.push(&root[1..]));
        }
        self.worker.key = root;
        let stacks = &mut self.batch.stacks;
        stacks.frames[stacks.ends.last().copied().unwrap_or(0)..].reverse();
        stacks.end_stack();
        let event = self.batch.events.intern(header.event);
        self.batch.samples.push(Sample { line, event, period: Weight::parse(header.period) });
    }
}
