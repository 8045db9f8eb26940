//! V8's `.heapprofile`.

use crate::support::run;

const PROFILE: &str = r#"{"head":{"callFrame":{"functionName":"(root)","url":"","lineNumber":-1},"selfSize":0,"id":1,
    "children":[{"callFrame":{"functionName":"","url":"a.js","lineNumber":0},"selfSize":16,"id":2,
    "children":[{"callFrame":{"functionName":"rows","url":"a.js","lineNumber":6},"selfSize":4096,"id":3,"children":[]}]}]},
    "samples":[{"size":9,"nodeId":44,"ordinal":1}]}"#;

#[test]
fn a_path_weighs_the_live_bytes_of_its_last_node() {
    let folded = "inuse_space/bytes\n(anonymous):a.js:1 16\n(anonymous):a.js:1;rows:a.js:7 4096\n";
    assert_eq!(run("collapse --header --lines", PROFILE).ok(), folded);
    assert_eq!(run("collapse --header --lines", format!(r#"{{"profile":{PROFILE}}}"#)).ok(), folded);
    run("collapse --weight samples", PROFILE).fails(&["no sample counts"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs node"]
fn a_fresh_recording_has_the_total_of_its_tree() {
    use crate::support::{Scratch, total};

    let program =
        "function keep() { return Array.from({length: 200000}, (_, i) => [i]); } globalThis.kept = keep();";
    let sum = "const sum = n => n.children.reduce((s, c) => s + sum(c), n.selfSize);
        console.log(String(sum(JSON.parse(require('fs').readFileSync('p')).head)));";
    let scratch = Scratch::new().with("app.js", program).with("sum.js", sum);
    let expected = scratch.shell("node --heap-prof --heap-prof-name p app.js && node sum.js").run().ok();
    let folded = scratch.tool("collapse p").run().ok();
    assert_eq!(total(&folded).to_string(), expected.trim());
    assert!(folded.contains(";keep"));
}
