//! The part of the payload that only the page needs: source lines, threads and times, and verdicts.

use std::borrow::Cow;

use serde::Serialize;

use super::names::NameTable;
use super::stacks::Number;
use super::verdicts::Verdicts;
use crate::export::flame::subject::{Slicing, Subject};
use crate::model::{Id, Interner, Nanoseconds, Profile, Role, Row, Thread};
use crate::sys::hash::HashMap;
use crate::sys::text::printable;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageFacts<'a> {
    sources: Option<Sources>,
    thread_roots: Vec<u32>,
    slices: Option<Slices<'a>>,
    comparison: Option<Verdicts>,
    pipeline: &'a [Vec<String>],
    during: Option<During>,
}

#[derive(Serialize)]
struct During {
    from: Nanoseconds,
    to: Option<Nanoseconds>,
}

/// The arrays but `files` have an entry for each frame of the name table.
#[derive(Default, Serialize)]
struct Sources {
    name: Vec<u32>,
    function: Vec<u32>,
    file: Vec<u32>,
    line: Vec<u64>,
    files: Vec<String>,
}

/// The arrays but `threads` have an entry for each slice.
#[derive(Serialize)]
struct Slices<'a> {
    resolution: Option<Nanoseconds>,
    threads: Vec<NamedThread<'a>>,
    stack: Vec<u32>,
    thread: Vec<usize>,
    /// -1 for a sample without a time, which no range holds.
    bucket: Vec<i64>,
    weights: Vec<Vec<Number>>,
}

#[derive(Serialize)]
struct NamedThread<'a> {
    name: Option<Cow<'a, str>>,
    tid: Option<i64>,
}

impl<'a> PageFacts<'a> {
    /// `rows` are the profile's in the order of the payload's stacks.
    pub fn of(subject: &'a Subject, table: &NameTable, rows: &[Row]) -> Self {
        let is_thread = |frame: &&_| table.catalog.role(**frame) == Role::Thread;
        Self {
            sources: table.knows_lines().then(|| Sources::of(table)),
            thread_roots: table
                .frames
                .iter()
                .filter(is_thread)
                .map(|&frame| table.name_number(frame))
                .collect(),
            slices: subject.slicing.as_ref().map(|slicing| Slices::of(slicing, &subject.profile, rows)),
            comparison: subject.is_diff().then(|| Verdicts::of(subject, table)),
            pipeline: &subject.pipeline,
            during: subject.during.map(|range| During { from: range.start, to: range.end }),
        }
    }
}

impl Sources {
    fn of(table: &NameTable) -> Self {
        let mut functions = Interner::<u8>::default();
        let mut files = Interner::<u8>::default();
        let mut sources = Self::default();
        for &frame in &table.frames {
            let source = table.catalog.frame(frame).source;
            sources.name.push(table.name_number(frame));
            sources.function.push(functions.intern(table.catalog.function_name(frame)));
            sources.file.push(files.intern(source.map_or(b"", |source| source.file)));
            sources.line.push(source.map_or(0, |source| source.line));
        }
        sources.files = files.iter().map(|file| printable(file).into()).collect();
        sources
    }
}

impl<'a> Slices<'a> {
    fn of(slicing: &Slicing, profile: &'a Profile, rows: &[Row]) -> Self {
        let Slicing { resolution, slices, weights } = slicing;
        let mut place_of_row = vec![0; rows.len()];
        (0..).zip(rows).for_each(|(place, row)| place_of_row[row.index()] = place);

        let mut threads = Vec::new();
        let mut place_of_thread = HashMap::default();
        let thread_places = slices.iter().map(|slice| {
            *place_of_thread.entry(slice.thread).or_insert_with(|| {
                let thread = slice.thread.map_or(Thread::default(), |thread| profile.catalog.thread(thread));
                threads.push(NamedThread { name: thread.name.map(printable), tid: thread.tid });
                threads.len() - 1
            })
        });
        let thread = thread_places.collect();

        let columns = profile.columns().count();
        let weights_in = |column| weights.iter().skip(column).step_by(columns).copied().map(Number).collect();
        Self {
            resolution: slices.iter().any(|slice| slice.interval.is_some()).then_some(*resolution),
            threads,
            stack: slices.iter().map(|slice| place_of_row[slice.row.index()]).collect(),
            thread,
            bucket: slices
                .iter()
                .map(|slice| slice.interval.map_or(-1, |interval| interval as i64))
                .collect(),
            weights: (0..columns).map(weights_in).collect(),
        }
    }
}
