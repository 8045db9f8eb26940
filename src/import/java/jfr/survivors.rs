//! What is still in use when a recording ends: the blocks of native memory that were never freed, and the objects
//! of the JVM's last report on old ones. The JVM repeats that report at every dump, so earlier ones do not add up.

use super::backlog::{ChunkSamples, EventKey};
use super::measures::JfrColumn;
use crate::error::Result;
use crate::import::support::TimeOrder;
use crate::model::{FrameId, Interner, Merge, Nanoseconds, Weight};
use crate::sys::hash::HashMap;

#[derive(Clone, Copy)]
pub struct Allocation {
    pub time: Option<Nanoseconds>,
    pub key: EventKey,
    pub weight: u64,
}

/// A call of `malloc`, or without an allocation one of `free`.
pub struct HeapCall {
    pub time: Option<Nanoseconds>,
    pub address: u64,
    pub allocation: Option<Allocation>,
}

/// The events of one chunk that bear on what survives. Their stacks are the chunk's.
#[derive(Default)]
pub struct SurvivalEvents {
    pub heap_calls: Vec<HeapCall>,
    pub old_objects: Vec<Allocation>,
}

#[derive(Default)]
pub struct Survivors {
    stacks: Interner<FrameId>,
    /// By address.
    unfreed: HashMap<u64, Allocation>,
    /// Under `--nofree` async-profiler records no call of `free`, and then nothing is known to have leaked.
    has_frees: bool,
    old_objects: Vec<Allocation>,
}

impl Survivors {
    /// Takes the events of the next chunk, and its table of stacks.
    pub fn add(&mut self, mut events: SurvivalEvents, chunk_stacks: &Interner<FrameId>) {
        let mut adopt = |mut allocation: Allocation| {
            allocation.key.stack = self.stacks.intern(chunk_stacks.get(allocation.key.stack));
            allocation
        };
        if !events.old_objects.is_empty() {
            self.old_objects = events.old_objects.into_iter().map(&mut adopt).collect();
        }
        // One thread may free what another allocated, and their events lie in different buffers.
        events.heap_calls.sort_by_key(|call| call.time);
        let mut last_calls = HashMap::default();
        for HeapCall { address, allocation, .. } in events.heap_calls {
            self.has_frees |= allocation.is_none();
            last_calls.insert(address, allocation);
        }
        for (address, allocation) in last_calls {
            match allocation {
                Some(allocation) => self.unfreed.insert(address, adopt(allocation)),
                None => self.unfreed.remove(&address),
            };
        }
    }

    /// The survivors as samples at the `end` of the recording.
    pub fn finish(self, end: Nanoseconds, merge: Merge) -> Result<ChunkSamples> {
        let mut unfreed = Vec::from_iter(self.unfreed.into_iter().filter(|_| self.has_frees));
        unfreed.sort_unstable_by_key(|&(address, allocation)| (allocation.time, address));
        let mut order = TimeOrder::new(merge);
        for (_, Allocation { key, weight, .. }) in unfreed {
            let key = EventKey { column: JfrColumn::LeakedSpace, ..key };
            order.add(key, Some(end), [weight.into(), Weight::ONE])?;
        }
        for Allocation { key, weight, .. } in self.old_objects {
            order.add(key, Some(end), [weight.into(), Weight::ONE])?;
        }
        Ok(ChunkSamples { samples: order.take()?, stacks: self.stacks })
    }
}
