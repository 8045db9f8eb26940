//! The content of a file or of an unpacked section, shared by all that is parsed from it.

use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use crate::sys::text::until_nul;

/// From this size, single strings are read from the file. Touching a mapping brings in 64 KiB at a time, so a
/// few thousand names would keep all of a table of tens of megabytes in memory.
const LARGE_FILE: usize = 32 << 20;

/// Tells a file from all others, and from what it held at another time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    device_and_inode: Option<(u64, u64)>,
    pub len: u64,
    pub modified: SystemTime,
}

impl Stamp {
    pub fn of(file: &File) -> Option<Self> {
        Self::from(file.metadata().ok()?)
    }

    pub fn at(path: &Path) -> Option<Self> {
        Self::from(path.metadata().ok()?)
    }

    fn from(file: Metadata) -> Option<Self> {
        Some(Self {
            device_and_inode: device_and_inode(&file),
            len: file.len(),
            modified: file.modified().ok()?,
        })
    }
}

#[cfg(unix)]
pub fn device_and_inode(file: &Metadata) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    Some((file.dev(), file.ino()))
}

#[cfg(not(unix))]
pub fn device_and_inode(_: &Metadata) -> Option<(u64, u64)> {
    None
}

#[derive(Debug)]
enum Storage {
    Mapped {
        mapping: memmap2::Mmap,
        /// Kept open only if it is large.
        file: Option<Mutex<File>>,
        stamp: Stamp,
    },
    /// With the stamp of the file that it is a copy of, if any.
    Owned(Vec<u8>, Option<Stamp>),
}

/// Cloning shares the bytes.
#[derive(Clone, Debug)]
pub struct Bytes(Arc<Storage>);

/// A range of [`Bytes`] that `gimli` can parse.
pub type Reader = gimli::EndianReader<gimli::RunTimeEndian, Bytes>;

impl Bytes {
    /// Maps a regular file, so that only the pages in use are read of one that may take gigabytes.
    pub fn map(path: &Path) -> Option<Self> {
        // A recording may name a device or a FIFO, and opening one can block.
        if !path.is_file() {
            return None;
        }
        Self::map_file(File::open(path).ok()?)
    }

    pub fn map_file(file: File) -> Option<Self> {
        let stamp = Stamp::of(&file)?;
        // SAFETY: the mapping is only read, as plain bytes. Linkers and package managers replace a
        // binary rather than write into it.
        let mapping = unsafe { memmap2::Mmap::map(&file) }.ok()?;
        let file = (mapping.len() >= LARGE_FILE).then(|| Mutex::new(file));
        Some(Self(Arc::new(Storage::Mapped { mapping, file, stamp })))
    }

    /// Reads a file that has just been opened.
    pub fn copy(file: &File, stamp: Stamp) -> Option<Self> {
        let mut bytes = Vec::with_capacity(stamp.len as usize);
        file.take(stamp.len).read_to_end(&mut bytes).ok()?;
        Some(Self(Arc::new(Storage::Owned(bytes, Some(stamp)))))
    }

    /// That of the file which the bytes are from.
    pub fn stamp(&self) -> Option<Stamp> {
        match *self.0 {
            Storage::Mapped { stamp, .. } => Some(stamp),
            Storage::Owned(_, stamp) => stamp,
        }
    }

    /// The bytes from `offset` up to a NUL; none if the offset is past the end.
    pub fn string_at(&self, offset: usize) -> Cow<'_, [u8]> {
        let read = |file: &Mutex<File>| {
            let file = &mut *file.lock().ok()?;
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
        Self(Arc::new(Storage::Owned(bytes, None)))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &*self.0 {
            Storage::Mapped { mapping, .. } => mapping,
            Storage::Owned(bytes, _) => bytes,
        }
    }
}

// SAFETY: nothing changes a `Storage`, so its bytes stay at one address until the last `Arc` is dropped.
// `gimli` asks for this promise before it reads a mapped file without copying it.
unsafe impl gimli::StableDeref for Bytes {}
// SAFETY: a clone points at the same `Storage`.
unsafe impl gimli::CloneStableDeref for Bytes {}
