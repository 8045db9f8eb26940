//! The text that Go's profiles have under `debug=1`.
//!
//! A record is some numbers, `@` and addresses. Lines that open with `#` then name its frames, leaf first.

use bstr::ByteSlice;

use super::go_labels;
use crate::error::{Error, Result};
use crate::folded::{is_record, split_number};
use crate::import::support::{Memo, Period, check_blanks, first_word, parse_address, unsample};
use crate::import::{Format, Kind, Options};
use crate::io::{Input, Lines, lines};
use crate::model::{Columns, Facts, Frame, FrameId, LabelId, Sample, SampleSink, Source, Style, Weight};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "go-text",
    title: "a Go profile in text",
    about: "Go's runtime/pprof with `debug=1`",
    recorded_by: "`curl 'HOST/debug/pprof/heap?debug=1' > FILE`",
    measures: "those of the same profile in pprof's format",
    provides: Facts::all_of(&[Facts::LABELS, Facts::SOURCE]),
    style: Style::WITH_ADDRESSES,
    kind: Kind::TextLikeFolded,
    claims,
    read,
    ..Format::TEXT
};

fn cut_off(why: &str) -> Error {
    Error::new(format!("the Go profile is cut off or damaged: {why}"))
}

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

struct GoRecord {
    numbers: Numbers,
    /// Leaf first.
    stack: Vec<FrameId>,
    labels: Vec<LabelId>,
}

#[derive(Default)]
struct GoTextReader {
    frames: Memo<Option<FrameId>>,
    heading: Option<Heading>,
    /// The records of the current profile. They are held to its end, since their scale depends on all of them.
    records: Vec<GoRecord>,
    /// The addresses of the last record, as they are printed. The first line that names a frame empties this.
    addresses: Vec<u8>,
    /// Whether any frame has had a line of its own. Programs other than Go print only the addresses.
    has_frame_lines: bool,
    /// Whether the last line opened a record.
    is_in_addresses: bool,
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut reader = GoTextReader::default();
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        check_blanks(number, line)?;
        let text = line.trim_ascii_start();
        match reader.take(text, sink) {
            Ok(true) => {}
            Ok(false) => match Heading::parse(text) {
                Some(heading) => {
                    reader.check_totals().or_else(|why| tolerance.damage_here(cut_off(&why)))?;
                    reader.report(sink)?;
                    reader.heading = Some(heading);
                }
                None => tolerance.stray(number, line, "not a line of a Go profile")?,
            },
            Err(error) => tolerance.damage_here(error.excerpt(line))?,
        }
    }
    tolerance.finish()?;
    let lacks_frames = reader.is_in_addresses && reader.has_frame_lines;
    let flaw = if lacks_frames {
        Err("the frames of its last record are missing".into())
    } else {
        reader.check_totals()
    };
    flaw.or_else(|why| tolerance.damage_here(cut_off(&why)))?;
    reader.report(sink)
}

impl GoTextReader {
    /// Takes a record, a comment, a setting or an empty line. False for any other line, such as a heading.
    fn take(&mut self, text: &[u8], sink: &mut dyn SampleSink) -> Result<bool> {
        let Some(heading) = &mut self.heading else { return Ok(text.is_empty()) };
        self.is_in_addresses = text.first().is_some_and(u8::is_ascii_digit) && text.contains(&b'@');
        if let Some(comment) = text.strip_prefix(b"#") {
            self.take_comment(comment.trim_ascii_start(), sink)?;
        } else if self.is_in_addresses {
            let (numbers, addresses) = text.split_once_str("@").unwrap_or_default();
            let numbers = heading.numbers(numbers);
            let numbers = numbers.ok_or_else(|| cut_off("a record has the wrong numbers"))?;
            self.use_addresses(sink);
            addresses.clone_into(&mut self.addresses);
            self.records.push(GoRecord { numbers, stack: Vec::new(), labels: Vec::new() });
        } else {
            return Ok(text.is_empty() || heading.take_setting(text));
        }
        Ok(true)
    }

    /// Takes a frame or the labels of the last record. Other comments are statistics of the heap.
    fn take_comment(&mut self, text: &[u8], sink: &mut dyn SampleSink) -> Result<()> {
        let Some(record) = self.records.last_mut() else { return Ok(()) };
        if text.starts_with(b"0x") {
            let frame = self.frames.get(text, || frame(text).map(|frame| sink.frame(frame)));
            record.stack.push(frame.ok_or_else(|| cut_off("the end of a frame is missing"))?);
            self.addresses.clear();
            self.has_frame_lines = true;
        } else if let Some(labels) = text.strip_prefix(b"labels: {") {
            record.labels = go_labels::declare(labels, sink);
        }
        Ok(())
    }

    /// Makes the last record's stack of its addresses, if no frame was named.
    fn use_addresses(&mut self, sink: &mut dyn SampleSink) {
        let Some(record) = self.records.last_mut() else { return };
        for word in text::words(&self.addresses) {
            record.stack.extend(self.frames.get(word, || frame(word).map(|frame| sink.frame(frame))));
        }
        self.addresses.clear();
    }

    fn check_totals(&self) -> Result<(), String> {
        self.heading
            .as_ref()
            .map_or(Ok(()), |heading| heading.check_totals(self.records.iter().map(|record| record.numbers)))
    }

    /// Reports the records of the current profile.
    fn report(&mut self, sink: &mut dyn SampleSink) -> Result<()> {
        self.use_addresses(sink);
        let Some(mut heading) = self.heading.take() else { return Ok(()) };
        heading.settle_scale(self.records.iter().map(|record| record.numbers));
        sink.begin(&heading.columns())?;
        for GoRecord { numbers, mut stack, labels } in self.records.drain(..) {
            stack.reverse();
            sink.sample(&Sample { labels: &labels, ..Sample::new(&stack, &heading.weights(numbers)) })?;
        }
        Ok(())
    }
}

/// Reads `0x4a1c84 main.take+0x24 /srv/pool.go:41`, or a bare address.
fn frame(text: &[u8]) -> Option<Frame<'_>> {
    let (address, rest) = first_word(text);
    let address = Some(parse_address(address)?).filter(|&address| address != 0);
    if rest.is_empty() {
        return Some(Frame { address, ..Frame::default() });
    }
    let plus = memchr::memchr_iter(b'+', rest).find(|&at| rest[at..].starts_with(b"+0x"))?;
    let (_offset, place) = first_word(&rest[plus..]);
    let (file, line) = split_number(place)?;
    Some(Frame { address, source: Some(Source::new(file, line)), ..Frame::named(&rest[..plus]) })
}

/// What stands before a record's `@`, in that order and filled up with zeros.
type Numbers = [u64; 4];

enum Heading {
    /// `goroutine profile: total 17`. A record has a count.
    Counts { name: Vec<u8>, total: u64 },
    /// `heap profile: 1: 64 [2: 128] @ heap/1048576`. A record has the objects and bytes in use, then those
    /// allocated, as they were sampled: once in `rate` bytes.
    Heap { totals: Numbers, rate: u64 },
    /// `--- mutex:` or `--- contention:`. A record has cycles and a count, which are to be multiplied by `period`.
    Contention { cycles_per_second: Option<u64>, period: u64 },
}

impl Heading {
    fn parse(line: &[u8]) -> Option<Self> {
        if matches!(line, b"--- mutex:" | b"--- contention:") {
            return Some(Self::Contention { cycles_per_second: None, period: 1 });
        }
        // Every folded file is asked too, and most of its lines end here.
        let (name, rest) = line.split_at(memchr::memchr(b' ', line)?);
        let rest = rest.strip_prefix(b" profile: ")?;
        if let Some(total) = rest.strip_prefix(b"total ") {
            return Some(Self::Counts { name: name.to_vec(), total: text::number(total, 10)? });
        }
        let (totals, twice_the_rate) = rest.split_once_str("@ heap/").filter(|_| name == b"heap")?;
        Some(Self::Heap { totals: numbers(totals, 4)?, rate: text::number(twice_the_rate, 10)? / 2 })
    }

    /// Takes a line `key=value` under the heading. False if it is none.
    fn take_setting(&mut self, line: &[u8]) -> bool {
        let Self::Contention { cycles_per_second, period } = self else { return false };
        let value = |key: &[u8]| text::number(line.strip_prefix(key)?, 10);
        if let Some(speed) = value(b"cycles/second=") {
            *cycles_per_second = Some(speed).filter(|&speed| speed > 0);
        } else if let Some(stated) = value(b"sampling period=") {
            *period = stated.max(1);
        } else {
            return false;
        }
        true
    }

    /// Reads what stands before a record's `@`.
    fn numbers(&self, text: &[u8]) -> Option<Numbers> {
        match self {
            Self::Counts { .. } => numbers(text, 1),
            Self::Heap { .. } => numbers(text, 4),
            Self::Contention { .. } => numbers(text, 2),
        }
    }

    /// Says how the records differ from the totals in the heading, if they do.
    fn check_totals(&self, records: impl Iterator<Item = Numbers> + Clone) -> Result<(), String> {
        let totals = match self {
            Self::Counts { total, .. } => std::slice::from_ref(total),
            Self::Heap { totals, .. } => totals,
            Self::Contention { .. } => &[],
        };
        for (at, &total) in totals.iter().enumerate() {
            let sum: u128 = records.clone().map(|numbers| u128::from(numbers[at])).sum();
            if sum != u128::from(total) {
                return Err(format!("its records add up to {sum}, but its first line says {total}"));
            }
        }
        Ok(())
    }

    /// Newer versions of Go multiply contentions by the period before they print them, and older ones do not. The
    /// text names no version, so they count as multiplied if every one is a multiple of the period.
    fn settle_scale(&mut self, mut records: impl Iterator<Item = Numbers>) {
        if let Self::Contention { period, .. } = self
            && records.all(|[_cycles, count, ..]| count.is_multiple_of(*period))
        {
            *period = 1;
        }
    }

    fn columns(&self) -> Columns {
        match self {
            Self::Counts { name, .. } => Columns::named([(name, "count")]),
            Self::Heap { rate, .. } => {
                let mut columns = Columns::from_words([
                    "alloc_objects/count",
                    "alloc_space/bytes",
                    "inuse_objects/count",
                    "inuse_space/bytes",
                ]);
                Period { name: b"space", unit: b"bytes", weight: *rate }.apply(&mut columns);
                columns
            }
            Self::Contention { cycles_per_second, .. } => {
                let delay = if cycles_per_second.is_some() { "delay/nanoseconds" } else { "delay/cycles" };
                Columns::from_words(["contentions/count", delay])
            }
        }
    }

    /// One for each of [`Heading::columns`], rounded down as pprof does.
    fn weights(&self, numbers: Numbers) -> Vec<Weight> {
        let weights = match *self {
            Self::Counts { .. } => vec![numbers[0]],
            Self::Heap { rate, .. } => {
                let [live_objects, live_bytes, objects, bytes] = numbers;
                [unsample(objects, bytes, rate), unsample(live_objects, live_bytes, rate)].concat()
            }
            Self::Contention { cycles_per_second, period } => {
                let [cycles, count, ..] = numbers;
                let gigahertz = cycles_per_second.map_or(1.0, |speed| speed as f64 / 1e9);
                vec![count.saturating_mul(period), (cycles as f64 * period as f64 / gigahertz) as u64]
            }
        };
        weights.into_iter().map(Weight::from).collect()
    }
}

/// Exactly `count` numbers, among blanks, colons and brackets.
fn numbers(text: &[u8], count: usize) -> Option<Numbers> {
    let mut words = text.split(|byte| b" \t:[]".contains(byte)).filter(|word| !word.is_empty());
    let mut numbers = Numbers::default();
    for number in &mut numbers[..count] {
        *number = text::number(words.next()?, 10)?;
    }
    words.next().is_none().then_some(numbers)
}
