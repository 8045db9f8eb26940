//! pprof's profile.proto, gzipped.

use std::io::Write;

use bstr::ByteSlice;
use flate2::write::GzEncoder;
use prost::Message;
use prost::encoding::{bytes, message, uint64};

use super::format::OutputOptions;
use super::frame_texts::FunctionLine;
use super::integer_weights::{IntegerWeights, WeightLimit};
use crate::error::Result;
use crate::folded::is_word_byte;
use crate::io::GZIP_LEVEL;
use crate::model::{FrameId, Id, Interner, LabelValue, Profile, Role};
use crate::sys::hash::HashMap;
use crate::sys::text;
use crate::wire::pprof::{Function, Label, Line, Location, Mapping, Sample, ValueType, field};

const LIMIT: WeightLimit =
    WeightLimit { format: "pprof", total: i64::MAX as u64, spelled: "2^63 - 1", is_signed: true };

const BUFFER: usize = 128 << 10;

/// The labels that pprof reads as sizes. Any other may be text that happens to be digits.
const SIZE_LABELS: [&[u8]; 3] = [b"bytes", b"request", b"alignment"];

pub fn write(profile: &Profile, options: &OutputOptions, mut out: impl Write) -> Result<()> {
    let weights = IntegerWeights::new(profile, options, &LIMIT)?;
    let encode = |out: &mut dyn Write| encode(profile, &weights, options.verbatim, out);
    if options.is_compressed {
        return encode(&mut out);
    }
    let mut gzip = GzEncoder::new(&mut out, GZIP_LEVEL);
    encode(&mut gzip)?;
    Ok(gzip.finish()?.flush()?)
}

fn encode(profile: &Profile, weights: &IntegerWeights, is_verbatim: bool, out: &mut dyn Write) -> Result<()> {
    let mut encoder = PprofEncoder {
        profile,
        is_verbatim,
        out,
        pending: Vec::new(),
        strings: Interner::default(),
        location_ids: vec![0; profile.catalog.frame_count()],
        located: Vec::new(),
    };
    encoder.string(b"");
    encoder.put_header(weights)?;
    encoder.put_samples(weights)?;
    encoder.put_locations()?;
    encoder.finish()
}

struct PprofEncoder<'a> {
    profile: &'a Profile,
    /// Whether root frames that are spelled `key=value` stay frames. Otherwise they are written as labels.
    is_verbatim: bool,
    out: &'a mut dyn Write,
    /// Encoded fields that have not been given to `out` yet.
    pending: Vec<u8>,
    strings: Interner<u8>,
    /// The id of each frame's location, or 0 while no stack has used the frame.
    location_ids: Vec<u32>,
    /// The frame of each location, from id 1.
    located: Vec<FrameId>,
}

impl PprofEncoder<'_> {
    fn string(&mut self, text: &[u8]) -> u64 {
        self.strings.intern(text).into()
    }

    fn put(&mut self, field: u32, value: &impl Message) -> Result<()> {
        message::encode(field, value, &mut self.pending);
        self.write_if_full()
    }

    fn write_if_full(&mut self) -> Result<()> {
        if self.pending.len() >= BUFFER {
            self.out.write_all(&self.pending)?;
            self.pending.clear();
        }
        Ok(())
    }

    fn put_header(&mut self, weights: &IntegerWeights) -> Result<()> {
        for column in 0..weights.columns.count() {
            let (name, unit) = weights.name_and_unit(column);
            let name = self.string(name.as_bytes());
            let unit = self.string(unit.as_bytes());
            self.put(field::SAMPLE_TYPE, &ValueType { name, unit })?;
            // The last is the default anyway, even where an earlier one has the same name.
            if column == weights.columns.chosen && column + 1 < weights.columns.count() {
                uint64::encode(field::DEFAULT_SAMPLE_TYPE, &name, &mut self.pending);
            }
        }
        self.put_period(weights)?;
        let run = &self.profile.run;
        run.started.inspect(|time| uint64::encode(field::TIME, time, &mut self.pending));
        run.wall.inspect(|time| uint64::encode(field::DURATION, time, &mut self.pending));
        for comment in weights.remark().into_iter().chain(run.comments()) {
            let comment = self.string(comment.as_bytes());
            uint64::encode(field::COMMENT, &comment, &mut self.pending);
        }
        Ok(())
    }

    /// A profile has one period: that of the default column, or else of the first that has one.
    fn put_period(&mut self, weights: &IntegerWeights) -> Result<()> {
        let columns = &weights.columns;
        let sampled: Vec<usize> =
            (0..columns.count()).filter(|&column| columns.measure(column).period.is_some()).collect();
        let chosen = sampled.iter().find(|&&column| column == columns.chosen);
        let Some(&column) = chosen.or(sampled.first()) else { return Ok(()) };
        let scaled = columns.measure(column).period.and_then(|period| period.times(weights.scale).ok());
        let Some(period) = scaled.and_then(|period| period.rounded().to_u64()) else { return Ok(()) };
        let (name, unit) = weights.name_and_unit(column);
        // `alloc_space` and `inuse_space` share the period of `space`.
        let name = if sampled.len() > 1 { name.rsplit('_').next().unwrap_or(name) } else { name };
        let period_type =
            ValueType { name: self.string(name.as_bytes()), unit: self.string(unit.as_bytes()) };
        uint64::encode(field::PERIOD, &period, &mut self.pending);
        self.put(field::PERIOD_TYPE, &period_type)
    }

    fn put_samples(&mut self, weights: &IntegerWeights) -> Result<()> {
        let profile = self.profile;
        let mut sample = Sample::default();
        let mut labels = HashMap::default();
        for row in profile.rows() {
            sample.clear();
            let mut frames = profile.stacks.frames(row);
            while let [root, rest @ ..] = frames
                && (!rest.is_empty() || profile.catalog.role(*root) != Role::Code)
                && let Some(label) = *labels.entry(*root).or_insert_with(|| self.label(*root))
            {
                sample.labels.push(label);
                frames = rest;
            }
            sample.locations.extend(frames.iter().rev().map(|&frame| self.location(frame)));
            sample.values.extend(weights.row(row).iter().map(|&value| value as i64));
            self.put(field::SAMPLE, &sample)?;
        }
        Ok(())
    }

    /// The label that a root frame stands for, if it was made from one or is spelled `key=value`.
    fn label(&mut self, frame: FrameId) -> Option<Label> {
        let catalog = &self.profile.catalog;
        if let Role::Label(label) = catalog.role(frame) {
            let label = catalog.label(label);
            let key = self.string(label.key);
            return Some(match label.value {
                LabelValue::Text(text) => Label { key, text: self.string(text), ..Label::default() },
                // Without a unit, a 0 would read back as an empty text.
                LabelValue::Number { value: 0, unit: b"" } => {
                    Label { key, text: self.string(b"0"), ..Label::default() }
                }
                LabelValue::Number { value, unit } => {
                    Label { key, text: 0, number: value, unit: self.string(unit) }
                }
            });
        }
        let is_bare_name = catalog.role(frame) == Role::Code && catalog.frame(frame).module.is_empty();
        let (key, value) = split_label(catalog.name(frame)).filter(|_| is_bare_name && !self.is_verbatim)?;
        let size = text::number(value, 10).filter(|_| SIZE_LABELS.contains(&key) && value[0] != b'0');
        let key = self.string(key);
        Some(match size.and_then(|size| i64::try_from(size).ok()) {
            Some(number) => Label { key, number, ..Label::default() },
            None => Label { key, text: self.string(value), ..Label::default() },
        })
    }

    #[inline]
    fn location(&mut self, frame: FrameId) -> u64 {
        let id = &mut self.location_ids[frame.index()];
        if *id == 0 {
            self.located.push(frame);
            *id = self.located.len() as u32;
        }
        (*id).into()
    }

    fn put_locations(&mut self) -> Result<()> {
        let catalog = &self.profile.catalog;
        let mut functions = Interner::<u64>::default();
        let mut modules = Interner::<u64>::default();
        // pprof takes the first mapping for the program, so a profile without samples has one too.
        let frames = self.located.iter().map(|&frame| catalog.frame(frame));
        let program = frames.min_by_key(|frame| !may_be_program(frame.module_name()));
        modules.intern(&[self.string(program.map_or(b"", |frame| frame.module))]);
        for (frame, id) in std::mem::take(&mut self.located).into_iter().zip(1..) {
            let source = FunctionLine::of(catalog, frame);
            let key = [self.string(source.function), self.string(source.file)];
            let line = Line {
                function: u64::from(functions.intern(&key)) + 1,
                line: source.line,
                column: source.column.into(),
            };
            let mapping = u64::from(modules.intern(&[self.string(catalog.frame(frame).module)])) + 1;
            self.put(field::LOCATION, &Location { id, mapping, address: 0, lines: vec![line] })?;
        }
        // A mapping claims to have its functions, so that pprof looks for no binary.
        for (module, id) in modules.iter().zip(1..) {
            self.put(
                field::MAPPING,
                &Mapping { id, file: module[0], has_functions: true, ..Mapping::default() },
            )?;
        }
        // Given a system name as well, pprof would shorten the name.
        functions.iter().zip(1..).try_for_each(|(key, id)| {
            self.put(field::FUNCTION, &Function { id, name: key[0], system_name: 0, file: key[1] })
        })
    }

    /// Writes the string table. It comes last, so that a truncated file lacks strings and readers refuse it.
    fn finish(mut self) -> Result<()> {
        let mut owned = Vec::new();
        for string in std::mem::take(&mut self.strings).iter() {
            string.clone_into(&mut owned);
            bytes::encode(field::STRING, &owned, &mut self.pending);
            self.write_if_full()?;
        }
        Ok(self.out.write_all(&self.pending)?)
    }
}

/// Whether a module of this base name is neither a shared library nor a part of the kernel.
fn may_be_program(name: &[u8]) -> bool {
    !(name.is_empty() || name.starts_with(b"[") || name.ends_with(b".so") || name.contains_str(".so."))
}

/// Splits `key=value`, but not a function such as `operator==`, Ruby's `name=` or `Set<T = int>`.
fn split_label(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let (key, value) = name.split_once_str("=")?;
    let is_word = |byte: &u8| is_word_byte(*byte);
    let is_key =
        key.last().is_some_and(is_word) && key.iter().all(|byte| is_word(byte) || b" -./".contains(byte));
    let is_operator =
        key.ends_with(b"operator") && (value.starts_with(b"_[") || !value.first().is_some_and(is_word));
    (is_key && !is_operator && !value.is_empty()).then_some((key, value))
}
