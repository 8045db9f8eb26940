//! XML text from any bytes, and the numbers that go with it.

use std::fmt::{self, Display, Write};

use crate::model::Weight;
use crate::sys::text;

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = write!($out, $($format)*);
    }};
}
pub(crate) use put;

/// `bytes` as the content of an element or of a quoted attribute.
pub fn escaped(bytes: &[u8]) -> String {
    let mut out = String::with_capacity(bytes.len());
    push_escaped(&mut out, &text::printable(bytes));
    out
}

/// Appends text that is printable already.
pub fn push_escaped(out: &mut String, printable: &str) {
    if printable.is_ascii()
        && !printable.bytes().fold(false, |any, byte| any | matches!(byte, b'&' | b'<' | b'>' | b'"'))
    {
        return out.push_str(printable);
    }
    for character in printable.chars() {
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            // Valid UTF-8, but XML has no way to write them.
            '\u{fffe}' => out.push_str(r"\xef\xbf\xbe"),
            '\u{ffff}' => out.push_str(r"\xef\xbf\xbf"),
            _ => out.push(character),
        }
    }
}

/// Writes `value`, which is not negative, to at most `places` decimals.
fn write_trimmed(f: &mut fmt::Formatter, value: f64, places: u32) -> fmt::Result {
    let one = f64::from(10u32.pow(places));
    ((value * one).round() / one).fmt(f)
}

/// A length in pixels.
pub struct Pixels(pub f64);

impl Display for Pixels {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_trimmed(f, self.0, 1)
    }
}

/// A length as a part of the width around it.
pub struct Part(pub f64);

impl Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_trimmed(f, 100.0 * self.0, 3)?;
        f.write_char('%')
    }
}

/// A share for people to read: `12.50%`.
pub struct Percent(pub f64);

impl Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.2}%", 100.0 * self.0)
    }
}

/// An exact weight for people to read: `1,234.5`.
pub struct Grouped(pub Weight);

impl Display for Grouped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let plain = self.0.to_string();
        let whole = plain.find('.').unwrap_or(plain.len());
        let mut written = 0;
        for comma in (1..whole).filter(|at| (whole - at).is_multiple_of(3)) {
            f.write_str(&plain[written..comma])?;
            f.write_char(',')?;
            written = comma;
        }
        f.write_str(&plain[written..])
    }
}
