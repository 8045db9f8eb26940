//! The text of `pprof -raw`: a header, then sections of samples, locations and mappings.

mod lines;
mod sections;

use self::sections::{Sections, Span};
use crate::error::{Error, Result};
use crate::import::format::{Format, Memory};
use crate::import::options::Options;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::import::support::id_table::IdTable;
use crate::import::support::locations::{Frames, Location, LocationFrames, Period, STYLE};
use crate::io::{self, Input, Lines, Tolerance};
use crate::model::{Columns, Facts, Sample, SampleSink};

pub const FORMAT: Format = Format {
    name: "pprof-raw",
    title: "the text of pprof -raw",
    about: "pprof",
    recorded_by: "`go tool pprof -raw PROFILE > FILE`",
    measures: "its sample types, with its own default",
    provides: Facts::all_of(&[Facts::LABELS, Facts::SOURCE, Facts::MODULE]),
    style: STYLE,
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

struct Reader<'a> {
    sink: &'a mut dyn SampleSink,
    expansion: ExpansionLimit,
    tolerance: Tolerance,
    frames: LocationFrames,
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let text = input.read_whole(FORMAT.title)?;
    let mut expansion = ExpansionLimit::new(FORMAT.title);
    expansion.earn(text.len());
    let mut reader =
        Reader { sink, expansion, tolerance: options.tolerance(&input), frames: LocationFrames::default() };
    reader.check_for_zeros(&text)?;
    for sections in Sections::split(&text)? {
        let columns = columns(&sections);
        reader.sink.begin(&columns)?;
        let modules = reader.modules(sections.mappings)?;
        let locations = reader.locations(sections.locations, &modules)?;
        reader.samples(sections.samples, &columns, &locations)?;
    }
    reader.tolerance.finish()
}

impl Reader<'_> {
    /// Fails if zeros have replaced part of the text, or warns of that under `--lenient`.
    fn check_for_zeros(&mut self, text: &[u8]) -> Result<()> {
        if memchr::memchr(0, text).is_some() {
            let mut lines = Lines::new(text);
            while self.tolerance.next_line(&mut lines)?.is_some() {}
        }
        Ok(())
    }

    fn stray(&mut self, number: u64, line: &[u8]) -> Result<()> {
        self.tolerance.stray(number, line, "not a line of pprof -raw")
    }

    fn modules<'t>(&mut self, mappings: Span<'t>) -> Result<IdTable<&'t [u8]>> {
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

    fn locations(&mut self, section: Span, modules: &IdTable<&[u8]>) -> Result<IdTable<Frames>> {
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
            let location = Location { module, address: row.address };
            let frames = self.frames.declare(location, &functions, self.sink, &mut self.expansion)?;
            if !locations.insert(row.id, frames) {
                return Err(damaged(format!("location {} is defined twice", row.id)).at_line(number));
            }
        }
        Ok(locations)
    }

    fn samples(&mut self, section: Span, columns: &Columns, locations: &IdTable<Frames>) -> Result<()> {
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

fn columns(sections: &Sections) -> Columns {
    let (_, types) = sections.samples.lines().next().unwrap_or_default();
    let mut columns = lines::sample_types(types);
    let mut period = Period::default();
    sections.header.lines().for_each(|(_, line)| lines::read_period(line, &mut period));
    period.apply(&mut columns);
    columns
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::new(format!("the text of pprof -raw is damaged: {why}"))
}
