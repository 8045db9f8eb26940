//! Reads the maps of bpftrace or DTrace on all cores.

use std::ops::ControlFlow;

use super::entries::{Batch, Entries, ParseFrame};
use super::maps::Maps;
use crate::error::Result;
use crate::import::options::Options;
use crate::import::support::batch::Translator;
use crate::io::workers::{self, Parser};
use crate::io::{Cut, Input, OnHole, Skipped};
use crate::model::{Columns, FrameId, Id, SampleSink};

/// What differs between the tracers.
pub struct Tracer {
    /// Whether its maps have names.
    pub names_maps: bool,
    /// Whether a block may end between these lines without changing how either side is read.
    pub starts_entry: fn(previous: &[u8], line: &[u8]) -> bool,
    /// Reads a block of whole entries, and returns the number of its lines.
    pub parse_block: fn(&[u8], &mut Entries) -> Result<u64>,
    pub parse_frame: ParseFrame,
}

struct Worker {
    tracer: &'static Tracer,
    entries: Entries,
}

impl Parser for Worker {
    type Batch = Batch;

    fn parse(&mut self, block: &[u8], batch: &mut Batch) -> u64 {
        std::mem::swap(&mut self.entries.batch, batch);
        self.entries.start_block();
        let parsed = (self.tracer.parse_block)(block, &mut self.entries);
        std::mem::swap(&mut self.entries.batch, batch);
        parsed.map_err(|error| batch.fault = Some(error)).unwrap_or_default()
    }
}

pub fn read(
    tracer: &'static Tracer,
    mut input: Input,
    options: &Options,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    // A value may be a count, a time or a size; the text does not say.
    sink.begin(&Columns::unnamed(1))?;
    let needs = sink.needs();
    let mut maps = Maps::new(tracer.names_maps, sink.merge());
    let mut translator = Translator::<FrameId>::default();
    let mut skipped = Skipped::default();
    let new_worker = || Worker { tracer, entries: Entries::new(tracer.parse_frame, needs, options.lenient) };
    let on_hole = OnHole::unless_lenient(options.lenient);
    workers::run(&mut input, Cut::Between(&tracer.starts_entry), on_hole, new_worker, |batch, from| {
        skipped.absorb(&mut batch.skipped, from.lines_before, options.strict)?;
        let ids = translator.extend(from.parser, batch.new_frames.iter().map(|frame| sink.frame(frame)));
        batch.frames.iter_mut().for_each(|frame| *frame = ids[frame.index()]);
        let map_ids = Vec::from_iter(batch.map_names.iter().map(|name| maps.id(name)));
        let mut later_frames = batch.frames.as_slice();
        for mut entry in batch.entries.drain(..) {
            let stack;
            (stack, later_frames) = later_frames.split_at(entry.frame_count);
            entry.line += from.lines_before;
            maps.add(map_ids[entry.map.index()], entry, stack, sink)?;
        }
        batch.new_frames.clear();
        batch.frames.clear();
        batch.map_names.clear();
        match batch.fault.take() {
            Some(fault) => Err(fault.after_lines(from.lines_before)),
            None => Ok(ControlFlow::Continue(())),
        }
    })?;
    skipped.show(input.name(), input.report());
    maps.finish(sink)
}
