//! Checked reading of the little-endian fields that records and header sections are made of.

use crate::sys::text::until_nul;

/// The bytes not yet read. Every method gives `None` where they run out.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    /// The bytes of `count` 64-bit words.
    #[inline]
    pub fn words(&mut self, count: u64) -> Option<&'a [u8]> {
        self.bytes(usize::try_from(count).ok()?.checked_mul(8)?)
    }

    /// The bytes of as many 64-bit words as the first says follow it.
    #[inline]
    pub fn counted_words(&mut self) -> Option<&'a [u8]> {
        let count = self.u64()?;
        self.words(count)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    #[inline]
    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub fn i32(&mut self) -> Option<i32> {
        self.array().map(i32::from_le_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// A 32-bit length, then that many bytes: a string and its padding of NULs.
    pub fn counted_string(&mut self) -> Option<&'a [u8]> {
        let len = self.u32()?;
        self.bytes(len as usize).map(until_nul)
    }

    /// The NUL-terminated string that is the last of a record's own fields.
    pub fn last_string(self) -> &'a [u8] {
        until_nul(self.0)
    }
}

pub fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word))
}
