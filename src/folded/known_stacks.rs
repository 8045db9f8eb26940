//! A table of stacks that finds each by its text. Runs of one program have mostly the same stacks, so from the
//! second file on a line costs one lookup, and its frames none.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::line::frames;
use super::profile::warm_stacks;
use crate::model::{Columns, FrameId, Id, Interner, Merge, Profile, Row};
use crate::sys::hash::RandomState;
use crate::sys::simd::same;

pub struct KnownStacks {
    /// Its frames are only names, and its rows have no weight. The texts are not kept, since they are far longer.
    profile: Profile,
    /// Each row with the hash of its text.
    rows: HashTable<(u64, Row)>,
    seed: RandomState,
    latest: Option<Row>,
    stack: Vec<FrameId>,
}

impl Default for KnownStacks {
    fn default() -> Self {
        let (rows, seed, latest, stack) = Default::default();
        Self { profile: Profile::new(Columns::default(), Merge::Nothing), rows, seed, latest, stack }
    }
}

impl KnownStacks {
    pub fn into_profile(self) -> Profile {
        self.profile
    }

    /// Rows are numbered in the order first seen.
    #[inline]
    pub fn row(&mut self, text: &[u8]) -> Row {
        let row = self.next_row(text).unwrap_or_else(|| self.look_up(text));
        *self.latest.insert(row)
    }

    /// The row of each text. In a large table that is several times as fast as asking for one after the other.
    pub fn rows(&mut self, texts: &Interner<u8>) -> Vec<Row> {
        const AT_ONCE: usize = 128;
        /// A table with no more rows than this stays in the cache anyway.
        const CACHED_ROWS: usize = 1 << 13;
        let mut rows = Vec::with_capacity(texts.len());
        for texts in Vec::from_iter(texts.iter()).chunks(AT_ONCE) {
            if self.rows.len() > CACHED_ROWS && self.next_row(texts[0]).is_none() {
                self.warm(texts);
            }
            rows.extend(texts.iter().map(|text| self.row(text)));
        }
        rows
    }

    /// Sorted files have their stacks in the same order, so the row after the latest is worth a try.
    #[inline]
    fn next_row(&self, text: &[u8]) -> Option<Row> {
        let next = self.latest.map(|row| row.index() + 1).filter(|&next| next < self.profile.stacks.len());
        next.map(Row::from_index).filter(|&row| self.has_text(row, text))
    }

    /// Brings into the cache what looking these texts up will read.
    fn warm(&self, texts: &[&[u8]]) {
        let hashes = Vec::from_iter(texts.iter().map(|text| self.seed.hash_one(text)));
        let likely_row = |hash| Some(self.rows.find(hash, |_| true)?.1);
        warm_stacks(&self.profile, &Vec::from_iter(hashes.into_iter().filter_map(likely_row)));
    }

    fn look_up(&mut self, text: &[u8]) -> Row {
        let hash = self.seed.hash_one(text);
        if let Some(&(_, row)) = self.rows.find(hash, |&(own, row)| own == hash && self.has_text(row, text)) {
            return row;
        }
        let Profile { catalog, stacks, .. } = &mut self.profile;
        // A stack opens with much of the one before.
        let (mut rest, earlier) = (text, self.latest.map_or(&[][..], |row| stacks.frames(row)));
        self.stack.clear();
        for &frame in earlier {
            let name = catalog.name(frame);
            match rest.split_at_checked(name.len()) {
                Some((first, [b';', after @ ..])) if !after.is_empty() && same(first, name) => rest = after,
                _ => break,
            }
            self.stack.push(frame);
        }
        self.stack.extend(frames(rest).map(|name| catalog.add_name(name)));
        let row = stacks.row_of(&self.stack);
        self.rows.insert_unique(hash, (hash, row), |&(hash, _)| hash);
        row
    }

    /// Starts at the leaf, where stacks differ most.
    #[inline]
    fn has_text(&self, row: Row, mut text: &[u8]) -> bool {
        let Some((&root, callees)) = self.profile.stacks.frames(row).split_first() else {
            return text.is_empty();
        };
        for &frame in callees.iter().rev() {
            let name = self.profile.catalog.name(frame);
            match text.len().checked_sub(name.len()).map(|start| text.split_at(start)) {
                Some(([before @ .., b';'], last)) if same(last, name) => text = before,
                _ => return false,
            }
        }
        let name = self.profile.catalog.name(root);
        text.len() == name.len() && same(text, name)
    }
}
