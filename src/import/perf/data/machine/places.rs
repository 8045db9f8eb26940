//! Numbers for the distinct places in code, so that each is looked up and named once.

use ahash::HashMap;

use crate::symbols::LibraryId;

/// Small enough to stay in the processor's cache, large enough for a program's hot addresses.
const RECENT_BITS: u32 = 13;

/// Chains that stray into data bring ever new addresses, so the numbering starts anew after this many.
const MAX_PLACES: usize = 1 << 20;

pub type PlaceId = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub library: Option<LibraryId>,
    /// What the library's symbols are keyed by.
    pub offset: u64,
    /// What `perf script` prints: the offset in a call chain, the address in a sample without one.
    pub shown: u64,
}

#[derive(Clone, Copy)]
struct Recent {
    address: u64,
    view: u64,
    id: PlaceId,
}

const VACANT: Recent = Recent { address: 0, view: u64::MAX, id: 0 };

pub struct Places {
    recent: Vec<Recent>,
    ids: HashMap<Place, PlaceId>,
    all: Vec<Place>,
}

impl Places {
    pub fn new() -> Self {
        Self { recent: vec![VACANT; 1 << RECENT_BITS], ids: HashMap::default(), all: Vec::new() }
    }

    /// The number of the place at an address. Within one `view`, an address must always mean the same.
    #[inline]
    pub fn id(&mut self, view: u64, address: u64, locate: impl FnOnce() -> Place) -> PlaceId {
        let slot = (address ^ view << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_BITS);
        let recent = &mut self.recent[slot as usize];
        if recent.address != address || recent.view != view {
            let id = *self.ids.entry(locate()).or_insert_with_key(|&place| {
                self.all.push(place);
                self.all.len() as PlaceId - 1
            });
            *recent = Recent { address, view, id };
        }
        recent.id
    }

    pub fn get(&self, id: PlaceId) -> Place {
        self.all[id as usize]
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() > MAX_PLACES
    }
}
