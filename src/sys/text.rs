//! Users' bytes made safe to show, and the small phrases that messages share.

use std::borrow::Cow;
use std::fmt::Write;

/// `bytes` as text that cannot drive a terminal: control characters and invalid UTF-8 become `\xNN`.
pub fn printable(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && (is_plain(bytes) || !text.chars().any(is_hazard))
    {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(bytes.len() + 8);
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if is_hazard(character) {
                push_hex_escapes(&mut shown, character.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                shown.push(character);
            }
        }
        push_hex_escapes(&mut shown, chunk.invalid());
    }
    Cow::Owned(shown)
}

/// Whether each byte is a character that shows in one column. With no early exit, the loop is vectorised.
fn is_plain(bytes: &[u8]) -> bool {
    bytes.iter().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'))
}

/// Controls, and the marks that break or reorder a line on screen.
pub fn is_hazard(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn push_hex_escapes(shown: &mut String, bytes: &[u8]) {
    for byte in bytes {
        // Writing to a `String` cannot fail.
        let _ = write!(shown, "\\x{byte:02x}");
    }
}

/// A short, printable piece of a line. It keeps the end, where the weight is.
pub fn excerpt(line: &[u8]) -> String {
    const SIDE: usize = 40;
    if line.len() <= 2 * SIDE + 3 {
        return printable(line).into_owned();
    }
    format!("{}...{}", printable(&line[..SIDE]), printable(&line[line.len() - SIDE..]))
}

/// The bytes of as many characters as fit in `room` columns, where each takes `width` of them.
pub fn bytes_within(
    characters: impl Iterator<Item = char>,
    room: usize,
    width: impl Fn(char) -> usize,
) -> usize {
    let mut used = 0;
    let fitting = characters.take_while(|&character| {
        used += width(character);
        used <= room
    });
    fitting.map(char::len_utf8).sum()
}

/// `1 line`, `2 lines`.
pub fn count(n: u64, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The first five of some names, for a message, and how many more there are. `None` if there are none.
pub fn first_few<'a>(mut names: impl Iterator<Item = &'a [u8]>) -> Option<String> {
    let mut shown = Vec::from_iter(names.by_ref().take(5).map(excerpt));
    shown.extend(Some(names.count()).filter(|&more| more > 0).map(|more| format!("and {more} more")));
    (!shown.is_empty()).then(|| shown.join(", "))
}

/// A name of ASCII letters, digits and `_` that does not open with a digit. Any other character becomes `_`.
pub fn identifier(name: &str) -> String {
    let opening = if name.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" };
    opening.to_owned() + &name.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}

/// A space or a tab.
#[inline]
pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// The runs of bytes between blanks.
pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Whether `bytes` is one or more decimal digits.
pub fn is_digits(bytes: &[u8]) -> bool {
    !bytes.is_empty() && bytes.iter().all(u8::is_ascii_digit)
}

/// Whether `bytes` is one or more hexadecimal digits.
pub fn is_hex(bytes: &[u8]) -> bool {
    !bytes.is_empty() && bytes.iter().all(u8::is_ascii_hexdigit)
}

/// The value of a run of digits in the given radix, if it is one and fits.
#[inline]
pub fn number(digits: &[u8], radix: u32) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0u64, |value, &digit| {
        value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })
}

/// The value of decimal digits, if it fits the type.
pub fn decimal<T: TryFrom<u64>>(digits: &[u8]) -> Option<T> {
    number(digits, 10)?.try_into().ok()
}

/// The value of `seconds.fraction`, if it is that and fits. Places beyond the ninth are dropped.
#[inline]
pub fn nanoseconds(time: &[u8]) -> Option<u64> {
    const PLACES: usize = 9;
    let (seconds, fraction) = time.split_at(time.iter().position(|&byte| byte == b'.')?);
    let fraction = &fraction[1..fraction.len().min(1 + PLACES)];
    let scaled = |digits, zeros: usize| number(digits, 10)?.checked_mul(10u64.pow(zeros as u32));
    scaled(seconds, PLACES)?.checked_add(scaled(fraction, PLACES - fraction.len())?)
}

/// A C string: the bytes before the first NUL, or all of them.
#[cfg(feature = "perf-data")]
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// `a, b, c`; of a long list, the first items and the number of the rest.
pub fn list(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    const SHOWN: usize = 20;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    if let more @ 1.. = items.count() {
        shown.push(format!("{more} more"));
    }
    shown.join(", ")
}
