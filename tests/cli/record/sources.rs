//! Our own samplers, on real programs. As root, each test runs with all three sources, the lesser two as `nobody`.
//! The bounds are wide, so that they hold on a busy machine.

use std::fs;

use crate::support::{Outcome, Scratch, project, total};

/// What stands before a command so that it gets perf events with the kernel, without it, or only ptrace.
const AS_IS: &str = "";
const UNPRIVILEGED: &str = "./refuse nothing 65534";
const WITHOUT_EVENTS: &str = "./refuse events 65534";
const SOURCES: [&str; 3] = [AS_IS, UNPRIVILEGED, WITHOUT_EVENTS];

/// A folder that any user may write in, with our binary and the test programs.
struct Lab(Scratch);

impl Lab {
    fn new() -> Self {
        let lab = Self(Scratch::new());
        let build = r#"chmod 777 .; install "$BINARY" stackutils
            cc "$DATA/refuse.c" -o refuse; cc -O1 -g -pthread "$DATA/habits.c" -o habits"#;
        lab.run(AS_IS, build).ok();
        lab
    }

    /// Runs a script in which `$SU` is our binary, held to `source`.
    fn run(&self, source: &str, script: &str) -> Outcome {
        let run = self.0.shell(&format!("rm -f out.*; {script}")).env("SU", format!("{source} ./stackutils"));
        run.env("BINARY", env!("CARGO_BIN_EXE_stackutils")).env("DATA", project("tests/data/record")).run()
    }

    #[track_caller]
    fn folded(&self, source: &str, script: &str) -> String {
        self.run(source, script).warns(&[])
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// The weight of the stacks that hold `part`, in millions.
fn millis(folded: &str, part: &str) -> f64 {
    total(&Vec::from_iter(folded.lines().filter(|stack| stack.contains(part))).join("\n")) as f64 / 1e6
}

#[track_caller]
fn assert_mostly(folded: &str, part: &str) {
    assert!(millis(folded, part) > 0.5 * millis(folded, ""), "{part} is not most of:\n{folded}");
}

#[track_caller]
fn assert_near(got: f64, want: f64, folded: &str) {
    assert!((got - want).abs() < (0.2 * want).max(150.0), "{got} is not near {want} in:\n{folded}");
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn a_lesser_source_says_what_it_cannot_see_and_needs_no_other_program() {
    let lab = Lab::new();
    let says = ["", if is_root() { "[kernel]" } else { "" }, "so ptrace is used"];
    for (source, note) in SOURCES.into_iter().zip(says) {
        assert_mostly(
            &lab.run(source, "PATH=/nowhere $SU record -- ./habits race 500").warns(&[note]),
            "main;race",
        );
    }
    let script = "echo kept > out.svg; chmod 666 out.svg; $SU record -o out.svg -- touch out.started";
    lab.run("./refuse events,ptrace 65534", script).fails(&["perf events are refused", "ptrace was refused"]);
    assert!(lab.0.read("out.svg") == "kept\n" && !lab.0.path("out.started").exists());
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn wall_time_goes_where_the_program_says_also_with_frame_pointers() {
    let lab = Lab::new();
    for (source, flags) in SOURCES.into_iter().flat_map(|source| [(source, "-O1"), (source, "-O0")]) {
        let script = format!(
            r#"cc {flags} -g -pthread "$DATA/habits.c" -o habits
            $SU record --wall -o out.jsonl.zst -- ./habits mixed 1500 > out.truth; stack-collapse out.jsonl.zst"#
        );
        let folded = lab.folded(source, &script);
        let mut whole = 0.0;
        for line in lab.0.read("out.truth").lines() {
            let (step, time) = line.split_once(' ').unwrap();
            whole += time.parse::<f64>().unwrap();
            if step != "compute" {
                assert_near(
                    millis(&folded, &format!(";main;mixed;{step};usleep")),
                    time.parse().unwrap(),
                    &folded,
                );
            }
        }
        assert_near(millis(&folded, "idler;"), whole, &folded);
        let by = |flags: &str| lab.0.tool(&format!("collapse {flags} out.jsonl.zst")).run().ok();
        assert_eq!(total(&by("--state running")), total(&by("--sample-index cpu")));
        assert_eq!(total(&by("--state running")) + total(&by("--state waiting")), total(&folded));
        assert_near(millis(&by("--during 0.5..1"), "idler;"), 500.0, &folded);
    }
}

#[test]
#[ignore = "needs cc, jq, and perf events or ptrace"]
fn all_cpu_time_is_kept_of_the_kernel_and_of_short_processes_too() {
    let lab = Lab::new();
    for (source, habit) in SOURCES.into_iter().flat_map(|source| [(source, "kernel"), (source, "churn")]) {
        let script = format!(
            "$SU record -o out.jsonl -- ./habits {habit} 1000; head -1 out.jsonl | jq '.run | .user + .system' > out.cpu
            stack-collapse --kernel out.jsonl"
        );
        let folded = lab.folded(source, &script);
        let cpu = lab.0.read("out.cpu").trim().parse::<f64>().unwrap() / 1e6;
        assert!(
            (0.95 * cpu - 6.0..1.5 * cpu).contains(&millis(&folded, "")),
            "{cpu} ms were used:\n{folded}"
        );
        if habit == "kernel" {
            assert_mostly(&folded, "_[k]");
        }
    }
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn the_program_notices_nothing() {
    let lab = Lab::new();
    for habit in ["polls", "transfers", "kernel", "signals", "job_control", "churn"] {
        for tool in ["record --wall -F 5000", "pause -n 2000 -d 0.9"] {
            let outcome = lab.run(WITHOUT_EVENTS, &format!("$SU {tool} -- ./habits {habit} 700"));
            assert!(
                outcome.code == Some(0) && !outcome.stderr.contains("line "),
                "{habit}: {}",
                outcome.stderr
            );
        }
    }
    for source in SOURCES.into_iter().filter(|_| is_root()) {
        lab.folded(
            source,
            "install -m 4755 habits out.suid; $SU record -- ./habits executes 1000 ./out.suid",
        );
    }
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn the_program_runs_on_when_we_are_suspended_or_killed() {
    let script = "set -m; $AS ./habits race 60000 & app=$!; trap 'kill $app' EXIT
        until grep -q habits /proc/$app/comm; do sleep 0.01; done
        for round in 1 2 3 4 5 6; do
            $SU record -F 20000 -p $app -o out.folded & sleep 0.2
            kill -TSTP $!; until grep -q '^State:.T' /proc/$!/status; do sleep 0.01; done
            grep -q '^State:.R' /proc/$app/status
            kill -CONT $!; sleep 0.1; kill -KILL $!; while [ -e /proc/$!/fd/0 ]; do sleep 0.01; done
            until grep -q '^State:.R' /proc/$app/status; do sleep 0.01; done
        done";
    Lab::new().folded(WITHOUT_EVENTS, &format!("AS='{UNPRIVILEGED}'; {script}"));
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn a_failure_is_passed_on_and_kept_with_the_command_lines() {
    let lab = Lab::new();
    for source in SOURCES {
        lab.run(source, "$SU record -o out.jsonl -- sh -c './habits spin 200; exit 7'")
            .exits(7, &["status: 7"]);
        let lines = lab.0.read("out.jsonl");
        assert!(
            lines
                .lines()
                .next()
                .unwrap()
                .contains(r#""run":{"command":["sh","-c","./habits spin 200; exit 7"],"status":7,"#)
        );
        assert!(
            lines.contains(r#""labels":{"command":"./habits spin 200"}"#)
                && lines.contains(r#"habits.c","line":"#)
        );
        lab.run(source, "$SU record -- sh -c 'kill -KILL $$'").exits(137, &["SIGKILL"]);
        lab.run(source, "$SU record -- ./absent").fails(&["cannot run `./absent`"]);
    }
}

#[test]
#[ignore = "needs cc, taskset, and perf events or ptrace"]
fn a_run_that_is_mostly_not_in_its_functions_is_told_why() {
    let lab = Lab::new();
    let crowded = r#"cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
        for rival in 1 2 3 4; do taskset -c $cpu ./habits race 60000 & done; trap 'kill $(jobs -p)' EXIT
        $SU record -- taskset -c $cpu ./habits race 1000"#;
    for source in SOURCES {
        lab.run(source, "$SU record -- sleep 1").warns(&["--wall shows where it waited"]);
        lab.run(source, crowded).warns(&["the CPUs were busy"]);
        lab.run(source, "$SU record -F 20 -- ./habits brief_threads 0")
            .warns(&["is [unsampled]", "raise -F"]);
    }
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn the_duration_and_ctrl_c_end_the_whole_tree_with_its_orphans() {
    let lab = Lab::new();
    let tree = r#"sh -c '(setsid ./habits race 60000 & echo $! > out.pid); exec sleep 60'"#;
    // With job control the tool has a process group of its own, which is what a terminal signals.
    let interrupted = format!(
        "set -m; $SU record -o out.folded -- {tree} &
        until [ -s out.pid ]; do sleep 0.1; done; sleep 1; kill -INT -- -$!; wait $!; cat out.folded"
    );
    for source in SOURCES {
        for script in [&format!("$SU record -d 1 -- {tree}"), &interrupted] {
            assert_mostly(&lab.folded(source, script), "main;race");
            let status = fs::read_to_string(format!("/proc/{}/status", lab.0.read("out.pid").trim()));
            assert!(status.map_or(true, |status| status.contains("State:\tZ")), "the orphan runs on");
        }
    }
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn running_processes_are_followed_with_their_present_and_future_children() {
    let lab = Lab::new()
        .0
        .with("server", "./present race 60000 & echo $! >> out.pids; sleep 1; ./future race 1500; wait");
    let lab = Lab(lab);
    for source in SOURCES {
        let script = format!(
            "for name in present future other; do cp habits $name; done
            {source} sh server > /dev/null & server=$!; {source} ./other race 60000 > /dev/null & other=$!
            trap 'kill $other $(cat out.pids); wait' EXIT
            runs() {{ grep -qs $1 /proc/$2/comm; }}
            until [ -s out.pids ] && runs present $(cat out.pids) && runs other $other; do sleep 0.01; done
            cp /bin/true new; mv new present
            $SU record -p $server,$other -d 2.5; kill -0 $server $other"
        );
        let folded = lab.folded(source, &script);
        for name in ["present", "future", "other"] {
            let is_its_race = |stack: &str| stack.starts_with(name) && stack.contains(";main;race");
            assert!(folded.lines().any(is_its_race), "{name} is not in:\n{folded}");
        }
    }
}

#[test]
#[ignore = "needs cc, strip, unshare, and perf events or ptrace"]
fn names_come_from_the_file_that_ran() {
    let lab = Lab::new();
    let others = r#"cc -O1 -Drace=other_race -pthread "$DATA/habits.c" -o other; strip habits -o stripped
        mkdir root; cc -O1 -static -pthread "$DATA/habits.c" -o root/inside"#;
    lab.run(AS_IS, others).ok();
    for source in SOURCES {
        let rebuilt =
            "cp habits out.app; ./out.app race 400; cp other out.app; ./out.app race 400; rm out.app";
        let folded = lab.folded(source, &format!("$SU record -- sh -c '{rebuilt}'"));
        assert!(folded.contains(";main;race") && folded.contains(";main;other_race"), "{folded}");
        // One function is one frame, whichever of its instructions were sampled.
        let folded = lab.folded(source, "$SU record -- ./stripped race 400");
        let heaviest = folded.lines().max_by_key(|stack| total(stack)).unwrap();
        assert!(heaviest.contains(";[stripped 0x") && 2 * total(heaviest) > total(&folded), "{folded}");
    }
    for sampler in ["perf-events", "ptrace"].into_iter().filter(|_| is_root()) {
        let script =
            format!("$SU record --sampler {sampler} -- unshare --fork --pid --root root /inside race 400");
        assert_mostly(&lab.folded(AS_IS, &script), ";main;race");
    }
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn a_stack_that_is_deeper_than_a_sample_gets_its_own_root() {
    let lab = Lab::new();
    for source in SOURCES {
        let folded = lab.folded(source, "$SU record -- ./habits deep 1200");
        assert_mostly(&folded, ";main;deep;");
        // Only the samples just before the change of ways can get the other's root.
        for (way, own, other) in
            [("first_way", "first_bottom", "second_bottom"), ("second_way", "second_bottom", "first_bottom")]
        {
            let under = Vec::from_iter(folded.lines().filter(|stack| stack.contains(way))).join("\n");
            assert!(millis(&under, other) < 0.25 * millis(&under, own), "{folded}");
        }
    }
}

#[test]
#[ignore = "needs cc, go, and perf events or ptrace"]
fn stripped_go_has_names_and_its_true_callers_across_a_switch_of_stacks() {
    let lab = Lab::new();
    lab.run(AS_IS, r#"GOCACHE=${GOCACHE:-$PWD/cache} go build -ldflags '-s -w' "$DATA/clock.go""#).ok();
    for source in SOURCES {
        let folded = lab.folded(source, "$SU record -- ./clock");
        assert_mostly(&folded, "clock;runtime.goexit;runtime.main;main.main;main.watch;");
        let in_clock = folded.lines().filter(|stack| stack.contains(";time.Now;time.now;"));
        assert!(
            in_clock.clone().count() > 0 && in_clock.into_iter().all(|stack| stack.contains(";main.watch;")),
            "{folded}"
        );
    }
    assert!(lab.folded(AS_IS, "$SU record --lines -- ./clock").contains("clock.go:18;main.watch:"));
}

#[test]
#[ignore = "needs cc, node, java, python3, and perf events or ptrace"]
fn runtimes_name_their_functions_and_leave_no_files() {
    let script = "require('fs').writeFileSync('out.pid', `${process.pid}`);
        process.chdir('elsewhere');
        new (require('worker_threads').Worker)('for (let i = 0; i < 1e8; i++);', { eval: true });
        function churnNumbers() { let sum = 0; for (let i = 0; i < 1e6; i++) sum = (sum * 7 + i) | 0; return sum; }
        for (const end = process.cpuUsage().user + 5e5; process.cpuUsage().user < end; ) churnNumbers();";
    let java = "class Mill { static int sum; static void grind() { for (int i = 0; i < 1000000; i++) sum = sum * 7 + i; }
        public static void main(String[] none) { for (int i = 0; i < 600; i++) grind(); } }";
    let lab = Lab(Lab::new().0.with("mill.js", script).with("Mill.java", java));
    lab.run(AS_IS, "javac Mill.java; mkdir -m 777 elsewhere").ok();
    for source in [AS_IS, WITHOUT_EVENTS] {
        assert!(lab.folded(source, "$SU record -- node mill.js").contains("churnNumbers"));
        assert!(!fs::exists(format!("/tmp/perf-{}.map", lab.0.read("out.pid"))).unwrap());
        assert!(lab.folded(source, "$SU record -- java -cp . Mill").contains("Mill.grind"));
    }
    let untouched = lab.run(AS_IS, "$SU record --no-perf-maps -- node mill.js").warns(&["was not written"]);
    assert!(!untouched.contains("churnNumbers"));
    assert_eq!(lab.run(AS_IS, "find . -name '*.log'").ok(), "");
    let python = "import sys, time\ndef mill():\n while time.process_time() < 0.5: sum(range(999))\nmill()";
    let outcome = Lab(lab.0.with("mill.py", python)).run(AS_IS, "$SU record -- python3 mill.py");
    assert!(outcome.stderr.contains("py-spy") != outcome.warns(&[]).contains("py::mill"));
}

#[test]
#[ignore = "needs cc, and perf events or ptrace"]
fn code_that_was_compiled_before_a_fork_has_its_name_in_the_child() {
    let lab = Lab::new();
    for source in SOURCES {
        let folded = lab.folded(source, "$SU record --thread forked -- ./habits compiles 200");
        assert_mostly(&folded, "compiled_loop");
    }
}

#[test]
#[ignore = "needs cc and ptrace"]
fn a_map_is_removed_although_its_code_was_never_seen_unless_it_was_asked_for() {
    let lab = Lab(Lab::new().0.with("runtime", "echo $$ > out.pid; echo > /tmp/perf-$$.map; sleep 0.5"));
    for (flags, stays) in [("", false), ("-X perf", true)] {
        lab.folded(WITHOUT_EVENTS, &format!("$SU record -- sh runtime {flags}"));
        let map = format!("/tmp/perf-{}.map", lab.0.read("out.pid").trim());
        assert_eq!(fs::remove_file(map).is_ok(), stays);
    }
}

#[test]
#[ignore = "needs cc, and perf events"]
fn the_events_that_every_linux_has_need_no_perf() {
    let lab = Lab::new();
    let record = |flags| {
        lab.folded(AS_IS, &format!("PATH=/nowhere $SU record --header {flags} -- ./habits churn 300"))
    };
    assert!(record("-e cpu-clock").contains("cpu-clock/nanoseconds"));
    assert!(record("-e faults:u,task-clock --call-graph fp -m 128K").contains("faults:u/count"));
}

#[test]
#[ignore = "needs cc and perf"]
fn perf_records_what_only_it_knows() {
    let script = "$SU record -e cpu-clock/period=1000000/ -- sh -c './habits race 500; exit 7'";
    assert_mostly(&Lab::new().run(AS_IS, script).exits(7, &[]), ";main;race");
}

#[test]
#[ignore = "needs cc, jq, and perf events or ptrace"]
fn each_thread_counts_once_in_each_pause_with_its_time() {
    let lab = Lab::new();
    let sources = SOURCES.into_iter().chain(["./refuse ptrace 65534"]);
    for source in sources {
        let script = format!(
            "{source} ./habits mixed 60000 & trap 'kill $!' EXIT; until grep -qs '(idler) S' /proc/$!/task/*/stat; do sleep 0.01; done
            PATH=/nowhere $SU pause -n 100 -d 1 -p $! -o out.jsonl; stack-collapse out.jsonl
            jq -s 'map(select(.thread == \"idler\" and .state == \"waiting\") | .time) | unique | length' out.jsonl > out.times"
        );
        let folded = lab.folded(source, &script);
        let [idle, main] = ["idler;", "habits;"].map(|thread| (1e6 * millis(&folded, thread)).round());
        // Perf events stand in for pauses only from the moment that they are attached.
        let least = if source.contains("refuse ptrace") { 80.0 } else { 100.0 };
        assert!([idle, main].iter().all(|count| (least..=100.0).contains(count)), "{folded}");
        assert!(
            folded.contains(";main;mixed;nap;usleep") && lab.0.read("out.times").trim() == idle.to_string(),
            "{folded}"
        );
    }
    let lines = lab.folded(AS_IS, "$SU pause -n 20 -d 1 -- sh -c './habits race 60000; true'");
    assert!(lines.contains("habits.c:") && lines.contains("sh;"), "{lines}");
}
