//! Which functions changed between two sets of runs, whether by more than noise, and which of them are to blame.
//!
//! [`profiles`] and [`diff`] do it with the default settings. For several runs a side, or other settings, add each
//! run to [`Runs`] and call [`compare`]. `docs/statistics.md` states the rules.

mod anonymous;
mod causes;
mod comparison;
mod fixed_costs;
mod functions;
mod growth;
mod judge;
mod moved_calls;
mod moved_work;
mod noise;
mod pooled;
mod receipt;
mod runs;
mod settings;
mod sides;
#[cfg(test)]
mod simulation;
mod steps;
mod yardstick;

pub use comparison::{Cause, Change, Comparison, Route, Summary, Verdict};
pub use runs::Runs;
pub use settings::Settings;
pub use sides::{Reach, Side};
pub use steps::{compare, diff, locate_causes, profiles, side_by_side};
pub use yardstick::Yardstick;

use crate::model::Facts;

/// The facts that tell functions apart and locate causes, where a file stores them.
pub const FACTS_IF_STORED: Facts = Facts::all_of(&[Facts::SOURCE, Facts::ID_FRAMES]);
