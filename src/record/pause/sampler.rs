//! The run: taking each pause in its time, reading its stacks, and knowing when to stop.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{io, thread};

use super::debugger::{Debugger, Method};
use super::{failure, schedule};
use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::debuggers::{eu_stack, gdb};
use crate::io::{Input, Pace, Report};
use crate::model::SampleSink;
use crate::record::plan::{PausePlan, Subject};
use crate::record::procfs;
use crate::record::signals::{self, Interrupt};
use crate::record::target::Target;
use crate::sys::{spawn, text};

/// A pause fails while the target is in the middle of `exec` or `exit`, so it is tried again.
const ATTEMPTS: u32 = 3;
const RETRY_DELAY: Duration = Duration::from_millis(50);

/// Takes the pauses of `plan`, and reports their stacks to `sink`. Fails if the run ends before any pause has
/// given a stack. If the debugger fails later, its error comes back as `Ok(Some(error))`, so that the caller can
/// write the samples first. An interrupt or the target's exit is then only a note.
pub fn sample(
    plan: &PausePlan,
    options: &Options,
    report: &Report,
    sink: &mut dyn SampleSink,
) -> Result<Option<Error>> {
    let debugger = Debugger::find(plan.debugger)?;
    let interrupt = Interrupt::catch()?;
    let mut run = Run { plan, options, report, debugger, target: target(plan.subject)?, interrupt, taken: 0 };
    let outcome = run.take_all(sink);
    let is_over = run.interrupt.has_come() || run.target.is_gone();
    run.target.release(report);
    let took = format!("took {} of {}", run.taken, text::count(plan.samples.into(), "sample"));
    match outcome {
        Ok(()) => Ok(None),
        Err(why) if run.taken == 0 => Err(why),
        Err(why) if is_over => {
            report.note(format!("{took}: {}", why.brief()));
            Ok(None)
        }
        Err(failure) => {
            report.note(took);
            Ok(Some(failure))
        }
    }
}

fn target(subject: Subject) -> Result<Target> {
    match subject {
        Subject::Process(pid) => Target::running(pid),
        Subject::Command { program, arguments } => {
            let mut command = Command::new(program);
            command.args(arguments).stdout(io::stderr());
            spawn::allow_our_debuggers(&mut command);
            Target::spawn(&mut command)
        }
    }
}

struct Run<'a> {
    plan: &'a PausePlan<'a>,
    options: &'a Options,
    report: &'a Report,
    debugger: Debugger,
    target: Target,
    interrupt: Interrupt,
    /// How many pauses have given stacks.
    taken: u32,
}

impl Run<'_> {
    fn take_all(&mut self, sink: &mut dyn SampleSink) -> Result<()> {
        let start = Instant::now();
        while self.taken < self.plan.samples {
            let chance = crate::sys::hash::random_number() as f64 / u64::MAX as f64;
            self.wait(schedule::gap(self.plan, self.taken, start.elapsed(), chance))?;
            self.take_with_retries(sink)?;
            self.taken += 1;
        }
        Ok(())
    }

    fn take_with_retries(&mut self, sink: &mut dyn SampleSink) -> Result<()> {
        let mut attempts = 1;
        while let Err(error) = self.take(sink) {
            self.wait(RETRY_DELAY)?;
            if attempts == ATTEMPTS {
                return Err(error);
            }
            attempts += 1;
        }
        Ok(())
    }

    /// Pauses the target once and reports its stacks, or says why there are none.
    fn take(&mut self, sink: &mut dyn SampleSink) -> Result<()> {
        let pause = self.debugger.pause(&mut self.target, &self.interrupt, self.report)?;
        let input = Input::new(self.debugger.name, pause.stacks, Pace::default(), self.report);
        let thread_name = |id: u64| {
            let id = u32::try_from(id).unwrap_or_default();
            let started_since = || Some(procfs::thread(self.target.pid, id)?.name);
            pause.thread_names.get(&id).cloned().or_else(started_since).unwrap_or_default()
        };
        let stack_count = match pause.status.code() {
            // A debugger that was killed may have printed half a stack.
            None => 0,
            Some(_) if self.debugger.method == Method::Gdb => gdb::read(input, self.options, sink)?,
            Some(_) => eu_stack::read(input, self.options, &thread_name, sink)?,
        };
        if stack_count == 0 {
            return Err(failure::explain(self.debugger.name, pause.status, &pause.messages, &self.target));
        }
        Ok(())
    }

    /// Lets the target run. The error says why there will be no further sample.
    fn wait(&mut self, time: Duration) -> Result<()> {
        let start = Instant::now();
        loop {
            let when = if self.taken == 0 { " before the first sample" } else { "" };
            if self.interrupt.has_come() {
                return Err(Error::new(format!("interrupted{when}")));
            }
            if self.target.is_gone() {
                let error = Error::new(format!("{} exited{when}", self.target.name));
                return Err(error.hint("give a --duration that is no longer than it runs"));
            }
            self.report.progress(format_args!("{} of {} samples", self.taken, self.plan.samples));
            let Some(left) = time.checked_sub(start.elapsed()) else { return Ok(()) };
            thread::sleep(left.min(10 * signals::POLL_INTERVAL));
        }
    }
}
