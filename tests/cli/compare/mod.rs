//! `stack-compare`.

mod answers;
mod causes;
mod identities;
mod properties;
mod support;

use std::process::Stdio;

use serde_json::json;

use self::support::{NONE, STEADY, pair, report, steady_pair, verdicts};
use crate::support::{Scratch, run};

const BEFORE: &str = "m;a;hot 51\nm;b;hot;hot 49\nm;old 60\nm;cool 200\nm;x 240\nm;y 200\nm;z 200\n";
const AFTER: &str = "m;a;hot 181\nm;b;hot;hot 59\nm;fresh 50\nm;cool 70\nm;x 240\nm;y 200\nm;z 200\n";

fn scaled(profile: &str, factor: &str) -> String {
    run(&format!("edit --scale {factor}"), profile).ok()
}

#[test]
fn opens_with_the_cause() {
    let expected = "\
Regression, with 1 cause:

cost  of total  what      cause
+140    14.00%  own work  hot
                          on m;a;hot

Before: 1000 samples
After:  1000 samples (+0.00%; 99% interval -19.4% to +24.0%)
Scale:  before times 1.000, the ratio of the typical function

verdict  change  self before   after  total before   after        p  cost  total  frame
up       +14.00       10.00%  24.00%        10.00%  24.00%  <0.0001  +140  up     hot
down     -13.00       20.00%   7.00%        20.00%   7.00%  <0.0001  -130  down   cool
gone      -6.00        6.00%   0.00%         6.00%   0.00%  <0.0001   -60  gone   old
new       +5.00        0.00%   5.00%         0.00%   5.00%  <0.0001   +50  new    fresh

Changes are in percent of the total before. Costs are of one run. 6 more are the same; see --show-same.

fresh took over work from old

The rise of hot came through:

change  before   after  caller
+13.00   5.10%  18.10%  a
 +1.00   4.90%   5.90%  b
";
    assert_eq!(pair(BEFORE, AFTER).tool("compare x y").run().ok(), expected);
}

#[test]
fn writes_a_comment_for_a_pull_request() {
    let expected = "\
**Regression**, with 1 cause:

1. `hot` (own work): +140, 14.0% of the total, on `m;a;hot`

- Before: 1000 samples
- After:  1000 samples (+0.00%; 99% interval -19.4% to +24.0%)
- Scale:  before times 1.000, the ratio of the typical function

| verdict | change | self before | after | total before | after | p | cost | total | frame |
| :--- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | :--- | :--- |
| up | +14.00 | 10.00% | 24.00% | 10.00% | 24.00% | <0.0001 | +140 | up | `hot` |
| down | -13.00 | 20.00% | 7.00% | 20.00% | 7.00% | <0.0001 | -130 | down | `cool` |
| gone | -6.00 | 6.00% | 0.00% | 6.00% | 0.00% | <0.0001 | -60 | gone | `old` |
| new | +5.00 | 0.00% | 5.00% | 0.00% | 5.00% | <0.0001 | +50 | new | `fresh` |

Changes are in percent of the total before. Costs are of one run. 6 more are the same; see --show-same.

- `fresh` took over work from `old`
";
    assert_eq!(pair(BEFORE, AFTER).tool("compare --format markdown x y").run().ok(), expected);
}

#[test]
fn fits_a_width() {
    let scratch = pair(BEFORE, &AFTER.replace("fresh", &"long".repeat(40)));
    let text = scratch.tool("compare --width 50 x y").run().ok();
    assert!(text.lines().all(|line| line.chars().count() <= 50), "{text}");
    assert_eq!(scratch.tool("compare x y").env("COLUMNS", "50").run().ok(), text);
}

#[test]
fn gives_programs_every_number() {
    let scratch = pair(BEFORE, AFTER);
    let report = report(&scratch, "x y");
    assert_eq!(report["before"], json!({"total": 1000, "samples": 1000, "runs": 1}));
    assert_eq!(report["rows"][0]["after_self"], 240);
    assert_eq!(report["top_rise"]["callers"][0]["frame"], "a");
    let tsv = scratch.tool("compare --format tsv x y").run().ok();
    assert!(
        tsv.starts_with("frame\tverdict\tchange\t") && tsv.contains("\nold\tgone\t-0.06\t60\t60\t"),
        "{tsv}"
    );
    assert_eq!(verdicts(&scratch, "--show-same x y")[3..6], ["fresh new from old", "a same", "b same"]);
}

#[test]
fn says_what_it_could_have_seen() {
    let scratch = pair(STEADY, STEADY);
    let text = scratch.tool("compare x y").run().ok();
    assert!(
        text.starts_with("No regression. These rises of the total would be seen four times in five: "),
        "{text}"
    );
    let seen = report(&scratch, "x y")["detectable"]["tenth"].as_f64().unwrap();
    // A tenth of 2,500 samples, with the stated rise and with half of it.
    let with_rise = |rise: f64| {
        let rest = "main;parse 650\nmain;draw 700\nmain;load 400\nmain;save 500\n";
        pair(&format!("{rest}main;f 250\n"), &format!("{rest}main;f {:.0}\n", 250.0 + 2500.0 * rise))
    };
    assert_eq!(verdicts(&with_rise(seen), "x y"), ["f up"]);
    assert_eq!(verdicts(&with_rise(seen / 2.0), "x y"), NONE);
}

#[test]
fn alpha_noise_and_least_change_move_the_threshold() {
    let scratch = steady_pair("main;f 200\n", "main;f 300\n");
    assert_eq!(verdicts(&scratch, "x y"), NONE);
    assert_eq!(verdicts(&scratch, "--alpha 0.1 x y"), ["f up"]);
    assert_eq!(verdicts(&scratch, "--noise 0 --min-change 3.5 x y"), ["f up"]);
    assert_eq!(verdicts(&scratch, "--noise 0 --min-change 3.6 x y"), NONE);
}

#[test]
fn longer_waits_count_though_they_are_no_more() {
    let waits =
        |lock: u32| format!("samples/count wait/ns\nlock 900 {lock}\na 900 9000\nb 900 90000\nc 900 50000\n");
    assert_eq!(verdicts(&pair(&waits(20_000), &waits(60_000)), "x y"), ["lock up"]);
}

#[test]
fn a_pause_of_the_machine_is_no_rise() {
    let run = |gc: u32| format!("samples/count time/us\ngc 100 {gc}\na 900 9000\nb 700 7000\nc 500 5000\n");
    assert_eq!(verdicts(&pair(&run(1000), &run(3500)), "x y"), NONE);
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
    assert_eq!(verdicts(&scratch, "--show-same x y"), ["g same", "f same"]);
    assert_eq!(report(&scratch, "x y")["after"], json!({"total": 10000001, "samples": 1000, "runs": 1}));
}

#[test]
fn without_counts_there_are_no_p_values() {
    let scratch = pair("f 10.5\ng 89\nh 0.5\n", "f 22.5\ng 89\nh 0.5\n");
    let table =
        scratch.tool("compare x y").run().warns(&["do not look like sample counts", "--weight samples"]);
    assert!(!table.contains("  p  "), "{table}");
    assert_eq!(verdicts(&scratch, "x y"), ["f up"]);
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
        ("--before x y --after x", "y: the runs measure different things: cpu/ns and heap/bytes"),
        ("x y", "different things"),
    ] {
        scratch.tool(&format!("compare {options}")).run().fails(&[cause]);
    }
}

#[test]
fn two_events_are_no_diff() {
    run("compare", "faults/count cycles/count\na 1 900\nb 900 1\n").fails(&["must be a diff"]);
}

#[test]
fn groups_by_module_or_thread() {
    let run = |slow: usize| {
        let sample = |thread: &str, module: &str| {
            format!("{thread} 7 1.000001: 1000 cpu-clock: \n\t1 f (/lib/{module})\n\n")
        };
        [("a", "a.so", 90), ("b", "b.so", 70), ("c", "c.so", 50), ("pool", "z.so", slow)]
            .map(|(thread, module, samples)| sample(thread, module).repeat(samples))
            .concat()
    };
    let scratch = pair(&run(40), &run(200));
    assert_eq!(verdicts(&scratch, "--by module x y"), ["z.so up"]);
    assert_eq!(verdicts(&scratch, "--by thread x y"), ["pool up"]);
    assert!(scratch.tool("compare --by thread x y").run().ok().contains("+160 µs"));
}

#[test]
fn exact_counts_need_no_allowance_until_runs_differ() {
    let run = |f: u32| format!("Ir/count\nf {f}\na 5000\nb 7000\nc 9000\n");
    let scratch = pair(&run(4000), &run(4500)).with("low", run(2000)).with("high", run(7000));
    assert_eq!(verdicts(&scratch, "x y"), ["f up"]);
    assert_eq!(verdicts(&scratch, "--before x low high --after y y high"), NONE);
}

#[test]
fn weights_of_either_sign_give_valid_numbers() {
    let scratch = pair("net/bytes\na 5000\nb -5000\n", "net/bytes\na 90000\nb -5000\nc -10\n");
    assert_eq!(report(&scratch, "x y")["causes"][0]["cost"], 85000);
}

#[test]
fn ratios_that_agree_on_nothing_give_a_scale() {
    let scratch =
        pair("Ir/count\na 7\nb 1\nc 7\n", "Ir/count\na 1000000000\nb 1000000000000000000\nc 1000000\n");
    assert!(report(&scratch, "x y")["scale"].as_f64().unwrap() > 0.0);
}
