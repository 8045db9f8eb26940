//! From sampled and evented profiles to samples.

use std::fmt::Display;

use super::file::{File, Profile};
use super::layout::{Layout, MAX_COLUMNS};
use crate::error::{Error, Result};
use crate::import::support::forest::{Forest, NodeId};
use crate::import::support::json::JsonImport;
use crate::import::support::self_time::SelfTime;
use crate::import::support::time_order::{TimeOrder, nanoseconds};
use crate::model::{Facts, FrameId, Id, Row, Sample, ThreadId, Weight};
use crate::wire::json::Reader;

/// Events whose unit is not a time still have an order, and may have fractions. They are ordered as milliseconds.
const UNTIMED_STEP: u64 = 1_000_000;

/// A profile, with its place in the file and its thread.
pub struct Track<'a> {
    pub index: usize,
    pub profile: &'a Profile,
    pub thread: ThreadId,
}

/// Gathers the samples of all of a file's profiles.
pub struct Samples<'a> {
    file: &'a File,
    layout: &'a Layout,
    /// By index in the file.
    frames: Vec<FrameId>,
    /// By listed stack, its highest index of a frame.
    highest_frames: Vec<Option<u32>>,
    /// Without it, profiles follow each other as in the file.
    needs_order: bool,
    /// The earliest time, if that is negative, and else zero.
    origin: Weight,
    forest: Forest,
    order: TimeOrder<Key, MAX_COLUMNS>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    stack: Stack,
    thread: ThreadId,
    has_time: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stack {
    /// Of a sampled profile.
    Listed(Row),
    /// Of an evented one.
    Open(NodeId),
}

impl<'a> Samples<'a> {
    pub fn new(import: &JsonImport, file: &'a File, layout: &'a Layout, frames: Vec<FrameId>) -> Self {
        let start = |profile: &Profile| profile.events.first().map(|event| event.at).or(profile.start);
        Self {
            file,
            layout,
            frames,
            highest_frames: file.stacks.iter().map(|stack| stack.iter().copied().max()).collect(),
            needs_order: import.sink.needs().has(Facts::ORDER),
            origin: file.profiles.iter().filter_map(start).fold(Weight::ZERO, Weight::min),
            forest: Forest::default(),
            order: TimeOrder::new(import.sink.merge()),
        }
    }

    pub fn add_profile(&mut self, json: &Reader, track: &Track) -> Result<()> {
        if track.profile.events.is_empty() {
            self.add_sampled(json, track)
        } else {
            self.add_evented(json, track)
        }
    }

    /// Each sample starts where the one before it ends.
    fn add_sampled(&mut self, json: &Reader, track: &Track) -> Result<()> {
        let profile = track.profile;
        let mut now = profile.start.unwrap_or(Weight::ZERO);
        // In a file of ours, a sample is a line of folded text and its weight says nothing of when it was taken.
        let has_times = profile.unit.nanoseconds().is_some() && !self.file.is_ours;
        for (at, (&stack, &weight)) in profile.samples.iter().zip(&profile.weights).enumerate() {
            if let Some(frame) = self.highest_frames[stack.index()] {
                self.frame(frame).map_err(|cause| track.flaw(json, "samples", at, cause))?;
            }
            self.add(track, Stack::Listed(stack), has_times.then_some(now), weight)?;
            now += weight.max(Weight::ZERO);
        }
        Ok(())
    }

    /// The time between two events belongs to the frames that are open. Where none is, nothing ran.
    fn add_evented(&mut self, json: &Reader, track: &Track) -> Result<()> {
        let events = &track.profile.events;
        let flaw = |at: usize, cause: &str| track.flaw(json, "events", at, cause);
        let mut thread = SelfTime::new(events[0].at);
        let mut first_early_close = None;
        for (at, event) in events.iter().enumerate() {
            let frame = self.frame(event.frame).map_err(|cause| flaw(at, &cause))?;
            if event.at < thread.now() {
                return Err(flaw(at, "goes back in time"));
            }
            if let Some(slice) = thread.advance(&self.forest, event.at) {
                let length = slice.end.minus(slice.start);
                self.add(track, Stack::Open(slice.stack), Some(slice.start), length)?;
            }
            if event.opens {
                thread.open(&mut self.forest, frame);
            } else if !thread.close(&self.forest, frame) {
                first_early_close.get_or_insert(at);
            }
            let ends_instant = events.get(at + 1).is_none_or(|next| next.at != event.at);
            if let Some(early) = first_early_close.take_if(|_| ends_instant)
                && !thread.settle(&mut self.forest)
            {
                return Err(flaw(early, "closes a frame that is not the innermost open one"));
            }
        }
        if thread.has_open_frames() {
            return Err(flaw(events.len() - 1, "is the last, but leaves a frame open"));
        }
        Ok(())
    }

    #[inline]
    fn frame(&self, index: u32) -> Result<FrameId, String> {
        self.frames
            .get(index as usize)
            .copied()
            .ok_or_else(|| format!("has frame {index}, which does not exist"))
    }

    #[inline]
    fn add(&mut self, track: &Track, stack: Stack, start: Option<Weight>, weight: Weight) -> Result<()> {
        let unit = track.profile.unit;
        let elapsed = start.filter(|_| self.needs_order).map(|start| start.minus(self.origin));
        let time = elapsed.map(|elapsed| nanoseconds(elapsed, unit.nanoseconds().unwrap_or(UNTIMED_STEP)));
        let key = Key { stack, thread: track.thread, has_time: unit.nanoseconds().is_some() };
        self.order.add(key, time, self.layout.weights(unit, weight)?)
    }

    pub fn report(mut self, import: &mut JsonImport) -> Result<()> {
        let samples = self.order.take()?;
        let nodes = samples.iter().filter_map(|sample| match sample.key.stack {
            Stack::Open(node) => Some(node),
            Stack::Listed(_) => None,
        });
        import.spend(self.forest.spelled_size(nodes, import.sink))?;
        let mut stack = Vec::new();
        for sample in &samples {
            match sample.key.stack {
                Stack::Open(node) => self.forest.spell(node, &mut stack),
                Stack::Listed(row) => {
                    stack.clear();
                    stack.extend(self.file.stacks.get(row).iter().map(|&index| self.frames[index as usize]));
                }
            }
            import.sink.sample(&Sample {
                time: sample.time.filter(|_| sample.key.has_time),
                thread: Some(sample.key.thread),
                ..Sample::new(&stack, &sample.weights[..self.layout.columns.count()])
            })?;
        }
        Ok(())
    }
}

impl Track<'_> {
    fn flaw(&self, json: &Reader, list: &str, at: usize, cause: impl Display) -> Error {
        json.text.flaw(format_args!("profiles[{}].{list}[{at}] {cause}", self.index))
    }
}
