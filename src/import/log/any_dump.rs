//! The dialect of a source in a log: it waits until some format's dump starts, and then hands the lines to that.

use std::collections::VecDeque;

use crate::error::Result;
use crate::import::support::{Dump, DumpDialect, LogContents};

/// How many lines, from one that may open a dump, are shown to its format before it is given up.
const EVIDENCE_LINES: usize = 6;

/// How many lines are held until the first dump. What stands before its first thread may tell the process.
const HELD_LINES: usize = 16;

pub struct AnyDump {
    contents: &'static LogContents,
    /// The latest dump's place in [`LogContents::dumps`], and its dialect.
    current: Option<(usize, Box<dyn DumpDialect>)>,
    /// The lines that no dialect has been given yet.
    held: VecDeque<HeldLine>,
}

struct HeldLine {
    number: u64,
    text: Vec<u8>,
    /// The place in [`LogContents::dumps`] of the dump that it may open.
    opens: Option<usize>,
}

impl AnyDump {
    pub fn new(contents: &'static LogContents) -> Self {
        Self { contents, current: None, held: VecDeque::new() }
    }

    /// For each recent line that may open a dump: its place in `held`, and the dump's in [`LogContents::dumps`].
    fn candidates(&self) -> impl Iterator<Item = (usize, usize)> {
        let recent = self.held.iter().enumerate().skip(self.held.len().saturating_sub(EVIDENCE_LINES));
        recent.filter_map(|(at, line)| Some((at, line.opens?)))
    }

    fn is_claimed(&self, start: usize, kind: usize) -> bool {
        let text = bstr::join("\n", self.held.range(start..).map(|line| &line.text));
        (self.contents.dumps[kind].claims)(&text)
    }

    /// Passes on the `count` oldest lines.
    fn release(&mut self, count: usize, dump: &mut Dump) -> Result<()> {
        self.held.drain(..count).try_for_each(|HeldLine { number, text, .. }| match &mut self.current {
            Some((_, dialect)) => dump.line(dialect.as_mut(), number, &text),
            None if text.is_empty() => Ok(()),
            None => dump.tolerance.stray(number, &text, "not a line of a dump"),
        })
    }
}

impl DumpDialect for AnyDump {
    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let opens = self
            .contents
            .dump_opened_by(line)
            .filter(|&kind| self.current.as_ref().is_none_or(|(current, _)| kind != *current));
        if let (None, Some((_, dialect)), true) = (opens, &mut self.current, self.held.is_empty()) {
            return dump.line(dialect.as_mut(), number, line);
        }
        self.held.push_back(HeldLine { number, text: line.to_vec(), opens });
        let claimed = self.candidates().find(|&(start, kind)| self.is_claimed(start, kind));
        if let Some((start, kind)) = claimed {
            if self.current.is_some() {
                self.release(start, dump)?;
            }
            if let Some((_, mut earlier)) =
                self.current.replace((kind, (self.contents.dumps[kind].dialect)()))
            {
                earlier.end_stack(dump)?;
                dump.pid = None;
            }
            return self.release(self.held.len(), dump);
        }
        let settled = match self.current {
            Some(_) => self.candidates().next().map_or(self.held.len(), |(start, _)| start),
            None => self.held.len().saturating_sub(HELD_LINES),
        };
        self.release(settled, dump)
    }

    fn end_stack(&mut self, dump: &mut Dump) -> Result<()> {
        self.release(self.held.len(), dump)?;
        self.current.as_mut().map_or(Ok(()), |(_, dialect)| dialect.end_stack(dump))
    }
}
