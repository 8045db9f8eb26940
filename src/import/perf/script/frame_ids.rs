//! One worker's way from frame lines to ids, which describes each distinct frame only once.
//!
//! A plain line stands for one frame, whatever its address and whatever lines stand around it. Such lines go
//! through two caches and are seldom parsed. Any other line is parsed and looked up by its parts.

use super::frame_line::{FrameLine, may_open_with_source};
use super::frame_line_cache::{FrameLineCache, Meaning, TEXT_START, address};
use super::record::ScriptBatch;
use crate::import::perf::site::{Site, SiteCache};
use crate::import::support::RepeatedLines;
use crate::io::split_line;
use crate::model::{Facts, FrameId, Id, Interner};

#[derive(Default)]
pub struct FrameIds {
    needs: Facts,
    /// Whether frames in this input have libraries.
    libraries: bool,
    cache: FrameLineCache,
    repeated: RepeatedLines,
    whole_lines: Interner<u8>,
    whole_line_meanings: Vec<Meaning>,
    sites: SiteCache,
    /// How many frames this worker has described.
    frame_count: usize,
}

impl FrameIds {
    pub fn new(needs: Facts, libraries: bool) -> Self {
        Self { needs, libraries, ..Self::default() }
    }

    pub fn start_block(&mut self, block: &[u8]) {
        self.cache.prepare(block);
        self.repeated.clear();
    }

    /// Takes the plain lines that open `rest`, which is the end of `block`, and adds their frames. Returns their
    /// number.
    #[inline]
    pub fn push_plain_lines(&mut self, block: &[u8], rest: &mut &[u8], batch: &mut ScriptBatch) -> u64 {
        let has_addresses = self.needs.has(Facts::ADDRESS);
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
                let known = match self.cache.recognise(text) {
                    None if has_addresses => self.look_up_whole(text, batch),
                    known => known.or_else(|| self.learn(text, batch)),
                };
                let Some((line_len, Some(frame))) = known else { break };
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
    fn learn(&mut self, text: &[u8], batch: &mut ScriptBatch) -> Option<(usize, Meaning)> {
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
        if lacks_its_library(&site, self.libraries) {
            return None;
        }
        let meaning = self.cache.learn(&text[..len], site.symbol, site.is_unknown(), || {
            if site.needs_address(self.needs) || !is_one_frame(&site, self.needs) {
                return None;
            }
            site.frames(self.needs, |frame| batch.describe(frame));
            self.frame_count += 1;
            Some(FrameId::from_index(self.frame_count - 1))
        })?;
        Some((len, meaning))
    }

    /// The same for a sink that needs addresses. Only whole lines can then be alike, so the cache stays empty.
    #[inline(never)]
    fn look_up_whole(&mut self, text: &[u8], batch: &mut ScriptBatch) -> Option<(usize, Meaning)> {
        let (line, rest) = split_line(text);
        let id = self.whole_lines.intern(line);
        if id.index() == self.whole_line_meanings.len() {
            let site = FrameLine::parse(line)
                .filter(|_| address(line).is_some())
                .map(|line| line.site(self.libraries));
            let meaning = site
                .filter(|site| !lacks_its_library(site, self.libraries) && is_one_frame(site, self.needs))
                .map(|site| {
                    site.frames(self.needs, |frame| batch.describe(frame));
                    self.frame_count += 1;
                    FrameId::from_index(self.frame_count - 1)
                });
            self.whole_line_meanings.push(meaning);
        }
        Some((text.len() - rest.len(), self.whole_line_meanings[id.index()]))
    }

    /// Adds the frames of any site, leaf first.
    pub fn push_site(&mut self, site: Site, batch: &mut ScriptBatch) {
        let frames = self.sites.frames(&site, self.needs, |ids| {
            site.frames(self.needs, |frame| {
                batch.describe(frame);
                ids.push(FrameId::from_index(self.frame_count));
                self.frame_count += 1;
            });
        });
        batch.frames.extend_from_slice(frames);
    }
}

/// Such a line may have run into the next sample's header, which only the slow way checks.
fn lacks_its_library(site: &Site, libraries: bool) -> bool {
    libraries && site.library.is_empty() && !site.inlined
}

/// Whether a site stands for one frame, whatever lines stand around it.
fn is_one_frame(site: &Site, needs: Facts) -> bool {
    // Without a library, the address tells the kind, and an inlined frame's module is on a later line.
    let lacks_library = site.library.is_empty() && needs.has(Facts::KIND | Facts::MODULE.when(site.inlined));
    !(lacks_library || site.has_inline_chain() || site.is_cookie())
}
