//! What `stack-bench` says above the report of `stack-compare`, and the keys that it adds.

use crate::analysis::compare::sequential::Answer;
use crate::analysis::compare::{Growth, Verdict};
use crate::cmd::verdicts::Preface;
use crate::export::table::{Cell, Style};
use crate::sys::text;

/// The most functions that the first line names.
const MOST_NAMES: usize = 3;

pub fn of(answer: &Answer, is_together: bool, style: Style) -> Preface<'_> {
    let interval = |growth: Growth| Cell::List(vec![Cell::Change(growth.low), Cell::Change(growth.high)]);
    let fields = vec![
        ("time_growth", Cell::Change(answer.time.estimate)),
        ("time_growth_interval", interval(answer.time)),
        ("waiting_growth", Cell::Change(answer.waiting.estimate)),
        ("waiting_growth_interval", interval(answer.waiting)),
        ("waiting_rose", Cell::Boolean(answer.waiting_rose)),
        ("decided", Cell::Boolean(answer.is_decided())),
    ];
    let mut paragraphs = vec![first_line(answer, style)];
    paragraphs.extend(advice(answer, is_together).map(|advice| vec![Cell::word(advice)]));
    Preface { paragraphs, fields, output: None }
}

/// How to get an answer, if there is none.
pub fn advice(answer: &Answer, is_together: bool) -> Option<String> {
    let (pairs, possible) = (text::count(answer.pairs as u64, "pair"), 100.0 * answer.possible_rise);
    let together = if is_together { "" } else { " --together, if the commands are single-threaded, or" };
    let advice = format!(
        "Undecided: {pairs} cannot rule out a rise of up to {possible:.1}%. Try{together} more runs, with \
         --max-time or --runs."
    );
    (!answer.is_decided()).then_some(advice)
}

/// As in `4.8% slower (4.1 to 5.5), because of parse`.
pub fn first_line(answer: &Answer, style: Style) -> Vec<Cell<'_>> {
    let (growth, words) = telling_figure(answer);
    let bold = if style == Style::Markdown { "**" } else { "" };
    let [estimate, low, high] = [growth.estimate, growth.low, growth.high].map(|part| 100.0 * part);
    let change = growth.real_change(0.0);
    let is_gain = change.is_some_and(|change| change < 0.0);
    let opening = match change {
        Some(_) if is_gain => {
            format!("{bold}{:.1}% {}{bold} ({:.1} to {:.1})", -estimate, words[1], -high, -low)
        }
        Some(_) => format!("{bold}{estimate:.1}% {}{bold} ({low:.1} to {high:.1})", words[0]),
        None if answer.comparison.is_regression() => {
            let part = 100.0 * explained_rise(answer);
            format!("{bold}{part:.1}% slower in part{bold} ({low:+.1}% to {high:+.1}% overall)")
        }
        None => format!("{bold}No difference seen{bold} ({low:+.1}% to {high:+.1}%)"),
    };
    let mut line = vec![Cell::word(opening)];
    line.extend(answer.is_partial.then(|| Cell::word(" apart from what is ignored")));
    let (link, reasons) = match (answer.comparison.is_regression(), is_gain) {
        (true, true) => (", but slower in ", reasons_for_rise(answer)),
        (true, false) if explained_rise(answer) < growth.low / 2.0 => {
            (", partly because of ", reasons_for_rise(answer))
        }
        (true, false) => (", because of ", reasons_for_rise(answer)),
        (false, true) => (", because of ", reasons_for_gain(answer)),
        (false, false) => ("", Vec::new()),
    };
    for (index, reason) in reasons.into_iter().take(MOST_NAMES).enumerate() {
        line.extend([Cell::word(if index == 0 { link } else { " and " }), reason]);
    }
    line
}

/// The growth to lead with, and the words for its rise and its fall.
fn telling_figure(answer: &Answer) -> (Growth, [&'static str; 2]) {
    let comparison = &answer.comparison;
    let is_real = |growth: &Growth| growth.real_change(0.0).is_some();
    let wall = comparison.wall_growth.filter(|_| answer.is_parallel || comparison.wall_rise.is_some());
    let figures = [
        (Some(answer.time).filter(|_| !answer.is_parallel), ["slower", "faster"]),
        (wall, ["slower by the clock", "faster by the clock"]),
        // The CPU time of a program that mostly waits may change by much, and to no effect.
        (comparison.growth.filter(|_| answer.cpu_changed), ["more CPU time", "less CPU time"]),
    ];
    let mut known = figures.into_iter().filter_map(|(growth, words)| Some((growth?, words)));
    let real = known.clone().find(|(growth, _)| is_real(growth));
    real.or_else(|| known.next()).unwrap_or((answer.time, ["slower", "faster"]))
}

/// The part of the time that [`reasons_for_rise`] add.
fn explained_rise(answer: &Answer) -> f64 {
    let of_cpu: f64 = answer.comparison.causes.iter().map(|cause| cause.share).sum();
    of_cpu * answer.cpu_part + if answer.waiting_rose { answer.waiting.estimate } else { 0.0 }
}

fn reasons_for_rise(answer: &Answer) -> Vec<Cell<'_>> {
    let causes = answer.comparison.causes.iter().map(|cause| Cell::Name(&cause.name));
    answer.waiting_rose.then(|| Cell::word("more waiting")).into_iter().chain(causes).collect()
}

/// What fell by at least a quarter of the gain, unless it only handed its work on.
fn reasons_for_gain(answer: &Answer) -> Vec<Cell<'_>> {
    let rows = &answer.comparison.rows;
    let notable = answer.time.estimate.min(0.0) / 4.0;
    let waiting = answer.waiting.real_change(0.0).filter(|&change| change <= notable);
    let fallen = rows.iter().filter(|row| {
        let finding = row.findings.own;
        matches!(finding.verdict, Verdict::Down | Verdict::Gone)
            && finding.share <= notable
            && !rows.iter().any(|other| other.moved_from.as_ref() == Some(&row.name))
    });
    waiting
        .map(|_| Cell::word("less waiting"))
        .into_iter()
        .chain(fallen.map(|row| Cell::Name(&row.name)))
        .collect()
}
