//! Inputs whose events each have samples of their own: which event is folded, and in which columns.

use ahash::AHashMap;
use bstr::ByteSlice;

use super::columns::Choice;
use super::event_name::{event_columns, is_named, name_and_unit, names_kind_of_core, on_all_cores};
use super::outlet::Moment;
use crate::error::{Error, Result};
use crate::io::Report;
use crate::model::{Columns, EventId, FrameId, Id, Interner, Row, Weight, ids};
use crate::sys::text;

/// Where the samples of the kept events go.
pub trait Rows {
    fn begin(&mut self, columns: &Columns) -> Result<()>;
    fn add(&mut self, stack: &[FrameId], weights: &[Weight], moment: Moment) -> Result<()>;
}

/// Routes the samples of one input to [`Rows`].
///
/// The best event is the one that the user named, or else the first one declared. Its samples go straight
/// through. Until its first sample comes, the samples of other events are held, since one of those events is
/// folded instead if the best has none.
pub struct Events {
    choice: Choice,
    /// The event asked for by name.
    wanted: Option<String>,
    /// Whether held samples must stay apart and in order.
    in_order: bool,
    names: Interner<u8, EventId>,
    tallies: Vec<Tally>,
    kept: Option<EventId>,
    held: Held,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    /// Whether the event has any sample, even one whose count is 0.
    is_sampled: bool,
    /// The sum of the counts of its samples, selected or not.
    samples: u64,
    has_period: bool,
}

#[derive(Default)]
struct Held {
    stacks: Interner<FrameId, Row>,
    samples: Vec<HeldSample>,
    /// Where in `samples` the sum for a stack and an event is, if they add up.
    places: AHashMap<(Row, EventId), usize>,
}

struct HeldSample {
    stack: Row,
    event: EventId,
    count: Weight,
    period: Weight,
    moment: Moment,
}

impl Events {
    pub fn new(choice: &Choice, wanted: Option<&str>, in_order: bool) -> Self {
        Self {
            choice: choice.clone(),
            wanted: wanted.map(str::to_owned),
            in_order,
            names: Interner::default(),
            tallies: Vec::new(),
            kept: None,
            held: Held::default(),
        }
    }

    /// The parts of an event that different kinds of core counted are one, unless the user asks for one kind.
    pub fn declare(&mut self, name: &[u8]) -> EventId {
        let wants_one_kind = self.wanted.as_ref().is_some_and(|wanted| names_kind_of_core(wanted.as_bytes()));
        let event = self.names.intern(&if wants_one_kind { name.into() } else { on_all_cores(name) });
        self.tallies.resize(self.names.len(), Tally::default());
        event
    }

    /// Counts a sample, selected or not.
    #[inline]
    pub fn count(&mut self, event: EventId, weights: &[Weight]) {
        let tally = &mut self.tallies[event.index()];
        if !tally.is_sampled {
            tally.is_sampled = true;
            tally.has_period = weights.len() > 1;
        }
        let count = if weights[0] == Weight::ONE { 1 } else { weights[0].to_u64().unwrap_or(1) };
        tally.samples = tally.samples.saturating_add(count);
    }

    /// Takes a selected sample, whose weights are its count and perhaps its period.
    #[inline]
    pub fn add(
        &mut self,
        event: EventId,
        stack: &[FrameId],
        weights: &[Weight],
        moment: Moment,
        rows: &mut impl Rows,
    ) -> Result<()> {
        self.count(event, weights);
        let count = weights[0];
        let period = weights.get(1).copied().unwrap_or(count);
        if self.kept.is_none() && !self.keeps_every() && self.is_best(event) {
            self.keep(event, rows)?;
        }
        match self.kept {
            Some(kept) if kept == event => rows.add(stack, &[count, period], moment),
            Some(_) => Ok(()),
            None => {
                let stack = self.held.stacks.intern(stack);
                self.held.add(HeldSample { stack, event, count, period, moment }, self.in_order)
            }
        }
    }

    fn keeps_every(&self) -> bool {
        self.wanted.is_none() && (self.choice.all_events || self.choice.all)
    }

    /// Whether no other event could be preferred to this one.
    fn is_best(&self, event: EventId) -> bool {
        self.wanted.as_ref().map_or(event.index() == 0, |wanted| wanted.as_bytes() == self.names.get(event))
    }

    fn keep(&mut self, event: EventId, rows: &mut impl Rows) -> Result<()> {
        self.kept = Some(event);
        let has_period = self.tallies[event.index()].has_period;
        let name = self.wanted.as_ref().map_or(self.names.get(event), |wanted| wanted.as_bytes());
        let columns = event_columns(name, has_period);
        rows.begin(&if has_period || self.choice.index.is_some() { columns } else { columns.select(&[0]) })
    }

    /// Passes on what was held, and says which events were left out.
    pub fn finish(mut self, rows: &mut impl Rows, file: &str, report: &Report) -> Result<()> {
        let held = std::mem::take(&mut self.held);
        let sampled: Vec<EventId> = ids(self.tallies.len())
            .filter(|event: &EventId| self.tallies[event.index()].is_sampled)
            .collect();
        if self.keeps_every() && (sampled.len() > 1 || self.choice.all_events && !sampled.is_empty()) {
            return self.add_side_by_side(held, &sampled, rows);
        }
        let wanted = self.wanted.clone();
        let is_candidate =
            |&event: &EventId| wanted.as_ref().is_none_or(|wanted| is_named(self.names.get(event), wanted));
        let candidates: Vec<EventId> = sampled.iter().copied().filter(is_candidate).collect();
        let best = candidates.iter().find(|&&event| self.is_best(event)).or(candidates.first());
        let Some(&best) = best else {
            return match wanted.filter(|_| !sampled.is_empty()) {
                Some(wanted) => {
                    Err(Error::new(format!("no event `{wanted}`: the input has {}", self.describe(&sampled))))
                }
                None => Ok(()),
            };
        };
        if self.kept.is_none() {
            self.keep(best, rows)?;
            for sample in held.samples.iter().filter(|sample| sample.event == best) {
                rows.add(held.stacks.get(sample.stack), &[sample.count, sample.period], sample.moment)?;
            }
        }
        let others: Vec<EventId> = sampled.into_iter().filter(|&event| event != best).collect();
        let was_asked_for = wanted.is_some() && self.is_best(best);
        if !others.is_empty() && !was_asked_for {
            report.note(format!(
                "{file}: kept {} and left out {}; --sample-index takes an event's name, or `all`",
                self.describe(&[best]),
                self.describe(&others)
            ));
        }
        Ok(())
    }

    /// Gives each sampled event a column, of which the first is chosen.
    fn add_side_by_side(&self, mut held: Held, sampled: &[EventId], rows: &mut impl Rows) -> Result<()> {
        let column = |event: &EventId| {
            name_and_unit(
                self.names.get(*event),
                self.tallies[event.index()].has_period && !self.choice.samples,
            )
        };
        let mut columns = Columns::named(sampled.iter().map(column));
        columns.chosen = 0;
        rows.begin(&columns)?;
        if !self.in_order {
            held.samples.sort_by_key(|sample| sample.stack);
        }
        let mut weights = vec![Weight::ZERO; sampled.len()];
        for samples in held.samples.chunk_by(|a, b| !self.in_order && a.stack == b.stack) {
            weights.fill(Weight::ZERO);
            for sample in samples {
                let column = sampled.partition_point(|&event| event < sample.event);
                weights[column] = if self.choice.samples { sample.count } else { sample.period };
            }
            rows.add(held.stacks.get(samples[0].stack), &weights, samples[0].moment)?;
        }
        Ok(())
    }

    fn describe(&self, events: &[EventId]) -> String {
        text::list(events.iter().map(|&event| {
            let name = Some(self.names.get(event)).filter(|name| !name.is_empty());
            let samples = text::count(self.tallies[event.index()].samples, "sample");
            format!("{} ({samples})", name.unwrap_or(b"an unnamed event").as_bstr())
        }))
    }
}

impl Held {
    fn add(&mut self, sample: HeldSample, in_order: bool) -> Result<()> {
        let end = self.samples.len();
        let place =
            if in_order { end } else { *self.places.entry((sample.stack, sample.event)).or_insert(end) };
        match self.samples.get_mut(place) {
            Some(sum) => {
                sum.count += sample.count;
                sum.period = sum.period.try_add(sample.period)?;
            }
            None => self.samples.push(sample),
        }
        Ok(())
    }
}
