//! Reading many files that must stay apart, as parts of one table of stacks.

use std::ops::ControlFlow;
use std::path::Path;

use super::loader::{LoadedFile, Loader};
use crate::collect::{KeptColumns, Selection, Sum, Wanted};
use crate::error::Result;
use crate::folded::{self, KnownStacks, Shape, Spelling};
use crate::import::{self, Format};
use crate::io::workers::{self, Parser};
use crate::io::{Cut, HEAD, Input, Tolerance};
use crate::model::{
    Columns, Facts, Frame, Id, Interner, Merge, Part, PartBuilder, Profile, Row, Sample, Weight,
};

pub struct PartReader<'a> {
    loader: &'a Loader,
    wanted: Wanted,
    known: KnownStacks,
    builder: PartBuilder,
}

pub enum ReadFile {
    Part(Box<Part>),
    /// A file whose frames have more to them than their text.
    Whole(Box<LoadedFile>),
}

/// Takes the wanted weights off the lines, and leaves the stacks as text.
struct RecordWorker<'a> {
    shape: Shape,
    kept: &'a KeptColumns,
    weights: Vec<Weight>,
}

#[derive(Default)]
struct Records {
    /// Whether the block had any, also among those that are left out.
    has_any: bool,
    lines: Vec<u64>,
    stacks: Interner<u8>,
    weights: Vec<Weight>,
}

impl Parser for RecordWorker<'_> {
    type Batch = Records;

    const KEEPS_HOLES: bool = true;

    fn parse(&mut self, block: &[u8], records: &mut Records, tolerance: &mut Tolerance) -> Result<u64> {
        records.has_any = false;
        records.lines.clear();
        records.stacks.clear();
        records.weights.clear();
        self.shape.walk(block, tolerance, |line, record, _| {
            records.has_any = true;
            if self.kept.apply(record.weights, &mut self.weights) {
                records.lines.push(line);
                records.stacks.push(record.stack);
                records.weights.extend(self.weights.iter().copied());
            }
            Ok(())
        })
    }
}

impl<'a> PartReader<'a> {
    pub fn new(loader: &'a Loader, wanted: Wanted) -> Self {
        Self { loader, wanted, known: KnownStacks::default(), builder: PartBuilder::default() }
    }

    /// Folded text becomes a part. Any other file is loaded as by [`Loader::load_alone`].
    pub fn read(&mut self, path: &Path) -> Result<ReadFile> {
        let (loader, wanted) = (self.loader, self.wanted);
        let mut read = ReadFile::Part(Box::default());
        loader.with_format(loader.open(path)?, |input, format| {
            read = if loader.takes_text_as_it_is(format) && wanted.root.is_none() {
                ReadFile::Part(Box::new(self.read_folded(input, format)?))
            } else {
                ReadFile::Whole(Box::new(loader.load_as(input, format, wanted)?))
            };
            Ok(())
        })?;
        Ok(read)
    }

    /// Like [`PartReader::read`], for a tool that wants only the names of frames.
    pub fn read_part(&mut self, path: &Path) -> Result<Part> {
        match self.read(path)? {
            ReadFile::Part(part) => Ok(*part),
            ReadFile::Whole(loaded) => self.part_of(&loaded.profile, folded::push_stack),
        }
    }

    /// Like [`PartReader::read_part`], with one more frame at the root of each stack.
    pub fn read_under_root(&mut self, path: &Path, root: &[u8]) -> Result<Part> {
        let profile = self.loader.load(&[path.to_owned()], self.wanted)?;
        self.part_of(&profile, |profile, row, text| folded::push_stack_under(root, profile, row, text))
    }

    fn part_of(
        &mut self,
        profile: &Profile,
        push_stack: impl Fn(&Profile, Row, &mut Vec<u8>),
    ) -> Result<Part> {
        let mut text = Vec::new();
        for row in profile.rows() {
            text.clear();
            push_stack(profile, row, &mut text);
            self.builder.add(self.known.row(&text), profile.stacks.weights(row))?;
        }
        Ok(self.builder.finish(profile.columns().clone(), profile.run.clone()))
    }

    fn read_folded(&mut self, mut input: Input, format: &Format) -> Result<Part> {
        let Loader { options, selection, .. } = self.loader;
        self.loader.check_format(format, self.wanted.required)?;
        let shape = Shape::of(&mut input, options.columns)?;
        let mut columns = shape.columns().clone();
        let run = folded::read_notes(input.peek_lines(HEAD)?.0, &mut columns);
        let kept = self.wanted.columns_of(&columns, selection)?;
        let tolerance = options.tolerance(&input);
        let new_worker = || RecordWorker { shape: shape.clone(), kept: &kept, weights: Vec::new() };
        let mut has_records = false;
        workers::run(&mut input, Cut::AnyLine, tolerance, new_worker, |records, from| {
            has_records |= records.has_any;
            let weights = records.weights.chunks_exact(kept.columns.count());
            for ((row, weights), line) in
                self.known.rows(&records.stacks).into_iter().zip(weights).zip(&records.lines)
            {
                self.builder.add(row, weights).map_err(|error| error.at_line(from.lines_before + line))?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if has_records { Ok(self.builder.finish(kept.columns, run)) } else { Err(import::no_samples(format)) }
    }

    /// The sum of two parts with as many columns.
    pub fn add_up(&mut self, first: &Part, second: &Part) -> Result<Part> {
        self.builder.add_part(first)?;
        self.builder.add_part(second)?;
        Ok(self.builder.finish(first.columns.clone(), first.run.clone().plus(second.run.clone())))
    }

    /// The profile whose rows the parts refer to. Its frames have the wanted facts, for which the names of all files
    /// vote on one spelling.
    pub fn finish(self) -> Result<Profile> {
        let Self { loader, wanted, known, .. } = self;
        let names = known.into_profile();
        if wanted.facts == Facts::NONE || names.is_empty() {
            return Ok(names);
        }
        let loader = Loader { selection: Selection::default(), ..loader.clone() };
        let wanted = Wanted { merge: Merge::Nothing, facts: wanted.facts | wanted.facts_if_stored, ..wanted };
        let mut collector = loader.collector(wanted, Sum);
        loader.select("the input", import::FOLDED, &mut collector, |sink| {
            sink.begin(&Columns::default())?;
            let (spelling, tells_ids) =
                (Spelling::of(names.catalog.names()), sink.needs().has(Facts::ID_FRAMES));
            let frame =
                |name| Frame { is_id: tells_ids && spelling.is_id(name), ..spelling.parse_frame(name) };
            let frames = Vec::from_iter(names.catalog.names().map(|name| sink.frame(frame(name))));
            let mut stack = Vec::new();
            names.stacks.iter().try_for_each(|(names, _)| {
                stack.clear();
                stack.extend(names.iter().map(|name| frames[name.index()]));
                sink.sample(&Sample::new(&stack, &[Weight::ONE]))
            })
        })?;
        Ok(collector.finish().0)
    }
}
