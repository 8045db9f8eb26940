//! `stack-flame`. The tests in `tests/browser` drive its script.

mod carried;
mod colours;
mod diff;
mod reader;
mod still;
