//! Threads, their names and their address spaces, as they stand at one moment of a recording.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use ahash::{HashMap, HashSet};

use crate::error::{Error, Result};
use crate::symbols::{LibraryId, Ranges};

/// A thread is still sampled for a moment after its exit record, so this many are remembered.
const LINGERING: usize = 4096;

/// The most mappings that all live processes may have between them.
const MAX_MAPPINGS: usize = 1 << 23;

#[derive(Clone, Copy)]
pub struct Mapping {
    pub library: LibraryId,
    /// An address less this is an offset into the library.
    pub bias: u64,
}

#[derive(Clone, Default)]
pub struct Space {
    /// Shared with the parent until either changes it.
    pub mappings: Rc<Ranges<Mapping>>,
    /// Equal in two spaces only if their mappings are.
    pub version: u64,
}

pub struct Thread {
    pub pid: i32,
    pub name: Option<Rc<[u8]>>,
    pub space: Rc<RefCell<Space>>,
    exited: bool,
}

pub struct Tasks {
    threads: HashMap<i32, Thread>,
    exited: VecDeque<i32>,
    versions: u64,
    copied_since_count: usize,
}

impl Tasks {
    pub fn new() -> Self {
        let (threads, exited) = Default::default();
        let mut tasks = Self { threads, exited, versions: 0, copied_since_count: 0 };
        tasks.rename(0, 0, b"swapper");
        tasks
    }

    /// A thread that no record has introduced joins its process without a name.
    pub fn thread(&mut self, pid: i32, tid: i32) -> &mut Thread {
        if !self.threads.contains_key(&tid) {
            let space =
                if pid == tid || pid == -1 { Rc::default() } else { self.thread(pid, pid).space.clone() };
            self.threads.insert(tid, Thread { pid, name: None, space, exited: false });
        }
        self.threads.get_mut(&tid).expect("the thread was just added")
    }

    /// An exec is no more than this: its own samples still return into the old program's mappings.
    pub fn rename(&mut self, pid: i32, tid: i32, name: &[u8]) {
        self.thread(pid, tid).name = Some(name.into());
    }

    /// `inherit` is false where perf describes a running process, whose mappings it then lists.
    pub fn fork(&mut self, (pid, tid): (i32, i32), (parent_pid, parent_tid): (i32, i32), inherit: bool) {
        if self.threads.get(&parent_tid).is_some_and(|stale| stale.pid != parent_pid) {
            self.threads.remove(&parent_tid);
        }
        let parent = self.thread(parent_pid, parent_tid);
        let (name, parent_space) = (parent.name.clone(), parent.space.clone());
        self.threads.remove(&tid);
        let child = self.thread(pid, tid);
        child.name = name;
        if pid == parent_pid {
            child.space = parent_space;
        } else if inherit {
            let copy = parent_space.borrow().clone();
            child.space.replace(copy);
        }
    }

    pub fn exit(&mut self, tid: i32) {
        let Some(thread) = self.threads.get_mut(&tid) else { return };
        thread.exited = true;
        self.exited.push_back(tid);
        if self.exited.len() > LINGERING
            && let Some(oldest) = self.exited.pop_front()
            && self.threads.get(&oldest).is_some_and(|thread| thread.exited)
        {
            self.threads.remove(&oldest);
        }
    }

    /// Takes back an exit: when another thread execs, the leader exits and its id lives on.
    pub fn revive(&mut self, pid: i32, tid: i32) {
        self.thread(pid, tid).exited = false;
    }

    pub fn map(&mut self, (pid, tid): (i32, i32), start: u64, len: u64, mapping: Mapping) -> Result<()> {
        let shared = self.thread(pid, tid).space.clone();
        let mut space = shared.borrow_mut();
        if Rc::strong_count(&space.mappings) > 1 {
            self.copied_since_count += space.mappings.len();
        }
        Rc::make_mut(&mut space.mappings).insert(start, len, mapping);
        self.versions += 1;
        space.version = self.versions;
        drop(space);
        if self.copied_since_count > MAX_MAPPINGS / 4 {
            self.copied_since_count = 0;
            if self.mapping_count() > MAX_MAPPINGS {
                return Err(Error::new("its live processes are over the limit of 8 million mappings"));
            }
        }
        Ok(())
    }

    fn mapping_count(&self) -> usize {
        let mut seen = HashSet::default();
        let spaces = self.threads.values().map(|thread| thread.space.borrow());
        spaces.filter(|space| seen.insert(space.version)).map(|space| space.mappings.len()).sum()
    }
}
