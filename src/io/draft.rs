//! A file that takes its target's place only once it is complete.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

pub struct Draft {
    target: PathBuf,
    /// Its name beside the target. On Linux it has none until the end, so that a kill leaves nothing behind.
    path: Option<PathBuf>,
}

impl Draft {
    /// Opens `path` for writing. A device or pipe is written directly, without a draft.
    pub fn open(path: &Path) -> io::Result<(File, Option<Self>)> {
        let existing = fs::metadata(path).ok();
        // A link into /proc or /dev/fd stands for an open descriptor, which a rename would miss.
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|at| path.starts_with(at));
        if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok((OpenOptions::new().append(true).open(path)?, None));
        }
        if existing.is_some() {
            // A rename would get past the file's own write protection.
            OpenOptions::new().write(true).open(path)?;
        }
        let mut draft = Self { target: through_links(path), path: None };
        let file = match nameless::create(&draft.target) {
            Some(file) => file,
            None => draft.take_name(|path| File::create_new(path))?,
        };
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok((file, Some(draft)))
    }

    pub fn replace_target(mut self, file: &File) -> io::Result<()> {
        // Some file systems report a full disk only when the data is synced.
        file.sync_data()?;
        if self.path.is_none() {
            self.take_name(|path| nameless::link(file, path))?;
        }
        self.path.iter().try_for_each(|path| fs::rename(path, &self.target))
    }

    /// Calls `create` with names beside the target until one is free.
    fn take_name<T>(&mut self, create: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
        let mut attempt = 0;
        loop {
            let path =
                self.target.with_file_name(format!(".stackutils-{}-{attempt}.part", std::process::id()));
            match create(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
                created => return created.inspect(|_| self.path = Some(path)),
            }
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // After the rename there is nothing left to remove.
        let _ = self.path.as_ref().map(fs::remove_file);
    }
}

/// Follows symbolic links, also to a file that does not exist yet.
fn through_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::ffi::CString;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;

    use super::{File, OpenOptions, Path, io};

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    /// `None` where the file system has no such files, or there is no /proc to name one by.
    pub fn create(target: &Path) -> Option<File> {
        let file =
            OpenOptions::new().write(true).custom_flags(libc::O_TMPFILE).open(target.with_file_name("."));
        file.ok().filter(|file| Path::new(&handle(file)).exists())
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        let (from, to) = (CString::new(handle(file))?, CString::new(path.as_os_str().as_encoded_bytes())?);
        let here = libc::AT_FDCWD;
        // SAFETY: both paths are strings with a closing NUL that outlive the call.
        let status = unsafe { libc::linkat(here, from.as_ptr(), here, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
