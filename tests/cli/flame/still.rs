//! The still picture, as a reader without scripts sees it.

use proptest::collection::vec;
use proptest::prelude::*;

use super::reader::{Picture, draw, payload};
use crate::support::{project, run, seeded, tool};

#[test]
fn frames_are_as_wide_as_their_weight() {
    let picture = draw("", "main;b 1000\nmain;a 2000\nmain 500\n 500\n");
    assert_eq!(picture.outline("main"), "all 0+4000, main 500+3500, a 1000+2000, b 3000+1000");
    assert_eq!(picture.frame("a").left_and_width, ["25%", "50%"]);
    assert_eq!(picture.frame("main").caption, "main (3,500 samples, 87.50%)\nself: 500 samples, 12.50%");
    assert_eq!(picture.texts(""), ["Flame Graph", "4,000 samples", "all", "main", "a", "b"]);
}

#[test]
fn weights_are_shown_exactly() {
    assert_eq!(draw("", "a 0.1\nb 1000.2\n").texts("header")[1], "1,000.3");
    let huge = draw("", "a 18446744073709551615\nb 18446744073709551615\n");
    assert_eq!(huge.texts("header")[1], "36,893,488,147,419,103,230");
}

#[test]
fn orders() {
    let outline = |flags| draw(flags, "m;c 1\nm;a 2\nm;b 4\nm;c 2\nm;c 3\n").outline("main").split_off(18);
    assert_eq!(outline(""), "a 0+2, b 2+4, c 6+6");
    assert_eq!(outline("--order heavy"), "c 0+6, b 6+4, a 10+2");
    assert_eq!(outline("--order time"), "c 0+6, a 6+2, b 8+4");
    assert_eq!(outline("--order input"), "c 0+1, a 1+2, b 3+4, c 7+5");
    assert_eq!(outline("--flamechart"), outline("--order input"));
    assert_eq!(outline("--flamechart --order alnum"), outline(""));
}

#[test]
fn a_chart_adds_up_each_stretch_of_self_weight() {
    let picture = draw("--flamechart", "m 1\nm;a 2\nm 3\n");
    assert_eq!(picture.frame("m").caption, "m (6 samples, 100.00%)\nself: 4 samples, 66.67%");
    assert_eq!(picture.texts("header")[0], "Flame Chart");
}

#[test]
fn reverse_merges_from_the_leaves_and_inverted_hangs_down() {
    let input = "a;x 1\nb;x 2\n";
    assert_eq!(draw("--reverse", input).outline("main"), "all 0+3, x 0+3, a 0+1, b 1+2");
    let step = |picture: Picture| picture.frame("a").y - picture.frame("all").y;
    assert_eq!(step(draw("", input)), -16.0);
    assert_eq!(step(draw("--inverted --height 24", input)), 24.0);
}

#[test]
fn the_leaves_of_a_reversed_graph_have_self_weight() {
    let picture = draw("--reverse", "a;x 1\nb;x 2\n");
    assert_eq!(picture.frame("x").caption, "x (3 samples, 100.00%)\nself: 3 samples, 100.00%");
    assert_eq!(picture.frame("b").caption, "b (2 samples, 66.67%)");
}

#[test]
fn a_large_picture_is_thinned_until_it_is_small() {
    let line = |at: usize| format!("main;f{at};{} {}\n", "long_name".repeat(100), 10 + at / 100);
    let input = String::from_iter((0..1500).map(line));
    let picture = draw("", &input);
    assert!(picture.0.len() < 1_100_000, "{} bytes", picture.0.len());
    assert!(picture.texts("header")[1].contains("thinned"));
    let frames = picture.frames("main");
    let drawn: u64 = frames.iter().filter(|frame| frame.level == 2).map(|frame| frame.width).sum();
    assert_eq!(drawn + frames[1].left_out, frames[0].width);
    assert_eq!(payload(&picture.0)["stacks"][0]["added"].as_array().unwrap().len(), 1500);
}

#[test]
fn text_and_size_flags() {
    let flags = "--title T --subtitle S --countname bytes --nametype Type: --width 600 --fonttype Arial --fontsize 9.5";
    let picture = draw(flags, "a 2\n");
    assert_eq!(picture.texts("header"), ["T", "S", "2 bytes"]);
    let attributes = ["width", "font-family", "font-size"];
    assert_eq!(attributes.map(|name| picture.attribute(name)), ["600", "Arial", "9.5"]);
    assert_eq!(payload(&picture.0)["look"]["nameType"], "Type:");
    assert_eq!(draw("--hash", "a 2\n").0, draw("", "a 2\n").0);
}

#[test]
fn the_unit_is_that_of_the_column() {
    let input = "objects/count space/bytes\na 3 4096\n";
    assert_eq!(draw("", input).texts("header"), ["Flame Graph", "4 KiB of space"]);
    assert_eq!(
        draw("", input).frame("a").caption,
        "a (4 KiB of space, 100.00%)\nself: 4 KiB of space, 100.00%"
    );
    assert_eq!(draw("--sample-index objects", input).texts("header")[1], "3 objects");
    assert_eq!(draw("", "a 1230111\nb 98000\n").texts("header")[1], "1,328,111");
}

#[test]
fn bad_flags_are_refused() {
    let flags = "width 0,width NaN,height -1,fontsize big,minwidth -1,minwidth 101%,minwidth inf,max-depth 0,\
                 bgcolors #12345,bgcolors #12345g,bgcolors pink,colors pink,order size";
    for flag in flags.split(',') {
        let (name, value) = flag.split_once(' ').unwrap();
        run(&format!("flame --{flag}"), "a 1\n").fails(&[&format!("--{name} takes"), value]);
    }
    run("flame --base -", "a 1\n").fails(&["only one of the inputs"]);
    run("flame --base missing.folded", "a 1\n").fails(&["missing.folded"]);
    run("flame", "a 1\nb\n").fails(&[":2:"]);
    run("flame --negate", "a 1\n").warns(&["--negate does nothing"]);
}

#[test]
fn thin_frames_leave_the_picture_but_not_the_totals() {
    let input = "m;big 99000\nm;small 995\nm;tiny;x 5\n";
    let picture = draw("", input);
    assert_eq!(picture.outline("main"), "all 0+100000, m 0+100000, big 0+99000, small 99000+995");
    assert_eq!(picture.frame("m").caption, "m (100,000 samples, 100.00%)\nself: 0");
    assert!(picture.texts("header")[1].contains("thinned: under 0.01%"));
    let left_out = |flags| draw(flags, input).frame("m").left_out;
    let flags = ["--minwidth 0", "--minwidth 11", "--minwidth 12", "--minwidth 0.9%", "--minwidth 1%"];
    assert_eq!(flags.map(left_out), [0, 5, 1000, 5, 1000]);
    assert_eq!(left_out("--width 12000"), 0);
}

#[test]
fn labels_give_up_qualifiers_first() {
    let label = |name: &str, columns: u32| {
        let width = (f64::from(columns) * 7.32 + 6.0) / 0.98;
        draw(&format!("--width {width}"), format!("{name} 1\n")).texts("main").remove(1)
    };
    let name = "app::Lexer<a::b>::read_token";
    let labels = [28, 27, 20, 10, 8].map(|columns| label(name, columns));
    assert_eq!(labels, [name, "app::Lexer<…>::read_token", "…exer<…>::read_token", "read_token", "read_to…"]);
    assert_eq!(label("<std::fs::File<fn() -> u8> as io::Read<T>>::read", 16), "…File<…>::read");
    assert_eq!(label("std::ostream::operator<<", 12), "…operator<<");
    assert_eq!(label("java.util.HashMap.get_[j]", 14), "…HashMap.get");
    assert_eq!(label("net/http.(*conn).serve", 16), "…(*conn).serve");
    assert_eq!(label("net/http.(*conn).serve", 10), "…serve");
    assert_eq!(label("app::parse::h0123456789abcdef", 10), "parse::h0…");
    assert_eq!(label("parse:src/Main.c:12", 10), "parse…c:12");
    assert_eq!(label("解析解析解析解析", 9), "解析解析…");
}

#[test]
fn names_and_flags_stay_text() {
    let hostile = "</script></style><img onerror='x'>]]>&\"-->";
    let flags = ["--title", "--subtitle", "--countname", "--nametype", "--fonttype"];
    let flame = flags.into_iter().fold(tool("flame"), |flame, flag| flame.arg(flag).arg(hostile));
    let picture = Picture(flame.feed(format!("{hostile} 5 5\n{hostile}! 5 0\n")).ok());
    assert_eq!(picture.texts("header")[..2], [hostile; 2]);
    assert_eq!(
        (picture.frames("main")[1].name.as_str(), picture.attribute("font-family")),
        (hostile, hostile.into())
    );
    // The contents, the stacks and the program.
    assert_eq!(picture.within("", |node| node.has_tag_name("script").then_some(())).len(), 3);
    assert!(!picture.0.contains("<img"));

    let picture = draw("", b"ok 1\nx\x01\xe9\xef\xbf\xbf 1\n");
    assert_eq!(picture.frames("main")[2].name, r"x\x01\xe9\xef\xbf\xbf");
}

#[test]
fn a_deep_stack_is_cut_off_and_says_so() {
    let picture = draw("", "deep;".repeat(99_999) + "f 7\n");
    assert_eq!(
        picture.texts("header")[2],
        "Cut off at depth 1,000 of 100,000. Totals include the frames beyond."
    );
    let frames = picture.frames("main");
    assert_eq!((frames.len(), frames[1000].width, frames[1000].left_out), (1001, 7, 7));
    assert_eq!(draw("--max-depth 2", "a;b 1\n").texts("header").len(), 2);
    assert_eq!(draw("--max-depth 1", "a;b 1\n").outline("main"), "all 0+1, a 0+1");
}

#[test]
fn empty_input_says_so() {
    for input in ["", "a 0\n"] {
        assert_eq!(draw("", input).texts("main"), ["No samples: there is nothing to draw."]);
    }
}

#[test]
fn the_example_has_not_drifted() {
    let recording = std::fs::read(project("docs/example.perf.txt")).unwrap();
    let flame = tool("flame --title").arg("stack-collapse-perf | stack-sort | stack-to-json");
    let fresh = flame.feed(recording).ok();
    let path = project("docs/example.svg");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, &fresh).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    // Another version of the compressor may pack the same payload differently.
    let unpacked = |svg: &str| {
        let lines = svg.lines().filter(|line| !line.starts_with(r#"<script class="profile""#));
        (String::from_iter(lines), payload(svg))
    };
    assert!(
        unpacked(&fresh) == unpacked(&committed),
        "docs/example.svg is stale: run `UPDATE_GENERATED=1 cargo test example`"
    );
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_bytes_give_well_formed_xml(names in vec(vec(any::<u8>(), 1..30), 1..6)) {
        let mut input = b"first 1\n".to_vec();
        for name in &names {
            // A NUL makes a file binary, and an escape may open a colour code.
            let name: Vec<u8> = name.iter().copied().filter(|byte| !b"\n\r;\0\x1b".contains(byte)).collect();
            input.extend([b"x", name.as_slice(), b"x 1\n"].concat());
        }
        prop_assert_eq!(draw("--input-format folded", input).frame("all").width, names.len() as u64 + 1);
    }

    #[test]
    fn weight_is_conserved(
        rows in vec(("[abc](;[abc]){0,5}", 1..2000u64), 1..30),
        flags in "--order (alnum|heavy|time|input) --minwidth (0|2%|100%) --max-depth [1-7]( --reverse)?",
    ) {
        let input: String = rows.iter().map(|(stack, weight)| format!("{stack} {weight}\n")).collect();
        let frames = draw(&flags, input).frames("main");
        prop_assert_eq!(frames[0].width, rows.iter().map(|row| row.1).sum::<u64>());
        for (index, frame) in frames.iter().enumerate() {
            let descendants = frames[index + 1..].iter().take_while(|other| other.level > frame.level);
            let mut edge = frame.start;
            let mut drawn = 0;
            for child in descendants.filter(|other| other.level == frame.level + 1) {
                prop_assert!(child.start >= edge);
                edge = child.start + child.width;
                drawn += child.width;
            }
            prop_assert!(edge <= frame.start + frame.width);
            match frame.own.filter(|_| !flags.contains("reverse")) {
                Some(own) => prop_assert_eq!(own + drawn + frame.left_out, frame.width),
                None => prop_assert!(drawn + frame.left_out <= frame.width),
            }
        }
    }
}

#[test]
fn one_sample_is_no_samples() {
    assert!(draw("", "a 1\nb 2\n").frame("a").caption.starts_with("a (1 sample, 33.33%)"));
    assert!(draw("", "cache-misses/count\na 1\n").frame("a").caption.starts_with("a (1 cache-miss,"));
}

#[test]
fn rows_grow_with_the_font() {
    let row_height = |flags| {
        let picture = draw(flags, "a;b 1\n");
        picture.frame("a").y - picture.frame("b").y
    };
    assert_eq!(
        ["--fontsize 9", "--fontsize 20", "--fontsize 20 --height 22"].map(row_height),
        [16.0, 27.0, 22.0]
    );
}

#[test]
fn a_label_uses_its_room_and_keeps_its_line() {
    let label = |name: &str| draw("--width 160", format!("{name} 1\n")).texts("main").remove(1);
    assert_eq!(label("org.example.FirstVeryLongWorkerName.run"), "…yLongWorkerName.run");
    assert_eq!(label("java.util.concurrent.Map.<init>"), "…ncurrent.Map.<init>");
    assert_eq!(label("run (/srv/app/handlers/orders.py:120)"), "run…s/orders.py:120)");
    assert_eq!(label("app::a_function_with_a_long_name:a.rs:120"), "a_function_with…:120");
}
