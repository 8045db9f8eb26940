//! How input is cut up and shared among threads.

/// The most threads that are used unless the user asks for more.
const MAX_DEFAULT_THREADS: usize = 16;

/// How input is cut up and shared among threads. None of it changes a result.
#[derive(Clone, Copy)]
pub struct Pace {
    /// Threads to use; `None` for one per core.
    pub jobs: Option<usize>,
    /// Roughly how many bytes a thread parses at a time.
    pub block_size: usize,
    /// Work on what a pipe has delivered rather than wait for a full block.
    pub live: bool,
}

impl Default for Pace {
    fn default() -> Self {
        // A block should still be in the core's own cache when it is parsed.
        Self { jobs: None, block_size: 256 << 10, live: false }
    }
}

impl Pace {
    /// How many threads to use. Counting cores reads several files, so ask only once the input proves large.
    pub fn threads(self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.unwrap_or_else(|| cores().min(MAX_DEFAULT_THREADS))
    }
}
