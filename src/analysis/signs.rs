//! Profiles with negative weights, made fit for a tree or a picture, where no width is negative.

use crate::error::Result;
use crate::model::{FrameId, Profile, Stacks};

/// The root frames above the stacks that gained weight, and above those that lost it.
const GREW: &[u8] = b"[grew]";
const FREED: &[u8] = b"[freed]";

/// If the chosen column has a negative weight, makes it the only column, puts each stack under a root for its
/// sign, and takes the sign off. Shares are then of the summed magnitudes. Returns the root of the negative
/// stacks; without any, the profile stays as it is.
pub fn set_apart(profile: &mut Profile) -> Result<Option<FrameId>> {
    let column = profile.columns().chosen;
    if !profile.has_negative(column) {
        return Ok(None);
    }
    profile.set_columns(profile.columns().select(&[column]), &[Some(column)]);
    let grew = profile.catalog.add_name(GREW);
    let freed = profile.catalog.add_name(FREED);
    let mut apart = Stacks::new(1, profile.stacks.merge());
    let mut stack = Vec::new();
    for (frames, weights) in profile.stacks.iter() {
        stack.clear();
        stack.push(if weights[0].is_negative() { freed } else { grew });
        stack.extend_from_slice(frames);
        apart.add(&stack, 0, &[weights[0].magnitude()])?;
    }
    profile.stacks = apart;
    Ok(Some(freed))
}
