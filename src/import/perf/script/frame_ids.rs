//! One worker's way from frame lines to ids, which describes each distinct frame only once.
//!
//! A plain line stands for one frame, whatever its address and whatever lines stand around it. Such lines go
//! through two caches and are seldom parsed. Any other line is parsed and looked up by its parts.

use std::ops::Range;

use super::frame_line::{FrameLine, may_open_with_source};
use super::frame_line_cache::{FrameLineCache, Meaning, TEXT_START};
use super::record::Batch;
use crate::import::perf::site::Site;
use crate::import::support::repeated_lines::RepeatedLines;
use crate::io::split_line;
use crate::model::{Facts, FrameId, FrameKind, Id, Interner};

pub struct FrameIds {
    needs: Facts,
    /// Whether frames in this input have libraries.
    libraries: bool,
    cache: FrameLineCache,
    repeated: RepeatedLines,
    /// Sites, by those of their parts that are needed.
    keys: Interner<u8>,
    /// By key, the indexes of its frames, caller first.
    frames_of_key: Vec<Range<usize>>,
    key: Vec<u8>,
    /// How many frames this worker has described.
    frame_count: usize,
}

impl FrameIds {
    pub fn new(needs: Facts, libraries: bool) -> Self {
        Self {
            needs,
            libraries,
            cache: FrameLineCache::default(),
            repeated: RepeatedLines::default(),
            keys: Interner::default(),
            frames_of_key: Vec::new(),
            key: Vec::new(),
            frame_count: 0,
        }
    }

    pub fn start_block(&mut self, block: &[u8]) {
        self.cache.prepare(block);
        self.repeated.clear();
    }

    /// Takes the plain lines that open `rest`, which is the end of `block`, and adds their frames. Returns their
    /// number.
    #[inline]
    pub fn push_plain_lines(&mut self, block: &[u8], rest: &mut &[u8], batch: &mut Batch) -> u64 {
        if self.needs.has(Facts::ADDRESS) {
            return 0;
        }
        let before = batch.frames.len();
        let mut text = *rest;
        while let [b'\t', ..] = text {
            if text.get(TEXT_START) == Some(&b'[')
                && let Some(run) = self.cache.unknown_run(text)
            {
                batch.frames.extend(std::iter::repeat_n(run.frame, run.lines));
                text = &text[run.len..];
                continue;
            }
            let Some(&end_of_address) = text.get(..TEXT_START - 1).and_then(<[u8]>::last_chunk) else {
                break;
            };
            // The byte after a copied line is the same too, which rules out a source line.
            let mut len =
                self.repeated.copy(u64::from_le_bytes(end_of_address), block, text, &mut batch.frames);
            if len == 0 {
                let known = self.cache.recognise(text).or_else(|| self.learn(text, batch));
                let Some((line_len, Meaning::Frame(frame))) = known else { break };
                if may_open_with_source(&text[line_len..]) {
                    break;
                }
                batch.frames.push(frame);
                self.repeated.note(text, line_len, frame);
                len = line_len;
            }
            text = &text[len..];
        }
        *rest = text;
        (batch.frames.len() - before) as u64
    }

    /// The length and meaning of the line that opens `text`, if the cache can hold it.
    #[inline(never)]
    fn learn(&mut self, text: &[u8], batch: &mut Batch) -> Option<(usize, Meaning)> {
        if let Some(known) = self.cache.recognise_nearby(text) {
            return Some(known);
        }
        let (line, rest) = split_line(text);
        let len = text.len() - rest.len();
        if let Some(meaning) = self.cache.look_up(&text[..len]) {
            return Some((len, meaning));
        }
        // The cache checks the address.
        let after_address = line.get(TEXT_START..)?.trim_ascii_start();
        let site = FrameLine { address: b"", rest: after_address, source: b"" }.site(self.libraries);
        if self.libraries && site.library.is_empty() && !site.inlined {
            return None;
        }
        let meaning = self.cache.learn(&text[..len], site.symbol, site.is_unknown(), || {
            if !is_plain(&site, self.needs) {
                return Meaning::NotPlain;
            }
            site.frames(self.needs, |frame| batch.describe(frame));
            self.frame_count += 1;
            Meaning::Frame(FrameId::from_index(self.frame_count - 1))
        })?;
        Some((len, meaning))
    }

    /// Adds the frames of any site, leaf first.
    pub fn push_site(&mut self, site: Site, batch: &mut Batch) {
        let key = self.key_of(&site).index();
        if key == self.frames_of_key.len() {
            let first = self.frame_count;
            site.frames(self.needs, |frame| {
                batch.describe(frame);
                self.frame_count += 1;
            });
            self.frames_of_key.push(first..self.frame_count);
        }
        batch.frames.extend(self.frames_of_key[key].clone().rev().map(FrameId::from_index));
    }

    /// A number that two sites share if they differ in nothing that is needed.
    fn key_of(&mut self, site: &Site) -> u32 {
        let beyond_symbol = Facts::FUNCTION | Facts::SOURCE | Facts::MODULE | Facts::KIND | Facts::ADDRESS;
        if !site.is_unknown() && !self.needs.has(beyond_symbol) {
            return self.keys.intern(site.symbol);
        }
        // No symbol holds a line break, so these keys differ from those above.
        self.key.clear();
        for part in [site.symbol, site.library, if self.needs.has(Facts::SOURCE) { site.source } else { b"" }]
        {
            self.key.extend_from_slice(part);
            self.key.push(b'\n');
        }
        self.key.push(site.inlined.into());
        self.key.push((site.library.is_empty() && site.kind() == FrameKind::Kernel).into());
        if let Some(address) = site.address.filter(|_| needs_address(site, self.needs)) {
            self.key.extend(address.to_le_bytes());
        }
        self.keys.intern(&self.key)
    }
}

fn needs_address(site: &Site, needs: Facts) -> bool {
    needs.has(Facts::ADDRESS | Facts::UNNAMED_ADDRESS.when(site.is_unknown()))
}

fn is_plain(site: &Site, needs: Facts) -> bool {
    // Without a library, the address tells the kind, and an inlined frame's module is on a later line.
    let lacks_library = site.library.is_empty() && needs.has(Facts::KIND | Facts::MODULE.when(site.inlined));
    !(needs_address(site, needs) || lacks_library || site.has_inline_chain() || site.is_cookie())
}
