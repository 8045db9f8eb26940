//! What trips the gate, and what is blamed for it.

use serde_json::json;

use super::support::{NONE, STEADY, causes, pair, report, steady_pair, verdicts};
use crate::support::Scratch;

const ENCODE: &str = "main;send;encode;copy 150\nmain;send;encode;quote 200\nmain;send;encode;digits 250\n";

#[test]
fn a_fix_raises_nothing() {
    let scratch = steady_pair("main;slow 3000\n", "main;slow 30\n");
    assert_eq!(verdicts(&scratch, "x y"), ["slow down"]);
    assert_eq!(causes(&scratch, "x y"), NONE);
    assert_eq!(causes(&scratch, "y x"), ["slow 2970"]);
    assert_eq!(causes(&pair("a 500\nb 500\nc 900\n", "a 500\nb 500\n"), "x y"), NONE);
}

#[test]
fn a_fix_does_not_hide_a_rise_beside_it() {
    let scratch = steady_pair("main;slow 1500\nmain;hash 300\n", "main;slow 30\nmain;hash 800\n");
    assert_eq!(causes(&scratch, "x y"), ["hash 500"]);
}

#[test]
fn blames_the_leaf_and_not_its_callers() {
    let scratch =
        steady_pair("main;a;b;leaf:x.c:7 300\n", "main;a;b;leaf:x.c:8 100\nmain;a;b;leaf:x.c:9 700\n");
    let expected = json!([{
        "frame": "leaf", "verdict": "up", "in": "self", "cost": 500, "share": 500.0 / 2800.0,
        "path": ["main", "a", "b", "leaf"], "file": "x.c", "line": 9,
    }]);
    assert_eq!(report(&scratch, "x y")["causes"], expected);
}

#[test]
fn blames_the_new_caller_and_not_its_callees() {
    let scratch = steady_pair(ENCODE, &format!("{ENCODE}{}", ENCODE.replace("send", "audit;log")));
    assert_eq!(causes(&scratch, "x y"), ["audit 600"]);
    let report = report(&scratch, "x y");
    let audit = report["rows"].as_array().unwrap().iter().find(|row| row["frame"] == "audit").unwrap();
    assert_eq!((&audit["verdict"], &audit["total_verdict"]), (&json!("same"), &json!("new")));
}

#[test]
fn blames_the_caller_whose_callees_all_rose() {
    let thrice = steady_pair(ENCODE, &ENCODE.repeat(3));
    assert_eq!(causes(&thrice, "x y"), ["send 1200"]);
}

#[test]
fn lists_separate_causes_by_cost() {
    let scratch = steady_pair(
        "main;a;f 200\nmain;a;g 200\nmain;a;h 600\n",
        "main;a;f 600\nmain;a;g 800\nmain;a;h 600\n",
    );
    assert_eq!(causes(&scratch, "x y"), ["g 600", "f 400"]);
}

#[test]
fn moved_work_keeps_its_verdicts_and_passes() {
    for (before, after, rows) in [
        ("main;old 600\n", "main;new 600\n", &["new new from old", "old gone"][..]),
        ("main;old 900\n", "main;new 300\n", &["old gone", "new new from old"]),
        ("main;f 100\nmain;f;g 600\n", "main;f 700\n", &["f up from g", "g gone"]),
        ("main;f 700\n", "main;f 100\nmain;f;g 600\n", &["f down", "g new from f"]),
        // With frame pointers, `g` has no frame and so hangs under the caller of `f`.
        ("main;f 100\nmain;g 600\n", "main;f 700\n", &["f up from g", "g gone"]),
        ("main;a::f;a::g 600\n", "main;b::f;b::g 600\n", &["a::g gone", "b::g new from a::g"]),
        (ENCODE, &ENCODE.replace("send", "post"), &[]),
        (ENCODE, &ENCODE.replace("send", "send;retry"), &[]),
        (ENCODE, &ENCODE.replace("send", "draw"), &[]),
        ("w-1;run;f 900\nw-2;run;f 100\n", "w-1;run;f 100\nw-2;run;f 900\n", &[]),
    ] {
        let scratch = steady_pair(before, after);
        assert_eq!(verdicts(&scratch, "x y"), rows, "{after}");
        assert_eq!(causes(&scratch, "x y"), NONE, "{after}");
    }
}

#[test]
fn a_renamed_module_of_many_small_functions_passes() {
    let module =
        |name: &str| -> String { (0..300).map(|n| format!("main;{name}::run;{name}::f{n} 3\n")).collect() };
    assert_eq!(causes(&steady_pair(&module("old"), &module("new")), "x y"), NONE);
}

#[test]
fn a_rise_beside_a_move_trips() {
    let slower_digits = ENCODE.replace("send", "post").replace("250", "750");
    for (before, after, cause) in [
        ("main;old 300\n", "main;new 900\n", "new 600"),
        ("main;old 600\nmain;f 300\n", "main;new 600\nmain;f 900\n", "f 600"),
        ("main;f 100\nmain;f;g 300\n", "main;f 1100\n", "f 700"),
        ("main;a;old 600\nmain;a 9\nmain;b 9\n", "main;b;new 600\nmain;a 9\nmain;b 9\n", "new 600"),
        (ENCODE, &slower_digits, "digits 500"),
    ] {
        assert_eq!(causes(&steady_pair(before, after), "x y"), [cause]);
    }
}

#[test]
fn start_up_does_not_rise_in_a_shorter_run() {
    let run = |length: u32, hash: u32| {
        let work = [("a", 900), ("b", 700), ("c", 500), ("d", 400), ("hash", hash)];
        let work: String =
            work.iter().map(|(name, cost)| format!("main;serve;{name} {}\n", cost * length)).collect();
        format!("samples/count\nmain;start;import 500\n{work}")
    };
    assert_eq!(verdicts(&pair(&run(3, 200), &run(1, 200)), "x y"), NONE);
    assert_eq!(causes(&pair(&run(3, 200), &run(1, 600)), "x y"), ["hash 400"]);
}

#[test]
fn ignores_a_function_with_its_callees() {
    let audit = ENCODE.replace("send", "audit");
    let scratch =
        steady_pair(&format!("{ENCODE}main;hash 200\n"), &format!("{ENCODE}{audit}main;hash 700\n"));
    assert_eq!(causes(&scratch, "x y"), ["audit 600", "hash 500"]);
    assert_eq!(causes(&scratch, "--ignore ^audit$ x y"), ["hash 500"]);
    assert_eq!(causes(&scratch, "--absolute --ignore ^audit$ --ignore hash x y"), NONE);
    assert!(scratch.tool("compare --ignore hash x y").run().ok().contains("\nhash is ignored\n"));
    scratch.tool("compare --ignore absent x y").run().warns(&["--ignore absent matches nothing"]);
}

#[test]
fn only_absolute_sees_a_uniform_slowdown() {
    let slower: String =
        STEADY.lines().map(|line| format!("{line}\n{} 180\n", &line[..line.len() - 4])).collect();
    let scratch = pair(STEADY, &slower);
    assert_eq!(causes(&scratch, "x y"), NONE);
    let text = scratch.tool("compare --gate --absolute x y").run().exits(1, &[]);
    assert!(text.contains("(+28.80%; 99% interval +6.0% to +56.5%)"), "{text}");
    assert_eq!(causes(&scratch, "--absolute y x"), NONE);
}

#[test]
fn bytes_are_compared_as_bytes() {
    let heap = |leak: u32| format!("heap/bytes\nmain;leak {leak}\nmain;cache 1000001\n");
    let scratch = pair(&heap(90_000_000), &heap(180_000_000));
    assert_eq!(causes(&scratch, "x y"), ["leak 90000000"]);
    assert!(scratch.tool("compare x y").run().warns(&["sampling period"]).contains("+85.8 MiB"));
}

#[test]
fn one_of_two_functions_is_measured_against_the_other() {
    for (slow, fast) in [("a 5000\nb 900\n", "a 100\nb 900\n"), ("a 9000\nb 100\n", "a 900\nb 100\n")] {
        let scratch = pair(&format!("samples/count\n{fast}"), &format!("samples/count\n{slow}"));
        assert_eq!(verdicts(&scratch, "x y"), ["a up"]);
        assert_eq!(causes(&scratch, "x y").len(), 1);
        assert_eq!(verdicts(&scratch, "y x"), ["a down"]);
    }
}

#[test]
fn a_change_of_scale_explains_nothing() {
    let scratch = steady_pair("main;f 700\n", &format!("{STEADY}main;f 700\nmain;f;g 700\n"));
    assert_eq!(causes(&scratch, "x y"), ["g 700"]);
}

#[test]
fn a_wrapper_of_some_calls_does_not_move_the_scale() {
    assert_eq!(causes(&steady_pair(STEADY, &STEADY.replace("main", "main;retry")), "x y"), NONE);
}

/// `a1` to `a3` and `b1` to `b3`.
const THREE_A_SIDE: &str = "--absolute --before a1 a2 a3 --after b1 b2 b3";

fn three_a_side(run: impl Fn(bool, usize) -> String) -> Scratch {
    let names = ["a1", "a2", "a3", "b1", "b2", "b3"].into_iter().enumerate();
    names.fold(Scratch::new(), |scratch, (at, name)| scratch.with(name, run(at >= 3, at)))
}

#[test]
fn absolute_sees_through_a_slow_machine() {
    let pauses = [1, 7, 2, 9, 3, 8];
    let run = |f: u32, pause: u32| {
        let rows = [("a", 900), ("b", 700), ("c", 400), ("f", f)];
        let rows = rows.map(|(name, samples)| format!("{name} {samples} {}\n", samples * pause));
        format!("samples/count time/us\n{}", rows.concat())
    };
    let scratch = three_a_side(|is_after, at| run(if is_after { 420 } else { 20 }, pauses[at]));
    let found = report(&scratch, THREE_A_SIDE);
    assert_eq!(found["causes"][0]["frame"], "f");
    assert!((found["causes"][0]["share"].as_f64().unwrap() - 400.0 / 2020.0).abs() < 1e-6, "{found}");
    assert_eq!(found["total_rose"], true, "the counts are steady");
    assert_eq!(causes(&three_a_side(|_, at| run(20, pauses[at])), THREE_A_SIDE), NONE);
}

#[test]
fn absolute_drops_a_finding_only_by_refuting_it() {
    let run = |f: u32, others: u32| format!("samples/count\nf {f}\na {others}\nb {others}\nc {others}\n");
    let steady = three_a_side(|is_after, _| run(900, if is_after { 450 } else { 900 }));
    assert_eq!(causes(&steady, "a1 b1"), ["f 450"]);
    assert_eq!(causes(&steady, THREE_A_SIDE), NONE);
    let speeds = [2, 12, 4, 1, 6, 2];
    let noisy =
        three_a_side(|is_after, at| run(speeds[at] * if is_after { 600 } else { 300 }, speeds[at] * 300));
    assert_eq!(causes(&noisy, THREE_A_SIDE), ["f 900"]);
}

#[test]
fn names_the_function_that_explains_the_total() {
    let run = |f: usize, at: usize| format!("samples/count\nmain;f {}\nmain;g 2000\n", f + at);
    let scratch = three_a_side(|is_after, at| run(if is_after { 21_600 } else { 20_000 }, at % 3));
    assert_eq!(causes(&scratch, THREE_A_SIDE), ["f 1600"]);
    let leaks = [90, 100, 110, 250, 300, 350];
    let scratch = three_a_side(|_, at| format!("heap/bytes\nmain;leak {}000000\n", leaks[at]));
    assert_eq!(causes(&scratch, &format!("--alpha 0.05 {THREE_A_SIDE}")), ["leak 200000000"]);
}
