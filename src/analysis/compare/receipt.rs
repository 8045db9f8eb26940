//! How much of a function's rise is work that moved there, and from where.

use super::functions::FunctionId;

/// The part of one function's rise that falls of other functions explain. A function that fell is said to *pay*
/// for the rise.
#[derive(Clone, Copy, Default)]
pub struct Receipt {
    pub amount: f64,
    /// Who paid the largest part.
    pub payer: Option<FunctionId>,
    largest_part: f64,
}

impl Receipt {
    pub fn add(&mut self, payer: FunctionId, amount: f64) {
        self.amount += amount;
        if amount > self.largest_part {
            self.largest_part = amount;
            self.payer = Some(payer);
        }
    }
}
