//! Asking a comparison of the profiles around a change point whether a cost is its cause.
//!
//! A comparison explains rises, so for a fall the sides change places. One comparison answers for all the costs
//! that changed at about its time, as far as it has the power to.

use std::ops::Range;

use super::screen::CandidateShift;
use super::segments::{Shift, ShiftKind};
use super::series::{Series, SeriesFunction};
use crate::analysis::compare::{
    self, BySide, Cause, Change, Comparison, Outcome, Reach, Runs, Settings, Side, alignment,
};
use crate::error::Result;
use crate::model::Profile;
use crate::sys::hash::HashMap;

/// Hands the profiles of these points to the function, in order.
pub type Reread<'a> = dyn Fn(&[usize], &mut (dyn FnMut(&Profile) + Send)) -> Result<()> + 'a;

/// The most causes that a comparison may name. Between the ends of a long drift, many other costs may have changed.
const MOST_CAUSES: usize = 32;
/// So many of the last profiles are compared with as many before them, to see whether they can tell anything.
const END_PROFILES: usize = 5;
/// An interval at the end of a recording is one of those only if it has this part of the usual length.
const LEAST_EXTENT: f64 = 0.9;

#[derive(Clone)]
pub enum Judgement {
    /// The number is the fraction of the change that is new work, and not moved work. The total has no [`Cause`].
    Cause(Option<Cause>, f64),
    /// The work came from this function, or went to it.
    Moved(Option<SeriesFunction>),
    /// Another cause explains it, or nothing was confirmed.
    Other,
}

/// What one comparison found.
struct Findings {
    kind: ShiftKind,
    is_rise: bool,
    span: Range<usize>,
    profiles: usize,
    /// Of each function that rose, with `None` for the total.
    judgements: HashMap<Option<SeriesFunction>, Judgement>,
}

pub struct Confirmer<'a> {
    series: &'a Series,
    reread: &'a Reread<'a>,
    settings: Settings,
    findings: Vec<Findings>,
}

impl<'a> Confirmer<'a> {
    pub fn new(series: &'a Series, reread: &'a Reread, settings: &Settings) -> Self {
        let settings = Settings { most_causes: MOST_CAUSES, ..settings.clone() };
        Self { series, reread, settings, findings: Vec::new() }
    }

    /// Gives the candidates back in the order of time.
    pub fn judge_all(
        &mut self,
        mut candidates: Vec<CandidateShift>,
    ) -> Result<Vec<(CandidateShift, Judgement)>> {
        // The clearest changes need the fewest profiles, and often explain the others.
        candidates.sort_by_key(|it| (profiles_of(&it.shift), it.subject.reach == Reach::Total));
        let judged = candidates.into_iter().map(|it| self.judge(&it).map(|judgement| (it, judgement)));
        let mut judged = judged.collect::<Result<Vec<_>>>()?;
        judged.sort_by_key(|(candidate, _)| (candidate.shift.first, candidate.shift.last));
        Ok(judged)
    }

    fn judge(&mut self, CandidateShift { subject, shift }: &CandidateShift) -> Result<Judgement> {
        let is_rise = shift.levels.rise() > 0.0;
        let slack = profiles_of(shift) / 4;
        let is_of_its_time = |it: &&Findings| {
            let distance = it.span.start.abs_diff(shift.first).max(it.span.end.abs_diff(shift.last + 1));
            let slack = if shift.kind == ShiftKind::Spike { (shift.last - shift.first) / 4 } else { slack };
            it.kind == shift.kind && it.is_rise == is_rise && distance <= slack.min(it.profiles / 4)
        };
        let earlier = self.findings.iter().filter(is_of_its_time);
        if let Some(judgement) = earlier.clone().find_map(|it| it.judgements.get(&subject.function)) {
            return Ok(judgement.clone());
        }
        if earlier.clone().any(|it| 2 * it.profiles > profiles_of(shift) && it.span.start == shift.first) {
            return Ok(Judgement::Other);
        }
        let BySide { before, after } = &shift.witnesses;
        let runs = if is_rise { self.runs(before, after)? } else { self.runs(after, before)? };
        let judgements = self.judgements(&runs, &compare::compare(&runs, &self.settings));
        let judgement = judgements.get(&subject.function).cloned().unwrap_or(Judgement::Other);
        let (span, profiles) = (shift.first..shift.last + 1, profiles_of(shift));
        self.findings.push(Findings { kind: shift.kind, is_rise, span, profiles, judgements });
        Ok(judgement)
    }

    fn runs(&self, before: &[usize], after: &[usize]) -> Result<Runs> {
        let mut runs = Runs::new(self.series.grouping);
        let mut sides = before.iter().map(|_| Side::Before);
        (self.reread)(&[before, after].concat(), &mut |profile| {
            runs.add(sides.next().unwrap_or(Side::After), profile, profile.columns().chosen);
        })?;
        Ok(runs)
    }

    fn judgements(&self, runs: &Runs, comparison: &Comparison) -> HashMap<Option<SeriesFunction>, Judgement> {
        let has_risen =
            |row: &&Change| row.findings.own.verdict.is_rise() || row.findings.total.verdict.is_rise();
        let rows =
            HashMap::from_iter(comparison.rows.iter().filter(has_risen).map(|row| (row.function, row)));
        let spellings = &runs.spellings;
        let in_series = |index: usize| self.series.find(spellings, &spellings.list[index]);
        let named = |name: &[u8]| {
            in_series(spellings.list.iter().position(|it| it.name == name || it.stable_name == name)?)
        };
        let of_spelling = alignment::functions(runs).of_spelling;
        let on = |side| (0..spellings.list.len()).filter(move |&index| spellings.list[index].is_on[side]);
        // A function without a name is another in the series once its line shifts.
        let nameless = on(Side::Before).filter(|&index| spellings.list[index].is_nameless);
        let earlier = HashMap::from_iter(nameless.map(|index| (of_spelling.before[index], in_series(index))));
        let mut judgements = HashMap::default();
        for (index, id) in on(Side::After).filter_map(|index| Some((index, in_series(index)?))) {
            let function = of_spelling.after[index];
            let shifted_from = earlier.get(&function).copied().flatten().filter(|&earlier| earlier != id);
            let cause = comparison.causes.iter().find(|cause| cause.function == function);
            let judgement = match (cause, rows.get(&function)) {
                (Some(cause), Some(row)) => {
                    let finding = row.findings[cause.reach];
                    let apparent_rise = match (shifted_from, &row.moved_from) {
                        (Some(_), _) => finding.weight.after.to_f64() / comparison.sides.after.runs as f64,
                        (None, Some(_)) => finding.rise,
                        (None, None) => cause.cost,
                    };
                    Judgement::Cause(Some(cause.clone()), (cause.cost / apparent_rise).min(1.0))
                }
                _ if shifted_from.is_some() => Judgement::Moved(shifted_from),
                (_, Some(Change { moved_from: Some(source), .. })) => Judgement::Moved(named(source)),
                (_, Some(_)) => Judgement::Other,
                (_, None) => continue,
            };
            // Namesakes may be one function of the series, which is a cause if any of them is.
            if !matches!(judgements.get(&Some(id)), Some(Judgement::Cause(..))) {
                judgements.insert(Some(id), judgement);
            }
        }
        if comparison.total_rise.is_some() {
            let is_explained = !comparison.causes.is_empty();
            judgements
                .insert(None, if is_explained { Judgement::Other } else { Judgement::Cause(None, 1.0) });
        }
        judgements
    }

    /// Why the last profiles could hide a regression, if they could.
    pub fn doubt_of_the_end(&self) -> Result<Option<&'static str>> {
        let mut points = Vec::from_iter(0..self.series.points.len());
        let is_whole = |&point: &usize| self.series.points[point].extent >= LEAST_EXTENT;
        if points.iter().copied().filter(is_whole).count() >= 2 {
            points.retain(is_whole);
        }
        let count = END_PROFILES.min(points.len() / 2);
        let (before, after) = points[points.len() - 2 * count..].split_at(count);
        Ok(match compare::compare(&self.runs(before, after)?, &self.settings).outcome {
            Outcome::CannotTell(advice) => Some(advice),
            Outcome::Pass | Outcome::Regression => None,
        })
    }
}

fn profiles_of(shift: &Shift) -> usize {
    shift.witnesses.before.len() + shift.witnesses.after.len()
}
