//! Giving the terminal back when a signal ends the process.
//!
//! The handler does it by itself, with calls that are safe in a handler, since the signal may be a crash.

use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, mem, ptr};

use libc::c_int;

/// The signals that leave a process alive, or that cannot be caught.
const HARMLESS: [c_int; 9] = [
    libc::SIGKILL,
    libc::SIGSTOP,
    libc::SIGCHLD,
    libc::SIGCONT,
    libc::SIGTSTP,
    libc::SIGTTIN,
    libc::SIGTTOU,
    libc::SIGURG,
    libc::SIGWINCH,
];

/// Every signal up to this one is caught. Beyond it, other systems than Linux have harmless ones of their own.
const LAST_SIGNAL: c_int = if cfg!(target_os = "linux") { 64 } else { libc::SIGTERM };

struct LastWords {
    terminal: RawFd,
    modes: libc::termios,
    text: Vec<u8>,
}

static LAST_WORDS: OnceLock<LastWords> = OnceLock::new();
static IS_DUE: AtomicBool = AtomicBool::new(false);

/// From now on, a signal that ends the process first gives `terminal` the modes that it has now and writes `text`
/// to it, while [`set_due`] says so. The terminal must stay open. A signal that is ignored stays so.
pub fn prepare(terminal: BorrowedFd, text: Vec<u8>) -> io::Result<()> {
    let terminal = terminal.as_raw_fd();
    // SAFETY: all zeros are a valid `termios`, which the call only fills in.
    let mut modes = unsafe { mem::zeroed() };
    // SAFETY: as above.
    if unsafe { libc::tcgetattr(terminal, &mut modes) } != 0 {
        return Err(io::Error::last_os_error());
    }
    LAST_WORDS.get_or_init(|| LastWords { terminal, modes, text });
    let others = [libc::SIGUSR1, libc::SIGUSR2, libc::SIGXCPU, libc::SIGXFSZ, libc::SIGVTALRM, libc::SIGPROF];
    (1..=LAST_SIGNAL).chain(others).filter(|signal| !HARMLESS.contains(signal)).for_each(catch);
    Ok(())
}

/// Says whether the terminal is taken over.
pub fn set_due(is_due: bool) {
    IS_DUE.store(is_due, Ordering::SeqCst);
}

fn catch(signal: c_int) {
    // SAFETY: all zeros are a valid `sigaction`, the calls fail for a signal that cannot be caught, and the handler
    // makes only calls that are safe in one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        if libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction != libc::SIG_IGN {
            action.sa_sigaction = speak_and_die as extern "C" fn(c_int) as libc::sighandler_t;
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

extern "C" fn speak_and_die(signal: c_int) {
    // SAFETY: POSIX allows each of these calls in a handler, and the pointers are to a static. The signal that is
    // raised waits until the handler returns.
    unsafe {
        if let Some(words) = LAST_WORDS.get().filter(|_| IS_DUE.load(Ordering::SeqCst)) {
            libc::tcsetattr(words.terminal, libc::TCSANOW, &words.modes);
            libc::write(words.terminal, words.text.as_ptr().cast(), words.text.len());
        }
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
