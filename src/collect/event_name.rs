//! What the name of an event says: which names mean the same event.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::model::is_event_modifiers;

/// Whether an event is the wanted one, perhaps with modifiers or terms: `cycles:u`, `cycles/period=9/`,
/// `cpu_core/cycles/`.
pub fn is_named(event: &[u8], wanted: &str) -> bool {
    let wanted = wanted.as_bytes();
    let is_variant = |event: &[u8]| match event.strip_prefix(wanted) {
        Some([] | [b'/', ..]) => true,
        Some([b':', modifiers @ ..]) => is_event_modifiers(modifiers),
        Some(modifiers) if wanted.ends_with(b"/") => is_event_modifiers(modifiers),
        _ => event.contains(&b'/') && event.split(|byte| b"/,:".contains(byte)).nth(1) == Some(wanted),
    };
    is_variant(event) || is_variant(&on_all_cores(event))
}

/// The name of an event whatever kind of core counted it: `cycles:P` for `cpu_core/cycles/P`.
///
/// On a processor with several kinds of core, perf opens an event once for each kind. Each part sees a program
/// only while it runs there, so the profile is their sum.
pub fn on_all_cores(event: &[u8]) -> Cow<'_, [u8]> {
    let inside = event.split_once_str("/").filter(|(unit, _)| is_kind_of_core(unit));
    let Some((terms, modifiers)) = inside.and_then(|(_, rest)| rest.rsplit_once_str("/")) else {
        return event.into();
    };
    match modifiers {
        b"" => terms.into(),
        _ => [terms, b":", modifiers].concat().into(),
    }
}

/// Whether a name opens with the counters of one kind of core, as `cpu_atom/cycles/` does.
pub fn names_kind_of_core(name: &[u8]) -> bool {
    name.split_str("/").next().is_some_and(is_kind_of_core)
}

/// Whether Linux gives this name to the counters of one kind of core, on Intel, Arm or Apple processors.
fn is_kind_of_core(unit: &[u8]) -> bool {
    matches!(unit, b"cpu_core" | b"cpu_atom" | b"cpu_lowpower")
        || ["armv7_", "armv8_", "armv9_"].iter().any(|prefix| unit.starts_with_str(prefix))
        || unit.starts_with(b"apple_") && unit.ends_with(b"_pmu")
}
