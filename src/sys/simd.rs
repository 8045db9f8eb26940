//! Tests on many bytes at once, for the innermost loops.

/// A mask whose bit `i` says whether `bytes[i]` lies in `first..=last`, which must be a range of ASCII.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
pub fn within(bytes: &[u8; 16], first: u8, last: u8) -> u16 {
    use std::arch::x86_64::*;
    // SAFETY: the target has SSE2, and the load takes the sixteen bytes of the array at any alignment.
    // Left to itself, the compiler makes ten times as many instructions of this.
    unsafe {
        let offsets = _mm_sub_epi8(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_set1_epi8(first as i8));
        let capped = _mm_min_epu8(offsets, _mm_set1_epi8((last - first) as i8));
        _mm_movemask_epi8(_mm_cmpeq_epi8(offsets, capped)) as u16
    }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
pub use within_by_words as within;

/// [`within`] for any processor, eight bytes at a time.
#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
#[inline(always)]
pub fn within_by_words(bytes: &[u8; 16], first: u8, last: u8) -> u16 {
    const LOW: u64 = u64::MAX / 255;
    const HIGH: u64 = LOW << 7;
    let half = |word: u64| {
        let at_least = |limit: u8| (word & !HIGH) + LOW * u64::from(128 - limit);
        let high_bits = at_least(first) & !at_least(last + 1) & !word & HIGH;
        // The multiplication gathers one bit of each byte in the top byte.
        ((high_bits >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u16
    };
    let both = u128::from_le_bytes(*bytes);
    half(both as u64) | half((both >> 64) as u64) << 8
}

/// [`within`] for 64 bytes.
#[inline(always)]
pub fn within_64(bytes: &[u8; 64], first: u8, last: u8) -> u64 {
    bytes.as_chunks().0.iter().rev().fold(0, |mask, part| mask << 16 | u64::from(within(part, first, last)))
}

/// A mask whose bit `i` says whether `bytes[i]` is a hexadecimal digit in lower case.
#[inline(always)]
pub fn hex_digits(bytes: &[u8; 16]) -> u16 {
    within(bytes, b'0', b'9') | within(bytes, b'a', b'f')
}

/// `a == b`, without a call for the lengths that most names have.
#[inline(always)]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    match a.len() {
        len if len != b.len() => false,
        // An empty slice may point nowhere, which makes some C libraries' comparison very slow.
        0 => true,
        8..16 => same_ends::<8>(a, b),
        16..32 => same_ends::<16>(a, b),
        32..=64 => same_ends::<32>(a, b),
        _ => a == b,
    }
}

/// The length of the longest prefix that `a` and `b` share.
#[inline(always)]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let alike = |(a, b): &(&[u8; 32], &[u8; 32])| a == b;
    let mut len = 32 * a.as_chunks().0.iter().zip(b.as_chunks().0).take_while(alike).count();
    for (&a, &b) in a[len..].as_chunks().0.iter().zip(b[len..].as_chunks().0) {
        let differences = u128::from_le_bytes(a) ^ u128::from_le_bytes(b);
        if differences != 0 {
            return len + differences.trailing_zeros() as usize / 8;
        }
        len += 16;
    }
    len + a[len..].iter().zip(&b[len..]).take_while(|(a, b)| a == b).count()
}

/// How many decimal digits these bytes end in, and the value of those digits. It has no branches.
#[inline(always)]
pub fn closing_digits(bytes: [u8; 8]) -> (usize, u64) {
    const LOW: u64 = u64::MAX / 255;
    let values = u64::from_le_bytes(bytes) ^ (LOW * 0x30);
    let non_digits = (((values & (LOW * 0x7f)) + LOW * (0x80 - 10)) | values) & (LOW * 0x80);
    let count = non_digits.leading_zeros() / 8;
    let digits = values & !u64::MAX.unbounded_shr(8 * count);
    // Each step joins neighbours: into numbers of two digits, of four, and of eight.
    let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    (count as usize, (fours & 0xffff) * 10_000 + (fours >> 32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closing_digits_stop_at_any_other_byte() {
        assert_eq!(closing_digits(*b"99999999"), (8, 99_999_999));
        for other in (0..=255u8).filter(|byte| !byte.is_ascii_digit()) {
            for count in 0..8 {
                let mut bytes = *b"98765432";
                bytes[7 - count] = other;
                assert_eq!(closing_digits(bytes), (count, 98_765_432 % 10u64.pow(count as u32)));
            }
        }
    }

    #[test]
    fn both_ways_find_the_bytes_in_an_ascii_range() {
        for start in 0..=255u8 {
            let bytes: [u8; 16] = std::array::from_fn(|at| start.wrapping_add(7 * at as u8));
            for (first, last) in [(b' ', b' '), (b'0', b'9'), (b'a', b'f')] {
                let expected: u16 =
                    (0..16).map(|at| u16::from((first..=last).contains(&bytes[at])) << at).sum();
                assert_eq!(
                    [within(&bytes, first, last), within_by_words(&bytes, first, last)],
                    [expected; 2]
                );
            }
        }
    }

    #[test]
    fn a_difference_at_any_place_is_seen() {
        for len in 0..80 {
            let a = vec![b'x'; len];
            assert!(same(&a, &a.clone()) && !same(&a, &vec![b'x'; len + 1]));
            for at in 0..len {
                let mut b = a.clone();
                b[at] = b'y';
                assert!(!same(&a, &b), "byte {at} of {len}");
                assert_eq!([common_prefix(&a, &b), common_prefix(&a, &a[..at])], [at; 2]);
            }
        }
    }
}
