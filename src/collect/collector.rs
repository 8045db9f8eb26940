//! The destination that names samples, keeps the wanted columns, and adds any number of inputs up in one profile.

use super::destination::{Destination, EventDelivery};
use super::namer::Namer;
use super::naming::Naming;
use super::outlet::{Moment, Outlet};
use super::selection::Selection;
use super::thread_labels::ThreadLabels;
use super::wanted::{KeptColumns, SummedColumns, Wanted};
use crate::error::{Error, Result};
use crate::io::Report;
use crate::model::{
    Columns, Facts, Frame, FrameId, Label, LabelId, Merge, Nanoseconds, Profile, Run, Sample, Style, Thread,
    ThreadId, Weight,
};

pub struct Collector<O> {
    selection: Selection,
    wanted: Wanted,
    namer: Namer,
    /// Only if the tool wants threads kept.
    thread_labels: Option<ThreadLabels>,
    profile: Profile,
    outlet: O,
    summed: SummedColumns,
    /// Which columns of the current input go into the profile. `None` before the first has declared its own.
    kept: Option<KeptColumns>,
    /// The run and the zero of time of the current recording.
    run: Run,
    zero: Nanoseconds,
    sampled_for: Option<Nanoseconds>,
    /// The sum of the runs of the recordings that have ended.
    earlier_runs: Option<Run>,
    stack: Vec<FrameId>,
    weights: Vec<Weight>,
}

impl<O: Outlet> Collector<O> {
    pub fn new(selection: &Selection, naming: &Naming, wanted: Wanted, outlet: O) -> Self {
        Self {
            selection: selection.clone(),
            wanted,
            namer: Namer::new(wanted.naming(naming), wanted.facts),
            thread_labels: wanted.facts.has(Facts::THREAD).then(ThreadLabels::default),
            profile: Profile::new(Columns::default(), wanted.merge),
            outlet,
            summed: SummedColumns::default(),
            kept: None,
            run: Run::default(),
            zero: 0,
            sampled_for: None,
            earlier_runs: None,
            stack: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// Starts with the frames and rows of `profile`, but none of its columns or weight.
    pub fn with_rows_of(self, mut profile: Profile) -> Self {
        profile.set_columns(Columns::default(), &[None]);
        Self { profile, ..self }
    }

    pub fn finish(mut self) -> (Profile, O) {
        self.profile.run = self.earlier_runs.unwrap_or_default();
        (self.profile, self.outlet)
    }

    /// Adds the time that the selection covers of the recording that is ending.
    fn add_duration(&mut self) {
        let whole =
            self.run.wall.or(self.sampled_for.take()).filter(|_| self.wanted.facts.has(Facts::DURATION));
        let selected = whole.map(|whole| self.selection.during.map_or(whole, |range| range.part_of(whole)));
        let earlier = if self.earlier_runs.is_some() { self.profile.duration } else { Some(0) };
        self.profile.duration =
            earlier.zip(selected).map(|(earlier, selected)| earlier.saturating_add(selected));
    }

    /// Drops every column but the chosen one, from all that has been added.
    fn keep_only_chosen(&mut self) {
        let columns = self.profile.columns();
        self.outlet.keep_only_column(columns);
        self.profile.set_columns(columns.only_chosen(), &[Some(columns.chosen)]);
        self.summed.keep_only_chosen();
    }
}

impl<O: Outlet> Destination for Collector<O> {
    fn needs(&self) -> Facts {
        self.namer.needs() | O::NEEDS | Facts::ORDER.when(self.wanted.merge != Merge::All)
    }

    fn required(&self) -> Facts {
        self.wanted.required
    }

    fn merge(&self) -> Merge {
        if O::NEEDS.has(Facts::TIME) { Merge::Simultaneous } else { self.wanted.merge }
    }

    fn event_delivery(&self) -> EventDelivery {
        if O::WRITES_AS_IT_GOES { EventDelivery::AsColumnsPromptly } else { EventDelivery::AsColumns }
    }

    fn style(&mut self, style: Style) {
        self.namer.set_style(style);
    }

    fn begin(&mut self, columns: &Columns) -> Result<()> {
        if columns.count() == 0 {
            return Err(Error::new("the profile has no column of weights"));
        }
        let mut kept = self.wanted.columns_of(columns, &self.selection)?;
        match self.summed.get() {
            None => self.profile.set_columns(kept.columns.clone(), &vec![None; kept.columns.count()]),
            Some(sum)
                if kept.columns.words() == sum.words() || !self.wanted.can_drop_others(&self.selection) => {}
            // Without names, only columns that a user has put together can be matched by their places.
            Some(sum)
                if kept.columns.check_against(sum).is_ok()
                    && sum.stored_as.and(columns.stored_as).is_some() => {}
            Some(_) => {
                self.keep_only_chosen();
                kept.keep_only_chosen();
            }
        }
        self.profile.rename_columns(self.summed.add(&kept.columns)?.clone());
        self.kept = Some(kept);
        Ok(())
    }

    fn keeps_column(&self, column: usize) -> bool {
        self.kept.as_ref().is_none_or(|kept| kept.has(column))
    }

    fn run(&mut self, run: Run) {
        self.run = run;
    }

    fn zero(&mut self, time: Nanoseconds) {
        self.zero = time;
    }

    fn sampled_for(&mut self, length: Nanoseconds) {
        self.sampled_for = Some(length);
    }

    fn frame(&mut self, frame: Frame) -> FrameId {
        self.namer.frame(&mut self.profile.catalog, &frame)
    }

    fn thread(&mut self, thread: Thread) -> ThreadId {
        self.profile.catalog.add_thread(thread)
    }

    fn label(&mut self, label: Label) -> Option<LabelId> {
        self.namer.label(&mut self.profile.catalog, label)
    }

    fn stated_total(&mut self, function: FrameId, column: usize, total: Weight) {
        if self.kept.as_ref().is_some_and(|kept| kept.chosen_in_input() == column)
            && self.namer.keeps_whole_stacks()
        {
            self.profile.stated_totals.push((function, total));
        }
    }

    fn expect(&self, stacks: &mut dyn Iterator<Item = &[FrameId]>) {
        self.profile.stacks.expect(stacks);
    }

    #[inline]
    fn sample(&mut self, sample: &Sample) -> Result<()> {
        let kept = self.kept.as_ref().expect("an importer declares its columns first");
        if !kept.apply(sample.weights, &mut self.weights) {
            return Ok(());
        }
        let mut stack = self.namer.stack(&mut self.profile.catalog, sample, &mut self.stack)?;
        if let Some(labels) = &mut self.thread_labels {
            stack = labels.label(&mut self.profile.catalog, sample, stack);
        }
        let elapsed = sample.time.map(|time| time.saturating_sub(self.zero));
        let moment = Moment { elapsed, thread: sample.thread, state: sample.state };
        self.outlet.add(&mut self.profile, stack, &self.weights, moment)
    }

    fn end_recording(&mut self, file: &str, report: &Report) -> Result<()> {
        for key in self.namer.take_missing_keys() {
            report.note(format!("{file}: no sample has the label `{key}`"));
        }
        self.summed.take_warning().inspect(|warning| report.note(format!("{file}: {warning}")));
        // A function's total in one recording is not its total in the sum.
        if self.earlier_runs.is_some() {
            self.profile.stated_totals.clear();
        }
        self.outlet.end_recording(self.zero);
        self.add_duration();
        let run = std::mem::take(&mut self.run);
        self.earlier_runs = self.earlier_runs.take().into_iter().chain([run]).reduce(Run::plus);
        Ok(())
    }
}
