//! Threads that work on numbered blocks, and commit the results in order.
//!
//! No thread waits for its turn: it leaves its batch in a queue, and whoever completes the head of
//! the queue commits all that is ready.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::blocks::Blocks;
use super::buffer::Buffer;
use crate::error::{Error, Result};

/// How many batches may wait for each thread, which bounds the memory held.
const BACKLOG_PER_THREAD: usize = 4;

/// Where a batch comes from.
#[derive(Clone, Copy)]
pub struct Origin {
    /// Which parser made it, from 0. One parser's batches are committed in the order it made them.
    pub parser: usize,
    /// How many lines of the input come before its block.
    pub lines_before: u64,
}

/// A block's result, waiting to be committed.
struct Parsed<B> {
    batch: B,
    parser: usize,
    lines: u64,
    is_last: bool,
}

#[derive(Default)]
struct Queue<B> {
    /// By block number.
    ready: BTreeMap<u64, Result<Parsed<B>>>,
    /// Committed batches, whose memory is used again.
    spare: Vec<B>,
    /// The number of the block to commit next. It moves on only once that commit is over.
    next_to_commit: u64,
    lines_committed: u64,
    /// How many threads wait for the backlog to shrink.
    waiting_threads: usize,
    /// How the run ended. Once it is set, every thread stops after its current block.
    outcome: Option<Result<()>>,
}

/// One run over some blocks, with batches of type `B` and the function `C` that commits them.
pub struct OrderedPool<B, C> {
    queue: Mutex<Queue<B>>,
    queue_changed: Condvar,
    commit: Mutex<C>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<B: Default + Send, C: FnMut(&mut B, Origin) -> Result<ControlFlow<()>> + Send> OrderedPool<B, C> {
    /// `commit` gets each batch in order, on any of the threads, and the batch is then reused. An error
    /// or a `Break` from it ends the run.
    pub fn new(commit: C) -> Self {
        Self { queue: Mutex::default(), queue_changed: Condvar::new(), commit: Mutex::new(commit) }
    }

    /// Works through `blocks`, with one parser for each thread. A parser fills a batch from a range of a
    /// buffer, and returns the number of lines there. The caller's thread is the first; `threads` is asked,
    /// and others start, only if there is a second block.
    ///
    /// The error is that of the earliest block. A panic on any thread stops the others, and is passed on.
    pub fn run<P: FnMut(&[u8], Range<usize>, &mut B) -> u64>(
        &self,
        blocks: &dyn Blocks,
        new_parser: &(impl Fn() -> P + Sync),
        threads: impl Fn() -> usize,
    ) -> Result<()> {
        thread::scope(|scope| {
            let start_other_threads = || {
                let threads = threads();
                for id in 1..threads {
                    let work = move || self.work(id, blocks, new_parser(), || threads);
                    // If the system has no more threads to give, those that run do all the work.
                    let _ = thread::Builder::new().spawn_scoped(scope, work);
                }
                threads
            };
            self.work(0, blocks, new_parser(), start_other_threads);
        });
        lock(&self.queue).outcome.take().unwrap_or(Ok(()))
    }

    /// Parses blocks until none is left. `all_threads` is called at most once, when a block is not the last,
    /// and returns how many threads work from then on.
    fn work(
        &self,
        id: usize,
        blocks: &dyn Blocks,
        mut parser: impl FnMut(&[u8], Range<usize>, &mut B) -> u64,
        all_threads: impl Fn() -> usize,
    ) {
        let _guard = StopOnPanic(self);
        let mut buffer = Buffer::default();
        let mut batch = B::default();
        let mut max_backlog = 0;
        loop {
            let (number, block) = blocks.next(&mut buffer);
            let more_follow = block.as_ref().is_ok_and(|block| !block.is_last);
            if more_follow && max_backlog == 0 {
                max_backlog = BACKLOG_PER_THREAD * all_threads();
            }
            let parsed = block.map(|block| {
                let lines = parser(&buffer, block.range, &mut batch);
                Parsed { batch, parser: id, lines, is_last: block.is_last }
            });
            let mut queue = self.enqueue_and_commit(number, parsed);
            while more_follow && queue.outcome.is_none() && queue.ready.len() >= max_backlog {
                queue.waiting_threads += 1;
                queue = self.queue_changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
                queue.waiting_threads -= 1;
            }
            if !more_follow || queue.outcome.is_some() {
                return;
            }
            batch = queue.spare.pop().unwrap_or_default();
        }
    }

    /// Adds a block's result to the queue, then commits from the head for as long as it is ready.
    fn enqueue_and_commit(&self, number: u64, parsed: Result<Parsed<B>>) -> MutexGuard<'_, Queue<B>> {
        let mut queue = lock(&self.queue);
        queue.ready.insert(number, parsed);
        while queue.outcome.is_none() {
            let head_number = queue.next_to_commit;
            let lines_before = queue.lines_committed;
            let Some(head) = queue.ready.remove(&head_number) else { break };
            drop(queue);
            let committed = head.map_err(|error| error.after_lines(lines_before)).and_then(|mut head| {
                let flow = lock(&self.commit)(&mut head.batch, Origin { parser: head.parser, lines_before })?;
                head.is_last |= flow.is_break();
                Ok(head)
            });
            queue = lock(&self.queue);
            match committed {
                Ok(head) => {
                    if head.is_last {
                        queue.outcome = Some(Ok(()));
                    }
                    queue.next_to_commit += 1;
                    queue.lines_committed += head.lines;
                    queue.spare.push(head.batch);
                }
                Err(error) => queue.outcome = Some(Err(error)),
            }
            if queue.waiting_threads > 0 {
                self.queue_changed.notify_all();
            }
        }
        queue
    }
}

/// Ends the run if its thread panics. The others would wait for that thread's block for ever.
struct StopOnPanic<'a, B, C>(&'a OrderedPool<B, C>);

impl<B, C> Drop for StopOnPanic<'_, B, C> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(&self.0.queue).outcome = Some(Err(Error::new("a worker thread panicked")));
            self.0.queue_changed.notify_all();
        }
    }
}
