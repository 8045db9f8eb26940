//! `stack-pause`.

use std::ffi::OsStr;
use std::num::NonZeroU32;
use std::time::Duration;

use super::flags::{GENERAL, HOLDS_STACKS, parse_duration};
use super::{Context, Status, Tool};
use crate::cli::{Flag, Group, Spec, Value};
use crate::collect::{Collector, Pick, Sum};
use crate::error::Result;
use crate::folded::{self, Writer};
use crate::model::Merge;
use crate::record::pause::{self, DEBUGGERS, Plan, Subject};

const PROCESS: Flag =
    Flag::new("process", Value::Text("PID"), "Sample this running process, and leave it running.").short('p');
const SAMPLES: Flag = Flag::new("samples", Value::Text("N"), "Pause N times. The default is 20.").short('n');
const DURATION: Flag = Flag::new(
    "duration",
    Value::Text("TIME"),
    "Spread the pauses over this time: seconds, or a number with ms, s, m or h. The default is 10 seconds. \
     A slow debugger makes the run longer.",
)
.short('d');
const DEBUGGER: Flag = Flag::new(
    "debugger",
    Value::Choice("PROGRAM", DEBUGGERS),
    "Run this debugger. The default is eu-stack, whose pauses are shorter, or else gdb.",
);

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "pause",
        summary: "sample a live process by pausing it at random",
        usage: &["[OPTIONS] -p PID", "[OPTIONS] -- COMMAND [ARGUMENT...]"],
        about: "
Pauses a process at random moments with eu-stack or gdb, and writes the stacks of all its threads as
folded text. Each thread counts 1 in each pause, whether it runs or waits, so the result shows where
wall-clock time goes. The root is the thread's name, and frames are spelled `function:file:line` where
the program has debug information. A line that is on half of a thread's samples costs about half of
its time.

A COMMAND is run directly, without a shell, and its output goes to standard error. Its child processes
are not sampled. If it is still running after the last sample it gets SIGTERM, and SIGKILL two seconds
later.

On Ctrl-C or SIGTERM, or when the process exits, the samples so far are written. They are also
written if the debugger starts to fail, but the exit status is then 2. Ctrl-C ends the rest of a
pipeline too, so use -o for a run that you may cut short. The process is never left stopped, unless it
was found so, and the debugger downloads no symbols.

This tool needs Linux, and the right to attach to the process with ptrace.",
        memory: HOLDS_STACKS,
        groups: &[Group { title: "Sampling", flags: &[PROCESS, SAMPLES, DURATION, DEBUGGER] }, GENERAL],
        examples: &[
            ("List the costly lines of a running process", "stack-pause -p 4242 | stack-top"),
            (
                "Start a program, and pause it 50 times in a minute",
                "stack-pause --samples 50 --duration 1m -o pauses.folded -- ./server --port 8080",
            ),
            ("Show the samples behind one line", "stack-grep 'server.c:120$' pauses.folded"),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let positive = |flag, what| args.parsed(flag, what).map(|number| number.map(NonZeroU32::get));
    let subject = match (positive(&PROCESS, "a process id")?, args.operands.split_first()) {
        (Some(pid), None) => Subject::Process(pid),
        (None, Some((program, arguments))) => Subject::Command(program, arguments),
        _ => return Err(context.usage_error("give either -p PID or a command after --")),
    };
    let plan = Plan {
        subject,
        samples: positive(&SAMPLES, "a whole number above 0")?.unwrap_or(20),
        duration: args.value(&DURATION).map_or(Ok(Duration::from_secs(10)), duration)?,
        debugger: args.choice(&DEBUGGER),
    };
    let mut loader = context.loader()?;
    loader.plan.naming.lines = true;
    loader.options.legacy.lines = true;
    // The output is opened first, so that no samples are taken only to be lost.
    let mut writer = Writer::new(context.output()?);
    let mut collector = Collector::new(&loader.plan, Pick::Fold, Merge::All, Sum);
    let reading = pause::Reading { options: loader.options, pace: loader.pace, report: loader.report };
    let failure = pause::sample(&plan, &reading, &mut collector)?;
    let (profile, Sum) = collector.finish();
    folded::write_rows(&profile, &Vec::from_iter(profile.rows()), &mut writer, context.pace()?)?;
    writer.finish()?.finish()?;
    failure.map_or(Ok(Status::Success), Err)
}

fn duration(value: &OsStr) -> Result<Duration> {
    /// About thirty years, which keeps all arithmetic on times in range.
    const LONGEST: Duration = Duration::from_secs(1_000_000_000);
    let duration = value.to_str().and_then(parse_duration).filter(|&duration| duration <= LONGEST);
    duration.ok_or_else(|| DURATION.refuse(value, "a time such as 30, 2.5s or 1m"))
}
