//! The walk of a call tree, shared among all cores.

use crate::error::Result;
use crate::io::{Pace, workers};
use crate::model::Profile;
use crate::model::tree::{Branch, Order, Pending, Walker};

/// Turns the size of a block of input into the fewest rows that are worth a task.
const BYTES_PER_ROW: usize = 128;
/// Several tasks for each thread even out their work.
const TASKS_PER_THREAD: usize = 8;

/// A part of the walk: what was found in the nodes near the root, and then whole subtrees that are left
/// to some thread.
struct WalkTask<T> {
    found: Vec<T>,
    subtrees: Vec<Pending>,
}

/// Walks on all cores. `visit` adds its findings to a list, and returns whether to enter the branch. `take` gets
/// every finding, in the order of [`crate::model::tree::walk`].
pub fn gather<T: Clone + Send + Sync>(
    profile: &Profile,
    order: Order,
    pace: Pace,
    visit: impl Fn(&Branch, &mut Vec<T>) -> bool + Sync,
    mut take: impl FnMut(T) + Send,
) -> Result<()> {
    let rows = profile.stacks.len();
    let least = pace.block_size / BYTES_PER_ROW;
    let task_rows = if rows <= least { rows } else { least.max(rows / (TASKS_PER_THREAD * pace.threads())) };
    let new_task = || WalkTask { found: Vec::new(), subtrees: Vec::new() };
    let mut trunk = Walker::at_root(profile, order);
    let mut tasks = Vec::new();
    let mut task = new_task();
    let mut load = 0;
    while let Some(next) = trunk.pop() {
        if load > 0 && load + next.len() > task_rows {
            tasks.push(std::mem::replace(&mut task, new_task()));
            load = 0;
            trunk.shrink();
        }
        if next.len() <= task_rows {
            load += next.len();
            task.subtrees.push(next);
        } else if visit(&trunk.branch(&next), &mut task.found) {
            trunk.enter(next);
        }
    }
    tasks.push(task);
    let trunk = &trunk;
    let visit = &visit;
    let new_worker = || {
        let mut walker = Walker::new(profile, order);
        move |tasks: &[WalkTask<T>], found: &mut Vec<T>| {
            for task in tasks {
                found.extend_from_slice(&task.found);
                walker.take_over(trunk, &task.subtrees);
                while let Some(next) = walker.pop() {
                    if visit(&walker.branch(&next), found) {
                        walker.enter(next);
                    }
                }
            }
        }
    };
    workers::map(&tasks, 1, pace, new_worker, |found| {
        found.drain(..).for_each(&mut take);
        Ok(())
    })
}
