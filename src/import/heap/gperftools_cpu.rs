//! The CPU profile of gperftools: records of machine words, then the memory map as text.

use std::io::{ErrorKind, Read};

use super::address_map::{AddressMap, Leaf};
use super::sites::ADDRESS_PROFILE;
use crate::error::{Error, Result};
use crate::import::support::ExpansionLimit;
use crate::import::{Format, Kind, Options};
use crate::io::{Input, Lines, Tolerance};
use crate::model::{Columns, Id, Interner, Row, Sample, SampleSink, Weight};

pub const FORMAT: Format = Format {
    name: "gperftools-cpu",
    title: "a gperftools CPU profile",
    about: "gperftools' CPU profiler",
    recorded_by: "`CPUPROFILE=FILE LD_PRELOAD=libprofiler.so PROGRAM`",
    measures: "samples, cpu",
    kind: Kind::Binary,
    claims,
    read,
    ..ADDRESS_PROFILE
};

/// The first words of a file: no count, three words of header, and version 0. The period and padding follow.
const OPENING: [u64; 3] = [0, 3, 0];
/// Far more frames than gperftools records.
const MAX_DEPTH: u64 = 1 << 16;

fn claims(head: &[u8]) -> bool {
    WordShape::of(head).is_some()
}

/// How the profiled machine stores a word.
#[derive(Clone, Copy)]
struct WordShape {
    len: usize,
    is_big_endian: bool,
}

impl WordShape {
    fn of(head: &[u8]) -> Option<Self> {
        let shapes = [(8, false), (4, false), (8, true), (4, true)]
            .map(|(len, is_big_endian)| Self { len, is_big_endian });
        shapes
            .into_iter()
            .find(|shape| head.chunks_exact(shape.len).take(3).map(|word| shape.value(word)).eq(OPENING))
    }

    #[inline]
    fn value(self, word: &[u8]) -> u64 {
        let wide = word.try_into().map(u64::from_le_bytes);
        let little = wide.unwrap_or_else(|_| word.try_into().map_or(0, u32::from_le_bytes).into());
        if self.is_big_endian { little.swap_bytes() >> (64 - 8 * self.len) } else { little }
    }
}

struct Words<'a> {
    input: &'a mut Input,
    shape: WordShape,
    offset: u64,
    bytes: Vec<u8>,
}

impl Words<'_> {
    /// Replaces `words` with the next `count`. False if the file ends first.
    fn read(&mut self, count: usize, words: &mut Vec<u64>) -> Result<bool> {
        self.bytes.resize(count * self.shape.len, 0);
        match self.input.read_exact(&mut self.bytes) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(false),
            outcome => outcome?,
        }
        self.offset += self.bytes.len() as u64;
        words.clear();
        words.extend(self.bytes.chunks_exact(self.shape.len).map(|word| self.shape.value(word)));
        Ok(true)
    }
}

/// The samples of each distinct stack of addresses, which wait for the map.
#[derive(Default)]
struct AddressStacks {
    addresses: Interner<u64, Row>,
    counts: Vec<Weight>,
    /// Microseconds between samples.
    period: u64,
}

impl AddressStacks {
    /// Reads up to the closing record. False if the file ends first.
    fn read(&mut self, file: &mut Words) -> Result<bool> {
        let mut words = Vec::new();
        if !file.read(OPENING.len() + 2, &mut words)? {
            return Ok(false);
        }
        self.period = words[OPENING.len()];
        while file.read(2, &mut words)? {
            let [count, depth] = [words[0], words[1]];
            if depth > MAX_DEPTH {
                return Err(Error::new(format!(
                    "this gperftools profile is damaged before byte {}: a stack claims {depth} frames",
                    file.offset
                )));
            }
            if !file.read(depth as usize, &mut words)? {
                break;
            }
            let addresses = match &words[..] {
                [0] if count == 0 => return Ok(true),
                // The leaf may be there twice: once from the signal's context, and once from the unwinder.
                [leaf, again, ..] if leaf == again => &words[1..],
                all => all,
            };
            let row = self.addresses.intern(addresses).index();
            self.counts.resize(self.addresses.len(), Weight::ZERO);
            self.counts[row] += count.into();
        }
        Ok(false)
    }
}

/// Reads a profile, and any that were joined to it.
fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    read_profile(&mut lines, &mut tolerance, options, sink)?;
    while !lines.rest().peek(1)?.is_empty() {
        sink.end_recording()?;
        read_profile(&mut lines, &mut tolerance, options, sink)?;
    }
    Ok(())
}

fn read_profile(
    lines: &mut Lines<Input>,
    tolerance: &mut Tolerance,
    options: &Options,
    sink: &mut dyn SampleSink,
) -> Result<()> {
    let input = lines.rest();
    let shape = WordShape::of(input.peek(OPENING.len() * size_of::<u64>())?);
    let shape = shape.ok_or_else(|| Error::new("this does not open as a gperftools CPU profile does"))?;
    let mut file = Words { input, shape, offset: 0, bytes: Vec::new() };
    let mut stacks = AddressStacks::default();
    if !stacks.read(&mut file)? {
        let error = Error::new(format!("this gperftools profile is cut off after byte {}", file.offset));
        let hint = "it is completed only when the program exits normally; --lenient reads it, without names";
        tolerance.damage(error.hint(hint))?;
    }
    let limit = ExpansionLimit::for_size(FORMAT.title, file.offset as usize);
    let mut map = AddressMap::new(options, sink.needs(), limit)?;
    map.read(lines, claims, tolerance)?;
    let period = Weight::from(stacks.period.saturating_mul(1000));
    let mut columns = Columns::named([(Columns::SAMPLES, "count"), ("cpu", "nanoseconds")]).first_chosen();
    columns.set_period(0, Weight::ONE);
    columns.set_period(1, period);
    sink.begin(&columns)?;
    for (addresses, &count) in stacks.addresses.iter().zip(&stacks.counts) {
        let stack = map.stack(addresses, Leaf::Interrupted, sink)?;
        sink.sample(&Sample::new(stack, &[count.within_limit()?, count.times(period)?]))?;
    }
    map.finish(tolerance);
    Ok(())
}
