//! The Trace Event format.

use proptest::prelude::*;

use crate::support::{run, seeded, total};

/// Events of one thread, such as `X:parse:10:5`, `B:parse:10` and `E::15`. Times are nanoseconds.
fn events(words: &str) -> String {
    let event = |word: &str| {
        let parts: Vec<&str> = word.split(':').collect();
        let duration = parts.get(3).map_or(String::new(), |duration| format!(r#","dur":{duration}e-3"#));
        format!(
            r#"{{"name":"{}","ph":"{}","pid":1,"tid":2,"ts":{}e-3{duration}}}"#,
            parts[1], parts[0], parts[2]
        )
    };
    words.split(' ').map(event).collect::<Vec<_>>().join(",\n")
}

fn folded(words: &str) -> String {
    run("collapse", format!("[{}]", events(words))).ok()
}

#[test]
fn spans_nest_by_time_in_any_order() {
    for words in [
        "X:main:0:100 X:parse:10:30 X:lex:10:5 X:emit:40:60",
        "X:lex:10:5 X:parse:10:30 X:emit:40:60 X:main:0:100",
        "B:main:0 B:parse:10 X:lex:10:5 E::40 B:emit:40 E:emit:100 E::100",
        "B:lex:10 E:lex:15 B:parse:10 E:parse:40 B:emit:40 E:emit:100 B:main:0 E:main:100",
        "E:emit:100 B:main:0 B:parse:10 B:lex:10 E:parse:40 E:main:100 E:lex:15 B:emit:40",
    ] {
        assert_eq!(folded(words), "main 10\nmain;parse;lex 5\nmain;parse 25\nmain;emit 60\n", "{words}");
    }
}

#[test]
fn spans_with_the_same_times_nest_as_the_others_are_written() {
    assert_eq!(folded("X:main:0:9 X:outer:1:8 X:inner:1:8"), "main 1\nmain;outer;inner 8\n");
    assert_eq!(folded("X:inner:1:8 X:outer:1:8 X:main:0:9"), "main 1\nmain;outer;inner 8\n");
    assert_eq!(folded("B:outer:1 B:inner:1 E::9 E::9"), "outer;inner 8\n");
}

#[test]
fn rounded_times_neither_add_time_nor_move_a_span() {
    assert_eq!(folded("X:a:0:101 X:b:100:50"), "a 100\nb 50\n");
    assert_eq!(folded("X:a:0:100 X:b:50:51"), "a 50\na;b 51\n");
}

#[test]
fn spans_without_a_beginning_or_an_end_are_reported() {
    let json = format!("[{}]", events("E::1 B:main:2 X:f:3:4 X:g:9:-1000 X:h:10:2"));
    assert_eq!(
        run("collapse", json).warns(&["no end of 2 spans", "left out 1 span"]),
        "main 3\nmain;f 4\nmain;g 1\nmain;g;h 2\n"
    );
}

#[test]
fn only_a_bare_array_may_stay_open() {
    let events = events("X:a:0:5 X:b:5:2");
    for end in ["", ",\n"] {
        assert_eq!(run("collapse", format!("[{events}{end}")).warns(&["never closed"]), "a 5\nb 2\n");
    }
    for whole in [format!("[{events},]"), format!("[{{}},{events},{{}}]"), events.replace(",\n", "\n")] {
        assert_eq!(run("collapse", whole).ok(), "a 5\nb 2\n");
    }
    assert_eq!(run("collapse", format!("[{events}][{events}]")).ok(), "a 10\nb 4\n");
    let cut = format!(r#"{{"traceEvents":[{events},"#);
    run("collapse", &cut).fails(&["Trace Event JSON is cut off", "--lenient"]);
    assert_eq!(run("collapse --lenient", &cut).warns(&["cut off"]), "a 5\nb 2\n");
}

#[test]
fn threads_are_named_by_metadata_and_interleave() {
    let json = r#"{"metadata":{"x":NaN},"traceEvents":[
        {"ph":"X","name":"a","pid":1,"tid":2,"ts":0,"dur":1},{"ph":"X","name":"a","pid":1,"tid":2,"ts":4,"dur":1},
        {"ph":"X","name":"b","pid":"1","tid":3,"ts":"2.5","dur":2,"args":{"name":[1],"data":7}},
        {"ph":"X","name":"k","pid":0,"tid":"stream 7","ts":9,"dur":1},{"ph":"b","name":"async","id":{},"ts":0},
        {"ph":"M","name":"thread_name","pid":1,"tid":3,"args":{"name":"io"}},
        {"ph":"M","name":"process_name","pid":1,"args":{"name":"app"}}]}"#;
    assert_eq!(
        run("collapse --timeline --tid", json).ok(),
        "app-1/2;a 1000\nio-1/3;b 2000\napp-1/2;a 1000\nk 1000\n"
    );
    assert_eq!(
        run("collapse --header --thread stream", json).ok(),
        "time/nanoseconds\n# time/nanoseconds: exact\nk 1000\n"
    );
}

fn chunk(time: u32, profile: &str, deltas: &str) -> String {
    let args = format!(r#"{{"data":{{"cpuProfile":{profile},"timeDeltas":{deltas}}}}}"#);
    format!(r#"{{"args":{args},"id":"0x1","name":"ProfileChunk","ph":"P","pid":1,"tid":99,"ts":{time}}}"#)
}

const NODES: &str = r#"[{"callFrame":{"functionName":"(root)"},"id":1},
    {"callFrame":{"functionName":"f","url":"a.js","lineNumber":2},"id":2,"parent":1}]"#;

#[test]
fn samples_are_preferred_to_spans() {
    let start = r#"{"args":{"data":{"startTime":100}},"id":"0x1","name":"Profile","ph":"P","pid":1,"tid":2,"ts":100}"#;
    let first = chunk(200, &format!(r#"{{"nodes":{NODES},"samples":[2]}}"#), "[10]");
    let second = chunk(
        300,
        r#"{"nodes":[{"callFrame":{"functionName":"g"},"id":3,"parent":2}],"samples":[3,2]}"#,
        "[20,-5]",
    );
    let json = format!("[{},{second},{start},{first}]", events("B:task:0"));
    assert_eq!(
        run("collapse --tid --lines", &json).ok(),
        "[unknown]-1/2;f:a.js:3 25\n[unknown]-1/2;f:a.js:3;g 5\n"
    );
    assert_eq!(run("collapse --weight samples", &json).ok(), "f 2\nf;g 1\n");
    let lossy = format!("[{start},{second}]");
    assert_eq!(run("collapse --weight samples", lossy).warns(&["1 sample is missing"]), "[unknown] 1\ng 1\n");
}

#[test]
fn spans_beside_samples_are_a_measure_of_their_own() {
    let samples = chunk(200, &format!(r#"{{"nodes":{NODES},"samples":[2,2]}}"#), "[10,10]");
    let json = format!("[{},{samples},{}]", events("X:task:0:30000"), events("X:layout:15000:4000"));
    assert_eq!(run("collapse", &json).ok(), "f 20\n");
    assert_eq!(run("collapse --sample-index spans", &json).ok(), "task 26000\ntask;layout 4000\n");
    assert_eq!(
        run("collapse --sample-index all", &json).ok(),
        "samples/count spans/nanoseconds time/microseconds\nf 2 0 20\ntask 0 26000 0\ntask;layout 0 4000 0\n"
    );
    assert_eq!(run("collapse --during 5us..", &json).ok(), "f 10\n");
}

/// A profile of thread 2 that starts at `start`, and has `count` samples of `f`, 10 µs apart.
fn profile_of_thread(id: u32, start: u32, count: usize) -> String {
    let opening = format!(r#"{{"id":"0x1","name":"Profile","ph":"P","pid":1,"tid":2,"ts":{start}}}"#);
    let samples = format!(r#"{{"nodes":{NODES},"samples":{:?}}}"#, vec![2; count]);
    format!("{opening},{}", chunk(999, &samples, &format!("{:?}", vec![10; count])))
        .replace("0x1", &id.to_string())
}

#[test]
fn profiles_of_one_thread_count_each_instant_once() {
    let folded =
        |second: String| run("collapse", format!("[{second},{}]", profile_of_thread(1, 100, 4))).ok();
    assert_eq!(folded(profile_of_thread(2, 100, 4)), "f 40\n");
    assert_eq!(folded(profile_of_thread(2, 115, 2)), "f 40\n");
    assert_eq!(folded(profile_of_thread(2, 125, 4)), "f 65\n");
    assert_eq!(folded(profile_of_thread(2, 500, 4)), "f 80\n");
    assert_eq!(folded(profile_of_thread(2, 100, 4).replace(r#""tid":2"#, r#""tid":3"#)), "f 80\n");
}

#[test]
fn samples_are_on_the_lines_that_their_chunks_list() {
    let without_lines = chunk(1, &format!(r#"{{"nodes":{NODES},"samples":[2]}}"#), "[1]");
    let with_lines =
        chunk(2, r#"{"samples":[2,2,2,1]}"#, r#"[2,4,8,16],"lines":[5,0,5,5],"columns":[9,0,9,9]"#);
    let json = format!("[{without_lines},{with_lines}]");
    assert_eq!(run("collapse --lines", &json).ok(), "f:a.js:3 5\nf:a.js:5 10\n 16\n");
    let samples = run("to-json --format samples", &json).ok();
    assert!(samples.contains(r#""file":"a.js","line":5,"column":9,"start_line":3}"#), "{samples}");
}

#[test]
fn summaries_are_no_work() {
    let json = r#"[{"ph":"X","name":"Total cost","pid":1,"tid":1,"ts":0,"dur":2,"args":{"count":1}},
        {"ph":"X","name":"Total Frontend","pid":1,"tid":2,"ts":0,"dur":9,"args":{"count":1,"avg ms":0}},
        {"ph":"X","name":"PyTorch Profiler (0)","cat":"Trace","pid":"Spans","tid":"PyTorch Profiler","ts":0,"dur":9},
        {"ph":"X","name":"action 'Linking'","cat":"critical path component","pid":1,"tid":0,"ts":0,"dur":9},
        {"ph":"X","name":"own","cat":"Trace","pid":1,"tid":1,"ts":2,"dur":1}]"#;
    assert_eq!(run("collapse", json).ok(), "Total cost 2000\nown 1000\n");
}

#[test]
fn headers_of_newer_clang_are_spans() {
    let headers = events("b:Source:20 e:Source:30 b:Source:10 e:Source:60 b:Source:70 e:Source:80");
    let headers = headers.replace(r#""ph""#, r#""cat":"Source","id":0,"ph""#);
    let json = format!("[{headers},{}]", events("X:Parse:40:5 b:fetch:0 e:fetch:90 X:Frontend:0:100"));
    assert_eq!(
        run("collapse", json).ok(),
        "Frontend 40\nFrontend;Source 45\nFrontend;Source;Source 10\nFrontend;Source;Parse 5\n"
    );
}

#[test]
fn spans_of_py_spy_keep_their_lines() {
    let event = |(phase, line, time)| {
        let args = format!(r#"{{"filename":"a.py","line":{line}}}"#);
        format!(r#"{{"args":{args},"cat":"py-spy","name":"f","ph":"{phase}","pid":1,"tid":1,"ts":{time}}}"#)
    };
    let json = format!("[{}]", [("B", 4, 0), ("E", 4, 1), ("B", 5, 1), ("E", 5, 4)].map(event).join(","));
    assert_eq!(run("collapse --lines", &json).ok(), "f:a.py:4 1000\nf:a.py:5 3000\n");
    assert_eq!(run("collapse", &json).ok(), "f 4000\n");
}

#[test]
fn a_profile_may_come_whole() {
    let profile = format!(r#"{{"nodes":{NODES},"startTime":5,"samples":[2,2],"timeDeltas":[3,4]}}"#);
    let json = format!(
        r#"[{{"ph":"I","name":"CpuProfile","pid":1,"tid":1,"ts":9,"args":{{"data":{{"cpuProfile":{profile}}}}}}}]"#
    );
    assert_eq!(run("collapse", json).ok(), "f 7\n");
}

#[test]
fn a_whole_profile_may_have_the_older_form() {
    let tree = r#""head":{"functionName":"(root)","id":1,"children":[{"functionName":"f","id":2,"children":[
        {"functionName":"g","id":3}]}]},"startTime":1,"endTime":1.004,"samples":[3,2]"#;
    let trace = |members: &str| {
        format!(
            r#"[{{"ph":"I","name":"CpuProfile","ts":9,"args":{{"data":{{"cpuProfile":{{{members}}}}}}}}}]"#
        )
    };
    assert_eq!(run("collapse", trace(tree)).ok(), "f;g 2000\nf 2000\n");
    let stamped = format!(r#"{tree},"timestamps":[1000000,1001000,1004000]"#);
    assert_eq!(run("collapse", trace(&stamped)).ok(), "f;g 1000\nf 3000\n");
}

#[test]
fn samples_may_refer_to_a_table_of_frames() {
    let json = r#"{"traceEvents":[],"samples":[{"cpu":"-1","ts":"20","pid":1,"tid":"7","weight":"2","sf":2},
        {"ts":"10","pid":1,"tid":"7","weight":"1","sf":1}],
        "stackFrames":{"2":{"name":"f(app.js:4:9)","parent":1},"1":{"name":"[root]","category":"root"}}}"#;
    assert_eq!(run("collapse --lines", json).ok(), "[root] 1\n[root];f:app.js:4 2\n");
    run("collapse", json.replace("\"sf\":2", "\"sf\":3")).fails(&["\"sf\" of a sample"]);
    run("collapse", json.replace("\"parent\":1", "\"parent\":2")).fails(&["cycle"]);
}

#[test]
fn bad_traces_are_refused() {
    run("collapse", r#"[{"ph":"X","name":"a","dur":1}]"#).fails(&[":1:", "no \"ts\""]);
    run("collapse", r#"[{"ph":"X","name":"a","ts":1e30,"dur":1}]"#).fails(&["a time in microseconds"]);
    run("collapse", r#"[{"ph":"C","name":"a","ts":1}]"#).fails(&["Trace Event", "no samples"]);
    let chain: Vec<String> = (0..12_000).map(|at| format!("X:f:{at}:{}", 30_000 - 2 * at)).collect();
    run("collapse", format!("[{}]", events(&chain.join(" ")))).fails(&["expands beyond the limit"]);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_total_is_the_time_that_some_span_covers(spans in prop::collection::vec((-30..60i32, 1..30i32), 1..12)) {
        let words: Vec<String> = spans.iter().map(|(start, length)| format!("X:f{length}:{start}:{length}")).collect();
        let covered = (-30..90).filter(|time| spans.iter().any(|&(start, length)| (start..start + length).contains(time)));
        prop_assert_eq!(total(&folded(&words.join(" "))), covered.count() as u128);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs node"]
fn fresh_recordings_have_the_samples_that_node_counts() {
    let program = "const session = new (require('inspector').Session)();
        function spin() { for (const end = Date.now() + 300; Date.now() < end; ); }
        session.connect(); session.post('Profiler.enable'); session.post('Profiler.start'); spin();
        session.post('Profiler.stop', (_, answer) => {
            require('fs').writeFileSync('answer.json', JSON.stringify(answer));
            console.log(String(answer.profile.samples.length));
        });";
    let count = "const events = JSON.parse(require('fs').readFileSync('node_trace.1.log')).traceEvents;
        const first = events.filter(event => event.name == 'ProfileChunk' && event.id == '0x1');
        console.log(String(first.flatMap(event => event.args.data.cpuProfile?.samples ?? []).length));";
    let scratch = crate::support::Scratch::new().with("app.js", program).with("count.js", count);
    let script =
        "node --trace-event-categories v8,disabled-by-default-v8.cpu_profiler app.js && node count.js";
    let counts = scratch.shell(script).run().ok();
    let (of_session, of_trace) = counts.trim().split_once('\n').unwrap();
    let [of_session, of_trace] = [of_session, of_trace].map(|count| count.parse::<u64>().unwrap());
    let samples = |file| {
        let folded = scratch.tool(&format!("collapse --weight samples {file}")).run().ok();
        assert!(folded.contains(";spin"), "{file}");
        total(&folded).to_string().parse::<u64>().unwrap()
    };
    assert_eq!(samples("answer.json"), of_session);
    // The trace holds the session's profile too, which counts only where the first has ended.
    assert!((of_trace..of_trace + of_session / 2).contains(&samples("node_trace.1.log")), "{counts}");
}
