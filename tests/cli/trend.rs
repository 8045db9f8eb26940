//! `stack-trend`.

use serde_json::{Value, json};

use crate::support::{Scratch, run};

/// Work that no test changes, so that there is a typical function.
const STEADY: [(&str, usize); 4] = [("parse", 900), ("draw", 700), ("load", 400), ("save", 500)];

/// Thirty profiles of the steady work and of the lines that `rest` gives for each. The files are `00` to `29`.
fn series(rest: impl Fn(usize) -> String) -> Scratch {
    scaled_series(|_| 1, rest)
}

fn scaled_series(factor: impl Fn(usize) -> usize, rest: impl Fn(usize) -> String) -> Scratch {
    (0..30).fold(Scratch::new(), |scratch, at| {
        let steady = STEADY.map(|(name, count)| format!("main;{name} {}\n", count * factor(at))).concat();
        scratch.with(&format!("{at:02}"), format!("samples/count\n{steady}{}", rest(at)))
    })
}

fn command(options: &str) -> String {
    (0..30).fold(format!("trend {options}"), |line, at| format!("{line} {at:02}"))
}

/// `frame kind first before after` for each change. The levels are estimates, so they are rounded to 50.
fn changes(report: &[u8]) -> Vec<String> {
    let report: Value = serde_json::from_slice(report).unwrap();
    let describe = |change: &Value| {
        let [before, after] =
            ["before", "after"].map(|level| (change[level].as_f64().unwrap() / 50.0).round() * 50.0);
        format!("{} {} {} {before:.0} {after:.0}", change["frame"], change["kind"], change["first"])
            .replace('"', "")
    };
    report["changes"].as_array().unwrap().iter().map(describe).collect()
}

/// The changes, and the status of the gate.
fn gate(scratch: &Scratch, options: &str) -> (Vec<String>, i32) {
    let outcome = scratch.tool(&command(&format!("--gate --format json {options}"))).run();
    (changes(&outcome.stdout), outcome.code.unwrap())
}

#[track_caller]
fn assert_gate(scratch: &Scratch, options: &str, expected: &[&str], status: i32) {
    let (changes, code) = gate(scratch, options);
    assert_eq!((Vec::from_iter(changes.iter().map(String::as_str)), code), (expected.to_vec(), status));
}

fn stepped() -> Scratch {
    series(|at| format!("main;serve;escape {}\n", if at < 20 { 200 } else { 500 }))
}

#[test]
fn names_the_leaf_that_stepped_and_not_its_callers() {
    let expected = "\
1 change in 30 profiles. 1 rise holds at the end.

kind  change  before  after  series                first  in    frame
step  +11.11     200    500  ▁▁▁▁▁▁▁▁▁▁▁▁▁▅██████  20     self  escape

Costs are of a typical profile, and changes in percent of its total.
";
    assert_eq!(stepped().tool(&command("")).run().ok(), expected);
    assert_gate(&stepped(), "", &["escape step 20 200 500"], 1);
    assert_gate(&stepped(), "--ignore escape", &[], 0);
    assert_gate(&stepped(), "--min-change 20", &[], 0);
}

#[test]
fn names_a_new_caller_and_not_its_callees() {
    let audit = "main;audit;parse 150\nmain;audit;save 150\n";
    assert_gate(&series(|at| audit.repeat(usize::from(at >= 12))), "", &["audit step 12 0 300"], 1);
}

#[test]
fn lists_a_drift_and_a_spike_the_costliest_first() {
    let rest = |at| format!("main;scan {}\nmain;sweep {}\n", 300 + 10 * at, if at == 7 { 900 } else { 100 });
    assert_gate(&series(rest), "", &["sweep spike 07 100 900", "scan drift 00 300 600"], 1);
}

#[test]
fn the_gate_trips_only_on_a_rise_that_holds() {
    let between = |span: std::ops::Range<usize>| {
        series(move |at| format!("main;escape {}\n", if span.contains(&at) { 500 } else { 200 }))
    };
    let mended = series(|at| format!("main;escape {}\n", [200, 500, 250][at / 10]));
    assert_gate(&mended, "", &["escape step 10 200 500", "escape step 20 500 250"], 0);
    assert_gate(&between(8..9), "", &["escape spike 08 200 500"], 0);
    assert_gate(&between(0..20), "", &["escape step 20 500 200"], 0);
    assert_gate(&between(29..30), "", &["escape step 29 200 500"], 1);
}

#[test]
fn a_slower_machine_a_rename_and_an_inlining_are_no_change() {
    assert_eq!(series(|_| String::new()).tool(&command("")).run().ok(), "No change in 30 profiles.\n");
    let slower = scaled_series(|at| 1 + at / 15, |_| String::new());
    assert_gate(&slower, "", &[], 0);
    assert_gate(&slower, "--absolute", &["[total] step 15 2500 5000"], 1);
    for later in ["main;serve;quote 300\n", "main;serve 300\n"] {
        let moved = series(|at| if at < 15 { "main;serve;escape 300\n" } else { later }.to_owned());
        assert_gate(&moved, "", &[], 0);
    }
}

#[test]
fn a_rise_holds_through_a_rename() {
    let line = |at: usize| ["main;escape 200\n", "main;escape 500\n", "main;quote 500\n"][at / 10].to_owned();
    assert_gate(&series(line), "", &["escape step 10 200 500"], 1);
}

#[test]
fn a_closure_is_followed_when_its_line_shifts() {
    let closure = |line: usize, count: usize| format!("main;<lambda> (app.py:{line}) {count}\n");
    let thirds = |parts: [(usize, usize); 3]| series(|at| closure(parts[at / 10].0, parts[at / 10].1));
    assert_gate(&thirds([(5, 200), (8, 200), (9, 200)]), "", &[], 0);
    assert_gate(&thirds([(5, 200), (5, 500), (8, 500)]), "", &["<lambda> (app.py:5) step 10 200 500"], 1);
    assert_gate(&thirds([(5, 200), (5, 200), (8, 500)]), "", &["<lambda> (app.py:8) step 20 200 500"], 1);
}

#[test]
fn a_stall_that_came_before_is_a_spike_in_the_last_profile_too() {
    let stalls = series(|at| format!("main;sweep {}\n", if at % 20 == 9 { 900 } else { 100 }));
    assert_gate(&stalls, "", &["sweep spike 09 100 900", "sweep spike 29 100 900"], 0);
}

#[test]
fn bytes_are_not_scaled_so_a_leak_is_a_drift() {
    let heap = |at| format!("inuse_space/bytes\nmain;cache {}\nmain;pool 5000\n", 10_000 + 1000 * at);
    let scratch = (0..30).fold(Scratch::new(), |scratch, at| scratch.with(&format!("{at:02}"), heap(at)));
    let (changes, status) = gate(&scratch, "");
    assert!(matches!(&changes[..], [one] if one.starts_with("cache drift 00")) && status == 1, "{changes:?}");
}

#[test]
fn tsv_has_the_whole_series() {
    let table = stepped().tool(&command("--format tsv")).run().ok();
    let lines = Vec::from_iter(table.lines());
    assert_eq!(lines.len(), 31);
    assert_eq!(lines[0], "file\ttotal\tscale\tescape\tparse\tdraw\tsave\tload");
    assert_eq!(lines[30], "29\t3000\t1\t500\t900\t700\t500\t400");
    let formula = series(|_| "main;=cmd() 9000\n".to_owned()).tool(&command("--format tsv")).run().ok();
    assert!(formula.starts_with("file\ttotal\tscale\t'=cmd()\t"), "{formula}");
}

#[test]
fn the_result_depends_on_neither_threads_nor_pipes() {
    let scratch = stepped();
    let expected = scratch.tool(&command("--format json -j 1")).run().ok();
    assert_eq!(scratch.tool(&command("--format json -j 4")).run().ok(), expected);
    let piped = scratch.tool(&command("--format json").replace(" 21", " -")).feed(scratch.read("21")).ok();
    assert_eq!(changes(piped.as_bytes()), changes(expected.as_bytes()));
}

#[test]
fn every_cuts_a_recording_and_finds_its_spike() {
    let sample = |millisecond: usize, leaf: &str| {
        let time = 50.0 + millisecond as f64 / 1e3;
        format!("app 7/7 {time:.6}: 1000000 cpu-clock: \n\t1 {leaf} (/app)\n\t2 main (/app)\n\n")
    };
    // The one thread is always busy, so the spike crowds the other work out.
    let leaf = |at: usize| if (1200..1400).contains(&at) { "sweep" } else { ["parse", "draw"][at % 2] };
    let recording = String::from_iter((0..3000).map(|at| sample(at, leaf(at))));
    let report = run("trend --gate --every 100ms --format json", &recording).bytes();
    assert_eq!(changes(&report), ["sweep spike 1.2 0 100000000"]);
    assert_eq!(serde_json::from_slice::<Value>(&report).unwrap()["changes"][0]["last"], json!(1.3));
    run("trend --every 1h", &recording).fails(&["two or more", "shorter --every"]);
    run("trend --every 1us", &recording).fails(&["more than 100000 intervals"]);
}

#[test]
fn a_gate_cannot_tell_from_a_handful_of_samples() {
    let scratch = Scratch::new().with("x", "a 1\nb 2\n").with("y", "a 2\nb 1\n");
    scratch.tool("trend --gate x y x").run().exits(3, &["cannot tell"]);
}

#[test]
fn refuses_what_is_no_series() {
    let scratch = stepped().with("heap", "space/bytes\na 1\n").with("empty", "").with("bad", "a 1\nb\n");
    scratch.tool("trend 00").run().fails(&["name several profiles"]);
    scratch.tool("trend --every 1s 00 01").run().fails(&["name only one"]);
    scratch.tool("trend --every 0s 00").run().fails(&["a time such as"]);
    scratch.tool("trend --every 1s 00").run().fails(&["00: ", "time"]);
    scratch.tool("trend 00 heap").run().fails(&["heap: the runs measure different things"]);
    scratch.tool("trend 00 bad 01").run().fails(&["bad:2: no weight"]);
    scratch.tool("trend --gate 00 01 empty").run().fails(&["empty: the last profile has no weight"]);
    let report = scratch.tool("trend 00 empty 01").run().warns(&["empty: no weight"]);
    assert_eq!(report, "No change in 2 profiles.\n");
}

/// Sample lines of one function, which is always running. Each sample stands for 10 ms, and for ten of the profiler's
/// own if the recording `has_counts`.
fn busy_recording(milliseconds: u64, has_counts: bool) -> String {
    let mut measures = vec![json!({"name": "cpu", "unit": "milliseconds"})];
    measures.extend(has_counts.then(|| json!({"name": "samples", "unit": "count"})));
    let opening = json!({"stackutils-samples-version": 1, "measures": measures, "default": 0});
    let weights = vec![10; measures.len()];
    let sample =
        |at: u64| json!({"time": at * 1_000_000, "weights": weights, "frames": [{"function": "spin"}]});
    (0..milliseconds).step_by(10).fold(format!("{opening}\n"), |text, at| format!("{text}{}\n", sample(at)))
}

#[test]
fn every_adds_up_joined_recordings_whose_other_measures_differ() {
    let joined = busy_recording(2000, true) + &busy_recording(3000, false);
    let report: Value =
        serde_json::from_slice(&run("trend --every 1s --format json", joined).bytes()).unwrap();
    let totals = Vec::from_iter(report["rows"].as_array().unwrap().iter().map(|row| row["total"].clone()));
    assert_eq!(totals, [2000, 2000, 1000]);
}

#[test]
fn an_interval_that_the_recording_does_not_fill_is_no_step() {
    let recording = busy_recording(20_300, true);
    for (options, count) in [("", 21), ("--absolute", 21), ("--during 0.8s..20s", 20)] {
        let report = run(&format!("trend --gate --every 1s {options}"), &recording).ok();
        assert_eq!(report, format!("No change in {count} intervals.\n"), "{options}");
    }
}
