//! One recording by a sampler of ours: its three threads, and when it ends.

use std::sync::mpsc::{SyncSender, channel, sync_channel};
use std::time::{Duration, Instant};
use std::{panic, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::observation::{Observation, Observed, Sampler, now};
use super::plan::Setting;
use super::replay::{
    LiveNames, ObservationReplayer, RecordedMeasures, RecordedSamples, ReplayCounts, TickWeighing,
};
use super::target::{HeldTarget, RunningTarget};
use crate::error::Result;
use crate::model::{Facts, Nanoseconds, Run, SampleSink};
use crate::sys::linux::process;
use crate::sys::text;

/// How often observations are passed on, and the end of the target is looked for where nothing tells of it.
const INTERVAL: Duration = Duration::from_millis(10);

/// Observations are passed on in lots of up to this many bytes, of which so many may wait. That lets the replay
/// fall seconds behind while it loads a large program's rules.
const LOT_SIZE: usize = 1 << 20;
const LOTS_AHEAD: usize = 256;

/// Some observations, and the time up to which the recording has come.
type Lot = (Vec<Observation>, Nanoseconds);

/// How to make samples of a sampler's observations.
pub struct RecordingSession<'a> {
    pub setting: Setting<'a>,
    pub duration: Option<Duration>,
    pub measures: RecordedMeasures,
    pub weighing: TickWeighing,
    /// The facts to keep.
    pub needs: Facts,
    /// Whether inlined functions get frames, unless the user says.
    pub inlined: bool,
    pub sees_kernel: bool,
}

/// A recording that has ended, and whose frames have been declared.
pub struct Recorded {
    pub samples: RecordedSamples,
    pub names: LiveNames,
    pub run: Run,
    pub start: Nanoseconds,
    /// Whether the target was still there at the end.
    pub was_cut: bool,
    pub counts: ReplayCounts,
}

impl RecordingSession<'_> {
    /// Lets the target run, and records until it exits, the duration is over, the sampler is done or the user
    /// interrupts. A command is then ended.
    pub fn run(
        &self,
        target: HeldTarget,
        sampler: &mut (dyn Sampler + Send),
        sink: &mut dyn SampleSink,
    ) -> Result<Recorded> {
        let Setting { options, report, .. } = self.setting;
        let mut names = LiveNames::new(options, self.inlined, sink.needs());
        let start = now();
        let (sampled, replayed) = thread::scope(|scope| {
            let (lot_sender, lots) = sync_channel::<Lot>(LOTS_AHEAD);
            let (code_sender, new_code) = channel();
            let replaying = thread::Builder::new().spawn_scoped(scope, move || {
                // The sooner it comes to a deep stack, the more likely that its rest is still there.
                process::prefer_short_turns();
                let mut replayer =
                    ObservationReplayer::new(&self.measures, self.weighing, self.needs, options);
                let mut end = start;
                for (lot, time) in lots {
                    end = time;
                    lot.into_iter().try_for_each(|observation| replayer.take(observation))?;
                    let code = replayer.new_code();
                    if !code.libraries.is_empty() || !code.places.is_empty() {
                        let _ = code_sender.send(code);
                    }
                }
                Result::<_>::Ok(replayer.finish(end))
            })?;
            let sampling = thread::Builder::new()
                .spawn_scoped(scope, move || self.sample(target, sampler, lot_sender))?;
            if self.sees_kernel {
                names.preload_kernel();
            }
            new_code.into_iter().for_each(|code| names.learn(code, sink));
            let sampled = sampling.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
            Result::<_>::Ok((sampled?, replaying.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?))
        })?;
        let (run, was_cut) = sampled;
        let mut warnings = [names.finish(sink), replayed.warnings].concat();
        if replayed.counts.lost_records > 0 {
            let lost = text::count(replayed.counts.lost_records, "record");
            warnings
                .push(format!("the kernel had no room for {lost}; lower -F, or raise -m and `ulimit -l`"));
        }
        warnings.iter().for_each(|warning| report.note(warning));
        Ok(Recorded { samples: replayed.samples, names, run, start, was_cut, counts: replayed.counts })
    }

    /// Also says whether the target was still there at the end.
    fn sample(
        &self,
        target: HeldTarget,
        sampler: &mut dyn Sampler,
        lots: SyncSender<Lot>,
    ) -> Result<(Run, bool)> {
        process::prefer_short_turns();
        let mut target = target.release()?;
        let mut seen = Vec::new();
        let mut last_lot = Instant::now();
        loop {
            sampler.observe(&mut seen);
            self.setting.interrupt.suspend_if_asked(|| sampler.let_go());
            let is_due = last_lot.elapsed() >= INTERVAL;
            if is_due {
                last_lot = Instant::now();
                sampler.progress().inspect(|progress| self.setting.report.progress(progress));
                // The replay stops only on an error, which it reports itself.
                if !seen.is_empty() && send(&mut seen, now(), &lots).is_none() {
                    break;
                }
            }
            let time_left = self
                .duration
                .map_or(Duration::MAX, |duration| duration.saturating_sub(target.start.elapsed()));
            let Some(time_to_spare) = sampler.time_to_spare().filter(|_| !time_left.is_zero()) else { break };
            let has_exited = sleep(sampler, &target, time_to_spare.min(time_left).min(INTERVAL));
            if self.setting.interrupt.has_come() || (has_exited || is_due) && target.is_gone() {
                break;
            }
        }
        let mut run = target.run();
        let was_cut = !target.is_gone();
        let end = now();
        sampler.finish(&mut seen);
        send(&mut seen, end, &lots);
        drop(lots);
        target.let_go(&mut run, self.setting);
        Ok((run, was_cut))
    }
}

/// `None` if nothing receives them.
fn send(seen: &mut Vec<Observation>, time: Nanoseconds, lots: &SyncSender<Lot>) -> Option<()> {
    let mut lot = Vec::new();
    let mut size = 0;
    for observation in seen.drain(..) {
        size += size_of::<Observation>()
            + if let Observed::Stack(_, capture) = &observation.what { capture.copy.len() } else { 0 };
        lot.push(observation);
        if size >= LOT_SIZE {
            lots.send((std::mem::take(&mut lot), time)).ok()?;
            size = 0;
        }
    }
    lots.send((lot, time)).ok()
}

/// Sleeps until an alarm goes off, but for no longer than `time`. Returns whether it was the target's exit.
fn sleep(sampler: &dyn Sampler, target: &RunningTarget, time: Duration) -> bool {
    let alarms = target.exit_alarm().into_iter().chain(sampler.alarms());
    let mut alarms = Vec::from_iter(alarms.map(|alarm| PollFd::from_borrowed_fd(alarm, PollFlags::IN)));
    // A signal may end it early, which is as good.
    let _ = poll(&mut alarms, Timespec::try_from(time).ok().as_ref());
    target.exit_alarm().is_some() && !alarms[0].revents().is_empty()
}
