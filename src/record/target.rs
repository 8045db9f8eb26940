//! The processes being sampled: starting them, watching them, and letting them go.

use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::thread::{self, JoinHandle};
use std::time::{Instant, SystemTime};

use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open};

use super::plan::{Setting, Subject};
use super::procfs::{self, ProcStat, ProcStatus};
use super::signals;
use crate::error::{Error, Result};
use crate::model::{Nanoseconds, Run};
use crate::sys::hash;
use crate::sys::linux::process::{self, Exit};

/// A target that can be attached to. If it is a command, its process exists, but has not begun to run the
/// program, and never will if this is dropped.
pub struct HeldTarget {
    pub pids: Vec<i32>,
    /// What messages call it.
    pub name: String,
    command: Option<HeldCommand>,
}

struct HeldCommand {
    words: Vec<Vec<u8>>,
    mark: u64,
    socket: UnixStream,
    /// `spawn` returns only once the program runs, so it has a thread of its own.
    spawning: JoinHandle<io::Result<()>>,
}

impl HeldTarget {
    pub fn new(subject: Subject) -> Result<Self> {
        // With another namespace's ids we would sample, and even end, the wrong processes.
        if !fs::read_link("/proc/self").is_ok_and(|id| id.as_os_str() == &*std::process::id().to_string()) {
            return Err(Error::new("/proc is not mounted, or is that of another process namespace")
                .hint("mount it, as `unshare --mount-proc` does"));
        }
        match subject {
            Subject::Command(command) => Self::spawn(*command),
            Subject::Processes(ids) => {
                let process_of = |&id: &u32| {
                    let pid =
                        i32::try_from(id).ok().and_then(ProcStatus::of).and_then(|status| status.id("Tgid"));
                    pid.filter(|&pid| procfs::is_alive(pid))
                        .ok_or_else(|| Error::new(format!("there is no process {id}")))
                };
                let pids = ids.iter().map(process_of).collect::<Result<Vec<_>>>()?;
                let listed = Vec::from_iter(pids.iter().map(i32::to_string)).join(",");
                Ok(Self { name: format!("process {listed}"), pids, command: None })
            }
        }
    }

    fn spawn(mut command: Command) -> Result<Self> {
        let name = format!("`{}`", command.get_program().display());
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let words = words.map(|word| word.as_encoded_bytes().to_vec()).collect();
        // Any number serves that is large, and that no other recording has.
        let mark = hash::random_number() >> 2 | 1 << 62;
        process::mark_descendants(&mut command, mark);
        let mut socket = process::hold_before_exec(&mut command)?;
        let spawning = thread::Builder::new().spawn(move || command.spawn().map(drop))?;
        let mut pid = [0; 4];
        if let Err(error) = socket.read_exact(&mut pid) {
            // No process could be made, and the thread knows why.
            return Err(cannot_run(&name, join(spawning).err().unwrap_or(error)));
        }
        let command = Some(HeldCommand { words, mark, socket, spawning });
        Ok(Self { pids: vec![i32::from_ne_bytes(pid)], name, command })
    }

    /// What the descendants of a command are known by. `None` for processes that we did not start.
    pub fn mark(&self) -> Option<u64> {
        self.command.as_ref().map(|command| command.mark)
    }

    /// Lets a command run.
    pub fn release(self) -> Result<RunningTarget> {
        let Self { pids, name, command } = self;
        let cpu_before = if command.is_some() { Some([0, 0]) } else { cpu_of_tree(&pids) };
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().ok().map(|time| time.as_nanos() as u64);
        let mut run = Run { started: since_1970, ..Run::default() };
        let start = Instant::now();
        let mut child = None;
        if let Some(HeldCommand { words, mark, mut socket, spawning }) = command {
            socket.write_all(&[1])?;
            join(spawning).map_err(|error| cannot_run(&name, error))?;
            let exit_alarm = Pid::from_raw(pids[0]).and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok());
            child = Some(Child { mark, exit_alarm, has_ended: false, exit: None });
            run.command = words;
        }
        Ok(RunningTarget { pids, name, start, run, cpu_before, child })
    }
}

pub struct RunningTarget {
    pub pids: Vec<i32>,
    pub name: String,
    pub start: Instant,
    run: Run,
    /// The user and system time that the processes had used before the start.
    cpu_before: Option<[Nanoseconds; 2]>,
    /// The one process of `pids`, if we started it.
    child: Option<Child>,
}

struct Child {
    mark: u64,
    /// Readable once it has exited. Linux has had these since 5.3.
    exit_alarm: Option<OwnedFd>,
    has_ended: bool,
    /// Its status is lost if we were started with `SIGCHLD` ignored.
    exit: Option<Exit>,
}

impl RunningTarget {
    pub fn exit_alarm(&self) -> Option<BorrowedFd<'_>> {
        self.child.as_ref()?.exit_alarm.as_ref().map(AsFd::as_fd)
    }

    pub fn is_gone(&mut self) -> bool {
        let Some(child) = &mut self.child else { return !self.pids.iter().any(|&pid| procfs::is_alive(pid)) };
        if !child.has_ended {
            let reaped = process::try_reap(self.pids[0]);
            child.has_ended = !matches!(reaped, Ok(None));
            child.exit = reaped.ok().flatten();
        }
        child.has_ended
    }

    /// The run up to now. It has a status only if the command has ended by itself.
    pub fn run(&mut self) -> Run {
        let wall = Some(self.start.elapsed().as_nanos() as u64);
        let exit = if self.is_gone() { self.child.as_ref().and_then(|child| child.exit) } else { None };
        let (status, cpu) = match exit {
            Some(Exit { status, user, system }) => {
                let status = status.code().or(status.signal().map(|signal| 128 + signal));
                (status.map(|status| status as u64), Some([user, system].map(|time| time.as_nanos() as u64)))
            }
            None => (None, cpu_of_tree(&self.pids)),
        };
        let gained = |part: usize| cpu?[part].checked_sub(self.cpu_before?[part]);
        Run { status, wall, user: gained(0), system: gained(1), ..self.run.clone() }
    }

    /// Reports the failure of a command that has run to its end. Any other is ended, with all that it has
    /// started. Processes that we did not start run on.
    pub fn let_go(mut self, run: &mut Run, setting: Setting) {
        let Some(mark) = self.child.as_ref().map(|child| child.mark) else { return };
        let was_interrupted = match run.status {
            Some(status @ 1..) => setting.interrupt.has_come_with(status),
            _ => setting.interrupt.has_come(),
        };
        if was_interrupted {
            // Ctrl-C has reached the command too. What that makes it do is no failure of its own.
            run.status = None;
            signals::wait_until(|| self.is_gone());
        }
        match &self.child {
            Some(Child { exit: Some(exit), .. }) if !exit.status.success() => {
                setting.report.note(format!("{} ended with {}", self.name, exit.status))
            }
            Some(Child { has_ended: false, .. }) => {
                setting.report.note(format!("ending {}, which is still running", self.name))
            }
            _ => {}
        }
        if was_interrupted || self.child.as_ref().is_some_and(|child| !child.has_ended) {
            self.end_tree(mark);
        }
    }

    /// Asks each process to end, and kills those that outlast the grace period, and any that they started in it.
    fn end_tree(&mut self, mark: u64) {
        let living = |target: &mut Self| {
            let mut roots = if target.is_gone() { Vec::new() } else { target.pids.clone() };
            roots.extend(procfs::all_processes().filter(|&pid| procfs::mark(pid) == Some(mark)));
            let mut pids = Vec::from_iter(procfs::tasks_below(&roots).iter().map(|task| task.pid));
            pids.dedup();
            pids.retain(|&pid| procfs::is_alive(pid));
            pids
        };
        let asked = living(self);
        for signal in [Signal::TERM, Signal::CONT] {
            asked.iter().for_each(|&pid| signals::send(pid, signal));
        }
        signals::wait_until(|| !asked.iter().any(|&pid| procfs::is_alive(pid)) && living(self).is_empty());
        signals::wait_until(|| {
            let left = living(self);
            left.iter().for_each(|&pid| signals::send(pid, Signal::KILL));
            left.is_empty() && self.is_gone()
        });
    }
}

/// The user and system time of some processes and their descendants, with that of those which have been waited
/// for. `None` if one of the processes has gone.
fn cpu_of_tree(pids: &[i32]) -> Option<[Nanoseconds; 2]> {
    let leaders = procfs::tasks_below(pids).into_iter().filter(|task| task.pid == task.tid);
    let stats = Vec::from_iter(leaders.filter_map(|task| ProcStat::of_process(task.pid)));
    let total = |part: usize| stats.iter().map(|stat| stat.cpu[part] + stat.cpu_of_children[part]).sum();
    pids.iter().all(|&pid| stats.iter().any(|stat| stat.id == pid)).then(|| [total(0), total(1)])
}

pub fn cannot_run(program: &str, error: io::Error) -> Error {
    Error::new(format!("cannot run {program}: {}", Error::from(error)))
}

fn join(spawning: JoinHandle<io::Result<()>>) -> io::Result<()> {
    spawning.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
