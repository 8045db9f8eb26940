//! One worker's way from frames and threads to ids, which spells each distinct one only once.

use super::echo::Echo;
use super::frame::{Frame, may_open_with_source};
use super::memo::{Memo, NOT_PLAIN, TEXT_START};
use super::scan::split_line;
use crate::import::Options;
use crate::import::legacy::FrameId;
use crate::import::perf::spelling::Task;
use crate::import::support::batch::StackBatch;
use crate::model::Interner;

pub struct Namer<'a> {
    options: &'a Options,
    libraries: bool,
    marks: bool,
    memo: Memo,
    /// What the memo does not cover: sites and threads, by as much of them as decides their spelling.
    keys: Interner<u8>,
    /// For each key, the ids of its frames, caller first.
    spellings: Vec<std::ops::Range<FrameId>>,
    key: Vec<u8>,
    last_root: Option<Root>,
    /// How many names this worker has sent.
    sent: FrameId,
}

#[derive(Default)]
struct Root {
    comm: Vec<u8>,
    /// The pid and tid, if the frame shows them.
    ids: Option<(Option<i64>, Option<i64>)>,
    frame: FrameId,
}

impl<'a> Namer<'a> {
    pub fn new(options: &'a Options, libraries: bool) -> Self {
        let marks = options.legacy.mark_kernel || options.legacy.mark_jit || options.legacy.mark_inlined;
        let (memo, keys, spellings, key) = Default::default();
        Self { options, libraries, marks, memo, keys, spellings, key, last_root: None, sent: 0 }
    }

    pub fn prepare(&mut self, block: &[u8]) {
        self.memo.prepare(block);
    }

    /// Adds the run of ordinary frame lines that `text` opens with, and returns their number.
    #[inline]
    pub fn push_plain_frames(
        &mut self,
        text: &mut &[u8],
        echo: &mut Echo,
        batch: &mut StackBatch<u32>,
    ) -> u64 {
        let (mut rest, before) = (*text, batch.frames.len());
        while let [b'\t', ..] = rest {
            if rest.get(TEXT_START) == Some(&b'[')
                && let (count @ 1.., len, id) = self.memo.unknown_run(rest)
            {
                batch.frames.extend(std::iter::repeat_n(id, count));
                rest = &rest[count * len..];
                continue;
            }
            let mut len = echo.repeat(rest, &mut batch.frames);
            if len == 0 {
                let Some((line, id)) = self.memo.recognise(rest).or_else(|| self.learn(rest, batch)) else {
                    break;
                };
                if id == NOT_PLAIN || may_open_with_source(&rest[line..]) {
                    break;
                }
                batch.frames.push(id);
                echo.note(rest, line, id);
                len = line;
            }
            rest = &rest[len..];
        }
        *text = rest;
        (batch.frames.len() - before) as u64
    }

    #[inline(never)]
    fn learn(&mut self, text: &[u8], batch: &mut StackBatch<u32>) -> Option<(usize, FrameId)> {
        if let Some(known) = self.memo.recognise_nearby(text) {
            return Some(known);
        }
        let (line, rest) = split_line(text);
        let len = text.len() - rest.len();
        let site = Memo::frame(line)?.site_without_address(self.libraries);
        if self.libraries && site.library.is_empty() && !site.inlined {
            return None;
        }
        let id = self.memo.learn(&text[..len], site.symbol, site.is_unknown(), || {
            let perf = &self.options.legacy;
            let by_address =
                perf.addresses && site.is_unknown() || perf.mark_kernel && site.library.is_empty();
            if by_address || site.has_inline_chain() {
                return NOT_PLAIN;
            }
            site.spell(self.options, |name| _ = batch.new_names.push(name));
            self.sent += 1;
            self.sent - 1
        })?;
        Some((len, id))
    }

    /// Adds any frame.
    pub fn push_frame(&mut self, frame: Frame, batch: &mut StackBatch<u32>) {
        let (options, site) = (self.options, frame.site(self.libraries));
        let key = if site.is_unknown() || self.marks || options.legacy.lines {
            // No symbol holds a line break, so these keys differ from all others.
            self.key.clear();
            self.key.extend([u8::from(site.inlined), u8::from(site.library.is_empty() && site.is_kernel())]);
            let address = if options.legacy.addresses && site.is_unknown() { frame.address } else { b"" };
            for part in
                [site.symbol, site.library, address, if options.legacy.lines { site.source } else { b"" }]
            {
                self.key.extend_from_slice(part);
                self.key.push(b'\n');
            }
            self.keys.intern(&self.key)
        } else {
            self.keys.intern(site.symbol)
        };
        self.push(key, batch, |_, names| site.spell(options, |name| _ = names.push(name)));
    }

    #[inline]
    pub fn push_root(&mut self, task: &Task, batch: &mut StackBatch<u32>) {
        let ids = (self.options.legacy.pid || self.options.legacy.tid).then_some((task.pid, task.tid));
        if let Some(last) = &self.last_root
            && task.comm == Some(&last.comm)
            && ids == last.ids
        {
            return batch.frames.push(last.frame);
        }
        self.key.clear();
        self.key.push(b'\n');
        if task.spell(self.options, &mut self.key) {
            let key = self.keys.intern(&self.key);
            self.push(key, batch, |text, names| _ = names.push(&text[1..]));
            let last = self.last_root.get_or_insert_default();
            task.comm.unwrap_or_default().clone_into(&mut last.comm);
            (last.ids, last.frame) = (ids, self.spellings[key as usize].start);
        }
    }

    /// Adds the frames of a key, leaf first. `spell` runs only the first time that the key is seen.
    #[inline]
    fn push(&mut self, key: u32, batch: &mut StackBatch<u32>, spell: impl FnOnce(&[u8], &mut Interner<u8>)) {
        if key as usize == self.spellings.len() {
            let (first, before) = (self.sent, batch.new_names.len());
            spell(self.keys.get(key), &mut batch.new_names);
            self.sent += (batch.new_names.len() - before) as FrameId;
            self.spellings.push(first..self.sent);
        }
        batch.frames.extend(self.spellings[key as usize].clone().rev());
    }
}
