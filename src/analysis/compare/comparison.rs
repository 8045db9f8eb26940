//! What a user chooses about a comparison, and its result.

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::functions::FunctionId;
use super::growth::Growth;
use super::sides::{ByReach, BySide, Reach, Side};
use crate::model::{FrameId, Id, Weight};

#[derive(Clone)]
pub struct Settings {
    /// The chance allowed that noise raises any false alarm.
    pub alpha: f64,
    /// The least change that counts, as a fraction of the total. By default it depends on the number of runs.
    pub min_change: Option<f64>,
    /// How much a cost varies between runs beyond sampling error, as a fraction of itself, until the runs
    /// show otherwise. By default it depends on the measure.
    pub run_noise: Option<f64>,
    /// Whether the runs do fixed work, so that weights are also compared unscaled. Memory and negative weights
    /// are only ever compared so.
    pub absolute: bool,
    /// A stack that holds a function whose name matches one of these explains no rise.
    pub ignored: Vec<Regex>,
    /// The most causes that are named. Each takes a pass over all stacks.
    pub most_causes: usize,
    /// Whether both sides ran the same code. A cost that fell as another rose was then crowded out, and did not move.
    pub is_one_build: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            alpha: 0.01,
            min_change: None,
            run_noise: None,
            absolute: false,
            ignored: vec![],
            most_causes: 5,
            is_one_build: false,
        }
    }
}

impl Settings {
    pub fn ignores(&self, function: &[u8]) -> bool {
        self.ignored.iter().any(|pattern| pattern.is_match(function))
    }
}

/// The three answers of a gate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Outcome {
    #[default]
    Pass,
    Regression,
    /// Nothing rose, but a regression could have gone unseen. The text says why, and what to record instead.
    CannotTell(&'static str),
}

#[derive(Default)]
pub struct Comparison {
    pub outcome: Outcome,
    pub sides: BySide<Summary>,
    /// One for each function: real changes and causes first, and among those the largest first.
    pub rows: Vec<Change>,
    /// The few functions that explain what rose, the costliest first. Work that only moved has none.
    pub causes: Vec<Cause>,
    /// The direct callers under which the self share of [`Comparison::top_rise`] rose, the largest rise first.
    pub routes: Vec<Route>,
    /// Whether the weights were tested unscaled, and with them the total.
    pub is_absolute: bool,
    /// What the costs before were multiplied by, to find the causes.
    pub scale: f64,
    /// The ratio of the totals at that scale.
    pub(super) scaled_growth: f64,
    /// How much a cost was taken to vary between runs beyond sampling error, as a fraction of itself.
    pub run_noise: f64,
    /// Of the total of an average run; `None` unless that was above 0 before.
    pub growth: Option<Growth>,
    /// Of the runs' wall time, if all state it.
    pub wall_growth: Option<Growth>,
    /// Only if `is_absolute`: by what fraction the total, and the wall time, rose by more than noise.
    pub total_rise: Option<f64>,
    pub wall_rise: Option<f64>,
    /// By what fraction the same work costs less than before, if that is more than noise.
    pub gain: Option<f64>,
    pub detectable: Detectable,
    /// Whether the sampling error is known, so that p-values mean what they say.
    pub has_p_values: bool,
    /// Whether the sampling error had to be guessed or left out, though the weights are not known to be exact.
    pub is_sampling_guessed: bool,
    /// For each frame of the last run of each side, the index of its row.
    pub(super) row_of_frame: BySide<Vec<Option<usize>>>,
}

/// The runs of one side, added up.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub runs: usize,
    pub weight: Weight,
    /// The same without the signs of the stacks, which is what shares are of.
    pub magnitude: Weight,
    /// `None` unless every run counts its samples.
    pub samples: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Up,
    Down,
    New,
    Gone,
    Same,
}

/// What happened to one function.
pub struct Change {
    pub function: FunctionId,
    pub name: Vec<u8>,
    pub file: Option<Vec<u8>>,
    /// Of its self cost, and of its inclusive cost.
    pub findings: ByReach<Finding>,
    /// The function whose work it took over, if that accounts for much of its rise.
    pub moved_from: Option<Vec<u8>>,
    /// Whether a pattern of the user's accepts its change.
    pub is_ignored: bool,
    pub is_cause: bool,
}

#[derive(Clone, Copy)]
pub struct Finding {
    pub verdict: Verdict,
    /// In the unit of the weights, for an average run after the change; negative for a fall.
    pub rise: f64,
    /// `rise` as a fraction of the total before, at the same scale.
    pub share: f64,
    /// Corrected for the number of tests.
    pub p_value: f64,
    /// Summed over the runs of each side, and not scaled.
    pub weight: BySide<Weight>,
}

#[derive(Clone)]
pub struct Cause {
    pub function: FunctionId,
    pub name: Vec<u8>,
    /// `Own` for a function that got slower itself, `Total` for one that spends more in its callees.
    pub reach: Reach,
    /// `Up` or `New`.
    pub verdict: Verdict,
    /// The rise that neither moved work nor another cause explains, in the unit of [`Finding::rise`].
    pub cost: f64,
    /// `cost` as a fraction of the total before.
    pub share: f64,
    /// The path on which it rose most, from the root to the function itself.
    pub path: Vec<Vec<u8>>,
    /// The line whose cost grew most.
    pub source: Option<SourceLine>,
}

#[derive(Clone)]
pub struct SourceLine {
    pub file: Vec<u8>,
    /// 0 where only the file is known.
    pub line: u64,
}

/// A function's self share under one of its callers.
pub struct Route {
    /// `None` where the function is the root.
    pub caller: Option<Vec<u8>>,
    pub share: BySide<f64>,
}

/// The least rises that would be seen four times in five, as fractions of the total. `None` if none would be.
#[derive(Clone, Copy, Default)]
pub struct Detectable {
    /// In the self cost of a function that had a tenth of the total.
    pub in_tenth: Option<f64>,
    pub in_new: Option<f64>,
    /// Spread over all functions, which only an unscaled comparison can see.
    pub in_total: Option<f64>,
}

impl Verdict {
    pub fn is_rise(self) -> bool {
        matches!(self, Self::Up | Self::New)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::Down => "down",
            Self::New => "new",
            Self::Gone => "gone",
            Self::Same => "same",
        }
    }
}

impl Change {
    /// Whether its self cost really changed, or it is a cause.
    pub fn is_notable(&self) -> bool {
        self.findings.own.verdict != Verdict::Same || self.is_cause
    }
}

impl Cause {
    /// What rose, in a word or two.
    pub fn what(&self) -> &'static str {
        match (self.verdict, self.reach) {
            (Verdict::New, Reach::Own) => "new function",
            (Verdict::New, Reach::Total) => "new caller",
            (_, Reach::Own) => "own work",
            (_, Reach::Total) => "callees",
        }
    }

    /// `file:line`, or the file alone, unless the name says so already.
    pub fn place(&self) -> Option<Vec<u8>> {
        let source = self.source.as_ref()?;
        let line = if source.line > 0 { format!(":{}", source.line) } else { String::new() };
        Some([&source.file[..], line.as_bytes()].concat()).filter(|place| !self.name.contains_str(place))
    }
}

impl Comparison {
    pub fn is_regression(&self) -> bool {
        self.outcome == Outcome::Regression
    }

    /// The function whose self cost rose most, be it moved work or not.
    pub fn top_rise(&self) -> Option<&Change> {
        self.rows.iter().find(|row| row.findings.own.verdict.is_rise())
    }

    /// A function's share of one side's weight.
    pub fn share(&self, row: &Change, reach: Reach, side: Side) -> f64 {
        row.findings[reach].weight[side].share_of(self.sides[side].magnitude)
    }

    /// The row of a frame of that side's profile, or of its last run if it has several.
    pub fn row_of(&self, side: Side, frame: FrameId) -> Option<&Change> {
        let index = (*self.row_of_frame[side].get(frame.index())?)?;
        Some(&self.rows[index])
    }
}
