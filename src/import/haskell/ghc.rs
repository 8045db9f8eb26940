//! The report of a Haskell program that ran with `+RTS -p` or `-P`: a summary, then a tree of cost centres.

use bstr::ByteSlice;

use super::cost_centre::{self, CostCentre};
use crate::error::{Error, Result};
use crate::import::support::{
    Figures, IndentedTree, JoinedRuns, TreeRow, check_blanks, first_word, leading_number, split_last,
};
use crate::import::{Format, Options};
use crate::io::{Input, Lines, Tolerance, lines};
use crate::model::{Facts, Run, SampleSink, Weight};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "ghc",
    title: "a GHC profile",
    about: "Haskell programs built with `-prof`",
    recorded_by: "`PROGRAM +RTS -P`",
    measures: "ticks, alloc",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::MODULE]),
    claims,
    read,
    ..Format::TEXT
};

const TITLE: &str = "Time and Allocation Profiling Report";
const ROUNDED: &str =
    "the report has only percentages, so the weights are rounded; +RTS -P records them exactly";

fn claims(head: &[u8]) -> bool {
    lines(head).filter(|line| !line.is_empty()).take(10).any(|line| line.contains_str(TITLE))
}

/// An amount for each column: ticks, then bytes.
type Amounts = [u64; 2];
const TICKS: usize = 0;
const BYTES: usize = 1;

/// 100%, in the tenths of a percent that a report prints.
const ALL_TENTHS: u128 = 1000;

/// One report, as far as it has been read.
#[derive(Default)]
struct GhcReport {
    /// What the summary states.
    totals: [Option<u64>; 2],
    /// `None` before the heading of the tree.
    precision: Option<Precision>,
    /// The sums of the rows, as they are printed: amounts, or tenths of a percent.
    sums: [u128; 2],
    rows: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Precision {
    /// `-P` ends each row with its ticks and bytes.
    Exact,
    Percentages,
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    sink.begin(&cost_centre::columns())?;
    let mut tolerance = options.tolerance(&input);
    let mut report = GhcReport::default();
    let mut tree = IndentedTree::new(Figures::Own);
    let mut name = Vec::new();
    let mut runs = JoinedRuns::default();
    let mut lines = Lines::new(input);
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        check_blanks(number, line)?;
        let text = line.trim_ascii_start();
        let Some(precision) = report.precision else {
            // The command stands under the title, with the options of the runtime.
            if text.contains_str(" +RTS ") && report.totals == [None; 2] {
                runs.add(Run::of_command(text), sink);
            }
            report.take_summary(text);
            continue;
        };
        if let Some((centre, printed)) = row(text, precision) {
            let weights = report.add(printed).map(Weight::from);
            let frame = Some(sink.frame(centre.frame(&mut name)));
            let row = TreeRow { depth: line.len() - text.len(), frame, weights: &weights };
            tree.add(row, sink).map_err(|error| error.excerpt(line).at_line(number))?;
        } else if text.contains_str(TITLE) {
            tree.finish(sink)?;
            std::mem::take(&mut report).end(&tolerance)?;
        } else if !text.is_empty() {
            tolerance.stray(number, line, "not a row of a GHC profile")?;
        }
    }
    runs.finish(sink);
    tolerance.finish()?;
    tree.finish(sink)?;
    report.end(&tolerance)
}

impl GhcReport {
    /// Takes a line above the tree.
    fn take_summary(&mut self, text: &[u8]) {
        let amount = || Some(text.split_once_str("=")?.1.trim_ascii_start());
        if text.starts_with(b"total time") {
            self.totals[TICKS] = amount().and_then(|amount| leading_number(amount.split_once_str("(")?.1));
        } else if text.starts_with(b"total alloc") {
            self.totals[BYTES] = amount().and_then(|amount| leading_number(&amount.replace(",", "")));
        } else if text.starts_with(b"COST CENTRE") && text.contains_str("entries") {
            self.precision =
                Some(if text.ends_with(b"bytes") { Precision::Exact } else { Precision::Percentages });
        }
    }

    /// Counts the figures of a row, and gives their amounts.
    fn add(&mut self, printed: Amounts) -> Amounts {
        self.rows += 1;
        std::array::from_fn(|column| {
            let figure = u128::from(printed[column]);
            self.sums[column] += figure;
            let total = u128::from(self.totals[column].unwrap_or(0));
            match self.precision {
                Some(Precision::Exact) => printed[column],
                _ => ((figure * total + ALL_TENTHS / 2) / ALL_TENTHS) as u64,
            }
        })
    }

    /// Ends the report at the latest line.
    fn end(self, tolerance: &Tolerance) -> Result<()> {
        self.check_whole().or_else(|error| tolerance.damage_here(error))?;
        if self.precision == Some(Precision::Percentages) {
            tolerance.note(ROUNDED);
        }
        Ok(())
    }

    fn check_whole(&self) -> Result<()> {
        let cut_off = |why: String| Err(Error::new(format!("the GHC profile is cut off or damaged: {why}")));
        let (Some(precision), [Some(ticks), Some(bytes)]) = (self.precision, self.totals) else {
            return cut_off("it lacks its totals or its tree".into());
        };
        for ((total, sum), unit) in [ticks, bytes].into_iter().zip(self.sums).zip(["ticks", "bytes"]) {
            match precision {
                Precision::Exact if sum < u128::from(total) => {
                    return cut_off(format!("its rows add up to {sum} {unit}, but its total is {total}"));
                }
                // Each row may have lost up to half a tenth of a percent in rounding.
                Precision::Percentages if total > 0 && 2 * sum + u128::from(self.rows) < 2 * ALL_TENTHS => {
                    return cut_off(format!("its rows add up to {}% of the {unit}", sum / 10));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Reads `label module source no. entries %time %alloc %time %alloc [ticks bytes]`, where the first two percentages
/// are the row's own. It goes from the right, since the source may hold blanks, or be missing.
fn row(mut text: &[u8], precision: Precision) -> Option<(CostCentre<'_>, Amounts)> {
    let mut figures = [&b""[..]; 8];
    let count = if precision == Precision::Exact { 8 } else { 6 };
    for figure in figures[..count].iter_mut().rev() {
        (text, *figure) = split_last(text.trim_ascii_end(), b' ')?;
    }
    let [id, _entries, own_time, own_alloc, _, _, ticks, bytes] = figures;
    let percentages = [tenths(own_time)?, tenths(own_alloc)?];
    let printed = match precision {
        Precision::Exact => [text::number(ticks, 10)?, text::number(bytes, 10)?],
        Precision::Percentages => percentages,
    };
    let (label, rest) = first_word(text.trim_ascii_end());
    let (module, source) = first_word(rest);
    text::is_digits(id).then_some((CostCentre { label, module, source }, printed))
}

/// A percentage with one decimal, in tenths. Its mark follows the program's locale.
fn tenths(word: &[u8]) -> Option<u64> {
    let [whole @ .., b'.' | b',', tenth] = word else { return None };
    Some(text::number(whole, 10).filter(|&whole| whole <= 100)? * 10 + text::number(&[*tenth], 10)?)
}
