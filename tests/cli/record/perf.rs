//! The events that need perf, with a mock of it.

use std::fs;

use crate::support::{Outcome, Scratch};

/// What the mock records. The reader tells a format by content, so perf's text serves.
const SAMPLES: &str = "app 7/7 1.000000: 5 cycles: \n\t1 work (/app)\n\t2 main (/app)\n\n";
const FOLDED: &str = "app;main;work 5\n";

/// A mock's way to record: like perf, it runs the command that it was given until that ends.
const RECORD: &str = r#"cat samples; while [ "$1" != -- ]; do shift; done; shift; "$@" >&2"#;

/// A folder whose perf is a script, which adds its arguments to the file `calls`.
fn mock(script: &str) -> Scratch {
    let script = format!("#!/bin/sh\necho \"$*\" >> calls\n{script}\n");
    Scratch::new().with("samples", SAMPLES).with_program("bin/perf", &script)
}

/// Records a shell script.
fn record(scratch: &Scratch, flags: &str, program: &str) -> Outcome {
    let path = format!("{}:{}", scratch.path("bin").display(), std::env::var("PATH").unwrap());
    scratch
        .tool(&format!("record --call-graph lbr {flags} -- /bin/sh -c"))
        .arg(program)
        .env("PATH", path)
        .run()
}

#[test]
fn the_programs_output_makes_way_only_for_folded_text() {
    let scratch = mock(RECORD);
    let outcome = record(&scratch, "", "echo out; echo err >&2");
    assert_eq!(outcome.stderr, "out\nerr\n");
    assert_eq!(outcome.warns(&[]), FOLDED);
    assert_eq!(record(&scratch, "-o run.folded", "echo out").ok(), "out\n");
    assert_eq!(scratch.read("run.folded"), FOLDED);
}

#[test]
fn flags_reach_perf_and_the_reader() {
    let scratch = mock(RECORD);
    record(&scratch, "", "true").ok();
    let folded = record(&scratch, "-F 49 -e a -e b -m 8M --call-graph fp --tid --weight samples", "true");
    assert_eq!(folded.ok(), "app-7/7;main;work 1\n");
    let headed = record(&scratch, "--header", "true").ok();
    assert!(
        headed.contains("cycles/count\n") && headed.contains("# run: wall=") && headed.ends_with(FOLDED),
        "{headed}"
    );
    record(&scratch, "--header -o run.svg", "true").ok();
    let calls = scratch.read("calls");
    assert!(calls.contains("-F 997 --call-graph lbr -p "), "{calls}");
    assert!(calls.contains("-F 49 --call-graph fp -e a -e b -m 8388608B -p "), "{calls}");
}

#[test]
fn flags_after_the_command_are_the_commands_own() {
    let scratch = mock(RECORD).with("notes.txt", "kept");
    let outcome =
        scratch.shell("PATH=bin:$PATH stack-record -e a:b -F 9 echo -o notes.txt --tid -- -x").run();
    assert_eq!(outcome.warns(&["-o notes.txt --tid -- -x\n"]), FOLDED);
    assert_eq!(scratch.read("notes.txt"), "kept");
}

#[test]
fn one_of_several_events_can_be_picked() {
    let faults = "app 7/7 1.100000: 3 faults: \n\t1 touch (/app)\n\n";
    let scratch = mock(RECORD).with("samples", [SAMPLES, faults].concat());
    assert_eq!(record(&scratch, "--sample-index faults", "true").warns(&[]), "app;touch 3\n");
}

#[test]
fn a_process_that_ends_while_perf_attaches_is_named() {
    let scratch =
        mock(r#"kill "$TARGET"; while grep -qs 'State:.[^Z]' "/proc/$TARGET/status"; do :; done; exit 255"#);
    let script = "sleep 300 & TARGET=$! PATH=bin:$PATH stack-record -e a:b -p $!";
    scratch.shell(script).run().fails(&["ended before perf could attach"]);
}

#[test]
fn the_extension_picks_the_format() {
    let scratch = mock(RECORD);
    for (name, writer) in [
        ("run", "collapse"),
        ("run.json", "to-json --format tree"),
        ("run.speedscope.json", "to-json --format speedscope"),
        ("callgrind.out.7", "to-callgrind"),
    ] {
        record(&scratch, &format!("-o {name}"), "true").ok();
        assert!(
            fs::read(scratch.path(name)).unwrap() == scratch.tool(writer).feed(SAMPLES).bytes(),
            "{name}"
        );
    }
    record(&scratch, "-o run.trace.json", "true").warns(&["a trace holds only times"]);
    assert!(scratch.read("run.trace.json").contains("traceEvents"));
    record(&scratch, "--format samples -o run.txt", "true").ok();
    assert!(scratch.read("run.txt").lines().next().unwrap().contains(r#""run":{"command":["/bin/sh","#));
    record(&scratch, "-o run.SVG", "true").ok();
    assert!(scratch.read("run.SVG").contains("<title>/bin/sh -c true"));
    assert_eq!(scratch.tool("collapse run.SVG").run().ok(), FOLDED);
    record(&scratch, "-o run.html", "true").ok();
    assert!(scratch.read("run.html").to_ascii_lowercase().starts_with("<!doctype html"));
}

#[test]
fn a_program_that_fails_is_reported_and_still_profiled() {
    let scratch = mock(RECORD);
    assert_eq!(record(&scratch, "", "exit 3").exits(3, &["`/bin/sh` ended with exit status: 3"]), FOLDED);
    assert_eq!(record(&scratch, "", "kill -KILL $$").exits(137, &["SIGKILL"]), FOLDED);
    scratch
        .shell("PATH=bin:$PATH stack-record -e a:b -- ./absent")
        .run()
        .fails(&["cannot run `./absent`: No such"]);
    scratch.shell("PATH=bin:$PATH stack-record -e a:b -p 4000000000").run().fails(&["no process 4000000000"]);
}

#[test]
fn a_signal_or_the_duration_ends_the_recording_and_the_program() {
    let scratch = mock(RECORD);
    for (flags, program) in [("", "kill -INT $PPID; exec sleep 300"), ("-d 10ms", "exec sleep 300")] {
        assert_eq!(record(&scratch, flags, program).warns(&["ending `/bin/sh`"]), FOLDED);
    }
    let attached = "sleep 300 & PATH=bin:$PATH stack-record -e a:b -p $! -d 10ms; kill $!";
    assert_eq!(scratch.shell(attached).run().ok(), FOLDED);
}

#[test]
fn without_hardware_counters_time_is_sampled_unless_an_event_was_named() {
    let refuse = "printf 'Error:\\nThe cycles event is not supported.\\n' >&2; exit 255";
    let scratch = mock(&format!("case $* in *cpu-clock*) {RECORD};; *) {refuse};; esac"));
    assert_eq!(record(&scratch, "", "echo once >> runs").ok(), FOLDED);
    record(&scratch, "-e cycles", "echo again >> runs").fails(&["not supported", "-e cpu-clock"]);
    assert_eq!(scratch.read("runs"), "once\n");
}

#[test]
fn a_user_who_may_not_see_the_kernels_frames_gets_the_others() {
    let refuse = "echo 'perf_event_paranoid setting is 2:' >&2; exit 255";
    let scratch = mock(&format!("case $* in *--user-callchains*) {RECORD};; *) {refuse};; esac"));
    assert_eq!(record(&scratch, "", "true").ok(), FOLDED);
}

#[test]
fn a_perf_that_will_not_record_is_explained_and_the_program_never_runs() {
    let missing = Scratch::new().tool("record -e a:b -- /bin/true").env("PATH", "/nowhere").run();
    missing.fails(&["perf is needed", "linux-perf"]);
    for (said, told) in [
        ("perf_event_paranoid setting is 4:", ["paranoid is 4", "sysctl kernel.perf_event_paranoid=2"]),
        ("perf_event_paranoid setting is 2:", ["paranoid is 2", "another user's process"]),
        ("WARNING: perf not found for kernel 6.8.0-1", ["not installed for this kernel", "linux-tools-"]),
        ("event syntax error\n Usage: perf record", ["status: 1): event syntax error\n", "perf failed"]),
    ] {
        let scratch = mock(&format!("echo '{said}' >&2; exit 1")).with("old.svg", "kept");
        record(&scratch, "-o old.svg", ": > started").fails(&told);
        assert!(!scratch.path("started").exists());
        assert_eq!(scratch.read("old.svg"), "kept");
    }
}

#[test]
fn perfs_warnings_and_its_breaking_off_are_passed_on() {
    let chatter = "echo 'WARNING: Ignored open failure for pid 9' >&2; echo '[ perf record: Woken up ]' >&2";
    let warns = mock(&format!("echo 'warning: too fast' >&2; {RECORD}; {chatter}"));
    assert_eq!(record(&warns, "", "true").stderr, "stack-record: perf: warning: too fast\n");
    let breaks = mock(&format!("{RECORD}; echo 'failed to write' >&2; exit 1")).with("old.svg", "kept");
    record(&breaks, "-o old.svg", "true").fails(&["perf failed", "failed to write"]);
    assert_eq!(breaks.read("old.svg"), "kept");
}

#[test]
fn an_old_perf_is_not_given_the_options_that_it_lacks() {
    let refuse = r#"echo "  Error: unknown option \`no-bpf-event'" >&2; exit 129"#;
    assert_eq!(
        record(&mock(&format!("case $* in *bpf-event*) {refuse};; *) {RECORD};; esac")), "", "true").ok(),
        FOLDED
    );
}
