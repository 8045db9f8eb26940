//! What each thread did in each cell of the strip of time.

use std::ops::AddAssign;

use super::scene::Scene;
use super::screen::Strip;
use crate::analysis::search::Matches;
use crate::collect::Arrangement;
use crate::model::Id;

/// Weight in one cell, without signs.
#[derive(Clone, Copy, Default)]
pub struct CellLoad {
    pub running: f32,
    pub waiting: f32,
    /// The part of both whose stacks the search matches.
    pub matched: f32,
}

impl AddAssign for CellLoad {
    fn add_assign(&mut self, other: Self) {
        self.running += other.running;
        self.waiting += other.waiting;
        self.matched += other.matched;
    }
}

pub struct Activity {
    pub strip: Strip,
    pub arrangement: Arrangement,
    /// Lane after lane, each cell's weight for a nanosecond.
    loads: Vec<CellLoad>,
    /// The load of a thread that is never idle; for a measure that is no time, a high load.
    full: f32,
}

impl Activity {
    pub fn of(scene: &Scene, strip: Strip, matches: Option<&Matches>) -> Self {
        let sliced = &scene.subject.sliced;
        let column = sliced.column_of_lanes(scene.narrowing.column);
        let length_of_one = sliced.profile.columns().measure(column).nanoseconds();
        let is_match = |stack: &[_]| matches.is_some_and(|matches| matches.any_in(stack));
        let matching_rows = Vec::from_iter(sliced.profile.stacks.iter().map(|(stack, _)| is_match(stack)));
        let times = Vec::from_iter((0..strip.cells).map(|cell| strip.time(cell, cell)));
        let mut loads = vec![CellLoad::default(); sliced.table.lanes.len() * times.len()];
        for (lane, cells) in sliced.table.lanes.iter().zip(loads.chunks_exact_mut(times.len())) {
            let waits = lane.waits();
            for (slice, weights) in lane.iter() {
                let Some(start) = slice.time() else { continue };
                let weight = weights[column].magnitude().to_f64();
                let length =
                    (length_of_one.map_or(0, |one| (weight * one) as u64)).max(sliced.table.resolution);
                let end = start.saturating_add(length);
                let covered = cells.iter_mut().zip(&times).skip(strip.cell_of(start).into());
                for (cell, time) in covered.take_while(|(_, time)| time.start < end) {
                    let overlap = end.min(time.end).saturating_sub(start.max(time.start));
                    let load =
                        (weight * overlap as f64 / length as f64 / (time.end - time.start) as f64) as f32;
                    *(if waits[slice.phase as usize] { &mut cell.waiting } else { &mut cell.running }) +=
                        load;
                    cell.matched += if matching_rows[slice.row.index()] { load } else { 0.0 };
                }
            }
        }
        let full = length_of_one.map_or_else(|| high_load(&loads), |one| (1.0 / one) as f32);
        Self { arrangement: sliced.arrange(column, &scene.idle), strip, loads, full }
    }

    /// The loads of these lanes together, as parts of a full cell.
    pub fn of_lanes(&self, lanes: &[usize]) -> Vec<CellLoad> {
        let cells = usize::from(self.strip.cells);
        let mut sums = vec![CellLoad::default(); cells];
        for &lane in lanes {
            sums.iter_mut().zip(&self.loads[lane * cells..]).for_each(|(sum, &load)| *sum += load);
        }
        let busiest = sums.iter().map(|sum| sum.running.max(sum.matched)).fold(0.0, f32::max);
        let full = if lanes.len() > 1 { self.full.max(busiest) } else { self.full };
        let part = |sum: CellLoad| CellLoad {
            running: sum.running / full,
            waiting: sum.waiting / full,
            matched: sum.matched / full,
        };
        sums.into_iter().map(part).collect()
    }
}

/// The 95th percentile of the cells that have weight. At the greatest, one burst would flatten every other lane.
fn high_load(loads: &[CellLoad]) -> f32 {
    let mut sums =
        Vec::from_iter(loads.iter().map(|load| load.running + load.waiting).filter(|&sum| sum > 0.0));
    sums.sort_by(f32::total_cmp);
    sums.get(sums.len() * 95 / 100).copied().unwrap_or(f32::MIN_POSITIVE)
}
