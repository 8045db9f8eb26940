//! What `stack-compare` prints.

use crate::analysis::compare::{Change, Comparison, Route, Side};
use crate::cmd::tables;
use crate::error::Result;
use crate::export::table::{Cell, Style, Table};
use crate::io::Output;
use crate::sys::text;

/// People see no more callers of the top rise than this.
const MAX_ROUTES: usize = 10;

/// Writes the `shown` changes, and the number of those that are `hidden`.
pub fn write(
    output: &mut Output,
    style: Style,
    comparison: &Comparison,
    shown: &[Change],
    hidden: usize,
) -> Result<()> {
    let rise = shown.iter().find(|change| change.verdict.is_rise());
    let routes = rise.map_or_else(Vec::new, |rise| comparison.routes(rise.group));
    let rise = rise.map(|rise| comparison.groups.names.get(rise.group));
    if !style.is_for_people() {
        let fields = fields(comparison, rise, &routes);
        return exact_table(comparison, shown).write(output, style, &fields);
    }
    let say = |output: &mut Output, line: String| style.write_line(output, &[Cell::word(line)]);
    let bullet = if style == Style::Markdown { "- " } else { "" };
    let growth = comparison.growth().map(|growth| format!(" ({:+.2}%)", 100.0 * growth));
    say(output, format!("{bullet}Before: {}", describe(&comparison.before)))?;
    say(output, format!("{bullet}After:  {}{}\n", describe(&comparison.after), growth.unwrap_or_default()))?;
    if shown.is_empty() {
        return say(output, format!("No real change among {}.", text::count(hidden as u64, "function")));
    }
    readable_table(comparison, shown).write(output, style, &[])?;
    if hidden > 0 {
        say(
            output,
            format!("\nChanges are in points of self share. {hidden} more are the same; see --show-same."),
        )?;
    }
    let Some(rise) = rise else { return Ok(()) };
    style.write_line(
        output,
        &[Cell::word("\nThe rise of "), Cell::Name(rise), Cell::word(" came through:\n")],
    )?;
    Table::new(&routes[..routes.len().min(MAX_ROUTES)])
        .column("change", |route| Cell::Change(route.after - route.before))
        .column("before", |route| Cell::Share(route.before))
        .column("after", |route| Cell::Share(route.after))
        .column("caller", |route| caller(comparison, route).unwrap_or(Cell::word("(none)")))
        .write(output, style, &[])?;
    match routes.len().saturating_sub(MAX_ROUTES) {
        0 => Ok(()),
        more => say(output, format!("\nAnd {}.", text::count(more as u64, "more caller"))),
    }
}

fn describe(side: &Side) -> String {
    let whole = tables::describe_unnamed(side.tally.whole, !side.tally.lacks_counts);
    if side.runs < 2 {
        whole
    } else {
        format!("{whole} over {} runs, {:.1} a run", side.runs, side.mean_total())
    }
}

fn caller<'a>(comparison: &'a Comparison, route: &Route) -> Option<Cell<'a>> {
    route.caller.map(|caller| Cell::Name(comparison.groups.names.get(caller)))
}

fn readable_table<'a>(comparison: &'a Comparison, rows: &'a [Change]) -> Table<'a, Change> {
    let (Comparison { groups, before, after }, mut table) = (comparison, Table::new(rows));
    table
        .column("verdict", |row| Cell::word(row.verdict.name()))
        .column("change", |row| Cell::Change(row.change))
        .column("self before", |row| Cell::Share(before.own_share(row.group)))
        .column("after", |row| Cell::Share(after.own_share(row.group)))
        .column("total before", |row| Cell::Share(before.total_share(row.group)))
        .column("after", |row| Cell::Share(after.total_share(row.group)));
    if comparison.has_counts() {
        table.spare_column("p", |row| Cell::Probability(row.p_value));
    }
    table.column("frame", |row| Cell::Name(groups.names.get(row.group)));
    table
}

fn exact_table<'a>(comparison: &'a Comparison, rows: &'a [Change]) -> Table<'a, Change> {
    let (Comparison { groups, before, after }, mut table) = (comparison, Table::new(rows));
    table
        .column("frame", |row| Cell::Name(groups.names.get(row.group)))
        .column("verdict", |row| Cell::word(row.verdict.name()))
        .column("change", |row| Cell::Change(row.change));
    for (side, [own, total, own_share, total_share]) in [
        (before, ["before_self", "before_total", "before_self_share", "before_total_share"]),
        (after, ["after_self", "after_total", "after_self_share", "after_total_share"]),
    ] {
        table
            .column(own, |row| Cell::Weight(side.tally.cost(row.group).own.weight))
            .column(total, |row| Cell::Weight(side.tally.cost(row.group).total.weight))
            .column(own_share, |row| Cell::Share(side.own_share(row.group)))
            .column(total_share, |row| Cell::Share(side.total_share(row.group)));
    }
    if comparison.has_counts() {
        table.column("p_value", |row| Cell::Probability(row.p_value));
    }
    table
}

/// What JSON holds besides the rows.
fn fields<'a>(
    comparison: &'a Comparison,
    rise: Option<&'a [u8]>,
    routes: &'a [Route],
) -> [(&'a str, Cell<'a>); 4] {
    let side = |side: &Side| {
        let runs = ("runs", Cell::Weight((side.runs as u64).into()));
        Cell::Object(tables::totals(&side.tally).into_iter().chain([runs]).collect())
    };
    let callers = Table::new(routes)
        .column("frame", |route| caller(comparison, route).unwrap_or(Cell::Empty))
        .column("change", |route| Cell::Change(route.after - route.before))
        .column("before_share", |route| Cell::Share(route.before))
        .column("after_share", |route| Cell::Share(route.after))
        .to_cell();
    let rise = rise.map(|name| Cell::Object(vec![("frame", Cell::Name(name)), ("callers", callers)]));
    [
        ("before", side(&comparison.before)),
        ("after", side(&comparison.after)),
        ("growth", comparison.growth().map_or(Cell::Empty, Cell::Change)),
        ("top_rise", rise.unwrap_or(Cell::Empty)),
    ]
}
