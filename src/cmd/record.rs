//! `stack-record`.

use super::Tool;
use super::flags::{HELP, JOBS, VERSION};
use super::folding::HEADER;
use super::live::{self, FORMAT, NO_PERF_MAPS, OUTPUT, PROCESS};
use super::reading::{ALL_EVENTS, DURING, NAMING, SAMPLE_INDEX, STATE, THREAD, WEIGHT};
use super::record_plan::{CALL_GRAPH, DURATION, EVENT, FREQUENCY, MMAP_PAGES, SAMPLER, WALL};
use crate::cli::{Flag, Group, Spec};

const STACKS: Flag =
    Flag::switch("stacks", "Does nothing, as stacks are always taken. perf needs it.").short('g');

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "record",
        summary: "profile a program, straight to a picture or a profile",
        usage: &["[OPTIONS] [--] COMMAND [ARGUMENT...]", "[OPTIONS] -p PID,..."],
        ends_flags_at_operand: true,
        about: "
Samples a process, its threads and all its descendants, and weighs their CPU time in nanoseconds. With
--wall it weighs their waiting too. It needs no other program, no privilege and no frame pointers. The
name after -o picks the format, and may end in .gz, .zst or .xz:

    .svg                        a flame graph
    .html                       the explorer, in one file
    .jsonl                      each sample, with its lines, thread, time and command line
    .pb.gz .pprof               pprof
    .speedscope.json            speedscope
    .json                       the tree of stack-to-json
    .callgrind callgrind.out*   callgrind
    .folded .collapsed .txt     folded text, as does a name without extension

Without -o, folded text goes to standard output, and the COMMAND's own output to standard error.

A COMMAND is run directly, without a shell, and every argument after it is its own. If it fails, the
profile is still written, and its status is ours. If it is still running when the recording ends, it and
all its descendants get SIGTERM, and SIGKILL two seconds later.

Ctrl-C or SIGTERM ends the recording, which is then written. Ctrl-C ends the rest of a pipeline too, so
use -o for a run that you may cut short.

Samples come from perf events, or from ptrace where those are refused, and a note says what a lesser
source cannot see. Time without a function has a frame of its own:

    [kernel]      in the kernel, whose functions we may not see
    [preempted]   ready to run, while others had the CPUs
    [unsampled]   measured, but no sample fell into it, as in a very short process

A runtime's functions are named from /tmp/perf-PID.map. A COMMAND's environment makes Node, Java, .NET and
Python 3.12 or later write one, which is removed afterwards. With -p, start Node with --perf-basic-prof or
Python with -X perf, or run `jcmd PID Compiler.perfmap` before the recording ends.

This tool needs Linux, and changes no setting. It runs perf only for tracepoints, for a processor's own
events, for `--call-graph lbr`, and on processors other than x86-64 and arm64.",
        memory: "Grows with the number of distinct stacks. For an output that has times, each sample also takes 40 \
            bytes until the recording ends.",
        groups: &[
            Group {
                title: "Recording",
                flags: &[
                    PROCESS,
                    WALL,
                    DURATION,
                    FREQUENCY,
                    EVENT,
                    CALL_GRAPH,
                    STACKS,
                    MMAP_PAGES,
                    SAMPLER,
                    NO_PERF_MAPS,
                ],
            },
            Group {
                title: "Reading samples",
                flags: &[THREAD, STATE, DURING, ALL_EVENTS, SAMPLE_INDEX, WEIGHT, JOBS],
            },
            NAMING,
            Group { title: "General", flags: &[OUTPUT, FORMAT, HEADER, HELP, VERSION] },
        ],
        examples: &[
            ("Draw a flame graph of a program", "stack-record -o profile.svg -- ./app --its-flags"),
            ("See where a test run waits", "stack-record --wall --format samples -- cargo test | stack-view"),
            ("Keep ten seconds of a server and its workers", "stack-record -p 4242 -d 10s -o run.jsonl.zst"),
        ],
    },
    #[cfg(all(target_os = "linux", feature = "record"))]
    run: recording::run,
    #[cfg(not(all(target_os = "linux", feature = "record")))]
    run: live::run,
};

#[cfg(all(target_os = "linux", feature = "record"))]
mod recording {
    use super::*;
    use crate::cmd::context::{Context, Status};
    use crate::cmd::live::LiveJob;
    use crate::cmd::record_plan::plan;
    use crate::error::Result;
    use crate::record::{self, RECORDING, RecordPlan};

    pub fn run(context: &Context) -> Result<Status> {
        let plan = RecordPlan { advises: true, ..plan(context)? };
        let mut job = LiveJob::new(context)?;
        if context
            .args
            .path(&OUTPUT)
            .is_none_or(|path| path.as_os_str() == "-" || path.starts_with("/dev/stdout"))
        {
            job.send_stdout_to_stderr();
        }
        job.write(live::format(&context.args)?, &RECORDING, |subject, setting, sink| {
            record::record(subject, &plan, setting, sink)
        })
    }
}
