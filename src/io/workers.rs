//! Work on all cores whose results come out in order: parsing an input, or going through a list.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering};

use super::blocks::{Block, Blocks, Cut};
use super::buffer::Buffer;
use super::holes::{OnHole, first_line_with_hole, has_hole, without_holes};
use super::input::Input;
use super::normalize::{is_surely_clean, scrub};
use super::ordered_pool::OrderedPool;
pub use super::ordered_pool::Origin;
use super::pace::Pace;
use super::stream_blocks::StreamBlocks;
use crate::error::Result;

/// One thread's state, kept from block to block.
pub trait Parser {
    type Batch: Default + Send;

    /// Fills `batch` from a block of whole records, and returns the number of lines in the block.
    fn parse(&mut self, block: &[u8], batch: &mut Self::Batch) -> u64;
}

/// A parser's batch, and the first line of its block that has a hole.
#[derive(Default)]
struct CheckedBatch<B> {
    batch: B,
    hole: Option<u64>,
}

/// Runs parsers over `input`. `commit` gets each batch in input order, and must leave it empty for reuse.
/// An error or a `Break` from it ends the run. Only the first hole is warned of.
pub fn run<P: Parser>(
    input: &mut Input,
    cut: Cut<'_>,
    on_hole: OnHole,
    new_parser: impl Fn() -> P + Sync,
    mut commit: impl FnMut(&mut P::Batch, Origin) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let pace = input.pace();
    let file = input.name().to_owned();
    let report = input.report().clone();
    let mut has_warned = false;
    let mut commit = |checked: &mut CheckedBatch<P::Batch>, from: Origin| {
        if let Some(line) = checked.hole.take().filter(|_| !has_warned) {
            on_hole.tell(&file, from.lines_before + line, &report)?;
            has_warned = true;
        }
        commit(&mut checked.batch, from)
    };
    if let Some(text) = input.all_buffered().filter(|text| text.len() <= pace.block_size) {
        let mut batch = CheckedBatch::default();
        parse(&mut new_parser(), text, on_hole, &mut batch);
        return commit(&mut batch, Origin { parser: 0, lines_before: 0 }).map(drop);
    }
    // A second thread could sit in a read of a quiet pipe long after the first is done.
    let threads = || if pace.live { 1 } else { pace.threads() };
    let new_parser = || {
        let mut parser = new_parser();
        move |buffer: &Buffer, range: Range<usize>, batch: &mut CheckedBatch<P::Batch>| {
            parse(&mut parser, &buffer[range], on_hole, batch)
        }
    };
    let pool = OrderedPool::new(commit);
    #[cfg(unix)]
    if let Some(blocks) = super::file_blocks::FileBlocks::new(input, cut) {
        return pool.run(&blocks, &new_parser, threads);
    }
    pool.run(&StreamBlocks::new(input, cut), &new_parser, threads)
}

fn parse<P: Parser>(
    parser: &mut P,
    block: &[u8],
    on_hole: OnHole,
    checked: &mut CheckedBatch<P::Batch>,
) -> u64 {
    let mut mended = None;
    if !is_surely_clean(block) {
        checked.hole = if has_hole(block) { first_line_with_hole(block) } else { None };
        mended = scrub(block);
        if checked.hole.is_some() && on_hole == OnHole::Skip {
            mended = Some(without_holes(mended.as_deref().unwrap_or(block)));
        }
    }
    parser.parse(mended.as_deref().unwrap_or(block), &mut checked.batch)
}

/// Turns `items` into batches, `step` of them at a time, with a worker for each thread. `commit` gets each
/// batch in order, and must leave it empty for reuse.
pub fn map<T: Sync, B: Default + Send, W: FnMut(&[T], &mut B)>(
    items: &[T],
    step: usize,
    pace: Pace,
    new_worker: impl Fn() -> W + Sync,
    mut commit: impl FnMut(&mut B) -> Result<()> + Send,
) -> Result<()> {
    let new_worker = || {
        let mut work = new_worker();
        move |_: &Buffer, range: Range<usize>, batch: &mut B| {
            work(&items[range], batch);
            0
        }
    };
    let steps = Steps { len: items.len(), step: step.max(1), next: AtomicU64::new(0) };
    let pool = OrderedPool::new(|batch: &mut B, _| commit(batch).map(ControlFlow::Continue));
    pool.run(&steps, &new_worker, || pace.threads())
}

/// Blocks whose ranges index a list of `len` items, and not a buffer.
struct Steps {
    len: usize,
    step: usize,
    next: AtomicU64,
}

impl Blocks for Steps {
    fn next(&self, _: &mut Buffer) -> (u64, Result<Block>) {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        let start = self.len.min(number as usize * self.step);
        let end = self.len.min(start + self.step);
        (number, Ok(Block { range: start..end, is_last: end == self.len }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Far more blocks than may wait in the queue, so the other threads would block if they went on.
    fn map_on_four_threads(work: fn(u32), commit: fn(u32)) {
        let items = Vec::from_iter(0..1000);
        let pace = Pace { jobs: Some(4), ..Pace::default() };
        let new_worker = || {
            |items: &[u32], batch: &mut u32| {
                *batch = items.first().copied().unwrap_or_default();
                work(*batch);
            }
        };
        let _ = map(&items, 1, pace, new_worker, |batch| {
            commit(*batch);
            Ok(())
        });
    }

    #[test]
    #[should_panic]
    fn a_panic_in_a_worker_ends_the_run() {
        map_on_four_threads(|item| assert_ne!(item, 100), |_| {});
    }

    #[test]
    #[should_panic]
    fn a_panic_in_a_commit_ends_the_run() {
        map_on_four_threads(|_| {}, |item| assert_ne!(item, 100));
    }
}
