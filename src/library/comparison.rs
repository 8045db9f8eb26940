//! The public view of what changed between runs.

use std::fmt;

use bstr::BStr;

use super::profile::Profile;
use crate::analysis::compare::{self, Outcome, Reach, Runs, Settings, Side};
use crate::analysis::grouping::Grouping;
use crate::error::{Error, Result};

/// Which functions changed between two sets of runs by more than noise, as `stack-compare` tells with its default
/// settings. A later release may improve the statistics, and so give other verdicts.
///
/// ```
/// use stackutils::{Comparison, Import};
///
/// let before = Import::new().read(&b"samples/count\nmain;parse 1000\nmain;draw 1000\nmain;save 1000\n"[..])?;
/// let after = Import::new().read(&b"samples/count\nmain;parse 3000\nmain;draw 1000\nmain;save 1000\n"[..])?;
/// let comparison = Comparison::new([&before], [&after])?;
/// assert!(comparison.is_regression());
///
/// let cause = &comparison.causes()[0];
/// assert_eq!(cause.path, [&b"main"[..], b"parse"]);
/// let change = &comparison.changes()[0];
/// assert_eq!((&change.function, change.verdict, change.share_after), (&cause.function, "up", 0.6));
/// # Ok::<(), stackutils::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Comparison {
    outcome: Outcome,
    causes: Vec<Cause>,
    changes: Vec<Change>,
}

/// A function that explains a rise. [`Comparison`] has an example.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Cause {
    /// The function's name.
    pub function: Vec<u8>,
    /// By how much an average run grew through it, in the unit of the weights.
    pub cost: f64,
    /// The path on which it rose most, from the root to the function itself.
    pub path: Vec<Vec<u8>>,
}

/// What happened to one function's self cost. [`Comparison`] has an example.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The function's name.
    pub function: Vec<u8>,
    /// `up`, `down`, `new`, `gone` or `same`.
    pub verdict: &'static str,
    /// Its fraction of the weight before.
    pub share_before: f64,
    /// Its fraction of the weight after.
    pub share_after: f64,
}

impl fmt::Debug for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cause")
            .field("function", &BStr::new(&self.function))
            .field("cost", &self.cost)
            .field("path", &Vec::from_iter(self.path.iter().map(BStr::new)))
            .finish()
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Change")
            .field("function", &BStr::new(&self.function))
            .field("verdict", &self.verdict)
            .field("share_before", &self.share_before)
            .field("share_after", &self.share_after)
            .finish()
    }
}

impl Comparison {
    /// Each profile is one run. Fails if a side has no weight, if the runs measure different things, or if one
    /// says that its program failed.
    pub fn new<'a>(
        before: impl IntoIterator<Item = &'a Profile>,
        after: impl IntoIterator<Item = &'a Profile>,
    ) -> Result<Self> {
        let before = before.into_iter().map(|run| (Side::Before, run));
        let mut runs = Runs::new(Grouping::Function);
        for (side, run) in before.chain(after.into_iter().map(|run| (Side::After, run))) {
            runs.add_checked(side, &run.inner)?;
        }
        let result = compare::compare(&runs, &Settings::default());
        if Side::BOTH.iter().any(|&side| result.sides[side].runs == 0) {
            return Err(Error::new("one side has no weight, so there is nothing to compare"));
        }
        let cause = |cause: &compare::Cause| Cause {
            function: cause.name.clone(),
            cost: cause.cost,
            path: cause.path.clone(),
        };
        let change = |row: &compare::Change| Change {
            function: row.name.clone(),
            verdict: row.findings.own.verdict.name(),
            share_before: result.share(row, Reach::Own, Side::Before),
            share_after: result.share(row, Reach::Own, Side::After),
        };
        Ok(Self {
            outcome: result.outcome,
            causes: result.causes.iter().map(cause).collect(),
            changes: result.rows.iter().map(change).collect(),
        })
    }

    /// Whether `stack-compare --gate` would exit with 1. False is no pass: see [`Comparison::cannot_tell`].
    pub fn is_regression(&self) -> bool {
        self.outcome == Outcome::Regression
    }

    /// Why these runs could hide a regression, and what to record instead, if `stack-compare --gate` would exit
    /// with 3.
    ///
    /// ```
    /// let run = stackutils::Import::new().read(&b"samples/count\nmain;parse 3\nmain;draw 2\n"[..])?;
    /// let comparison = stackutils::Comparison::new([&run], [&run])?;
    /// assert!(comparison.cannot_tell().is_some_and(|advice| advice.contains("record for longer")));
    /// # Ok::<(), stackutils::Error>(())
    /// ```
    pub fn cannot_tell(&self) -> Option<&'static str> {
        if let Outcome::CannotTell(advice) = self.outcome { Some(advice) } else { None }
    }

    /// The few functions that explain what rose, the costliest first. Work that only moved has none.
    pub fn causes(&self) -> &[Cause] {
        &self.causes
    }

    /// Every function: real changes first, and among those the largest first.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }
}
