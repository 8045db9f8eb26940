//! Reading the lines of a file.

use bstr::ByteSlice;

use super::builder::Builder;
use super::graph::Graph;
use super::part::{Creator, Event, Part, Positions, number, words};
use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::legacy::Sink;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::io::{Input, Lines, Report, Skipped};
use crate::model::{Columns, Origin};
use crate::sys::text;

/// valgrind has about twenty.
const MAX_EVENTS: usize = 256;

struct Parser<'a, 's> {
    options: &'a Options,
    file: String,
    report: Report,
    builder: Builder<'a, 's>,
    creator: Creator,
    /// Those of the first part, which are the columns.
    events: Vec<Vec<u8>>,
    part: Part,
    /// The source line of the last cost line, which the next may be relative to.
    line: i128,
    /// Whether the next cost line is that of a call.
    in_call: bool,
    costs: Vec<i128>,
}

pub fn parse(
    input: Input,
    options: &Options,
    sink: &mut Sink,
    expansion: &mut ExpansionLimit,
) -> Result<Graph> {
    let mut parser = Parser {
        options,
        file: input.name().to_owned(),
        report: input.report().clone(),
        builder: Builder::new(sink, expansion),
        creator: Creator::default(),
        events: Vec::new(),
        part: Part::default(),
        line: 0,
        in_call: false,
        costs: Vec::new(),
    };
    let (mut lines, mut skipped, mut last) = (Lines::new(input), Skipped::default(), 1);
    while let Some((number, line)) = lines.next_line()? {
        last = number;
        parser.builder.expansion.earn(line.len() + 1);
        if !parser.read(line.trim_ascii_start()).map_err(|error| error.excerpt(line).at_line(number))? {
            skipped.chatter(options.strict, number, line, "not a line of a callgrind profile")?;
        }
    }
    skipped.show(&parser.file, &parser.report);
    parser.end_part().map_err(|error| error.at_line(last))?;
    Ok(parser.builder.finish(parser.events.len()))
}

impl Parser<'_, '_> {
    /// False if the line is no part of the profile.
    fn read(&mut self, line: &[u8]) -> Result<bool> {
        match line.first() {
            None | Some(b'#') => return Ok(true),
            Some(b'0'..=b'9' | b'+' | b'-' | b'*') => return self.cost_line(line),
            _ => {}
        }
        let (key, rest) = line.split_at(line.iter().take_while(|byte| byte.is_ascii_lowercase()).count());
        match rest {
            [b':', value @ ..] => self.header_line(key, value.trim_ascii_start()),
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
            b"calls" => (self.in_call, self.part.is_beyond_cachegrind) = (true, true),
            // The last two come from `--dump-bbs`.
            b"jump" | b"jcnd" | b"bb" | b"ln" => {}
            _ => return self.builder.name(key, value, self.creator.may_be_valgrind()),
        }
        Ok(true)
    }

    fn cost_line(&mut self, line: &[u8]) -> Result<bool> {
        let Some(source_line) = self.read_numbers(line) else {
            // valgrind's own messages open with `--PID--`, and a log's with a date or a time.
            let is_chatter = words(line).next().is_some_and(|word| word != b"*" && number(word).is_none());
            if line.contains_str("\u{a0}") && line.iter().all(|byte| !byte.is_ascii_alphabetic()) {
                return Err(Error::new("a callgrind cost line has no-break spaces in place of blanks"));
            }
            if is_chatter || self.options.lenient {
                return Ok(false);
            }
            let (positions, events) = (self.part.positions.count as u64, self.part.events.len() as u64);
            let (positions, events) =
                (text::count(positions, "position"), text::count(events, "whole number"));
            return Err(Error::new(format!(
                "the callgrind profile is cut off or damaged: a cost line has {positions}, then up to {events}"
            )));
        };
        if self.events.is_empty() {
            return Err(Error::new("the callgrind profile is damaged: a cost line comes before `events:`"));
        }
        (self.line, self.part.has_body) = (source_line, true);
        let is_call = std::mem::take(&mut self.in_call);
        let is_wanted = self.options.legacy.lines && self.part.positions.line.is_some();
        let site = self.builder.site(is_call, is_wanted.then(|| source_line.try_into().unwrap_or(0)))?;
        for (event, &cost) in self.part.events.iter_mut().zip(&self.costs) {
            event.sum += if is_call { 0 } else { cost };
            let Some(kept) = event.kept else { continue };
            let cost = u64::try_from(cost).map_err(|_| {
                Error::new(format!("the callgrind event {} has a negative cost", text::excerpt(&event.name)))
                    .hint("compare two profiles with stack-diff, or pick another event with --sample-index")
            })?;
            self.builder.charge(site, kept, cost)?;
        }
        Ok(true)
    }

    /// Fills `costs`, and gives the source line.
    fn read_numbers(&mut self, line: &[u8]) -> Option<i128> {
        let (mut words, mut source_line) = (words(line), self.line);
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

    fn header_line(&mut self, key: &[u8], value: &[u8]) -> Result<bool> {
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
        let numbers = || {
            let numbers: Option<Vec<_>> = words(value).take(MAX_EVENTS).map(number).collect();
            numbers
                .ok_or_else(|| Error::new("the callgrind profile is damaged: a total is not a whole number"))
        };
        let part = &mut self.part;
        part.is_beyond_cachegrind |= !is_cachegrinds;
        match key {
            b"creator" => self.creator = Creator::named(value),
            b"version" if !matches!(value, [] | [b'0' | b'1'] | [b'0' | b'1', b'.', ..]) => {
                return Err(Error::new("only version 1 of the callgrind format is known"));
            }
            b"cmd" | b"desc" => part.has_description = true,
            b"positions" => {
                let line = words(value).position(|word| word == b"line");
                part.positions = Positions { count: words(value).count(), line };
            }
            b"events" => self.declare(value)?,
            b"summary" => (part.summary, part.summary_follows_body) = (Some(numbers()?), part.has_body),
            b"totals" => part.totals = Some(numbers()?),
            _ => {}
        }
        Ok(true)
    }

    fn declare(&mut self, names: &[u8]) -> Result<()> {
        if words(names).nth(MAX_EVENTS).is_some() {
            return Err(Error::new(format!(
                "the callgrind profile has more than the limit of {MAX_EVENTS} events"
            )));
        }
        if self.events.is_empty() && !names.is_empty() {
            self.events = words(names).map(<[u8]>::to_vec).collect();
            let mut columns = Columns::named(self.events.iter().map(|name| (name, "")));
            columns.chosen = 0;
            self.builder.sink.begin(&columns, Origin::Profiler)?;
            self.builder.begin();
        }
        for (at, name) in words(names).enumerate() {
            let is_named = |column: &usize| self.events.get(*column).is_some_and(|known| known == name);
            let column = [at].into_iter().chain(0..self.events.len()).find(is_named).ok_or_else(|| {
                Error::new("this part of the callgrind profile has an event that the first part lacks")
            })?;
            let kept = self.builder.sink.kept_columns().iter().position(|&kept| kept == column);
            self.part.events.push(Event { name: name.to_vec(), kept, sum: 0 });
        }
        Ok(())
    }

    fn end_part(&mut self) -> Result<()> {
        let part = std::mem::take(&mut self.part);
        self.part.positions = part.positions;
        let checked = match std::mem::take(&mut self.in_call) {
            true => Err(Error::new("the callgrind profile is cut off: its last call has no cost")),
            false => part.check(self.creator),
        };
        match checked {
            Err(error) if self.options.lenient => self.report.note(error.in_file(&self.file).brief()),
            checked => checked?,
        }
        Ok(())
    }
}
