//! pprof's profile.proto, gzipped.

use std::io::Write;

use bstr::ByteSlice;
use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use prost::encoding::{bytes, message, uint64};

use super::source::Source;
use super::whole::{Limit, WholeWeights};
use crate::error::Result;
use crate::model::{FrameId, Interner, Profile};
use crate::sys::text;
use crate::wire::pprof::{Function, Label, Line, Location, Mapping, Sample, ValueType, field};

pub const LIMIT: Limit = Limit { format: "pprof", total: i64::MAX as u64, spelled: "2^63 - 1" };

/// Higher levels take much longer and save little on ids.
const COMPRESSION: Compression = Compression::new(3);

const BUFFER: usize = 128 << 10;

/// The one mapping. It claims to have its functions, so that pprof looks for no binary.
const MAPPING: u64 = 1;

/// The labels that pprof reads as sizes. Any other may be text that happens to be digits.
const SIZE_LABELS: [&[u8]; 3] = [b"bytes", b"request", b"alignment"];

/// If `verbatim`, every frame is a function of that very name.
pub fn write(profile: &Profile, weights: &WholeWeights, verbatim: bool, out: impl Write) -> Result<()> {
    let mut encoder = Encoder {
        profile,
        verbatim,
        out: GzEncoder::new(out, COMPRESSION),
        held: Vec::new(),
        strings: Interner::default(),
        location_ids: vec![0; profile.names.len()],
        located: Vec::new(),
    };
    encoder.string(b"");
    encoder.put_header(weights)?;
    encoder.put_samples(weights)?;
    encoder.put_locations()?;
    encoder.finish()
}

struct Encoder<'a, W: Write> {
    profile: &'a Profile,
    verbatim: bool,
    out: GzEncoder<W>,
    held: Vec<u8>,
    strings: Interner<u8>,
    /// For each frame, or 0 while no stack has used it.
    location_ids: Vec<u32>,
    /// The frame of each location, from id 1.
    located: Vec<FrameId>,
}

impl<W: Write> Encoder<'_, W> {
    fn string(&mut self, text: &[u8]) -> u64 {
        self.strings.intern(text).into()
    }

    fn put(&mut self, field: u32, value: &impl Message) -> Result<()> {
        message::encode(field, value, &mut self.held);
        self.drain()
    }

    fn drain(&mut self) -> Result<()> {
        if self.held.len() >= BUFFER {
            self.out.write_all(&self.held)?;
            self.held.clear();
        }
        Ok(())
    }

    fn put_header(&mut self, weights: &WholeWeights) -> Result<()> {
        for column in 0..weights.columns.count() {
            let (name, unit) = weights.name_and_unit(column);
            let (name, unit) = (self.string(name.as_bytes()), self.string(unit.as_bytes()));
            self.put(field::SAMPLE_TYPE, &ValueType { name, unit })?;
            // The last is the default anyway, even where an earlier one has the same name.
            if column == weights.columns.chosen && column + 1 < weights.columns.count() {
                uint64::encode(field::DEFAULT_SAMPLE_TYPE, &name, &mut self.held);
            }
        }
        if let Some(remark) = weights.remark() {
            let remark = self.string(remark.as_bytes());
            uint64::encode(field::COMMENT, &remark, &mut self.held);
        }
        self.put(field::MAPPING, &Mapping { id: MAPPING, has_functions: true, ..Mapping::default() })
    }

    fn put_samples(&mut self, weights: &WholeWeights) -> Result<()> {
        let profile = self.profile;
        let (mut sample, mut labels) = (Sample::default(), ahash::AHashMap::new());
        for row in profile.rows() {
            sample.clear();
            let mut frames = profile.stacks.frames(row);
            while let [root, rest @ ..] = frames
                && !rest.is_empty()
                && let Some(label) = *labels.entry(*root).or_insert_with(|| self.label(*root))
            {
                sample.labels.push(label);
                frames = rest;
            }
            sample.locations.extend(frames.iter().rev().map(|&frame| self.location(frame)));
            sample.values.extend(weights.row(row).iter().map(|value| value.cast_signed()));
            self.put(field::SAMPLE, &sample)?;
        }
        Ok(())
    }

    /// The label that a root frame stands for, if it is spelled `key=value`.
    fn label(&mut self, frame: FrameId) -> Option<Label> {
        let (key, value) = split_label(self.profile.names.get(frame)).filter(|_| !self.verbatim)?;
        let size = text::number(value, 10).filter(|_| SIZE_LABELS.contains(&key) && value[0] != b'0');
        let key = self.string(key);
        Some(match size.and_then(|size| i64::try_from(size).ok()) {
            Some(number) => Label { key, number, ..Label::default() },
            None => Label { key, text: self.string(value), ..Label::default() },
        })
    }

    #[inline]
    fn location(&mut self, frame: FrameId) -> u64 {
        let id = &mut self.location_ids[frame as usize];
        if *id == 0 {
            self.located.push(frame);
            *id = self.located.len() as u32;
        }
        (*id).into()
    }

    fn put_locations(&mut self) -> Result<()> {
        let mut functions = Interner::default();
        for (frame, id) in std::mem::take(&mut self.located).into_iter().zip(1..) {
            let source = Source::of(self.profile.names.get(frame), self.verbatim);
            let key = [self.string(&source.function), self.string(source.file)];
            let line = Line { function: u64::from(functions.intern(&key)) + 1, line: source.line };
            self.put(field::LOCATION, &Location { id, mapping: MAPPING, address: 0, lines: vec![line] })?;
        }
        // Given a system name as well, pprof would shorten the name.
        functions.iter().zip(1..).try_for_each(|(key, id)| {
            self.put(field::FUNCTION, &Function { id, name: key[0], system_name: 0, file: key[1] })
        })
    }

    /// The strings come last, so that a reader misses some wherever the file is cut.
    fn finish(mut self) -> Result<()> {
        let mut owned = Vec::new();
        for string in std::mem::take(&mut self.strings).iter() {
            string.clone_into(&mut owned);
            bytes::encode(field::STRING, &owned, &mut self.held);
            self.drain()?;
        }
        self.out.write_all(&self.held)?;
        Ok(self.out.finish().map(drop)?)
    }
}

/// Splits `key=value`, but not a function such as `operator==`, Ruby's `name=` or `Set<T = int>`.
fn split_label(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let (key, value) = name.split_once_str("=")?;
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || *byte == b'_';
    let is_key =
        key.last().is_some_and(is_word) && key.iter().all(|byte| is_word(byte) || b" -./".contains(byte));
    let is_operator =
        key.ends_with(b"operator") && (value.starts_with(b"_[") || !value.first().is_some_and(is_word));
    (is_key && !is_operator && !value.is_empty()).then_some((key, value))
}
