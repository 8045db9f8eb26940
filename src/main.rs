//! The `stackutils` binary.

#[cfg(target_os = "linux")]
mod allocator;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heaps;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: allocator::HugePages = allocator::HugePages;

// With the unwinder linked in, there is no libgcc_s to load at every start.
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heaps::limit();
    stackutils::main()
}
