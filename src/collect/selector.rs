//! The sink that applies a selection to one input.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::destination::Destination;
use super::event_name::is_named;
use super::selection::Selection;
use crate::error::{Error, Result};
use crate::io::Report;
use crate::model::{
    self, Columns, EventId, Facts, Frame, FrameId, Header, Id, Label, LabelId, Merge, Nanoseconds, Origin,
    Sample, SampleSink, Style, Thread, ThreadId,
};
use crate::sys::text;

/// Passes on the samples that a selection keeps. It tests each thread, label and event once, as it is declared.
pub struct Selector<'a, D> {
    selection: &'a Selection,
    /// The event asked for, if the input turns out to have events.
    event: Option<&'a str>,
    destination: &'a mut D,
    /// What messages call the input.
    file: &'a str,
    report: &'a Report,
    /// The facts that the selection needs.
    tested: Facts,
    /// By thread, whether it is selected.
    threads: Vec<bool>,
    /// By event, whether it is selected.
    events: Vec<bool>,
    /// By label, the indices of the conditions in `Selection::labels` that it meets.
    labels: Vec<Vec<usize>>,
    /// Counts of samples: passed on, refused by a condition, and of an event that was not asked for.
    kept: u64,
    left_out: u64,
    of_other_events: u64,
    seen: Seen,
}

/// What the input held, for the message about a selection that keeps nothing.
#[derive(Default)]
struct Seen {
    facts: Facts,
    start: Option<Nanoseconds>,
    length: Nanoseconds,
    threads: BTreeSet<String>,
    processes: BTreeSet<i64>,
    cpus: BTreeSet<u32>,
    states: BTreeSet<String>,
    labels: BTreeSet<String>,
}

impl<'a, D: Destination> Selector<'a, D> {
    pub fn new(
        selection: &'a Selection,
        event: Option<&'a str>,
        destination: &'a mut D,
        file: &'a str,
        report: &'a Report,
    ) -> Self {
        Self {
            selection,
            event,
            destination,
            file,
            report,
            tested: selection.needs(),
            threads: Vec::new(),
            events: Vec::new(),
            labels: Vec::new(),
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
    pub fn finish(self, title: &str) -> Result<()> {
        let Self { file, report, .. } = self;
        self.selection.check(self.seen.facts, title)?;
        self.destination.end_input(file, report)?;
        if self.kept == 0 && self.left_out > 0 {
            let all = text::count(self.left_out, "sample");
            report
                .note(format!("{file}: the filters kept none of {all}; {}", self.seen.describe(self.tested)));
        } else if let Some(event) = self.event.filter(|_| self.kept == 0 && self.of_other_events > 0) {
            return Err(Error::new(format!("no sample of the event `{event}`")));
        }
        Ok(())
    }

    fn keeps(&mut self, sample: &Sample) -> bool {
        let Selection { cpus, during, states, labels, .. } = self.selection;
        let elapsed = self.seen.note(sample);
        let has_label =
            |condition| sample.labels.iter().any(|label| self.labels[label.index()].contains(&condition));
        let has_state =
            |wanted: &String| sample.state.is_some_and(|state| state.eq_ignore_ascii_case(wanted));
        let tests_thread = self.selection.thread.is_some() || !self.selection.processes.is_empty();
        (!tests_thread || sample.thread.is_some_and(|thread| self.threads[thread.index()]))
            && (cpus.is_empty()
                || sample.cpu.is_some_and(|cpu| cpus.iter().any(|range| range.contains(&cpu))))
            && during.is_none_or(|range| elapsed.is_some_and(|elapsed| range.contains(elapsed)))
            && (states.is_empty() || states.iter().any(has_state))
            && (0..labels.len()).all(has_label)
    }
}

impl<D: Destination> SampleSink for Selector<'_, D> {
    fn needs(&self) -> Facts {
        self.destination.needs() | self.tested
    }

    fn merge(&self) -> Merge {
        if self.tested.has(Facts::ORDER) { Merge::Nothing } else { self.destination.merge() }
    }

    fn style(&mut self, style: Style) {
        self.destination.style(style);
    }

    fn begin(&mut self, columns: &Columns, origin: Origin) -> Result<()> {
        self.destination.begin(columns, origin)
    }

    fn keeps_column(&self, column: usize) -> bool {
        self.destination.keeps_column(column)
    }

    fn header(&mut self, key: &'static str, value: Header) {
        self.destination.header(key, value);
    }

    fn frame(&mut self, frame: Frame) -> FrameId {
        self.seen.facts |= Facts::MODULE.when(!frame.module.is_empty());
        self.destination.frame(frame)
    }

    fn thread(&mut self, thread: Thread) -> ThreadId {
        let Selection { thread: pattern, processes, .. } = self.selection;
        let is_selected =
            pattern.as_ref().is_none_or(|pattern| pattern.is_match(thread.name.unwrap_or_default()))
                && (processes.is_empty() || thread.pid.is_some_and(|pid| processes.contains(&pid)));
        self.seen.facts |= Facts::THREAD.when(thread.name.is_some()) | Facts::PID.when(thread.pid.is_some());
        if self.tested.has(Facts::THREAD | Facts::PID) {
            self.seen.threads.extend(thread.name.map(|name| format!("`{}`", name.as_bstr())));
            self.seen.processes.extend(thread.pid);
        }
        let id = self.destination.thread(thread);
        set(&mut self.threads, id, is_selected);
        id
    }

    fn keeps_thread(&self, thread: ThreadId) -> bool {
        self.threads[thread.index()]
    }

    fn label(&mut self, label: Label) -> LabelId {
        let value = label.value.text();
        let conditions = self.selection.labels.iter().enumerate();
        let met =
            conditions.filter(|(_, (key, pattern))| key.as_bytes() == label.key && pattern.is_match(&value));
        self.seen.facts |= Facts::LABELS;
        if self.tested.has(Facts::LABELS) {
            self.seen.labels.insert(format!("{}={}", label.key.as_bstr(), value.as_bstr()));
        }
        let id = self.destination.label(label);
        set(&mut self.labels, id, met.map(|(condition, _)| condition).collect());
        id
    }

    fn event(&mut self, name: &[u8]) -> EventId {
        self.seen.facts |= Facts::EVENT;
        let id = self.destination.event(name);
        set(&mut self.events, id, self.event.is_none_or(|wanted| is_named(name, wanted)));
        id
    }

    fn expect(&self, stacks: &mut dyn Iterator<Item = &[FrameId]>) {
        self.destination.expect(stacks);
    }

    fn end_recording(&mut self) -> Result<()> {
        self.seen.start = None;
        self.destination.end_input(self.file, self.report)
    }

    #[inline]
    fn sample(&mut self, sample: &Sample) -> Result<()> {
        let is_selected = self.tested == Facts::NONE || self.keeps(sample);
        if sample.event.is_some_and(|event| !self.events[event.index()]) {
            self.of_other_events += 1;
        } else if is_selected {
            self.kept += 1;
            return self.destination.sample(sample);
        } else {
            self.left_out += 1;
        }
        self.destination.pass_over(sample);
        Ok(())
    }
}

/// Sets an id's entry, growing the table as needed.
fn set<T: Clone + Default>(table: &mut Vec<T>, id: impl Id, value: T) {
    if table.len() <= id.index() {
        table.resize(id.index() + 1, T::default());
    }
    table[id.index()] = value;
}

impl Seen {
    /// Takes note of a sample, and returns its time since the first.
    fn note(&mut self, sample: &Sample) -> Option<Nanoseconds> {
        self.facts |= Facts::TIME.when(sample.time.is_some())
            | Facts::CPU.when(sample.cpu.is_some())
            | Facts::STATE.when(sample.state.is_some());
        self.cpus.extend(sample.cpu);
        if let Some(state) = sample.state.filter(|&state| !self.states.contains(state)) {
            self.states.insert(state.to_owned());
        }
        let time = sample.time?;
        let elapsed = time.saturating_sub(*self.start.get_or_insert(time));
        self.length = self.length.max(elapsed);
        Some(elapsed)
    }

    /// Lists the values that the input had for each of the `tested` facts.
    fn describe(&self, tested: Facts) -> String {
        let parts = [
            (Facts::THREAD, format!("the threads are {}", text::list(&self.threads))),
            (Facts::PID, format!("the processes are {}", text::list(&self.processes))),
            (Facts::CPU, format!("the CPUs are {}", text::list(&self.cpus))),
            (Facts::TIME, format!("the recording lasts {}", model::duration(self.length))),
            (Facts::STATE, format!("the states are {}", text::list(&self.states))),
            (Facts::LABELS, format!("the labels are {}", text::list(&self.labels))),
        ];
        let asked = parts.into_iter().filter(|(fact, _)| tested.has(*fact));
        asked.map(|(_, part)| part).collect::<Vec<_>>().join("; ")
    }
}
