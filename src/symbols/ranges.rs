//! A map from address ranges to values, in which a new range replaces what it overlaps, as `mmap` does.

use std::collections::BTreeMap;

#[derive(Clone, Copy)]
struct RangeEntry<T> {
    end: u64,
    value: T,
}

#[derive(Clone)]
pub struct Ranges<T> {
    by_start: BTreeMap<u64, RangeEntry<T>>,
}

impl<T> Default for Ranges<T> {
    fn default() -> Self {
        Self { by_start: BTreeMap::new() }
    }
}

impl<T: Copy> Ranges<T> {
    pub fn insert(&mut self, start: u64, len: u64, value: T) {
        let end = start.saturating_add(len);
        if start < end {
            self.remove(start, len);
            self.by_start.insert(start, RangeEntry { end, value });
        }
    }

    /// Clears a range. What reaches past either end of it keeps the part outside.
    pub fn remove(&mut self, start: u64, len: u64) {
        let end = start.saturating_add(len);
        while let Some((&old_start, &old)) = self.by_start.range(..end).next_back()
            && old.end > start
        {
            if old.end > end {
                self.by_start.insert(end, old);
            }
            if old_start < start {
                self.by_start.insert(old_start, RangeEntry { end: start, ..old });
            } else {
                self.by_start.remove(&old_start);
            }
        }
    }

    pub fn get(&self, address: u64) -> Option<T> {
        let (_, entry) = self.by_start.range(..=address).next_back()?;
        (address < entry.end).then_some(entry.value)
    }

    pub fn len(&self) -> usize {
        self.by_start.len()
    }
}
