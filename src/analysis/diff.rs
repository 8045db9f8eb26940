//! Two profiles side by side.

use crate::error::Result;
use crate::model::{Profile, Weight};

pub const BEFORE: usize = 0;
pub const AFTER: usize = 1;

/// Scales the first column of a diff to the total of the second.
pub fn normalize(diff: &mut Profile) -> Result<()> {
    let mut scaled: Vec<Weight> = diff.stacks.iter().map(|(_, weights)| weights[BEFORE]).collect();
    Weight::apportion(diff.total(AFTER), &mut scaled);
    for (row, weight) in diff.rows().zip(scaled) {
        diff.stacks.weights_mut(row)[BEFORE] = weight.within_limit()?;
    }
    Ok(())
}

/// Appends `name` with each hexadecimal number as `0x...`.
pub fn strip_hex(mut name: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memmem::find(name, b"0x") {
        let (kept, rest) = name.split_at(at + 2);
        let digits = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        out.extend_from_slice(kept);
        out.extend_from_slice(if digits > 0 { b"..." } else { b"" });
        name = &rest[digits..];
    }
    out.extend_from_slice(name);
}

/// By how much a part's share of its whole grew. Each side is a part and its whole.
pub fn share_change(before: (Weight, Weight), after: (Weight, Weight)) -> f64 {
    after.0.share_of(after.1) - before.0.share_of(before.1)
}

/// How many colours a picture has for rises, and as many for falls.
pub const STEPS_OF_CHANGE: usize = 6;

/// The change of share that gets the strongest colour: the greatest in magnitude, but at least 0.1%.
pub fn reach_of_changes(changes: impl IntoIterator<Item = f64>) -> f64 {
    const LEAST: f64 = 0.001;
    changes.into_iter().map(f64::abs).fold(LEAST, f64::max)
}

/// The colour for a change, from `-STEPS_OF_CHANGE` for a fall of `reach` to `STEPS_OF_CHANGE` for such a rise.
pub fn step_of_change(change: f64, reach: f64) -> isize {
    ((change / reach).clamp(-1.0, 1.0) * STEPS_OF_CHANGE as f64).round() as isize
}
