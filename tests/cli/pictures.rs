//! Flame graphs that other programs drew. The typed ones hold only the elements that are read.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Run, Scratch, run, total};

/// Each box's name and count, its left edge in samples, and its level.
const BOXES: [(&str, u32, u32, u32); 5] = [
    ("pay&lt;T&gt; (cart.py:3)", 600, 100, 2),
    ("idle", 200, 800, 1),
    ("all", 1000, 0, 0),
    ("ship", 100, 700, 2),
    ("run", 800, 0, 1),
];
const FOLDED: &str = "run 100\nrun;pay<T> (cart.py:3) 600\nrun;ship 100\nidle 200\n";

/// A picture as flamegraph.pl lays it out, with a pixel for each sample.
fn svg(boxes: &[(&str, u32, u32, u32)]) -> String {
    let element = |&(name, count, left, level): &(&str, u32, u32, u32)| {
        let shown = count.to_string().replace("1000", "1,000");
        let percentage =
            if level == 0 { "100".to_owned() } else { format!("{:.2}", f64::from(count) / 10.0) };
        let (x, y) = (10 + left, 200 - 16 * level);
        format!(
            "<g>\n<title>{name} ({shown} samples, {percentage}%)</title>\
             <rect x=\"{x}.0\" y=\"{y}\" width=\"{count}.0\" height=\"15.0\"/>\n<text>cut..</text>\n</g>\n"
        )
    };
    let elements: String = boxes.iter().map(element).collect();
    format!("<?xml version=\"1.0\"?>\n<svg>\n<rect x=\"0\" y=\"0\" width=\"1020\"/>\n{elements}</svg>\n")
}

#[test]
fn boxes_give_their_stacks_with_whole_names() {
    assert_eq!(run("collapse", svg(&BOXES)).ok(), FOLDED);
    assert!(run("top --by line --format tsv", svg(&BOXES)).ok().contains("cart.py:3"));
    let hanging = svg(&BOXES).replace("y=\"184\"", "y=\"216\"").replace("y=\"168\"", "y=\"232\"");
    assert_eq!(run("collapse", hanging).ok(), FOLDED);
    assert_eq!(total(&run("collapse", svg(&BOXES).repeat(2)).ok()), 2000);
    assert_eq!(run("collapse", svg(&[("all", 9, 0, 2), ("f", 9, 0, 1), ("all", 9, 0, 0)])).ok(), "f;all 9\n");
}

#[test]
fn the_root_frames_of_py_spy_give_threads() {
    let picture =
        svg(&BOXES).replace("run (", "thread (7): worker (").replace("idle (", "thread (9): timer (");
    let rows = run("top --by thread --format tsv", picture).ok();
    assert!(rows.contains("\nworker\t800\t") && rows.contains("\ntimer\t200\t"), "{rows}");
}

#[test]
fn the_name_of_the_counts_gives_their_unit() {
    for (name, header) in [("bytes", "space/bytes"), ("us", "time/us"), ("page faults", "page_faults/count")]
    {
        let folded = run("collapse --header", svg(&BOXES).replace("samples", name)).ok();
        assert_eq!(folded, format!("{header}\n{FOLDED}"));
    }
}

#[test]
fn a_picture_that_a_browser_zoomed_and_saved_reads_the_same() {
    let zoomed = svg(&BOXES).replace(
        "x=\"710.0\" y=\"168\" width=\"100.0\" height=\"15.0\"/>",
        "x=\"10\" y=\"168\" width=\"1000\" _orig_x=\"710.0\" _orig_width=\"100.0\"></rect>",
    );
    let picture = zoomed.split_once('\n').unwrap().1;
    let page = format!(
        "<!DOCTYPE html>\n<html><head><meta charset=utf-8><title>a</title></head><body>{picture}<br>"
    );
    assert_eq!(run("collapse", page).ok(), FOLDED);
}

#[test]
fn frames_that_were_left_out_stay_in_their_caller() {
    let without_ship = svg(&[BOXES[0], BOXES[1], BOXES[2], BOXES[4]]);
    let folded = run("collapse", &without_ship).warns(&["at least 10.0% of the weight"]);
    assert_eq!(folded, "run 200\nrun;pay<T> (cart.py:3) 600\nidle 200\n");
    // In a chart, a caller's own time may lie anywhere.
    assert_eq!(run("collapse", without_ship.replace("cut..", "Flame Chart")).ok(), folded);
    let folded = run("collapse", svg(&[BOXES[1], BOXES[2]])).warns(&["at least 80.0%"]);
    assert_eq!(folded, "[below threshold] 800\nidle 200\n");
}

#[test]
fn a_box_on_the_edge_between_two_callers_is_given_to_neither() {
    let narrow =
        svg(&[&BOXES[..], &[("tiny", 1, 800, 2)]].concat()).replace("width=\"1.0\"", "width=\"0.0\"");
    assert_eq!(run("collapse", narrow).ok(), FOLDED);
}

#[test]
fn a_reversed_graph_is_turned_round_where_known_calls_show_it() {
    let unsure =
        svg(&[("all", 9, 0, 0), ("a", 4, 0, 1), ("b", 5, 4, 1), ("main", 4, 0, 2), ("main", 5, 4, 2)]);
    run("collapse", unsure).warns(&["if this flame graph is reversed"]);
    let known = svg(&[("all", 9, 0, 0), ("pay", 9, 0, 1), ("main", 9, 0, 2), ("__libc_start_main", 9, 0, 3)]);
    assert_eq!(run("collapse", known).warns(&["turned round"]), "__libc_start_main;main;pay 9\n");
}

#[test]
fn a_differential_graph_gives_the_profile_of_its_widths() {
    let differential = svg(&BOXES).replace("60.00%", "60.00%; +1.50%");
    assert_eq!(run("collapse", differential).warns(&["differential"]), FOLDED);
}

#[test]
fn a_cut_or_damaged_picture_is_an_error() {
    run("collapse", svg(&BOXES).replace("</svg>", "")).fails(&["cut off"]);
    run("collapse", svg(&[BOXES[0], BOXES[1], BOXES[2]])).fails(&["`pay<T> (cart.py:3)` stands on no other"]);
    run("collapse", svg(&BOXES).replace("(600 ", "(900 ")).fails(&["outweigh"]);
    run("collapse", page(KEYED).replace("</script>", "")).fails(&["cut off"]);
    run("collapse", page(KEYED).replace("n(29,2)", "n(99,2)")).fails(&[":15: ", "damaged"]);
}

#[test]
fn our_own_pictures_are_told_from_those_of_others() {
    // Only our payload has the weight of a frame that is too narrow to be drawn.
    let narrow = "a;b 1000000\na;c 1\n";
    assert_eq!(run("collapse", run("flame", narrow).ok()).ok(), narrow);
    let names_us = svg(&[("all", 1000, 0, 0), ("stackutils::main", 1000, 0, 1)]);
    assert_eq!(run("collapse", names_us).ok(), "stackutils::main 1000\n");
}

fn page(script: &str) -> String {
    format!("<!DOCTYPE html>\n<canvas></canvas>\n<script>\nconst levels = Array(3);\n{script}\n</script>\n")
}

const KEYED: &str = "const cpool = [\n'all',\n' shop/Cart.it\\'s',\n'*pay',\n' vfs_read'\n];\n\n\
    n(3,9)\nu(17)\nf(8,2,4,3,0,0,3)\nn(29,2)";
const NAMED: &str = "f(0,0,9,3,'all')\nf(1,0,9,1,'shop/Cart.pay')\nf(2,4,3,0,'shop/Cart.it\\'s',0,0,3)\nf(2,7,2,5,'vfs_read')";
const FOLDED_PAGE: &str = "shop/Cart.pay 4\nshop/Cart.pay;shop/Cart.it's 3\nshop/Cart.pay;vfs_read 2\n";

#[test]
fn async_profilers_pages_are_read_in_each_version() {
    assert_eq!(run("collapse", page(NAMED)).ok(), FOLDED_PAGE);
    assert_eq!(run("collapse", page(KEYED)).ok(), FOLDED_PAGE);
    assert!(run("collapse --kernel", page(KEYED)).ok().contains("vfs_read_[k] 2"));
    let differential = page(KEYED).replace("u(17)", "d=-2\nu(17)");
    assert_eq!(run("collapse", differential).warns(&["differential"]), FOLDED_PAGE);
}

#[test]
fn async_profilers_reversed_page_keeps_its_threads_as_roots() {
    let script = "let reverse = true;\nf(0,0,2,3,'all')\nf(1,0,2,3,'[io tid=7]')\nf(2,0,2,1,'A.leaf')\nf(3,0,2,1,'A.root')";
    assert_eq!(run("collapse", page(script)).warns(&["turned round"]), "[io tid=7];A.root;A.leaf 2\n");
}

#[test]
#[ignore = "needs inferno"]
fn what_inferno_draws_reads_back() {
    let mut folded: String =
        (1..300).map(|n| format!("_start;__libc_start_main;f{};g<&\"{n}> {}\n", n % 7, n * n)).collect();
    folded += "_start 3\n";
    let draw = |flags: &str| {
        let mut inferno = Command::new("inferno-flamegraph");
        inferno.args(flags.split_whitespace());
        Run(inferno).feed(&folded).ok()
    };
    let sort = |text: &str| BTreeSet::from_iter(run("collapse", text).warns(&[]).lines().map(String::from));
    for flags in
        ["", "--inverted", "--reverse", "--flamechart", "--pretty-xml --width 300 --countname cycles"]
    {
        assert_eq!(sort(&draw(&format!("--minwidth 0 {flags}"))), sort(&folded), "{flags}");
    }
    assert_eq!(total(&run("collapse", draw("--minwidth 0 --factor 3")).ok()), 3 * total(&folded));
    assert!(run("collapse", draw("--minwidth 0 --factor 0.001")).ok().contains("_start 0.003\n"));
    assert_eq!(total(&run("collapse", draw("--minwidth 0.5")).warns(&["too narrow"])), total(&folded));
    // In older versions a box has only percentages.
    let older = regex::Regex::new(r#" fg:[xw]="\d+""#)
        .unwrap()
        .replace_all(&draw("--minwidth 0.001"), "")
        .into_owned();
    assert_eq!(sort(&older), sort(&draw("--minwidth 0.001")));
}

#[test]
#[ignore = "needs py-spy"]
fn py_spys_default_output_has_all_its_samples() {
    let program = "import time\ndef spin():\n    while time.process_time() < 0.5: pass\nspin()\n";
    let scratch = Scratch::new().with("spin.py", program);
    let mut py_spy = Command::new("py-spy");
    py_spy.args(["record", "-o", "run.svg", "--", "python3", "spin.py"]).current_dir(scratch.path(""));
    // py-spy may fail to reap a program that has ended, after it has written the picture.
    Run(py_spy).run();
    let picture = scratch.read("run.svg");
    let folded = run("collapse", &picture).warns(&[]);
    assert!(folded.contains("<module> (spin.py:4);spin (spin.py:3) "), "{folded}");
    assert!(picture.contains(&format!("total_samples=\"{}\"", total(&folded))), "{folded}");
}
