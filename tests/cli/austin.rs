//! Austin's full metrics and its binary format.

use serde_json::json;

use crate::runs::{places, runs};
use crate::support::run;

const FULL: &str = "# austin: 3.7.0\n# interval: 100\n# mode: full\n\n\
    P7;T0:7;C:\\my app\\a.py:<module>:3;<frozen os>:Path.walk:9 100,0,4096\n\
    P7;T0:8;/a.py:wait:5;/lib/x.so:ns::sleep:0;:GC: 130,1,-512\n\nP7;T0:7 20,0,0\n\n# duration: 250\n";

#[test]
fn full_metrics_may_have_tabs_or_blanks_between_them() {
    for separator in ["\t", ", "] {
        let folded = run("collapse --strict", FULL.replace(',', separator)).ok();
        assert_eq!(folded, "<module>;Path.walk 100\nwait;ns::sleep;GC 130\n 20\n");
    }
    // Three columns of folded text have blanks alone between them.
    let columns = "P7;T0:7;a.py:f:1 5 0 9\nP7;T0:7;a.py:g:1 6 1 2\n";
    assert_eq!(run("sort", columns).ok(), columns);
}

#[test]
fn full_metrics_are_three_columns() {
    assert_eq!(run("collapse --strict", FULL).ok(), "<module>;Path.walk 100\nwait;ns::sleep;GC 130\n 20\n");
    assert_eq!(run("collapse --sample-index cpu", FULL).ok(), "<module>;Path.walk 100\n 20\n");
    assert_eq!(
        run("collapse --sample-index memory", FULL).ok(),
        "<module>;Path.walk 4096\nwait;ns::sleep;GC -512\n"
    );
}

#[test]
fn threads_states_and_lines_are_facts() {
    assert_eq!(run("collapse --state idle --tid", FULL).ok(), "T0:8-7/8;wait;ns::sleep;GC 130\n");
    let folded = run("collapse --lines --thread :7", FULL).ok();
    assert_eq!(folded, "<module>:C:\\my app\\a.py:3;Path.walk:<frozen os>:9 100\n 20\n");
}

#[test]
fn a_sample_without_its_metrics_is_an_error() {
    let text = FULL.to_owned() + "P7;T0:7;/a.py:f:1 10,";
    run("collapse", &text).fails(&[":11:", "--lenient"]);
    assert_eq!(run("collapse --lenient", text).warns(&["skipped 1 line"]).lines().count(), 3);
}

/// A MOJO stream under construction.
struct Mojo {
    version: i64,
    bytes: Vec<u8>,
}

const FRAME: u8 = 5;
const IDLE: u8 = 8;
const TIME: u8 = 9;
const MEMORY: u8 = 10;
const REPEAT: u8 = 13;
const TASK: u8 = 14;

impl Mojo {
    fn new(version: i64, mode: &str) -> Self {
        let bytes = vec![b'M', b'O', b'J', version as u8];
        Self { version, bytes }.event(1, &[]).string("mode").string(mode)
    }

    fn event(mut self, kind: u8, numbers: &[i64]) -> Self {
        self.bytes.push(kind);
        for number in numbers {
            let mut byte = (number.unsigned_abs() & 0x3f) as u8 | if *number < 0 { 0x40 } else { 0 };
            let mut rest = number.unsigned_abs() >> 6;
            while rest > 0 {
                self.bytes.push(byte | 0x80);
                byte = (rest & 0x7f) as u8;
                rest >>= 7;
            }
            self.bytes.push(byte);
        }
        self
    }

    fn string(mut self, text: &str) -> Self {
        self.bytes.extend(text.bytes().chain([0]));
        self
    }

    fn sample(self, pid: i64) -> Self {
        let numbers = &[pid, 0][..if self.version >= 3 { 2 } else { 1 }];
        self.event(2, numbers).string("1f")
    }

    /// Defines a frame and adds it to the sample.
    fn frame(self, key: i64, file: &str, function: &str) -> Self {
        let numbers = &[key, 500, 501, 12, 12, 1, 9][..if self.version >= 2 { 7 } else { 4 }];
        let with_strings = self.event(11, &[500]).string(file).event(11, &[501]).string(function);
        with_strings.event(3, numbers).event(FRAME, &[key])
    }
}

#[test]
fn every_version_of_mojo_is_read_and_keys_belong_to_a_process() {
    for version in 1..=4 {
        let mojo = Mojo::new(version, "wall").sample(7).frame(1, "a.py", "main").event(TIME, &[70_000]);
        let mojo = mojo.sample(8).frame(1, "b.py", "child").event(TIME, &[5]);
        let bytes = mojo.sample(7).event(FRAME, &[1]).event(TIME, &[1]).bytes;
        assert_eq!(run("collapse --lines", &bytes).ok(), "main:a.py:12 70001\nchild:b.py:12 5\n");
        assert_eq!(run("collapse --process 8", bytes.repeat(2)).ok(), "child 10\n");
    }
}

#[test]
fn mojo_has_the_modes_of_the_text() {
    let freed = Mojo::new(3, "memory").sample(7).frame(1, "a.py", "drop").event(MEMORY, &[-4096]);
    assert_eq!(run("collapse --tid", freed.bytes).ok(), "T0:31-7/31;drop -4096\n");
    let full = Mojo::new(3, "full").sample(7).frame(1, "a.py", "wait").event(TIME, &[9]).event(IDLE, &[]);
    let folded = run("collapse --sample-index all", full.event(MEMORY, &[64]).bytes).ok();
    assert!(folded.ends_with("wait 0 64 9\n"), "{folded}");
}

#[test]
fn a_repeat_keeps_the_python_callers_and_tasks_weigh_nothing() {
    let mojo =
        Mojo::new(4, "wall").sample(7).frame(1, "a.py", "main").frame(2, "x.so", "old").event(TIME, &[3]);
    let mojo = mojo.event(TASK, &[9, 0]).frame(3, "a.py", "task").event(TIME, &[100]);
    let mojo = mojo.sample(7).frame(4, "x.so", "new").event(REPEAT, &[]).event(TIME, &[4]);
    assert_eq!(run("collapse", mojo.bytes).ok(), "main;old 3\nmain;new 4\n");
}

#[test]
fn damaged_mojo_is_refused_with_its_place() {
    let whole = || Mojo::new(3, "wall").sample(7).frame(1, "a.py", "main").event(TIME, &[3]).sample(7);
    for cut in [whole().bytes, whole().event(FRAME, &[]).bytes] {
        run("collapse", &cut).fails(&["cut off at byte", "--lenient"]);
        assert_eq!(run("collapse --lenient", &cut).warns(&["cut off"]), "main 3\n");
    }
    run("collapse", whole().event(FRAME, &[2]).bytes).fails(&["at byte", "frame 2"]);
    let doubled = whole().event(REPEAT, &[]).event(REPEAT, &[]).event(TIME, &[3]);
    run("collapse", doubled.bytes).fails(&["at byte", "repeats the stack before it twice"]);
    run("collapse", whole().event(99, &[]).bytes).fails(&["kind 99"]);
    run("collapse", Mojo::new(5, "wall").bytes).fails(&["version 5"]);
}

#[test]
fn the_duration_comes_last_and_mojo_has_columns() {
    let mojo = Mojo::new(3, "wall").sample(7).frame(1, "a.py", "main").event(TIME, &[3]);
    let mojo = mojo.event(1, &[]).string("duration").string("250").bytes;
    assert_eq!(places(&mojo), "12:1");
    for input in [&mojo, FULL.as_bytes()] {
        assert_eq!(runs(input), [json!(null), json!({"wall": 250_000})]);
    }
}
