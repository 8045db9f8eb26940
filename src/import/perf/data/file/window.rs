//! Bytes on their way to being records. A record that must wait its turn stays where it was read.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::rc::Rc;

/// Room for several records of the largest size.
pub const BUFFER_LEN: usize = 512 << 10;

const MAX_RECORD_LEN: usize = u16::MAX as usize;

/// Shared between a [`Window`] and the records that wait in `Order`. No byte is overwritten while it is shared.
pub type Buffer = Rc<RefCell<Box<[u8]>>>;

pub struct Window {
    pub buffer: Buffer,
    /// The part of `buffer` that has been filled and not yet taken.
    pub unread: Range<usize>,
    /// Earlier buffers, oldest first. Each is used again once no waiting record holds it.
    retired: VecDeque<Buffer>,
}

impl Window {
    pub fn new() -> Self {
        Self { buffer: new_buffer(), unread: 0..0, retired: VecDeque::new() }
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
        let len = self.unread.len();
        next.borrow_mut()[..len].copy_from_slice(&self.buffer.borrow()[self.unread.clone()]);
        self.retired.push_back(std::mem::replace(&mut self.buffer, next));
        self.unread = 0..len;
    }
}

fn new_buffer() -> Buffer {
    Rc::new(RefCell::new(vec![0; BUFFER_LEN].into()))
}
