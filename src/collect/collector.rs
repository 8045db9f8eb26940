//! The sink that names samples, keeps the wanted columns, and adds any number of inputs up in one profile.

use super::columns::{Choice, KeptColumns, Pick};
use super::destination::Destination;
use super::events::{Events, Rows};
use super::namer::Namer;
use super::naming::Naming;
use super::outlet::{Moment, Outlet};
use super::selection::Selection;
use crate::error::{Error, Result};
use crate::io::Report;
use crate::model::{
    Columns, EventId, Facts, Frame, FrameId, Label, LabelId, Merge, Nanoseconds, Origin, Profile, Sample,
    SampleSink, Style, Thread, ThreadId, Weight,
};

/// All that the user and the tool have said about how samples become a profile.
#[derive(Clone, Default)]
pub struct Plan {
    pub selection: Selection,
    pub naming: Naming,
    pub choice: Choice,
    /// The facts to keep of each frame. Frames that differ in them stay apart, even under one name.
    pub kept: Facts,
    /// More facts to keep when a single file is read and stores them itself. A perf recording does not: its
    /// facts would have to be looked up in debug information.
    pub kept_if_at_hand: Facts,
}

impl Plan {
    /// The event that the user asked for, by `--event-filter` or by naming it as a column.
    pub fn wanted_event(&self) -> Option<&str> {
        self.selection.event.as_deref().or(self.choice.named_event())
    }
}

pub struct Collector<O> {
    namer: Namer,
    events: Events,
    wanted_event: Option<String>,
    /// The time of this input's first sample.
    start: Option<Nanoseconds>,
    stack: Vec<FrameId>,
    table: Table<O>,
}

/// The profile being built, and which columns of the current input go into it.
struct Table<O> {
    profile: Profile,
    choice: Choice,
    pick: Pick,
    /// `None` before the first input has declared its columns.
    columns: Option<KeptColumns>,
    weights: Vec<Weight>,
    outlet: O,
}

impl<O: Outlet> Collector<O> {
    pub fn new(plan: &Plan, pick: Pick, merge: Merge, outlet: O) -> Self {
        Self::adding_to(Profile::new(Columns::default(), merge), plan, pick, outlet)
    }

    /// Starts with the frames and rows of `profile`, but none of its columns or weight.
    pub fn adding_to(mut profile: Profile, plan: &Plan, pick: Pick, outlet: O) -> Self {
        profile.set_columns(Columns::default(), &[None]);
        let table =
            Table { profile, choice: plan.choice.clone(), pick, columns: None, weights: Vec::new(), outlet };
        Self {
            namer: Namer::new(plan.naming.clone(), plan.kept),
            events: table.new_events(plan.wanted_event()),
            wanted_event: plan.wanted_event().map(str::to_owned),
            start: None,
            stack: Vec::new(),
            table,
        }
    }

    pub fn finish(self) -> (Profile, O) {
        (self.table.profile, self.table.outlet)
    }

    #[inline]
    fn moment(&mut self, sample: &Sample) -> Moment {
        let elapsed = sample.time.map(|time| time.saturating_sub(*self.start.get_or_insert(time)));
        Moment { elapsed, thread: sample.thread }
    }
}

impl<O: Outlet> SampleSink for Collector<O> {
    fn needs(&self) -> Facts {
        self.namer.needs() | self.table.needs()
    }

    fn merge(&self) -> Merge {
        if O::NEEDS.has(Facts::TIME) { Merge::Nothing } else { self.table.profile.stacks.merge() }
    }

    fn style(&mut self, style: Style) {
        self.namer.set_style(style);
    }

    fn begin(&mut self, columns: &Columns, origin: Origin) -> Result<()> {
        self.table.declare(columns, origin)
    }

    fn keeps_column(&self, column: usize) -> bool {
        self.table.columns.as_ref().is_none_or(|kept| kept.has(column))
    }

    fn frame(&mut self, frame: Frame) -> FrameId {
        self.namer.frame(&mut self.table.profile.catalog, &frame)
    }

    fn thread(&mut self, thread: Thread) -> ThreadId {
        self.table.profile.catalog.add_thread(thread)
    }

    fn label(&mut self, label: Label) -> LabelId {
        self.namer.label(&mut self.table.profile.catalog, label)
    }

    fn event(&mut self, name: &[u8]) -> EventId {
        self.events.declare(name)
    }

    fn expect(&self, stacks: &mut dyn Iterator<Item = &[FrameId]>) {
        self.table.profile.stacks.expect(stacks);
    }

    #[inline]
    fn sample(&mut self, sample: &Sample) -> Result<()> {
        let moment = self.moment(sample);
        let stack = self.namer.stack(&mut self.table.profile.catalog, sample, &mut self.stack)?;
        match sample.event {
            Some(event) => self.events.add(event, stack, sample.weights, moment, &mut self.table),
            None => self.table.add(stack, sample.weights, moment),
        }
    }
}

impl<O: Outlet> Destination for Collector<O> {
    fn pass_over(&mut self, sample: &Sample) {
        self.start = self.start.or(sample.time);
        if let Some(event) = sample.event {
            self.events.count(event, sample.weights);
        }
    }

    fn end_input(&mut self, file: &str, report: &Report) -> Result<()> {
        self.start = None;
        for key in self.namer.take_missing_keys() {
            report.note(format!("{file}: no sample has the label `{key}`"));
        }
        let events = std::mem::replace(&mut self.events, self.table.new_events(self.wanted_event.as_deref()));
        events.finish(&mut self.table, file, report)
    }
}

impl<O: Outlet> Table<O> {
    fn needs(&self) -> Facts {
        O::NEEDS | Facts::ORDER.when(self.profile.stacks.merge() != Merge::All)
    }

    fn new_events(&self, wanted: Option<&str>) -> Events {
        Events::new(&self.choice, wanted, self.needs().has(Facts::ORDER))
    }

    fn declare(&mut self, columns: &Columns, origin: Origin) -> Result<()> {
        if columns.count() == 0 {
            return Err(Error::new("the profile has no column of weights"));
        }
        let mut kept = self.choice.select(self.pick, columns, origin)?;
        let width = kept.columns.count();
        if self.columns.is_none() {
            self.profile.set_columns(kept.columns.clone(), &vec![None; width]);
        } else if self.pick == Pick::Counted && width != self.profile.columns().count() {
            // Counts are of use only if every input has them.
            let last = self.profile.columns().count() - 1;
            self.profile.set_columns(self.profile.columns().select(&[last]), &[Some(last)]);
            kept.narrow();
        }
        kept.columns.check_against(self.profile.columns())?;
        if self.profile.columns().words().is_empty() {
            self.profile.rename_columns(kept.columns.clone());
        }
        self.columns = Some(kept);
        Ok(())
    }
}

impl<O: Outlet> Rows for Table<O> {
    fn begin(&mut self, columns: &Columns) -> Result<()> {
        self.declare(columns, Origin::Profiler)
    }

    #[inline]
    fn add(&mut self, stack: &[FrameId], weights: &[Weight], moment: Moment) -> Result<()> {
        let columns = self.columns.as_ref().expect("an importer declares its columns first");
        if columns.apply(weights, &mut self.weights) {
            self.outlet.add(&mut self.profile, stack, &self.weights, moment)?;
        }
        Ok(())
    }
}
