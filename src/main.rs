//! The `stackutils` binary.
#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

#[cfg(target_os = "linux")]
mod allocator;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heaps;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod start;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: allocator::HugePages = allocator::HugePages;

// With the unwinder linked in, there is no libgcc_s to load at every start.
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() -> std::process::ExitCode {
    stackutils::main().into()
}
