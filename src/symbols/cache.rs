//! Symbols and debug information that are read once, and serve all the recordings that need them.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::binary::Binary;
use super::bytes::Stamp;
use super::kallsyms::Kallsyms;
use super::kernel::KernelNames;
use super::library::{Kernel, Library};
use super::query::Detail;
use super::search::Files;
use crate::sys::hash::HashMap;

/// What so many recordings in a row have not used is dropped, so that a series of builds is not all held.
const MAX_RECORDINGS_UNUSED: u64 = 4;

/// Clones share their content, also between threads.
#[derive(Clone, Default)]
pub struct SymbolCache(Arc<Shelves>);

#[derive(Default)]
pub(super) struct Shelves {
    pub files: Shelf<FilesKey, Result<Files, String>>,
    /// By the files of its code, its symbols and its debug information.
    pub binaries: Shelf<([Option<Stamp>; 3], Detail), Shared<Binary>>,
    pub kernels: Shelf<(KernelKey, Detail), Result<Shared<KernelNames>, String>>,
    pub module_lists: Shelf<KernelKey, Result<Shared<Kallsyms>, String>>,
}

/// A library, the folder that stands in for `/`, and the file that is at its path.
type FilesKey = (Library, Option<PathBuf>, Option<Stamp>);

/// A recorded kernel, and the places that the user gave for its symbols.
pub(super) type KernelKey = (Kernel, [Option<PathBuf>; 2]);

impl SymbolCache {
    pub(super) fn shelves(&self) -> &Shelves {
        &self.0
    }

    /// Says that one more recording begins to be named.
    pub(super) fn age(&self) {
        self.0.files.age();
        self.0.binaries.age();
        self.0.kernels.age();
        self.0.module_lists.age();
    }
}

/// Names that several recordings look up, one at a time.
pub(super) struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

struct Slot<V> {
    value: Arc<OnceLock<V>>,
    recordings_unused: u64,
}

pub(super) struct Shelf<K, V>(Shared<HashMap<K, Slot<V>>>);

impl<K, V> Default for Shelf<K, V> {
    fn default() -> Self {
        Self(Shared::new(HashMap::default()))
    }
}

impl<K: Hash + Eq, V: Clone> Shelf<K, V> {
    /// While one thread loads a value, only those that want the same one wait.
    pub fn get_or_load(&self, key: K, load: impl FnOnce() -> V) -> V {
        let mut slots = self.0.lock();
        let slot = slots.entry(key).or_insert_with(|| Slot { value: Arc::default(), recordings_unused: 0 });
        slot.recordings_unused = 0;
        let value = slot.value.clone();
        drop(slots);
        value.get_or_init(load).clone()
    }

    fn age(&self) {
        self.0.lock().retain(|_, slot| {
            slot.recordings_unused += 1;
            slot.recordings_unused <= MAX_RECORDINGS_UNUSED
        });
    }
}
