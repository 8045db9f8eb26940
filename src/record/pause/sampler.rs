//! The run: when to pause, and when to stop.

use std::thread;
use std::time::{Duration, Instant};

use super::debugger::Debugger;
use super::target::Target;
use super::{Plan, Reading};
use crate::error::{Error, Result};
use crate::import::legacy::Sink;
use crate::record::signals::{self, Interrupt};
use crate::sys::text;

/// A pause fails while the target is in the middle of `exec` or `exit`, so it is tried again.
const ATTEMPTS: u32 = 3;
const RETRY: Duration = Duration::from_millis(50);

/// Adds the samples to `sink`. With none taken, any early end is an error. Otherwise they are worth
/// writing, and what is returned is the debugger's failure, if that is what cut the run short.
pub fn sample(
    plan: &Plan,
    reading: &Reading,
    sink: &mut dyn crate::model::SampleSink,
) -> Result<Option<Error>> {
    let sink = &mut Sink::new(sink);
    let interrupt = Interrupt::catch()?;
    let debugger = Debugger::find(plan.debugger, &interrupt)?;
    let mut run = Run { plan, reading, target: Target::of(&plan.subject)?, taken: 0, interrupt };
    let outcome = run.take_all(&debugger, sink);
    let is_over = run.interrupt.has_come() || run.target.is_gone();
    run.target.release(&reading.report);
    let took = format!("took {} of {}", run.taken, text::count(plan.samples.into(), "sample"));
    match outcome {
        Ok(()) => Ok(None),
        Err(why) if run.taken == 0 => Err(why),
        Err(why) if is_over => {
            reading.report.note(format!("{took}: {}", why.brief()));
            Ok(None)
        }
        Err(failure) => {
            reading.report.note(took);
            Ok(Some(failure))
        }
    }
}

struct Run<'a> {
    plan: &'a Plan<'a>,
    reading: &'a Reading,
    target: Target,
    taken: u32,
    interrupt: Interrupt,
}

impl Run<'_> {
    fn take_all(&mut self, debugger: &Debugger, sink: &mut Sink) -> Result<()> {
        let (start, random) = (Instant::now(), ahash::RandomState::new());
        while self.taken < self.plan.samples {
            let chance = random.hash_one(self.taken) as f64 / u64::MAX as f64;
            self.wait(gap(self.plan, self.taken, start.elapsed(), chance))?;
            self.take_one(debugger, sink)?;
            self.taken += 1;
        }
        Ok(())
    }

    fn take_one(&mut self, debugger: &Debugger, sink: &mut Sink) -> Result<()> {
        let mut attempts = 1;
        while let Err(error) = debugger.sample(&mut self.target, self.reading, sink) {
            self.wait(RETRY)?;
            if attempts == ATTEMPTS {
                return Err(error);
            }
            attempts += 1;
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
            self.reading.report.progress(format_args!("{} of {} samples", self.taken, self.plan.samples));
            let Some(left) = time.checked_sub(start.elapsed()) else { return Ok(()) };
            thread::sleep(left.min(10 * signals::POLL_INTERVAL));
        }
    }
}

/// The time to the earliest of the moments still to come, were each drawn evenly from the time left.
/// `chance` lies between 0 and 1.
fn gap(plan: &Plan, taken: u32, elapsed: Duration, chance: f64) -> Duration {
    let to_come = f64::from(plan.samples - taken);
    // Behind a slow debugger the target must still get to run, or all samples would show one moment.
    let least = plan.duration.mul_f64(to_come / f64::from(plan.samples) / 4.0);
    plan.duration.saturating_sub(elapsed).max(least).mul_f64(1.0 - libm::pow(chance, 1.0 / to_come))
}

#[cfg(test)]
mod tests {
    use super::super::Subject;
    use super::*;

    const PLAN: Plan =
        Plan { subject: Subject::Process(1), samples: 20, duration: Duration::from_secs(10), debugger: None };

    #[test]
    fn moments_spread_evenly_over_the_duration() {
        let (random, mut per_second) = (ahash::RandomState::with_seeds(1, 2, 3, 4), [0; 12]);
        for run in 0..1000 {
            let mut now = Duration::ZERO;
            for taken in 0..PLAN.samples {
                now += gap(&PLAN, taken, now, random.hash_one((run, taken)) as f64 / u64::MAX as f64);
                per_second[now.as_secs() as usize] += 1;
            }
        }
        assert!(per_second[..10].iter().all(|count| (1750..2250).contains(count)), "{per_second:?}");
    }

    #[test]
    fn the_target_runs_between_samples_that_are_late() {
        assert!(gap(&PLAN, 10, Duration::from_secs(60), 0.5) > Duration::from_millis(50));
    }
}
