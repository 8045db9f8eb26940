//! What `stack-to-json` writes, read back.

use proptest::prelude::*;

use crate::support::{run, seeded};

const FORMATS: [&str; 4] = ["lines", "tree", "columns", "speedscope"];

fn round_trip(format: &str, folded: impl AsRef<[u8]>) -> Vec<u8> {
    run("collapse", run(&format!("to-json --format {format}"), folded).bytes()).bytes()
}

/// The lines in byte order, with equal stacks added up.
fn sorted(folded: impl AsRef<[u8]>) -> Vec<u8> {
    let merged = run("sort", folded).bytes();
    let mut lines: Vec<&[u8]> = merged.split_inclusive(|&byte| byte == b'\n').collect();
    lines.sort();
    lines.concat()
}

#[test]
fn names_and_weights_come_back_exactly() {
    let folded = b"root;q\"\\\x01\xff 9007199254740993\nroot 0.000000001\n 2\na;; b;\\xc3\\xa9 0\n\xf0\x9f\x94\xa5 1\n";
    for format in FORMATS {
        assert_eq!(sorted(round_trip(format, folded)), sorted(folded), "{format}");
    }
    assert_eq!(round_trip("lines", folded), folded);
}

#[test]
fn a_stack_100_000_deep_comes_back() {
    let folded = "f;".repeat(99_999) + "f 1\n";
    for format in FORMATS {
        assert!(round_trip(format, &folded) == folded.as_bytes(), "{format}");
    }
}

#[test]
fn columns_come_back() {
    let named = "samples/count cpu/nanoseconds\na;b 1 20\nc 2 0\n";
    assert_eq!(round_trip("lines", named), named.as_bytes());
    let json = run("to-json", named).ok();
    assert_eq!(run("collapse --sample-index samples", &json).ok(), "a;b 1\nc 2\n");
    run("collapse", json + r#"{"stack":[],"weight":1}"#).fails(&[":3:", "columns do not agree"]);
    let diff = "a 1 0\na;b 0.5 7\nc 3 0\n";
    for format in ["lines", "tree"] {
        assert_eq!(sorted(round_trip(format, diff)), diff.as_bytes(), "{format}");
    }
}

#[test]
fn edited_lines_are_made_fit() {
    let json = r#"{"weight":"18446744073709551615","stack":["a;b","c\nd","\ud83d\udd25\ud83d\/"],"note":{"weight":2}}
        {"stack":"x;y","weight":1.5e1,"weights":null}"#;
    assert_eq!(run("collapse", json).ok(), "a:b;c d;\u{1f525}\u{fffd}/ 18446744073709551615\nx;y 15\n");
}

#[test]
fn lines_keep_their_order_in_a_timeline() {
    let json = run("to-json", "a 1\na 2\nb 3\na 4\n").ok();
    assert_eq!(run("collapse --timeline", json).ok(), "a 3\nb 3\na 4\n");
}

#[test]
fn bad_lines_are_refused() {
    run("collapse", r#"{"stack":["a"]}"#).fails(&["no \"weight\""]);
    run("collapse", r#"{"weight":1,"weights":[1]}"#).fails(&["no \"stack\""]);
    run("collapse", r#"{"stack":["a"],"weight":4,"weights":[1,2]}"#).fails(&["del(.weights)"]);
    run("collapse", r#"{"stack":["a"],"weights":[1,2],"columns":["x"]}"#).fails(&["differ in length"]);
    run("collapse", "{\"stack\":[],\"weight\":1e19}\n".repeat(2)).fails(&[":2:", "overflow"]);
}

#[test]
fn only_the_root_of_a_subtree_is_a_frame() {
    for whole in ["root", " root ", ""] {
        let tree = format!(r#"{{"name":"{whole}","value":2,"children":[{{"name":"a","value":2}}]}}"#);
        assert_eq!(run("collapse", tree).ok(), "a 2\n");
    }
    assert_eq!(
        run("collapse", r#"{"n":"main","v":5,"c":[{"n":"root","v":2}]}"#).ok(),
        "main 3\nmain;root 2\n"
    );
}

#[test]
fn bad_trees_are_refused() {
    let tree =
        |child: &str| run("collapse", format!(r#"{{"name":"a","value":2,"delta":0,"children":[{child}]}}"#));
    tree(r#"{"name":"b","value":3,"delta":0}"#).fails(&["JSON tree", "weighs less than its children", "| a"]);
    tree(r#"{"name":"b","value":1,"delta":-2}"#).fails(&["weighs less than its children"]);
    tree(r#"{"name":"b","value":1}"#).fails(&["no \"delta\""]);
    tree(r#"{"name":"b"}"#).fails(&["no \"value\""]);
    tree(r#"{"value":1}"#).fails(&["no \"name\""]);
    let heavy_chain = (1..=30_000).rev().map(|value| format!(r#"{{"name":"f","value":{value},"children":["#));
    run("collapse", heavy_chain.collect::<String>() + &"]}".repeat(30_000))
        .fails(&["JSON", "expands beyond the limit"]);
}

#[test]
fn columns_need_self_or_total_and_sound_links() {
    let columns =
        |rest: &str| run("collapse", format!(r#"{{"frames":["root","a"],"frame":[0,1,1],{rest}}}"#));
    assert_eq!(columns(r#""parent":[-1,2,0],"self":[0,1,2]"#).ok(), "a;a 1\na 2\n");
    assert_eq!(columns(r#""parent":[-1,0,1],"total":[3,3,1]"#).ok(), "a 2\na;a 1\n");
    columns(r#""parent":[-1,0,1],"total":[3,3,1],"self":[0,4,1]"#).fails(&["index 1", "disagree"]);
    columns(r#""parent":[-1,0,1],"total":[3,1,2]"#).fails(&["weighs less"]);
    columns(r#""parent":[-1,2,1],"self":[0,1,2]"#).fails(&["JSON columns", "cycle"]);
    columns(r#""parent":[-1,0,3],"self":[0,1,2]"#).fails(&["parent 3"]);
    columns(r#""parent":[-1,0,1],"self":[0,1]"#).fails(&["\"self\" has 2"]);
    columns(r#""parent":[-1,0,1]"#).fails(&["neither"]);
    columns(r#""parent":[-1],"self":[1],"frame":[2]"#).fails(&["frame 2"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs jq"]
fn every_format_comes_back_through_jq() {
    let folded = "a 2\na;b é 0.5\nc 7\n";
    let scratch = crate::support::Scratch::new().with("in", folded);
    for format in FORMATS {
        for jq in ["jq .", "jq -cS .", "jq -s .", "jq -aSC ."] {
            let script = format!("stack-to-json --format {format} in | {jq} | stack-collapse");
            assert_eq!(sorted(scratch.shell(&script).run().ok()), folded.as_bytes(), "{script}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn any_profile_comes_back(
        stacks in prop::collection::vec(
            (prop::collection::vec(prop::string::bytes_regex("(?-u)[ab\"\\\\\\t\\x01\\xc3\\xa9]{0,2}c").unwrap(), 0..5), 1..u64::MAX / 16, 0..1000u32),
            1..12,
        ),
    ) {
        let line = |(frames, whole, part): &(Vec<Vec<u8>>, u64, u32)| {
            [frames.join(&b';'), format!(" {whole}.{part}\n").into_bytes()].concat()
        };
        let folded: Vec<u8> = stacks.iter().flat_map(line).collect();
        for format in FORMATS {
            prop_assert_eq!(sorted(round_trip(format, &folded)), sorted(&folded), "{}", format);
        }
    }
}
