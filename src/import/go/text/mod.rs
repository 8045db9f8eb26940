//! The text that Go's profiles have under `debug=1`.
//!
//! A record is some numbers, `@` and addresses. Lines that open with `#` then name its frames, leaf first.

mod weights;

use bstr::ByteSlice;

use self::weights::{Heading, Numbers};
use super::go_labels;
use crate::error::{Error, Result};
use crate::folded::is_record;
use crate::import::format::{Format, Kind};
use crate::import::options::Options;
use crate::import::support::frame_cache::FrameCache;
use crate::import::support::locations::{Location, STYLE};
use crate::import::support::native;
use crate::import::support::words::first_word;
use crate::io::{Input, Lines, lines};
use crate::model::{Facts, Frame, FrameId, LabelId, Sample, SampleSink, Source};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "go-text",
    title: "a Go profile in text",
    about: "Go's runtime/pprof with `debug=1`",
    recorded_by: "`curl 'HOST/debug/pprof/heap?debug=1' > FILE`",
    measures: "those of the same profile in pprof's format",
    provides: Facts::all_of(&[Facts::LABELS, Facts::SOURCE]),
    style: STYLE,
    kind: Kind::TextLikeFolded,
    claims,
    read,
    ..Format::TEXT
};

const CUT_OFF: &str = "the Go profile is cut off or damaged";

fn claims(head: &[u8]) -> bool {
    // A captured terminal or an HTTP response has some lines before the profile.
    const OPENING_BYTES: usize = 1024;
    let opening = &head[..head.len().min(OPENING_BYTES)];
    let mut lines = lines(opening).map(<[u8]>::trim_ascii_start);
    match lines.find_map(Heading::parse) {
        // This heading reads as folded text, so it takes one of Go's own names or a record to tell.
        Some(Heading::Counts { name, .. }) if name != b"goroutine" && name != b"threadcreate" => {
            lines.next().is_some_and(|line| line.contains_str(" @ 0x") && !is_record(line))
        }
        heading => heading.is_some(),
    }
}

struct Record {
    numbers: Numbers,
    /// Leaf first.
    stack: Vec<FrameId>,
    labels: Vec<LabelId>,
}

struct Reader<'a> {
    sink: &'a mut dyn SampleSink,
    frames: FrameCache,
    heading: Option<Heading>,
    /// The records of the current profile. They are held to its end, since their scale depends on all of them.
    records: Vec<Record>,
    /// The addresses of the last record, as they are printed. The first line that names a frame empties this.
    addresses: Vec<u8>,
    /// Whether any frame has had a line of its own. Programs other than Go print only the addresses.
    has_frame_lines: bool,
    /// Whether the last line opened a record.
    is_in_addresses: bool,
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let frames = FrameCache::new(sink.needs(), |symbol| symbol);
    let mut reader = Reader {
        sink,
        frames,
        heading: None,
        records: Vec::new(),
        addresses: Vec::new(),
        has_frame_lines: false,
        is_in_addresses: false,
    };
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        native::check_blanks(number, line)?;
        let text = line.trim_ascii_start();
        match reader.take(text) {
            Ok(true) => {}
            Ok(false) => match Heading::parse(text) {
                Some(heading) => {
                    reader.check_whole().or_else(|error| tolerance.damage_here(error))?;
                    reader.report()?;
                    reader.heading = Some(heading);
                }
                None => tolerance.stray(number, line, "not a line of a Go profile")?,
            },
            Err(error) => tolerance.damage_here(error.excerpt(line))?,
        }
    }
    tolerance.finish()?;
    reader.check_last_record().and(reader.check_whole()).or_else(|error| tolerance.damage_here(error))?;
    reader.report()
}

impl Reader<'_> {
    /// Takes a record, a comment, a setting or an empty line. False for any other line, such as a heading.
    fn take(&mut self, text: &[u8]) -> Result<bool> {
        let Some(heading) = &mut self.heading else { return Ok(text.is_empty()) };
        self.is_in_addresses = text.first().is_some_and(u8::is_ascii_digit) && text.contains(&b'@');
        if let Some(comment) = text.strip_prefix(b"#") {
            self.take_comment(comment.trim_ascii_start())?;
        } else if self.is_in_addresses {
            let (numbers, addresses) = text.split_once_str("@").unwrap_or_default();
            let numbers = heading.numbers(numbers);
            let numbers =
                numbers.ok_or_else(|| Error::new(format!("{CUT_OFF}: a record has the wrong numbers")))?;
            self.use_addresses();
            addresses.clone_into(&mut self.addresses);
            self.records.push(Record { numbers, stack: Vec::new(), labels: Vec::new() });
        } else {
            return Ok(text.is_empty() || heading.take_setting(text));
        }
        Ok(true)
    }

    /// Takes a frame or the labels of the last record. Other comments are statistics of the heap.
    fn take_comment(&mut self, text: &[u8]) -> Result<()> {
        let Some(record) = self.records.last_mut() else { return Ok(()) };
        if text.starts_with(b"0x") {
            let frame =
                frame(text).ok_or_else(|| Error::new(format!("{CUT_OFF}: the end of a frame is missing")))?;
            record.stack.push(self.frames.id(frame, self.sink));
            self.addresses.clear();
            self.has_frame_lines = true;
        } else if let Some(labels) = text.strip_prefix(b"labels: {") {
            record.labels = go_labels::declare(labels, self.sink);
        }
        Ok(())
    }

    /// Makes the last record's stack of its addresses, if no frame was named.
    fn use_addresses(&mut self) {
        let Some(record) = self.records.last_mut() else { return };
        for address in self.addresses.split_str(" ").filter_map(native::address) {
            let frame = Location { address, ..Location::default() }.frame(None, false);
            record.stack.push(self.frames.id(frame, self.sink));
        }
        self.addresses.clear();
    }

    fn check_last_record(&self) -> Result<()> {
        if self.is_in_addresses && self.has_frame_lines {
            return Err(Error::new(format!("{CUT_OFF}: the frames of its last record are missing")));
        }
        Ok(())
    }

    fn check_whole(&self) -> Result<()> {
        let Some(heading) = &self.heading else { return Ok(()) };
        let shortfall = heading.check_totals(self.records.iter().map(|record| record.numbers));
        shortfall.map_err(|why| Error::new(format!("{CUT_OFF}: {why}")))
    }

    /// Reports the records of the current profile.
    fn report(&mut self) -> Result<()> {
        self.use_addresses();
        let Some(mut heading) = self.heading.take() else { return Ok(()) };
        heading.settle_scale(self.records.iter().map(|record| record.numbers));
        self.sink.begin(&heading.columns())?;
        for Record { numbers, mut stack, labels } in self.records.drain(..) {
            stack.reverse();
            self.sink
                .sample(&Sample { labels: &labels, ..Sample::new(&stack, &heading.weights(numbers)) })?;
        }
        Ok(())
    }
}

/// Reads `0x4a1c84 main.take+0x24 /srv/pool.go:41`, or a bare address.
fn frame(text: &[u8]) -> Option<Frame<'_>> {
    let (address, rest) = first_word(text);
    let address = Some(native::address(address)?).filter(|&address| address != 0);
    if rest.is_empty() {
        return Some(Frame { address, ..Frame::default() });
    }
    let plus = memchr::memchr_iter(b'+', rest).find(|&at| rest[at..].starts_with(b"+0x"))?;
    let (_offset, place) = first_word(&rest[plus..]);
    let (file, line) = native::split_last(place, b':')?;
    let source = Source::new(file, text::number(line, 10)?);
    Some(Frame { address, source: Some(source), ..Frame::named(&rest[..plus]) })
}
