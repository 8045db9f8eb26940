//! What /proc says about a process and its threads.

use std::fs;

use bstr::ByteSlice;

use crate::sys::text;

/// A thread that had not ended when it was listed.
pub struct Thread {
    pub id: u32,
    pub name: Vec<u8>,
    /// Whether a signal has stopped it.
    pub is_stopped: bool,
    pub process_group: u32,
    /// Whether its process group is the one that its terminal gives input to.
    pub is_in_foreground: bool,
}

/// The live threads of a process, oldest first; none if it has exited. The main thread may have ended
/// while others run on.
pub fn threads(pid: u32) -> impl Iterator<Item = Thread> {
    let entries = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    entries.filter_map(move |entry| thread(pid, entry.file_name().to_str()?.parse().ok()?))
}

/// One thread of a process, unless it has ended.
pub fn thread(pid: u32, id: u32) -> Option<Thread> {
    // The file reads `ID (NAME) STATE PARENT GROUP SESSION TERMINAL FOREGROUND_GROUP ...`.
    let stat = fs::read(format!("/proc/{pid}/task/{id}/stat")).ok()?;
    let (name, rest) = stat.split_once_str("(")?.1.rsplit_once_str(")")?;
    let [state, _, group, _, _, foreground_group, ..] = Vec::from_iter(rest.fields_with(|c| c == ' '))[..]
    else {
        return None;
    };
    if matches!(state, b"Z" | b"X") {
        return None;
    }
    Some(Thread {
        id,
        name: name.to_vec(),
        is_stopped: state == b"T",
        process_group: text::number(group, 10)?.try_into().ok()?,
        is_in_foreground: group == foreground_group,
    })
}

/// A field of `/proc/ID/status`, for the id of a process or a thread.
pub fn status_field(id: u32, field: &str) -> Option<String> {
    let status = fs::read(format!("/proc/{id}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field.as_bytes())?.strip_prefix(b":"))?;
    Some(value.trim_ascii().to_str_lossy().into_owned())
}
