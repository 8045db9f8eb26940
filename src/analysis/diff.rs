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
