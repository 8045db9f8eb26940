//! The runs of both sides as they were read. Stacks and names are kept once; a run adds 12 bytes for each stack.

use super::comparison::Summary;
use super::functions::{SpellingId, Spellings};
use super::sides::{BySide, Side};
use crate::analysis::counts::Sampling;
use crate::analysis::grouping::Grouping;
use crate::error::{Error, Result};
use crate::model::{Columns, Id, Interner, Measure, Part, Profile, Row, Weight};

pub struct Runs {
    pub spellings: Spellings,
    pub(super) stacks: Interner<SpellingId, Row>,
    /// By row: the exact sum over the runs of each side.
    pub(super) weights: Vec<BySide<Weight>>,
    pub(super) runs: BySide<Vec<RunWeights>>,
    /// For the last run of each side, the spelling of each frame that has weight.
    pub(super) of_frame: BySide<Vec<Option<SpellingId>>>,
    /// The one column that is compared, as the first run that names it does.
    measured: Columns,
    /// Whether the runs of one number on the two sides were made together, and so share some of their noise.
    pub(super) are_paired: bool,
}

pub(super) struct RunWeights {
    pub stacks: Vec<StackWeight>,
    pub weight: Weight,
    /// The same without the signs of the stacks, which is what shares are of.
    pub magnitude: Weight,
    /// 0 if `sampling` does not tell.
    pub samples: f64,
    pub sampling: Sampling,
    /// How long it took by the clock, in nanoseconds.
    pub wall: Option<f64>,
}

/// What one run has of one stack. Only noise is estimated from these, so single precision will do.
pub(super) struct StackWeight {
    pub row: Row,
    pub weight: f32,
    pub samples: f32,
}

/// The stacks of one file or of several, and what has become of them in the runs so far.
pub struct StackTable<'a> {
    profile: &'a Profile,
    of_frame: Vec<Option<SpellingId>>,
    of_row: Vec<Option<Row>>,
    /// By frame: the number of the latest run that had it.
    last_runs: Vec<u32>,
}

impl<'a> StackTable<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let (frames, rows) = (profile.catalog.frame_count(), profile.stacks.len());
        Self {
            profile,
            of_frame: vec![None; frames],
            of_row: vec![None; rows],
            last_runs: vec![u32::MAX; frames],
        }
    }
}

impl Runs {
    pub fn new(grouping: Grouping) -> Self {
        let (stacks, weights, runs, of_frame, measured) = Default::default();
        Self {
            spellings: Spellings::new(grouping),
            stacks,
            weights,
            runs,
            of_frame,
            measured,
            are_paired: false,
        }
    }

    /// Like [`Runs::add`] for the chosen column, if [`check_run`] accepts it.
    pub fn add_checked(&mut self, side: Side, profile: &Profile) -> Result<bool> {
        check_run(profile, &self.measured).map(|()| self.add(side, profile, profile.columns().chosen))
    }

    /// Adds a column of one file as a run. Returns false, and adds nothing, if it has no weight.
    pub fn add(&mut self, side: Side, profile: &Profile, column: usize) -> bool {
        let mut table = StackTable::new(profile);
        let has_weight = self.add_weights(side, profile, column, &Vec::from_iter(profile.rows()), &mut table);
        if has_weight {
            self.of_frame[side] = table.of_frame;
        }
        has_weight
    }

    /// Like [`Runs::add_checked`], for one of the files that share a table.
    pub fn add_part(&mut self, side: Side, part: &Part, table: &mut StackTable) -> Result<bool> {
        let weights = part.without_frames();
        check_run(&weights, &self.measured)?;
        Ok(self.add_weights(side, &weights, part.columns.chosen, part.rows(), table))
    }

    /// Takes only weights from `profile`. Its stacks are the `rows` of `table`.
    fn add_weights(
        &mut self,
        side: Side,
        profile: &Profile,
        column: usize,
        rows: &[Row],
        table: &mut StackTable,
    ) -> bool {
        let weighed = profile.stacks.iter().map(|(_, weights)| weights).zip(rows);
        let weighed = weighed.filter(|(weights, _)| weights[column] != Weight::ZERO);
        let rows = Vec::from_iter(weighed.clone().map(|(_, &row)| row));
        if rows.is_empty() {
            return false;
        }
        self.add_stacks(side, &rows, table);
        self.weights.resize(self.stacks.len(), BySide::default());
        let (sampling, wall) = (Sampling::of(profile, column), profile.run.wall.map(|wall| wall as f64));
        let (stacks, weight, magnitude) = (Vec::with_capacity(rows.len()), Weight::ZERO, Weight::ZERO);
        let mut run = RunWeights { stacks, weight, magnitude, samples: 0.0, sampling, wall };
        for (weights, row) in weighed.filter_map(|(weights, row)| Some((weights, table.of_row[row.index()]?)))
        {
            let (weight, samples) = (weights[column], sampling.samples(weights));
            self.weights[row.index()][side] += weight;
            run.stacks.push(StackWeight { row, weight: weight.to_f64() as f32, samples: samples as f32 });
            run.weight += weight;
            run.magnitude += weight.magnitude();
            run.samples += samples;
        }
        self.runs[side].push(run);
        if self.measured.words().is_empty() && !profile.columns().is_diff() {
            self.measured = profile.columns().select(&[column]);
        }
        true
    }

    /// Notes that the next run has these rows of `table`, and adds those that no earlier run of it had.
    fn add_stacks(&mut self, side: Side, rows: &[Row], table: &mut StackTable) {
        let StackTable { profile, of_frame, of_row, last_runs } = table;
        let run = self.all().count();
        let mut frames = Vec::new();
        for &frame in rows.iter().flat_map(|&row| profile.stacks.frames(row)) {
            if std::mem::replace(&mut last_runs[frame.index()], run as u32) != run as u32 {
                frames.push(frame);
            }
        }
        let mut new_frames =
            Vec::from_iter(frames.iter().copied().filter(|frame| of_frame[frame.index()].is_none()));
        new_frames.sort_unstable();
        self.spellings.add(&profile.catalog, &new_frames, of_frame);
        for spelling in frames.iter().filter_map(|frame| of_frame[frame.index()]) {
            self.spellings.note_run(spelling, side, run);
        }
        let new_rows = Vec::from_iter(rows.iter().filter(|row| of_row[row.index()].is_none()));
        let (mut stacks, mut stack) = (Interner::<SpellingId>::default(), Vec::new());
        for &&row in &new_rows {
            stack.clear();
            stack.extend(profile.stacks.frames(row).iter().filter_map(|frame| of_frame[frame.index()]));
            stacks.push(&stack);
        }
        for (row, own) in new_rows.into_iter().zip(self.stacks.intern_all(&stacks)) {
            of_row[row.index()] = Some(own);
        }
    }

    pub fn measure(&self) -> Measure<'_> {
        self.measured.measure(0)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &RunWeights> {
        self.runs.before.iter().chain(&self.runs.after)
    }

    /// One figure of each run.
    pub(super) fn figures(&self, figure: impl Fn(&RunWeights) -> f64) -> BySide<Vec<f64>> {
        BySide::from_fn(|side| self.runs[side].iter().map(&figure).collect())
    }

    pub(super) fn summary(&self, side: Side) -> Summary {
        let runs = &self.runs[side];
        let is_counted = runs.iter().all(|run| matches!(run.sampling, Sampling::Counted(_)));
        Summary {
            runs: runs.len(),
            weight: runs.iter().map(|run| run.weight).sum(),
            magnitude: runs.iter().map(|run| run.magnitude).sum(),
            samples: is_counted.then(|| runs.iter().fold(0.0, |sum, run| sum + run.samples)),
        }
    }

    /// Whether the weights grow with the length of a run, unlike sizes and nets.
    pub(super) fn can_scale(&self) -> bool {
        !self.measure().is_memory() && !self.is_signed()
    }

    /// Whether the weights are exact counts. Times and sizes vary between runs even where none is sampled.
    pub(super) fn are_repeatable(&self) -> bool {
        let is_count = self.measure().nanoseconds().is_none() && !self.measure().is_memory();
        is_count && self.all().all(|run| matches!(run.sampling, Sampling::Exact))
    }

    /// Whether some weight is negative, as in a delta of heap profiles. A total is then a net, and no size.
    pub(super) fn is_signed(&self) -> bool {
        self.all().any(|run| run.weight != run.magnitude)
    }
}

/// Refuses a run that failed, or whose chosen column is not what was `measured` before.
pub fn check_run(profile: &Profile, measured: &Columns) -> Result<()> {
    if let Some(status) = profile.run.status.filter(|&status| status != 0) {
        let cause = format!("the recorded program failed with status {status}, so its cost tells nothing");
        let hint =
            "if it was meant to end so, fold the recording with stack-collapse, which drops the status";
        return Err(Error::new(cause).hint(hint));
    }
    let chosen = profile.columns().only_chosen();
    chosen.check_against(measured).map_err(|_| {
        let [earlier, own] = [measured, &chosen].map(|column| column.words().concat());
        Error::new(format!("the runs measure different things: {earlier} and {own}"))
            .hint("pick the same column of each with --sample-index or --weight samples")
    })
}
