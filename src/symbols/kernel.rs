//! Names for the kernel's own code: symbols from its list, and inlined frames and lines from its `vmlinux`.

use std::sync::Arc;

use object::{Object, ObjectSymbol};

use super::debug_info::DebugInfo;
use super::host;
use super::kallsyms::{Kallsyms, Part};
use super::library::Kernel;
use super::query::{Detail, Function, Search};

/// The debug information of the very build that was recorded.
struct Vmlinux {
    debug_info: Result<DebugInfo, String>,
    /// A recorded address plus this is an address in the file.
    shift: u64,
}

pub struct KernelNames {
    list: Kallsyms,
    vmlinux: Option<Vmlinux>,
    detail: Detail,
}

impl KernelNames {
    /// Fails, with the reason, if no list of symbols fits the recorded kernel.
    pub fn load(search: &Search, kernel: &Kernel, detail: Detail) -> Result<Self, String> {
        let list = Kallsyms::load(search, kernel, Part::Kernel)?;
        let vmlinux = if detail.needs_debug_info() { Vmlinux::load(search, kernel, &list) } else { None };
        Ok(Self { list, vmlinux, detail })
    }

    pub fn symbol(&mut self, address: u64) -> Option<Arc<[u8]>> {
        self.list.find(address)
    }

    /// The function at `address`, then those inlined into it.
    pub fn functions(&mut self, address: u64) -> Vec<Function> {
        let described = match &mut self.vmlinux {
            Some(Vmlinux { debug_info: Ok(info), shift }) => {
                info.functions(address.wrapping_add(*shift), self.detail)
            }
            _ => Vec::new(),
        };
        Function::under_symbol(self.symbol(address), described)
    }

    /// Why some inlined frames or lines that were asked for may be missing.
    pub fn damage(&self) -> Option<&str> {
        self.vmlinux.as_ref()?.debug_info.as_ref().map_or_else(|cause| Some(&cause[..]), DebugInfo::damage)
    }
}

impl Vmlinux {
    fn load(search: &Search, kernel: &Kernel, list: &Kallsyms) -> Option<Self> {
        let image = search.vmlinux(&host::recorded_build_id(kernel)?, kernel.release.as_deref())?;
        let anchor = kernel.anchor.as_ref().or(list.start_of_code.as_ref())?;
        let linked_address = image.file().symbol_by_name_bytes(&anchor.symbol)?.address();
        let debug_info = DebugInfo::load(&image, &image.path, search);
        Some(Self { debug_info, shift: linked_address.wrapping_sub(anchor.address) })
    }
}
