//! `stack-pause`.

use std::time::Duration;

use super::flags::{GENERAL, HOLDS_STACKS};
use super::live::{self, PROCESS};
use super::{Context, Status, Tool};
use crate::cli::{Flag, Group, Spec, Value};
use crate::error::Result;
use crate::record::{DEBUGGERS, PausePlan};

const DEFAULT_SAMPLES: u32 = 20;
const DEFAULT_DURATION: Duration = Duration::from_secs(10);

const SAMPLES: Flag = Flag::new("samples", Value::Text("N"), "Pause N times. The default is 20.").short('n');
const DURATION: Flag = live::duration_flag(
    "Spread the pauses over this time: seconds, or a number with ms, s, m or h. The default is 10 seconds. \
     A slow debugger makes the run longer.",
);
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
        ends_flags_at_operand: false,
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

eu-stack holds one thread at a time, so a thread may end before its turn. Once that happens, each pause
stops the whole process with SIGSTOP first. A job in the foreground of a shell would lose its terminal
by that, so it gets gdb instead.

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
    let plan = PausePlan {
        subject: live::subject(context)?,
        samples: live::positive(args, &SAMPLES)?.unwrap_or(DEFAULT_SAMPLES),
        duration: live::duration(args, &DURATION)?.unwrap_or(DEFAULT_DURATION),
        debugger: args.choice(&DEBUGGER),
    };
    pause(context, &plan)
}

#[cfg(target_os = "linux")]
fn pause(context: &Context, plan: &PausePlan) -> Result<Status> {
    use crate::export::{FOLDED, OutputOptions};
    use crate::load::{Feed, LiveFeed};

    let mut loader = live::loader(context)?;
    loader.naming.lines = true;
    let mut failure = None;
    let sample = &mut |sink: &mut dyn crate::model::SampleSink| {
        failure = crate::record::pause::sample(plan, &loader.options, &context.report, sink)?;
        Ok(())
    };
    let feed = Feed::Live(LiveFeed { name: "the pauses", format: &crate::record::pause::FORMAT, sample });
    // The output is opened first, so that no samples are taken only to be lost.
    FOLDED.write(&loader, feed, OutputOptions::default(), context.output()?)?;
    failure.map_or(Ok(Status::Success), Err)
}

#[cfg(not(target_os = "linux"))]
fn pause(_: &Context, _: &PausePlan) -> Result<Status> {
    Err(crate::error::Error::new("pausing a process needs Linux")
        .hint("save some backtraces from a debugger, and fold them with stack-collapse"))
}
