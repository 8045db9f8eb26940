//! The sink that applies a selection to one input.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::destination::Destination;
use super::events::Events;
use super::selection::Selection;
use crate::error::Result;
use crate::io::Report;
use crate::model::{
    self, Columns, EventId, Facts, Frame, FrameId, Header, Id, Interner, Label, LabelId, Merge, Nanoseconds,
    Run, Sample, SampleSink, Style, Thread, ThreadId, Weight,
};
use crate::sys::text;

/// How many labels a message may list. An input may have one for each sample.
const MAX_SEEN_LABELS: usize = 20;

/// Changes the facts of each frame as it is declared, before it is named.
pub trait FrameRewriter: Send {
    /// The facts that it goes by.
    fn needs(&self) -> Facts;

    fn rewrite<'f>(&'f mut self, frame: Frame<'f>) -> Frame<'f>;
}

/// Passes on the samples that a selection keeps. It tests each thread, label and event once, as it is declared.
pub struct Selector<'a, D> {
    selection: &'a Selection,
    rewriter: &'a mut dyn FrameRewriter,
    destination: &'a mut D,
    /// What messages call the input.
    file: &'a str,
    report: &'a Report,
    /// The facts that the selection tests or the destination requires.
    tested: Facts,
    /// By thread, whether it is selected.
    threads: Vec<bool>,
    events: Events<'a>,
    /// Labels that meet the same conditions, and are the same to the destination, share an id.
    label_keys: Interner<u32, LabelId>,
    labels: Vec<TestedLabel>,
    /// The current sample's labels, by the destination's ids.
    sample_labels: Vec<LabelId>,
    /// The zero of time that the importer has stated, and the one in force from the first sample with a time.
    stated_zero: Option<Nanoseconds>,
    zero: Option<Nanoseconds>,
    /// The latest time of the recording so far.
    latest: Option<Nanoseconds>,
    /// Counts of samples: passed on, refused by a condition, and of an event that was not asked for.
    kept: u64,
    left_out: u64,
    of_other_events: u64,
    seen: Seen,
}

struct TestedLabel {
    /// The indices of the conditions in `Selection::labels` that it meets.
    meets: Vec<u32>,
    in_destination: Option<LabelId>,
}

/// What the input held, for the message about a selection that keeps nothing.
#[derive(Default)]
struct Seen {
    facts: Facts,
    length: Nanoseconds,
    threads: BTreeSet<String>,
    thread_ids: BTreeSet<i64>,
    processes: BTreeSet<i64>,
    cpus: BTreeSet<u32>,
    states: BTreeSet<String>,
    labels: BTreeSet<String>,
}

impl<'a, D: Destination> Selector<'a, D> {
    pub fn new(
        selection: &'a Selection,
        rewriter: &'a mut dyn FrameRewriter,
        destination: &'a mut D,
        file: &'a str,
        report: &'a Report,
    ) -> Self {
        Self {
            selection,
            events: Events::new(selection, destination.event_delivery()),
            tested: selection.needs(destination.required()),
            rewriter,
            destination,
            file,
            report,
            threads: Vec::new(),
            label_keys: Interner::default(),
            labels: Vec::new(),
            sample_labels: Vec::new(),
            stated_zero: None,
            zero: None,
            latest: None,
            kept: 0,
            left_out: 0,
            of_other_events: 0,
            seen: Seen::default(),
        }
    }

    /// Whether the importer has reported any sample.
    pub fn has_samples(&self) -> bool {
        self.kept + self.left_out + self.of_other_events > 0
    }

    /// Ends the input, whose format `title` names.
    pub fn finish(mut self, title: &str) -> Result<()> {
        self.selection.check(self.destination.required(), self.seen.facts, title)?;
        self.end_recording()?;
        if self.kept == 0 && self.left_out > 0 {
            let all = text::count(self.left_out, "sample");
            let seen = self.seen.describe(self.tested);
            self.report.note(format!("{}: the filters kept none of {all}; {seen}", self.file));
        }
        Ok(())
    }

    #[cold]
    fn start_clock(&mut self, first: Nanoseconds) {
        let zero = self.stated_zero.map_or(first, |stated| stated.min(first));
        self.zero = Some(zero);
        self.destination.zero(zero);
    }

    fn keeps(&mut self, sample: &Sample) -> bool {
        let Selection { thread, thread_ids, processes, cpus, during, states, labels, .. } = self.selection;
        let elapsed = sample.time.zip(self.zero).map(|(time, zero)| time.saturating_sub(zero));
        self.seen.note(sample, elapsed);
        let has_label = |condition| {
            sample.labels.iter().any(|label| self.labels[label.index()].meets.contains(&condition))
        };
        let has_state =
            |wanted: &String| sample.state.is_some_and(|state| state.eq_ignore_ascii_case(wanted));
        let tests_thread = thread.is_some() || !thread_ids.is_empty() || !processes.is_empty();
        (!tests_thread || sample.thread.is_some_and(|thread| self.threads[thread.index()]))
            && (cpus.is_empty()
                || sample.cpu.is_some_and(|cpu| cpus.iter().any(|range| range.contains(&cpu))))
            && during.is_none_or(|range| elapsed.is_some_and(|elapsed| range.contains(elapsed)))
            && (states.is_empty() || states.iter().any(has_state))
            && (0..labels.len() as u32).all(has_label)
    }
}

impl<D: Destination> SampleSink for Selector<'_, D> {
    fn needs(&self) -> Facts {
        self.destination.needs() | self.rewriter.needs() | self.tested
    }

    fn merge(&self) -> Merge {
        match self.destination.merge() {
            Merge::All if self.tested.has(Facts::ORDER) => Merge::Simultaneous,
            Merge::Neighbours if self.tested.has(Facts::ORDER) => Merge::Nothing,
            merge => merge,
        }
    }

    fn style(&mut self, style: Style) {
        self.destination.style(style);
    }

    fn begin(&mut self, columns: &Columns) -> Result<()> {
        self.destination.begin(columns)
    }

    fn keeps_column(&self, column: usize) -> bool {
        self.destination.keeps_column(column)
    }

    fn header(&mut self, key: &'static str, value: Header) {
        self.destination.header(key, value);
    }

    fn run(&mut self, run: Run) {
        self.destination.run(run);
    }

    fn zero(&mut self, time: Nanoseconds) {
        self.stated_zero = Some(time);
    }

    fn lasts_until(&mut self, time: Nanoseconds) {
        self.latest = self.latest.max(Some(time));
    }

    fn frame(&mut self, frame: Frame) -> FrameId {
        self.seen.facts |= Facts::MODULE.when(!frame.module.is_empty());
        self.destination.frame(self.rewriter.rewrite(frame))
    }

    fn thread(&mut self, thread: Thread) -> ThreadId {
        let Selection { thread: pattern, thread_ids, processes, .. } = self.selection;
        let is_selected =
            pattern.as_ref().is_none_or(|pattern| pattern.is_match(thread.name.unwrap_or_default()))
                && (thread_ids.is_empty() || thread.tid.is_some_and(|tid| thread_ids.contains(&tid)))
                && (processes.is_empty() || thread.pid.is_some_and(|pid| processes.contains(&pid)));
        self.seen.facts |= Facts::THREAD.when(thread.name.is_some())
            | Facts::PID.when(thread.pid.is_some())
            | Facts::TID.when(thread.tid.is_some());
        if self.tested.has(Facts::THREAD | Facts::PID | Facts::TID) {
            self.seen.threads.extend(thread.name.map(|name| format!("`{}`", name.as_bstr())));
            self.seen.thread_ids.extend(thread.tid);
            self.seen.processes.extend(thread.pid);
        }
        let id = self.destination.thread(thread);
        self.threads.resize(self.threads.len().max(id.index() + 1), false);
        self.threads[id.index()] = is_selected;
        id
    }

    fn keeps_thread(&self, thread: ThreadId) -> bool {
        self.threads[thread.index()]
    }

    fn label(&mut self, label: Label) -> Option<LabelId> {
        self.seen.facts |= Facts::LABELS;
        let in_destination = self.destination.label(label);
        if self.selection.labels.is_empty() {
            return in_destination;
        }
        let value = label.value.text();
        if self.seen.labels.len() <= MAX_SEEN_LABELS {
            self.seen.labels.insert(format!("{}={}", label.key.as_bstr(), value.as_bstr()));
        }
        let conditions = self.selection.labels.iter().zip(0..);
        let met =
            conditions.filter(|((key, pattern), _)| key.as_bytes() == label.key && pattern.is_match(&value));
        let meets: Vec<u32> = met.map(|(_, condition)| condition).collect();
        if meets.is_empty() && in_destination.is_none() {
            return None;
        }
        let destination_key = in_destination.map_or(0, |id| id.index() as u32 + 1);
        let id = self.label_keys.intern(&[&[destination_key], &meets[..]].concat());
        if id.index() == self.labels.len() {
            self.labels.push(TestedLabel { meets, in_destination });
        }
        Some(id)
    }

    fn event(&mut self, name: &[u8], columns: Columns) -> EventId {
        self.seen.facts |= Facts::EVENT;
        self.events.declare(name, columns, self.destination)
    }

    fn stated_total(&mut self, function: FrameId, column: usize, total: Weight) {
        self.destination.stated_total(function, column, total);
    }

    fn expect(&self, stacks: &mut dyn Iterator<Item = &[FrameId]>) {
        self.destination.expect(stacks);
    }

    fn end_recording(&mut self) -> Result<()> {
        self.stated_zero = None;
        if let (Some(zero), Some(latest)) = (self.zero.take(), self.latest.take()) {
            self.destination.sampled_for(latest.saturating_sub(zero));
        }
        let no_events = Events::new(self.selection, self.destination.event_delivery());
        std::mem::replace(&mut self.events, no_events).finish(self.destination, self.file, self.report)?;
        self.destination.end_recording(self.file, self.report)
    }

    #[inline]
    fn sample(&mut self, sample: &Sample) -> Result<()> {
        if let (None, Some(time)) = (self.zero, sample.time) {
            self.start_clock(time);
        }
        self.latest = self.latest.max(sample.time);
        let is_selected = self.tested == Facts::NONE || self.keeps(sample);
        if sample.event.is_some_and(|event| !self.events.count(event, sample)) {
            self.of_other_events += 1;
            return Ok(());
        }
        if !is_selected {
            self.left_out += 1;
            return Ok(());
        }
        self.kept += 1;
        let relabelled;
        let mut sample = sample;
        if !self.labels.is_empty() {
            self.sample_labels.clear();
            self.sample_labels
                .extend(sample.labels.iter().filter_map(|label| self.labels[label.index()].in_destination));
            relabelled = Sample { labels: &self.sample_labels, ..*sample };
            sample = &relabelled;
        }
        match sample.event {
            Some(event) => self.events.add(event, sample, self.destination),
            None => self.destination.sample(sample),
        }
    }
}

impl Seen {
    fn note(&mut self, sample: &Sample, elapsed: Option<Nanoseconds>) {
        self.facts |= Facts::TIME.when(sample.time.is_some())
            | Facts::CPU.when(sample.cpu.is_some())
            | Facts::STATE.when(sample.state.is_some());
        self.cpus.extend(sample.cpu);
        if let Some(state) = sample.state.filter(|&state| !self.states.contains(state)) {
            self.states.insert(state.to_owned());
        }
        self.length = self.length.max(elapsed.unwrap_or(0));
    }

    /// Lists the values that the input had for each of the `tested` facts.
    fn describe(&self, tested: Facts) -> String {
        let some_labels = text::list(self.labels.iter().take(MAX_SEEN_LABELS));
        let other_labels = if self.labels.len() > MAX_SEEN_LABELS { " and more" } else { "" };
        let parts = [
            (Facts::THREAD, format!("the threads are {}", text::list(&self.threads))),
            (Facts::TID, format!("the thread ids are {}", text::list(&self.thread_ids))),
            (Facts::PID, format!("the processes are {}", text::list(&self.processes))),
            (Facts::CPU, format!("the CPUs are {}", text::list(&self.cpus))),
            (Facts::TIME, format!("the recording lasts {}", model::duration(self.length))),
            (Facts::STATE, format!("the states are {}", text::list(&self.states))),
            (Facts::LABELS, format!("the labels are {some_labels}{other_labels}")),
        ];
        let asked = parts.into_iter().filter(|(fact, _)| tested.has(*fact));
        asked.map(|(_, part)| part).collect::<Vec<_>>().join("; ")
    }
}
