//! From sampled and evented profiles to samples.

use std::fmt::Display;

use super::file::{File, Profile};
use super::layout::{Layout, MAX_COLUMNS};
use crate::error::{Error, Result};
use crate::import::support::forest::{Forest, NodeId};
use crate::import::support::json::JsonImport;
use crate::import::support::self_time::SelfTime;
use crate::import::support::time_order::{TimeOrder, Timed, nanoseconds};
use crate::model::{Facts, FrameId, Nanoseconds, Row, Sample, SampleSink, ThreadId, Weight};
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
    /// Whether the sink needs samples in time order. If not, profiles follow each other as in the file.
    needs_order: bool,
    /// The earliest time, if that is negative, and else zero.
    origin: Weight,
    forest: Forest,
    order: TimeOrder<Key, MAX_COLUMNS>,
    stack: Vec<FrameId>,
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
            needs_order: import.sink.needs().has(Facts::ORDER),
            origin: file.profiles.iter().filter_map(start).fold(Weight::ZERO, Weight::min),
            forest: Forest::default(),
            stack: Vec::new(),
            order: TimeOrder::new(import.sink.merge()),
        }
    }

    /// Call [`Samples::flush`] after the last profile.
    pub fn add_profile(&mut self, import: &mut JsonImport, track: &Track) -> Result<()> {
        if track.profile.events.is_empty() {
            return self.add_sampled(import, track);
        }
        self.add_evented(&import.json, track)?;
        if self.needs_order { Ok(()) } else { self.flush(import) }
    }

    /// Each sample starts where the one before it ends.
    fn add_sampled(&mut self, import: &mut JsonImport, track: &Track) -> Result<()> {
        let profile = track.profile;
        let mut now = profile.start.unwrap_or(Weight::ZERO);
        // In a file of ours, a sample is a line of folded text and its weight says nothing of when it was taken.
        let has_times = profile.unit.nanoseconds().is_some() && !self.file.is_ours;
        for (at, (&stack, &weight)) in profile.samples.iter().zip(&profile.weights).enumerate() {
            if let Some(frame) = self.file.stacks.get(stack).iter().copied().max() {
                self.frame(frame).map_err(|cause| track.misfit(&import.json, "samples", at, cause))?;
            }
            if self.needs_order {
                self.add(track, Stack::Listed(stack), has_times.then_some(now), weight)?;
                now += weight.max(Weight::ZERO);
            } else {
                let weights = self.layout.weights(profile.unit, weight)?;
                self.report(import.sink, Stack::Listed(stack), track.thread, None, &weights)?;
            }
        }
        Ok(())
    }

    /// The time between two events belongs to the frames that are open. Where none is, nothing ran.
    fn add_evented(&mut self, json: &Reader, track: &Track) -> Result<()> {
        let events = &track.profile.events;
        let misfit = |at: usize, cause: &str| track.misfit(json, "events", at, cause);
        let mut thread = SelfTime::new(events[0].at);
        let mut first_early_close = None;
        for (at, event) in events.iter().enumerate() {
            let frame = self.frame(event.frame).map_err(|cause| misfit(at, &cause))?;
            if event.at < thread.now() {
                return Err(misfit(at, "goes back in time"));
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
                return Err(misfit(early, "closes a frame that is not the innermost open one"));
            }
        }
        if thread.has_open_frames() {
            return Err(misfit(events.len() - 1, "is the last, but leaves a frame open"));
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

    /// Reports the samples that are held.
    pub fn flush(&mut self, import: &mut JsonImport) -> Result<()> {
        let samples = self.order.take()?;
        let nodes = samples.iter().filter_map(|sample| match sample.key.stack {
            Stack::Open(node) => Some(node),
            Stack::Listed(_) => None,
        });
        import.spend(self.forest.spelled_size(nodes, import.sink))?;
        for Timed { key, time, weights, .. } in &samples {
            self.report(import.sink, key.stack, key.thread, time.filter(|_| key.has_time), weights)?;
        }
        self.forest = Forest::default();
        Ok(())
    }

    #[inline]
    fn report(
        &mut self,
        sink: &mut dyn SampleSink,
        stack: Stack,
        thread: ThreadId,
        time: Option<Nanoseconds>,
        weights: &[Weight],
    ) -> Result<()> {
        match stack {
            Stack::Open(node) => self.forest.spell(node, &mut self.stack),
            Stack::Listed(row) => {
                self.stack.clear();
                self.stack.extend(self.file.stacks.get(row).iter().map(|&index| self.frames[index as usize]));
            }
        }
        let weights = &weights[..self.layout.columns.count()];
        sink.sample(&Sample { time, thread: Some(thread), ..Sample::new(&self.stack, weights) })
    }
}

impl Track<'_> {
    fn misfit(&self, json: &Reader, list: &str, at: usize, cause: impl Display) -> Error {
        json.text.misfit(format_args!("profiles[{}].{list}[{at}] {cause}", self.index))
    }
}
