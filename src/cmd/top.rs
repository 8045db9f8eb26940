//! `stack-top`.

use std::collections::BTreeMap;

use super::flags::{GENERAL, HOLDS_STACKS, SOURCE};
use super::reading::{INPUT, NAMING, SELECTION};
use super::tables::{self, BY, FORMAT, GET_COUNTS, NOT_COUNTS, WIDTH};
use super::{Context, Status, Tool};
use crate::analysis::grouping::{GroupId, Grouping, Groups};
use crate::analysis::listing::{Line, Lister, Listing};
use crate::analysis::top::{Amount, Cost, Tally};
use crate::analysis::trunk::Trunk;
use crate::cli::{Flag, Group, Spec, Value};
use crate::error::{Error, Result};
use crate::export::table::{Cell, Style, Table};
use crate::io::Output;
use crate::load::LoadedFile;
use crate::model::{Facts, Measure, Weight};
use crate::sys::hash::HashSet;
use crate::sys::text;

const DEFAULT_LIMIT: usize = 100;
const DEFAULT_MARGIN: u64 = 3;

const SELF: Flag = Flag::switch("self", "Sort by self instead of total, and give the interval of self.");
const LIMIT: Flag = Flag::new(
    "limit",
    Value::Text("N"),
    "Show the first N rows. The default is 100; 0 shows all, also each of the trunk.",
)
.short('n');
const MARGIN: Flag =
    Flag::new("margin", Value::Text("N"), "With --source, show N lines on either side. The default is 3.")
        .short('C');

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "top",
        summary: "list the costliest frames",
        usage: &["[OPTIONS] [FILE...]"],
        ends_flags_at_operand: false,
        about: "
For each frame, `total` is the share of all weight whose stacks hold it, once for each stack however
it recurses, and `self` is the share where it is the leaf. Rows are sorted by total, and ties by name.
For people, three or more rows with a total of 98% and a self below 1% are summed in one, the trunk:
`_start … main (4 rows)` has the least of their totals.

On frames with a source line this is the random-pause method: a line that is on 3 of 20 samples costs
15%. The spellings `f:file:12`, `f (file.py:12)` and `f - file.rb:12` are known, and `--by line`,
`--by file` and `--source` take lines from any format that records them. For people, `--source` lists the
files that it finds, and sums the rest in a line. TSV and JSON keep every row.

Where the number of samples is known, each row has the 95% Wilson interval of its share of them. Counts
come from a `samples` column, or else from dividing each file's weights by their greatest common divisor.
Fractions, and weights whose median is then still above 1,000, are not counts.

Times and sizes are scaled, as in `1.63 s`; TSV and JSON keep every digit.",
        memory: HOLDS_STACKS,
        groups: &[
            Group { title: "Options", flags: &[SELF, LIMIT, BY, SOURCE, MARGIN, FORMAT, WIDTH] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            ("List the ten functions that do the most work themselves", "stack-top --self -n 10 perf.data"),
            ("Read the hot lines in their source", "stack-top --source ~/src/shop cpu.pb.gz"),
            ("Get every row for a script", "stack-top -n 0 --format json run.folded | jq '.rows[0]'"),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let limit = args.parsed(&LIMIT, "a whole number")?.unwrap_or(DEFAULT_LIMIT);
    let margin = args.parsed(&MARGIN, "a whole number")?.unwrap_or(DEFAULT_MARGIN);
    let limit = if limit == 0 { usize::MAX } else { limit };
    let loader = context.loader()?;
    let files = context.files()?;
    let mut sources = context.sources(&loader, &files)?;
    let grouping = match (tables::grouping(context), &sources) {
        (None | Some(Grouping::Line), Some(_)) => Grouping::Line,
        (_, Some(_)) => return Err(Error::new("--source shows lines, so it excludes any other --by")),
        (grouping, None) => grouping.unwrap_or(Grouping::Frame),
    };
    let style = tables::style(context);
    let by_own = args.has(&SELF);
    let is_by_name = matches!(grouping, Grouping::Frame | Grouping::Function);
    let sums_trunk = style.is_for_people() && !by_own && limit != usize::MAX && sources.is_none();

    let mut wanted = tables::wanted_for(&loader, grouping);
    wanted.facts |= Facts::MODULE.when(sources.is_some());
    wanted.facts_if_stored = Facts::FILE.when(is_by_name);
    let mut groups = Groups::new(grouping);
    let mut tally = Tally::default();
    let mut trunk = Trunk::default();
    let mut has_addresses = false;
    let column = tables::each_counted(&loader, &files, wanted, |_, LoadedFile { profile, .. }| {
        let group_of = groups.of(profile);
        tally.add(profile, profile.columns().chosen, &group_of);
        if sums_trunk {
            trunk.update(&tally, profile, &group_of);
        }
        sources.iter_mut().for_each(|sources| sources.ages.learn(profile));
        has_addresses |= grouping == Grouping::Address
            && profile.catalog.frames().any(|frame| profile.catalog.frame(frame).address.is_some());
    })?;
    groups.name_processes();

    let is_empty = tally.groups().next().is_none();
    let has_lines = tally.groups().any(|group| groups.source(group).is_some());
    if grouping.kept_facts().has(Facts::SOURCE) && !is_empty && !has_lines {
        let cause = "no frame names its source line";
        if sources.is_some() {
            return Err(Error::new(cause).hint("record with debug information, and fold with --lines"));
        }
        context.report.note(cause);
    }
    if grouping == Grouping::Address && !is_empty && !has_addresses {
        context.report.note("no frame has an address");
    }
    let top = Top { tally: &tally, groups: &groups, measure: column.measure(0), style, by_own, limit };
    if let Some(sources) = &sources {
        let lister = Lister::new(&groups, sources);
        let is_listed = |group| {
            if style.is_for_people() { lister.can_show(group) } else { groups.source(group).is_some() }
        };
        let mut listings = lister.list(&top.ranked(is_listed), margin, &context.report);
        if style.is_for_people() {
            listings.iter_mut().for_each(Listing::cut_long_lines);
        }
        return tables::write(context, |output| top.write_listings(output, &listings, &lister));
    }
    let in_trunk: HashSet<&GroupId> = trunk.groups().iter().collect();
    let rows = top.ranked(|group| !in_trunk.contains(&group));
    if is_by_name {
        note_namesakes(context, &groups, &rows);
    }
    tables::write(context, |output| top.write_frames(output, &rows, &trunk))
}

/// Says which rows add up functions of one name from several files.
fn note_namesakes(context: &Context, groups: &Groups, rows: &[GroupId]) {
    let merged = rows.iter().filter(|&&group| groups.has_several_files(group));
    if let Some(names) = text::first_few(merged.map(|&group| groups.names.get(group))) {
        context
            .report
            .note(format!("these rows each stand for several files, which --by line keeps apart: {names}"));
    }
}

#[derive(Clone, Copy)]
struct Top<'a> {
    tally: &'a Tally,
    groups: &'a Groups,
    measure: Measure<'a>,
    style: Style,
    by_own: bool,
    limit: usize,
}

impl<'a> Top<'a> {
    /// The costliest of the groups that `is_wanted` takes, in order.
    fn ranked(self, is_wanted: impl Fn(GroupId) -> bool) -> Vec<GroupId> {
        let mut rows = Vec::from_iter(self.tally.groups().filter(|&group| is_wanted(group)));
        self.tally.rank(&mut rows, &self.groups.names, self.by_own, self.limit);
        rows
    }

    fn write_frames(self, output: &mut Output, rows: &[GroupId], trunk: &Trunk) -> Result<()> {
        let name = |&group: &GroupId| self.groups.names.get(group);
        let trunk_name = match trunk.groups() {
            all @ [root, .., last] => {
                [name(root), " … ".as_bytes(), name(last), format!(" ({} rows)", all.len()).as_bytes()]
                    .concat()
            }
            _ => Vec::new(),
        };
        let trunk_cost = trunk.cost(self.tally);
        // The row without a group is the trunk's.
        let mut rows = Vec::from_iter(rows.iter().copied().map(Some));
        let cost = move |row: &Option<GroupId>| row.map(|group| self.tally.cost(group)).or(trunk_cost);
        if let Some(trunk) = trunk_cost {
            let is_above = |row: &_| cost(row).is_some_and(|cost| cost.total.weight > trunk.total.weight);
            rows.insert(rows.partition_point(is_above), None);
            rows.truncate(self.limit);
        }
        let mut table = Table::new(&rows);
        let name = |row: &Option<GroupId>| Cell::Name(row.as_ref().map_or(&trunk_name, name));
        if self.style.is_for_people() {
            self.add_costs(&mut table, cost).column("frame", name);
        } else {
            self.add_costs(table.column("frame", name), cost);
        }
        table.write(output, self.style, &tables::totals(self.tally))?;
        self.write_footer(output)
    }

    fn write_listings(self, output: &mut Output, listings: &'a [Listing], lister: &Lister) -> Result<()> {
        let cost = move |line: &Line| line.group.map(|group| self.tally.cost(group));
        if !self.style.is_for_people() {
            let rows: Vec<(&Listing, &Line)> =
                listings.iter().flat_map(|file| file.lines.iter().map(move |line| (file, line))).collect();
            let mut table = Table::new(&rows);
            table.column("file", |(file, _)| Cell::Name(file.recorded));
            table.column("line", |(_, line)| Cell::Weight(line.number.into()));
            self.add_costs(&mut table, move |(_, line)| cost(line))
                .column("source", |(_, line)| source(line));
            return table.write(output, self.style, &tables::totals(self.tally));
        }
        for (index, listing) in listings.iter().enumerate() {
            self.style.write_line(output, &heading(listing, index == 0))?;
            let adjacent = listing.lines.chunk_by(|a, b| a.number + 1 == b.number);
            let rows: Vec<Option<&Line>> =
                adjacent.flat_map(|lines| [None].into_iter().chain(lines.iter().map(Some))).skip(1).collect();
            let mut table = Table::new(&rows);
            self.add_costs(&mut table, move |&row| cost(row?))
                .column("line", |row| row.map_or(Cell::word("..."), |line| Cell::Weight(line.number.into())))
                .column("source", |row| row.map_or(Cell::Empty, source))
                .write(output, self.style, &[])?;
        }
        let opening = Cell::word(if listings.is_empty() { "" } else { "\n" });
        let rest = self.rest(lister);
        if !rest.is_empty() {
            self.style.write_line(output, &Vec::from_iter([opening].into_iter().chain(rest)))?;
        }
        self.write_footer(output)
    }

    /// The line that sums up the code which cannot be shown; empty if there is none.
    fn rest(self, lister: &Lister) -> Vec<Cell<'a>> {
        let mut own = Amount::default();
        let mut own_by_file = BTreeMap::<&[u8], Weight>::new();
        for group in self.tally.groups().filter(|&group| !lister.can_show(group)) {
            let cost = self.tally.cost(group).own;
            own.add(cost);
            if let Some(source) = self.groups.source(group) {
                *own_by_file.entry(source.file).or_default() += cost.weight.magnitude();
            }
        }
        let in_files: Weight = own_by_file.values().copied().sum();
        let share = Cell::Share(self.tally.share(own));
        let Some((&file, _)) = own_by_file.iter().rev().max_by_key(|&(_, &weight)| weight) else {
            let cells =
                [Cell::word("Elsewhere: "), share, Cell::word(" self, in code without source lines.")];
            return if own.weight == Weight::ZERO { Vec::new() } else { cells.into() };
        };
        let unlocated = if own.weight.magnitude() > in_files { "code without source lines and " } else { "" };
        let files = text::count(own_by_file.len() as u64, "file");
        let which = if own_by_file.len() == 1 { ": " } else { ", such as " };
        let place = Cell::word(format!(" self, in {unlocated}{files} not shown{which}"));
        vec![Cell::word("Elsewhere: "), share, place, Cell::Name(file)]
    }

    /// Adds the columns of figures. They are empty in a row for which `cost` gives `None`.
    fn add_costs<'t, 'r, R>(
        self,
        table: &'t mut Table<'r, R>,
        cost: impl Fn(&R) -> Option<Cost> + Copy + 'r,
    ) -> &'t mut Table<'r, R>
    where
        'a: 'r,
    {
        type CostPart = fn(Cost) -> Amount;
        type Show = fn(&Tally, Amount) -> Cell<'static>;
        let tally = self.tally;
        let own: CostPart = |cost| cost.own;
        let total: CostPart = |cost| cost.total;
        let cell = move |part: CostPart, show: Show| {
            move |row: &R| cost(row).map_or(Cell::Empty, |cost| show(tally, part(cost)))
        };
        let share: Show = |tally, amount| Cell::Share(tally.share(amount));
        let weight: Show = |_, amount| Cell::Weight(amount.weight);
        if self.style.is_for_people() {
            let shown = if self.by_own { own } else { total };
            table.column("total", cell(total, share)).column("self", cell(own, share));
            if !tally.lacks_counts {
                let range: Show =
                    |tally, amount| Cell::Interval(tally.interval(amount).0, tally.interval(amount).1);
                table.spare_column("95% interval", cell(shown, range));
            }
            let amount = move |cost| Cell::Amount(shown(cost).weight, self.measure);
            return table.spare_column("weight", move |row| cost(row).map_or(Cell::Empty, amount));
        }
        table.column("self", cell(own, weight)).column("total", cell(total, weight));
        table.column("self_share", cell(own, share)).column("total_share", cell(total, share));
        if !tally.lacks_counts {
            let low: Show = |tally, amount| Cell::Share(tally.interval(amount).0);
            let high: Show = |tally, amount| Cell::Share(tally.interval(amount).1);
            table.column("self_low", cell(own, low)).column("self_high", cell(own, high));
            table.column("total_low", cell(total, low)).column("total_high", cell(total, high));
        }
        table
    }

    fn write_footer(self, output: &mut Output) -> Result<()> {
        let Tally { whole, magnitude, lacks_counts, .. } = *self.tally;
        let of = if self.by_own { "self" } else { "total" };
        let is_signed = magnitude != whole.weight;
        let whole = tables::describe(whole, !lacks_counts, self.measure);
        let magnitude = self.measure.scaled(magnitude);
        let footer = match lacks_counts {
            true if is_signed => {
                format!("\nTotal: {whole}, net. Shares are of the summed magnitudes, {magnitude}.")
            }
            true if self.measure.bytes().is_some() => {
                format!("\nTotal: {whole}. No intervals: bytes are not sample counts.")
            }
            true => format!("\nTotal: {whole}. No intervals: {NOT_COUNTS};\n{GET_COUNTS}."),
            false => format!("\nTotal: {whole}. Intervals and weights are of {of}."),
        };
        self.style.write_line(output, &[Cell::word(footer)])
    }
}

fn source(line: &Line) -> Cell<'_> {
    line.text.as_deref().map_or(Cell::Empty, Cell::Name)
}

/// The recorded name, and where the file was found if that differs.
fn heading<'a>(listing: &'a Listing, first: bool) -> Vec<Cell<'a>> {
    let mut cells = vec![Cell::word(if first { "" } else { "\n" }), Cell::Name(listing.recorded)];
    let found = listing.found.as_ref().map(|found| found.as_os_str().as_encoded_bytes());
    if let Some(found) = found.filter(|&found| found != listing.recorded) {
        cells.extend([Cell::word(" (found as "), Cell::Name(found), Cell::word(")")]);
    }
    cells.extend([Cell::word(listing.origin.remark()), Cell::word("\n")]);
    cells
}
