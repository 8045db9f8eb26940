//! What a chunk's events refer to, as the sink's frames, threads and labels.

use std::rc::Rc;

use bstr::ByteSlice;

use super::pools::Pools;
use super::types::{FieldValue, WantedFields};
use crate::error::Result;
use crate::folded::TRUNCATED;
use crate::import::support::ExpansionLimit;
use crate::model::{
    Facts, Frame, FrameId, FrameKind, Label, LabelId, LabelValue, SampleSink, Source, Thread, ThreadId,
};
use crate::sys::hash::HashMap;

/// Decodes each stack and declares each frame once, when an event first uses it.
pub struct References<'a> {
    pub pools: &'a Pools<'a>,
    pub sink: &'a mut dyn SampleSink,
    limit: ExpansionLimit,
    needs: Facts,
    thread_fields: Option<WantedFields<4>>,
    trace_fields: Option<WantedFields<2>>,
    frame_fields: Option<Rc<WantedFields<3>>>,
    method_fields: Option<WantedFields<3>>,
    class_fields: Option<WantedFields<1>>,
    /// The frames of all stacks, each root first.
    pub frames: Vec<FrameId>,
    stacks: HashMap<FieldValue, StackSpan>,
    /// The frames that only their method tells apart, as all do unless lines or kinds are needed.
    by_method: HashMap<u64, FrameId>,
    by_fields: HashMap<[FieldValue; 3], FrameId>,
}

/// Where a stack lies in [`References::frames`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct StackSpan {
    pub start: usize,
    pub end: usize,
}

impl<'a> References<'a> {
    pub fn new(pools: &'a Pools<'a>, limit: ExpansionLimit, sink: &'a mut dyn SampleSink) -> Self {
        let types = pools.types;
        Self {
            pools,
            needs: sink.needs(),
            sink,
            limit,
            thread_fields: types
                .want("java.lang.Thread", ["javaName", "osName", "osThreadId", "javaThreadId"]),
            trace_fields: types.want("jdk.types.StackTrace", ["truncated", "frames"]),
            frame_fields: types.want("jdk.types.StackFrame", ["method", "lineNumber", "type"]).map(Rc::new),
            method_fields: types.want("jdk.types.Method", ["type", "name", "descriptor"]),
            class_fields: types.want("java.lang.Class", ["name"]),
            frames: Vec::new(),
            stacks: HashMap::default(),
            by_method: HashMap::default(),
            by_fields: HashMap::default(),
        }
    }

    /// Finds or decodes a stack trace. An event without one gets a single unknown frame.
    pub fn get(&mut self, trace: FieldValue) -> Result<StackSpan> {
        let span = match self.stacks.get(&trace) {
            Some(&span) => span,
            None => self.decode(trace)?,
        };
        self.limit.use_stack(span.end - span.start).map(|()| span)
    }

    fn decode(&mut self, trace: FieldValue) -> Result<StackSpan> {
        let start = self.frames.len();
        let [truncated, frames] = self.pools.fields(trace, self.trace_fields.as_ref())?;
        self.push_frames(frames)?;
        if truncated.number().is_some_and(|flag| flag != 0) {
            self.frames.push(self.sink.frame(Frame::named(TRUNCATED)));
        } else if self.frames.len() == start {
            self.frames.push(self.sink.frame(Frame::default()));
        }
        self.frames[start..].reverse();
        let span = StackSpan { start, end: self.frames.len() };
        self.stacks.insert(trace, span);
        Ok(span)
    }

    fn push_frames(&mut self, array: FieldValue) -> Result<()> {
        let Some(wanted) = &self.frame_fields.clone() else { return Ok(()) };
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
                        let frame = self.declare(types.read_fields(wanted, &mut start)?)?;
                        *self.by_method.entry(method).or_insert(frame)
                    }
                }
            } else {
                let fields = types.read_fields(wanted, &mut cursor)?;
                match self.by_fields.get(&fields) {
                    Some(&frame) => frame,
                    None => {
                        let frame = self.declare(fields)?;
                        *self.by_fields.entry(fields).or_insert(frame)
                    }
                }
            };
            self.frames.push(frame);
        }
        Ok(())
    }

    #[inline(never)]
    fn declare(&mut self, [method, line, frame_type]: [FieldValue; 3]) -> Result<FrameId> {
        let [class, name, descriptor] = self.pools.fields(method, self.method_fields.as_ref())?;
        let class = self.internal_name(class)?;
        let name = self.text(name)?;
        let descriptor = self.text(descriptor)?;
        let frame_type = self.text(frame_type)?;
        let frame =
            Frame { kind: kind(&frame_type), inlined: frame_type == b"Inlined", ..Frame::named(&name) };
        // async-profiler gives native code its library as the class, and a return type that Java cannot have.
        if class.is_empty() || descriptor.ends_with(b")L;") {
            return Ok(self.sink.frame(Frame { module: &class, ..frame }));
        }
        let class = self.tidied(&class);
        let dotted = class_name(class);
        let file = source_file(class);
        // A method without lines has -1.
        let line = line.number().filter(|&line| i32::try_from(line).is_ok_and(|line| line > 0));
        Ok(self.sink.frame(Frame {
            function: &[&dotted[..], b".", &name].concat(),
            source: line.map(|line| Source::new(&file, line)),
            module: &dotted[..dotted.rfind_byte(b'.').unwrap_or(0)],
            ..frame
        }))
    }

    /// The text of a value, which counts against the limit.
    pub fn text(&mut self, value: FieldValue) -> Result<Vec<u8>> {
        let text = self.pools.text(value)?;
        self.limit.spend(text.len()).map(|()| text)
    }

    pub fn thread(&mut self, reference: FieldValue, pid: Option<i64>) -> Result<Option<ThreadId>> {
        let [java_name, system_name, system_id, java_id] =
            self.pools.fields(reference, self.thread_fields.as_ref())?;
        let mut name = self.text(java_name)?;
        if name.is_empty() {
            name = self.text(system_name)?;
        }
        // A virtual thread has no id in the system.
        let tid = system_id.number().filter(|&id| id != 0).or(java_id.number()).map(u64::cast_signed);
        let thread = Thread { name: (!name.is_empty()).then_some(&name), pid, tid };
        Ok((thread != Thread::default()).then(|| self.sink.thread(thread)))
    }

    /// The label that names a class as Java programs write it; none for `null`.
    pub fn class_label(&mut self, class: FieldValue) -> Result<Option<LabelId>> {
        let internal = self.internal_name(class)?;
        let name = class_name(self.tidied(&internal));
        let label = Label { key: b"class", value: LabelValue::Text(&name) };
        Ok(if name.is_empty() { None } else { self.sink.label(label) })
    }

    fn internal_name(&mut self, class: FieldValue) -> Result<Vec<u8>> {
        let [name] = self.pools.fields(class, self.class_fields.as_ref())?;
        self.text(name)
    }

    fn tidied<'name>(&self, class: &'name [u8]) -> &'name [u8] {
        if self.needs.has(Facts::RAW) || class.starts_with(b"[") {
            class
        } else {
            without_serial_numbers(class)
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

/// `java/util/Map$Entry` as `java.util.Map$Entry`, and `[[I` as `int[][]`.
fn class_name(internal: &[u8]) -> Vec<u8> {
    let dimensions = internal.iter().take_while(|&&byte| byte == b'[').count();
    let element: &[u8] = match &internal[dimensions..] {
        plain if dimensions == 0 => plain,
        b"Z" => b"boolean",
        b"B" => b"byte",
        b"C" => b"char",
        b"S" => b"short",
        b"I" => b"int",
        b"J" => b"long",
        b"F" => b"float",
        b"D" => b"double",
        [b'L', class @ .., b';'] | class => class,
    };
    let dotted = element.iter().map(|&byte| if byte == b'/' { b'.' } else { byte });
    dotted.chain(b"[]".repeat(dimensions)).collect()
}

/// A class without the numbers that the JVM gives to those it makes up, which differ in every run:
/// `Shop$$Lambda$12+0x0000000800c03000/1234` is `Shop$$Lambda`.
fn without_serial_numbers(class: &[u8]) -> &[u8] {
    const LAMBDA: &[u8] = b"$$Lambda";
    let starts_number = |pair: &[u8]| b"+/.".contains(&pair[0]) && pair[1].is_ascii_digit();
    let class = &class[..class.windows(2).position(starts_number).unwrap_or(class.len())];
    let uncounted = class.trim_end_with(|character| character.is_ascii_digit()).strip_suffix(b"$");
    uncounted.filter(|name| name.ends_with(LAMBDA)).unwrap_or(class)
}

/// The file that `javac` would compile a class from. A recording has lines, but no files.
fn source_file(internal: &[u8]) -> Vec<u8> {
    let simple_name = internal.rfind_byte(b'/').map_or(0, |slash| slash + 1);
    let nested = (simple_name + 1..internal.len()).find(|&at| internal[at] == b'$');
    [&internal[..nested.unwrap_or(internal.len())], b".java"].concat()
}
