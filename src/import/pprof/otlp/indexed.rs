//! Messages so large that going through all their fields for each number would take most of the time.

use crate::error::Result;
use crate::import::pprof::protobuf::Field;

/// A message, and the part of it in which the fields of each number from 1 to `N` lie.
pub struct IndexedMessage<'a, const N: usize> {
    pub whole: Field<'a>,
    /// The start and end of each part in the file.
    parts: [(usize, usize); N],
}

impl<'a, const N: usize> IndexedMessage<'a, N> {
    /// Goes through a message once, and shows each of its fields to `check`.
    pub fn new(whole: &Field<'a>, mut check: impl FnMut(&Field<'a>) -> Result<()>) -> Result<Self> {
        let mut parts = [(whole.end, 0); N];
        whole.each_field(|field| {
            if let Some((start, end)) = parts.get_mut(field.number as usize - 1) {
                (*start, *end) = (field.start.min(*start), field.end);
            }
            check(field)
        })?;
        Ok(Self { whole: *whole, parts })
    }

    /// The message, with all its fields of this number and as few others as may be.
    fn part(&self, number: u32) -> Field<'a> {
        let (start, end) = self.parts[number as usize - 1];
        self.whole.narrowed(start..end.max(start))
    }

    #[inline]
    pub fn each_numbered(&self, number: u32, visit: impl FnMut(&Field<'a>) -> Result<()>) -> Result<()> {
        self.part(number).each_numbered(number, visit)
    }

    pub fn collect<T>(&self, number: u32, read: impl FnMut(&Field<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.part(number).collect(number, read)
    }

    pub fn integer_at(&self, number: u32) -> Result<u64> {
        self.part(number).integer_at(number)
    }
}
