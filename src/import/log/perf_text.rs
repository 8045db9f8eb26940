//! perf's text out of a log: the lines of the sources that print it, without prefixes, and each sample in one piece.

use std::io::{self, BufRead, Cursor, Read};

use crate::error::Result;
use crate::import::Options;
use crate::import::support::{LogContents, LogLines, Message};
use crate::io::{Input, Lines, MAX_LINE, Pace, Report, Tolerance};
use crate::model::SampleSink;
use crate::sys::hash::HashMap;

pub struct PerfText {
    contents: &'static LogContents,
    name: String,
    pace: Pace,
    report: Report,
    tolerance: Tolerance,
    first_line: Option<u64>,
    /// By source: the number of its latest sample's first line, and that sample so far.
    open: HashMap<Vec<u8>, (u64, Vec<u8>)>,
    /// Whole samples. An empty line stands for each line of another source, so that errors name the right place.
    ready: Cursor<Vec<u8>>,
}

impl PerfText {
    pub fn new(contents: &'static LogContents, input: &Input, options: &Options) -> Self {
        Self {
            contents,
            name: input.name().to_owned(),
            pace: input.pace(),
            report: input.report().clone(),
            tolerance: options.tolerance(input),
            first_line: None,
            open: HashMap::default(),
            ready: Cursor::default(),
        }
    }

    pub fn has_started(&self) -> bool {
        self.first_line.is_some()
    }

    pub fn take(&mut self, number: u64, Message { source, text }: Message) -> Result<()> {
        self.first_line.get_or_insert(number);
        let ready = self.ready.get_mut();
        let opens_sample = (self.contents.opens_perf_text)(text);
        if opens_sample && !self.open.contains_key(source) {
            self.open.insert(source.to_vec(), (number, Vec::new()));
        }
        let Some((first_line, sample)) = self.open.get_mut(source) else {
            ready.push(b'\n');
            return if text.is_empty() {
                Ok(())
            } else {
                self.tolerance.stray(number, text, "not a line of perf's")
            };
        };
        if opens_sample || sample.len() > MAX_LINE {
            ready.append(sample);
            *first_line = number;
        }
        sample.extend_from_slice(text);
        sample.push(b'\n');
        Ok(())
    }

    /// Reports the samples taken so far, and those in the rest of the log.
    pub fn read_on(
        self,
        lines: Lines<Input>,
        log: LogLines,
        options: &Options,
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        let (name, pace, report) = (self.name.clone(), self.pace, self.report.clone());
        let format = self.contents.perf_text;
        let lines_before = self.first_line.unwrap_or(1) - 1;
        let input = Input::new(&name, PerfTextReader { text: self, lines: Some(lines), log }, pace, &report);
        sink.style(format.style);
        (format.read)(input.after_lines(lines_before), options, sink)
    }

    fn finish(&mut self) -> Result<()> {
        let mut last_samples: Vec<_> = self.open.drain().map(|(_, sample)| sample).collect();
        last_samples.sort_unstable();
        self.ready.get_mut().extend(last_samples.into_iter().flat_map(|(_, sample)| sample));
        self.tolerance.finish()
    }
}

struct PerfTextReader {
    text: PerfText,
    /// `None` after the end.
    lines: Option<Lines<Input>>,
    log: LogLines,
}

impl Read for PerfTextReader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let Self { text, lines, log } = self;
        if text.ready.fill_buf()?.is_empty() {
            text.ready.set_position(0);
            text.ready.get_mut().clear();
            while let Some(unread) = lines.as_mut().filter(|_| text.ready.get_ref().len() < into.len()) {
                match text.tolerance.next_line(unread)? {
                    Some((number, line)) => log.unwrap(line, |message| text.take(number, message))?,
                    None => {
                        *lines = None;
                        text.finish()?;
                    }
                }
            }
        }
        text.ready.read(into)
    }
}
