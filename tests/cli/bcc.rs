//! The plain output of bcc's tools.

use crate::support::run;

const PROFILE: &str = "Sampling at 99 Hertz of all threads by user + kernel stack... Hit Ctrl-C to end.\n^C\n\
    \x20   vfs_write_[k]\n    --\n    Log::flush(bool)\n    [unknown]\n    -                log (old) (41)\n        2\n\n\
    \x20   [Missed User Stack]\n    -                sh (42)\n        5\n\n";

#[test]
fn profile_folds_as_its_own_flag_does() {
    let folded = "log (old);[unknown];Log::flush(bool);-;vfs_write_[k] 2\nsh;[Missed User Stack] 5\n";
    assert_eq!(run("collapse --strict", PROFILE).ok(), folded);
    assert_eq!(run("collapse --pid --process 42", PROFILE).ok(), "sh-42;[Missed User Stack] 5\n");
    let without_banner = PROFILE.split_once("^C\n").unwrap().1;
    assert_eq!(run("collapse --strict", without_banner).ok(), folded);
}

#[test]
fn offcputime_measures_microseconds_of_threads() {
    let text = "Tracing off-CPU time (us) of all threads by user + kernel stack for 1 secs.\n\n\
                \x20   b'schedule'\n    b'main+0x1c'\n    -                sh (7)\n        1500\n\n";
    let folded = run("collapse --header --tid", text).ok();
    assert!(
        folded.contains("off-cpu/microseconds") && folded.ends_with("sh-?/7;main;schedule 1500\n"),
        "{folded}"
    );
    run("collapse", PROFILE.to_owned() + text).fails(&["do not agree"]);
}

#[test]
fn a_waker_stands_on_top_of_its_target() {
    let text = "    waker:           cat 9\n    main\n    wake_up\n    --               --\n    schedule\n    read\n\
                \x20   target:          sh 7\n        30\n";
    assert_eq!(run("collapse --strict", text).ok(), "sh;read;schedule;--;wake_up;main;cat 30\n");
}

#[test]
fn stackcount_adds_up_its_intervals_with_or_without_tasks() {
    let text = "Tracing 1 functions for \"f\"... Hit Ctrl-C to end.\n\n10:00:01\n  ffffffff81000010 f+0x1\n  main\n    3\n\n\
                10:00:02\n  f\n  main\n    4\n\n  f\n    my job [12]\n    5\n\nDetaching...\n";
    assert_eq!(run("collapse --strict", text).ok(), "main;f 7\nmy job;f 5\n");
    assert_eq!(run("collapse --strict", "  f\n  main\n    3\n").ok(), "main;f 3\n");
}

#[test]
fn a_stack_without_its_count_is_an_error() {
    let text = PROFILE.to_owned() + "    read\n";
    run("collapse", &text).fails(&[":14:", "no value after it", "--lenient"]);
    assert_eq!(run("collapse --lenient", &text).warns(&["no value after it"]).lines().count(), 2);
}

#[test]
fn a_stretch_of_zero_bytes_is_damage() {
    let zeros = "\0".repeat(64);
    let counts = format!("  f\n  main\n    3\n\n  g\n  ma{zeros}in\n    4\n");
    run("collapse", &counts).fails(&[":6:", "zero bytes"]);
    assert_eq!(run("collapse --lenient", &counts).warns(&[":6:", "zero bytes"]), "main;f 3\ng 4\n");
    let sizes = format!("64 bytes allocated at:\n\tmalloc+0x0\n\tma{zeros}in+0x31\n");
    run("collapse", &sizes).fails(&[":3:", "zero bytes"]);
    assert_eq!(run("collapse --lenient", &sizes).warns(&[":3:", "zero bytes"]), "malloc 64\n");
}

#[test]
fn only_the_last_report_of_memleak_counts() {
    let report = |bytes| {
        format!(
            "[10:00:01] Top 10 stacks with outstanding allocations:\n\taddr = 7f10 size = 8\n\
             \t{bytes} bytes in 2 allocations from stack\n\t\t0x00005555e31a0087\tgrow+0x1f [app]\n\t\t[unknown] [libc.so.6]\n"
        )
    };
    let text = ["Attaching to pid 5, Ctrl+C to quit.\n".to_owned(), report(16), report(48)].concat();
    assert_eq!(
        run("collapse --strict", &text).warns(&["last report, and left out 1"]),
        "[libc.so.6];grow 48\n"
    );
    assert_eq!(run("collapse", text.repeat(2)).warns(&["left out 2"]), "[libc.so.6];grow 96\n");
    assert_eq!(run("collapse --sample-index inuse_objects", report(16)).ok(), "[libc.so.6];grow 2\n");
}

#[test]
fn the_memleak_of_libbpf_has_numbered_frames_and_lines() {
    let text = "80 bytes in 5 allocations from stack\n\t0 [<000055d0c4a0141c>] grow+0x1f /srv/a.c:12 [app]\n\
                \t1 [<000055d0c4a0155c>] main+0x6d\n";
    assert_eq!(run("collapse --strict --lines", text).ok(), "main;grow:/srv/a.c:12 80\n");
}

#[test]
fn mallocstacks_weighs_the_bytes_above_each_stack() {
    let text = "64 bytes allocated at:\n\tmalloc+0x0\n\tmain+0x31\n8 bytes allocated at:\n\tmalloc+0x0\n\tmain+0x12\n";
    assert_eq!(run("collapse --strict", text).ok(), "main;malloc 72\n");
}
