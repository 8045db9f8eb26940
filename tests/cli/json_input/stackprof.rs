//! stackprof's JSON.

use crate::support::run;

fn profile(rest: &str) -> String {
    let frames = r#"{"140":{"name":"<main>","file":"a.rb","line":1,"samples":1,"edges":{"141":3}},
        "141":{"name":"Cart#sum","file":"a.rb","line":7,"samples":3},"1":{"file":"","line":null,"samples":1}}"#;
    format!(
        r#"{{"version":1.2,"mode":"cpu","interval":1000,"samples":5,"gc_samples":1,"frames":{frames}{rest}}}"#
    )
}

const RAW: &str =
    r#","raw":[2,140,141,2,1,1,1,1,140,1,2,140,141,1],"raw_timestamp_deltas":[9,1000,1000,1000,1000]"#;

#[test]
fn raw_holds_runs_of_stacks() {
    let json = profile(RAW);
    assert_eq!(run("collapse", &json).ok(), "<main>;Cart#sum 3\n[unknown] 1\n<main> 1\n");
    assert_eq!(
        run("collapse --sample-index time --during 1ms..3ms", &json).ok(),
        "<main>;Cart#sum 1000\n[unknown] 1000\n"
    );
    assert!(run("collapse --lines", &json).ok().starts_with("<main>:a.rb:1;Cart#sum:a.rb:7 3\n"));
}

#[test]
fn running_lines_are_used_where_they_are_recorded() {
    let json = profile(&format!(r#"{RAW},"raw_lines":[2,3,8,2,1,0,1,1,4,1,2,3,9,1]"#));
    let folded =
        "<main>:a.rb:3;Cart#sum:a.rb:8 2\n[unknown] 1\n<main>:a.rb:4 1\n<main>:a.rb:3;Cart#sum:a.rb:9 1\n";
    assert_eq!(run("collapse --lines", json).ok(), folded);
}

#[test]
fn without_raw_the_calls_make_the_paths() {
    let folded = run("collapse", profile("")).warns(&["estimates", "raw: true"]);
    let mut lines: Vec<&str> = folded.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["<main> 1", "<main>;Cart#sum 3", "[unknown] 1"]);
}

#[test]
fn samples_that_raw_lacks_still_count() {
    assert_eq!(run("collapse", profile(r#","raw":[1,140,3]"#)).ok(), "<main> 3\n[unknown] 2\n");
}

#[test]
fn bad_runs_are_refused() {
    run("collapse", profile(r#","raw":[1,140,3,2,140]"#)).fails(&["stackprof JSON", "raw[3] is cut off"]);
    run("collapse", profile(r#","raw":[18446744073709551615]"#)).fails(&["raw[0] is cut off"]);
    run("collapse", profile(r#","raw":[1,9,3]"#)).fails(&["no frame with the id 9"]);
}
