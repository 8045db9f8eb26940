//! The reading path of line-by-line filters: folded text passes through without being held.

use std::ops::{AddAssign, ControlFlow};
use std::path::Path;

use super::loader::{Feed, Loader};
use crate::collect::{Sum, SummedColumns, Wanted};
use crate::error::{Error, Result};
use crate::folded::{self, Record, Shape};
use crate::import::{self, Format};
use crate::io::workers::{self, Parser};
use crate::io::{Cut, HEAD, Input, Report, Tolerance};
use crate::model::{Columns, Facts, Id, Profile, Weight};

/// Turns records into text. Each thread has a filter of its own.
pub trait Filter {
    /// Appends what becomes of `record` to `out`, and says whether it was kept.
    fn apply(&mut self, record: Record, out: &mut Vec<u8>) -> Result<bool>;

    /// An offset in folded `text` before which no stack would be kept. Lines that end before the offset are
    /// counted without a call of [`Filter::apply`], since searching a block is faster than searching each line.
    fn skip(&self, _text: &[u8]) -> usize {
        0
    }
}

/// What opens the output.
pub struct Heading {
    pub columns: Columns,
    /// What a lone input of folded text states under its header; see [`folded::notes`].
    pub notes: String,
}

/// What a filter made of a run of records.
#[derive(Default)]
pub struct Chunk {
    pub text: Vec<u8>,
    pub records: u64,
    pub kept: u64,
    pub weight: Total,
    pub kept_weight: Total,
}

/// A sum of weights in the chosen column.
#[derive(Clone, Copy, Default)]
pub struct Total {
    pub net: Weight,
    /// Without their signs.
    pub magnitude: Weight,
}

impl Total {
    #[inline]
    fn of(weight: Weight) -> Self {
        Self { net: weight, magnitude: weight.magnitude() }
    }
}

impl AddAssign for Total {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.net += other.net;
        self.magnitude += other.magnitude;
    }
}

impl Chunk {
    #[inline]
    fn count(&mut self, record: Record, chosen: usize) {
        self.records += 1;
        self.weight += Total::of(record.weights[chosen]);
    }

    #[inline]
    fn take(&mut self, filter: &mut impl Filter, record: Record, chosen: usize) -> Result<()> {
        self.count(record, chosen);
        if filter.apply(record, &mut self.text)? {
            self.kept += 1;
            self.kept_weight += Total::of(record.weights[chosen]);
        }
        Ok(())
    }

    fn clear(&mut self) {
        self.text.clear();
        *self = Self { text: std::mem::take(&mut self.text), ..Self::default() };
    }
}

struct Worker<F> {
    shape: Shape,
    filter: F,
    chosen: usize,
}

impl<F: Filter> Parser for Worker<F> {
    type Batch = Chunk;

    const KEEPS_HOLES: bool = true;

    fn parse(&mut self, block: &[u8], chunk: &mut Chunk, tolerance: &mut Tolerance) -> Result<u64> {
        chunk.clear();
        // The offset in the block before which the filter keeps nothing.
        let mut candidate = 0;
        self.shape.walk(block, tolerance, |_, record, start| {
            if candidate <= start {
                candidate = start + self.filter.skip(&block[start..]);
            }
            if candidate > start + record.stack.len() {
                chunk.count(record, self.chosen);
                return Ok(());
            }
            chunk.take(&mut self.filter, record, self.chosen)
        })
    }
}

struct LineStream<'a, N, C> {
    loader: &'a Loader,
    new_filter: N,
    consume: C,
    /// The columns of the output, which the first input sets.
    columns: Option<Columns>,
    summed: SummedColumns,
    /// Whether some input is known to have weights of an unknown unit, so that no header may name one.
    drops_names: bool,
    has_one_input: bool,
    stopped: bool,
}

impl Loader {
    /// Passes every record of the files through a filter, and hands the results to `consume` in
    /// order, until that breaks. Other formats than folded text are folded first, a file at a time.
    pub fn stream<F: Filter>(
        &self,
        feed: Feed,
        new_filter: impl Fn(&Columns) -> F + Sync,
        consume: impl FnMut(&Heading, &Chunk) -> Result<ControlFlow<()>> + Send,
    ) -> Result<()> {
        let mut stream = LineStream {
            loader: self,
            new_filter,
            consume,
            columns: None,
            summed: SummedColumns::default(),
            drops_names: false,
            has_one_input: false,
            stopped: false,
        };
        let Feed::Files(paths) = feed else {
            return stream.filter_profile(&self.load(feed, Wanted::CARRIED)?);
        };
        stream.has_one_input = paths.len() == 1;
        stream.drops_names = paths.len() > 1 && paths.iter().any(|path| self.is_folded_without_names(path));
        for path in paths {
            self.with_format(self.open(path)?, |input, format| {
                if self.takes_text_as_it_is(format) {
                    return stream.filter_folded(input, format);
                }
                let mut collector = self.collector(Wanted::CARRIED, Sum);
                self.import(input, format, &mut collector)?;
                stream.filter_profile(&collector.finish().0)
            })?;
            if stream.stopped {
                break;
            }
        }
        Ok(())
    }

    /// Looks at the start of a file, if it can be read twice. A fault is left for the real reading to report.
    fn is_folded_without_names(&self, path: &Path) -> bool {
        let mut lacks_names = false;
        let look = |mut input, format| {
            lacks_names = import::is_folded(format)
                && Shape::of(&mut input, self.options.columns)?.columns().words().is_empty();
            Ok(())
        };
        if path.is_file() && path != "-" {
            let _ = Input::open(path, self.pace, &Report::default())
                .and_then(|input| self.with_format(input, look));
        }
        lacks_names
    }
}

impl<F, N, C> LineStream<'_, N, C>
where
    F: Filter,
    N: Fn(&Columns) -> F + Sync,
    C: FnMut(&Heading, &Chunk) -> Result<ControlFlow<()>> + Send,
{
    /// The columns of the output. Fails if an input's `columns` do not agree with those of the first input.
    fn agree_on_columns(&mut self, columns: &Columns) -> Result<Columns> {
        self.summed.add(columns)?;
        self.summed.take_warning().inspect(|warning| self.loader.report.note(warning));
        let first = self
            .columns
            .get_or_insert_with(|| if self.drops_names { columns.without_names() } else { columns.clone() });
        if first.headed && columns.words().is_empty() {
            let cause =
                format!("weights of an unknown unit cannot follow the header `{}`", first.words().join(" "));
            return Err(Error::new(cause).hint("name this file first, or add the files up with stack-merge"));
        }
        Ok(first.clone())
    }

    /// Filters folded text block by block, on several threads.
    fn filter_folded(&mut self, mut input: Input, format: &Format) -> Result<()> {
        self.loader.check_format(format, Facts::NONE)?;
        let options = &self.loader.options;
        let shape = Shape::of(&mut input, options.columns)?;
        let columns = Wanted::CARRIED.columns_of(shape.columns(), &self.loader.selection)?.columns;
        let columns = self.agree_on_columns(&columns)?;
        let mut stated = columns.clone();
        let run = folded::read_notes(input.peek_lines(HEAD)?.0, &mut stated);
        let notes = if self.has_one_input { folded::notes(&stated, &run) } else { String::new() };
        let heading = Heading { columns: columns.clone(), notes };
        let tolerance = options.tolerance(&input);
        let mut seen = 0;
        let new_worker =
            || Worker { shape: shape.clone(), filter: (self.new_filter)(&columns), chosen: columns.chosen };
        workers::run(&mut input, Cut::AnyLine, tolerance, new_worker, |chunk, _| {
            seen += chunk.records;
            let flow = (self.consume)(&heading, chunk)?;
            self.stopped = flow.is_break();
            Ok(flow)
        })?;
        if seen == 0 { Err(import::no_samples(format)) } else { Ok(()) }
    }

    /// Filters the stacks of a profile as if they were folded lines.
    fn filter_profile(&mut self, profile: &Profile) -> Result<()> {
        let columns = self.agree_on_columns(profile.columns())?;
        let mut filter = (self.new_filter)(&columns);
        let heading = Heading { columns: columns.clone(), notes: String::new() };
        let mut chunk = Chunk::default();
        let mut stack = Vec::new();
        for row in profile.rows() {
            stack.clear();
            folded::push_stack(profile, row, &mut stack);
            chunk.take(
                &mut filter,
                Record { stack: &stack, weights: profile.stacks.weights(row) },
                columns.chosen,
            )?;
            if chunk.text.len() >= self.loader.pace.block_size || row.index() + 1 == profile.stacks.len() {
                self.stopped = (self.consume)(&heading, &chunk)?.is_break();
                if self.stopped {
                    break;
                }
                chunk.clear();
            }
        }
        Ok(())
    }
}
