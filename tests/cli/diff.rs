//! `stack-diff`.

use crate::support::{Outcome, Scratch};

fn diff(flags: &str, before: &str, after: &str) -> Outcome {
    Scratch::new().with("before", before).tool(&format!("diff {flags} before -")).feed(after)
}

#[test]
fn prints_the_union_in_a_stable_order() {
    assert_eq!(diff("", "b 1\na 2\nb 0.5\n", "c 3\na 2\n").ok(), "b 1.5 0\na 2 2\nc 0 3\n");
    assert_eq!(diff("--changed", "b 1\na 2\n", "c 3\na 2\n").ok(), "b 1 0\nc 0 3\n");
    assert_eq!(diff("", "", "a 1\n").ok(), "a 0 1\n");
}

#[test]
fn normalizing_keeps_whole_weights_whole_and_loses_none() {
    assert_eq!(diff("-n", "a 1\nb 1\nc 1\nd 3\n", "d 4\n").ok(), "a 1 0\nb 1 0\nc 0 0\nd 2 4\n");
    assert_eq!(diff("-n", "a 1\nb 2\n", "a 0.1\n").ok(), "a 0.033333333 0.1\nb 0.066666667 0\n");
    assert_eq!(diff("-n", "a 0\n", "a 2\n").warns(&["nothing to scale"]), "a 0 2\n");
}

#[test]
fn normalizing_is_exact_for_the_largest_weights() {
    let output =
        diff("-n", "a 18446744073709551615\nb 18446744073709551615\n", "a 18446744073709551615\n").ok();
    assert_eq!(output, "a 9223372036854775808 18446744073709551615\nb 9223372036854775807 0\n");
}

#[test]
fn stripping_hex_merges_stacks() {
    assert_eq!(
        diff("-s", "f;0x1a 1\nf;0xFF 1\n0xygen 1\n", "f;0xbeef 2\n").ok(),
        "f;0x... 2 2\n0xygen 1 0\n"
    );
}

#[test]
fn warns_when_the_sides_measure_different_things() {
    let output = diff("", "cpu/ns\na 1\n", "heap/bytes\na 2\n").warns(&["cpu/ns and heap/bytes"]);
    assert_eq!(output, "a 1 2\n");
}

#[test]
fn needs_two_distinct_inputs() {
    let scratch = Scratch::new().with("a", "a 1\n");
    scratch.tool("diff a").run().fails(&["two profiles", "usage"]);
    scratch.tool("diff - -").feed("a 1\n").fails(&["standard input"]);
    scratch.tool("diff a missing").run().fails(&["missing: "]);
}

#[test]
fn lines_up_the_functions_of_two_builds() {
    let scratch = Scratch::new()
        .with("x", "m;f.isra.0 5\nm;(anonymous):a.js:3 7\nm;(anonymous):a.js:6 30\n")
        .with("y", "m;f.isra.1 6\nm;(anonymous):a.js:6 8\nm;(anonymous):a.js:9 31\n");
    let stripped = scratch.tool("diff --strip build-details --strip lines x y").run().ok();
    assert_eq!(stripped, "m;f 5 6\nm;(anonymous) 37 39\n");
    let tidied = scratch.tool("diff --tidy x y").run().ok();
    assert_eq!(tidied, "m;f 5 6\nm;(anonymous):a.js:6 7 8\nm;(anonymous):a.js:9 30 31\n");
}

#[test]
fn sides_that_measure_different_things_get_a_warning() {
    let scratch = Scratch::new().with("x", "cpu/nanoseconds\nf 1\n").with("y", "alloc/bytes\nf 2\n");
    for line in ["diff x y", "diff --tidy x y"] {
        assert_eq!(scratch.tool(line).run().warns(&["measure different things"]), "f 1 2\n");
    }
}
