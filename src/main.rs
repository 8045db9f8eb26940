//! The `stackutils` binary.

fn main() -> std::process::ExitCode {
    stackutils::main()
}
