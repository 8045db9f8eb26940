//! Comparing profiles that a test has written.

use serde_json::Value;

use crate::support::Scratch;

/// Work that no test changes, so that there is a typical function.
pub const STEADY: &str = "main;parse 900\nmain;draw 700\nmain;load 400\nmain;save 500\n";

/// The files `x` and `y`.
pub fn pair(before: &str, after: &str) -> Scratch {
    Scratch::new().with("x", before).with("y", after)
}

/// Like [`pair`], with [`STEADY`] on both sides.
pub fn steady_pair(before: &str, after: &str) -> Scratch {
    pair(&format!("samples/count\n{STEADY}{before}"), &format!("samples/count\n{STEADY}{after}"))
}

pub fn report(scratch: &Scratch, options: &str) -> Value {
    serde_json::from_str(&scratch.tool(&format!("compare --format json {options}")).run().warns(&[])).unwrap()
}

/// `frame verdict` for each row, and ` from FRAME` after it for moved work.
pub fn verdicts(scratch: &Scratch, options: &str) -> Vec<String> {
    let row = |row: &Value| {
        let moved = row["moved_from"].as_str().map(|payer| format!(" from {payer}")).unwrap_or_default();
        format!("{} {}{moved}", row["frame"].as_str().unwrap(), row["verdict"].as_str().unwrap())
    };
    report(scratch, options)["rows"].as_array().unwrap().iter().map(row).collect()
}

/// `frame cost` for each cause. Checks that the gate trips just if there is one.
#[track_caller]
pub fn causes(scratch: &Scratch, options: &str) -> Vec<String> {
    let outcome = scratch.tool(&format!("compare --gate --format json {options}")).run();
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    let cause = |cause: &Value| {
        format!("{} {:.0}", cause["frame"].as_str().unwrap(), cause["cost"].as_f64().unwrap())
    };
    let causes: Vec<String> = report["causes"].as_array().unwrap().iter().map(cause).collect();
    assert_eq!(outcome.code, Some(i32::from(!causes.is_empty())));
    causes
}

pub const NONE: [&str; 0] = [];
