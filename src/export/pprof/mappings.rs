//! The mappings of a pprof profile, and where each frame lies in them.
//!
//! pprof finds the samples of a function's code by their addresses alone, whatever their mapping. Yet importers give
//! the addresses of each module as if it had the memory to itself. So the program stays where it is, which even a
//! pprof that cannot relocate understands, and a library that would overlap another moves to a place of its own.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use crate::model::{Frame, Mapping};
use crate::sys::hash::HashMap;

/// Addresses below this may be relative to their module. Those above are a process's own, and never move.
const LOW: u64 = 1 << 32;
/// Where mappings move to, [`LOW`] apart. Linux puts nothing there unless asked.
const FIRST_FREE: u64 = 0x1000_0000_0000;
const PAGE: u64 = 4096;

/// A module, and its mapping if the input tells.
type MappingKey<'a> = (&'a [u8], Option<Mapping<'a>>);

pub struct Mappings<'a> {
    /// The program comes first.
    pub placed: Vec<PlacedMapping<'a>>,
    places: HashMap<MappingKey<'a>, usize>,
}

#[derive(Default)]
pub struct PlacedMapping<'a> {
    pub module: &'a [u8],
    /// Where it lies in the written profile.
    pub mapping: Mapping<'a>,
    /// How far it has moved.
    shift: u64,
}

impl<'a> Mappings<'a> {
    pub fn new(frames: impl Iterator<Item = Frame<'a>> + Clone) -> Self {
        let mut mappings = Self { placed: Vec::new(), places: HashMap::default() };
        // pprof takes the first mapping for the program, so a profile without samples has one too.
        let program = frames.clone().min_by_key(|frame| !may_be_program(frame.module_name()));
        std::iter::once(program.unwrap_or_default()).chain(frames).for_each(|frame| mappings.add(&frame));
        mappings.move_apart();
        mappings
    }

    /// A module whose mapping is not known gets one that just holds its addresses.
    fn add(&mut self, frame: &Frame<'a>) {
        let (module, stated) = key(frame);
        let place = *self.places.entry((module, stated)).or_insert_with(|| {
            self.placed.push(PlacedMapping { module, mapping: stated.unwrap_or_default(), shift: 0 });
            self.placed.len() - 1
        });
        if let (None, Some(address)) = (stated, frame.address) {
            let mapping = &mut self.placed[place].mapping;
            let start = if address < LOW { 0 } else { address / PAGE * PAGE };
            mapping.start = if mapping.limit == 0 { start } else { mapping.start.min(start) };
            mapping.limit = mapping.limit.max(address.saturating_add(1));
        }
    }

    fn move_apart(&mut self) {
        // The limits of the low mappings that stay, by their starts.
        let mut staying = BTreeMap::new();
        let mut free = FIRST_FREE;
        for PlacedMapping { mapping, shift, .. } in &mut self.placed {
            if mapping.start >= mapping.limit || mapping.limit > LOW {
                continue;
            }
            if staying.range(..mapping.limit).next_back().is_none_or(|(_, &limit)| limit <= mapping.start) {
                staying.insert(mapping.start, mapping.limit);
                continue;
            }
            *shift = free;
            mapping.start += free;
            mapping.limit += free;
            free += LOW;
        }
    }

    /// The place in `placed` of the mapping of one of the frames, and its address there. That is 0 if it has none.
    pub fn locate(&self, frame: &Frame<'a>) -> (usize, u64) {
        let place = self.places[&key(frame)];
        let address = frame
            .instruction
            .map(|instruction| instruction.address)
            .or(frame.address)
            .filter(|&address| address != 0);
        (place, address.map_or(0, |address| address.wrapping_add(self.placed[place].shift)))
    }
}

fn key<'a>(frame: &Frame<'a>) -> MappingKey<'a> {
    (frame.module, frame.instruction.map(|instruction| instruction.mapping))
}

/// Whether a module of this base name is neither a shared library nor a part of the kernel.
fn may_be_program(name: &[u8]) -> bool {
    !(name.is_empty() || name.starts_with(b"[") || name.ends_with(b".so") || name.contains_str(".so."))
}
