//! A sample's thread as labels, for an output that has no other place for it.

use crate::model::{Catalog, FrameId, Id, Label, LabelValue, Role, Sample, Thread, ThreadId};

/// Puts root frames for the labels `thread`, `pid` and `tid` before stacks.
#[derive(Default)]
pub struct ThreadLabels {
    /// By thread, its root frames; `None` until a sample of the thread comes.
    roots: Vec<Option<Vec<FrameId>>>,
    stack: Vec<FrameId>,
}

impl ThreadLabels {
    /// `stack` under the labels of the sample's thread. A key that the sample has already is left as it is.
    #[inline]
    pub fn label<'a>(
        &'a mut self,
        catalog: &mut Catalog,
        sample: &Sample,
        stack: &'a [FrameId],
    ) -> &'a [FrameId] {
        let Some(thread) = sample.thread else { return stack };
        self.roots.resize(self.roots.len().max(thread.index() + 1), None);
        let roots = self.roots[thread.index()].get_or_insert_with(|| add_roots(catalog, thread));
        let is_taken = |root: FrameId| {
            let Role::Label(ours) = catalog.role(root) else { return false };
            sample.labels.iter().any(|&label| catalog.label(label).key == catalog.label(ours).key)
        };
        self.stack.clear();
        self.stack.extend(roots.iter().filter(|&&root| sample.labels.is_empty() || !is_taken(root)));
        self.stack.extend_from_slice(stack);
        &self.stack
    }
}

fn add_roots(catalog: &mut Catalog, thread: ThreadId) -> Vec<FrameId> {
    let Thread { name, pid, tid } = catalog.thread(thread);
    let name = name.map(|name| name.trim_ascii().to_vec()).filter(|name| !name.is_empty());
    let number = |value| LabelValue::Number { value, unit: b"" };
    let values = [
        ("thread", name.as_deref().map(LabelValue::Text)),
        ("pid", pid.map(number)),
        ("tid", tid.map(number)),
    ];
    let roots = values.into_iter().filter_map(|(key, value)| {
        let label = catalog.add_label(Label { key: key.as_bytes(), value: value? });
        Some(catalog.add_root(key.as_bytes(), Role::Label(label)))
    });
    roots.collect()
}
