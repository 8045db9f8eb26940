//! When to look: at random moments, so that no rhythm of the program's can hide from the samples.

use std::time::Duration;

use super::observation::now;
use super::plan::PausePlan;
use crate::model::Nanoseconds;
use crate::sys::{hash, text};

/// A random number from 0 to 1.
fn chance() -> f64 {
    hash::random_number() as f64 / u64::MAX as f64
}

/// Moments that are a period apart on average. The first is now.
pub struct Ticks {
    due: Nanoseconds,
}

impl Ticks {
    pub fn new() -> Self {
        Self { due: 0 }
    }

    pub fn due(&self) -> Nanoseconds {
        self.due
    }

    /// Whether a tick is due. If so, the next is set. Those that were missed are not made up for.
    pub fn take(&mut self, period: Nanoseconds) -> bool {
        let is_due = now() >= self.due;
        if is_due {
            let gap = (period as f64 * (0.75 + chance() / 2.0)) as u64;
            self.due = (self.due + gap).max(now() + gap / 2);
        }
        is_due
    }
}

/// The moments of a plan's pauses, from now on.
pub struct Pauses {
    plan: PausePlan,
    start: Nanoseconds,
    due: Nanoseconds,
    pub taken: u32,
    /// When the last was taken.
    pub last: Nanoseconds,
}

impl Pauses {
    pub fn new(plan: &PausePlan) -> Self {
        let start = now();
        let mut pauses = Self { plan: plan.clone(), start, due: 0, taken: 0, last: start };
        pauses.plan_next();
        pauses
    }

    /// `None` after the last.
    pub fn due(&self) -> Option<Nanoseconds> {
        (self.taken < self.plan.samples).then_some(self.due)
    }

    pub fn is_due(&self) -> bool {
        self.due().is_some_and(|due| now() >= due)
    }

    pub fn progress(&self) -> String {
        format!("{} of {}", self.taken, text::count(self.plan.samples.into(), "sample"))
    }

    /// Counts a pause as taken now, and gives that time.
    pub fn take(&mut self) -> Nanoseconds {
        self.take_at(now())
    }

    pub fn take_at(&mut self, time: Nanoseconds) -> Nanoseconds {
        self.taken += 1;
        self.last = time;
        self.plan_next();
        time
    }

    fn plan_next(&mut self) {
        if self.taken < self.plan.samples {
            let elapsed = Duration::from_nanos(self.last - self.start);
            self.due = self.last + gap(&self.plan, self.taken, elapsed, chance()).as_nanos() as u64;
        }
    }
}

/// How long to wait for the next pause, after `taken` pauses and `elapsed` time. It is the time to the
/// earliest of the pauses still to come, were each drawn evenly from the time left. `chance` is a random
/// number between 0 and 1.
fn gap(plan: &PausePlan, taken: u32, elapsed: Duration, chance: f64) -> Duration {
    let to_come = f64::from(plan.samples - taken);
    // Behind a slow debugger the target must still get to run, or all samples would show one moment.
    let least_time_left = plan.duration.mul_f64(to_come / f64::from(plan.samples) / 4.0);
    let time_left = plan.duration.saturating_sub(elapsed).max(least_time_left);
    time_left.mul_f64(1.0 - libm::pow(chance, 1.0 / to_come))
}

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

    use super::*;

    const PLAN: PausePlan =
        PausePlan { samples: 20, duration: Duration::from_secs(10), debugger: None, perf_maps: false };

    #[test]
    fn moments_spread_evenly_over_the_duration() {
        let random = BuildHasherDefault::<DefaultHasher>::default();
        let mut per_second = [0; 12];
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
