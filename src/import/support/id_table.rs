//! The entries of a file's table, by the ids that the file gives them.

use crate::sys::hash::HashMap;

/// Most writers count from 1, which needs no hashing.
pub struct IdTable<T> {
    /// The entries with the ids 1, 2, 3 and so on.
    counted: Vec<T>,
    scattered: HashMap<u64, T>,
}

impl<T> Default for IdTable<T> {
    fn default() -> Self {
        Self { counted: Vec::new(), scattered: HashMap::default() }
    }
}

impl<T> IdTable<T> {
    /// False if the id has an entry already, which then stays.
    #[must_use]
    pub fn insert(&mut self, id: u64, entry: T) -> bool {
        if self.get(id).is_some() {
            return false;
        }
        if id == self.counted.len() as u64 + 1 {
            self.counted.push(entry);
        } else {
            self.scattered.insert(id, entry);
        }
        true
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<&T> {
        let counted = usize::try_from(id.wrapping_sub(1)).ok().and_then(|at| self.counted.get(at));
        counted.or_else(|| self.get_scattered(id))
    }

    /// Out of line, to keep the loop over a sample's ids small.
    #[inline(never)]
    fn get_scattered(&self, id: u64) -> Option<&T> {
        self.scattered.get(&id)
    }
}
