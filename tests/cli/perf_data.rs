//! perf_data.
