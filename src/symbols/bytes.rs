//! The content of a file or of an unpacked section, shared by all that is parsed from it.

use std::fs::File;
use std::ops::Deref;
use std::path::Path;
use std::rc::Rc;

#[derive(Debug)]
enum Storage {
    Mapped(memmap2::Mmap),
    Owned(Vec<u8>),
}

/// Cloning shares the bytes.
#[derive(Clone, Debug)]
pub struct Bytes(Rc<Storage>);

/// A range of [`Bytes`] that `gimli` can parse.
pub type Reader = gimli::EndianReader<gimli::RunTimeEndian, Bytes>;

impl Bytes {
    /// Maps a regular file, so that only the pages in use are read of one that may take gigabytes.
    pub fn map(path: &Path) -> Option<Self> {
        // A recording may name a device or a FIFO, and opening one can block.
        if !path.is_file() {
            return None;
        }
        let file = File::open(path).ok()?;
        // SAFETY: the mapping is only read, as plain bytes. Linkers and package managers replace a
        // binary rather than write into it.
        let mapping = unsafe { memmap2::Mmap::map(&file) }.ok()?;
        Some(Self(Rc::new(Storage::Mapped(mapping))))
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Rc::new(Storage::Owned(bytes)))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &*self.0 {
            Storage::Mapped(mapping) => mapping,
            Storage::Owned(bytes) => bytes,
        }
    }
}

// SAFETY: nothing changes a `Storage`, so its bytes stay at one address until the last `Rc` is dropped.
// `gimli` asks for this promise before it reads a mapped file without copying it.
unsafe impl gimli::StableDeref for Bytes {}
// SAFETY: a clone points at the same `Storage`.
unsafe impl gimli::CloneStableDeref for Bytes {}
