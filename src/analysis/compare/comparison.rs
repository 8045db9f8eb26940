//! The result of a comparison.

use bstr::ByteSlice;

use super::functions::SourceLine;
use super::growth::Growth;
use super::sides::{ByReach, BySide, Reach, Side};
use super::yardstick::Yardstick;
use crate::model::{FrameId, Id, Weight};

/// Lets a growth of exactly the limit pass, though neither is exact as a float.
const SLACK: f64 = 1e-12;

pub struct Comparison {
    pub sides: BySide<Summary>,
    /// One for each function: real changes and causes first, and among those the largest first.
    pub rows: Vec<Change>,
    /// The few functions that explain what rose, the costliest first. Work that only moved has none.
    pub causes: Vec<Cause>,
    /// The direct callers under which the self share of [`Comparison::top_rise`] rose, the largest rise first.
    pub routes: Vec<Route>,
    pub yardstick: Yardstick,
    /// What the costs before were multiplied by, to compare them with those after.
    pub scale: f64,
    /// How much a cost was taken to vary between runs beyond sampling error, as a fraction of itself.
    pub run_noise: f64,
    /// Of the total of an average run; `None` unless that was above 0 before.
    pub growth: Option<Growth>,
    /// Whether the weights were compared unscaled and their total rose by more than noise.
    pub total_rose: bool,
    pub detectable: Detectable,
    /// Whether the sampling error is known, so that p-values mean what they say.
    pub has_p_values: bool,
    /// Whether the sampling error had to be guessed or left out, though the weights are not known to be exact.
    pub is_sampling_guessed: bool,
    /// For each frame of the last run of each side, the index of its row.
    pub(super) row_of_frame: BySide<Vec<Option<usize>>>,
}

/// The runs of one side, added up.
#[derive(Clone, Copy)]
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
    pub name: Vec<u8>,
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
    /// Corrected for the number of tests.
    pub p_value: f64,
    /// Summed over the runs of each side, and not scaled.
    pub weight: BySide<Weight>,
}

pub struct Cause {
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
    pub source: Option<SourceLine>,
}

/// A function's self share under one of its callers.
pub struct Route {
    /// `None` where the function is the root.
    pub caller: Option<Vec<u8>>,
    pub share: BySide<f64>,
}

/// The least rises that would be seen four times in five, as fractions of the total. `None` if none would be.
#[derive(Clone, Copy)]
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
    /// Whether a gate should fail the build.
    pub fn is_regression(&self) -> bool {
        !self.causes.is_empty() || self.total_rose
    }

    pub fn grew_beyond(&self, limit: f64) -> bool {
        self.growth.is_some_and(|growth| growth.estimate > limit + SLACK)
    }

    /// The function whose self cost rose most, be it moved work or not.
    pub fn top_rise(&self) -> Option<&Change> {
        self.rows.iter().find(|row| row.findings.own.verdict.is_rise())
    }

    /// A function's share of one side's weight.
    pub fn share(&self, row: &Change, reach: Reach, side: Side) -> f64 {
        row.findings[reach].weight[side].share_of(self.sides[side].magnitude)
    }

    /// How much a function's self share rose; negative if it fell.
    pub fn share_change(&self, row: &Change) -> f64 {
        BySide::from_fn(|side| self.share(row, Reach::Own, side)).rise()
    }

    /// The row of a frame of that side's profile, or of its last run if it has several.
    pub fn row_of(&self, side: Side, frame: FrameId) -> Option<&Change> {
        let index = (*self.row_of_frame[side].get(frame.index())?)?;
        Some(&self.rows[index])
    }
}
