//! Selecting samples and naming frames, in every tool that reads a profile.

use crate::support::{Scratch, run, tool};

/// Five samples of two processes, a quarter of a second apart,. No two sets of them weigh the same.
const PERF: &str = "\
pool 1 10/11 [000] 100.000000: 1000000 cpu-clock:
\t10 work+0x1 (/bin/app)
\t20 main+0x1 (/bin/app)

pool 1 10/12 [001] 100.250000: 2000000 cpu-clock:
\t30 read+0x1 (/lib/libc.so)
\t10 work+0x1 (/bin/app)
\t20 main+0x1 (/bin/app)

ui 10/10 [002] 100.500000: 4000000 cpu-clock:
\t20 main+0x1 (/bin/app)

db 20/20 [003] 100.750000: 8000000 cpu-clock:
\t30 read+0x1 (/lib/libc.so)

db 20/20 [001] 101.000000: 1605000000 cpu-clock:
\t40 [unknown] ([unknown])

";

/// The periods of the samples that the flags keep, in milliseconds.
fn kept(flags: &str) -> u128 {
    let totals = ["collapse", "collapse --timeline", "sort", "grep .", "edit", "merge"]
        .map(|tool| crate::support::total(&run(&format!("{tool} {flags}"), PERF).ok()));
    assert_eq!(totals, [totals[0]; 6], "{flags}");
    let top: serde_json::Value =
        serde_json::from_slice(&run(&format!("top --format json {flags}"), PERF).bytes()).unwrap();
    assert_eq!(top["total"].to_string(), totals[0].to_string(), "{flags}");
    totals[0] / 1_000_000
}

#[test]
fn each_condition_narrows_every_tool() {
    assert_eq!(kept("--thread ^pool.1$"), 1 + 2);
    assert_eq!(kept("--process 20"), 8 + 1605);
    assert_eq!(kept("--cpu 0,2-3"), 1 + 4 + 8);
    assert_eq!(kept("--process 10,30 --cpu 1"), 2);
}

#[test]
fn a_range_of_time_is_half_open_and_counts_from_the_first_sample() {
    assert_eq!(kept("--during 250ms..0.75"), 2 + 4);
    assert_eq!(kept("--during ..250000001ns"), 1 + 2);
    assert_eq!(kept("--during 1s.. --thread db"), 1605);
    let scratch = Scratch::new().with("a", PERF).with("b", PERF.replace(" 10", " 70"));
    assert_eq!(scratch.tool("collapse --during ..0.1 a b").run().ok(), "pool_1;main;work 8000000\n");
}

#[test]
fn a_selection_that_keeps_nothing_says_what_there_was() {
    for (flags, said) in [
        ("--thread nobody", "the threads are `db`, `pool 1`, `ui`"),
        ("--during 1m..", "the recording lasts 1 s"),
        ("--cpu 9 --process 1", "the processes are 10, 20; the CPUs are 0, 1, 2, 3"),
    ] {
        assert_eq!(run(&format!("sort {flags}"), PERF).warns(&["none of 5 samples", said]), "");
    }
}

#[test]
fn a_fact_that_the_input_lacks_is_an_error() {
    for line in
        ["top --during 1..2", "grep a --cpu 0", "to-json --thread a", "top --by module", "tree --by thread"]
    {
        run(line, "a;b 1\n").fails(&["this is folded text and has none"]);
    }
    run("sort --cpu 0", "app 1 1.0: cycles:\n\t10 f (/a)\n\n")
        .fails(&["--cpu needs CPU numbers", "perf script"]);
}

#[test]
fn a_malformed_selection_is_refused() {
    for (flag, value) in
        [("--during", "1"), ("--during", "-1..2"), ("--during", "1x.."), ("--cpu", "3-1"), ("--process", "")]
    {
        tool("sort").arg(format!("{flag}={value}")).feed(PERF).fails(&[flag, "takes"]);
    }
    run("sort --during 2..2s", PERF).fails(&["is empty"]);
    run("sort --state=", PERF).fails(&["--state takes states"]);
}

fn own_and_total(flags: &str) -> Vec<String> {
    let table = run(&format!("top --format tsv --weight samples {flags}"), PERF).ok();
    table.lines().skip(1).map(|row| row.split('\t').take(3).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn tables_and_trees_group_by_module_or_thread() {
    assert_eq!(own_and_total("--by module"), ["app 2 3", "libc.so 2 2", "[unknown] 1 1"]);
    assert_eq!(own_and_total("--by thread"), ["db 2 2", "pool 1 2 2", "ui 1 1"]);
    assert_eq!(
        own_and_total("--by thread --tid --process 10"),
        ["pool 1-10/11 1 1", "pool 1-10/12 1 1", "ui-10/10 1 1"]
    );
    let tree = run("tree --by module --thread pool", PERF).ok();
    let names: Vec<&str> = tree.lines().map(|line| line.rsplit(' ').next().unwrap()).collect();
    assert_eq!(names, ["frame", "app", "libc.so"]);
    assert!(tree.contains("cpu-clock") && tree.contains("3 ms"), "{tree}");
}

#[test]
fn the_header_carries_the_unit_down_a_pipe() {
    let folded = run("collapse --header", PERF).ok();
    assert!(folded.starts_with("samples/count cpu-clock/nanoseconds\npool_1;"), "{folded}");
    assert!(run("top", run("sort", folded).bytes()).ok().contains("Total: 1.62 s of cpu-clock"));
}

#[test]
fn naming_flags_belong_to_every_tool() {
    assert_eq!(run("sort --tid --addrs --during 1..", PERF).ok(), "db-20/20;[unknown <40>] 1605000000\n");
    assert_eq!(run("grep read --no-comm --skip-after work", PERF).ok(), "work;read 2000000\nread 8000000\n");
    assert_eq!(run("grep . --skip-after b", "a;b;c 1\n").ok(), "b;c 1\n");
}

#[test]
fn the_short_help_has_a_tools_own_flags_and_the_long_one_all() {
    for name in tool("--list").run().ok().lines() {
        let short = tool(&format!("{name} -h")).run().ok();
        assert!(short.lines().count() <= 50 && !short.contains("--during"), "{short}");
    }
    assert!(tool("top -h").run().ok().contains("--self"));
    assert!(tool("top --help").run().ok().contains("--during"));
}

#[test]
fn an_event_whose_samples_count_nothing_is_still_an_event() {
    let sample = |event: &str, weights: &str, function: &str| {
        format!(r#"{{"event":"{event}","weights":[{weights}],"frames":[{{"function":"{function}"}}]}}"#)
            + "\n"
    };
    let input = sample("a", "0,5", "f") + &sample("b", "1,7", "g") + &sample("c", "0,9", "g");
    let first = run("collapse --input-format samples", &input);
    assert_eq!(first.warns(&["kept a (0 samples)", "b (1 sample)", "c (0 samples)"]), "f 5\n");
    let all = run("collapse --input-format samples --sample-index all", &input);
    assert_eq!(all.ok(), "b/count c/count a/count\nf 0 0 5\ng 7 9 0\n");
}
