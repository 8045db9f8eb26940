//! What a recording says about itself: its events, its binaries' build ids, and the machine.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use super::event::{Event, EventList};
use super::fields::{Fields, words};
use super::record::{self, Mode, Prefix, Record, damaged};
use crate::error::Result;
use crate::symbols::unwind::Architecture;
use crate::sys::hash::HashMap;

/// The most that everything besides the records may come to.
pub const MAX_HEADER: u64 = 256 << 20;

/// The length of the part that opens a file, and points at the others.
const FIXED_LEN: u64 = 104;

/// The length of an offset and a length, which together point at a section.
const POINTER_LEN: usize = 16;

/// How far past the last section the start of another file is looked for.
const MAX_PADDING: u64 = 64 << 10;

const MAX_EVENTS: usize = 1 << 16;

const ENDS_EARLY: &str = "the file ends before its header says it does";

// The numbers of the optional sections, which perf calls features.
pub const HOSTNAME: u64 = 3;
pub const OS_RELEASE: u64 = 4;
pub const VERSION: u64 = 5;
pub const ARCH: u64 = 6;
pub const CPU_COUNTS: u64 = 7;
pub const CPU_DESC: u64 = 8;
pub const CPU_ID: u64 = 9;
pub const CMDLINE: u64 = 11;
pub const CLOCK_DATA: u64 = 29;
const BUILD_IDS: u64 = 2;
const EVENT_DESC: u64 = 12;
const AUXTRACE: u64 = 18;
const DIR_FORMAT: u64 = 24;

const BUILD_ID_HAS_SIZE: u16 = 1 << 15;
const UPDATE_NAME: u64 = 2;

#[derive(Default)]
pub struct PerfFileHeader {
    pub events: EventList,
    /// Where the records lie in a file; a pipe has no such section.
    pub data: Option<Range<u64>>,
    /// The file's length when the header was read, which `data` lies within; 0 for a pipe.
    pub file_len: u64,
    /// Why the file is known to be incomplete.
    pub cut: Option<&'static str>,
    build_ids: HashMap<Vec<u8>, Vec<u8>>,
    features: HashMap<u64, Vec<u8>>,
    hardware_trace: bool,
}

impl PerfFileHeader {
    /// Reads the sections before and after the records of a seekable recording.
    pub fn of_file(file: &File) -> Result<Self> {
        let mut sections = Sections { file, len: file.metadata()?.len(), bytes_left: MAX_HEADER, end: 0 };
        let cut_in_header = || damaged(0, "it ends inside its header");
        let fixed: Vec<u64> = words(&sections.read(0, FIXED_LEN)?.ok_or_else(cut_in_header)?).collect();
        let [_magic, _size, attr_size, attrs_at, attrs_len, data_at, data_len, _, _, ref feature_bits @ ..] =
            fixed[..]
        else {
            return Err(cut_in_header());
        };
        if !(80..=4096).contains(&attr_size) {
            return Err(damaged(16, format!("an event's attributes cannot take {attr_size} bytes")));
        }
        let mut header = Self { file_len: sections.len, ..Self::default() };
        let attrs = sections.read(attrs_at, attrs_len)?.ok_or_else(cut_in_header)?;
        for entry in attrs.chunks_exact(attr_size as usize) {
            let (attr, ids) = entry.split_at(entry.len() - POINTER_LEN);
            let ids = sections.pointed_at(ids)?.ok_or_else(cut_in_header)?;
            header.events.add(attr, &ids).ok_or_else(cut_in_header)?;
        }
        let data_end = data_at.saturating_add(data_len);
        if data_len == 0 {
            header.cut = Some("perf was killed, or is still writing it");
            header.data = Some(data_at..sections.len);
            return Ok(header);
        }
        header.data = Some(data_at..data_end.min(sections.len));
        let present = (0..256).filter(|bit| feature_bits[bit / 64] >> (bit % 64) & 1 == 1);
        for (index, feature) in present.enumerate() {
            let pointer_at = data_end.saturating_add((POINTER_LEN * index) as u64);
            let entry = sections.read(pointer_at, POINTER_LEN as u64)?;
            match entry.map(|entry| sections.pointed_at(&entry)).transpose()?.flatten() {
                Some(section) => header.add_feature(feature as u64, &section).ok_or_else(|| {
                    damaged(data_end, format!("header section {feature} is too short for its fields"))
                })?,
                None => header.cut = Some(ENDS_EARLY),
            }
        }
        if data_end > sections.len {
            header.cut = Some(ENDS_EARLY);
        }
        let end = sections.end.max(data_end);
        let rest = sections.read(end, sections.len.saturating_sub(end).min(MAX_PADDING))?.unwrap_or_default();
        match memchr::memmem::find(&rest, record::MAGIC) {
            Some(at) => Err(record::joined(end + at as u64)),
            None => Ok(header),
        }
    }

    /// Takes in one of the records that stand in for the header in a pipe.
    pub fn absorb(&mut self, record: &Record) -> Result<()> {
        if record.kind == record::ATTR && self.events.all.len() >= MAX_EVENTS {
            return Err(damaged(record.offset, "it is over the limit of 65,536 events"));
        }
        self.try_absorb(record).ok_or_else(|| record.too_short())
    }

    fn try_absorb(&mut self, record: &Record) -> Option<()> {
        let mut fields = record.fields();
        match record.kind {
            record::ATTR => {
                let size = Fields(record.body.get(4..)?).u32()?;
                self.events.add(fields.bytes(size as usize)?, fields.0)?;
            }
            record::FEATURE => self.add_feature(fields.u64()?, fields.0)?,
            record::BUILD_ID => self.add_build_id(record.misc, record.body)?,
            record::EVENT_UPDATE => {
                if let (UPDATE_NAME, Some(index)) = (fields.u64()?, self.events.with_id(fields.u64()?)) {
                    self.events.all[index].name = fields.last_string().to_vec();
                }
            }
            record::AUXTRACE_INFO | record::AUXTRACE => self.hardware_trace = true,
            _ => {}
        }
        Some(())
    }

    fn add_feature(&mut self, feature: u64, section: &[u8]) -> Option<()> {
        let mut fields = Fields(section);
        match feature {
            BUILD_IDS => {
                while let Some(Prefix { misc, size, .. }) = Prefix::read(fields.0) {
                    self.add_build_id(misc, fields.bytes(size)?.get(record::PREFIX_LEN..)?)?;
                }
            }
            EVENT_DESC => {
                let count = fields.u32()?;
                let attr_size = fields.u32()?;
                for position in 0..count as usize {
                    fields.bytes(attr_size as usize)?;
                    let id_count = fields.u32()?;
                    let name = fields.counted_string()?;
                    let by_id =
                        words(fields.words(id_count.into())?).next().and_then(|id| self.events.with_id(id));
                    if let Some(event) = self.events.all.get_mut(by_id.unwrap_or(position)) {
                        event.name = name.to_vec();
                    }
                }
            }
            AUXTRACE => self.hardware_trace = true,
            HOSTNAME..=CMDLINE | DIR_FORMAT | CLOCK_DATA => {
                drop(self.features.insert(feature, section.to_vec()))
            }
            _ => {}
        }
        Some(())
    }

    fn add_build_id(&mut self, misc: u16, body: &[u8]) -> Option<()> {
        let mut fields = Fields(body);
        let _pid = fields.i32()?;
        let id = fields.bytes(24)?;
        let len = if misc & BUILD_ID_HAS_SIZE == 0 { 20 } else { id[20].min(20) };
        if Mode::of(misc) != Mode::Foreign && len > 0 {
            self.build_ids.insert(fields.last_string().to_vec(), id[..len.into()].to_vec());
        }
        Some(())
    }

    pub fn build_id(&self, path: &[u8]) -> Option<&[u8]> {
        self.build_ids.get(path).map(Vec::as_slice)
    }

    pub fn feature(&self, feature: u64) -> Option<Fields<'_>> {
        self.features.get(&feature).map(|section| Fields(section))
    }

    pub fn string(&self, feature: u64) -> Option<&[u8]> {
        self.feature(feature)?.counted_string()
    }

    /// Whether the samples lie in other files of the same directory.
    pub fn is_one_of_several(&self) -> bool {
        self.features.contains_key(&DIR_FORMAT)
    }

    /// What this recording holds that only perf can turn into stacks.
    pub fn needs_perf(&self) -> Option<&'static str> {
        if self.hardware_trace {
            Some("a hardware trace")
        } else if self.is_one_of_several() {
            Some("its samples in other files (`perf record --threads`)")
        } else if self.events.all.iter().any(Event::has_branch_call_stack) {
            Some("LBR call graphs")
        } else {
            let is_foreign = self.copies_stacks() && self.architecture().is_none();
            is_foreign.then_some("DWARF call graphs of a processor other than x86 and arm64")
        }
    }

    /// Whether any event was recorded with `--call-graph dwarf`.
    pub fn copies_stacks(&self) -> bool {
        self.events.all.iter().any(Event::copies_stack)
    }

    /// The recorded machine's processor, if it is one whose stacks can be unwound.
    pub fn architecture(&self) -> Option<Architecture> {
        match self.string(ARCH) {
            Some(b"x86_64" | b"amd64") => Some(Architecture::X86_64),
            Some(b"aarch64" | b"arm64") => Some(Architecture::Arm64),
            Some([b'i', _, b'8', b'6']) => Some(Architecture::X86),
            Some(_) => None,
            // A recording that was cut short does not say, but the set of registers that perf
            // samples differs from one architecture to the next.
            None => self.events.all.iter().find_map(|event| match event.user_registers {
                0xff_0fff => Some(Architecture::X86_64),
                0x1_ffff_ffff | 0x4001_ffff_ffff => Some(Architecture::Arm64),
                _ => None,
            }),
        }
    }
}

/// Reads the parts of a file that offsets and lengths in it point at, without trusting them.
struct Sections<'a> {
    file: &'a File,
    len: u64,
    /// How much more may be read, of [`MAX_HEADER`].
    bytes_left: u64,
    /// Where the last of the parts that have been read ends.
    end: u64,
}

impl Sections<'_> {
    /// `None` if the file does not reach that far.
    fn read(&mut self, offset: u64, len: u64) -> Result<Option<Vec<u8>>> {
        if offset.saturating_add(len) > self.len {
            return Ok(None);
        }
        let over = || damaged(offset, "its header is over the limit of 256 MiB");
        self.bytes_left = self.bytes_left.checked_sub(len).ok_or_else(over)?;
        self.end = self.end.max(offset + len);
        let mut section = vec![0; len as usize];
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(&mut section)?;
        Ok(Some(section))
    }

    /// The section whose offset and length are in `entry`.
    fn pointed_at(&mut self, entry: &[u8]) -> Result<Option<Vec<u8>>> {
        let mut fields = Fields(entry);
        fields.u64().zip(fields.u64()).map_or(Ok(None), |(offset, len)| self.read(offset, len))
    }
}
