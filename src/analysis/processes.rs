//! Names for processes, which profiles record only for threads.

use crate::error::Result;
use crate::model::{Catalog, Profile};
use crate::sys::hash::HashMap;

const NAMELESS: &[u8] = b"process";

/// A process goes by the last name of its main thread, which is the one after any `exec`. Failing that, it goes by the
/// name that all its threads share. It is looked up by its id in digits, as `Root::Process` spells its frame.
#[derive(Default)]
pub struct ProcessNames(HashMap<Vec<u8>, ProcessName>);

struct ProcessName {
    text: Vec<u8>,
    is_of_main_thread: bool,
}

impl ProcessNames {
    pub fn learn(&mut self, catalog: &Catalog) {
        for thread in catalog.threads() {
            let Some(pid) = thread.pid else { continue };
            let text = thread.name.map_or(NAMELESS, <[u8]>::trim_ascii);
            let offered = || ProcessName { text: text.to_vec(), is_of_main_thread: thread.tid == thread.pid };
            let known = self.0.entry(pid.to_string().into_bytes()).or_insert_with(offered);
            if thread.tid == thread.pid {
                *known = offered();
            } else if !known.is_of_main_thread && known.text != text {
                known.text = NAMELESS.to_vec();
            }
        }
    }

    /// `name-PID`, as `--pid` spells it. What is no process's id stays as it is.
    pub fn with_id(&self, id: &[u8]) -> Vec<u8> {
        self.0.get(id).map_or_else(|| id.to_vec(), |name| [&name.text, &b"-"[..], id].concat())
    }
}

/// A profile of processes under their names alone, which unlike their ids are the same in every run.
pub fn by_name_alone(profile: &Profile) -> Result<Profile> {
    let mut names = ProcessNames::default();
    names.learn(&profile.catalog);
    profile.renamed(|frame, out| {
        let id = profile.catalog.name(frame);
        out.extend_from_slice(names.0.get(id).map_or(id, |name| &name.text));
    })
}
