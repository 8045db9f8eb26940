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
use super::placement;
use crate::error::Result;

/// Where a batch comes from.
#[derive(Clone, Copy)]
pub struct Origin {
    /// Which parser made it, from 0. One parser's batches are committed in the order it made them.
    pub parser: usize,
    pub lines_before: u64,
}

struct Parsed<B> {
    batch: B,
    parser: usize,
    lines: u64,
    last: bool,
}

struct Queue<B> {
    ready: BTreeMap<u64, Result<Parsed<B>>>,
    spare: Vec<B>,
    /// The number of the block to commit next. It moves on only once that commit is over.
    next: u64,
    lines: u64,
    waiting: usize,
    outcome: Option<Result<()>>,
}

impl<B> Queue<B> {
    fn new() -> Self {
        Self { ready: BTreeMap::new(), spare: Vec::new(), next: 0, lines: 0, waiting: 0, outcome: None }
    }
}

pub struct Crew<B, C> {
    queue: Mutex<Queue<B>>,
    room: Condvar,
    commit: Mutex<C>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<B: Default + Send, C: FnMut(&mut B, Origin) -> Result<ControlFlow<()>> + Send> Crew<B, C> {
    /// How many batches may wait for each thread, which bounds the memory held.
    const BACKLOG: usize = 4;

    pub fn new(commit: C) -> Self {
        Self { queue: Mutex::new(Queue::new()), room: Condvar::new(), commit: Mutex::new(commit) }
    }

    /// A parser fills a batch from a block's buffer and range, and returns the number of lines in it.
    pub fn run<P: FnMut(&Buffer, Range<usize>, &mut B) -> u64>(
        &self,
        blocks: &dyn Blocks,
        new_parser: &(impl Fn() -> P + Sync),
        threads: impl Fn() -> usize,
    ) -> Result<()> {
        thread::scope(|scope| {
            let hire = || {
                let threads = threads();
                placement::spread(scope, 1..threads, move |id| {
                    self.work(id, blocks, new_parser(), || threads)
                });
                threads
            };
            self.work(0, blocks, new_parser(), hire);
        });
        lock(&self.queue).outcome.take().unwrap_or(Ok(()))
    }

    /// Parses blocks until none is left. `hire` runs once the input proves longer than a block.
    fn work(
        &self,
        id: usize,
        blocks: &dyn Blocks,
        mut parser: impl FnMut(&Buffer, Range<usize>, &mut B) -> u64,
        hire: impl Fn() -> usize,
    ) {
        let (mut buffer, mut batch, mut threads) = (Buffer::default(), B::default(), None);
        loop {
            let (number, block) = blocks.next(&mut buffer);
            let more = block.as_ref().is_ok_and(|block| !block.last);
            let backlog = if more { Self::BACKLOG * *threads.get_or_insert_with(&hire) } else { 0 };
            let parsed = block.map(|block| {
                let lines = parser(&buffer, block.range, &mut batch);
                Parsed { batch, parser: id, lines, last: block.last }
            });
            let mut queue = self.hand_in(number, parsed);
            while more && queue.outcome.is_none() && queue.ready.len() >= backlog {
                queue.waiting += 1;
                queue = self.room.wait(queue).unwrap_or_else(PoisonError::into_inner);
                queue.waiting -= 1;
            }
            if !more || queue.outcome.is_some() {
                return;
            }
            batch = queue.spare.pop().unwrap_or_default();
        }
    }

    fn hand_in(&self, number: u64, parsed: Result<Parsed<B>>) -> MutexGuard<'_, Queue<B>> {
        let mut queue = lock(&self.queue);
        queue.ready.insert(number, parsed);
        while queue.outcome.is_none() {
            let (next, lines_before) = (queue.next, queue.lines);
            let Some(head) = queue.ready.remove(&next) else { break };
            drop(queue);
            let committed = head.map_err(|error| error.after_lines(lines_before)).and_then(|mut head| {
                let flow = lock(&self.commit)(&mut head.batch, Origin { parser: head.parser, lines_before })?;
                Ok((head.last || flow.is_break(), head))
            });
            queue = lock(&self.queue);
            match committed {
                Ok((done, head)) => {
                    queue.outcome = done.then_some(Ok(()));
                    (queue.next, queue.lines) = (next + 1, lines_before + head.lines);
                    queue.spare.push(head.batch);
                }
                Err(error) => queue.outcome = Some(Err(error)),
            }
            if queue.waiting > 0 {
                self.room.notify_all();
            }
        }
        queue
    }
}
