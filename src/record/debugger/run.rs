//! The run: taking each pause in its time, knowing when to stop, and reading the stacks.

use std::io::Cursor;
use std::thread;
use std::time::Duration;

use super::program::{Debugger, DebuggerOutput};
use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::debuggers::{eu_stack, gdb};
use crate::io::{Input, Pace};
use crate::model::{Nanoseconds, Run, SampleSink};
use crate::record::observation::now;
use crate::record::plan::{PausePlan, Setting, Subject};
use crate::record::schedule::Pauses;
use crate::record::target::{HeldTarget, RunningTarget};
use crate::record::{procfs, signals};
use crate::sys::linux::process;

/// A pause fails while the target is in the middle of `exec` or `exit`, so it is tried again.
const ATTEMPTS: u32 = 3;
const RETRY_DELAY: Nanoseconds = 50_000_000;

/// As [`crate::record::pause`]. Fails if the run ends before any pause has given a stack. An interrupt or the
/// target's exit after that is only a note.
pub fn pause(
    mut subject: Subject,
    plan: &PausePlan,
    setting: Setting,
    sink: &mut dyn SampleSink,
) -> Result<(Run, Option<Error>)> {
    let debugger = Debugger::find(plan.debugger)?;
    if let Subject::Command(command) = &mut subject {
        process::allow_our_debuggers(command);
    }
    let target = HeldTarget::new(subject)?.release()?;
    let mut pausing = Pausing { setting, debugger, target, pauses: Pauses::new(plan), dumps: Vec::new() };
    let outcome = pausing.take_all();
    let Pausing { mut target, pauses, dumps, .. } = pausing;
    let is_over = setting.interrupt.has_come() || target.is_gone();
    let mut run = target.run();
    target.let_go(&mut run, setting);
    let failure = match outcome {
        Ok(()) => None,
        Err(why) if pauses.taken == 0 => return Err(why),
        Err(why) if is_over => {
            setting.report.note(format!("took {}: {}", pauses.progress(), why.brief()));
            None
        }
        Err(failure) => {
            setting.report.note(format!("took {}", pauses.progress()));
            Some(failure)
        }
    };
    sink.style(gdb::FORMAT.style);
    sink.run(run.clone());
    dumps.into_iter().try_for_each(|dump| report(dump, setting, sink))?;
    Ok((run, failure))
}

fn report(dump: DebuggerOutput, setting: Setting, sink: &mut dyn SampleSink) -> Result<()> {
    let input = Input::new(dump.debugger, Cursor::new(dump.stacks), Pace::default(), setting.report);
    let options = Options { time_of_dump: Some(dump.time), ..setting.options.clone() };
    let thread_name = |id: u64| dump.thread_names.get(&(id as i32)).cloned().unwrap_or_default();
    match dump.debugger {
        "gdb" => gdb::read(input, &options, sink),
        _ => eu_stack::read(input, &options, &thread_name, sink),
    }
    .map(drop)
}

struct Pausing<'a> {
    setting: Setting<'a>,
    debugger: Debugger,
    target: RunningTarget,
    /// It counts those that have given stacks.
    pauses: Pauses,
    dumps: Vec<DebuggerOutput>,
}

impl Pausing<'_> {
    fn take_all(&mut self) -> Result<()> {
        while let Some(due) = self.pauses.due() {
            self.wait_until(due)?;
            let mut attempts = 1;
            while let Err(error) = self.take() {
                self.wait_until(now() + RETRY_DELAY)?;
                if attempts == ATTEMPTS {
                    return Err(error);
                }
                attempts += 1;
            }
            self.pauses.take();
        }
        Ok(())
    }

    /// Pauses each of the target's processes once, or says why one gave no stack.
    fn take(&mut self) -> Result<()> {
        let mut pids = self.target.pids.clone();
        if pids.len() > 1 {
            pids.retain(|&pid| procfs::is_alive(pid));
        }
        let dumps = pids.into_iter().map(|pid| self.debugger.pause(pid, &mut self.target, self.setting));
        let dumps = dumps.collect::<Result<Vec<_>>>()?;
        self.dumps.extend(dumps);
        Ok(())
    }

    /// Lets the target run. The error says why there will be no further sample.
    fn wait_until(&mut self, time: Nanoseconds) -> Result<()> {
        loop {
            let when = if self.pauses.taken == 0 { " before the first sample" } else { "" };
            self.setting.interrupt.suspend_if_asked(|| ());
            if self.setting.interrupt.has_come() {
                return Err(Error::new(format!("interrupted{when}")));
            }
            if self.target.is_gone() {
                let error = Error::new(format!("{} exited{when}", self.target.name));
                return Err(error.hint("give a --duration that is no longer than it runs"));
            }
            self.setting.report.progress(self.pauses.progress());
            let Some(left) = time.checked_sub(now()) else { return Ok(()) };
            thread::sleep(Duration::from_nanos(left).min(10 * signals::POLL_INTERVAL));
        }
    }
}
