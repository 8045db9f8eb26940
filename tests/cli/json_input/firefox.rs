//! The Firefox Profiler's processed and Gecko formats.

use crate::input::gzip;
use crate::support::{Scratch, run};

const META: &str = r#""meta":{"interval":2,"preprocessedProfileVersion":49,"sampleUnits":{"threadCPUDelta":"µs"},
    "categories":[{"name":"Other"},{"name":"Kernel"}]}"#;
const LIBRARIES: &str = r#""libs":[{"name":"libz.so","path":"/nowhere/libz.so","codeId":"ab12",
    "breakpadId":"5473068E9665E0CA3656B3AC11D84E000"}]"#;
const STRINGS: &str = r#""stringArray":["main","0x117a","app.js","sys_read"]"#;
const TABLES: &str = r#""stackTable":{"prefix":[null,0,1],"frame":[0,1,2]},
    "frameTable":{"func":[0,1,2],"address":[-1,4474,-1],"line":[7,null,null],"category":[0,0,1]},
    "funcTable":{"name":[0,1,3],"resource":[-1,0,-1],"fileName":[2,null,null],"lineNumber":[3,null,null]},
    "resourceTable":{"lib":[0]}"#;
const SAMPLES: &str = r#""name":"app","pid":"12.1","tid":13,
    "samples":{"stack":[2,0,null],"time":[1,3,5],"weight":[2,1,1],"weightType":"samples","threadCPUDelta":[null,1500,7]}"#;
const FOLDED: &str =
    "app-12/13;main:app.js:7;[libz.so <117a>];sys_read_[k] 2\napp-12/13;main:app.js:7 1\napp-12/13 1\n";

fn processed() -> String {
    format!(
        r#"{{{META},{LIBRARIES},"threads":[{{"name":"idle","samples":{{"stack":[]}}}},{{{SAMPLES},{TABLES},{STRINGS}}}]}}"#
    )
}

fn folded(flags: &str, json: &str) -> String {
    run(&format!("collapse {flags}"), json).exits(0, &[])
}

#[test]
fn a_column_that_comes_many_times_counts_once() {
    const ROWS: usize = 50_000;
    let repeats = r#","func":[]"#.repeat(ROWS);
    let functions = vec![0; ROWS];
    let frames = Vec::from_iter(0..ROWS);
    let prefixes = vec![-1; ROWS];
    let json = format!(
        r#"{{"threads":[{{"stackTable":{{"frame":{frames:?},"prefix":{prefixes:?}}},"stringArray":["f"],
        "funcTable":{{"name":[0]}},"frameTable":{{"func":{functions:?}{repeats}}},"samples":{{"stack":[7]}}}}]}}"#
    );
    assert_eq!(folded("", &json), "f 1\n");
}

#[test]
fn every_version_of_the_processed_format_reads_alike() {
    let shared_strings =
        format!(r#"{{{META},{LIBRARIES},"shared":{{{STRINGS}}},"threads":[{{{SAMPLES},{TABLES}}}]}}"#);
    let flagged_tables = r#""stackTable":{"prefixOffset":[0,1,1],"frame":[0,1,2]},
        "frameTable":{"flags":[16,2,4],"func":[0,1,2],"address":[0,4474,0],"lib":[0,0,0],"line":[7,0,0],"category":[0,0,1]},
        "funcTable":{"flags":[24,0,0],"name":[0,1,3],"resource":[0,0,0],"source":[0,0,0],"lineNumber":[3,0,0]},
        "sources":{"filename":[2]}"#;
    let samples = SAMPLES.replace(r#""time":[1,3,5]"#, r#""timeDeltas":[1,2,2]"#);
    let shared_tables = format!(
        r#"{{{META},{LIBRARIES},"threads":[{{{samples}}}],"shared":{{{flagged_tables},{STRINGS}}}}}"#
    );
    for json in [processed(), shared_strings, shared_tables] {
        assert_eq!(folded("--lines --tid --addrs --kernel", &json), FOLDED);
        assert_eq!(folded("--during 2ms..4ms", &json), "app;main 1\n");
    }
}

#[test]
fn samples_have_a_time_and_a_cpu_time() {
    assert_eq!(folded("--sample-index time --during 2ms..", &processed()), "app;main 2000000\napp 2000000\n");
    assert_eq!(folded("--sample-index cpu", &processed()), "app;main 1500000\napp 7000\n");
    let traced =
        processed().replace(r#"[2,1,1],"weightType":"samples""#, r#"[0,0.25,0],"weightType":"tracing-ms""#);
    assert_eq!(folded("--header", &traced), "time/nanoseconds\n# time/nanoseconds: exact\napp;main 250000\n");
}

#[test]
fn the_interval_of_vernier_comes_from_its_times() {
    let json = processed().replace(r#""interval":2"#, r#""interval":1,"product":"Ruby/Vernier""#);
    let timed = json.replace("[1,3,5]", "[1,2,2.5]");
    assert_eq!(folded("--sample-index time --during 1ms..", &timed), "app;main 500000\napp 500000\n");
    run("collapse --sample-index time", json.replace("[1,3,5]", "[0,0,0]")).fails(&["no column `time`"]);
}

#[test]
fn symbols_that_samply_saved_name_addresses() {
    let symbols = r#"{"string_table":["UNKNOWN","inflate","fill","z.c"],"data":[{"debug_name":"libz.so",
        "debug_id":"5473068e-9665-e0ca-3656-b3ac11d84e00","code_id":"ab12","known_addresses":[[4474,0]],
        "symbol_table":[{"rva":4400,"size":90,"symbol":1,
            "frames":[{"function":2,"file":3,"line":8},{"function":1,"file":3,"line":21}]}]}]}"#;
    let leaf = |profile: &str, name: &str, symbols: &str, flags: &str| {
        let scratch = Scratch::new()
            .with(profile, if profile.ends_with("gz") { gzip(processed()) } else { processed().into() })
            .with(name, symbols);
        scratch.tool(&format!("collapse --during ..1ms {flags} {profile}")).run()
    };
    for (profile, name) in
        [("a.json", "a.syms.json"), ("a.json.gz", "a.json.syms.json"), ("a.json", "a.json.syms.json")]
    {
        assert_eq!(leaf(profile, name, symbols, "").ok(), "app;main;inflate;sys_read 2\n");
    }
    let folded = |symbols: &str, flags| leaf("a.json", "a.syms.json", symbols, flags);
    assert_eq!(
        folded(symbols, "--inline --lines").ok(),
        "app;main:app.js:7;inflate:z.c:21;fill:z.c:8;sys_read 2\n"
    );
    let unnamed = "app;main;[libz.so];sys_read 2\n";
    assert_eq!(folded(&symbols.replace("5473", "5474"), "").warns(&[]), unnamed);
    assert_eq!(folded(&symbols[..90], "").warns(&["a.syms.json", "cut off", "not used"]), unnamed);
}

/// A process with one sample of each stack, whose frames are `locations` from the root down.
fn gecko(start: u32, libraries: &str, locations: &[&str], rest: &str) -> String {
    let rows = |row: fn(usize) -> String| (0..locations.len()).map(row).collect::<Vec<_>>().join(",");
    let samples = rows(|at| format!("[{at},{at}]"));
    let stacks = rows(|at| {
        format!("[{at},{}]", at.checked_sub(1).map_or("null".to_owned(), |prefix| prefix.to_string()))
    });
    let frames = rows(|at| format!("[{at},false]"));
    format!(
        r#"{{"libs":[{libraries}],"meta":{{"startTime":{start},"stackwalk":1}},"threads":[{{"name":"T{start}",
        "samples":{{"data":[{samples}],"schema":{{"stack":0,"time":1,"eventDelay":2}}}},
        "stackTable":{{"schema":{{"frame":0,"prefix":1}},"data":[{stacks}]}},
        "frameTable":{{"schema":{{"location":0,"relevantForJS":1,"line":4}},"data":[{frames}]}},
        "stringTable":{locations:?}}}]{rest}}}"#
    )
}

#[test]
fn gecko_locations_are_taken_apart() {
    let library = r#"{"start":4096,"end":8192,"offset":256,"name":"libx.so","path":"/nowhere/libx.so"}"#;
    let locations = [
        "(root)",
        "0x1010",
        "0x9000",
        "run (in libc.so.6) + 12",
        "f (http://h:80/a.js:4:9)[11]",
        "a.js:7:1",
        "Layout a",
    ];
    let json = gecko(0, library, &locations, "");
    let last = "T0;[libx.so <110>];[unknown <9000>];run;f:http://h:80/a.js:4;(anonymous):a.js:7;Layout a 1\n";
    for json in [format!(r#"{{"frames":[],"profile":{json}}}"#), json] {
        assert_eq!(folded("--lines --addrs --during 6ms..", &json), last);
    }
}

#[test]
fn child_processes_have_clocks_of_their_own() {
    let child = gecko(11, "", &["c"], "");
    let json = gecko(10, "", &["a", "b", "d"], &format!(r#","processes":[{child}]"#));
    assert_eq!(folded("--timeline", &json), "T10;a 1\nT10;a;b 1\nT11;c 1\nT10;a;b;d 1\n");
}

#[test]
fn broken_tables_are_refused() {
    let fails = |from: &str, to: &str, said: &str| {
        run("collapse", processed().replace(from, to)).fails(&["Firefox Profiler JSON", said])
    };
    fails("[null,0,1]", "[null,1,1]", "prefix of stack 1");
    fails("[null,0,1]", "[null,0]", "differ in length");
    fails(r#""func":[0,1,2]"#, r#""func":[0,1,3]"#, "frame 2");
    fails("[2,0,null]", "[2,9,null]", "sample 1 has the stack 9");
    fails("[2,0,null]", "[2,0]", "differ in length");
    run("collapse", r#"{"meta":{"stackwalk":1},"#.to_owned() + &r#""processes":[{"#.repeat(99))
        .fails(&["limit of 8"]);
}

#[cfg(all(target_os = "linux", feature = "symbols"))]
#[test]
#[ignore = "needs cc and nm"]
fn addresses_are_named_from_the_binary() {
    let scratch =
        crate::support::Scratch::new().with("app.c", "void spin(void) {}\nint main(void) { spin(); }\n");
    let symbols =
        scratch.shell("cc -g -fPIE -pie -Wl,--build-id=0xab12cd34 app.c -o app && nm app").run().ok();
    let address = |name: &str| {
        let line = symbols.lines().find(|line| line.ends_with(&format!(" T {name}"))).unwrap();
        format!("{:#x}", 0x10001 + u64::from_str_radix(&line[..line.find(' ').unwrap()], 16).unwrap())
    };
    let profile = |id: &str| {
        let library =
            format!(r#"{{"start":65536,"end":165536,"path":{:?},"codeId":"{id}"}}"#, scratch.path("app"));
        gecko(0, &library, &[&address("main"), &address("spin")], "")
    };
    assert_eq!(run("collapse", profile("ab12cd34")).ok(), "T0;main 1\nT0;main;spin 1\n");
    assert!(run("collapse --lines", profile("ab12cd34")).ok().ends_with("app.c:1 1\n"));
    assert_eq!(
        run("collapse", profile("ab12cd35")).warns(&["has no names"]),
        "T0;[app] 1\nT0;[app];[app] 1\n"
    );
    run("collapse", profile("")).warns(&["no build id"]);
}
