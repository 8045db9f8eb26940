//! Walks a block of perf's text, and tells the batch's filler of each frame and sample.

use memchr::memchr_iter;

use super::dialect::{Headers, ScriptDialect, clear_frame, is_comment};
use super::frame_line::{self, FrameLine};
use super::header::SampleHeader;
use super::record::ScriptBatch;
use super::trailer;
use super::worker::{BatchFiller, ScriptWorker};
use crate::error::{Error, Result};
use crate::io::workers::Parser;
use crate::io::{LOST_LINE, Tolerance, split_line};

impl Parser for ScriptWorker {
    type Batch = ScriptBatch;

    fn parse(&mut self, block: &[u8], batch: &mut ScriptBatch, tolerance: &mut Tolerance) -> Result<u64> {
        let dialect = self.dialect;
        let (block, cut) = dialect.split_cut(block);
        let mut scanner = Scanner {
            rest: block,
            number: 0,
            dialect: &dialect,
            filler: self.start_block(block, batch),
            tolerance,
            open: None,
            blanks: 0,
            in_record: false,
            interrupted: false,
            recent: [None; RECENT],
            oldest_recent: 0,
            untimed: None,
        };
        while !scanner.rest.is_empty() {
            scanner.read_line()?;
            scanner.offer_frames();
        }
        scanner.close()?;
        scanner.count_empty_samples()?;
        let Some(line) = cut else { return Ok(scanner.number) };
        let number = scanner.number + 1;
        let why = Error::new("the text is cut off in the middle of this line").excerpt(line);
        tolerance.malformed(why.at_line(number).hint("--lenient takes the samples before it"))?;
        Ok(number)
    }
}

struct OpenSample<'a> {
    header: SampleHeader<'a>,
    line: u64,
    /// The source line under a header that holds its own frame.
    source: &'a [u8],
    has_frames: bool,
}

struct Scanner<'a, 's> {
    rest: &'a [u8],
    /// Of the last line read, counted from the start of the block.
    number: u64,
    dialect: &'s ScriptDialect,
    filler: BatchFiller<'a, 's>,
    tolerance: &'s mut Tolerance,
    open: Option<OpenSample<'a>>,
    /// Empty lines since the last frame.
    blanks: u64,
    /// Whether the last line was a `PERF_RECORD_` line, which may go on in indented lines.
    in_record: bool,
    /// Whether a stray line has come since the last header or frame.
    interrupted: bool,
    /// Some headers and their lines. With a fixed period, a thread's next one differs only in the time.
    recent: [Option<(SampleHeader<'a>, &'a [u8])>; RECENT],
    /// The place in `recent` that the next new header takes.
    oldest_recent: usize,
    /// The last header without a time that its own fields gave away, and its line.
    untimed: Option<(SampleHeader<'a>, &'a [u8])>,
}

/// How many headers are remembered.
const RECENT: usize = 4;

impl<'a> Scanner<'a, '_> {
    #[inline]
    fn next_line(&mut self) -> &'a [u8] {
        let line;
        (line, self.rest) = split_line(self.rest);
        self.number += 1;
        line
    }

    #[inline]
    fn read_line(&mut self) -> Result<()> {
        if self.interrupted && self.rest.starts_with(LOST_LINE) {
            // The frames after a hole may be those of any later sample.
            self.close()?;
        }
        let line = self.next_line();
        match line {
            // perf's warnings hold empty lines, and may land in the middle of a sample.
            [] if self.interrupted && self.open.is_some() && self.dialect.headers_stand_out() => Ok(()),
            [] => {
                self.blanks += 1;
                self.in_record = false;
                self.close()
            }
            [b'\t', ..] => match FrameLine::parse(line) {
                Some(frame)
                    if self.dialect.libraries
                        && !frame.has_library()
                        && SampleHeader::timed(line, true).is_some_and(|header| !header.event.is_empty()) =>
                {
                    let why = Error::new("a frame runs into the next sample's header").excerpt(line);
                    Err(why.at_line(self.number).hint("files were joined where one had no final newline"))
                }
                Some(frame) => self.frame(frame, line),
                None if self.in_record || trailer::is_whole_line(line) => Ok(()),
                None => self.chatter(line),
            },
            _ if self.open.is_none()
                && let Some((header, earlier)) = self.untimed
                && earlier == line =>
            {
                self.start(header)
            }
            _ => match self.timed_header(line) {
                Some(header) => self.start(header),
                None => self.read_unmarked(line),
            },
        }
    }

    #[inline]
    fn timed_header(&mut self, line: &'a [u8]) -> Option<SampleHeader<'a>> {
        self.recent.iter().flatten().find_map(|(header, earlier)| header.again(earlier, line)).or_else(|| {
            let header = SampleHeader::timed(line, self.dialect.tids)?;
            self.recent[self.oldest_recent] = Some((header, line));
            self.oldest_recent = (self.oldest_recent + 1) % RECENT;
            Some(header)
        })
    }

    #[inline]
    fn offer_frames(&mut self) {
        if let (Some(sample), [b'\t', ..]) = (&mut self.open, self.rest) {
            let taken = self.filler.take_frames(&mut self.rest);
            sample.has_frames |= taken > 0;
            self.interrupted &= taken == 0;
            self.number += taken;
        }
    }

    /// Reads a line that neither a tab nor a time gives away.
    fn read_unmarked(&mut self, line: &'a [u8]) -> Result<()> {
        let is_untimed = matches!(self.dialect.headers, Headers::Untimed { .. });
        // A thread's name may open like a comment.
        if is_comment(line) && !(is_untimed && self.open.is_none() && self.rest.starts_with(b"\t")) {
            self.filler.comment(line);
            return Ok(());
        }
        if self.interrupted && frame_line::source(line).is_some() {
            // A stray line has parted it from its frame.
            self.interrupted = false;
            return Ok(());
        }
        if line.contains(&0) {
            return self.chatter(line);
        }
        if memchr_iter(b'P', line).any(|at| line[at..].starts_with(b"PERF_RECORD_")) {
            return self.start(SampleHeader { event: b"PERF_RECORD_", ..SampleHeader::default() });
        }
        let dialect = self.dialect;
        if let Some(header) = SampleHeader::untimed_deferred(line, dialect.tids) {
            return self.start(header);
        }
        let header = SampleHeader::untimed(line, dialect.tids);
        let fits = dialect.fits(&header);
        let has_fields = !header.event.is_empty() || dialect.tids && header.rest.is_empty();
        let in_chain = dialect.chains && (self.open.is_some() || dialect.headers == Headers::Empty);
        let is_header = match self.open {
            _ if fits && !dialect.chains => true,
            Some(_) => fits && has_fields,
            None if fits && !header.event.is_empty() && dialect.tids => {
                self.untimed = Some((header, line));
                true
            }
            None if dialect.headers == Headers::Empty || clear_frame(line).is_some() => false,
            None => match split_line(self.rest).0 {
                [] => fits,
                // A sample of its own says nothing of this line, and may lie in the next block.
                next => clear_frame(next).is_some() && !dialect.starts_record(line, next),
            },
        };
        if in_chain && let Some(frame) = clear_frame(line) {
            self.frame(frame, line)?;
        } else if is_header {
            self.start(header)?;
        } else if let Some(frame) = FrameLine::parse(line)
            .filter(|frame| in_chain && (!frame.rest.is_empty() || !self.follows_tab(line)))
        {
            self.frame(frame, line)?;
        } else if self.open.is_some() && trailer::is_whole_line(line) {
            // Registers, branches and instruction bytes take the place of the empty line.
            self.close()?;
        } else if line[0] != b'|' && !(line[0] == b' ' && self.in_record) {
            // Lines that open with a bar are the source code of `-F +srccode`.
            self.chatter(line)?;
        }
        Ok(())
    }

    /// Whether the line could be a lone physical address after a chain, which is padded but has no tab.
    fn follows_tab(&self, line: &[u8]) -> bool {
        line.len() <= 17 && line[0] == b' ' && self.open.as_ref().is_some_and(|sample| sample.has_frames)
    }

    #[inline]
    fn start(&mut self, header: SampleHeader<'a>) -> Result<()> {
        self.close()?;
        self.in_record = header.is_record();
        self.interrupted = false;
        if !self.in_record {
            let line = self.number;
            self.open = Some(OpenSample { header, line, source: self.take_source(), has_frames: false });
        }
        Ok(())
    }

    #[inline]
    fn frame(&mut self, mut frame: FrameLine<'a>, line: &[u8]) -> Result<()> {
        if self.open.is_none() {
            if self.dialect.headers != Headers::Empty {
                return self.tolerance.stray(self.number, line, "a frame outside any sample");
            }
            self.count_empty_samples()?;
        }
        let line = self.number;
        self.open
            .get_or_insert_with(|| OpenSample {
                header: SampleHeader::default(),
                line,
                source: b"",
                has_frames: true,
            })
            .has_frames = true;
        frame.source = self.take_source();
        self.blanks = 0;
        self.interrupted = false;
        self.filler.frame(frame);
        Ok(())
    }

    /// Takes the next line if it is a source line.
    #[inline]
    fn take_source(&mut self) -> &'a [u8] {
        if !frame_line::may_open_with_source(self.rest) {
            return b"";
        }
        let line = split_line(self.rest).0;
        let source = frame_line::source(line).filter(|_| SampleHeader::timed(line, true).is_none());
        source.inspect(|_| _ = self.next_line()).unwrap_or_default()
    }

    #[inline]
    fn close(&mut self) -> Result<()> {
        let Some(sample) = self.open.take() else { return Ok(()) };
        if !sample.has_frames
            && let Some(frame) =
                sample.header.frame().filter(|frame| !self.dialect.chains || frame.has_library())
        {
            self.filler.frame(FrameLine { source: sample.source, ..frame });
        }
        self.filler.record(&sample.header, sample.line)
    }

    /// Without headers, a sample with no frames is just two empty lines more than usual.
    fn count_empty_samples(&mut self) -> Result<()> {
        if self.dialect.headers == Headers::Empty && !self.interrupted {
            for _ in 0..self.blanks.saturating_sub(1) / 2 {
                self.filler.record(&SampleHeader::default(), self.number)?;
            }
        }
        Ok(())
    }

    fn chatter(&mut self, line: &[u8]) -> Result<()> {
        self.interrupted = true;
        self.tolerance.stray(self.number, line, "neither a sample's header nor a frame")
    }
}
