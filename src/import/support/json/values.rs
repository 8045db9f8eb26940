//! From JSON's numbers and strings to exact decimals and frames.

use bstr::ByteSlice;

use crate::error::Result;
use crate::folded::{self, ANONYMOUS};
use crate::import::support::native;
use crate::model::{Facts, Frame, FrameId, SampleSink, Source, Weight};
use crate::wire::json::Reader;

/// Reads numbers without a detour through `f64`.
pub trait ReadDecimals {
    fn weight(&mut self) -> Result<Weight>;

    /// A weight that cannot be negative.
    fn count(&mut self) -> Result<Weight>;
}

impl ReadDecimals for Reader<'_> {
    #[inline]
    fn weight(&mut self) -> Result<Weight> {
        self.number("a number", Weight::parse)
    }

    #[inline]
    fn count(&mut self) -> Result<Weight> {
        self.number("a number that is not negative", |word| {
            Weight::parse(word).filter(|_| !word.starts_with(b"-"))
        })
    }
}

/// Declares the frame that folded text spells as `name`.
pub fn verbatim_frame(sink: &mut dyn SampleSink, name: &[u8]) -> FrameId {
    if sink.needs().has(Facts::FUNCTION | Facts::SOURCE | Facts::KIND) {
        sink.frame(folded::parse_frame(name))
    } else {
        sink.frame(Frame { spelling: Some(name), ..Frame::default() })
    }
}

/// Declares the frame of a function, which is anonymous if its name is empty. Unless there is both a file and a
/// line, counted from 1, the name itself may tell them.
pub fn located_frame(sink: &mut dyn SampleSink, function: &[u8], file: &[u8], line: Option<i64>) -> FrameId {
    let function = Some(function.trim_ascii()).filter(|name| !name.is_empty()).unwrap_or(ANONYMOUS);
    match line.filter(|&line| line > 0 && !file.is_empty()) {
        Some(line) => sink
            .frame(Frame { source: Some(Source::new(file, line.unsigned_abs())), ..Frame::named(function) }),
        None => verbatim_frame(sink, &folded::fit_name(function)),
    }
}

/// Splits `function (url:line:column)`, as JavaScript engines write it. The blank and the column may be missing.
pub fn split_script_location(location: &[u8]) -> Option<(&[u8], Source<'_>)> {
    let inside = location.strip_suffix(b")")?;
    let (function, place) = inside.split_once_str(" (").or_else(|| inside.split_once_str("("))?;
    Some((if function.is_empty() { ANONYMOUS } else { function }, native::source_and_column(place)?))
}
