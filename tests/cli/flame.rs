//! `stack-flame`, as a reader without scripts sees it. `tests/browser` drives the script.

use proptest::collection::vec;
use proptest::prelude::*;
use roxmltree::{Document, Node};

use crate::support::{Scratch, project, run, seeded, tool};

const DIFF: &str = "main;keep 50 100\nmain;work;slow 20 70\nmain;work;fast 20 30\nmain;old;inner 10 0\n";

struct Picture(String);

struct Frame {
    name: String,
    caption: String,
    level: usize,
    start: u64,
    width: u64,
    own: u64,
    left_out: u64,
    /// In percent of the panel.
    left_and_width: [String; 2],
    y: f64,
    /// The fill, or the class that stands for one.
    paint: String,
}

fn opening_number(text: &str) -> u64 {
    text.split(' ').next().unwrap().replace(',', "").parse().unwrap()
}

fn draw(flags: &str, input: impl AsRef<[u8]>) -> Picture {
    Picture(run(&format!("flame {flags}"), input).ok())
}

impl Picture {
    fn within<T>(&self, id: &str, read: impl Fn(Node) -> Option<T>) -> Vec<T> {
        let document = Document::parse(&self.0).expect("the picture is well-formed XML");
        let part = document.descendants().find(|node| node.attribute("id").unwrap_or("") == id);
        part.into_iter().flat_map(|part| part.descendants()).filter_map(read).collect()
    }

    /// The visible text of the part with this id; the empty id is the whole.
    fn texts(&self, id: &str) -> Vec<String> {
        self.within(id, |node| node.has_tag_name("text").then(|| node.text().unwrap_or("").to_owned()))
    }

    fn attribute(&self, name: &str) -> String {
        self.within("", |node| node.attribute(name).map(str::to_owned)).remove(0)
    }

    fn frames(&self, panel: &str) -> Vec<Frame> {
        self.within(panel, |node| {
            let mut at = node.attribute("data-at")?.split(' ').map(|word| word.parse().unwrap());
            let caption = node.first_child()?.text()?.to_owned();
            let (name, weight) = caption.lines().next()?.rsplit_once(" (")?;
            Some(Frame {
                name: name.to_owned(),
                width: opening_number(weight),
                own: opening_number(caption.rsplit_once("self: ")?.1),
                caption,
                level: at.next()? as usize,
                start: at.next()?,
                left_out: at.next().unwrap_or(0),
                left_and_width: ["x", "width"].map(|name| node.attribute(name).unwrap().to_owned()),
                y: node.attribute("y")?.parse().ok()?,
                paint: node.attribute("fill").or(node.attribute("class"))?.replace(" wide", ""),
            })
        })
    }

    fn frame(&self, name: &str) -> Frame {
        self.frames("main").into_iter().find(|frame| frame.name == name).expect(name)
    }

    /// Each frame as `name start+width`, parents first.
    fn outline(&self, panel: &str) -> String {
        let word = |frame: &Frame| format!("{} {}+{}", frame.name, frame.start, frame.width);
        self.frames(panel).iter().map(word).collect::<Vec<_>>().join(", ")
    }
}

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
    assert_eq!(draw("", "a 0.1\nb 1000.2\n").texts("header")[1], "1,000.3 samples");
    let huge = draw("", "a 18446744073709551615\nb 18446744073709551615\n");
    assert_eq!(huge.texts("header")[1], "36,893,488,147,419,103,230 samples");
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
fn text_and_size_flags() {
    let flags = "--title T --subtitle S --countname bytes --nametype Type: --width 600 --fonttype Arial --fontsize 9.5";
    let picture = draw(flags, "a 2\n");
    assert_eq!(picture.texts("header"), ["T", "S", "2 bytes"]);
    let attributes = ["width", "data-fluid", "font-family", "font-size", "data-name-type"];
    assert_eq!(attributes.map(|name| picture.attribute(name)), ["600", "false", "Arial", "9.5", "Type:"]);
    assert_eq!(draw("--hash", "a 2\n").0, draw("", "a 2\n").0);
}

#[test]
fn the_unit_is_that_of_the_column() {
    let input = "objects/count space/bytes\na 3 4096\n";
    assert_eq!(draw("", input).texts("header"), ["Flame Graph", "4,096 bytes"]);
    assert_eq!(draw("--sample-index objects", input).texts("header")[1], "3 objects");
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
    assert_eq!(labels, [name, "…Lexer<a::b>::read_token", "…read_token", "read_token", "read_to…"]);
    assert_eq!(label("java.util.HashMap.get_[j]", 14), "…HashMap.get");
    assert_eq!(label("app::parse::h0123456789abcdef", 10), "parse::h0…");
    assert_eq!(label("parse:src/Main.c:12", 10), "parse:src…");
    assert_eq!(label("解析解析解析解析", 9), "解析解析…");
}

#[test]
fn a_function_keeps_its_colour() {
    let (one, other) = (draw("", "parse 1\nread 1\n"), draw("--order heavy", "x 9\nmain;parse 5\n"));
    assert_eq!(one.frame("parse").paint, other.frame("parse").paint);
    assert_ne!(one.frame("parse").paint, one.frame("read").paint);
}

#[test]
fn marked_frames_have_their_own_hues_in_every_palette() {
    for palette in "hot mem io wakeup chain java js perl red green blue aqua yellow purple orange".split(' ')
    {
        let picture = draw(&format!("--colors {palette}"), "f;f_[i];f_[j];f_[k] 1\n");
        let mut paints: Vec<_> = picture.frames("main").into_iter().map(|frame| frame.paint).collect();
        paints.sort();
        paints.dedup();
        assert_eq!(paints.len(), 5, "{palette}");
        assert_eq!(picture.texts("legend"), ["inlined", "JIT", "kernel", "other"]);
    }
    assert!(draw("", "f 1\n").texts("legend").is_empty());
}

#[test]
fn language_palettes_tell_frames_apart() {
    let legend =
        |palette, stack| draw(&format!("--colors {palette}"), format!("{stack} 1\n")).texts("legend");
    assert_eq!(legend("java", "main;Thread::run;java/util/Map.get"), ["C++", "Java", "other"]);
    assert!(legend("java", "read.part.0;[libjvm.so]").is_empty());
    assert_eq!(legend("js", "run /srv/app.js:3"), ["JavaScript"]);
    assert_eq!(legend("perl", "Perl_runops"), ["Perl"]);
    assert_eq!(legend("chain", "read;--;irq"), ["separator", "waker", "other"]);
}

#[test]
fn a_flat_background_fixes_the_scheme() {
    let schemes = |flags| {
        let svg = draw(flags, "a 1\n").0;
        [svg.contains("prefers-color-scheme"), svg.contains("{ color-scheme: dark")]
    };
    let flags = ["", "--bgcolors blue", "--bgcolors #FFeedd", "--bgcolors #102030"];
    assert_eq!(flags.map(schemes), [[true, true], [true, true], [false, false], [false, true]]);
}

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
    assert_eq!(scratch.tool("flame --base old new").run().ok(), draw("", &diff).0);
    assert_eq!(draw("", format!("before/count after/count\n{diff}")).0, draw("", &diff).0);
    assert_eq!(draw("--sample-index 0", &diff).0, scratch.tool("flame old").run().ok());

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
    assert_eq!(picture.within("", |node| node.has_tag_name("script").then_some(())).len(), 1);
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
    let folded = tool("collapse-perf --kernel").arg(project("docs/example.perf.txt")).run().ok();
    let flame = tool("flame --countname ns --title").arg("stack-collapse-perf | stack-sort | stack-to-json");
    let (fresh, path) = (flame.feed(folded).ok(), project("docs/example.svg"));
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, &fresh).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    assert!(fresh == committed, "docs/example.svg is stale: run `UPDATE_GENERATED=1 cargo test example`");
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
            let (mut edge, mut drawn) = (frame.start, 0);
            for child in descendants.filter(|other| other.level == frame.level + 1) {
                prop_assert!(child.start >= edge);
                (edge, drawn) = (child.start + child.width, drawn + child.width);
            }
            prop_assert!(edge <= frame.start + frame.width);
            prop_assert_eq!(frame.own + drawn + frame.left_out, frame.width);
        }
    }
}
