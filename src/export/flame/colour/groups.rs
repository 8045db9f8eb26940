//! The module or package that a frame belongs to, and the hues of the heaviest.

use bstr::ByteSlice;

use super::hue::{AQUA, BLUE, GREEN, Hue, OLIVE, ORANGE, PINK, PURPLE, RED, STEEL, TAN, YELLOW};
use crate::model::{Frame, Id, Profile, Role, Row};
use crate::sys::hash::HashMap;

/// For the groups in order of weight. Neighbours differ the most.
const HUES: [Hue; 11] = [ORANGE, BLUE, GREEN, PURPLE, YELLOW, AQUA, RED, TAN, PINK, OLIVE, STEEL];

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
        struct Group<'a> {
            name: &'a [u8],
            weight: f64,
            /// The latest row that was counted, since a stack counts once for each of its groups.
            last_row: Option<Row>,
        }
        let catalog = &profile.catalog;
        let mut groups = Vec::new();
        let mut place_of_name = HashMap::default();
        let mut place_of_frame = Vec::with_capacity(catalog.frame_count());
        for frame in catalog.frames() {
            let name = self.group_of(&catalog.frame(frame)).filter(|_| catalog.role(frame) == Role::Code);
            place_of_frame.push(name.map(|name| {
                *place_of_name.entry(name).or_insert_with(|| {
                    groups.push(Group { name, weight: 0.0, last_row: None });
                    groups.len() - 1
                })
            }));
        }
        for row in profile.rows() {
            let weight = profile.weight(row).to_f64();
            for place in profile.stacks.frames(row).iter().filter_map(|frame| place_of_frame[frame.index()]) {
                let group = &mut groups[place];
                if group.last_row.replace(row) != Some(row) {
                    group.weight += weight;
                }
            }
        }
        groups.retain(|group| group.last_row.is_some());
        groups.sort_by(|a, b| b.weight.total_cmp(&a.weight).then(a.name.cmp(b.name)));
        groups.into_iter().map(|group| group.name).zip(HUES).collect()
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
