//! Which functions' costs stepped, drifted or spiked over a series of profiles.
//!
//! The method has two stages, a screen and a confirmation:
//!
//! 1. `series` keeps each function's costs, `screen` scales them, and `segments` finds their change points.
//! 2. A few profiles from each side of a change point are read again, and `compare` judges them with their stacks.
//!    Only what it names as a cause is a change. So callers, moved work and a slower machine are told from causes
//!    just as the gate tells them.
//!
//! The screen holds the chance of any false alarm to `alpha`, and the confirmation can only lower it.

mod confirmation;
mod screen;
mod segments;
mod series;
#[cfg(test)]
mod simulation;

pub use confirmation::Reread;
pub use segments::ShiftKind;
pub use series::{Series, SeriesFunction};

use self::confirmation::{Confirmer, Judgement};
use self::screen::{CandidateShift, Yardstick};
use super::compare::{BySide, Cause, Outcome, Reach, Settings};
use crate::error::Result;

/// A rise holds if at least this part of it is left at the end. Less may be the error of the levels.
const PART_THAT_HOLDS: f64 = 0.25;

pub struct Trend {
    /// The costliest first.
    pub changes: Vec<TrendChange>,
    /// By profile: its size factor. Where nothing is scaled, that is 1 for all but a short interval.
    pub factors: Vec<f64>,
}

pub struct TrendChange {
    /// `None` for the total.
    pub function: Option<SeriesFunction>,
    pub cause: Option<Cause>,
    pub kind: ShiftKind,
    /// The first profile that differs, and the last of a drift or a spike.
    pub first: usize,
    pub last: usize,
    /// The cost in a profile of the typical size. Work that only moved to the function counts as there before.
    pub levels: BySide<f64>,
    /// The change as a fraction of such a profile.
    pub share: f64,
    /// Whether it is a rise of which enough is left at the end.
    pub holds: bool,
    /// The cost in each profile, at the scale of `levels`.
    pub amounts: Vec<f64>,
}

/// If `judges_total`, a change of the total that no function explains is one too, wherever nothing is scaled.
pub fn trend(series: &Series, reread: &Reread, settings: &Settings, judges_total: bool) -> Result<Trend> {
    let yardsticks = Yardstick::all(series, settings);
    let mut confirmer = Confirmer::new(series, reread, settings);
    let mut found = Vec::new();
    for (rank, yardstick) in yardsticks.iter().enumerate() {
        let alpha = settings.alpha / yardsticks.len() as f64;
        let judges_total = !yardstick.is_scaled && (judges_total || !series.can_scale());
        let judged = confirmer.judge_all(yardstick.candidates(settings, alpha, judges_total))?;
        for (index, (CandidateShift { subject, shift }, judgement)) in judged.iter().enumerate() {
            let Judgement::Cause(cause, unexplained) = judgement else { continue };
            let (mut levels, rise) = (shift.levels, unexplained * shift.levels.rise());
            if rise > 0.0 {
                levels.before = levels.after - rise;
            } else {
                levels.after = levels.before + rise;
            }
            let left = rise + later_change(&judged[index..]);
            let at_end = BySide { after: levels.before + left, ..levels };
            let holds = shift.kind != ShiftKind::Spike && rise > 0.0 && left >= PART_THAT_HOLDS * rise;
            let change = TrendChange {
                function: subject.function,
                cause: cause.clone(),
                kind: shift.kind,
                first: shift.first,
                last: shift.last,
                levels,
                share: rise / yardstick.size,
                holds: holds && yardstick.is_large(*subject, at_end, settings),
                amounts: yardstick.amounts(&[*subject]).concat(),
            };
            let is_other_reach = cause.as_ref().is_some_and(|cause| cause.reach != subject.reach);
            found.push(((is_other_reach, rank, subject.reach == Reach::Total), change));
        }
    }
    let mut changes = distinct(found);
    changes.sort_by(|a, b| b.share.abs().total_cmp(&a.share.abs()).then(a.first.cmp(&b.first)));
    let factors = yardsticks.into_iter().next_back().map_or_else(Vec::new, |last| last.factors);
    Ok(Trend { changes, factors })
}

/// What a gate answers. It passes only if the last profiles could have shown a doubling.
pub fn outcome(trend: &Trend, series: &Series, reread: &Reread, settings: &Settings) -> Result<Outcome> {
    if trend.changes.iter().any(|change| change.holds) {
        return Ok(Outcome::Regression);
    }
    Ok(Confirmer::new(series, reread, settings)
        .doubt_of_the_end()?
        .map_or(Outcome::Pass, Outcome::CannotTell))
}

/// By how much the cost of `judged[0]` changes in the steps and drifts after it, also under a later name.
fn later_change(judged: &[(CandidateShift, Judgement)]) -> f64 {
    let (mut subject, mut sum) = (judged[0].0.subject, 0.0);
    for (later, judgement) in judged[1..].iter().filter(|(later, _)| later.shift.kind != ShiftKind::Spike) {
        match *judgement {
            _ if later.subject != subject => {}
            Judgement::Moved(heir) if later.shift.levels.rise() < 0.0 => {
                subject.function = heir.or(subject.function)
            }
            Judgement::Moved(_) => {}
            Judgement::Cause(_, unexplained) => sum += unexplained * later.shift.levels.rise(),
            Judgement::Other => sum += later.shift.levels.rise(),
        }
    }
    sum
}

/// One change can show in a function's self and total costs, and under each yardstick. The view with the least key
/// speaks for it.
fn distinct<K: Ord + Copy>(mut found: Vec<(K, TrendChange)>) -> Vec<TrendChange> {
    /// By so many profiles two views may differ on the time of one change.
    const SLACK: usize = 5;
    found.sort_by_key(|(view, change)| (change.function, *view));
    let mut kept: Vec<(K, TrendChange)> = Vec::new();
    for (view, change) in found {
        let is_same = |(other_view, other): &(K, TrendChange)| {
            let overlaps = other.first <= change.last + SLACK && change.first <= other.last + SLACK;
            *other_view != view
                && overlaps
                && (other.kind == ShiftKind::Spike || other.share * change.share > 0.0)
        };
        if !kept.iter().rev().take_while(|(_, other)| other.function == change.function).any(is_same) {
            kept.push((view, change));
        }
    }
    kept.into_iter().map(|(_, change)| change).collect()
}
