//! The runs of both sides, with their stacks in one table.

use super::functions::{FunctionId, Functions};
use super::sides::{BySide, Side};
use crate::analysis::counts::Sampling;
use crate::analysis::diff::{AFTER, BEFORE};
use crate::analysis::grouping::Grouping;
use crate::error::Result;
use crate::folded;
use crate::model::{Columns, FrameId, Id, Interner, Merge, Profile, Row, Weight};

pub struct Runs {
    pub(super) functions: Functions,
    pub(super) stacks: Interner<FunctionId, Row>,
    pub(super) runs: BySide<Vec<Run>>,
    /// The function of each frame of the last run of each side.
    pub(super) of_frame: BySide<Vec<FunctionId>>,
    /// Whether every run measures memory.
    pub(super) is_memory: bool,
}

pub(super) struct Run {
    pub entries: Vec<Entry>,
    pub sampling: Sampling,
}

/// What one run has of one stack. A run may have several entries for a stack.
pub(super) struct Entry {
    pub row: Row,
    pub weight: Weight,
    /// 0 if the run's sampling is unknown.
    pub samples: f64,
}

impl Runs {
    pub fn new(grouping: Grouping) -> Self {
        Self {
            functions: Functions::new(grouping),
            stacks: Interner::default(),
            runs: BySide::default(),
            of_frame: BySide::default(),
            is_memory: true,
        }
    }

    /// Adds a column of one file as a run. Returns false, and adds nothing, if it has no weight.
    pub fn add(&mut self, side: Side, profile: &Profile, column: usize) -> bool {
        let weighed = profile.stacks.iter().filter(|(_, weights)| weights[column] != Weight::ZERO);
        if weighed.clone().next().is_none() {
            return false;
        }
        let mut own_weights = vec![0.0; profile.catalog.frame_count()];
        for (frames, weights) in weighed.clone() {
            if let Some(leaf) = frames.last() {
                own_weights[leaf.index()] += weights[column].to_f64();
            }
        }
        let of_frame = self.functions.of_frames(&profile.catalog, side, &own_weights);
        let sampling = Sampling::of(profile, column);
        let mut stack = Vec::new();
        let mut entries = Vec::with_capacity(profile.stacks.len());
        for (frames, weights) in weighed {
            stack.clear();
            stack.extend(frames.iter().map(|frame| of_frame[frame.index()]));
            let row = self.stacks.intern(&stack);
            entries.push(Entry { row, weight: weights[column], samples: sampling.samples(weights) });
        }
        self.runs[side].push(Run { entries, sampling });
        self.of_frame[side] = of_frame;
        self.is_memory &= profile.columns().measure(column).is_memory();
        true
    }

    pub(super) fn to_diff(&self) -> Result<Profile> {
        let mut diff = Profile::new(Columns::unnamed(2), Merge::All);
        let add_name =
            |function| diff.catalog.add_name(&folded::fit_name(&self.functions.get(function).name));
        let frames: Vec<FrameId> = self.functions.ids().map(add_name).collect();
        let mut stack = Vec::new();
        for (side, column) in [(Side::Before, BEFORE), (Side::After, AFTER)] {
            for entry in self.runs[side].iter().flat_map(|run| &run.entries) {
                stack.clear();
                stack.extend(self.stacks.get(entry.row).iter().map(|function| frames[function.index()]));
                diff.stacks.add(&stack, column, &[entry.weight])?;
            }
        }
        Ok(diff)
    }

    /// Puts `successors[function]` in place of each function in the runs before the change.
    pub(super) fn rename_before(&mut self, successors: &[FunctionId]) {
        let mut new_rows = vec![None; self.stacks.len()];
        let mut stack = Vec::new();
        for entry in self.runs.before.iter_mut().flat_map(|run| &mut run.entries) {
            entry.row = *new_rows[entry.row.index()].get_or_insert_with(|| {
                stack.clear();
                stack.extend(self.stacks.get(entry.row).iter().map(|function| successors[function.index()]));
                self.stacks.intern(&stack)
            });
        }
        self.of_frame.before.iter_mut().for_each(|function| *function = successors[function.index()]);
    }
}

/// Finds the distinct functions of one stack after another, in time that grows with the stack's depth alone.
pub(super) struct Distinct {
    /// For each function, the number of the last stack that held it.
    last_stack: Vec<u64>,
    stacks: u64,
}

impl Distinct {
    pub fn new(functions: &Functions) -> Self {
        Self { last_stack: vec![0; functions.len()], stacks: 0 }
    }

    /// Calls `take` with the depth and the function of each frame that is the outermost of its function.
    #[inline]
    pub fn each(&mut self, stack: &[FunctionId], mut take: impl FnMut(usize, FunctionId)) {
        self.stacks += 1;
        for (depth, &function) in stack.iter().enumerate() {
            if std::mem::replace(&mut self.last_stack[function.index()], self.stacks) != self.stacks {
                take(depth, function);
            }
        }
    }
}
