//! What each function costs in each profile. Stacks are not kept: a profile adds 24 bytes for each of its functions.

use std::ops::AddAssign;

use crate::analysis::compare::functions::{Function, Spellings};
use crate::analysis::compare::runs::check_run;
use crate::analysis::compare::sides::{ByReach, Reach, tally};
use crate::analysis::counts::Sampling;
use crate::analysis::grouping::Grouping;
use crate::error::Result;
use crate::model::{Columns, Id, Interner, Measure, Profile, Weight, id_type};

id_type! {
    /// A function over the whole series: a name without the details of a build, in a file of one name. That is
    /// coarser than in a comparison, but it does not depend on the profiles that are still to come.
    pub struct SeriesFunction;
}

pub struct Series {
    pub(super) grouping: Grouping,
    spellings: Spellings,
    /// By spelling.
    function_of: Vec<SeriesFunction>,
    keys: Interner<u8, SeriesFunction>,
    /// By function: its latest spelling, as an index.
    latest: Vec<usize>,
    measured: Columns,
    pub points: Vec<Point>,
}

/// One profile of a series.
pub struct Point {
    /// In the order of the functions.
    pub(super) costs: Vec<FunctionCost>,
    pub weight: Weight,
    /// The same without the signs of the stacks.
    pub(super) magnitude: f64,
    /// 0 if that is unknown.
    pub(super) samples: f64,
    pub(super) stacks: usize,
    /// Whether its samples are counted, and differ in weight.
    pub(super) has_uneven_samples: bool,
    /// The part of a whole profile that it is: 1, but for the ends of a recording that was cut into intervals.
    pub(super) extent: f64,
}

pub(super) struct FunctionCost {
    pub function: SeriesFunction,
    /// An `f64`, unlike the rest, since TSV prints it and its sums must agree with the profile's.
    own: f64,
    total: f32,
    pub samples: ByReach<f32>,
}

#[derive(Clone, Copy, Default)]
struct WeightAndSamples(f64, f64);

impl AddAssign for WeightAndSamples {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1);
    }
}

impl FunctionCost {
    pub fn weight(&self, reach: Reach) -> f64 {
        let is_all_own = self.own as f32 == self.total;
        if reach == Reach::Own || is_all_own { self.own } else { f64::from(self.total) }
    }
}

impl Point {
    pub(super) fn cost(&self, function: SeriesFunction) -> Option<&FunctionCost> {
        Some(&self.costs[self.costs.binary_search_by_key(&function, |cost| cost.function).ok()?])
    }

    pub fn weight_of(&self, function: SeriesFunction, reach: Reach) -> f64 {
        self.cost(function).map_or(0.0, |cost| cost.weight(reach))
    }
}

impl Series {
    pub fn new(grouping: Grouping) -> Self {
        let (function_of, keys, latest, measured, points) = Default::default();
        Self { grouping, spellings: Spellings::new(grouping), function_of, keys, latest, measured, points }
    }

    /// Adds the chosen column as the next point. Refuses what a comparison would refuse as a run.
    pub fn add(&mut self, profile: &Profile) -> Result<()> {
        check_run(profile, &self.measured)?;
        if self.measured.words().is_empty() {
            self.measured = profile.columns().only_chosen();
        }
        let of_frame = self.functions_of(profile);
        let mut functions = of_frame.clone();
        functions.sort_unstable();
        functions.dedup();
        let places = Vec::from_iter(of_frame.iter().map(|id| functions.partition_point(|other| other < id)));

        let column = profile.columns().chosen;
        let sampling = Sampling::of(profile, column);
        let (mut magnitude, mut samples, mut periods) = (0.0, 0.0, (f64::INFINITY, 0.0f64));
        let rows = profile.stacks.iter().map(|(frames, weights)| {
            let cost = WeightAndSamples(weights[column].to_f64(), sampling.samples(weights));
            magnitude += cost.0.abs();
            samples += cost.1;
            periods = (periods.0.min(cost.0 / cost.1), periods.1.max(cost.0 / cost.1));
            (frames.iter().map(|frame| places[frame.index()]), cost)
        });
        let cost = |(ByReach { own, total }, function): (ByReach<WeightAndSamples>, _)| FunctionCost {
            function,
            own: own.0,
            total: total.0 as f32,
            samples: ByReach { own: own.1 as f32, total: total.1 as f32 },
        };
        let costs = tally(functions.len(), rows).into_iter().zip(functions).map(cost);
        let mut costs = Vec::from_iter(costs.filter(|cost| cost.own != 0.0 || cost.total != 0.0));
        costs.shrink_to_fit();
        self.points.push(Point {
            costs,
            weight: profile.total(column),
            magnitude,
            samples,
            stacks: profile.stacks.len(),
            has_uneven_samples: matches!(sampling, Sampling::Counted(_)) && periods.1 > 1.01 * periods.0,
            extent: 1.0,
        });
        Ok(())
    }

    /// A recording seldom fills its first and last intervals, which would pass for steps. `coverage` gives the part of a
    /// point's time that has samples. That understates it where they are sparse, so an end counts as short only as far as it
    /// is also lighter than its neighbour.
    pub fn allow_for_short_ends(&mut self, coverage: impl Fn(usize) -> f64) {
        let last @ 1.. = self.points.len().saturating_sub(1) else { return };
        for (end, neighbour) in [(0, 1), (last, last - 1)] {
            let ratio = self.points[end].magnitude / self.points[neighbour].magnitude;
            self.points[end].extent = coverage(end).max(ratio).min(1.0);
        }
    }

    /// The function of each of the profile's frames.
    fn functions_of(&mut self, profile: &Profile) -> Vec<SeriesFunction> {
        let frames = Vec::from_iter(profile.catalog.frames());
        let mut of_frame = vec![None; frames.len()];
        self.spellings.add(&profile.catalog, &frames, &mut of_frame);
        for (index, spelling) in self.spellings.list.iter().enumerate().skip(self.function_of.len()) {
            let function = self.keys.intern(&key(&self.spellings, spelling));
            self.function_of.push(function);
            self.latest.resize(self.keys.len(), 0);
            self.latest[function.index()] = index;
        }
        of_frame.into_iter().flatten().map(|spelling| self.function_of[spelling.index()]).collect()
    }

    /// The function of a spelling in some runs of this series.
    pub(super) fn find(&self, spellings: &Spellings, spelling: &Function) -> Option<SeriesFunction> {
        self.keys.find(&key(spellings, spelling))
    }

    pub fn function_count(&self) -> usize {
        self.keys.len()
    }

    pub fn name(&self, function: SeriesFunction) -> &[u8] {
        &self.spellings.list[self.latest[function.index()]].name
    }

    /// The functions that have a self cost, the costliest first.
    pub fn leaves(&self) -> Vec<SeriesFunction> {
        let mut sums = vec![0.0; self.function_count()];
        for cost in self.points.iter().flat_map(|point| &point.costs) {
            sums[cost.function.index()] += cost.own.abs();
        }
        let mut leaves = Vec::from_iter((0..sums.len()).filter(|&function| sums[function] > 0.0));
        leaves.sort_by(|&a, &b| sums[b].total_cmp(&sums[a]));
        leaves.into_iter().map(SeriesFunction::from_index).collect()
    }

    pub fn measure(&self) -> Measure<'_> {
        self.measured.measure(0)
    }

    /// Whether the weights grow with the length of a run, unlike sizes and nets.
    pub(super) fn can_scale(&self) -> bool {
        let is_signed = |point: &Point| point.costs.iter().any(|cost| cost.own < 0.0);
        !self.measure().is_memory() && !self.points.iter().any(is_signed)
    }
}

fn key(spellings: &Spellings, spelling: &Function) -> Vec<u8> {
    let path = spelling.path.map_or(&b""[..], |path| spellings.files.get(path));
    let file_name = path.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default();
    let line = if spelling.is_nameless { spelling.line } else { 0 };
    [&spelling.stable_name, spelling.mark, b"\0", file_name, &line.to_le_bytes()].concat()
}
