//! `stack-top`, and through it the table writer.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Outcome, Scratch, run, seeded};

const PAUSES: &str = "m:a.c:1;f:a.c:7;f:a.c:7;f:b.c:9 3\nm:a.c:2 17\n";

fn parsed(outcome: Outcome) -> Value {
    serde_json::from_str(&outcome.ok()).unwrap()
}

fn top(options: &str, input: impl AsRef<[u8]>) -> Value {
    parsed(run(&format!("top --format json {options}"), input))
}

/// Each row as `frame self total`.
fn rows(options: &str, input: &str) -> Vec<String> {
    let row = |row: &Value| format!("{} {} {}", row["frame"].as_str().unwrap(), row["self"], row["total"]);
    top(options, input)["rows"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn prints_a_table() {
    let expected = "  total    self  95% interval  weight  frame
100.00%  85.00%   83.9-100.0%      20  main
 15.00%  15.00%     5.2-36.0%       3  f

Total: 20 samples. Intervals and weights are of total.
";
    assert_eq!(run("top", "main;f;f 3\nmain 17\n").ok(), expected);
}

#[test]
fn sorts_and_limits() {
    let input = "a;c 2\na;b 2\nd 3\n 4\n";
    assert_eq!(rows("", input), ["a 0 4", "d 3 3", "b 2 2", "c 2 2"]);
    assert_eq!(rows("--self -n 2", input), ["d 3 3", "b 2 2"]);
    assert_eq!(top("", input)["total"], 11);
    let many: String = (0..150).map(|frame| format!("f{frame} 1\n")).collect();
    assert_eq!((rows("", &many).len(), rows("-n 0", &many).len()), (100, 150));
}

#[test]
fn regroups() {
    assert_eq!(rows("--by function", &PAUSES.replace("b.c", "a.c")), ["m 17 20", "f 3 3"]);
    assert_eq!(rows("--by file", PAUSES), ["a.c 17 20", "b.c 3 3"]);
    assert_eq!(rows("--by line", PAUSES), ["a.c:2 17 17", "a.c:1 0 3", "a.c:7 0 3", "b.c:9 3 3"]);
    let others = "t;f (x.py:1);f (x.py:2) 1\nt;g - y.rb:3 2\n";
    assert_eq!(rows("--by function", others), ["t 0 3", "g 2 2", "f 1 1"]);
    assert_eq!(rows("--by file", others), ["t 0 3", "y.rb 2 2", "x.py 1 1"]);
    run("top --by line", "a;b 1\n").warns(&["no frame names its source line"]);
}

#[test]
fn the_interval_is_wilsons() {
    let row = &top("", PAUSES)["rows"][1];
    assert_eq!((&row["frame"], &row["total_share"]), (&json!("f:a.c:7"), &json!(0.15)));
    // scipy.stats.binomtest(3, 20).proportion_ci(method="wilson")
    assert!((row["total_low"].as_f64().unwrap() - 0.05236874589621662).abs() < 1e-12);
    assert!((row["total_high"].as_f64().unwrap() - 0.3604188647407569).abs() < 1e-12);
}

#[test]
fn the_interval_holds_the_share_where_periods_vary() {
    let row = &top("", "samples/count faults/count\na 3 1000\nb 17 0\n")["rows"][0];
    assert!((row["total_low"].as_f64().unwrap() - 0.05236874589621662).abs() < 1e-12);
    assert_eq!((&row["total_share"], &row["total_high"]), (&json!(1.0), &json!(1.0)));
}

#[test]
fn finds_the_samples_behind_the_weights() {
    let tens: String = (1..=10).map(|stack| format!("f{stack} {}\n", 10 * stack)).collect();
    for (input, samples) in [
        ("a 5\nb 15\n", json!(20)),
        ("a 3003003\nb 17017017\n", json!(20)),
        (&tens, json!(55)),
        ("samples/count cpu/nanoseconds\na 4 3000001\nb 16 17000000\n", json!(20)),
        ("samples/count\na 5000\nb 15000\n", json!(20000)),
        ("samples/count\na 3003003\nb 17017017\n", json!(20)),
        ("a 3000001\nb 17000000\n", Value::Null),
        ("a 0.5\nb 1.5\n", Value::Null),
    ] {
        let top = top("", input);
        assert_eq!(top["samples"], samples, "{input}");
        assert_eq!(top["rows"][0].get("total_low").is_some(), !samples.is_null());
    }
    let table = run("top", "a 0.5\n").ok();
    assert!(table.contains("--weight samples") && !table.contains("95%"), "{table}");
}

#[test]
fn each_file_has_its_own_period() {
    let scratch = Scratch::new().with("x", "a 30021\nb 10007\n").with("y", "a 20018\nb 10009\n");
    assert_eq!(parsed(scratch.tool("top --format json x y").run())["samples"], 7);
    let scratch = scratch.with("x", "cpu/ns\na 1\n").with("y", "heap/bytes\na 1\n");
    scratch.tool("top x y").run().fails(&["y: the columns do not agree"]);
}

#[test]
fn a_name_stays_text_in_every_format() {
    let names = |format: &str, separator: &str, place: usize, skipped: usize| {
        let input = b"=1+1 7\n\"a\tb 6\n<b>|*x* 5\n`a``b 4\na\\|b 3\n\x1b[2J\xff 2\n";
        let table = run(&format!("top --format {format}"), input).ok();
        let name = |line: &str| line.trim_end_matches(" |").split(separator).nth(place).unwrap().to_owned();
        table.lines().skip(skipped).take(6).map(name).collect::<Vec<_>>()
    };
    assert_eq!(
        names("tsv", "\t", 0, 1),
        ["'=1+1", r#"'"a\x09b"#, "<b>|*x*", "`a``b", r"a\|b", r"\x1b[2J\xff"]
    );
    assert_eq!(
        names("markdown", " | ", 4, 2),
        ["`=1+1`", r#"`"a\x09b`"#, r"`<b>\|*x*`", "``` `a``b ```", r"`a\x5c\|b`", r"`\x1b[2J\xff`"]
    );
    assert!(run("top", "\x1b]0x\x07f 1\n").ok().contains(r"\x1b]0x\x07f"));
    assert_eq!(top("", "a\t\"b 1\n")["rows"][0]["frame"], "a\t\"b");
}

/// What `stack-top` shows on a pseudo-terminal of the given width.
#[cfg(unix)]
fn on_terminal(width: u16, columns: &str, input: &str) -> String {
    let mut terminal = crate::terminal::Terminal::new(width, 24);
    let scratch = Scratch::new().with("in", input);
    let mut child = terminal.start(&mut scratch.tool("top in").env("COLUMNS", columns).0);
    terminal.wait_for("\r\n");
    let row = terminal.wait_for("\r\n");
    assert!(child.wait().unwrap().success());
    row
}

#[test]
#[cfg(unix)]
fn fits_a_terminal_or_the_width_given() {
    use unicode_width::UnicodeWidthStr;

    let name = format!("begin_{}_end", "x".repeat(200));
    let input = format!("{name} 1\n");
    for (width, columns, expected) in [(80, "", 80), (200, "", 200), (40, "", 40), (200, "100", 100)] {
        let row = on_terminal(width, columns, &input);
        assert!(row.contains("begin_x") && row.contains("x…x") && row.ends_with("x_end"), "{row}");
        assert_eq!(row.width(), expected, "{row}");
    }
    assert!(on_terminal(300, "", &input).ends_with(&name));
    assert!((78..=80).contains(&on_terminal(80, "", &format!("{} 1\n", "字".repeat(99))).width()));
    let piped = |line, columns| crate::support::tool(line).env("COLUMNS", columns).feed(&input).ok();
    for (line, columns, expected) in
        [("top", "40", 40), ("top --width 50", "40", 50), ("tree --width 60", "", 60)]
    {
        assert_eq!(piped(line, columns).lines().nth(1).unwrap().width(), expected, "{line}");
    }
    assert!(piped("top", "").contains(&name));
    assert!(piped("top --width 0", "40").contains(&name));
}

fn numbered(lines: u32) -> String {
    (1..=lines).map(|line| format!("text {line}\r\n")).collect()
}

#[test]
fn lists_hot_lines_in_context() {
    let scratch = Scratch::new().with("code/src/a.c", numbered(9));
    let expected = "\
/build/x/src/a.c (found as src/a.c)

  total    self  95% interval  weight  line  source
100.00%  75.00%   51.0-100.0%       4     1  text 1
                                          2  text 2
                                        ...
                                          6  text 6
 25.00%  25.00%     4.6-69.9%       1     7  text 7
                                          8  text 8

Total: 4 samples. Intervals and weights are of total.
";
    let input = "t;m:/build/x/src/a.c:1 3\nt;m:/build/x/src/a.c:1;f:/build/x/src/a.c:7 1\n";
    assert_eq!(scratch.tool("top --source code -C 1").feed(input).ok().replace('\\', "/"), expected);
}

/// The text that `--source` finds for line 1 of each recorded file.
fn sources(scratch: &Scratch, files: &[&str]) -> Value {
    let input: String = (0..).zip(files).map(|(rank, file)| format!("f:{file}:1 {}\n", 99 - rank)).collect();
    let top = parsed(scratch.tool("top --source code -C 0 --format json").feed(input));
    let rows = top["rows"].as_array().unwrap();
    assert!(rows.is_sorted_by_key(|row| row["source"].is_null()), "found files come first: {rows:?}");
    files.iter().map(|file| rows.iter().find(|row| row["file"] == *file).unwrap()["source"].clone()).collect()
}

#[test]
fn a_namesake_does_not_pass_for_a_source() {
    let scratch = Scratch::new().with("code/src/cmp.rs", "cmp").with("code/src/main.rs", "main");
    let libraries = [
        "/rustc/59807616/library/core/src/cmp.rs",
        "/home/a/.cargo/registry/src/index/tool-1.0.0/src/main.rs",
        "/opt/other/cmp.rs",
    ];
    assert_eq!(sources(&scratch, &libraries), json!([null, null, null]));
    let moved = ["/opt/other/src/cmp.rs", "/ci/src/cmp.rs", "/ci/src/main.rs"];
    assert_eq!(sources(&scratch, &moved), json!([null, "cmp", "main"]));
    let own = scratch.path("code/src/main.rs");
    assert_eq!(sources(&scratch, &["/opt/other/src/cmp.rs", own.to_str().unwrap()]), json!([null, "main"]));
}

#[test]
fn finds_sources_recorded_elsewhere() {
    let scratch =
        Scratch::new().with("code/a/mod.rs", "A").with("code/lib/b/mod.rs", "B").with("code/lib/c.py", "C");
    let files = ["/ci/a/mod.rs", r"C:\ci\b\mod.rs", "c.py", "../x/../lib/./c.py", "mod.rs", "/usr/c.py"];
    assert_eq!(sources(&scratch, &files), json!(["A", "B", "C", "C", null, null]));
}

#[test]
#[cfg(unix)]
fn reads_no_source_outside_the_folder() {
    let scratch = Scratch::new().with("code/in.c", "inside").with("other/out.c", "outside");
    for (target, link) in [("../other/out.c", "link.c"), ("../other", "folder"), ("in.c", "alias.c")] {
        std::os::unix::fs::symlink(target, scratch.path("code").join(link)).unwrap();
    }
    let absolute = scratch.path("other/out.c");
    let files = [absolute.to_str().unwrap(), "../other/out.c", "link.c", "folder/out.c", "alias.c"];
    assert_eq!(sources(&scratch, &files), json!([null, null, null, null, "inside"]));
}

#[test]
fn says_when_a_source_is_stale_or_there_is_none() {
    let scratch = Scratch::new().with("code/a.c", numbered(2));
    let input = "f:a.c:18446744073709551615;g:a.c:0 1\n";
    let listing =
        scratch.tool("top --source code -C 18446744073709551615").feed(input).warns(&["a.c is shorter"]);
    assert!(listing.contains("18446744073709551615"));
    scratch.tool("top --source code").feed("f 1\n").fails(&["no frame names its source line", "--lines"]);
    scratch.tool("top --source missing").feed(input).fails(&["missing: "]);
    scratch.tool("top --source code --by file").feed(input).fails(&["--by"]);
}

#[test]
fn lists_only_the_files_at_hand_and_sums_the_rest() {
    let scratch = Scratch::new().with("code/a.c", numbered(2));
    let input = "s:/lib/start.c:1;m:a.c:2;w:/lib/write.c:9 6\ns:/lib/start.c:1;m:a.c:2;[kernel] 1\ns:/lib/start.c:1;m:a.c:2 1\n\
                 s:/lib/start.c:1 2\n";
    let expected = "\
a.c

 total    self  95% interval  weight  line  source
80.00%  10.00%    49.0-94.3%       8     2  text 2

Elsewhere: 90.00% self, in code without source lines and 2 files not shown, such as /lib/write.c

Total: 10 samples. Intervals and weights are of total.
";
    // The one row is the user's, though another costs more.
    assert_eq!(scratch.tool("top --source code -C 0 -n 1").feed(input).ok(), expected);
    let all = parsed(scratch.tool("top --source code -C 0 --format json").feed(input));
    assert_eq!(all["rows"].as_array().unwrap().len(), 3);
    let script = Scratch::new().with("a.js", "é".repeat(999));
    let minified = script.tool("top --source .").feed("f:a.js:1 1\n").ok();
    assert!(minified.contains(&format!(" {}…\n", "é".repeat(120))), "{minified}");
    let none = scratch.tool("top --source code").feed("f:b.c:1 2\n").ok();
    assert!(none.starts_with("Elsewhere: 100.00% self, in 1 file not shown: b.c\n"), "{none}");
}

#[test]
fn says_when_a_source_was_edited_since_the_build_or_the_recording() {
    let scratch = Scratch::new().with("code/a.c", numbered(2)).with("app", "");
    let frame = json!({"function": "f", "file": "a.c", "line": 1, "module": scratch.path("app")});
    let scratch = scratch.with("run.jsonl", format!("{}\n", json!({"frames": [frame], "weight": 1})));
    let date = |hours: [u64; 3]| {
        for (file, hour) in ["code/a.c", "app", "run.jsonl"].into_iter().zip(hours) {
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000 + 3600 * hour);
            File::options().write(true).open(scratch.path(file)).unwrap().set_modified(time).unwrap();
        }
    };
    let [top, flame] = ["top", "flame --format html"].map(|tool| format!("{tool} --source code run.jsonl"));
    date([1, 2, 3]);
    assert!(scratch.tool(&top).run().ok().starts_with("a.c\n"));
    scratch.tool(&flame).run().ok();
    // Edited and built again after the recording; and edited, but not built, before it.
    for hours in [[4, 5, 3], [2, 1, 3]] {
        date(hours);
        let warning = ["edited since the program was built or recorded", "moved: a.c"];
        assert!(scratch.tool(&top).run().warns(&warning).starts_with("a.c (edited since"));
        scratch.tool(&flame).run().warns(&warning);
    }
}

#[test]
fn sums_the_trunk_in_one_row_for_people() {
    let input =
        "app;_start;libc;main;work;leaf 594\napp;_start;libc;main;work 396\napp;_start;libc 4\napp;ld 6\n";
    let expected = " total    self  95% interval  weight  frame
99.00%   0.40%    98.2-99.5%     990  app … main (4 rows)
99.00%  39.60%    98.2-99.5%     990  work
";
    assert!(run("top -n 2", input).ok().starts_with(expected), "{}", run("top -n 2", input).ok());
    for options in ["-n 0", "--self", "--format tsv", "--format json"] {
        assert!(run(&format!("top {options}"), input).ok().contains("libc"), "{options}");
    }
    assert!(!run("top", "app;main;work 5\n").ok().contains('…'));
    // The trunk of one file is none of the sum.
    let scratch = Scratch::new().with("x", input).with("y", "app;other 500\n");
    assert!(!scratch.tool("top x y").run().ok().contains('…'));
}

/// `perf script` text with a sample of weight 1 for each header and address.
fn perf_text(samples: &[(&str, &str)]) -> String {
    let sample = |(thread, frame): &(&str, &str)| {
        format!("{thread} 1.0: 1 cpu-clock: \n\t{frame}\n\t9 main (/bin/a)\n\n")
    };
    samples.iter().map(sample).collect()
}

#[test]
fn groups_by_process() {
    let threads = ["pool 7/8", "sh 7/7", "cc1 7/7", "cc1 9/9", "cc1 9/9", "gc 5/6", "io 5/4"];
    let input = perf_text(&threads.map(|thread| (thread, "1 f (/bin/a)")));
    assert_eq!(rows("--by process", &input), ["cc1-7 3 3", "cc1-9 2 2", "process-5 2 2"]);
    assert!(run("tree --by process", &input).ok().contains("cc1-7\n"));
    run("top --by process", "a 1\n").fails(&["needs process ids"]);

    let file = |thread| perf_text(&[(thread, "1 f (/bin/a)")]);
    let scratch =
        Scratch::new().with("x", file("pool 7/8")).with("y", file("app 7/7")).with("z", file("app 3/3"));
    let sum = parsed(scratch.tool("top --by process --format json x y").run());
    assert_eq!((&sum["rows"][0]["frame"], &sum["rows"][0]["total"]), (&json!("app-7"), &json!(2)));
    let compared = scratch.tool("compare --by process --show-same --format tsv y z").run().warns(&[]);
    assert_eq!(Vec::from_iter(compared.lines().skip(1).map(|row| row.split('\t').next().unwrap())), ["app"]);
}

#[test]
#[cfg(unix)]
fn a_trend_follows_a_process_by_its_name() {
    let busy = |thread, second: u32, count| {
        perf_text(&vec![(thread, "1 f (/bin/a)"); count]).replace(" 1.0:", &format!(" {second}.0:"))
    };
    let point =
        |second, app| busy("db 2/2", second, 500) + &busy(app, second, if second < 6 { 200 } else { 900 });
    let scratch = (0..12).fold(Scratch::new(), |scratch, second| {
        scratch.with(
            &format!("run{second:02}"),
            point(second, "app 7/7").replace("7/7", &format!("1{second}/1{second}")),
        )
    });
    let scratch = scratch.with("one", String::from_iter((0..12).map(|second| point(second, "app 7/7"))));
    for (input, name) in [("run*", "\"app\""), ("--every 1s one", "\"app-7\"")] {
        let report = scratch.shell(&format!("stack-trend --by process --format json {input}")).run().ok();
        assert!(report.contains(name), "{report}");
    }
}

#[test]
fn groups_by_address() {
    let frames = ["1a f+0x2 (/bin/a)", "1a f+0x2 (/bin/a)", "1c f+0x4 (/bin/a)", "1a [unknown] (/lib/b.so)"];
    let input = perf_text(&frames.map(|frame| ("app 7/7", frame)));
    assert_eq!(
        rows("--by address", &input),
        ["0x9 main (a) 0 4", "0x1a f (a) 2 2", "0x1a (b.so) 1 1", "0x1c f (a) 1 1"]
    );
    run("top --by address", "a;b 1\n").warns(&["no frame has an address"]);
}

#[test]
fn takes_empty_and_deep_input_and_refuses_bad() {
    assert_eq!(top("", ""), json!({"total": 0, "samples": 0, "rows": []}));
    assert_eq!(top("", "a 0\n")["rows"][0]["total_share"], 0.0);
    assert_eq!(rows("", &("f;".repeat(99_999) + "f 1\n")), ["f 1 1"]);
    assert!(
        run("top", "a;b 18446744073709551615\na;c 18446744073709551615\n")
            .ok()
            .contains("36893488147419103230")
    );
    run("top", "a 1\nb\n").fails(&["<stdin>:2:"]);
    run("top -n many", "a 1\n").fails(&["--limit takes a whole number"]);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn counts_each_stack_once(stacks in prop::collection::vec((prop::collection::vec("[a-e]", 1..8), 0..99u64), 1..20)) {
        let (mut input, mut costs) = (String::new(), BTreeMap::<&str, (u64, u64)>::new());
        for (frames, weight) in &stacks {
            input += &format!("{} {weight}\n", frames.join(";"));
            costs.entry(frames.last().unwrap()).or_default().0 += weight;
            frames.iter().collect::<BTreeSet<_>>().iter().for_each(|frame| costs.entry(frame).or_default().1 += weight);
        }
        let mut found = rows("", &input);
        found.sort();
        let expected: Vec<_> = costs.iter().map(|(frame, (own, total))| format!("{frame} {own} {total}")).collect();
        prop_assert_eq!(found, expected);
    }
}

#[test]
fn bytes_and_instructions_are_no_samples() {
    for (column, total) in [
        ("alloc/bytes", "192 B of alloc"),
        ("alloc_objects/count", "192 alloc_objects"),
        ("Ir/count", "192 Ir"),
    ] {
        let table = run("top", format!("{column}\na 64\nb 128\n")).ok();
        assert!(table.contains(&format!("Total: {total}. No intervals")), "{table}");
    }
}

#[test]
fn microseconds_without_a_unit_are_no_samples() {
    let stacks = |weights: &mut dyn Iterator<Item = u64>| {
        weights.enumerate().map(|(index, weight)| format!("f{index} {weight}\n")).collect::<String>()
    };
    let times = run("top", stacks(&mut (460..480).chain([900_000]))).ok();
    assert!(times.contains("Total: 909390. No intervals"), "{times}");
    let counts = run("top", stacks(&mut (1..21).chain([900_000]))).ok();
    assert!(counts.contains("Total: 900210 samples."), "{counts}");
}

#[test]
fn says_which_rows_stand_for_several_files() {
    let folded = "main (a.py:1);get (cache.py:5) 9\nmain (a.py:2);get (db.py:7) 5\n";
    let table = run("top --by function", folded).warns(&["each stand for several files", "apart: get\n"]);
    assert_eq!(table.matches("get").count(), 1, "{table}");
    let samples = run("to-json --format samples", "get:cache.py:5 9\nget:db.py:7 5\n").ok();
    run("top", samples.replace("spelling", "unknown")).warns(&["apart: get\n"]);
    run("top", folded).ok();
    // Code that is inlined from a header is no namesake.
    let callgrind = "events: Ir\nfl=a.c\nfn=get\n1 5\nfn=put\n2 1\nfi=a.h\n3 1\nfl=b.c\nfn=get\n1 3\n";
    run("top", callgrind).warns(&["apart: get\n"]);
    run("top", "desc: I1 cache: 1\ncmd: a\nevents: Ir\nfl=a.c\nfn=f\n1 5\nfl=a.h\nfn=f\n2 1\nsummary: 6\n")
        .ok();
}

#[test]
fn a_stated_period_gives_the_number_of_samples() {
    let samples = |measure: &str, period: &str, lines: &str| {
        let text = format!("{measure}\n# {measure}: period={period}\n{lines}");
        serde_json::from_slice::<Value>(&run("top --format json", text).bytes()).unwrap()["samples"].as_f64()
    };
    assert_eq!(samples("cpu/nanoseconds", "10000000", "a 30000000\nb 90000000\n"), Some(12.0));
    assert_eq!(samples("time/seconds", "0.01", "a 0.36\nb 0.07\n"), Some(43.0));
    assert_eq!(samples("time/seconds", "0.01", "a 0.365\n"), None);
}
