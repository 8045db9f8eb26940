//! `stack-to-json`.

use serde_json::{Value, json};

use crate::support::run;

fn parsed(flags: &str, input: impl AsRef<[u8]>) -> Value {
    serde_json::from_str(&run(&format!("to-json {flags}"), input).ok()).unwrap()
}

#[test]
fn lines_have_exact_weights() {
    let expected = "{\"stack\":[\"a\",\"b\"],\"weight\":9007199254740993}\n{\"stack\":[],\"weight\":0.1}\n";
    assert_eq!(run("to-json", "a;b 9007199254740993\n 0.1\n").ok(), expected);
}

#[test]
fn lines_carry_several_columns() {
    assert_eq!(parsed("", "a 1 2\n"), json!({"stack": ["a"], "weight": 2, "weights": [1, 2]}));
    assert_eq!(
        parsed("--sample-index n", "n/count t/ns\na 1 2\n"),
        json!({"stack": ["a"], "weight": 1, "weights": [1, 2], "columns": ["n/count", "t/ns"]})
    );
}

#[test]
fn any_bytes_make_valid_json() {
    let (input, name) = (b"q\"\\\x01\xff\xc3\xa9 1\n", "q\"\\\u{1}\\xff\u{e9}");
    assert_eq!(parsed("", input)["stack"][0], name);
    assert_eq!(parsed("--format tree", input)["children"][0]["name"], name);
    assert_eq!(parsed("--format columns", input)["frames"][1], name);
    assert_eq!(parsed("--format speedscope", input)["shared"]["frames"][0]["name"], name);
}

#[test]
fn the_tree_is_inclusive() {
    let node = |name, value, children: &[Value]| json!({"name": name, "value": value, "children": children});
    let a = node("a", 6, &[node("b", 1, &[]), node("d", 3, &[])]);
    assert_eq!(
        parsed("--format tree", "a;b 1\nc 5\na;d 3\na 2\n 7\n"),
        node("root", 18, &[a, node("c", 5, &[])])
    );
    assert_eq!(parsed("--format tree", ""), node("root", 0, &[]));
}

#[test]
fn the_tree_of_a_diff_has_deltas() {
    let tree = parsed("--format tree", "a;b 5 1\na;c 0 2\n");
    let a = &tree["children"][0];
    assert_eq!(
        [&a["value"], &a["delta"], &a["children"][0]["delta"], &a["children"][1]["delta"]],
        [3, -2, -4, 2]
    );
}

#[test]
fn columns_put_parents_first_and_heavy_siblings_first() {
    assert_eq!(
        parsed("--format columns", "z;a 1\nb 1\na 1\nz 2\n 4\n"),
        json!({
            "frames": ["root", "z", "a", "b"],
            "frame": [0, 1, 2, 2, 3],
            "parent": [-1, 0, 1, 0, 0],
            "self": [4, 2, 1, 1, 1],
            "total": [9, 3, 1, 1, 1],
        })
    );
}

#[test]
fn speedscope_keeps_input_order_and_the_unit() {
    let file = parsed("--format speedscope", "cpu/nanoseconds\na;b 1\nb 2\na;b 0.5\n");
    assert_eq!(file["shared"]["frames"], json!([{"name": "a"}, {"name": "b"}]));
    assert_eq!(
        file["profiles"],
        json!([{
            "type": "sampled", "name": "cpu", "unit": "nanoseconds", "startValue": 0, "endValue": 3.5,
            "samples": [[0, 1], [1], [0, 1]], "weights": [1, 2, 0.5],
        }])
    );
}

#[test]
fn a_deep_tree_closes_every_node() {
    let tree = run("to-json --format tree", "f;".repeat(99_999) + "f 1\n").ok();
    assert_eq!((tree.matches('{').count(), tree.matches('}').count()), (100_001, 100_001));
}
