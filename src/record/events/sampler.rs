//! Opens the events of a recording, and turns their records into observations in time order.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use super::kinds::{self, CountedEvent, SampleContent, Sight};
use super::stream::{EventStream, Rings, online_cpus};
use super::waits::WaitWatcher;
use crate::import::perf::data::file::event::Event;
use crate::import::perf::data::file::record::{self, Fork, Record, Task};
use crate::import::perf::data::file::sample::RawSample;
use crate::import::perf::data::machine::Mmap;
use crate::io::lines;
use crate::model::Nanoseconds;
use crate::record::observation::{Capture, Observation, Observed, Occasion, Sampler, SchedState, now};
use crate::record::plan::{CallGraph, MAX_STACK_COPY, RecordPlan};
use crate::record::processes::ProcessFiles;
use crate::record::procfs::{self, ProcStat};
use crate::record::target::HeldTarget;
use crate::sys::hash::HashSet;

/// The rings for samples that are asked for at first: room for 64 of the largest on each CPU, but no more than
/// this for all CPUs together. Rings are halved until the kernel grants them.
const RING_LEN: usize = 4 << 20;
const ALL_RINGS_LEN: usize = 128 << 20;
const MIN_RING_LEN: usize = 64 << 10;

/// Less stack is copied where a ring would otherwise hold fewer samples.
const MIN_SAMPLES_IN_RING: usize = 8;

/// A record is in its ring within this time, so none that is older can still come.
const REORDERING_TIME: Nanoseconds = 3_000_000;

/// Threads may start while others are attached to. They are looked for this many times.
const ATTACH_ROUNDS: usize = 8;

/// A flag of a `SWITCH` record: the thread leaves its CPU, and with the second, could have run on.
const MISC_SWITCH_OUT: u16 = 1 << 13;
const MISC_PREEMPTED: u16 = 1 << 14;

/// What a stream is for.
#[derive(Clone, Copy, PartialEq)]
enum StreamRole {
    /// It wakes us at each record, so that files are opened while their process lives.
    Changes,
    Clock,
    /// The event at this position among the plan's.
    Counted(u8),
    /// Nothing is lost when its rings overflow: the waits are then looked at.
    Switches,
}

pub struct EventSampler {
    streams: Vec<(StreamRole, EventStream)>,
    files: ProcessFiles,
    /// `None` unless waits are weighed.
    waits: Option<WaitWatcher>,
    samples_switches: bool,
    /// The processes that have begun an exec, and whose arguments are not yet in place.
    without_command_line: HashSet<i32>,
    /// What is not old enough to be known to be in order.
    held: Vec<Observation>,
    last_release: Nanoseconds,
    /// How many threads of the target's descendants we were not allowed to attach to.
    pub refused_threads: usize,
}

impl EventSampler {
    /// With no `events`, it samples time.
    pub fn attach(
        target: &HeldTarget,
        plan: &RecordPlan,
        events: &[CountedEvent],
        sight: Sight,
        files: ProcessFiles,
    ) -> io::Result<Self> {
        let samples_switches = plan.wall && sight == Sight::WithKernel;
        let mut roles = vec![StreamRole::Changes];
        roles.extend((0..events.len() as u8).map(StreamRole::Counted));
        roles.extend(events.is_empty().then_some(StreamRole::Clock));
        // These are read last, so that the sample of a switch is never read later than the switch.
        roles.extend(samples_switches.then_some(StreamRole::Switches));

        let (ring_len, rings) = map_rings(&roles, plan.buffer_len)?;
        let copy_limit = match plan.call_graph {
            CallGraph::Dwarf(Some(len)) => len,
            _ => MAX_STACK_COPY.min(ring_len / MIN_SAMPLES_IN_RING),
        };
        let stack_copy = (plan.call_graph != CallGraph::FramePointers).then_some(copy_limit);
        let sampling = SampleContent { sight, stack_copy };
        let attributes = |role| match role {
            StreamRole::Changes => kinds::changes(),
            StreamRole::Clock => sampling.clock(plan.period()),
            StreamRole::Counted(index) => events[usize::from(index)].attributes(plan.frequency, sampling),
            StreamRole::Switches => sampling.switches(),
        };
        let streams = roles
            .into_iter()
            .zip(rings)
            .map(|(role, rings)| (role, EventStream::new(attributes(role), rings)));
        let mut sampler = Self {
            streams: streams.collect(),
            files,
            waits: plan.wall.then(|| WaitWatcher::new(plan.period(), copy_limit, samples_switches)),
            samples_switches,
            without_command_line: HashSet::default(),
            held: Vec::new(),
            last_release: 0,
            refused_threads: 0,
        };
        match target.mark() {
            Some(_) => sampler.attach_thread(target.pids[0], true)?,
            None => sampler.attach_running(&target.pids)?,
        }
        Ok(sampler)
    }

    /// Whether we were not allowed to see where some thread waited.
    pub fn lacks_waits(&self) -> bool {
        self.waits.as_ref().is_some_and(|waits| waits.was_refused)
    }

    fn attach_thread(&mut self, tid: i32, waits_for_exec: bool) -> io::Result<()> {
        self.streams.iter_mut().try_for_each(|(_, stream)| stream.attach(tid, waits_for_exec))
    }

    fn attach_running(&mut self, pids: &[i32]) -> io::Result<()> {
        let mut known = HashSet::default();
        for _ in 0..ATTACH_ROUNDS {
            let mut tasks = procfs::tasks_below(pids);
            // A thread whose start the kernel has told of has inherited the events.
            self.drain();
            let forked = self.held.iter().filter(|seen| matches!(seen.what, Observed::ForkedFrom(_)));
            known.extend(forked.map(|seen| seen.task));
            tasks.retain(|task| !known.contains(task));
            if tasks.is_empty() {
                break;
            }
            let mut described = HashSet::from_iter(known.iter().map(|task| task.pid));
            for task in tasks {
                known.insert(task);
                let time = now();
                match self.attach_thread(task.tid, false) {
                    Ok(()) => _ = self.describe(task, time, &mut described),
                    Err(error) if error.raw_os_error() == Some(libc::ESRCH) => {}
                    Err(error)
                        if error.kind() == io::ErrorKind::PermissionDenied && !pids.contains(&task.pid) =>
                    {
                        self.refused_threads += 1
                    }
                    Err(error) => return Err(error),
                }
                self.drain();
            }
        }
        Ok(())
    }

    /// Tells what the kernel would have told, had we been there since the thread's start.
    fn describe(
        &mut self,
        task: Task,
        time: Nanoseconds,
        described_processes: &mut HashSet<i32>,
    ) -> Option<()> {
        let stat = ProcStat::of_thread(task)?;
        let state = if stat.state == b'R' { SchedState::Running } else { SchedState::Blocked };
        let mut told = vec![Observed::Found(state), Observed::Named(stat.name)];
        if described_processes.insert(task.pid) {
            told.extend(procfs::command_line(task.tid).map(Observed::CommandLine));
            let maps = procfs::read(&format!("/proc/{}/maps", task.tid)).unwrap_or_default();
            let code = lines(&maps).filter_map(|line| procfs::parse_mapping(task, line));
            told.extend(code.filter(|mmap| mmap.is_executable).map(|mmap| self.files.observe(&mmap, now())));
        }
        self.hold(told.into_iter().map(|what| Observation { time, task, what }).collect());
        Some(())
    }

    fn hold(&mut self, mut new: Vec<Observation>) {
        if let Some(waits) = &mut self.waits {
            new.sort_by_key(|seen| seen.time);
            waits.follow(&new);
        }
        self.held.append(&mut new);
    }

    /// Empties the rings.
    fn drain(&mut self) {
        let mut new = Vec::new();
        for (role, stream) in &mut self.streams {
            stream.drain(|layout, record| _ = decode(*role, layout, record, &mut self.files, &mut new));
        }
        let executed = new.iter().filter(|seen| matches!(seen.what, Observed::Executed));
        self.without_command_line.extend(executed.map(|seen| seen.task.pid));
        self.without_command_line.retain(|&pid| {
            let task = Task { pid, tid: pid };
            let Some(line) = procfs::command_line(pid) else { return ProcStat::of_thread(task).is_some() };
            new.push(Observation { time: now(), task, what: Observed::CommandLine(line) });
            false
        });
        self.hold(new);
    }

    /// Passes on what happened up to `time`.
    fn release(&mut self, time: Nanoseconds, seen: &mut Vec<Observation>) {
        self.held.sort_by_key(|seen| seen.time);
        seen.extend(self.held.drain(..self.held.partition_point(|seen| seen.time <= time)));
        self.last_release = time;
    }
}

impl Sampler for EventSampler {
    fn observe(&mut self, seen: &mut Vec<Observation>) {
        let settled = now().saturating_sub(REORDERING_TIME);
        self.drain();
        if let Some(waits) = &mut self.waits {
            waits.look_if_due(&mut self.held);
            let wanted = waits.wants_switch_samples();
            if std::mem::replace(&mut self.samples_switches, wanted) != wanted {
                let switches = self.streams.iter().filter(|(role, _)| *role == StreamRole::Switches);
                switches.for_each(|(_, stream)| stream.set_enabled(wanted));
            }
        }
        if settled > self.last_release + REORDERING_TIME {
            self.release(settled, seen);
        }
    }

    fn time_to_spare(&self) -> Option<Duration> {
        let until_tick = |waits: &WaitWatcher| Duration::from_nanos(waits.next_tick().saturating_sub(now()));
        Some(self.waits.as_ref().map_or(Duration::MAX, until_tick))
    }

    fn alarms(&self) -> Vec<BorrowedFd<'_>> {
        self.streams.iter().flat_map(|(_, stream)| stream.rings()).map(|ring| ring.owner.as_fd()).collect()
    }

    fn finish(&mut self, seen: &mut Vec<Observation>) {
        self.drain();
        if let Some(waits) = &mut self.waits {
            waits.look(&mut self.held);
        }
        self.release(Nanoseconds::MAX, seen);
        self.streams.clear();
    }
}

/// Maps the rings of each role, and gives the size of those for samples.
fn map_rings(roles: &[StreamRole], wanted_len: Option<usize>) -> io::Result<(usize, Vec<Rings>)> {
    let cpus = online_cpus();
    let page_len = rustix::param::page_size();
    let share = ALL_RINGS_LEN / cpus.len().max(1).next_power_of_two();
    let mut len = wanted_len.unwrap_or(RING_LEN.min(share)).max(MIN_RING_LEN).next_power_of_two();
    loop {
        let map = |role: &StreamRole| match role {
            StreamRole::Changes => Rings::map(&cpus, (len / 16).max(MIN_RING_LEN / 2).max(page_len), 1),
            _ => Rings::map(&cpus, len, len / 4),
        };
        match roles.iter().map(map).collect::<io::Result<_>>() {
            Err(error)
                if len > MIN_RING_LEN && matches!(error.raw_os_error(), Some(libc::EPERM | libc::ENOMEM)) =>
            {
                len /= 2
            }
            mapped => return mapped.map(|rings| (len, rings)),
        }
    }
}

/// Adds what a record tells to `seen`.
fn decode(
    role: StreamRole,
    layout: &Event,
    record: &Record,
    files: &mut ProcessFiles,
    seen: &mut Vec<Observation>,
) -> Option<()> {
    let time = layout.time(record)?;
    let mut tell = |task, what| seen.push(Observation { time, task, what });
    let mut fields = record.fields();
    match record.kind {
        record::SAMPLE => {
            let sample = RawSample::parse(layout, record)?;
            let occasion = match role {
                StreamRole::Counted(index) => Occasion::Event { index, period: sample.period },
                StreamRole::Switches => Occasion::SwitchOut,
                StreamRole::Clock | StreamRole::Changes => Occasion::Tick,
            };
            tell(sample.task, Observed::Stack(occasion, Box::new(capture(&sample))));
        }
        record::SWITCH => {
            let state = match record.misc & (MISC_SWITCH_OUT | MISC_PREEMPTED) {
                0 => SchedState::Running,
                MISC_SWITCH_OUT => SchedState::Blocked,
                _ => SchedState::Queued,
            };
            tell(layout.task(record)?, Observed::Switched(state));
        }
        record::MMAP2 => {
            let mmap = Mmap::parse(record)?;
            tell(mmap.task, files.observe(&mmap, time));
        }
        record::COMM => {
            let task = Task::read(&mut fields)?;
            if record.misc & record::MISC_EXEC != 0 {
                files.forget(task.pid);
                tell(task, Observed::Executed);
            }
            tell(task, Observed::Named(fields.last_string().to_vec()));
        }
        record::FORK => {
            let Fork { child, parent } = Fork::read(&mut fields)?;
            files.forget(child.tid);
            tell(child, Observed::ForkedFrom(parent));
        }
        record::EXIT => tell(Fork::read(&mut fields)?.child, Observed::Exited),
        record::LOST if role != StreamRole::Switches => {
            let _event_id = fields.u64()?;
            tell(layout.task(record)?, Observed::Lost(fields.u64()?));
        }
        _ => {}
    }
    Some(())
}

/// Copies a sample out of its ring, without the room that its stack has left empty.
fn capture(sample: &RawSample) -> Capture {
    let mut capture = Capture { chain: sample.chain.unwrap_or_default().to_vec(), ..Capture::default() };
    if let (Some(registers), Some(stack)) = (sample.registers, sample.stack) {
        capture.is_32_bit = registers.is_32_bit;
        capture.register_mask = registers.mask;
        capture.registers = registers.values.to_vec();
        capture.copy = stack.bytes.to_vec();
        capture.copy_limit = stack.capacity;
    }
    capture
}
