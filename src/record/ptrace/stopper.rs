//! Stops a running thread, takes its registers and its stack, and lets it go.
//!
//! A thread stops only when it next leaves the kernel on a CPU, which may be seconds later, and must then be let
//! go at once. So each stop is made by a thread of ours, a stopper, that can afford to wait for it. If anything
//! goes wrong the stopper ends, and the kernel then lets its thread go, as it does if we are killed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::{io, thread};

use super::resume::{self, Transfer};
use super::thread::{Clocks, ThreadFiles};
use super::x86;
use crate::import::perf::data::file::words;
use crate::import::perf::data::replay::USER_MARKER;
use crate::model::Nanoseconds;
use crate::record::blocked::{StoppedAt, Whereabouts};
use crate::record::observation::{ARCHITECTURE, Capture, now};
use crate::record::{procfs, signals};
use crate::symbols::Ranges;
use crate::symbols::unwind::Architecture;
use crate::sys::linux::ptrace::{RegisterWords, Stop, Tracee};

/// More threads than this are not stopped at once.
const MAX_STOPPERS: usize = 1024;
const STOPPER_STACK_LEN: usize = 256 << 10;

/// As many frame pointers are followed as the kernel would.
const MAX_CHAIN: usize = 127;

pub struct StopJob {
    pub thread: Arc<ThreadFiles>,
    /// Where its process has code.
    pub code: Arc<Ranges<()>>,
    pub copy_limit: usize,
}

/// What has become of a job. Each has one of the first three.
pub enum StopNews {
    Taken(Box<TakenStack>),
    /// The thread had blocked, ended or begun another program.
    Missed,
    /// It is not ours to trace, or something else traces it.
    Refused,
    /// The system call has ended that [`TakenStack::is_in_transfer`] told of.
    TransferEnded,
    /// It has begun a privileged program while it was traced, and we could not give it its privileges back.
    LostPrivileges,
}

pub struct TakenStack {
    pub time: Nanoseconds,
    pub clocks: Clocks,
    pub capture: Capture,
    pub place: StoppedAt,
    /// Whether it was not on a CPU when we asked it to stop.
    pub was_off_cpu: bool,
    /// Whether it was about to block, or had just done so.
    pub was_blocking: bool,
    /// Whether it stays in this stack, and traced, until [`StopNews::TransferEnded`].
    pub is_in_transfer: bool,
}

enum StopperMessage {
    News(i32, StopNews),
    /// A stopper is free again, and this leads to it.
    Free(Mailbox),
}

/// The only way to one stopper. It travels with each job, so that the stopper ends when we drop it.
struct Mailbox(Sender<(StopJob, Mailbox)>);

#[derive(Default)]
struct StopperControl {
    /// How many stoppers have a job.
    busy: AtomicUsize,
    /// Whether they are to let go of what they hold.
    must_let_go: AtomicBool,
}

pub struct Stoppers {
    /// The last is the one whose caches are warmest.
    free: Vec<Mailbox>,
    shared: Arc<StopperControl>,
    outbox: Sender<StopperMessage>,
    inbox: Receiver<StopperMessage>,
}

impl Stoppers {
    pub fn new() -> Self {
        let (outbox, inbox) = channel();
        Self { free: Vec::new(), shared: Arc::default(), outbox, inbox }
    }

    /// Returns whether a stopper has taken the job.
    pub fn start(&mut self, job: StopJob) -> bool {
        let Some(mailbox) = self.free.pop().or_else(|| self.spawn()) else { return false };
        self.shared.must_let_go.store(false, Ordering::Relaxed);
        self.shared.busy.fetch_add(1, Ordering::Relaxed);
        mailbox.0.clone().send((job, mailbox)).is_ok()
    }

    fn spawn(&self) -> Option<Mailbox> {
        if self.shared.busy.load(Ordering::Relaxed) >= MAX_STOPPERS {
            return None;
        }
        let (mailbox, jobs) = channel::<(StopJob, Mailbox)>();
        let (shared, outbox) = (self.shared.clone(), self.outbox.clone());
        let work = move || {
            for (job, mailbox) in jobs {
                let tell = |news| _ = outbox.send(StopperMessage::News(job.thread.task.tid, news));
                let outcome = stop(&job, &shared.must_let_go, tell);
                shared.busy.fetch_sub(1, Ordering::Relaxed);
                if outcome.is_err() {
                    return tell(StopNews::Missed);
                }
                _ = outbox.send(StopperMessage::Free(mailbox));
            }
        };
        thread::Builder::new().stack_size(STOPPER_STACK_LEN).spawn(work).ok()?;
        Some(Mailbox(mailbox))
    }

    /// The next piece of news, with the id of its thread.
    pub fn news(&mut self) -> Option<(i32, StopNews)> {
        loop {
            match self.inbox.try_recv().ok()? {
                StopperMessage::News(tid, news) => return Some((tid, news)),
                StopperMessage::Free(mailbox) => self.free.push(mailbox),
            }
        }
    }

    /// Waits until no thread is held. A stopper whose thread never leaves the kernel is left to itself.
    pub fn let_go(&self) {
        self.shared.must_let_go.store(true, Ordering::Relaxed);
        signals::wait_until(|| self.shared.busy.load(Ordering::Relaxed) == 0);
    }
}

/// After an error, the thread may still be traced.
fn stop(job: &StopJob, must_let_go: &AtomicBool, tell: impl Fn(StopNews)) -> io::Result<()> {
    let before = job.thread.clocks();
    // Look again at the last moment, since a blocked call that is interrupted begins its timeout anew.
    if !matches!(job.thread.call.whereabouts(), Whereabouts::Runnable) {
        tell(StopNews::Missed);
        return Ok(());
    }
    let Ok(mut tracee) = Tracee::seize(job.thread.task.tid) else {
        tell(StopNews::Refused);
        return Ok(());
    };
    tracee.interrupt()?;
    let stop = tracee.wait()?;
    if stop == Stop::Exec {
        let has_privileges = resume::after_exec(tracee)?;
        tell(if has_privileges { StopNews::Missed } else { StopNews::LostPrivileges });
        return Ok(());
    }
    // From here on a failure must not skip the detach, which passes a signal on.
    let (time, clocks) = (now(), job.thread.clocks());
    let (Ok(registers), Some(clocks)) = (tracee.registers(), clocks) else {
        tell(StopNews::Refused);
        return tracee.detach(stop);
    };
    let (capture, place) = capture(job, &registers);
    let transfer = Transfer::cut_short(&tracee, stop, &registers);
    let taken = StopNews::Taken(Box::new(TakenStack {
        time,
        clocks,
        capture,
        place,
        was_off_cpu: before.is_some_and(|before| before.turns != clocks.turns),
        was_blocking: resume::restart_if_interrupted(&tracee, &registers),
        is_in_transfer: transfer.is_some(),
    }));
    if let Some(transfer) = transfer {
        tell(taken);
        transfer.complete(tracee, must_let_go)?;
        tell(StopNews::TransferEnded);
    } else {
        tracee.detach(stop)?;
        tell(taken);
    }
    Ok(())
}

/// The stack of a stopped thread, and where it has stopped.
fn capture(job: &StopJob, registers: &RegisterWords) -> (Capture, StoppedAt) {
    let tid = job.thread.task.tid;
    let mut capture = Capture { copy_limit: job.copy_limit, ..Capture::default() };
    let [frame_pointer, stack_pointer, program_counter] = if ARCHITECTURE == Some(Architecture::X86_64) {
        x86::IN_PERFS_ORDER.iter().for_each(|&(number, word)| capture.add_register(number, registers[word]));
        capture.is_32_bit = x86::is_32_bit(registers);
        capture.hides_kernel = x86::is_in_call(registers);
        [x86::RBP, x86::RSP, x86::RIP].map(|word| registers[word])
    } else {
        (0..=32).for_each(|number| capture.add_register(number, registers[number as usize]));
        [29, 31, 32].map(|word| registers[word])
    };
    capture.copy = procfs::read_memory(tid, stack_pointer, job.copy_limit);

    // The chain of frame pointers may lead out of the copy, as when Go has moved to another stack.
    let mut chain = vec![USER_MARKER, program_counter];
    let mut link = if capture.is_32_bit { 0 } else { frame_pointer };
    while chain.len() < MAX_CHAIN && link >= 4096 && link % 8 == 0 {
        let copied =
            capture.copy.get(link.wrapping_sub(stack_pointer) as usize..).and_then(|rest| rest.get(..16));
        let record = copied.map_or_else(|| procfs::read_memory(tid, link, 16), <[u8]>::to_vec);
        match Vec::from_iter(words(&record))[..] {
            [next, return_address] if job.code.get(return_address).is_some() => {
                chain.push(return_address);
                link = next;
            }
            _ => break,
        }
    }
    capture.chain = chain.iter().flat_map(|word| word.to_le_bytes()).collect();
    (capture, StoppedAt { stack_pointer, program_counter })
}
