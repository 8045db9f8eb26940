//! Accounts for all of a thread's time, and gives each part of it to a stack.
//!
//! How long a thread ran, was queued for a CPU and was blocked is measured, not sampled. Stacks come now and then,
//! and each takes the time that is owed to its kind:
//!
//! | Time | Goes to |
//! |---|---|
//! | Running | The next sample. Where the kernel drops the samples of its own code, those count as `[kernel]`. |
//! | Queued | The next sample of running, since a thread is preempted where it runs. |
//! | A wait whose stack was seen | That stack. |
//! | A wait that was too short to be seen | The next wait that was seen by luck, being shorter than the gap between two looks. Those are a fair sample of all short waits, as long ones are not. |
//!
//! The kernel tells when a thread gets a CPU, and not when it is woken, so a wait includes the queue after it. What
//! finds no stack soon enough is `[unsampled]`, except for the part in which the thread was found awake: that is
//! queued.

use super::samples::{StackId, ThreadActivity};
use crate::model::Nanoseconds;
use crate::record::observation::{SchedState, Spent};

/// Time waits for a stack until so many periods of it are owed.
const MAX_OWED_PERIODS: u64 = 50;

/// How a sample of a running thread is weighed.
#[derive(Clone, Copy, PartialEq)]
pub enum TickWeighing {
    /// By the CPU time since the thread's last sample.
    TimeSinceLast,
    /// By the period. The rest of the thread's CPU time is the kernel's, in which no sample is taken.
    Period,
}

#[derive(Clone, Copy)]
pub struct AccountRules {
    pub period: Nanoseconds,
    pub weighing: TickWeighing,
    pub weighs_waits: bool,
}

/// A part of a thread's life.
pub struct BookedSpan {
    pub start: Nanoseconds,
    pub len: Nanoseconds,
    /// How many samples it counts as.
    pub count: u64,
    pub stack: Option<StackId>,
    pub activity: ThreadActivity,
}

/// A wait whose stack is known.
struct SeenWait {
    stack: StackId,
    /// It was seen only by luck if it is shorter than this.
    gap: Nanoseconds,
}

pub struct ThreadAccount {
    rules: AccountRules,
    state: SchedState,
    /// When the state began, and up to when time has been added to the debts below.
    state_since: Nanoseconds,
    counted_until: Nanoseconds,
    /// Where the last span ended. If waits are weighed, the spans follow each other without gaps.
    spans_until: Nanoseconds,
    /// Under [`TickWeighing::Period`] a sample may come a little early, so this may be negative.
    running: i64,
    queued: Nanoseconds,
    /// The length so far of the present wait.
    blocked: Nanoseconds,
    /// When the thread was first found awake in it.
    awake_since: Option<Nanoseconds>,
    /// The waits that have no stack yet, and the part of them in which the thread is known to have been awake.
    unseen_waits: Nanoseconds,
    awake_in_unseen_waits: Nanoseconds,
    /// By how much the clocks in [`Spent`] have run ahead of time.
    overcounted: Nanoseconds,
    wait: Option<SeenWait>,
    last_running: Option<(StackId, ThreadActivity)>,
    last_short_wait: Option<StackId>,
    /// All the time in the queue that has been paid, whether or not waits are weighed.
    pub total_queued: Nanoseconds,
    /// What is ready to be taken.
    pub spans: Vec<BookedSpan>,
}

impl ThreadAccount {
    pub fn open(rules: AccountRules, state: SchedState, time: Nanoseconds) -> Self {
        Self {
            rules,
            state,
            state_since: time,
            counted_until: time,
            spans_until: time,
            running: 0,
            queued: 0,
            blocked: 0,
            awake_since: None,
            unseen_waits: 0,
            awake_in_unseen_waits: 0,
            overcounted: 0,
            wait: None,
            last_running: None,
            last_short_wait: None,
            total_queued: 0,
            spans: Vec::new(),
        }
    }

    pub fn switch(&mut self, time: Nanoseconds, state: SchedState) {
        if self.state == SchedState::Running && state == SchedState::Running {
            // We had taken a thread that was ready to run for one that ran.
            self.state = SchedState::Queued;
        }
        self.count_until(time);
        self.enter(state);
    }

    /// Takes the measures of a thread whose switches are not seen.
    pub fn spend(&mut self, time: Nanoseconds, spent: Spent) {
        let elapsed = self.elapse(time);
        let measured = self.overcounted + spent.running + spent.queued;
        let rest = elapsed.saturating_sub(measured);
        self.overcounted = measured.saturating_sub(elapsed);
        self.running += spent.running as i64;
        let turns = spent.turns.unwrap_or(u64::MAX);
        let blocks_now = spent.state == SchedState::Blocked;
        // One turn is the one after our last stop.
        let may_have_blocked = blocks_now || turns > 1 && self.last_short_wait.is_some();
        // Time in the queue just after a wait is the end of that wait, as it is where switches are seen.
        let mut of_next_wait = 0;
        match self.state {
            SchedState::Blocked => {
                // If it has gone from one wait to another since the last look, each gets half of that time.
                let unclear = spent.since_last_look.saturating_sub(spent.running + spent.queued).min(rest);
                of_next_wait = if blocks_now { unclear / 2 } else { 0 };
                let waking = spent.queued / turns.max(1);
                self.blocked += rest - of_next_wait + waking;
                self.queued += spent.queued - waking;
            }
            _ if may_have_blocked => {
                let waking = if turns > 1 && rest > self.rules.period / 8 {
                    spent.queued - spent.queued / turns
                } else {
                    0
                };
                self.unseen_waits += rest + waking;
                self.queued += spent.queued - waking;
            }
            _ => self.queued += rest + spent.queued,
        }
        self.enter(spent.state);
        self.blocked += of_next_wait;
    }

    /// Takes a sample of the running thread.
    pub fn tick(&mut self, time: Nanoseconds, stack: StackId, activity: ThreadActivity) {
        self.count_until(time);
        if self.state != SchedState::Running {
            self.enter(SchedState::Running);
        }
        let len = match self.rules.weighing {
            TickWeighing::TimeSinceLast => self.running.max(0) as u64,
            TickWeighing::Period => {
                self.settle_kernel_time(2);
                self.rules.period
            }
        };
        self.last_running = Some((stack, activity));
        self.pay_running(len, 1, Some(stack), activity);
    }

    /// Takes the stack in which the running thread leaves its CPU.
    pub fn leave(&mut self, stack: StackId) {
        if self.state == SchedState::Running {
            self.wait = Some(SeenWait { stack, gap: 0 });
        }
    }

    /// Whether a stack is of use that was copied from `since` up to now.
    pub fn wants_wait(&self, since: Nanoseconds) -> bool {
        self.state == SchedState::Blocked && self.state_since <= since && self.wait.is_none()
    }

    pub fn see_wait(&mut self, stack: StackId, gap: Nanoseconds) {
        self.wait = Some(SeenWait { stack, gap });
    }

    /// Notes that the thread was ready to run at some moment from `since` to `time`.
    pub fn find_awake(&mut self, since: Nanoseconds, time: Nanoseconds) {
        if self.wants_wait(since) {
            self.awake_since.get_or_insert(time);
        }
    }

    /// Pays all that is owed.
    pub fn close(&mut self, time: Nanoseconds) {
        self.count_until(time);
        self.end_wait();
        self.pay_unseen_waits();
        self.settle_kernel_time(1);
        let left = self.running.max(0) as u64;
        match self.last_running.filter(|_| left < 2 * self.rules.period) {
            Some((stack, activity)) => self.pay_running(left, self.periods_in(left), Some(stack), activity),
            None => self.pay_running(left, self.periods_in(left).max(1), None, ThreadActivity::Unsampled),
        }
        self.pay_queued(self.last_running.map(|(stack, _)| stack));
    }

    fn elapse(&mut self, time: Nanoseconds) -> Nanoseconds {
        let elapsed = time.saturating_sub(self.counted_until);
        self.counted_until += elapsed;
        elapsed
    }

    fn count_until(&mut self, time: Nanoseconds) {
        let elapsed = self.elapse(time);
        match self.state {
            SchedState::Running => self.running += elapsed as i64,
            SchedState::Queued => self.queued += elapsed,
            SchedState::Blocked => self.blocked += elapsed,
        }
    }

    fn enter(&mut self, state: SchedState) {
        if self.state == SchedState::Blocked || state != SchedState::Blocked {
            self.end_wait();
        }
        self.state = state;
        self.state_since = self.counted_until;
        self.settle_kernel_time(2);
        let most = MAX_OWED_PERIODS * self.rules.period;
        if self.running > most as i64 {
            self.pay_running(
                self.running as u64,
                self.periods_in(self.running as u64),
                None,
                ThreadActivity::Unsampled,
            );
        }
        if self.unseen_waits > most {
            self.pay_unseen_waits();
        }
    }

    fn end_wait(&mut self) {
        let mut len = std::mem::take(&mut self.blocked);
        let awake =
            self.awake_since.take().map_or(0, |since| self.counted_until.saturating_sub(since).min(len));
        match self.wait.take().filter(|_| self.state == SchedState::Blocked) {
            Some(SeenWait { stack, gap }) => {
                if len < gap {
                    len += std::mem::take(&mut self.unseen_waits);
                    self.awake_in_unseen_waits = 0;
                    self.last_short_wait = Some(stack);
                }
                self.pay_waiting(len, Some(stack), ThreadActivity::Blocked);
            }
            // It is no short wait. We were held up, or its records were lost.
            None if len > MAX_OWED_PERIODS * self.rules.period => self.give_up_on_wait(len, awake),
            None => {
                self.unseen_waits += len;
                self.awake_in_unseen_waits += awake;
            }
        }
    }

    /// Books the periods that have passed without a sample, but for the last few. The thread has a timer on each
    /// CPU, so a sample may be late without any having been dropped.
    fn settle_kernel_time(&mut self, spared_periods: u64) {
        let passed = self.running.max(0) as u64 / self.rules.period;
        if self.rules.weighing == TickWeighing::Period && passed > spared_periods {
            let dropped = passed + 1 - spared_periods;
            self.pay_running(dropped * self.rules.period, dropped, None, ThreadActivity::InKernel);
        }
    }

    fn pay_running(
        &mut self,
        len: Nanoseconds,
        count: u64,
        stack: Option<StackId>,
        activity: ThreadActivity,
    ) {
        self.running -= len as i64;
        if !self.rules.weighs_waits {
            self.spans_until =
                self.spans_until.max(self.counted_until.saturating_sub(len + self.running.max(0) as u64));
        }
        self.add_span(len, count, stack, activity);
        if self.queued >= self.rules.period {
            self.pay_queued(stack);
        }
    }

    fn pay_queued(&mut self, stack: Option<StackId>) {
        let len = std::mem::take(&mut self.queued);
        self.total_queued += len;
        self.pay_waiting(len, stack, ThreadActivity::Queued);
    }

    fn pay_unseen_waits(&mut self) {
        let len = std::mem::take(&mut self.unseen_waits);
        let awake = std::mem::take(&mut self.awake_in_unseen_waits);
        match self.last_short_wait {
            Some(stack) => self.pay_waiting(len, Some(stack), ThreadActivity::Blocked),
            None => self.give_up_on_wait(len, awake),
        }
    }

    /// Books a wait whose stack will never be known, of which the thread spent `awake` in the queue.
    fn give_up_on_wait(&mut self, len: Nanoseconds, awake: Nanoseconds) {
        self.queued += awake;
        self.pay_waiting(len - awake, None, ThreadActivity::UnsampledWait);
    }

    fn pay_waiting(&mut self, len: Nanoseconds, stack: Option<StackId>, activity: ThreadActivity) {
        if self.rules.weighs_waits {
            self.add_span(len, self.periods_in(len).max(1), stack, activity);
        }
    }

    fn add_span(&mut self, len: Nanoseconds, count: u64, stack: Option<StackId>, activity: ThreadActivity) {
        if len > 0 {
            self.spans.push(BookedSpan { start: self.spans_until, len, count, stack, activity });
            self.spans_until += len;
        }
    }

    /// To the nearest.
    fn periods_in(&self, len: Nanoseconds) -> u64 {
        (len + self.rules.period / 2) / self.rules.period
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Id;
    use crate::record::observation::SchedState::{Blocked, Queued, Running};

    fn account(weighing: TickWeighing) -> ThreadAccount {
        ThreadAccount::open(AccountRules { period: 1000, weighing, weighs_waits: true }, Running, 0)
    }

    fn stack(number: usize) -> StackId {
        StackId::from_index(number)
    }

    /// The time of a stack, or of none, in an activity. The spans must follow each other up to `end`.
    fn time_of(account: &ThreadAccount, end: u64, number: Option<usize>, activity: ThreadActivity) -> u64 {
        assert_eq!(
            account.spans.iter().try_fold(0, |at, span| (span.start == at).then_some(at + span.len)),
            Some(end)
        );
        let fits = |span: &&BookedSpan| span.stack == number.map(stack) && span.activity == activity;
        account.spans.iter().filter(fits).map(|span| span.len).sum()
    }

    #[test]
    fn the_samples_that_the_kernel_drops_are_its_time() {
        let mut account = account(TickWeighing::Period);
        (1..=100).for_each(|tick| account.tick(tick * 4000, stack(0), ThreadActivity::Running));
        account.close(400_000);
        let kernel = time_of(&account, 400_000, None, ThreadActivity::InKernel);
        assert_eq!(
            (kernel, time_of(&account, 400_000, Some(0), ThreadActivity::Running)),
            (300_000, 100_000)
        );
    }

    #[test]
    fn short_waits_that_were_not_seen_go_to_a_short_one_and_never_to_a_long_one() {
        let mut account = account(TickWeighing::TimeSinceLast);
        let waits = [(100, None), (100, None), (9000, Some(0)), (100, None), (100, Some(1)), (100, None)];
        let mut time = 0;
        for (len, seen) in waits {
            account.switch(time, Blocked);
            assert!(account.wants_wait(time + 1) && (time == 0 || !account.wants_wait(time - 1)));
            seen.inspect(|&number| account.see_wait(stack(number), 1000));
            time += len;
            account.switch(time, Running);
        }
        account.close(time);
        assert_eq!(
            [0, 1].map(|number| time_of(&account, time, Some(number), ThreadActivity::Blocked)),
            [9000, 500]
        );
    }

    #[test]
    fn time_in_the_queue_goes_where_the_thread_runs() {
        let mut account = account(TickWeighing::TimeSinceLast);
        account.leave(stack(1));
        account.switch(500, Queued);
        account.switch(3500, Running);
        account.tick(4000, stack(0), ThreadActivity::Running);
        account.close(4000);
        let times = [ThreadActivity::Running, ThreadActivity::Queued]
            .map(|activity| time_of(&account, 4000, Some(0), activity));
        assert_eq!(times, [1000, 3000]);
    }

    #[test]
    fn the_queue_after_a_wait_that_was_never_seen_is_not_unsampled() {
        for end_of_queue in [9000, 90_000] {
            let mut account = account(TickWeighing::TimeSinceLast);
            account.switch(0, Blocked);
            account.find_awake(900, 1000);
            account.find_awake(1900, 2000);
            account.switch(end_of_queue, Running);
            let end = end_of_queue + 1000;
            account.tick(end, stack(0), ThreadActivity::Running);
            account.close(end);
            assert_eq!(time_of(&account, end, None, ThreadActivity::UnsampledWait), 1000);
            assert_eq!(time_of(&account, end, Some(0), ThreadActivity::Queued), end_of_queue - 1000);
        }
    }

    #[test]
    fn a_thread_that_ends_before_its_first_sample_keeps_its_time() {
        let mut account = account(TickWeighing::TimeSinceLast);
        account.close(300);
        assert_eq!(time_of(&account, 300, None, ThreadActivity::Unsampled), 300);
    }

    #[test]
    fn a_clock_that_lags_and_catches_up_adds_no_time() {
        let mut account = account(TickWeighing::TimeSinceLast);
        let spent = |running, state| Spent { running, queued: 0, turns: None, since_last_look: 0, state };
        account.spend(1000, spent(0, Running));
        account.spend(2000, spent(2000, Blocked));
        account.see_wait(stack(0), u64::MAX);
        account.spend(9000, spent(0, Running));
        account.close(9000);
        assert_eq!(time_of(&account, 9000, None, ThreadActivity::Unsampled), 2000);
    }
}
