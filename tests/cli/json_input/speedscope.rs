//! speedscope's own format.

use crate::support::run;

fn file(profiles: &[String]) -> String {
    let frames =
        r#"[{"name":"main","file":"a.py","line":3,"col":null},{"name":"f","line":null},{"name":""}]"#;
    let schema = "https://www.speedscope.app/file-format-schema.json";
    let profiles = profiles.join(",");
    format!(
        r#"{{"$schema":"{schema}","profiles":[{profiles}],"shared":{{"frames":{frames}}},"activeProfileIndex":null}}"#
    )
}

fn sampled(name: &str, unit: &str, samples: &str, weights: &str) -> String {
    format!(r#"{{"type":"sampled","name":"{name}","unit":"{unit}","samples":{samples},"weights":{weights}}}"#)
}

/// Events such as `O0@1.5`.
fn evented(events: &str) -> String {
    let event =
        |word: &str| format!(r#"{{"type":"{}","frame":{},"at":{}}}"#, &word[..1], &word[1..2], &word[3..]);
    let events: Vec<String> = events.split(' ').map(event).collect();
    format!(r#"{{"type":"evented","unit":"milliseconds","events":[{}]}}"#, events.join(","))
}

#[test]
fn sampled_weights_stay_exact() {
    let json = file(&[sampled("t", "seconds", "[[0,1],[2],[0,1],[]]", "[0.1,9007199254740993,0.2,1e-3]")]);
    assert_eq!(run("collapse", &json).ok(), "main;f 0.3\n(anonymous) 9007199254740993\n 0.001\n");
    assert_eq!(run("collapse --weight samples --lines", &json).ok(), "main:a.py:3;f 2\n(anonymous) 1\n 1\n");
    assert!(run("collapse --timeline", &json).ok().starts_with("main;f 0.1\n(anonymous) "));
}

#[test]
fn profiles_add_up_in_the_finest_unit() {
    let json =
        file(&[sampled("io", "seconds", "[[0]]", "[0.5]"), sampled("ui", "microseconds", "[[0]]", "[7]")]);
    assert_eq!(
        run("collapse --sample-index all", &json).ok(),
        "samples/count time/microseconds\nmain 2 500007\n"
    );
    assert_eq!(run("collapse --thread ^ui", &json).ok(), "main 7\n");
    assert_eq!(run("collapse --thread nope", &json).warns(&["kept none of 2 samples"]), "");
}

#[test]
fn time_and_bytes_never_add_up() {
    let json =
        file(&[sampled("heap", "bytes", "[[0]]", "[64]"), sampled("cpu", "seconds", "[[0],[1]]", "[2,3]")]);
    assert_eq!(run("collapse", &json).warns(&["time/seconds", "default is space/bytes"]), "main 64\n");
    let active = json.replace("Index\":null", "Index\":1");
    assert_eq!(run("collapse", active).warns(&["default is time/seconds"]), "main 2\nf 3\n");
    assert_eq!(
        run("collapse --sample-index all", &json).ok(),
        "time/seconds space/bytes\nmain 2 64\nf 3 0\n"
    );
}

#[test]
fn events_give_each_stack_its_own_time() {
    let json = file(&[evented("O0@-1 O1@0.1 C1@0.3 O2@1 C2@1 C0@2 O1@10 C1@11")]);
    assert_eq!(run("collapse", &json).ok(), "main 2.8\nmain;f 0.2\nf 1\n");
    assert_eq!(run("collapse --timeline", &json).ok(), "main 1.1\nmain;f 0.2\nmain 1.7\nf 1\n");
    run("collapse --weight samples", &json).fails(&["no sample counts"]);
}

#[test]
fn bad_profiles_are_refused() {
    let fails = |profile: String, said: &str| run("collapse", file(&[profile])).fails(&["speedscope", said]);
    fails(sampled("", "none", "[[0],[3]]", "[1,1]"), "profiles[0].samples[1] has frame 3");
    fails(sampled("", "none", "[[-1]]", "[1]"), "no frame -1");
    fails(sampled("", "none", "[[0],[1]]", "[1]"), "\"weights\" has 1");
    fails(sampled("", "none", "[[0]]", "[1e99]"), "overflow");
    fails(sampled("", "none", "[]", "[]"), "no samples");
    fails(evented("O0@0 O1@1 C0@2 C1@3"), "events[2] closes a frame");
    fails(evented("C0@0"), "events[0] closes a frame");
    fails(evented("O0@5 C0@4"), "events[1] goes back in time");
    fails(evented("O0@0 O1@1 C1@2"), "leaves a frame open");
    fails(evented("X0@0"), "O or C");
}

#[test]
fn deep_events_are_read_or_refused() {
    const DEPTH: usize = 30_000;
    let chain = |step: usize| {
        let opens: String = (0..DEPTH).map(|at| format!("O1@{} ", at * step)).collect();
        file(&[evented((opens + &format!("C1@{DEPTH} ").repeat(DEPTH)).trim_end())])
    };
    assert_eq!(run("collapse", chain(0)).ok(), "f;".repeat(DEPTH - 1) + "f 30000\n");
    run("collapse", chain(1)).fails(&["JSON", "expands beyond the limit"]);
}

#[test]
fn a_long_name_used_over_and_over_is_refused() {
    let events = "O1@0 ".repeat(1000) + &"C1@1 ".repeat(1000);
    for profile in [sampled("", "none", &format!("[{:?}]", [1; 1000]), "[1]"), evented(events.trim_end())] {
        let json = file(&[profile]).replace("\"f\"", &format!("\"{}\"", "f".repeat(100_000)));
        run("collapse", json).fails(&["a stack is longer than the limit of 64 MiB"]);
    }
}

#[test]
fn the_events_of_one_instant_may_come_in_any_order() {
    let folded = |events| run("collapse", file(&[evented(events)])).ok();
    assert_eq!(folded("O0@0 O1@1 O2@1 C1@4 C2@4 C0@6"), "main 3\nmain;f;(anonymous) 3\n");
    assert_eq!(folded("O0@0 O1@1 O2@4 C1@4 C2@6 C0@6"), "main 1\nmain;f 3\nmain;(anonymous) 2\n");
}

#[test]
fn a_timeline_interleaves_threads() {
    let json = file(&[evented("O0@0 C0@5 O0@20 C0@25"), evented("O1@10 C1@15 O1@30 C1@36")]);
    assert_eq!(run("collapse --timeline", &json).ok(), "main 5\nf 5\nmain 5\nf 6\n");
    assert_eq!(run("collapse --during 10ms..30ms", &json).ok(), "f 5\nmain 5\n");
    let json = file(&[
        sampled("a", "seconds", "[[0],[0]]", "[2,2]"),
        sampled("b", "milliseconds", "[[1],[2]]", "[1000,5]"),
    ]);
    assert_eq!(run("collapse --timeline", json).ok(), "main 2000\nf 1000\n(anonymous) 5\nmain 2000\n");
}

#[test]
fn a_profile_picked_by_name_keeps_its_unit() {
    let json = file(&[sampled("heap", "bytes", "[[0]]", "[64]"), sampled("cpu", "seconds", "[[1]]", "[2]")]);
    assert_eq!(
        run("collapse --header --thread cpu", json).ok(),
        "time/seconds\n# time/seconds: period=2\nf 2\n"
    );
}

#[test]
fn misnested_events_fold_under_lenient() {
    let folded = |events, said| run("collapse --lenient", file(&[evented(events)])).warns(&[said]);
    assert_eq!(
        folded("O0@0 O1@0 O2@0 C1@4 O1@5 C2@9 C1@9 C0@10", "events[3] closes a frame"),
        "main;f;(anonymous) 4\nmain;(anonymous) 1\nmain;(anonymous);f 4\nmain 1\n"
    );
    assert_eq!(
        folded("O0@0 C1@1 C2@2 O1@3 C1@2 O1@4 C1@6", "has 4 events that do not fit"),
        "main 4\nmain;f 2\n"
    );
}

#[test]
fn processes_of_rbspy_that_share_their_weights_are_counted() {
    let process =
        |pid, samples| sampled(&format!("rbspy profile - pid {pid}"), "seconds", samples, "[0,0.01,0.002]");
    let json = file(&[process(41, "[[0]]"), process(42, "[[0,1],[0,1]]")]);
    assert_eq!(run("collapse --header", &json).ok(), "samples/count\nmain 1\nmain;f 2\n");
    assert_eq!(run("collapse --process 42", &json).ok(), "main;f 2\n");
}

#[test]
fn the_names_of_py_spys_profiles_tell_their_ids() {
    let json = file(&[sampled(r#"Process 7 Thread 8 \"io\""#, "none", "[[0]]", "[1]")]);
    assert_eq!(run("collapse --tid", json).ok(), "Process 7 Thread 8 \"io\"-7/8;main 1\n");
}
