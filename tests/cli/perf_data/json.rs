//! `stack-to-json --format perf`.

use serde_json::{Value, json};

use super::builder::Recording;
use super::fixture;
use crate::support::{Outcome, Scratch, run};

fn export(input: impl AsRef<[u8]>) -> Outcome {
    run("to-json --format perf", input)
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_recording_gives_a_record_for_each_sample() {
    let mut recording = Recording::new(&["cycles"]);
    recording.thread(7, 8).comm(b"a\"\\\x01\xff").kernel_symbol(0xff00, 16, "f\"g");
    recording.at(5000).sample(1, &[super::builder::KERNEL, 0xff01, super::builder::USER, 0]).sample(1, &[]);
    let text = export(recording.pipe()).ok();
    let sample = |time, chain| json!({"timestamp": time, "pid": 7, "tid": 8, "cpu": 3, "comm": "a\"\\\u{1}\\xff", "callchain": chain});
    let chain = json!([{"ip": "0xff01", "symbol": "f\"g", "dso": "f\"g"}, {"ip": "0x0"}]);
    let samples = [sample(5000, chain), sample(5001, json!([]))];
    assert_eq!(
        parse(&text),
        json!({"linux-perf-json-version": 1, "headers": {"header-version": 1}, "samples": samples})
    );
    assert_eq!(text.lines().count(), 4);
}

#[test]
fn a_file_gives_its_headers_and_the_samples_of_its_text() {
    let scratch = Scratch::new().with("app.data", fixture("app.data"));
    let leap_day = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_709_211_909);
    std::fs::File::options()
        .write(true)
        .open(scratch.path("app.data"))
        .unwrap()
        .set_modified(leap_day)
        .unwrap();
    let direct = parse(&scratch.tool("to-json --format perf app.data").run().warns(&[]));
    let headers = &direct["headers"];
    assert_eq!(
        (&headers["captured-on"], &headers["arch"]),
        (&json!("2024-02-29T13:05:09Z"), &json!("x86_64"))
    );
    assert_eq!(headers["cmdline"][1], "record");
    let outline = |document: &Value| -> Vec<Value> {
        let samples = document["samples"].as_array().unwrap().iter();
        let microseconds = |sample: &Value| sample["timestamp"].as_u64().unwrap() / 1000;
        samples
            .map(|s| json!([microseconds(s), s["tid"], s["comm"], s["callchain"].as_array().unwrap().len()]))
            .collect()
    };
    assert_eq!(outline(&direct), outline(&parse(&export(fixture("app.txt")).ok())));
}

#[test]
fn text_gives_the_fields_and_headers_that_it_has() {
    let text = "# hostname : box\n# nrcpus online : 4\n# cmdline : perf record \n#\n\
                pool 2  7/9   [001] 12.000345: 5 cycles:\n\t4ee f+0x1 (/bin/app)\n\t10 [unknown] (/bin/app)\n\n\
                app     9 12.000345678: 5 cycles:\n\n";
    let document = parse(&export(text).ok());
    assert_eq!(
        document["headers"],
        json!({"hostname": "box", "nrcpus-online": 4, "cmdline": ["perf", "record"]})
    );
    let chain = json!([{"ip": "0x4ee", "symbol": "f", "dso": "app"}, {"ip": "0x10", "dso": "app"}]);
    let first = json!({"timestamp": 12_000_345_000u64, "pid": 7, "tid": 9, "cpu": 1, "comm": "pool 2", "callchain": chain});
    let second = json!({"timestamp": 12_000_345_678u64, "tid": 9, "comm": "app", "callchain": []});
    assert_eq!(document["samples"], json!([first, second]));
}

#[test]
fn the_result_does_not_depend_on_blocks_or_threads() {
    let in_blocks = crate::support::tool("to-json --format perf -j3").env("STACKUTILS_BLOCK_SIZE", "300");
    assert_eq!(in_blocks.feed(fixture("app.txt")).ok(), export(fixture("app.txt")).ok());
}

#[test]
fn other_events_are_left_out_with_a_warning() {
    let mut recording = Recording::new(&["cycles", "page-faults"]);
    export(recording.sample(1, &[]).event(2).sample(1, &[]).pipe()).warns(&["left out page-faults"]);
}

#[test]
fn folded_input_is_refused_and_empty_input_is_not() {
    assert_eq!(export("a;b 1\n").exits(2, &["needs times"]), "");
    assert_eq!(parse(&export("").ok())["samples"], json!([]));
    export("app     9 99999999999999.000000: 5 cycles:\n\t1 f (/a)\n\n").fails(&["too large"]);
}
