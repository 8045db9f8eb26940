//! The unwinding rules of one binary.

use std::cell::LazyCell;

use gimli::{BaseAddresses, DebugFrame, EhFrame, EhFrameHdr, UnwindContext, Vendor};
use object::{Object, ObjectKind, ObjectSection};

use super::architecture::Architecture;
use super::frame_entries::FrameEntries;
use super::machine_code::{self, Call, FrameSize};
use super::rule::{Rule, RuleKind};
use crate::symbols::bytes::Reader;
use crate::symbols::elf::{Image, Section};
use crate::symbols::go::{self, GoFrame, GoTable};
use crate::symbols::jit::JitMap;
use crate::symbols::library::{Kernel, Library, LibraryKind};
use crate::symbols::query::Search;
use crate::symbols::search::Files;

/// A section's entries if the binary has that section, or why they cannot be read.
type Loaded<S> = Result<Option<FrameEntries<S>>, String>;

type Lazy<T> = LazyCell<T, Box<dyn FnOnce() -> T>>;

/// The code at a program's entry point is no longer than this.
const ENTRY_LEN: u64 = 64;

/// What a call leads to.
pub enum Callee {
    /// The code at this offset in the same file.
    At(u64),
    /// The call goes through a pointer or a linkage stub.
    Unknown,
}

pub struct UnwindTables {
    code: Image,
    is_go: bool,
    go: Option<GoTable>,
    eh_frame: Loaded<EhFrame<Reader>>,
    /// It has no index and may be compressed, so it is read only once `.eh_frame` lacks a rule.
    debug_frame: Lazy<Loaded<DebugFrame<Reader>>>,
    context: UnwindContext<usize>,
}

impl UnwindTables {
    /// `None` for a library that is no ELF file, or that cannot be found.
    pub fn load(library: &Library, search: &Search, kernel: &Kernel) -> Option<Self> {
        let is_elf = matches!(library.kind, LibraryKind::File { .. } | LibraryKind::Vdso { .. });
        let files = is_elf.then(|| search.files(library, kernel).ok())??;
        files.code.has_true_offsets.then(|| Self::new(files))
    }

    /// The rule for all code in a library that is compiled at run time, if one is known.
    pub fn jit_rule(library: &Library, search: &Search, architecture: Architecture) -> Option<Rule> {
        let is_python = library.kind == LibraryKind::Jit && JitMap::is_of_python(&search.jit_map(library)?);
        (is_python && architecture == Architecture::X86_64)
            .then(|| Rule::sized(architecture, RuleKind::Trampoline, 8))
    }

    pub fn new(files: Files) -> Self {
        let code = files.code.clone();
        Self {
            is_go: go::is_go(&code),
            go: GoTable::find(&code),
            eh_frame: eh_frame(&code),
            debug_frame: LazyCell::new(Box::new(move || debug_frame(&files))),
            code,
            context: UnwindContext::new(),
        }
    }

    /// The rule for the instruction at `offset` in the file, if one is known.
    pub fn rule(&mut self, offset: u64, architecture: Architecture) -> Option<Rule> {
        let address = self.code.address_of(offset)?;
        if let Some(frame) = self.go.as_ref().and_then(|go| go.frame(address)) {
            return Some(go_rule(frame, architecture));
        }
        let recorded = self.recorded_rule(address);
        // Old arm64 kernels have a rule for the signal frame, but one that skips the interrupted function.
        if recorded.as_ref().is_some_and(|rule| !rule.is_signal_frame()) {
            return recorded;
        }
        let in_stub = || self.is_in_linkage_table(address).then(|| Rule::just_called(architecture));
        let at_entry = || self.is_at_entry(address).then(|| Rule::outermost(architecture));
        self.signal_return_rule(offset, architecture).or(recorded).or_else(in_stub).or_else(at_entry)
    }

    /// The offset of the function that holds `offset`, as `.eh_frame` has it.
    pub fn function_start(&self, offset: u64) -> Option<u64> {
        let entries = self.eh_frame.as_ref().ok()?.as_ref()?;
        self.code.offset_of(entries.function_start(self.code.address_of(offset)?)?)
    }

    /// On x86-64, how far the frame pointer lies above the stack pointer at `offset`, whose rule is given.
    pub fn frame_size(&self, offset: u64, rule: &Rule) -> FrameSize {
        let start = self.function_start(offset).unwrap_or(offset);
        let size = machine_code::room_for_variables(
            self.code.bytes.get(start as usize..offset as usize).unwrap_or_default(),
        );
        FrameSize { least: size.least.saturating_add(rule.saved_below_frame_pointer()), ..size }
    }

    /// On x86-64, what the call leads to that returns to `offset`. `None` if no call does.
    pub fn callee_before(&self, offset: u64) -> Option<Callee> {
        if self.code.file().architecture() != object::Architecture::X86_64 {
            return None;
        }
        let distance = match machine_code::final_call(self.code.bytes.get(..offset as usize)?)? {
            Call::Direct(distance) => distance,
            Call::Indirect => return Some(Callee::Unknown),
        };
        let target = self.code.address_of(offset)?.wrapping_add_signed(distance.into());
        if self.is_in_linkage_table(target) {
            Some(Callee::Unknown)
        } else {
            self.code.offset_of(target).map(Callee::At)
        }
    }

    /// The entry points of musl and of glibc's loader have no rules.
    fn is_at_entry(&self, address: u64) -> bool {
        let file = self.code.file();
        let is_program =
            || file.kind() == ObjectKind::Executable || file.section_by_name(".interp").is_some();
        // A library has no entry point, or the start of its code stands in for one.
        let is_past_start =
            || file.section_by_name(".text").is_some_and(|text| file.entry() > text.address());
        address.wrapping_sub(file.entry()) < ENTRY_LEN && (is_program() || is_past_start())
    }

    fn recorded_rule(&mut self, address: u64) -> Option<Rule> {
        if let Ok(Some(entries)) = &mut self.eh_frame
            && let Some(rule) = entries.rule(address, &mut self.context)
        {
            return Some(rule);
        }
        // Go's rules do not describe its moves from one stack to another.
        if self.is_go {
            return None;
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

fn go_rule(frame: GoFrame, architecture: Architecture) -> Rule {
    match (frame, architecture) {
        (GoFrame::Outermost, _) => Rule::outermost(architecture),
        (GoFrame::Sized(size), Architecture::X86_64) => Rule::sized(architecture, RuleKind::Go, size),
        // Go keeps no frame pointer on 32-bit x86.
        (GoFrame::Sized(size), Architecture::X86) => Rule::sized(architecture, RuleKind::Call, size),
        (GoFrame::Sized(0), Architecture::Arm64) => Rule::just_called(architecture),
        _ => Rule::frame_pointer(architecture),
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
