//! What a user can choose about a comparison.

use regex::bytes::Regex;

#[derive(Clone)]
pub struct Settings {
    /// The chance allowed that noise raises any false alarm.
    pub alpha: f64,
    /// The least change that counts, as a fraction of the total. By default it depends on the number of runs.
    pub min_change: Option<f64>,
    /// How much a cost varies between runs beyond sampling error, as a fraction of itself, until the runs
    /// show otherwise. By default it depends on the measure.
    pub run_noise: Option<f64>,
    /// Whether the runs do fixed work, so that weights are compared unscaled. Memory and negative weights
    /// always are.
    pub absolute: bool,
    /// A stack that holds a function whose name matches one of these explains no rise.
    pub ignored: Vec<Regex>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { alpha: 0.01, min_change: None, run_noise: None, absolute: false, ignored: Vec::new() }
    }
}
