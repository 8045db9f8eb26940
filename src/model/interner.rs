//! Slices numbered in the order first seen, stored end to end in one arena.

use std::hash::{BuildHasher, Hasher};

use bytemuck::NoUninit;
use hashbrown::HashTable;

use super::Id;
use crate::sys::hash::RandomState;

/// Gives each distinct slice of `T` an id of type `I`.
///
/// The hash is seeded anew in each run, so no input can be built to collide; ids never depend on it.
#[derive(Clone)]
pub struct Interner<T, I = u32> {
    arena: Vec<T>,
    /// Slice `id` is `arena[bounds[id]..bounds[id + 1]]`.
    bounds: Vec<usize>,
    table: HashTable<Slot<I>>,
    seed: RandomState,
}

/// Keeping the hash lets the table grow without reading the arena.
#[derive(Clone, Copy)]
struct Slot<I> {
    id: I,
    hash: u32,
}

/// The table takes its index from the low bits of a 64-bit hash, and its tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// The slice as bytes, which are hashed and compared in bulk. A slice of a newtype would go item by item.
#[inline]
fn bytes<T: NoUninit>(slice: &[T]) -> &[u8] {
    bytemuck::cast_slice(slice)
}

impl<T, I> Default for Interner<T, I> {
    fn default() -> Self {
        Self { arena: Vec::new(), bounds: vec![0], table: HashTable::new(), seed: RandomState::default() }
    }
}

impl<T: NoUninit, I: Id> Interner<T, I> {
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub fn get(&self, id: I) -> &[T] {
        &self.arena[self.bounds[id.index()]..self.bounds[id.index() + 1]]
    }

    /// All slices end to end. A new one goes at the end, and none ever changes its place.
    #[inline]
    pub fn arena(&self) -> &[T] {
        &self.arena
    }

    /// Appends slice `id` to `out`.
    #[inline]
    pub fn append(&self, id: I, out: &mut Vec<T>) {
        const SHORT: usize = 64;
        let start = self.bounds[id.index()];
        let end = self.bounds[id.index() + 1];
        // A copy of fixed size is done in line, where one of any other size is a call. The excess is cut off.
        match self.arena[start..].first_chunk::<SHORT>().filter(|_| end - start <= SHORT) {
            Some(chunk) => {
                out.extend_from_slice(chunk);
                out.truncate(out.len() - SHORT + (end - start));
            }
            None => out.extend_from_slice(&self.arena[start..end]),
        }
    }

    /// The slices in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        self.bounds.windows(2).map(|bounds| &self.arena[bounds[0]..bounds[1]])
    }

    #[inline]
    fn hash(&self, slice: &[T]) -> u32 {
        let mut hasher = self.seed.build_hasher();
        hasher.write(bytes(slice));
        hasher.finish() as u32
    }

    /// The id of `slice`; a new one has the index `len()` as it was before.
    #[inline]
    pub fn intern(&mut self, slice: &[T]) -> I {
        let hash = self.hash(slice);
        self.find_hashed(slice, hash).unwrap_or_else(|| self.insert(slice, hash))
    }

    /// The ids of all slices of `other`. In a large table that is faster than interning one after the other, since
    /// the memory that several of them need is fetched at once.
    pub fn intern_all<J: Id>(&mut self, other: &Interner<T, J>) -> Vec<I> {
        const AT_ONCE: usize = 256;
        let mut ids = Vec::with_capacity(other.len());
        for slices in Vec::from_iter(other.iter()).chunks(AT_ONCE) {
            let known = self.likely_ids(slices.iter().copied());
            let ends =
                |id| bytes(self.get(id)).first().zip(bytes(self.get(id)).last()).map_or(0, |(a, b)| a ^ b);
            std::hint::black_box(known.into_iter().fold(0, |all, id| all ^ ends(id)));
            ids.extend(slices.iter().map(|slice| self.intern(slice)));
        }
        ids
    }

    /// The id of `slice`, if it was interned.
    #[inline]
    pub fn find(&self, slice: &[T]) -> Option<I> {
        self.find_hashed(slice, self.hash(slice))
    }

    #[inline]
    fn find_hashed(&self, slice: &[T], hash: u32) -> Option<I> {
        let is_equal = |slot: &Slot<I>| slot.hash == hash && bytes(self.get(slot.id)) == bytes(slice);
        self.table.find(widen(hash), is_equal).map(|slot| slot.id)
    }

    /// The likely ids of those slices that are known. No lookup waits for another, so the processor fetches
    /// many parts of the table at once.
    pub fn likely_ids<'a>(&self, slices: impl Iterator<Item = &'a [T]>) -> Vec<I> {
        let hashes: Vec<u32> = slices.map(|slice| self.hash(slice)).collect();
        hashes.into_iter().filter_map(|hash| Some(self.table.find(widen(hash), |_| true)?.id)).collect()
    }

    fn insert(&mut self, slice: &[T], hash: u32) -> I {
        let id = self.push(slice);
        self.table.insert_unique(widen(hash), Slot { id, hash }, |slot| widen(slot.hash));
        id
    }

    /// Stores `slice` under a new id, where [`Interner::intern`] will not find it.
    #[inline]
    pub fn push(&mut self, slice: &[T]) -> I {
        self.arena.extend_from_slice(slice);
        self.bounds.push(self.arena.len());
        I::from_index(self.len() - 1)
    }

    /// Frees the table of hashes. [`Interner::intern`] then finds none of the slices so far.
    pub fn forget_hashes(&mut self) {
        self.table = HashTable::new();
    }

    pub fn clear(&mut self) {
        self.arena.clear();
        self.bounds.truncate(1);
        self.table.clear();
    }
}
