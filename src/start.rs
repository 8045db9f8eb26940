//! The entry point with glibc, in place of Rust's own.
//!
//! That one reads `/proc/self/maps` and sets up a signal stack in order to name a stack overflow,
//! which is a twelfth of the time of a small input. The rest of what it does is done here.

use std::ffi::c_int;

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: no thread has started, and the calls take only numbers and a literal string.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // Otherwise a file would take the number of a closed standard stream, and get what is meant for that.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) < 0 && libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) < 0 {
                return 2;
            }
        }
    }
    crate::heaps::limit();
    stackutils::main().into()
}
