//! Symbols are spelled as perf spells them. Each expected name is what `c++filt -p -i` prints,
//! less the closing parameter list that folding takes off a thunk.

use super::builder::{KERNEL, Recording};
use super::collapse;
use crate::support::Scratch;

/// Spells the symbols by way of a list of kernel symbols, which needs no ELF file.
pub fn spell(symbols: &[&str]) -> Vec<String> {
    let mut recording = Recording::new(&["cycles"]);
    let mut list = String::new();
    recording.map_in_kernel(0, 1 << 20, "[kernel.kallsyms]");
    for (address, symbol) in (1..).zip(symbols) {
        list += &format!("{address:x} T {symbol}\n");
        recording.comm(address.to_string()).sample(1, &[KERNEL, address]);
    }
    let folded = collapse(&Scratch::new().with("list", list), "--kallsyms list").feed(recording.pipe()).ok();
    let names = folded.lines().filter_map(|line| line.split_once(';')?.1.strip_suffix(" 1"));
    names.map(str::to_owned).collect()
}

#[test]
fn names_are_spelled_as_gnu_does_without_parameters() {
    let table = String::from_utf8(super::fixture("names.tsv")).unwrap();
    let (symbols, names): (Vec<_>, Vec<_>) = table.lines().map(|line| line.split_once('\t').unwrap()).unzip();
    let spelled = spell(&symbols);
    assert_eq!(spelled.len(), names.len());
    spelled.iter().zip(names).for_each(|(got, want)| assert_eq!(got, want));
}

#[test]
fn broken_and_explosive_names_stay_mangled() {
    let doubling: String =
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY".chars().map(|id| format!("S_IS{id}_S{id}_E")).collect();
    let bomb = format!("_Z1fI1a{doubling}E");
    let deep = format!("_Z1fI{}iE", "P".repeat(900));
    let symbols = ["_Z", "_ZN1a", "_Z99a", "_Z1fIT_E", "_Z1fIS5_E", "_ZN1acvT_IT_EE", "_RNv", &bomb, &deep];
    assert_eq!(spell(&symbols), symbols);
}
