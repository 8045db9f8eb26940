//! The tools that keep many files apart, beside `stack-merge`, which only adds them up.

use std::io::Result;

use crate::check::{Expected, Fingerprint};
use crate::generate::run_of_many;
use crate::measure::Bench;
use crate::{print_race_heading, race};

pub fn run(bench: &Bench) -> Result<()> {
    print_race_heading();
    let beside_merge =
        |job, ours: &str, files| race(bench, job, ours, &[("stack-merge", &format!("$SU merge {files}"))]);
    let side_by_side = |job, prefix, runs: &[Fingerprint]| {
        let ours = format!("$SU merge --side-by-side {prefix}-*");
        let one = format!("{ours} | $SU merge --sample-index {prefix}-7 | $SU edit --add-root {prefix}-7");
        bench.verify(&one, &Expected::Folded(runs[7]));
        beside_merge(job, &ours, format!("{prefix}-*"));
    };

    let wide = runs(bench, "wide", 100, 100_000)?;
    let compare = "$SU compare --before wide-*[0-4] --after wide-*[5-9]";
    let report = bench.output(&format!("{compare} --format json")).expect("the comparison runs");
    let report: serde_json::Value = serde_json::from_str(&report)?;
    let total = ["before", "after"].map(|side| report[side]["total"].as_u64()).into_iter().sum();
    assert_eq!(Some(wide.iter().map(|run| run.total).sum::<u64>()), total);
    beside_merge("compare 100 runs of 100,000 functions", compare, "wide-*".to_owned());
    bench.verify("$SU merge --label wide-* | $SU grep -x wide-7", &Expected::Folded(wide[7]));
    beside_merge("the same under labels", "$SU merge --label wide-*", "wide-*".to_owned());
    side_by_side("the same side by side", "wide", &wide);
    side_by_side("5,000 small files side by side", "small", &runs(bench, "small", 5000, 100)?);

    runs(bench, "night", 1000, 1000)?;
    assert_eq!(bench.output("$SU trend night-*").as_deref(), Some("No change in 1000 profiles.\n"));
    beside_merge("trend of 1,000 profiles", "$SU trend night-*", "night-*".to_owned());
    Ok(())
}

/// Writes `PREFIX-0` and so on, each in another order. `functions` must be a power of ten.
fn runs(bench: &Bench, prefix: &str, count: usize, functions: usize) -> Result<Vec<Fingerprint>> {
    let run = |index| {
        let name = format!("{prefix}-{index}");
        run_of_many(&bench.path(&name), functions, 7919 + 10 * index, &name)
    };
    (0..count).map(run).collect()
}
