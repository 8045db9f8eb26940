//! Two jobs at once. Drawing has steps that one thread does alone, and the payload fills those gaps.

use std::panic::resume_unwind;
use std::thread;

use crate::io::Pace;
use crate::model::Profile;

/// A profile with fewer frames is not worth a thread.
const MANY_FRAMES: usize = 1000;

/// Runs `other` on a thread of its own, if one is to be had and `profile` is large enough.
pub fn beside<A: Send, B>(
    profile: &Profile,
    pace: Pace,
    other: impl Fn() -> A + Sync,
    own: impl FnOnce() -> B,
) -> (A, B) {
    let is_worth_it = profile.catalog.frame_count() >= MANY_FRAMES && pace.threads() > 1;
    thread::scope(|scope| {
        let helper = is_worth_it.then(|| thread::Builder::new().spawn_scoped(scope, &other).ok()).flatten();
        let own = own();
        (helper.map_or_else(&other, |helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic))), own)
    })
}
