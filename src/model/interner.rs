//! Slices numbered in the order first seen, stored end to end in one arena.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;

/// The hash is seeded anew in each run, so no input can be built to collide; ids never depend on it.
#[derive(Clone)]
pub struct Interner<T> {
    arena: Vec<T>,
    /// Slice `id` is `arena[bounds[id]..bounds[id + 1]]`.
    bounds: Vec<usize>,
    table: HashTable<Slot>,
    seed: ahash::RandomState,
}

/// Keeping the hash lets the table grow without reading the arena.
#[derive(Clone, Copy)]
struct Slot {
    id: u32,
    hash: u32,
}

/// The table takes its index from the low bits and its tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { arena: Vec::new(), bounds: vec![0], table: HashTable::new(), seed: ahash::RandomState::new() }
    }
}

impl<T: Copy + Eq + Hash> Interner<T> {
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub fn get(&self, id: u32) -> &[T] {
        &self.arena[self.bounds[id as usize]..self.bounds[id as usize + 1]]
    }

    /// Appends slice `id` to `out`.
    #[inline]
    pub fn append(&self, id: u32, out: &mut Vec<T>) {
        const SHORT: usize = 64;
        let (start, end) = (self.bounds[id as usize], self.bounds[id as usize + 1]);
        // Copying a fixed size and cutting back saves a call, and its guess at the length.
        match self.arena[start..].first_chunk::<SHORT>().filter(|_| end - start <= SHORT) {
            Some(chunk) => {
                out.extend_from_slice(chunk);
                out.truncate(out.len() - SHORT + (end - start));
            }
            None => out.extend_from_slice(&self.arena[start..end]),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        self.bounds.windows(2).map(|bounds| &self.arena[bounds[0]..bounds[1]])
    }

    #[inline]
    fn hash(&self, slice: &[T]) -> u32 {
        let mut hasher = self.seed.build_hasher();
        T::hash_slice(slice, &mut hasher);
        hasher.finish() as u32
    }

    #[inline]
    fn find_hashed(&self, slice: &[T], hash: u32) -> Option<u32> {
        self.table
            .find(widen(hash), |slot| slot.hash == hash && self.get(slot.id) == slice)
            .map(|slot| slot.id)
    }

    /// The id of `slice`; a new one is `len()` as it was before.
    #[inline]
    pub fn intern(&mut self, slice: &[T]) -> u32 {
        let hash = self.hash(slice);
        self.find_hashed(slice, hash).unwrap_or_else(|| self.insert(slice, hash))
    }

    /// The likely ids of those slices that are known. No lookup waits for another, so the processor fetches
    /// many parts of the table at once.
    pub fn likely_ids<'a>(&self, slices: impl Iterator<Item = &'a [T]>) -> Vec<u32>
    where
        T: 'a,
    {
        let hashes: Vec<u32> = slices.map(|slice| self.hash(slice)).collect();
        hashes.into_iter().filter_map(|hash| Some(self.table.find(widen(hash), |_| true)?.id)).collect()
    }

    fn insert(&mut self, slice: &[T], hash: u32) -> u32 {
        let id = self.push(slice);
        self.table.insert_unique(widen(hash), Slot { id, hash }, |slot| widen(slot.hash));
        id
    }

    /// Stores `slice` under a new id, where [`Interner::intern`] will not find it.
    #[inline]
    pub fn push(&mut self, slice: &[T]) -> u32 {
        self.arena.extend_from_slice(slice);
        self.bounds.push(self.arena.len());
        u32::try_from(self.len() - 1).expect("memory runs out before 2^32 entries")
    }

    pub fn clear(&mut self) {
        self.arena.clear();
        self.bounds.truncate(1);
        self.table.clear();
    }
}
