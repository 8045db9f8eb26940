//! V8's `.cpuprofile`.

use crate::support::{Scratch, run};

fn node(id: usize, name: &str, line: i32, rest: &str) -> String {
    let url = if line < 0 { "" } else { "file:///app.js" };
    let frame = format!(r#"{{"functionName":"{name}","scriptId":"1","url":"{url}","lineNumber":{line}}}"#);
    format!(r#"{{"id":{id},"callFrame":{frame}{rest}}}"#)
}

fn profile(nodes: &[String], rest: &str) -> String {
    format!(r#"{{"nodes":[{}],{rest}}}"#, nodes.join(","))
}

fn app(rest: &str) -> String {
    let nodes = [
        node(1, "(root)", -1, r#","hitCount":0,"children":[20,3]"#),
        node(20, "(idle)", -1, r#","hitCount":1"#),
        node(3, "", 0, r#","children":[4]"#),
        node(4, "a;b", 9, r#","hitCount":3,"positionTicks":[{"line":11,"ticks":3}]"#),
    ];
    profile(&nodes, rest)
}

const SAMPLES: &str = r#""samples":[4,20,4,4],"timeDeltas":[100,20,3,4]"#;

#[test]
fn time_is_the_default_of_two_columns() {
    assert_eq!(run("collapse", app(SAMPLES)).ok(), "(anonymous);a:b 107\n(idle) 20\n");
    assert_eq!(run("collapse --weight samples", app(SAMPLES)).ok(), "(anonymous);a:b 3\n(idle) 1\n");
    assert_eq!(
        run("collapse --sample-index all", format!(r#"{{"profile":{}}}"#, app(SAMPLES))).ok(),
        "samples/count time/microseconds\n(anonymous);a:b 3 107\n(idle) 1 20\n"
    );
}

#[test]
fn lines_count_from_one() {
    let folded = run("collapse --lines", app(SAMPLES)).ok();
    assert_eq!(folded, "(anonymous):file:///app.js:1;a:b:file:///app.js:11 107\n(idle) 20\n");
}

/// A function that starts on line 10, with `count` samples and these ticks on its lines.
fn ticked(count: usize, ticks: &[(u32, u32)], others: &[String]) -> String {
    let ticks =
        Vec::from_iter(ticks.iter().map(|(line, ticks)| format!(r#"{{"line":{line},"ticks":{ticks}}}"#)));
    let own = node(1, "f", 9, &format!(r#","hitCount":8,"positionTicks":[{}]"#, ticks.join(",")));
    let samples = format!(r#""samples":{0:?},"timeDeltas":{0:?}"#, vec![1; count]);
    profile(&[&[own], others].concat(), &samples).replace("file:///", "")
}

#[test]
fn samples_are_dealt_out_to_the_lines_that_have_ticks() {
    let folded = |flags: &str, count| {
        run(&format!("sort --alnum --lines {flags}"), ticked(count, &[(12, 6), (11, 2)], &[])).ok()
    };
    assert_eq!(folded("", 8), "f:app.js:11 2\nf:app.js:12 6\n");
    assert_eq!(folded("", 0), "f:app.js:11 2\nf:app.js:12 6\n");
    assert_eq!(folded("", 4), "f:app.js:11 1\nf:app.js:12 3\n");
    assert_eq!(folded("", 9), "f:app.js:10 1\nf:app.js:11 2\nf:app.js:12 6\n");
    assert_eq!(folded("--during ..4us", 8), "f:app.js:11 1\nf:app.js:12 3\n");
}

#[test]
fn an_inlined_line_counts_only_if_it_is_of_the_same_script() {
    let folded = |others: &[String]| run("collapse --lines", ticked(2, &[(3, 2)], others)).ok();
    let callee = node(2, "g", 1, r#","parent":1"#);
    let stranger = node(3, "h", 0, "").replace("app.js", "lib.js");
    assert_eq!(folded(&[]), "f:app.js:3 2\n");
    assert_eq!(folded(&[callee.clone(), stranger.clone()]), "f:app.js:3 2\n");
    assert_eq!(folded(&[callee.replace("app.js", "lib.js")]), "f:app.js:10 2\n");
    assert_eq!(folded(&[stranger]), "f:app.js:10 2\n");
}

#[test]
fn the_names_of_nodes_files_tell_their_threads() {
    let names = ["CPU.20260102.104651.70.0.001.cpuprofile", "CPU.20260102.104651.70.2.003.cpuprofile"];
    let heap = r#"{"head":{"callFrame":{"functionName":"f"},"selfSize":3}}"#;
    let scratch = Scratch::new()
        .with(names[0], ticked(2, &[], &[]))
        .with(names[1], ticked(5, &[], &[]))
        .with("Heap.20260102.104651.70.1.002.heapprofile", heap)
        .with("run.cpuprofile", app(SAMPLES));
    let folded =
        |flags: &str| scratch.tool(&format!("collapse {flags} {}", names.join(" "))).run().warns(&[]);
    assert_eq!(folded(""), "f 7\n");
    assert_eq!(folded("--tid"), "main-70/0;f 2\nworker 2-70/2;f 5\n");
    assert_eq!(folded("--thread worker --process 70"), "f 5\n");
    assert_eq!(
        scratch.tool("collapse --pid Heap.20260102.104651.70.1.002.heapprofile").run().ok(),
        "worker 1-70;f 3\n"
    );
    scratch.tool("collapse --thread main run.cpuprofile").run().fails(&["--thread needs thread names"]);
}

#[test]
fn a_timeline_follows_the_clock() {
    let timeline = |samples| run("collapse --timeline", app(samples)).ok();
    assert_eq!(timeline(SAMPLES), "(anonymous);a:b 100\n(idle) 20\n(anonymous);a:b 7\n");
    let disordered = r#""samples":[4,20,3,1],"timeDeltas":[10,20,-5,6]"#;
    assert_eq!(timeline(disordered), "(anonymous);a:b 10\n(anonymous) 15\n(idle) 5\n 1\n");
}

#[test]
fn hit_counts_serve_where_there_are_no_samples() {
    let timed = run("collapse --sample-index all", app(r#""startTime":1000,"endTime":1400"#)).ok();
    assert_eq!(timed, "samples/count time/microseconds\n(idle) 1 100\n(anonymous);a:b 3 300\n");
    assert_eq!(run("collapse", app(r#""samples":[]"#)).ok(), "(idle) 1\n(anonymous);a:b 3\n");
}

#[test]
fn nodes_may_name_their_parents() {
    let nodes =
        [node(7, "g", 1, r#","parent":5"#), node(5, "f", 1, r#","parent":1"#), node(1, "(root)", -1, "")];
    assert_eq!(run("collapse", profile(&nodes, r#""samples":[7],"timeDeltas":[0.5]"#)).ok(), "f;g 0.5\n");
}

#[test]
fn the_older_form_nests_its_nodes() {
    let old = r#"{"head":{"functionName":"(root)","id":1,"children":[{"functionName":"f","url":"a.js",
        "lineNumber":4,"id":2,"children":[{"functionName":"g","id":3,"children":[]}]}]},
        "startTime":1,"endTime":2,"samples":[2,3,2],"timestamps":[1000000,1000007,1000010]}"#;
    assert_eq!(run("collapse --lines", old).ok(), "f:a.js:4 3\nf:a.js:4;g 7\n");
}

#[test]
fn broken_links_are_errors() {
    let broken = |first: &str, second: &str, third: usize| {
        let nodes = [node(1, "f", 0, first), node(2, "g", 0, second), node(third, "h", 0, "")];
        run("collapse", profile(&nodes, r#""samples":[1],"timeDeltas":[1]"#))
    };
    broken(r#","children":[2]"#, r#","children":[1]"#, 3).fails(&["cpuprofile", "cycle: node 1"]);
    broken("", r#","parent":2"#, 3).fails(&["cycle: node 2"]);
    broken(r#","children":[9]"#, "", 3).fails(&["node 1 has the child 9, which is no node"]);
    broken("", r#","parent":9"#, 3).fails(&["node 2 has the parent 9"]);
    broken(r#","children":[3]"#, r#","children":[3]"#, 3).fails(&["node 3 has two parents"]);
    broken("", "", 2).fails(&["two nodes have the id 2"]);
    run("collapse", app(r#""samples":[4,9],"timeDeltas":[1,1]"#)).fails(&["index 1 has the id 9"]);
    run("collapse", app(r#""samples":[4,4],"timeDeltas":[1]"#)).fails(&["2 entries", "\"timeDeltas\" has 1"]);
}

#[test]
fn a_deep_chain_is_spelled_out_once_or_refused() {
    const DEPTH: usize = 30_000;
    let nodes: Vec<String> =
        (1..=DEPTH).map(|id| node(id, "f", -1, &format!(r#","parent":{}"#, id - 1))).collect();
    let with =
        |ids: Vec<usize>| profile(&nodes, &format!(r#""samples":{ids:?},"timeDeltas":{:?}"#, vec![1; DEPTH]));
    assert_eq!(run("collapse", with(vec![DEPTH; DEPTH])).ok(), "f;".repeat(DEPTH - 1) + "f 30000\n");
    let timeline = run("collapse --timeline", with(vec![DEPTH; DEPTH])).ok();
    assert_eq!(timeline, "f;".repeat(DEPTH - 1) + "f 30000\n");
    run("collapse", with((1..=DEPTH).collect())).fails(&["JSON", "expands beyond the limit"]);
}

fn nested(rest: &str) -> String {
    let children = r#"[{"functionName":"f","id":2,"hitCount":9,"children":[]},{"functionName":"g","id":3,"children":[]}]"#;
    format!(r#"{{"head":{{"functionName":"(root)","id":1,"children":{children}}},{rest}}}"#)
}

#[test]
fn a_spare_timestamp_closes_the_last_sample() {
    let json = nested(r#""samples":[2,3,2],"timestamps":[100,110,130,170]"#);
    assert_eq!(
        run("collapse --sample-index all", json).ok(),
        "samples/count time/microseconds\nf 2 50\ng 1 20\n"
    );
}

#[test]
fn samples_are_trusted_over_hit_counts_and_too_few_timestamps() {
    let json = nested(r#""samples":[2,3,2],"timestamps":[100],"startTime":1,"endTime":1.003"#);
    assert_eq!(
        run("collapse --sample-index all", json).ok(),
        "samples/count time/microseconds\nf 2 2000\ng 1 1000\n"
    );
}

#[test]
fn the_oldest_form_has_only_self_times() {
    let json =
        r#"{"head":{"functionName":"(root)","selfTime":0,"children":[{"functionName":"f","selfTime":1.5}]}}"#;
    assert_eq!(run("collapse --header", json).ok(), "time/milliseconds\nf 1.5\n");
}

#[test]
fn a_sample_has_the_time_at_which_its_weight_starts() {
    let json =
        format!(r#"{{"id":3,"result":{{"profile":{}}}}}"#, app(&format!(r#""startTime":5000,{SAMPLES}"#)));
    assert_eq!(run("collapse --during 100us..123us", &json).ok(), "(idle) 20\n(anonymous);a:b 3\n");
    assert!(run("to-json --format samples", &json).ok().contains(r#"{"time":5000000,"weight":100,"#));
}
