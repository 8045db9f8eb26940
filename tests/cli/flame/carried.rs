//! The profile that the SVG and the page carry for their script.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::reader::{carried_lines, draw, payload};
use crate::support::{Scratch, run, seeded, tool};

fn page(flags: &str, input: impl AsRef<[u8]>) -> Value {
    payload(&run(&format!("flame --format html {flags}"), input).ok())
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
        page("", input)["measures"][1]["unit"],
        json!({"suffix": "of space", "singular": "of space", "nanoseconds": null, "bytes": 1})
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
    let sources = &page("", "f:a.c:3 1\nf:a.c:9;g 2\n")["frames"];
    assert_eq!(sources["line"], json!([3, 9, 0]));
    assert_eq!(sources["group"], json!([0, 0, 1]));
    assert_eq!(sources["files"][0], "a.c");
    assert_eq!(page("", "f 1\n")["frames"], Value::Null);
}

#[test]
fn the_page_knows_the_command_that_reads_its_profile_if_one_does() {
    let scratch = Scratch::new().with("a", "f 1\n").with("-b", "f 2\n").with("both", "f 1 2\n");
    let reading = |line: &str| {
        let page = scratch.tool(&format!("flame --format html {line}")).feed("f 1\n").ok();
        payload(&page)["page"]["reading"].take()
    };
    let flags = "-j 2 --title T --lenient --weight period";
    assert_eq!(
        reading(&format!("{flags} -- a -b")),
        json!(["stack-collapse", "--lenient", "--weight=period", "a", "./-b"])
    );
    assert_eq!(reading("--base a a"), json!(["stack-diff", "a", "a"]));
    assert_eq!(reading("both"), json!(["stack-merge", "both"]));
    for line in ["", "a -", "--base a a a", "--root-at f a", "--factor 2 a"] {
        assert_eq!(reading(line), Value::Null, "{line}");
    }
}

#[test]
fn the_title_is_the_command_or_else_the_file() {
    let recorded = r#"{"stackutils-samples-version":1,"run":{"command":["./app","-n","3"],"status":9,"wall":5}}
        {"weight":1,"frames":[{"function":"f"}]}"#;
    let scratch = Scratch::new().with("a.folded", "f 1\n").with("b.folded", "f 2\n").with("run", recorded);
    for (line, title) in [
        ("./a.folded", "a.folded"),
        ("a.folded b.folded", "a.folded and 1 more"),
        ("--base a.folded b.folded", "a.folded → b.folded"),
        ("run", "./app -n 3"),
        ("--title Mine run", "Mine"),
        ("", "Flame Graph"),
    ] {
        for format in ["svg", "html"] {
            let document = scratch.tool(&format!("flame --format {format} {line}")).feed("f 1\n").ok();
            assert!(document.contains(&format!("<title>{title}</title>")), "{format} {line}");
        }
    }
    assert_eq!(page("", recorded)["run"], json!({"command": ["./app", "-n", "3"], "status": 9, "wall": 5}));
}

#[test]
fn only_the_hot_parts_of_the_source_are_embedded_and_only_when_asked() {
    let text = String::from_iter((1..=40).map(|number| format!("line {number}\n")));
    let scratch = Scratch::new()
        .with("a.c", text)
        .with("cold.c", "secret\n")
        .with("in", "f:a.c:2;g:a.c:30 5\nh:b.c:1 1\n");
    let source = |flags: &str| {
        payload(&scratch.tool(&format!("flame --format html in {flags}")).run().ok())["page"]["source"].take()
    };
    let lines = (1..=5).chain(27..=33).map(|number| (number.to_string(), json!(format!("line {number}"))));
    assert_eq!(
        source("--source ."),
        json!({"0": {"remark": "", "lines": serde_json::Map::from_iter(lines)}})
    );
    assert_eq!(source(""), json!({}));
    scratch.tool("flame in --source .").run().fails(&["only the HTML page shows source"]);
}

#[test]
fn the_script_is_told_where_names_may_be_cut() {
    let labels = &page("", "a::Vec<u8>::push_[i];plain;é::run:src/a.rs:12 1\n")["labels"];
    let marked = json!({"whole": "a::Vec<u8>::push", "plain": "a::Vec<…>::push", "starts": [3, 11]});
    assert_eq!(*labels, json!([marked, {}, {"starts": [3], "source": [6, 15]}]));
}

#[test]
fn a_diff_has_each_measure_that_both_sides_have_and_each_side_its_unit() {
    let scratch = Scratch::new()
        .with("old", "objects/count gone/count space/bytes\nf 1 9 1024\n")
        .with("new", "objects/count space/bytes\nf 3 4096\n")
        .with("cpu", "cpu/seconds\nf 2\n")
        .with("bare", "f 7\n");
    let drawn = |line: &str| scratch.tool(&format!("flame {line}")).run().exits(0, &[]);
    let both = payload(&drawn("--format html --base old new"));
    assert_eq!(carried_lines(&both), ["f 1024 4096 1 3"]);
    assert_eq!([&both["measures"][0]["name"], &both["measures"][1]["name"]], ["space", "objects"]);
    assert!(drawn("--base old cpu").contains(">1 KiB of space before, 2 s of cpu after: unlike measures"));
    assert_eq!(payload(&drawn("--format html --base old cpu"))["page"]["comparisons"], json!([null]));
    assert!(drawn("--base bare cpu").contains(">7 samples before, 2 after"));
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
    let comparison = &carried["page"]["comparisons"][0];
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
