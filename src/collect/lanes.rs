//! What both viewers say of a profile's threads: which wait, which only idle, and in which order they are listed.

use std::cmp::Reverse;

use super::slices::{Lane, Phase, SlicedProfile};
use crate::folded::PREEMPTED;
use crate::model::{Catalog, Profile, Row, Thread, Weight};
use crate::sys::hash::HashMap;

/// The profilers' words for a thread that is not waiting, in any case. Every other state is a wait.
const RUNNING_STATES: [&str; 8] =
    ["running", "runnable", "active", "default", "in_java", "in_native", "in_vm", "interrupted"];

/// The JVM's word for a wait on a monitor, which is never idleness.
const BLOCKED_STATE: &str = "BLOCKED";

/// An idle thread runs for at most this share of its time, and spends at least this share in one stack. On a
/// busy machine it may also queue for a CPU, though for less time than it spends there.
const IDLE_RUNNING: f64 = 0.002;
const IDLE_IN_ONE_STACK: f64 = 0.95;

/// Where more than `FEW_LANES` are not idle, those that weigh under `SLIGHT` of the heaviest fold away too, up to
/// `MOST_FOLDED` of the weight.
const FEW_LANES: usize = 6;
const SLIGHT: f64 = 0.01;
const MOST_FOLDED: f64 = 0.05;

impl Phase {
    pub fn is_waiting(&self) -> bool {
        let is_running = |state: &str| RUNNING_STATES.iter().any(|word| word.eq_ignore_ascii_case(state));
        self.state.as_deref().is_some_and(|state| !is_running(state))
    }

    pub fn thread<'a>(&self, catalog: &'a Catalog) -> Thread<'a> {
        catalog.thread_or_default(self.thread)
    }
}

/// A lane's weight in one column, without signs.
#[derive(Clone, Copy, Default)]
struct Load {
    running: Weight,
    total: Weight,
}

impl Lane {
    /// The thread under the last name that it took.
    pub fn thread<'a>(&self, catalog: &'a Catalog) -> Thread<'a> {
        self.slices()
            .last()
            .map(|slice| self.phases[slice.phase as usize].thread(catalog))
            .unwrap_or_default()
    }

    /// By phase.
    pub fn waits(&self) -> Vec<bool> {
        self.phases.iter().map(Phase::is_waiting).collect()
    }

    fn load(&self, column: usize) -> Load {
        let waits = self.waits();
        let mut load = Load::default();
        for (slice, weights) in self.iter() {
            load.total += weights[column].magnitude();
            if !waits[slice.phase as usize] {
                load.running += weights[column].magnitude();
            }
        }
        load
    }

    fn is_idle(&self, profile: &Profile, column: usize) -> bool {
        let load = self.load(column);
        let may_idle = load.total > Weight::ZERO
            && load.running.share_of(load.total) <= IDLE_RUNNING
            && self.slices().iter().all(|slice| slice.time().is_some())
            && self.phases.iter().all(|phase| phase.state.as_deref() != Some(BLOCKED_STATE));
        if !may_idle {
            return false;
        }
        let mut by_row = HashMap::<Row, Weight>::default();
        self.iter().for_each(|(slice, weights)| *by_row.entry(slice.row).or_default() += weights[column]);
        let is_queued = |&row: &Row| {
            profile.stacks.frames(row).last().is_some_and(|&leaf| profile.catalog.name(leaf) == PREEMPTED)
        };
        let queued: Weight = by_row.iter().filter(|(row, _)| is_queued(row)).map(|(_, &weight)| weight).sum();
        by_row
            .values()
            .any(|&weight| weight > queued && (weight + queued).share_of(load.total) >= IDLE_IN_ONE_STACK)
    }
}

/// The places of the lanes, process by process, with the busiest first.
pub struct Arrangement {
    pub busy: Vec<usize>,
    /// Those that are idle, or nearly without weight.
    pub folded: Vec<usize>,
}

impl SlicedProfile {
    /// The column that lanes show while another is chosen. Wall time has both the running and the waiting, so it
    /// stands in for every measure but those of memory.
    pub fn column_of_lanes(&self, chosen: usize) -> usize {
        let columns = self.profile.columns();
        let wall = columns.position("wall").filter(|&wall| columns.measure(wall).nanoseconds().is_some());
        wall.filter(|_| !columns.measure(chosen).is_memory()).unwrap_or(chosen)
    }

    /// By lane, whether its thread waits in one place for the whole of its life. The main thread of the first
    /// process never counts, since that is the wait that a user sits through; nor does any if all would.
    pub fn idle_lanes(&self) -> Vec<bool> {
        let lanes = &self.table.lanes;
        let column = self.column_of_lanes(self.profile.columns().chosen);
        let first_pid = lanes.first().and_then(|lane| lane.thread(&self.profile.catalog).pid);
        let is_main =
            |lane: &Lane| first_pid.is_some() && lane.thread(&self.profile.catalog).tid == first_pid;
        let idle =
            Vec::from_iter(lanes.iter().map(|lane| !is_main(lane) && lane.is_idle(&self.profile, column)));
        let is_alone = |(lane, &is_idle): (&Lane, &bool)| is_idle || lane.load(column).total == Weight::ZERO;
        if lanes.iter().zip(&idle).all(is_alone) { vec![false; lanes.len()] } else { idle }
    }

    /// Whether the `idle` lanes have at least half of the chosen column's weight, so that a viewer should open
    /// without them.
    pub fn is_buried_by(&self, idle: &[bool]) -> bool {
        let column = self.profile.columns().chosen;
        let idle_lanes = self.table.lanes.iter().zip(idle).filter(|(_, is_idle)| **is_idle);
        let weight: Weight = idle_lanes.map(|(lane, _)| lane.load(column).total).sum();
        weight.share_of(self.profile.magnitude(column)) >= 0.5
    }

    /// Orders the lanes by what they ran in a column, and then by all their weight.
    pub fn arrange(&self, column: usize, idle: &[bool]) -> Arrangement {
        let lanes = &self.table.lanes;
        let loads = Vec::from_iter(lanes.iter().map(|lane| lane.load(column)));
        let (mut folded, mut busy): (Vec<usize>, _) = (0..lanes.len()).partition(|&lane| idle[lane]);
        busy.sort_by_key(|&lane| Reverse(loads[lane].total));
        let heaviest = busy.first().map_or(Weight::ZERO, |&lane| loads[lane].total);
        let whole: Weight = busy.iter().map(|&lane| loads[lane].total).sum();
        let is_crowded = busy.len() > FEW_LANES;
        let mut slight = Weight::ZERO;
        while let [_, .., lightest] = busy[..] {
            let weight = loads[lightest].total;
            slight += weight;
            let is_slight = weight.share_of(heaviest) < SLIGHT && slight.share_of(whole) <= MOST_FOLDED;
            if weight > Weight::ZERO && !(is_crowded && is_slight) {
                break;
            }
            folded.extend(busy.pop());
        }

        let pid_of = |lane: usize| lanes[lane].thread(&self.profile.catalog).pid;
        let mut running_of_process = HashMap::<Option<i64>, Weight>::default();
        for (lane, load) in loads.iter().enumerate() {
            *running_of_process.entry(pid_of(lane)).or_default() += load.running;
        }
        for places in [&mut busy, &mut folded] {
            places.sort_by_cached_key(|&lane| {
                // Idle threads differ only by chance, so they stay in the order first seen.
                let Load { running, total } = if idle[lane] { Load::default() } else { loads[lane] };
                (Reverse(running_of_process[&pid_of(lane)]), pid_of(lane), Reverse((running, total)), lane)
            });
        }
        Arrangement { busy, folded }
    }

    /// By process, the name of its main thread.
    pub fn process_names(&self) -> HashMap<i64, &[u8]> {
        let threads = self.table.lanes.iter().map(|lane| lane.thread(&self.profile.catalog));
        threads.filter(|thread| thread.pid == thread.tid).filter_map(|main| main.pid.zip(main.name)).collect()
    }
}
