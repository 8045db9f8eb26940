//! The findings and causes as users see them: by name, and in order.

use super::alignment;
use super::causes::{Candidate, Explanation, Selected};
use super::comparison::{Cause, Change, Comparison, Route, Settings};
use super::functions::{FunctionId, SpellingId};
use super::growth::SLACK;
use super::pooled::Pooled;
use super::runs::Runs;
use super::sides::BySide;
use crate::model::{Id, Weight, ids};
use crate::sys::hash::HashMap;

/// What a comparison says of single functions. Of the whole it says nothing yet.
pub fn of_functions(runs: &Runs, explanation: &Explanation, settings: &Settings) -> Comparison {
    let Explanation { test, findings, causes, moved_from } = explanation;
    let functions = &test.pooled.functions;
    let name = |function: &FunctionId| functions.list[function.index()].name.clone();
    let row = |id: FunctionId| Change {
        function: id,
        name: name(&id),
        file: functions.list[id.index()].path.map(|path| runs.spellings.files.get(path).to_vec()),
        findings: findings[id.index()],
        moved_from: moved_from.get(&id).map(name),
        is_ignored: settings.ignores(&functions.list[id.index()].name),
        is_cause: causes.iter().any(|cause| cause.candidate.function == id),
    };
    let has_weight = |id: &FunctionId| test.pooled.costs[id.index()].total.has_weight();
    let mut rows = Vec::from_iter(ids(findings.len()).filter(has_weight).map(row));
    // Rises that differ only by rounding tie.
    let step = (SLACK * test.size.most()).max(f64::MIN_POSITIVE);
    let rank = |row: &Change| (row.is_notable(), (row.findings.own.rise.abs() / step).round() as i64);
    rows.sort_unstable_by(|a, b| (rank(b), &a.name, a.function).cmp(&(rank(a), &b.name, b.function)));
    let mut row_of_function = vec![None; findings.len()];
    rows.iter().enumerate().for_each(|(index, row)| row_of_function[row.function.index()] = Some(index));
    let row_of =
        |side, spelling: SpellingId| row_of_function[functions.of_spelling[side][spelling.index()].index()];
    let scaled_growth = test.size.after / test.size.before;
    let cause = |&Selected { candidate: Candidate { function, reach }, amount, ref path }: &Selected| Cause {
        function,
        name: name(&function),
        reach,
        verdict: findings[function.index()][reach].verdict,
        cost: amount.rise(),
        share: test.share(amount.rise()),
        path: path.iter().map(name).collect(),
        source: alignment::grown_line(runs, functions, &[function], reach, scaled_growth),
    };
    let mut comparison = Comparison {
        sides: BySide::from_fn(|side| runs.summary(side)),
        rows,
        causes: causes.iter().map(cause).collect(),
        scale: test.scale.ratio,
        scaled_growth,
        has_p_values: runs.all().all(|run| run.sampling.is_known()),
        is_sampling_guessed: runs.all().any(|run| run.sampling.is_guess() && !run.sampling.is_known()),
        row_of_frame: BySide::from_fn(|side| {
            runs.of_frame[side].iter().map(|&id| row_of(side, id?)).collect()
        }),
        ..Comparison::default()
    };
    comparison.routes = routes(test.pooled, &comparison).unwrap_or_default();
    comparison
}

/// The direct callers under which the self share of the top rise rose, passing over its calls to itself.
fn routes(pooled: &Pooled, comparison: &Comparison) -> Option<Vec<Route>> {
    let function = comparison.top_rise()?.function;
    let mut by_caller = HashMap::<Option<FunctionId>, BySide<Weight>>::default();
    for (stack, row) in pooled.stacks.iter().zip(&pooled.rows) {
        if stack.last() == Some(&function) {
            *by_caller.entry(stack.iter().copied().rfind(|&id| id != function)).or_default() += row.weight;
        }
    }
    let route = |(caller, weight): (Option<FunctionId>, BySide<Weight>)| Route {
        caller: caller.map(|caller| pooled.functions.list[caller.index()].name.clone()),
        share: BySide::from_fn(|side| weight[side].share_of(comparison.sides[side].magnitude)),
    };
    let mut routes = Vec::from_iter(by_caller.into_iter().map(route).filter(|it| it.share.rise() > 0.0));
    let size = |route: &Route| (route.share.rise() / SLACK).round() as i64;
    routes.sort_unstable_by(|a, b| (size(b), &a.caller).cmp(&(size(a), &b.caller)));
    Some(routes)
}
