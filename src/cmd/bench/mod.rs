//! `stack-bench`.

#[cfg(all(target_os = "linux", feature = "record"))]
mod benchmark;
#[cfg(all(target_os = "linux", feature = "record"))]
mod pairs;
#[cfg(all(target_os = "linux", feature = "record"))]
mod preface;

use super::Tool;
use super::flags::{HELP, VERSION};
use super::live::NO_PERF_MAPS;
use super::reading::NAMING;
use super::record_plan::{self, MMAP_PAGES, SAMPLER};
use super::tables::{BY, FORMAT, WIDTH};
use super::verdicts::{ABSOLUTE, ALPHA, GATE, IGNORE, MAX_TOTAL_GROWTH, NOISE, SHOW_SAME};
use crate::cli::{Flag, Group, Spec, Value};

const TOGETHER: Flag = Flag::switch(
    "together",
    "Run each pair at once on one CPU, so that the machine's noise falls on both alike. It is for \
     single-threaded commands that share no file or port.",
);
const MAX_TIME: Flag = Flag::new(
    "max-time",
    Value::Text("TIME"),
    "Start no pair that would end after this time. The default is 1m, or no limit with --runs. A single run \
     that outlasts it by ten seconds is ended, and is an error.",
);
const RUNS: Flag =
    Flag::new("runs", Value::Text("N"), "Record this many pairs, and judge them once, at the end.")
        .short('r');
const WARMUP: Flag =
    Flag::new("warmup", Value::Text("N"), "First run each command N times, unjudged. The default is 1.")
        .short('w');
const FREQUENCY: Flag =
    Flag { help: "Take this many samples a second. The default is 3989.", ..record_plan::FREQUENCY };
const CALL_GRAPH: Flag = Flag {
    help: "How stacks are taken: `dwarf,SIZE` or `fp`, as in stack-record. The default is `dwarf,32768`.",
    ..record_plan::CALL_GRAPH
};
const SHOW_OUTPUT: Flag =
    Flag::switch("show-output", "Send the commands' output to standard error. By default it is dropped.");
const ALWAYS_ABSOLUTE: Flag =
    Flag { help: "Does nothing, as the work is always taken to be fixed.", ..ABSOLUTE };
const SOUGHT_CHANGE: Flag = Flag::new(
    "min-change",
    Value::Text("POINTS"),
    "The least rise that must be found, in percent of the time. The default is 2. So that it is, an estimate \
     counts from two thirds of it.",
);
const KEEP: Flag = Flag::new(
    "keep",
    Value::Dir("DIR"),
    "Save the sum of each side's runs as DIR/before.pb.gz and DIR/after.pb.gz.",
);
const OUTPUT: Flag = Flag::new(
    "output",
    Value::File("FILE"),
    "Write the report to FILE. A name that ends in .html gets the page of the diff, and the report is printed.",
)
.short('o');

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "bench",
        summary: "tell whether one command is slower than another, and why",
        usage: &["[OPTIONS] BEFORE AFTER"],
        ends_flags_at_operand: false,
        about: "
BEFORE and AFTER are shell commands that do the same, fixed work. After a warm-up they are recorded in
pairs, in random order, until a regression has been found and named, or one of --min-change has been
ruled out, or --max-time is over. The test is sequential, so looking early raises no more false alarms
than --alpha allows. Ctrl-C judges the pairs so far.

It judges the CPU time, the time spent waiting, the wall time and each function. The report is that of
stack-compare, under a line such as `4.8% slower (4.1 to 5.5), because of parse`. That figure is of
CPU time and waiting together, so time in the queue for a CPU does not count. For a command that runs
threads side by side, it is of the wall time or of the CPU time, and says which.

Under --gate, runs that end undecided exit with 3 if they have not ruled out the --min-change that you
gave, or else a rise of 10%. A command that fails ends the run with 2.

The commands are run by /bin/sh, without input, and recorded as by stack-record --wall. That needs
Linux, but no privilege and no frame pointers.",
        memory: "Grows with the number of runs times the distinct stacks of each.",
        groups: &[
            Group { title: "Runs", flags: &[TOGETHER, MAX_TIME, RUNS, WARMUP, SHOW_OUTPUT] },
            Group { title: "Recording", flags: &[FREQUENCY, CALL_GRAPH, MMAP_PAGES, SAMPLER, NO_PERF_MAPS] },
            Group {
                title: "Verdicts",
                flags: &[GATE, SOUGHT_CHANGE, IGNORE, ALPHA, NOISE, MAX_TOTAL_GROWTH, ALWAYS_ABSOLUTE],
            },
            Group { title: "Output", flags: &[KEEP, SHOW_SAME, BY, FORMAT, WIDTH] },
            NAMING,
            Group { title: "General", flags: &[OUTPUT, HELP, VERSION] },
        ],
        examples: &[
            ("See whether a change made a program slower", "stack-bench 'old/app input' 'new/app input'"),
            (
                "Fail a build on a regression, with a comment for the pull request",
                "stack-bench --gate --together --format markdown -o comment.md old/bench new/bench",
            ),
            ("Explore the difference", "stack-bench --keep runs -o diff.html old/bench new/bench"),
        ],
    },
    #[cfg(all(target_os = "linux", feature = "record"))]
    run: benchmark::run,
    #[cfg(not(all(target_os = "linux", feature = "record")))]
    run: super::live::run,
};
