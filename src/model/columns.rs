//! The weight columns of a profile: what each measures, how it was sampled, and which one counts.

use super::{Counted, Measure, Weight};
use crate::error::{Error, Result};
use crate::sys::hash::HashMap;
use crate::sys::text;

#[derive(Clone, Debug)]
pub struct Columns {
    /// A `name/unit` word for each column, or none at all.
    names: Vec<String>,
    count: usize,
    /// By column. It ends at the last column of which something is known.
    sampling: Vec<ColumnSampling>,
    /// The column that tools sort, draw and rank by.
    pub chosen: usize,
    /// Whether folded output opens with the names.
    pub headed: bool,
    /// The format of ours in which a user put these columns together. `None` for a profiler's measures, which are
    /// alternatives to each other.
    pub stored_as: Option<OwnFormat>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OwnFormat {
    Folded,
    Json,
}

impl OwnFormat {
    /// The words under which a file stores [`Columns::stored_as`].
    pub const NAMES: [(Option<Self>, &str); 3] =
        [(Some(Self::Folded), "folded"), (Some(Self::Json), "json"), (None, "profiler")];
}

#[derive(Clone, Copy, Debug, Default)]
struct ColumnSampling {
    period: Option<Weight>,
    counted: Counted,
}

impl Default for Columns {
    fn default() -> Self {
        Self::unnamed(1)
    }
}

impl Columns {
    /// The name of the column that counts samples, in every format that has one.
    pub const SAMPLES: &str = "samples";

    /// Another name for the column that counts samples. [`Columns::position`] finds it when asked for `samples`.
    pub const TICKS: &str = "ticks";

    pub fn unnamed(count: usize) -> Self {
        let chosen = count.saturating_sub(1);
        Self { names: Vec::new(), count, sampling: Vec::new(), chosen, headed: false, stored_as: None }
    }

    /// Columns with the given names and units, made into unique words. The last is chosen. Each is counted as
    /// [`Columns::count_by_names`] says.
    pub fn named<N: AsRef<[u8]>, U: AsRef<[u8]>>(columns: impl IntoIterator<Item = (N, U)>) -> Self {
        let mut taken = HashMap::<String, usize>::default();
        let mut names = Vec::new();
        for (name, unit) in columns {
            let name = word(name.as_ref(), "weight");
            let unit = word(unit.as_ref(), "count");
            let mut unique = format!("{name}/{unit}");
            while let Some(uses) = taken.get_mut(&unique) {
                *uses += 1;
                unique = format!("{name}_{uses}/{unit}");
            }
            taken.insert(unique.clone(), 1);
            names.push(unique);
        }
        let unnamed = Self::unnamed(names.len());
        let mut columns = Self { names, headed: true, ..unnamed };
        columns.sampling = columns.count_by_names();
        columns
    }

    /// The single column of a format that only counts samples.
    pub fn samples() -> Self {
        Self::named([(Self::SAMPLES, "count")])
    }

    /// The same columns, with the first as the default.
    pub fn first_chosen(self) -> Self {
        Self { chosen: 0, ..self }
    }

    /// The same columns, for a profiler that records every span or event and takes no samples.
    pub fn exact(mut self) -> Self {
        (0..self.count).for_each(|column| self.set_counted(column, Counted::Exact));
        self
    }

    /// The measures of a perf event: the count of its samples, and their periods if the input has those.
    pub fn of_event(event: &[u8], has_period: bool) -> Self {
        if !has_period {
            return Self::samples();
        }
        let is_clock =
            [&b"cpu-clock"[..], b"task-clock", b"offcpu-time"].iter().any(|clock| event.starts_with(clock));
        let name = if event.is_empty() { b"period" } else { event };
        Self::named([
            (Self::SAMPLES.as_bytes(), "count"),
            (name, if is_clock { "nanoseconds" } else { "count" }),
        ])
    }

    /// Columns from `name/unit` words; the unit may be missing.
    pub fn from_words<W: AsRef<[u8]>>(words: impl IntoIterator<Item = W>) -> Self {
        Self::named(words.into_iter().map(|word| {
            let word = word.as_ref();
            let slash = word.iter().rposition(|&byte| byte == b'/').unwrap_or(word.len());
            (word[..slash].to_vec(), word.get(slash + 1..).unwrap_or_default().to_vec())
        }))
    }

    /// Most files have no other place than the names to tell which column counts the samples of which.
    /// `alloc_samples` counts itself, `alloc` and `alloc_space`. Where `samples` is the only such column, it counts
    /// every other but those of memory, which is never sampled by a clock. valgrind's events are exact.
    fn count_by_names(&self) -> Vec<ColumnSampling> {
        const VALGRIND: &str = "Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm Bi Bim Ge";
        let measures = (0..self.count).map(|column| self.measure(column));
        let counters: HashMap<&str, usize> = measures
            .clone()
            .zip(0..)
            .filter_map(|(measure, at)| Some((counted_stem(measure)?, at)))
            .collect();
        let counted = |measure: Measure| {
            let stem = measure.name.rsplit_once(['_', '-']).map(|(stem, _)| stem);
            let own = [counted_stem(measure), Some(measure.name), stem].into_iter().flatten();
            let shared = (counters.len() == 1 && !measure.is_memory()).then_some("");
            match own.chain(shared).find_map(|stem| counters.get(stem)) {
                Some(&column) => Counted::By(column),
                None if VALGRIND.split(' ').any(|event| event == measure.name) => Counted::Exact,
                None => Counted::Unknown,
            }
        };
        measures.map(|measure| ColumnSampling { period: None, counted: counted(measure) }).collect()
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The `name/unit` words; empty if the columns have no names.
    pub fn words(&self) -> &[String] {
        &self.names
    }

    /// The name and unit of a column, if it has them.
    pub fn name_and_unit(&self, column: usize) -> Option<(&str, &str)> {
        self.names.get(column)?.split_once('/')
    }

    /// What a column measures, as far as the input tells.
    pub fn measure(&self, column: usize) -> Measure<'_> {
        let (name, unit) = self.name_and_unit(column).unwrap_or_default();
        let ColumnSampling { period, counted } = self.sampling.get(column).copied().unwrap_or_default();
        Measure { name, unit, period, counted }
    }

    /// Says that a column is sampled, with this much weight between two samples on average.
    pub fn set_period(&mut self, column: usize, period: Weight) {
        self.sampling_mut(column).period = Some(period);
    }

    pub fn clear_period(&mut self, column: usize) {
        self.sampling_mut(column).period = None;
    }

    /// Says how a column is counted, where its name does not tell.
    pub fn set_counted(&mut self, column: usize, counted: Counted) {
        self.sampling_mut(column).counted = counted;
    }

    fn sampling_mut(&mut self, column: usize) -> &mut ColumnSampling {
        self.sampling.resize(self.sampling.len().max(column + 1), ColumnSampling::default());
        &mut self.sampling[column]
    }

    /// Gives a named column another name. Its unit stays.
    pub fn rename(&mut self, column: usize, name: &[u8]) {
        self.names[column] = format!("{}/{}", word(name, "period"), self.measure(column).unit);
    }

    /// The same columns with names, made up where they have none.
    pub fn or_made_up(&self) -> Self {
        let named = match self.count {
            _ if !self.names.is_empty() => return self.clone(),
            1 => Self::samples(),
            2 => Self::from_words(["before", "after"]),
            count => Self::from_words((0..count).map(|column| format!("column{column}"))),
        };
        Self { chosen: self.chosen, ..named }
    }

    /// As many columns, of which nothing is known.
    pub fn without_names(&self) -> Self {
        Self { chosen: self.chosen, stored_as: self.stored_as, ..Self::unnamed(self.count) }
    }

    /// Whether these are the before and after of a diff: two without names, or named so.
    pub fn is_diff(&self) -> bool {
        let name = |column| self.name_and_unit(column).map(|(name, _)| name);
        self.count == 2 && matches!((name(0), name(1)), (None, None) | (Some("before"), Some("after")))
    }

    /// The column with this name, or this `name/unit` word.
    pub fn position(&self, name: &str) -> Option<usize> {
        let name_only = word(name.as_bytes(), "");
        let by_name =
            || (0..self.count).find(|&at| self.name_and_unit(at).is_some_and(|(n, _)| n == name_only));
        let ticks = || {
            self.names
                .iter()
                .position(|word| name == Self::SAMPLES && word.strip_suffix("/count") == Some(Self::TICKS))
        };
        // This is how pprof shows the columns that we wrote for it.
        let as_identifier =
            || (0..self.names.len()).find(|&at| text::identifier(self.measure(at).name) == name);
        self.names.iter().position(|word| word == name).or_else(by_name).or_else(ticks).or_else(as_identifier)
    }

    /// For a column that counts objects on a heap, the column of their bytes. A heap is sampled by bytes.
    pub fn bytes_of_objects(&self, column: usize) -> Option<usize> {
        self.position(&format!("{}_space", self.measure(column).name.strip_suffix("_objects")?))
    }

    /// The column that `--sample-index` means.
    pub fn find(&self, wanted: &str) -> Result<usize> {
        let by_number = wanted.parse().ok().filter(|&column| column < self.count);
        by_number.or_else(|| self.position(wanted)).ok_or_else(|| {
            Error::new(format!("no column `{wanted}`: the input has {}", self.describe()))
                .hint("--sample-index takes a column's name, or its number counted from 0")
        })
    }

    /// The shortest text for which [`Columns::find`] gives this column.
    pub fn selector(&self, column: usize) -> String {
        let finds_it = |text: &&str| text != &"all" && self.find(text).is_ok_and(|found| found == column);
        let texts = self.names.get(column).into_iter().flat_map(|word| [self.measure(column).name, word]);
        texts.into_iter().find(finds_it).map_or_else(|| column.to_string(), str::to_owned)
    }

    /// The given columns, in that order, with the last chosen. One whose count is left behind has none.
    pub fn select(&self, columns: &[usize]) -> Self {
        let new_places: HashMap<usize, usize> = columns.iter().copied().zip(0..).collect();
        let moved = |&old: &usize| {
            let Measure { period, counted, .. } = self.measure(old);
            let counted = match counted {
                Counted::By(old) => new_places.get(&old).map_or(Counted::Unknown, |&new| Counted::By(new)),
                other => other,
            };
            ColumnSampling { period, counted }
        };
        Self {
            names: columns.iter().filter_map(|&column| self.names.get(column).cloned()).collect(),
            sampling: columns.iter().map(moved).collect(),
            headed: self.headed,
            stored_as: self.stored_as,
            ..Self::unnamed(columns.len())
        }
    }

    /// The chosen column alone.
    pub fn only_chosen(&self) -> Self {
        self.select(&[self.chosen])
    }

    /// Fails unless these columns can be set beside `earlier`: as many, and with the same names if both have names.
    pub fn check_against(&self, earlier: &Self) -> Result<()> {
        let unnamed = self.names.is_empty() || earlier.names.is_empty();
        if self.count == earlier.count && (unnamed || self.names == earlier.names) {
            return Ok(());
        }
        let ours = self.describe();
        let theirs = earlier.describe();
        Err(Error::new(format!("the columns do not agree: {ours} here, {theirs} before")).hint(
            "pick the same column of each file with --sample-index or --weight samples, or give --columns",
        ))
    }

    /// For messages: `2 columns (samples/count, cpu/nanoseconds)`.
    pub fn describe(&self) -> String {
        let names =
            if self.names.is_empty() { String::new() } else { format!(" ({})", self.names.join(", ")) };
        text::count(self.count as u64, "column") + &names
    }
}

/// For a column that counts samples, what they are of: `alloc` for `alloc_samples`, and nothing for `samples`.
fn counted_stem(measure: Measure<'_>) -> Option<&str> {
    match measure.name {
        _ if measure.unit != "count" => None,
        Columns::SAMPLES | Columns::TICKS => Some(""),
        name => name.strip_suffix(Columns::SAMPLES)?.strip_suffix(['_', '-']),
    }
}

/// Half of a header word: no blanks, slashes, quotes or `;`, and never empty.
fn word(name: &[u8], default: &str) -> String {
    let name = String::from_utf8_lossy(name.trim_ascii());
    let name =
        name.replace(|c: char| c.is_whitespace() || c.is_control() || matches!(c, '/' | ';' | '"'), "_");
    if name.is_empty() { default.to_owned() } else { name }
}
