//! The payload's stacks, lanes and slices, and the samples that they make.

use std::ops::Range;

use super::frames::StoredFrames;
use super::values::{damaged, integers, members, text};
use crate::error::{Error, Result};
use crate::folded;
use crate::import::support::json::ReadDecimals;
use crate::io::MAX_WHOLE;
use crate::model::{FrameId, Nanoseconds, Sample, SampleSink, Thread, ThreadRoot, Weight};
use crate::wire::flame::key;
use crate::wire::json::JsonReader;

#[derive(Default)]
pub struct StoredSamples {
    /// The frames of all stacks, and the place of each stack among them.
    pub frames: Vec<u32>,
    pub stacks: Vec<Range<usize>>,
    /// By column, the weight of each stack.
    pub weights: Vec<Vec<Weight>>,
    /// Those of all lanes.
    pub phases: Vec<StoredPhase>,
    pub slices: Vec<StoredSlice>,
    pub slice_weights: Vec<Vec<Weight>>,
    /// The lanes whose slices are still to come, the next one last.
    lanes: Vec<PendingLane>,
    resolution: Nanoseconds,
}

#[derive(Default)]
pub struct StoredPhase {
    pub name: Option<Vec<u8>>,
    pub pid: Option<i64>,
    pub tid: Option<i64>,
    pub state: Option<String>,
}

pub struct StoredSlice {
    pub time: Option<Nanoseconds>,
    pub stack: usize,
    pub phase: usize,
}

#[derive(Default)]
struct PendingLane {
    phases: Range<usize>,
    /// How many of its slices are still to come, and how many of those have no time.
    slices: usize,
    untimed: usize,
    latest: Nanoseconds,
}

/// One line after the first. A column of slices that has a single entry has that for every slice.
#[derive(Default)]
struct PayloadLine {
    shared: Option<Vec<usize>>,
    added: Vec<usize>,
    frames: Vec<u32>,
    stack: Option<Vec<usize>>,
    phase: Vec<usize>,
    step: Vec<u64>,
    weights: Vec<Vec<Weight>>,
}

fn one_or_all<T>(json: &mut JsonReader, read: fn(&mut JsonReader) -> Result<T>) -> Result<Vec<T>> {
    if json.is_at_number()? { Ok(vec![read(json)?]) } else { json.list(read) }
}

pub fn weight_columns(json: &mut JsonReader) -> Result<Vec<Vec<Weight>>> {
    json.list(|json| one_or_all(json, |json| json.weight()))
}

/// The entries of a column for `count` rows.
fn spread<T: Copy>(column: &[T], count: usize) -> Result<impl Iterator<Item = T>> {
    let fits = column.len() == count || column.len() == 1;
    fits.then(|| column.iter().copied().cycle().take(count))
        .ok_or_else(|| damaged("columns differ in length"))
}

/// Refuses to hold more than the limit, which a small file could ask for.
fn check_size<T>(count: usize) -> Result<()> {
    let is_over = count > MAX_WHOLE / size_of::<T>();
    if is_over {
        Err(Error::new("the profile in the flame graph is over the limit of 1 GiB"))
    } else {
        Ok(())
    }
}

fn append(columns: &mut Vec<Vec<Weight>>, added: &[Vec<Weight>], count: usize) -> Result<()> {
    if !columns.is_empty() && columns.len() != added.len() {
        return Err(damaged("blocks differ in their columns"));
    }
    check_size::<Weight>((columns.first().map_or(0, Vec::len) + count).saturating_mul(added.len()))?;
    columns.resize(added.len(), Vec::new());
    for (column, added) in columns.iter_mut().zip(added) {
        column.extend(spread(added, count)?);
    }
    Ok(())
}

impl StoredSamples {
    pub fn read_line(&mut self, json: &mut JsonReader) -> Result<()> {
        let mut block = PayloadLine::default();
        members(json, |json, key| {
            match key {
                key::SHARED => block.shared = Some(integers(json)?),
                key::ADDED => block.added = integers(json)?,
                key::FRAMES => block.frames = integers(json)?,
                key::STACK => block.stack = Some(integers(json)?),
                key::PHASE => block.phase = one_or_all(json, |json| json.integer())?,
                key::STEP => block.step = one_or_all(json, |json| json.integer())?,
                key::WEIGHTS => block.weights = weight_columns(json)?,
                key::RESOLUTION => self.resolution = json.optional(JsonReader::integer)?.unwrap_or(0),
                key::LANES => {
                    self.lanes = json.list(|json| self.read_lane(json))?.into_iter().rev().collect()
                }
                _ => json.skip()?,
            }
            Ok(())
        })?;
        match (&block.shared, &block.stack) {
            (Some(shared), _) => self.add_stacks(shared, &block),
            (_, Some(stacks)) => self.add_slices(stacks, &block),
            _ => Ok(()),
        }
    }

    fn read_lane(&mut self, json: &mut JsonReader) -> Result<PendingLane> {
        let (mut lane, mut pid, mut tid, mut phases) = (PendingLane::default(), None, None, Vec::new());
        members(json, |json, key| {
            match key {
                key::PID => pid = json.optional(JsonReader::integer)?,
                key::TID => tid = json.optional(JsonReader::integer)?,
                key::PHASES => phases = json.list(read_phase)?,
                key::SLICES => lane.slices = json.integer()?,
                key::UNTIMED => lane.untimed = json.integer()?,
                _ => json.skip()?,
            }
            Ok(())
        })?;
        lane.phases = self.phases.len()..self.phases.len() + phases.len();
        self.phases.extend(phases.into_iter().map(|phase| StoredPhase { pid, tid, ..phase }));
        if lane.slices > 0 { Ok(lane) } else { Err(damaged("a lane has no slices")) }
    }

    fn add_stacks(&mut self, shared: &[usize], block: &PayloadLine) -> Result<()> {
        let repeated = shared.iter().fold(0, |sum: usize, &count| sum.saturating_add(count));
        check_size::<u32>(repeated.saturating_add(self.frames.len() + block.frames.len()))?;
        let mut previous = 0..0;
        let mut new_frames = &block.frames[..];
        for (&shared, added) in shared.iter().zip(spread(&block.added, shared.len())?) {
            let added = new_frames.split_off(..added).filter(|_| shared <= previous.len());
            let start = self.frames.len();
            let added = added.ok_or_else(|| damaged("a stack lacks frames"))?;
            self.frames.extend_from_within(previous.start..previous.start + shared);
            self.frames.extend_from_slice(added);
            previous = start..self.frames.len();
            self.stacks.push(previous.clone());
        }
        append(&mut self.weights, &block.weights, shared.len())
    }

    fn add_slices(&mut self, stacks: &[usize], block: &PayloadLine) -> Result<()> {
        check_size::<StoredSlice>(self.slices.len() + stacks.len())?;
        let places = spread(&block.phase, stacks.len())?.zip(spread(&block.step, stacks.len())?);
        for (&stack, (phase, step)) in stacks.iter().zip(places) {
            let lane = self.lanes.last_mut().ok_or_else(|| damaged("a slice has no lane"))?;
            let phase = lane.phases.clone().nth(phase).ok_or_else(|| damaged("a slice has no thread"))?;
            let time = step.checked_mul(self.resolution).and_then(|step| step.checked_add(lane.latest));
            lane.latest = time.ok_or_else(|| damaged("a time is too late"))?;
            self.slices.push(StoredSlice { time: (lane.untimed == 0).then_some(lane.latest), stack, phase });
            lane.untimed = lane.untimed.saturating_sub(1);
            lane.slices -= 1;
            self.lanes.pop_if(|lane| lane.slices == 0);
        }
        append(&mut self.slice_weights, &block.weights, stacks.len())
    }

    /// Fails unless every stack and slice has this many weights.
    pub fn check_width(&self, width: usize) -> Result<()> {
        let fits = |columns: &[Vec<Weight>], rows| {
            columns.len() == width && columns.iter().all(|own| own.len() == rows)
        };
        let slices_fit = self.slices.is_empty() || fits(&self.slice_weights, self.slices.len());
        if fits(&self.weights, self.stacks.len()) && slices_fit {
            Ok(())
        } else {
            Err(damaged("weights are missing"))
        }
    }

    pub fn keep_columns(&mut self, kept: Range<usize>) {
        for columns in [&mut self.weights, &mut self.slice_weights] {
            columns.truncate(kept.end);
            columns.drain(..kept.start.min(columns.len()));
        }
    }

    /// Fails unless all that is referred to is there.
    pub fn check_references(&self, table: &StoredFrames) -> Result<()> {
        if !self.lanes.is_empty() {
            return Err(damaged("slices are missing"));
        }
        let is_known =
            |slice: &StoredSlice| slice.stack < self.stacks.len() && slice.phase < self.phases.len();
        if !self.slices.iter().all(is_known) || self.frames.iter().any(|&frame| frame as usize >= table.len())
        {
            return Err(damaged("a frame, stack or thread is missing"));
        }
        Ok(())
    }

    /// Reports the slices in the order of time, or the stacks if there are none. `ids` are those of the frames.
    pub fn report(&self, ids: &[FrameId], root: ThreadRoot, sink: &mut dyn SampleSink) -> Result<()> {
        let frames = Vec::from_iter(self.frames.iter().map(|&frame| ids[frame as usize]));
        let mut weights = Vec::new();
        if self.slices.is_empty() {
            return self.stacks.iter().enumerate().try_for_each(|(at, stack)| {
                weights.splice(.., self.weights.iter().map(|column| column[at]));
                sink.sample(&Sample::new(&frames[stack.clone()], &weights))
            });
        }

        let declare = |phase: &StoredPhase| {
            let thread = Thread { name: phase.name.as_deref(), pid: phase.pid, tid: phase.tid };
            (thread != Thread::default()).then(|| sink.thread(thread))
        };
        let threads = Vec::from_iter(self.phases.iter().map(declare));
        let mut order = Vec::from_iter(0..self.slices.len());
        order.sort_by_key(|&at| self.slices[at].time);
        sink.zero(0);
        order.into_iter().try_for_each(|at| {
            let StoredSlice { time, stack, phase } = self.slices[at];
            let has_root = root != ThreadRoot::None && self.phases[phase].name.is_some();
            let stack = &frames[self.stacks[stack].clone()][usize::from(has_root)..];
            weights.splice(.., self.slice_weights.iter().map(|column| column[at]));
            let state = self.phases[phase].state.as_deref();
            sink.sample(&Sample { time, thread: threads[phase], state, ..Sample::new(stack, &weights) })
        })
    }

    /// The style that would give each slice of a named thread the root frame that it has. With none, as when the
    /// roots show ids, they stay as frames.
    pub fn style_of_roots(&self, table: &StoredFrames) -> ThreadRoot {
        let explains = |blank: u8| {
            let root_of = |phase: &StoredPhase| {
                let name = phase.name.as_deref()?.trim_ascii();
                let name = Vec::from_iter(name.iter().map(|&byte| if byte == b' ' { blank } else { byte }));
                Some(folded::fit_name(&name).into_owned())
            };
            let roots = Vec::from_iter(self.phases.iter().map(root_of));
            self.slices.iter().all(|slice| {
                let first = self.frames[self.stacks[slice.stack].clone()].first();
                let root =
                    first.filter(|&&frame| table.is_thread_root(frame)).and_then(|&frame| table.name(frame));
                root == roots[slice.phase].as_deref()
            })
        };
        let styles = [(ThreadRoot::Name, b' '), (ThreadRoot::Underscored, b'_')];
        styles.into_iter().find(|&(_, blank)| explains(blank)).map_or(ThreadRoot::None, |(style, _)| style)
    }
}

fn read_phase(json: &mut JsonReader) -> Result<StoredPhase> {
    let mut phase = StoredPhase::default();
    members(json, |json, key| {
        match key {
            key::THREAD => phase.name = json.optional(text)?,
            key::STATE => {
                phase.state = json.optional(text)?.map(|state| String::from_utf8_lossy(&state).into())
            }
            _ => json.skip()?,
        }
        Ok(())
    })?;
    Ok(phase)
}
