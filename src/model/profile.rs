//! A whole profile: its names, its stacks and its columns.

use std::io::Write;

use super::{FrameId, Interner, Merge, Row, Stacks};
use crate::error::Result;
use crate::folded::{self, Writer};
use crate::io::{Pace, workers};
use crate::model::{Columns, Weight};

#[derive(Clone)]
pub struct Profile {
    /// May hold names that no stack uses.
    pub names: Interner<u8>,
    pub stacks: Stacks,
    columns: Columns,
}

impl Profile {
    pub fn new(columns: Columns, merge: Merge) -> Self {
        Self { names: Interner::default(), stacks: Stacks::new(columns.count(), merge), columns }
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// Changes the columns: each is the old one that `from` names, or zeros.
    pub fn set_columns(&mut self, columns: Columns, from: &[Option<usize>]) {
        if !from.iter().copied().eq((0..self.columns.count()).map(Some)) {
            self.stacks.rearrange(from);
        }
        self.columns = columns;
    }

    /// The id of a name from outside folded text, made fit to be a frame.
    pub fn frame(&mut self, name: &[u8]) -> FrameId {
        if folded::is_fit_name(name) {
            return self.names.intern(name);
        }
        let mut fit = Vec::with_capacity(name.len());
        folded::push_name(&mut fit, name);
        self.names.intern(&fit)
    }

    pub fn rows(&self) -> std::ops::Range<Row> {
        0..self.stacks.len() as Row
    }

    /// A row's weight in the chosen column.
    #[inline]
    pub fn weight(&self, row: Row) -> Weight {
        self.stacks.weights(row)[self.columns.chosen]
    }

    pub fn total(&self, column: usize) -> Weight {
        self.stacks.iter().map(|(_, weights)| weights[column]).sum()
    }

    /// Adds another profile's rows, with its columns starting at `first_column`, under `root` if given.
    pub fn absorb(&mut self, other: &Self, first_column: usize, root: Option<FrameId>) -> Result<()> {
        let ids: Vec<FrameId> = other.names.iter().map(|name| self.names.intern(name)).collect();
        let mut stack = Vec::new();
        other.stacks.iter().try_for_each(|(frames, weights)| {
            stack.clear();
            stack.extend(root);
            stack.extend(frames.iter().map(|&frame| ids[frame as usize]));
            self.stacks.add(&stack, first_column, weights)
        })
    }

    /// The profile with each distinct name rewritten once by `rename`; stacks that become equal add up.
    pub fn renamed(&self, mut rename: impl FnMut(&[u8], &mut Vec<u8>)) -> Result<Self> {
        let (mut names, mut name) = (Interner::default(), Vec::new());
        let new_id = |old| {
            name.clear();
            rename(old, &mut name);
            names.intern(&name)
        };
        let ids: Vec<FrameId> = self.names.iter().map(new_id).collect();
        let stacks =
            self.restacked(|stack| stack.iter_mut().for_each(|frame| *frame = ids[*frame as usize]))?;
        Ok(Self { names, stacks, columns: self.columns.clone() })
    }

    /// The rows with each stack changed by `change`; stacks that become equal add up.
    pub fn restacked(&self, mut change: impl FnMut(&mut Vec<FrameId>)) -> Result<Stacks> {
        let (mut stacks, mut stack) = (Stacks::new(self.columns.count(), self.stacks.merge()), Vec::new());
        for (frames, weights) in self.stacks.iter() {
            frames.clone_into(&mut stack);
            change(&mut stack);
            stacks.add(&stack, 0, weights)?;
        }
        Ok(stacks)
    }

    /// Appends a row's frames, joined by `;`.
    #[inline]
    pub fn push_stack(&self, row: Row, out: &mut Vec<u8>) {
        let frames = self.stacks.frames(row);
        for &frame in frames {
            self.names.append(frame, out);
            out.push(b';');
        }
        out.truncate(out.len() - usize::from(!frames.is_empty()));
    }

    /// Writes the given rows as folded text.
    pub fn write<W: Write + Send>(&self, rows: &[Row], writer: &mut Writer<W>, pace: Pace) -> Result<()> {
        let some = rows.iter().step_by(rows.len() / 64 + 1);
        let names = some.clone().flat_map(|&row| self.stacks.frames(row)).map(|&frame| self.names.get(frame));
        let usual_line = names.map(|name| name.len() + 1).sum::<usize>() / some.len().max(1) + 16;
        let format = |rows: &[Row], text: &mut Vec<u8>| {
            self.stacks.warm(rows);
            for &row in rows {
                let start = text.len();
                self.push_stack(row, text);
                folded::push_weights(text, start, self.stacks.weights(row));
            }
        };
        let write = |text: &mut Vec<u8>| writer.put_lines(&self.columns, text, false).map(|()| text.clear());
        workers::map(rows, pace.block_size / usual_line, pace, || format, write)
    }
}
