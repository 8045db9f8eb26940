//! Going through a block of folded text.

use std::ops::ControlFlow;

use super::line::Record;
use super::shape::Shape;
use crate::io::{Skipped, lines};

/// Walks the records of blocks, setting malformed lines aside.
#[derive(Clone)]
pub struct Records {
    pub shape: Shape,
    pub lenient: bool,
}

impl Records {
    /// Calls `each` with each stack's line number, record and offset, and returns the number of lines.
    /// Unless lenient, it stops at the first malformed line.
    #[inline]
    pub fn walk(
        &mut self,
        block: &[u8],
        skipped: &mut Skipped,
        mut each: impl FnMut(u64, Record, usize) -> ControlFlow<()>,
    ) -> u64 {
        let mut number = 0;
        for line in lines(block) {
            number += 1;
            let at = line.as_ptr().addr() - block.as_ptr().addr();
            match self.shape.parse(line) {
                Ok(Some(record)) if each(number, record, at).is_break() => break,
                Ok(_) => {}
                Err(error) if Shape::changes_columns(line) => {
                    skipped.push_fatal(number, error);
                    break;
                }
                Err(error) => {
                    skipped.push(number, || error);
                    if !self.lenient {
                        break;
                    }
                }
            }
        }
        number
    }
}
