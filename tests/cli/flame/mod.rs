//! `stack-flame`. The tests in `tests/browser` drive its script.

mod carried;
mod colours;
mod diff;
mod read_back;
pub mod reader;
mod still;
mod timeline;
