//! speedscope's file format, with a sampled profile for each thread.

use std::io::Write;

use super::format::{OutputFormat, Takes};
use crate::collect::{Track, TrackedProfile, Wanted};
use crate::error::Result;
use crate::model::{Catalog, Facts, Id, Interner, Thread};
use crate::wire::json::{self, Members};

pub const FORMAT: OutputFormat = OutputFormat {
    name: "speedscope",
    about: "speedscope's JSON",
    file_names: &["*.speedscope.json"],
    wanted: Wanted { facts: Facts::all_of(&[Facts::SOURCE, Facts::COLUMN]), ..Wanted::CARRIED },
    takes: Takes::Tracks(|tracked, _, mut out| write(&tracked, &mut out)),
    ..OutputFormat::TEXT
};

/// speedscope recognises its own files by this exact text.
const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";
const UNITS: [&str; 5] = ["nanoseconds", "microseconds", "milliseconds", "seconds", "bytes"];

fn write(tracked: &TrackedProfile, out: &mut impl Write) -> Result<()> {
    tracked.refuse_negative("a speedscope file")?;
    write!(out, r#"{{"$schema":"{SCHEMA}","exporter":"stackutils","shared":{{"frames":"#)?;
    write_frames(&tracked.profile.catalog, out)?;
    out.write_all(br#"},"profiles":["#)?;
    if tracked.tracks.is_empty() {
        write_profile(tracked, &Track::default(), out)?;
    }
    for (index, track) in tracked.tracks.iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        write_profile(tracked, track, out)?;
    }
    let heaviest = tracked.tracks.iter().enumerate().rev().max_by_key(|(_, track)| track.total());
    Ok(writeln!(out, r#"],"activeProfileIndex":{}}}"#, heaviest.map_or(0, |(index, _)| index))?)
}

/// Each line of a function is a frame of its own. speedscope tells frames apart by their `key`, which is their index
/// unless they have one. So all frames of one name get the key of the first, and are drawn as one function.
fn write_frames(catalog: &Catalog, out: &mut impl Write) -> std::io::Result<()> {
    let mut names = Interner::<u8>::default();
    let mut first_of_name = Vec::new();
    json::write_array(out, catalog.frames(), |text, frame| {
        text.push(b'{');
        json::push_string(Members(text).key("name"), catalog.name(frame));
        if let Some(source) = catalog.frame(frame).source {
            Members(text).text("file", source.file);
            Members(text).integer("line", Some(source.line).filter(|&line| line > 0));
            Members(text).integer("col", Some(source.column).filter(|&column| column > 0));
        }
        let name = names.intern(catalog.name(frame));
        first_of_name.resize(names.len(), frame);
        let first = first_of_name[name.index()];
        Members(text).integer("key", (first != frame).then_some(first.index()));
        text.push(b'}');
    })
}

fn write_profile(tracked: &TrackedProfile, track: &Track, out: &mut impl Write) -> Result<()> {
    let profile = &tracked.profile;
    let (measure, unit) =
        profile.columns().name_and_unit(profile.columns().chosen).unwrap_or(("profile", ""));
    let unit = if UNITS.contains(&unit) { unit } else { "none" };
    let thread = tracked.thread(track);
    let mut text = br#"{"type":"sampled""#.to_vec();
    if thread == Thread::default() {
        Members(&mut text).text("name", measure.as_bytes());
    } else {
        // speedscope passes over the keys after the name, which are for reading the file back.
        json::push_string(Members(&mut text).key("name"), &title(thread));
        Members(&mut text).text("measure", measure.as_bytes());
        Members(&mut text).text("thread", thread.name.unwrap_or_default());
        Members(&mut text).integer("pid", thread.pid);
        Members(&mut text).integer("tid", thread.tid);
    }
    out.write_all(&text)?;
    write!(out, r#","unit":"{unit}","startValue":0,"endValue":{},"samples":"#, track.total())?;
    json::write_array(out, &track.samples, |text, sample| {
        let frames = profile.stacks.frames(sample.row);
        json::push_array(text, frames.iter().map(|frame| frame.index()), json::push_integer);
    })?;
    out.write_all(b",\"weights\":")?;
    json::write_array(out, &track.samples, |text, sample| sample.weight.push_to(text))?;
    Ok(out.write_all(b"}")?)
}

/// `worker 7/9`, with as many of the process's and the thread's id as are known.
fn title(thread: Thread) -> Vec<u8> {
    let ids = Vec::from_iter([thread.pid, thread.tid].into_iter().flatten().map(|id| id.to_string()));
    [thread.name.unwrap_or(b"thread"), b" ", ids.join("/").as_bytes()].concat().trim_ascii().to_vec()
}
