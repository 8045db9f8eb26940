//! The binary's allocator: the system's, with an orderly end when memory runs out. A program that uses the
//! library keeps its own allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::TryReserveError;
use std::io::{self, Write};
use std::sync::OnceLock;

/// The name that opens the message about memory. An allocator can be handed no context.
static TOOL_NAME: OnceLock<String> = OnceLock::new();

/// Names the running tool, for the message about memory.
pub fn set_tool_name(name: String) {
    TOOL_NAME.get_or_init(|| name);
}

static CLEAN_UP: OnceLock<fn()> = OnceLock::new();

/// Has `clean_up` called if memory runs out, before the message. It must not allocate.
#[cfg(feature = "view")]
pub fn before_exit(clean_up: fn()) {
    CLEAN_UP.get_or_init(|| clean_up);
}

thread_local! {
    /// Whether this thread is in [`try_reserve`], whose caller handles a refusal itself.
    static MAY_REFUSE: Cell<bool> = const { Cell::new(false) };
}

/// [`Vec::try_reserve`], for a caller that has better advice to give than the allocator's own message.
pub fn try_reserve<T>(list: &mut Vec<T>, additional: usize) -> Result<(), TryReserveError> {
    MAY_REFUSE.set(true);
    let reserved = list.try_reserve(additional);
    MAY_REFUSE.set(false);
    reserved
}

/// Passes each request to the system. If one is refused, the process says so and exits with 2, where
/// Rust would abort. Only this module's `try_reserve` gets to see a refusal.
pub struct Allocator;

// SAFETY: each call goes to the system's allocator with the caller's own arguments, and either returns
// its result or exits without unwinding.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.realloc(start, layout, size) }, size)
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}

/// Takes what the system gave for a request of `size` bytes, and returns it unless the process must end.
#[inline]
fn checked(start: *mut u8, size: usize) -> *mut u8 {
    if start.is_null() && !MAY_REFUSE.get() {
        exit_out_of_memory(size);
    }
    start
}

/// Nothing here allocates. An unfinished output file has no name yet, so it goes with the process.
#[cold]
fn exit_out_of_memory(size: usize) -> ! {
    CLEAN_UP.get().inspect(|clean_up| clean_up());
    let tool = TOOL_NAME.get().map_or("stackutils", String::as_str);
    // The lock is never released, so only one of several failing threads speaks.
    let mut stderr = io::stderr().lock();
    let _ = writeln!(stderr, "{tool}: out of memory: the system refused {size} more bytes");
    let _ = writeln!(
        stderr,
        "  hint: allow more memory, or first cut the input down with stack-grep or stack-edit"
    );
    std::process::exit(2)
}
