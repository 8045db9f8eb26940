//! A chunk's stack traces as the sink's frames.

use bstr::ByteSlice;

use super::names;
use super::pools::Pools;
use super::types::{Value, Wanted};
use crate::error::Result;
use crate::folded::TRUNCATED;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::model::{Facts, Frame, FrameId, FrameKind, SampleSink, Source};
use crate::sys::hash::HashMap;

/// Decodes each stack and declares each frame once, when an event first uses it.
pub struct Stacks<'a> {
    pools: &'a Pools<'a>,
    needs: Facts,
    trace_fields: Option<Wanted<2>>,
    frame_fields: Option<Wanted<3>>,
    method_fields: Option<Wanted<3>>,
    class_fields: Option<Wanted<1>>,
    frames: Vec<FrameId>,
    stacks: HashMap<Value, StackSpan>,
    /// The frames that only their method tells apart, as all do unless lines or kinds are needed.
    by_method: HashMap<u64, FrameId>,
    by_fields: HashMap<[Value; 3], FrameId>,
}

/// Where a stack lies in [`Stacks::into_frames`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StackSpan {
    pub start: usize,
    pub end: usize,
}

impl<'a> Stacks<'a> {
    pub fn new(pools: &'a Pools<'a>, needs: Facts) -> Self {
        let types = pools.types;
        Self {
            pools,
            needs,
            trace_fields: types.want("jdk.types.StackTrace", ["truncated", "frames"]),
            frame_fields: types.want("jdk.types.StackFrame", ["method", "lineNumber", "type"]),
            method_fields: types.want("jdk.types.Method", ["type", "name", "descriptor"]),
            class_fields: types.want("java.lang.Class", ["name"]),
            frames: Vec::new(),
            stacks: HashMap::default(),
            by_method: HashMap::default(),
            by_fields: HashMap::default(),
        }
    }

    /// Finds or decodes a stack trace. An event without one gets a single unknown frame.
    pub fn get(
        &mut self,
        trace: Value,
        limit: &mut ExpansionLimit,
        sink: &mut dyn SampleSink,
    ) -> Result<StackSpan> {
        if let Some(&span) = self.stacks.get(&trace) {
            return Ok(span);
        }
        let start = self.frames.len();
        let [truncated, frames] = self.pools.fields(trace, self.trace_fields.as_ref())?;
        self.push_frames(frames, limit, sink)?;
        if truncated.number().is_some_and(|flag| flag != 0) {
            self.frames.push(sink.frame(Frame::named(TRUNCATED)));
        } else if self.frames.len() == start {
            self.frames.push(sink.frame(Frame::default()));
        }
        self.frames[start..].reverse();
        let span = StackSpan { start, end: self.frames.len() };
        self.stacks.insert(trace, span);
        Ok(span)
    }

    /// The frames of all stacks, each root first.
    pub fn into_frames(self) -> Vec<FrameId> {
        self.frames
    }

    fn push_frames(
        &mut self,
        array: Value,
        limit: &mut ExpansionLimit,
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        let Some(wanted) = &self.frame_fields else { return Ok(()) };
        let Some((depth, mut cursor)) = self.pools.array(array, wanted.of)? else { return Ok(()) };
        let types = self.pools.types;
        let ignored_varints =
            types.varints_after_key(wanted).filter(|_| !self.needs.has(Facts::SOURCE | Facts::KIND));
        for _ in 0..depth {
            let mut start = cursor;
            let frame = if let Some(count) = ignored_varints {
                let method = cursor.varint_and_skip(count)?;
                match self.by_method.get(&method) {
                    Some(&frame) => frame,
                    None => {
                        let frame = self.declare(types.read_fields(wanted, &mut start)?, limit, sink)?;
                        *self.by_method.entry(method).or_insert(frame)
                    }
                }
            } else {
                let fields = types.read_fields(wanted, &mut cursor)?;
                match self.by_fields.get(&fields) {
                    Some(&frame) => frame,
                    None => {
                        let frame = self.declare(fields, limit, sink)?;
                        *self.by_fields.entry(fields).or_insert(frame)
                    }
                }
            };
            self.frames.push(frame);
        }
        Ok(())
    }

    #[inline(never)]
    fn declare(
        &self,
        [method, line, frame_type]: [Value; 3],
        limit: &mut ExpansionLimit,
        sink: &mut dyn SampleSink,
    ) -> Result<FrameId> {
        let [class, name, descriptor] = self.pools.fields(method, self.method_fields.as_ref())?;
        let class = self.internal_name(class)?;
        let name = self.pools.text(name)?;
        let descriptor = self.pools.text(descriptor)?;
        let frame_type = self.pools.text(frame_type)?;
        limit.spend(class.len() + name.len() + descriptor.len() + frame_type.len())?;
        let frame =
            Frame { kind: kind(&frame_type), inlined: frame_type == b"Inlined", ..Frame::named(&name) };
        // async-profiler gives native code its library as the class, and a return type that Java cannot have.
        if class.is_empty() || descriptor.ends_with(b")L;") {
            return Ok(sink.frame(Frame { module: &class, ..frame }));
        }
        let class = self.tidied(&class);
        let dotted = names::class_name(class);
        let file = names::source_file(class);
        // A method without lines has -1.
        let line = line.number().filter(|&line| i32::try_from(line).is_ok_and(|line| line > 0));
        Ok(sink.frame(Frame {
            function: &[&dotted[..], b".", &name].concat(),
            source: line.map(|line| Source::new(&file, line)),
            module: &dotted[..dotted.rfind_byte(b'.').unwrap_or(0)],
            ..frame
        }))
    }

    /// The name of a class as Java programs write it; empty for `null`.
    pub fn class_name(&self, class: Value) -> Result<Vec<u8>> {
        Ok(names::class_name(self.tidied(&self.internal_name(class)?)))
    }

    fn internal_name(&self, class: Value) -> Result<Vec<u8>> {
        let [name] = self.pools.fields(class, self.class_fields.as_ref())?;
        self.pools.text(name)
    }

    fn tidied<'name>(&self, class: &'name [u8]) -> &'name [u8] {
        if self.needs.has(Facts::RAW) || class.starts_with(b"[") {
            class
        } else {
            names::without_serial_numbers(class)
        }
    }
}

fn kind(frame_type: &[u8]) -> FrameKind {
    match frame_type {
        b"Interpreted" => FrameKind::Interpreted,
        b"JIT compiled" | b"C1 compiled" | b"Inlined" => FrameKind::Jit,
        b"Native" | b"C++" => FrameKind::Native,
        b"Kernel" => FrameKind::Kernel,
        _ => FrameKind::Unknown,
    }
}
