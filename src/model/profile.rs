//! A whole profile: its frames, its stacks and its columns.

use super::{
    Catalog, Columns, FrameId, Id, Interner, Measure, Merge, Nanoseconds, Row, Run, Stacks, Weight, ids,
};
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Profile {
    pub catalog: Catalog,
    pub stacks: Stacks,
    pub run: Run,
    /// The time that the selected parts of the recordings cover, if `Facts::DURATION` was wanted and all tell.
    pub duration: Option<Nanoseconds>,
    /// The totals of some functions in the chosen column, where the input states them and the stacks only estimate
    /// them. Functions of one name may share a frame.
    pub stated_totals: Vec<(FrameId, Weight)>,
    columns: Columns,
}

impl Profile {
    pub fn new(columns: Columns, merge: Merge) -> Self {
        let stacks = Stacks::new(columns.count(), merge);
        let (catalog, run, duration, stated_totals) = Default::default();
        Self { catalog, stacks, run, duration, stated_totals, columns }
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// What the chosen column measures.
    pub fn measure(&self) -> Measure<'_> {
        self.columns.measure(self.columns.chosen)
    }

    /// Changes the columns: new column `n` is the old column `from[n]`, or zeros where that is `None`.
    pub fn set_columns(&mut self, columns: Columns, from: &[Option<usize>]) {
        if from.get(columns.chosen) != Some(&Some(self.columns.chosen)) {
            self.stated_totals.clear();
        }
        if !from.iter().copied().eq((0..self.columns.count()).map(Some)) {
            self.stacks.rearrange(from);
        }
        self.columns = columns;
    }

    /// Gives the columns other names. There must be as many as before.
    pub fn rename_columns(&mut self, columns: Columns) {
        assert_eq!(columns.count(), self.columns.count());
        self.columns = columns;
    }

    /// Frees the tables that find equal names and stacks, in a profile to which nothing more will be added.
    pub fn finish_adding(&mut self) {
        self.catalog.forget_hashes();
        self.stacks.forget_hashes();
    }

    pub fn is_empty(&self) -> bool {
        self.stacks.len() == 0
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row> + ExactSizeIterator + Clone + use<> {
        ids(self.stacks.len())
    }

    /// A row's weight in the chosen column.
    #[inline]
    pub fn weight(&self, row: Row) -> Weight {
        self.stacks.weights(row)[self.columns.chosen]
    }

    pub fn total(&self, column: usize) -> Weight {
        self.stacks.iter().map(|(_, weights)| weights[column]).sum()
    }

    /// What shares are of: the sum of a column's weights without their signs.
    pub fn magnitude(&self, column: usize) -> Weight {
        self.stacks.iter().map(|(_, weights)| weights[column].magnitude()).sum()
    }

    pub fn has_negative(&self, column: usize) -> bool {
        self.stacks.iter().any(|(_, weights)| weights[column].is_negative())
    }

    /// Refuses a profile with a negative weight in the chosen column. `subject` is what cannot take one.
    pub fn refuse_negative(&self, subject: &str) -> Result<()> {
        if self.has_negative(self.columns.chosen) { Err(negative_weights(subject)) } else { Ok(()) }
    }

    /// Adds another profile's rows, with its columns starting at `first_column`, under `root` if given.
    pub fn absorb(&mut self, other: &Self, first_column: usize, root: Option<FrameId>) -> Result<()> {
        let own_ids: Vec<FrameId> =
            other.catalog.frames().map(|frame| self.catalog.add_from(&other.catalog, frame)).collect();
        let mut stack = Vec::new();
        for (frames, weights) in other.stacks.iter() {
            stack.clear();
            stack.extend(root);
            stack.extend(frames.iter().map(|frame| own_ids[frame.index()]));
            self.stacks.add(&stack, first_column, weights)?;
        }
        Ok(())
    }

    /// A copy with every frame renamed. `rename` gets each frame and an empty buffer for its new name. The new
    /// frames have no facts, and stacks that become equal add up.
    pub fn renamed(&self, mut rename: impl FnMut(FrameId, &mut Vec<u8>)) -> Result<Self> {
        let mut catalog = Catalog::default();
        let mut name = Vec::new();
        let mut new_ids = Vec::with_capacity(self.catalog.frame_count());
        for frame in self.catalog.frames() {
            name.clear();
            rename(frame, &mut name);
            new_ids.push(catalog.add_name(&name));
        }
        Ok(Self {
            catalog,
            stacks: self.with_frames(&new_ids)?,
            run: self.run.clone(),
            duration: self.duration,
            stated_totals: Vec::new(),
            columns: self.columns.clone(),
        })
    }

    /// Makes the stacks use one frame for each name: the first that has it, with its facts. Rows change only if
    /// some name had several.
    pub fn merge_namesakes(&mut self) -> Result<()> {
        let mut names = Interner::<u8>::default();
        let mut first_of_name = Vec::new();
        let mut new_ids = Vec::with_capacity(self.catalog.frame_count());
        for frame in self.catalog.frames() {
            let name = names.intern(self.catalog.name(frame));
            first_of_name.resize(names.len(), frame);
            new_ids.push(first_of_name[name.index()]);
        }
        if names.len() < new_ids.len() {
            self.stacks = self.with_frames(&new_ids)?;
        }
        Ok(())
    }

    fn with_frames(&self, new_ids: &[FrameId]) -> Result<Stacks> {
        self.restacked(|stack| stack.iter_mut().for_each(|frame| *frame = new_ids[frame.index()]))
    }

    /// The rows with each stack changed by `change`; stacks that become equal add up.
    pub fn restacked(&self, mut change: impl FnMut(&mut Vec<FrameId>)) -> Result<Stacks> {
        let mut stacks = Stacks::new(self.columns.count(), self.stacks.merge());
        let mut stack = Vec::new();
        for (frames, weights) in self.stacks.iter() {
            frames.clone_into(&mut stack);
            change(&mut stack);
            stacks.add(&stack, 0, weights)?;
        }
        Ok(stacks)
    }
}

/// The error for a format or a method that has no place for a sign.
pub fn negative_weights(subject: &str) -> Error {
    Error::new(format!("{subject} cannot hold negative weights, and this profile has some"))
        .hint("pick another column with --sample-index; folded text, pprof and JSON lines keep the sign")
}
