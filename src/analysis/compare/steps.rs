//! A comparison from start to end.

use super::anonymous;
use super::causes::{Culprit, Inquiry, Suspect};
use super::comparison::{Cause, Change, Comparison, Detectable, Finding, Route, Summary};
use super::functions::FunctionId;
use super::growth::Growth;
use super::judge::{Judge, POWER_DEVIATIONS, SLACK};
use super::noise::{Noise, USUAL_RUN_NOISE};
use super::pooled::Pooled;
use super::runs::Runs;
use super::settings::Settings;
use super::sides::{ByReach, BySide, Reach, Side};
use crate::analysis::counts::Sampling;
use crate::analysis::diff::{AFTER, BEFORE};
use crate::analysis::grouping::Grouping;
use crate::analysis::statistics::critical_value;
use crate::error::Result;
use crate::folded::UNKNOWN;
use crate::model::{Id, Profile, Weight};
use crate::sys::hash::HashMap;

/// With so many runs on each side, the least change that counts by default is halved.
const MANY_RUNS: usize = 3;
const USUAL_MIN_CHANGE: f64 = 0.01;
/// A move is worth telling of if it accounts for this part of a rise.
const NOTABLE_MOVE: f64 = 0.25;

/// Compares the chosen columns of two profiles by function, with the default settings.
///
/// Profiles that were read with `Facts::FUNCTION` and `Facts::SOURCE` give the best result: only then are the
/// lines of a function one row, and anonymous functions told apart.
pub fn profiles(before: &Profile, after: &Profile) -> Comparison {
    let mut runs = Runs::new(Grouping::Function);
    runs.add(Side::Before, before, before.columns().chosen);
    runs.add(Side::After, after, after.columns().chosen);
    compare(runs, &Settings::default())
}

/// Like [`profiles`], for the two columns of a diff.
pub fn diff(both: &Profile) -> Comparison {
    let mut runs = Runs::new(Grouping::Function);
    runs.add(Side::Before, both, BEFORE);
    runs.add(Side::After, both, AFTER);
    compare(runs, &Settings::default())
}

/// The runs as a diff whose frames are the functions that [`compare`] would judge.
pub fn side_by_side(mut runs: Runs) -> Result<Profile> {
    anonymous::follow(&mut runs);
    runs.to_diff()
}

pub fn compare(mut runs: Runs, settings: &Settings) -> Comparison {
    anonymous::follow(&mut runs);
    let is_memory = runs.is_memory;
    let of_frame = std::mem::take(&mut runs.of_frame);
    let mut pooled = Pooled::new(runs, &settings.ignored);
    let is_absolute = settings.absolute || is_memory || pooled.is_signed();

    let samplings: Vec<Sampling> =
        pooled.runs.before.iter().chain(&pooled.runs.after).map(|run| run.sampling).collect();
    let is_exact = samplings.iter().all(|sampling| matches!(sampling, Sampling::Exact));
    let assumed_noise = settings.run_noise.or(is_exact.then_some(0.0));
    let has_many_runs = pooled.runs.before.len().min(pooled.runs.after.len()) >= MANY_RUNS;
    let min_change = settings.min_change.unwrap_or(USUAL_MIN_CHANGE / if has_many_runs { 2.0 } else { 1.0 });

    let growth = Growth::of(&pooled, |run| run.whole, assumed_noise, settings.alpha);
    // A net of gains and losses can be near 0, where any change is a huge growth.
    let tests_total = is_absolute && !pooled.is_signed();
    let judged_growth =
        Growth::of(&pooled, |run| run.judged, assumed_noise, settings.alpha).filter(|_| tests_total);
    let threshold = critical_value(settings.alpha, f64::INFINITY);
    let total_error = judged_growth.map(|growth| growth.margin / threshold);
    let unscaled_variance = is_absolute.then(|| total_error.unwrap_or(0.0).powi(2));
    let noise = Noise::measure(&mut pooled, assumed_noise.unwrap_or(USUAL_RUN_NOISE), unscaled_variance);

    let judge = Judge::new(&pooled, &noise, settings.alpha, min_change);
    let (rows, causes) = rows_and_causes(&judge, settings);
    let mut row_of_function = vec![None; pooled.functions.len()];
    rows.iter()
        .enumerate()
        .for_each(|(index, (function, _))| row_of_function[function.index()] = Some(index));
    let top_rise = rows.iter().find(|(_, row)| row.findings.own.verdict.is_rise());
    let in_total =
        total_error.map(|error| libm::expm1(error * (threshold + POWER_DEVIATIONS)).max(min_change));
    Comparison {
        sides: BySide::from_fn(|side| summary(&pooled, side)),
        routes: top_rise.map_or_else(Vec::new, |&(function, _)| routes(&pooled, function)),
        rows: rows.into_iter().map(|(_, row)| row).collect(),
        causes,
        yardstick: noise.yardstick,
        scale: noise.scale,
        run_noise: noise.run_noise,
        growth,
        total_rose: judged_growth
            .is_some_and(|growth| growth.low > SLACK && growth.estimate + SLACK >= min_change),
        detectable: Detectable { in_total, ..judge.detectable() },
        has_p_values: samplings.iter().all(|sampling| sampling.is_known()),
        is_sampling_guessed: samplings
            .iter()
            .any(|sampling| matches!(sampling, Sampling::Guessed(_) | Sampling::Unknown)),
        row_of_frame: BySide::from_fn(|side| {
            of_frame[side].iter().map(|id| row_of_function[id.index()]).collect()
        }),
    }
}

/// Gives the causes that lack a source line the one that they have in `run`, a run after the change that was read
/// with its lines.
pub fn locate_causes(causes: &mut [Cause], run: &Profile) {
    let mut runs = Runs::new(Grouping::Function);
    runs.add(Side::After, run, run.columns().chosen);
    for cause in causes.iter_mut().filter(|cause| cause.source.is_none()) {
        let mut functions = runs.functions.ids().map(|function| runs.functions.get(function));
        let found =
            functions.find(|function| function.name == cause.name || function.stable_name == cause.name);
        cause.source = found.and_then(|function| function.source.clone());
    }
}

fn summary(pooled: &Pooled, side: Side) -> Summary {
    let is_counted = pooled.runs[side].iter().all(|run| matches!(run.sampling, Sampling::Counted(_)));
    Summary {
        runs: pooled.runs[side].len(),
        weight: pooled.whole.weight[side],
        magnitude: pooled.magnitude[side],
        samples: is_counted.then_some(pooled.whole.samples[side]),
    }
}

/// The rows in their order, each with its function, and the causes.
fn rows_and_causes(judge: &Judge, settings: &Settings) -> (Vec<(FunctionId, Change)>, Vec<Cause>) {
    let pooled = judge.pooled;
    let mut rows = Vec::new();
    let mut suspects = Vec::new();
    for function in pooled.functions.ids() {
        let weight = pooled.cost(function).total.weight;
        if weight.before == Weight::ZERO && weight.after == Weight::ZERO {
            continue;
        }
        let findings = ByReach::from_fn(|reach| judge.finding(function, reach));
        let name = pooled.functions.get(function).name.clone();
        // As a caller, this is only the place where stacks broke off.
        let can_be_blamed = |reach| reach == Reach::Own || name != UNKNOWN;
        let risen = Reach::BOTH
            .into_iter()
            .filter(|&reach| findings[reach].verdict.is_rise() && can_be_blamed(reach));
        suspects.extend(risen.map(|reach| Suspect { function, reach }));
        let is_ignored = settings.ignored.iter().any(|pattern| pattern.is_match(&name));
        rows.push((function, Change { name, findings, moved_from: None, is_ignored, is_cause: false }));
    }
    let mut causes = Vec::new();
    if !suspects.is_empty() {
        let inquiry = Inquiry::new(judge);
        for (function, row) in &mut rows {
            let payer = payer(&inquiry, *function, &row.findings);
            row.moved_from = payer.map(|payer| pooled.functions.get(payer).name.clone());
        }
        let culprits = inquiry.culprits(suspects);
        for (function, row) in &mut rows {
            row.is_cause = culprits.iter().any(|culprit| culprit.suspect.function == *function);
        }
        causes = culprits.iter().map(|culprit| cause(judge, culprit)).collect();
    }
    // Rises that differ only by rounding tie.
    let step = (SLACK * pooled.size().most()).max(f64::MIN_POSITIVE);
    let size = |row: &Change| (row.findings.own.rise.abs() / step).round() as i64;
    rows.sort_unstable_by(|(_, a), (_, b)| {
        (b.is_notable(), size(b)).cmp(&(a.is_notable(), size(a))).then_with(|| a.name.cmp(&b.name))
    });
    (rows, causes)
}

/// The function whose work accounts for much of the rise of this one, if any does.
fn payer(inquiry: &Inquiry, function: FunctionId, findings: &ByReach<Finding>) -> Option<FunctionId> {
    let [work, calls] = inquiry.receipts(function);
    let accounts_for =
        |paid: f64, finding: Finding| finding.verdict.is_rise() && paid >= NOTABLE_MOVE * finding.rise;
    if accounts_for(work.amount, findings.own) {
        return work.payer;
    }
    let larger = if work.amount > calls.amount { work } else { calls };
    larger.payer.filter(|_| accounts_for(work.amount + calls.amount, findings.total))
}

fn cause(judge: &Judge, culprit: &Culprit) -> Cause {
    let Suspect { function, reach } = culprit.suspect;
    let functions = &judge.pooled.functions;
    let whole = judge.pooled.size().before;
    Cause {
        name: functions.get(function).name.clone(),
        reach,
        verdict: judge.finding(function, reach).verdict,
        cost: culprit.rise,
        share: if whole == 0.0 { 0.0 } else { culprit.rise / whole },
        path: culprit.path.iter().map(|&function| functions.get(function).name.clone()).collect(),
        source: functions.get(function).source.clone(),
    }
}

/// The direct callers under which a function's self share rose, passing over its calls to itself.
fn routes(pooled: &Pooled, function: FunctionId) -> Vec<Route> {
    let mut by_caller = HashMap::<Option<FunctionId>, BySide<Weight>>::default();
    for ((stack, _), &weight) in pooled.rows().zip(&pooled.weights) {
        if stack.last() == Some(&function) {
            *by_caller.entry(stack.iter().copied().rfind(|&caller| caller != function)).or_default() +=
                weight;
        }
    }
    let route = |(caller, weight): (Option<FunctionId>, BySide<Weight>)| Route {
        caller: caller.map(|caller| pooled.functions.get(caller).name.clone()),
        share: BySide::from_fn(|side| weight[side].share_of(pooled.magnitude[side])),
    };
    let mut routes: Vec<Route> =
        by_caller.into_iter().map(route).filter(|route| route.share.rise() > 0.0).collect();
    let size = |route: &Route| (route.share.rise() / SLACK).round() as i64;
    routes.sort_unstable_by(|a, b| size(b).cmp(&size(a)).then_with(|| a.caller.cmp(&b.caller)));
    routes
}
