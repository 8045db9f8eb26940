//! The lanes that the page carries.

use serde_json::{Value, json};

use super::reader::{carried_lines, payload};
use crate::support::{Scratch, run};

const OPENING: &str =
    r#"{"stackutils-samples-version":1,"measures":[{"name":"wall","unit":"milliseconds"}]}"#;

/// A sample line that lasts `length` milliseconds. `who` is the thread's name, process and id.
fn sample(who: (&str, u32, u32), millisecond: u64, length: u64, state: &str, function: &str) -> String {
    let (thread, pid, tid) = who;
    let (time, frames) = (millisecond * 1_000_000, json!([{"function": function}]));
    let line = json!({"time": time, "thread": thread, "pid": pid, "tid": tid, "state": state, "weight": length, "frames": frames});
    format!("{line}\n")
}

fn page(flags: &str, samples: &[String]) -> Value {
    payload(&run(&format!("flame --format html {flags}"), format!("{OPENING}\n{}", samples.concat())).ok())
}

/// The names of the lanes as they are listed, and of those that fold away.
fn listed(page: &Value) -> [Vec<&str>; 2] {
    let timeline = &page["timeline"];
    let name = |place: &Value| timeline["lanes"][place.as_u64().unwrap() as usize]["name"].as_str().unwrap();
    ["busy", "folded"]
        .map(|part| timeline["arrangements"][0][part].as_array().unwrap().iter().map(name).collect())
}

#[test]
fn a_thread_has_one_lane_whatever_it_is_called() {
    let samples = [
        sample(("sh", 7, 7), 5000, 1, "running", "fork"),
        sample(("io", 7, 8), 5250, 3, "waiting", "read"),
        sample(("cc1", 7, 7), 6000, 1, "running", "parse"),
    ];
    for flags in ["", "--order input"] {
        let page = page(flags, &samples);
        let lanes = &page["timeline"]["lanes"];
        assert_eq!([&lanes[0]["name"], &lanes[1]["name"], &lanes[1]["process"]], ["cc1", "io", "cc1"]);
        assert_eq!(lanes[1]["phases"], json!([{"thread": "io", "state": "waiting", "isWaiting": true}]));
        assert_eq!(carried_lines(&page), ["sh;fork 1", "io;read 3", "cc1;parse 1"]);
        let slices = json!({"stack": [0, 2, 1], "phase": [0, 1, 0], "step": [0, 1_000_000_000, 250_000_000], "weights": [[1, 1, 3]]});
        assert_eq!(page["slices"], json!([slices]));
        assert_eq!(page["timeline"]["isCoarsened"], false);
    }
    assert_eq!(payload(&run("flame --format html", "a 1\n").ok())["timeline"], Value::Null);
}

#[test]
fn lanes_are_grouped_by_process_with_the_busiest_first() {
    let samples = [
        sample(("a-main", 1, 1), 0, 10, "running", "f"),
        sample(("b-main", 2, 2), 0, 25, "RUNNABLE", "f"),
        sample(("a-work", 1, 3), 0, 20, "running", "f"),
        sample(("b-waits", 2, 4), 0, 2, "running", "f"),
        sample(("b-waits", 2, 4), 2, 90, "TIMED_WAITING", "g"),
    ];
    assert_eq!(listed(&page("", &samples)), [vec!["a-work", "a-main", "b-main", "b-waits"], vec![]]);
}

#[test]
fn only_threads_that_wait_in_one_place_are_idle() {
    let waits = |name, tid, state, function| sample((name, 1, tid), 0, 1000, state, function);
    let mut samples = vec![waits("main", 1, "waiting", "join"), waits("blocked", 2, "BLOCKED", "lock")];
    samples.extend([
        waits("moves", 3, "waiting", "read"),
        sample(("moves", 1, 3), 1000, 500, "waiting", "write"),
    ]);
    samples.push(waits("idle", 4, "waiting", "park"));
    let few = page("", &samples);
    assert_eq!(listed(&few), [vec!["moves", "main", "blocked"], vec!["idle"]]);
    assert_eq!(few["timeline"]["hidesIdle"], false);
    samples.extend((5..9).map(|tid| waits("idle", tid, "waiting", "park")));
    assert_eq!(page("", &samples)["timeline"]["hidesIdle"], true);
    let queues =
        |length| [&samples[..5], &[sample(("idle", 1, 4), 1000, length, "waiting", "[preempted]")]].concat();
    assert_eq!(listed(&page("", &queues(300)))[1], ["idle"]);
    assert_eq!(listed(&page("", &queues(3000)))[1], [""; 0]);
    // Where all threads idle, that is the answer.
    assert_eq!(listed(&page("", &samples[4..]))[1], [""; 0]);
}

#[test]
fn threads_that_hardly_ran_fold_away_among_many() {
    let sample = |tid| {
        sample(
            (if tid < 3 { "busy" } else { "slight" }, 1, tid),
            0,
            if tid < 3 { 900 } else { 1 },
            "running",
            "f",
        )
    };
    assert_eq!(listed(&page("", &Vec::from_iter((1..9).map(sample)))), [vec!["busy"; 2], vec!["slight"; 6]]);
}

#[test]
fn samples_without_times_add_up_with_those_that_have_them() {
    let timed = format!("{OPENING}\n{}", sample(("t", 1, 1), 3, 2, "running", "f"));
    let scratch = Scratch::new().with("plain", "wall/milliseconds\ng 5\n").with("timed", timed);
    for files in ["plain timed", "timed plain"] {
        scratch.tool(&format!("flame {files} -o both.html")).run().ok();
        assert_eq!(scratch.tool("collapse both.html").run().ok(), "g 5\nt;f 2\n");
        assert_eq!(scratch.tool("collapse --during 0.. both.html").run().ok(), "t;f 2\n");
    }
}

#[test]
fn a_long_recording_gives_up_resolution_and_no_weight() {
    // Every time and every weight is noise, so that the samples as they are would take over 5 MB.
    let mut noise = 1u64;
    let line = |at: u64| {
        noise = noise.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let weights = Vec::from_iter(
            (1..=8).map(|column| (noise.rotate_left(8 * column).wrapping_mul(noise) >> 20).to_string()),
        );
        let time = at * 1_000_000 + (noise >> 45);
        format!(
            r#"{{"time":{time},"tid":{},"weights":[{}],"frames":[{{"function":"f{}"}}]}}"#,
            at % 2,
            weights.join(","),
            at % 3
        )
    };
    let measures = Vec::from_iter((0..8).map(|column| json!({"name": format!("m{column}")})));
    let opening = json!({"stackutils-samples-version": 1, "measures": measures});
    let scratch =
        Scratch::new().with("in", format!("{opening}\n{}", Vec::from_iter((0..80_000).map(line)).join("\n")));
    scratch.tool("flame in -o page.html").run().ok();
    let document = scratch.read("page.html");
    assert!((1_000_000..5_000_000).contains(&document.len()), "{}", document.len());
    assert_eq!(payload(&document)["timeline"]["isCoarsened"], true);
    let folded = |file| {
        scratch.tool(&format!("sort --sample-index all --during 7..9 --thread-id 1 {file}")).run().ok()
    };
    assert_eq!(folded("page.html"), folded("in"));
}
