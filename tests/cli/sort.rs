//! `stack-sort`.

use crate::support::run;

const INPUT: &str = "a;b 1\nc 5\na;d 3\na 2\n";

#[test]
fn each_order() {
    for (flags, expected) in [
        ("", "a;b 1\na;d 3\na 2\nc 5\n"),
        ("--time", "a;b 1\na;d 3\na 2\nc 5\n"),
        ("--heavy", "a;d 3\na 2\na;b 1\nc 5\n"),
        ("--alnum", "a 2\na;b 1\na;d 3\nc 5\n"),
        ("--seen", INPUT),
        ("--by-weight", "c 5\na;d 3\na 2\na;b 1\n"),
        ("--alnum -r", "c 5\na;d 3\na;b 1\na 2\n"),
        ("--heavy --seen", INPUT),
    ] {
        assert_eq!(run(&format!("sort {flags}"), INPUT).ok(), expected, "{flags}");
    }
}

#[test]
fn names_compare_frame_by_frame() {
    // As whole lines, `a b` and `a.b` would come between `a` and its child.
    assert_eq!(run("sort --alnum", "a.b 1\na;z 1\na b 1\na 1\n").ok(), "a 1\na;z 1\na b 1\na.b 1\n");
}

#[test]
fn ties_go_by_first_appearance_or_by_name() {
    let input = "z 1\nm;b 1\nm;a 1\na 1\n";
    assert_eq!(run("sort --heavy", input).ok(), "m;b 1\nm;a 1\nz 1\na 1\n");
    assert_eq!(run("sort --heavy --ties name", input).ok(), "m;a 1\nm;b 1\na 1\nz 1\n");
    assert_eq!(run("sort --by-weight", input).ok(), input);
    assert_eq!(run("sort --by-weight --ties name", input).ok(), "a 1\nm;a 1\nm;b 1\nz 1\n");
}

#[test]
fn a_subtree_may_weigh_more_than_any_stack() {
    let input = "b 18446744073709551615\na;x 18446744073709551614\na;y 2\n";
    assert_eq!(run("sort --heavy", input).ok(), "a;x 18446744073709551614\na;y 2\nb 18446744073709551615\n");
}

#[test]
fn depth_has_no_limit() {
    let deep = "f;".repeat(100_000);
    assert_eq!(
        run("sort --heavy", format!("{deep}a 1\n{deep}b 2\n")).ok(),
        format!("{deep}b 2\n{deep}a 1\n")
    );
}

#[test]
fn frames_that_open_like_their_neighbours_stay_apart() {
    let input = "a;bc;d 1\na;bc 2\na;b;d 3\na;b;b;b;bb;b 4\na;b;b;b;b 5\na;;;;x 6\na;bcd 7\n";
    assert_eq!(run("sort --seen", input).ok(), input);
    let own = "a;;;;x 6\na;b;b;b;b 5\na;b;b;b;bb;b 4\na;b;d 3\na;bc 2\na;bc;d 1\na;bcd 7\n";
    assert_eq!(run("sort --alnum", input).ok(), own);
}
