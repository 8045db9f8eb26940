//! The lanes, and their slices in blocks. Times are rounded as far as it takes to keep the page small.

use super::blocks::{BLOCK_LEN, packed_lines};
use super::json::{Array, Json, Stored, ToJson, object};
use crate::collect::{Lane, Phase, SliceTable, SlicedProfile};
use crate::error::Result;
use crate::export::flame::subject::Subject;
use crate::io::Pace;
use crate::model::{Counted, Id, Row};
use crate::wire::flame::{key, push_line};

/// What a page may take without its script. Where the stacks alone take most of that, the slices still get half
/// as much as they do.
const PAGE_BYTES: usize = 4_750_000;

/// The size of many blocks is estimated from about this many.
const SAMPLED_BLOCKS: usize = 6;

/// The slices from one place in a lane on, which may run on into the next lanes.
#[derive(Clone, Copy)]
struct Block {
    lane: usize,
    first: usize,
}

/// Appends nothing if the profile has no lanes. `rows` are the profile's in the order of the payload's stacks.
/// The subject's times may get coarser.
pub fn push_timeline(out: &mut String, subject: &mut Subject, rows: &[Row], pace: Pace) -> Result<()> {
    if subject.sliced.table.lanes.is_empty() {
        return Ok(());
    }
    let mut place_of_row = vec![0; rows.len()];
    (0..).zip(rows).for_each(|(place, row)| place_of_row[row.index()] = place);
    let width = subject.profile().columns().count();
    let pack = |table: &SliceTable, blocks: &[Block]| {
        packed_lines(blocks, pace, |&block| slices(table, block, &place_of_row, width))
    };
    let budget = PAGE_BYTES.saturating_sub(out.len()).max(out.len() / 2);
    loop {
        let table = &subject.sliced.table;
        let blocks = blocks_of(table);
        let sampled = Vec::from_iter(blocks.iter().copied().step_by(blocks.len().div_ceil(SAMPLED_BLOCKS)));
        let sample = pack(table, &sampled)?;
        let is_whole = sampled.len() == blocks.len();
        let may_fit = is_whole || sample.len() / sampled.len() * (blocks.len() - 1) <= budget;
        if !may_fit && subject.sliced.table.coarsen() {
            continue;
        }
        let mut elements = String::new();
        push_line(&mut elements, &lanes(subject).0);
        elements += &if is_whole { sample } else { pack(&subject.sliced.table, &blocks)? };
        if elements.len() <= budget || !subject.sliced.table.coarsen() {
            out.push_str(&elements);
            return Ok(());
        }
    }
}

fn blocks_of(table: &SliceTable) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut first = 0;
    for (lane, slices) in table.lanes.iter().map(Lane::slices).enumerate() {
        while first < slices.len() {
            blocks.push(Block { lane, first });
            first += BLOCK_LEN;
        }
        first -= slices.len();
    }
    blocks
}

fn slices(table: &SliceTable, block: Block, place_of_row: &[u32], width: usize) -> Json {
    let firsts = [block.first].into_iter().chain(std::iter::repeat(0));
    let lanes = table.lanes[block.lane..].iter().zip(firsts);
    let places = lanes.flat_map(|(lane, first)| (first..lane.slices().len()).map(move |at| (lane, at)));
    let places: Vec<(&Lane, usize)> = places.take(BLOCK_LEN).collect();
    let step = |&(lane, at): &(&Lane, usize)| {
        let earlier = at.checked_sub(1).and_then(|before| lane.slices()[before].time());
        (lane.slices()[at].time().unwrap_or(0) - earlier.unwrap_or(0)) / table.resolution
    };
    let weights_in = |column: usize| column_of(places.iter().map(|&(lane, at)| lane.weights(at)[column]));
    object! {
        key::STACK => Array(places.iter().map(|&(lane, at)| place_of_row[lane.slices()[at].row.index()])),
        key::PHASE => column_of(places.iter().map(|&(lane, at)| lane.slices()[at].phase)),
        key::STEP => column_of(places.iter().map(step)),
        key::WEIGHTS => Array((0..width).map(weights_in)),
    }
}

/// An array, or the one value that all its entries have.
fn column_of<T: ToJson + PartialEq>(values: impl Iterator<Item = T> + Clone) -> Json {
    match values.clone().next() {
        Some(first) if values.clone().all(|value| value == first) => Json::of(first),
        _ => Json::of(Array(values)),
    }
}

fn lanes(subject: &Subject) -> Json {
    let sliced = &subject.sliced;
    let SlicedProfile { profile, table } = sliced;
    let idle = sliced.idle_lanes();
    let process_names = sliced.process_names();
    let phase = |phase: &Phase| {
        object! {
            key::THREAD => phase.thread(&profile.catalog).name.map(Stored),
            key::STATE => phase.state.as_deref().map(|state| Stored(state.as_bytes())),
            "isWaiting" => phase.is_waiting(),
        }
    };
    let lane = |(lane, &is_idle): (&Lane, &bool)| {
        let thread = lane.thread(&profile.catalog);
        object! {
            "name" => thread.name.map(Stored),
            "process" => thread.pid.and_then(|pid| process_names.get(&pid)).copied().map(Stored),
            key::PID => thread.pid,
            key::TID => thread.tid,
            "isIdle" => is_idle,
            key::PHASES => Array(lane.phases.iter().map(phase)),
            key::SLICES => lane.slices().len(),
            key::UNTIMED => lane.slices().partition_point(|slice| slice.time().is_none()),
        }
    };
    let arrangement = |column| {
        let drawn = sliced.column_of_lanes(column);
        let measure = profile.columns().measure(drawn);
        let places = sliced.arrange(drawn, &idle);
        object! {
            "drawn" => drawn,
            "nanoseconds" => measure.nanoseconds().map(|length| length / subject.factor.to_f64()),
            "isSampled" => measure.counted != Counted::Exact || measure.nanoseconds().is_none(),
            "busy" => Array(places.busy),
            "folded" => Array(places.folded),
        }
    };
    object! {
        key::LANES => Array(table.lanes.iter().zip(&idle).map(lane)),
        key::RESOLUTION => table.span().map(|_| table.resolution),
        "isCoarsened" => table.is_coarsened,
        "arrangements" => Array((0..profile.columns().count()).map(arrangement)),
        "hidesIdle" => sliced.is_buried_by(&idle),
    }
}
