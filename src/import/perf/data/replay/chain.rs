//! Call chains as the kernel writes them: addresses, leaf first, among markers that say whose they are.

use crate::import::perf::data::batch::{AddressRole, PlaceId};
use crate::import::perf::data::file::record::Mode;
use crate::import::perf::data::file::words;
use crate::import::perf::data::machine::{AddressSpace, Machine};

/// Every word from here up is a marker.
const FIRST_MARKER: u64 = -4095i64 as u64;
const HYPERVISOR_MARKER: u64 = -32i64 as u64;
const KERNEL_MARKER: u64 = -128i64 as u64;
pub const USER_MARKER: u64 = -512i64 as u64;
const DEFERRED_MARKER: u64 = -640i64 as u64;

/// What a chain has of the thread's user frames.
#[derive(Clone, Copy)]
pub enum UserPart {
    Absent,
    /// They start at this index of the stack.
    From(usize),
    /// They come in a later record, which has this cookie.
    Deferred {
        cookie: u64,
    },
    /// The kernel followed a frame pointer into data. As in perf, no frame of such a chain is kept.
    Garbled,
}

/// The kernel's part of a chain, and the user's addresses.
pub fn split_at_user_part(chain: &[u8]) -> (&[u8], &[u8]) {
    match words(chain).position(|word| word == USER_MARKER) {
        Some(marker) => (&chain[..8 * marker], &chain[8 * (marker + 1)..]),
        None => (chain, &[]),
    }
}

/// Appends the places of `chain` to `stack`.
#[inline]
pub fn place_chain(
    machine: &mut Machine,
    space: &AddressSpace,
    chain: &[u8],
    stack: &mut Vec<PlaceId>,
) -> UserPart {
    let mut user_part = UserPart::Absent;
    let mut mode = Mode::User;
    let mut role = AddressRole::Running;
    let mut chain = words(chain);
    while let Some(word) = chain.next() {
        if word < FIRST_MARKER {
            stack.push(machine.place(space, mode, word, role));
            role = AddressRole::ReturnAddress;
            continue;
        }
        role = AddressRole::Running;
        mode = match word {
            KERNEL_MARKER => Mode::Kernel,
            HYPERVISOR_MARKER => Mode::Foreign,
            USER_MARKER => {
                user_part = UserPart::From(stack.len());
                Mode::User
            }
            DEFERRED_MARKER if matches!(user_part, UserPart::Absent) => {
                return chain.next().map_or(UserPart::Absent, |cookie| UserPart::Deferred { cookie });
            }
            _ => {
                stack.clear();
                return UserPart::Garbled;
            }
        };
    }
    user_part
}
