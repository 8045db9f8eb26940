//! `stack-compare`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Scratch, run};

const BEFORE: &str = "m;a;hot 51\nm;b;hot;hot 49\nm;old 60\nm;cool 200\nm;rest 640\n";
const AFTER: &str = "m;a;hot 181\nm;b;hot;hot 59\nm;fresh 50\nm;cool 101\nm;rest 609\n";

fn pair(before: &str, after: &str) -> Scratch {
    Scratch::new().with("x", before).with("y", after)
}

fn report(scratch: &Scratch, options: &str) -> Value {
    serde_json::from_str(&scratch.tool(&format!("compare --format json {options}")).run().warns(&[])).unwrap()
}

fn verdicts(scratch: &Scratch, options: &str) -> Vec<String> {
    let row =
        |row: &Value| format!("{} {}", row["frame"].as_str().unwrap(), row["verdict"].as_str().unwrap());
    report(scratch, options)["rows"].as_array().unwrap().iter().map(row).collect()
}

fn scaled(profile: &str, factor: &str) -> String {
    run(&format!("edit --scale {factor}"), profile).ok()
}

#[test]
fn prints_the_changes_and_the_callers_of_the_top_rise() {
    let expected = "\
Before: 1000 samples
After:  1000 samples (+0.00%)

verdict  change  self before   after  total before   after        p  frame
up       +14.00       10.00%  24.00%        10.00%  24.00%  <0.0001  hot
down      -9.90       20.00%  10.10%        20.00%  10.10%  <0.0001  cool
gone      -6.00        6.00%   0.00%         6.00%   0.00%  <0.0001  old
new       +5.00        0.00%   5.00%         0.00%   5.00%  <0.0001  fresh

Changes are in points of self share. 4 more are the same; see --show-same.

The rise of hot came through:

change  before   after  caller
+13.00   5.10%  18.10%  a
 +1.00   4.90%   5.90%  b
";
    assert_eq!(pair(BEFORE, AFTER).tool("compare x y").run().ok(), expected);
}

#[test]
fn has_the_formats_of_top() {
    let scratch = pair(BEFORE, AFTER);
    let report = report(&scratch, "x y");
    assert_eq!(report["before"], json!({"total": 1000, "samples": 1000, "runs": 1}));
    assert_eq!(
        (&report["rows"][0]["after_self"], &report["top_rise"]["callers"][0]["frame"]),
        (&json!(240), &json!("a"))
    );
    let tsv = scratch.tool("compare --format tsv x y").run().ok();
    assert!(
        tsv.starts_with("frame\tverdict\tchange\t") && tsv.contains("\nold\tgone\t-0.06\t60\t60\t"),
        "{tsv}"
    );
    let markdown = scratch.tool("compare --format markdown x y").run().ok();
    assert!(
        markdown.contains("| up | +14.00 | 10.00% | 24.00% | 10.00% | 24.00% | <0.0001 | `hot` |\n"),
        "{markdown}"
    );
    assert_eq!(
        verdicts(&scratch, "--show-same x y")[3..],
        ["fresh new", "rest same", "a same", "b same", "m same"]
    );
}

#[test]
fn corrects_for_the_number_of_functions() {
    // scipy.stats.chi2_contingency([[100, 900], [140, 860]], correction=False) gives 0.005915851074238032.
    let scratch = pair("m;f 100\nm;g 900\n", "m;f 140\nm;g 860\n");
    let p_value = report(&scratch, "--show-same x y")["rows"][0]["p_value"].as_f64().unwrap();
    assert!((p_value - 2.0 * 0.005915851074238032).abs() < 1e-10);
    assert!(verdicts(&scratch, "x y").is_empty());
    assert_eq!(verdicts(&scratch, "--alpha 0.02 x y"), ["f up", "g down"]);
    assert_eq!(verdicts(&scratch, "--alpha 0.02 --min-change 4 x y").len(), 2);
    assert!(verdicts(&scratch, "--alpha 0.02 --min-change 4.1 x y").is_empty());
}

#[test]
fn periods_are_not_counts() {
    let (before, after) = ("f 101\ng 899\n", "f 121\ng 879\n");
    assert!(verdicts(&pair(&scaled(before, "1001001"), &scaled(after, "250000")), "x y").is_empty());
    let header = "samples/count cpu/nanoseconds\n";
    let scratch = pair(
        &format!("{header}f 101 1010001\ng 899 8990000\n"),
        &format!("{header}f 121 1210001\ng 879 8790000\n"),
    );
    assert_eq!(verdicts(&scratch, "--show-same x y"), ["f same", "g same"]);
    assert_eq!(report(&scratch, "x y")["after"], json!({"total": 10000001, "samples": 1000, "runs": 1}));
}

#[test]
fn without_counts_size_alone_decides() {
    let scratch = pair("f 10.5\ng 89\nh 0.5\n", "f 12.5\ng 86.5\nh 1\n");
    let table =
        scratch.tool("compare x y").run().warns(&["do not look like sample counts", "--weight samples"]);
    assert!(!table.contains("  p  "), "{table}");
    assert_eq!(verdicts(&scratch, "x y"), ["g down", "f up"]);
    assert!(report(&scratch, "x y")["rows"][0].get("p_value").is_none());
}

/// The verdicts on `f` in three runs a side, given its count among 100,000 samples in each.
fn over_runs(before: [u32; 3], after: [u32; 3]) -> Vec<String> {
    let runs = before.into_iter().chain(after).zip(["x1", "x2", "x3", "y1", "y2", "y3"]);
    let scratch = runs.fold(Scratch::new(), |scratch, (count, name)| {
        scratch.with(name, format!("samples/count\nf {count}\n {}\n", 100_000 - count))
    });
    verdicts(&scratch, "--before x1 x2 x3 --after y1 y2 y3")
}

#[test]
fn three_runs_must_beat_their_own_spread() {
    assert_eq!(over_runs([2000, 2010, 1990], [2600, 2610, 2590]), ["f up"]);
    assert_eq!(over_runs([0, 0, 0], [600, 610, 590]), ["f new"]);
    assert!(over_runs([2000, 2010, 1990], [2000, 9000, 2100]).is_empty(), "one wild run");
    assert!(over_runs([2000, 2010, 1990], [2400, 2410, 2390]).is_empty(), "under half a point");
    assert!(over_runs([30000, 30010, 29990], [32000, 32010, 31990]).is_empty(), "under a tenth");
}

#[test]
fn a_function_that_moved_is_the_same_function() {
    let scratch = pair("f:a.c:1 99\ng 1\n", "f:a.c:2 99\ng 1\n");
    assert!(verdicts(&scratch, "x y").is_empty());
    assert_eq!(verdicts(&scratch, "--by frame x y"), ["f:a.c:1 gone", "f:a.c:2 new"]);
}

#[test]
fn reads_one_diff() {
    let scratch = pair(BEFORE, AFTER);
    let expected = scratch.tool("compare x y").run().ok();
    std::fs::copy(scratch.path("x"), scratch.path("before")).unwrap();
    std::fs::copy(scratch.path("y"), scratch.path("after")).unwrap();
    for line in ["diff x y", "merge --side-by-side before after"] {
        assert_eq!(run("compare", scratch.tool(line).run().ok()).ok(), expected);
    }
    scratch.tool("compare x").run().fails(&["must be a diff", "1 column"]);
    run("compare", "samples/count cycles/count\na 1 900\n").fails(&["must be a diff"]);
}

#[test]
fn gates() {
    let scratch = pair(BEFORE, AFTER)
        .with("slow", scaled(BEFORE, "1.1").replace(".1", "").replace(".9", ""))
        .with("empty", "");
    for (options, code) in [
        ("x y", 0),
        ("--gate x y", 1),
        ("--gate x x", 0),
        ("--gate x slow", 0),
        ("--max-total-growth 5 x slow", 1),
        ("--max-total-growth 9.9% x slow", 0),
        ("--max-total-growth 0 --before x --after x x", 0),
        ("--gate x empty", 2),
        ("x empty", 0),
    ] {
        assert_eq!(scratch.tool(&format!("compare {options}")).run().code, Some(code), "{options}");
    }
}

#[test]
fn a_tripped_gate_outlasts_a_closed_pipe() {
    let (scratch, (reader, writer)) = (pair(BEFORE, AFTER), std::io::pipe().unwrap());
    drop(reader);
    let status = scratch.tool("compare --gate x y").0.stdin(Stdio::null()).stdout(writer).status();
    assert_eq!(status.unwrap().code(), Some(1));
}

#[test]
fn refuses_what_makes_no_sense() {
    let scratch = pair("cpu/ns\na 1\n", "heap/bytes\na 1\n");
    for (options, cause) in [
        ("x y x", "name two profiles"),
        ("--before x", "both --before and --after"),
        ("- -", "standard input"),
        ("--alpha 1 x x", "between 0 and 1"),
        ("--min-change nan x x", "percentage"),
        ("--before x y --after x", "columns do not agree"),
        ("--max-total-growth 5 x y", "different things"),
    ] {
        scratch.tool(&format!("compare {options}")).run().fails(&[cause]);
    }
}

#[test]
fn two_events_are_no_diff() {
    run("compare", "faults/count cycles/count\na 1 900\nb 900 1\n").fails(&["must be a diff"]);
}
