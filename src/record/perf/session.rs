//! A whole recording: starting the target and perf, deciding when to stop, and reading what perf wrote.

use std::io::Seek;
use std::thread;
use std::time::Duration;

use super::recorder::PerfProcess;
use crate::error::{Error, Result};
use crate::import;
use crate::io::{Input, Pace};
use crate::model::{Run, SampleSink};
use crate::record::plan::{RecordPlan, Setting, Subject};
use crate::record::procfs;
use crate::record::target::HeldTarget;

/// How often to check whether the recording should end. Each check costs the measured machine a little.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);

/// As [`crate::record::record`]. perf writes to a file without a name, which is read when the run is known and
/// the last JIT map has been written.
pub fn record(
    subject: Subject,
    plan: &RecordPlan,
    setting: Setting,
    sink: &mut dyn SampleSink,
) -> Result<Run> {
    let mut output = tempfile::tempfile()?;
    let held = HeldTarget::new(subject)?;
    let mut pids = Vec::from_iter(procfs::tasks_below(&held.pids).iter().map(|task| task.pid));
    pids.dedup();
    let mut recorder = match PerfProcess::start(plan, &pids, &output, setting.interrupt) {
        // perf prints no message when the process has gone.
        Err(_) if !held.pids.iter().all(|&pid| procfs::is_alive(pid)) => {
            return Err(Error::new(format!("{} ended before perf could attach", held.name)));
        }
        started => started?,
    };
    let mut target = held.release()?;
    let start = target.start;
    let is_time_up = || plan.duration.is_some_and(|duration| start.elapsed() >= duration);
    while !(setting.interrupt.has_come() || is_time_up() || target.is_gone() || recorder.has_failed()) {
        setting.interrupt.suspend_if_asked(|| ());
        thread::sleep(WATCH_INTERVAL);
    }
    let mut run = target.run();
    let outcome = recorder.stop(setting.report);
    target.let_go(&mut run, setting);
    outcome?;

    output.rewind()?;
    let input = Input::new("perf's recording", output, Pace::default(), setting.report);
    if let Some((input, format)) = import::detect(input, None, setting.options)? {
        sink.style(format.style);
        sink.run(run.clone());
        (format.read)(input, setting.options, sink)?;
    }
    Ok(run)
}
