//! phpspy's traces.

use crate::support::run;

const TRACES: &str = "0 usleep <internal>:-1\n1 <main> /srv/my site/a.php:9\n# uri = /a\n# trace_ts = 100.000000\n# pid = 7\n\n\
    0 {closure:/srv/my site/b.php:3} /srv/my site/b.php:4\n1 <main> /srv/my site/a.php:9\n# trace_ts = 101.500000\n# pid = 8\n\n";
const FIRST: &str = "<main>;usleep 1\n";
const SECOND: &str = "<main>;{closure:/srv/my site/b.php:3} 1\n";

#[test]
fn each_trace_is_one_sample() {
    let single_line = TRACES.replace('\n', "\t").replace("\t\t", "\t\n");
    for text in [TRACES, TRACES.trim_end(), &TRACES.replace("\n\n", "\n"), &single_line] {
        assert_eq!(run("collapse --strict", text).ok(), [FIRST, SECOND].concat(), "{text}");
    }
}

#[test]
fn lines_times_pids_and_requests_are_facts() {
    assert_eq!(run("collapse --during 1s..", TRACES).ok(), SECOND);
    assert_eq!(run("collapse --label-filter uri=/a", TRACES).ok(), FIRST);
    assert_eq!(run("collapse --lines --process 7", TRACES).ok(), "<main>:/srv/my site/a.php:9;usleep 1\n");
}

#[test]
fn a_trace_that_ends_inside_a_frame_is_cut_off() {
    let cut = &TRACES[..TRACES.rfind("a.php").unwrap()];
    run("collapse", cut).fails(&[":8:", "cut off"]);
    assert!(run("collapse --lenient", cut).warns(&["cut off"]).starts_with(FIRST));
    assert_eq!(
        run("collapse", format!("{TRACES}2 traces taken")).warns(&["skipped"]),
        [FIRST, SECOND].concat()
    );
}

#[test]
fn the_rest_of_a_trace_joins_no_other() {
    let text = format!("2 <main> /srv/a.php:9\n\n{TRACES}");
    assert_eq!(run("collapse", &text).warns(&[":1:", "out of its order"]), [FIRST, SECOND].concat());
    run("collapse --strict", text).fails(&[":1:"]);
}
