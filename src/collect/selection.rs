//! Which samples the user wants, and in which measure.

use std::ops::RangeInclusive;

use regex::bytes::Regex;

use crate::error::{Error, Result};
use crate::model::{Columns, Counted, Facts, Nanoseconds};
use crate::sys::text;

/// A sample is kept if it meets every condition that is given. The default keeps all.
#[derive(Clone, Default)]
pub struct Selection {
    /// The thread's name matches.
    pub thread: Option<Regex>,
    /// The thread's id is one of these.
    pub thread_ids: Vec<i64>,
    /// The process is one of these.
    pub processes: Vec<i64>,
    /// The CPU is in one of these ranges.
    pub cpus: Vec<RangeInclusive<u32>>,
    pub during: Option<TimeRange>,
    /// The thread's state is one of these, ignoring case.
    pub states: Vec<String>,
    /// For each key, a label of that key matches.
    pub labels: Vec<(String, Regex)>,
    /// The event has this name, with or without modifiers.
    pub event: Option<String>,
    /// The number or name of the column that counts, or the name of an event.
    pub measure: Option<String>,
    /// Whether to weigh by the count of the measure's samples.
    pub weighs_by_count: bool,
    /// Whether to keep every column, whatever the tool would.
    pub every_measure: bool,
    /// Whether each event gets a column, even if there is only one.
    pub every_event: bool,
}

/// Counted from the zero of a recording. It holds its start, and not its end.
#[derive(Clone, Copy)]
pub struct TimeRange {
    pub start: Nanoseconds,
    pub end: Option<Nanoseconds>,
}

impl TimeRange {
    #[inline]
    pub fn contains(self, elapsed: Nanoseconds) -> bool {
        self.start <= elapsed && self.end.is_none_or(|end| elapsed < end)
    }

    /// How much of a recording of this length it holds.
    pub fn part_of(self, length: Nanoseconds) -> Nanoseconds {
        self.end.map_or(length, |end| end.min(length)).saturating_sub(self.start)
    }
}

impl Selection {
    /// Each fact that a condition tests, with the flag that asks for it.
    fn conditions(&self) -> impl Iterator<Item = (Facts, &'static str)> {
        let conditions = [
            (self.thread.is_some(), Facts::THREAD, "--thread"),
            (!self.thread_ids.is_empty(), Facts::TID, "--thread-id"),
            (!self.processes.is_empty(), Facts::PID, "--process"),
            (!self.cpus.is_empty(), Facts::CPU, "--cpu"),
            (self.during.is_some(), Facts::TIME, "--during"),
            (!self.states.is_empty(), Facts::STATE, "--state"),
            (!self.labels.is_empty(), Facts::LABELS, "--label-filter"),
            (self.event.is_some(), Facts::EVENT, "--event-filter"),
        ];
        conditions.into_iter().filter(|(is_given, ..)| *is_given).map(|(_, fact, flag)| (fact, flag))
    }

    /// The event that the user asked for, by `--event-filter` or by naming it as a measure.
    pub fn wanted_event(&self) -> Option<&str> {
        self.event.as_deref().or(self.measure_as_event())
    }

    /// The measure that the user named, if that could be the name of an event.
    pub(super) fn measure_as_event(&self) -> Option<&str> {
        let is_name = |name: &&str| !text::is_digits(name.as_bytes()) && !name.starts_with(Columns::SAMPLES);
        self.measure.as_deref().filter(|name| is_name(name) && !self.every_event)
    }

    /// The column of an input that counts.
    pub fn chosen_column(&self, columns: &Columns) -> Result<usize> {
        let named = self.measure.as_ref().map(|measure| columns.find(measure)).transpose()?;
        let column = named.unwrap_or(columns.chosen);
        if !self.weighs_by_count || columns.words().is_empty() {
            return Ok(column);
        }
        match columns.measure(column).counted {
            Counted::By(counter) => Ok(counter),
            _ if named.is_some() => Ok(column),
            _ => {
                columns.position(Columns::SAMPLES).or(self.every_measure.then_some(column)).ok_or_else(|| {
                    Error::new(format!("no sample counts: the input has {}", columns.describe()))
                        .hint("leave out --weight samples, and pick a column with --sample-index")
                })
            }
        }
    }

    /// The facts that the conditions test, and those that the tool has `required`.
    pub fn needs(&self, required: Facts) -> Facts {
        let tested = self.conditions().fold(required, |all, (fact, _)| all | fact);
        tested | Facts::ORDER.when(tested.has(Facts::TIME))
    }

    /// Refuses an input that lacks a fact which is asked for, which would otherwise give an empty result.
    /// `title` names its format.
    pub fn check(&self, required: Facts, provided: Facts, title: &str) -> Result<()> {
        let required = (required, "this output");
        for (facts, asker) in self.conditions().chain([required]) {
            if let Some(missing) = facts.without(provided).names().next() {
                return Err(Error::new(format!("{asker} needs {missing}, but this is {title} and has none"))
                    .hint("give the profiler's own file, recorded with them; `stackutils --formats` lists what each holds"));
            }
        }
        Ok(())
    }
}
