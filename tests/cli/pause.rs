//! `stack-pause`, with mock debuggers and with real ones. `record/sources.rs` has more of our own sampler.

use std::fs;
use std::process::{Child, Command};

use crate::support::{Outcome, Scratch, project, tool, total};

#[test]
fn the_command_line_is_checked() {
    tool("pause").run().fails(&["either -p PID or a command"]);
    tool("pause -p 1 -- true").run().fails(&["either -p PID or a command"]);
    tool("pause -p 0").run().fails(&["a process id, not `0`"]);
    tool("pause --pid 1234").run().fails(&["write -p 1234"]);
    tool("pause --samples 0 -- true").run().fails(&["above 0"]);
    for time in ["soon", "-1", "NaN", "1e30h"] {
        tool("pause --duration").arg(time).arg("true").run().fails(&["--duration takes a time"]);
    }
}

const STACK: &str = r"printf 'TID 1:\n#0  0x55 nap\n    a.c:3:1\n#1  0x56 main\n'";
const FOLDED: &str = "main;nap:a.c:3";

/// A process of the test's own, ended with it.
struct Sleeper(Child);

impl Sleeper {
    fn new() -> Self {
        Self(Command::new("sleep").arg("300").spawn().unwrap())
    }

    fn pid(&self) -> u32 {
        self.0.id()
    }

    fn is_stopped(&mut self) -> bool {
        assert_eq!(self.0.try_wait().unwrap(), None, "the target was ended");
        fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap().contains("State:\tT")
    }
}

impl Drop for Sleeper {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// A folder whose only debugger is a script. In it `$pid` is the target, and `$call` counts from 1.
fn mock(name: &str, script: &str) -> Scratch {
    let opening = "#!/bin/sh\nPATH=$REAL_PATH\nfor pid; do :; done\necho >> calls\ncall=$(wc -l < calls)";
    Scratch::new().with_program(&format!("bin/{name}"), &format!("{opening}\n{script}\n"))
}

fn pause(scratch: &Scratch, flags: &str, command: &[&str]) -> Outcome {
    let debugger = if scratch.path("bin/gdb").exists() { "gdb" } else { "eu-stack" };
    let mut run = scratch.tool(&format!("pause --debugger {debugger} {flags} --"));
    run.0.args(command);
    let run = run.env("PATH", scratch.path("bin")).env("REAL_PATH", std::env::var("PATH").unwrap());
    run.env("DEBUGINFOD_URLS", "file:///symbols").run()
}

/// Runs on a process that must be left running.
fn attach(scratch: &Scratch, flags: &str) -> Outcome {
    let mut target = Sleeper::new();
    let outcome = pause(scratch, &format!("-p {} --duration 10ms {flags}", target.pid()), &[]);
    assert!(!target.is_stopped());
    outcome
}

#[test]
fn twenty_samples_fold_with_lines_under_the_thread_name() {
    let scratch = mock("eu-stack", r#"printf "TID $pid:\n#0  0x55 nap\n    a.c:3:1\n""#);
    assert_eq!(attach(&scratch, "").ok(), "sleep;nap:a.c:3 20\n");
}

#[test]
fn gdb_serves_too_and_is_kept_off_the_network() {
    let scratch = mock("gdb", r##"echo "[$DEBUGINFOD_URLS] $*" > asked; echo "#0  nap () at a.c:3""##);
    assert_eq!(attach(&scratch, "--samples 2").ok(), "nap:a.c:3 2\n");
    let asked = scratch.read("asked");
    assert!(asked.starts_with("[] -nx") && asked.contains("set debuginfod enabled off"), "{asked}");
    attach(&scratch, "--debugger eu-stack").fails(&["eu-stack is not on the PATH"]);
}

#[test]
fn nothing_is_started_without_a_debugger_or_an_output() {
    let command = ["/bin/sh", "-c", ": > started"];
    for (scratch, flags, cause) in [
        (Scratch::new(), "", "eu-stack is not on the PATH"),
        (mock("eu-stack", STACK), "-o missing/out", "missing/out"),
    ] {
        pause(&scratch, flags, &command).fails(&[cause]);
        assert!(!scratch.path("started").exists());
    }
}

#[test]
fn a_refusal_is_explained() {
    for (name, script) in [
        ("gdb", "echo 'ptrace: Operation not permitted.' >&2"),
        ("eu-stack", "echo 'eu-stack: dwfl_linux_proc_report pid 7: Permission denied' >&2; exit 2"),
    ] {
        attach(&mock(name, script), "").fails(&[name, "ptrace was refused", "hint: "]);
    }
}

#[test]
fn a_missing_target_is_named() {
    let scratch = mock("eu-stack", STACK);
    pause(&scratch, "-p 4000000000", &[]).fails(&["no process 4000000000"]);
    pause(&scratch, "", &["absent; true"]).fails(&["cannot run `absent; true`"]);
    let exits = pause(&mock("eu-stack", "sleep 1"), "-d 0", &["/bin/sh", "-c", "exit 3"]);
    exits.fails(&["exited before the first sample", "status: 3"]);
}

#[test]
fn a_failed_pause_is_tried_again_and_lasting_failure_keeps_the_samples() {
    let scratch = mock("eu-stack", &format!("[ $call = 2 ] || {STACK}"));
    assert_eq!(attach(&scratch, "-n 3").ok(), format!("{FOLDED} 3\n"));
    let scratch = mock("eu-stack", &format!("[ $call -le 2 ] && {STACK} || echo broken >&2"));
    let folded = attach(&scratch, "").exits(2, &["took 2 of 20", "printed no stack", "broken"]);
    assert_eq!(folded, format!("{FOLDED} 2\n"));
}

#[test]
fn a_signal_ends_the_run_with_what_it_has() {
    for signal in ["INT", "TERM"] {
        let scratch = mock("eu-stack", &format!("[ $call = 3 ] && kill -{signal} $PPID; {STACK}"));
        assert_eq!(attach(&scratch, "").warns(&["took 3 of 20", "interrupted"]), format!("{FOLDED} 3\n"));
    }
}

#[test]
fn a_debugger_that_hangs_or_dies_leaves_the_target_running() {
    let hangs = format!("{STACK}; [ $call = 1 ] && exit; kill -STOP $pid; kill -INT $PPID; exec sleep 300");
    assert_eq!(attach(&mock("eu-stack", &hangs), "").warns(&["took 1 of 20"]), format!("{FOLDED} 1\n"));
    let dies = format!("{STACK}; kill -STOP $pid; kill -KILL $$");
    attach(&mock("eu-stack", &dies), "").fails(&["printed no stack", "SIGKILL"]);
}

#[test]
fn a_target_found_stopped_stays_so() {
    let mut target = Sleeper::new();
    Command::new("sh").args(["-c", &format!("kill -STOP {}", target.pid())]).status().unwrap();
    while !target.is_stopped() {
        std::thread::yield_now();
    }
    let folded = pause(&mock("eu-stack", STACK), &format!("-p {} -n 1 -d 0", target.pid()), &[]).ok();
    assert_eq!((total(&folded), target.is_stopped()), (1, true));
}

#[test]
fn the_exit_of_the_target_ends_the_run() {
    let end_target = "kill $pid; while grep -qs '^State:.[^Z]' /proc/$pid/status; do :; done";
    let scratch = mock("eu-stack", &format!("{STACK}; [ $call = 1 ] || {{ {end_target}; }}"));
    let target = Sleeper::new();
    let outcome = pause(&scratch, &format!("-p {} -d 0", target.pid()), &[]);
    assert_eq!(outcome.warns(&["took 2 of 20", "exited"]), format!("{FOLDED} 2\n"));
}

#[test]
fn a_command_gets_its_arguments_as_they_are_and_is_ended() {
    let scratch = mock("eu-stack", &format!("until [ -s pid ]; do :; done; {STACK}"));
    let script = r#"trap '' TERM; echo "$1"; echo $$ > pid; PATH=$REAL_PATH; exec sleep 300"#;
    let outcome = pause(&scratch, "-n 2 -d 0", &["/bin/sh", "-c", script, "sh", "$(said) -p *"]);
    assert_eq!(outcome.warns(&["$(said) -p *\n", "ending `/bin/sh`"]), format!("{FOLDED} 2\n"));
    assert!(!fs::exists(format!("/proc/{}", scratch.read("pid").trim())).unwrap());
}

#[test]
fn once_eu_stack_misses_a_thread_the_whole_process_is_stopped_for_each_pause() {
    let misses = "echo 'eu-stack: dwfl_thread_getframes tid 2: No such process' >&2";
    let script = format!("{STACK}; grep '^State:' /proc/$pid/status >> states; [ $call != 2 ] || {misses}");
    let scratch = mock("eu-stack", &script);
    assert_eq!(attach(&scratch, "-n 3").ok(), format!("{FOLDED} 3\n"));
    let stopped = Vec::from_iter(scratch.read("states").lines().map(|state| state.contains("stopped")));
    assert_eq!(stopped, [false, false, true, true]);
}

fn with_short_threads() -> Scratch {
    let scratch = Scratch::new();
    let source = project("tests/data/pause/short_threads.c");
    scratch.shell(r#"cc -g -pthread "$SOURCE" -o short_threads"#).env("SOURCE", source).run().ok();
    scratch
}

/// The thread of the moment is there in all but a few pauses, and has its name.
fn assert_sees_short_threads(folded: &str) {
    let jobs =
        folded.lines().filter(|stack| stack.starts_with("short_threads;") && stack.contains(";short_job"));
    assert!(total(&Vec::from_iter(jobs).join("\n")) >= 3, "{folded}");
}

#[test]
#[ignore = "needs cc, eu-stack and gdb"]
fn short_lived_threads_are_seen_also_after_the_main_thread_has_left() {
    let scratch = with_short_threads();
    for (flags, argument) in
        ["", "--debugger eu-stack"].into_iter().flat_map(|flags| [(flags, ""), (flags, "leave")])
    {
        let run = scratch.tool(&format!("pause {flags} -n 8 -d 1 -- ./short_threads {argument}"));
        assert_sees_short_threads(&run.run().warns(&["ending"]));
    }
    let with_gdb = scratch.tool("pause --debugger gdb -n 8 -d 4 -- ./short_threads leave");
    with_gdb.run().fails(&["main thread has ended", "eu-stack can"]);
}

#[test]
#[ignore = "needs cc, eu-stack, gdb and script"]
fn the_foreground_job_of_a_shell_is_never_stopped() {
    // `set -m` gives the job the terminal, and the shell would go on at once if the job stopped.
    let script = r#"
        echo 'echo $$ > pid; exec ./short_threads' > job
        echo 'set -m; sh job; touch went-on' > shell
        script -qec 'bash shell' /dev/null > /dev/null &
        until [ -s pid ]; do sleep 0.1; done
        trap 'kill -KILL $(cat pid); wait' EXIT
        stack-pause --debugger eu-stack -n 8 -d 1 -p $(cat pid) -o by-eu-stack
        stack-pause -n 8 -d 1 -p $(cat pid)
        test ! -e went-on"#;
    assert_sees_short_threads(&with_short_threads().shell(script).run().warns(&[]));
}

fn finds_the_sleeping_line(flags: &str) {
    let source = fs::read_to_string(project("tests/data/pause/half_asleep.c")).unwrap();
    let scratch = Scratch::new().with("half_asleep.c", &source);
    scratch.shell("cc -g -O0 half_asleep.c -o half_asleep").run().ok();
    let run = scratch.tool(&format!("pause {flags} -n 40 -d 8 -- ./half_asleep"));
    let folded = run.run().warns(&["ending"]);
    assert_eq!(total(&folded), 40);
    // Fewer than 4 heads in 40 tosses come once in a hundred million runs.
    for mark in ["the sleeping line", "the working line"] {
        let line = 1 + source.lines().position(|line| line.contains(mark)).unwrap();
        let place = format!("half_asleep.c:{line};");
        let on_line: Vec<_> = folded.lines().filter(|stack| stack.contains(&place)).collect();
        assert!(total(&on_line.join("\n")) >= 4, "{mark}: {folded}");
        assert!(on_line.iter().all(|stack| stack.starts_with("half_asleep;")), "{folded}");
    }
}

#[test]
#[ignore = "needs cc and eu-stack"]
fn eu_stack_finds_the_sleeping_line() {
    finds_the_sleeping_line("--debugger eu-stack");
}

#[test]
#[ignore = "needs cc and gdb"]
fn gdb_finds_the_sleeping_line() {
    finds_the_sleeping_line("--debugger gdb");
}

#[test]
#[ignore = "needs cc and ptrace"]
fn our_own_sampler_finds_the_sleeping_line() {
    finds_the_sleeping_line("");
}

#[test]
fn a_debuggers_samples_have_times_and_reach_every_output() {
    let scratch = mock("eu-stack", STACK);
    attach(&scratch, "-n 2 -o run.jsonl").ok();
    assert_eq!(scratch.read("run.jsonl").matches(r#"{"time":"#).count(), 2);
    attach(&scratch, "-n 2 -o pauses.out").ok();
    assert_eq!(scratch.read("pauses.out"), format!("{FOLDED} 2\n"));
}
