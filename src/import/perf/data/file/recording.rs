//! Opens a recording, in a file or on a pipe, and reads its records.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::header::{MAX_HEADER, PerfFileHeader};
use super::record::{self, MAGIC, Prefix, Record, damaged};
use super::stream::{self, Ending};
use crate::error::{Error, Result};
use crate::io::{Input, Pace, Report, shrank};

/// The magic number and the size of the header, which in a pipe is all there is to it.
const PIPE_HEADER: usize = 16;

/// The most that is copied to disk of a file that arrives as a stream.
const MAX_SPOOL: u64 = 1 << 30;

/// The bytes of a recording, from the very first.
pub enum RecordingSource {
    File(File),
    Pipe {
        /// What was read to learn of the events.
        head: Vec<u8>,
        rest: Box<Input>,
    },
}

pub struct Recording {
    pub header: PerfFileHeader,
    pub source: RecordingSource,
    pub name: String,
    /// Where it lies, if in a plain file.
    pub path: Option<PathBuf>,
    pub pace: Pace,
    pub report: Report,
    /// When the file was last written, if the input is one.
    pub modified: Option<SystemTime>,
    first_record: u64,
    big_endian: bool,
}

impl Recording {
    /// Reads as far as the first record from the kernel.
    pub fn open(mut input: Input) -> Result<Self> {
        let mut head = Vec::new();
        if !extend(&mut head, &mut input, PIPE_HEADER)? {
            return Err(damaged(0, "it ends inside its header"));
        }
        let big_endian = head[..8].iter().rev().eq(MAGIC);
        if !big_endian && !head.starts_with(MAGIC) {
            return Err(Error::new("this is not a perf.data file: it does not begin with PERFILE2"));
        }
        let name = input.name().to_owned();
        let path = input.path().map(Path::to_owned);
        let pace = input.pace();
        let report = input.report().clone();
        let modified = path.as_ref().and_then(|path| path.metadata().ok()?.modified().ok());
        let mut header = PerfFileHeader::default();
        let pipe_size_field =
            if big_endian { (PIPE_HEADER as u64).to_be_bytes() } else { (PIPE_HEADER as u64).to_le_bytes() };
        let mut first_record = PIPE_HEADER as u64;
        let source = if head[8..] == pipe_size_field {
            if !big_endian {
                first_record = read_preamble(&mut head, &mut input, &mut header)?;
            }
            RecordingSource::Pipe { head, rest: Box::new(input) }
        } else {
            let file = match &path {
                Some(path) => File::open(path)?,
                None => spool(&head, input)?,
            };
            if !big_endian {
                header = PerfFileHeader::of_file(&file)?;
            }
            RecordingSource::File(file)
        };
        Ok(Self { header, source, name, path, pace, report, modified, first_record, big_endian })
    }

    /// What this recording holds that only perf can turn into stacks.
    pub fn needs_perf(&self) -> Option<&'static str> {
        if self.big_endian { Some("big-endian records") } else { self.header.needs_perf() }
    }

    /// Delivers the kernel's records in time order, and says why they are incomplete if they are. A file
    /// that has lost records since it was opened is an error.
    pub fn read(self, deliver: impl FnMut(&PerfFileHeader, &Record) -> Result<()>) -> Result<Option<String>> {
        let Self { mut header, source, report, first_record, .. } = self;
        let ending = match source {
            RecordingSource::File(mut file) => {
                let data = header.data.clone().unwrap_or_default();
                file.seek(SeekFrom::Start(data.start.min(data.end)))?;
                let section =
                    WithProgress { reader: (&file).take(data.end.saturating_sub(data.start)), report };
                let ending = stream::read(section, data.start, &mut header, deliver)?;
                if file.stream_position()? < data.end {
                    return Err(shrank(header.file_len));
                }
                ending
            }
            RecordingSource::Pipe { head, rest } => {
                let unread = Cursor::new(&head[first_record as usize..]);
                stream::read(unread.chain(rest), first_record, &mut header, deliver)?
            }
        };
        Ok(header.cut.map(str::to_owned).or(match ending {
            Ending::Whole => None,
            Ending::Cut(offset) => Some(format!("it ends in the middle of a record, at byte {offset}")),
        }))
    }
}

/// Keeps the progress line moving.
struct WithProgress<R> {
    reader: R,
    report: Report,
}

impl<R: Read> Read for WithProgress<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.reader.read(into).inspect(|&got| self.report.bytes_read(got))
    }
}

/// Adds `len` bytes of input to `head`, and says whether there were that many.
fn extend(head: &mut Vec<u8>, input: &mut Input, len: usize) -> Result<bool> {
    if head.len() as u64 + len as u64 > MAX_HEADER {
        return Err(damaged(head.len() as u64, "its header is over the limit of 256 MiB"));
    }
    Ok(input.take(len as u64).read_to_end(head)? == len)
}

/// Reads the records with which perf opens a pipe, and returns the offset of the first other one.
fn read_preamble(head: &mut Vec<u8>, input: &mut Input, header: &mut PerfFileHeader) -> Result<u64> {
    loop {
        let start = head.len();
        extend(head, input, record::PREFIX_LEN)?;
        let Some(Prefix { kind, size, .. }) = Prefix::read(&head[start..]) else { return Ok(start as u64) };
        if kind < record::ATTR
            || matches!(kind, record::COMPRESSED | record::COMPRESSED2 | record::FINISHED_ROUND)
        {
            return Ok(start as u64);
        }
        extend(head, input, size.saturating_sub(record::PREFIX_LEN))?;
        let Some(record) = Record::first(&head[start..], start as u64)? else { return Ok(start as u64) };
        header.absorb(&record)?;
        let trailer = stream::trailer_len(&record)?;
        if kind == record::AUXTRACE || !extend(head, input, trailer)? {
            return Ok(start as u64);
        }
    }
}

/// Copies a file that arrives as a stream to disk, because half of its header comes last.
fn spool(head: &[u8], input: Input) -> Result<File> {
    let failed = |error| Error::new(format!("cannot make a temporary copy: {}", Error::from(error).brief()));
    let mut file = tempfile::tempfile().map_err(failed)?;
    if io::copy(&mut head.chain(input).take(MAX_SPOOL + 1), &mut file)? > MAX_SPOOL {
        return Err(Error::new(
            "a piped or compressed perf.data is copied whole, and this is over the limit of 1 GiB",
        )
        .hint("save it as a plain file, and name that"));
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use tempfile::NamedTempFile;

    use super::*;
    use crate::import::perf::data::file::window::BUFFER_LEN;

    const HEADER_LEN: u64 = 104;
    const ATTR_LEN: u64 = 80;
    const DATA_START: u64 = HEADER_LEN + ATTR_LEN;
    /// More than one read takes in.
    const DATA_LEN: u64 = 2 * BUFFER_LEN as u64;
    const SAMPLE_LEN: u64 = record::PREFIX_LEN as u64;
    const FILE_LEN: u64 = DATA_START + DATA_LEN;

    /// A file with one event. Its samples have no fields, and so are delivered as soon as they are read.
    fn open_recording() -> (NamedTempFile, Recording) {
        let mut bytes = MAGIC.to_vec();
        for word in [HEADER_LEN, ATTR_LEN, HEADER_LEN, ATTR_LEN, DATA_START, DATA_LEN] {
            bytes.extend(word.to_le_bytes());
        }
        bytes.resize(DATA_START as usize, 0);
        let sample = u64::from(record::SAMPLE) | SAMPLE_LEN << 48;
        bytes.extend(sample.to_le_bytes().repeat((DATA_LEN / SAMPLE_LEN) as usize));
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(&bytes).unwrap();
        let input = Input::open(file.path(), Pace::default(), &Report::default()).unwrap();
        (file, Recording::open(input).unwrap())
    }

    /// Cuts between two records, so that what is left looks whole.
    fn drop_last_sample(file: &NamedTempFile) {
        file.as_file().set_len(FILE_LEN - SAMPLE_LEN).unwrap();
    }

    fn assert_shrank(outcome: Result<Option<String>>) {
        let message = outcome.unwrap_err().to_string();
        let expected = format!("the file shrank while it was read: it had {FILE_LEN} bytes");
        assert!(message.contains(&expected), "{message}");
    }

    #[test]
    fn a_file_that_keeps_its_length_gives_every_sample() {
        let (_file, recording) = open_recording();
        let mut samples = 0;
        let cut = recording.read(|_, _| {
            samples += 1;
            Ok(())
        });
        assert_eq!(cut.unwrap(), None);
        assert_eq!(samples, DATA_LEN / SAMPLE_LEN);
    }

    #[test]
    fn a_file_that_shrinks_before_its_first_record_is_read_is_refused() {
        let (file, recording) = open_recording();
        drop_last_sample(&file);
        assert_shrank(recording.read(|_, _| Ok(())));
    }

    #[test]
    fn a_file_that_shrinks_while_its_records_are_read_is_refused() {
        let (file, recording) = open_recording();
        assert_shrank(recording.read(|_, record| {
            if record.offset == DATA_START {
                drop_last_sample(&file);
            }
            Ok(())
        }));
    }
}
