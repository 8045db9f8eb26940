//! The text of `pprof -raw`: a header, then sections of samples, locations and mappings.

mod lines;

use super::locations::{InlinedFrames, Location, LocationFrames};
use crate::error::{Error, Result};
use crate::import::support::{ENTRY, ExpansionLimit, IdTable, JoinedRuns, Period};
use crate::import::{Format, Memory, Options};
use crate::io::{self, Input, Lines, Tolerance};
use crate::model::{Columns, Facts, Sample, SampleSink, Style};

pub const FORMAT: Format = Format {
    name: "pprof-raw",
    title: "the text of pprof -raw",
    about: "pprof",
    recorded_by: "`go tool pprof -raw PROFILE > FILE`",
    measures: "its sample types, with its own default",
    provides: Facts::all_of(&[Facts::LABELS, Facts::SOURCE, Facts::MODULE]),
    style: Style::WITH_ADDRESSES,
    memory: Memory::Whole,
    claims,
    read,
    ..Format::TEXT
};

fn claims(head: &[u8]) -> bool {
    const HEADER_LINES: usize = 100;
    let mut lines = io::lines(head).take(HEADER_LINES).map(<[u8]>::trim_ascii_start);
    lines.any(|line| line.starts_with(b"PeriodType:")) && lines.any(|line| line == b"Samples:")
}

struct RawTextReader<'a> {
    sink: &'a mut dyn SampleSink,
    expansion: ExpansionLimit,
    tolerance: Tolerance,
    frames: LocationFrames,
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let text = input.read_whole(FORMAT.title)?;
    let expansion = ExpansionLimit::for_size(FORMAT.title, text.len());
    let mut reader = RawTextReader {
        sink,
        expansion,
        tolerance: options.tolerance(&input),
        frames: LocationFrames::default(),
    };
    if text.contains(&0) {
        // Going through the lines tells of those that zeros have replaced.
        let mut lines = Lines::new(&text[..]);
        while reader.tolerance.next_line(&mut lines)?.is_some() {}
    }
    let mut runs = JoinedRuns::default();
    for [header, samples, locations, mappings] in split_sections(&text)? {
        let columns = columns(header, samples);
        reader.sink.begin(&columns)?;
        runs.add(lines::run(header.lines().map(|(_, line)| line)), reader.sink);
        let modules = reader.modules(mappings)?;
        let locations = reader.locations(locations, &modules)?;
        reader.samples(samples, &columns, &locations)?;
    }
    runs.finish(reader.sink);
    reader.tolerance.finish()
}

impl RawTextReader<'_> {
    fn stray(&mut self, number: u64, line: &[u8]) -> Result<()> {
        self.tolerance.stray(number, line, "not a line of pprof -raw")
    }

    fn modules<'t>(&mut self, mappings: Section<'t>) -> Result<IdTable<&'t [u8]>> {
        let mut modules = IdTable::default();
        for (number, line) in mappings.lines() {
            // These two come before the period in the header of the next profile.
            let is_next_header = line.starts_with(b"Comment:") || line.starts_with(b"Doc:");
            if !is_next_header && !lines::mapping(line).is_some_and(|(id, module)| modules.insert(id, module))
            {
                self.stray(number, line)?;
            }
        }
        Ok(modules)
    }

    fn locations(&mut self, section: Section, modules: &IdTable<&[u8]>) -> Result<IdTable<InlinedFrames>> {
        let mut locations = IdTable::default();
        let mut functions = Vec::new();
        let mut rows = section.lines().peekable();
        while let Some((number, line)) = rows.next() {
            let Some(row) = lines::location(line) else {
                self.stray(number, line)?;
                continue;
            };
            functions.clear();
            functions.extend(lines::function(row.function));
            while let Some((number, line)) = rows.next_if(|(_, line)| lines::location(line).is_none()) {
                match lines::function(line) {
                    Some(function) => functions.push(function),
                    None => self.stray(number, line)?,
                }
            }
            let module = modules.get(row.mapping).copied().unwrap_or_default();
            let location = Location { module, mapping: None, address: row.address };
            self.expansion.spend(ENTRY + 8 * functions.len())?;
            let frames = self.frames.add(functions.len(), |depth| {
                self.expansion.frame(
                    self.sink,
                    location.frame(functions.get(depth).copied(), depth + 1 < functions.len()),
                )
            })?;
            if !locations.insert(row.id, frames) {
                return Err(damaged(format!("location {} is defined twice", row.id)).at_line(number));
            }
        }
        Ok(locations)
    }

    fn samples(
        &mut self,
        section: Section,
        columns: &Columns,
        locations: &IdTable<InlinedFrames>,
    ) -> Result<()> {
        let mut weights = Vec::new();
        let mut stack = Vec::new();
        let mut labels = Vec::new();
        // The first line names the sample types.
        let mut rows = section.lines().skip(1).peekable();
        while let Some((number, line)) = rows.next() {
            let Some(ids) = lines::sample(line, &mut weights) else {
                self.stray(number, line)?;
                continue;
            };
            let at_fault = |why: &str| damaged(why).excerpt(line).at_line(number);
            if weights.len() != columns.count() {
                return Err(at_fault("a sample does not have a value for each sample type"));
            }
            stack.clear();
            for id in ids {
                let frames = id.and_then(|id| locations.get(id));
                let frames = frames.ok_or_else(|| at_fault("a sample has a location that is not listed"))?;
                self.frames.push(*frames, &mut stack, &mut self.expansion)?;
            }
            stack.reverse();
            labels.clear();
            while let Some((_, line)) = rows.next_if(|(_, line)| lines::is_labels(line)) {
                if self.sink.needs().has(Facts::LABELS) {
                    labels.extend(lines::labels(line).filter_map(|label| self.sink.label(label)));
                }
            }
            let sample = Sample { labels: &labels, ..Sample::new(&stack, &weights) };
            self.sink.sample(&sample).map_err(|error| error.at_line(number))?;
        }
        Ok(())
    }
}

fn columns(header: Section, samples: Section) -> Columns {
    let (_, types) = samples.lines().next().unwrap_or_default();
    let mut columns = lines::sample_types(types);
    let mut period = Period::default();
    header.lines().for_each(|(_, line)| lines::read_period(line, &mut period));
    period.apply(&mut columns);
    columns
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::new(format!("the text of pprof -raw is damaged: {why}"))
}

/// Some whole lines of the text.
#[derive(Clone, Copy, Default)]
struct Section<'a> {
    text: &'a [u8],
    first_line: u64,
}

impl<'a> Section<'a> {
    /// The lines that are not empty, with their numbers and without their indents.
    fn lines(self) -> impl Iterator<Item = (u64, &'a [u8])> {
        let numbered = (self.first_line..).zip(io::lines(self.text).map(<[u8]>::trim_ascii_start));
        numbered.filter(|(_, line)| !line.is_empty())
    }
}

/// The header, samples, locations and mappings of one profile. No span has the line that opens it.
type Sections<'a> = [Section<'a>; 4];

/// The line that ends each section. The first three are the titles of the next section, and the fourth is the start
/// of another profile.
const ENDS: [&str; 4] = ["Samples:", "Locations", "Mappings", "PeriodType:"];

/// The profiles that follow each other in a text. Samples refer to locations, and locations to mappings, so the last
/// section is read first.
fn split_sections(text: &[u8]) -> Result<Vec<Sections<'_>>> {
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
            spans.push(Section { text: &text[start..offset], first_line });
            start = if opens_profile { offset } else { end };
            first_line = number + u64::from(!opens_profile);
        }
        offset = end;
    }
    spans.push(Section { text: &text[start..], first_line });
    let (profiles, unfinished) = spans.as_chunks();
    if let Some(last) = unfinished.len().checked_sub(1) {
        let cause = format!("the text of pprof -raw is cut off: it ends before the line `{}`", ENDS[last]);
        return Err(Error::new(cause).at_line(number));
    }
    Ok(profiles.to_vec())
}
