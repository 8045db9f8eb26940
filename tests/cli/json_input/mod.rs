//! Reading JSON: what all its formats share. Each has a module of its own.

mod cpuprofile;
mod firefox;
mod heapprofile;
mod own;
mod perf;
mod safari;
mod sample_lines;
mod speedscope;
mod stackprof;
mod trace_events;

use proptest::prelude::*;

use crate::support::{run, seeded};

const LINE: &str = r#"{"stack":["a","b"],"weight":3}"#;

/// A document of each format that folds to `a;b 3`.
const DOCUMENTS: [&str; 13] = [
    LINE,
    r#"{"children":[{"children":[{"name":"b","value":3}],"name":"a","value":3}],"name":"root","value":3}"#,
    r#"{"frame":[0,1,2],"frames":["root","a","b"],"parent":[-1,0,1],"self":[0,0,3],"total":[3,3,3]}"#,
    r#"{"samples":[{"comm":"a","callchain":[{"symbol":"b"}]},{"callchain":[{"symbol":"b"}],"comm":"a"},
        {"comm":"a","callchain":[{"ip":"0x1","symbol":"b"}]}],"linux-perf-json-version":1}"#,
    r#"{"samples":[2,2],"timeDeltas":[1,2],"nodes":[{"id":2,"callFrame":{"functionName":"b"}},
        {"children":[2],"callFrame":{"functionName":"a"},"id":1}]}"#,
    r#"{"profiles":[{"samples":[[1,0]],"weights":[3]}],"shared":{"frames":[{"name":"b"},{"name":"a"}]}}"#,
    r#"{"shared":{"frames":[{"name":"a"},{"name":"b"}]},"profiles":[{"events":[{"type":"O","frame":0,"at":1},
        {"type":"O","frame":1,"at":1},{"type":"C","frame":1,"at":4},{"type":"C","frame":0,"at":4}]}]}"#,
    r#"{"weight":3,"frames":[{"function":"a"},{"function":"b"}]}"#,
    r#"{"head":{"callFrame":{"functionName":"a"},"children":[{"callFrame":{"functionName":"b"},"selfSize":3}]}}"#,
    r#"{"traceEvents":[{"ph":"X","name":"a","ts":1,"dur":0.003},{"ph":"X","name":"b","ts":1,"dur":0.003}]}"#,
    r#"{"threads":[{"stackTable":{"prefix":[null,0],"frame":[0,1]},"frameTable":{"func":[0,1]},
        "funcTable":{"name":[0,1]},"stringArray":["a","b"],"samples":{"stack":[1],"weight":[3]}}]}"#,
    r#"{"recording":{"sampleDurations":[3e-9],"sampleStackTraces":[{"stackFrames":[{"name":"b"},{"name":"a"}]}]}}"#,
    r#"{"frames":{"7":{"name":"a"},"8":{"name":"b"}},"gc_samples":0,"raw":[2,7,8,3],"samples":3}"#,
];

#[test]
fn documents_add_up_in_a_row_or_in_an_array() {
    for document in DOCUMENTS {
        assert_eq!(run("collapse", document).ok(), "a;b 3\n");
        assert_eq!(run("sort", format!("{document}{document}\n\n{document}")).ok(), "a;b 9\n");
        assert_eq!(run("collapse", format!("[\n  {document},\n  {document}\n]\n")).ok(), "a;b 6\n");
    }
}

#[test]
fn blanks_and_encodings_change_nothing() {
    for document in DOCUMENTS {
        let airy = document.replace(':', " :\t").replace(',', "\r\n , ").replace('{', "{ ");
        assert_eq!(run("collapse", format!("\u{feff}\n{airy}")).ok(), "a;b 3\n");
        let utf16: Vec<u8> = format!("\u{feff}{airy}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(run("collapse", utf16).ok(), "a;b 3\n");
    }
}

#[test]
fn the_telling_key_may_lie_beyond_the_head() {
    let notes = format!(r#"{{"notes":[{}null],"#, r#"{"a":["\"}",-1e3,true]},"#.repeat(4_000));
    for document in DOCUMENTS {
        assert_eq!(run("collapse", notes.clone() + &document[1..]).ok(), "a;b 3\n");
    }
    assert_eq!(run("collapse-perf", notes.clone() + &DOCUMENTS[3][1..]).ok(), "a;b 3\n");
    run("collapse-perf", notes.clone() + &LINE[1..]).fails(&["not perf output"]);
    run("collapse", notes + r#""more":1}"#).fails(&["JSON, but of no known profile format"]);
}

#[test]
fn other_json_is_named_as_such() {
    let others =
        [r#"{"nodes":[{"id":1}],"samples":[{"t":1}]}"#, r#"{"name":"x","total":[1]}"#, r#"[{"a":1}]"#];
    for other in others {
        run("collapse", other).fails(&["JSON, but of no known profile format"]);
    }
    run("collapse --input-format json", "a;b 3\n").fails(&["not JSON"]);
    run("collapse --input-format speedscope", LINE).fails(&["speedscope JSON", "no \"profiles\""]);
}

#[test]
fn json_with_one_slash_is_not_a_header_of_columns() {
    assert_eq!(run("collapse", LINE.replace("\"b\"", "\"net/http\"") + "\n").ok(), "a;net/http 3\n");
}

#[test]
fn frames_in_brackets_are_not_json() {
    run("sort", "[[kernel.kallsyms]];f 1\n{closure};g\n").fails(&[":2:", "no weight"]);
}

#[test]
fn every_cut_is_an_error_with_a_place() {
    for document in DOCUMENTS {
        for len in (1..document.len()).step_by(7) {
            let said = format!("is cut off after {len} bytes");
            assert_eq!(run("collapse", &document[..len]).exits(2, &["JSON", &said]), "");
        }
    }
}

#[test]
fn a_fault_names_its_line_and_column() {
    let good = format!("{LINE}\n").repeat(10_000);
    let faults = [
        (r#"{"stack":["a",],"weight":1}"#, "column 15: expected a string"),
        (r#"{"stack":["a"] "weight":1}"#, "column 16: expected `,` or `}`"),
        (r#"{"stack":["a\q"],"weight":1}"#, "column 13: an unknown escape"),
        (r#"{"stack":["a"],"weight":1e99}"#, "column 25: overflow"),
        (r#"{"stack":["a"],"weight":NaN}"#, "column 25: expected a number"),
        (r#"{"stack":["a"],"weight":1e20}"#, "column 25: overflow"),
        (r#"{"stack":["a"],"x":[tru]}"#, "column 21: expected a value"),
        ("{\"stack\":[\"a\n", "column 13: a line break"),
    ];
    for (line, said) in faults {
        run("collapse", format!("{good}{line}")).fails(&["<stdin>:10001: bad JSON lines", said]);
    }
}

#[test]
fn stray_lines_are_reported() {
    for document in DOCUMENTS {
        let captured = format!("$ cat x.json\n{document}\n[ perf data convert: wrote 1 MB ]\n$ ");
        let said = [":1: this line is not JSON: $ cat x.json", "skipped 3 lines"];
        assert_eq!(run("collapse", &captured).warns(&said), "a;b 3\n");
        run("collapse --strict", &captured).fails(&[":1: this line is not JSON"]);
    }
}

#[test]
fn damaged_lines_are_not_taken_for_stray_ones() {
    for damaged in [&LINE[5..], "]", "null", "c;d 4"] {
        run("collapse", format!("{LINE}\n{damaged}\n{LINE}\n"))
            .fails(&[":2:", "neither a whole JSON object"]);
    }
}

#[test]
fn endless_nesting_is_refused() {
    for (start, step) in
        [("", "["), ("", "{"), ("", "{\"a\":"), (r#"{"name":"r","value":1,"children":"#, "[")]
    {
        run("collapse", start.to_owned() + &step.repeat(1_000_000)).fails(&["bad JSON"]);
    }
    run("collapse", r#"{"stack":[],"x":"#.to_owned() + &"[".repeat(1_000_000)).fails(&["1,000 levels"]);
}

#[test]
fn an_endless_string_is_refused() {
    run("collapse", r#"{"stack":[""#.to_owned() + &"a".repeat(65 << 20)).fails(&["JSON", "64 MiB"]);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn damage_gives_a_result_or_a_message(
        document in prop::sample::select(&DOCUMENTS[..]),
        place in any::<prop::sample::Index>(),
        removed in 0..4usize,
        put in prop::sample::select(&["", "-", "9999999999999999999", "null", "[", "}", "\"", "\\", "\\ud800", "1"][..]),
    ) {
        let (mut text, at) = (document.to_owned(), place.index(document.len() - 3));
        text.replace_range(at..at + removed, put);
        let outcome = run("collapse", text);
        outcome.reads_or_blames("<stdin>");
        prop_assert!(!outcome.stdout.is_empty() || !outcome.stderr.is_empty());
    }
}

#[test]
fn a_line_of_json_that_is_cut_after_a_number_is_no_folded_stack() {
    run("collapse", r#"{"traceEvents": [{"ph": "X", "name": "a", "ts": 57"#)
        .fails(&["Trace Event JSON is cut off"]);
    run("collapse", r#"[{"ph": "X", "ts": 57"#).fails(&["cut off"]);
    let folded = "{\"route\": \"/\"};main 57\n";
    assert_eq!(run("collapse", folded).ok(), folded);
}
