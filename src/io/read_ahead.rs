//! Moves a slow reader to a thread of its own, so that decompression overlaps with parsing.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use super::Pace;

const CHUNK: usize = 256 << 10;
const CHUNKS_AHEAD: usize = 4;

pub struct ReadAhead<R> {
    /// The reader, until it moves to the thread.
    here: Option<R>,
    /// How much more to read before a thread is worth starting; `None` if none is to be.
    until_thread: Option<usize>,
    chunks: Option<Receiver<io::Result<Vec<u8>>>>,
    current: Cursor<Vec<u8>>,
    pace: Pace,
}

impl<R: Read + Send + 'static> ReadAhead<R> {
    pub fn new(reader: R, pace: Pace) -> Self {
        let until_thread = (!pace.live).then_some(CHUNK);
        Self { here: Some(reader), until_thread, chunks: None, current: Cursor::default(), pace }
    }

    /// Hands the reader over only once the thread exists: where none can start, reading goes on here.
    fn start_thread(&mut self) {
        let (give, take) = sync_channel(1);
        let (send, receive) = sync_channel(CHUNKS_AHEAD);
        let work = move || take.recv().map(|reader| pump(reader, &send));
        if self.pace.threads() > 1
            && thread::Builder::new().spawn(work).is_ok()
            && let Some(reader) = self.here.take()
        {
            self.here = give.send(reader).err().map(|refused| refused.0);
            self.chunks = Some(receive);
        }
    }
}

/// Sends chunks until the input ends or fails, or nobody listens.
fn pump(mut reader: impl Read, chunks: &SyncSender<io::Result<Vec<u8>>>) {
    loop {
        let mut chunk = Vec::with_capacity(CHUNK);
        let outcome = reader.by_ref().take(CHUNK as u64).read_to_end(&mut chunk);
        let more = chunk.len() == CHUNK;
        if !chunk.is_empty() && chunks.send(Ok(chunk)).is_err() {
            return;
        }
        match outcome {
            Ok(_) if more => {}
            Ok(_) => return,
            Err(error) => return drop(chunks.send(Err(error))),
        }
    }
}

impl<R: Read + Send + 'static> Read for ReadAhead<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.until_thread.take_if(|left| *left == 0).is_some() {
            self.start_thread();
        }
        if let Some(reader) = &mut self.here {
            let got = reader.read(into)?;
            self.until_thread = self.until_thread.map(|left| left.saturating_sub(got));
            return Ok(got);
        }
        if self.current.position() == self.current.get_ref().len() as u64
            && let Some(chunk) = self.chunks.as_ref().and_then(|chunks| chunks.recv().ok())
        {
            self.current = Cursor::new(chunk?);
        }
        self.current.read(into)
    }
}
