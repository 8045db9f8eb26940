//! Where an input's bytes come from: a regular file, or a stream such as a pipe or a decoder.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::time::SystemTime;

use crate::error::Error;

/// What a thread reads at a time in [`RegularFile::read_on_threads`].
#[cfg(unix)]
pub const PIECE: usize = 1 << 20;

pub enum ByteSource {
    File(RegularFile),
    Stream(Box<dyn Read + Send>),
}

impl ByteSource {
    /// Tells what kind of file this is. A directory is refused.
    pub fn of(mut file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(Error::new("this is a directory; name the profiles in it instead").into());
        }
        if metadata.is_file() {
            let position = file.stream_position()?;
            let (stated_len, modified) = (metadata.len(), metadata.modified().ok());
            return Ok(Self::File(RegularFile { file, stated_len, modified, position }));
        }
        // With the default of 64 KiB, a pipe's writer and reader spend much of their time waking each other.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&file, 1 << 20);
        Ok(Self::Stream(Box::new(file)))
    }
}

impl Read for ByteSource {
    /// Unlike other readers, this one tries again when a signal interrupts it.
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let result = match self {
                Self::File(file) => file.read(into),
                Self::Stream(stream) => stream.read(into),
            };
            if !matches!(&result, Err(error) if error.kind() == io::ErrorKind::Interrupted) {
                return result;
            }
        }
    }
}

/// A regular file, whose reads fail if it ends sooner than it did when it was opened.
pub struct RegularFile {
    file: File,
    /// Its length when it was opened. Files under /proc claim to be empty, whatever they hold.
    pub stated_len: u64,
    /// Its time of change then.
    modified: Option<SystemTime>,
    /// The offset of the next byte that [`Read::read`] gives.
    pub position: u64,
}

impl RegularFile {
    /// Reads at `offset` without moving the position, so threads may share the file.
    #[cfg(unix)]
    pub fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        let got = std::os::unix::fs::FileExt::read_at(&self.file, into, offset)?;
        if got == 0 && !into.is_empty() {
            self.check_end(offset)?;
        }
        Ok(got)
    }

    /// Fills `into`, which must not reach past the stated length, on several threads. Taking fresh pages from the
    /// kernel costs more than copying into them, and threads do that side by side.
    #[cfg(unix)]
    pub fn read_on_threads(&mut self, into: &mut [u8], threads: usize) -> io::Result<()> {
        use std::os::unix::fs::FileExt;
        let end = self.position + into.len() as u64;
        let pieces = std::sync::Mutex::new(into.chunks_mut(PIECE).zip((self.position..).step_by(PIECE)));
        let next_piece = || pieces.lock().ok()?.next();
        let read = || {
            std::iter::from_fn(next_piece)
                .try_for_each(|(piece, offset)| self.file.read_exact_at(piece, offset))
        };
        let outcome = std::thread::scope(|scope| {
            let helpers = Vec::from_iter(
                (1..threads).flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, read)),
            );
            helpers
                .into_iter()
                .fold(read(), |outcome, helper| outcome.and(helper.join().expect("reading does not panic")))
        });
        outcome.map_err(|error| {
            if error.kind() == io::ErrorKind::UnexpectedEof { shrank(self.stated_len).into() } else { error }
        })?;
        self.position = self.file.seek(io::SeekFrom::Start(end))?;
        Ok(())
    }

    /// Fails if the file, which had no byte at `offset`, has been cut short since it was opened.
    fn check_end(&self, offset: u64) -> io::Result<()> {
        let stated_len = self.stated_len;
        if offset >= stated_len {
            return Ok(());
        }
        // Files under /sys claim more than they hold, but do not change.
        let now = self.file.metadata()?;
        if now.len() == stated_len && now.modified().ok() == self.modified {
            return Ok(());
        }
        Err(shrank(stated_len).into())
    }
}

impl Read for RegularFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let got = self.file.read(into)?;
        if got == 0 && !into.is_empty() {
            self.check_end(self.position)?;
        }
        self.position += got as u64;
        Ok(got)
    }
}

/// The error for a file that ended before the `len` bytes that it had when it was opened.
pub fn shrank(len: u64) -> Error {
    Error::new(format!("the file shrank while it was read: it had {len} bytes"))
        .hint("wait until its writer has finished, or read a copy")
}

/// A file of its own for standard input or output, which bypasses the standard library's lock and buffer.
#[cfg(unix)]
pub fn standard_stream(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
pub fn standard_stream(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}
