//! Replacing a file only once its new content is complete.
//!
//! The content is written to a file without a name, so a run that fails, is killed or runs out of memory
//! leaves nothing behind.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// The promise to put a nameless file in the place of `target`. Dropping it leaves the target untouched.
pub struct AtomicFile {
    target: PathBuf,
    /// The file that is replaced, if there is one. Its owner and permissions stay.
    existing: Option<Metadata>,
}

impl AtomicFile {
    /// Gives the file to write for `path`. A device or pipe is opened itself, with nothing to commit.
    pub fn open(path: &Path) -> io::Result<(File, Option<Self>)> {
        let existing = fs::metadata(path).ok();
        let links = through_links(path);
        if links.iter().any(|link| is_descriptor(link))
            || existing.as_ref().is_some_and(|metadata| !metadata.is_file())
        {
            return Ok((OpenOptions::new().append(true).open(path)?, None));
        }
        if existing.is_some() {
            // A rename would get past the file's own write protection.
            OpenOptions::new().write(true).open(path)?;
        }
        let atomic = Self { target: links.last().cloned().unwrap_or_default(), existing };
        Ok((tempfile::tempfile_in(atomic.folder())?, Some(atomic)))
    }

    /// Puts `written`, the file that [`AtomicFile::open`] gave, in the target's place.
    pub fn commit(self, written: &File) -> io::Result<()> {
        if self.set_owner(written).is_err() {
            return self.overwrite(written);
        }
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
        self.set_owner(copy.as_file())?;
        self.set_permissions(copy.as_file())?;
        written.rewind()?;
        io::copy(&mut written, copy.as_file_mut())?;
        copy.as_file().sync_data()?;
        Ok(copy)
    }

    /// Only root may give a file away, so for other users the owner of another's file stays only if the file does.
    fn overwrite(&self, mut written: &File) -> io::Result<()> {
        let mut target = OpenOptions::new().write(true).open(&self.target)?;
        written.rewind()?;
        let length = io::copy(&mut written, &mut target)?;
        target.set_len(length)?;
        target.sync_data()
    }

    #[cfg(unix)]
    fn set_owner(&self, file: &File) -> io::Result<()> {
        use std::os::unix::fs::{MetadataExt, fchown};

        let owner = |metadata: &Metadata| (metadata.uid(), metadata.gid());
        match self.existing.as_ref().map(owner) {
            Some((user, group)) if (user, group) != owner(&file.metadata()?) => {
                fchown(file, Some(user), Some(group))
            }
            _ => Ok(()),
        }
    }

    #[cfg(not(unix))]
    fn set_owner(&self, _: &File) -> io::Result<()> {
        Ok(())
    }

    fn set_permissions(&self, file: &File) -> io::Result<()> {
        self.existing.as_ref().map_or(Ok(()), |existing| file.set_permissions(existing.permissions()))
    }

    fn name_beside_target(&self, create: impl FnMut(&Path) -> io::Result<File>) -> io::Result<NamedTempFile> {
        tempfile::Builder::new().prefix(".stackutils-").make_in(self.folder(), create)
    }

    fn folder(&self) -> PathBuf {
        self.target.with_file_name(".")
    }
}

/// Whether a path stands for an open descriptor, which a rename would miss: `/dev/fd/1` or `/proc/7/fd/1`, but no
/// file under `/proc/7/root`.
fn is_descriptor(path: &Path) -> bool {
    let is_in_process_tree = path.iter().any(|part| part == "root" || part == "cwd");
    let is_system_path = path.starts_with("/proc") && !is_in_process_tree || path.starts_with("/dev");
    is_system_path && path.parent().is_some_and(|folder| folder.ends_with("fd") || folder == "/dev")
}

/// The path, and each that its symbolic links lead to. The last may not exist yet.
fn through_links(path: &Path) -> Vec<PathBuf> {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).collect()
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
