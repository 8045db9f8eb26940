//! The log's tables of strings, code addresses and traces. Each counts from 1, and 0 means none.

use std::ops::Range;

use crate::error::Result;
use crate::import::support::{ExpansionLimit, Forest, NodeId, bare_function};
use crate::model::{Facts, Frame, FrameId, FrameKind, Interner, SampleSink, Source};
use crate::sys::text;

#[derive(Clone, Default)]
struct CodeAddress {
    /// In `Traces::frames`, innermost first.
    frames: Range<usize>,
    is_operator_new: bool,
}

/// Many traces differ only in addresses, and so have the same stack.
#[derive(Clone, Copy, Default)]
struct Trace {
    whole: NodeId,
    /// As in heaptrack's own reports, an allocation's stack ends at the caller of `operator new`.
    allocating: NodeId,
}

#[derive(Default)]
pub struct Traces {
    keeps_symbols: bool,
    limit: ExpansionLimit,
    strings: Interner<u8>,
    frames: Vec<FrameId>,
    code: Vec<CodeAddress>,
    traces: Vec<Trace>,
    forest: Forest,
    numbers: Vec<u64>,
    /// The stack that was spelled out last, and its frames.
    spelled: (NodeId, Vec<FrameId>),
}

impl Traces {
    pub fn new(title: &'static str, needs: Facts) -> Self {
        let mut strings = Interner::default();
        strings.push(b"");
        Self {
            keeps_symbols: needs.has(Facts::RAW),
            limit: ExpansionLimit::new(title),
            strings,
            code: vec![CodeAddress::default()],
            traces: vec![Trace::default()],
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.strings.len() == 1
    }

    /// Reads ` LENGTH text`, or ` text` unless `is_sized`.
    pub fn add_string(&mut self, text: &[u8], is_sized: bool) {
        self.limit.earn(text.len());
        let skipped = 1 + usize::from(is_sized);
        self.strings.push(text.splitn(skipped + 1, |&byte| byte == b' ').nth(skipped).unwrap_or_default());
    }

    /// Reads ` ADDRESS MODULE`, then ` FUNCTION FILE LINE` for each function there, innermost first. It may stop
    /// after the module or the first function. False if the line is damaged.
    pub fn add_code(&mut self, text: &[u8], sink: &mut dyn SampleSink) -> Result<bool> {
        self.limit.earn(text.len());
        self.numbers.clear();
        for word in text.split(|&byte| byte == b' ').skip(1) {
            let Some(number) = text::number(word, 16) else { return Ok(false) };
            self.numbers.push(number);
        }
        // A line that stops early gets zeros for the rest of its first function.
        if matches!(self.numbers.len(), 2 | 3) {
            self.numbers.resize(5, 0);
        }
        let Some((&[address, module], functions)) = self.numbers.split_first_chunk() else {
            return Ok(false);
        };
        let (functions, []) = functions.as_chunks::<3>() else { return Ok(false) };
        let string =
            |number: u64| (number < self.strings.len() as u64).then(|| self.strings.get(number as u32));
        let start = self.frames.len();
        let mut is_operator_new = false;
        for (place, &[symbol, file, line]) in functions.iter().enumerate() {
            let (Some(symbol), Some(file), Some(module)) = (string(symbol), string(file), string(module))
            else {
                return Ok(false);
            };
            self.limit.spend(symbol.len())?;
            let frame = Frame {
                module,
                address: Some(address),
                source: (!file.is_empty()).then_some(Source::new(file, line)),
                kind: FrameKind::Native,
                inlined: place + 1 < functions.len(),
                ..Frame::named(if self.keeps_symbols { symbol } else { bare_function(symbol) })
            };
            is_operator_new = matches!(frame.function, b"operator new" | b"operator new[]");
            self.frames.push(self.limit.frame(sink, frame)?);
        }
        self.code.push(CodeAddress { frames: start..self.frames.len(), is_operator_new });
        Ok(true)
    }

    /// `None` if the code or the caller is not defined yet.
    #[inline]
    pub fn add_trace(&mut self, code: u64, caller: u64) -> Result<Option<()>> {
        const SHORTEST_LINE: usize = "t 1 0\n".len();
        let code = usize::try_from(code).ok().and_then(|code| self.code.get(code));
        let (Some(code), Some(caller)) = (code, self.find(caller)) else { return Ok(None) };
        // A small log can repeat an address that has many inlined functions.
        self.limit.earn(SHORTEST_LINE);
        self.limit.spend(code.frames.len() * size_of::<[NodeId; 4]>())?;
        let caller = self.traces[caller];
        let frames = self.frames[code.frames.clone()].iter().rev();
        let whole = frames.fold(caller.whole, |parent, &frame| self.forest.child(parent, frame));
        let adds_nothing = code.is_operator_new || code.frames.is_empty();
        self.traces.push(Trace { whole, allocating: if adds_nothing { caller.allocating } else { whole } });
        Ok(Some(()))
    }

    /// The index of a trace, or `None` if the trace is not defined.
    pub fn find(&self, trace: u64) -> Option<usize> {
        usize::try_from(trace).ok().filter(|&trace| trace < self.traces.len())
    }

    /// The stack of an allocation with this trace.
    #[inline]
    pub fn stack_of(&self, trace: usize) -> NodeId {
        self.traces[trace].allocating
    }

    /// The frames of a stack, root first.
    pub fn frames(&mut self, stack: NodeId, sink: &mut dyn SampleSink) -> Result<&[FrameId]> {
        self.limit.use_stack(self.forest.depth(stack))?;
        let (last, frames) = &mut self.spelled;
        if stack == NodeId::EMPTY {
            *frames = vec![sink.frame(Frame::default())];
        } else if stack != *last {
            self.forest.spell(stack, frames);
        }
        *last = stack;
        Ok(frames)
    }
}
