//! speedscope's own format, sampled and evented. A file's profiles, usually one for each thread, add up.

mod file;
mod samples;

use self::file::{SpeedscopeFile, SpeedscopeProfile};
use self::samples::{ColumnLayout, SpeedscopeSamples, ThreadProfile};
use super::support::frame_at;
use super::support::json::{JsonImport, Sign, located_frame, verbatim_frame};
use super::{Format, Memory};
use crate::error::Result;
use crate::folded;
use crate::model::{Facts, FrameId, SampleSink, Source, Thread};
use crate::sys::text;
use crate::wire::json;

pub const FORMAT: Format = Format {
    name: "speedscope",
    title: "a speedscope profile",
    about: "speedscope, py-spy, rbspy and dotnet-trace",
    recorded_by: "`py-spy record -f speedscope -o FILE -- PROGRAM`",
    measures: "the file's unit; samples",
    provides: Facts::all_of(&[Facts::TIME, Facts::THREAD_AND_IDS, Facts::SOURCE]),
    memory: Memory::Whole,
    signs: &[
        Sign::key("shared.frames"),
        Sign::key("profiles.samples"),
        Sign::key("profiles.weights"),
        Sign::key("profiles.events"),
        Sign::key("$schema").weak(),
        Sign::array("profiles").weak(),
    ],
    read: |mut input, options, sink| {
        JsonImport::new(&mut input, "speedscope JSON", options, sink).each_whole(read)
    },
    ..Format::TEXT
};

fn read(import: &mut JsonImport) -> Result<()> {
    let file = SpeedscopeFile::read(&mut import.json)?;
    let frames = file.frames.iter().map(|frame| declare_frame(import.sink, &file, frame)).collect();
    let mut tracks = Vec::new();
    for (index, profile) in file.profiles.iter().enumerate() {
        if !profile.samples.is_empty() || !profile.events.is_empty() {
            let own_name = profile.thread.as_deref().map(json::restore_name);
            let thread = match profile.measure {
                Some(_) => Thread { name: own_name.as_deref(), pid: profile.pid, tid: profile.tid },
                None => thread_named(&profile.name),
            };
            tracks.push(ThreadProfile { index, profile, thread: import.sink.thread(thread) });
        }
    }
    let Some(layout) = choose_layout(import.sink, &file, &tracks) else { return Ok(()) };
    let columns = &layout.columns;
    import.sink.begin(columns)?;
    let keeps_only_default =
        (0..columns.count()).all(|column| import.sink.keeps_column(column) == (column == columns.chosen));
    if layout.mixes_units() && keeps_only_default {
        import.tolerance.note(format_args!(
            "the profiles make {}, and the default is {}; --sample-index takes another, or `all`",
            columns.describe(),
            columns.words()[columns.chosen]
        ));
    }
    let mut samples = SpeedscopeSamples::new(import, &file, &layout, frames);
    for track in &tracks {
        samples.add_profile(import, track)?;
    }
    samples.flush(import)
}

/// A profile's thread. Its ids are in names such as py-spy's `Process 41 Thread 42 "MainThread"` and rbspy's
/// `rbspy profile - pid 41`.
fn thread_named(name: &[u8]) -> Thread<'_> {
    let (pid, tid) = match text::words(name).take(6).collect::<Vec<_>>()[..] {
        [b"Process", pid, b"Thread", tid, ..] => (text::decimal(pid), text::decimal(tid)),
        [b"Thread", tid, [b'"', ..], ..] => (None, text::decimal(tid)),
        [b"rbspy", b"profile", b"-", b"pid", pid] => (text::decimal(pid), None),
        _ => (None, None),
    };
    Thread { name: Some(name), pid, tid }
}

fn declare_frame(sink: &mut dyn SampleSink, file: &SpeedscopeFile, frame: &file::SharedFrame) -> FrameId {
    let name = file.texts.get(frame.name);
    let path = frame.file.map_or(&[][..], |path| file.texts.get(path));
    if !file.is_ours {
        return located_frame(sink, name, path, frame.line, frame.column);
    }
    // Our names are those of folded text, which may hold the line already.
    let name = json::restore_name(name);
    if path.is_empty() || folded::parse_frame(&name).source.is_some() {
        return verbatim_frame(sink, &name);
    }
    let path = json::restore_name(path);
    let source = Source::new(&path, frame.line.max(0).unsigned_abs()).at_column(frame.column);
    sink.frame(frame_at(&name, Some(source)))
}

/// The columns follow the profiles whose threads are selected, so that picking one by name gives its own unit.
fn choose_layout(
    sink: &dyn SampleSink,
    file: &SpeedscopeFile,
    tracks: &[ThreadProfile],
) -> Option<ColumnLayout> {
    let is_kept = |track: &&ThreadProfile| sink.keeps_thread(track.thread);
    let mut kept: Vec<&ThreadProfile> = tracks.iter().filter(is_kept).collect();
    if kept.is_empty() {
        kept.extend(tracks);
    }
    let active = kept.iter().find(|track| Some(track.index as i64) == file.active).or(kept.first())?;
    let profiles: Vec<&SpeedscopeProfile> = kept.iter().map(|track| track.profile).collect();
    Some(ColumnLayout::new(file, &profiles, active.profile))
}
