//! `stack-tree`.

use crate::support::run;

const PROFILE: &str = "main;cold 1\nmain;hot;leaf 600\nmain;hot 197\nmain;rare;leaf 2\nidle 200\n";

/// Each row without its bar, and with single blanks.
fn rows(options: &str, input: &str) -> Vec<String> {
    let row =
        |line: &str| line.split_whitespace().filter(|word| word.is_ascii()).collect::<Vec<_>>().join(" ");
    run(&format!("tree {options}"), input).ok().lines().skip(1).map(row).collect()
}

#[test]
fn prints_heaviest_first_and_sums_the_rest() {
    let expected = " total    self  weight           frame
80.00%   0.00%     800  ██████▍  main
79.70%  19.70%     797  ██████▍    hot
60.00%  60.00%     600  ████▊        leaf
 0.30%   0.10%       3             (2 more)
20.00%  20.00%     200  █▋       idle
";
    assert_eq!(run("tree", PROFILE).ok(), expected);
}

#[test]
fn limits_share_and_depth() {
    assert_eq!(rows("--min-share 0", PROFILE).len(), 7);
    assert_eq!(
        rows("--min-share 80%", PROFILE),
        ["80.00% 0.00% 800 main", "80.00% 19.80% 800 (3 more)", "20.00% 20.00% 200 (1 more)"]
    );
    assert_eq!(rows("--max-depth 1", PROFILE), ["80.00% 0.00% 800 main", "20.00% 20.00% 200 idle"]);
    assert_eq!(rows("--min-share 7", "a 93\nb 7\n")[1], "7.00% 7.00% 7 b");
}

#[test]
fn inverted_only_the_leaves_have_weight_of_their_own() {
    assert_eq!(
        rows("--invert", "a;x 3\nb;x 1\n"),
        ["100.00% 100.00% 4 x", "75.00% 0.00% 3 a", "25.00% 0.00% 1 b"]
    );
}

#[test]
fn shows_the_empty_stack() {
    assert_eq!(rows("", " 3\na 1\n"), ["75.00% 75.00% 3 (no frame)", "25.00% 25.00% 1 a"]);
    assert!(rows("", "").is_empty());
}

#[test]
fn indentation_stops_growing() {
    let tree = run("tree", "f;".repeat(99_999) + "f 1\n").ok();
    let lines: Vec<&str> = tree.lines().collect();
    assert!(
        lines[17].ends_with("  f")
            && lines[18].ends_with("  [18] f")
            && lines[100_000].ends_with("  [100000] f")
    );
    assert_eq!(lines[18].find('['), lines[100_000].find('['));
}

#[test]
fn around_counts_each_stack_once() {
    let input = "m;r;r;r;x 4\nm;r;g;r;g;r 3\nn;r;x 2\nm;other 1\n";
    let expected = [
        "70.00% 7 caller m",
        "30.00% 3 caller g",
        "20.00% 2 caller n",
        "90.00% 9 total r",
        "30.00% 3 self",
        "40.00% 4 recursion",
        "60.00% 6 callee x",
        "30.00% 3 callee g",
    ];
    assert_eq!(rows("--around ^r$", input), expected);
    let two = ["90.00% 9 total r", "70.00% 7 caller m", "80.00% 8 total m"];
    assert_eq!(
        rows("--around ^[mr]$ --min-share 70", input),
        [two[1], two[0], "", two[2], "70.00% 7 callee r"]
    );
}

#[test]
fn refuses_what_makes_no_sense() {
    assert_eq!(run("tree --around nothing", PROFILE).exits(1, &["no frame matches"]), "");
    run("tree --around (", PROFILE).fails(&["bad pattern"]);
    run("tree --around a --invert", PROFILE).fails(&["--invert"]);
    run("tree --max-depth 0", PROFILE).fails(&["above 0"]);
    for share in ["-1", "101", "nan", "much"] {
        run(&format!("tree --min-share {share}"), PROFILE).fails(&["--min-share takes a percentage"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn more_rows_than_memory_holds_are_refused() {
    let scratch = crate::support::Scratch::new().with("deep", "a;".repeat(3_000_000) + "a 1\n");
    scratch.shell("ulimit -v 200000; stack-tree -j1 deep").run().fails(&["not enough memory", "--max-depth"]);
}
