//! Negative weights, in every tool.

use crate::support::{Scratch, run};

const NET: &str = "a;grow 6\na;free -3\na;grow -1\nb -2\n";

#[test]
fn filters_keep_the_sign() {
    assert_eq!(run("sort --heavy", NET).ok(), "a;grow 5\na;free -3\nb -2\n");
    assert_eq!(run("merge", "a -0.25\na 1e-1\nb -0\n").ok(), "a -0.15\nb 0\n");
    assert_eq!(run("edit --scale 0.5", "a -3\n").ok(), "a -1.5\n");
    assert_eq!(run("merge --side-by-side -", "a -3\n").ok(), "stdin/count\na -3\n");
    run("edit --scale=-1", "a 1\n").fails(&["a number of 0 or more"]);
    run("merge", "a -18446744073709551615\na -1\n").fails(&[":2:", "overflow"]);
}

#[test]
fn shares_are_of_the_summed_magnitudes() {
    assert_eq!(run("grep -c free", "a;grow 5\na;free -3\nb -2\n").ok(), "-3 0 30.00%\n");
    let rows =
        "frame\tself\ttotal\tself_share\ttotal_share\ngrow\t5\t5\t0.5\t0.5\nfree\t-3\t-3\t-0.3\t-0.3\n";
    assert_eq!(run("top -n 2 --format tsv", NET).ok(), rows);
    assert!(run("top", NET).ok().contains("Total: 0, net. Shares are of the summed magnitudes, 10."));
}

#[test]
fn a_tree_shows_gain_and_loss_apart() {
    let tree = run("tree", NET).ok();
    let share_and_name = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        format!("{} {}", words[0], words[words.len() - 1])
    };
    let rows: Vec<String> = tree.lines().skip(1).map(share_and_name).collect();
    let expected = [
        "-50.00% [freed]",
        "-30.00% a",
        "-30.00% free",
        "-20.00% b",
        "50.00% [grew]",
        "50.00% a",
        "50.00% grow",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn exports_keep_the_sign_or_say_that_they_cannot() {
    let mut keeping = vec!["to-json", "to-json --format columns", "to-json --format samples"];
    keeping.extend(cfg!(feature = "pprof").then_some("to-pprof"));
    for export in keeping {
        let folded = run("collapse", run(export, NET).bytes()).bytes();
        assert_eq!(run("sort --alnum", folded).ok(), "a;free -3\na;grow 5\nb -2\n", "{export}");
    }
    for export in ["to-callgrind", "to-json --format tree", "to-json --format speedscope"] {
        run(export, NET).fails(&["cannot hold negative weights"]);
    }
}

#[test]
fn a_picture_shows_gain_and_loss_apart() {
    for flags in ["", "--reverse"] {
        let svg = run(&format!("flame {flags}"), "a;grow 6\na;free -2\n").ok();
        let title = |name: &str| svg.split("<title>").find(|title| title.starts_with(name)).unwrap();
        assert!(title("[freed]").lines().take(3).any(|line| line.contains("25.00%")), "{}", title("[freed]"));
        assert!(title("[grew]").lines().take(3).any(|line| line.contains("75.00%")), "{}", title("[grew]"));
    }
    run("flame", "a 1 -1\n").fails(&["cannot hold negative weights"]);
}

#[test]
fn net_weights_are_compared_unscaled_and_by_their_magnitudes() {
    let scratch = Scratch::new()
        .with("x", "a;leak 2000\na;free -6000\na;back -2000\n")
        .with("y", "a;leak 12000\na;free -6000\na;drop -2000\n");
    let report = scratch.tool("compare --gate --format json x y").run().exits(1, &[]);
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["yardstick"], "absolute");
    let row = |row: &serde_json::Value| {
        let fields = ["frame", "verdict", "before_self_share", "after_self_share"];
        fields.map(|key| row[key].to_string().replace('"', "")).join(" ")
    };
    let rows = Vec::from_iter(report["rows"].as_array().unwrap().iter().map(row));
    assert_eq!(rows, ["leak up 0.2 0.6", "back up -0.2 0.0", "drop down 0.0 -0.1"]);
    assert_eq!(report["causes"][0]["frame"], "leak");
    assert_eq!(report["causes"][0]["share"], 1.0);
}

#[test]
fn a_net_near_zero_does_not_make_a_trifle_a_regression() {
    let run = |grown: u32| format!("inuse/bytes\na;grow {grown}\na;free -1000000\n");
    let scratch = Scratch::new().with("x", run(1_000_010)).with("y", run(1_000_500));
    scratch.tool("compare --gate x y").run().exits(0, &[]);
}
