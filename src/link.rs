//! The build script: links the binary to start quickly, since small inputs are the common case.
#![expect(clippy::print_stdout, reason = "Cargo reads its instructions there")]

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=src/link.rs");
    let is =
        |key: &str, value: &str| env::var(key).is_ok_and(|found| found.split(',').any(|one| one == value));
    let is_dynamic_glibc = is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && !is("CARGO_CFG_TARGET_FEATURE", "crt-static");
    if is_dynamic_glibc && is("PROFILE", "release") && is("CARGO_CFG_TARGET_ARCH", "x86_64") {
        // At a fixed address, the loader need not patch the thousands of pointers in regex's tables.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
