//! Change points in one series of values whose errors are about normal.
//!
//! The series is cut into segments, each level or sloped, by penalised least squares: every cut and every slope
//! must lower the sum of squares by the penalty. Seeded binary segmentation (Kovács and others) proposes the cuts,
//! and dynamic programming with pruning (PELT; Killick and others) finds the best choice among them. Short
//! excursions, the "epidemic" changes of the literature, are found first and left out of that fit, so that a spike
//! neither looks like two steps nor cuts a drift in two.

use std::ops::Range;

use crate::analysis::compare::BySide;

/// A cut is proposed if, in some interval, it gains this part of the penalty.
const PROPOSAL: f64 = 0.25;
/// The part of the penalty that each of an excursion's two cuts pays. They are close together, so there are not
/// many more such pairs than single cuts.
const EXCURSION_CUT: f64 = 0.6;
/// A shift keeps no more witnesses than this on a side.
const MOST_WITNESSES: usize = 256;
/// Fewer values than this do not tell a slope from steps.
const SHORTEST_DRIFT: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShiftKind {
    Step,
    Drift,
    Spike,
}

impl ShiftKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Drift => "drift",
            Self::Spike => "spike",
        }
    }
}

/// A change of a series' mean.
pub struct Shift {
    pub kind: ShiftKind,
    /// The first value that differs, and the last of a drift or a spike.
    pub first: usize,
    pub last: usize,
    pub levels: BySide<f64>,
    /// The values that show each level, the most telling first.
    pub witnesses: BySide<Vec<usize>>,
}

/// A weighted least-squares line, or a constant.
#[derive(Clone)]
struct FittedSegment {
    span: Range<usize>,
    weight: f64,
    /// The centroid.
    middle: f64,
    mean: f64,
    /// 0 for a level segment.
    slope: f64,
    /// The weighted sum of the squares of the positions about `middle`.
    spread: f64,
}

impl FittedSegment {
    fn at(&self, position: usize) -> f64 {
        self.mean + self.slope * (position as f64 - self.middle)
    }

    fn variance_at(&self, position: usize) -> f64 {
        let of_slope = (position as f64 - self.middle).powi(2) / self.spread;
        1.0 / self.weight + if self.slope == 0.0 { 0.0 } else { of_slope }
    }

    /// Where a sloped segment's line has this value.
    fn position_of(&self, value: f64) -> usize {
        (self.middle + (value - self.mean) / self.slope).round() as usize
    }
}

/// Running sums of the weight `w`, and of `wt`, `wt²`, `wz` and `wtz` for the position `t` and the value `z`.
struct Sums(Vec<[f64; 5]>);

impl Sums {
    fn new(values: &[f64], weights: &[f64]) -> Self {
        let mut sums = vec![[0.0; 5]; values.len() + 1];
        for (index, (&z, &w)) in values.iter().zip(weights).enumerate() {
            let t = index as f64;
            let terms = [w, w * t, w * t * t, w * z, w * t * z];
            sums[index + 1] = std::array::from_fn(|term| sums[index][term] + terms[term]);
        }
        Self(sums)
    }

    fn len(&self) -> usize {
        self.0.len() - 1
    }

    /// The line of a span, if its slope earns the penalty, and else its mean. `None` if it has no weight.
    fn segment(&self, span: Range<usize>, penalty: f64) -> Option<FittedSegment> {
        let [weight, t, tt, z, tz] =
            std::array::from_fn(|term| self.0[span.end][term] - self.0[span.start][term]);
        let (middle, mean) = (t / weight, z / weight);
        let (spread, product) = (tt - t * middle, tz - t * mean);
        let is_sloped = span.len() >= SHORTEST_DRIFT && spread > 1.0 && product * product > penalty * spread;
        let slope = if is_sloped { product / spread } else { 0.0 };
        (weight > 0.0).then_some(FittedSegment { span, weight, middle, mean, slope, spread })
    }

    /// The cut of a span into two levels that lowers the sum of squares most, and by how much.
    fn best_cut(&self, span: Range<usize>) -> (usize, f64) {
        let (start, end) = (self.0[span.start], self.0[span.end]);
        let (weight, sum) = (end[0] - start[0], end[3] - start[3]);
        // The gain is kept as a fraction, which saves a division for each cut.
        let (mut best, mut numerator, mut denominator) = (span.start, 0.0, 1.0);
        for cut in span.start + 1..span.end {
            let (left, right) = (self.0[cut][0] - start[0], end[0] - self.0[cut][0]);
            let excess = (self.0[cut][3] - start[3]) * weight - sum * left;
            if left * right > 0.0 && excess * excess * denominator > numerator * left * right {
                (best, numerator, denominator) = (cut, excess * excess, left * right);
            }
        }
        (best, numerator / denominator / weight)
    }

    /// The best cuts of the whole, of its halves, quarters and so on, and of the intervals that straddle those.
    fn proposed_cuts(&self, penalty: f64) -> Vec<usize> {
        let mut cuts = Vec::new();
        let mut length = self.len().next_power_of_two();
        while length >= 2 {
            let starts = (0..self.len()).step_by(length / 2);
            let best = starts.map(|start| self.best_cut(start..self.len().min(start + length)));
            cuts.extend(best.filter(|&(_, gain)| gain >= PROPOSAL * penalty).map(|(cut, _)| cut));
            length /= 2;
        }
        cuts.sort_unstable();
        cuts.dedup();
        cuts
    }

    /// The segments with the least penalised sum of squares, among those that end at some of the `cuts`.
    fn partition(&self, cuts: &[usize], cut_penalty: f64, slope_penalty: f64) -> Vec<FittedSegment> {
        let bounds = [&[0], cuts, &[self.len()]].concat();
        // The sum of the squares of the values themselves is the same for every partition, and is left out.
        let cost = |from: usize, to: usize| {
            self.segment(bounds[from]..bounds[to], slope_penalty).map_or(0.0, |fit| {
                let of_slope = (fit.slope * fit.slope * fit.spread - slope_penalty).max(0.0);
                -fit.weight * fit.mean * fit.mean - of_slope
            })
        };
        // For each bound: the least cost up to it, and the bound before it in that partition.
        let mut best = vec![(0.0, 0)];
        let mut open = vec![(0.0, 0)];
        for to in 1..bounds.len() {
            open.iter_mut().for_each(|(total, from)| *total = best[*from].0 + cost(*from, to));
            let (least, from) = open.iter().copied().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
            best.push((least + cut_penalty, from));
            open.retain(|&(total, _)| total <= least + cut_penalty + 2.0 * slope_penalty);
            open.push((0.0, to));
        }
        let ends = std::iter::successors(Some(bounds.len() - 1), |&to| Some(best[to].1).filter(|&it| it > 0));
        let spans = Vec::from_iter(ends.map(|to| bounds[best[to].1]..bounds[to]));
        spans.into_iter().rev().filter_map(|span| self.segment(span, slope_penalty)).collect()
    }
}

/// `weights` are the reciprocals of the values' variances. A change must lower the sum of squares by `penalty`.
pub fn shifts(values: &[f64], weights: &[f64], penalty: f64) -> Vec<Shift> {
    let sums = Sums::new(values, weights);
    let cuts = sums.proposed_cuts(penalty);
    let excursions = excursions(&sums.partition(&cuts, EXCURSION_CUT * penalty, penalty), penalty);
    let mut weights = weights.to_vec();
    excursions.iter().for_each(|(span, _)| weights[span.clone()].fill(0.0));
    let segments = Sums::new(values, &weights).partition(&cuts, penalty, penalty);
    let is_kept = |position: &usize| weights[*position] > 0.0;

    let mut shifts = lasting_shifts(&segments, penalty);
    for shift in &mut shifts {
        shift.witnesses.before.retain(is_kept);
        shift.witnesses.after.retain(is_kept);
        // The fit cannot place a step within an excursion. One in the step's direction is its beginning.
        let around = excursions.iter().find(|(span, _)| (span.start..=span.end).contains(&shift.first));
        if let Some((span, direction)) = around.filter(|_| shift.kind == ShiftKind::Step) {
            shift.first = if direction * shift.levels.rise() > 0.0 { span.start } else { span.end };
            shift.last = shift.first;
        }
    }
    // A dip is as a rule a stall of the machine, and no news.
    for (span, _) in excursions.into_iter().filter(|&(_, direction)| direction > 0.0) {
        let around = &segments[segments.partition_point(|segment| segment.span.end < span.start)];
        let Some(spike) = sums.segment(span.clone(), f64::INFINITY) else { continue };
        // The edges of a spike hold only a part of it, which would pass for noise.
        let is_high = |&position: &usize| values[position] >= spike.mean - 1.0;
        let earlier = (around.span.start..span.start).rev();
        let others =
            Vec::from_iter(earlier.chain(span.end..around.span.end).filter(is_kept).take(MOST_WITNESSES));
        shifts.push(Shift {
            kind: ShiftKind::Spike,
            first: span.start,
            last: span.end - 1,
            levels: BySide { before: around.at(span.start), after: spike.mean },
            witnesses: BySide { before: others, after: span.filter(is_high).collect() },
        });
    }
    // A rise at the very end that is no longer than an earlier spike is likely another.
    let spikes = shifts.iter().filter(|shift| shift.kind == ShiftKind::Spike);
    let longest_spike = spikes.map(|spike| spike.last + 1 - spike.first).max().unwrap_or(0);
    for shift in shifts.iter_mut().filter(|shift| shift.kind == ShiftKind::Step && shift.levels.rise() > 0.0)
    {
        if shift.first + longest_spike >= values.len() {
            (shift.kind, shift.last) = (ShiftKind::Spike, values.len() - 1);
        }
    }
    shifts
}

/// In a series of this length. What lasts longer is two steps.
pub fn longest_excursion(length: usize) -> usize {
    ((1.5 * (length as f64).sqrt()) as usize).min(length / 3)
}

/// The short runs of segments that lie really above both of their neighbours, with 1, or below both, with -1.
fn excursions(segments: &[FittedSegment], penalty: f64) -> Vec<(Range<usize>, f64)> {
    let longest = longest_excursion(segments.last().map_or(0, |last| last.span.end));
    let mut found = Vec::new();
    let mut first = 1;
    while first < segments.len() {
        let (before, start) = (&segments[first - 1], segments[first].span.start);
        let direction = (segments[first].mean - before.at(start)).signum();
        let is_excursion_up_to = |&next: &usize| {
            let (inside, after) = (&segments[first..next], &segments[next]);
            let end = after.span.start;
            let weight: f64 = inside.iter().map(|segment| segment.weight).sum();
            let mean = inside.iter().map(|segment| segment.weight * segment.mean).sum::<f64>() / weight;
            let stands_out_from = |(other, at): (&FittedSegment, usize)| {
                let variance = 1.0 / weight + other.variance_at(at);
                inside.iter().all(|segment| direction * (segment.mean - other.at(at)) > 0.0)
                    && (mean - other.at(at)).powi(2) >= EXCURSION_CUT * penalty * variance
            };
            // The usual level between two excursions is no third one.
            end - start <= before.span.len().max(after.span.len())
                && [(before, start), (after, end)].into_iter().all(stands_out_from)
        };
        let near =
            (first + 1..segments.len()).take_while(|&next| segments[next].span.start - start <= longest);
        if let Some(next) = near.into_iter().find(is_excursion_up_to) {
            found.push((start..segments[next].span.start, direction));
            first = next;
        }
        first += 1;
    }
    found
}

/// A step for each real jump between two segments, and a drift for each run of segments that slope one way.
fn lasting_shifts(segments: &[FittedSegment], penalty: f64) -> Vec<Shift> {
    let is_step = |left: &FittedSegment, right: &FittedSegment| {
        let at = right.span.start;
        let variance = left.variance_at(at - 1) + right.variance_at(at);
        let are_level = left.slope == 0.0 && right.slope == 0.0;
        are_level || (right.at(at) - left.at(at - 1)).powi(2) >= penalty * variance
    };
    let mut shifts = Vec::new();
    for [left, right] in segments.array_windows().filter(|[left, right]| is_step(left, right)) {
        let first = right.span.start;
        let before = left.span.clone().rev().take(MOST_WITNESSES).collect();
        shifts.push(Shift {
            kind: ShiftKind::Step,
            first,
            last: first,
            levels: BySide { before: left.at(first - 1), after: right.at(first) },
            witnesses: BySide { before, after: right.span.clone().take(MOST_WITNESSES).collect() },
        });
    }
    let mut next = 0;
    for run in segments.chunk_by(|left, right| left.slope * right.slope > 0.0 && !is_step(left, right)) {
        let (head, tail) = (&run[0], &run[run.len() - 1]);
        let earlier = segments[..next].last().filter(|it| it.slope == 0.0 && !is_step(it, head));
        next += run.len();
        let later = segments.get(next).filter(|it| it.slope == 0.0 && !is_step(tail, it));
        if head.slope == 0.0 {
            continue;
        }
        // Next to a level segment, the drift begins or ends where the two lines meet.
        let meeting = |sloped: &FittedSegment, level: &FittedSegment| {
            let (start, end) = (sloped.span.start.min(level.span.start), sloped.span.end.max(level.span.end));
            (sloped.position_of(level.mean).clamp(start, end - 1), level.mean)
        };
        let (start, end) = (head.span.start, tail.span.end - 1);
        let (first, before) = earlier.map_or((start, head.at(start)), |level| meeting(head, level));
        let (last, after) = later.map_or((end, tail.at(end)), |level| meeting(tail, level));
        let third = ((last + 1).saturating_sub(first) / 3).clamp(1, MOST_WITNESSES);
        shifts.push(Shift {
            kind: ShiftKind::Drift,
            first,
            last: last.max(first),
            levels: BySide { before, after },
            witnesses: BySide {
                before: (first..=last).take(third).collect(),
                after: (first..=last).rev().take(third).collect(),
            },
        });
    }
    shifts
}
