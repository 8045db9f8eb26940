//! Folds a recording: counts stacks of places first, and names each distinct place once.

use std::ops::Range;
use std::rc::Rc;

use ahash::HashMap;

use super::file::Recording;
use super::machine::{Machine, PlaceId, Places};
use super::reader::{self, Reader, Sample, Wanted};
use crate::error::Result;
use crate::import::Options;
use crate::import::legacy::{FrameId, Sink};
use crate::import::perf::events::{EventId, Events, Tally};
use crate::import::perf::script;
use crate::io::Input;
use crate::model::{Interner, Merge, Weight};

/// Stacks differ in addresses far more than in names, so their counts are handed on at this size.
const MAX_COUNTED_WORDS: usize = 1 << 20;

const NO_ROOT: u32 = u32::MAX;

pub fn read(input: Input, options: &Options, sink: &mut Sink) -> Result<()> {
    let recording = match reader::choose(Recording::open(input)?, options, Wanted::Stacks)? {
        Reader::Direct(recording) => *recording,
        Reader::Perf(text) => return (script::FORMAT.read)(text, options, sink.inner),
    };
    let mut folder = Folder {
        options,
        in_order: sink.merge() != Merge::All,
        sink,
        events: Events::new(options),
        event_ids: Vec::new(),
        roots: HashMap::default(),
        key: Vec::new(),
        counted: Interner::default(),
        tallies: Vec::new(),
        counted_words: 0,
        spelled: Vec::new(),
        frames: Vec::new(),
        stack: Vec::new(),
    };
    let mut replayed = reader::replay(recording, options, |machine, sample| folder.add(machine, sample))?;
    folder.hand_on(&mut replayed.machine)?;
    replayed.warn();
    folder.events.finish(folder.sink, &replayed.name, &replayed.report)
}

struct Root {
    comm: Rc<[u8]>,
    pid: i32,
    frame: FrameId,
}

struct Folder<'a, 's> {
    options: &'a Options,
    sink: &'a mut Sink<'s>,
    in_order: bool,
    events: Events<'a>,
    /// By an event's position in the recording.
    event_ids: Vec<Option<EventId>>,
    /// By thread id.
    roots: HashMap<i32, Root>,
    /// An event, a root frame, and places from the leaf up.
    key: Vec<u32>,
    counted: Interner<u32>,
    tallies: Vec<Tally>,
    counted_words: usize,
    /// By place, where its frames lie in `frames`; empty until it is named.
    spelled: Vec<Range<u32>>,
    frames: Vec<FrameId>,
    stack: Vec<FrameId>,
}

impl Folder<'_, '_> {
    fn add(&mut self, machine: &mut Machine, sample: &Sample) -> Result<()> {
        let (event, root) = (self.event(sample), self.root(sample));
        let tally = Tally { event, samples: 1, period: sample.period.map(Weight::from) };
        if self.in_order {
            self.send(machine, root, &sample.stack.places, tally)?;
        } else {
            self.count(root, &sample.stack.places, tally)?;
        }
        if self.counted_words > MAX_COUNTED_WORDS || machine.places.is_full() {
            self.hand_on(machine)?;
        }
        Ok(())
    }

    fn event(&mut self, sample: &Sample) -> EventId {
        if self.event_ids.len() <= sample.event {
            self.event_ids.resize(sample.event + 1, None);
        }
        *self.event_ids[sample.event].get_or_insert_with(|| self.events.id(sample.event_name))
    }

    fn root(&mut self, sample: &Sample) -> FrameId {
        match self.roots.get(&sample.tid) {
            Some(root) if Rc::ptr_eq(&root.comm, sample.comm) && root.pid == sample.pid => root.frame,
            _ => {
                let mut name = Vec::new();
                let has_root = sample.task().spell(self.options, &mut name);
                let frame = if has_root { self.sink.frame(&name) } else { NO_ROOT };
                self.roots.insert(sample.tid, Root { comm: sample.comm.clone(), pid: sample.pid, frame });
                frame
            }
        }
    }

    fn count(&mut self, root: FrameId, places: &[PlaceId], tally: Tally) -> Result<()> {
        self.key.clear();
        self.key.extend([tally.event, root]);
        self.key.extend_from_slice(places);
        match self.tallies.get_mut(self.counted.intern(&self.key) as usize) {
            Some(sum) => {
                sum.samples += 1;
                sum.period = sum.period.zip(tally.period).map(|(sum, more)| sum.try_add(more)).transpose()?;
            }
            None => {
                self.tallies.push(tally);
                self.counted_words += self.key.len();
            }
        }
        Ok(())
    }

    /// Names and sends all that has been counted, in the order first seen.
    fn hand_on(&mut self, machine: &mut Machine) -> Result<()> {
        let (counted, tallies) = (std::mem::take(&mut self.counted), std::mem::take(&mut self.tallies));
        counted
            .iter()
            .zip(tallies)
            .try_for_each(|(key, tally)| self.send(machine, key[1], &key[2..], tally))?;
        self.counted_words = 0;
        self.roots.clear();
        if machine.places.is_full() {
            (machine.places, self.spelled, self.frames) = (Places::new(), Vec::new(), Vec::new());
        }
        Ok(())
    }

    fn send(&mut self, machine: &mut Machine, root: FrameId, places: &[PlaceId], tally: Tally) -> Result<()> {
        self.spelled.resize(machine.places.len(), 0..0);
        self.stack.clear();
        self.stack.extend(Some(root).filter(|&root| root != NO_ROOT));
        for &place in places.iter().rev() {
            let spelled = &mut self.spelled[place as usize];
            if spelled.end == 0 {
                spelled.start = self.frames.len() as u32;
                machine
                    .name(place)
                    .site()
                    .spell(self.options, |name| self.frames.push(self.sink.frame(name)));
                spelled.end = self.frames.len() as u32;
            }
            self.stack.extend(&self.frames[spelled.start as usize..spelled.end as usize]);
        }
        self.events.add(self.sink, &self.stack, tally)
    }
}
