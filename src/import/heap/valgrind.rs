//! How Valgrind's tools describe a place in the code.

use crate::folded::split_closing_group;
use crate::import::support::{bare_function, parse_source_and_column};
use crate::model::{Facts, Frame, FrameKind};
use crate::sys::text;

/// Reads `0x1F: name (file.c:12)`, `0x1F: name (in /lib/libc.so)` or `0x1F: ???`. Anything else is a name.
pub fn parse_frame(label: &[u8], needs: Facts) -> Frame<'_> {
    let address = label.iter().position(|&byte| byte == b':').and_then(|colon| {
        Some((text::number(label[..colon].strip_prefix(b"0x")?, 16)?, label[colon + 1..].trim_ascii_start()))
    });
    let Some((address, rest)) = address else { return Frame::named(label) };
    let mut frame = Frame { address: Some(address), kind: FrameKind::Native, ..Frame::named(rest) };
    if let Some(([function @ .., b' '], place)) = split_closing_group(rest) {
        frame.module = place.strip_prefix(b"in ").unwrap_or_default();
        frame.source = if frame.module.is_empty() { parse_source_and_column(place) } else { None };
        if !frame.module.is_empty() || frame.source.is_some() {
            frame.function = function;
        }
    }
    frame.source = frame.source.filter(|source| source.file != b"???");
    frame.function = match frame.function {
        b"???" => b"",
        symbol if needs.has(Facts::RAW) => symbol,
        symbol => bare_function(symbol),
    };
    frame
}
