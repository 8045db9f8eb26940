//! Keeps up with the code that a process maps, of which nothing tells us.

use std::sync::Arc;

use bstr::ByteSlice;

use crate::import::perf::data::file::record::Task;
use crate::io::lines;
use crate::model::Nanoseconds;
use crate::record::observation::{Observation, Observed, now};
use crate::record::processes::ProcessFiles;
use crate::record::procfs::{self, ProcStat};
use crate::symbols::Ranges;
use crate::sys::hash::HashSet;
use crate::sys::text;

/// After reading the mappings, we leave them alone for this many times as long as that took. Some programs change
/// theirs all the time.
const REST_FACTOR: u64 = 20;

#[derive(Default)]
pub struct WatchedProcess {
    pub thread_count: usize,
    /// Where it has code.
    pub code: Arc<Ranges<()>>,
    /// The start, length, offset and inode of each mapping of code.
    mappings: HashSet<(u64, u64, u64, Option<u64>)>,
    /// Whether some of those were told of only as its parent's.
    has_inherited: bool,
    /// Its pages that are not data, when the mappings were read. Loading a library changes it, and `malloc` seldom.
    size: Option<u64>,
    rest_until: Nanoseconds,
    command_line: Option<Vec<u8>>,
}

impl WatchedProcess {
    /// A child that runs the same program. The code that was compiled before the fork is listed in the parent's
    /// map, so it must not be told of as the child's own.
    pub fn fork(&self) -> Self {
        let mappings = self.mappings.iter().copied().filter(|(.., inode)| inode.is_none()).collect();
        Self { mappings, has_inherited: true, ..Self::default() }
    }

    /// Tells of the code that has been mapped since the last call. `address` is one that the thread has run at.
    pub fn catch_up(
        &mut self,
        task: Task,
        address: Option<u64>,
        files: &mut ProcessFiles,
        seen: &mut Vec<Observation>,
    ) {
        let start = now();
        let is_in_new_code = address.is_some_and(|address| self.code.get(address).is_none());
        if start < self.rest_until && !is_in_new_code {
            return;
        }
        let size = size_without_data(task.tid);
        if size == self.size && !is_in_new_code {
            return;
        }
        let Some(maps) = procfs::read(&format!("/proc/{}/maps", task.tid)).filter(|maps| !maps.is_empty())
        else {
            return;
        };
        self.size = size;
        self.rest_until = start + REST_FACTOR * (now() - start);
        if self.has_inherited && ProcStat::of_process(task.pid).is_some_and(|stat| !stat.is_fork) {
            // Its new program may have code at the same addresses.
            self.mappings.clear();
            self.has_inherited = false;
        }
        let mut tell = |what| seen.push(Observation { time: start, task, what });
        let mut code = Ranges::default();
        let earlier = std::mem::take(&mut self.mappings);
        for mmap in lines(&maps)
            .filter_map(|line| procfs::parse_mapping(task, line))
            .filter(|mmap| mmap.is_executable)
        {
            let key = (mmap.start, mmap.len, mmap.offset, mmap.inode);
            if !earlier.contains(&key) {
                tell(files.observe(&mmap, now()));
            }
            self.mappings.insert(key);
            code.insert(mmap.start, mmap.len, ());
        }
        self.code = Arc::new(code);
        if let Some(line) =
            procfs::command_line(task.tid).filter(|line| self.command_line.as_ref() != Some(line))
        {
            files.expect_map(task);
            tell(Observed::CommandLine(self.command_line.insert(line).clone()));
        }
    }
}

fn size_without_data(tid: i32) -> Option<u64> {
    let sizes = procfs::read(&format!("/proc/{tid}/statm"))?;
    let size = |field| text::number(sizes.split_str(" ").nth(field)?, 10);
    size(0)?.checked_sub(size(5)?)
}
