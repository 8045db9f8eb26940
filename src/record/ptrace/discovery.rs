//! Finds the new threads and processes of a target, of which nothing tells us.
//!
//! Listing every thread's children at each tick would cost too much. But ids are given out in order, and
//! /proc/loadavg ends in the last one, so only the ids since the last tick need a look.

use std::fs::File;

use bstr::ByteSlice;

use crate::import::perf::data::file::record::Task;
use crate::model::Nanoseconds;
use crate::record::observation::now;
use crate::record::procfs::{self, ProcStatus};
use crate::sys::hash::HashMap;

/// With more new ids than this, all is listed instead.
const MAX_NEW_IDS: i32 = 512;

/// All is listed now and then anyway, and often where the last id is not told.
const LISTING_INTERVAL: Nanoseconds = 1_000_000_000;
const BLIND_LISTING_INTERVAL: Nanoseconds = 20_000_000;

pub struct Discovery {
    /// What the descendants of a command are known by, once their parent has gone.
    mark: Option<u64>,
    load_file: Option<File>,
    last_id: Option<i32>,
    /// Ids that had been given out at the last look, but were not yet in /proc.
    absent: Vec<i32>,
    last_listing: Nanoseconds,
}

impl Discovery {
    pub fn new(mark: Option<u64>) -> Self {
        let load_file = File::open("/proc/loadavg").ok();
        let mut new = Self { mark, load_file, last_id: None, absent: Vec::new(), last_listing: now() };
        new.last_id = new.read_last_id();
        new
    }

    fn read_last_id(&self) -> Option<i32> {
        let mut buffer = [0; 128];
        let line = procfs::reread(self.load_file.as_ref()?, &mut buffer).ok()?;
        procfs::parse_id(line.trim_ascii_end().rsplit_str(" ").next()?).filter(|&id| id > 0)
    }

    /// The threads that may be new, among the known processes and their descendants. Parents come first.
    pub fn search<T>(&mut self, known: &HashMap<i32, T>) -> Vec<Task> {
        let before = self.last_id;
        self.last_id = self.read_last_id();
        let interval = if self.last_id.is_some() { LISTING_INTERVAL } else { BLIND_LISTING_INTERVAL };
        let (first, last) = before.zip(self.last_id).map_or((1, 0), |(before, last)| (before + 1, last));
        let has_jumped = !(-1..MAX_NEW_IDS).contains(&(last - first));
        if has_jumped {
            let mut roots = Vec::from_iter(known.keys().copied());
            roots.extend(procfs::all_processes().filter(|&pid| self.is_marked(pid)));
            return procfs::tasks_below(&roots);
        }
        let mut found = Vec::<Task>::new();
        for tid in std::mem::take(&mut self.absent).into_iter().chain(first..=last) {
            let Some(status) = ProcStatus::of(tid) else {
                self.absent.extend((tid >= first).then_some(tid));
                continue;
            };
            let is_known = |pid| known.contains_key(&pid) || found.iter().any(|task| task.pid == pid);
            let Some(pid) = status.id("Tgid").filter(|&pid| pid != std::process::id() as i32) else {
                continue;
            };
            if is_known(pid) || status.id("PPid").is_some_and(is_known) || pid == tid && self.is_marked(pid) {
                found.push(Task { pid, tid });
            }
        }
        if now() > self.last_listing + interval {
            self.last_listing = now();
            found.extend(procfs::tasks_below(&Vec::from_iter(known.keys().copied())));
        }
        found
    }

    fn is_marked(&self, pid: i32) -> bool {
        self.mark.is_some() && procfs::mark(pid) == self.mark
    }
}
