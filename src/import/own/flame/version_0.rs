//! What differs in the payload of release 0.1.0, which has no version. Its first line also has the slices.

use bstr::ByteSlice;

use super::contents::{Contents, StoredColumn};
use super::frames::StoredFrames;
use super::samples::{StoredPhase, StoredSamples, StoredSlice, weight_columns};
use super::values::{damaged, integers, members, text};
use crate::error::{Error, Result};
use crate::wire::json::JsonReader;

/// Reads or skips the value of a key of the first line.
pub fn read_value(
    json: &mut JsonReader,
    key: &str,
    contents: &mut Contents,
    samples: &mut StoredSamples,
) -> Result<()> {
    match key {
        "measures" => json.list(read_measure).map(|columns| contents.columns = columns),
        "page" => members(json, |json, key| match key {
            "sources" => contents.frames.read(json),
            "threadRoots" => integers(json).map(|names| mark_thread_roots(&mut contents.frames, names)),
            "slices" => read_slices(json, samples),
            _ => json.skip(),
        }),
        _ => json.skip(),
    }
}

/// It tells only how amounts were written, from which the unit follows.
fn read_measure(json: &mut JsonReader) -> Result<StoredColumn> {
    const TIMES: [(f64, &str); 4] =
        [(1.0, "nanoseconds"), (1e3, "microseconds"), (1e6, "milliseconds"), (1e9, "seconds")];
    const SIZES: [(f64, &str); 3] = [(1.0, "bytes"), (1024.0, "kilobytes"), (1024.0 * 1024.0, "megabytes")];
    let mut column = StoredColumn::default();
    members(json, |json, key| {
        let mut scaled_by = |units: &[(f64, &'static str)]| {
            let size = json.optional(JsonReader::float)?;
            Ok::<_, Error>(
                units.iter().find(|(own, _)| Some(*own) == size).map(|(_, unit)| unit.as_bytes().to_vec()),
            )
        };
        let unit = match key {
            "nanoseconds" => scaled_by(&TIMES)?,
            "bytes" => scaled_by(&SIZES)?,
            "suffix" => json.string()?.split_once_str(" of ").map(|(unit, _)| unit.to_vec()),
            "name" => text(json).map(|name| column.name = name).map(|()| None)?,
            _ => json.skip().map(|()| None)?,
        };
        column.unit = unit.unwrap_or(std::mem::take(&mut column.unit));
        Ok(())
    })?;
    Ok(column)
}

fn mark_thread_roots(table: &mut StoredFrames, mut names: Vec<usize>) {
    names.sort_unstable();
    let is_root =
        |&frame: &u32| table.name_number(frame).is_some_and(|name| names.binary_search(&name).is_ok());
    table.thread_roots = (0..table.len() as u32).filter(is_root).collect();
}

fn read_slices(json: &mut JsonReader, samples: &mut StoredSamples) -> Result<()> {
    let (mut stacks, mut threads, mut buckets, mut resolution) =
        (Vec::new(), Vec::new(), Vec::<i64>::new(), 0);
    members(json, |json, key| {
        match key {
            "resolution" => resolution = json.optional(JsonReader::integer)?.unwrap_or(0),
            "threads" => samples.phases = json.list(read_thread)?,
            "stack" => stacks = integers(json)?,
            "thread" => threads = integers(json)?,
            "bucket" => buckets = integers(json)?,
            "weights" => samples.slice_weights = weight_columns(json)?,
            _ => json.skip()?,
        }
        Ok(())
    })?;
    if stacks.len() != threads.len() || stacks.len() != buckets.len() {
        return Err(damaged("columns differ in length"));
    }
    let time_of = |bucket| u64::try_from(bucket).ok().map(|bucket| bucket.saturating_mul(resolution));
    let slices = stacks.into_iter().zip(threads).zip(buckets);
    samples.slices =
        slices.map(|((stack, phase), bucket)| StoredSlice { time: time_of(bucket), stack, phase }).collect();
    Ok(())
}

fn read_thread(json: &mut JsonReader) -> Result<StoredPhase> {
    let mut phase = StoredPhase::default();
    members(json, |json, key| {
        match key {
            "name" => phase.name = json.optional(text)?,
            "tid" => phase.tid = json.optional(JsonReader::integer)?,
            _ => json.skip()?,
        }
        Ok(())
    })?;
    Ok(phase)
}

/// Gives a diff its column before, which has no entry of its own.
pub fn complete_columns(contents: &mut Contents) {
    if let ([only], true) = (&contents.columns[..], contents.is_diff) {
        contents.columns = vec![only.clone(); 2];
    }
}

/// Negative weights were stored without their signs, with a frame for the sign at the root of every stack, or at
/// its leaf in a reversed graph. The weight that `--total` adds has no frames at all.
pub fn restore_signs(table: &StoredFrames, samples: &mut StoredSamples) {
    let StoredSamples { frames, stacks, weights, slices, .. } = samples;
    let ([weights], []) = (&mut weights[..], &slices[..]) else { return };
    let sign_of = |frame: &u32| match table.name(*frame)? {
        b"[freed]" => Some(true),
        b"[grew]" => Some(false),
        _ => None,
    };
    let signs_at = |end: fn(&[u32]) -> Option<&u32>| {
        let signs = stacks.iter().map(|stack| end(&frames[stack.clone()]).map_or(Some(false), sign_of));
        signs.collect::<Option<Vec<bool>>>()
    };
    let at_root = signs_at(<[u32]>::first).map(|signs| (signs, 1, 0));
    let Some((are_freed, from_root, from_leaf)) =
        at_root.or(signs_at(<[u32]>::last).map(|signs| (signs, 0, 1)))
    else {
        return;
    };
    for ((stack, weight), is_freed) in stacks.iter_mut().zip(weights).zip(are_freed) {
        if stack.start < stack.end {
            *stack = stack.start + from_root..stack.end - from_leaf;
        }
        if is_freed {
            *weight = weight.negated();
        }
    }
}
