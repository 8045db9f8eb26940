//! Real recordings, each held to a figure from its profiler's own report. `tests/data/real/record.sh` makes both.

use std::fs;

use crate::support::{project, tool};

/// The weight of the stacks that `what` picks: `all`, `self FUNCTION` or `total FUNCTION`.
fn weigh(folded: &str, what: &str) -> f64 {
    let is_picked = |stack: &str| match what.split_once(' ') {
        None => true,
        Some(("self", function)) => stack.rsplit(';').next() == Some(function),
        Some((_, function)) => stack.split(';').any(|frame| frame == function),
    };
    let records = folded.lines().map(|line| line.rsplit_once(' ').unwrap());
    records.filter(|(stack, _)| is_picked(stack)).map(|(_, weight)| weight.parse::<f64>().unwrap()).sum()
}

#[test]
fn each_recording_has_the_figure_that_its_profiler_reports() {
    let folder = project("tests/data/real");
    let table = fs::read_to_string(folder.join("figures.tsv")).unwrap();
    let mut wrong = Vec::new();
    for row in table.lines().skip(1) {
        let [file, flags, what, figure] = Vec::from_iter(row.split('\t'))[..] else { panic!("{row}") };
        let outcome = tool(&format!("collapse --strict {flags}")).arg(folder.join(file)).run();
        let found = weigh(&String::from_utf8_lossy(&outcome.stdout), what);
        if outcome.code != Some(0) || found == 0.0 || found != figure.parse::<f64>().unwrap() {
            wrong.push(format!("{row}, but found {found}\n{}", outcome.stderr));
        }
    }
    assert!(table.lines().count() > 1 && wrong.is_empty(), "{}", wrong.concat());
}
