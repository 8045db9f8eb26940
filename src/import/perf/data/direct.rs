//! Reads a recording without perf. One thread replays and unwinds it, while another names what that finds.

use std::sync::mpsc::sync_channel;
use std::time::SystemTime;
use std::{panic, thread};

use super::file::Recording;
use super::replay::replay;
use super::reporter::Reporter;
use crate::error::{Error, Result};
use crate::import::Options;
use crate::io::Tolerance;
use crate::model::{Facts, SampleSink};
use crate::symbols::{Detail, Search, SymbolCache, Symbolizer};

/// How many batches may wait to be named. That is some 5 MB, and lets the replay go on while symbols load.
const BATCHES_AHEAD: usize = 32;

/// As much as a main thread has. `addr2line` recurses on how deep inlined functions nest.
const NAMING_STACK_SIZE: usize = 8 << 20;

pub fn read(
    recording: Recording,
    options: &Options,
    tolerance: Tolerance,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    let needs = sink.needs();
    let job = Job {
        search: Search { symfs: options.symfs.clone(), kallsyms: options.kallsyms.clone() },
        detail: Detail {
            inlined: options.inline.unwrap_or(recording.header.copies_stacks()),
            lines: needs.has(Facts::SOURCE),
        },
        cache: options.symbols.clone(),
        needs,
        tolerance,
        written: recording.modified,
    };
    job.search.check()?;
    let name = recording.name.clone();
    let report = recording.report.clone();
    let mut recording = Some(recording);
    let warnings = match job.on_two_threads(&mut recording, sink) {
        Some(outcome) => outcome?,
        None => job.on_this_thread(recording.expect("it is taken only once it can be read"), sink)?,
    };
    warnings.iter().for_each(|warning| report.note(format!("{name}: {warning}")));
    Ok(())
}

/// The settings for reading one recording. One thread and two give the same samples and the same warnings.
struct Job {
    search: Search,
    detail: Detail,
    cache: SymbolCache,
    needs: Facts,
    tolerance: Tolerance,
    /// When the recording's file was last written.
    written: Option<SystemTime>,
}

impl Job {
    fn reporter<'a>(&self, sink: &'a mut dyn SampleSink) -> Reporter<'a> {
        let mut symbolizer = Symbolizer::new(self.search.clone(), self.detail, &self.cache);
        symbolizer.profile_written = self.written;
        Reporter::new(sink, symbolizer)
    }

    fn on_this_thread(&self, recording: Recording, sink: &mut dyn SampleSink) -> Result<Vec<String>> {
        let mut reporter = self.reporter(sink);
        let replayed =
            replay(recording, &self.search, self.needs, &self.tolerance, |batch| reporter.report(batch))?;
        Ok([reporter.into_warnings(), replayed].concat())
    }

    /// `None`, with the recording left in place, if a second thread is not allowed or cannot start.
    fn on_two_threads(
        &self,
        recording: &mut Option<Recording>,
        sink: &mut dyn SampleSink,
    ) -> Option<Result<Vec<String>>> {
        if recording.as_ref()?.pace.threads() < 2 {
            return None;
        }
        thread::scope(|scope| {
            let (sender, batches) = sync_channel(BATCHES_AHEAD);
            let name_batches = || -> Result<Vec<String>> {
                let mut reporter = self.reporter(sink);
                batches.into_iter().try_for_each(|batch| reporter.report(batch))?;
                Ok(reporter.into_warnings())
            };
            let naming = thread::Builder::new()
                .stack_size(NAMING_STACK_SIZE)
                .spawn_scoped(scope, name_batches)
                .ok()?;
            // This error is never shown: a naming thread that has stopped has its own.
            let send = move |batch| sender.send(batch).map_err(|_| Error::new("naming has stopped"));
            let replayed = replay(recording.take()?, &self.search, self.needs, &self.tolerance, send);
            let named = naming.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
            Some(named.and_then(|named| Ok([named, replayed?].concat())))
        })
    }
}
