//! callgrind and cachegrind, which hold a call graph and not stacks.

mod builder;
mod functions;
mod part;

use bstr::ByteSlice;

use self::builder::GraphBuilder;
use self::part::{CostEvent, Creator, Part, Positions, number};
use super::support::{ENTRY, ExpansionLimit, JoinedRuns, call_graph};
use super::{Format, Kind, Memory, Options};
use crate::error::{Error, Result};
use crate::folded::is_record;
use crate::io::{Input, Lines, Tolerance, lines};
use crate::model::{Columns, Facts, Run, SampleSink};
use crate::sys::hash::HashMap;
use crate::sys::text::{self, words};

pub const FORMAT: Format = Format {
    name: "callgrind",
    title: "a callgrind profile",
    about: "valgrind's callgrind and cachegrind, Xdebug, yappi",
    recorded_by: "`valgrind --tool=callgrind --separate-callers=100 PROGRAM`",
    measures: "its events, with the first as the default",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::MODULE]),
    memory: Memory::Whole,
    kind: Kind::TextLikeFolded,
    claims,
    read,
    ..Format::TEXT
};

const ESTIMATED: &str = "the file has calls but no whole stacks, so the paths are estimated; self costs are \
    exact (valgrind's --separate-callers=100 records stacks)";

fn claims(head: &[u8]) -> bool {
    // Every folded file is asked too, and should not be read far.
    const HEADER_LINES: usize = 200;
    let mut lines = lines(head).map(<[u8]>::trim_ascii_start).filter(|line| !line.is_empty());
    let first = lines.clone().next().unwrap_or_default();
    if first == b"# callgrind format" || first.starts_with(b"desc: I1 cache:") {
        return true;
    }
    let is_events = |line: &[u8]| line.starts_with(b"events:") && !is_record(line);
    let is_telling = |line: &[u8]| {
        ["fn=", "fl=", "cmd:", "creator:", "positions:"].iter().any(|key| line.starts_with(key.as_bytes()))
    };
    lines.clone().take(HEADER_LINES).any(is_events) && lines.any(is_telling)
}

#[derive(Default)]
struct CallgrindParser {
    tolerance: Tolerance,
    builder: GraphBuilder,
    /// Whether each source line is a site of its own.
    splits_lines: bool,
    /// The events of the first part, which are the sink's columns.
    events: Vec<CostEvent>,
    /// For each name, the index of the first of `events` that has it.
    columns: HashMap<Vec<u8>, usize>,
    part: Part,
    runs: JoinedRuns,
    /// The source line of the last cost line, which the next may be relative to.
    line: i128,
    /// Whether the next cost line is that of a call.
    in_call: bool,
    costs: Vec<i128>,
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    // Splitting functions by source line changes the estimated paths. A sink that asks for addresses and order stores
    // the samples to be folded later. It gets no split, so that its paths equal those of folding this file directly.
    let stores_samples = sink.needs().has(Facts::ADDRESS) && sink.needs().has(Facts::ORDER);
    let splits_lines = sink.needs().has(Facts::SOURCE) && !stores_samples;
    let mut parser =
        CallgrindParser { splits_lines, tolerance: options.tolerance(&input), ..Default::default() };
    parser.builder.expansion = ExpansionLimit::new(FORMAT.title);
    let mut lines = Lines::new(&mut input);
    while let Some((number, line)) = parser.tolerance.next_line(&mut lines)? {
        parser.builder.expansion.earn(line.len() + 1);
        if !parser.read(line.trim_ascii_start(), sink).map_err(|error| error.excerpt(line).at_line(number))? {
            parser.tolerance.stray(number, line, "not a line of a callgrind profile")?;
        }
    }
    parser.tolerance.finish()?;
    parser.end_part().map_err(|error| error.at_line(parser.tolerance.line()))?;
    parser.runs.finish(sink);
    let (graph, mut expansion) = parser.builder.finish();
    call_graph::report_stacks(&graph, &input, ESTIMATED, sink, &mut expansion)
}

impl CallgrindParser {
    /// False if the line is no part of the profile.
    fn read(&mut self, line: &[u8], sink: &mut dyn SampleSink) -> Result<bool> {
        match line.first() {
            None | Some(b'#') => return Ok(true),
            Some(b'0'..=b'9' | b'+' | b'-' | b'*') => return self.cost_line(line, sink),
            _ => {}
        }
        let (key, rest) = line.split_at(line.iter().take_while(|byte| byte.is_ascii_lowercase()).count());
        match rest {
            [b':', value @ ..] => self.header_line(key, value.trim_ascii_start(), sink),
            [b'=', value @ ..] => self.body_line(key, value.trim_ascii_start()),
            _ => Ok(false),
        }
    }

    fn body_line(&mut self, key: &[u8], value: &[u8]) -> Result<bool> {
        if self.in_call && matches!(key, b"fn" | b"cfn" | b"calls") {
            return Err(Error::new(
                "the callgrind profile is damaged: the call before this line has no cost",
            ));
        }
        match key {
            b"calls" => {
                self.in_call = true;
                self.part.is_beyond_cachegrind = true;
            }
            // The last two come from `--dump-bbs`.
            b"jump" | b"jcnd" | b"bb" | b"ln" => {}
            _ => return self.builder.take_name(key, value),
        }
        Ok(true)
    }

    fn cost_line(&mut self, line: &[u8], sink: &mut dyn SampleSink) -> Result<bool> {
        let Some(source_line) = self.read_numbers(line) else {
            // valgrind's own messages open with `--PID--`, and a log's with a date or a time.
            let is_chatter = words(line).next().is_some_and(|word| word != b"*" && number(word).is_none());
            if line.contains_str("\u{a0}") && line.iter().all(|byte| !byte.is_ascii_alphabetic()) {
                return Err(Error::new("a callgrind cost line has no-break spaces in place of blanks"));
            }
            if is_chatter {
                return Ok(false);
            }
            let positions = text::count(self.part.positions.count as u64, "position");
            let events = text::count(self.part.events.len() as u64, "whole number");
            let cause = format!(
                "the callgrind profile is cut off or damaged: a cost line has {positions}, then up to {events}"
            );
            return self
                .tolerance
                .malformed(Error::new(cause).excerpt(line).at_line(self.tolerance.line()))
                .map(|()| true);
        };
        if self.events.is_empty() {
            return Err(Error::new("the callgrind profile is damaged: a cost line comes before `events:`"));
        }
        self.line = source_line;
        self.part.has_body = true;
        let is_call = std::mem::take(&mut self.in_call);
        let is_wanted = self.splits_lines && self.part.positions.line.is_some();
        let site =
            self.builder.site(is_call, is_wanted.then(|| source_line.try_into().unwrap_or(0)), sink)?;
        for (event, &cost) in self.part.events.iter_mut().zip(&self.costs) {
            event.sum += if is_call { 0 } else { cost };
            if let Some(kept) = event.kept {
                self.builder.charge(site, kept, cost)?;
            }
        }
        Ok(true)
    }

    /// Reads a cost line into `costs`, and gives its source line. `None` if the line is malformed.
    fn read_numbers(&mut self, line: &[u8]) -> Option<i128> {
        let mut words = words(line);
        let mut source_line = self.line;
        for at in 0..self.part.positions.count {
            let word = words.next()?;
            let value = if word == b"*" { 0 } else { number(word)? };
            if Some(at) == self.part.positions.line {
                source_line = value + if word[0].is_ascii_digit() { 0 } else { self.line };
            }
        }
        self.costs.clear();
        for word in words.by_ref().take(self.part.events.len()) {
            self.costs.push(number(word)?);
        }
        words.next().is_none().then_some(source_line)
    }

    fn header_line(&mut self, key: &[u8], value: &[u8], sink: &mut dyn SampleSink) -> Result<bool> {
        let is_cachegrinds = matches!(key, b"cmd" | b"desc" | b"events" | b"summary");
        let opens_part = match key {
            b"events" => !self.part.events.is_empty(),
            b"version" | b"creator" | b"pid" | b"cmd" | b"part" | b"thread" | b"desc" | b"positions" => {
                self.part.has_body || self.part.totals.is_some() && matches!(key, b"version" | b"part")
            }
            b"event" | b"summary" | b"totals" => false,
            // A header may have keys of its writer's own.
            _ => return Ok(!self.part.has_body && !key.is_empty()),
        };
        if opens_part {
            self.end_part()?;
        }
        let mut numbers = || {
            self.builder.expansion.spend(size_of::<i128>() * words(value).count())?;
            let numbers: Option<Vec<_>> = words(value).map(number).collect();
            numbers
                .ok_or_else(|| Error::new("the callgrind profile is damaged: a total is not a whole number"))
        };
        let part = &mut self.part;
        part.is_beyond_cachegrind |= !is_cachegrinds;
        match key {
            b"creator" => self.builder.functions.creator = Creator::named(value),
            b"version" if !matches!(value, [] | [b'0' | b'1'] | [b'0' | b'1', b'.', ..]) => {
                return Err(Error::new("only version 1 of the callgrind format is known"));
            }
            b"cmd" | b"desc" => {
                part.has_description = true;
                if key == b"cmd" {
                    self.runs.add(Run::of_command(value), sink);
                }
            }
            b"positions" => {
                let line = words(value).position(|word| word == b"line");
                part.positions = Positions { count: words(value).count(), line };
            }
            b"events" => self.declare_events(value, sink)?,
            b"summary" => {
                part.summary = Some(numbers()?);
                part.summary_follows_body = part.has_body;
            }
            b"totals" => part.totals = Some(numbers()?),
            _ => {}
        }
        Ok(true)
    }

    /// Takes the names of a part's events.
    fn declare_events(&mut self, names: &[u8], sink: &mut dyn SampleSink) -> Result<()> {
        // cachegrind lists a function again under each file that is inlined into it.
        self.builder.tells_files =
            sink.needs().has(Facts::FILE) && !self.part.is_cachegrind(self.builder.functions.creator);
        if self.events.is_empty() && !names.is_empty() {
            self.declare_columns(names, sink)?;
        }
        for (at, name) in words(names).enumerate() {
            self.builder.expansion.spend(size_of::<CostEvent>())?;
            let in_place = self.events.get(at).filter(|event| event.name == name);
            let event =
                in_place.or_else(|| Some(&self.events[*self.columns.get(name)?])).ok_or_else(|| {
                    Error::new("this part of the callgrind profile has an event that the first part lacks")
                })?;
            self.part.events.push(event.clone());
        }
        Ok(())
    }

    fn declare_columns(&mut self, names: &[u8], sink: &mut dyn SampleSink) -> Result<()> {
        // A column's name is copied several times over.
        self.builder.expansion.spend(8 * ENTRY * words(names).count())?;
        let columns = Columns::named(words(names).map(|name| (name, ""))).first_chosen();
        sink.begin(&columns)?;
        for (name, kept) in words(names).zip(self.builder.begin(columns.count(), sink)) {
            self.columns.entry(name.to_vec()).or_insert(self.events.len());
            self.events.push(CostEvent { name: name.to_vec(), kept, sum: 0 });
        }
        Ok(())
    }

    fn end_part(&mut self) -> Result<()> {
        let part = std::mem::take(&mut self.part);
        self.part.positions = part.positions;
        if std::mem::take(&mut self.in_call) {
            return self
                .tolerance
                .damage(Error::new("the callgrind profile is cut off: its last call has no cost"));
        }
        if let Some(shortfall) = part.shortfall() {
            self.tolerance.note(shortfall);
        }
        part.check(self.builder.functions.creator).or_else(|error| self.tolerance.damage(error))
    }
}
