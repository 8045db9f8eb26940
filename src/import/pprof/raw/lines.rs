//! What single lines mean. Each comes without its indent.

use bstr::ByteSlice;

use crate::import::pprof::locations::LocationLine;
use crate::import::support::{Period, first_word, parse_address, parse_date, split_last};
use crate::model::{Columns, Label, LabelValue, Run, Weight};
use crate::sys::text::{self, words};

/// Takes what a line of the header says about the period, if anything.
pub fn read_period<'a>(line: &'a [u8], period: &mut Period<'a>) {
    match first_word(line) {
        (b"PeriodType:", kind) => (period.name, period.unit) = first_word(kind),
        (b"Period:", weight) => period.weight = text::number(weight, 10).unwrap_or(0),
        _ => {}
    }
}

/// What the lines of a header say of the run. pprof cuts the duration to four characters, and so drops its unit.
pub fn run<'a>(header: impl Iterator<Item = &'a [u8]>) -> Run {
    let mut run = Run::default();
    for line in header {
        match first_word(line) {
            (b"Time:", date) => run.started = parse_date(date),
            (b"Comment:", comment) => run.read_comment(comment),
            _ => {}
        }
    }
    run
}

/// Reads `samples/count cpu/nanoseconds[dflt]`.
pub fn sample_types(line: &[u8]) -> Columns {
    const DEFAULT: &[u8] = b"[dflt]";
    let mut columns = Columns::from_words(words(line).map(|word| word.strip_suffix(DEFAULT).unwrap_or(word)));
    columns.chosen = words(line).position(|word| word.ends_with(DEFAULT)).unwrap_or(columns.chosen);
    columns
}

/// Reads `3 30000000: 1 2 3` into `weights`, and gives the ids of the locations. `None` among those is no number.
pub fn sample<'a>(
    line: &'a [u8],
    weights: &mut Vec<Weight>,
) -> Option<impl Iterator<Item = Option<u64>> + use<'a>> {
    let colon = memchr::memchr(b':', line)?;
    weights.clear();
    for value in words(&line[..colon]) {
        weights.push(value.to_str().ok()?.parse().ok()?);
    }
    Some(words(&line[colon + 1..]).map(|id| text::number(id, 10)))
}

pub fn is_labels(line: &[u8]) -> bool {
    line.ends_with(b"]") && line.contains_str(":[")
}

/// Reads `key:[some text] bytes:[4096 bytes]`. pprof prints a number as it would a text of digits.
pub fn labels(line: &[u8]) -> impl Iterator<Item = Label<'_>> {
    line[..line.len() - 1].split_str("] ").filter_map(|label| {
        let (key, text) = label.split_once_str(":[")?;
        let (digits, unit) = first_word(text);
        let is_size = unit == b"bytes" || unit.is_empty() && key == b"bytes";
        let size = text::decimal(digits).filter(|_| is_size);
        Some(Label {
            key,
            value: size.map_or(LabelValue::Text(text), |value| LabelValue::Number { value, unit }),
        })
    })
}

pub struct LocationRow<'a> {
    pub id: u64,
    pub address: u64,
    /// 0 for none.
    pub mapping: u64,
    /// The innermost function, for [`function`]. Those that it was inlined into have lines of their own.
    pub function: &'a [u8],
}

/// Reads `1: 0x401068 M=1 [F] FUNCTION`, where all after the address may be missing.
pub fn location(line: &[u8]) -> Option<LocationRow<'_>> {
    let (id, rest) = first_word(line);
    let id = text::number(id.strip_suffix(b":")?, 10)?;
    let (address, rest) = first_word(rest);
    let (mapping, rest) = rest.strip_prefix(b"M=").map_or((&b"0"[..], rest), first_word);
    let function = rest.strip_prefix(b"[F]").unwrap_or(rest).trim_ascii_start();
    Some(LocationRow { id, address: parse_address(address)?, mapping: text::number(mapping, 10)?, function })
}

/// Reads `name file:line:column s=12(system name)`, where the column and the system name may be missing.
pub fn function(text: &[u8]) -> Option<LocationLine<'_>> {
    let follows_number = |&at: &usize| text[..at].last().is_some_and(u8::is_ascii_digit);
    let end = text.find_iter(" s=").find(follows_number)?;
    let (before, last) = split_last(&text[..end], b':')?;
    let with_column = split_last(before, b':').filter(|(_, line)| text::is_digits(line));
    let (named, line) = with_column.unwrap_or((before, last));
    // Both the name and the path may hold blanks, so the start of an absolute path decides if there is one.
    let opens_path = |&at: &usize| matches!(named[at + 1..], [b'/', ..] | [_, b':', b'/' | b'\\', ..]);
    let mut blanks = memchr::memrchr_iter(b' ', named);
    let blank = blanks.clone().find(opens_path).or_else(|| blanks.next());
    let (function, file) = blank.map_or((&b""[..], named), |at| (&named[..at], &named[at + 1..]));
    let column = with_column.and_then(|_| text::decimal(last)).unwrap_or(0);
    Some(LocationLine { function, file, line: text::number(line, 10).unwrap_or(0), column })
}

/// The id and the module in `1: 0x400000/0x500000/0x0 FILE BUILD_ID [FN][FL]`, where the last three may be empty.
pub fn mapping(line: &[u8]) -> Option<(u64, &[u8])> {
    let (id, rest) = first_word(line);
    let (range, rest) = first_word(rest);
    let rest = match split_last(rest, b' ').unwrap_or((b"", rest)) {
        (before, [b'[', b'F' | b'L' | b'I', _, b']', ..]) => before,
        _ => rest,
    };
    let with_build_id = split_last(rest, b' ').filter(|(_, id)| id.iter().all(u8::is_ascii_hexdigit));
    let module = with_build_id.map_or(rest, |(file, _)| file);
    Some((text::number(id.strip_suffix(b":")?, 10)?, module)).filter(|_| range.starts_with(b"0x"))
}
