//! The ways in which other programs spell the frames of folded text.

use crate::support::{Scratch, run, tool};

/// `function self total` for each function, by name.
fn functions(folded: &str) -> Vec<String> {
    let line = "top --by function -n 0 --format tsv";
    let table = run(line, folded).warns(&[]);
    assert_eq!(tool(line).arg("-j3").env("STACKUTILS_BLOCK_SIZE", "16").feed(folded).warns(&[]), table);
    let mut rows: Vec<String> =
        table.lines().skip(1).map(|row| row.split('\t').take(3).collect::<Vec<_>>().join(" ")).collect();
    rows.sort();
    rows
}

#[test]
fn all_names_decide_whether_the_file_comes_first() {
    let doubtful = "tool:main:3 1\n".repeat(6000);
    let austin = format!("{doubtful}tool:main:4;C:\\app\\a.py:f:7 2\n<frozen os>:walk:9 3\n");
    assert_eq!(functions(&austin), ["f 2 2", "main 6000 6002", "walk 3 3"]);
    let ours = format!("{doubtful}tool:main:4;f:a.py:7 2\n");
    assert_eq!(functions(&ours), ["f 2 2", "tool 6000 6002"]);
}

#[test]
fn a_method_may_have_a_line_and_no_file() {
    let folded = "a/T.run:8_[0];a/C.add:20_[j] 3\na/T.run:9_[0];a/C.add:22_[j];memcpy 4\n";
    assert_eq!(functions(folded), ["a/C.add_[j] 3 7", "a/T.run 0 7", "memcpy 4 4"]);
    assert_eq!(functions("db.example.com:5432;a.c:7 3\n"), ["a.c:7 3 3", "db.example.com:5432 0 3"]);
}

#[test]
fn ids_of_threads_and_processes_are_no_functions() {
    for root in ["P@;T0:@", "ThreadId(@)-main", "[pool tid=@]", "process @:\"app\";thread (@)"] {
        let profile = |id| format!("{root} 401\n{root};/a.py:f:1 600\n").replace('@', id);
        let scratch = Scratch::new().with("x", profile("41")).with("y", profile("77"));
        assert!(scratch.tool("compare --gate x y").run().ok().contains("No real change"), "{root}");
    }
}

#[test]
fn a_stated_interval_tells_the_sampling_error() {
    let profile = |interval: u32, f: u32| {
        format!("# austin: 3.7.0\n# interval: {interval}\n# mode: cpu\n\n/a.py:f:1 {f}\n/a.py:g:2 100003\n")
    };
    for (interval, status) in [(100, 1), (20_000, 3)] {
        let scratch =
            Scratch::new().with("x", profile(interval, 40_000)).with("y", profile(interval, 120_000));
        scratch.tool("compare --gate x y").run().exits(status, &[]);
    }
}

#[test]
fn a_blank_after_every_separator_belongs_to_it() {
    let spaced = "ThreadId(1)-main 5\nThreadId(1)-main; a::f:a.rs:1; a::g 7\n";
    assert_eq!(run("grep ^a::g", spaced).ok(), "ThreadId(1)-main;a::f:a.rs:1;a::g 7\n");
    assert_eq!(run("merge", "x; a; b 1\nx; a 2\n").ok(), "x;a;b 1\nx;a 2\n");
    for kept in ["a; b 1\n", "x; a; b; c 1\nx;a 2\n"] {
        assert_eq!(run("merge", kept).ok(), kept);
    }
}
