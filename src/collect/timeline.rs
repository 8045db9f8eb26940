//! Samples written as folded text while they come.

use super::outlet::{Moment, Outlet};
use crate::error::Result;
use crate::folded::{self, Writer};
use crate::io::{Output, Pace};
use crate::model::{Facts, FrameId, Profile, Row, Weight};

/// How many rows are gathered before they are written.
const HELD_ROWS: usize = 256;

/// Streams the rows of a profile that merges only equal neighbours.
pub struct Timeline {
    writer: Writer<Output>,
}

impl Timeline {
    pub fn new(output: Output) -> Self {
        Self { writer: Writer::new(output) }
    }

    /// Writes the rows that are left, and completes the output.
    pub fn finish(mut self, profile: &Profile) -> Result<()> {
        self.write(profile, &Vec::from_iter(profile.rows()))?;
        self.writer.finish()?.finish()
    }

    fn write(&mut self, profile: &Profile, rows: &[Row]) -> Result<()> {
        // The other cores are busy reading.
        folded::write_rows(profile, rows, &mut self.writer, Pace { jobs: Some(1), ..Pace::default() })
    }
}

impl Outlet for Timeline {
    const NEEDS: Facts = Facts::ORDER;
    const WRITES_AS_IT_GOES: bool = true;

    fn add(&mut self, profile: &mut Profile, stack: &[FrameId], weights: &[Weight], _: Moment) -> Result<()> {
        let last = profile.stacks.add(stack, 0, weights)?;
        if profile.stacks.len() > HELD_ROWS {
            // The last row is new, and may still grow.
            self.write(profile, &Vec::from_iter(profile.rows().filter(|&row| row != last)))?;
            profile.stacks.clear();
            profile.stacks.add(stack, 0, weights)?;
        }
        Ok(())
    }
}
