//! A tracer's entries on their way to the sink: the parts of a key put in order, and maps kept apart.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::legacy::{FrameId, Sink};
use crate::import::support::native::Speller;
use crate::io::{Input, MAX_LINE, Skipped, too_long};
use crate::model::{Columns, Interner, Origin, Stacks, Weight};

/// Entries are held to the end, since only then is it known which maps have stacks.
pub struct Table<'a, 's> {
    pub sink: &'a mut Sink<'s>,
    pub speller: Speller,
    options: &'a Options,
    skipped: Skipped,
    key: Key,
    map_names: Interner<u8>,
    maps: Vec<Map>,
    /// Each row is the number of its map, and then its frames.
    rows: Stacks,
    row: Vec<FrameId>,
}

#[derive(Default)]
struct Map {
    has_stacks: bool,
    /// Its first value that cannot be a weight, which matters only if the map is used.
    fault: Option<Error>,
}

/// The key of the entry being read.
#[derive(Default)]
struct Key {
    scalars: Vec<FrameId>,
    /// Leaf first within each stack.
    frames: Vec<FrameId>,
    /// Each stack's frames, and whether it is the kernel's.
    stacks: Vec<(Range<usize>, bool)>,
    in_stack: bool,
    /// Of the key as a line of folded text.
    length: usize,
}

impl<'a, 's> Table<'a, 's> {
    pub fn new(options: &'a Options, sink: &'a mut Sink<'s>) -> Result<Self> {
        // A value may be a count, a time or a size; the text does not say.
        sink.begin(&Columns::unnamed(1), Origin::Profiler)?;
        Ok(Self {
            rows: Stacks::new(1, sink.merge()),
            sink,
            speller: Speller::new(options),
            options,
            skipped: Skipped::default(),
            key: Key::default(),
            map_names: Interner::default(),
            maps: Vec::new(),
            row: Vec::new(),
        })
    }

    /// Refuses a line that would make a stack longer still, once it is over the limit.
    pub fn check_length(&self, line: u64) -> Result<()> {
        if self.key.length > MAX_LINE { Err(too_long("stack").at_line(line)) } else { Ok(()) }
    }

    pub fn has_frames(&self) -> bool {
        !self.key.frames.is_empty()
    }

    pub fn has_scalars(&self) -> bool {
        !self.key.scalars.is_empty()
    }

    /// Adds a part of the key that is no stack, such as the command's name.
    pub fn push_scalar(&mut self, text: &[u8]) {
        self.key.length += text.len() + 1;
        self.key.scalars.push(self.sink.frame(text));
        self.end_stack();
    }

    /// Adds the caller of the frames so far. The outermost frame tells whose stack it is.
    pub fn push_frame(&mut self, frame: FrameId, is_kernel_root: bool) {
        self.key.length += self.sink.name(frame).len() + 1;
        let Key { frames, stacks, in_stack, .. } = &mut self.key;
        let open = std::mem::replace(in_stack, true).then(|| stacks.pop()).flatten();
        let start = open.map_or(frames.len(), |(range, _)| range.start);
        frames.push(frame);
        stacks.push((start..frames.len(), is_kernel_root));
    }

    pub fn end_stack(&mut self) {
        self.key.in_stack = false;
    }

    /// Completes the entry. Scalars become its roots, and the kernel's stack goes on top of the user's.
    /// Otherwise the key reads leaf first, as each of its stacks does.
    pub fn end_entry(&mut self, map_name: &[u8], line: u64, value: Result<Weight>) -> Result<()> {
        let id = self.map_names.intern(map_name);
        self.maps.resize_with(self.map_names.len(), Map::default);
        let (map, key) = (&mut self.maps[id as usize], &mut self.key);
        map.has_stacks |= !key.frames.is_empty();
        self.row.clear();
        self.row.push(id);
        self.row.extend(&key.scalars);
        key.stacks.sort_by_key(|&(_, is_kernel)| !is_kernel);
        for (range, _) in key.stacks.iter().rev() {
            self.row.extend(key.frames[range.clone()].iter().rev());
        }
        if let Err(error) = value.and_then(|weight| {
            self.rows.add(
                &self.row.iter().map(|&id| crate::model::Id::from_index(id as usize)).collect::<Vec<_>>(),
                0,
                &[weight],
            )
        }) {
            map.fault.get_or_insert(error.at_line(line));
        }
        let fault = map.has_stacks.then(|| map.fault.take()).flatten();
        self.drop_entry();
        fault.map_or(Ok(()), Err)
    }

    pub fn drop_entry(&mut self) {
        self.key.length = 0;
        self.key.scalars.clear();
        self.key.frames.clear();
        self.key.stacks.clear();
        self.end_stack();
    }

    /// For an entry whose value is a histogram or the like. Without a stack it is of no concern.
    pub fn drop_unweighable(&mut self, number: u64, line: &[u8]) -> Result<()> {
        let had_frames = self.has_frames();
        self.drop_entry();
        if had_frames { self.stray(number, line, "a stack's value is no count or sum") } else { Ok(()) }
    }

    /// For an entry, started at this line, whose value never came.
    pub fn drop_cut_off(&mut self, line: u64) -> Result<()> {
        self.drop_entry();
        let error = Error::new("the stack that starts here has no value after it");
        if !self.options.lenient {
            return Err(error.at_line(line).hint("if the file is cut off, --lenient takes what it holds"));
        }
        self.skipped.push(line, || error);
        Ok(())
    }

    pub fn stray(&mut self, number: u64, line: &[u8], cause: &str) -> Result<()> {
        self.skipped.chatter(self.options.strict, number, line, cause)
    }

    /// Hands over the maps that have stacks, or all if none has. If `named`, each of several goes
    /// under its name, since they may measure different things.
    pub fn finish(mut self, input: &Input, named: bool) -> Result<()> {
        let with_stacks = self.maps.iter().filter(|map| map.has_stacks).count();
        let used = if with_stacks > 0 { with_stacks } else { self.maps.len() };
        if with_stacks == 0
            && let Some(fault) = self.maps.iter_mut().find_map(|map| map.fault.take())
        {
            return Err(fault);
        }
        for (row, weights) in self.rows.iter() {
            let row: &[u32] = bytemuck::cast_slice(row);
            if with_stacks > 0 && !self.maps[row[0] as usize].has_stacks {
                continue;
            }
            self.row.clear();
            self.row.extend((named && used > 1).then(|| self.sink.frame(self.map_names.get(row[0]))));
            self.row.extend(&row[1..]);
            self.sink.add(&self.row, weights)?;
        }
        self.skipped.show(input.name(), input.report());
        Ok(())
    }
}
