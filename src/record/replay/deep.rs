//! Completes a stack that is deeper than a sample has room for, as a fifth of rustc's are.
//!
//! The frames that are missing are the outermost, which change least. So they are read from the thread's memory
//! when the sample is unwound, some milliseconds after it was taken. By then the thread may be elsewhere, so they
//! are believed only on this evidence:
//!
//! - The live memory leads from the sample's last frame to the thread's first function.
//! - It is that frame's memory still: the caller's code calls its very function. For a call through a pointer, the
//!   live memory must hold the sample's last few frames too, or must have done so with the same callers before.
//! - That frame has not lately been seen under other callers. Two paths of equal depth pass the other tests.

use crate::import::perf::data::batch::PlaceId;
use crate::import::perf::data::file::sample::{RawSample, UserStack};
use crate::import::perf::data::machine::AddressSpace;
use crate::import::perf::data::replay::{Cut, StackBuilder};
use crate::model::Nanoseconds;
use crate::record::observation::now;
use crate::record::procfs;
use crate::symbols::unwind::{Callee, Step};
use crate::sys::hash::HashMap;

/// How much of a stack is read at first, and how often that may be doubled. Other memory may follow a stack, so its end is not known.
const FIRST_READ: usize = 256 << 10;
const MAX_DOUBLINGS: u32 = 5;

/// A sample that has waited longer than this is left cut.
const MAX_DELAY: Nanoseconds = 200_000_000;

/// After frames have changed callers, they must keep the new ones for so long.
const DISTRUST: Nanoseconds = 100_000_000;

/// The outer part of a thread's stack.
struct LiveCopy {
    time: Nanoseconds,
    start: u64,
    bytes: Vec<u8>,
}

struct KnownCallers {
    places: Vec<PlaceId>,
    trusted_from: Nanoseconds,
}

#[derive(Default)]
struct DeepThread {
    /// The latest, and the one before it.
    copies: [Option<LiveCopy>; 2],
    /// How often the length that is read has been doubled.
    doublings: u32,
    /// By the address of the last frame that a sample had, and the offset of its function.
    callers: HashMap<(u64, Option<u64>), KnownCallers>,
}

/// A sample whose stack was cut, and the means to unwind it again.
struct CutSample<'a> {
    builder: &'a mut StackBuilder,
    space: &'a AddressSpace,
    sample: RawSample<'a>,
    copy: UserStack<'a>,
    cut: Cut,
    /// The frames that it has, leaf first.
    frames: Vec<PlaceId>,
    /// Whether the stack has proved to be longer than a live copy of it.
    needs_more: bool,
}

#[derive(Default)]
pub struct DeepStacks {
    /// By thread id.
    threads: HashMap<i32, DeepThread>,
}

impl DeepStacks {
    /// Completes the stack that `builder` has just built of `sample`, if that was cut and can be completed.
    pub fn complete(
        &mut self,
        builder: &mut StackBuilder,
        space: &AddressSpace,
        sample: RawSample,
        time: Nanoseconds,
    ) {
        let (Some(cut), Some(copy), &[.., last_place, unknown]) =
            (builder.cut, sample.stack, &builder.stack[..])
        else {
            return;
        };
        let key = (cut.last_frame, builder.function_start(last_place));
        let tid = sample.task.tid;
        let thread = self.threads.entry(tid).or_default();
        let frames = builder.stack[..builder.stack.len() - 1].to_vec();
        let mut sample = CutSample { builder, space, sample, copy, cut, frames, needs_more: false };
        // One reading serves all the samples that were taken before it.
        if !thread.copies[0]
            .as_ref()
            .is_some_and(|live| live.time > time && live.start <= cut.last_few_frames)
        {
            thread.copies.rotate_right(1);
            thread.read(tid, cut.copy_start);
        }
        let callers = loop {
            let known = thread.callers.get(&key).map(|known| &known.places[..]);
            let mut recent =
                thread.copies.iter().flatten().filter(|live| live.time.abs_diff(time) < MAX_DELAY);
            let callers = recent.find_map(|live| sample.callers_in(live, known));
            let was_filled = thread.copies[0]
                .as_ref()
                .is_some_and(|live| live.bytes.len() == FIRST_READ << thread.doublings);
            if callers.is_some()
                || !std::mem::take(&mut sample.needs_more)
                || !was_filled
                || thread.doublings == MAX_DOUBLINGS
            {
                break callers;
            }
            thread.doublings += 1;
            thread.read(tid, cut.copy_start);
        };
        let CutSample { builder, frames, .. } = sample;
        builder.stack = frames;
        match callers.and_then(|callers| thread.trusted(key, callers, time)) {
            Some(callers) => {
                builder.stack.extend(callers);
                builder.quality.count_completed();
            }
            None => builder.stack.push(unknown),
        }
    }

    pub fn forget(&mut self, tid: i32) {
        self.threads.remove(&tid);
    }
}

impl DeepThread {
    fn read(&mut self, tid: i32, start: u64) {
        let bytes = procfs::read_memory(tid, start, FIRST_READ << self.doublings);
        // If the thread has gone, the copy before is the last that there will be.
        self.copies[0] = if bytes.is_empty() {
            self.copies[1].take()
        } else {
            Some(LiveCopy { time: now(), start, bytes })
        };
    }

    /// The callers that have been found for a frame, unless it has lately had others.
    fn trusted(
        &mut self,
        frame: (u64, Option<u64>),
        places: Vec<PlaceId>,
        time: Nanoseconds,
    ) -> Option<&[PlaceId]> {
        let known = self
            .callers
            .entry(frame)
            .or_insert_with(|| KnownCallers { places: places.clone(), trusted_from: 0 });
        if known.places != places {
            *known = KnownCallers { places, trusted_from: time + DISTRUST };
        }
        (time >= known.trusted_from).then_some(&known.places)
    }
}

impl CutSample<'_> {
    /// The callers of the last frame, if `live` shows them. `known` is those that it has been shown to have before.
    fn callers_in(&mut self, live: &LiveCopy, known: Option<&[PlaceId]>) -> Option<Vec<PlaceId>> {
        let callers = self.unwind_with(live, self.cut.copy_start + self.copy.bytes.len() as u64)?;
        let is_shown = match self.calls_last_frame(*callers.first()?) {
            Some(is_its_call) => is_its_call,
            None => known == Some(&callers) || self.unwind_with(live, self.cut.last_few_frames).is_some(),
        };
        is_shown.then_some(callers)
    }

    /// The frames that the sample gains if `live` stands in for its copy from `seam` upwards. `None` unless it keeps
    /// those that it has, and reaches the root.
    fn unwind_with(&mut self, live: &LiveCopy, seam: u64) -> Option<Vec<PlaceId>> {
        let bytes = self.copy.bytes.get(..seam.checked_sub(self.cut.copy_start)? as usize)?;
        let more = live.bytes.get(seam.checked_sub(live.start)? as usize..)?;
        let inner =
            RawSample { stack: Some(UserStack { bytes, ..self.copy }), counters: Vec::new(), ..self.sample };
        let ending = self.builder.unwind_again(self.space, &inner, more)?;
        self.needs_more |= ending == Step::CopyEnded;
        self.builder
            .stack
            .strip_prefix(&self.frames[..])
            .filter(|_| ending == Step::Root)
            .map(<[PlaceId]>::to_vec)
    }

    /// Whether the frame at `caller` calls the function of the sample's last frame, if its code tells.
    fn calls_last_frame(&mut self, caller: PlaceId) -> Option<bool> {
        let last = *self.frames.last()?;
        let (Callee::At(target), start) = (self.builder.callee(caller)?, self.builder.function_start(last)?)
        else {
            return None;
        };
        let [caller, last] = [caller, last].map(|place| self.builder.machine.places.get(place));
        Some(caller.library == last.library && target == start)
    }
}
