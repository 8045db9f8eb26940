//! What each format says of the program's run, and of columns in its source.

use serde_json::{Value, json};

use crate::support::run;

const SECOND: u64 = 1_000_000_000;

fn sample_lines(input: &[u8]) -> Vec<Value> {
    let text = run("to-json --format samples", input).warns(&[]);
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The run that the output opens with, and the one that holds at its end.
pub fn runs(input: impl AsRef<[u8]>) -> [Value; 2] {
    let lines = sample_lines(input.as_ref());
    let last = lines.iter().rev().find_map(|line| line.get("run"));
    [lines[0].get("run"), last].map(|run| run.cloned().unwrap_or_default())
}

/// Asserts that the output opens with this run, and does not correct it.
#[track_caller]
pub fn assert_run(input: impl AsRef<[u8]>, expected: Value) {
    assert_eq!(runs(input), [expected.clone(), expected]);
}

/// `line:column` for each frame of the last sample.
pub fn places(input: impl AsRef<[u8]>) -> String {
    let lines = sample_lines(input.as_ref());
    let frames = lines.iter().rev().find_map(|line| line["frames"].as_array()).unwrap();
    Vec::from_iter(frames.iter().map(|frame| format!("{}:{}", frame["line"], frame["column"]))).join(" ")
}

#[test]
fn callgrind_has_the_command_that_all_its_parts_share() {
    let file = "# callgrind format\nversion: 1\ncmd:  ./app 3\nevents: Ir\nfn=main\n1 5\ntotals: 5\n";
    assert_run(file, json!({"command": ["./app 3"]}));
    assert_run(file.repeat(2), json!({"command": ["./app 3"]}));
}

#[test]
fn massif_has_the_command() {
    let file = "desc: (none)\ncmd: ./app 3\ntime_unit: i\nsnapshot=0\nmem_heap_B=1\nheap_tree=peak\n\
        n1: 1 (heap allocation functions)\n n0: 1 0x1: main (a.c:1)\n";
    assert_run(file, json!({"command": ["./app 3"]}));
}

#[test]
fn dhat_has_a_wall_time_unless_it_counts_instructions() {
    let file = r#"{"dhatFileVersion":2,"mode":"heap","cmd":"./app 3","tu":"µs","te":7,
        "pps":[{"tb":5,"tbk":1,"fs":[1]}],"ftbl":["[root]","0x2: app::main (src/main.rs:4:9)"]}"#;
    assert_run(file, json!({"command": ["./app 3"], "wall": 7000}));
    assert_run(file.replace("µs", "instrs"), json!({"command": ["./app 3"]}));
    assert_eq!(places(file), "4:9");
}

#[test]
fn heaptrack_tells_its_length_last() {
    let file = "v 10400 3\nX ./app 3\ns 4 main\ni 10 0 1\nt 1 0\na 8 1\n+ 0\nc a\n# strings: 1\n# ips: 1\n";
    let command = ["./app 3"];
    assert_eq!(runs(file), [json!({"command": command}), json!({"command": command, "wall": 10_000_000})]);
}

#[test]
fn v8_counts_columns_from_zero() {
    let frame = r#""callFrame":{"functionName":"f","url":"a.js","lineNumber":2,"columnNumber":0}"#;
    let profile = format!(r#""nodes":[{{"id":1,{frame}}}],"samples":[1]"#);
    let cpu = format!(r#"{{{profile},"startTime":10,"endTime":35,"timeDeltas":[5]}}"#);
    assert_run(&cpu, json!({"wall": 25_000}));
    assert_eq!(runs(format!("{cpu}\n{cpu}"))[1], json!({"wall": 50_000}));
    let heap = format!(r#"{{"head":{{{frame},"selfSize":8,"id":1,"children":[]}},"samples":[]}}"#);
    let trace = format!(
        r#"[{{"ph":"P","name":"Profile","id":1,"pid":1,"tid":1,"ts":1,"args":{{"data":{{"startTime":1}}}}}},
        {{"ph":"P","name":"ProfileChunk","id":1,"pid":1,"tid":1,"ts":2,
        "args":{{"data":{{"cpuProfile":{{{profile}}},"timeDeltas":[5]}}}}}}]"#
    );
    for file in [cpu, heap, trace] {
        assert_eq!(places(file), "3:1");
    }
}

#[test]
fn firefox_has_the_time_that_was_profiled() {
    let file = r#"{"meta":{"interval":1,"startTime":1700000000000.5,"profilingStartTime":2,"profilingEndTime":9,
        "arguments":"app 3"},"threads":[{"stringArray":["f","a.js"],"stackTable":{"prefix":[null,0],"frame":[0,1]},
        "frameTable":{"func":[0,0],"line":[7,null],"column":[5,null]},"samples":{"stack":[1],"time":[3]},
        "funcTable":{"name":[0],"fileName":[1],"lineNumber":[3],"columnNumber":[11]}}]}"#;
    let started = 1_700_000_000 * SECOND + 2_500_000;
    assert_run(file, json!({"command": ["app 3"], "started": started, "wall": 7_000_000}));
    assert_eq!(places(file), "7:5 3:11");
}

#[test]
fn gecko_has_columns_in_its_table_and_in_its_names() {
    let file = r#"{"meta":{"startTime":1000,"stackwalk":1},"libs":[],"threads":[{"stringTable":["f (a.js:4:9)"],
        "samples":{"schema":{"stack":0,"time":1},"data":[[1,0]]},
        "stackTable":{"schema":{"frame":0,"prefix":1},"data":[[0,null],[1,0]]},
        "frameTable":{"schema":{"location":0,"line":1,"column":2},"data":[[0],[0,6,2]]}}]}"#;
    assert_run(file, json!({"started": SECOND}));
    assert_eq!(places(file), "4:9 6:2");
}

#[test]
fn safari_has_the_length_of_the_recording() {
    let file = r#"{"version":1,"recording":{"instrumentTypes":[],"startTime":4,"endTime":6.5,"sampleDurations":[1],
        "sampleStackTraces":[{"timestamp":4.5,"stackFrames":[{"name":"f","line":9,"column":4,"url":"a.js"}]}]}}"#;
    assert_run(file, json!({"wall": 2_500_000_000_u64}));
    assert_eq!(places(file), "9:4");
}

#[test]
fn speedscope_has_columns_and_no_run() {
    let file = r#"{"shared":{"frames":[{"name":"f","file":"a.js","line":9,"col":4}]},
        "profiles":[{"type":"sampled","unit":"none","samples":[[0]],"weights":[1]}]}"#;
    assert_run(file, Value::Null);
    assert_eq!(places(file), "9:4");
}

#[test]
fn traces_have_clangs_start_and_chromes_command() {
    let trace = |member| format!(r#"{{"traceEvents":[{{"ph":"X","name":"f","ts":0,"dur":1}}],{member}}}"#);
    assert_run(trace(r#""beginningOfTime":7000000"#), json!({"started": 7 * SECOND}));
    assert_run(trace(r#""metadata":{"command_line":" chrome -x"}"#), json!({"command": ["chrome -x"]}));
    assert_run(trace(r#""metadata":[]"#), Value::Null);
}

#[test]
fn raw_pprof_has_its_time_in_any_zone() {
    let file = |time| {
        format!(
            "Comment: run status: 3\nPeriodType: cpu nanoseconds\nPeriod: 1\nTime: {time}\nDuration: 1.10\nSamples:\n\
            samples/count\n 1: 1\nLocations\n 1: 0x1 main a.go:2 s=0\nMappings\n"
        )
    };
    let started = 1_709_251_199 * SECOND + 250_000_000;
    for time in ["2024-02-29 23:59:59.25 +0000 UTC", "2024-03-01 05:29:59.25 +0530 IST"] {
        assert_run(file(time), json!({"status": 3, "started": started}));
    }
}

#[test]
fn macos_sample_has_its_date() {
    let file = "Analysis of sampling app (pid 9) every 1 millisecond\nDate/Time:       1970-01-01 00:00:02.500 -0100\n\
        Launch Time:     1970-01-01 00:00:01.000 -0100\nCall graph:\n    1 Thread_31\n      1 main  (in app) + 4  [0x10]\n\n";
    assert_run(file, json!({"started": 3_602_500_000_000_u64}));
}

#[test]
fn a_dump_of_py_spy_has_the_command() {
    let file = "Process 7: python app.py 3\nPython v3.11.2 (/bin/python)\n\nThread 7 (idle): \"Main\"\n    f (a.py:1)\n";
    assert_run(file, json!({"command": ["python app.py 3"]}));
}

#[test]
fn frames_in_text_have_columns() {
    assert_eq!(
        places("PID 7 - process\nTID 7:\n#0  0x0000000000000010 main - /bin/app\n    a.c:12:3\n"),
        "12:3"
    );
    assert_eq!(places("f a.js:12:3 1\n"), "12:3");
}

#[test]
fn perf_has_the_profiled_command_without_its_own_flags() {
    for (flags, command) in [
        ("-g -F 99 -o out ./app -a 3", json!({"command": ["./app", "-a", "3"]})),
        ("-gF99 --call-graph dwarf --freq=9 -- -app", json!({"command": ["-app"]})),
        ("-ge cycles ./app", json!({"command": ["./app"]})),
        // These sample something else, for as long as the command takes.
        ("-ag sleep 1", Value::Null),
        ("--pid=7 sleep 1", Value::Null),
    ] {
        let line = format!("/bin/perf record {flags}");
        let text =
            format!("# ========\n# cmdline : {line} \n# ========\napp 7 1.0: cycles:\n\t10 main (/app)\n\n");
        assert_run(text, command.clone());
        let headers = json!({"cmdline": Vec::from_iter(line.split(' '))});
        let samples = r#"[{"pid":7,"tid":7,"comm":"app","callchain":[{"ip":"0x10","symbol":"main"}]}]"#;
        assert_run(
            format!(r#"{{"linux-perf-json-version":1,"headers":{headers},"samples":{samples}}}"#),
            command,
        );
    }
}
