//! The commands in `docs/cookbook.md` run, and print what the page shows.
//!
//! A `sh` block prepares files, a `console` block holds commands and their output, and a `bash`
//! block is a script. A second word after the language marks a block that needs another program.

#![cfg(unix)]

use crate::support::{Scratch, project};

/// The language and the text of each fenced block.
fn blocks() -> Vec<(String, String)> {
    let page = std::fs::read_to_string(project("docs/cookbook.md")).unwrap();
    let fenced = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(language, text)| (language.to_owned(), text.to_owned())).collect()
}

/// The text of the block that opens with these words.
pub fn block(opening: &str) -> String {
    blocks().into_iter().find(|(language, _)| language == opening).unwrap().1
}

/// Runs the `sh` blocks, and checks those that open with `console`. Returns how many commands those hold.
fn check_recipes(console: &str) -> usize {
    let scratch = Scratch::new();
    let mut commands = 0;
    for (language, text) in blocks() {
        if language == "sh" {
            assert_eq!(scratch.shell(&text).run().ok(), "");
        } else if language == console {
            for recipe in format!("\n{}", text.trim_end()).split("\n$ ").skip(1) {
                let (command, shown) = recipe.split_once('\n').unwrap_or((recipe, ""));
                assert_eq!(scratch.shell(command).run().ok().trim_end(), shown, "{command}");
                commands += 1;
            }
        }
    }
    commands
}

#[test]
fn every_block_has_a_test() {
    let tested = [
        "sh",
        "console",
        "console duckdb",
        "bash perf",
        "bash esbuild",
        "bash ci",
        "bash fleet",
        "bash fleet-rest",
    ];
    for (language, text) in blocks() {
        assert!(tested.contains(&language.as_str()), "no test runs this block:\n{text}");
    }
}

#[test]
fn recipes_print_what_they_show() {
    assert!(check_recipes("console") >= 10);
}

#[test]
#[ignore = "needs duckdb"]
fn sql_recipes_print_what_they_show() {
    assert!(check_recipes("console duckdb") >= 4);
}

#[cfg(all(target_os = "linux", feature = "record", feature = "pprof"))]
#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn the_recording_recipes_find_the_hot_function() {
    let script = format!(
        "cc -g -DSECONDS=3 \"$SOURCE\" -o app\n{}wait; grep -q inner profile.svg; stack-grep -q inner app.pb.gz",
        block("bash perf")
    );
    let scratch = Scratch::new();
    let table = scratch.shell(&script).env("SOURCE", project("tests/data/record/spin.c")).run().warns(&[]);
    assert!(table.contains("inner"), "{table}");
}

#[test]
#[cfg(all(target_os = "linux", feature = "perf-data"))]
#[ignore = "needs perf and cc"]
fn the_ci_job_fails_on_a_regression_alone() {
    let job = block("bash ci");
    let scratch = Scratch::new().with("bench.c", include_str!("../data/bench.c"));
    let build_and_compare = |defines: &str| {
        let cc = "cc -O0 -fno-omit-frame-pointer bench.c";
        let build = format!("mkdir -p old new; {cc} -o old/bench; {cc} {defines} -o new/bench");
        scratch.shell(&format!("{build}\n{job}")).run()
    };
    build_and_compare("-DPARSE=300").exits(1, &[]);
    let comment = scratch.read("comment.md");
    assert!(comment.contains("\n1. `parse` (own work): +"), "{comment}");
    build_and_compare("-DRENDER=1 -Dparse=read_request").exits(0, &[]);
    assert!(scratch.read("comment.md").starts_with("**No regression.**"));
}
