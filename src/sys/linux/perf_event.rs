//! `perf_event_open`, and the ring buffer into which the kernel writes an event's records.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{io, slice};

use memmap2::{MmapOptions, MmapRaw};

use super::checked;

/// `struct perf_event_attr`, as of Linux 4.1.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct EventAttributes {
    pub kind: u32,
    /// [`PerfEvent::open`] sets it.
    pub size: u32,
    pub config: u64,
    pub period_or_frequency: u64,
    pub sample_type: u64,
    pub read_format: u64,
    pub flags: u64,
    pub wakeup_watermark: u32,
    pub breakpoint_type: u32,
    pub more_config: [u64; 2],
    pub branch_type: u64,
    pub user_registers: u64,
    pub user_stack_len: u32,
    pub clock: i32,
}

impl EventAttributes {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the fields are integers, and lie without padding.
        unsafe { slice::from_raw_parts((&raw const *self).cast(), size_of::<Self>()) }
    }
}

const CLOSE_ON_EXEC: libc::c_ulong = 1 << 3;

const ENABLE: libc::Ioctl = libc::_IO(b'$' as u32, 0);
const DISABLE: libc::Ioctl = libc::_IO(b'$' as u32, 1);
const SET_OUTPUT: libc::Ioctl = libc::_IO(b'$' as u32, 5);

/// Where the first page of a ring has the count of the bytes that the kernel has written, and of those read.
const HEAD_AT: usize = 1024;
const TAIL_AT: usize = 1032;

/// An event of one thread on one CPU, and of all that inherit it. Dropping it ends them all.
pub struct PerfEvent(OwnedFd);

impl PerfEvent {
    /// Thread 0 is the caller.
    pub fn open(attributes: &EventAttributes, tid: i32, cpu: u32) -> io::Result<Self> {
        let mut attributes = EventAttributes { size: size_of::<EventAttributes>() as u32, ..*attributes };
        // SAFETY: the kernel reads as much of `attributes` as its size says, and writes only that field.
        let opened = unsafe {
            libc::syscall(libc::SYS_perf_event_open, &raw mut attributes, tid, cpu, -1, CLOSE_ON_EXEC)
        };
        let descriptor = checked(opened)? as i32;
        // SAFETY: the descriptor is new, and nothing else owns it.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(descriptor) }))
    }

    pub fn set_enabled(&self, is_enabled: bool) -> io::Result<()> {
        self.control(if is_enabled { ENABLE } else { DISABLE }, 0)
    }

    /// The ring must be of the same CPU and clock.
    pub fn write_to(&self, ring: &Ring) -> io::Result<()> {
        self.control(SET_OUTPUT, ring.owner.0.as_raw_fd())
    }

    fn control(&self, request: libc::Ioctl, argument: libc::c_int) -> io::Result<()> {
        // SAFETY: each of these requests takes a number, and touches no memory of ours.
        checked(unsafe { libc::ioctl(self.0.as_raw_fd(), request, argument) }).map(drop)
    }
}

impl AsFd for PerfEvent {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// A page of counters, and then the records.
pub struct Ring {
    /// Polls as readable when the ring has filled up to its watermark.
    pub owner: PerfEvent,
    mapping: MmapRaw,
    page_len: usize,
    /// A record that runs over the ring's end, joined.
    joined: Vec<u8>,
}

impl Ring {
    /// `len` must be a page times a power of two.
    pub fn map(owner: PerfEvent, len: usize) -> io::Result<Self> {
        let page_len = rustix::param::page_size();
        let mapping = MmapOptions::new().len(page_len + len).map_raw(&owner.0)?;
        Ok(Self { owner, mapping, page_len, joined: Vec::new() })
    }

    fn counter(&self, at: usize) -> &AtomicU64 {
        // SAFETY: it is an aligned word of the mapping's first page, which the kernel too accesses atomically.
        unsafe { AtomicU64::from_ptr(self.mapping.as_mut_ptr().add(at).cast()) }
    }

    /// Hands each waiting record to `take`, and gives its room back to the kernel.
    pub fn drain(&mut self, mut take: impl FnMut(&[u8])) {
        let ring_len = self.mapping.len() - self.page_len;
        let records = self.mapping.as_ptr().wrapping_add(self.page_len);
        // SAFETY: each range below lies in the mapping, and between the tail and the head. The kernel leaves
        // those bytes alone until the tail has passed them, which is after their last use.
        let bytes = |start: usize, len: usize| unsafe { slice::from_raw_parts(records.add(start), len) };
        let head = self.counter(HEAD_AT).load(Ordering::Acquire);
        let mut tail = self.counter(TAIL_AT).load(Ordering::Relaxed);
        while tail < head {
            // Records are multiples of 8 bytes, so the 8 that open one, and end in its length, never wrap.
            let start = tail as usize % ring_len;
            let len = usize::from(u16::from_ne_bytes([bytes(start, 8)[6], bytes(start, 8)[7]]));
            assert!(len >= 8 && len % 8 == 0 && len as u64 <= head - tail, "the kernel writes whole records");
            let before_end = len.min(ring_len - start);
            if before_end == len {
                take(bytes(start, len));
            } else {
                self.joined.clear();
                self.joined.extend_from_slice(bytes(start, before_end));
                self.joined.extend_from_slice(bytes(0, len - before_end));
                take(&self.joined);
            }
            tail += len as u64;
            self.counter(TAIL_AT).store(tail, Ordering::Release);
        }
    }
}
