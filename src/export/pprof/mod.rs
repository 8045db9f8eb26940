//! pprof's profile.proto, gzipped.

mod mappings;
mod sample_types;

use std::io::Write;

use bstr::ByteSlice;
use flate2::write::GzEncoder;
use prost::Message;
use prost::encoding::{bytes, message, uint64};

use self::mappings::Mappings;
use self::sample_types::TypeNames;
use super::format::OutputOptions;
use super::frame_texts::FunctionLine;
use super::integer_weights::{IntegerWeights, WeightLimit};
use crate::error::Result;
use crate::folded::is_word_byte;
use crate::io::GZIP_LEVEL;
use crate::model::{Counted, Frame, FrameId, Id, Interner, LabelValue, Profile, Role};
use crate::sys::hash::HashMap;
use crate::sys::text;
use crate::wire::pprof::{
    ESCAPES_COMMENT, Function, Label, Line, Location, Mapping, Sample, ValueType, field,
};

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
        let columns = &weights.columns;
        let names = TypeNames::new(columns);
        for column in 0..columns.count() {
            let (name, unit) = weights.name_and_unit(column);
            let sample_type = self.value_type(&names.written(name), &unit);
            self.put(field::SAMPLE_TYPE, &sample_type)?;
            // The last is the default anyway, even where an earlier one has the same name.
            if column == columns.chosen && column + 1 < columns.count() {
                uint64::encode(field::DEFAULT_SAMPLE_TYPE, &sample_type.name, &mut self.pending);
            }
        }
        if let Some((column, period)) = stated_period(weights).or_else(|| mean_period(weights)) {
            let (name, unit) = weights.name_and_unit(column);
            // `alloc_space` and `inuse_space` share the period of `space`.
            let name = if name.ends_with("_space") && sampled(weights).count() > 1 { "space" } else { name };
            let period_type = self.value_type(&names.written(name), &unit);
            uint64::encode(field::PERIOD, &period, &mut self.pending);
            self.put(field::PERIOD_TYPE, &period_type)?;
        }
        let run = &self.profile.run;
        run.started.inspect(|time| uint64::encode(field::TIME, time, &mut self.pending));
        let duration = self.profile.duration.or(run.wall).filter(|&duration| duration > 0);
        duration.inspect(|time| uint64::encode(field::DURATION, time, &mut self.pending));
        let comments = weights.remark().into_iter().chain(names.comments).chain(run.comments());
        comments.for_each(|comment| self.put_comment(comment.as_bytes()));
        Ok(())
    }

    /// Pyroscope would take a colon in the unit for its end.
    fn value_type(&mut self, name: &str, unit: &str) -> ValueType {
        ValueType { name: self.string(name.as_bytes()), unit: self.string(unit.replace(':', "_").as_bytes()) }
    }

    fn put_comment(&mut self, comment: &[u8]) {
        let comment = self.string(comment);
        uint64::encode(field::COMMENT, &comment, &mut self.pending);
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
        let located = std::mem::take(&mut self.located);
        let mappings = Mappings::new(located.iter().map(|&frame| catalog.frame(frame)));
        let mut has_functions = vec![false; mappings.placed.len()];
        let mut functions = Interner::<u64>::default();
        let mut location = Location::default();
        for (&frame, id) in located.iter().zip(1..) {
            let facts = catalog.frame(frame);
            let (mapping, address) = mappings.locate(&facts);
            location.clear();
            (location.id, location.mapping, location.address) = (id, mapping as u64 + 1, address);
            if !is_only_address(&facts, catalog.name(frame), address) {
                let source = FunctionLine::of(catalog, frame);
                let key = [self.string(source.function), self.string(source.file)];
                let function = u64::from(functions.intern(&key)) + 1;
                location.lines.push(Line { function, line: source.line, column: source.column.into() });
                has_functions[mapping] = true;
            }
            self.put(field::LOCATION, &location)?;
        }
        // pprof looks for the binary of a mapping without functions, to name its addresses.
        for ((placed, has_functions), id) in mappings.placed.iter().zip(has_functions).zip(1..) {
            let crate::model::Mapping { start, limit, offset, build_id } = placed.mapping;
            let (file, build_id) = (self.string(placed.module), self.string(build_id));
            let has_functions = has_functions || located.is_empty();
            self.put(field::MAPPING, &Mapping { id, start, limit, offset, file, build_id, has_functions })?;
        }
        // Given a system name as well, pprof would shorten the name.
        functions.iter().zip(1..).try_for_each(|(key, id)| {
            self.put(field::FUNCTION, &Function { id, name: key[0], system_name: 0, file: key[1] })
        })
    }

    /// Writes the string table. It comes last, so that a truncated file lacks strings and readers refuse it.
    fn finish(mut self) -> Result<()> {
        if !self.strings.iter().all(|string| string.is_utf8()) {
            self.put_comment(ESCAPES_COMMENT);
        }
        let mut valid = Vec::new();
        for string in std::mem::take(&mut self.strings).iter() {
            valid.clear();
            for chunk in <[u8]>::utf8_chunks(string) {
                valid.extend_from_slice(chunk.valid().as_bytes());
                chunk.invalid().iter().try_for_each(|byte| write!(valid, "\\x{byte:02x}"))?;
            }
            bytes::encode(field::STRING, &valid, &mut self.pending);
            self.write_if_full()?;
        }
        Ok(self.out.write_all(&self.pending)?)
    }
}

/// The default column, and then all in turn. A profile has only one period.
fn default_first(weights: &IntegerWeights) -> impl Iterator<Item = usize> {
    std::iter::once(weights.columns.chosen).chain(0..weights.columns.count())
}

/// The columns whose periods the input states.
fn sampled(weights: &IntegerWeights) -> impl Iterator<Item = usize> {
    (0..weights.columns.count()).filter(|&column| weights.columns.measure(column).period.is_some())
}

/// A column, and the period that the input states for it.
fn stated_period(weights: &IntegerWeights) -> Option<(usize, u64)> {
    default_first(weights).find_map(|column| {
        let period = weights.columns.measure(column).period?.times(weights.scale).ok()?;
        Some((column, period.rounded().to_u64()?))
    })
}

/// A column whose samples another one counts, and their mean weight.
fn mean_period(weights: &IntegerWeights) -> Option<(usize, u64)> {
    default_first(weights).find_map(|column| {
        let Counted::By(counter) = weights.columns.measure(column).counted else { return None };
        let samples = weights.totals[counter] as f64 / weights.scale.to_f64();
        let mean = (weights.totals[column] as f64 / samples).round();
        (counter != column && samples > 0.0 && mean >= 1.0).then_some((column, mean as u64))
    })
}

/// Whether a frame's name tells no more than its location does, as in `[libc.so.6 0x7f12]`. It then needs no function,
/// which leaves pprof free to find the real one.
fn is_only_address(frame: &Frame, name: &[u8], address: u64) -> bool {
    frame.function.is_empty()
        && frame.spelling.is_none()
        && frame.source.is_none()
        && address != 0
        && name.ends_with(format!(" {address:#x}]").as_bytes())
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
