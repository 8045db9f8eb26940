//! The colour scale of a differential graph. The style sheets hold its colours.

use super::block::{Block, Sides};
use super::layout::Graph;
use crate::analysis::diff::{STEPS_OF_CHANGE, reach_of_changes, share_change, step_of_change};
use crate::export::flame::settings::{DiffColours, Settings};

/// Red against blue survives the common kinds of colour blindness, and so does pale against strong.
const CLASSES: [&str; 2 * STEPS_OF_CHANGE + 1] = [
    "blue6", "blue5", "blue4", "blue3", "blue2", "blue1", "same", "red1", "red2", "red3", "red4", "red5",
    "red6",
];

/// The step of the scale whose colour the frames that vanished get. `paint.js` has the same.
const VANISHED_STEP: isize = -4;

/// By how much a frame's share of its side's total grew.
pub fn shift(weight: Sides, total: Sides) -> f64 {
    share_change((weight.before, total.before), (weight.after, total.after))
}

pub struct Scale {
    pub colours: DiffColours,
    /// The shift that gets the strongest colour.
    pub reach: f64,
    total: Sides,
}

impl Scale {
    pub fn of(graph: &Graph, settings: &Settings) -> Self {
        // In a reversed graph, every width is self weight already.
        let by_self = settings.diff_colours.by_self && !settings.reversed;
        let colours = DiffColours { by_self, ..settings.diff_colours };
        let scale = Self { colours, reach: 0.0, total: graph.total() };
        let shifts = graph.main.blocks.iter().map(|block| scale.shift_of(block));
        Self { reach: reach_of_changes(shifts), ..scale }
    }

    fn shift_of(&self, block: &Block) -> f64 {
        shift(if self.colours.by_self { block.own } else { block.total }, self.total)
    }

    pub fn class_of(&self, block: &Block) -> &'static str {
        self.class_at(step_of_change(self.shift_of(block), self.reach))
    }

    /// The one colour of all frames that vanished.
    pub fn gone(&self) -> &'static str {
        self.class_at(VANISHED_STEP)
    }

    /// From the greatest fall to the greatest rise.
    pub fn classes(&self) -> impl Iterator<Item = &'static str> {
        (0..CLASSES.len()).map(|index| self.class_at(index.cast_signed() - STEPS_OF_CHANGE.cast_signed()))
    }

    fn class_at(&self, step: isize) -> &'static str {
        CLASSES[STEPS_OF_CHANGE.saturating_add_signed(if self.colours.negate { -step } else { step })]
    }
}
