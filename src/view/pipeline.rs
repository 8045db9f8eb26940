//! The shell pipeline that gives the viewer's selection as folded text.

use std::fmt::Write;

use super::lists::Topic;
use super::state::State;
use crate::analysis::pattern;
use crate::collect::TimeRange;
use crate::error::{Error, Result};
use crate::model::{Nanoseconds, Weight};
use crate::sys::text::is_hazard;

/// How the viewer was called.
pub struct Invocation {
    /// The words of each command of a pipeline that gives the whole profile. The first one reads it.
    pub commands: Vec<Vec<String>>,
    /// What `--during` was given.
    pub during: Option<TimeRange>,
}

/// The pipeline as one line of shell, with its line break.
pub fn of(state: &State, invocation: &Invocation) -> Result<String> {
    let mut commands = invocation.commands.clone();
    commands[0].extend(narrowing_flags(state, invocation));
    let mut pipe_to = |words: &[&str]| commands.push(words.iter().map(|&word| word.into()).collect());
    let function = state.lists.iter().rev().find_map(|list| match &list.topic {
        Topic::Function(name) => Some(name),
        _ => None,
    });
    if let Some(function) = function {
        if state.scene.profile().catalog.names().all(|name| name != function) {
            pipe_to(&["stack-edit", "--strip", "lines"]);
        }
        pipe_to(&["stack-grep", "-x", "-e", &literal(function)]);
    } else if state.lists.is_empty() {
        if state.scene.is_bottom_up {
            pipe_to(&["stack-edit", "--invert"]);
        }
        // The `[grew]` and `[freed]` roots are added for drawing, so the input's stacks lack them.
        let zoom = state.zoom().iter().skip(state.scene.freed.is_some().into());
        let names: Vec<String> =
            zoom.map(|&frame| literal(state.scene.graph().catalog.name(frame))).collect();
        if !names.is_empty() {
            pipe_to(&["stack-grep", "--stack", &format!("^{}(;|$)", names.join(";"))]);
        }
    }
    if let Some(search) = &state.search {
        pipe_to(&["stack-grep", "-e", &search.text]);
    }
    let quoted = commands.iter().map(|words| shlex::try_join(words.iter().map(String::as_str)));
    Ok(quoted.collect::<Result<Vec<_>, _>>().map_err(Error::new)?.join(" | ") + "\n")
}

/// The flags that select the part of the profile which is shown. They override those given before them.
fn narrowing_flags(state: &State, invocation: &Invocation) -> Vec<String> {
    let scene = &state.scene;
    let mut words = Vec::new();
    let mut add_flag = |flag: &str, value: String| words.extend([flag.to_owned(), value]);
    if let Some(thread) = &scene.narrowing.thread {
        add_flag("--thread", format!("^{}$", literal(thread)));
    }
    if let Some(intervals) = &scene.narrowing.intervals {
        let given = invocation.during.unwrap_or(TimeRange { start: 0, end: None });
        let resolution = scene.subject.sliced.resolution;
        let start = intervals.start.saturating_mul(resolution).max(given.start);
        let end = intervals.end.saturating_mul(resolution).min(given.end.unwrap_or(Nanoseconds::MAX));
        add_flag("--during", format!("{}ms..{}ms", milliseconds(start), milliseconds(end)));
    }
    let columns = scene.subject.sliced.profile.columns();
    let column = scene.narrowing.column;
    if !scene.is_diff() && column != columns.chosen {
        add_flag(
            "--sample-index",
            columns.words().get(column).map_or(column.to_string(), |word| column_name(word, columns.words())),
        );
    }
    words
}

/// What `--sample-index` takes for the column `name/unit`: the name alone, unless another column has that name
/// or the name is a number.
fn column_name(word: &str, all: &[String]) -> String {
    let name = |word: &str| word.split('/').next().unwrap_or_default().to_owned();
    let is_unique = all.iter().filter(|other| name(other) == name(word)).count() == 1;
    if is_unique && name(word).parse::<usize>().is_err() { name(word) } else { word.to_owned() }
}

fn milliseconds(time: Nanoseconds) -> String {
    let exact: Weight = format!("{time}e-6").parse().unwrap_or_default();
    exact.to_string()
}

/// A pattern that matches just this name, and holds nothing that could drive a terminal.
fn literal(name: &[u8]) -> String {
    let mut escaped = String::new();
    for character in pattern::source(name, true).chars() {
        if is_hazard(character) {
            // Writing to a `String` cannot fail.
            let _ = write!(escaped, r"\x{{{:x}}}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
