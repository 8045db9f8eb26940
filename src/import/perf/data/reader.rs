//! The choice between reading a recording directly and having perf print it.

use super::describe::describe;
use super::file::Recording;
use super::replay::cut_short;
use super::{direct, perf_script};
use crate::error::{Error, Result};
use crate::import::perf::script;
use crate::import::{Options, PerfReader};
use crate::io::Input;
use crate::model::{Columns, SampleSink};

pub fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let tolerance = options.tolerance(&input);
    let recording = Recording::open(input)?;
    if let Some(why) = recording.header.cut.filter(|_| !options.lenient) {
        return Err(cut_short(why));
    }
    describe(&recording, sink);
    let need = recording
        .needs_perf()
        .map(|content| format!("the recording has {content}, which only `perf script` decodes"));
    let reason = match (options.reader, need) {
        (PerfReader::Auto | PerfReader::Direct, None) => {
            return direct::read(recording, options, tolerance, sink);
        }
        (PerfReader::Direct, Some(need)) => return Err(Error::new(need).hint("leave out `--reader direct`")),
        (_, Some(need)) => need,
        (PerfReader::Perf, None) => "`--reader perf` asks for `perf script`".to_owned(),
    };
    // perf's text does not list the events, and their order decides which is folded.
    for event in &recording.header.events.all {
        sink.event(&event.name, Columns::of_event(&event.name, true));
    }
    let text = perf_script::start(recording, options, sink.needs(), &reason)?;
    (script::FORMAT.read)(text, options, sink)
}
