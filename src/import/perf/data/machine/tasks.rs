//! Threads, their names and their address spaces, as they stand at one moment of a recording.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use crate::error::{Error, Result};
use crate::import::perf::data::batch::ThreadNumber;
use crate::import::perf::data::file::record::Task;
use crate::symbols::{LibraryId, Ranges};
use crate::sys::hash::{HashMap, HashSet};

/// A thread is still sampled for a moment after its exit record, so this many are remembered.
const MAX_EXITED: usize = 4096;

/// The most mappings that all live processes may have between them.
const MAX_MAPPINGS: usize = 1 << 23;

#[derive(Clone, Copy)]
pub struct TaskMapping {
    pub library: LibraryId,
    /// An address less this is an offset into the library.
    pub bias: u64,
    pub is_code: bool,
}

#[derive(Clone, Default)]
pub struct AddressSpace {
    /// Shared with the parent until either changes it.
    pub mappings: Rc<Ranges<TaskMapping>>,
    /// Equal in two spaces only if their mappings are.
    pub version: u64,
}

pub struct TaskThread {
    pub pid: i32,
    pub name: Option<Rc<[u8]>>,
    pub space: Rc<RefCell<AddressSpace>>,
    /// Set by its first sample under this name.
    pub number: Option<ThreadNumber>,
    exited: bool,
}

/// Where a new process has its mappings from.
#[derive(Clone, Copy, PartialEq)]
pub enum Mappings {
    Inherited,
    /// It ran before the recording began, and perf goes on to list them.
    Listed,
}

pub struct Tasks {
    /// By thread id.
    threads: HashMap<i32, TaskThread>,
    /// Thread ids, oldest first.
    exited: VecDeque<i32>,
    last_version: u64,
    /// How many mappings forks have copied since all were last counted.
    copied_since_count: usize,
}

impl Tasks {
    pub fn new() -> Self {
        let mut tasks = Self {
            threads: HashMap::default(),
            exited: VecDeque::new(),
            last_version: 0,
            copied_since_count: 0,
        };
        tasks.rename(Task { pid: 0, tid: 0 }, b"swapper");
        tasks
    }

    /// A thread that no record has introduced joins its process without a name.
    pub fn thread(&mut self, Task { pid, tid }: Task) -> &mut TaskThread {
        if !self.threads.contains_key(&tid) {
            let space = if pid == tid || pid == -1 {
                Rc::default()
            } else {
                self.thread(Task { pid, tid: pid }).space.clone()
            };
            self.threads.insert(tid, TaskThread { pid, name: None, space, number: None, exited: false });
        }
        self.threads.get_mut(&tid).expect("the thread was just added")
    }

    /// Also called for an exec, which keeps the old mappings: samples taken during the exec still have return
    /// addresses in them.
    pub fn rename(&mut self, task: Task, name: &[u8]) {
        let thread = self.thread(task);
        thread.name = Some(name.into());
        thread.number = None;
    }

    pub fn fork(&mut self, child: Task, parent: Task, mappings: Mappings) {
        if self.threads.get(&parent.tid).is_some_and(|stale| stale.pid != parent.pid) {
            self.threads.remove(&parent.tid);
        }
        let parent_thread = self.thread(parent);
        let name = parent_thread.name.clone();
        let parent_space = parent_thread.space.clone();
        self.threads.remove(&child.tid);
        let child_thread = self.thread(child);
        child_thread.name = name;
        if child.pid == parent.pid {
            child_thread.space = parent_space;
        } else if mappings == Mappings::Inherited {
            let copy = parent_space.borrow().clone();
            child_thread.space.replace(copy);
        }
    }

    pub fn exit(&mut self, tid: i32) {
        let Some(thread) = self.threads.get_mut(&tid) else { return };
        thread.exited = true;
        self.exited.push_back(tid);
        if self.exited.len() > MAX_EXITED
            && let Some(oldest) = self.exited.pop_front()
            && self.threads.get(&oldest).is_some_and(|thread| thread.exited)
        {
            self.threads.remove(&oldest);
        }
    }

    /// Takes back an exit: when another thread execs, the leader exits and its id lives on.
    pub fn revive(&mut self, task: Task) {
        self.thread(task).exited = false;
    }

    pub fn map(&mut self, task: Task, start: u64, len: u64, mapping: TaskMapping) -> Result<()> {
        let shared = self.thread(task).space.clone();
        let mut space = shared.borrow_mut();
        if Rc::strong_count(&space.mappings) > 1 {
            self.copied_since_count += space.mappings.len();
        }
        Rc::make_mut(&mut space.mappings).insert(start, len, mapping);
        self.last_version += 1;
        space.version = self.last_version;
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
