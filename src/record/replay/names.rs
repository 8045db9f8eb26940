//! Names the places that a recording comes upon, while it goes on, so that little is left for its end.

use std::ops::Range;

use crate::import::Options;
use crate::import::perf::data::batch::{Place, PlaceId};
use crate::import::perf::data::machine::KERNEL_PATH;
use crate::model::{Facts, FrameId, Id, SampleSink};
use crate::record::{procfs, runtimes};
use crate::symbols::{Detail, Library, LibraryKind, Search, Symbolizer};
use crate::sys::hash::HashSet;

/// A Python is told of once samples have been at so many places in it, and not for a script that ran in passing.
const PLACES_IN_PYTHON: usize = 20;

/// The libraries and the places that stacks have had for the first time.
#[derive(Default)]
pub struct NewCode {
    /// Their numbers go on from those before.
    pub libraries: Vec<Library>,
    pub places: Vec<NewPlace>,
}

pub struct NewPlace {
    pub id: PlaceId,
    pub place: Place,
    /// The offset of its function, as the unwinding rules have it.
    pub function_start: Option<u64>,
}

pub struct LiveNames {
    symbolizer: Symbolizer,
    /// By place, where its frames lie in `frames`.
    frames_of_place: Vec<Range<u32>>,
    /// Each place's outermost first.
    frames: Vec<FrameId>,
    /// Code that was compiled at run time, and was in no map when it was first seen.
    awaiting_maps: Vec<NewPlace>,
    /// The version of an old Python for each place in one.
    old_pythons: Vec<String>,
}

/// Where the files of live processes are looked for.
pub fn search(options: &Options) -> Search {
    // A list in perf's cache may be from another boot.
    Search { symfs: None, kallsyms: options.kallsyms.clone().or(Some("/proc/kallsyms".into())) }
}

impl LiveNames {
    /// `inlined` is whether inlined functions get frames, unless the options say.
    pub fn new(options: &Options, inlined: bool, needs: Facts) -> Self {
        let detail = Detail { inlined: options.inline.unwrap_or(inlined), lines: needs.has(Facts::SOURCE) };
        let mut symbolizer = Symbolizer::new(search(options), detail, &options.symbols);
        symbolizer.kernel.release =
            procfs::read("/proc/sys/kernel/osrelease").map(|line| line.trim_ascii().to_vec());
        let (frames_of_place, frames, awaiting_maps, old_pythons) = Default::default();
        Self { symbolizer, frames_of_place, frames, awaiting_maps, old_pythons }
    }

    /// Reads the kernel's symbols, which takes a while, before its first sample comes.
    pub fn preload_kernel(&mut self) {
        self.symbolizer.preload(&Library::new(LibraryKind::Kernel, KERNEL_PATH, None));
    }

    pub fn learn(&mut self, new: NewCode, sink: &mut dyn SampleSink) {
        new.libraries.into_iter().for_each(|library| _ = self.symbolizer.add(library));
        for place in new.places {
            self.name(place, true, sink);
        }
    }

    /// Names what is left, once the processes have written their last maps. Returns the warnings.
    pub fn finish(&mut self, sink: &mut dyn SampleSink) -> Vec<String> {
        self.symbolizer.look_for_late_maps();
        for place in std::mem::take(&mut self.awaiting_maps) {
            self.name(place, false, sink);
        }
        let mut warnings = self.symbolizer.take_warnings();
        if self.old_pythons.len() >= PLACES_IN_PYTHON {
            let versions = Vec::from_iter(HashSet::from_iter(self.old_pythons.drain(..))).join(" and ");
            warnings.push(format!(
                "Python {versions} does not name its functions to a profiler, as 3.12 and later do; py-spy is the \
                 tool for it, and every tool here reads `py-spy record --format raw`"
            ));
        }
        warnings
    }

    pub fn frames(&self, place: PlaceId) -> &[FrameId] {
        let Range { start, end } = self.frames_of_place[place.index()];
        &self.frames[start as usize..end as usize]
    }

    fn name(&mut self, new: NewPlace, may_wait: bool, sink: &mut dyn SampleSink) {
        let functions = new.place.functions(&mut self.symbolizer);
        let is_named = functions[0].name.is_some();
        let library = new.place.library.map(|library| self.symbolizer.library(library));
        if may_wait && !is_named && library.is_some_and(|library| library.kind == LibraryKind::Jit) {
            return self.awaiting_maps.push(new);
        }
        self.old_pythons.extend(library.and_then(|library| runtimes::old_python(&library.path)));
        // Code without a name shows its address, so all of one function must have the same.
        let address = if is_named { Some(new.place.offset) } else { new.function_start };
        let start = self.frames.len() as u32;
        new.place.declare(&functions, address, &self.symbolizer, sink, &mut self.frames);
        self.frames_of_place.resize(self.frames_of_place.len().max(new.id.index() + 1), 0..0);
        self.frames_of_place[new.id.index()] = start..self.frames.len() as u32;
    }
}
