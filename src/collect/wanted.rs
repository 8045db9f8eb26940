//! What a tool wants of its inputs, and which of an input's columns it then gets.

use super::naming::{Naming, Root};
use super::selection::Selection;
use crate::error::{Error, Result};
use crate::model::{Columns, Counted, Facts, Merge, OwnFormat, Weight};

/// A tool's whole say in how its inputs are read. Write the fields that apply, and end with `..Wanted::ONE`.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// The columns to carry besides the chosen one. `--sample-index all` raises this to every column.
    pub others: OtherColumns,
    /// Whether a user who names a column gets it alone. Otherwise it only becomes the chosen one.
    pub named_alone: bool,
    /// Whether to keep the column that counts the samples of the chosen one, before it.
    pub counts: bool,
    /// Whether a column that is taken out of an input keeps its header in folded text.
    pub header: bool,
    /// Which equal stacks become one row.
    pub merge: Merge,
    /// The facts to keep of each frame. Frames that differ in them stay apart, even under one name. With
    /// [`Facts::LABELS`], labels are kept as root frames, and with [`Facts::THREAD`], so is the thread as labels.
    pub facts: Facts,
    /// More facts to keep when a single file is read and stores them itself. A perf recording does not: its
    /// facts would have to be looked up in debug information.
    pub facts_if_stored: Facts,
    /// An input that lacks one of these facts is refused.
    pub required: Facts,
    /// How the thread shows, if that is not for the user to say.
    pub root: Option<Root>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum OtherColumns {
    /// The tool works on one column, and refuses `--sample-index all`.
    None,
    /// Those that `stack-to-json` wrote, so that its JSON folds back into the text that it came from.
    OfOwnJson,
    /// Those of folded text too, such as the two of a diff.
    OfOwnFormats,
    /// Every measure of a profiler too, as long as all inputs have the same ones.
    All,
}

impl Wanted {
    /// The chosen column, with frames that are only names.
    pub const ONE: Self = Self {
        others: OtherColumns::None,
        named_alone: false,
        counts: false,
        header: false,
        merge: Merge::All,
        facts: Facts::NONE,
        facts_if_stored: Facts::NONE,
        required: Facts::NONE,
        root: None,
    };

    /// For a filter, which passes on all the columns that a user has put together.
    pub const CARRIED: Self = Self { others: OtherColumns::OfOwnFormats, ..Self::ONE };

    /// Picks the columns of one input.
    pub fn columns_of(&self, input: &Columns, selection: &Selection) -> Result<KeptColumns> {
        let chosen = selection.chosen_column(input)?;
        let is_named = selection.measure.is_some() || selection.weighs_by_count;
        let keeps_all = match self.others {
            OtherColumns::None if selection.every_measure => {
                return Err(Error::new(
                    "this tool works on one column, so --sample-index cannot be `all`, nor --all-events be given",
                ));
            }
            _ if selection.every_measure => true,
            _ if is_named && self.named_alone => false,
            OtherColumns::None => false,
            OtherColumns::OfOwnJson => input.stored_as == Some(OwnFormat::Json),
            OtherColumns::OfOwnFormats => input.stored_as.is_some(),
            OtherColumns::All => true,
        };
        let input_width = input.count();
        let every = 0..input_width;
        if keeps_all && input.stored_as.is_some() {
            let mut columns = input.clone();
            columns.chosen = chosen;
            return Ok(KeptColumns { columns, from: every.collect(), input_width });
        }
        let counter = match input.measure(chosen).counted {
            _ if !self.counts => None,
            Counted::By(column) => Some(column),
            Counted::Exact | Counted::Unknown => input.bytes_of_objects(chosen),
        };
        let others = every.filter(|&column| column != chosen && (keeps_all || Some(column) == counter));
        // The last column of folded text is the one that counts.
        let from: Vec<usize> = others.chain([chosen]).collect();
        let mut columns = input.select(&from);
        columns.headed &= keeps_all || self.header;
        Ok(KeptColumns { columns, from, input_width })
    }

    /// The user's naming, with the tool's say on root frames.
    pub(super) fn naming(&self, users: &Naming) -> Naming {
        let labels = users.labels.clone().or(self.facts.has(Facts::LABELS).then(Vec::new));
        Naming { root: self.root.unwrap_or(users.root), labels, ..users.clone() }
    }

    /// Whether the tool can do with the chosen column alone, where the other columns of its inputs differ.
    pub(super) fn can_drop_others(&self, selection: &Selection) -> bool {
        self.counts || self.others == OtherColumns::All && !selection.every_measure
    }
}

/// The columns to keep of one input.
pub struct KeptColumns {
    pub columns: Columns,
    /// For each kept column, its place in the input.
    from: Vec<usize>,
    input_width: usize,
}

impl KeptColumns {
    /// Fills `kept` from a row of the input. False if the row is to be skipped: some columns are left out,
    /// and the kept ones are all zero.
    #[inline]
    pub fn apply(&self, weights: &[Weight], kept: &mut Vec<Weight>) -> bool {
        kept.clear();
        kept.extend(self.from.iter().map(|&column| weights[column]));
        self.from.len() == self.input_width || kept.iter().any(|&weight| weight != Weight::ZERO)
    }

    /// Whether a column of the input is kept.
    pub(super) fn has(&self, column: usize) -> bool {
        self.from.len() == self.input_width || self.from.contains(&column)
    }

    pub(super) fn chosen_in_input(&self) -> usize {
        self.from[self.columns.chosen]
    }

    pub(super) fn keep_only_chosen(&mut self) {
        self.from = vec![self.chosen_in_input()];
        self.columns = self.columns.only_chosen();
    }
}

/// The columns of a sum, as its inputs come.
#[derive(Default)]
pub struct SummedColumns {
    /// `None` before the first input.
    columns: Option<Columns>,
    /// The names that the sum lost, because another input had none. Later inputs must still agree with them.
    lost: Option<Columns>,
    has_told_of_loss: bool,
}

impl SummedColumns {
    pub fn get(&self) -> Option<&Columns> {
        self.columns.as_ref()
    }

    /// Fails if the input's columns measure something else. The sum keeps only what holds for every input, so
    /// weights of an unknown unit make its unit unknown.
    pub fn add(&mut self, input: &Columns) -> Result<&Columns> {
        let sum = self.columns.get_or_insert_with(|| input.clone());
        input.check_against(self.lost.as_ref().unwrap_or(sum))?;
        if sum.words().is_empty() != input.words().is_empty() {
            self.lost = Some(if sum.words().is_empty() { input.clone() } else { sum.clone() });
            *sum = sum.without_names();
        }
        for column in 0..sum.words().len() {
            if sum.measure(column).counted != input.measure(column).counted {
                sum.set_counted(column, Counted::Unknown);
            }
            if sum.measure(column).period != input.measure(column).period {
                sum.clear_period(column);
            }
        }
        Ok(sum)
    }

    /// The warning for a sum that has lost its unit. It is given once.
    pub fn take_warning(&mut self) -> Option<String> {
        let lost = self.lost.as_ref().filter(|_| !std::mem::replace(&mut self.has_told_of_loss, true))?;
        Some(format!(
            "weights of an unknown unit are added to {}, so the sum's unit is unknown; \
             `stack-collapse --header` keeps a unit in folded text",
            lost.words().join(", ")
        ))
    }

    pub(super) fn keep_only_chosen(&mut self) {
        self.columns.iter_mut().chain(&mut self.lost).for_each(|columns| *columns = columns.only_chosen());
    }
}
