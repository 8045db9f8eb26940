//! The nearest name to a mistyped one.

/// The name that is fewest edits from `typed`, allowing one edit for three letters. Failing that, the
/// first name that contains `typed` or is contained in it.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let rank = |name: &str| match strsim::osa_distance(typed, name) {
        edits if edits <= typed.len().div_ceil(3) => Some(edits),
        _ => (typed.len() > 2 && (name.contains(typed) || typed.contains(name))).then_some(usize::MAX),
    };
    let ranked = names.into_iter().filter_map(|name| Some((rank(name)?, name)));
    ranked.min_by_key(|&(rank, _)| rank).map(|(_, name)| name)
}
