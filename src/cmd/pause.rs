//! `stack-pause`.

use super::Tool;
use super::flags::{HELP, VERSION};
use super::folding::HEADER;
use super::live::{self, FORMAT, NO_PERF_MAPS, OUTPUT, PROCESS};
use super::reading::PID;
use crate::cli::{Flag, Group, Spec, Value};

const SAMPLES: Flag = Flag::new("samples", Value::Text("N"), "Pause N times. The default is 20.").short('n');
const DURATION: Flag = live::duration_flag(
    "Spread the pauses over this time: seconds, or a number with ms, s, m or h. The default is 10 seconds.",
);
const DEBUGGER: Flag = Flag::new(
    "debugger",
    Value::Choice("PROGRAM", &["eu-stack", "gdb"]),
    "Have this debugger take the stacks. It is slower, and leaves out child processes.",
);

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "pause",
        summary: "sample a live process by pausing it at random",
        usage: &["[OPTIONS] -p PID,...", "[OPTIONS] -- COMMAND [ARGUMENT...]"],
        ends_flags_at_operand: false,
        about: "
Takes the stacks of all threads of a process and of its descendants at random moments. Each thread counts 1
in each pause, whether it runs or waits, so the result shows where wall-clock time goes. The root is the
thread's name, and frames are spelled `function:file:line` where the program has debug information. A line
that is on half of a thread's samples costs about half of its time. The name after -o picks the format, as
for stack-record; any other name gets folded text.

A COMMAND is run directly, without a shell, and its output goes to standard error. If it fails, its status
is ours. If it is still running after the last sample, it and all its descendants get SIGTERM, and SIGKILL
two seconds later.

On Ctrl-C or SIGTERM, or when the process exits, the samples so far are written. They are also written if a
debugger starts to fail, but the exit status is then 2. Ctrl-C ends the rest of a pipeline too, so use -o
for a run that you may cut short.

Only a thread that is running is stopped, and for microseconds. The process is never left stopped, unless it
was found so. Under --debugger eu-stack, threads may end before their turn; once that happens, each pause
stops the whole process with SIGSTOP first, unless it is in the foreground of a shell.

This tool needs Linux, and the right to use ptrace or else perf events. It needs a debugger only on
processors other than x86-64 and arm64.",
        memory: "Grows with the number of pauses times the number of threads.",
        groups: &[
            Group { title: "Sampling", flags: &[PROCESS, SAMPLES, DURATION, DEBUGGER, NO_PERF_MAPS] },
            Group { title: "General", flags: &[OUTPUT, FORMAT, HEADER, PID, HELP, VERSION] },
        ],
        examples: &[
            ("List the costly lines of a running process", "stack-pause -p 4242 | stack-top"),
            (
                "Start a program, and pause it 50 times in a minute",
                "stack-pause --samples 50 --duration 1m -o pauses.folded -- ./server --port 8080",
            ),
            ("Show the samples behind one line", "stack-grep 'server.c:120$' pauses.folded"),
        ],
    },
    #[cfg(all(target_os = "linux", feature = "record"))]
    run,
    #[cfg(not(all(target_os = "linux", feature = "record")))]
    run: live::run,
};

#[cfg(all(target_os = "linux", feature = "record"))]
fn run(context: &super::Context) -> crate::error::Result<super::Status> {
    use crate::record::{self, PAUSES, PausePlan};

    let args = &context.args;
    let plan = PausePlan {
        samples: live::positive(args, &SAMPLES)?.unwrap_or(20),
        duration: live::duration(args, &DURATION)?.unwrap_or(std::time::Duration::from_secs(10)),
        debugger: args.choice(&DEBUGGER),
        perf_maps: !args.has(&NO_PERF_MAPS),
    };
    let mut job = live::LiveJob::new(context)?;
    job.loader.naming.lines = true;
    job.send_stdout_to_stderr();
    let format = live::format(args).unwrap_or(&crate::export::FOLDED);
    let mut failure = None;
    let status = job.write(format, &PAUSES, |subject, setting, sink| {
        let run;
        (run, failure) = record::pause(subject, &plan, setting, sink)?;
        Ok(run)
    })?;
    failure.map_or(Ok(status), Err)
}
