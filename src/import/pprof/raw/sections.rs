//! Finding the sections of the text. Samples refer to locations, and locations to mappings, so the last section is
//! read first.

use crate::error::{Error, Result};
use crate::io::lines;

/// Some whole lines of the text.
#[derive(Clone, Copy, Default)]
pub struct Span<'a> {
    text: &'a [u8],
    first_line: u64,
}

impl<'a> Span<'a> {
    /// The lines that are not empty, with their numbers and without their indents.
    pub fn lines(self) -> impl Iterator<Item = (u64, &'a [u8])> {
        let numbered = (self.first_line..).zip(lines(self.text).map(<[u8]>::trim_ascii_start));
        numbered.filter(|(_, line)| !line.is_empty())
    }
}

/// One profile. No span has the line that opens it.
pub struct Sections<'a> {
    pub header: Span<'a>,
    pub samples: Span<'a>,
    pub locations: Span<'a>,
    pub mappings: Span<'a>,
}

/// The line that ends each section. The first three are the titles of the next section, and the fourth is the start
/// of another profile.
const ENDS: [&str; 4] = ["Samples:", "Locations", "Mappings", "PeriodType:"];

impl<'a> Sections<'a> {
    /// The profiles that follow each other in a text.
    pub fn split(text: &'a [u8]) -> Result<Vec<Self>> {
        let mut spans = Vec::new();
        let mut start = 0;
        let mut first_line = 1;
        let mut offset = 0;
        let mut number = 0;
        while offset < text.len() {
            let end = memchr::memchr(b'\n', &text[offset..]).map_or(text.len(), |at| offset + at + 1);
            let line = text[offset..end].trim_ascii();
            number += 1;
            let section = spans.len() % ENDS.len();
            let opens_profile = section + 1 == ENDS.len() && line.starts_with(ENDS[section].as_bytes());
            if opens_profile || line == ENDS[section].as_bytes() {
                spans.push(Span { text: &text[start..offset], first_line });
                start = if opens_profile { offset } else { end };
                first_line = number + u64::from(!opens_profile);
            }
            offset = end;
        }
        spans.push(Span { text: &text[start..], first_line });
        let (profiles, unfinished) = spans.as_chunks();
        if let Some(last) = unfinished.len().checked_sub(1) {
            let cause =
                format!("the text of pprof -raw is cut off: it ends before the line `{}`", ENDS[last]);
            return Err(Error::new(cause).at_line(number));
        }
        let sections = |&[header, samples, locations, mappings]: &[Span<'a>; 4]| Self {
            header,
            samples,
            locations,
            mappings,
        };
        Ok(profiles.iter().map(sections).collect())
    }
}
