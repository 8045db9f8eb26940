//! From mappings, functions and locations to frames.

use prost::Message;
use regex::bytes::Regex;

use super::document::{Document, PprofHeader};
use crate::error::Result;
use crate::import::pprof::locations::{InlinedFrames, Location, LocationFrames, LocationLine};
use crate::import::pprof::protobuf::Field;
use crate::import::support::{ENTRY, ExpansionLimit, IdTable, frame_at, without_arguments};
use crate::model::{Facts, FrameId, Mapping, SampleSink};
use crate::sys::hash::HashSet;
use crate::wire::pprof::{self as message, field};

/// The longest message that is decoded. Only a location can be long, by thousands of inlined calls.
const MAX_MESSAGE: usize = 1 << 20;

/// The longest pattern of frames to drop or keep that is compiled.
const MAX_PATTERN: usize = 1 << 16;

/// The frames of every location.
#[derive(Default)]
pub struct Locations {
    by_id: IdTable<InlinedFrames>,
    frames: LocationFrames,
    /// The frames that the profile asks to have dropped, with all they call.
    dropped: HashSet<FrameId>,
}

/// A profile's own patterns for frames of no interest, such as an allocator's insides.
#[derive(Default)]
pub struct Pruning {
    drop: Option<Regex>,
    keep: Option<Regex>,
}

impl Pruning {
    /// `None` if a pattern does not compile.
    pub fn new(header: &PprofHeader) -> Option<Self> {
        let compile = |pattern: &[u8]| match pattern {
            [] => Some(None),
            _ if pattern.len() > MAX_PATTERN => None,
            _ => Regex::new(&format!("^(?:{})$", str::from_utf8(pattern).ok()?)).ok().map(Some),
        };
        Some(Self { drop: compile(header.drop_frames)?, keep: compile(header.keep_frames)? })
    }

    fn drops(&self, function: &[u8]) -> bool {
        let matches = |pattern: &Option<Regex>| {
            pattern.as_ref().is_some_and(|pattern| pattern.is_match(without_arguments(function)))
        };
        !function.is_empty() && matches(&self.drop) && !matches(&self.keep)
    }
}

struct KnownFunction<'a> {
    name: &'a [u8],
    file: &'a [u8],
    is_dropped: bool,
    /// Its one frame, if the sink needs nothing that differs from location to location.
    frame: Option<FrameId>,
}

/// Declares the frames of one profile.
struct Declarer<'a, 'b> {
    sink: &'b mut dyn SampleSink,
    expansion: &'b mut ExpansionLimit,
    /// Each mapping, as a location that has no address yet.
    mappings: IdTable<Location<'a>>,
    functions: IdTable<KnownFunction<'a>>,
}

impl<'a> Declarer<'a, '_> {
    fn add_mapping(&mut self, document: &'a Document, field: &Field) -> Result<()> {
        let message::Mapping { id, start, limit, offset, file, build_id, .. } = decode(field)?;
        let file = document.string(file, field)?;
        let build_id = document.string(build_id, field)?;
        self.expansion.spend(ENTRY)?;
        let module = if file.is_empty() { build_id } else { file };
        let mapping =
            self.sink.needs().has(Facts::MAPPING).then_some(Mapping { start, limit, offset, build_id });
        insert(&mut self.mappings, "mapping", id, Location { module, mapping, address: 0 }, field)
    }

    fn add_function(&mut self, document: &'a Document, field: &Field, pruning: &Pruning) -> Result<()> {
        let message::Function { id, name, system_name, file } = decode(field)?;
        let name = document.string(name, field)?;
        let system_name = document.string(system_name, field)?;
        let name = if name.is_empty() { system_name } else { name };
        let file = document.string(file, field)?;
        self.expansion.spend(2 * ENTRY + name.len())?;
        let needs_location =
            self.sink.needs().has(Facts::SOURCE | Facts::FILE | Facts::MODULE | Facts::ADDRESS | Facts::KIND);
        let frame = (!needs_location && !name.is_empty()).then(|| self.sink.frame(frame_at(name, None)));
        let function = KnownFunction { name, file, is_dropped: pruning.drops(name), frame };
        insert(&mut self.functions, "function", id, function, field)
    }

    fn add_location(&mut self, field: &Field, locations: &mut Locations) -> Result<()> {
        let message::Location { id, mapping, address, lines } = decode(field)?;
        self.expansion.spend(ENTRY + 8 * lines.len())?;
        let mapped = self.mappings.get(mapping).copied();
        let location = Location { address, ..mapped.unwrap_or_default() };
        let frames = locations.frames.add(lines.len(), |depth| {
            let Some(line) = lines.get(depth).filter(|line| line.function != 0) else {
                // Some writers refer to mappings that they never define, which matters only without a symbol.
                if mapped.is_none() && mapping != 0 {
                    return Err(field.dangling("mapping", mapping));
                }
                return self.expansion.frame(self.sink, location.frame(None, false));
            };
            let function = self.functions.get(line.function);
            let function = function.ok_or_else(|| field.dangling("function", line.function))?;
            let column = line.column.try_into().unwrap_or(0);
            let line = LocationLine {
                function: function.name,
                file: function.file,
                line: line.line.max(0).cast_unsigned(),
                column,
            };
            let frame = match function.frame {
                Some(frame) => frame,
                None => {
                    self.expansion.frame(self.sink, location.frame(Some(line), depth + 1 < lines.len()))?
                }
            };
            locations.dropped.extend(function.is_dropped.then_some(frame));
            Ok(frame)
        })?;
        insert(&mut locations.by_id, "location", id, frames, field)
    }
}

fn decode<M: Message + Default>(field: &Field) -> Result<M> {
    match field.bytes()? {
        bytes if bytes.len() > MAX_MESSAGE => Err(field.corrupt("a record is over the limit of 1 MiB")),
        bytes => M::decode(bytes).map_err(|_| field.malformed()),
    }
}

/// Adds the entry that `field` defines. `what` names such an entry.
fn insert<T>(table: &mut IdTable<T>, what: &str, id: u64, entry: T, field: &Field) -> Result<()> {
    if id == 0 {
        return Err(field.corrupt(format!("a {what} has no id")));
    }
    if !table.insert(id, entry) {
        let error = field.corrupt(format!("{what} {id} is defined twice"));
        return Err(error.hint("profiles cannot be joined with cat; name each file, and they add up"));
    }
    Ok(())
}

impl Locations {
    pub fn read(
        document: &Document,
        pruning: &Pruning,
        sink: &mut dyn SampleSink,
        expansion: &mut ExpansionLimit,
    ) -> Result<Self> {
        let mut declarer =
            Declarer { sink, expansion, mappings: IdTable::default(), functions: IdTable::default() };
        document.each_definition(|field| match field.number {
            field::MAPPING => declarer.add_mapping(document, field),
            field::FUNCTION => declarer.add_function(document, field, pruning),
            _ => Ok(()),
        })?;
        let mut locations = Self::default();
        document.each_definition(|field| match field.number {
            field::LOCATION => declarer.add_location(field, &mut locations),
            _ => Ok(()),
        })?;
        Ok(locations)
    }

    /// Appends the frames of the location that `field` refers to, leaf first.
    #[inline(always)]
    pub fn push(
        &self,
        id: u64,
        field: &Field,
        stack: &mut Vec<FrameId>,
        expansion: &mut ExpansionLimit,
    ) -> Result<()> {
        let frames = self.by_id.get(id).ok_or_else(|| field.dangling("location", id))?;
        self.frames.push(*frames, stack, expansion)
    }

    /// Cuts a stack, leaf first, at its outermost dropped frame. As in pprof, those at the root stay.
    #[inline]
    pub fn prune(&self, stack: &mut Vec<FrameId>) {
        let is_dropped = |frame: &FrameId| self.dropped.contains(frame);
        if !self.dropped.is_empty()
            && let Some(kept) = stack.iter().rposition(|frame| !is_dropped(frame))
            && let Some(cut) = stack[..kept].iter().rposition(is_dropped)
        {
            stack.drain(..=cut);
        }
    }
}
