//! speedscope's own format, sampled and evented.
//!
//! A file's profiles, usually one for each thread, add up. Times are brought to the finest unit
//! among them; time, bytes and plain counts each get a column.

mod file;

use ahash::AHashMap;
use file::{File, Profile, TIME_UNITS, Unit};

use super::documents::Import;
use super::forest::{Forest, NONE};
use super::{located_frame, own_frame};
use crate::error::{Error, Result};
use crate::import::legacy::{FrameId, Sink};
use crate::model::{Columns, Origin, Weight};

pub fn read(import: &mut Import) -> Result<()> {
    let file = File::read(&mut import.json)?;
    let frames = frame_ids(import, &file);
    frames.iter().for_each(|&frame| import.expansion.admit(import.sink, frame));
    let mut kept = Vec::new();
    for (index, profile) in file.profiles.iter().enumerate() {
        let size = profile.weights.len() + profile.events.len() / 2;
        if import.options.legacy.thread.as_ref().is_some_and(|pattern| !pattern.is_match(&profile.name)) {
            (0..size).for_each(|_| import.sink.leave_out());
        } else if size > 0 || !profile.events.is_empty() {
            kept.push((index, profile));
        }
    }
    let Some(layout) = Layout::new(&file, &kept) else { return Ok(()) };
    layout.declare(import)?;
    for (index, profile) in kept {
        let adder = Adder { layout: &layout, frames: &frames, index, profile };
        if profile.events.is_empty() { adder.add_samples(import)? } else { adder.add_events(import)? }
    }
    Ok(())
}

fn frame_ids(import: &mut Import, file: &File) -> Vec<FrameId> {
    let id = |frame: &file::Frame| {
        let (name, path) = (file.texts.get(frame.name), frame.file.map_or(&[][..], |id| file.texts.get(id)));
        if file.is_ours && path.is_empty() {
            return own_frame(import.sink, name);
        }
        located_frame(import.sink, import.options, name, path, frame.line.unwrap_or(0))
    };
    file.frames.iter().map(id).collect()
}

/// The columns that a file's profiles fill.
struct Layout {
    columns: Columns,
    /// The unit of each column, after the count of samples if there is one.
    units: Vec<Unit>,
}

impl Layout {
    fn new(file: &File, kept: &[(usize, &Profile)]) -> Option<Self> {
        let active = kept.iter().find(|(index, _)| Some(*index as i64) == file.active).or(kept.first())?.1;
        let mut units: Vec<Unit> = kept.iter().map(|(_, profile)| profile.unit).collect();
        units.sort();
        units.dedup_by_key(|unit| std::mem::discriminant(unit));
        // Elsewhere an entry may stand for many samples, so that counting entries would mislead.
        let is_counted = !file.is_ours
            && matches!(units[..], [Unit::Time(_)])
            && kept.iter().all(|(_, profile)| profile.events.is_empty());
        let own_name = Some(&active.name[..]).filter(|name| file.is_ours && *name != b"profile");
        let column = |unit: &Unit| match *unit {
            Unit::Time(rank) => (own_name.unwrap_or(b"time"), TIME_UNITS[rank]),
            Unit::Bytes => (own_name.unwrap_or(b"space"), "bytes"),
            Unit::None => (own_name.unwrap_or(b"weight"), "count"),
        };
        let counts = is_counted.then_some((Columns::SAMPLES.as_bytes(), "count"));
        let columns = match units[..] {
            [Unit::None] => Columns::unnamed(1),
            _ => Columns::named(counts.into_iter().chain(units.iter().map(column))),
        };
        let mut layout = Self { columns, units };
        layout.columns.chosen = layout.place(active.unit).0;
        Some(layout)
    }

    fn declare(&self, import: &mut Import) -> Result<()> {
        let choice = &import.options.legacy.choice;
        if self.units.len() > 1 && choice.index.is_none() && !choice.all {
            import.report.note(format!(
                "{}: the profiles make {}, and the default is {}; --sample-index takes another, or `all`",
                import.file,
                self.columns.describe(),
                self.columns.words()[self.columns.chosen]
            ));
        }
        import.sink.begin(&self.columns, Origin::Profiler)
    }

    /// The column of a unit, and the factor that brings a weight to that column's unit.
    fn place(&self, unit: Unit) -> (usize, u64) {
        let at = self.units.iter().rposition(|&finest| finest <= unit).unwrap_or(0);
        let factor = match (unit, self.units[at]) {
            (Unit::Time(rank), Unit::Time(finest)) => 1000u64.pow((rank - finest) as u32),
            _ => 1,
        };
        (self.columns.count() - self.units.len() + at, factor)
    }
}

/// Adds one profile.
struct Adder<'a> {
    layout: &'a Layout,
    frames: &'a [FrameId],
    index: usize,
    profile: &'a Profile,
}

impl Adder<'_> {
    fn add(&self, sink: &mut Sink, stack: &[FrameId], weight: Weight) -> Result<()> {
        let (column, factor) = self.layout.place(self.profile.unit);
        let (width, mut row) = (self.layout.columns.count(), [Weight::ZERO; 3]);
        if width > self.layout.units.len() {
            row[0] = Weight::ONE;
        }
        row[column] = if factor == 1 { weight } else { weight.times(factor.into())? };
        sink.add(stack, &row[..width])
    }

    fn flaw(&self, import: &Import, list: &str, at: usize, cause: impl std::fmt::Display) -> Error {
        import.json.text.flaw(format_args!("profiles[{}].{list}[{at}] {cause}", self.index))
    }

    #[inline]
    fn frame(&self, import: &Import, list: &str, at: usize, index: u32) -> Result<FrameId> {
        let dangling =
            || self.flaw(import, list, at, format_args!("has frame {index}, which does not exist"));
        self.frames.get(index as usize).copied().ok_or_else(dangling)
    }

    fn add_samples(&self, import: &mut Import) -> Result<()> {
        let (mut stack, mut start) = (Vec::new(), 0);
        for (at, (&end, &weight)) in self.profile.ends.iter().zip(&self.profile.weights).enumerate() {
            stack.clear();
            for &index in &self.profile.frames[std::mem::replace(&mut start, end)..end] {
                stack.push(self.frame(import, "samples", at, index)?);
            }
            import.expansion.check_stack(import.sink, &stack)?;
            self.add(import.sink, &stack, weight)?;
        }
        Ok(())
    }

    /// The time between two events belongs to the frames that are open. Where none is, nothing ran.
    fn add_events(&self, import: &mut Import) -> Result<()> {
        let (mut forest, mut nodes, mut spans) = (Forest::default(), AHashMap::new(), Vec::new());
        let events = &self.profile.events;
        let (mut top, mut now) = (NONE, events[0].at);
        for (at, event) in events.iter().enumerate() {
            let frame = self.frame(import, "events", at, event.frame)?;
            let span =
                event.at.since(now).ok_or_else(|| self.flaw(import, "events", at, "goes back in time"))?;
            if top != NONE && span != Weight::ZERO {
                import.json.text.hold(&mut spans, (top, [span]))?;
            }
            now = event.at;
            if event.opens {
                let known = *nodes.entry((top, frame)).or_insert(forest.parents.len() as u32);
                let is_new = known as usize == forest.parents.len();
                top = if is_new { forest.push(&mut import.json, top, Some(frame))? } else { known };
            } else if forest.frames.get(top as usize) == Some(&Some(frame)) {
                top = forest.parents[top as usize];
            } else {
                return Err(self.flaw(
                    import,
                    "events",
                    at,
                    "closes a frame that is not the innermost open one",
                ));
            }
        }
        if top != NONE {
            return Err(self.flaw(
                import,
                "events",
                events.len() - 1,
                "is the last, but leaves a frame open",
            ));
        }
        forest.expand(import, spans, |sink, stack, &[weight]| self.add(sink, stack, weight))
    }
}
