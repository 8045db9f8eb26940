//! Replacing a file only once its new content is complete.
//!
//! The content is written to a file without a name, so a run that fails, is killed or runs out of memory
//! leaves nothing behind.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// The promise to put a nameless file in the place of `target`. Dropping it leaves the target untouched.
pub struct AtomicFile {
    target: PathBuf,
    /// The permissions of the file that is replaced, if there is one.
    permissions: Option<Permissions>,
}

impl AtomicFile {
    /// Gives the file to write for `path`. A device or pipe is opened itself, with nothing to commit.
    pub fn open(path: &Path) -> io::Result<(File, Option<Self>)> {
        let existing = fs::metadata(path).ok();
        // A link into /proc or /dev/fd stands for an open descriptor, which a rename would miss.
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|prefix| path.starts_with(prefix));
        if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok((OpenOptions::new().append(true).open(path)?, None));
        }
        if existing.is_some() {
            // A rename would get past the file's own write protection.
            OpenOptions::new().write(true).open(path)?;
        }
        let permissions = existing.map(|metadata| metadata.permissions());
        let atomic = Self { target: through_links(path), permissions };
        Ok((tempfile::tempfile_in(atomic.folder())?, Some(atomic)))
    }

    /// Puts `written`, the file that [`AtomicFile::open`] gave, in the target's place.
    pub fn commit(self, written: &File) -> io::Result<()> {
        let named = match self.link(written)? {
            Some(named) => named,
            None => self.copy(written)?,
        };
        Ok(named.persist(&self.target).map(drop)?)
    }

    /// Gives the file a name beside the target, where the system can do that.
    #[cfg(target_os = "linux")]
    fn link(&self, written: &File) -> io::Result<Option<NamedTempFile>> {
        use rustix::fs::{AtFlags, CWD, linkat};

        self.set_permissions(written)?;
        // Some file systems report a full disk only when the data is synced.
        written.sync_data()?;
        let descriptor = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(written));
        let linked = self.name_beside_target(|name| {
            linkat(CWD, &descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?;
            written.try_clone()
        });
        Ok(linked.ok())
    }

    #[cfg(not(target_os = "linux"))]
    fn link(&self, _: &File) -> io::Result<Option<NamedTempFile>> {
        Ok(None)
    }

    fn copy(&self, mut written: &File) -> io::Result<NamedTempFile> {
        let mut copy = self.name_beside_target(|name| File::create_new(name))?;
        self.set_permissions(copy.as_file())?;
        written.rewind()?;
        io::copy(&mut written, copy.as_file_mut())?;
        copy.as_file().sync_data()?;
        Ok(copy)
    }

    fn set_permissions(&self, file: &File) -> io::Result<()> {
        self.permissions.clone().map_or(Ok(()), |permissions| file.set_permissions(permissions))
    }

    fn name_beside_target(&self, create: impl FnMut(&Path) -> io::Result<File>) -> io::Result<NamedTempFile> {
        tempfile::Builder::new().prefix(".stackutils-").make_in(self.folder(), create)
    }

    fn folder(&self) -> PathBuf {
        self.target.with_file_name(".")
    }
}

/// Follows symbolic links, also to a file that does not exist yet.
fn through_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("out");
        let (_, atomic) = AtomicFile::open(&target).unwrap();
        // A file that had a name and lost it can get no other.
        let mut written = NamedTempFile::new().unwrap().into_file();
        written.write_all(b"a 1\n").unwrap();
        atomic.unwrap().commit(&written).unwrap();
        assert_eq!(fs::read(&target).unwrap(), b"a 1\n");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
