//! Which costs may have changed, and when. This looks at each function alone, so it also lists the callers of a
//! cause, and both names of a renamed function.
//!
//! A cost is negative binomial, as in a comparison, and is divided by its profile's size factor: the ratio of the
//! typical function to its mean over the series. Anscombe's transform then gives it a variance near 1. Noise is
//! estimated from successive differences, which a change hardly touches, and multiplied by the long-run variance
//! of a first-order autoregression, so that a cost which only wanders is steady. The penalty for a change is the
//! square of the critical value after Bonferroni's correction for the number of costs and of profiles.

use std::ops::Range;

use super::segments::{self, Shift, ShiftKind};
use super::series::{FunctionCost, Point, Series, SeriesFunction};
use crate::analysis::compare::Settings;
use crate::analysis::compare::gate::USUAL_MIN_CHANGE;
use crate::analysis::compare::noise::{self, LEAST_RUN_NOISE, RunVariance, Spread, USUAL_RUN_NOISE};
use crate::analysis::compare::scale::{MOST_SAMPLES, Ratios};
use crate::analysis::compare::sides::{ByReach, BySide, Reach, Side};
use crate::analysis::compare::significance::{LEAST_SAMPLES, MIN_RELATIVE_CHANGE};
use crate::analysis::statistics::{critical_value, weighted_quantile};
use crate::model::{Id, ids};

/// The median of the square of a standard normal variable.
const MEDIAN_SQUARE: f64 = 0.455;
/// A difference of more standard deviations than this is a change, and no noise.
const TRIMMED: f64 = 3.0;
/// So many differences of the size that the model expects are added, as a prior for the median of a short series.
const PRIOR_DIFFERENCES: usize = 3;
/// The most pairs of zeros that count as such differences too.
const MOST_ABSENCES: usize = 12;
/// Successive differences overlap, so each is worth this much of a degree of freedom.
const FREEDOM_OF_DIFFERENCE: f64 = 2.0 / 3.0;
/// The autocorrelation is capped here. Near 1 the long-run variance has no bound, and would hide any change.
const MOST_CORRELATION: f64 = 0.8;
/// The same limit on the `persistence` that is assumed of all functions. It is that of an autocorrelation of 1/3.
const MOST_USUAL_PERSISTENCE: f64 = 3.0;
/// By default a spike must be this part of a profile. Real noise has heavy tails, so smaller ones abound.
const LEAST_SPIKE: f64 = 0.025;
/// A comparison gets enough profiles for a change to be this many standard deviations, and at least so many a side.
const WANTED_DEVIATIONS: f64 = 8.0;
const FEWEST_WITNESSES: usize = 5;
/// Profiles beyond the fewest are added only while their side has no more stacks than this.
const MOST_STACKS: usize = 200_000;

/// One way to read the series as amounts.
pub struct Yardstick<'a> {
    series: &'a Series,
    /// Whether the samples are counted and not weighed, since a pause of the machine adds weight but no samples.
    goes_by_samples: bool,
    pub is_scaled: bool,
    /// By point: the size factor. Their median is 1.
    pub factors: Vec<f64>,
    /// The weight of a typical profile, and of one of its samples.
    pub size: f64,
    grain: f64,
}

/// The cost of a function, or with `None` of the whole.
#[derive(Clone, Copy, PartialEq)]
pub struct SeriesCost {
    pub function: Option<SeriesFunction>,
    pub reach: Reach,
}

/// A shift of a cost. Its levels are weights in a typical profile.
pub struct CandidateShift {
    pub subject: SeriesCost,
    pub shift: Shift,
}

/// One cost after Anscombe's transform.
struct Stabilised {
    values: Vec<f64>,
    /// The reciprocals of their variances under the model.
    weights: Vec<f64>,
    /// Of a value that is 0.
    zero: f64,
    /// The relative variance that sampling gives a usual value.
    sampling: f64,
    dispersion: f64,
}

impl<'a> Yardstick<'a> {
    /// Those that a comparison with these settings may use, the plainest first.
    pub fn all(series: &'a Series, settings: &Settings) -> Vec<Self> {
        let can_scale = series.can_scale();
        let are_counted = series.points.iter().all(|point| point.samples > 0.0 || point.magnitude == 0.0);
        let are_uneven = are_counted && series.points.iter().any(|point| point.has_uneven_samples);
        let scalings = [(false, settings.absolute || !can_scale), (true, can_scale)];
        let mut all = Vec::new();
        for (is_scaled, _) in scalings.into_iter().filter(|&(_, applies)| applies) {
            all.extend((are_uneven && can_scale).then(|| Self::new(series, true, is_scaled)));
            all.push(Self::new(series, false, is_scaled));
        }
        all
    }

    fn new(series: &'a Series, goes_by_samples: bool, is_scaled: bool) -> Self {
        let weighed = series.points.iter().filter(|point| point.magnitude > 0.0);
        let grain = median(weighed.clone().map(grain_of));
        let factors = series.points.iter().map(|point| point.extent).collect();
        let mut this = Self { series, goes_by_samples, is_scaled, factors, size: 0.0, grain };
        if is_scaled {
            this.factors = this.size_factors();
        }
        // Most intervals of an idle program are empty.
        let sizes = series.points.iter().zip(&this.factors).filter(|(point, _)| point.magnitude > 0.0);
        this.size = median(sizes.map(|(point, factor)| this.whole(point) / factor));
        this
    }

    fn whole(&self, point: &Point) -> f64 {
        if self.goes_by_samples { point.samples * self.grain } else { point.magnitude }
    }

    fn amount(&self, cost: &FunctionCost, reach: Reach) -> f64 {
        if self.goes_by_samples { f64::from(cost.samples[reach]) * self.grain } else { cost.weight(reach) }
    }

    /// The amount that one of a point's samples adds.
    fn grain(&self, point: &Point) -> f64 {
        if self.goes_by_samples || point.magnitude == 0.0 { self.grain } else { grain_of(point) }
    }

    /// A function counts only from its first profile to its last, so that one which is added or renamed is no outlier.
    /// One that lives no longer than a spike does not count at all.
    fn size_factors(&self) -> Vec<f64> {
        let points = &self.series.points;
        let mut lives: Vec<(Range<usize>, f64)> = vec![(0..0, 0.0); self.series.function_count()];
        let mut wholes = vec![0.0];
        for (index, point) in points.iter().enumerate() {
            wholes.push(wholes[index] + self.whole(point));
            for cost in point.costs.iter().filter(|cost| cost.weight(Reach::Own) > 0.0) {
                let (life, sum) = &mut lives[cost.function.index()];
                *life = if *sum > 0.0 { life.start } else { index }..index + 1;
                *sum += self.amount(cost, Reach::Own);
            }
        }
        let mean_whole = wholes[points.len()] / points.len() as f64;
        let mut born = vec![Vec::new(); points.len()];
        for (function, (life, sum)) in ids(lives.len()).zip(lives) {
            if life.len() > segments::longest_excursion(points.len()).max(1) {
                let share = sum / (wholes[life.end] - wholes[life.start]);
                born[life.start].push((function, life.end, share * mean_whole));
            }
        }
        let mut living: Vec<(SeriesFunction, usize, f64)> = Vec::new();
        let mut own = vec![0.0; self.series.function_count()];
        let factor = |((index, point), born): ((usize, &Point), Vec<_>)| {
            living.retain(|&(_, end, _)| end > index);
            living.extend(born);
            point.costs.iter().for_each(|cost| own[cost.function.index()] = self.amount(cost, Reach::Own));
            let amounts = living.iter().map(|&(id, _, before)| BySide { before, after: own[id.index()] });
            let grains = BySide { before: self.grain, after: self.grain(point) };
            let scale = Ratios::new(&Vec::from_iter(amounts), grains).scale(USUAL_RUN_NOISE.powi(2));
            point.costs.iter().for_each(|cost| own[cost.function.index()] = 0.0);
            scale.map_or(self.whole(point) / mean_whole, |scale| scale.ratio)
        };
        let factors = Vec::from_iter(points.iter().enumerate().zip(born).map(factor));
        let usual = median(factors.iter().copied().filter(|&factor| factor > 0.0));
        factors.iter().map(|factor| factor / usual).collect()
    }

    /// Each cost in each profile, as if that were of the typical size.
    pub fn amounts(&self, subjects: &[SeriesCost]) -> Vec<Vec<f64>> {
        let mut all = Vec::from_iter(subjects.iter().map(|_| Vec::with_capacity(self.factors.len())));
        for (point, &factor) in self.series.points.iter().zip(&self.factors) {
            for (subject, amounts) in subjects.iter().zip(&mut all) {
                let amount = match subject.function {
                    None if self.goes_by_samples => self.whole(point),
                    None => point.weight.to_f64(),
                    Some(function) => {
                        point.cost(function).map_or(0.0, |cost| self.amount(cost, subject.reach))
                    }
                };
                amounts.push(if factor > 0.0 { amount / factor } else { 0.0 });
            }
        }
        all
    }

    /// The costs that are somewhere large enough to change. One that callees add nothing to is listed once.
    fn subjects(&self, least: f64) -> Vec<SeriesCost> {
        let mut is_large = vec![ByReach::<bool>::default(); self.series.function_count()];
        let mut has_callees = vec![false; is_large.len()];
        for (point, factor) in self.series.points.iter().zip(&self.factors) {
            let least = factor * least.max(LEAST_SAMPLES * self.grain(point) / 2.0);
            for cost in &point.costs {
                let (index, amount) = (cost.function.index(), ByReach::from_fn(|it| self.amount(cost, it)));
                is_large[index].own |= amount.own.abs() >= least;
                is_large[index].total |= amount.total.abs() >= least;
                has_callees[index] |= amount.own != amount.total;
            }
        }
        let subjects = |id: SeriesFunction| {
            let ByReach { own, total } = is_large[id.index()];
            let reaches =
                [own.then_some(Reach::Own), (total && has_callees[id.index()]).then_some(Reach::Total)];
            reaches.into_iter().flatten().map(move |reach| SeriesCost { function: Some(id), reach })
        };
        ids(is_large.len()).flat_map(subjects).collect()
    }

    /// The shifts that are large enough to matter. Noise alone gives one with the chance `alpha` at most.
    pub fn candidates(&self, settings: &Settings, alpha: f64, judges_whole: bool) -> Vec<CandidateShift> {
        let mut subjects = self.subjects(self.least_change(settings));
        subjects.extend(judges_whole.then_some(SeriesCost { function: None, reach: Reach::Total }));
        let prior = settings.run_noise.unwrap_or(USUAL_RUN_NOISE).max(LEAST_RUN_NOISE).powi(2);
        let amounts = self.amounts(&subjects);
        let own = subjects.iter().zip(&amounts).filter(|(subject, _)| subject.reach == Reach::Own);
        let variances =
            Vec::from_iter(own.map(|(_, amounts)| self.stabilised(amounts.clone(), prior).variances()));
        let [dispersion, at_lag_2] = [0, 1].map(|lag| {
            noise::dispersion(variances.iter().map(|both| both[lag]), prior).max(LEAST_RUN_NOISE.powi(2))
        });
        // A few noisy profiles can show any autocorrelation, and a high one would hide every change.
        let usual_persistence = persistence(dispersion, at_lag_2, 0.0).min(MOST_USUAL_PERSISTENCE);
        let alpha = alpha / (subjects.len() * self.series.points.len()) as f64;
        let mut candidates = Vec::new();
        for (&subject, amounts) in subjects.iter().zip(amounts) {
            let cost = self.stabilised(amounts, dispersion);
            let (variance, freedom) = cost.long_run_variance(usual_persistence);
            let penalty = critical_value(alpha, freedom).powi(2) * variance;
            for mut shift in segments::shifts(&cost.values, &cost.weights, penalty) {
                let wanted = 2.0 * variance * (WANTED_DEVIATIONS / shift.levels.rise()).powi(2);
                Side::BOTH.into_iter().for_each(|side| self.shorten(&mut shift.witnesses[side], wanted));
                shift.levels = BySide::from_fn(|side| cost.samples_of(shift.levels[side]) * self.grain);
                let has_witnesses = Side::BOTH.into_iter().all(|side| !shift.witnesses[side].is_empty());
                let least_spike = settings.min_change.unwrap_or(LEAST_SPIKE) * self.size;
                let is_blip = shift.kind == ShiftKind::Spike && shift.levels.rise() < least_spike;
                if has_witnesses && !is_blip && self.is_large(subject, shift.levels, settings) {
                    candidates.push(CandidateShift { subject, shift });
                }
            }
        }
        candidates
    }

    fn least_change(&self, settings: &Settings) -> f64 {
        settings.min_change.unwrap_or(USUAL_MIN_CHANGE / 2.0) * self.size
    }

    pub fn is_large(&self, subject: SeriesCost, levels: BySide<f64>, settings: &Settings) -> bool {
        let part = subject.function.map_or(0.0, |_| MIN_RELATIVE_CHANGE);
        levels.rise().abs() * (1.0 + 1e-6) >= self.least_change(settings).max(part * levels.least().abs())
    }

    /// Keeps the `wanted` number of profiles, within the limits above.
    fn shorten(&self, witnesses: &mut Vec<usize>, wanted: f64) {
        let mut stacks = 0;
        let fits = |&&point: &&usize| {
            stacks += self.series.points[point].stacks;
            stacks <= MOST_STACKS
        };
        let count = witnesses.iter().take(wanted.ceil() as usize).take_while(fits).count();
        witnesses.truncate(count.max(FEWEST_WITNESSES));
    }

    fn stabilised(&self, mut values: Vec<f64>, dispersion: f64) -> Stabilised {
        let present = values.iter().filter(|&&amount| amount != 0.0);
        let sampling = self.grain * present.clone().count() as f64 / present.map(|it| it.abs()).sum::<f64>();
        let weight = |(point, &factor): (&Point, &f64)| {
            (sampling + dispersion) / (sampling * self.grain(point) / self.grain / factor + dispersion)
        };
        let weights = self.series.points.iter().zip(&self.factors).map(weight).collect();
        let zero = anscombe(0.0, dispersion);
        for value in &mut values {
            *value = (anscombe(value.abs() / self.grain, dispersion) - zero).copysign(*value);
        }
        Stabilised { values, weights, zero, sampling, dispersion }
    }
}

impl Stabilised {
    /// The number of samples that has this value.
    fn samples_of(&self, value: f64) -> f64 {
        let root = libm::sinh((value.abs() + self.zero) * self.dispersion.sqrt() / 2.0);
        let samples = root * root / self.dispersion - ANSCOMBE_OFFSET;
        if value == 0.0 { 0.0 } else { samples.copysign(value) }
    }

    /// The square of the difference of two values, over its variance under the model. `None` if that tells nothing.
    fn square(&self, a: usize, b: usize) -> Option<f64> {
        let (values, weights) = (&self.values, &self.weights);
        let tells = (values[a] != 0.0 || values[b] != 0.0) && weights[a] * weights[b] > 0.0;
        tells.then(|| (values[b] - values[a]).powi(2) / (1.0 / weights[a] + 1.0 / weights[b]))
    }

    /// From the differences of values that lie 1 and 2 apart. Those across a wild jump are left out.
    fn variances(&self) -> [RunVariance; 2] {
        let squares = Vec::from_iter((1..self.values.len()).map(|at| self.square(at - 1, at)));
        // A cost that is mostly absent has few differences besides those of its change, which would mask itself.
        // So some pairs of zeros count as differences of the model's own size.
        let absences = squares.iter().filter(|square| square.is_none()).count().min(MOST_ABSENCES);
        let priors = std::iter::repeat_n(MEDIAN_SQUARE, PRIOR_DIFFERENCES + absences);
        let mut all = Vec::from_iter(squares.iter().flatten().copied().chain(priors));
        let middle = all.len() / 2;
        let usual = (*all.select_nth_unstable_by(middle, f64::total_cmp).1 / MEDIAN_SQUARE).max(1.0);
        let calm = |at: usize| squares[at].filter(|&square| square <= TRIMMED * TRIMMED * usual);
        let near = Vec::from_iter((0..squares.len()).filter_map(calm));
        let far =
            (1..squares.len()).filter_map(|at| calm(at - 1).and(calm(at)).and(self.square(at - 1, at + 1)));
        [near, far.collect()].map(|squares| {
            let count = (squares.len() + absences) as f64;
            let mean = (squares.iter().sum::<f64>() + absences as f64) / count.max(1.0);
            let (freedom, sampling) = (FREEDOM_OF_DIFFERENCE * count, self.sampling);
            RunVariance { freedom, variance: mean * (sampling + self.dispersion), sampling }
        })
    }

    /// The variance of a long mean times its length, and its degrees of freedom. It is no less than the
    /// `usual_persistence` of the dispersion makes it.
    fn long_run_variance(&self, usual_persistence: f64) -> (f64, f64) {
        let [near, far] = self.variances();
        let variance = near.variance * persistence(near.variance, far.variance, 2.0 / near.freedom.sqrt());
        let spread = Spread::of([RunVariance { variance, ..near }], self.dispersion);
        let usual = (self.sampling + usual_persistence * self.dispersion) / (self.sampling + self.dispersion);
        if usual > spread.excess { (usual, f64::INFINITY) } else { (spread.excess, spread.freedom) }
    }
}

/// The long-run variance of a first-order autoregression, over the variance that its successive differences show.
/// The variance at lag 2 exceeds that by the autocorrelation (Chakar and others), from which `error` is taken off.
fn persistence(near: f64, far: f64, error: f64) -> f64 {
    let correlation = if near > 0.0 { (far / near - 1.0 - error).clamp(0.0, MOST_CORRELATION) } else { 0.0 };
    (1.0 + correlation) / (1.0 - correlation).powi(2)
}

const ANSCOMBE_OFFSET: f64 = 3.0 / 8.0;

/// Gives a negative binomial count the variance 1. It is a square root for few samples and a logarithm for many.
fn anscombe(samples: f64, dispersion: f64) -> f64 {
    let square = dispersion * (samples + ANSCOMBE_OFFSET);
    2.0 / dispersion.sqrt() * libm::log(square.sqrt() + (1.0 + square).sqrt())
}

/// The weight of one sample. Exact weights count as very many.
fn grain_of(point: &Point) -> f64 {
    point.magnitude / if point.samples > 0.0 { point.samples } else { MOST_SAMPLES }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    weighted_quantile(values.map(|value| (value, 1.0)), 0.5).unwrap_or(1.0)
}
