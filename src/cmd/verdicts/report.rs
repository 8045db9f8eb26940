//! What a comparison prints for people: aligned text, or a Markdown comment for a pull request.

use super::headline::headline;
use crate::analysis::compare::{Cause, Change, Comparison, Growth, Reach, Route, Side};
use crate::analysis::top::Amount;
use crate::cmd::tables;
use crate::error::Result;
use crate::export::table::{Cell, Style, Table};
use crate::io::Output;
use crate::model::Measure;
use crate::sys::hash::HashMap;
use crate::sys::text;

/// The most callers that are listed for the top rise, and the most rows in a Markdown comment.
const MOST_ROWS: usize = 10;
/// A longer path in a comment keeps its root and its last frames.
const LONGEST_COMMENT_PATH: usize = 8;

pub struct VerdictReport<'a> {
    pub comparison: &'a Comparison,
    pub measure: Measure<'a>,
    pub alpha: f64,
    pub shows_same: bool,
    pub style: Style,
}

/// What a tool adds to the report.
#[derive(Default)]
pub struct Preface<'a> {
    /// Paragraphs above it, for people.
    pub paragraphs: Vec<Vec<Cell<'a>>>,
    /// Further keys, for programs.
    pub fields: Vec<(&'a str, Cell<'a>)>,
    /// Where it goes, if that has been opened already.
    pub output: Option<Output>,
}

/// A line of the table of causes. A cause takes several lines, and only its first has `figures`.
struct CauseLine<'a> {
    figures: Option<&'a Cause>,
    text: Vec<u8>,
}

impl VerdictReport<'_> {
    pub fn listed_rows(&self) -> Vec<&Change> {
        self.comparison.rows.iter().take_while(|row| self.shows_same || row.is_notable()).collect()
    }

    pub fn write(&self, preface: &Preface, output: &mut Output) -> Result<()> {
        for paragraph in &preface.paragraphs {
            self.style.write_paragraph(output, paragraph)?;
            output.put("\n")?;
        }
        self.write_outcome(output)?;
        self.write_totals(output)?;
        self.write_rows(output)?;
        if self.style == Style::Text { self.write_routes(output) } else { Ok(()) }
    }

    fn say(&self, output: &mut Output, words: String) -> Result<()> {
        self.style.write_paragraph(output, &[Cell::word(words)])
    }

    fn write_outcome(&self, output: &mut Output) -> Result<()> {
        let causes = &self.comparison.causes;
        let bold = if self.style == Style::Markdown { "**" } else { "" };
        let (answer, rest) = headline(self.comparison, self.measure);
        self.say(output, format!("{bold}{answer}{bold}{rest}\n"))?;
        if causes.is_empty() {
            return Ok(());
        }
        if self.style == Style::Markdown {
            causes.iter().try_for_each(|cause| self.write_comment_cause(output, cause))?;
        } else {
            self.write_cause_table(output)?;
        }
        output.put("\n")
    }

    fn write_cause_table(&self, output: &mut Output) -> Result<()> {
        let mut lines = Vec::new();
        for cause in &self.comparison.causes {
            lines.push(CauseLine { figures: Some(cause), text: cause.name.clone() });
            lines.extend(
                cause.place().map(|place| CauseLine { figures: None, text: [b"at ", &place[..]].concat() }),
            );
            lines.push(CauseLine { figures: None, text: [b"on ", &cause.path.join(&b';')[..]].concat() });
        }
        let lines: Vec<&CauseLine> = lines.iter().collect();
        Table::<&CauseLine>::new(&lines)
            .column("cost", |line| {
                line.figures.map_or(Cell::Empty, |cause| Cell::Difference(cause.cost, self.measure))
            })
            .column("of total", |line| line.figures.map_or(Cell::Empty, |cause| Cell::Share(cause.share)))
            .spare_column("what", |line| line.figures.map_or(Cell::Empty, |cause| Cell::word(cause.what())))
            .column("cause", |line| Cell::Name(&line.text))
            .write(output, self.style, &[])
    }

    fn write_comment_cause(&self, output: &mut Output, cause: &Cause) -> Result<()> {
        let mut path: Vec<&[u8]> = cause.path.iter().map(Vec::as_slice).collect();
        if path.len() > LONGEST_COMMENT_PATH {
            path.splice(1..path.len() + 2 - LONGEST_COMMENT_PATH, ["…".as_bytes()]);
        }
        let path = path.join(&b';');
        let place = cause.place();
        let mut cells = vec![
            Cell::word("1. "),
            Cell::Name(&cause.name),
            Cell::word(format!(" ({}): ", cause.what())),
            Cell::Difference(cause.cost, self.measure),
            Cell::word(format!(", {:.1}% of the total", 100.0 * cause.share)),
        ];
        cells.extend(place.iter().flat_map(|place| [Cell::word(", at "), Cell::Name(place)]));
        cells.extend([Cell::word(", on "), Cell::Name(&path)]);
        self.style.write_line(output, &cells)
    }

    fn write_totals(&self, output: &mut Output) -> Result<()> {
        let Comparison { growth, wall_growth, is_absolute, scale, .. } = *self.comparison;
        let bullet = if self.style == Style::Markdown { "- " } else { "" };
        let described = |growth: Growth| {
            let [estimate, low, high] = [growth.estimate, growth.low, growth.high].map(|part| 100.0 * part);
            // In percent, rounded to six decimals to hide the error of floating point.
            let level = (1e8 * (1.0 - self.alpha)).round() / 1e6;
            format!("{estimate:+.2}%; {level}% interval {low:+.1}% to {high:+.1}%")
        };
        let growth = growth.map_or_else(String::new, |growth| format!(" ({})", described(growth)));
        for (title, side, rest) in [("Before:", Side::Before, ""), ("After: ", Side::After, &growth)] {
            let total = Cell::Prose(self.total(side));
            self.style.write_paragraph(
                output,
                &[Cell::word(format!("{bullet}{title} ")), total, Cell::word(rest)],
            )?;
        }
        if let Some(growth) = wall_growth {
            self.say(output, format!("{bullet}Wall:   {}", described(growth)))?;
        }
        if is_absolute && scale == 1.0 {
            return self.say(output, format!("{bullet}Scale:  none\n"));
        }
        let rest = if is_absolute { ", and also none" } else { "" };
        self.say(
            output,
            format!("{bullet}Scale:  before times {scale:.3}, the ratio of the typical function{rest}\n"),
        )
    }

    fn total(&self, side: Side) -> String {
        let side = self.comparison.sides[side];
        let amount = Amount { weight: side.weight, samples: side.samples.unwrap_or(0.0) };
        let whole = tables::describe(amount, side.samples.is_some(), self.measure);
        if side.runs < 2 {
            return whole;
        }
        let mean = side.weight.to_f64() / side.runs as f64;
        let mean = self.measure.scaled_amount(mean).unwrap_or_else(|| format!("{mean:.1}"));
        format!("{whole} over {} runs, {mean} a run", side.runs)
    }

    fn write_rows(&self, output: &mut Output) -> Result<()> {
        let mut rows = self.listed_rows();
        let same = self.comparison.rows.len() - rows.len();
        if rows.is_empty() {
            return self
                .say(output, format!("No real change among {}.", text::count(same as u64, "function")));
        }
        let is_brief = self.style == Style::Markdown && !self.shows_same;
        let left_out = if is_brief { rows.drain(MOST_ROWS.min(rows.len())..).len() } else { 0 };
        self.table(&rows).write(output, self.style, &[])?;
        let mut legend = "\nChanges are in percent of the total before. Costs are of one run.".to_owned();
        if left_out > 0 {
            legend += &format!(" {left_out} smaller changes are left out.");
        }
        if same > 0 {
            legend += &format!(" {same} more are the same; see --show-same.");
        }
        self.say(output, legend)?;
        let bullet = || Cell::word(if self.style == Style::Markdown { "- " } else { "" });
        let mut notes = Vec::new();
        for row in rows {
            if let Some(source) = &row.moved_from {
                notes.push(vec![
                    bullet(),
                    Cell::Name(&row.name),
                    Cell::word(" took over work from "),
                    Cell::Name(source),
                ]);
            } else if row.is_ignored {
                notes.push(vec![bullet(), Cell::Name(&row.name), Cell::word(" is ignored")]);
            }
        }
        output.put(if notes.is_empty() { "" } else { "\n" })?;
        notes.iter().try_for_each(|note| self.style.write_paragraph(output, note))
    }

    fn table<'t>(&'t self, rows: &'t [&'t Change]) -> Table<'t, &'t Change> {
        let comparison = self.comparison;
        let share = |reach, side| move |row: &&Change| Cell::Share(comparison.share(row, reach, side));
        let mut namesakes = HashMap::<&[u8], usize>::default();
        comparison.rows.iter().for_each(|row| *namesakes.entry(&row.name).or_default() += 1);
        let mut table = Table::<&Change>::new(rows);
        table
            .column("verdict", |row| Cell::word(row.findings.own.verdict.name()))
            .column("change", |row| Cell::Change(row.findings.own.share))
            .spare_column("self before", share(Reach::Own, Side::Before))
            .spare_column("after", share(Reach::Own, Side::After))
            .spare_column("total before", share(Reach::Total, Side::Before))
            .spare_column("after", share(Reach::Total, Side::After));
        if comparison.has_p_values {
            table.spare_column("p", |row| Cell::Probability(row.findings.own.p_value));
        }
        table
            .column("cost", |row| Cell::Difference(row.findings.own.rise, self.measure))
            .column("total", |row| Cell::word(row.findings.total.verdict.name()))
            .column("frame", move |row| match row.file.as_deref().filter(|_| namesakes[&row.name[..]] > 1) {
                Some(file) => Cell::Nested(0, [&row.name[..], b" (", file, b")"].concat().into()),
                None => Cell::Name(&row.name),
            });
        table
    }

    fn write_routes(&self, output: &mut Output) -> Result<()> {
        let is_blamed = |rise: &&Change| rise.is_cause && !self.comparison.routes.is_empty();
        let Some(rise) = self.comparison.top_rise().filter(is_blamed) else { return Ok(()) };
        let heading = [Cell::word("\nThe rise of "), Cell::Name(&rise.name), Cell::word(" came through:\n")];
        self.style.write_paragraph(output, &heading)?;
        let routes: Vec<&Route> = self.comparison.routes.iter().take(MOST_ROWS).collect();
        Table::<&Route>::new(&routes)
            .column("change", |route| Cell::Change(route.share.rise()))
            .column("before", |route| Cell::Share(route.share.before))
            .column("after", |route| Cell::Share(route.share.after))
            .column("caller", |route| route.caller.as_deref().map_or(Cell::word("(none)"), Cell::Name))
            .write(output, self.style, &[])?;
        match self.comparison.routes.len() - routes.len() {
            0 => Ok(()),
            more => self.say(output, format!("\nAnd {}.", text::count(more as u64, "more caller"))),
        }
    }
}
