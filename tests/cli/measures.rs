//! Every tool means the same by a measure, a count of samples, a time and a run.

use serde_json::{Value, json};

use crate::support::{Scratch, run, total};

/// Perf's text for samples of the given events, a millisecond apart, each in a function of the event's name.
fn events<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let sample = |(name, at): (&str, u32)| {
        let function = name.split(':').next().unwrap();
        format!(
            "app 7 {}.{:03}000: 5 {name}:\n\t10 {function}{} (/app)\n\n",
            1 + at / 1000,
            at % 1000,
            at % 2
        )
    };
    names.into_iter().zip(0..).map(sample).collect()
}

fn top(flags: &str, input: impl AsRef<[u8]>) -> Value {
    serde_json::from_str(&run(&format!("top --format json {flags}"), input).ok()).unwrap()
}

#[test]
fn a_measure_is_counted_only_by_its_own_samples() {
    let profile = "samples/count alloc_samples/count alloc_space/bytes wait/nanoseconds\na 7 2 4096 1000.5\n";
    assert_eq!(top("--sample-index alloc_space", profile)["samples"], 2);
    assert_eq!(top("--sample-index samples", profile)["samples"], 7);
    assert_eq!(top("--sample-index wait", profile)["samples"], Value::Null);
    assert_eq!(run("collapse --sample-index alloc_space --weight samples", profile).ok(), "a 2\n");
    assert_eq!(top("", "samples/count space/bytes\na 7 4096\n")["samples"], Value::Null);
}

#[test]
#[cfg(feature = "readers")]
fn spans_have_no_samples_even_through_sample_lines() {
    let span = |at: u32| json!({"ph": "X", "name": format!("f{at}"), "pid": 1, "tid": 1, "ts": at * 100, "dur": at + 1});
    let trace = Value::from_iter((0..12).map(span)).to_string();
    assert_eq!(top("", &trace)["samples"], Value::Null);
    assert_eq!(top("", run("to-json --format samples", &trace).bytes())["samples"], Value::Null);
}

#[test]
fn an_unknown_unit_makes_the_sum_unknown() {
    let scratch = Scratch::new().with("cpu", "cpu/nanoseconds\na 5000\n").with("bare", "a 1\n");
    let warning = ["unknown unit are added to cpu/nanoseconds"];
    for files in ["cpu bare", "bare cpu", "cpu bare cpu"] {
        for tool in ["merge", "merge --label", "sort", "grep a", "collapse --header", "top", "tree"] {
            let output = scratch.tool(&format!("{tool} {files}")).run().warns(&warning);
            assert!(!output.contains("nanoseconds") && !output.contains("µs"), "{tool} {files}: {output}");
        }
    }
    assert_eq!(scratch.tool("merge cpu bare").run().warns(&warning), "a 5001\n");
    let scratch = scratch.with("heap", "space/bytes\na 8\n");
    scratch.tool("merge cpu bare heap").run().fails(&["heap", "do not agree"]);
    scratch.tool("grep a cpu -").feed("a 1\n").fails(&["cannot follow the header"]);
}

#[test]
fn the_page_takes_the_inputs_that_the_picture_does() {
    let scratch = Scratch::new().with("perf", events(["cycles"; 3])).with("bare", "app;cycles0 4\n");
    for output in ["x.svg", "x.html"] {
        for files in ["perf bare", "bare perf"] {
            scratch.tool(&format!("flame {files} -o {output}")).run().warns(&["unit is unknown"]);
        }
    }
    let exported = scratch.tool("to-callgrind perf bare").run().warns(&["unit is unknown"]);
    assert_eq!(total(&run("collapse", exported).warns(&["estimated"])), 19);
}

#[test]
fn a_selection_does_not_move_the_zero_of_time() {
    let text = events(["cycles"; 10]);
    let later = run("to-json --format samples --during 4ms..", &text).bytes();
    assert_eq!(total(&run("collapse --weight samples --during ..6ms", later).ok()), 2);
}

#[test]
fn perfs_json_holds_one_event() {
    let text = events(["cycles", "faults", "cycles"]);
    let exported = run("to-json --format perf", &text).warns(&["left out faults (1 sample)"]);
    assert_eq!(run("collapse", exported).ok(), "app;cycles0 2\n");
    assert_eq!(total(&run("collapse", run("to-json --format perf --all-events", &text).ok()).ok()), 3);
}

#[test]
fn a_timeline_streams_under_any_choice_of_events() {
    // Output before the damage shows that the input was not held to its end.
    let damaged =
        events(["cycles:u", "cycles:u", "faults"].into_iter().cycle().take(60_000)) + "what is this\n";
    for (flags, opening) in [
        ("--event-filter cycles", "app;cycles0 "),
        ("--all-events", "faults/count cycles:u/count\napp;cycles0 0 5\napp;cycles1 0 5\napp;faults0 5 0\n"),
    ] {
        let output =
            run(&format!("collapse --strict --timeline {flags}"), &damaged).exits(2, &["what is this"]);
        assert!(output.starts_with(opening), "{flags}: {output:.80}");
    }
}

#[test]
fn an_event_that_comes_late_is_never_left_out_in_silence() {
    let text = events(std::iter::repeat_n("cycles", 11_000).chain(["faults"]));
    run("collapse --timeline --all-events", &text).fails(&["faults comes after", "perf script --header"]);
    let timeline =
        Scratch::new().with("text", &text).tool("collapse --timeline --all-events text").run().ok();
    assert!(timeline.starts_with("faults/count cycles/count\n") && timeline.ends_with("app;faults0 5 0\n"));
}

#[test]
fn a_run_and_a_column_go_from_importer_to_exporter() {
    let facts =
        json!({"command": ["app", "a b"], "status": 134, "started": 9, "wall": 30, "user": 20, "system": 1});
    let frame = json!({"function": "f", "file": "a.js", "line": 3, "column": 14});
    let sample = json!({"weight": 1, "frames": [frame]});
    let lines = format!("{}\n{sample}\n", json!({"stackutils-samples-version": 1, "run": facts}));
    let mut carriers = vec![lines.clone().into_bytes()];
    if cfg!(feature = "pprof") {
        carriers.push(run("to-pprof", &lines).bytes());
    }
    for carrier in carriers {
        let written = run("to-json --format samples", carrier).ok();
        let objects: Vec<Value> = written.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!((&objects[0]["run"], &objects[1]["frames"][0]), (&facts, &frame));
    }
    let late = format!("{sample}\n{}\n", json!({"run": {"status": 1}}));
    assert!(run("to-json --format samples", late).ok().ends_with("]}\n{\"run\":{\"status\":1}}\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn labels_that_nobody_asked_for_are_not_held() {
    let padding = "x".repeat(4000);
    let sample = |span| json!({"labels": {"span": format!("{span}{padding}"), "tenant": "a"}, "weight": 1, "frames": []});
    let scratch = Scratch::new()
        .with("lines", (0..10_000).map(|span| format!("{}\n", sample(span))).collect::<String>());
    let script = "ulimit -d 30000; stack-collapse -j1 lines; stack-collapse -j1 --labels=tenant --label-filter tenant=a lines";
    assert_eq!(scratch.shell(script).run().ok(), " 10000\ntenant=a 10000\n");
}
