//! The `stackutils` binary.

#[global_allocator]
static ALLOCATOR: stackutils::Allocator = stackutils::Allocator;

fn main() -> std::process::ExitCode {
    stackutils::main().into()
}
