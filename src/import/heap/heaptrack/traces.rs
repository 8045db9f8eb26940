//! The log's tables of strings, code addresses and traces. Each counts from 1, and 0 means none.

use std::ops::Range;

use crate::error::Result;
use crate::import::support::{ExpansionLimit, bare_function};
use crate::io::{MAX_LINE, too_long};
use crate::model::{Facts, Frame, FrameId, FrameKind, Interner, SampleSink, Source};
use crate::sys::text;

#[derive(Clone, Default)]
struct CodeAddress {
    /// In `Traces::frames`, innermost first.
    frames: Range<usize>,
    is_operator_new: bool,
}

#[derive(Clone, Copy, Default)]
struct TraceLink {
    code: usize,
    caller: usize,
}

#[derive(Default)]
pub struct Traces {
    keeps_symbols: bool,
    limit: ExpansionLimit,
    strings: Interner<u8>,
    frames: Vec<FrameId>,
    code: Vec<CodeAddress>,
    traces: Vec<TraceLink>,
    numbers: Vec<u64>,
    stack: Vec<FrameId>,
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
            traces: vec![TraceLink::default()],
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
    pub fn add_trace(&mut self, code: u64, caller: u64) -> Option<()> {
        let code = usize::try_from(code).ok().filter(|&code| code < self.code.len())?;
        self.traces.push(TraceLink { code, caller: self.find(caller)? });
        Some(())
    }

    /// The index of a trace, or `None` if the trace is not defined.
    pub fn find(&self, trace: u64) -> Option<usize> {
        usize::try_from(trace).ok().filter(|&trace| trace < self.traces.len())
    }

    /// The frames of a trace, root first. As in heaptrack's own reports, it ends at the caller of `operator new`.
    pub fn stack(&mut self, mut trace: usize, sink: &mut dyn SampleSink) -> Result<&[FrameId]> {
        self.stack.clear();
        let mut steps = 0;
        while trace != 0 {
            let code = &self.code[self.traces[trace].code];
            steps += code.frames.len().max(1);
            // A small log can repeat an address that has many inlined functions.
            if steps > MAX_LINE {
                return Err(too_long("stack"));
            }
            if !(code.is_operator_new && self.stack.is_empty()) {
                self.stack.extend_from_slice(&self.frames[code.frames.clone()]);
            }
            trace = self.traces[trace].caller;
        }
        self.limit.use_stack(steps)?;
        if self.stack.is_empty() {
            self.stack.push(sink.frame(Frame::default()));
        }
        self.stack.reverse();
        Ok(&self.stack)
    }
}
