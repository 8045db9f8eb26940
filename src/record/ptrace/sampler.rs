//! Decides which threads to look at, and tells what it and the stoppers find.

use std::collections::VecDeque;
use std::time::Duration;

use super::discovery::Discovery;
use super::process::WatchedProcess;
use super::stopper::{StopJob, StopNews, Stoppers, TakenStack};
use super::thread::{Clocks, ThreadFiles, WatchedThread};
use crate::error::Error;
use crate::import::perf::data::file::record::Task;
use crate::model::Nanoseconds;
use crate::record::blocked::{CallFile, StoppedAt, Whereabouts};
use crate::record::observation::{Capture, Observation, Observed, Occasion, Sampler, SchedState, now};
use crate::record::processes::ProcessFiles;
use crate::record::procfs::{self, ProcStat, ProcStatus};
use crate::record::schedule::{Pauses, Ticks};
use crate::record::signals::GRACE_PERIOD;
use crate::record::target::HeldTarget;
use crate::sys::hash::HashMap;
use crate::sys::linux::ptrace;

/// A thread that has not run for this long is idle. At each tick only a few of those are looked at, in turn.
const IDLE_AFTER: Nanoseconds = 50_000_000;
const IDLE_LOOKS_PER_TICK: usize = 8;

/// A thread that has not stopped after this long is looked at again. It may have ended, or be in a wait that nothing
/// interrupts, as for a disk or after `vfork`.
const SLOW_STOP: Nanoseconds = 20_000_000;

/// How soon a pause looks again for the stacks that it still lacks.
const PAUSE_RETRY: Duration = Duration::from_micros(200);

/// When stacks are taken.
pub enum Cadence {
    Steady { period: Nanoseconds, ticks: Ticks, weighs_waits: bool },
    Pauses(Pauses),
}

pub struct PtraceSampler {
    pub cadence: Cadence,
    copy_limit: usize,
    files: ProcessFiles,
    discovery: Discovery,
    stoppers: Stoppers,
    /// By their ids.
    processes: HashMap<i32, WatchedProcess>,
    threads: HashMap<i32, WatchedThread>,
    /// Each thread is in one of these two. The next idle one to be looked at comes first.
    active: Vec<i32>,
    idle: VecDeque<i32>,
    /// The processes to begin with, until they have been listed.
    roots: Vec<i32>,
    is_command: bool,
    last_search: Nanoseconds,
    /// What is to be passed on.
    seen: Vec<Observation>,
    /// The programs that ran without their privileges because of us.
    pub stripped_programs: Vec<Vec<u8>>,
}

/// Why we may not trace the target, if we may not.
pub fn refusal(target: &HeldTarget) -> Option<Error> {
    let is_allowed = |&pid: &i32| {
        let thread = procfs::threads(pid).next().map(|thread| Task { pid, tid: thread.id });
        thread.is_none_or(|task| CallFile::open(task).is_readable()) && tracer_of(pid).is_none()
    };
    let refused = target.pids.iter().find(|pid| !ptrace::is_available() || !is_allowed(pid))?;
    Some(Error::new(format!("we may not trace {}: ptrace was refused", target.name)).hint(remedy(*refused)))
}

fn tracer_of(pid: i32) -> Option<i32> {
    ProcStatus::of(pid)?.id("TracerPid").filter(|&tracer| tracer != 0)
}

/// What would let a process be traced.
pub fn remedy(pid: i32) -> String {
    if let Some(tracer) = tracer_of(pid) {
        return format!("process {tracer} is tracing it already, and only one can");
    }
    match procfs::kernel_setting("yama/ptrace_scope") {
        Some(1) => "kernel.yama.ptrace_scope is 1: give the program as a command after --, or use sudo",
        Some(2) => "kernel.yama.ptrace_scope is 2, so only root may attach: use sudo",
        Some(3) => "kernel.yama.ptrace_scope is 3, so nothing may attach until the next boot",
        _ => "run as the process's owner or with sudo; a container needs the capability SYS_PTRACE",
    }
    .to_owned()
}

impl PtraceSampler {
    /// Nothing is touched before the first call of `observe`.
    pub fn new(target: &HeldTarget, cadence: Cadence, copy_limit: usize, files: ProcessFiles) -> Self {
        let (processes, threads, active, idle, seen, stripped_programs) = Default::default();
        Self {
            cadence,
            copy_limit,
            files,
            discovery: Discovery::new(target.mark()),
            stoppers: Stoppers::new(),
            processes,
            threads,
            active,
            idle,
            roots: target.pids.clone(),
            is_command: target.mark().is_some(),
            last_search: now(),
            seen,
            stripped_programs,
        }
    }

    fn find_new_threads(&mut self) {
        let roots = std::mem::take(&mut self.roots);
        let were_running = !roots.is_empty() && !self.is_command;
        let found = if roots.is_empty() {
            self.discovery.search(&self.processes)
        } else {
            procfs::tasks_below(&roots)
        };
        for task in found {
            match self.threads.get_mut(&task.tid) {
                // Another thread may have named it while it was idle.
                Some(known) => known.tell_name(now(), &mut self.seen),
                None => _ = self.add(task, were_running),
            }
        }
        self.last_search = now();
    }

    /// What a thread did before the recording does not count.
    fn add(&mut self, task: Task, was_running: bool) -> Option<()> {
        let files = ThreadFiles::open(task);
        let (clocks, stat) = (files.clocks()?, ProcStat::of_thread(task)?);
        let (counted, before) =
            if was_running { (0, clocks) } else { (clocks.running + clocks.queued, Clocks::default()) };
        let time = now().saturating_sub(counted).max(self.last_search);
        let is_new_fork = stat.is_fork && !self.processes.contains_key(&task.pid) && task.tid == task.pid;
        let what = match self.processes.get(&stat.parent).filter(|_| is_new_fork && !was_running) {
            Some(parent) => {
                self.processes.insert(task.pid, parent.fork());
                Observed::ForkedFrom(Task { pid: stat.parent, tid: stat.parent })
            }
            None => Observed::Found(SchedState::Running),
        };
        self.seen.push(Observation { time, task, what });
        let mut thread = WatchedThread::new(files, before, now());
        thread.tell_name(time, &mut self.seen);
        self.threads.insert(task.tid, thread);
        self.active.push(task.tid);
        self.processes.entry(task.pid).or_default().thread_count += 1;
        if task.tid == task.pid {
            self.files.expect_map(task);
        }
        Some(())
    }

    fn remove(&mut self, tid: i32) -> Option<()> {
        let thread = self.threads.remove(&tid)?;
        let task = thread.files.task;
        thread.tell_exit(now(), &mut self.seen);
        let process = self.processes.get_mut(&task.pid)?;
        process.thread_count -= 1;
        if process.thread_count == 0 {
            self.processes.remove(&task.pid);
            self.files.forget(task.pid);
        }
        Some(())
    }

    /// Looks at the active threads, and at so many of the idle ones.
    fn look_around(&mut self, idle_looks: usize) {
        let mut due = std::mem::take(&mut self.active);
        due.extend(self.idle.drain(..idle_looks.min(self.idle.len())));
        for tid in due {
            if self.look(tid).is_none() {
                self.remove(tid);
            }
            let Some(thread) = self.threads.get(&tid) else { continue };
            let is_quiet = thread.state == SchedState::Blocked
                && thread.stop_asked.is_none()
                && thread.pauses.is_empty();
            if is_quiet && now() > thread.last_active + IDLE_AFTER {
                self.idle.push_back(tid);
            } else {
                self.active.push(tid);
            }
        }
    }

    /// `None` if the thread has gone.
    fn look(&mut self, tid: i32) -> Option<()> {
        let thread = self.threads.get_mut(&tid)?;
        let is_steady = matches!(self.cadence, Cadence::Steady { .. });
        if !is_steady && thread.pauses.is_empty() {
            return Some(());
        }
        let clocks = thread.files.clocks()?;
        thread.latest_clocks = clocks;
        let has_not_run = thread.state == SchedState::Blocked && clocks == thread.clocks;
        let is_stopping = thread.stop_asked.is_some_and(|asked| now() < asked + SLOW_STOP);
        if is_steady && has_not_run || is_stopping {
            thread.last_unchanged = now();
            return Some(());
        }
        match (thread.files.call.whereabouts(), thread.stack_in_call.clone()) {
            (Whereabouts::Gone, _) => return None,
            (Whereabouts::Blocked(place), _) => self.take_blocked(tid, place, clocks)?,
            (Whereabouts::Runnable, Some(capture)) => {
                self.tell(tid, now(), clocks, SchedState::Running, Some(capture))
            }
            (Whereabouts::Runnable, None) if thread.stop_asked.is_some() => {}
            (Whereabouts::Runnable, None) => {
                let process = self.processes.get_mut(&thread.files.task.pid)?;
                // The process may be gone by the time that its sample is back.
                process.catch_up(thread.files.task, None, &mut self.files, &mut self.seen);
                let job = StopJob {
                    thread: thread.files.clone(),
                    code: process.code.clone(),
                    copy_limit: self.copy_limit,
                };
                thread.stop_asked = self.stoppers.start(job).then(now);
            }
        }
        Some(())
    }

    fn take_blocked(&mut self, tid: i32, place: Option<StoppedAt>, before: Clocks) -> Option<()> {
        let thread = self.threads.get_mut(&tid)?;
        // While a stopper has it, it may only be stopped.
        thread.waits.extend(place.filter(|_| thread.stack_in_call.is_none() && thread.stop_asked.is_none()));
        let files = thread.files.clone();
        let process = self.processes.get_mut(&files.task.pid)?;
        let address = place.map(|place| place.program_counter);
        let is_wanted = !matches!(self.cadence, Cadence::Steady { weighs_waits: false, .. });
        let capture =
            is_wanted.then(|| place.map(|place| place.capture(tid, self.copy_limit)).unwrap_or_default());
        let (time, clocks) = (now(), files.clocks()?);
        // If it has run meanwhile, the copy may be torn.
        if clocks.turns == before.turns {
            if is_wanted {
                process.catch_up(files.task, address, &mut self.files, &mut self.seen);
            }
            self.tell(tid, time, clocks, SchedState::Blocked, capture.map(Box::new));
        }
        Some(())
    }

    fn take_news(&mut self) {
        while let Some((tid, news)) = self.stoppers.news() {
            let Some(thread) = self.threads.get_mut(&tid) else { continue };
            thread.stop_asked.take_if(|_| !matches!(news, StopNews::TransferEnded));
            thread.stack_in_call = None;
            match news {
                StopNews::Taken(taken) => _ = self.take_stopped(tid, *taken),
                StopNews::Refused => {
                    let Some(clocks) = thread.files.clocks() else { continue };
                    let capture = (!thread.pauses.is_empty()).then(Box::default);
                    self.tell(tid, now(), clocks, SchedState::Running, capture);
                }
                StopNews::LostPrivileges => {
                    self.stripped_programs.extend(ProcStat::of_process(tid).map(|stat| stat.name))
                }
                StopNews::Missed | StopNews::TransferEnded => {}
            }
        }
    }

    fn take_stopped(&mut self, tid: i32, taken: TakenStack) -> Option<()> {
        let thread = self.threads.get_mut(&tid)?;
        let process = self.processes.get_mut(&thread.files.task.pid)?;
        if process.code.get(taken.place.program_counter).is_none() {
            process.catch_up(
                thread.files.task,
                Some(taken.place.program_counter),
                &mut self.files,
                &mut self.seen,
            );
        }
        thread.stack_in_call = taken.is_in_transfer.then(|| Box::new(taken.capture.clone()));
        // A thread that has been woken stops on its way out of its wait, which is not where its CPU time went.
        let was_waking = taken.was_off_cpu && thread.waits.contains(&taken.place);
        let is_wanted = !thread.pauses.is_empty() || !taken.was_blocking && !was_waking;
        self.tell(
            tid,
            taken.time,
            taken.clocks,
            SchedState::Running,
            is_wanted.then(|| Box::new(taken.capture)),
        );
        Some(())
    }

    /// Tells where a thread is, and how it has spent its time.
    fn tell(
        &mut self,
        tid: i32,
        time: Nanoseconds,
        clocks: Clocks,
        state: SchedState,
        capture: Option<Box<Capture>>,
    ) {
        let Some(thread) = self.threads.get_mut(&tid) else { return };
        let task = thread.files.task;
        let occasions = match (&self.cadence, state) {
            (Cadence::Pauses(_), _) => {
                Vec::from_iter(thread.pauses.drain(..).map(|time| (time, Occasion::Pause(state))))
            }
            (Cadence::Steady { .. }, SchedState::Blocked) => {
                vec![(time, Occasion::Wait { since: time, gap: u64::MAX })]
            }
            (Cadence::Steady { .. }, _) => vec![(time, Occasion::Tick)],
        };
        thread.tell_clocks(clocks, state, time, &mut self.seen);
        thread.tell_name(time, &mut self.seen);
        let captures = capture.into_iter().flat_map(|capture| std::iter::repeat_n(capture, occasions.len()));
        for (&(time, occasion), capture) in occasions.iter().zip(captures) {
            self.seen.push(Observation { time, task, what: Observed::Stack(occasion, capture) });
        }
    }

    fn lacks_stacks_of_a_pause(&self) -> bool {
        self.active.iter().filter_map(|tid| self.threads.get(tid)).any(|thread| !thread.pauses.is_empty())
    }
}

impl Sampler for PtraceSampler {
    fn observe(&mut self, seen: &mut Vec<Observation>) {
        self.take_news();
        let is_due = match &mut self.cadence {
            Cadence::Steady { period, ticks, .. } => ticks.take(*period),
            Cadence::Pauses(pauses) => pauses.is_due(),
        };
        if is_due {
            self.find_new_threads();
        }
        match &mut self.cadence {
            Cadence::Steady { .. } if is_due => self.look_around(IDLE_LOOKS_PER_TICK),
            Cadence::Steady { .. } => {}
            Cadence::Pauses(pauses) if is_due => {
                let time = pauses.take();
                self.threads.values_mut().for_each(|thread| thread.pauses.push(time));
                self.look_around(usize::MAX);
            }
            Cadence::Pauses(_) => self.look_around(0),
        }
        seen.append(&mut self.seen);
    }

    fn time_to_spare(&self) -> Option<Duration> {
        let until = |time: Nanoseconds| Duration::from_nanos(time.saturating_sub(now()));
        match &self.cadence {
            Cadence::Steady { ticks, .. } => Some(until(ticks.due())),
            Cadence::Pauses(pauses) => {
                let is_worth_waiting = || now() < pauses.last + GRACE_PERIOD.as_nanos() as u64;
                let retry = (self.lacks_stacks_of_a_pause() && is_worth_waiting()).then_some(PAUSE_RETRY);
                pauses.due().map(until).into_iter().chain(retry).min()
            }
        }
    }

    fn progress(&self) -> Option<String> {
        if let Cadence::Pauses(pauses) = &self.cadence { Some(pauses.progress()) } else { None }
    }

    fn let_go(&mut self) {
        self.stoppers.let_go();
    }

    fn finish(&mut self, seen: &mut Vec<Observation>) {
        self.stoppers.let_go();
        self.take_news();
        for tid in Vec::from_iter(self.threads.keys().copied()) {
            let thread = &self.threads[&tid];
            let Some(clocks) = thread.files.clocks() else { continue };
            // A thread that never stopped for its pause counts all the same.
            let capture = (!thread.pauses.is_empty()).then(Box::default);
            self.tell(tid, now(), clocks, thread.state, capture);
        }
        seen.append(&mut self.seen);
    }
}
