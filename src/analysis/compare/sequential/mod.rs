//! A comparison that is made again and again while pairs of runs come in, until it has an answer.
//!
//! Every test is another chance of a false alarm, so this is a group-sequential design that spends `alpha`. The tests
//! are those of [`compare`], and two more of the same kind. Each *look* makes them at a level of its own, and the
//! levels add up to no more than `alpha`, however many looks there are. By Boole's inequality, that bounds the chance
//! of any false alarm, whatever the rule for stopping early.
//!
//! Looks come whenever the pairs have grown by a quarter, since more of them would tell little and cost as much. They
//! share half of `alpha`. The last look, when the time or the runs are used up, gets all that is left.

#[cfg(test)]
mod simulation;

use super::comparison::{Cause, Comparison, Outcome, Settings, Verdict};
use super::gate::compare;
use super::growth::{Growth, mean};
use super::runs::Runs;
use super::sides::{BySide, Reach, Side};
use crate::analysis::grouping::Grouping;
use crate::error::Result;
use crate::model::{Measure, Profile};

/// The rise that is sought unless the user names one, as a fraction of the time before.
const USUAL_SOUGHT: f64 = 0.02;
/// If the user names none, a pass at the last look needs only this rise to be ruled out.
const USUAL_TOLERATED: f64 = 0.1;
/// A rise counts from this part of the one that is sought, which would otherwise fall short half of the time.
const COUNTING_PART: f64 = 2.0 / 3.0;

/// From so many pairs on, their spread is measured.
const FIRST_LOOK: usize = 5;
/// A function's rise often shows before that of the whole, whose size gets up to so many pairs to show too.
const PAIRS_FOR_SIZE: usize = 19;
/// The first so many looks spend half of what all but the last may.
const EARLY_LOOKS: f64 = 8.0;
/// A rise may be found in self and in inclusive costs, each scaled and unscaled, and in the CPU time, the waiting,
/// their sum and the wall time. Each of these eight tests takes one tail of a two-sided level.
const TWO_SIDED_TESTS: f64 = 4.0;
/// A command is parallel if its threads run or queue for so many times its wall time.
const PARALLEL: f64 = 1.2;

const UNDECIDED: &str = "a regression could hide in the noise of so few runs";

/// Where the time of one run went, in nanoseconds.
#[derive(Clone, Copy, Default)]
pub struct Times {
    pub cpu: f64,
    /// The part of the wall time in which it neither ran nor queued for a CPU.
    pub waiting: f64,
    /// How many threads ran or queued, on average.
    pub busy_threads: f64,
    /// Whether the time of ignored functions has been left out.
    pub is_partial: bool,
}

/// One run. The chosen column of its profile is CPU time.
pub struct TimedRun {
    pub profile: Profile,
    pub times: Times,
}

pub struct Experiment {
    settings: Settings,
    runs: Runs,
    times: BySide<Vec<Times>>,
    /// Whether each pair shares one CPU, so that its wall times tell little of either side.
    is_together: bool,
    looks: u32,
    next_look: usize,
    /// The latest complete answer that is a regression. No later look takes it back.
    found: Option<Answer>,
}

/// What a look finds. Its intervals hold at all looks together.
pub struct Answer {
    pub comparison: Comparison,
    pub pairs: usize,
    /// Of the CPU time and the waiting together. For one thread, that is the wall time on an idle machine.
    pub time: Growth,
    /// What the waiting alone adds to `time`.
    pub waiting: Growth,
    pub waiting_rose: bool,
    /// The part of `time` that was CPU time before.
    pub cpu_part: f64,
    /// Whether the CPU time rose or fell by a part of `time` that counts.
    pub cpu_changed: bool,
    /// Whether the wall time tells more than `time`, since threads run side by side.
    pub is_parallel: bool,
    /// Whether `time` leaves out ignored functions.
    pub is_partial: bool,
    /// The greatest rise that has not been ruled out, and the one that was sought.
    pub possible_rise: f64,
    pub sought: f64,
}

impl Answer {
    /// Whether it has found a regression, or ruled out the one that was sought.
    pub fn is_decided(&self) -> bool {
        self.comparison.is_regression() || self.possible_rise < self.sought
    }

    /// Whether more pairs would tell nothing that is wanted: the cause of a regression, or of a pass whether it is
    /// a gain.
    fn is_complete(&self) -> bool {
        let Comparison { causes, wall_rise, detectable, .. } = &self.comparison;
        if self.comparison.is_regression() {
            let rise = self.time.estimate.max(wall_rise.unwrap_or(0.0));
            let would_be_named = detectable.in_tenth.is_some_and(|seen| seen * self.cpu_part <= rise / 2.0);
            return !causes.is_empty() || self.waiting_rose || would_be_named;
        }
        self.is_decided() && (self.time.low > -self.sought || self.time.high < 0.0)
    }
}

impl Experiment {
    /// `settings.min_change` is the rise that is sought.
    pub fn new(grouping: Grouping, settings: &Settings, is_together: bool) -> Self {
        let mut runs = Runs::new(grouping);
        runs.are_paired = true;
        let settings = Settings { absolute: true, ..settings.clone() };
        Self {
            settings,
            runs,
            times: BySide::default(),
            is_together,
            looks: 0,
            next_look: FIRST_LOOK,
            found: None,
        }
    }

    pub fn add(&mut self, pair: &BySide<TimedRun>) -> Result<()> {
        for side in Side::BOTH {
            // A run without weight is left out, so that the numbers of the rest no longer tell their pairs.
            self.runs.are_paired &= self.runs.add_checked(side, &pair[side].profile)?;
            self.times[side].push(pair[side].times);
        }
        Ok(())
    }

    pub fn pairs(&self) -> usize {
        self.times.before.len()
    }

    pub fn measure(&self) -> Measure<'_> {
        self.runs.measure()
    }

    /// The growth of the time so far, which is no test.
    pub fn estimate(&self) -> f64 {
        let means = BySide::from_fn(|side| mean(&self.figures(Times::sum)[side]));
        means.rise() / means.before
    }

    /// Takes a look if one is due, and gives its answer if that ends the experiment.
    pub fn look(&mut self) -> Option<Answer> {
        if self.pairs() < self.next_look {
            return None;
        }
        self.next_look = self.pairs() + self.pairs().div_ceil(4);
        let earlier = self.spent();
        self.looks += 1;
        let answer = Some(self.answer(self.spent() - earlier)).filter(Answer::is_complete);
        match answer {
            Some(answer) if answer.comparison.is_regression() => self.found = Some(answer),
            _ if self.found.is_none() => return answer,
            _ => {}
        }
        let is_late = self.pairs() >= PAIRS_FOR_SIZE;
        self.found.take_if(|found| is_late || found.time.real_change(0.0).is_some() || found.cpu_changed)
    }

    /// The last look. There must be a pair.
    pub fn last_look(&mut self) -> Answer {
        let answer = self.answer(self.settings.alpha - self.spent());
        let is_as_good = answer.comparison.is_regression() && answer.is_complete();
        self.found.take().filter(|_| !is_as_good).unwrap_or(answer)
    }

    /// The part of alpha that the looks so far have used. It stays below half.
    fn spent(&self) -> f64 {
        let looks = f64::from(self.looks);
        self.settings.alpha / 2.0 * looks / (looks + EARLY_LOOKS)
    }

    fn figures(&self, figure: impl Fn(&Times) -> f64) -> BySide<Vec<f64>> {
        BySide::from_fn(|side| self.times[side].iter().map(&figure).collect())
    }

    /// What one part of the time adds to the growth of all of it: each run after is taken to differ from its
    /// partner in that part alone.
    fn growth(&self, part: impl Fn(&Times) -> f64, level: f64) -> Growth {
        let mut values = self.figures(Times::sum);
        let pairs = self.times.before.iter().zip(&self.times.after);
        values.after = pairs.map(|(before, after)| before.sum() - part(before) + part(after)).collect();
        let growth = Growth::of_pairs(&values, level);
        growth.or_else(|| Growth::of(&values, 0.0, self.settings.run_noise, level)).expect("a run takes time")
    }

    /// Makes the tests, with this chance of any false alarm among them.
    fn answer(&self, alpha: f64) -> Answer {
        let level = alpha / TWO_SIDED_TESTS;
        let sought = self.settings.min_change.unwrap_or(USUAL_SOUGHT);
        let least = COUNTING_PART * sought;
        let mean_before = |figure: fn(&Times) -> f64| mean(&self.figures(figure).before);
        // The comparison's fractions are of the CPU time, which may be a small part of the time.
        let cpu_part = mean_before(|run| run.cpu).max(1.0) / mean_before(Times::sum);
        let settings = Settings { alpha: level, min_change: Some(least / cpu_part), ..self.settings.clone() };
        let mut comparison = compare(&self.runs, &settings);
        drop_doubtful_causes(&mut comparison, self.settings.alpha);

        let time = self.growth(Times::sum, level);
        let [cpu, waiting] = [self.growth(|run| run.cpu, level), self.growth(|run| run.waiting, level)];
        let rise = |growth: Growth| growth.real_change(least).filter(|&change| change > 0.0);
        // Waiting that takes the place of more CPU time is no regression.
        let waiting_rose = rise(waiting).is_some() && time.estimate >= least;
        let is_partial = self.times.before.iter().chain(&self.times.after).any(|run| run.is_partial);
        let wall = comparison.wall_growth.filter(|_| !is_partial);
        comparison.wall_rise = wall.and_then(rise);
        comparison.gain = time.real_change(least).filter(|&change| change < 0.0).map(f64::abs);

        let busy_threads = BySide::from_fn(|side| mean(&self.figures(|run| run.busy_threads)[side]));
        let is_parallel = !self.is_together && !is_partial && busy_threads.most() > PARALLEL;
        // One thread's wall time is `time` and the queueing, which is the machine's doing.
        let bounded = [time, cpu].into_iter().chain(wall.filter(|_| is_parallel));
        let possible_rise = bounded.map(|growth| growth.high).fold(0.0, f64::max);
        let whole_rise = comparison.total_rise.or(comparison.wall_rise).or(rise(time));
        if comparison.causes.is_empty() && comparison.total_rise.or(rise(time)).is_some() {
            self.seek_causes(&mut comparison, least / cpu_part);
        }
        comparison.outcome = if !comparison.causes.is_empty() || whole_rise.is_some() || waiting_rose {
            Outcome::Regression
        } else if possible_rise < self.settings.min_change.unwrap_or(USUAL_TOLERATED) {
            Outcome::Pass
        } else {
            Outcome::CannotTell(UNDECIDED)
        };
        let pairs = self.pairs();
        Answer {
            comparison,
            pairs,
            time,
            waiting,
            waiting_rose,
            cpu_part,
            cpu_changed: cpu.real_change(least).is_some(),
            is_parallel,
            is_partial,
            possible_rise,
            sought,
        }
    }

    /// Once the whole has really risen, naming a cause raises no alarm of its own. So it may take all of alpha, and
    /// a function that falls short of the `least` change, as long as the causes make up half of the rise.
    fn seek_causes(&self, comparison: &mut Comparison, least: f64) {
        let mut lenient =
            compare(&self.runs, &Settings { min_change: Some(least / 2.0), ..self.settings.clone() });
        drop_doubtful_causes(&mut lenient, self.settings.alpha);
        let explained: f64 = lenient.causes.iter().map(|cause| cause.share).sum();
        if comparison.growth.is_some_and(|growth| explained >= growth.estimate / 2.0) {
            let Comparison { rows, causes, routes, scale, .. } = lenient;
            (comparison.rows, comparison.causes, comparison.routes, comparison.scale) =
                (rows, causes, routes, scale);
        }
    }
}

impl Times {
    /// Never 0, so that it can grow by a fraction.
    fn sum(&self) -> f64 {
        (self.cpu + self.waiting).max(1.0)
    }
}

/// [`compare`] blames a function that accounts for a real rise of the total, without a test of its own. But pairs
/// show a rise of the total long before that of any function, when the noise of a large one may well be as great.
fn drop_doubtful_causes(comparison: &mut Comparison, alpha: f64) {
    let Comparison { rows, causes, .. } = comparison;
    for row in rows.iter_mut() {
        for reach in [Reach::Own, Reach::Total] {
            let finding = &mut row.findings[reach];
            if finding.verdict == Verdict::Up && finding.p_value >= alpha {
                finding.verdict = Verdict::Same;
                causes.retain(|cause| !row.is_cause || cause.name != row.name || cause.reach != reach);
            }
        }
        row.is_cause &= causes.iter().any(|cause: &Cause| cause.name == row.name);
    }
    rows.sort_by_key(|row| !row.is_notable());
    // Its indices were those of the old order.
    comparison.row_of_frame = BySide::default();
}
