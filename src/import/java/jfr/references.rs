//! What a chunk's events refer to, as the sink's frames, threads and labels.

use std::rc::Rc;

use bstr::ByteSlice;

use super::cursor::JfrCursor;
use super::pools::Pools;
use super::types::{FieldValue, WantedFields};
use crate::error::Result;
use crate::folded::TRUNCATED;
use crate::import::support::{ExpansionLimit, cached};
use crate::model::{
    Facts, Frame, FrameId, FrameKind, Interner, Label, LabelId, LabelValue, SampleSink, Source, Thread,
    ThreadId,
};
use crate::sys::hash::HashMap;

/// Decodes each stack and declares each frame once, when an event first uses it.
pub struct References<'a> {
    pub pools: &'a Pools<'a>,
    pub sink: &'a mut dyn SampleSink,
    limit: ExpansionLimit,
    needs: Facts,
    needs_only_method: bool,
    pid: Option<i64>,
    thread_fields: Option<WantedFields<4>>,
    trace_fields: Option<WantedFields<2>>,
    frame_fields: Option<Rc<WantedFields<3>>>,
    method_fields: Option<WantedFields<3>>,
    class_fields: Option<WantedFields<1>>,
    object_fields: Option<WantedFields<1>>,
    /// Each is root first.
    pub stacks: Interner<FrameId>,
    by_trace: HashMap<FieldValue, u32>,
    /// Finds most frames without decoding them: by their bytes, or only those of their method if nothing else of
    /// them is needed.
    by_bytes: HashMap<u128, FrameId>,
    by_fields: HashMap<[FieldValue; 3], FrameId>,
    methods: HashMap<FieldValue, Rc<Method>>,
    /// The kind of each type of frame, and whether it is inlined.
    frame_types: HashMap<FieldValue, (FrameKind, bool)>,
    /// The stack that is being decoded, leaf first.
    stack: Vec<FrameId>,
}

struct Method {
    function: Vec<u8>,
    module: Vec<u8>,
    /// Empty for native code.
    file: Vec<u8>,
}

impl<'a> References<'a> {
    pub fn new(
        pools: &'a Pools<'a>,
        pid: Option<i64>,
        limit: ExpansionLimit,
        sink: &'a mut dyn SampleSink,
    ) -> Self {
        let types = pools.types;
        Self {
            pools,
            needs: sink.needs(),
            needs_only_method: !sink.needs().has(Facts::SOURCE | Facts::KIND),
            sink,
            limit,
            pid,
            thread_fields: types
                .want("java.lang.Thread", ["javaName", "osName", "osThreadId", "javaThreadId"]),
            trace_fields: types.want("jdk.types.StackTrace", ["truncated", "frames"]),
            frame_fields: types.want("jdk.types.StackFrame", ["method", "lineNumber", "type"]).map(Rc::new),
            method_fields: types.want("jdk.types.Method", ["type", "name", "descriptor"]),
            class_fields: types.want("java.lang.Class", ["name"]),
            object_fields: types.want("jdk.types.OldObject", ["type"]),
            stacks: Interner::default(),
            by_trace: HashMap::default(),
            by_bytes: HashMap::default(),
            by_fields: HashMap::default(),
            methods: HashMap::default(),
            frame_types: HashMap::default(),
            stack: Vec::new(),
        }
    }

    /// Finds a stack trace in `stacks`, or decodes it. An event without one gets a single unknown frame.
    pub fn stack(&mut self, trace: FieldValue) -> Result<u32> {
        let stack = match self.by_trace.get(&trace) {
            Some(&stack) => stack,
            None => self.decode(trace)?,
        };
        self.limit.use_stack(self.stacks.get(stack).len()).map(|()| stack)
    }

    fn decode(&mut self, trace: FieldValue) -> Result<u32> {
        self.stack.clear();
        let [truncated, frames] = self.pools.fields(trace, self.trace_fields.as_ref())?;
        self.push_frames(frames)?;
        if truncated.number().is_some_and(|flag| flag != 0) {
            self.stack.push(self.sink.frame(Frame::named(TRUNCATED)));
        } else if self.stack.is_empty() {
            self.stack.push(self.sink.frame(Frame::default()));
        }
        self.stack.reverse();
        let stack = self.stacks.push(&self.stack);
        self.by_trace.insert(trace, stack);
        Ok(stack)
    }

    fn push_frames(&mut self, array: FieldValue) -> Result<()> {
        let Some(wanted) = &self.frame_fields.clone() else { return Ok(()) };
        let Some((mut left, mut cursor)) = self.pools.array(array, wanted.of)? else { return Ok(()) };
        let width = self.pools.types.varints_from_key(wanted);
        while left > 0 {
            let mut groups = cursor.varint_groups(width, self.needs_only_method);
            let depth = self.stack.len();
            for (offset, bytes) in groups.by_ref().take(left) {
                let frame = match self.by_bytes.get(&bytes) {
                    Some(&frame) => frame,
                    None => {
                        let frame = self
                            .declare(self.pools.types.read_fields(wanted, &mut cursor.moved_to(offset))?)?;
                        *self.by_bytes.entry(bytes).or_insert(frame)
                    }
                };
                self.stack.push(frame);
            }
            cursor = cursor.moved_to(groups.next_offset());
            if self.stack.len() == depth {
                let frame = self.frame(wanted, &mut cursor)?;
                self.stack.push(frame);
            }
            left -= self.stack.len() - depth;
        }
        Ok(())
    }

    /// Steps over a frame that cannot be found by its bytes, and declares it if it is new.
    #[inline(never)]
    fn frame(&mut self, wanted: &WantedFields<3>, cursor: &mut JfrCursor) -> Result<FrameId> {
        let fields = self.pools.types.read_fields(wanted, cursor)?;
        if let Some(&frame) = self.by_fields.get(&fields) {
            return Ok(frame);
        }
        let frame = self.declare(fields)?;
        Ok(*self.by_fields.entry(fields).or_insert(frame))
    }

    #[inline(never)]
    fn declare(&mut self, [method, line, frame_type]: [FieldValue; 3]) -> Result<FrameId> {
        let described = match self.methods.get(&method) {
            Some(known) => known.clone(),
            None => Rc::new(self.method(method)?),
        };
        if !self.needs_only_method {
            self.methods.entry(method).or_insert_with(|| described.clone());
        }
        let Method { function, module, file } = &*described;
        let (kind, inlined) = cached(&mut self.frame_types, frame_type, || {
            let name = self.pools.text(frame_type)?;
            self.limit.spend(name.len()).map(|()| (kind(&name), name == b"Inlined"))
        })?;
        // A method without lines has -1.
        let line = line.number().filter(|&line| i32::try_from(line).is_ok_and(|line| line > 0));
        let source = line.filter(|_| !file.is_empty()).map(|line| Source::new(file, line));
        self.limit.frame(self.sink, Frame { module, source, kind, inlined, ..Frame::named(function) })
    }

    fn method(&mut self, method: FieldValue) -> Result<Method> {
        let [class, name, descriptor] = self.pools.fields(method, self.method_fields.as_ref())?;
        let class = self.internal_name(class)?;
        let name = self.text(name)?;
        // async-profiler gives native code its library as the class, and a return type that Java cannot have.
        if class.is_empty() || self.text(descriptor)?.ends_with(b")L;") {
            return Ok(Method { function: name, module: class, file: Vec::new() });
        }
        let class = self.tidied(&class);
        let mut module = class_name(class);
        let function = [&module[..], b".", &name].concat();
        module.truncate(module.rfind_byte(b'.').unwrap_or(0));
        Ok(Method { function, module, file: source_file(class) })
    }

    /// The text of a value, which counts against the limit.
    pub fn text(&mut self, value: FieldValue) -> Result<Vec<u8>> {
        let text = self.pools.text(value)?;
        self.limit.spend(text.len()).map(|()| text)
    }

    pub fn thread(&mut self, reference: FieldValue) -> Result<Option<ThreadId>> {
        let [java_name, system_name, system_id, java_id] =
            self.pools.fields(reference, self.thread_fields.as_ref())?;
        let mut name = self.text(java_name)?;
        if name.is_empty() {
            name = self.text(system_name)?;
        }
        // A virtual thread has no id in the system.
        let tid = system_id.number().filter(|&id| id != 0).or(java_id.number()).map(u64::cast_signed);
        let thread = Thread { name: (!name.is_empty()).then_some(&name), pid: self.pid, tid };
        Ok((thread != Thread::default()).then(|| self.sink.thread(thread)))
    }

    /// The label that names a class, or that of an old object, as Java programs write it; none for `null`.
    pub fn class_label(&mut self, class_or_object: FieldValue) -> Result<Option<LabelId>> {
        let [class] = self.pools.fields(class_or_object, self.object_fields.as_ref())?;
        let internal =
            self.internal_name(if class == FieldValue::Absent { class_or_object } else { class })?;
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
