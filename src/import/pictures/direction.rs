//! Telling a reversed flame graph, whose stacks were merged from their leaves. Its file seldom says so.

use bstr::ByteSlice;

use crate::folded::parse_frame;
use crate::model::Weight;

/// If a larger share of the weight ends in the main function, a graph may be reversed.
pub const NEARLY_ALL: f64 = 0.9;

/// Callers and their callees in the code that starts programs, threads and system calls. No call goes the other way.
const KNOWN_CALLS: &[(&str, &str)] = &[
    ("_start", "__libc_start_main"),
    ("_start", "__libc_start_main_impl"),
    ("__libc_start_main", "main"),
    ("__libc_start_call_main", "main"),
    ("clone", "start_thread"),
    ("__clone", "start_thread"),
    ("clone3", "start_thread"),
    ("__clone3", "start_thread"),
    ("start_thread", "java_start"),
    ("start_thread", "thread_native_entry"),
    ("main", "std::rt::lang_start"),
    ("main", "std::rt::lang_start_internal"),
    ("thread_start", "_pthread_start"),
    ("entry_SYSCALL_64_after_hwframe", "do_syscall_64"),
    ("ret_from_fork", "kthread"),
    ("runtime.main", "main.main"),
    ("<module>", "main"),
    ("_bootstrap", "_bootstrap_inner"),
    ("_run_module_as_main", "_run_code"),
    ("java/lang/Thread.run", "java/util/concurrent/ThreadPoolExecutor$Worker.run"),
    ("java.lang.Thread.run", "java.util.concurrent.ThreadPoolExecutor$Worker.run"),
];

/// Two boxes, of which one stands on the other.
pub struct DrawnCall<'a> {
    /// The name of the one that is nearer to the box of the whole profile.
    pub inner: &'a [u8],
    pub outer: &'a [u8],
    pub weight: Weight,
}

/// Whether most of the weight of [`KNOWN_CALLS`] goes inwards. `None` if the graph has none of them.
pub fn is_reversed<'a>(calls: impl Iterator<Item = DrawnCall<'a>>) -> Option<bool> {
    let is_known = |caller: &[u8], callee: &[u8]| {
        KNOWN_CALLS.iter().any(|(known_caller, known_callee)| {
            is_function(caller, known_caller) && is_function(callee, known_callee)
        })
    };
    let (mut outwards, mut inwards) = (Weight::ZERO, Weight::ZERO);
    for DrawnCall { inner, outer, weight } in calls {
        if is_known(inner, outer) {
            outwards += weight;
        } else if is_known(outer, inner) {
            inwards += weight;
        }
    }
    (inwards != outwards).then_some(inwards > outwards)
}

pub fn is_main(name: &[u8]) -> bool {
    ["main", "<module>", "<main>", "main.main"].iter().any(|main| is_function(name, main))
}

/// Whether a name is that of `function`, perhaps with a version, a mark or a source line.
fn is_function(name: &[u8], function: &str) -> bool {
    name.starts_with_str(function)
        && parse_frame(name).function.split_str("@").next() == Some(function.as_bytes())
}
