//! Which paths name one source file, when each build lies in a folder of its own.
//!
//! Two paths that one run has are two files. Others are one file if they end in the same components, and the
//! longest common ending is matched first.

use std::collections::BTreeSet;

use crate::model::{Id, Interner, id_type, ids};
use crate::sys::hash::HashMap;

id_type! {
    pub struct PathId;
}

#[derive(Default)]
pub struct Files {
    paths: Interner<u8, PathId>,
    /// By path: the numbers of the runs that have it, in order.
    runs: Vec<Vec<usize>>,
}

impl Files {
    pub fn add(&mut self, path: &[u8]) -> PathId {
        let id = self.paths.intern(path);
        self.runs.resize(self.paths.len(), Vec::new());
        id
    }

    pub fn get(&self, path: PathId) -> &[u8] {
        self.paths.get(path)
    }

    pub fn note_run(&mut self, path: PathId, run: usize) {
        let runs = &mut self.runs[path.index()];
        runs.extend((runs.last() != Some(&run)).then_some(run));
    }

    /// For each path, the first one that names the same file.
    pub fn matched(&self) -> Vec<PathId> {
        /// More components than these never decide a match, and no more files than these are tried for one.
        const MOST_TRIED: usize = 32;
        let mut files: Vec<PathId> = ids(self.paths.len()).collect();
        let mut runs: Vec<BTreeSet<usize>> =
            self.runs.iter().map(|runs| runs.iter().copied().collect()).collect();
        for components in (1..=MOST_TRIED).rev() {
            let mut by_ending = HashMap::<&[u8], Vec<PathId>>::default();
            for (path, text) in self.paths.iter().enumerate() {
                // A path that has been matched follows its file, which comes earlier.
                files[path] = files[files[path].index()];
                let Some(ending) = ending(text, components).filter(|_| files[path].index() == path) else {
                    continue;
                };
                let others = by_ending.entry(ending).or_default();
                match others
                    .iter()
                    .take(MOST_TRIED)
                    .find(|other| runs[other.index()].is_disjoint(&runs[path]))
                {
                    Some(&other) => {
                        let own_runs = std::mem::take(&mut runs[path]);
                        runs[other.index()].extend(own_runs);
                        files[path] = other;
                    }
                    None => others.push(files[path]),
                }
            }
        }
        files
    }
}

/// The last components of a path, if it has so many.
fn ending(path: &[u8], components: usize) -> Option<&[u8]> {
    let starts = memchr::memrchr2_iter(b'/', b'\\', path).map(|slash| slash + 1);
    Some(&path[starts.chain([0]).nth(components - 1)?..])
}
