//! What a frame says when the pointer rests on it.
//!
//! The first line is `name (weight unit, share)`, and each further one is `label: value`. The script
//! relies on that form.

use super::change::shift;
use super::layout::{Block, Sides};
use super::xml::{Grouped, Percent, put};
use crate::model::Weight;

pub struct Captions {
    /// Escaped.
    pub unit: String,
    pub total: Sides,
    pub is_diff: bool,
}

impl Captions {
    /// `1,234 samples, 12.34%`.
    pub fn push_weight(&self, out: &mut String, weight: Weight, of: Weight) {
        put!(out, "{} {}, {}", Grouped(weight), self.unit, Percent(weight.share_of(of)));
    }

    /// Appends what follows the name. The block's width is given as a share of `of`.
    pub fn push(&self, out: &mut String, block: &Block, of: Weight) {
        out.push_str(" (");
        self.push_weight(out, block.width, of);
        if !self.is_diff && block.own.after == Weight::ZERO {
            return out.push_str(")\nself: 0");
        } else if !self.is_diff {
            out.push_str(")\nself: ");
            return self.push_weight(out, block.own.after, of);
        }
        out.push_str(")\nbefore: ");
        self.push_weight(out, block.total.before, self.total.before);
        out.push_str("\nafter: ");
        self.push_weight(out, block.total.after, self.total.after);
        put!(out, "\nchange: {} {}, {}", difference(block.total), self.unit, growth(block.total));
        put!(out, "\nshare: {} points", points(shift(block.total, self.total)));
        let (before, after) = (Grouped(block.own.before), Grouped(block.own.after));
        put!(
            out,
            "\nself: {before} → {after} {}, {} points",
            self.unit,
            points(shift(block.own, self.total))
        );
    }
}

fn signed(Sides { before, after }: Sides) -> (&'static str, Weight) {
    if after < before { ("−", before - after) } else { ("+", after - before) }
}

fn difference(weight: Sides) -> String {
    let (sign, size) = signed(weight);
    format!("{sign}{}", Grouped(size))
}

/// The change relative to the weight before: `+8.66%`.
pub fn growth(weight: Sides) -> String {
    let (sign, size) = signed(weight);
    if weight.before == Weight::ZERO {
        return "new".to_owned();
    }
    format!("{sign}{:.2}%", 100.0 * size.share_of(weight.before))
}

/// A change of share in percentage points: `−2.46`.
pub fn points(shift: f64) -> String {
    let size = format!("{:.2}", 100.0 * shift.abs());
    let sign = if shift < 0.0 && size != "0.00" { '−' } else { '+' };
    format!("{sign}{size}")
}
