//! `stack-top`.

use super::flags::{GENERAL, HOLDS_STACKS, SOURCE};
use super::reading::{INPUT, NAMING, SELECTION};
use super::tables::{self, BY, FORMAT, GET_COUNTS, NOT_COUNTS, WIDTH};
use super::{Context, Status, Tool};
use crate::analysis::grouping::{GroupId, Grouping, Groups};
use crate::analysis::listing::{self, Line, Listing};
use crate::analysis::sources::Sources;
use crate::analysis::top::{Amount, Cost, Tally};
use crate::cli::{Flag, Group, Spec, Value};
use crate::collect::Wanted;
use crate::error::{Error, Result};
use crate::export::table::{Cell, Style, Table};
use crate::io::Output;
use crate::load::LoadedFile;
use crate::model::{Facts, Measure};
use crate::sys::text;

const DEFAULT_LIMIT: usize = 100;
const DEFAULT_MARGIN: u64 = 3;

const SELF: Flag = Flag::switch("self", "Sort by self instead of total, and give the interval of self.");
const LIMIT: Flag =
    Flag::new("limit", Value::Text("N"), "Show the first N rows. The default is 100; 0 shows all.")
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

On frames with a source line this is the random-pause method: a line that is on 3 of 20 samples costs
15%. The spellings `f:file:12`, `f (file.py:12)` and `f - file.rb:12` are known, and `--by line`,
`--by file` and `--source` take lines from any format that records them.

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
    let sources = args.path(&SOURCE).map(|folder| Sources::new(&folder)).transpose()?;
    let grouping = match (tables::grouping(context), &sources) {
        (None | Some(Grouping::Line), Some(_)) => Grouping::Line,
        (_, Some(_)) => return Err(Error::new("--source shows lines, so it excludes any other --by")),
        (grouping, None) => grouping.unwrap_or(Grouping::Frame),
    };
    let loader = context.loader()?;
    let is_by_name = matches!(grouping, Grouping::Frame | Grouping::Function);
    let wanted =
        Wanted { facts_if_stored: Facts::FILE.when(is_by_name), ..tables::wanted_for(&loader, grouping) };
    let mut groups = Groups::new(grouping);
    let mut tally = Tally::default();
    let column =
        tables::each_counted(&loader, &context.files()?, wanted, |_, LoadedFile { profile, .. }| {
            tally.add(profile, profile.columns().chosen, &groups.of(profile));
        })?;
    let mut rows: Vec<GroupId> = tally.groups().collect();
    let is_located = |group: &GroupId| groups.source(*group).is_some();
    if grouping.kept_facts().has(Facts::SOURCE) && !rows.is_empty() && !rows.iter().any(is_located) {
        let cause = "no frame names its source line";
        if sources.is_some() {
            return Err(Error::new(cause).hint("record with debug information, and fold with --lines"));
        }
        context.report.note(cause);
    }
    rows.retain(|group| sources.is_none() || is_located(group));
    let top = Top {
        tally: &tally,
        measure: column.measure(0),
        style: tables::style(context),
        by_own: args.has(&SELF),
    };
    tally.rank(&mut rows, &groups.names, top.by_own, if limit == 0 { usize::MAX } else { limit });
    if is_by_name {
        note_namesakes(context, &groups, &rows);
    }
    tables::write(context, |output| match &sources {
        None => top.write_frames(output, &groups, &rows),
        Some(sources) => {
            top.write_listings(output, &listing::list(&groups, &rows, margin, sources, &context.report))
        }
    })
}

/// Says which rows add up functions of one name from several files.
fn note_namesakes(context: &Context, groups: &Groups, rows: &[GroupId]) {
    const MOST_NAMED: usize = 5;
    let merged = Vec::from_iter(rows.iter().filter(|&&group| groups.has_several_files(group)));
    let mut names =
        Vec::from_iter(merged.iter().take(MOST_NAMED).map(|&&row| text::excerpt(groups.names.get(row))));
    names.extend((merged.len() > MOST_NAMED).then(|| format!("and {} more", merged.len() - MOST_NAMED)));
    if !merged.is_empty() {
        let names = names.join(", ");
        context
            .report
            .note(format!("these rows each stand for several files, which --by line keeps apart: {names}"));
    }
}

#[derive(Clone, Copy)]
struct Top<'a> {
    tally: &'a Tally,
    measure: Measure<'a>,
    style: Style,
    by_own: bool,
}

impl<'a> Top<'a> {
    fn write_frames(self, output: &mut Output, groups: &'a Groups, rows: &'a [GroupId]) -> Result<()> {
        let mut table = Table::new(rows);
        let name = |&group: &GroupId| Cell::Name(groups.names.get(group));
        if self.style.is_for_people() {
            self.add_costs(&mut table, |&group| Some(group)).column("frame", name);
        } else {
            self.add_costs(table.column("frame", name), |&group| Some(group));
        }
        table.write(output, self.style, &tables::totals(self.tally))?;
        self.write_footer(output)
    }

    fn write_listings(self, output: &mut Output, listings: &'a [Listing]) -> Result<()> {
        if !self.style.is_for_people() {
            let rows: Vec<(&Listing, &Line)> =
                listings.iter().flat_map(|file| file.lines.iter().map(move |line| (file, line))).collect();
            let mut table = Table::new(&rows);
            table.column("file", |(file, _)| Cell::Name(file.recorded));
            table.column("line", |(_, line)| Cell::Weight(line.number.into()));
            self.add_costs(&mut table, |(_, line)| line.group).column("source", |(_, line)| source(line));
            return table.write(output, self.style, &tables::totals(self.tally));
        }
        for (index, listing) in listings.iter().enumerate() {
            self.style.write_line(output, &heading(listing, index == 0))?;
            let adjacent = listing.lines.chunk_by(|a, b| a.number + 1 == b.number);
            let rows: Vec<Option<&Line>> =
                adjacent.flat_map(|lines| [None].into_iter().chain(lines.iter().map(Some))).skip(1).collect();
            let mut table = Table::new(&rows);
            self.add_costs(&mut table, |&row| row?.group)
                .column("line", |row| row.map_or(Cell::word("..."), |line| Cell::Weight(line.number.into())))
                .column("source", |row| row.map_or(Cell::Empty, source))
                .write(output, self.style, &[])?;
        }
        self.write_footer(output)
    }

    /// Adds the columns of figures. They are empty in a row for which `group` gives `None`.
    fn add_costs<'t, 'r, R>(
        self,
        table: &'t mut Table<'r, R>,
        group: impl Fn(&R) -> Option<GroupId> + Copy + 'r,
    ) -> &'t mut Table<'r, R>
    where
        'a: 'r,
    {
        type Part = fn(Cost) -> Amount;
        type Show = fn(&Tally, Amount) -> Cell<'static>;
        let tally = self.tally;
        let own: Part = |cost| cost.own;
        let total: Part = |cost| cost.total;
        let cell = move |part: Part, show: Show| {
            move |row: &R| group(row).map_or(Cell::Empty, |group| show(tally, part(tally.cost(group))))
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
            let amount = move |group| Cell::Amount(shown(tally.cost(group)).weight, self.measure);
            return table.spare_column("weight", move |row| group(row).map_or(Cell::Empty, amount));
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
    match listing.found.as_ref().map(|found| found.as_os_str().as_encoded_bytes()) {
        None => cells.push(Cell::word(" (source not found)")),
        Some(found) if found == listing.recorded => {}
        Some(found) => cells.extend([Cell::word(" (found as "), Cell::Name(found), Cell::word(")")]),
    }
    cells.push(Cell::word("\n"));
    cells
}
