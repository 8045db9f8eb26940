//! Inputs whose events each have samples of their own: which events become the input's columns.
//!
//! The best event is the one that the user named, or else the first one declared. Its samples go straight
//! through. Until its first sample comes, the samples of other events are held, since one of those is folded
//! instead if the best has none. To set all events side by side, every sample is held.
//!
//! perf's text need not list its events, so only its end tells that no other will come. A destination that writes
//! as it goes cannot wait for that. It gets the events known after [`LOOK_AHEAD`] samples, and a later one that
//! would have changed the columns is an error. The loader spares a file that risk by reading it twice.

use bstr::ByteSlice;

use super::destination::{Destination, EventDelivery};
use super::event_name::{is_named, names_kind_of_core, on_all_cores};
use super::selection::Selection;
use crate::error::{Error, Result};
use crate::io::Report;
use crate::model::{
    Columns, EventId, FrameId, Id, Interner, LabelId, Merge, Nanoseconds, Row, Sample, ThreadId, Weight, ids,
};
use crate::sys::hash::HashMap;
use crate::sys::text;

const LOOK_AHEAD: usize = 10_000;

/// The events of one recording.
pub struct Events<'a> {
    selection: &'a Selection,
    names: Interner<u8, EventId>,
    events: Vec<DeclaredEvent>,
    route: EventRoute,
    held: HeldSamples,
    weights: Vec<Weight>,
}

struct DeclaredEvent {
    columns: Columns,
    /// Whether the user has named this event, or none.
    is_candidate: bool,
    /// The sum of the counts of its samples, selected or not. `None` before the first.
    samples: Option<u64>,
}

enum EventRoute {
    Undecided,
    Apart,
    Only(EventId),
    /// These events have a column each.
    SideBySide(Vec<EventId>),
}

#[derive(Default)]
struct HeldSamples {
    stacks: Interner<FrameId, Row>,
    label_sets: Interner<LabelId>,
    states: Interner<u8>,
    /// The facts of each sample, and where its weights start.
    samples: Vec<(HeldFacts, usize)>,
    weights: Vec<Weight>,
    /// Where the weights of equal samples add up, if they do.
    sums: HashMap<HeldFacts, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct HeldFacts {
    event: EventId,
    stack: Row,
    labels: u32,
    state: Option<u32>,
    thread: Option<ThreadId>,
    cpu: Option<u32>,
    time: Option<Nanoseconds>,
}

impl<'a> Events<'a> {
    pub fn new(selection: &'a Selection, delivery: EventDelivery) -> Self {
        let (names, events, held, weights) = Default::default();
        let route = if delivery == EventDelivery::Apart { EventRoute::Apart } else { EventRoute::Undecided };
        Self { selection, names, events, route, held, weights }
    }

    /// The parts of an event that different kinds of core counted are one, unless the user asks for one kind.
    pub fn declare(&mut self, name: &[u8], mut columns: Columns, to: &mut impl Destination) -> EventId {
        let wanted = self.selection.wanted_event();
        let is_candidate = wanted.is_none_or(|wanted| is_named(name, wanted));
        let is_apart = matches!(self.route, EventRoute::Apart);
        let keeps_kind = is_apart || wanted.is_some_and(|wanted| names_kind_of_core(wanted.as_bytes()));
        let id = self.names.intern(&if keeps_kind { name.into() } else { on_all_cores(name) });
        if self.selection.weighs_by_count
            || is_apart && self.selection.measure.as_deref() == Some(Columns::SAMPLES)
        {
            columns.chosen = 0;
        }
        match self.events.get_mut(id.index()) {
            None => self.events.push(DeclaredEvent { columns, is_candidate, samples: None }),
            Some(event) if event.samples.is_none() => event.columns = columns,
            Some(_) => return id,
        }
        if is_apart {
            to.event(id, name, self.events[id.index()].columns.clone());
        }
        id
    }

    /// Counts a sample, selected or not. False if the user has named another event.
    #[inline]
    pub fn count(&mut self, event: EventId, sample: &Sample) -> bool {
        let event = &mut self.events[event.index()];
        let count =
            if sample.weights[0] == Weight::ONE { 1 } else { sample.weights[0].to_u64().unwrap_or(1) };
        event.samples = Some(event.samples.unwrap_or(0).saturating_add(count));
        event.is_candidate
    }

    /// Passes a selected sample on, holds it, or leaves it out.
    #[inline]
    pub fn add(&mut self, event: EventId, sample: &Sample, to: &mut impl Destination) -> Result<()> {
        match &self.route {
            EventRoute::Only(kept) if *kept == event && sample.weights.len() == self.width(event) => {
                to.sample(sample)
            }
            EventRoute::Undecided => self.hold(event, sample, to),
            _ => self.pass_on(event, sample, to),
        }
    }

    fn width(&self, event: EventId) -> usize {
        self.events[event.index()].columns.count()
    }

    /// Refuses a sample that lacks the period by which its event is weighed, since a count is no period.
    fn check_period(&self, event: EventId, sample: &Sample) -> Result<()> {
        if self.events[event.index()].columns.chosen < sample.weights.len() {
            return Ok(());
        }
        Err(Error::new("this sample has no period, but earlier ones of its event have")
            .hint("if two files were joined, --weight samples counts the samples of both"))
    }

    fn hold(&mut self, event: EventId, sample: &Sample, to: &mut impl Destination) -> Result<()> {
        self.check_period(event, sample)?;
        self.held.add(event, sample, self.width(event), to.merge())?;
        let is_due =
            self.held.samples.len() >= LOOK_AHEAD && to.event_delivery() == EventDelivery::AsColumnsPromptly;
        let declared = || ids(self.events.len());
        let route = match self.wants_every() {
            true if is_due => self.route_among(declared()),
            false if self.is_best(event) => EventRoute::Only(event),
            false if is_due && self.best_among(declared()) == Some(event) => EventRoute::Only(event),
            _ => return Ok(()),
        };
        self.settle(route, to)
    }

    fn wants_every(&self) -> bool {
        self.selection.wanted_event().is_none()
            && (self.selection.every_event || self.selection.every_measure)
    }

    /// Whether no other event could be preferred to this one.
    fn is_best(&self, event: EventId) -> bool {
        self.selection
            .wanted_event()
            .map_or(event.index() == 0, |wanted| wanted.as_bytes() == self.names.get(event))
    }

    fn best_among(&self, events: impl Iterator<Item = EventId>) -> Option<EventId> {
        events
            .filter(|event| self.events[event.index()].is_candidate)
            .min_by_key(|&event| !self.is_best(event))
    }

    fn route_among(&self, events: impl Iterator<Item = EventId>) -> EventRoute {
        let events = Vec::from_iter(events);
        if self.wants_every() && events.len() > usize::from(!self.selection.every_event) {
            return EventRoute::SideBySide(events);
        }
        self.best_among(events.into_iter()).map_or(EventRoute::Undecided, EventRoute::Only)
    }

    /// Declares the columns, and passes on what was held.
    fn settle(&mut self, route: EventRoute, to: &mut impl Destination) -> Result<()> {
        let columns = match &route {
            EventRoute::Undecided | EventRoute::Apart => return Ok(()),
            EventRoute::Only(event) => self.columns_of(*event),
            EventRoute::SideBySide(events) => {
                let unit = |event: &EventId| {
                    let columns = &self.events[event.index()].columns;
                    columns.measure(columns.chosen).unit
                };
                let name = |&event: &EventId| Some(self.names.get(event)).filter(|name| !name.is_empty());
                let mut columns = Columns::named(
                    events.iter().map(|event| (name(event).unwrap_or(b"period"), unit(event))),
                );
                columns.chosen = 0;
                columns
            }
        };
        to.begin(&columns)?;
        self.route = route;
        let held = std::mem::take(&mut self.held);
        if let EventRoute::SideBySide(events) = &self.route
            && to.merge() == Merge::All
        {
            return self.pass_on_rows(events, &held, to);
        }
        for &(facts, start) in &held.samples {
            let weights = &held.weights[start..][..self.width(facts.event)];
            self.pass_on(facts.event, &held.sample(facts, weights), to)?;
        }
        Ok(())
    }

    /// Passes on one sample for all that differ only in their event. A sample for each would repeat every column.
    fn pass_on_rows(&self, events: &[EventId], held: &HeldSamples, to: &mut impl Destination) -> Result<()> {
        let column_of = HashMap::from_iter(events.iter().zip(0..));
        let mut row_of = HashMap::default();
        let mut rows = Vec::<(HeldFacts, Vec<(usize, Weight)>)>::new();
        for &(facts, start) in &held.samples {
            let row = *row_of.entry(HeldFacts { event: events[0], ..facts }).or_insert(rows.len());
            rows.resize_with(rows.len().max(row + 1), || (facts, Vec::new()));
            let weight = held.weights[start + self.events[facts.event.index()].columns.chosen];
            rows[row].1.push((column_of[&facts.event], weight));
        }
        let mut weights = vec![Weight::ZERO; events.len()];
        for (facts, cells) in rows {
            weights.fill(Weight::ZERO);
            cells.into_iter().for_each(|(column, weight)| weights[column] = weight);
            to.sample(&held.sample(facts, &weights))?;
        }
        Ok(())
    }

    /// An event's measure goes by the name that the user gave, so that recordings with other modifiers add up.
    fn columns_of(&self, event: EventId) -> Columns {
        let mut columns = self.events[event.index()].columns.clone();
        if columns.count() > 1 || self.selection.measure_as_event().is_some() {
            let name = self.selection.wanted_event().map_or(self.names.get(event), str::as_bytes);
            columns.rename(columns.count() - 1, name);
        }
        columns
    }

    fn pass_on(&mut self, event: EventId, sample: &Sample, to: &mut impl Destination) -> Result<()> {
        self.check_period(event, sample)?;
        let columns = &self.events[event.index()].columns;
        let mut weights = filled(sample.weights, columns.count());
        self.weights.clear();
        match &self.route {
            EventRoute::Apart => self.weights.extend(weights),
            EventRoute::Only(kept) if *kept == event => self.weights.extend(weights),
            EventRoute::Only(_) if !self.wants_every() && !self.is_best(event) => return Ok(()),
            EventRoute::SideBySide(events) if events.contains(&event) => {
                let weight = weights.nth(columns.chosen).unwrap_or_default();
                self.weights
                    .extend(events.iter().map(|&other| if other == event { weight } else { Weight::ZERO }));
            }
            _ => return Err(self.came_late(event)),
        }
        to.sample(&Sample { weights: &self.weights, ..*sample })
    }

    #[cold]
    fn came_late(&self, event: EventId) -> Error {
        Error::new(format!(
            "the first sample of {} comes after the output has begun",
            self.names.get(event).as_bstr()
        ))
        .hint("give perf.data itself, or the text of `perf script --header`, which lists the events")
    }

    /// Passes on what is still held, and says which events were left out.
    pub fn finish(mut self, to: &mut impl Destination, file: &str, report: &Report) -> Result<()> {
        let sampled =
            ids(self.events.len()).filter(|event: &EventId| self.events[event.index()].samples.is_some());
        let sampled = Vec::from_iter(sampled);
        let wanted = self.selection.wanted_event();
        if let Some(wanted) = wanted.filter(|_| !sampled.is_empty())
            && self.best_among(sampled.iter().copied()).is_none()
        {
            return Err(Error::new(format!(
                "no event `{wanted}`: the input has {}",
                self.describe(&sampled)
            )));
        }
        if matches!(self.route, EventRoute::Undecided) {
            self.settle(self.route_among(sampled.iter().copied()), to)?;
        }
        let EventRoute::Only(kept) = self.route else { return Ok(()) };
        let others: Vec<EventId> = sampled.into_iter().filter(|&event| event != kept).collect();
        let was_asked_for = wanted.is_some() && self.is_best(kept);
        if !others.is_empty() && !was_asked_for {
            report.note(format!(
                "{file}: kept {} and left out {}; --sample-index takes an event's name, or `all`",
                self.describe(&[kept]),
                self.describe(&others)
            ));
        }
        Ok(())
    }

    fn describe(&self, events: &[EventId]) -> String {
        text::list(events.iter().map(|&event| {
            let name = Some(self.names.get(event)).filter(|name| !name.is_empty());
            let samples = text::count(self.events[event.index()].samples.unwrap_or(0), "sample");
            format!("{} ({samples})", name.unwrap_or(b"an unnamed event").as_bstr())
        }))
    }
}

/// `width` weights. An event has the columns that it had at its first sample, though it may be declared again with
/// or without periods. Where the periods are not used, a count fills their place.
fn filled(weights: &[Weight], width: usize) -> impl Iterator<Item = Weight> {
    weights.iter().copied().cycle().take(width)
}

impl HeldSamples {
    fn add(&mut self, event: EventId, sample: &Sample, width: usize, merge: Merge) -> Result<()> {
        let adds_up = merge == Merge::All;
        let facts = HeldFacts {
            event,
            stack: self.stacks.intern(sample.stack),
            labels: self.label_sets.intern(sample.labels),
            state: sample.state.map(|state| self.states.intern(state.as_bytes())),
            thread: sample.thread,
            cpu: sample.cpu.filter(|_| !adds_up),
            time: sample.time.filter(|_| !adds_up),
        };
        let end = self.weights.len();
        let start = if adds_up { *self.sums.entry(facts).or_insert(end) } else { end };
        if start == end {
            self.samples.push((facts, start));
            self.weights.resize(end + width, Weight::ZERO);
        }
        for (sum, weight) in self.weights[start..].iter_mut().zip(filled(sample.weights, width)) {
            *sum = sum.try_add(weight)?;
        }
        Ok(())
    }

    fn sample<'s>(&'s self, facts: HeldFacts, weights: &'s [Weight]) -> Sample<'s> {
        let HeldFacts { event, stack, labels, state, thread, cpu, time } = facts;
        Sample {
            stack: self.stacks.get(stack),
            weights,
            time,
            thread,
            cpu,
            state: state.and_then(|state| str::from_utf8(self.states.get(state)).ok()),
            labels: self.label_sets.get(labels),
            event: Some(event),
        }
    }
}
