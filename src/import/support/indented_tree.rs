//! Reports that print a call tree as rows, each one level deeper than its parent.

use crate::error::{Error, Result};
use crate::model::{Frame, FrameId, Sample, SampleSink, ThreadId, Weight};

/// What the numbers of a row cover.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Figures {
    /// The row alone.
    #[default]
    Own,
    /// The row and all rows under it. Children that outweigh their parent are an error.
    Inclusive,
    /// Like `Inclusive`, but rounded, so children may outweigh their parent. A row that has nothing of its own in
    /// the last column, which is the most exact, has nothing in any.
    RoundedInclusive,
}

/// One line of the tree.
pub struct TreeRow<'a> {
    /// Its level. The first row may have any.
    pub depth: usize,
    /// `None` for a row that is no function, such as a thread or a total.
    pub frame: Option<FrameId>,
    /// One for each column of the sink.
    pub weights: &'a [Weight],
}

/// Turns rows into one sample for each row that has weight of its own. Errors do not name the line.
#[derive(Default)]
pub struct IndentedTree {
    figures: Figures,
    /// Whether a row's children are its callers.
    is_inverted: bool,
    thread: Option<ThreadId>,
    /// The last row and its ancestors, outermost first.
    open: Vec<OpenRow>,
    /// The frames of those rows.
    path: Vec<FrameId>,
    /// For each of those rows, the weights that are neither reported nor taken by a child.
    remaining: Vec<Weight>,
    reversed_path: Vec<FrameId>,
}

struct OpenRow {
    depth: usize,
    /// Where its frame starts in `path`, and its weights in `remaining`.
    path_start: usize,
    weights_start: usize,
}

impl IndentedTree {
    /// A tree whose outermost rows are the roots of stacks.
    pub fn new(figures: Figures) -> Self {
        Self { figures, ..Self::default() }
    }

    /// A tree whose outermost rows are the leaves of stacks.
    pub fn inverted(figures: Figures) -> Self {
        Self { is_inverted: true, ..Self::new(figures) }
    }

    /// Ends the tree so far. The coming rows belong to `thread`.
    pub fn start_thread(&mut self, thread: ThreadId, sink: &mut dyn SampleSink) -> Result<()> {
        self.finish(sink)?;
        self.thread = Some(thread);
        Ok(())
    }

    pub fn add(&mut self, row: TreeRow, sink: &mut dyn SampleSink) -> Result<()> {
        self.close_from(row.depth, sink)?;
        if let Some(parent) = self.open.last() {
            if row.depth - parent.depth > 1 {
                return Err(Error::new("this row skips a level of the tree, so its caller is missing"));
            }
            for (left, &taken) in self.remaining[parent.weights_start..].iter_mut().zip(row.weights) {
                if self.figures == Figures::Inclusive && taken > *left {
                    return Err(Error::new("this row and those beside it outweigh the row above them"));
                }
                *left = *left - taken;
            }
        }
        self.open.push(OpenRow {
            depth: row.depth,
            path_start: self.path.len(),
            weights_start: self.remaining.len(),
        });
        self.path.extend(row.frame);
        self.remaining.extend_from_slice(row.weights);
        if self.figures == Figures::Own { self.report_last(sink) } else { Ok(()) }
    }

    /// Reports the rows that are still open. Another tree may follow.
    pub fn finish(&mut self, sink: &mut dyn SampleSink) -> Result<()> {
        self.close_from(0, sink)
    }

    /// Reports and forgets the open rows at `depth` and deeper.
    fn close_from(&mut self, depth: usize, sink: &mut dyn SampleSink) -> Result<()> {
        while let Some(row) = self.open.last().filter(|row| row.depth >= depth) {
            let path_start = row.path_start;
            self.report_last(sink)?;
            self.path.truncate(path_start);
            self.open.pop();
        }
        Ok(())
    }

    /// Takes what remains of the innermost open row's weights as a sample.
    fn report_last(&mut self, sink: &mut dyn SampleSink) -> Result<()> {
        let start = self.open.last().map_or(0, |row| row.weights_start);
        let weights = &self.remaining[start..];
        let has_weight = match self.figures {
            Figures::RoundedInclusive => weights.last().is_some_and(|&weight| weight != Weight::ZERO),
            _ => weights.iter().any(|&weight| weight != Weight::ZERO),
        };
        if has_weight {
            let stack: &[FrameId] = if self.path.is_empty() {
                &[sink.frame(Frame::default())]
            } else if self.is_inverted {
                self.reversed_path.clear();
                self.reversed_path.extend(self.path.iter().rev());
                &self.reversed_path
            } else {
                &self.path
            };
            sink.sample(&Sample { thread: self.thread, ..Sample::new(stack, weights) })?;
        }
        self.remaining.truncate(start);
        Ok(())
    }
}
