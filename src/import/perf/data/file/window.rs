//! Bytes on their way to being records. A record that must wait its turn stays where it was read.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::rc::Rc;

use crate::io::{Buffer, PAGE};

/// Room for several records of the largest size.
pub const BUFFER_LEN: usize = 512 << 10;

const MAX_RECORD_LEN: usize = u16::MAX as usize;

/// Shared between a [`Window`] and the records that wait in `Order`. No byte is overwritten while it is shared.
pub type SharedBuffer = Rc<RefCell<Buffer>>;

pub struct Window {
    pub buffer: SharedBuffer,
    /// The part of `buffer` that has been filled and not yet taken.
    pub unread: Range<usize>,
    /// Earlier buffers, oldest first. Each is used again once no waiting record holds it.
    retired: VecDeque<SharedBuffer>,
}

impl Window {
    /// For bytes from `offset` of a file on. Each keeps its place within a page, which makes the kernel's copy faster.
    pub fn at(offset: u64) -> Self {
        let start = offset as usize % PAGE;
        Self { buffer: new_buffer(), unread: start..start, retired: VecDeque::new() }
    }

    /// Lets `fill` add bytes after the unread ones, which must be less than a record, and returns how many it did.
    pub fn refill(&mut self, fill: impl FnOnce(&mut [u8]) -> io::Result<usize>) -> io::Result<usize> {
        if BUFFER_LEN - self.unread.end < MAX_RECORD_LEN {
            self.change_buffer();
        }
        let got = fill(&mut self.buffer.borrow_mut()[self.unread.end..])?;
        self.unread.end += got;
        Ok(got)
    }

    fn change_buffer(&mut self) {
        let free = self.retired.iter().position(|buffer| Rc::strong_count(buffer) == 1);
        let next = free.and_then(|index| self.retired.remove(index)).unwrap_or_else(new_buffer);
        let start = self.unread.start % PAGE;
        let moved = start..start + self.unread.len();
        next.borrow_mut()[moved.clone()].copy_from_slice(&self.buffer.borrow()[self.unread.clone()]);
        self.retired.push_back(std::mem::replace(&mut self.buffer, next));
        self.unread = moved;
    }
}

fn new_buffer() -> SharedBuffer {
    let mut buffer = Buffer::default();
    buffer.make_room(BUFFER_LEN, 0);
    Rc::new(RefCell::new(buffer))
}
