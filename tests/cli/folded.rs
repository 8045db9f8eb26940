//! The folded format, as every tool reads and writes it.

use crate::support::{Scratch, run};

#[track_caller]
fn reads(input: impl AsRef<[u8]>, expected: &str) {
    assert_eq!(run("sort --seen", input).ok(), expected);
}

#[test]
fn names_are_bytes_kept_as_they_are() {
    let text = b"worker 7 20\n  indented;caf\xe9;a  b 1\n#<Class>;f 3\na;;b 2\nidle 1\n";
    assert_eq!(run("sort --seen", text).bytes(), text);
}

#[test]
fn an_empty_name_is_not_dropped_with_the_inlined_frames() {
    assert_eq!(run("sort --seen --no-inline", "a;;b 1\na;i_[i];b 2\na;;b 4\n").ok(), "a;;b 5\na;b 2\n");
}

#[test]
fn layout_around_the_weight_does_not_matter() {
    reads("a;b; 12\na;b\t1\na;b   2  \r\n\n# note 7\n#\na;b 3", "a;b 18\n");
}

#[test]
fn the_empty_stack_keeps_its_weight() {
    reads(" 12\na 1\n; 3\n", " 15\na 1\n");
}

#[test]
fn sums_are_exact() {
    reads("a 0.1\na 0.2\nb 9007199254740992\nb 1\n", "a 0.3\nb 9007199254740993\n");
    reads("a 1e3\nb 2.5E-1\nc .5\nd 7.\ne 0e999999999999\nf -0\n", "a 1000\nb 0.25\nc 0.5\nd 7\ne 0\nf 0\n");
    reads("a 0.0000000015\nb 0.0000000004\nc 1e-400\n", "a 0.000000002\nb 0\nc 0\n");
    reads(
        "a 18446744073709551615\nb 18446744073709551615\n",
        "a 18446744073709551615\nb 18446744073709551615\n",
    );
}

#[test]
fn bad_weights_are_errors_that_name_the_line_and_cause() {
    for (line, cause) in [
        ("b -2e19", "overflow"),
        ("b NaN", "NaN"),
        ("b 1,5", "comma"),
        ("b 1,000.5", "comma"),
        ("b 18446744073709551616", "overflow"),
        ("b 1e999999999999999999999", "overflow"),
        ("a 18446744073709551615", "overflow"),
        ("b", "no weight"),
        ("b 12ms", "no weight"),
    ] {
        run("sort", format!("a 1\n{line}\n")).fails(&["stack-sort: <stdin>:2: ", cause]);
    }
}

#[test]
fn a_file_whose_every_weight_has_a_comma_is_told_so() {
    run("sort", "a 1,5\nb 2,5\n").fails(&["<stdin>:1: ", "comma"]);
}

#[test]
fn an_excerpt_is_short_and_escaped() {
    let outcome = run("sort", format!("a 1\n\x1b]0;x\x07{}\n", "y".repeat(5000)));
    assert!(outcome.stderr.len() < 300, "{}", outcome.stderr);
    outcome.fails(&[r"\x1b]0;x\x07yyy"]);
}

#[test]
fn lenient_skips_and_counts() {
    let input = format!("a 1\n{}a 2\n", "bad\n".repeat(9));
    for tool in ["sort", "grep a"] {
        let output = run(&format!("{tool} --lenient"), &input).warns(&[":2: no weight", "skipped 9 lines"]);
        assert_eq!(crate::support::total(&output), 3);
    }
}

#[test]
fn empty_input_is_no_error_but_input_without_samples_is() {
    reads("", "");
    reads("\n \r\n", "");
    for tool in ["sort", "grep a"] {
        run(tool, "# just a comment\n").fails(&["no line of it is a stack"]);
        run(&format!("{tool} --lenient"), "Dear reader,\nhello.\n").fails(&["plain text"]);
    }
}

#[test]
fn two_closing_numbers_on_every_line_are_a_diff() {
    reads("a 1 2\nb 0 9\na 3 4\n", "a 4 6\nb 0 9\n");
}

#[test]
fn a_number_that_inner_frames_also_end_in_is_part_of_the_name() {
    reads("f line 1;g line 2 5\nf line 1;g line 2 5\n", "f line 1;g line 2 10\n");
    reads("f line 1 5\nf line 1 5\nf line 1;g line 2 1\n", "f line 1 10\nf line 1;g line 2 1\n");
}

#[test]
fn an_unclear_count_of_columns_is_an_error() {
    let input = "a;b 1 2\n".repeat(20) + "a;c 1\n";
    run("sort", &input).fails(&[":21:", "--columns"]);
    assert_eq!(run("sort --columns 1", &input).ok(), "a;b 1 40\na;c 1\n");
    run("sort", "a 1 2\n".repeat(1000) + "b 1\n").fails(&[":1001:", "--columns"]);
}

#[test]
fn columns_can_be_stated() {
    assert_eq!(run("sort --columns 0", "a;b\na;b\nc 5\n").ok(), "a;b 2\nc 5 1\n");
    reads("# one column\npool 1 30\npool 1 2\n", "# one column\npool 1 32\n");
    reads("n/count t/ns\na 1 2\nn/count t/ns\na 3 4\n", "n/count t/ns\na 4 6\n");
    assert_eq!(
        run("sort --columns 3", "a 1 2 3\n").ok(),
        "column0/count column1/count column2/count\na 1 2 3\n"
    );
}

#[test]
fn joined_files_whose_columns_differ_are_refused() {
    run("sort --lenient", "Warning: x\na/count b/count c/count\nm 1 2 3\n")
        .fails(&[":2:", "changes the columns"]);
    run("sort", "n/count t/ns\na 1 2\nx/count y/bytes\na 3 4\n").fails(&[":3:", "changes the columns"]);
    run("sort", "a 1\nb 2\n# two columns\nf 1;f 3 4\n").fails(&[":3:", "changes the columns"]);
}

#[test]
fn our_output_says_its_columns_only_where_the_guess_would_fail() {
    assert_eq!(
        run("grep pool", "pool 1 30\npool 2 20\nidle 1\n").ok(),
        "# one column\npool 1 30\npool 2 20\n"
    );
    let scratch = Scratch::new().with("a", "f 1;f 2\n").with("b", "x 1\n");
    assert_eq!(scratch.tool("diff a b").run().ok(), "# two columns\nf 1;f 2 0\nx 0 1\n");
    assert_eq!(scratch.tool("diff b b").run().ok(), "x 1 1\n");
}

#[test]
fn stacks_that_reading_would_change_are_written_with_a_guard() {
    reads("a ; 1\nb;; 2\n#; 3\n", "a ; 1\nb;; 2\n#; 3\n");
}

#[test]
fn a_column_is_chosen_by_number_or_name() {
    let input = "n/count t/ns\na 9 1\nb 1 9\nc 0 2\n";
    assert_eq!(run("sort --heavy", input).ok(), "n/count t/ns\nb 1 9\nc 0 2\na 9 1\n");
    assert_eq!(run("sort --heavy --sample-index n", input).ok(), input);
    assert_eq!(run("collapse --sample-index 0", input).ok(), "a 9\nb 1\n");
    assert_eq!(run("collapse --sample-index all", input).ok(), input);
    run("sort --sample-index 2", input).fails(&["n/count, t/ns"]);
    run("sort --weight samples", input).fails(&["no sample counts"]);
}

#[test]
fn files_add_up_if_their_columns_agree() {
    let scratch = Scratch::new().with("a", "x 1\n").with("empty", "").with("diff", "x 1 2\n");
    assert_eq!(scratch.tool("sort a empty - a").feed("x 5\n").ok(), "x 7\n");
    for tool in ["sort", "grep x"] {
        scratch.tool(&format!("{tool} a diff")).run().fails(&["diff: the columns do not agree"]);
    }
}

#[test]
fn a_first_name_that_looks_like_an_encoding_is_guarded() {
    for name in [&b"\xfe\xff"[..], b"\x1f\x8b"] {
        let line = [name, b"n 1\n"].concat();
        let output = run("grep -v main", [b"main 1\n", &line[..]].concat()).bytes();
        assert_eq!(output, [b"# one column\n", &line[..]].concat());
        assert_eq!(run("sort", &output).bytes(), output);
    }
}
