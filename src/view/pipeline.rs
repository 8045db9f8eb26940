//! The shell pipeline that gives the viewer's selection as folded text.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::lists::Topic;
use super::scene::Scene;
use super::state::{Search, State};
use crate::analysis::pattern;
use crate::collect::TimeRange;
use crate::error::{Error, Result};
use crate::model::{Nanoseconds, Thread, Weight};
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
    commands[0].extend(narrowing_flags(state, invocation)?);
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
        if let Some((freed, &root)) = state.scene.freed.zip(state.zoom().first()) {
            pipe_to(&["stack-merge"]);
            pipe_to(&["awk", if root == freed { "$NF < 0" } else { "$NF > 0" }]);
        }
        let zoom = state.zoom().iter().skip(state.scene.freed.is_some().into());
        let names: Vec<String> =
            zoom.map(|&frame| literal(state.scene.graph().catalog.name(frame))).collect();
        if !names.is_empty() {
            pipe_to(&["stack-grep", "--stack", &format!("^{}(;|$)", names.join(";"))]);
        }
    }
    if let Some(search) = &state.search {
        pipe_to(&["stack-grep", "-e", &search_pattern(search, &state.scene)]);
    }
    let quoted = commands.iter().map(|words| shlex::try_join(words.iter().map(String::as_str)));
    Ok(quoted.collect::<Result<Vec<_>, _>>().map_err(Error::new)?.join(" | ") + "\n")
}

/// The flags that select the part of the profile which is shown. They override those given before them.
fn narrowing_flags(state: &State, invocation: &Invocation) -> Result<Vec<String>> {
    let scene = &state.scene;
    let mut words = thread_flags(scene)?;
    let mut add_flag = |flag: &str, value: String| words.extend([flag.to_owned(), value]);
    if let Some(time) = &scene.narrowing.time {
        let given = invocation.during.unwrap_or(TimeRange { start: 0, end: None });
        let (start, end) = (time.start.max(given.start), time.end.min(given.end.unwrap_or(Nanoseconds::MAX)));
        add_flag("--during", format!("{}ms..{}ms", milliseconds(start), milliseconds(end)));
    }
    let columns = scene.subject.sliced.profile.columns();
    if !scene.is_diff() && scene.narrowing.column != columns.chosen {
        add_flag("--sample-index", columns.selector(scene.narrowing.column));
    }
    Ok(words)
}

/// The flags that keep the picked threads and no other: by name if that will do, and else by id.
fn thread_flags(scene: &Scene) -> Result<Vec<String>> {
    let sliced = &scene.subject.sliced;
    let [picked, others] = [true, false].map(|is_picked| {
        let lanes = sliced
            .table
            .lanes
            .iter()
            .enumerate()
            .filter(|&(at, _)| scene.narrowing.has_lane(at) == is_picked);
        Vec::from_iter(
            lanes.flat_map(|(_, lane)| &lane.phases).map(|phase| phase.thread(&sliced.profile.catalog)),
        )
    });
    if others.is_empty() {
        return Ok(Vec::new());
    }
    let names = picked.iter().map(|thread| thread.name).collect::<Option<BTreeSet<_>>>();
    let is_apart =
        |names: &BTreeSet<_>| others.iter().all(|other| !names.contains(&other.name.unwrap_or_default()));
    if let Some(names) = names.filter(is_apart) {
        return Ok(vec!["--thread".to_owned(), whole_names(names)]);
    }
    let mut flags = Vec::new();
    let mut still_kept = others;
    let ids: [(_, fn(&Thread) -> _); 2] =
        [("--thread-id", |thread| thread.tid), ("--process", |thread| thread.pid)];
    for (flag, id_of) in ids {
        if let Some(ids) = picked.iter().map(id_of).collect::<Option<BTreeSet<i64>>>() {
            flags.extend([flag.to_owned(), Vec::from_iter(ids.iter().map(i64::to_string)).join(",")]);
            still_kept.retain(|other| id_of(other).is_some_and(|id| ids.contains(&id)));
        }
        if still_kept.is_empty() {
            return Ok(flags);
        }
    }
    Err(Error::new("no command can pick these threads, since neither names nor ids set them apart"))
}

/// A pattern for each of these names as a whole.
fn whole_names<'a>(names: impl IntoIterator<Item = &'a [u8]>) -> String {
    match &Vec::from_iter(names.into_iter().map(literal))[..] {
        [name] => format!("^{name}$"),
        // No name holds a `;`.
        [] => ";".to_owned(),
        names => format!("^({})$", names.join("|")),
    }
}

/// The user's pattern, or else its matches one by one, if it would tell a root `# x` from its spelling `#_x`.
fn search_pattern(search: &Search, scene: &Scene) -> String {
    let names = scene.profile().catalog.names();
    let is_misjudged = |name: &[u8]| {
        let respelled = name.strip_prefix(b"# ").map(|rest| [b"#_", rest].concat());
        respelled
            .is_some_and(|respelled| search.pattern.is_match(&respelled) != search.pattern.is_match(name))
    };
    if names.clone().any(is_misjudged) {
        return whole_names(BTreeSet::from_iter(names.filter(|name| search.pattern.is_match(name))));
    }
    search.text.clone()
}

fn milliseconds(time: Nanoseconds) -> String {
    let exact: Weight = format!("{time}e-6").parse().unwrap_or_default();
    exact.to_string()
}

/// A pattern that matches just this name, and holds nothing that could drive a terminal. Folded text writes a root
/// `# x` as `#_x`, since it would be a comment.
fn literal(name: &[u8]) -> String {
    let (opening, name) = name.strip_prefix(b"# ").map_or(("", name), |rest| ("#[ _]", rest));
    let mut escaped = opening.to_owned();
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
