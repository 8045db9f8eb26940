//! The samples of a recording while they are held, and their report to a sink.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::names::LiveNames;
use crate::error::Result;
use crate::folded::PREEMPTED;
use crate::import::perf::data::batch::{PlaceId, ThreadFacts};
use crate::model::{
    Columns, EventId, Facts, Frame, FrameKind, Id, Interner, Label, LabelValue, Nanoseconds, Sample,
    SampleSink, Weight, id_type,
};
use crate::sys::hash::HashMap;

/// The label that has the command line of a sample's process.
const COMMAND_LABEL: &[u8] = b"command";

/// Where times are needed, a long sample is cut into pieces, so that it shows at every time that it covers. They
/// are a period long while that makes no more than this many at a time, and never longer than the second.
const PIECES_AT_A_TIME: u64 = 4;
const LONGEST_PIECE: Nanoseconds = 100_000_000;

id_type! {
    /// A distinct stack of places, leaf first.
    pub struct StackId;
}

id_type! {
    /// A distinct [`Owner`].
    pub struct OwnerId;
}

/// Whose a sample is.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Owner {
    pub thread: ThreadFacts,
    /// An index into [`RecordedSamples::command_lines`].
    pub command_line: Option<usize>,
}

/// How a thread has spent its life, or the part of it under one name.
pub struct ThreadTimes {
    pub name: Vec<u8>,
    pub pid: Option<i32>,
    /// Running, or queued for a CPU.
    pub busy: Nanoseconds,
    pub blocked: Nanoseconds,
}

/// What a thread was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ThreadActivity {
    Running,
    /// Running the kernel's code, whose frames we were not shown.
    InKernel,
    /// Running, where no sample was taken.
    Unsampled,
    /// Waiting for a CPU.
    Queued,
    Blocked,
    /// Blocked, where no sample was taken.
    UnsampledWait,
    /// It caused the event at this position among the plan's.
    Event(u8),
}

impl ThreadActivity {
    fn is_waiting(self) -> bool {
        matches!(self, Self::Queued | Self::Blocked | Self::UnsampledWait)
    }

    /// The frame that goes on top of the stack.
    fn leaf(self) -> Option<Frame<'static>> {
        match self {
            Self::InKernel => Some(Frame { kind: FrameKind::Kernel, ..Frame::named(b"[kernel]") }),
            Self::Unsampled | Self::UnsampledWait => Some(Frame::named(b"[unsampled]")),
            Self::Queued => Some(Frame::named(PREEMPTED)),
            Self::Running | Self::Blocked | Self::Event(_) => None,
        }
    }
}

/// All that tells samples apart, but their time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordedKey {
    pub owner: OwnerId,
    pub stack: Option<StackId>,
    pub activity: ThreadActivity,
}

#[derive(Clone, Copy)]
pub struct RecordedSample {
    pub key: RecordedKey,
    /// The start of what it stands for.
    pub time: Nanoseconds,
    pub weight: u64,
    pub count: u64,
}

/// What the weights of a recording are.
#[derive(Clone)]
pub enum RecordedMeasures {
    /// CPU time under this name, sampled with this period.
    Cpu(String, Nanoseconds),
    /// Wall time and CPU time, sampled with this period.
    Wall(Nanoseconds),
    Events(Vec<String>),
    /// Each sample counts 1.
    Pauses,
}

impl RecordedMeasures {
    /// Returns the ids of the events.
    pub fn declare(&self, sink: &mut dyn SampleSink) -> Result<Vec<EventId>> {
        let timed = |names: &[&str], period: Nanoseconds| {
            let mut columns = Columns::named(names.iter().zip(["count", "nanoseconds"].iter().cycle()));
            (1..names.len()).step_by(2).for_each(|column| columns.set_period(column, period.into()));
            columns
        };
        let columns = match self {
            Self::Cpu(name, period) => timed(&[Columns::SAMPLES, name], *period),
            Self::Wall(period) => timed(&["cpu_samples", "cpu", "wall_samples", "wall"], *period),
            Self::Pauses => Columns::samples(),
            Self::Events(names) => {
                let declare =
                    |name: &String| sink.event(name.as_bytes(), Columns::of_event(name.as_bytes(), true));
                return Ok(names.iter().map(declare).collect());
            }
        };
        sink.begin(&columns).map(|()| Vec::new())
    }

    fn weights(&self, sample: &RecordedSample, weights: &mut Vec<Weight>) {
        let own = [sample.count, sample.weight].map(Weight::from);
        weights.clear();
        match self {
            Self::Pauses => weights.push(own[0]),
            Self::Wall(_) if sample.key.activity.is_waiting() => {
                weights.extend([Weight::ZERO; 2].iter().chain(&own))
            }
            Self::Wall(_) => weights.extend(own.iter().chain(&own)),
            Self::Cpu(..) | Self::Events(_) => weights.extend(own),
        }
    }
}

#[derive(Default)]
pub struct RecordedSamples {
    pub stacks: Interner<PlaceId, StackId>,
    pub owners: Vec<Owner>,
    /// One for each program that a process has run. It is empty where the process was gone before it was read.
    pub command_lines: Vec<Vec<u8>>,
    held: Vec<RecordedSample>,
    /// Where equal samples have been added up. `None` if each is kept.
    sums: Option<HashMap<RecordedKey, usize>>,
}

impl RecordedSamples {
    pub fn new(keeps_each: bool) -> Self {
        Self { sums: (!keeps_each).then(HashMap::default), ..Self::default() }
    }

    pub fn add(&mut self, sample: RecordedSample) {
        let next = self.held.len();
        match self.sums.as_mut().map(|sums| *sums.entry(sample.key).or_insert(next)).filter(|&at| at < next) {
            Some(at) => {
                self.held[at].weight = self.held[at].weight.saturating_add(sample.weight);
                self.held[at].count += sample.count;
            }
            None => self.held.push(sample),
        }
    }

    /// The weight of the samples of running threads.
    pub fn cpu_time(&self) -> Nanoseconds {
        self.held.iter().filter(|sample| !sample.key.activity.is_waiting()).map(|sample| sample.weight).sum()
    }

    /// The part of that which has no stack.
    pub fn unsampled_cpu_time(&self) -> Nanoseconds {
        let unsampled = self.held.iter().filter(|sample| sample.key.activity == ThreadActivity::Unsampled);
        unsampled.map(|sample| sample.weight).sum()
    }

    pub fn thread_times(&self) -> Vec<ThreadTimes> {
        let new = |Owner { thread, .. }: &Owner| ThreadTimes {
            name: thread.name.clone(),
            pid: thread.pid,
            busy: 0,
            blocked: 0,
        };
        let mut threads = Vec::from_iter(self.owners.iter().map(new));
        for RecordedSample { key, weight, .. } in &self.held {
            let thread = &mut threads[key.owner.index()];
            let is_blocked = key.activity.is_waiting() && key.activity != ThreadActivity::Queued;
            let time = if is_blocked { &mut thread.blocked } else { &mut thread.busy };
            *time = time.saturating_add(*weight);
        }
        threads
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// Adds CPU time that belongs to no thread that we know.
    pub fn add_unsampled(&mut self, time: Nanoseconds, weight: Nanoseconds, period: Nanoseconds) {
        let thread = ThreadFacts { name: Vec::new(), pid: None, tid: None };
        self.owners.push(Owner { thread, command_line: None });
        let key = RecordedKey {
            owner: OwnerId::from_index(self.owners.len() - 1),
            stack: None,
            activity: ThreadActivity::Unsampled,
        };
        self.add(RecordedSample { key, time, weight, count: weight / period });
    }

    /// Replaces samples that cover each thread's life by one for each thread at each of these sorted moments.
    pub fn pick_moments(&mut self, moments: &[Nanoseconds]) {
        for sample in std::mem::take(&mut self.held) {
            let covered = &moments[moments.partition_point(|&moment| moment < sample.time)..];
            let covered = covered.iter().take_while(|&&moment| moment < sample.time + sample.weight);
            self.held.extend(covered.map(|&time| RecordedSample { time, weight: 1, count: 1, ..sample }));
        }
    }

    /// Reports the samples in time order. `events` is what [`RecordedMeasures::declare`] gave.
    pub fn report(
        mut self,
        measures: &RecordedMeasures,
        events: &[EventId],
        names: &LiveNames,
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        let mut declare = |owner: &Owner| {
            let line =
                owner.command_line.map(|index| &self.command_lines[index]).filter(|line| !line.is_empty());
            let label =
                line.and_then(|line| sink.label(Label { key: COMMAND_LABEL, value: LabelValue::Text(line) }));
            (sink.thread(owner.thread.as_thread()), label)
        };
        let owners = Vec::from_iter(self.owners.iter().map(&mut declare));
        let piece_len = match *measures {
            RecordedMeasures::Cpu(_, period) | RecordedMeasures::Wall(period)
                if sink.needs().has(Facts::TIME) =>
            {
                self.piece_len(period)
            }
            _ => u64::MAX,
        };
        let mut leaves = HashMap::default();
        let (mut stack, mut weights) = (Vec::new(), Vec::new());
        self.held.sort_by_key(|sample| sample.time);
        for sample in in_pieces(self.held, piece_len) {
            let RecordedKey { owner, stack: places, activity } = sample.key;
            stack.clear();
            for &place in places.map_or(&[][..], |places| self.stacks.get(places)).iter().rev() {
                stack.extend_from_slice(names.frames(place));
            }
            stack.extend(
                activity.leaf().map(|leaf| *leaves.entry(activity).or_insert_with(|| sink.frame(leaf))),
            );
            measures.weights(&sample, &mut weights);
            let (thread, label) = &owners[owner.index()];
            let event = if let ThreadActivity::Event(index) = activity {
                Some(events[usize::from(index)])
            } else {
                None
            };
            sink.sample(&Sample {
                time: Some(sample.time),
                thread: Some(*thread),
                state: Some(if activity.is_waiting() { "waiting" } else { "running" }),
                labels: label.as_slice(),
                event,
                ..Sample::new(&stack, &weights)
            })?;
        }
        Ok(())
    }

    fn piece_len(&self, period: Nanoseconds) -> Nanoseconds {
        let start = self.held.iter().map(|sample| sample.time).min().unwrap_or(0);
        let end = self.held.iter().map(|sample| sample.time + sample.weight).max().unwrap_or(0);
        let long =
            self.held.iter().filter(|sample| sample.count > 1).map(|sample| sample.weight).sum::<u64>();
        let periods = (long / (end - start).max(1) / PIECES_AT_A_TIME + 1).min(LONGEST_PIECE / period);
        periods.max(1) * period
    }
}

/// Cuts samples that count as several into pieces of about `piece_len`. They come in time order, and stay so.
fn in_pieces(
    mut samples: Vec<RecordedSample>,
    piece_len: Nanoseconds,
) -> impl Iterator<Item = RecordedSample> {
    let mut next_whole = 0;
    // The time and the index of each sample of which a part is left.
    let mut begun = BinaryHeap::<Reverse<(Nanoseconds, usize)>>::new();
    std::iter::from_fn(move || {
        let whole = samples.get(next_whole).map(|sample| (sample.time, next_whole));
        let index = match begun.peek() {
            Some(&Reverse(rest)) if whole.is_none_or(|whole| rest < whole) => begun.pop()?.0.1,
            _ => {
                next_whole += 1;
                whole?.1
            }
        };
        let rest = &mut samples[index];
        let pieces = rest.weight.div_ceil(piece_len).min(rest.count).max(1);
        let piece = RecordedSample { weight: rest.weight / pieces, count: rest.count / pieces, ..*rest };
        if pieces > 1 {
            rest.time += piece.weight;
            rest.weight -= piece.weight;
            rest.count -= piece.count;
            begun.push(Reverse((rest.time, index)));
        }
        Some(piece)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_keep_every_weight_and_count_and_come_in_time_order() {
        let key =
            RecordedKey { owner: OwnerId::from_index(0), stack: None, activity: ThreadActivity::Blocked };
        let samples = [(0, 35, 4), (5, 30, 1), (20, 3, 0)].map(|(time, weight, count)| RecordedSample {
            key,
            time,
            weight,
            count,
        });
        let pieces = in_pieces(samples.to_vec(), 10).map(|piece| (piece.time, piece.weight, piece.count));
        assert_eq!(
            Vec::from_iter(pieces),
            [(0, 8, 1), (5, 30, 1), (8, 9, 1), (17, 9, 1), (20, 3, 0), (26, 9, 1)]
        );
    }
}
