//! The nearest name to a mistyped one.

/// The name that `typed` is a few slips away from, or else one that holds it or that it holds.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let rank = |name: &str| match distance(typed.as_bytes(), name.as_bytes()) {
        slips if slips <= typed.len().div_ceil(3) => Some(slips),
        _ => (typed.len() > 2 && (name.contains(typed) || typed.contains(name))).then_some(usize::MAX),
    };
    let ranked = names.into_iter().filter_map(|name| Some((rank(name)?, name)));
    ranked.min_by_key(|&(rank, _)| rank).map(|(_, name)| name)
}

/// Edit distance, where swapping two neighbours is one edit.
fn distance(a: &[u8], b: &[u8]) -> usize {
    let mut previous: Vec<usize> = (0..=b.len()).collect();
    let mut before = previous.clone();
    for i in 0..a.len() {
        let mut row = vec![i + 1];
        for j in 0..b.len() {
            let mut cost = (previous[j] + usize::from(a[i] != b[j])).min(previous[j + 1] + 1).min(row[j] + 1);
            if i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j] {
                cost = cost.min(before[j - 1] + 1);
            }
            row.push(cost);
        }
        before = std::mem::replace(&mut previous, row);
    }
    previous[b.len()]
}
