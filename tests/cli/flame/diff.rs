//! The still picture of a diff.

use super::reader::{Picture, carried_lines, draw, payload};
use crate::support::{Scratch, run};

const DIFF: &str = "main;keep 50 100\nmain;work;slow 20 70\nmain;work;fast 20 30\nmain;old;inner 10 0\n";

#[test]
fn a_diff_shows_before_after_and_change() {
    let picture = draw("", DIFF);
    assert_eq!(
        picture.outline("main"),
        "all 0+200, main 0+200, keep 0+100, work 100+100, fast 100+30, slow 130+70"
    );
    assert_eq!(picture.texts("header")[1], "100 samples before, 200 after (+100.00%)");
    assert_eq!(picture.texts("legend"), ["−15.00", "+15.00 points of share, children included"]);
    assert_eq!(
        picture.frame("fast").caption,
        "fast (30 samples, 15.00%)\nbefore: 20 samples, 20.00%\nafter: 30 samples, 15.00%\n\
         change: +10 samples, +50.00%\nshare: −5.00 points\nself: 20 → 30 samples, −5.00 points"
    );
}

#[test]
fn colour_is_the_change_of_share() {
    let paints = |flags| {
        let picture = draw(flags, DIFF);
        ["keep", "work", "slow", "fast"].map(|name| picture.frame(name).paint)
    };
    assert_eq!(paints(""), ["same", "red4", "red6", "blue2"]);
    assert_eq!(paints("--diff-color self"), ["same", "same", "red6", "blue2"]);
    assert_eq!(paints("--negate"), ["same", "blue4", "blue6", "red2"]);
    assert!(draw("", "a 1 7\nb 3 21\nc 7 49\n").frames("main").iter().all(|frame| frame.paint == "same"));
}

#[test]
fn vanished_stacks_have_a_panel() {
    let picture = draw("", format!("{DIFF}main;keep;fast 5 0\nmain;work 3 0\n"));
    let outline = "all 0+18, main 0+18, keep 0+5, fast 0+5, old 5+10, inner 5+10, work 15+3";
    assert_eq!(picture.outline("vanished"), outline);
    let gone = picture.frames("vanished").into_iter().filter(|frame| frame.paint != "caller");
    assert_eq!(gone.map(|frame| frame.name).collect::<Vec<_>>(), ["fast", "old", "inner"]);
    assert_eq!(
        picture.texts("vanished")[..4],
        ["Vanished", "18 samples, 16.67% of before", "10 in old", "vanished"]
    );

    let unchanged = draw("", "a 1 2\n");
    assert!(unchanged.frames("vanished").is_empty());
    assert!(unchanged.texts("header")[1].ends_with("no stack vanished"));
}

#[test]
fn base_is_the_same_as_a_diff() {
    let scratch = Scratch::new().with("old", "m;a 3\nm;b 1\n").with("new", "m;a 2\nm;c 5\n").with("none", "");
    let diff = scratch.tool("diff old new").run().ok();
    // The payloads differ in what they know of the columns.
    let shown = |line: &str, input: &str| {
        let picture = scratch.tool(&format!("flame --title T {line}")).feed(input).ok();
        (carried_lines(&payload(&picture)), picture.split_once("<script").unwrap().0.to_owned())
    };
    assert_eq!(shown("--base old new", ""), shown("", &diff));
    assert_eq!(shown("", &format!("before/count after/count\n{diff}")), shown("", &diff));
    assert_eq!(shown("--sample-index 0", &diff), shown("old", ""));

    let all_gone = Picture(scratch.tool("flame --base old none").run().ok());
    assert_eq!(all_gone.texts("main"), ["After", "No samples after: there is nothing to draw."]);
    assert_eq!(all_gone.frames("vanished")[0].width, 4);
    assert_eq!(Picture(scratch.tool("flame --base none new").run().ok()).frame("m").paint, "red6");
}

#[test]
fn a_diff_in_input_order_is_merged_so_that_nothing_seems_to_vanish() {
    let picture = Picture(run("flame --flamechart", "b 5 0\na 1 1\nb 0 5\n").warns(&["no time order"]));
    assert_eq!(
        (picture.outline("main").as_str(), picture.frames("vanished").len()),
        ("all 0+6, b 0+5, a 5+1", 0)
    );
}

#[test]
fn a_name_that_ends_in_a_number_makes_no_diff() {
    assert_eq!(draw("", "worker 4102 5\nidle 5\n").outline("main"), "all 0+10, idle 0+5, worker 4102 5+5");
    assert_eq!(draw("--columns 1", "worker 4102 5\n").outline("main"), "all 0+5, worker 4102 0+5");
}

#[test]
fn a_diff_is_in_the_unit_of_its_sides() {
    let scratch = Scratch::new()
        .with("old", "cpu/nanoseconds\na 2000000\n")
        .with("new", "cpu/nanoseconds\na 3000000\n");
    let summary = Picture(scratch.tool("flame --base old new").run().ok()).texts("header").remove(1);
    assert_eq!(summary, "2 ms of cpu before, 3 ms after (+50.00%) · no stack vanished");
}
