//! A buffer for the kernel to copy into.

use std::ops::{Deref, DerefMut};

pub const PAGE: usize = 4096;

/// Zeroed bytes that start at a page boundary.
///
/// A large `Vec` starts 16 bytes past a page boundary, and at that offset AMD processors copy from the page
/// cache several times more slowly.
#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    /// Where the first page boundary lies in `bytes`.
    start: usize,
}

impl Buffer {
    /// Grows to at least `len` bytes, keeping the first `used`.
    pub fn make_room(&mut self, len: usize, used: usize) {
        if self.len() < len {
            // Unlike `resize`, a fresh allocation leaves its unused pages untouched.
            let len = len.max(self.len() + self.len() / 4).next_multiple_of(PAGE);
            let mut bytes = vec![0; len + PAGE];
            let start = bytes.as_ptr().addr().wrapping_neg() % PAGE;
            bytes.truncate(start + len);
            bytes[start..start + used].copy_from_slice(&self[..used]);
            *self = Self { bytes, start };
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..]
    }
}
