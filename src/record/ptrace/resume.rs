//! Undoes what a stop does to a thread that it catches in a system call.
//!
//! To the kernel a stop is a signal. Most calls then restart by themselves, but three things would show:
//!
//! - `epoll_wait` and a few others fail with `EINTR`. They are made to restart too.
//! - A large `write` to a pipe or a socket, or a `read` of `/dev/zero`, returns what it has done so far. Programs
//!   that handle no signals never expect that, so the thread is made to do the rest.
//! - An exec that begins under a tracer gains no privileges. It is done again.
//!
//! All of this is for x86-64. On arm64 the kernel does not tell a stopped call's first argument.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use super::x86::{self, ORIGINAL_RAX, R8, R9, R10, RAX, RCX, RDI, RDX, RIP, RSI, RSP, call};
use crate::import::perf::data::file::words;
use crate::record::observation::ARCHITECTURE;
use crate::record::procfs::{self, ProcStatus};
use crate::symbols::unwind::Architecture;
use crate::sys::linux::ptrace::{RegisterWords, Stop, Tracee};
use crate::sys::text;

const IS_X86_64: bool = matches!(ARCHITECTURE, Some(Architecture::X86_64));

/// The kernel's own results for a call that it will restart. With the second, it fails the call with `EINTR`
/// instead if a signal handler runs, which is just what the call would have done without us.
const RESTARTS: Range<i64> = -516..-511;
const RESTART_UNLESS_HANDLED: i64 = -514;

/// The length of the instruction `syscall`.
const CALL_LEN: u64 = 2;

/// The kernel moves no more than this in one call.
const MAX_TRANSFER: u64 = 0x7fff_f000;

fn result_of_call(registers: &RegisterWords) -> i64 {
    if x86::is_32_bit(registers) { (registers[RAX] as i32).into() } else { registers[RAX].cast_signed() }
}

fn was_interrupted(result: i64) -> bool {
    result == -i64::from(libc::EINTR) || RESTARTS.contains(&result)
}

/// Returns whether the stop has interrupted a blocked call, which will then begin again.
pub fn restart_if_interrupted(tracee: &Tracee, registers: &RegisterWords) -> bool {
    let result = result_of_call(registers);
    if !IS_X86_64 || !x86::is_in_call(registers) || !was_interrupted(result) {
        return false;
    }
    // `close` has taken effect, whatever it says.
    let close = if x86::is_32_bit(registers) { call::CLOSE_IN_32_BITS } else { call::CLOSE };
    if !RESTARTS.contains(&result) && registers[ORIGINAL_RAX] != close {
        let mut restarting = *registers;
        restarting[RAX] = RESTART_UNLESS_HANDLED.cast_unsigned();
        // This fails only if the thread has been killed.
        let _ = tracee.set_registers(&restarting);
    }
    true
}

/// Whether a signal would have been dropped, were the thread not traced.
fn is_ignored(tid: i32, signal: i32) -> bool {
    let is_ignored_by_default =
        matches!(signal, libc::SIGCHLD | libc::SIGURG | libc::SIGWINCH | libc::SIGCONT);
    ProcStatus::of(tid).is_some_and(|status| {
        status.has_signal("SigIgn", signal) || is_ignored_by_default && !status.has_signal("SigCgt", signal)
    })
}

/// The rest of a read or a write that a stop has cut short.
pub struct Transfer {
    /// With which the call had returned. They count the bytes that have been moved.
    registers: RegisterWords,
    /// The call that moves one piece, and its flags.
    call: u64,
    flags: u64,
    /// The addresses that are still to be moved.
    pieces: VecDeque<Range<u64>>,
}

impl Transfer {
    pub fn cut_short(tracee: &Tracee, stop: Stop, registers: &RegisterWords) -> Option<Self> {
        // `syscall` leaves the address after it in rcx. They differ once the kernel has wound a call back.
        let has_returned = IS_X86_64 && !x86::is_32_bit(registers) && registers[RCX] == registers[RIP];
        let moved =
            u64::try_from(result_of_call(registers)).ok().filter(|&moved| has_returned && moved > 0)?;
        let tid = tracee.tid;
        let memory = |address, count: u64| {
            Vec::from_iter(words(&procfs::read_memory(tid, address, 8 * count as usize)))
        };
        let listed = |address, count: u64| memory(address, 2 * count.min(libc::UIO_MAXIOV as u64));
        let [first, second, third, fourth] = [RDI, RSI, RDX, R10].map(|word| registers[word]);
        let (call, flags, starts_and_lens) = match registers[ORIGINAL_RAX] {
            call @ (call::READ | call::WRITE) => (call, 0, vec![second, third]),
            call @ (call::SENDTO | call::RECVFROM) => (call, fourth, vec![second, third]),
            call::GETRANDOM => (call::GETRANDOM, third, vec![first, second]),
            call::WRITEV => (call::WRITE, 0, listed(second, third)),
            call::SENDMSG => match memory(second, 4)[..] {
                [_, _, list, count] => (call::SENDTO, third, listed(list, count)),
                _ => return None,
            },
            _ => return None,
        };
        let pieces =
            starts_and_lens.as_chunks().0.iter().map(|&[start, len]| start..start.saturating_add(len));
        let mut transfer = Self { registers: *registers, call, flags, pieces: pieces.collect() };
        transfer.pass_over(moved);
        let is_ours =
            || stop == Stop::Interrupted || matches!(stop, Stop::Signal(signal) if is_ignored(tid, signal));
        let is_short = !transfer.pieces.is_empty() && moved < MAX_TRANSFER;
        (is_short && transfer.would_move_all(tid) == Some(true) && is_ours()).then_some(transfer)
    }

    fn pass_over(&mut self, mut moved: u64) {
        while let Some(piece) = self.pieces.front_mut() {
            let taken = moved.min(piece.end - piece.start);
            piece.start += taken;
            moved -= taken;
            if !piece.is_empty() {
                return;
            }
            self.pieces.pop_front();
        }
    }

    /// Whether the call is one that only a signal or an error ends early.
    fn would_move_all(&self, tid: i32) -> Option<bool> {
        /// The driver of `/dev/zero` and `/dev/urandom`.
        const MEMORY_DEVICES: u32 = 1;
        let descriptor = self.registers[RDI] as i32;
        let file = || fs::metadata(format!("/proc/{tid}/fd/{descriptor}")).ok();
        let has_flag = |flag: i32| self.flags & flag as u64 != 0;
        let blocks = || {
            let info = procfs::read(&format!("/proc/{tid}/fdinfo/{descriptor}"))?;
            let flags = crate::io::lines(&info).find_map(|line| line.strip_prefix(b"flags:"))?;
            Some(
                text::number(flags.trim_ascii(), 8)? & libc::O_NONBLOCK as u64 == 0
                    && !has_flag(libc::MSG_DONTWAIT),
            )
        };
        Some(match self.call {
            call::GETRANDOM => true,
            call::READ => {
                let file = file()?;
                file.file_type().is_char_device() && rustix::fs::major(file.rdev()) == MEMORY_DEVICES
            }
            call::RECVFROM => {
                has_flag(libc::MSG_WAITALL)
                    && !has_flag(libc::MSG_PEEK)
                    && blocks()?
                    && is_stream(tid, descriptor)
            }
            _ => blocks()? && !file()?.is_file(),
        })
    }

    /// Has the thread make calls until all is moved, and lets it go with the sum as the result of its own call. It
    /// gets a short count after all if a signal comes, if a call fails, or if we must let go.
    pub fn complete(mut self, mut tracee: Tracee, must_let_go: &AtomicBool) -> io::Result<()> {
        let mut stop = Stop::Interrupted;
        while let Some(piece) = self.pieces.front().filter(|_| !must_let_go.load(Ordering::Relaxed)) {
            tracee.set_registers(&self.about_to_move(piece))?;
            tracee.run_to_call()?;
            stop = tracee.wait()?;
            match stop {
                Stop::Call => {}
                Stop::Signal(signal) if !is_ignored(tracee.tid, signal) => break,
                Stop::JobControl => break,
                _ => continue,
            }
            tracee.run_to_call()?;
            stop = self.wait_for_return(&mut tracee, must_let_go)?;
            match result_of_call(&tracee.registers()?) {
                moved @ 1.. => {
                    self.registers[RAX] += moved as u64;
                    self.pass_over(moved as u64);
                }
                result if was_interrupted(result) => {}
                _ => break,
            }
        }
        tracee.set_registers(&self.registers)?;
        tracee.detach(stop)
    }

    /// The registers of the thread just before its `syscall`, with the arguments for one piece.
    fn about_to_move(&self, piece: &Range<u64>) -> RegisterWords {
        let mut next = self.registers;
        (next[RIP], next[RAX], next[ORIGINAL_RAX]) = (next[RIP] - CALL_LEN, self.call, u64::MAX);
        let len = piece.end - piece.start;
        match self.call {
            call::GETRANDOM => (next[RDI], next[RSI]) = (piece.start, len),
            _ => (next[RSI], next[RDX], next[R10], next[R8], next[R9]) = (piece.start, len, self.flags, 0, 0),
        }
        next
    }

    /// Only a stopper can interrupt its thread, so it cannot just sleep until a call returns that may never do so.
    fn wait_for_return(&self, tracee: &mut Tracee, must_let_go: &AtomicBool) -> io::Result<Stop> {
        const LONGEST_SLEEP: Duration = Duration::from_millis(2);
        if matches!(self.call, call::READ | call::GETRANDOM) {
            return tracee.wait();
        }
        let start = Instant::now();
        loop {
            if let Some(stop) = tracee.try_wait()? {
                return Ok(stop);
            }
            if must_let_go.load(Ordering::Relaxed) {
                tracee.interrupt()?;
                return tracee.wait();
            }
            thread::sleep((start.elapsed() / 32).min(LONGEST_SLEEP));
        }
    }
}

/// Whether a socket is TCP or a stream of Unix. `MSG_WAITALL` means nothing to one of datagrams.
fn is_stream(tid: i32, descriptor: i32) -> bool {
    let mut name = [0; 32];
    let len = rustix::fs::getxattr(format!("/proc/{tid}/fd/{descriptor}"), "system.sockprotoname", &mut name);
    len.is_ok() && (name.starts_with(b"TCP") || name.starts_with(b"UNIX-STREAM"))
}

/// Lets a thread go that has just loaded a program. If that is setuid or the like, the thread's first system call
/// becomes the same exec again, untraced. Returns false if that was called for and could not be done.
pub fn after_exec(mut tracee: Tracee) -> io::Result<bool> {
    let program = format!("/proc/{}/exe", tracee.tid);
    let has_capabilities = || rustix::fs::getxattr(&program, "security.capability", &mut [0u8; 64]).is_ok();
    // A program that we may not even look at is taken for privileged.
    let is_ordinary =
        fs::metadata(&program).is_ok_and(|file| file.mode() & 0o6000 == 0 && !has_capabilities());
    let arguments = (IS_X86_64 && !is_ordinary).then(|| exec_arguments(&tracee)).flatten();
    let Some(arguments) = arguments else { return tracee.detach(Stop::Exec).map(|()| is_ordinary) };
    loop {
        tracee.run_to_call()?;
        let stop = tracee.wait()?;
        let mut registers = tracee.registers()?;
        match stop {
            // On the way in, a call has this result for the time being.
            Stop::Call if result_of_call(&registers) == -i64::from(libc::ENOSYS) => {
                registers[ORIGINAL_RAX] = call::EXECVE;
                [registers[RDI], registers[RSI], registers[RDX]] = arguments;
                tracee.set_registers(&registers)?;
                return tracee.detach(stop).map(|()| true);
            }
            Stop::Signal(signal) if !is_ignored(tracee.tid, signal) => {
                return tracee.detach(stop).map(|()| false);
            }
            Stop::JobControl => return tracee.detach(stop).map(|()| false),
            _ => {}
        }
    }
}

/// The addresses of the path, the arguments and the environment of a new program, all of which lie on its stack.
/// `None` unless that path still leads to the program.
fn exec_arguments(tracee: &Tracee) -> Option<[u64; 3]> {
    /// `AT_EXECFN`, among the facts that the kernel hands to a new program.
    const PATH_OF_PROGRAM: u64 = 31;
    let tid = tracee.tid;
    let stack = tracee.registers().ok().filter(|registers| !x86::is_32_bit(registers))?[RSP];
    let argument_count = words(&procfs::read_memory(tid, stack, 8)).next()?;
    let facts = Vec::from_iter(words(&procfs::read(&format!("/proc/{tid}/auxv"))?));
    let &[_, path_address] = facts.as_chunks().0.iter().find(|[key, _]| *key == PATH_OF_PROGRAM)?;
    let path = procfs::read_memory(tid, path_address, libc::PATH_MAX as usize);
    let path = Path::new(OsStr::from_bytes(text::until_nul(&path)));
    let start = format!("/proc/{tid}/{}", if path.is_absolute() { "root" } else { "cwd" });
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    let found = identity(&Path::new(&start).join(path.strip_prefix("/").unwrap_or(path)))?;
    (found == identity(format!("/proc/{tid}/exe").as_ref())?).then_some([
        path_address,
        stack + 8,
        stack + 8 * (argument_count + 2),
    ])
}
