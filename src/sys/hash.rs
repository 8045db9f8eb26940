//! Hash tables that are fast on short keys, and that no input can be built to overload.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::SharedSeed;
use foldhash::fast::{FoldHasher, SeedableRandomState};

pub type HashMap<K, V> = std::collections::HashMap<K, V, RandomState>;
pub type HashSet<T> = std::collections::HashSet<T, RandomState>;

/// foldhash, seeded from the system's randomness. Its own seeds come only from addresses and the clock.
#[derive(Clone)]
pub struct RandomState(SeedableRandomState);

impl Default for RandomState {
    fn default() -> Self {
        static SHARED: LazyLock<SharedSeed> = LazyLock::new(|| SharedSeed::from_u64(random_number()));
        Self(SeedableRandomState::with_seed(random_number(), &SHARED))
    }
}

impl BuildHasher for RandomState {
    type Hasher = FoldHasher<'static>;

    #[inline]
    fn build_hasher(&self) -> Self::Hasher {
        self.0.build_hasher()
    }
}

/// Another on each call.
pub fn random_number() -> u64 {
    std::hash::RandomState::new().hash_one(())
}
