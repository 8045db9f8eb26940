//! The module or package that a frame belongs to, and the hues of the heaviest.

use bstr::ByteSlice;

use super::hue::{AQUA, BLUE, GREEN, Hue, OLIVE, ORANGE, PINK, PURPLE, RED, STEEL, TAN, YELLOW};
use crate::model::{Frame, Id, Profile, Role};
use crate::sys::hash::HashMap;

/// For the groups in order of weight. Neighbours differ the most.
const HUES: [Hue; 11] = [ORANGE, BLUE, GREEN, PURPLE, YELLOW, AQUA, RED, TAN, PINK, OLIVE, STEEL];

/// About this many rows decide the order of the groups.
const COUNTED_ROWS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    /// By library or executable; by package where the profile does not tell.
    Module,
    Package,
}

impl Grouping {
    pub fn name(self) -> &'static str {
        match self {
            Self::Module => "module",
            Self::Package => "package",
        }
    }

    pub(super) fn group_of<'a>(self, frame: &Frame<'a>) -> Option<&'a [u8]> {
        let module = Some(frame.module_name()).filter(|module| !module.is_empty());
        match self {
            Self::Module => module.or_else(|| package_of(frame)),
            Self::Package => package_of(frame).or(module),
        }
    }

    /// The groups whose stacks weigh the most, the heaviest first, with their hues.
    pub(super) fn heaviest(self, profile: &Profile) -> Vec<(&[u8], Hue)> {
        let catalog = &profile.catalog;
        // The frames without a group share the first place, which is then passed over.
        let mut names: Vec<&[u8]> = vec![b""];
        let mut place_of_name = HashMap::default();
        let mut place_of_frame = Vec::with_capacity(catalog.frame_count());
        for frame in catalog.frames() {
            let name = self.group_of(&catalog.frame(frame)).filter(|_| catalog.role(frame) == Role::Code);
            place_of_frame.push(name.map_or(0, |name| {
                *place_of_name.entry(name).or_insert_with(|| {
                    names.push(name);
                    names.len() as u32 - 1
                })
            }));
        }
        // Only the order matters, so of many rows a light one passes its weight on to the next.
        let column = profile.columns().chosen;
        let is_large = profile.stacks.len() > COUNTED_ROWS;
        let least = if is_large { profile.magnitude(column).to_f64() / COUNTED_ROWS as f64 } else { 0.0 };
        let mut weight = 0.0;
        // By group, its weight and the latest row that was counted, since a stack counts once for each of its groups.
        let mut sums = vec![(0.0_f64, None); names.len()];
        for (row, (frames, weights)) in profile.stacks.iter().enumerate() {
            weight += weights[column].magnitude().to_f64();
            if weight < least {
                continue;
            }
            for frame in frames {
                let (sum, last_row) = &mut sums[place_of_frame[frame.index()] as usize];
                if last_row.replace(row) != Some(row) {
                    *sum += weight;
                }
            }
            weight = 0.0;
        }
        let mut groups = Vec::from_iter(names.into_iter().zip(sums).skip(1));
        groups.sort_by(|(name, (sum, _)), (other_name, (other, _))| {
            other.total_cmp(sum).then(name.cmp(other_name))
        });
        groups.into_iter().map(|(name, _)| name).zip(HUES).collect()
    }
}

/// The crate, namespace or package that qualifies the function's name, or else the name of its source file.
fn package_of<'a>(frame: &Frame<'a>) -> Option<&'a [u8]> {
    let file = frame.source.and_then(|source| source.file.rsplit(|byte| b"/\\".contains(byte)).next());
    namespace(frame.function)
        .or_else(|| dotted_package(frame.function))
        .or(file)
        .filter(|name| !name.is_empty())
}

/// The word before the first `::`: `std` of `<std::fs::File as Read>::read`.
fn namespace(function: &[u8]) -> Option<&[u8]> {
    let (qualifier, _) = function.split_once_str("::")?;
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    // In `Vec<std::string>` or `f(a::b)`, the name that counts comes before the bracket.
    let own = qualifier.split(|byte| b"<(".contains(byte)).find(|part| part.iter().any(is_in_word))?;
    own.rsplit(|byte| !is_in_word(byte)).find(|word| !word.is_empty())
}

/// `java.util` of `java.util.Map.get`, `java/util` of `java/util/Map.get`, and `net/http` of
/// `net/http.(*conn).serve`. The clones that C compilers make, such as `read.part.0`, have none.
fn dotted_package(function: &[u8]) -> Option<&[u8]> {
    let head = function.split(|byte| b"([< ".contains(byte)).next()?;
    let (_, last) = head.rsplit_once_str(".")?;
    // Go numbers a closure within a closure in the same way: `main.run.func1.2`.
    let is_numbered_clone = last.first().is_some_and(u8::is_ascii_digit) && !head.contains_str(".func");
    if last == b"cold" || is_numbered_clone {
        return None;
    }
    let last_folder = head.rfind_byte(b'/').unwrap_or(0);
    let opens_class = |pair: &[u8]| b"./".contains(&pair[0]) && pair[1].is_ascii_uppercase();
    let tail = &head[last_folder..];
    let end = tail.windows(2).position(opens_class).or_else(|| tail.find_byte(b'.'))?;
    Some(&head[..last_folder + end])
}
