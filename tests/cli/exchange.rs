//! What speedscope's files and traces keep of threads, times and lines. `tests/browser` opens them in their viewers.

use serde_json::{Value, json};

use crate::support::{Scratch, run};

/// A sample of perf's text that stands for a millisecond. Its frames are given leaf first.
fn sample(thread: &str, microseconds: u64, frames: &[&str]) -> String {
    let frames: String = frames.iter().map(|frame| format!("\t{:>16} {frame} (/app)\n", 10)).collect();
    format!("{thread} 5.{microseconds:06}: 1000000 cpu-clock: \n{frames}\n")
}

/// Two threads of one name, and a main thread whose samples are out of order, a little late, and after a wait.
fn threads() -> String {
    [
        sample("app 7/7", 0, &["parse", "main"]),
        sample("app 7/7", 2040, &["draw", "main"]),
        sample("app 7/7", 1030, &["parse", "main"]),
        sample("pool 7/8", 500, &["work"]),
        sample("pool 7/9", 600, &["work"]),
        sample("app 7/7", 9000, &["draw", "main"]),
    ]
    .concat()
}

fn speedscope(input: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(&run("to-json --format speedscope", input).bytes()).unwrap()
}

/// Each span as `TID NAME START+LENGTH`, in microseconds.
#[cfg(feature = "readers")]
fn spans(trace: &str) -> Vec<String> {
    let trace: Value = serde_json::from_str(trace).unwrap();
    let spans = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X");
    let name = |span: &Value| span["name"].as_str().unwrap().to_owned();
    spans.map(|span| format!("{} {} {}+{}", span["tid"], name(span), span["ts"], span["dur"])).collect()
}

#[test]
fn speedscope_has_a_profile_for_each_thread_in_time_order() {
    let file = speedscope(threads());
    let profiles = file["profiles"].as_array().unwrap();
    let names = Vec::from_iter(profiles.iter().map(|profile| profile["name"].as_str().unwrap()));
    assert_eq!(names, ["app 7/7", "pool 7/8", "pool 7/9"]);
    let leaf = |stack: &Value| {
        let frame = stack.as_array().unwrap().last().unwrap().as_u64().unwrap();
        file["shared"]["frames"][frame as usize]["name"].as_str().unwrap()
    };
    let leaves = Vec::from_iter(profiles[0]["samples"].as_array().unwrap().iter().map(leaf));
    assert_eq!(leaves, ["parse", "parse", "draw", "draw"]);
    assert_eq!((&profiles[0]["endValue"], &profiles[1]["endValue"]), (&json!(4_000_000), &json!(1_000_000)));
}

#[test]
fn speedscope_opens_on_the_heaviest_thread() {
    let input = sample("idle 7/7", 0, &["f"]) + &sample("busy 7/8", 0, &["f"]).repeat(2);
    assert_eq!(speedscope(input)["activeProfileIndex"], 1);
}

#[test]
fn speedscope_reads_back_with_its_threads_and_measure() {
    let file = run("to-json --format speedscope", threads()).bytes();
    let fold = |flags: &str, input: &[u8]| run(&format!("collapse --sorted {flags}"), input).ok();
    assert_eq!(fold("", &file), fold("", threads().as_bytes()));
    assert_eq!(fold("--header --thread ^pool$", &file), "cpu-clock/nanoseconds\npool;work 2000000\n");
    let rows = run("top --by thread --tid --format tsv", &file).ok();
    assert!(rows.contains("\napp-7/7\t4000000\t") && rows.contains("\npool-7/9\t1000000\t"), "{rows}");
}

#[test]
fn speedscope_has_every_line_and_one_key_for_a_function() {
    let line = |number| {
        format!(r#"{{"weight":1,"frames":[{{"function":"f","file":"a.c","line":{number},"column":2}}]}}"#)
    };
    let input = [line(3), line(8)].join("\n");
    assert_eq!(
        speedscope(&input)["shared"]["frames"],
        json!([
            {"name": "f", "file": "a.c", "line": 3, "col": 2},
            {"name": "f", "file": "a.c", "line": 8, "col": 2, "key": 0},
        ])
    );
    let file = run("to-json --format speedscope", &input).bytes();
    assert_eq!(run("collapse", &file).ok(), "f 2\n");
    assert_eq!(run("collapse --lines", &file).ok(), "f:a.c:3 1\nf:a.c:8 1\n");
}

#[test]
fn a_name_that_holds_its_line_stays_as_it_is_in_speedscope() {
    let folded = "spin (jobs.py:5) 2\n";
    assert_eq!(
        speedscope(folded)["shared"]["frames"],
        json!([{"name": "spin (jobs.py:5)", "file": "jobs.py", "line": 5}])
    );
    assert_eq!(run("collapse --lines", run("to-json --format speedscope", folded).bytes()).ok(), folded);
}

#[test]
fn recordings_follow_each_other() {
    let late = sample("app 7/7", 0, &["first"]) + &sample("app 7/7", 9000, &["second"]);
    let scratch = Scratch::new().with("a", late).with("b", sample("app 7/7", 0, &["third"]));
    let file = scratch.tool("to-json --format speedscope a b").run().bytes();
    assert_eq!(
        run("collapse --timeline", file).ok(),
        "app;first 1000000\napp;second 1000000\napp;third 1000000\n"
    );
}

#[cfg(feature = "readers")]
mod trace {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::support::seeded;

    #[test]
    fn spans_last_through_jitter_and_end_at_a_wait() {
        let expected = [
            "7 app 0+3000",
            "7 main 0+3000",
            "7 parse 0+2000",
            "7 draw 2000+1000",
            "7 app 9000+1000",
            "7 main 9000+1000",
            "7 draw 9000+1000",
            "8 pool 500+1000",
            "8 work 500+1000",
            "9 pool 600+1000",
            "9 work 600+1000",
        ];
        assert_eq!(spans(&run("to-json --format trace", threads()).ok()), expected);
    }

    #[test]
    fn reads_back_with_its_threads_also_where_one_is_renamed() {
        let input = threads() + &sample("later 7/9", 9500, &["work"]);
        let trace = run("to-json --format trace", &input).bytes();
        let weights = |input: &[u8]| {
            let rows = run("top --by thread --format tsv", input).ok();
            Vec::from_iter(rows.lines().map(|row| Vec::from_iter(row.split('\t').take(3)).join(" ")))
        };
        assert_eq!(
            weights(&trace),
            ["frame self total", "app 4000000 4000000", "pool 2000000 2000000", "later 1000000 1000000"]
        );
        assert_eq!(run("collapse --sorted", &trace).ok(), run("collapse --sorted", &input).ok());
    }

    #[test]
    fn exact_spans_keep_their_gaps() {
        let span = |start| format!(r#"{{"ph":"X","name":"f","pid":1,"tid":1,"ts":{start},"dur":10.5}}"#);
        let trace = run("to-json --format trace", format!("[{},{}]", span(0), span(11))).ok();
        assert_eq!(spans(&trace), ["1 f 0+10.5", "1 f 11+10.5"]);
    }

    #[test]
    fn other_weights_are_as_long_as_a_busy_thread_takes_for_them() {
        let cycles = |time| format!("app 7/7 5.{time:06}: 3000 cycles: \n\t10 f (/app)\n\n");
        let input = [0, 1500, 3000, 4500, 90_000].map(cycles).concat();
        let trace = run("to-json --format trace --no-comm", input).warns(&["a weight of 1 lasts 500 ns"]);
        assert_eq!(spans(&trace), ["7 f 0+6000", "7 f 90000+1500"]);
    }

    #[test]
    fn without_times_the_last_digit_is_a_nanosecond() {
        let trace = run("to-json --format trace", "Profile;b 0.5\nz 0\n 100\n").warns(&["lasts 10 ns"]);
        assert_eq!(spans(&trace), ["1 Profile  0+0.005", "1 b 0+0.005", "1 [no frame] 0.005+1"]);
        assert_eq!(run("collapse", trace).ok(), "Profile;b 5\n[no frame] 1000\n");
        assert_eq!(spans(&run("to-json --format trace", "").ok()), [""; 0]);
        run("to-json --format trace", "a 3\na -1\n").fails(&["a trace cannot hold negative"]);
    }

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn every_stack_keeps_its_time(samples in vec((1..4u8, 0..9000u64, 1..3_000_000u64, vec("[ab]", 1..5)), 1..30)) {
            let text = |(tid, time, period, frames): &(u8, u64, u64, Vec<String>)| {
                let frames = Vec::from_iter(frames.iter().map(String::as_str));
                sample(&format!("t 1/{tid}"), *time, &frames).replace(": 1000000 ", &format!(": {period} "))
            };
            let input: String = samples.iter().map(text).collect();
            let trace = run("to-json --format trace", &input).bytes();
            prop_assert_eq!(run("collapse --sorted", trace).ok(), run("collapse --sorted", input).ok());
        }
    }
}

#[test]
#[cfg(feature = "readers")]
fn files_of_threads_that_ran_together_lie_side_by_side() {
    let file = |thread, start| sample(thread, start, &["f"]) + &sample(thread, start + 1000, &["f"]);
    let scratch = Scratch::new().with("main", file("app 7/7", 0)).with("worker", file("pool 7/8", 500));
    let scratch = scratch.with("later", file("pool 7/8", 900_000));
    let starts =
        |files| spans(&scratch.tool(&format!("to-json --format trace --no-comm {files}")).run().ok());
    assert_eq!(starts("worker main"), ["8 f 500+2000", "7 f 0+2000"]);
    assert_eq!(starts("main later"), ["7 f 0+2000", "8 f 1000+2000"]);
}
