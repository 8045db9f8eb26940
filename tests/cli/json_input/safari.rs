//! Safari's timeline recordings.

use crate::support::run;

const TRACES: &str = r#"[
    {"timestamp":4.5,"stackFrames":[{"name":"leaf","line":9,"url":"a.js"},{"name":"","line":1,"url":"a.js"}]},
    {"timestamp":4.6,"stackFrames":[{"name":"sort","line":-1,"url":""}]}]"#;

fn recording(members: &str) -> String {
    format!(
        r#"{{"version":1,"recording":{{"instrumentTypes":[],"records":[{{"type":"x"}}],{members}}},"overview":{{}}}}"#
    )
}

#[test]
fn samples_weigh_their_durations() {
    let json = recording(&format!(r#""sampleStackTraces":{TRACES},"sampleDurations":[0.001,0.0015471112]"#));
    assert_eq!(run("collapse --lines", &json).ok(), "(anonymous):a.js:1;leaf:a.js:9 1000000\nsort 1547111\n");
    assert_eq!(run("collapse --weight samples --during 50ms..", &json).ok(), "sort 1\n");
    run("collapse", json.replace("0.001,", "")).fails(&["Safari JSON", "2 stack traces, but 1 durations"]);
}

#[test]
fn targets_are_threads() {
    let target =
        |name| format!(r#"{{"target":{{"name":"{name}"}},"stackTraces":{TRACES},"durations":[1,1]}}"#);
    let json = recording(&format!(r#""samples":[{},{}]"#, target("Page"), target("worker.js")));
    assert_eq!(run("collapse --weight samples --timeline", &json).ok(), "(anonymous);leaf 2\nsort 2\n");
    assert_eq!(run("collapse --weight samples --thread worker", &json).ok(), "(anonymous);leaf 1\nsort 1\n");
}
