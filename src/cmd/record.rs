//! `stack-record`.

use super::flags::{HELP, HOLDS_STACKS, JOBS, VERSION};
use super::folding::HEADER;
use super::live::{self, PROCESS};
use super::reading::{ALL_EVENTS, DURING, NAMING, SAMPLE_INDEX, THREAD, WEIGHT};
use super::{Context, Status, Tool};
use crate::cli::{Flag, Group, Spec, Value};
use crate::error::Result;
use crate::export::{FOLDED, OutputOptions, output_for};
use crate::io::Input;
use crate::load::Feed;
use crate::record::PerfPlan;

/// Not a round number, so that samples do not keep step with a program's timers.
const DEFAULT_FREQUENCY: u32 = 997;

const OUTPUT: Flag = Flag::new(
    "output",
    Value::File("FILE"),
    "Write to FILE, in the format that its extension names. By default folded text goes to standard output.",
)
.short('o');
const DURATION: Flag = live::duration_flag(
    "Stop after this time: seconds, or a number with ms, s, m or h. By default, record until the process exits.",
);
const FREQUENCY: Flag =
    Flag::new("freq", Value::Text("HZ"), "Take this many samples a second. The default is 997.").short('F');
const EVENT: Flag = Flag::new(
    "event",
    Value::Text("EVENT"),
    "Sample this event of `perf list`. The default is cycles, or cpu-clock where there are no hardware \
     counters. May be repeated, with --all-events.",
)
.short('e');
const CALL_GRAPH: Flag = Flag::new(
    "call-graph",
    Value::Text("MODE"),
    "How stacks are taken. The default, `dwarf`, copies 8192 bytes of stack for each sample, and `dwarf,32768` \
     copies more. `fp` costs far less, and needs a program built with frame pointers.",
);
const MMAP_PAGES: Flag = Flag::new(
    "mmap-pages",
    Value::Text("SIZE"),
    "The kernel's buffer for each CPU, as in 8M. A larger one loses fewer samples.",
)
.short('m');

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "record",
        summary: "profile a program with perf, straight to a picture or a profile",
        usage: &["[OPTIONS] [--] COMMAND [ARGUMENT...]", "[OPTIONS] -p PID"],
        ends_flags_at_operand: true,
        about: "
Runs `perf record` on a process, its threads and the processes that it starts, and folds the samples as
they arrive. No perf.data file is written. The name after -o picks the format, as listed below; one without
an extension gets folded text. A further .gz, .zst or .xz compresses.

Without -o, folded text goes to standard output, and the COMMAND's own output to standard error.

A COMMAND is run directly, without a shell, and every argument after it is its own. If it fails, its status
is reported; the profile is still written, and the exit status is 0. If it is still running when the
recording ends it gets SIGTERM, and SIGKILL two seconds later.

Code that is compiled at run time is named from /tmp/perf-PID.map as its samples arrive. If the runtime
writes that map only at exit, as a JVM does, record to a file with `perf record`.

Ctrl-C or SIGTERM ends the recording, which is then written. Ctrl-C ends the rest of a pipeline too, so
use -o for a run that you may cut short.

This tool needs Linux, perf, and a kernel.perf_event_paranoid of 2 or less unless you are root. It changes
no setting.",
        memory: HOLDS_STACKS,
        groups: &[
            Group {
                title: "Recording",
                flags: &[PROCESS, DURATION, FREQUENCY, EVENT, CALL_GRAPH, MMAP_PAGES],
            },
            Group {
                title: "Reading samples",
                flags: &[THREAD, DURING, ALL_EVENTS, SAMPLE_INDEX, WEIGHT, JOBS],
            },
            NAMING,
            Group { title: "General", flags: &[OUTPUT, HEADER, HELP, VERSION] },
        ],
        examples: &[
            ("Draw a flame graph of a program", "stack-record -o profile.svg -- ./app --its-flags"),
            ("List the hottest functions of a test run", "stack-record --header -- cargo test | stack-top"),
            ("Sample a running process for ten seconds", "stack-record -p 4242 --duration 10s -o app.pb.gz"),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let path = args.path(&OUTPUT).filter(|path| path.as_os_str() != "-");
    let plan = PerfPlan {
        subject: live::subject(context)?,
        duration: live::duration(args, &DURATION)?,
        call_graph: args.value(&CALL_GRAPH).unwrap_or("dwarf".as_ref()),
        frequency: live::positive(args, &FREQUENCY)?.unwrap_or(DEFAULT_FREQUENCY),
        events: args.all(&EVENT).collect(),
        buffer_size: args.value(&MMAP_PAGES),
        stdout_is_taken: path.as_ref().is_none_or(|path| path.starts_with("/dev/stdout")),
    };
    let format = path.as_deref().map_or(Ok(&FOLDED), output_for)?;
    // A wrong flag or an output that cannot be written is refused now, and not after the program has run.
    let loader = live::loader(context)?;
    let output = context.output()?;
    let options = OutputOptions { header: args.has(&HEADER), ..OutputOptions::default() };
    record(context, &plan, |recording| format.write(&loader, Feed::Opened(recording), options, output))?;
    Ok(Status::Success)
}

/// Hands the recording to `read` while it is made.
#[cfg(all(target_os = "linux", feature = "perf-data"))]
fn record(context: &Context, plan: &PerfPlan, read: impl FnOnce(Input) -> Result<()>) -> Result<()> {
    let pace = context.pace()?;
    let report = &context.report;
    crate::record::perf::record(plan, report, |recording| {
        read(Input::new("recording", recording, pace, report))
    })
}

#[cfg(all(target_os = "linux", not(feature = "perf-data")))]
fn record(_: &Context, _: &PerfPlan, _: impl FnOnce(Input) -> Result<()>) -> Result<()> {
    Err(crate::error::Error::missing_feature("recording", "perf-data"))
}

#[cfg(not(target_os = "linux"))]
fn record(_: &Context, _: &PerfPlan, _: impl FnOnce(Input) -> Result<()>) -> Result<()> {
    Err(crate::error::Error::new("recording with perf needs Linux")
        .hint("`stackutils --formats` lists the other profilers whose files are read"))
}
