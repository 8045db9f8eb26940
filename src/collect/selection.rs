//! Which samples the user wants.

use std::ops::RangeInclusive;

use regex::bytes::Regex;

use crate::error::{Error, Result};
use crate::model::{Facts, Nanoseconds};

/// A sample is kept if it meets every condition that is given. The default keeps all.
#[derive(Clone, Default)]
pub struct Selection {
    /// The thread's name matches.
    pub thread: Option<Regex>,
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
    /// Facts that the tool cannot do without, besides those that the conditions test.
    pub required: Facts,
}

/// Counted from an input's first sample. It holds its start, and not its end.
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
}

impl Selection {
    /// Each fact that a condition tests, with the flag that asks for it.
    fn conditions(&self) -> impl Iterator<Item = (Facts, &'static str)> {
        let conditions = [
            (self.thread.is_some(), Facts::THREAD, "--thread"),
            (!self.processes.is_empty(), Facts::PID, "--process"),
            (!self.cpus.is_empty(), Facts::CPU, "--cpu"),
            (self.during.is_some(), Facts::TIME, "--during"),
            (!self.states.is_empty(), Facts::STATE, "--state"),
            (!self.labels.is_empty(), Facts::LABELS, "--label-filter"),
            (self.event.is_some(), Facts::EVENT, "--event-filter"),
        ];
        conditions.into_iter().filter(|(is_given, ..)| *is_given).map(|(_, fact, flag)| (fact, flag))
    }

    pub(super) fn needs(&self) -> Facts {
        let tested = self.conditions().fold(self.required, |all, (fact, _)| all | fact);
        tested | Facts::ORDER.when(tested.has(Facts::TIME))
    }

    /// Refuses an input that lacks a fact which is asked for, which would otherwise give an empty result.
    /// `title` names its format.
    pub fn check(&self, provided: Facts, title: &str) -> Result<()> {
        let required = (self.required, "this report");
        for (facts, asker) in self.conditions().chain([required]) {
            if let Some(missing) = facts.without(provided).names().next() {
                return Err(Error::new(format!("{asker} needs {missing}, but this is {title} and has none"))
                    .hint("give the profiler's own file, recorded with them; `stackutils --formats` lists what each holds"));
            }
        }
        Ok(())
    }
}
