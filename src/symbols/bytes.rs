//! The content of a file or of an unpacked section, shared by all that is parsed from it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::ops::Deref;
use std::path::Path;
use std::rc::Rc;

use crate::sys::text::until_nul;

/// From this size, single strings are read from the file. Touching a mapping brings in 64 KiB at a time, so a
/// few thousand names would keep all of a table of tens of megabytes in memory.
const LARGE_FILE: usize = 32 << 20;

#[derive(Debug)]
enum Storage {
    Mapped {
        mapping: memmap2::Mmap,
        /// Kept open only if it is large.
        file: Option<File>,
    },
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
        let file = (mapping.len() >= LARGE_FILE).then_some(file);
        Some(Self(Rc::new(Storage::Mapped { mapping, file })))
    }

    /// The bytes from `offset` up to a NUL; none if the offset is past the end.
    pub fn string_at(&self, offset: usize) -> Cow<'_, [u8]> {
        let read = |mut file: &File| {
            file.seek(SeekFrom::Start(offset as u64)).ok()?;
            let mut string = Vec::new();
            BufReader::with_capacity(512, file).read_until(0, &mut string).ok()?;
            string.pop_if(|last| *last == 0);
            Some(string)
        };
        match &*self.0 {
            Storage::Mapped { file: Some(file), .. } => read(file).unwrap_or_default().into(),
            _ => until_nul(self.get(offset..).unwrap_or_default()).into(),
        }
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
            Storage::Mapped { mapping, .. } => mapping,
            Storage::Owned(bytes) => bytes,
        }
    }
}

// SAFETY: nothing changes a `Storage`, so its bytes stay at one address until the last `Rc` is dropped.
// `gimli` asks for this promise before it reads a mapped file without copying it.
unsafe impl gimli::StableDeref for Bytes {}
// SAFETY: a clone points at the same `Storage`.
unsafe impl gimli::CloneStableDeref for Bytes {}
