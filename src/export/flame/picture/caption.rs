//! What a frame of the still picture says when the pointer rests on it. The text is not yet escaped.
//!
//! The first line is `name (weight, share)`, and each further one is `label: value`.

use super::block::{Block, Sides};
use super::change::shift;
use crate::analysis::diff::{AFTER, BEFORE};
use crate::export::flame::unit::{Unit, Units};
use crate::export::flame::xml::{Percent, put};
use crate::model::Weight;

pub struct Captions {
    pub units: Units,
    pub total: Sides,
    pub is_diff: bool,
    pub is_reversed: bool,
}

impl Captions {
    /// That of a side of a diff. A plain graph has only [`AFTER`].
    pub fn unit(&self, side: usize) -> &Unit {
        self.units.before.as_ref().filter(|_| side == BEFORE).unwrap_or(&self.units.unit)
    }

    /// `1,234 samples, 12.34%`.
    pub fn weight(&self, weight: Weight, side: usize) -> String {
        let whole = if side == BEFORE { self.total.before } else { self.total.after };
        format!("{}, {}", self.unit(side).amount(weight), Percent(weight.share_of(whole)))
    }

    /// What follows the name. The block's width is a weight of this side.
    pub fn of(&self, block: &Block, side: usize) -> String {
        let Units { unit, before: unit_before } = &self.units;
        let mut text = format!(" ({})", self.weight(block.width, side));
        if self.is_diff {
            put!(text, "\nbefore: {}", self.weight(block.total.before, BEFORE));
            put!(text, "\nafter: {}", self.weight(block.total.after, AFTER));
            if unit_before.is_none() {
                let (sign, size) = difference(block.total);
                put!(text, "\nchange: {sign}{}, {}", unit.amount(size), growth(block.total));
            }
            put!(text, "\nshare: {} points", points(shift(block.total, self.total)));
        }
        match self.self_weight(block) {
            None => {}
            Some(own) if self.is_diff => {
                let before =
                    unit_before.as_ref().map_or(unit.scaled(own.before), |unit| unit.amount(own.before));
                put!(text, "\nself: {before} → {}", unit.amount(own.after));
                put!(text, ", {} points", points(shift(own, self.total)));
            }
            Some(own) if own.after == Weight::ZERO => text.push_str("\nself: 0"),
            Some(own) => put!(text, "\nself: {}", self.weight(own.after, AFTER)),
        }
        text
    }

    /// In a reversed graph, all the weight of a frame beside the root is self weight, and its callers have none.
    fn self_weight(&self, block: &Block) -> Option<Sides> {
        if self.is_reversed { (block.level == 1).then_some(block.total) } else { Some(block.own) }
    }
}

/// The sign and the size of the change.
fn difference(Sides { before, after }: Sides) -> (char, Weight) {
    if after < before { ('−', before - after) } else { ('+', after - before) }
}

/// The change relative to the weight before: `+8.66%`.
pub fn growth(weight: Sides) -> String {
    if weight.before == Weight::ZERO {
        return "new".to_owned();
    }
    let (sign, size) = difference(weight);
    format!("{sign}{}", Percent(size.share_of(weight.before)))
}

/// A change of share in percentage points: `−2.46`.
pub fn points(shift: f64) -> String {
    let size = format!("{:.2}", 100.0 * shift.abs());
    let sign = if shift < 0.0 && size != "0.00" { '−' } else { '+' };
    format!("{sign}{size}")
}
