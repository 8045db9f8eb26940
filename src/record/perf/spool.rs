//! A queue in memory between perf and its reader.
//!
//! The kernel holds only a few dozen DWARF samples for each CPU, and drops more if perf cannot pass them
//! on. The reader stalls for longer than that whenever it loads a large program's debug information.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

const CHUNK: usize = 64 << 10;

/// Bounds the queue at 256 MiB, which is half a minute of one busy CPU's DWARF samples.
const MAX_CHUNKS: usize = 4096;

/// Gives the bytes of a pipe, which a thread drains as fast as they come.
pub struct Spool {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
}

impl Spool {
    pub fn new(mut pipe: impl Read + Send + 'static) -> io::Result<Self> {
        let (sender, chunks) = sync_channel(MAX_CHUNKS);
        thread::Builder::new().spawn(move || {
            loop {
                let mut chunk = Vec::with_capacity(CHUNK);
                let outcome = pipe.by_ref().take(CHUNK as u64).read_to_end(&mut chunk);
                let is_last = !matches!(outcome, Ok(CHUNK));
                if sender.send(outcome.map(|_| chunk)).is_err() || is_last {
                    return;
                }
            }
        })?;
        Ok(Self { chunks, current: Cursor::default() })
    }
}

impl Read for Spool {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64
            && let Ok(chunk) = self.chunks.recv()
        {
            self.current = Cursor::new(chunk?);
        }
        self.current.read(into)
    }
}
