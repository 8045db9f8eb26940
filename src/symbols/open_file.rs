//! A binary that was opened while its process lived, and so needs no path.

use std::fs::File;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::bytes::{Bytes, Stamp};

/// A folder that is kept open, such as the root of a container, which may have no other name by the end.
pub struct OpenFolder {
    _handle: File,
    /// Leads to it for as long as this value lives.
    pub path: PathBuf,
}

impl OpenFolder {
    #[cfg(target_os = "linux")]
    pub fn new(handle: File) -> Self {
        let path = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&handle)).into();
        Self { _handle: handle, path }
    }
}

pub struct OpenFile {
    file: File,
    /// As it was when the process had it mapped.
    stamp: Stamp,
    /// The root of the process, if that is not ours. Its debug files are looked for there too.
    pub(super) root: Option<Arc<OpenFolder>>,
    /// Whether its content is copied, and not mapped.
    is_copied: bool,
    content: OnceLock<Option<Bytes>>,
}

impl OpenFile {
    pub fn new(file: File, root: Option<Arc<OpenFolder>>, is_copied: bool) -> Option<Self> {
        Some(Self { stamp: Stamp::of(&file)?, file, root, is_copied, content: OnceLock::new() })
    }

    /// Whether the file still holds what ran.
    pub fn is_unchanged(&self) -> bool {
        Stamp::of(&self.file) == Some(self.stamp)
    }

    /// What ran, or `None` if that is lost. Call it at the first sample in the file, to have the copy made in
    /// time, and again before each use: reading a mapping of a file that was cut short would end this process.
    pub fn content(&self) -> Option<&Bytes> {
        let load = || match self.is_copied {
            true => Bytes::copy(&self.file, self.stamp).filter(|_| self.is_unchanged()),
            false => Bytes::map_file(self.file.try_clone().ok()?),
        };
        self.content.get_or_init(load).as_ref().filter(|_| self.is_copied || self.is_unchanged())
    }
}

impl PartialEq for OpenFile {
    fn eq(&self, other: &Self) -> bool {
        self.stamp == other.stamp
    }
}

impl Eq for OpenFile {}

impl Hash for OpenFile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.stamp.hash(state);
    }
}
