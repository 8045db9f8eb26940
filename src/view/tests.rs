//! Each view, drawn into a buffer.

use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

use super::pipeline::{self, Invocation};
use super::scene::Subject;
use super::state::State;
use super::theme::Theme;
use super::{draw, keys, mouse};
use crate::analysis::sources::Sources;
use crate::collect::{Collector, Destination, Naming, OtherColumns, Selection, Slicer, Wanted};
use crate::folded;
use crate::model::{Columns, Facts, Frame, OwnFormat, Sample, Thread, Weight};

/// A stack, its weights, its thread and its time in milliseconds.
type Row<'a> = (&'a [u8], &'a [i64], &'a str, Option<u64>);

struct Viewer {
    state: State,
    theme: Theme,
    buffer: Buffer,
}

fn subject(columns: &[&str], rows: &[Row], kept: Facts) -> Subject {
    let wanted = Wanted { others: OtherColumns::All, facts: kept, ..Wanted::ONE };
    let mut sink = Collector::new(&Selection::default(), &Naming::default(), wanted, Slicer::default());
    let mut columns = Columns::from_words(columns);
    columns.stored_as = Some(OwnFormat::Folded);
    sink.begin(&columns).unwrap();
    sink.zero(rows.iter().find_map(|row| row.3).unwrap_or(0) * 1_000_000);
    for &(stack, weights, thread, time) in rows {
        let frame = |name| Frame { spelling: None, ..folded::parse_frame(name) };
        let stack: Vec<_> = folded::frames(stack).map(|name| sink.frame(frame(name))).collect();
        let weights: Vec<_> = weights.iter().map(|&weight| Weight::signed(weight)).collect();
        let name = Some(thread.as_bytes()).filter(|name| !name.is_empty());
        let thread = Some(sink.thread(Thread { name, ..Thread::default() }));
        sink.sample(&Sample {
            thread,
            time: time.map(|time| time * 1_000_000),
            ..Sample::new(&stack, &weights)
        })
        .unwrap();
    }
    let (profile, slicer) = sink.finish();
    let diff_of = profile.columns().is_diff().then(|| [Columns::samples(), Columns::samples()]);
    Subject { sliced: slicer.finish(profile), diff_of, sources: None }
}

impl Viewer {
    fn on(subject: Subject, width: u16, height: u16) -> Self {
        let buffer = Buffer::empty(Rect::new(0, 0, width, height));
        let mut viewer = Self { state: State::new(subject).unwrap(), theme: Theme::Monochrome, buffer };
        viewer.draw();
        viewer
    }

    fn new(columns: &[&str], rows: &[Row], width: u16, height: u16) -> Self {
        Self::on(subject(columns, rows, Facts::FUNCTION), width, height)
    }

    /// Two threads, ten milliseconds and two measures.
    fn usual() -> Self {
        let rows: &[Row] = &[
            (b"main;parse;read", &[5, 500], "io", Some(0)),
            (b"main;parse", &[1, 100], "io", Some(1)),
            (b"main;draw;read", &[9, 200], "ui", Some(8)),
            (b"idle", &[5, 200], "ui", Some(9)),
        ];
        Self::new(&["samples", "cpu/milliseconds"], rows, 60, 14)
    }

    fn draw(&mut self) {
        self.buffer.reset();
        draw::draw(&mut self.state, self.theme, &mut self.buffer);
    }

    /// Types each character; `\n` is Enter, `\t` Tab and `\x1b` Esc.
    fn press(&mut self, typed: &str) -> &mut Self {
        for character in typed.chars() {
            let key = match character {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\x1b' => KeyCode::Esc,
                _ => KeyCode::Char(character),
            };
            keys::press(&mut self.state, key.into()).unwrap();
            self.draw();
        }
        self
    }

    fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) -> &mut Self {
        mouse::act(&mut self.state, MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }).unwrap();
        self.draw();
        self
    }

    fn lines(&self) -> Vec<String> {
        let line = |y| {
            let mut text = String::new();
            while text.width() < self.buffer.area.width.into() {
                text += self.buffer[(text.width() as u16, y)].symbol();
            }
            text.trim_end().to_owned()
        };
        (0..self.buffer.area.height).map(line).collect()
    }

    /// Asserts that the screen has these lines, in this order, with runs of blanks taken as one.
    #[track_caller]
    fn shows(&mut self, wanted: &[&str]) -> &mut Self {
        let lines = self.lines();
        let mut rest = lines.iter().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        for wanted in wanted {
            assert!(rest.any(|line| line == *wanted), "no {wanted:?} in turn in:\n{}", lines.join("\n"));
        }
        self
    }

    fn pipeline(&self) -> String {
        let commands = vec![vec!["stack-collapse".to_owned(), "my run".to_owned()]];
        pipeline::of(&self.state, &Invocation { commands, during: None }).unwrap()
    }
}

#[test]
fn the_graph_opens_on_the_root_with_the_heaviest_first() {
    let expected = [
        "1 s of cpu",
        "2 threads      ▂▂▂▂▂▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▇▇▇▇▇",
        "               |0                      |5 ms",
        "|all",
        "|main                                           |idle",
        "|parse                              |draw",
        "|read                               |read",
    ];
    assert_eq!(Viewer::usual().lines()[..7], expected);
}

#[test]
fn keys_move_zoom_and_go_back() {
    let mut viewer = Viewer::usual();
    viewer.press("jj").shows(&["total 600 ms (60.00%) self 100 ms (10.00%)", "parse"]);
    viewer.press("l\n").shows(&["|main", "|draw", "|read", "total 200 ms (20.00%) self 0 (0.00%)"]);
    assert_eq!(viewer.pipeline(), "stack-collapse 'my run' | stack-grep --stack '^main;draw(;|$)'\n");
    viewer.press("\x1b").shows(&["|main |idle", "|parse |draw", "draw"]);
    assert!(viewer.buffer[(36, 5)].modifier.contains(Modifier::REVERSED));
}

#[test]
fn the_table_sorts_and_opens_callers_and_callees() {
    let mut viewer = Viewer::usual();
    viewer.press("\t").shows(&[
        "self total weight function, by self",
        "70.00% 70.00% 700 ms read",
        "20.00% 20.00% 200 ms idle",
    ]);
    viewer.press("s").shows(&["80.00% 0.00% 800 ms main", "70.00% 70.00% 700 ms read"]);
    viewer.press("jj\n").shows(&[
        "caller 60.00% 600 ms main",
        "total 60.00% 600 ms parse",
        "self 10.00% 100 ms parse",
        "callee 50.00% 500 ms read",
    ]);
    assert_eq!(viewer.pipeline(), "stack-collapse 'my run' | stack-grep -x -e parse\n");
    viewer.press("\x1b\x1b").shows(&["|all"]);
}

#[test]
fn a_function_shows_its_hot_lines() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), "int f() {\n  slow();\n  fast();\n}\n").unwrap();
    let rows: &[Row] = &[(b"f:a.c:2", &[3], "", None), (b"f:a.c:3", &[1], "", None)];
    let sources = Some(Sources::new(folder.path()).unwrap());
    let mut viewer = Viewer::on(Subject { sources, ..subject(&["samples"], rows, Facts::SOURCE) }, 70, 16);
    viewer.shows(&["|all", "|f"]).press("jc").shows(&[
        "file a.c",
        "line 1 int f() {",
        "line 75.00% 3 2 slow();",
        "line 25.00% 1 3 fast();",
    ]);
}

#[test]
fn a_long_search_shows_its_end_while_it_is_typed() {
    let mut viewer = Viewer::new(&["samples"], &[(b"main", &[1], "", None)], 40, 10);
    let typed = "0123456789".repeat(5);
    assert_eq!(viewer.press(&format!("/{typed}")).lines()[9], format!("{}_", &typed[11..]));
}

#[test]
fn a_search_is_exact_and_reaches_frames_too_thin_to_draw() {
    let rows: &[Row] = &[
        (b"main;work", &[9990], "", None),
        (b"main;rare;hit", &[7], "", None),
        (b"hit;hit", &[3], "", None),
    ];
    let mut viewer = Viewer::new(&["samples"], rows, 40, 10);
    viewer.press("/^hit$\n").shows(&["Matched 0.10% /^hit$"]);
    viewer.press("n").shows(&[
        "|rare",
        "|hit",
        "total 7 (0.07%) self 7 (0.07%)",
        "Matched 0.10% 1 of 2 /^hit$",
    ]);
    viewer
        .press("n")
        .shows(&["total 3 (0.03%) self 0 (0.00%)"])
        .press("N")
        .shows(&["total 7 (0.07%) self 7 (0.07%)"]);
    viewer.press("\x1b").shows(&["|work"]);
    assert!(viewer.press("/(\n").lines()[9].starts_with("bad pattern"));
}

#[test]
fn stepping_to_a_match_keeps_the_zoom_that_the_user_made() {
    let rows: &[Row] = &[(b"main;a;hit", &[60], "", None), (b"main;b;hit", &[30], "", None)];
    let mut viewer = Viewer::new(&["samples"], rows, 40, 10);
    viewer.press("jj\n/hit\nnn").shows(&["|main", "|b", "|hit"]);
    viewer.press("\x1b").shows(&["|main", "|a", "|hit"]);
}

#[test]
fn time_thread_and_measure_narrow_every_view() {
    let mut viewer = Viewer::usual();
    viewer.press("\trl G\n").shows(&["500 ms of cpu · 201 µs to 9 ms", "40.00% 40.00% 200 ms idle"]);
    let lines = viewer.press("t").lines();
    assert_eq!([&lines[5][..12], &lines[6][..12]], ["   100 ms io", "   400 ms ui"]);
    viewer.press("jj\nm").shows(&["14 samples · thread ui · 201 µs to 9 ms", "64.29% 64.29% 9 read"]);
    let expected =
        "stack-collapse 'my run' --thread '^ui$' --during 0.201ms..9.001ms --sample-index samples\n";
    assert_eq!(viewer.pipeline(), expected);
    viewer.press("\x1b\x1b\x1b").shows(&["20 samples"]);
}

#[test]
fn bottom_up_starts_from_the_leaves() {
    let mut viewer = Viewer::usual();
    viewer.press("bj").shows(&["|read |idle |parse", "total 700 ms (70.00%) self 700 ms (70.00%)"]);
    viewer.press("j").shows(&["total 500 ms (50.00%)", "parse"]);
    assert_eq!(viewer.pipeline(), "stack-collapse 'my run' | stack-edit --invert\n");
}

#[test]
fn the_mouse_selects_zooms_and_drags_a_range() {
    let left = MouseEventKind::Down(MouseButton::Left);
    let mut viewer = Viewer::usual();
    viewer.mouse(left, 40, 5).shows(&["|parse |draw", "draw"]).mouse(left, 40, 5).shows(&["|main", "|draw"]);
    viewer.mouse(MouseEventKind::Down(MouseButton::Right), 0, 0).shows(&["|parse |draw"]);
    viewer
        .mouse(left, 59, 1)
        .mouse(MouseEventKind::Up(MouseButton::Left), 50, 1)
        .shows(&["400 ms of cpu · 7 ms to 9 ms"]);
}

#[test]
fn a_diff_is_red_and_blue_and_its_table_is_sorted_by_change() {
    let rows: &[Row] = &[
        (b"same", &[50, 50], "", None),
        (b"up", &[10, 40], "", None),
        (b"down", &[20, 10], "", None),
        (b"gone", &[20, 0], "", None),
    ];
    let mut viewer = Viewer::new(&["before", "after"], rows, 70, 12);
    viewer.shows(&["|same +up -down"]).theme = Theme::Colours;
    viewer.draw();
    assert_eq!([0, 36, 64].map(|x| viewer.buffer[(x, 2)].bg), [252, 196, 153].map(Color::Indexed));
    viewer.press("\t").shows(&[
        "+30.00 10.00% 40.00% 40 up",
        "-20.00 20.00% 0.00% 0 gone",
        "-10.00 20.00% 10.00% 10 down",
    ]);
    viewer.press("\tm").shows(&["100 samples · diff, before", "▏same ▏down ▏gone ▏up"]);
}

#[test]
fn in_a_diff_a_function_has_the_callers_of_both_sides() {
    let rows: &[Row] = &[
        (b"main;old;read", &[60, 0], "", None),
        (b"main;new;read", &[0, 20], "", None),
        (b"main", &[40, 80], "", None),
    ];
    let mut viewer = Viewer::new(&["before", "after"], rows, 80, 12);
    viewer.press("\t/^read\n\n").shows(&[
        "caller +20.00 20 0.00% 20.00% new",
        "caller -60.00 0 60.00% 0.00% old",
        "total -40.00 20 60.00% 20.00% read",
    ]);
    viewer.press("k\n").shows(&["total -60.00 0 60.00% 0.00% old", "callee -60.00 0 60.00% 0.00% read"]);
}

#[test]
fn gain_and_loss_are_drawn_apart() {
    let mut viewer =
        Viewer::new(&["inuse/bytes"], &[(b"a", &[1024], "", None), (b"b", &[-3072], "", None)], 60, 10);
    viewer.press("jj").shows(&["|[freed] |[grew]", "|b |a", "total -3 KiB (-75.00%) self -3 KiB (-75.00%)"]);
    assert_eq!(viewer.press("k\n").pipeline(), "stack-collapse 'my run' | stack-merge | awk '$NF < 0'\n");
}

#[test]
fn names_stay_text_and_wide_characters_fit() {
    let rows: &[Row] =
        &[(b"\x1b[2J\x07\xff", &[1], "", None), ("字字字字字字字字字字字字字".as_bytes(), &[1], "", None)];
    let mut viewer = Viewer::new(&["samples"], rows, 24, 9);
    viewer.press("jl").shows(&[r"|\x1b[2J\x0…|字字字字字…", "字字字字字字字字字字字字", "字"]);
    assert_eq!(viewer.press("h\n").pipeline().matches(char::is_control).count(), 1);
}

#[test]
fn every_view_survives_every_size_and_has_no_colour_when_asked() {
    for (width, height) in [(24, 8), (1, 1), (0, 0), (2, 40), (300, 2)] {
        let mut viewer = Viewer::usual();
        viewer.buffer.resize(Rect::new(0, 0, width, height));
        viewer.press("jj\n?j\x1b\ts\n\x1b\trl l\nt\nb/a\nnNG");
        assert!(
            viewer.buffer.content().iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
        );
    }
    Viewer::usual().press("?").shows(&["Tab switch between the graph and the table of functions"]);
}

/// Two workers that stall on a lock from 400 to 500 ms of each second, and 20 threads that only idle. All have one
/// name, so that only their ids tell them apart.
fn waiting_server() -> Subject {
    let wanted = Wanted { others: OtherColumns::All, facts: Facts::FUNCTION, ..Wanted::ONE };
    let mut sink = Collector::new(&Selection::default(), &Naming::default(), wanted, Slicer::default());
    sink.begin(&Columns::from_words(["cpu/milliseconds", "empty/count", "wall/milliseconds"])).unwrap();
    for (tick, tid) in (0..40).flat_map(|tick| (1..=22).map(move |tid| (tick, tid))) {
        let function = match tid {
            1 | 2 if tick % 10 == 4 => "lock",
            1 | 2 => "work",
            _ => "park",
        };
        let is_running = function == "work";
        let stack = [sink.frame(Frame::named(function.as_bytes()))];
        let weights = [if is_running { 100 } else { 0 }, 0, 100].map(Weight::signed);
        let thread = Some(sink.thread(Thread { name: Some(b"pool"), pid: Some(1), tid: Some(tid) }));
        sink.sample(&Sample {
            thread,
            time: Some(tick * 100_000_000),
            state: Some(if is_running { "running" } else { "waiting" }),
            ..Sample::new(&stack, &weights)
        })
        .unwrap();
    }
    let (profile, slicer) = sink.finish();
    Subject { sliced: slicer.finish(profile), diff_of: None, sources: None }
}

/// How many runs of a symbol the line has.
fn runs_of(symbol: char, line: &str) -> usize {
    line.split(|other| other != symbol).filter(|run| !run.is_empty()).count()
}

#[test]
fn lanes_show_each_stall_and_a_search_marks_it() {
    let mut viewer = Viewer::on(waiting_server(), 120, 24);
    for (line, name) in viewer.lines()[1..3].iter().zip(["pool 1 ", "pool 2 "]) {
        assert!(line.starts_with(name), "{line}");
        assert_eq!((runs_of('·', line), runs_of('▇', line)), (4, 5), "{line}");
    }
    viewer.shows(&["|0 |1 s |2 s |3 s"]).press("/lock\n");
    assert_eq!((runs_of('▇', &viewer.lines()[1]), runs_of('·', &viewer.lines()[1])), (4, 5));
    viewer.theme = Theme::Colours;
    viewer.draw();
    assert_eq!([32, 40].map(|x| viewer.buffer[(x, 1)].fg), [245, 201].map(Color::Indexed));
}

#[test]
fn idle_threads_are_left_out_until_they_are_asked_for() {
    let mut viewer = Viewer::on(waiting_server(), 50, 24);
    viewer.shows(&["8 s of wall · 20 idle threads left out (t)", "|work |lock"]);
    assert_eq!(viewer.pipeline(), "stack-collapse 'my run' --thread-id '1,2'\n");
    viewer.press("t").shows(&["88 s all threads", "8 s all but 20 idle", "88 s pool ×22", "4 s pool 1"]);
    viewer.press("g\n").shows(&["88 s of wall", "|park |work"]);
    viewer.press("tjjjj\n").shows(&["4 s of wall · thread pool 2"]);
    assert_eq!(viewer.pipeline(), "stack-collapse 'my run' --thread-id 2\n");
    viewer.press("\x1bmm").shows(&["8 s of wall · 20 idle threads left out (t)"]);
}

#[test]
fn a_burst_does_not_flatten_the_other_lanes_and_a_thread_without_weight_is_not_called_idle() {
    let mut rows = Vec::<Row>::from_iter((0..400).map(|time| (&b"f"[..], &[0, 1][..], "steady", Some(time))));
    rows.extend([(&b"g"[..], &[0, 300][..], "burst", Some(200)), (b"h", &[9, 0], "other", Some(200))]);
    let lines = Viewer::new(&["locks", "samples"], &rows, 120, 24).lines();
    assert!(
        lines[1].starts_with("steady") && lines[1].contains('▇') && !lines[1].contains('▁'),
        "{}",
        lines[1]
    );
    assert!(lines[3].starts_with("1 more thread "), "{}", lines[3]);
}

#[test]
fn each_side_of_a_diff_has_its_own_unit() {
    let diff = subject(&["before", "after"], &[(b"f", &[2048, 5], "", None)], Facts::FUNCTION);
    let diff_of = Some(["space/bytes", "cpu/seconds"].map(|word| Columns::from_words([word])));
    let mut viewer = Viewer::on(Subject { diff_of, ..diff }, 60, 10);
    viewer.shows(&["5 s of cpu · diff, after"]).press("m").shows(&["2 KiB of space · diff, before"]);
}

#[test]
fn the_pipeline_allows_for_a_root_that_would_be_a_comment() {
    let rows: &[Row] = &[(b"# x;f", &[3], "", None), (b"g", &[1], "", None)];
    let mut viewer = Viewer::new(&["samples"], rows, 60, 10);
    assert_eq!(
        viewer.press("j\n").pipeline(),
        "stack-collapse 'my run' | stack-grep --stack '^#[ _]x(;|$)'\n"
    );
    assert_eq!(viewer.press("\x1b/# x\n").pipeline(), "stack-collapse 'my run' | stack-grep -e '^#[ _]x$'\n");
}

#[test]
fn the_functions_have_their_stated_totals_until_the_profile_is_narrowed() {
    let rows: &[Row] = &[(b"f", &[4], "a", None), (b"g", &[6], "b", None)];
    let mut subject = subject(&["samples"], rows, Facts::FUNCTION);
    let profile = &mut subject.sliced.profile;
    let frame = profile.catalog.frames().find(|&frame| profile.catalog.name(frame) == b"f").unwrap();
    profile.stated_totals.push((frame, Weight::signed(7)));
    let mut viewer = Viewer::on(subject, 60, 14);
    viewer.press("\t").shows(&["40.00% 70.00% 4 f"]);
    viewer.press("\ttjj\n\t").shows(&["100.00% 100.00% 4 f"]);
}
