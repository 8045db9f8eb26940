//! A sampled profile in speedscope's file format.

use std::io::Write;

use super::format::{OutputFormat, Takes};
use crate::collect::Wanted;
use crate::error::Result;
use crate::model::{Id, Merge, Profile};
use crate::wire::json;

pub const FORMAT: OutputFormat = OutputFormat {
    name: "speedscope",
    about: "speedscope's JSON",
    file_names: &["*.speedscope.json"],
    wanted: Wanted { merge: Merge::Nothing, ..Wanted::CARRIED },
    takes: Takes::Profile(|profile, _, mut out| write(&profile, &mut out)),
    ..OutputFormat::TEXT
};

/// speedscope recognises its own files by this exact text.
const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";
const UNITS: [&str; 5] = ["nanoseconds", "microseconds", "milliseconds", "seconds", "bytes"];

fn write(profile: &Profile, out: &mut impl Write) -> Result<()> {
    profile.refuse_negative("a speedscope file")?;
    let chosen = profile.columns().chosen;
    let (name, unit) = profile.columns().name_and_unit(chosen).unwrap_or(("profile", ""));
    let unit = if UNITS.contains(&unit) { unit } else { "none" };
    write!(out, r#"{{"$schema":"{SCHEMA}","exporter":"stackutils","shared":{{"frames":"#)?;
    json::write_array(out, profile.catalog.names(), |text, name| {
        text.extend_from_slice(b"{\"name\":");
        json::push_string(text, name);
        text.push(b'}');
    })?;
    let mut quoted = Vec::new();
    json::push_string(&mut quoted, name.as_bytes());
    out.write_all(br#"},"profiles":[{"type":"sampled","name":"#)?;
    out.write_all(&quoted)?;
    write!(out, r#","unit":"{unit}","startValue":0,"endValue":{},"samples":"#, profile.total(chosen))?;
    json::write_array(out, profile.stacks.iter(), |text, (frames, _)| {
        json::push_array(text, frames.iter().map(|frame| frame.index()), json::push_integer);
    })?;
    out.write_all(b",\"weights\":")?;
    json::write_array(out, profile.rows(), |text, row| profile.weight(row).push_to(text))?;
    Ok(out.write_all(b"}]}\n")?)
}
