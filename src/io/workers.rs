//! Work on all cores whose results come out in order: parsing an input, or going through a list.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering};

use bstr::ByteSlice;

use super::blocks::{Block, Blocks, Cut};
use super::buffer::Buffer;
use super::input::{Input, Pace};
use super::lines::{LOST_LINE, has_hole, lines};
use super::normalize::{is_surely_clean, scrub};
use super::ordered_pool::OrderedPool;
use super::stream_blocks::StreamBlocks;
use super::tolerance::{Tolerance, hole};
use crate::error::{Error, Result};

pub use super::ordered_pool::Origin;

/// One thread's state, kept from block to block.
pub trait Parser {
    type Batch: Default + Send;

    /// Whether a line with a hole is read as it is, after a warning. This is for folded text, where a name may hold
    /// any byte. Otherwise a hole is damage, and the parser gets [`LOST_LINE`] in place of the line.
    const KEEPS_HOLES: bool = false;

    /// Refills `batch` from a block of whole records, and returns the number of lines in the block. Lines are
    /// counted from the start of the block. After an error, what the batch holds is still committed.
    fn parse(&mut self, block: &[u8], batch: &mut Self::Batch, tolerance: &mut Tolerance) -> Result<u64>;
}

/// A parser's batch, and the flaws of its block.
#[derive(Default)]
struct ParsedBlock<B> {
    batch: B,
    tolerance: Tolerance,
    first_hole: Option<u64>,
    fault: Option<Error>,
}

/// Runs parsers over `input`. `commit` gets each batch in input order. An error or a `Break` from it ends the run.
/// Only the first hole is warned of.
pub fn run<P: Parser>(
    input: &mut Input,
    cut: Cut<'_>,
    mut tolerance: Tolerance,
    new_parser: impl Fn() -> P + Sync,
    mut commit: impl FnMut(&mut P::Batch, Origin) -> Result<ControlFlow<()>> + Send,
) -> Result<()> {
    let pace = input.pace();
    let lines_before_input = input.lines_before;
    let unused = tolerance.fresh();
    let mut has_warned = false;
    let mut is_stopped = false;
    let mut commit = |parsed: &mut ParsedBlock<P::Batch>, mut from: Origin| {
        from.lines_before += lines_before_input;
        if let Some(line) = parsed.first_hole.take().filter(|_| !has_warned) {
            let hole = hole().at_line(from.lines_before + line);
            if P::KEEPS_HOLES {
                tolerance.warn(hole)
            } else {
                tolerance.damage(hole)?
            }
            has_warned = true;
        }
        let flow = commit(&mut parsed.batch, from)?;
        is_stopped = flow.is_break();
        tolerance.absorb(std::mem::take(&mut parsed.tolerance), from.lines_before);
        let fault = parsed.fault.take().filter(|_| !is_stopped);
        fault.map_or(Ok(flow), |fault| Err(fault.after_lines(from.lines_before)))
    };
    // A second thread could sit in a read of a quiet pipe long after the first is done.
    let threads = || if pace.live { 1 } else { pace.threads() };
    let new_parser = || {
        let mut parser = new_parser();
        let unused = &unused;
        move |text: &[u8], range: Range<usize>, parsed: &mut ParsedBlock<P::Batch>| {
            parsed.tolerance = unused.fresh();
            parse(&mut parser, &text[range], parsed)
        }
    };
    match input {
        _ if let Some(text) = input.all_buffered().filter(|text| text.len() <= pace.block_size) => {
            let mut parsed = ParsedBlock::default();
            new_parser()(text, 0..text.len(), &mut parsed);
            commit(&mut parsed, Origin { parser: 0, lines_before: 0 }).map(drop)?;
        }
        #[cfg(unix)]
        _ if let Some(blocks) = super::file_blocks::FileBlocks::new(input, cut) => {
            OrderedPool::new(commit).run(&blocks, &new_parser, threads)?;
        }
        _ => OrderedPool::new(commit).run(&StreamBlocks::new(input, cut), &new_parser, threads)?,
    }
    if is_stopped { Ok(()) } else { tolerance.finish() }
}

fn parse<P: Parser>(parser: &mut P, block: &[u8], parsed: &mut ParsedBlock<P::Batch>) -> u64 {
    let mut mended = None;
    if !is_surely_clean(block) {
        mended = scrub(block);
        if has_hole(block) {
            parsed.first_hole = lines(block).position(has_hole).map(|index| index as u64 + 1);
        }
        if parsed.first_hole.is_some() && !P::KEEPS_HOLES {
            let lines = mended.as_deref().unwrap_or(block).lines_with_terminator();
            mended = Some(bstr::concat(lines.map(|line| if has_hole(line) { LOST_LINE } else { line })));
        }
    }
    let outcome = parser.parse(mended.as_deref().unwrap_or(block), &mut parsed.batch, &mut parsed.tolerance);
    outcome.map_err(|fault| parsed.fault = Some(fault)).unwrap_or_default()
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
        move |_: &[u8], range: Range<usize>, batch: &mut B| {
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

    /// Panics at item 100, of far more than may wait in the queue, so the other threads would block if they went on.
    /// Gives the number of items that were committed.
    fn committed_before_panic(is_in_worker: bool) -> u32 {
        let visit = |item: u32, may_panic: bool| assert!(item != 100 || !may_panic, "on purpose");
        let mut committed = 0;
        let items = Vec::from_iter(0..1000);
        let pace = Pace { jobs: Some(4), ..Pace::default() };
        let new_worker = || {
            |items: &[u32], batch: &mut u32| {
                *batch = items.first().copied().unwrap_or_default();
                visit(*batch, is_in_worker);
            }
        };
        let commit = |batch: &mut u32| {
            visit(*batch, !is_in_worker);
            committed += 1;
            Ok(())
        };
        let run = std::panic::AssertUnwindSafe(|| map(&items, 1, pace, new_worker, commit));
        let panic = std::panic::catch_unwind(run).unwrap_err();
        // Which of the two it is depends on the thread that met the item.
        assert!(matches!(panic.downcast_ref(), Some(&("on purpose" | "a scoped thread panicked"))));
        committed
    }

    #[test]
    fn a_panic_in_a_worker_or_a_commit_ends_the_run() {
        assert!(committed_before_panic(true) <= 100);
        assert_eq!(committed_before_panic(false), 100);
    }
}
