//! `stackutils install`, and what it installs.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{Run, Scratch, project};

#[test]
fn links_run_their_tool_and_installing_is_safe_to_repeat() {
    let scratch = Scratch::new();
    for _ in 0..2 {
        scratch.tool("install links").run().warns(&["links in links"]);
    }
    assert_eq!(Run(Command::new(scratch.path("links/stack-sort"))).feed("a 1\na 2\n").ok(), "a 3\n");
}

#[test]
fn links_go_beside_the_binary_by_default() {
    let script = "mkdir here; cp \"$(command -v stackutils)\" here; here/stackutils install; mv here there; there/stack-sort";
    assert_eq!(Scratch::new().shell(script).feed("a 1\n").warns(&[]), "a 1\n");
}

#[test]
fn only_our_own_links_are_replaced() {
    let scratch = Scratch::new().with("bin/stack-sort", "mine");
    symlink("/bin/true", scratch.path("bin/stack-diff")).unwrap();
    symlink("/moved/stackutils", scratch.path("bin/stack-grep")).unwrap();
    scratch.tool("install bin").run().fails(&["stack-sort, stack-diff"]);
    assert_eq!(scratch.read("bin/stack-sort"), "mine");
    assert_eq!(fs::read_link(scratch.path("bin/stack-diff")).unwrap().to_str(), Some("/bin/true"));
    assert!(scratch.path("bin/stack-grep").exists());
}

#[test]
#[ignore = "needs mandoc and shellcheck"]
fn man_pages_and_bash_completions_are_lint_free() {
    let script = r#"cd "$PROJECT"; mandoc -Tlint man/*.1; shellcheck completions/bash/*"#;
    assert_eq!(Scratch::new().shell(script).env("PROJECT", project("")).run().ok(), "");
}

/// Lines typed before Tab, and what completes their last word.
const TYPED: [(&str, &str); 4] = [
    ("stack-sort --hea", "--heavy"),
    ("stack-to-json --format spee", "speedscope"),
    ("stackutils collapse-p", "collapse-perf"),
    ("stackutils grep --trim-caller", "--trim-callers"),
];

fn completes(script: &str) {
    for (typed, expected) in TYPED {
        let scratch = Scratch::new();
        let output =
            scratch.shell(script).env("TYPED", typed).env("DIR", project("completions")).run().warns(&[]);
        assert!(output.contains(expected), "{typed}: {output}");
    }
}

#[test]
#[ignore = "needs bash 4"]
fn bash_completes() {
    completes(
        r#"read -ra COMP_WORDS <<< "$TYPED"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); set +e
        source "$DIR/bash/${COMP_WORDS[0]}"; "_${COMP_WORDS[0]//-/_}"; echo "${COMPREPLY[@]}""#,
    );
}

#[test]
#[ignore = "needs fish"]
fn fish_completes() {
    completes(r#"HOME=$PWD fish -c 'set -p fish_complete_path $DIR/fish; complete -C $TYPED'"#);
}

#[test]
#[ignore = "needs zsh"]
fn zsh_completes() {
    completes(
        r#"HOME=$PWD timeout 60 zsh -fc '
        zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell "bindkey -e; fpath=(\$DIR/zsh \$fpath); autoload compinit; compinit -u; print SET\$?UP"
        zpty -r shell seen "*SET0UP*"
        zpty -w shell "$TYPED$(print -n "\t\C-a")print -r -- LINE\$? $(print -n "\C-e") END\$?"
        zpty -r shell seen "*LINE0*END0*"; print -r -- ${seen##*LINE0}'"#,
    );
}
