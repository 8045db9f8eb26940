//! `stack-record`.

use super::Tool;
use super::flags::{HELP, JOBS, VERSION};
use super::folding::HEADER;
use super::live::{self, FORMAT, NO_PERF_MAPS, OUTPUT, PROCESS};
use super::reading::{ALL_EVENTS, DURING, NAMING, SAMPLE_INDEX, STATE, THREAD, WEIGHT};
use crate::cli::{Flag, Group, Spec, Value};

const WALL: Flag = Flag::switch(
    "wall",
    "Weigh each thread's whole life, running or waiting. The measures are `wall` and `cpu`.",
);
const DURATION: Flag = live::duration_flag(
    "Stop after this time: seconds, or a number with ms, s, m or h. By default, record until the process exits.",
);
const FREQUENCY: Flag =
    Flag::new("freq", Value::Text("HZ"), "Take this many samples a second. The default is 997.").short('F');
const EVENT: Flag = Flag::new(
    "event",
    Value::Text("EVENT"),
    "Sample this event of `perf list` in place of time, such as cycles or page-faults. May be repeated, with \
     --all-events.",
)
.short('e');
const CALL_GRAPH: Flag = Flag::new(
    "call-graph",
    Value::Text("MODE"),
    "How stacks are taken. The default, `dwarf`, copies up to 65528 bytes of stack for each sample, and \
     `dwarf,8192` copies less. `fp` costs least, and needs a program built with frame pointers.",
);
const STACKS: Flag =
    Flag::switch("stacks", "Does nothing, as stacks are always taken. perf needs it.").short('g');
const MMAP_PAGES: Flag = Flag::new(
    "mmap-pages",
    Value::Text("SIZE"),
    "The kernel's buffer for each CPU, as in 8M. A larger one loses fewer samples. The default is up to 4M.",
)
.short('m');
const SAMPLER: Flag = Flag::new(
    "sampler",
    Value::Choice("SOURCE", &["perf-events", "ptrace"]),
    "Use this source or fail. The default is the best that the machine allows.",
);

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
    use std::ffi::OsStr;

    use super::*;
    use crate::cli::Args;
    use crate::cmd::context::{Context, Status};
    use crate::cmd::live::LiveJob;
    use crate::error::Result;
    use crate::record::{self, CallGraph, MAX_STACK_COPY, RECORDING, RecordPlan, SamplerKind};

    /// A shorter run is mostly the start of a process, and says nothing of its waiting.
    const SHORTEST_RUN_TO_JUDGE: u64 = 100_000_000;

    pub fn run(context: &Context) -> Result<Status> {
        let plan = plan(context)?;
        let mut job = LiveJob::new(context)?;
        if context
            .args
            .path(&OUTPUT)
            .is_none_or(|path| path.as_os_str() == "-" || path.starts_with("/dev/stdout"))
        {
            job.send_stdout_to_stderr();
        }
        let (run, status) =
            job.write(live::format(&context.args)?, &RECORDING, |subject, setting, sink| {
                record::record(subject, &plan, setting, sink)
            })?;
        if let (Some(wall @ SHORTEST_RUN_TO_JUDGE..), Some(user), Some(system)) =
            (run.wall, run.user, run.system)
            && 2 * (user + system) < wall
            && !plan.wall
        {
            let share = 100 - 100 * (user + system) / wall;
            context
                .report
                .note(format!("it waited for {share}% of the time, which is not shown; --wall shows where"));
        }
        Ok(status)
    }

    fn plan(context: &Context) -> Result<RecordPlan> {
        let args = &context.args;
        if args.has(&WALL) && args.has(&EVENT) {
            return Err(context.usage_error("--wall weighs time, so it does not go with -e"));
        }
        let buffer_len =
            |size| parse_size(size).ok_or_else(|| MMAP_PAGES.refuse(size, "pages, or a size such as 8M"));
        let sampler = |name| if name == "ptrace" { SamplerKind::Ptrace } else { SamplerKind::PerfEvents };
        Ok(RecordPlan {
            duration: live::duration(args, &DURATION)?,
            frequency: live::positive(args, &FREQUENCY)?.unwrap_or(RecordPlan::default().frequency),
            wall: args.has(&WALL),
            call_graph: call_graph(args)?,
            events: args.all(&EVENT).map(OsStr::to_owned).collect(),
            buffer_len: args.value(&MMAP_PAGES).map(buffer_len).transpose()?,
            sampler: args.choice(&SAMPLER).map(sampler),
            perf_maps: !args.has(&NO_PERF_MAPS),
        })
    }

    fn call_graph(args: &Args) -> Result<CallGraph> {
        let mode = args.value(&CALL_GRAPH).unwrap_or("dwarf".as_ref());
        Ok(match mode.to_str().unwrap_or_default() {
            "dwarf" => CallGraph::Dwarf(None),
            "fp" => CallGraph::FramePointers,
            text => match text.strip_prefix("dwarf,").map(str::parse::<usize>) {
                Some(Ok(len @ 1..=MAX_STACK_COPY)) => CallGraph::Dwarf(Some(len.next_multiple_of(8))),
                Some(_) => return Err(CALL_GRAPH.refuse(mode, "a size of up to 65528 after `dwarf,`")),
                None => CallGraph::OfPerf(mode.to_owned()),
            },
        })
    }

    /// Reads a size as perf does: a number of pages, or of bytes with a unit. It may be 1 GiB.
    fn parse_size(size: &OsStr) -> Option<usize> {
        let size = size.to_str()?;
        let (digits, unit) = size.split_at(size.find(|c: char| !c.is_ascii_digit()).unwrap_or(size.len()));
        let unit = match unit {
            "" => rustix::param::page_size(),
            _ => {
                1 << (10 * ["B", "K", "M", "G"].iter().position(|known| known.eq_ignore_ascii_case(unit))?)
            }
        };
        digits.parse::<usize>().ok()?.checked_mul(unit).filter(|len| (1..=1 << 30).contains(len))
    }
}
