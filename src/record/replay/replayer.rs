//! Takes observations in time order: follows the processes, unwinds the stacks, and keeps each thread's account.

use bstr::ByteSlice;

use super::deep::DeepStacks;
use super::ledger::{AccountRules, ThreadAccount, TickWeighing};
use super::names::{self, NewCode, NewPlace};
use super::samples::{
    Owner, OwnerId, RecordedKey, RecordedMeasures, RecordedSample, RecordedSamples, StackId, ThreadActivity,
};
use crate::error::Result;
use crate::import::Options;
use crate::import::perf::data::batch::{PlaceId, ThreadFacts};
use crate::import::perf::data::file::header::PerfFileHeader;
use crate::import::perf::data::file::record::Task;
use crate::import::perf::data::file::sample::{RawSample, UserRegisters, UserStack};
use crate::import::perf::data::machine::{KERNEL_PATH, Machine, Mappings, Mmap, TaskMapping};
use crate::import::perf::data::replay::{StackBuilder, Unwinder};
use crate::io::lines;
use crate::model::{Facts, Id, Nanoseconds};
use crate::record::observation::{ARCHITECTURE, Capture, Observation, Observed, Occasion, SchedState};
use crate::record::procfs;
use crate::sys::hash::{HashMap, HashSet};
use crate::sys::text;

/// All that a replay has found.
pub struct Replayed {
    pub samples: RecordedSamples,
    /// Of damaged unwinding rules, and of stacks that were cut or have no callers.
    pub warnings: Vec<String>,
    pub counts: ReplayCounts,
}

#[derive(Clone, Copy, Default)]
pub struct ReplayCounts {
    pub lost_records: u64,
    /// How often a thread was seen to come onto a CPU or to leave one.
    pub switches: u64,
    /// How long all threads together are known to have waited for a CPU.
    pub queued: Nanoseconds,
}

pub struct ObservationReplayer {
    builder: StackBuilder,
    /// `None` if samples are counted, and no time is.
    rules: Option<AccountRules>,
    needs: Facts,
    deep_stacks: DeepStacks,
    accounts: HashMap<Task, ThreadAccount>,
    /// For each process, an index into the samples' command lines.
    command_lines: HashMap<i32, usize>,
    /// The owner of each thread's samples, until a name or a command line changes.
    owners_of_threads: HashMap<i32, OwnerId>,
    owner_ids: HashMap<Owner, OwnerId>,
    samples: RecordedSamples,
    counts: ReplayCounts,
    /// What has been passed on for naming, and what is still to be.
    told_libraries: usize,
    told_places: HashSet<PlaceId>,
    new_places: Vec<NewPlace>,
}

impl ObservationReplayer {
    /// It keeps the facts in `needs`.
    pub fn new(measures: &RecordedMeasures, weighing: TickWeighing, needs: Facts, options: &Options) -> Self {
        let mut machine = Machine::new(&PerfFileHeader::default(), false);
        map_kernel(&mut machine);
        let unwinder = ARCHITECTURE.map(|architecture| Unwinder::new(architecture, names::search(options)));
        let rules = match *measures {
            RecordedMeasures::Cpu(_, period) => Some(AccountRules { period, weighing, weighs_waits: false }),
            RecordedMeasures::Wall(period) => Some(AccountRules { period, weighing, weighs_waits: true }),
            RecordedMeasures::Events(_) | RecordedMeasures::Pauses => None,
        };
        Self {
            builder: StackBuilder::new(machine, unwinder),
            rules,
            needs,
            deep_stacks: DeepStacks::default(),
            accounts: HashMap::default(),
            command_lines: HashMap::default(),
            owners_of_threads: HashMap::default(),
            owner_ids: HashMap::default(),
            samples: RecordedSamples::new(needs.has(Facts::ORDER)),
            counts: ReplayCounts::default(),
            told_libraries: 0,
            told_places: HashSet::default(),
            new_places: Vec::new(),
        }
    }

    pub fn take(&mut self, Observation { time, task, what }: Observation) -> Result<()> {
        match what {
            Observed::Switched(state) => {
                self.counts.switches += 1;
                self.update(task, |account| account.switch(time, state));
            }
            Observed::FoundAwake { since } => self.update(task, |account| account.find_awake(since, time)),
            Observed::Spent(spent) => self.update(task, |account| account.spend(time, spent)),
            Observed::Stack(occasion, capture) => self.take_stack(task, time, occasion, &capture),
            Observed::ForkedFrom(parent) => {
                self.open(task, SchedState::Queued, time);
                self.builder.machine.tasks.fork(task, parent, Mappings::Inherited);
                self.command_lines.extend(self.command_lines.get(&parent.pid).map(|&line| (task.pid, line)));
            }
            Observed::Found(state) => {
                self.open(task, state, time);
                if self.builder.machine.tasks.thread(task).pid != task.pid {
                    // An earlier thread has had this id.
                    self.builder.machine.tasks.fork(task, Task { tid: task.pid, ..task }, Mappings::Listed);
                }
                self.builder.machine.tasks.revive(task);
            }
            Observed::Executed => self.execute(task, time),
            Observed::Exited => {
                self.close(task, time);
                self.builder.machine.tasks.exit(task.tid);
            }
            Observed::Named(name) => {
                self.builder.machine.tasks.rename(task, &name);
                self.owners_of_threads.remove(&task.tid);
            }
            Observed::CommandLine(line) => self.set_command_line(task.pid, line),
            Observed::Mapped(code) => {
                let machine = &mut self.builder.machine;
                let mapping =
                    TaskMapping { library: machine.library_id(code.library), bias: code.bias, is_code: true };
                machine.tasks.map(task, code.start, code.len, mapping)?;
            }
            Observed::Lost(count) => self.counts.lost_records += count,
        }
        Ok(())
    }

    /// What has come up for naming since the last call.
    pub fn new_code(&mut self) -> NewCode {
        let libraries = self.builder.machine.libraries[self.told_libraries..].to_vec();
        self.told_libraries += libraries.len();
        NewCode { libraries, places: std::mem::take(&mut self.new_places) }
    }

    /// Ends the threads that were still there at `end`.
    pub fn finish(mut self, end: Nanoseconds) -> Replayed {
        let mut tasks = Vec::from_iter(self.accounts.keys().copied());
        tasks.sort_by_key(|task| task.tid);
        tasks.into_iter().for_each(|task| self.close(task, end));
        Replayed { warnings: self.builder.warnings(0), samples: self.samples, counts: self.counts }
    }

    fn open(&mut self, task: Task, state: SchedState, time: Nanoseconds) {
        self.close(task, time);
        self.accounts.extend(self.rules.map(|rules| (task, ThreadAccount::open(rules, state, time))));
    }

    fn close(&mut self, task: Task, time: Nanoseconds) {
        self.update(task, |account| account.close(time));
        self.counts.queued += self.accounts.remove(&task).map_or(0, |account| account.total_queued);
        self.deep_stacks.forget(task.tid);
        self.owners_of_threads.remove(&task.tid);
    }

    fn execute(&mut self, task: Task, time: Nanoseconds) {
        // A thread that execs takes the id of the process, whose first thread has exited by then. Nothing tells of
        // the end of its own id.
        if !self.accounts.contains_key(&task) {
            let others = Vec::from_iter(self.accounts.keys().copied().filter(|other| other.pid == task.pid));
            others.into_iter().for_each(|other| self.close(other, time));
            self.open(task, SchedState::Running, time);
        }
        self.builder.machine.tasks.revive(task);
        self.command_lines.remove(&task.pid);
        self.set_command_line(task.pid, Vec::new());
    }

    /// The first that is read after an exec holds for all samples since the exec.
    fn set_command_line(&mut self, pid: i32, line: Vec<u8>) {
        let lines = &mut self.samples.command_lines;
        match self.command_lines.get(&pid) {
            _ if !self.needs.has(Facts::LABELS) => {}
            Some(&known) if lines[known].is_empty() => lines[known] = line,
            _ => {
                self.command_lines.insert(pid, lines.len());
                lines.push(line);
                self.owners_of_threads.clear();
            }
        }
    }

    fn take_stack(&mut self, task: Task, time: Nanoseconds, occasion: Occasion, capture: &Capture) {
        if let Occasion::Wait { since, .. } = occasion
            && !self.accounts.get(&task).is_some_and(|account| account.wants_wait(since))
        {
            return;
        }
        let stack = self.unwind(task, time, capture);
        let running = if capture.hides_kernel { ThreadActivity::InKernel } else { ThreadActivity::Running };
        let (activity, weight) = match (occasion, self.rules) {
            (Occasion::Wait { gap, .. }, _) => {
                return self.update(task, |account| account.see_wait(stack, gap));
            }
            (Occasion::SwitchOut, _) => return self.update(task, |account| account.leave(stack)),
            (Occasion::Tick, _) if self.accounts.contains_key(&task) => {
                return self.update(task, |account| account.tick(time, stack, running));
            }
            // A thread is still sampled for a moment after its exit.
            (Occasion::Tick, rules) => (running, rules.map_or(0, |rules| rules.period)),
            (Occasion::Event { index, period }, _) => (ThreadActivity::Event(index), period),
            (Occasion::Pause(SchedState::Blocked), _) => (ThreadActivity::Blocked, 1),
            (Occasion::Pause(_), _) => (ThreadActivity::Running, 1),
        };
        let key = RecordedKey { owner: self.owner(task), stack: Some(stack), activity };
        self.samples.add(RecordedSample { key, time, weight, count: 1 });
    }

    /// Changes a thread's account, if it has one, and takes the spans that this completes.
    #[inline]
    fn update(&mut self, task: Task, change: impl FnOnce(&mut ThreadAccount)) {
        let Some(account) = self.accounts.get_mut(&task) else { return };
        change(account);
        for span in std::mem::take(&mut account.spans) {
            let key = RecordedKey { owner: self.owner(task), stack: span.stack, activity: span.activity };
            self.samples.add(RecordedSample { key, time: span.start, weight: span.len, count: span.count });
        }
    }

    fn owner(&mut self, task: Task) -> OwnerId {
        *self.owners_of_threads.entry(task.tid).or_insert_with(|| {
            let name = self.builder.machine.tasks.thread(task).name.as_deref();
            let thread = ThreadFacts::new(task, name, self.needs);
            let owner = Owner { thread, command_line: self.command_lines.get(&task.pid).copied() };
            *self.owner_ids.entry(owner).or_insert_with_key(|owner| {
                self.samples.owners.push(owner.clone());
                OwnerId::from_index(self.samples.owners.len() - 1)
            })
        })
    }

    fn unwind(&mut self, task: Task, time: Nanoseconds, capture: &Capture) -> StackId {
        let Capture { is_32_bit, register_mask: mask, .. } = *capture;
        let has_copy = mask != 0;
        let sample = RawSample {
            ip: 0,
            task,
            time: None,
            cpu: None,
            period: 0,
            counters: Vec::new(),
            chain: Some(&capture.chain),
            registers: has_copy.then_some(UserRegisters { is_32_bit, mask, values: &capture.registers }),
            stack: has_copy.then_some(UserStack { bytes: &capture.copy, capacity: capture.copy_limit }),
        };
        let space = self.builder.machine.tasks.thread(task).space.clone();
        self.builder.build(&space.borrow(), &sample, None);
        self.deep_stacks.complete(&mut self.builder, &space.borrow(), sample, time);
        if self.builder.stack.is_empty() {
            self.builder.stack.push(self.builder.machine.unknown_callers());
        }
        let known = self.samples.stacks.len();
        let stack = self.samples.stacks.intern(&self.builder.stack);
        for &id in self.samples.stacks.get(stack).iter().filter(|_| stack.index() == known) {
            if self.told_places.insert(id) {
                let function_start = self.builder.function_start(id);
                self.new_places.push(NewPlace {
                    id,
                    place: *self.builder.machine.places.get(id),
                    function_start,
                });
            }
        }
        stack
    }
}

/// Tells the machine where the running kernel and its modules lie.
fn map_kernel(machine: &mut Machine) {
    let mut map = |path: &[u8], start, len| {
        let task = Task { pid: -1, tid: 0 };
        let mmap = Mmap {
            task,
            start,
            len,
            offset: 0,
            inode: None,
            build_id: None,
            is_executable: true,
            has_huge_pages: false,
            path,
        };
        machine.map_in_kernel(&PerfFileHeader::default(), &mmap);
    };
    map(KERNEL_PATH, 1 << 63, u64::MAX);
    // A line reads `NAME SIZE USES USERS STATE ADDRESS`. The address is 0 where it is hidden.
    for line in lines(&procfs::read("/proc/modules").unwrap_or_default()) {
        let [name, len, _, _, _, start, ..] = Vec::from_iter(line.split_str(" "))[..] else { continue };
        let start = start.strip_prefix(b"0x").and_then(|digits| text::number(digits, 16));
        if let (Some(start @ 1..), Some(len)) = (start, text::number(len, 10)) {
            map(&[b"[", name, b"]"].concat(), start, len);
        }
    }
}
