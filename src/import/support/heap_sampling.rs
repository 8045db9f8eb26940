//! Undoing the sampling of a heap profiler, as pprof and jeprof do.

/// The objects and bytes that the sampled ones stand for, rounded down. The profiler takes one byte in `rate` on
/// average, so it sees an object with the chance `1 - exp(-size / rate)`.
pub fn unsample(objects: u64, bytes: u64, rate: u64) -> [u64; 2] {
    if rate <= 1 || objects == 0 || bytes == 0 {
        return [objects, bytes];
    }
    let size = bytes as f64 / objects as f64;
    let scale = 1.0 / (1.0 - libm::exp(-size / rate as f64));
    [objects, bytes].map(|sampled| (sampled as f64 * scale) as u64)
}
