//! Every tool reads the SVG and the page that `stack-flame` wrote, in this release or an earlier one.

use super::reader::repacked;
use crate::support::{Scratch, project, run, tool};

/// What a tool makes of a file in tests/data/flame.
fn of_stored(line: &str, file: &str) -> String {
    tool(line).arg(project("tests/data/flame").join(file)).run().ok()
}

fn sorted(text: &str) -> Vec<&str> {
    let mut lines = Vec::from_iter(text.lines());
    lines.sort_unstable();
    lines
}

fn drawn(flags: &str, input: impl AsRef<[u8]>) -> String {
    run(&format!("flame {flags}"), input).ok()
}

const OF_ANY_PAGE: [&str; 7] = [
    "collapse --sample-index wall",
    "collapse --lines",
    "collapse --no-comm",
    "collapse --sample-index samples",
    "collapse --during 0.25..1.5",
    "collapse --thread ^io.worker$",
    "top --by thread --format tsv",
];

#[test]
fn a_page_gives_all_that_its_recording_does() {
    let page = of_stored("flame --format html", "run.jsonl");
    let more = [
        "collapse --header",
        "collapse --tid --kernel",
        "collapse --state waiting",
        "top --by module",
        "top --by line",
        "top",
    ];
    for line in OF_ANY_PAGE.into_iter().chain(more) {
        let wanted = of_stored(line, "run.jsonl");
        assert_eq!(run(line, &page).ok(), wanted, "{line}");
        assert_eq!(of_stored(line, "version-1.html"), wanted, "{line}");
    }
    let opening = |text: String| text.lines().next().unwrap().to_owned();
    let samples = "to-json --format samples";
    assert_eq!(opening(run(samples, &page).ok()), opening(of_stored(samples, "run.jsonl")));
}

#[test]
fn what_release_0_1_0_drew_is_read() {
    for line in OF_ANY_PAGE {
        assert_eq!(of_stored(line, "version-0.html"), of_stored(line, "run.jsonl"), "{line}");
    }
    assert_eq!(of_stored("merge", "version-0-diff.svg"), "main;gone 2 0\nmain;kept 1 3\n");
    assert_eq!(sorted(&of_stored("collapse", "version-0-signs.svg")), ["main;alloc 5", "main;free -2"]);
}

#[test]
fn a_picture_gives_its_measure() {
    let wanted = format!("wall/nanoseconds\n{}", of_stored("collapse", "run.jsonl"));
    assert_eq!(sorted(&of_stored("collapse --header", "version-0.svg")), sorted(&wanted));
    let notes = "# wall/nanoseconds: period=1000000\n# run: status=3\n# run: wall=2000000000\n";
    assert_eq!(sorted(&of_stored("collapse --header", "version-1.svg")), sorted(&(wanted + notes)));
}

#[test]
fn names_and_weights_come_back_exactly() {
    let input =
        b"a\\x41;\x01\xe9\\ 18446744073709551615\n</script>;\xc2\x85 0.000000001\nb -9007199254740993\n 4\n";
    for flags in ["--format svg", "--format html", "--format svg --reverse", "--format html --minwidth 50%"] {
        let back = tool("sort").feed(tool(&format!("flame {flags}")).feed(input).ok());
        assert_eq!(back.stdout, tool("sort").feed(input).stdout, "{flags}");
    }
}

#[test]
fn a_diff_and_a_chart_keep_their_shapes() {
    for format in ["--format svg", "--format html"] {
        assert_eq!(run("sort", drawn(format, "a 1 2\nb 3 0\n")).ok(), "a 1 2\nb 3 0\n");
        assert_eq!(run("sort", drawn(&format!("{format} --total 9"), "a 1\n")).ok(), "a 1\n");
        let chart = drawn(&format!("{format} --flamechart"), "b 1\na 2\nb 3\n");
        assert_eq!(run("collapse --timeline", chart).ok(), "b 1\na 2\nb 3\n");
    }
}

#[test]
fn a_part_of_a_recording_keeps_its_times_and_its_roots() {
    let part = of_stored("flame --format html --during 0.2.. --tid", "run.jsonl");
    assert_eq!(run("collapse --during 1..2", part).ok(), "app-7/7;main;[libc.so.6] 2000000\n");
    let rooted = of_stored("flame --format html --root-at main --factor 2", "run.jsonl");
    assert_eq!(run("collapse --during ..1 --thread-id 7", rooted).ok(), "main;parse 2000000\n");
}

#[test]
fn files_that_were_joined_add_up() {
    let joined = drawn("", "a 1\n") + &drawn("--format html", "a 2\nb 1\n");
    assert_eq!(run("collapse", joined.replace('\n', "\r\n")).ok(), "a 3\nb 1\n");
}

#[test]
fn a_damaged_file_is_refused() {
    let page = of_stored("flame --format html", "run.jsonl");
    let second_piece = page.match_indices("<script class").nth(2).unwrap().0;
    for end in [second_piece, second_piece + 70] {
        run("collapse", &page[..end]).fails(&["cut short"]);
    }
    run("collapse", page.replace("stream\">e", "stream\">f")).fails(&["cannot be unpacked"]);
    run("collapse", drawn("--no-javascript", "a 1\n")).fails(&["carries no profile"]);
    for (intact, damaged, cause) in [
        (r#""version":1"#, r#""version":2"#, "a later release"),
        (r#""measure":1"#, r#""measure":2"#, "no such measure"),
        (r#""shared":[0"#, r#""shared":[1"#, "a stack lacks frames"),
        (r#""slices":2"#, r#""slices":3"#, "slices are missing"),
        (r#""stack":[0"#, r#""stack":[9"#, "is missing"),
    ] {
        run("collapse", repacked(&page, intact, damaged)).fails(&[cause]);
    }
    Scratch::new()
        .with("page", page)
        .tool("collapse-perf page")
        .run()
        .fails(&["a flame graph of stack-flame"]);
}

#[test]
fn the_totals_that_a_call_graph_states_come_back() {
    let graph = std::fs::read(project("tests/data/flame/cycle.callgrind")).unwrap();
    // The estimated paths give `f1` only 40.
    for (flags, row) in [
        ("", "f1\t20\t60\t"),
        ("--format html", "f1\t20\t60\t"),
        ("--factor 2", "f1\t40\t120\t"),
        ("--root-at f3", "f1\t20\t20\t"),
    ] {
        let file = run(&format!("flame {flags}"), &graph).warns(&["estimated"]);
        let table = run("top --format tsv", file).ok();
        assert!(table.contains(row), "{flags}: {table}");
    }
}
