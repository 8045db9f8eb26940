//! The profile that the SVG and the page carry for their script.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::reader::{carried_lines, draw, payload};
use crate::support::{Scratch, run, seeded, tool};

fn page(flags: &str, input: impl AsRef<[u8]>) -> Value {
    payload(&run(&format!("flame --format html {flags}"), input).ok())
}

/// A sample as `perf script` prints it, with one frame.
fn sample(thread: &str, seconds: f64, function: &str) -> String {
    format!("{thread} {seconds:.6}: 1000 cpu-clock:\n\t1 {function} (/bin/app)\n\n")
}

#[test]
fn the_format_follows_the_flag_or_else_the_name_of_the_file() {
    let scratch = Scratch::new().with("in", "a 1\n");
    for (flags, file, opening) in [
        ("", "a.html", "<!doctype html>"),
        ("", "b.HTM", "<!doctype html>"),
        ("--format svg", "c.html", "<?xml"),
        ("--format html", "d.svg", "<!doctype html>"),
        ("", "html", "<?xml"),
    ] {
        scratch.tool(&format!("flame in {flags} -o {file}")).run().ok();
        assert!(scratch.read(file).starts_with(opening), "{flags} {file}");
    }
    run("flame --format pdf", "a 1\n").fails(&["--format takes one of svg, html"]);
}

#[test]
fn names_and_flags_never_reach_the_markup_of_the_page() {
    let hostile = "</script></title><img src=x><!--";
    let flame = tool("flame --format html --title").arg(hostile).arg("--fonttype").arg(hostile);
    let document = flame.feed([hostile.as_bytes(), b";\x01\xe9 5\n"].concat()).ok();
    assert!(!document.contains("<img") && !document.contains("<!--"));
    // The contents, the stacks and the program.
    assert_eq!(document.matches("</script").count(), 3);
    assert_eq!(carried_lines(&payload(&document)), [format!(r"{hostile};\x01\xe9 5")]);
}

#[test]
fn the_page_has_every_measure_and_the_picture_one() {
    let input = "objects/count space/bytes\na 3 4096\n";
    assert_eq!(carried_lines(&page("", input)), ["a 3 4096"]);
    assert_eq!(page("", input)["measure"], 1);
    assert_eq!(
        page("", input)["measures"][1],
        json!({"name": "space", "suffix": "of space", "nanoseconds": null, "bytes": 1.0})
    );
    assert_eq!(carried_lines(&page("--sample-index objects", input)), ["a 3"]);
    assert_eq!(carried_lines(&payload(&draw("", input).0)), ["a 4096"]);
}

#[test]
fn a_chart_keeps_its_lines_in_order() {
    assert_eq!(carried_lines(&page("--flamechart", "m;a 1\nm;b 2\nm;a 3\n")), ["m;a 1", "m;b 2", "m;a 3"]);
}

#[test]
fn the_page_knows_source_lines() {
    let sources = &page("", "f:a.c:3 1\nf:a.c:9;g 2\n")["page"]["sources"];
    assert_eq!(sources["line"], json!([3, 9, 0]));
    assert_eq!(sources["function"], json!([0, 0, 1]));
    assert_eq!(sources["files"][0], "a.c");
    assert_eq!(page("", "f 1\n")["page"]["sources"], Value::Null);
}

#[test]
fn the_page_knows_threads_and_times() {
    let input =
        [sample("ui 7", 5.0, "draw"), sample("io 8", 5.25, "read"), sample("ui 7", 6.0, "draw")].concat();
    let carried = page("", input);
    assert_eq!(carried_lines(&carried), ["ui;draw 2 2000", "io;read 1 1000"]);
    let slices = json!({
        "resolution": 1_000_000,
        "threads": [{"name": "ui", "tid": 7}, {"name": "io", "tid": 8}],
        "stack": [0, 1, 0],
        "thread": [0, 1, 0],
        "bucket": [0, 250, 1000],
        "weights": [[1, 1, 1], [1000, 1000, 1000]],
    });
    assert_eq!(carried["page"]["slices"], slices);
    assert_eq!(page("", "a 1\n")["page"]["slices"], Value::Null);
}

#[test]
fn the_page_knows_the_command_that_reads_its_profile() {
    let scratch = Scratch::new().with("a", "f 1\n").with("-b", "f 2\n").with("both", "f 1 2\n");
    let pipeline = |line: &str| {
        payload(&scratch.tool(&format!("flame --format html {line}")).run().ok())["page"]["pipeline"].take()
    };
    let flags = "-j 2 --title T --lenient --weight period";
    assert_eq!(
        pipeline(&format!("{flags} -- a -b")),
        json!([["stack-collapse", "--lenient", "--weight=period", "a", "./-b"]])
    );
    assert_eq!(pipeline("--base a a"), json!([["stack-diff", "a", "a"]]));
    assert_eq!(pipeline("--base a a a"), json!([["stack-collapse", "a", "a"], ["stack-diff", "a", "-"]]));
    assert_eq!(pipeline("both"), json!([["stack-merge", "both"]]));
}

#[test]
fn the_page_of_a_diff_has_the_verdicts_and_causes_of_stack_compare() {
    let side = |escape: u32| {
        String::from_iter(
            (0..40).map(|at| format!("main;task{at} {}\nmain;task{at};escape {escape}\n", 200 + at)),
        )
    };
    let scratch = Scratch::new().with("old", side(10) + "main;retired 400\n").with("new", side(25));
    let report: Value =
        serde_json::from_str(&scratch.tool("compare --format json old new").run().ok()).unwrap();
    let carried = payload(&scratch.tool("flame --format html --base old new").run().ok());
    let comparison = &carried["page"]["comparison"];
    assert_eq!(comparison["summary"], "a regression, with 1 cause.");
    assert_eq!(comparison["causes"][0]["title"], "escape");
    assert_eq!(comparison["causes"][0]["title"], report["causes"][0]["frame"]);
    let verdicts = comparison["verdicts"].as_array().unwrap().iter().filter(|verdict| verdict["self"] != "");
    let named = verdicts
        .map(|verdict| [&carried["names"][verdict["name"].as_u64().unwrap() as usize], &verdict["self"]]);
    assert_eq!(json!(Vec::from_iter(named)), json!([["escape", "up"], ["retired", "gone"]]));
}

#[test]
fn a_large_profile_is_carried_whole_and_the_same_on_any_number_of_threads() {
    let line = |at: u32| format!("main;a{};b{};c{} {}", at % 3, at % 101, at / 7, at % 5);
    let mut lines = Vec::from_iter((0..33_000).map(line));
    let input = lines.join("\n");
    lines.sort();
    for format in ["svg", "html"] {
        let [one, four] = [1, 4].map(|jobs| run(&format!("flame --format {format} -j {jobs}"), &input).ok());
        assert!(one == four, "{format}");
        let mut carried = carried_lines(&payload(&one));
        carried.sort();
        assert!(carried == lines, "{format}");
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_stack_is_carried_whatever_is_drawn(
        rows in vec(("[abc](;[abc]){0,5}", 1..2000u64), 1..30),
        flags in "--format (svg|html) --order (alnum|heavy|time) --minwidth (0|100%) --max-depth [1-7]( --reverse)?",
    ) {
        let input: String = rows.iter().map(|(stack, weight)| format!("{stack} {weight}\n")).collect();
        let mut carried = carried_lines(&payload(&draw(&flags, &input).0));
        let mut merged = Vec::from_iter(run("merge", input).ok().lines().map(str::to_owned));
        carried.sort();
        merged.sort();
        prop_assert_eq!(carried, merged);
    }
}
