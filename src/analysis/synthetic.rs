//! Seeded random profiles, for the simulations that measure error rates.

use crate::model::{Columns, Merge, Profile, Weight};

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    /// Between 0 and 1, and never 0.
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed ^ mixed >> 31) >> 11) + 1) as f64 / (1u64 << 53) as f64
    }

    pub fn normal(&mut self) -> f64 {
        libm::sqrt(-2.0 * libm::log(self.uniform())) * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    /// A log-normal factor that varies by about this fraction.
    pub fn factor(&mut self, noise: f64) -> f64 {
        libm::exp(noise * self.normal())
    }

    /// A Poisson count, whose mean must be large enough for it to be about normal.
    pub fn count(&mut self, mean: f64) -> u64 {
        (mean + mean.sqrt() * self.normal()).round() as u64
    }
}

/// The share of one of so many functions whose costs fall off as 1, 1/2, 1/3 and so on. The first has the rank 1.
pub fn share(rank: usize, functions: usize) -> f64 {
    1.0 / rank as f64 / (1..=functions).map(|rank| 1.0 / rank as f64).sum::<f64>()
}

/// From stacks, as in folded text, and their numbers of samples.
pub fn profile(stacks: impl IntoIterator<Item = (String, u64)>) -> Profile {
    let mut profile = Profile::new(Columns::samples(), Merge::All);
    for (stack, count) in stacks {
        let stack = Vec::from_iter(stack.split(';').map(|name| profile.catalog.add_name(name.as_bytes())));
        profile.stacks.add(&stack, 0, &[Weight::from(count)]).unwrap();
    }
    profile
}

/// A rate for a table in Markdown.
pub fn percent(rate: f64) -> String {
    format!("{}%", (1e3 * rate).round() / 10.0)
}
