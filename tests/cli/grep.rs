//! `stack-grep`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{Scratch, run, tool};

const INPUT: &str = "main;domain;f 1\nmain;g 2\nx;main 4\n 8\n";

/// The weights of the lines kept, which add up to a different number for each set of lines.
fn kept(arguments: &str) -> u128 {
    // Enough copies for the quicker way of matching, which starts late, to take over.
    const COPIES: usize = 100;
    let outcome = run(&format!("grep {arguments}"), INPUT.repeat(COPIES));
    let code = i32::from(outcome.stdout.is_empty());
    let total = crate::support::total(&outcome.exits(code, &[]));
    assert!(total.is_multiple_of(COPIES as u128), "{arguments}");
    total / COPIES as u128
}

#[test]
fn patterns_see_one_frame_at_a_time() {
    for (arguments, expected) in [
        ("main", 7),
        ("^main$", 7),
        (r"\Ag\z", 2),
        ("(?-m)^g$", 2),
        ("^dom", 1),
        ("main.*f", 0),
        ("n[^x]+f", 0),
        ("4", 0),
        ("-v dom", 14),
        ("-i DOMAIN", 1),
        ("-x omain", 0),
        ("-Ex f|g", 3),
        ("-F .", 0),
        ("-e ^f -e ^x", 5),
        ("--match-all -e main -e ^g$", 2),
        ("--leaf main", 4),
        ("--root main", 3),
        ("--root --leaf ^[xg]", 6),
        ("--stack main;g", 2),
        ("--stack ^main.*f$", 1),
        ("--stack ^$", 8),
        ("-v .", 8),
    ] {
        assert_eq!(kept(arguments), expected, "{arguments}");
    }
}

#[test]
fn a_semicolon_that_cannot_match_is_explained() {
    run("grep main;g", INPUT).exits(1, &["--stack"]);
}

#[test]
fn patterns_come_from_a_file() {
    let scratch = Scratch::new().with("list", "\u{feff}^f$\r\n\r\n^x$\r\n").with("none", "");
    assert_eq!(scratch.tool("grep -f list").feed(INPUT).ok(), "main;domain;f 1\nx;main 4\n");
    assert_eq!(scratch.tool("grep -f none").feed(INPUT).exits(1, &[]), "");
    scratch.tool("grep -f -").feed("main\n").fails(&["only one of the inputs can be standard input"]);
}

#[test]
fn trims_to_the_outermost_and_innermost_match() {
    let input = "a;r;b;r;c 1\n";
    assert_eq!(run("grep -x r --trim-callers", input).ok(), "r;b;r;c 1\n");
    assert_eq!(run("grep r --trim-callees", input).ok(), "a;r;b;r 1\n");
    assert_eq!(run("grep --stack ;b;r; --trim-callers --trim-callees", input).ok(), "b;r 1\n");
}

#[test]
fn counts_weight() {
    assert_eq!(run("grep -c --leaf ^[fg]", INPUT).ok(), "3 15 20.00%\n");
    assert_eq!(run("grep -c nothing", INPUT).exits(1, &[]), "0 15 0.00%\n");
}

#[test]
fn quiet_stops_at_the_first_match() {
    assert_eq!(run("grep -q a", "a 1\n".repeat(200) + "broken\n").ok(), "");
    run("grep -q z", "a 1\nbroken\n").fails(&[":2:"]);
}

#[test]
fn colours_only_when_asked() {
    assert_eq!(run("grep --color=always om", INPUT).ok(), "main;d\x1b[1;31mom\x1b[0main;f 1\n");
    assert_eq!(run("grep --color om", INPUT).ok(), "main;domain;f 1\n");
    assert_eq!(run("grep --color always f", "\x07f 1\n").ok(), "\\x07\x1b[1;31mf\x1b[0m 1\n");
}

#[test]
fn carries_columns_and_their_header() {
    assert_eq!(run("grep b", "n/count t/ns\na 1 2\nb 3 4\n").ok(), "n/count t/ns\nb 3 4\n");
    assert_eq!(run("grep count", "n/count t/ns\na 1 2\n").exits(1, &[]), "");
}

#[test]
fn a_bad_pattern_is_trouble() {
    run("grep a(", INPUT).fails(&["bad pattern", "unclosed group"]);
    run("grep a)(b", INPUT).fails(&["bad pattern"]);
    run("grep *a", INPUT).fails(&["bad pattern"]);
    run("grep", INPUT).fails(&["no pattern"]);
}

#[test]
fn line_buffered_answers_before_the_input_ends() {
    let mut child =
        tool("grep --line-buffered a").0.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    for line in ["a 1\n", "b;a 2\n"] {
        input.write_all(line.as_bytes()).unwrap();
        let mut answer = String::new();
        output.read_line(&mut answer).unwrap();
        assert_eq!(answer, line);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_literal_in_a_weight_or_comment_hides_no_later_match() {
    let input = "a 77\n# 77\nb;x77 2\nc 1\n77 4\nd 77\n";
    assert_eq!(run("grep 77", input).ok(), "b;x77 2\n77 4\n");
    assert_eq!(run("grep -c 77", input).ok(), "6 161 3.73%\n");
}
