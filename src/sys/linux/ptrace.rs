//! `ptrace`. A traced thread belongs to the thread that seized it, and is let go when that one ends.

use std::{io, mem, ptr};

use super::checked;

/// The general registers: `struct user_regs_struct` of x86-64, or the longer one of arm64.
pub type RegisterWords = [u64; 34];

// Requests, whose type differs from one C library to the next.
const GET_REGISTERS: i32 = 12;
const SET_REGISTERS: i32 = 13;
const DETACH: i32 = 17;
const RUN_TO_CALL: i32 = 24;
const GET_REGISTER_SET: i32 = 0x4204;
const SEIZE: i32 = 0x4206;
const INTERRUPT: i32 = 0x4207;

/// The set of the general registers.
const NT_PRSTATUS: usize = 1;

/// Why a traced thread has stopped.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// Because we asked.
    Interrupted,
    /// With its whole process, as by Ctrl-Z.
    JobControl,
    /// It is about to get this signal, which is lost unless it is passed on.
    Signal(i32),
    /// It has just loaded a new program.
    Exec,
    /// On its way into a system call, or out of one.
    Call,
}

/// A thread that the calling thread traces. The caller must trace no other, and have no children.
pub struct Tracee {
    /// An exec changes it to the id of the process.
    pub tid: i32,
}

impl Tracee {
    /// Begins to trace a thread, which runs on.
    pub fn seize(tid: i32) -> io::Result<Self> {
        let tracee = Self { tid };
        tracee.request(SEIZE, libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_TRACEEXEC)?;
        Ok(tracee)
    }

    pub fn interrupt(&self) -> io::Result<()> {
        self.request(INTERRUPT, 0)
    }

    pub fn run_to_call(&self) -> io::Result<()> {
        self.request(RUN_TO_CALL, 0)
    }

    /// Lets the thread go, with the signal that it had stopped for.
    pub fn detach(self, stop: Stop) -> io::Result<()> {
        self.request(DETACH, if let Stop::Signal(signal) = stop { signal } else { 0 })
    }

    fn request(&self, request: i32, number: i32) -> io::Result<()> {
        // SAFETY: each of these requests takes a number, and touches no memory of ours.
        checked(unsafe { libc::ptrace(request as _, self.tid, 0usize, number as usize) }).map(drop)
    }

    pub fn wait(&mut self) -> io::Result<Stop> {
        loop {
            if let Some(stop) = self.next_stop(0)? {
                return Ok(stop);
            }
        }
    }

    pub fn try_wait(&mut self) -> io::Result<Option<Stop>> {
        self.next_stop(libc::WNOHANG)
    }

    /// Fails if the thread has exited. Its status is left for its parent, who gets it once the caller has ended.
    fn next_stop(&mut self, more_flags: i32) -> io::Result<Option<Stop>> {
        let flags = libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT | libc::__WALL | libc::__WNOTHREAD;
        // SAFETY: all zeros are a `siginfo_t`. The call fills in that of a child, or leaves it so.
        let (waited, tid, code, status) = unsafe {
            let mut info: libc::siginfo_t = mem::zeroed();
            let waited = checked(libc::waitid(libc::P_ALL, 0, &raw mut info, flags | more_flags));
            (waited, info.si_pid(), info.si_code, info.si_status())
        };
        match waited {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ if tid == 0 => return Ok(None),
            _ if code != libc::CLD_TRAPPED => return Err(io::Error::from_raw_os_error(libc::ESRCH)),
            _ => self.tid = tid,
        }
        let stop = match (status >> 8, status & 0xff) {
            (libc::PTRACE_EVENT_EXEC, _) => Stop::Exec,
            (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Stop::Interrupted,
            (libc::PTRACE_EVENT_STOP, _) => Stop::JobControl,
            (_, signal) if signal == libc::SIGTRAP | 0x80 => Stop::Call,
            (_, signal) => Stop::Signal(signal),
        };
        if stop == Stop::Exec {
            // The kernel refuses requests for a thread whose id has changed, until that stop has been taken.
            let flags = libc::WSTOPPED | libc::WNOHANG | libc::__WALL | libc::__WNOTHREAD;
            // SAFETY: Linux allows a null pointer here.
            unsafe { libc::waitid(libc::P_ALL, 0, ptr::null_mut(), flags) };
        }
        Ok(Some(stop))
    }

    /// On x86-64, those of a 32-bit thread have the same layout. On arm64 they are refused.
    pub fn registers(&self) -> io::Result<RegisterWords> {
        let mut words: RegisterWords = [0; _];
        let mut set = libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len: size_of_val(&words) };
        // SAFETY: x86-64 writes 27 words, and any other no more than `set` has room for.
        checked(unsafe {
            if cfg!(target_arch = "x86_64") {
                libc::ptrace(GET_REGISTERS as _, self.tid, 0usize, set.iov_base)
            } else {
                libc::ptrace(GET_REGISTER_SET as _, self.tid, NT_PRSTATUS, &raw mut set)
            }
        })?;
        if set.iov_len == size_of_val(&words) { Ok(words) } else { Err(io::ErrorKind::Unsupported.into()) }
    }

    /// For x86-64 only.
    pub fn set_registers(&self, words: &RegisterWords) -> io::Result<()> {
        // SAFETY: the kernel reads 27 words.
        checked(unsafe { libc::ptrace(SET_REGISTERS as _, self.tid, 0usize, words.as_ptr()) }).map(drop)
    }
}

/// Whether the call reaches the kernel, and not a sandbox's filter. It is tried on a thread that cannot exist.
pub fn is_available() -> bool {
    Tracee::seize(0).is_err_and(|error| error.raw_os_error() == Some(libc::ESRCH))
}
