//! When to pause: at random moments, so that no rhythm of the program's can hide from the samples.

use std::time::Duration;

use crate::record::plan::PausePlan;

/// How long to wait for the next pause, after `taken` pauses and `elapsed` time. It is the time to the
/// earliest of the pauses still to come, were each drawn evenly from the time left. `chance` is a random
/// number between 0 and 1.
pub fn gap(plan: &PausePlan, taken: u32, elapsed: Duration, chance: f64) -> Duration {
    let to_come = f64::from(plan.samples - taken);
    // Behind a slow debugger the target must still get to run, or all samples would show one moment.
    let least_time_left = plan.duration.mul_f64(to_come / f64::from(plan.samples) / 4.0);
    let time_left = plan.duration.saturating_sub(elapsed).max(least_time_left);
    time_left.mul_f64(1.0 - libm::pow(chance, 1.0 / to_come))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::plan::Subject;

    const PLAN: PausePlan = PausePlan {
        subject: Subject::Process(1),
        samples: 20,
        duration: Duration::from_secs(10),
        debugger: None,
    };

    #[test]
    fn moments_spread_evenly_over_the_duration() {
        let random = foldhash::quality::FixedState::with_seed(1);
        let mut per_second = [0; 12];
        for run in 0..1000 {
            let mut now = Duration::ZERO;
            for taken in 0..PLAN.samples {
                now += gap(
                    &PLAN,
                    taken,
                    now,
                    std::hash::BuildHasher::hash_one(&random, (run, taken)) as f64 / u64::MAX as f64,
                );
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
