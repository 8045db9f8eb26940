//! Moves a slow reader to a thread of its own, so that decompression overlaps with parsing.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread;

use super::input::Pace;

const CHUNK: usize = 256 << 10;
const CHUNKS_AHEAD: usize = 4;

/// Gives the same bytes and errors as `R`. A small or live input is read in place, without a thread.
pub struct ReadAhead<R> {
    place: ReaderPlace<R>,
    /// How much more to read before a thread is worth starting; `None` if none is to be started.
    bytes_until_thread: Option<usize>,
    pace: Pace,
}

/// Where the reader runs.
enum ReaderPlace<R> {
    Here(R),
    OnThread(Chunks),
}

impl<R: Read + Send + 'static> ReadAhead<R> {
    pub fn new(reader: R, pace: Pace) -> Self {
        Self { place: ReaderPlace::Here(reader), bytes_until_thread: (!pace.live).then_some(CHUNK), pace }
    }

    /// Hands the reader over only once the thread exists: where none can start, reading goes on here.
    fn start_thread(&mut self) {
        let (send_reader, receive_reader) = channel();
        let (send_filled, filled) = sync_channel(CHUNKS_AHEAD);
        let (emptied, receive_emptied) = channel();
        let work =
            move || receive_reader.recv().map(|reader| fill_chunks(reader, &receive_emptied, &send_filled));
        if thread::Builder::new().spawn(work).is_ok() {
            let chunks = Chunks { filled, emptied, current: Cursor::default(), ended: false };
            if let ReaderPlace::Here(reader) =
                std::mem::replace(&mut self.place, ReaderPlace::OnThread(chunks))
            {
                // If the thread is gone, the next read says so.
                let _ = send_reader.send(reader);
            }
        }
    }
}

impl<R: Read + Send + 'static> Read for ReadAhead<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.bytes_until_thread.take_if(|left| *left == 0).is_some() && self.pace.threads() > 1 {
            self.start_thread();
        }
        match &mut self.place {
            ReaderPlace::Here(reader) => {
                let got = reader.read(into)?;
                self.bytes_until_thread = self.bytes_until_thread.map(|left| left.saturating_sub(got));
                Ok(got)
            }
            ReaderPlace::OnThread(chunks) => chunks.read(into),
        }
    }
}

/// The thread's work. It sends chunks until an empty one marks the end, the reader fails, or nobody listens.
fn fill_chunks(mut reader: impl Read, emptied: &Receiver<Vec<u8>>, filled: &SyncSender<io::Result<Vec<u8>>>) {
    loop {
        let mut chunk = emptied.try_recv().unwrap_or_default();
        chunk.clear();
        chunk.reserve_exact(CHUNK);
        let outcome = reader.by_ref().take(CHUNK as u64).read_to_end(&mut chunk);
        if !chunk.is_empty() && filled.send(Ok(chunk)).is_err() {
            return;
        }
        if !matches!(outcome, Ok(CHUNK)) {
            let _ = filled.send(outcome.map(|_| Vec::new()));
            return;
        }
    }
}

/// The receiving end of [`fill_chunks`].
struct Chunks {
    filled: Receiver<io::Result<Vec<u8>>>,
    /// Takes chunks back to the thread, which saves it the page faults of new ones.
    emptied: Sender<Vec<u8>>,
    current: Cursor<Vec<u8>>,
    ended: bool,
}

impl Read for Chunks {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if !self.ended && self.current.position() == self.current.get_ref().len() as u64 {
            // A thread that is gone without marking the end has failed or panicked.
            let chunk = self.filled.recv().map_err(|_| io::Error::other("decompression broke off"))??;
            self.ended = chunk.is_empty();
            let used = std::mem::replace(&mut self.current, Cursor::new(chunk));
            let _ = self.emptied.send(used.into_inner());
        }
        self.current.read(into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Panics;

    impl Read for Panics {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("on purpose")
        }
    }

    #[test]
    fn a_panic_on_the_thread_is_not_taken_for_the_end() {
        let reader = io::repeat(b'a').take(8 * CHUNK as u64).chain(Panics);
        let mut ahead = ReadAhead::new(reader, Pace { jobs: Some(2), ..Pace::default() });
        let error = io::copy(&mut ahead, &mut io::sink()).unwrap_err();
        assert_eq!(error.to_string(), "decompression broke off");
    }
}
