//! The commands in `docs/cookbook.md` run, and print what the page shows.
//!
//! A `sh` block prepares files, a `console` block holds commands and their output, and the `bash`
//! block is the fleet job.

#![cfg(unix)]

use crate::support::{Scratch, project, total};

/// The language and the text of each fenced block.
fn blocks() -> Vec<(String, String)> {
    let page = std::fs::read_to_string(project("docs/cookbook.md")).unwrap();
    let fenced = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(language, text)| (language.to_owned(), text.to_owned())).collect()
}

#[test]
fn recipes_print_what_they_show() {
    let (scratch, mut commands) = (Scratch::new(), 0);
    for (language, text) in blocks() {
        match language.as_str() {
            "sh" => assert_eq!(scratch.shell(&text).run().ok(), ""),
            "console" => {
                for recipe in format!("\n{}", text.trim_end()).split("\n$ ").skip(1) {
                    let (command, shown) = recipe.split_once('\n').unwrap_or((recipe, ""));
                    assert_eq!(scratch.shell(command).run().ok().trim_end(), shown, "{command}");
                    commands += 1;
                }
            }
            other => assert_eq!(other, "bash", "no test runs this block:\n{text}"),
        }
    }
    assert!(commands >= 10);
}

#[test]
#[ignore = "needs GNU parallel"]
fn the_fleet_job_equals_a_single_merge() {
    let job = blocks().into_iter().find(|(language, _)| language == "bash").unwrap().1;
    // The login `:` runs here, without ssh. parallel takes it only once, so each host gets a job of its own.
    let mut scratch = Scratch::new().with("a/hosts", ":\n").with("b/hosts", ":\n");
    for (file, host) in (0..20).zip(["a", "b"].iter().cycle()) {
        let sample =
            format!("app 1 1.000001: {} cycles: \n\t1 f{} (/app)\n\t2 main (/app)\n\n", file + 1, file % 7);
        scratch = scratch.with(&format!("{host}/profiles/{file}.txt"), sample);
    }
    let run =
        |scratch: &Scratch, script: &str| scratch.shell(script).env("PARALLEL_HOME", scratch.path("")).run();
    for host in ["a", "b"] {
        run(&scratch, &format!("cd {host}\n{job}")).warns(&[]);
    }
    let fleet = run(&scratch, "cat */partial.folded | stack-merge --columns 1 | stack-sort --alnum").ok();
    assert_eq!(fleet, run(&scratch, "stack-merge */fleet.folded | stack-sort --alnum").ok());
    assert_eq!(fleet, run(&scratch, "stack-merge */profiles/* | stack-sort --alnum").ok());
    assert_eq!((total(&fleet), fleet.lines().count()), (210, 7));

    let broken = scratch.with("a/profiles/broken", "no weight\n");
    assert_ne!(run(&broken, &format!("cd a; rm fleet.folded\n{job}")).code, Some(0));
    assert!(!broken.path("a/fleet.folded").exists());
}
