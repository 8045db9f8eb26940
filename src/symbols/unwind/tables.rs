//! The unwinding rules of one binary.

use std::cell::LazyCell;

use gimli::{BaseAddresses, DebugFrame, EhFrame, EhFrameHdr, UnwindContext, Vendor};
use object::{Object, ObjectSection};

use super::architecture::Architecture;
use super::frame_entries::FrameEntries;
use super::rule::Rule;
use crate::symbols::bytes::Reader;
use crate::symbols::elf::{Image, Section};
use crate::symbols::library::{Kernel, Library, LibraryKind};
use crate::symbols::query::Search;
use crate::symbols::search::Files;

/// A section's entries if the binary has that section, or why they cannot be read.
type Loaded<S> = Result<Option<FrameEntries<S>>, String>;

type Lazy<T> = LazyCell<T, Box<dyn FnOnce() -> T>>;

pub struct UnwindTables {
    code: Image,
    eh_frame: Loaded<EhFrame<Reader>>,
    /// It has no index and may be compressed, so it is read only once `.eh_frame` lacks a rule.
    debug_frame: Lazy<Loaded<DebugFrame<Reader>>>,
    context: UnwindContext<usize>,
}

impl UnwindTables {
    /// `None` for a library that is no ELF file, or that cannot be found.
    pub fn load(library: &Library, search: &Search, kernel: &Kernel) -> Option<Self> {
        let id = library.build_id.as_deref();
        let files = match library.kind {
            LibraryKind::File { .. } => search.files(&library.path, id),
            LibraryKind::Vdso { is_64_bit } => search.vdso(id, is_64_bit, kernel),
            _ => return None,
        };
        files.ok().map(Self::new)
    }

    pub fn new(files: Files) -> Self {
        let code = files.code.clone();
        Self {
            eh_frame: eh_frame(&code),
            debug_frame: LazyCell::new(Box::new(move || debug_frame(&files))),
            code,
            context: UnwindContext::new(),
        }
    }

    /// The rule for the instruction at `offset` in the file, if one is known.
    pub fn rule(&mut self, offset: u64, architecture: Architecture) -> Option<Rule> {
        let address = self.code.address_of(offset)?;
        let recorded = self.recorded_rule(address);
        // Old arm64 kernels have a rule for the signal frame, but one that skips the interrupted function.
        if recorded.as_ref().is_some_and(|rule| !rule.is_signal_frame()) {
            return recorded;
        }
        let in_stub = || self.is_in_linkage_table(address).then(|| Rule::just_called(architecture));
        self.signal_return_rule(offset, architecture).or(recorded).or_else(in_stub)
    }

    fn recorded_rule(&mut self, address: u64) -> Option<Rule> {
        if let Ok(Some(entries)) = &mut self.eh_frame
            && let Some(rule) = entries.rule(address, &mut self.context)
        {
            return Some(rule);
        }
        LazyCell::force_mut(&mut self.debug_frame).as_mut().ok()?.as_mut()?.rule(address, &mut self.context)
    }

    /// The rule for the code to which a signal handler returns, if that starts at `offset` or just after it.
    fn signal_return_rule(&self, offset: u64, architecture: Architecture) -> Option<Rule> {
        let layout = architecture.signal_return()?;
        let code = self.code.bytes.get(usize::try_from(offset).ok()?..)?;
        let is_there = code.starts_with(layout.code) || code.get(1..)?.starts_with(layout.code);
        is_there.then(|| Rule::signal_return(architecture, &layout))
    }

    /// Why some rules that were asked for may be missing.
    pub fn damage(&self) -> Option<String> {
        fn of<S>(name: &str, loaded: &Loaded<S>) -> Option<String> {
            match loaded {
                Ok(entries) => Some(format!("{name}: {}", entries.as_ref()?.damage?)),
                Err(cause) => Some(cause.clone()),
            }
        }
        of(".eh_frame", &self.eh_frame).or_else(|| of(".debug_frame", LazyCell::get(&self.debug_frame)?))
    }

    /// Only GNU's linkers for x86 write rules for these stubs.
    fn is_in_linkage_table(&self, address: u64) -> bool {
        self.code.file().sections().any(|section| {
            address.wrapping_sub(section.address()) < section.size()
                && section.name().is_ok_and(|name| name.starts_with(".plt"))
        })
    }
}

/// The dialect of unwinding rules. arm64's has one more instruction, for signed return addresses.
fn vendor(image: &Image) -> Vendor {
    if image.file().architecture() == object::Architecture::Aarch64 {
        Vendor::AArch64
    } else {
        Vendor::Default
    }
}

fn eh_frame(code: &Image) -> Loaded<EhFrame<Reader>> {
    let Some(Section { address, data }) = code.section(".eh_frame")? else { return Ok(None) };
    let mut bases = BaseAddresses::default().set_eh_frame(address);
    let mut section = EhFrame::from(data);
    section.set_address_size(code.word_size);
    section.set_vendor(vendor(code));
    let mut header = None;
    if let Ok(Some(Section { address, data })) = code.section(".eh_frame_hdr") {
        bases = bases.set_eh_frame_hdr(address);
        header = EhFrameHdr::from(data).parse(&bases, code.word_size).ok();
    }
    Ok(Some(FrameEntries::new(section, bases, header)))
}

fn debug_frame(files: &Files) -> Loaded<DebugFrame<Reader>> {
    for image in files.debug.iter().chain(&files.symbols).chain([&files.code]) {
        if let Some(Section { data, .. }) = image.section(".debug_frame")? {
            let mut section = DebugFrame::from(data);
            section.set_address_size(image.word_size);
            section.set_vendor(vendor(image));
            return Ok(Some(FrameEntries::new(section, BaseAddresses::default(), None)));
        }
    }
    Ok(None)
}
