//! What `stack-trend` prints: the changes for people and in JSON, and the whole series in TSV.

use super::read::PointLabel;
use crate::analysis::compare::{Outcome, Reach};
use crate::analysis::trend::{Series, ShiftKind, Trend, TrendChange};
use crate::cmd::verdicts::{outcome_fields, place_fields};
use crate::error::Result;
use crate::export::table::{Cell, Style, Table};
use crate::io::Output;
use crate::sys::hash::HashSet;
use crate::sys::text;

/// The most bars of a sparkline.
const BARS: usize = 20;
const TOTAL: &[u8] = b"[total]";

pub struct TrendReport<'a> {
    pub series: &'a Series,
    pub trend: &'a Trend,
    pub labels: &'a [PointLabel],
    pub outcome: Outcome,
    pub style: Style,
}

impl<'a> TrendReport<'a> {
    pub fn write(&self, output: &mut Output) -> Result<()> {
        match self.style {
            Style::Text | Style::Markdown => self.write_changes(output),
            Style::Tsv => self.write_series(output),
            Style::Json => self.write_json(output),
        }
    }

    /// A time is in seconds, which only people see with a unit.
    fn label(&self, point: usize) -> Cell<'a> {
        match self.labels[point] {
            PointLabel::File(ref file) => Cell::Name(file.as_os_str().as_encoded_bytes()),
            PointLabel::Time(time) if self.style.is_for_people() => {
                Cell::word(format!("{}s", time as f64 / 1e9))
            }
            PointLabel::Time(time) => Cell::Number(time as f64 / 1e9),
        }
    }

    fn name(&self, change: &'a TrendChange) -> &'a [u8] {
        change.cause.as_ref().map_or(TOTAL, |cause| &cause.name)
    }

    fn write_changes(&self, output: &mut Output) -> Result<()> {
        let changes = Vec::from_iter(&self.trend.changes);
        let noun = if matches!(self.labels[0], PointLabel::Time(_)) { "interval" } else { "profile" };
        let points = text::count(self.labels.len() as u64, noun);
        let held = match changes.iter().filter(|change| change.holds).count() {
            0 => "No rise holds".to_owned(),
            1 => "1 rise holds".to_owned(),
            rises => format!("{rises} rises hold"),
        };
        let mut opening = match changes.len() {
            0 => format!("No change in {points}."),
            count => format!("{} in {points}. {held} at the end.", text::count(count as u64, "change")),
        };
        if let (Outcome::CannotTell(advice), []) = (self.outcome, &changes[..]) {
            opening += &format!(" But {advice}.");
        }
        self.style.write_paragraph(output, &[Cell::word(opening)])?;
        if changes.is_empty() {
            return Ok(());
        }
        let measure = self.series.measure();
        let level = move |amount: f64| {
            let places = if amount.abs() >= 10.0 || amount == 0.0 { 0 } else { 1 };
            Cell::Figure(measure.scaled_amount(amount).unwrap_or_else(|| format!("{amount:.places$}")))
        };
        output.put("\n")?;
        Table::<&TrendChange>::new(&changes)
            .column("kind", |change| Cell::word(change.kind.name()))
            .column("change", |change| Cell::Change(change.share))
            .column("before", move |change| level(change.levels.before))
            .column("after", move |change| level(change.levels.after))
            .column("series", |change| Cell::word(sparkline(change)))
            .column("first", |change| self.label(change.first))
            .spare_column("in", |change| Cell::word(if is_own(change) { "self" } else { "total" }))
            .column("frame", |change| Cell::Name(self.name(change)))
            .write(output, self.style, &[])?;
        let legend = format!("\nCosts are of a typical {noun}, and changes in percent of its total.");
        self.style.write_paragraph(output, &[Cell::word(legend)])
    }

    /// A row for each profile.
    fn points<'t>(&'t self, points: &'t [usize]) -> Table<'t, usize> {
        let mut table = Table::<usize>::new(points);
        table
            .column(if matches!(self.labels[0], PointLabel::Time(_)) { "time" } else { "file" }, |&point| {
                self.label(point)
            })
            .column("total", |&point| Cell::Weight(self.series.points[point].weight))
            .column("scale", |&point| Cell::Number(rounded(self.trend.factors[point])));
        table
    }

    /// The costs that changed come first, and then every other self cost.
    fn write_series(&self, output: &mut Output) -> Result<()> {
        let reach = |change| if is_own(change) { Reach::Own } else { Reach::Total };
        let changed = self.trend.changes.iter().filter_map(|change| Some((change.function?, reach(change))));
        let mut costs = Vec::new();
        let mut is_listed = HashSet::default();
        for (function, reach) in changed.chain(self.series.leaves().into_iter().map(|it| (it, Reach::Own))) {
            if is_listed.insert((function, reach == Reach::Own)) {
                let suffix = if reach == Reach::Own { &b""[..] } else { b" (total)" };
                costs.push((
                    function,
                    reach,
                    Cell::Name(&[self.series.name(function), suffix].concat()).tsv(),
                ));
            }
        }
        let points = Vec::from_iter(0..self.labels.len());
        let mut table = self.points(&points);
        for (function, reach, title) in &costs {
            table
                .column(title, |&point| Cell::Number(self.series.points[point].weight_of(*function, *reach)));
        }
        table.write(output, self.style, &[])
    }

    fn write_json(&self, output: &mut Output) -> Result<()> {
        let change = |change: &'a TrendChange| {
            let mut members = vec![
                ("frame", Cell::Name(self.name(change))),
                ("kind", Cell::word(change.kind.name())),
                ("first", self.label(change.first)),
                ("last", self.label(change.last)),
                ("before", Cell::Number(rounded(change.levels.before))),
                ("after", Cell::Number(rounded(change.levels.after))),
                ("share", Cell::Number(rounded(change.share))),
                ("holds", Cell::Boolean(change.holds)),
                ("in", Cell::word(if is_own(change) { "self" } else { "total" })),
            ];
            members.extend(place_fields(change.cause.as_ref()));
            members.push((
                "series",
                Cell::List(change.amounts.iter().map(|&it| Cell::Number(rounded(it))).collect()),
            ));
            Cell::Object(members)
        };
        let unit = self.series.measure().unit;
        let mut fields = vec![
            ("changes", Cell::List(self.trend.changes.iter().map(change).collect())),
            ("regression", Cell::Boolean(self.outcome == Outcome::Regression)),
            ("unit", if unit.is_empty() { Cell::Empty } else { Cell::Name(unit.as_bytes()) }),
        ];
        fields.extend(outcome_fields(self.outcome));
        self.points(&Vec::from_iter(0..self.labels.len())).write(output, self.style, &fields)
    }
}

fn is_own(change: &TrendChange) -> bool {
    change.cause.as_ref().is_some_and(|cause| cause.reach == Reach::Own)
}

/// To six significant digits, which is more than an estimate has.
fn rounded(estimate: f64) -> f64 {
    format!("{estimate:.5e}").parse().unwrap_or(estimate)
}

/// From the least bar to the greatest. A bar is the mean of its profiles, or for a spike their greatest.
fn sparkline(change: &TrendChange) -> String {
    const HEIGHTS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let (amounts, count) = (&change.amounts, change.amounts.len().min(BARS));
    let bar = |bar: usize| {
        let amounts = &amounts[bar * amounts.len() / count..(bar + 1) * amounts.len() / count];
        match change.kind {
            ShiftKind::Spike => amounts.iter().copied().fold(f64::MIN, f64::max),
            ShiftKind::Step | ShiftKind::Drift => amounts.iter().sum::<f64>() / amounts.len() as f64,
        }
    };
    let bars = Vec::from_iter((0..count).map(bar));
    let (low, high) =
        bars.iter().fold((f64::MAX, f64::MIN), |(low, high), &bar| (low.min(bar), high.max(bar)));
    bars.iter().map(|bar| HEIGHTS[(7.0 * (bar - low) / (high - low)).round() as usize]).collect()
}
