//! Other processes: what one that we start does between fork and exec, its end, and the memory of any.

use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{io, mem};

use rustix::io::{Errno, close, read, retry_on_intr, write};
use rustix::process::{PTracer, Resource, Rlimit, getpid, getrlimit, set_ptracer, setrlimit};

use super::checked;

/// Makes the program allow this process and its descendants to attach to it.
///
/// Under Yama only an ancestor may attach, and a debugger that we start is the program's sibling. Without
/// Yama the request fails, and is not needed.
pub fn allow_our_debuggers(command: &mut Command) {
    let tracer = PTracer::ProcessID(getpid());
    // SAFETY: between fork and exec there is only one system call, which neither allocates nor locks.
    unsafe {
        command.pre_exec(move || {
            let _ = set_ptracer(tracer);
            Ok(())
        });
    }
}

/// Makes the new process wait just before it runs the program, and `spawn` with it.
///
/// The process sends its id over the returned socket, as four bytes in this machine's order. A byte sent
/// back lets it go on. If the socket is closed instead, the program never runs and `spawn` fails.
/// The socket must stay open until the id has arrived.
pub fn hold_before_exec(command: &mut Command) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    let our_descriptor = ours.as_raw_fd();
    // SAFETY: between fork and exec there are only system calls, which neither allocate nor lock. The
    // descriptor that is closed is the new process's copy of `ours`, which nothing there uses again.
    unsafe {
        command.pre_exec(move || {
            close(our_descriptor);
            write(theirs.as_fd(), &getpid().as_raw_pid().to_ne_bytes())?;
            match retry_on_intr(|| read(theirs.as_fd(), &mut [0u8; 1]))? {
                0 => Err(Errno::CANCELED.into()),
                _ => Ok(()),
            }
        });
    }
    Ok(ours)
}

/// Gives the program a mark that all its descendants inherit, whoever becomes their parent. The mark is its soft
/// limit on file locks, which Linux has ignored since 2.4.25.
pub fn mark_descendants(command: &mut Command, mark: u64) {
    let limit = Rlimit { current: Some(mark), ..getrlimit(Resource::Locks) };
    // SAFETY: between fork and exec there is only one system call, which neither allocates nor locks.
    unsafe {
        command.pre_exec(move || {
            let _ = setrlimit(Resource::Locks, limit);
            Ok(())
        });
    }
}

/// The CPU on which the calling thread runs just now.
pub fn current_cpu() -> io::Result<usize> {
    // SAFETY: the call has no arguments, and touches no memory of ours.
    checked(unsafe { libc::sched_getcpu() }).map(|cpu| cpu as usize)
}

/// Holds the program, and all that it starts, to one CPU.
pub fn pin(command: &mut Command, cpu: usize) {
    const BITS: usize = libc::c_ulong::BITS as usize;
    let mut mask: Vec<libc::c_ulong> = vec![0; cpu / BITS + 1];
    mask[cpu / BITS] = 1 << (cpu % BITS);
    // SAFETY: between fork and exec there is only one system call, which reads as much of the mask as its size says.
    unsafe {
        command.pre_exec(move || {
            checked(libc::sched_setaffinity(0, size_of_val(&mask[..]), mask.as_ptr().cast())).map(drop)
        });
    }
}

/// How a child ended, and the CPU time of it and of all that it waited for.
#[derive(Clone, Copy)]
pub struct Exit {
    pub status: ExitStatus,
    pub user: Duration,
    pub system: Duration,
}

/// Takes the status of a child, if it has exited. Unlike `Child::try_wait`, this leaves its stops to the thread
/// of ours that traces it.
pub fn try_reap(pid: i32) -> io::Result<Option<Exit>> {
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let only_look = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: all zeros are a value of both structures, and the calls write only to those and to `status`.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        checked(libc::waitid(libc::P_PID, pid as libc::id_t, &raw mut info, only_look))?;
        if !matches!(info.si_code, libc::CLD_EXITED | libc::CLD_KILLED | libc::CLD_DUMPED) {
            return Ok(None);
        }
        let mut status = 0;
        let mut usage: libc::rusage = mem::zeroed();
        let reaped = checked(libc::wait4(pid, &raw mut status, libc::WNOHANG, &raw mut usage))?;
        let (user, system) = (time(usage.ru_utime), time(usage.ru_stime));
        Ok((reaped != 0).then_some(Exit { status: ExitStatus::from_raw(status), user, system }))
    }
}

/// Up to `len` bytes of a thread's memory: fewer if its mappings end sooner.
pub fn read_memory(tid: i32, address: u64, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::<u8>::with_capacity(len);
    let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: len };
    let theirs = libc::iovec { iov_base: address as *mut _, iov_len: len };
    // SAFETY: the kernel writes at most `len` bytes, for which there is room, and says how many it wrote.
    unsafe {
        let read = libc::process_vm_readv(tid, &raw const ours, 1, &raw const theirs, 1, 0);
        bytes.set_len(checked(read as i64)? as usize);
    }
    Ok(bytes)
}

/// Asks that the calling thread, and those that it starts, run soon after waking although every CPU is busy. It
/// gets no more time in all. Linux before 6.12 passes over the request.
pub fn prefer_short_turns() {
    const SHORTEST_TURN_NANOSECONDS: u64 = 100_000;
    let Ok(nice) = rustix::process::getpriority_process(None) else { return };
    // SAFETY: all zeros are a `sched_attr`, and the kernel reads as much of it as its size says.
    unsafe {
        let mut attributes: libc::sched_attr = mem::zeroed();
        attributes.size = size_of_val(&attributes) as u32;
        attributes.sched_flags = libc::SCHED_FLAG_KEEP_POLICY as u64;
        attributes.sched_nice = nice;
        attributes.sched_runtime = SHORTEST_TURN_NANOSECONDS;
        libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
    }
}
