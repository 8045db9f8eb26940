//! What `stack-to-json --format samples` writes, read back.

use crate::support::run;

const PERF: &str = "pool 2 7/8 [001] 5.000000: 10 cycles:\n\tffffffff81000020 sys_read+0x4 ([kernel.kallsyms])\n\
    \t7f20 [unknown] (/lib/libc.so.6)\n\t4010 main+0x9 (/bin/app)\n\n\
    app 7/7 [000] 5.500000: 3 faults:\n\t4020 touch+0x1 (/bin/app)\n\n\
    app 7/7 [000] 6.000000: 20 cycles:\n\t4010 main+0x9 (/bin/app)\n\n";
const JSTACK: &str = "Full thread dump OpenJDK:\n\n\"order worker 1\" #9 prio=5 tid=0x1 nid=0x2 runnable\n   \
    java.lang.Thread.State: RUNNABLE\n\tat app.Cart.sum(Cart.java:12)\n\tat app.Main.run(Main.java:3)\n\n";
const FOLDED: &str = "samples/count cpu/nanoseconds\nf (x.py:3);g_[k]; h;{a} 1 0.5\n 2 -3\n";

fn lines_of(source: &str) -> String {
    run("to-json --format samples", source).exits(0, &[])
}

fn folded(flags: &str, input: &str) -> String {
    run(&format!("collapse {flags}"), input).exits(0, &[])
}

#[test]
fn folding_the_lines_is_folding_their_source() {
    let everywhere = [
        "",
        "--header",
        "--lines --all --addrs --tid",
        "--timeline",
        "--sample-index all",
        "--weight samples",
    ];
    let cases: [(&str, &[&str]); 3] = [
        (PERF, &["--cpu 1", "--during 1s..", "--event-filter faults", "--thread pool --no-comm"]),
        (JSTACK, &["--state RUNNABLE"]),
        (FOLDED, &["--sample-index 0"]),
    ];
    for (source, own_flags) in cases {
        let lines = lines_of(source);
        for flags in everywhere.iter().chain(own_flags) {
            assert_eq!(folded(flags, &lines), folded(flags, source), "{flags}");
        }
        assert_eq!(lines_of(&lines), lines);
    }
}

#[test]
fn labels_and_bytes_come_back() {
    let line = r#"{"labels":{"bytes":64,"tag":["a","b\\xff"]},"label_units":{"bytes":"B"},"weight":1,"frames":[{"function":"f"}]}"#;
    assert_eq!(run("collapse --labels", line).bytes(), b"bytes=64;tag=a;tag=b\xff;f 1\n");
    assert_eq!(lines_of(line).lines().last(), Some(line));
}

#[test]
fn joined_files_are_recordings_of_their_own() {
    let later = lines_of(&PERF.replace(" 5.", " 50.").replace(" 6.", " 51."));
    assert_eq!(
        folded("--during ..1s --no-comm", &(lines_of(PERF) + &later)),
        "main;[libc.so.6];sys_read 20\n"
    );
    let mixed = lines_of(PERF) + &lines_of(JSTACK) + &lines_of(PERF);
    let expected =
        "pool_2;main;[libc.so.6];sys_read 2\napp;main 2\norder worker 1;app.Main.run;app.Cart.sum 1\n";
    assert_eq!(folded("--weight samples", &mixed), expected);
    run("collapse", mixed).fails(&["columns do not agree"]);
}

#[test]
fn the_opening_object_may_be_dropped() {
    for source in [PERF, JSTACK, FOLDED] {
        let lines = lines_of(source);
        assert_eq!(folded("", lines.split_once('\n').unwrap().1), folded("", source));
    }
}

#[test]
fn an_edited_weight_must_stand_alone() {
    let edited = lines_of(FOLDED).replace(r#""weight":0.5,"#, r#""weight":7,"#);
    run("collapse", &edited).fails(&[":2:", "del(.weights)"]);
    let alone = edited.replace(r#""weights":[1,0.5],"#, r#""weights":null,"cpu":null,"#);
    assert_eq!(folded("--header", &alone), "cpu/nanoseconds\nf (x.py:3);g_[k]; h;{a} 7\n -3\n");
}

#[test]
fn bad_lines_are_refused() {
    let lines = lines_of(FOLDED);
    run("collapse", lines.replace("version\":1", "version\":2")).fails(&[":1:", "version 2"]);
    run("collapse", lines.replace("\"default\":1", "\"default\":2")).fails(&[":1:", "\"default\""]);
    run("collapse", lines.replace("[1,0.5]", "[0.5]")).fails(&[":2:", "differ in length"]);
    run("collapse", lines.clone() + r#"{"weight":1}"#).fails(&[":4:", "neither \"frames\""]);
    run("collapse", lines + r#"{"frames":[]}"#).fails(&[":4:", "no \"weight\""]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs jq"]
fn the_lines_come_back_through_jq() {
    let scratch = crate::support::Scratch::new().with("in", lines_of(PERF));
    for jq in
        ["jq .", "jq -cS .", "jq -s .", "jq -S 'select(.frames)'", "jq -c 'select(.event != \"faults\")'"]
    {
        let script = format!("{jq} in | stack-collapse --all --tid --timeline");
        assert_eq!(
            scratch.shell(&script).run().exits(0, &[]),
            folded("--all --tid --timeline", PERF),
            "{jq}"
        );
    }
}
