//! Keeps a tracer's maps apart on their way to the sink.
//!
//! A map without stacks is reported only if no map has any, which is known at the end of the input. So entries are
//! held until their map has a stack. Named maps are held to the end in any case: they may measure different things,
//! so if several are reported, each gets its name as a root frame.

use crate::error::{Error, Result};
use crate::model::{Frame, FrameId, Id, Interner, Merge, NameId, Sample, SampleSink, Stacks, Weight};

/// What is known of an entry besides its frames.
pub struct MapEntry {
    /// Its map's name, among the texts of its batch.
    pub map: NameId,
    /// Whether any of its frames comes from a stack, and not from another part of the key.
    pub has_stack: bool,
    pub weight: Result<Weight>,
}

pub struct Maps {
    are_named: bool,
    merge: Merge,
    names: Interner<u8>,
    maps: Vec<Map>,
}

struct Map {
    has_stacks: bool,
    held: Stacks,
    /// Its first value that cannot be a weight, which matters only if the map is reported.
    fault: Option<Error>,
}

impl Maps {
    pub fn new(are_named: bool, merge: Merge) -> Self {
        Self { are_named, merge, names: Interner::default(), maps: Vec::new() }
    }

    /// Takes an entry of the map `name`, and its stack of the sink's frames.
    #[inline]
    pub fn add(
        &mut self,
        name: &[u8],
        line: u64,
        entry: &MapEntry,
        stack: &[FrameId],
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        let index = self.names.intern(name).index();
        let new_map = || Map { has_stacks: false, held: Stacks::new(1, self.merge), fault: None };
        self.maps.resize_with(self.names.len(), new_map);
        let map = &mut self.maps[index];
        if entry.has_stack && !map.has_stacks {
            map.has_stacks = true;
            if !self.are_named {
                map.report(None, sink)?;
            }
        }
        let is_reported_at_once = map.has_stacks && !self.are_named;
        let add = |weight: Weight| match is_reported_at_once {
            true => sink.sample(&Sample::new(stack, &[weight])),
            false => map.held.add(stack, 0, &[weight]).map(drop),
        };
        if let Err(error) = entry.weight.clone().and_then(add) {
            map.fault.get_or_insert(error.at_line(line));
        }
        map.fault.take_if(|_| map.has_stacks).map_or(Ok(()), Err)
    }

    /// Reports what is still held of the maps with stacks, or of all maps if none has a stack.
    pub fn finish(mut self, sink: &mut dyn SampleSink) -> Result<()> {
        let any_has_stacks = self.maps.iter().any(|map| map.has_stacks);
        let is_reported = |map: &Map| map.has_stacks == any_has_stacks;
        let shows_names = self.are_named && self.maps.iter().filter(|map| is_reported(map)).count() > 1;
        for (map, name) in self.maps.iter_mut().zip(self.names.iter()).filter(|(map, _)| is_reported(map)) {
            let root = shows_names.then(|| sink.frame(Frame::named(name)));
            map.report(root, sink)?;
        }
        Ok(())
    }
}

impl Map {
    /// Reports the held entries, under `root`, and forgets them.
    fn report(&mut self, root: Option<FrameId>, sink: &mut dyn SampleSink) -> Result<()> {
        if let Some(fault) = self.fault.take() {
            return Err(fault);
        }
        let mut stack = Vec::new();
        for (frames, weights) in self.held.iter() {
            stack.clear();
            stack.extend(root);
            stack.extend(frames);
            sink.sample(&Sample::new(&stack, weights))?;
        }
        self.held.clear();
        Ok(())
    }
}
