//! Takes what was allocated before a recording out of its first allocation samples.
//!
//! A `jdk.ObjectAllocationSample` weighs all that its thread has allocated since its previous sample. Most JVMs do
//! not start that count afresh with a recording (JDK-8362573), so a thread's first sample holds its whole past, or
//! all since an earlier recording. `jdk.ThreadAllocationStatistics` gives each thread's running total at both ends
//! of a chunk. A first sample is cut down to the least of these bounds:
//!
//! - its weight less the thread's opening total, if it came after that and is large enough to hold it;
//! - the growth of the thread's total, less what its later samples account for;
//! - where there is neither, the median of its later samples, if it is both huge and larger than any of them.
//!
//! A virtual thread's sample counts the bytes of a carrier, which it does not name. The first sample that is large
//! enough to hold a carrier's opening total loses that.

use super::chunk::JfrChunk;
use super::measures::ALLOCATION_SAMPLE;
use super::pools::Pools;
use super::types::FieldValue;
use crate::error::Result;
use crate::sys::hash::{HashMap, HashSet};

/// Well above the 20 MB that a JVM allocates as it starts. A recording that began with the JVM is of the whole run,
/// and keeps those.
const START_UP_BYTES: u64 = 64 << 20;

/// A sample, or a running total.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Count {
    ticks: u64,
    bytes: u64,
    /// Of its fields, in the chunk.
    offset: usize,
}

/// The events of one thread in one chunk, each earliest first.
#[derive(Default)]
struct ThreadCounts {
    samples: Vec<Count>,
    totals: Vec<Count>,
    is_new: bool,
}

#[derive(Default)]
pub struct FirstAllocations {
    /// Whether the recording began with the JVM; `None` before its first chunk.
    is_whole_run: Option<bool>,
    /// The threads that have had a sample, or that started during the recording. Their keys hold for all chunks.
    settled: HashSet<u64>,
    opening_totals: HashMap<u64, Count>,
    /// The opening totals of the carriers of virtual threads that no sample has lost yet, smallest first.
    carriers: Vec<u64>,
    pub bytes_left_out: u64,
}

impl FirstAllocations {
    /// The true weights of the next chunk's first samples, by the offset of their fields.
    pub fn correct(
        &mut self,
        chunk: &JfrChunk,
        pools: &Pools,
        began_late: bool,
    ) -> Result<HashMap<usize, u64>> {
        let mut weights = HashMap::default();
        if self.is_whole_run == Some(true) {
            return Ok(weights);
        }
        let threads = read_counts(chunk, pools)?;
        let openings =
            threads.values().filter(|counts| !counts.is_new).filter_map(|counts| counts.totals.first());
        let earlier = openings.map(|total| total.bytes).reduce(u64::saturating_add);
        let is_early = !began_late && earlier.is_some_and(|bytes| bytes < START_UP_BYTES);
        if *self.is_whole_run.get_or_insert(is_early) {
            return Ok(weights);
        }
        let mut cut = |sample: Count, weight: u64| {
            self.bytes_left_out = self.bytes_left_out.saturating_add(sample.bytes - weight);
            weights.insert(sample.offset, weight);
        };
        let thread_fields = pools.types.want("java.lang.Thread", ["virtual", "group"]);
        let group_fields = pools.types.want("jdk.types.ThreadGroup", ["name"]);
        let mut virtual_samples = Vec::new();
        for (&thread, counts) in &threads {
            let Some(key) = thread.key() else { continue };
            let [is_virtual, group] = pools.fields(thread, thread_fields.as_ref())?;
            if is_virtual == FieldValue::Number(1) {
                virtual_samples.extend_from_slice(&counts.samples);
                continue;
            }
            self.settled.extend(counts.is_new.then_some(key));
            if self.settled.contains(&key) {
                continue;
            }
            if let Some(&opening) = counts.totals.first().filter(|_| !self.opening_totals.contains_key(&key))
            {
                self.opening_totals.insert(key, opening);
                let [group] = pools.fields(group, group_fields.as_ref())?;
                self.carriers.extend((pools.text(group)? == b"CarrierThreads").then_some(opening.bytes));
            }
            if let Some((&first, later)) = counts.samples.split_first() {
                self.settled.insert(key);
                cut(first, true_weight(first, later, self.opening_totals.get(&key), counts.totals.last()));
            }
        }
        self.carriers.sort_unstable();
        virtual_samples.sort_unstable();
        for sample in virtual_samples {
            if let Some(at) = self.carriers.partition_point(|&total| total <= sample.bytes).checked_sub(1) {
                cut(sample, sample.bytes - self.carriers.remove(at));
            }
        }
        Ok(weights)
    }
}

fn true_weight(first: Count, later: &[Count], opening: Option<&Count>, closing: Option<&Count>) -> u64 {
    let since_opening = opening
        .filter(|opening| opening.ticks < first.ticks)
        .and_then(|opening| first.bytes.checked_sub(opening.bytes));
    let unaccounted =
        opening.zip(closing).filter(|(opening, closing)| opening < closing && first < **closing);
    let unaccounted = unaccounted.map(|(opening, closing)| {
        let between = later.iter().filter(|sample| (opening..closing).contains(sample));
        between.fold(closing.bytes.saturating_sub(opening.bytes), |left, sample| {
            left.saturating_sub(sample.bytes)
        })
    });
    let median = || {
        let mut weights = Vec::from_iter(later.iter().map(|sample| sample.bytes));
        weights.sort_unstable();
        let is_outlier =
            first.bytes > START_UP_BYTES && weights.last().is_some_and(|&most| first.bytes > most);
        is_outlier.then(|| weights[weights.len() / 2])
    };
    let bound = since_opening.into_iter().chain(unaccounted).min().or_else(median);
    bound.map_or(first.bytes, |bound| bound.min(first.bytes))
}

/// By the reference to each thread.
fn read_counts(chunk: &JfrChunk, pools: &Pools) -> Result<HashMap<FieldValue, ThreadCounts>> {
    let types = pools.types;
    let sample = types.want(ALLOCATION_SAMPLE, ["eventThread", "startTime", "weight"]);
    let total = types.want("jdk.ThreadAllocationStatistics", ["thread", "startTime", "allocated"]);
    let start = types.want("jdk.ThreadStart", ["thread"]);
    let mut threads = HashMap::<_, ThreadCounts>::default();
    let mut records = chunk.records();
    while records.remaining() > 0 {
        let (id, mut fields) = records.record()?;
        let Some(of) = types.of_event(id) else { continue };
        let offset = fields.position();
        let count = |[thread, ticks, bytes]: [FieldValue; 3]| {
            Some((thread, Count { ticks: ticks.number()?, bytes: bytes.number()?, offset }))
        };
        if let Some((thread, count)) = types.read_if(of, &sample, &mut fields)?.and_then(count) {
            threads.entry(thread).or_default().samples.push(count);
        } else if let Some((thread, count)) = types.read_if(of, &total, &mut fields)?.and_then(count) {
            threads.entry(thread).or_default().totals.push(count);
        } else if let Some([thread]) = types.read_if(of, &start, &mut fields)? {
            threads.entry(thread).or_default().is_new = true;
        }
    }
    for ThreadCounts { samples, totals, .. } in threads.values_mut() {
        samples.sort_unstable();
        totals.sort_unstable();
    }
    Ok(threads)
}
