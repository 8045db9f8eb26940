//! Stacks and slices come in blocks, each a line of its own, so that several threads can pack them.

use super::json::Json;
use crate::error::Result;
use crate::io::{Pace, workers};
use crate::wire::flame::push_line;

/// The stacks or slices of a block. The number is fixed, so that the output is the same for any number of threads.
pub const BLOCK_LEN: usize = 1 << 14;

/// Makes and packs a line for each item, on several threads.
pub fn packed_lines<T: Sync>(items: &[T], pace: Pace, line_of: impl Fn(&T) -> Json + Sync) -> Result<String> {
    let pack = |items: &[T], elements: &mut String| {
        items.iter().for_each(|item| push_line(elements, &line_of(item).0));
    };
    let mut all = String::new();
    let append = |elements: &mut String| {
        all.push_str(&std::mem::take(elements));
        Ok(())
    };
    workers::map(items, 1, pace, || pack, append)?;
    Ok(all)
}
