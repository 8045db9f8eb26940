//! A whole recording: starting the target and perf, reading, and deciding when to stop.

use std::io::{self, Read};
use std::process::Command;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use super::held::Held;
use super::recorder::Recorder;
use super::spool::Spool;
use crate::error::{Error, Result};
use crate::io::Report;
use crate::record::plan::{PerfPlan, Subject};
use crate::record::signals::{self, Interrupt};
use crate::record::target::Target;

/// How often to check whether the recording should end. Each check costs the measured machine a little.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

/// Records, while `read` consumes perf's output in its pipe format. The recording ends when the target
/// exits, the duration is over, the user interrupts, or `read` returns.
///
/// If perf breaks off, `read` still gets all that it wrote, and then the result is an error.
pub fn record<T>(
    plan: &PerfPlan,
    report: &Report,
    read: impl FnOnce(Box<dyn Read + Send>) -> Result<T>,
) -> Result<T> {
    let (session, output) = Session::start(plan)?;
    thread::scope(|scope| {
        let (reading, reading_ended) = channel::<()>();
        let watcher = thread::Builder::new()
            .spawn_scoped(scope, move || session.finish(plan, &reading_ended, report))?;
        let outcome = read(Box::new(output));
        drop(reading);
        let perf_outcome = watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if let (Err(_), Err(perf_error)) = (&outcome, &perf_outcome) {
            report.note(perf_error.brief());
        }
        let value = outcome?;
        perf_outcome.map(|()| value)
    })
}

struct Session {
    target: Target,
    recorder: Recorder,
    interrupt: Interrupt,
}

impl Session {
    fn start(plan: &PerfPlan) -> Result<(Self, Spool)> {
        let interrupt = Interrupt::catch()?;
        match plan.subject {
            Subject::Process(pid) => {
                let mut target = Target::running(pid)?;
                let (recorder, output) = match Recorder::start(plan, pid, &interrupt) {
                    // perf prints no message when the process has gone.
                    Err(_) if target.is_gone() => {
                        return Err(Error::new(format!("process {pid} ended before perf could attach")));
                    }
                    started => started?,
                };
                Ok((Self { target, recorder, interrupt }, output))
            }
            Subject::Command { program, arguments } => {
                let mut command = Command::new(program);
                command.args(arguments);
                if plan.stdout_is_taken {
                    command.stdout(io::stderr());
                }
                let held = Held::new(command)?;
                let (recorder, output) = Recorder::start(plan, held.pid, &interrupt)?;
                Ok((Self { target: held.release()?, recorder, interrupt }, output))
            }
        }
    }

    /// Waits for a reason to stop, then ends perf and lets the target go. Nothing is ever sent to
    /// `reading_ended`: its sender is dropped.
    fn finish(mut self, plan: &PerfPlan, reading_ended: &Receiver<()>, report: &Report) -> Result<()> {
        let start = Instant::now();
        let is_time_up = || plan.duration.is_some_and(|duration| start.elapsed() >= duration);
        while !(self.interrupt.has_come()
            || is_time_up()
            || self.target.is_gone()
            || self.recorder.has_ended())
            && reading_ended.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout)
        {}
        let outcome = self.recorder.stop(report);
        // A command may be on its way out: perf sees an exit before we do, and Ctrl-C has reached it too.
        if matches!(plan.subject, Subject::Command { .. }) && !is_time_up() {
            signals::wait_until(|| self.target.is_gone());
        }
        self.target.release(report);
        outcome
    }
}
