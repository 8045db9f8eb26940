//! The choice between reading a recording directly and having perf print it.

mod direct;
mod perf_script;

pub use self::direct::{Sample, replay};
pub use self::perf_script::Wanted;
use super::file::Recording;
use crate::error::{Error, Result};
use crate::import::{Options, PerfReader};
use crate::io::Input;

pub enum Reader {
    Direct(Box<Recording>),
    /// The text of a running `perf script`.
    Perf(Input),
}

pub fn choose(recording: Recording, options: &Options, wanted: Wanted) -> Result<Reader> {
    if let (Some(why), false) = (recording.header.cut, options.lenient) {
        return Err(direct::cut_short(why));
    }
    let need = match recording.needs_perf() {
        Some(content) => Some(format!("the recording has {content}, which only `perf script` decodes")),
        None => options.legacy.lines.then(|| "source lines come only from `perf script`".to_owned()),
    };
    let reason = match (options.reader, need) {
        (PerfReader::Auto | PerfReader::Direct, None) => return Ok(Reader::Direct(Box::new(recording))),
        (PerfReader::Direct, Some(need)) => return Err(Error::new(need).hint("leave out `--reader direct`")),
        (_, Some(need)) => need,
        (PerfReader::Perf, None) => "`--reader perf` asks for `perf script`".to_owned(),
    };
    perf_script::start(recording, options, wanted, &reason).map(Reader::Perf)
}
