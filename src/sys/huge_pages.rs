//! Large tables in mappings of their own, made of huge pages.
//!
//! Tables grow quickly and are read at random, so with small pages a tenth or more of a run goes to page
//! faults and address translation. The kernel gives huge pages only to whole, aligned spans of 2 MiB
//! that ask for them, which the system's allocator does not arrange.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;

use rustix::mm::{self, Advice, MapFlags, MremapFlags, ProtFlags};

const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

/// From this size on, clearing one huge page costs less than faulting in the small ones. In return a table
/// may take up to one huge page more than it uses.
const LARGE: usize = 512 << 10;

/// The system's allocator for small requests, and a mapping for each large one.
pub struct HugePages;

// SAFETY: the layout alone says where a block lies, and callers must give the layout that it has. So each
// block goes back to where it came from: to the system's allocator, or as a whole mapping to the kernel.
unsafe impl GlobalAlloc for HugePages {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        if is_large(layout) { map(layout.size()) } else { unsafe { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        if is_large(layout) { map(layout.size()) } else { unsafe { System.alloc_zeroed(layout) } }
    }

    #[inline]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe {
            if is_large(layout) {
                let _ = mm::munmap(start.cast(), mapped_len(layout.size()));
            } else {
                System.dealloc(start, layout);
            }
        }
    }

    unsafe fn realloc(&self, start: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above. The caller promises that `size` makes a valid layout, and the copy is between
        // two live blocks, of no more than the shorter holds.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            match (is_large(old), is_large(new)) {
                (false, false) => System.realloc(start, old, size),
                (true, true) => {
                    mm::mremap(start.cast(), mapped_len(old.size()), mapped_len(size), MremapFlags::MAYMOVE)
                        .map_or(null_mut(), |moved| moved.cast())
                }
                _ => {
                    let moved = self.alloc(new);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(start, old.size().min(size));
                        self.dealloc(start, old);
                    }
                    moved
                }
            }
        }
    }
}

/// Whether an allocation of this shape gets a mapping of its own.
#[inline]
fn is_large(layout: Layout) -> bool {
    layout.size() >= LARGE && layout.align() <= PAGE
}

/// Linux aligns a mapping to huge pages if its length is a multiple of theirs.
fn mapped_len(size: usize) -> usize {
    size.next_multiple_of(HUGE_PAGE)
}

/// At least `size` zeroed bytes, or null.
fn map(size: usize) -> *mut u8 {
    let len = mapped_len(size);
    let access = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the kernel picks the address, so nothing else lies there. The advice changes no byte, and a
    // refusal of it is harmless.
    unsafe {
        let Ok(start) = mm::mmap_anonymous(null_mut(), len, access, MapFlags::PRIVATE) else {
            return null_mut();
        };
        let _ = mm::madvise(start, len, Advice::LinuxHugepage);
        start.cast()
    }
}
