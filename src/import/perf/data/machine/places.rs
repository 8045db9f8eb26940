//! Numbers for the distinct places in code, so that each is looked up and named once.

use crate::import::perf::data::batch::{Place, PlaceId};
use crate::model::Id;
use crate::sys::hash::HashMap;

/// The cache of recent addresses has `1 << CACHE_BITS` slots: few enough to stay in the processor's own
/// cache, and enough for a program's hot addresses.
const CACHE_BITS: u32 = 13;

/// Chains that stray into data bring ever new addresses, so the numbering starts anew after this many.
const MAX_PLACES: usize = 1 << 20;

#[derive(Clone, Copy)]
struct CacheSlot {
    address: u64,
    context: u64,
    id: PlaceId,
}

pub struct Places {
    cache: Vec<CacheSlot>,
    ids: HashMap<Place, PlaceId>,
    all: Vec<Place>,
}

impl Places {
    pub fn new() -> Self {
        let vacant = CacheSlot { address: 0, context: u64::MAX, id: PlaceId::default() };
        Self { cache: vec![vacant; 1 << CACHE_BITS], ids: HashMap::default(), all: Vec::new() }
    }

    /// The number of the place at an address. `locate` is skipped if the address was recently asked for with
    /// the same `context`, so `context` must change whenever the answer of `locate` could.
    #[inline]
    pub fn id(&mut self, context: u64, address: u64, locate: impl FnOnce() -> Place) -> PlaceId {
        let index = (address ^ context << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS);
        let slot = &mut self.cache[index as usize];
        if slot.address != address || slot.context != context {
            let id = *self.ids.entry(locate()).or_insert_with_key(|&place| {
                self.all.push(place);
                PlaceId::from_index(self.all.len() - 1)
            });
            *slot = CacheSlot { address, context, id };
        }
        slot.id
    }

    pub fn get(&self, id: PlaceId) -> &Place {
        &self.all[id.index()]
    }

    /// In the order of their numbers.
    pub fn all(&self) -> &[Place] {
        &self.all
    }

    pub fn is_full(&self) -> bool {
        self.all.len() > MAX_PLACES
    }
}
