//! The binary's allocator on Linux: the system's, with huge pages for large tables.
//!
//! Tables are read at random, so with small pages much of the time goes to faults and address
//! translation, and more of it the larger they grow.

use std::alloc::{GlobalAlloc, Layout, System};

#[cfg(target_env = "gnu")]
use crate::heaps;

pub const HUGE_PAGE: usize = 2 << 20;

pub struct HugePages;

/// Asks for huge pages under an allocation that is large enough.
pub fn advised(start: *mut u8, size: usize) -> *mut u8 {
    if size >= HUGE_PAGE && !start.is_null() {
        // The advice covers the whole mapping, since advising a part would split it and keep it from growing in place.
        let lead = start.addr() % 4096;
        // SAFETY: the pages hold a live allocation, and this advice changes no byte of them. A refusal is harmless.
        unsafe { libc::madvise(start.wrapping_sub(lead).cast(), lead + size, libc::MADV_HUGEPAGE) };
    }
    start
}

// SAFETY: each call goes to the system allocator with the caller's own arguments, and returns its result.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        #[cfg(target_env = "gnu")]
        heaps::expect(layout.size());
        // SAFETY: as above.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.realloc(start, layout, size) }, size)
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}
