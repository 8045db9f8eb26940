//! Tells the user when much of a run is not in the functions of its profile, and how to see it.

use crate::model::{Nanoseconds, Run};

/// A shorter time is mostly the start of a process, and gets no advice.
const SHORTEST_TO_JUDGE: Nanoseconds = 100_000_000;

/// For a profile without waits, of a run that was off the CPU for most of its time. `queued` is how long its
/// threads are known to have waited for a CPU.
pub fn on_time_off_cpu(run: &Run, queued: Nanoseconds) -> Option<String> {
    let (wall, cpu) = (run.wall?, run.user? + run.system?);
    if wall < SHORTEST_TO_JUDGE || 2 * cpu >= wall {
        return None;
    }
    let rest = if 2 * queued > wall - cpu {
        "for most of the rest the CPUs were busy, which --wall shows as [preempted]"
    } else {
        "--wall shows where it waited"
    };
    Some(format!("it ran for {}% of the time, and only that is shown; {rest}", 100 * cpu / wall))
}

/// For a profile in which over a quarter of the CPU time has no stack.
pub fn on_unsampled_time(unsampled: Nanoseconds, cpu: Nanoseconds) -> Option<String> {
    (unsampled >= SHORTEST_TO_JUDGE && 4 * unsampled > cpu).then(|| {
        let share = 100 * unsampled / cpu;
        format!("{share}% of the CPU time is [unsampled]; if threads or processes are very short, raise -F")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Nanoseconds = 1_000_000;

    #[test]
    fn a_run_that_was_preempted_is_not_said_to_have_waited() {
        let advice = |cpu, queued| {
            let run = Run { wall: Some(1000 * MS), user: Some(cpu * MS), system: Some(0), ..Run::default() };
            on_time_off_cpu(&run, queued * MS)
        };
        assert!(advice(230, 700).is_some_and(|text| text.contains("23%") && text.contains("CPUs were busy")));
        assert!(advice(230, 100).is_some_and(|text| text.contains("where it waited")));
        assert_eq!(advice(500, 0), None);
    }

    #[test]
    fn only_much_unsampled_time_is_told_of() {
        assert!(on_unsampled_time(900 * MS, 1000 * MS).is_some_and(|text| text.starts_with("90%")));
        assert_eq!([on_unsampled_time(200 * MS, 1000 * MS), on_unsampled_time(MS, MS)], [None, None]);
    }
}
