//! Address ranges in which a newcomer takes its place from whatever was there, as mappings do.

use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Ranges<T>(BTreeMap<u64, (u64, T)>);

impl<T> Default for Ranges<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Copy> Ranges<T> {
    pub fn insert(&mut self, start: u64, len: u64, value: T) {
        let end = start.saturating_add(len);
        if start < end {
            self.remove(start, len);
            self.0.insert(start, (end, value));
        }
    }

    /// Clears a range. What reaches past either end of it keeps the part outside.
    pub fn remove(&mut self, start: u64, len: u64) {
        let end = start.saturating_add(len);
        while let Some((&old_start, &(old_end, old))) = self.0.range(..end).next_back()
            && old_end > start
        {
            if old_end > end {
                self.0.insert(end, (old_end, old));
            }
            if old_start < start {
                self.0.insert(old_start, (start, old));
            } else {
                self.0.remove(&old_start);
            }
        }
    }

    pub fn get(&self, address: u64) -> Option<T> {
        let (_, &(end, value)) = self.0.range(..=address).next_back()?;
        (address < end).then_some(value)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
