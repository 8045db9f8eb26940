//! glibc's heaps, where the tables too small for a mapping of their own lie.

use std::cell::Cell;
use std::sync::atomic::{AtomicI32, Ordering};

use crate::allocator::{HUGE_PAGE, advised};

const HEAPS: i32 = 4;

/// The part of a heap that gets huge pages.
const WIDE: usize = 4 * HUGE_PAGE;

/// A zeroed buffer this large means that a thread is about to read an input of many blocks.
const LARGE_BUFFER: usize = 256 << 10;

/// glibc reserves 64 MiB of addresses for each thread's heap, which many threads cannot afford under `ulimit -v`.
pub fn limit() {
    // SAFETY: the call takes two numbers.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, HEAPS) };
}

/// Gives the first threads that ask for a large buffer huge pages in their heaps. Faults on small pages are a
/// tenth of the time of a mid-sized input, while a small one is over before a huge page has been cleared.
#[inline]
pub fn expect(buffer: usize) {
    thread_local!(static ASKED: Cell<bool> = const { Cell::new(false) });
    static WIDENED: AtomicI32 = AtomicI32::new(0);
    if buffer >= LARGE_BUFFER && !ASKED.replace(true) && WIDENED.fetch_add(1, Ordering::Relaxed) < HEAPS {
        widen();
    }
}

/// Takes a stretch of this thread's heap, advises it, and gives back all from its first whole huge page on.
#[cold]
fn widen() {
    // SAFETY: `mallopt` takes numbers. The block is never touched, and `realloc` gets what `malloc` gave, even null.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * WIDE as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * WIDE as i32);
        let start = advised(libc::malloc(WIDE).cast(), WIDE);
        std::hint::black_box(libc::realloc(start.cast(), HUGE_PAGE - start.addr() % HUGE_PAGE));
        libc::mallopt(libc::M_MMAP_THRESHOLD, HUGE_PAGE as i32);
    }
}
