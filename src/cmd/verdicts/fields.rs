//! What a comparison prints for programs: TSV and JSON.

use super::report::VerdictReport;
use crate::analysis::compare::{Cause, Change, Comparison, Growth, Outcome, Reach, Side, Summary};
use crate::error::Result;
use crate::export::table::{Cell, Table};
use crate::io::Output;

pub fn write(report: &VerdictReport, further: Vec<(&str, Cell)>, output: &mut Output) -> Result<()> {
    let comparison = report.comparison;
    let fraction = |value: Option<f64>| value.map_or(Cell::Empty, Cell::Change);
    let interval = |growth: Option<Growth>| {
        growth.map_or(Cell::Empty, |growth| {
            Cell::List(vec![Cell::Change(growth.low), Cell::Change(growth.high)])
        })
    };
    let [outcome, advice] = outcome_fields(comparison.outcome);
    let detectable = vec![
        ("tenth", fraction(comparison.detectable.in_tenth)),
        ("new", fraction(comparison.detectable.in_new)),
        ("total", fraction(comparison.detectable.in_total)),
    ];
    let fields = [
        ("before", summary(comparison.sides.before)),
        ("after", summary(comparison.sides.after)),
        ("growth", fraction(comparison.growth.map(|growth| growth.estimate))),
        ("top_rise", top_rise(comparison)),
        ("regression", Cell::Boolean(comparison.is_regression())),
        ("causes", causes(&comparison.causes)),
        ("total_rose", Cell::Boolean(comparison.total_rise.is_some())),
        ("growth_interval", interval(comparison.growth)),
        (
            "unit",
            if report.measure.unit.is_empty() {
                Cell::Empty
            } else {
                Cell::Name(report.measure.unit.as_bytes())
            },
        ),
        ("yardstick", Cell::word(if comparison.is_absolute { "absolute" } else { "typical" })),
        ("scale", Cell::Share(comparison.scale)),
        ("noise", Cell::Share(comparison.run_noise)),
        ("detectable", Cell::Object(detectable)),
        outcome,
        advice,
        ("gain", fraction(comparison.gain)),
        ("wall_growth", fraction(comparison.wall_growth.map(|growth| growth.estimate))),
        ("wall_growth_interval", interval(comparison.wall_growth)),
        ("wall_rose", Cell::Boolean(comparison.wall_rise.is_some())),
    ];
    let fields = Vec::from_iter(fields.into_iter().chain(further));
    rows(comparison, &report.listed_rows()).write(output, report.style, &fields)
}

pub fn outcome_fields(outcome: Outcome) -> [(&'static str, Cell<'static>); 2] {
    let (outcome, advice) = match outcome {
        Outcome::Pass => ("pass", Cell::Empty),
        Outcome::Regression => ("regression", Cell::Empty),
        Outcome::CannotTell(advice) => ("cannot tell", Cell::word(advice)),
    };
    [("outcome", Cell::word(outcome)), ("advice", advice)]
}

/// Where a cause is: in the call tree, and in the source.
pub fn place_fields(cause: Option<&Cause>) -> [(&'static str, Cell<'_>); 3] {
    let path = cause.iter().flat_map(|cause| &cause.path).map(|name| Cell::Name(name));
    let source = cause.and_then(|cause| cause.source.as_ref());
    let line = source.map(|source| source.line).filter(|&line| line > 0);
    [
        ("path", Cell::List(path.collect())),
        ("file", name_or_null(source.map(|source| &source.file[..]))),
        ("line", line.map_or(Cell::Empty, |line| Cell::Weight(line.into()))),
    ]
}

fn summary(side: Summary) -> Cell<'static> {
    Cell::Object(vec![
        ("total", Cell::Weight(side.weight)),
        ("samples", side.samples.map_or(Cell::Empty, Cell::Number)),
        ("runs", Cell::Number(side.runs as f64)),
    ])
}

fn name_or_null(name: Option<&[u8]>) -> Cell<'_> {
    name.map_or(Cell::Empty, Cell::Name)
}

fn top_rise(comparison: &Comparison) -> Cell<'_> {
    let Some(rise) = comparison.top_rise() else { return Cell::Empty };
    let callers = comparison.routes.iter().map(|route| {
        Cell::Object(vec![
            ("frame", name_or_null(route.caller.as_deref())),
            ("change", Cell::Change(route.share.rise())),
            ("before_share", Cell::Share(route.share.before)),
            ("after_share", Cell::Share(route.share.after)),
        ])
    });
    Cell::Object(vec![("frame", Cell::Name(&rise.name)), ("callers", Cell::List(callers.collect()))])
}

fn causes(causes: &[Cause]) -> Cell<'_> {
    let objects = causes.iter().map(|cause| {
        let [path, file, line] = place_fields(Some(cause));
        Cell::Object(vec![
            ("frame", Cell::Name(&cause.name)),
            ("verdict", Cell::word(cause.verdict.name())),
            ("in", Cell::word(if cause.reach == Reach::Own { "self" } else { "total" })),
            ("cost", Cell::Number(cause.cost)),
            ("share", Cell::Share(cause.share)),
            path,
            file,
            line,
        ])
    });
    Cell::List(objects.collect())
}

fn rows<'a>(comparison: &'a Comparison, rows: &'a [&'a Change]) -> Table<'a, &'a Change> {
    let self_share = |row, side| comparison.share(row, Reach::Own, side);
    let mut table = Table::<&Change>::new(rows);
    table
        .column("frame", |row| Cell::Name(&row.name))
        .column("verdict", |row| Cell::word(row.findings.own.verdict.name()))
        .column("change", move |row| {
            Cell::Change(self_share(row, Side::After) - self_share(row, Side::Before))
        });
    for (side, [own, total, own_share, total_share]) in [
        (Side::Before, ["before_self", "before_total", "before_self_share", "before_total_share"]),
        (Side::After, ["after_self", "after_total", "after_self_share", "after_total_share"]),
    ] {
        table
            .column(own, move |row| Cell::Weight(row.findings.own.weight[side]))
            .column(total, move |row| Cell::Weight(row.findings.total.weight[side]))
            .column(own_share, move |row| Cell::Share(comparison.share(row, Reach::Own, side)))
            .column(total_share, move |row| Cell::Share(comparison.share(row, Reach::Total, side)));
    }
    if comparison.has_p_values {
        table
            .column("p_value", |row| Cell::Probability(row.findings.own.p_value))
            .column("total_p_value", |row| Cell::Probability(row.findings.total.p_value));
    }
    table
        .column("total_verdict", |row| Cell::word(row.findings.total.verdict.name()))
        .column("self_rise", |row| Cell::Number(row.findings.own.rise))
        .column("total_rise", |row| Cell::Number(row.findings.total.rise))
        .column("moved_from", |row| name_or_null(row.moved_from.as_deref()))
        .column("ignored", |row| Cell::Boolean(row.is_ignored))
        .column("file", |row| name_or_null(row.file.as_deref()));
    table
}
