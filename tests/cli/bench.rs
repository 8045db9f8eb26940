//! `stack-bench`. The planted changes are large, and `--min-change` too, so that the verdicts hold on a busy machine.

#![cfg(all(target_os = "linux", feature = "record"))]

use serde_json::Value;

use crate::support::{Outcome, Scratch, tool};

/// Runs the tool with flags, which are split at blanks, and two commands.
fn bench(scratch: &Scratch, flags: &str, before: &str, after: &str) -> Outcome {
    scratch.tool(&format!("bench {flags}")).arg(before).arg(after).run()
}

/// A folder with a program `old`, and `new`, whose function `parse` makes it take two fifths longer.
fn builds() -> Scratch {
    let scratch = Scratch::new().with("bench.c", include_str!("../data/bench.c"));
    scratch
        .shell("cc -g -DREQUESTS=300 bench.c -o old; cc -g -DREQUESTS=300 -DPARSE=300 bench.c -o new")
        .run()
        .ok();
    scratch
}

#[test]
fn the_command_line_is_checked_before_anything_runs() {
    let scratch = Scratch::new().with("file", "");
    for (flags, cause) in [
        ("--runs 0", "--runs takes a whole number above 0"),
        ("--max-time soon", "--max-time takes a time"),
        ("--warmup some", "--warmup takes a whole number"),
        ("--min-change much", "a percentage"),
        ("--width wide", "--width takes"),
        ("-o missing/report.md", "missing/report.md: "),
        ("-o missing/diff.html", "missing/diff.html: "),
        ("--keep file/runs", if cfg!(feature = "pprof") { "file/runs: " } else { "`pprof`" }),
        ("third", "give two commands"),
    ] {
        bench(&scratch, flags, "touch ran", "touch ran").fails(&[cause]);
    }
    assert!(!scratch.path("ran").exists());
    tool("bench alone").run().fails(&["give two commands"]);
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn a_slower_function_is_named_in_turn_and_together() {
    let scratch = builds();
    for flags in ["", " --together"] {
        let flags = format!("--gate --min-change 20 --max-time 5m --format json{flags}");
        let report: Value =
            serde_json::from_str(&bench(&scratch, &flags, "./old", "./new").exits(1, &[])).unwrap();
        let cause = &report["causes"][0];
        assert_eq!(cause["frame"], "parse", "{report}");
        assert!(cause["file"].as_str().unwrap().ends_with("bench.c"), "{report}");
        assert!(report["growth"].as_f64().unwrap() > 0.1 && report["decided"] == true, "{report}");
    }
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn a_gain_is_reported_and_an_ignored_rise_passes() {
    let scratch = builds();
    let flags = "--together --min-change 20 --max-time 5m";
    let report = bench(&scratch, flags, "./new", "./old").warns(&[]);
    let first = report.lines().next().unwrap();
    assert!(first.contains("% faster (") || first.contains("% less CPU time ("), "{report}");
    let report = bench(&scratch, &format!("{flags} --ignore ^parse$"), "./old", "./new").warns(&[]);
    assert!(report.lines().next().unwrap().contains(" apart from what is ignored"), "{report}");
    assert!(!report.contains("\nRegression"), "{report}");
}

#[test]
#[ignore = "needs perf events or ptrace"]
fn waiting_is_a_regression() {
    let flags = "--gate --min-change 50 --format markdown";
    let report = bench(&Scratch::new(), flags, "sleep 0.2", "sleep 0.2; sleep 0.6").exits(1, &[]);
    let first = report.lines().next().unwrap();
    assert!(first.contains("% slower** (") && first.ends_with(", because of more waiting"), "{report}");
}

#[test]
#[ignore = "needs perf events or ptrace"]
fn runs_are_warmed_up_counted_and_shuffled() {
    let scratch = Scratch::new();
    let report =
        bench(&scratch, "--runs 30 --warmup 2", "printf a >> log; echo noise", "printf b >> log").warns(&[]);
    let log = scratch.read("log");
    let pairs = Vec::from_iter(log.strip_prefix("abab").unwrap().as_bytes().chunks(2));
    let count = |order: &[u8]| pairs.iter().filter(|pair| **pair == order).count();
    assert!(
        count(b"ab") + count(b"ba") == 30 && pairs.len() == 30 && (1..30).contains(&count(b"ab")),
        "{log}"
    );
    assert!(report.contains(" over 30 runs") && !report.lines().any(|line| line == "noise"), "{report}");
}

#[test]
#[ignore = "needs perf events or ptrace"]
fn together_both_run_at_once_on_one_cpu() {
    let scratch = Scratch::new();
    // Each waits for the other.
    let meet = |own: &str, other: &str| {
        format!(
            "grep Cpus_allowed_list /proc/self/status > {own}; until test -s {other}; do sleep 0.01; done"
        )
    };
    bench(&scratch, "--together --runs 1 --warmup 0 --max-time 1m", &meet("a", "b"), &meet("b", "a"))
        .warns(&[]);
    let cpus = scratch.read("a");
    assert!(cpus == scratch.read("b") && !cpus.contains(['-', ',']), "{cpus}");
}

#[test]
#[ignore = "needs perf events or ptrace"]
fn too_few_runs_are_undecided_and_the_report_says_what_to_try() {
    let flags = "--gate --max-time 1ms --min-change 1 --noise 100";
    let report = bench(&Scratch::new(), flags, "sleep 0.2", "sleep 0.2").exits(3, &["cannot tell"]);
    assert!(report.contains("Undecided: 1 pair ") && report.contains("Try --together"), "{report}");
}

#[test]
#[ignore = "needs perf events or ptrace"]
fn a_command_that_fails_or_hangs_ends_the_run_and_leaves_the_report() {
    let scratch = Scratch::new().with("report", "kept");
    for (flags, command, cause) in [
        ("--runs 2", "exit 7", "exit 7 failed with status 7"),
        ("--runs 2", "kill -ABRT $$", "SIGABRT"),
        ("--runs 2", "./missing", "not found"),
        ("--together", "mkdir once", "mkdir once failed with status 1"),
        ("--show-output", "echo last words; false", "last words\n"),
        ("--max-time 1ms", "sleep 1000", "took longer than --max-time"),
    ] {
        bench(&scratch, &format!("{flags} -o report"), "true", command).exits(2, &[cause]);
    }
    assert_eq!(scratch.read("report"), "kept");
}

#[test]
#[cfg(feature = "pprof")]
#[ignore = "needs cc, and perf events or ptrace"]
fn the_recordings_are_kept_and_the_page_has_the_same_verdict() {
    use crate::flame::reader::payload;

    let scratch = builds();
    let flags = "--together --min-change 20 --max-time 5m --keep runs -o diff.html";
    let report = bench(&scratch, flags, "./old", "./new").warns(&[]);
    let first = report.lines().next().unwrap();
    let page = payload(&scratch.read("diff.html")).to_string();
    assert!(
        first.contains("because of parse") && page.contains(&format!("\"summary\":\"{first}\"")),
        "{report}"
    );
    let top = scratch.tool("top --self -n 1 runs/after.pb.gz").run().ok();
    assert!(top.contains("parse") && top.contains(" of cpu in "), "{top}");
    scratch.tool("flame --base runs/before.pb.gz runs/after.pb.gz -o diff.svg").run().ok();
}

#[test]
#[ignore = "needs perf events or ptrace"]
fn an_interrupt_judges_the_whole_pairs_so_far() {
    // The seventh run, which opens the fourth pair, interrupts the tool that has started it.
    let command = "echo >> log; test $(wc -l < log) -lt 7 || { kill -INT $PPID; sleep 100; }";
    let report = bench(&Scratch::new(), "--runs 100 --warmup 0", command, command).warns(&[]);
    assert!(report.contains(" over 3 runs"), "{report}");
}

#[test]
#[ignore = "needs cc and ptrace"]
fn ptrace_samples_both_commands_at_once() {
    let flags = "--together --sampler ptrace -F 997 --runs 2 --show-same --format json";
    let report: Value = serde_json::from_str(&bench(&builds(), flags, "./old", "./new").warns(&[])).unwrap();
    let parse = report["rows"].as_array().unwrap().iter().find(|row| row["frame"] == "parse").unwrap();
    assert!(parse["before_self"] != 0 && parse["after_self"] != 0, "{parse}");
}
