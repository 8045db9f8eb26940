//! `perf data convert --to-json`.

use crate::support::run;

fn recording(samples: &[&str]) -> String {
    let headers = r#""headers": {"header-version": 1, "cmdline": ["perf", "record"]}"#;
    format!(
        "{{\n\t\"linux-perf-json-version\": 1,\n\t{headers},\n\t\"samples\": [\n{}\n\t]\n}}\n",
        samples.join(",\n")
    )
}

const MIXED: &str = r#"{"timestamp": 5, "pid": 7, "tid": 8, "comm": "pool 2", "callchain": [
    {"ip": "0xffffffff81000010"},
    {"ip": "0xffffffff81000020", "symbol": "sys_read", "dso": "[kernel.kallsyms]"},
    {"ip": "0x7f10", "symbol": "Lapp/Main;::run->Lapp/Io;::get", "dso": "perf-7.map"},
    {"ip": "0x4010", "symbol": "main(int)", "dso": "app"},
    {"ip": "0x7f20"}]}"#;
const IDLE: &str =
    r#"{"pid": 0, "tid": 0, "comm": "swapper", "callchain": [{"ip": "0x1", "symbol": "idle"}]}"#;

#[test]
fn frames_are_spelled_as_from_perf_script() {
    let script = "pool 2 7/8 5.000000: cpu-clock:\n\tffffffff81000010 [unknown] ([unknown])\n\
        \tffffffff81000020 sys_read+0x4 ([kernel.kallsyms])\n\
        \t7f10 Lapp/Main;::run->Lapp/Io;::get+0x1 (/tmp/perf-7.map)\n\
        \t4010 main(int)+0x9 (/bin/app)\n\t7f20 [unknown] ([unknown])\n\n";
    let json = recording(&[MIXED]);
    assert_eq!(
        run("collapse", &json).ok(),
        "pool_2;[unknown];main;app/Main:::run;app/Io:::get_[i];sys_read;[unknown] 1\n"
    );
    for flags in ["", "--pid", "--tid", "--no-comm", "--jit", "--addrs", "--skip-after main", "--lines"] {
        let line = format!("collapse-perf {flags}");
        assert_eq!(run(&line, &json).ok(), run(&line, script).ok(), "{flags}");
    }
    assert!(run("collapse --kernel", &json).ok().ends_with(";sys_read_[k];[unknown]_[k] 1\n"));
    assert!(run("collapse --kernel", &json).ok().starts_with("pool_2;[unknown];main;"));
}

#[test]
fn non_ascii_names_are_mended() {
    let sample = |name: &str| format!(r#"{{"comm": "{name}", "callchain": [{{"symbol": "{name}"}}]}}"#);
    // As perf writes it where `char` is signed, the same after jq, and two right ways.
    for name in ["caf\\uffffffc3\\uffffffa9", "caf\u{ffff}ffc3\u{ffff}ffa9", "café", "caf\\u00e9"] {
        assert_eq!(run("collapse", recording(&[&sample(name)])).ok(), "café;café 1\n");
    }
    // The kernel cuts a thread's name at 15 bytes, even inside a character.
    let cut = recording(&[&sample("caf\\uffffffc3")]);
    assert_eq!(run("collapse", &cut).bytes(), b"caf\xc3;caf\xc3 1\n");
    let raw = b"{\"samples\":[{\"comm\":\"caf\xc3\",\"callchain\":[{\"symbol\":\"f\"}]}]}";
    assert_eq!(run("collapse", raw).bytes(), b"caf\xc3;f 1\n");
}

#[test]
fn fields_of_a_tracepoint_do_not_replace_the_samples_own() {
    let sample = r#"{"pid": 1, "tid": 1, "comm": "waker", "callchain": [{"symbol": "f"}], "comm": "woken", "pid": "0x2"}"#;
    assert_eq!(run("collapse --pid", recording(&[sample])).ok(), "waker-1;f 1\n");
}

#[test]
fn a_timeline_keeps_the_order() {
    let json = recording(&[IDLE, IDLE, MIXED, IDLE]);
    let timeline = run("collapse --timeline --skip-after sys_read", json).ok();
    assert_eq!(timeline, "swapper;idle 2\nsys_read;[unknown] 1\nswapper;idle 1\n");
}

#[test]
fn samples_without_frames_count() {
    let json = recording(&[r#"{"comm": "app", "callchain": []}"#, IDLE]);
    assert_eq!(run("collapse", json).warns(&["no frames in 1 sample", "DWARF"]), "app 1\nswapper;idle 1\n");
}

#[test]
fn samples_may_come_without_their_recording() {
    assert_eq!(run("collapse", format!("{IDLE}\n{IDLE}\n")).ok(), "swapper;idle 2\n");
}

#[test]
fn only_lenient_takes_a_cut_off_recording() {
    let json = recording(&[IDLE, IDLE, MIXED]);
    let cut = &json[..json.len() - 40];
    run("collapse", cut).fails(&["perf JSON is cut off", "--lenient"]);
    assert_eq!(run("collapse --lenient", cut).warns(&["cut off"]), "swapper;idle 2\n");
}

#[test]
fn bad_recordings_are_refused() {
    run("collapse", recording(&[])).fails(&["perf JSON", "no samples"]);
    run("collapse", recording(&[IDLE, r#"{"comm": "a"}"#])).fails(&[":6:", "no \"callchain\""]);
    run("collapse", recording(&[IDLE]).replacen(": 1", ": 2", 1)).fails(&["version 2"]);
    run("collapse --event-filter cycles", recording(&[IDLE])).fails(&["no event `cycles`"]);
}

#[test]
fn samples_keep_their_time_cpu_and_modules() {
    let late = MIXED.replace(r#""timestamp": 5,"#, r#""timestamp": 2000000005, "cpu": 3,"#);
    let json = recording(&[&MIXED.replace("pool 2", "early"), &late]);
    for flags in ["--during 1s..", "--cpu 3", "--thread pool"] {
        let folded = run(&format!("collapse {flags}"), &json).ok();
        assert!(folded.starts_with("pool_2;") && folded.lines().count() == 1, "{flags}: {folded}");
    }
    let written = run("to-json --format perf", &json).ok();
    assert!(written.contains(r#""cmdline":["perf","record"]"#));
    assert!(written.contains(r#"{"ip":"0x4010","symbol":"main(int)","dso":"app"}"#));
    assert_eq!(run("to-json --format perf", &written).ok(), written);
}
