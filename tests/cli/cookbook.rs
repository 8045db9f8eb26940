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
        "bash runtimes",
        "bash jfr",
        "bash bisect",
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

/// The changes are of two fifths of the total either way, so no load on the machine can turn one into the other.
/// A starved job may still get too few runs to pass, and must then say so.
#[test]
#[cfg(all(target_os = "linux", feature = "record"))]
#[ignore = "needs cc, and perf events or ptrace"]
fn the_ci_job_fails_on_a_regression_alone() {
    let job = block("bash ci");
    let scratch = Scratch::new().with("bench.c", include_str!("../data/bench.c"));
    let build_and_compare = |defines: &str, ending: &str| {
        let build = format!("mkdir -p old new; cc bench.c -o old/bench; cc {defines} bench.c -o new/bench");
        scratch.shell(&format!("{build}\n{}{ending}", job.trim_end())).run()
    };
    build_and_compare("-DPARSE=300", "").exits(1, &[]);
    let comment = scratch.read("comment.md");
    assert!(comment.contains("\n1. `parse` (own work): +"), "{comment}");
    build_and_compare("-DRENDER=1 -Dparse=read_request", " || test $? = 3").exits(0, &[]);
    let comment = scratch.read("comment.md");
    assert!(comment.contains("\n**No regression") || comment.contains("\n**Cannot tell"), "{comment}");
}

#[test]
#[cfg(all(target_os = "linux", feature = "record"))]
#[ignore = "needs git, make, cc, and perf events or ptrace"]
fn bisecting_finds_the_commit() {
    let history = r#"git init -q work; cd work; git config user.name test; git config user.email test@example.org
        commit() { cat <(echo "$2") ../bench.c > bench.c; git add bench.c; git commit -qm "$1"; }
        commit first ''; git tag v1.0; make -s bench; mv bench ../good
        commit harmless '#define RENDER 100'
        commit guilty '#define PARSE 400'
        commit last '#define PARSE 401'"#;
    let scratch = Scratch::new().with("bench.c", include_str!("../data/bench.c"));
    // On a starved machine the harmless commit may be skipped, which fails the search but never makes it bad.
    let script = format!(
        "{history}\n{{\n{}}} >&2 || true; git log -1 --format=%s refs/bisect/bad",
        block("bash bisect")
    );
    assert_eq!(scratch.shell(&script).run().warns(&[]), "guilty\n");
}

/// In each language, `parse` becomes many times as costly.
#[test]
#[cfg(all(target_os = "linux", feature = "record", feature = "readers"))]
#[ignore = "needs node, python3, a JDK, and perf events or ptrace"]
fn the_recipes_for_runtimes_name_the_function() {
    let mut scratch = Scratch::new();
    for (side, rounds) in [("old", 1000), ("new", 50_000)] {
        let hash =
            format!("var h = 1; for (var i = 0; i < {rounds}; i++) h = (h * 31 + i) % 65521; return h;");
        let calls = "var sum = 0; for (var i = 0; i < 2000; i++) sum += parse();";
        // JFR needs some time to take any sample.
        let steady = "for (var i = 0; i < 80_000_000; i++) sum = (sum * 31 + i) % 65521;";
        let main = format!(
            "public static void main(String[] words) {{ {calls} {steady} System.out.println(sum); }}"
        );
        let python =
            format!("def parse():\n    for i in range({rounds}): pass\nfor _ in range(200): parse()\n");
        scratch = scratch
            .with(
                &format!("{side}/app.js"),
                format!("function parse() {{ {hash} }}\n{calls} console.log(sum);"),
            )
            .with(
                &format!("{side}/App.java"),
                format!("class App {{\nstatic int parse() {{ {hash} }}\n{main} }}"),
            )
            .with(&format!("{side}/app.py"), python);
    }
    let script =
        format!("javac old/App.java; javac new/App.java\n{}{}", block("bash runtimes"), block("bash jfr"));
    let from_jfr = scratch.shell(&script).run().warns(&[]);
    assert!(from_jfr.contains("App.parse"), "{from_jfr}");
    let names_python =
        scratch.shell("python3 -c 'import sys; print(sys.version_info >= (3, 12))'").run().ok();
    for (file, is_named) in [("node.txt", true), ("java.txt", true), ("python.txt", names_python == "True\n")]
    {
        let report = scratch.read(file);
        assert!(report.contains("\nRegression") && (!is_named || report.contains("parse")), "{report}");
    }
}
