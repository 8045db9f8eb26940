//! Command lines that were written for the FlameGraph scripts and for inferno.

use std::collections::BTreeMap;

use crate::support::{Scratch, project, run};

const FOLDED: &str = "main;parse;read 6\nmain;draw 2\n";

/// A folder whose shell finds the binary under the six names.
fn with_links() -> Scratch {
    let scratch = Scratch::new().with("in", FOLDED);
    scratch.tool("install --compat .bin").run().warns(&["links"]);
    scratch
}

/// For the name of each frame of the still picture, the value of an attribute or else its caption.
fn frames(svg: &str, attribute: &str) -> BTreeMap<String, String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let rects = document.descendants().filter(|node| node.has_attribute("data-at"));
    let entry = |rect: roxmltree::Node| {
        let caption = rect.first_child().unwrap().text().unwrap().lines().next().unwrap();
        let (name, rest) = caption.split_once(' ').unwrap_or((caption, ""));
        (name.to_owned(), rect.attribute(attribute).unwrap_or(rest).to_owned())
    };
    rects.map(entry).collect()
}

fn draw(flags: &str) -> String {
    run(&format!("flame {flags}"), FOLDED).ok()
}

#[test]
fn a_flag_of_perls_may_be_shortened() {
    let expected = draw("--colors java --bgcolors blue --inverted --countname x --title -i");
    assert_eq!(draw("--color=java --bgcolor blue --INV --count x --title -i"), expected);
    assert_eq!(draw("-c java --bgcolors blue -i --countname x --title -i"), expected);
    let by_one_dash = "flamegraph.pl -color java -bg=blue -i -countname x -title -i in";
    assert_eq!(with_links().shell(by_one_dash).run().ok(), expected);
    run("flame --font 1", FOLDED).fails(&["unknown option --font"]);
}

#[test]
fn flags_with_nothing_left_to_do_change_nothing() {
    let flags = "--hash --deterministic --random --encoding UTF-8 --pretty-xml --truncate-text-right -vv --stroke-color none";
    assert_eq!(draw(flags), draw(""));
}

#[test]
fn factor_and_total_change_the_figures() {
    assert_eq!(frames(&draw("--factor 0.5 --countname ms"), "")["parse"], "(3 ms, 75.00%)");
    let svg = draw("--total 24 --countname ms");
    assert_eq!((&*frames(&svg, "")["parse"], &*frames(&svg, "width")["parse"]), ("(6 ms, 25.00%)", "25%"));
    assert_eq!(run("flame --total 7", FOLDED).warns(&["less than"]), draw(""));
    assert_eq!(run("flame --total 7 -q", FOLDED).ok(), draw(""));
}

#[test]
fn a_total_must_hold_both_sides_of_a_diff() {
    let diff = "a;b 100 10\na;c 5 20\n";
    assert_eq!(run("flame --total 50", diff).warns(&["less than"]), run("flame", diff).ok());
}

#[test]
fn what_a_total_adds_is_not_growth() {
    let svg = run("flame --total 50 --countname ms", "a;b 5\na;c -3\n").ok();
    assert_eq!(frames(&svg, "")["[grew]"], "(5 ms, 10.00%)");
}

#[test]
fn notes_are_kept_and_the_script_can_be_left_out() {
    let svg = draw("--notes --></desc> --no-javascript");
    let document = roxmltree::Document::parse(&svg).unwrap();
    assert_eq!(
        document.descendants().find(|node| node.has_tag_name("desc")).unwrap().text(),
        Some("--></desc>")
    );
    assert!(!svg.contains("<script") && frames(&svg, "").contains_key("read"));
    run("flame --no-javascript --format html", FOLDED).fails(&["needs its script"]);
}

#[test]
fn name_attributes_make_links_and_run_no_script() {
    let attributes = "parse\thref=https://example.org/?a&b\tclass=\"x\"\nread\ttitle=<slow>\ndraw\tonclick=f()\thref=javascript:f()\n";
    let scratch = Scratch::new().with("attributes", attributes);
    let svg = scratch.tool("flame --nameattr attributes").feed(FOLDED).warns(&["href, onclick"]);
    assert!(svg.contains(r#"<a href="https://example.org/?a&amp;b" target="_top" class="x"><rect"#));
    assert!(frames(&svg, "").contains_key("<slow>") && !svg.contains("javascript:f"));
    scratch
        .with("attributes", "parse\n")
        .tool("flame --nameattr attributes")
        .feed(FOLDED)
        .fails(&["attributes: a line"]);
}

#[test]
fn a_consistent_palette_is_read_and_extended() {
    let scratch = Scratch::new().with("palette.map", "gone->rgb(9,9,9)\nparse->rgb(1,2,3)\n");
    let first = frames(&scratch.tool("flame --cp").feed(FOLDED).ok(), "fill");
    assert_eq!(first["parse"], "#010203");
    let names: Vec<_> =
        scratch.read("palette.map").lines().map(|line| line.split("->").next().unwrap().to_owned()).collect();
    assert_eq!(names, ["draw", "gone", "main", "parse", "read"]);
    assert_eq!(frames(&scratch.tool("flame --cp --colors blue").feed(FOLDED).ok(), "fill"), first);
}

#[test]
fn palettes_tell_kinds_or_weights_apart() {
    let green = |svg: &str, name: &str| u8::from_str_radix(&frames(svg, "fill")[name][3..5], 16).unwrap();
    let heat = draw("--colordiffusion");
    assert!(green(&heat, "main") < green(&heat, "parse") && green(&heat, "parse") < green(&heat, "draw"));
    assert!(run("flame -c rust", "std::rt::main;app::run 1\n").ok().contains(">standard library<"));
    assert!(run("flame -c python", "f (app.py:1);g (site-packages/x.py:2) 1\n").ok().contains(">packages<"));
    assert!(draw("--search-color #123456").contains("fill:#123456"));
}

#[test]
fn called_as_inferno_it_takes_its_meanings() {
    let scratch = with_links();
    let drawn = |line: &str, attribute| frames(&scratch.shell(line).run().ok(), attribute);
    assert!(!drawn("inferno-flamegraph --minwidth 30 in", "").contains_key("draw"));
    assert!(drawn("flamegraph.pl --minwidth 30 in", "").contains_key("draw"));
    assert_eq!(
        Vec::from_iter(drawn("inferno-flamegraph --base parse in", "").into_keys()),
        ["all", "parse", "read"]
    );
    let own_and_root = "printf 'main;f 3\\nf;g 1\\n' | inferno-flamegraph --base f --countname ms";
    assert_eq!(drawn(own_and_root, "")["g"], "(1 ms, 25.00%)");
    assert_eq!(drawn("inferno-flamegraph --flamechart in", "x")["draw"], "0%");
    assert_eq!(drawn("flamegraph.pl --flamechart in", "x")["draw"], "75%");
    assert_eq!(drawn("inferno-flamegraph --no-sort in", "x")["draw"], "75%");
}

#[test]
fn the_six_names_skip_bad_lines_and_sort_as_the_originals_do() {
    let scratch = with_links()
        .with("perf", "b 1 1.0: cycles:\n\t1 f (/a)\n\na 1 2.0: cycles:\n\t1 f (/a)\n\n")
        .with("bad", "a 1\nb\n");
    for name in ["stackcollapse-perf.pl", "inferno-collapse-perf"] {
        assert_eq!(scratch.shell(&format!("{name} --kernel perf")).run().ok(), "a;f 1\nb;f 1\n");
    }
    assert_eq!(scratch.shell("stackcollapse-perf.pl --event-filter= perf").run().ok(), "a;f 1\nb;f 1\n");
    for name in ["difffolded.pl", "inferno-diff-folded"] {
        assert_eq!(scratch.shell(&format!("{name} -n bad bad")).run().warns(&["skipped 1 line"]), "a 1 1\n");
    }
}

#[test]
fn installing_leaves_the_real_programs_alone() {
    let scratch = Scratch::new().with("bin/flamegraph.pl", "theirs");
    scratch.tool("install bin").run().warns(&["links"]);
    assert!(!scratch.path("bin/difffolded.pl").exists());
    scratch.tool("install --compat bin").run().fails(&["left alone", "flamegraph.pl"]);
    assert_eq!(scratch.read("bin/flamegraph.pl"), "theirs");
    assert!(scratch.path("bin/difffolded.pl").is_symlink());
}

/// The program's names meet none of the differences that `docs/migration.md` lists.
#[test]
#[ignore = "needs perf, gcc and inferno"]
fn a_fresh_recording_gives_what_inferno_does() {
    let scratch = Scratch::new();
    let source = project("tests/data/drop-in.c");
    let record = format!(
        "gcc -O0 -fno-omit-frame-pointer -o spin '{}'
        for run in a b; do perf record -q -e cpu-clock -g -o $run.data ./spin; perf script -F +pid -i $run.data >$run.txt; done 2>&1",
        source.display()
    );
    scratch.shell(&record).run().ok();
    scratch.tool("install --compat ours").run().warns(&["links"]);
    let both =
        |line: &str| ["", "ours/"].map(|folder| scratch.shell(&format!("{folder}{line}")).run().warns(&[]));
    for flags in ["", "--pid", "--tid --kernel", "--skip-after outer"] {
        let [theirs, ours] = both(&format!("inferno-collapse-perf {flags} a.txt"));
        assert!(theirs.contains("outer;inner"), "{theirs}");
        assert_eq!(ours, theirs, "{flags}");
    }
    scratch.shell("for run in a b; do inferno-collapse-perf $run.txt >$run; done").run().warns(&[]);
    let [theirs, ours] = both("inferno-diff-folded a b | sort");
    assert_eq!(ours, theirs);
    // Under --base, inferno loses the function's own weight.
    scratch.shell("grep -v ';outer [0-9]*$' a >callees").run().ok();
    for flags in ["a", "--base outer callees", "--reverse a"] {
        let [theirs, ours] = both(&format!("inferno-flamegraph --minwidth 0 {flags}"));
        let shares = |svg: &str| {
            let titles = svg.split("<title>").filter_map(|rest| Some(rest.split_once("</title>")?.0));
            let captions = titles.filter_map(|title| Some(title.split_once("%)")?.0));
            let share = |caption: &str| {
                Some((
                    caption.split_once(" (")?.0.to_owned(),
                    caption.rsplit(' ').next()?.parse::<f64>().ok()?,
                ))
            };
            let mut shares: Vec<_> = captions
                .filter_map(share)
                .map(|(name, share)| (name, (share * 100.0).round() as u64))
                .collect();
            shares.sort();
            shares
        };
        let (theirs, ours) = (shares(&theirs), shares(&ours));
        assert!(theirs.len() > 2 && theirs.len() == ours.len(), "{flags}: {theirs:?} {ours:?}");
        // The two round a half of the last place differently.
        assert!(
            theirs.iter().zip(&ours).all(|(a, b)| a.0 == b.0 && a.1.abs_diff(b.1) <= 1),
            "{flags}: {theirs:?} {ours:?}"
        );
    }
}
