//! From perf's samples to the sink: which event counts, in which columns, and `--skip-after`.

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::folded::split_mark;
use crate::import::Options;
use crate::import::legacy::{FrameId, Sink};
use crate::io::Report;
use crate::model::{Columns, Interner, Origin, Stacks, Weight};
use crate::sys::text;

pub type EventId = u32;

/// One sample, or several with the same stack.
#[derive(Clone, Copy)]
pub struct Tally {
    pub event: EventId,
    pub samples: u64,
    /// The sum of their periods, if the input has periods.
    pub period: Option<Weight>,
}

/// Routes one input's samples. Call [`Events::finish`] at its end.
pub struct Events<'a> {
    options: &'a Options,
    /// The event asked for by name.
    wanted: Option<&'a str>,
    every: bool,
    names: Interner<u8>,
    seen: Vec<Seen>,
    /// The event that goes straight to the sink.
    kept: Option<EventId>,
    /// Samples whose place is known only at the end, each keyed by its event and then its frames.
    held: Option<Stacks>,
    key: Vec<u32>,
    /// For each frame so far, whether `--skip-after` names it.
    is_cut: Vec<bool>,
}

#[derive(Clone, Default)]
struct Seen {
    samples: u64,
    has_period: bool,
    /// Whether this is the wanted event with modifiers, which serves unless the exact one turns up.
    is_variant: bool,
}

impl<'a> Events<'a> {
    pub fn new(options: &'a Options) -> Self {
        let (perf, choice) = (&options.legacy, &options.legacy.choice);
        let wanted = wanted(options);
        let every = wanted.is_none() && (perf.all_events || choice.all);
        let (names, seen, key, is_cut) = Default::default();
        Self { options, wanted, every, names, seen, kept: None, held: None, key, is_cut }
    }

    /// The id of an event; its name is empty where the input gives none.
    pub fn id(&mut self, name: &[u8]) -> EventId {
        let id = self.names.intern(name);
        if id as usize == self.seen.len() {
            let is_variant = self.wanted.is_some_and(|wanted| is_variant(name, wanted.as_bytes()));
            self.seen.push(Seen { is_variant, ..Seen::default() });
        }
        id
    }

    /// Adds a stack of the sink's frames, root first. Events rank by the order of these calls.
    #[inline]
    pub fn add(&mut self, sink: &mut Sink, stack: &[FrameId], tally: Tally) -> Result<()> {
        let seen = &mut self.seen[tally.event as usize];
        let is_first = seen.samples == 0;
        seen.samples += tally.samples;
        if is_first {
            seen.has_period = tally.period.is_some();
            self.consider(sink, tally.event)?;
        }
        let stack = if self.options.legacy.skip_after.is_empty() { stack } else { self.cut(sink, stack) };
        let samples = Weight::from(tally.samples);
        let weights = [samples, tally.period.unwrap_or(samples)];
        if self.kept == Some(tally.event) {
            sink.add(stack, &weights)?;
        } else if self.every || self.kept.is_none() && self.seen[tally.event as usize].is_variant {
            self.key.clear();
            self.key.push(tally.event);
            self.key.extend_from_slice(stack);
            self.held.get_or_insert_with(|| Stacks::new(2, sink.merge())).add(
                &typed(&self.key),
                0,
                &weights,
            )?;
        }
        Ok(())
    }

    /// Starts sending an event to the sink, if it is the one to keep.
    fn consider(&mut self, sink: &mut Sink, event: EventId) -> Result<()> {
        let is_wanted = self.wanted.is_none_or(|wanted| wanted.as_bytes() == self.names.get(event));
        if self.kept.is_none() && !self.every && is_wanted { self.keep(sink, event) } else { Ok(()) }
    }

    fn keep(&mut self, sink: &mut Sink, event: EventId) -> Result<()> {
        self.kept = Some(event);
        let (name, unit) = self.column(event);
        let name = self.wanted.map_or(name, str::as_bytes);
        let mut columns = Columns::named([(Columns::SAMPLES.as_bytes(), "count"), (name, unit)]);
        if !self.seen[event as usize].has_period && self.options.legacy.choice.index.is_none() {
            columns = columns.select(&[0]);
        }
        sink.begin(&columns, Origin::Profiler)
    }

    fn column(&self, event: EventId) -> (&[u8], &'static str) {
        let name = self.names.get(event);
        let is_clock = name.starts_with(b"cpu-clock") || name.starts_with(b"task-clock");
        let in_time = is_clock
            && self.seen[event as usize].has_period
            && !(self.every && self.options.legacy.choice.samples);
        (if name.is_empty() { b"period" } else { name }, if in_time { "nanoseconds" } else { "count" })
    }

    /// The stack from the innermost frame that `--skip-after` names.
    fn cut<'s>(&mut self, sink: &Sink, stack: &'s [FrameId]) -> &'s [FrameId] {
        let needed = stack.iter().max().map_or(0, |&frame| frame as usize + 1);
        for frame in self.is_cut.len()..needed {
            let name = sink.name(frame as FrameId);
            let plain = split_mark(name).0;
            self.is_cut.push(self.options.legacy.skip_after.iter().any(|cut| cut == name || cut == plain));
        }
        &stack[stack.iter().rposition(|&frame| self.is_cut[frame as usize]).unwrap_or(0)..]
    }

    /// Adds what was held back, and says which events were left out.
    pub fn finish(mut self, sink: &mut Sink, file: &str, report: &Report) -> Result<()> {
        let held = self.held.take().filter(|_| self.kept.is_none());
        let sampled: Vec<EventId> =
            (0..self.seen.len() as EventId).filter(|&e| self.seen[e as usize].samples > 0).collect();
        if let Some(held) = held {
            if self.every && (sampled.len() > 1 || self.options.legacy.all_events) {
                return self.add_side_by_side(sink, &held, &sampled);
            }
            let event = untyped(held.frames(Default::default()))[0];
            self.keep(sink, event)?;
            let mut rows = held.iter().filter(|(key, _)| untyped(key)[0] == event);
            rows.try_for_each(|(key, weights)| sink.add(&untyped(key)[1..], weights))?;
        }
        let others = self.describe(sampled.iter().copied().filter(|&event| Some(event) != self.kept));
        match (self.kept, self.wanted) {
            _ if others.is_empty() => {}
            (None, wanted) => {
                return Err(Error::new(format!(
                    "no event `{}`: the input has {others}",
                    wanted.unwrap_or_default()
                )));
            }
            (Some(kept), Some(wanted)) if self.names.get(kept) == wanted.as_bytes() => {}
            (Some(kept), _) => report.note(format!(
                "{file}: kept {} and left out {others}; --sample-index takes an event's name, or `all`",
                self.describe([kept].into_iter())
            )),
        }
        Ok(())
    }

    fn add_side_by_side(&self, sink: &mut Sink, held: &Stacks, sampled: &[EventId]) -> Result<()> {
        let column_of = |event| sampled.binary_search(&event).unwrap_or_default();
        let mut columns = Columns::named(sampled.iter().map(|&event| self.column(event)));
        columns.chosen = column_of(untyped(held.frames(Default::default()))[0]);
        sink.begin(&columns, Origin::Profiler)?;
        let mut row = vec![Weight::ZERO; sampled.len()];
        held.iter().try_for_each(|(key, weights)| {
            row.fill(Weight::ZERO);
            row[column_of(untyped(key)[0])] = weights[usize::from(!self.options.legacy.choice.samples)];
            sink.add(&untyped(key)[1..], &row)
        })
    }

    fn describe(&self, mut events: impl Iterator<Item = EventId>) -> String {
        const LISTED: usize = 20;
        let one = |event: EventId| {
            let name =
                Some(self.names.get(event)).filter(|name| !name.is_empty()).unwrap_or(b"an unnamed event");
            format!("{} ({})", name.as_bstr(), text::count(self.seen[event as usize].samples, "sample"))
        };
        let mut listed: Vec<String> = events.by_ref().take(LISTED).map(one).collect();
        listed.extend(Some(events.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
        listed.join(", ")
    }
}

/// The event that the user asked for by name.
pub fn wanted(options: &Options) -> Option<&str> {
    let names_event =
        |index: &&str| !text::is_digits(index.as_bytes()) && !index.starts_with(Columns::SAMPLES);
    let by_index = options
        .legacy
        .choice
        .index
        .as_deref()
        .filter(|index| names_event(index) && !options.legacy.all_events);
    options.legacy.event_filter.as_deref().or(by_index)
}

/// Whether `name` is `wanted` with modifiers or terms: `cycles:u`, `cycles/period=9/`, `cpu_core/cycles/`.
pub fn is_variant(name: &[u8], wanted: &[u8]) -> bool {
    match name.strip_prefix(wanted) {
        Some([b':', modifiers @ ..]) => is_modifiers(modifiers),
        Some([b'/', ..]) => true,
        _ => name.split(|byte| b"/,:".contains(byte)).nth(1) == Some(wanted) && name.contains(&b'/'),
    }
}

/// Whether the text after a colon in an event's name is modifiers, not the name of a tracepoint.
pub fn is_modifiers(text: &[u8]) -> bool {
    text.iter().all(|letter| b"ukhIGHpPSDWebR".contains(letter))
}

fn typed(key: &[u32]) -> Vec<crate::model::FrameId> {
    key.iter().map(|&id| crate::model::Id::from_index(id as usize)).collect()
}

fn untyped(key: &[crate::model::FrameId]) -> &[u32] {
    bytemuck::cast_slice(key)
}
