//! From sampled and evented profiles to samples.

use std::fmt::Display;

use super::file::{SpeedscopeFile, SpeedscopeProfile, TIME_UNITS, ValueUnit};
use crate::error::{Error, Result};
use crate::import::support::json::JsonImport;
use crate::import::support::{ENTRY, Forest, NodeId, SelfTime, TimeOrder, Timed, nanoseconds};
use crate::model::{Columns, Facts, FrameId, Nanoseconds, Row, Sample, SampleSink, ThreadId, Weight};
use crate::wire::json::JsonReader;

/// Events whose unit is not a time still have an order, and may have fractions. They are ordered as milliseconds.
const UNTIMED_STEP: u64 = 1_000_000;

/// A profile, with its place in the file and its thread.
pub struct ThreadProfile<'a> {
    pub index: usize,
    pub profile: &'a SpeedscopeProfile,
    pub thread: ThreadId,
}

/// Gathers the samples of all of a file's profiles.
pub struct SpeedscopeSamples<'a> {
    file: &'a SpeedscopeFile,
    layout: &'a ColumnLayout,
    /// By index in the file.
    frames: Vec<FrameId>,
    /// Whether the sink needs samples in time order. If not, profiles follow each other as in the file.
    needs_order: bool,
    /// The earliest time, if that is negative, and else zero.
    origin: Weight,
    forest: Forest,
    order: TimeOrder<SampleKey, MAX_COLUMNS>,
    stack: Vec<FrameId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SampleKey {
    stack: StackSource,
    thread: ThreadId,
    has_time: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum StackSource {
    /// Of a sampled profile.
    Listed(Row),
    /// Of an evented one.
    Open(NodeId),
}

impl<'a> SpeedscopeSamples<'a> {
    pub fn new(
        import: &JsonImport,
        file: &'a SpeedscopeFile,
        layout: &'a ColumnLayout,
        frames: Vec<FrameId>,
    ) -> Self {
        let start =
            |profile: &SpeedscopeProfile| profile.events.first().map(|event| event.at).or(profile.start);
        Self {
            file,
            layout,
            frames,
            needs_order: import.sink.needs().has(Facts::ORDER | Facts::DURATION),
            origin: file.profiles.iter().filter_map(start).fold(Weight::ZERO, Weight::min),
            forest: Forest::default(),
            stack: Vec::new(),
            order: TimeOrder::new(import.sink.merge()),
        }
    }

    /// Call [`SpeedscopeSamples::flush`] after the last profile.
    pub fn add_profile(&mut self, import: &mut JsonImport, track: &ThreadProfile) -> Result<()> {
        if track.profile.events.is_empty() {
            return self.add_sampled(import, track);
        }
        self.add_evented(import, track)?;
        if self.needs_order { Ok(()) } else { self.flush(import) }
    }

    /// Each sample starts where the one before it ends.
    fn add_sampled(&mut self, import: &mut JsonImport, track: &ThreadProfile) -> Result<()> {
        let profile = track.profile;
        let mut now = profile.start.unwrap_or(Weight::ZERO);
        // In a file of ours, a sample is a line of folded text and its weight says nothing of when it was taken.
        let has_times = profile.unit.nanoseconds().is_some() && !self.file.is_ours;
        for (at, (&stack, &weight)) in profile.samples.iter().zip(&profile.weights).enumerate() {
            if let Some(frame) = self.file.stacks.get(stack).iter().copied().max() {
                self.frame(frame).map_err(|cause| track.misfit(&import.json, "samples", at, cause))?;
            }
            if self.needs_order {
                self.add(track, StackSource::Listed(stack), has_times.then_some(now), weight)?;
                now += weight.max(Weight::ZERO);
            } else {
                let weights = self.layout.weights(profile.unit, weight)?;
                self.report(import.sink, StackSource::Listed(stack), track.thread, None, &weights)?;
            }
        }
        Ok(())
    }

    /// The time between two events belongs to the frames that are open. Where none is, nothing ran.
    ///
    /// Under `--lenient` a frame may close while its callees stay open, which then hang from its caller.
    fn add_evented(&mut self, import: &mut JsonImport, track: &ThreadProfile) -> Result<()> {
        let events = &track.profile.events;
        let mut thread = SelfTime::new(events[0].at);
        let mut first_early_close = None;
        let mut flaws = 0;
        let mut tolerate = |import: &JsonImport, at: usize, cause: &str| {
            flaws += 1;
            let error = || track.misfit(&import.json, "events", at, cause);
            if flaws == 1 { import.tolerance.damage(error()) } else { Ok(()) }
        };
        for (at, event) in events.iter().enumerate() {
            let frame =
                self.frame(event.frame).map_err(|cause| track.misfit(&import.json, "events", at, cause))?;
            if event.at < thread.now() {
                tolerate(import, at, "goes back in time")?;
            }
            if let Some(slice) = thread.advance(&self.forest, event.at) {
                let length = slice.end.minus(slice.start);
                self.add(track, StackSource::Open(slice.stack), Some(slice.start), length)?;
            }
            if event.opens {
                thread.open(&mut self.forest, frame);
            } else if !thread.close(&self.forest, frame) {
                first_early_close.get_or_insert(at);
            }
            let ends_instant = events.get(at + 1).is_none_or(|next| next.at > thread.now());
            if let Some(early) = first_early_close.take_if(|_| ends_instant) {
                let depth = thread.depth(&self.forest);
                if !thread.settle(&mut self.forest) {
                    tolerate(import, early, "closes a frame that is not the innermost open one")?;
                    import.sink_and_expansion().1.spend(depth * ENTRY)?;
                }
            }
        }
        if thread.has_open_frames() {
            tolerate(import, events.len() - 1, "is the last, but leaves a frame open")?;
        }
        if flaws > 1 {
            import
                .tolerance
                .note(format_args!("profiles[{}] has {flaws} events that do not fit", track.index));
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
    fn add(
        &mut self,
        track: &ThreadProfile,
        stack: StackSource,
        start: Option<Weight>,
        weight: Weight,
    ) -> Result<()> {
        let unit = track.profile.unit;
        let elapsed = start.filter(|_| self.needs_order).map(|start| start.minus(self.origin));
        let time = elapsed.map(|elapsed| nanoseconds(elapsed, unit.nanoseconds().unwrap_or(UNTIMED_STEP)));
        let key = SampleKey { stack, thread: track.thread, has_time: unit.nanoseconds().is_some() };
        self.order.add(key, time, self.layout.weights(unit, weight)?)
    }

    /// Reports the samples that are held.
    pub fn flush(&mut self, import: &mut JsonImport) -> Result<()> {
        self.order.report_end(import.sink);
        let samples = self.order.take()?;
        let nodes = samples.iter().filter_map(|sample| match sample.key.stack {
            StackSource::Open(node) => Some(node),
            StackSource::Listed(_) => None,
        });
        let (sink, expansion) = import.sink_and_expansion();
        expansion.spend(self.forest.spelled_size(nodes, sink))?;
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
        stack: StackSource,
        thread: ThreadId,
        time: Option<Nanoseconds>,
        weights: &[Weight],
    ) -> Result<()> {
        match stack {
            StackSource::Open(node) => self.forest.spell(node, &mut self.stack),
            StackSource::Listed(row) => {
                self.stack.clear();
                self.stack.extend(self.file.stacks.get(row).iter().map(|&index| self.frames[index as usize]));
            }
        }
        let weights = &weights[..self.layout.columns.count()];
        sink.sample(&Sample { time, thread: Some(thread), ..Sample::new(&self.stack, weights) })
    }
}

impl ThreadProfile<'_> {
    fn misfit(&self, json: &JsonReader, list: &str, at: usize, cause: impl Display) -> Error {
        json.text.misfit(format_args!("profiles[{}].{list}[{at}] {cause}", self.index))
    }
}

/// A count of samples and a time, or one column for each kind of unit.
pub const MAX_COLUMNS: usize = 3;

/// The columns that a file's profiles fill. Times are brought to the finest unit among them. Time, bytes and plain
/// counts each get a column.
pub struct ColumnLayout {
    pub columns: Columns,
    /// The unit of each column, after the count of samples if there is one.
    units: Vec<ValueUnit>,
}

impl ColumnLayout {
    /// The columns for `profiles`, with that of `active` as the default.
    pub fn new(file: &SpeedscopeFile, profiles: &[&SpeedscopeProfile], active: &SpeedscopeProfile) -> Self {
        let mut units: Vec<ValueUnit> = profiles.iter().map(|profile| profile.unit).collect();
        units.sort();
        units.dedup_by_key(|unit| std::mem::discriminant(unit));
        // Only other tools' sampled profiles of time have one entry for each sample, and so get a column of counts.
        let is_counted = !file.is_ours
            && matches!(units[..], [ValueUnit::Time(_)])
            && profiles.iter().all(|profile| profile.events.is_empty());
        let own_name = Some(active.measure.as_deref().unwrap_or(&active.name))
            .filter(|name| file.is_ours && *name != b"profile");
        let column = |unit: &ValueUnit| match *unit {
            ValueUnit::Time(rank) => (own_name.unwrap_or(b"time"), TIME_UNITS[rank]),
            ValueUnit::Bytes => (own_name.unwrap_or(b"space"), "bytes"),
            ValueUnit::None => (own_name.unwrap_or(b"weight"), "count"),
        };
        let counts = is_counted.then_some((Columns::SAMPLES.as_bytes(), "count"));
        let columns = match units[..] {
            _ if file.only_counts => Columns::samples(),
            [ValueUnit::None] => Columns::unnamed(1),
            _ => Columns::named(counts.into_iter().chain(units.iter().map(column))),
        };
        let has_only_spans = profiles.iter().all(|profile| profile.samples.is_empty());
        let mut layout = Self { columns: if has_only_spans { columns.exact() } else { columns }, units };
        layout.columns.chosen = layout.first_unit_column() + layout.place(active.unit);
        layout
    }

    /// Whether there are profiles whose weights cannot be added up.
    pub fn mixes_units(&self) -> bool {
        self.units.len() > 1
    }

    /// The weights of a sample that has `weight` in `unit`.
    #[inline]
    pub fn weights(&self, unit: ValueUnit, weight: Weight) -> Result<[Weight; MAX_COLUMNS]> {
        let mut weights = [Weight::ZERO; MAX_COLUMNS];
        weights[..self.first_unit_column()].fill(Weight::ONE);
        let place = self.place(unit);
        weights[self.first_unit_column() + place] =
            match unit.nanoseconds().zip(self.units[place].nanoseconds()) {
                Some((size, finest)) if size > finest => weight.times((size / finest).into())?,
                _ => weight,
            };
        Ok(weights)
    }

    fn first_unit_column(&self) -> usize {
        self.columns.count() - self.units.len()
    }

    /// The place in `units` of the unit of the same kind as `unit`: a time, bytes or a count.
    fn place(&self, unit: ValueUnit) -> usize {
        self.units.iter().rposition(|&finest| finest <= unit).unwrap_or(0)
    }
}
