//! The columns that a profile's threads fill, and each sample's time and weights.

use super::file::{FirefoxThread, Meta};
use crate::error::{Error, Result};
use crate::model::{Columns, Counted, SampleSink, Weight};

pub const NANOSECONDS_PER_MILLISECOND: f64 = 1e6;
pub const MAX_COLUMNS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WeightKind {
    FirefoxSamples,
    Time,
    Cpu,
    Space,
}

impl WeightKind {
    /// What a thread's `weight` is.
    fn of(thread: &FirefoxThread) -> Self {
        match &thread.samples.weight_type[..] {
            b"tracing-ms" => Self::Time,
            b"bytes" => Self::Space,
            _ => Self::FirefoxSamples,
        }
    }

    fn name_and_unit(self) -> (&'static str, &'static str) {
        match self {
            Self::FirefoxSamples => (Columns::SAMPLES, "count"),
            Self::Time => ("time", "nanoseconds"),
            Self::Cpu => ("cpu", "nanoseconds"),
            Self::Space => ("space", "bytes"),
        }
    }
}

pub struct Measures {
    /// The columns that are to be filled, and what each measures.
    filled: Vec<(usize, WeightKind)>,
    pub columns: Columns,
    /// Whether some thread has no weight in the default column, which is what the first thread weighs in.
    pub is_mixed: bool,
}

impl Measures {
    /// `threads` are those that have samples. `None` if there is none.
    pub fn new(threads: &[(&Meta, &FirefoxThread)]) -> Option<Self> {
        let &(first_meta, first) = threads.first()?;
        let mut measures = Vec::new();
        for &(meta, thread) in threads {
            let own = WeightKind::of(thread);
            let has_cpu = meta.cpu_unit.is_some() && !thread.samples.column("threadCPUDelta").is_empty();
            measures.push(own);
            measures.extend(
                (own == WeightKind::FirefoxSamples && meta.interval.is_some()).then_some(WeightKind::Time),
            );
            measures.extend(has_cpu.then_some(WeightKind::Cpu));
        }
        measures.sort();
        measures.dedup();
        let default = WeightKind::of(first);
        let is_mixed = threads.iter().any(|(_, thread)| WeightKind::of(thread) != default);
        let mut columns = Columns::named(measures.iter().map(|measure| measure.name_and_unit()));
        columns.chosen = measures.binary_search(&default).ok()?;
        if threads.iter().any(|(_, thread)| WeightKind::of(thread) == WeightKind::Time) {
            // The time of a traced thread is that of its spans, which no count of samples covers.
            let counted = if is_mixed { Counted::Unknown } else { Counted::Exact };
            columns.set_counted(measures.binary_search(&WeightKind::Time).ok()?, counted);
        }
        if let Some(interval) =
            first_meta.interval.filter(|_| default == WeightKind::FirefoxSamples && !is_mixed)
        {
            columns.set_period(
                measures.binary_search(&WeightKind::Time).ok()?,
                Weight::from((interval * NANOSECONDS_PER_MILLISECOND).round() as u64),
            );
        }
        Some(Self { filled: measures.into_iter().enumerate().collect(), columns, is_mixed })
    }

    /// Declares the columns, and from then on fills only those that the sink keeps.
    pub fn declare(&mut self, sink: &mut dyn SampleSink) -> Result<()> {
        sink.begin(&self.columns)?;
        self.filled.retain(|&(column, _)| sink.keeps_column(column));
        Ok(())
    }

    /// For each row of a thread's samples, its weight in each column.
    pub fn weigher<'a>(
        &'a self,
        meta: &'a Meta,
        thread: &'a FirefoxThread,
    ) -> impl Fn(usize) -> Result<[Weight; MAX_COLUMNS]> + 'a {
        let own = WeightKind::of(thread);
        let weights = thread.samples.column("weight");
        let cpu_deltas = thread.samples.column("threadCPUDelta");
        let interval = (meta.interval.unwrap_or(0.0) * NANOSECONDS_PER_MILLISECOND).round();
        move |row| {
            let weight = weights.get(row).unwrap_or(1.0);
            let mut row_weights = [Weight::ZERO; MAX_COLUMNS];
            for &(column, measure) in &self.filled {
                row_weights[column] = exactly(match (measure, own) {
                    (WeightKind::Time, WeightKind::Time) => (weight * NANOSECONDS_PER_MILLISECOND).round(),
                    (WeightKind::Time, WeightKind::FirefoxSamples) => (weight * interval).round(),
                    (WeightKind::Cpu, _) => {
                        (cpu_deltas.get(row).unwrap_or(0.0) * meta.cpu_unit.unwrap_or(0.0)).round()
                    }
                    _ if measure == own => weight,
                    _ => 0.0,
                })?;
            }
            Ok(row_weights)
        }
    }
}

/// The decimal that a number was written as.
#[inline]
fn exactly(number: f64) -> Result<Weight> {
    match number as i64 {
        whole if whole as f64 == number && whole != i64::MAX => Ok(Weight::signed(whole)),
        _ => Weight::parse(number.to_string().as_bytes())
            .unwrap_or_else(|| Err(Error::new("a weight is too large"))),
    }
}
