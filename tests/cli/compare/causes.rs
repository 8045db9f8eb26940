//! What trips the gate, and what is blamed for it.

use serde_json::json;

use super::support::{NONE, STEADY, causes, pair, report, steady_pair, verdicts};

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
