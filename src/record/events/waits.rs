//! Gets the stacks in which threads wait.
//!
//! The kernel tells of every switch, so the length of each wait is exact. Its stack has two sources:
//!
//! - A sample at the switch, which has the kernel's frames and all registers. It needs the right to sample the
//!   kernel, and would slow a program that switches a hundred thousand times a second to a crawl. So it has a
//!   budget, and is turned off while the program switches more often than it is sampled.
//! - A look at the blocked thread, at the next tick. That finds every wait that lasts a tick, and a fair share of
//!   the shorter ones, at a cost that the sampling rate bounds.

use crate::import::perf::data::file::record::Task;
use crate::model::Nanoseconds;
use crate::record::blocked::{CallFile, Whereabouts};
use crate::record::observation::{Capture, Observation, Observed, Occasion, SchedState, now};
use crate::record::schedule::Ticks;
use crate::sys::hash::{HashMap, HashSet};

/// How many switches in a burst get a sample each.
const BURST: u64 = 500;

/// Between ticks while the switches are sampled. Few waits are then left without a stack.
const SLOW_TICK: Nanoseconds = 20_000_000;

#[derive(Default)]
struct SwitchHistory {
    last_switch: Nanoseconds,
    last_sample: Nanoseconds,
    /// Opened when first needed.
    call_file: Option<CallFile>,
}

pub struct WaitWatcher {
    period: Nanoseconds,
    copy_limit: usize,
    ticks: Ticks,
    last_look: Nanoseconds,
    /// By thread id.
    threads: HashMap<i32, SwitchHistory>,
    /// The threads that are blocked in a stack which is not known.
    unseen: HashSet<Task>,
    /// `None` if switches cannot be sampled.
    budget: Option<Budget>,
    /// Whether we were not allowed to look at some thread.
    pub was_refused: bool,
}

/// Each switch costs a period, and the passing of time pays for it.
struct Budget {
    /// The time up to which the switches so far have been paid for.
    spent_until: Nanoseconds,
    is_sampling: bool,
}

impl WaitWatcher {
    pub fn new(period: Nanoseconds, copy_limit: usize, samples_switches: bool) -> Self {
        let (threads, unseen) = Default::default();
        let budget = samples_switches.then_some(Budget { spent_until: 0, is_sampling: true });
        Self {
            period,
            copy_limit,
            ticks: Ticks::new(),
            last_look: now(),
            threads,
            unseen,
            budget,
            was_refused: false,
        }
    }

    /// Follows what the kernel has told, which must be in time order.
    pub fn follow(&mut self, seen: &[Observation]) {
        for &Observation { time, task, ref what } in seen {
            let is_paid_for = match *what {
                Observed::Stack(Occasion::SwitchOut, _) => {
                    self.threads.entry(task.tid).or_default().last_sample = time;
                    true
                }
                Observed::Switched(state) | Observed::Found(state) => self.switch(task, time, state),
                Observed::Exited => {
                    self.threads.remove(&task.tid);
                    self.unseen.remove(&task);
                    false
                }
                _ => false,
            };
            if let Some(budget) = self.budget.as_mut().filter(|_| is_paid_for) {
                budget.spent_until =
                    (budget.spent_until.max(time) + self.period).min(time + BURST * self.period);
                budget.is_sampling &= budget.spent_until < time + BURST * self.period;
            }
        }
    }

    /// Returns whether this begins a wait whose stack is not known.
    fn switch(&mut self, task: Task, time: Nanoseconds, state: SchedState) -> bool {
        let thread = self.threads.entry(task.tid).or_default();
        // One CPU's records may be read a pass later than another's.
        if time < thread.last_switch {
            return false;
        }
        let is_unseen = state == SchedState::Blocked && thread.last_sample <= thread.last_switch;
        thread.last_switch = time;
        if is_unseen {
            self.unseen.insert(task)
        } else {
            self.unseen.remove(&task)
        };
        is_unseen
    }

    /// Whether switches should be sampled now.
    pub fn wants_switch_samples(&mut self) -> bool {
        self.budget.as_mut().is_some_and(|budget| {
            budget.is_sampling |= budget.spent_until < now() + BURST / 10 * self.period;
            budget.is_sampling
        })
    }

    pub fn next_tick(&self) -> Nanoseconds {
        self.ticks.due()
    }

    /// If a tick is due, takes the stacks that are not known yet.
    pub fn look_if_due(&mut self, seen: &mut Vec<Observation>) {
        let is_sampling = self.budget.as_ref().is_some_and(|budget| budget.is_sampling);
        if self.ticks.take(if is_sampling { SLOW_TICK.max(self.period) } else { self.period }) {
            self.look(seen);
        }
    }

    pub fn look(&mut self, seen: &mut Vec<Observation>) {
        let start = now();
        let gap = start - std::mem::replace(&mut self.last_look, start);
        self.unseen.retain(|&task| {
            let since = now();
            let thread = self.threads.entry(task.tid).or_default();
            let call_file = thread.call_file.get_or_insert_with(|| CallFile::open(task));
            let capture = match call_file.whereabouts() {
                Whereabouts::Runnable => {
                    seen.push(Observation { time: now(), task, what: Observed::FoundAwake { since } });
                    return true;
                }
                Whereabouts::Gone => return false,
                Whereabouts::Blocked(Some(place)) => place.capture(task.tid, self.copy_limit),
                Whereabouts::Blocked(None) => {
                    self.was_refused |= !call_file.is_readable();
                    Capture::default()
                }
            };
            let what = Observed::Stack(Occasion::Wait { since, gap }, Box::new(capture));
            seen.push(Observation { time: now(), task, what });
            false
        });
    }
}
