//! `--call-graph dwarf`, on programs and stacks that are put together here.

use proptest::prelude::*;

use super::builder::{KERNEL, REGS_USER, Recording, STACK_USER, USER, words};
use super::elf::{ARM64, Function, Program, X86_64};
use super::{JIT_MAP, collapse, fold, started};
use crate::support::{Outcome, Scratch, seeded, total};

/// Where the program is mapped, and where the stack pointer is when a sample is taken.
const BASE: u64 = 0x40_0000;
const SP: u64 = 0x7ffc_0000_0000;

const fn function(name: &'static str, rules: &'static [u8]) -> Function {
    Function { name, rules: Some(rules), code: &[] }
}

const fn signal_return(code: &'static [u8]) -> [Function; 2] {
    [Function { name: "padding", rules: None, code: &[] }, Function { name: "sigreturn", rules: None, code }]
}

const X86_SIGNAL: [Function; 2] = signal_return(&[0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05]);
const ARM_SIGNAL: [Function; 2] = signal_return(&[0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4]);

const ON_X86: Program = Program {
    machine: X86_64,
    functions: &[
        // The return address is undefined.
        function("start", &[0x07, 16]),
        function("leaf", &[]),
        // Its frame takes three words, and rbx is saved in the second.
        function("saves_rbx", &[0x0e, 24, 0x83, 2]),
        // Its frame ends at the address that rbx points at: `breg3 0; deref`.
        function("realigned", &[0x0f, 3, 0x73, 0, 0x06]),
        // The same, as an endless loop: `skip -3`.
        function("endless", &[0x0f, 3, 0x2f, 0xfd, 0xff]),
        // Its frame takes no room, and it returns to where it is.
        function("circular", &[0x0e, 0, 0x08, 16]),
        X86_SIGNAL[0],
        X86_SIGNAL[1],
    ],
};

const ON_ARM: Program = Program {
    machine: ARM64,
    functions: &[
        function("start", &[0x07, 30]),
        function("leaf", &[]),
        // It signs its return address, and saves that above x29 in a frame of two words.
        function("signs", &[0x2d, 0x0e, 16, 0x9d, 2, 0x9e, 1]),
        ARM_SIGNAL[0],
        ARM_SIGNAL[1],
    ],
};

/// perf's numbers for registers.
const RBX: u32 = 1;
const RBP: u32 = 6;
const LINK: u32 = 30;

impl Program {
    /// An address in the middle of a function.
    fn inside(&self, name: &str) -> u64 {
        BASE + self.start_of(name) + 8
    }

    fn recording(&self) -> Recording {
        let mut recording = started(&["cycles"]);
        recording.sample_type |= REGS_USER | STACK_USER;
        recording.registers = if self.machine == X86_64 { 0xff_0fff } else { 0x1_ffff_ffff };
        recording.map(BASE, 0x1000, "/program");
        recording
    }

    /// A recording of one sample, taken at `pc` with all other registers 0 but the given ones.
    fn stopped(&self, pc: u64, others: &[(u32, u64)], stack: &[u64]) -> Recording {
        let mut recording = self.recording();
        self.add_sample(&mut recording, &[], pc, others, stack);
        recording
    }

    fn add_sample(
        &self,
        recording: &mut Recording,
        chain: &[u64],
        pc: u64,
        others: &[(u32, u64)],
        stack: &[u64],
    ) {
        let own = if self.machine == X86_64 { [(7, SP), (8, pc)] } else { [(31, SP), (32, pc)] };
        recording.sample_with_stack(chain, &[&own, others].concat(), stack);
    }

    fn fold(&self, recording: &Recording, flags: &str) -> Outcome {
        let outcomes =
            [".eh_frame", ".debug_frame"].map(|section| fold_with(&self.file(section), recording, flags));
        let [from_eh_frame, from_debug_frame] = outcomes;
        assert_eq!(from_eh_frame, from_debug_frame);
        from_eh_frame
    }
}

fn fold_with(program: &[u8], recording: &Recording, flags: &str) -> Outcome {
    let kallsyms = "ffffffff81000000 T _text\nffffffff81000100 T schedule\n";
    let scratch =
        Scratch::new().with("program", program).with("tmp/perf-10.map", JIT_MAP).with("list", kallsyms);
    collapse(&scratch, &format!("--kallsyms list {flags}")).feed(recording.pipe())
}

/// A stack that needs a saved register and an expression, from `leaf` up.
fn realigned_stack() -> [u64; 8] {
    let frame_end = SP + 8 * 8;
    [
        ON_X86.inside("saves_rbx"),
        0,
        SP + 4 * 8,
        ON_X86.inside("realigned"),
        frame_end,
        0,
        0,
        ON_X86.inside("start"),
    ]
}

#[test]
fn the_kernels_frames_and_the_unwound_ones_make_one_stack() {
    let mut recording = ON_X86.recording();
    recording.map_in_kernel(0xffff_ffff_8100_0000, 0x1000, "[kernel.kallsyms]_text");
    let chain = [KERNEL, 0xffff_ffff_8100_0110];
    ON_X86.add_sample(&mut recording, &chain, ON_X86.inside("leaf"), &[(RBX, 1)], &realigned_stack());
    // A thread of the kernel's own has no user registers, and no stack.
    recording.sample_with(0, 1, &[2, KERNEL, 0xffff_ffff_8100_0110, 0, 0]);
    let folded = "app;start;realigned;saves_rbx;leaf;schedule_[k] 1\napp;schedule_[k] 1\n";
    assert_eq!(ON_X86.fold(&recording, "--kernel -j1").ok(), folded);
    assert_eq!(ON_X86.fold(recording.compress(50), "--kernel -j2").ok(), folded);
}

#[test]
fn a_call_that_ends_its_function_belongs_to_it() {
    let recording = ON_X86.stopped(ON_X86.inside("leaf"), &[], &[BASE + ON_X86.start_of("leaf")]);
    assert_eq!(ON_X86.fold(&recording, "").ok(), "app;start;leaf 1\n");
}

#[test]
fn a_stack_that_outruns_the_copy_is_marked_and_counted() {
    let mut recording = ON_X86.stopped(ON_X86.inside("leaf"), &[], &realigned_stack()[..4]);
    for _ in 0..3 {
        ON_X86.add_sample(&mut recording, &[], ON_X86.inside("start"), &[], &[0; 4]);
    }
    let folded =
        ON_X86.fold(&recording, "").warns(&["25.0% of the stacks", "32 bytes", "--call-graph dwarf,128"]);
    assert_eq!(folded, "app;[unknown];realigned;saves_rbx;leaf 1\napp;start 3\n");
}

#[test]
fn code_without_rules_is_unwound_by_its_frame_pointer() {
    let stack = [0, SP + 3 * 8, 0x2010, 0, ON_X86.inside("leaf"), ON_X86.inside("start")];
    assert_eq!(
        ON_X86.fold(&ON_X86.stopped(0x1010, &[(RBP, SP + 8)], &stack), "").ok(),
        "app;start;leaf;b;a 1\n"
    );
    // A frame pointer that holds anything else is no sign of a short copy.
    for stray in [5, u64::MAX] {
        assert_eq!(
            ON_X86.fold(&ON_X86.stopped(0x1010, &[(RBP, stray)], &stack), "").ok(),
            "app;[unknown];a 1\n"
        );
    }
}

#[test]
fn a_32_bit_process_has_shorter_words() {
    let mut recording = ON_X86.recording();
    recording.is_32_bit = true;
    let registers = [(RBP, 0x9000), (7, 0x9000), (8, 0x1010)];
    recording.sample_with_stack(&[], &registers, &[0x2010 << 32 | 0x9008, 0x3010 << 32]);
    assert_eq!(fold(&recording, "").ok(), "app;[unknown];c;b;a 1\n");
}

#[test]
fn arm64_returns_through_a_register_and_signs_addresses() {
    let stack = [
        0,
        0x002f_0000_0000_0000 | ON_ARM.inside("signs"),
        0,
        0x0051_0000_0000_0000 | ON_ARM.inside("start"),
    ];
    let recording = ON_ARM.stopped(ON_ARM.inside("leaf"), &[(LINK, ON_ARM.inside("signs"))], &stack);
    assert_eq!(ON_ARM.fold(&recording, "").ok(), "app;start;signs;signs;leaf 1\n");
}

#[test]
fn on_arm64_a_frame_pointer_chain_gets_the_caller_that_it_skipped() {
    let mut recording = started(&["cycles"]);
    recording.sample_type |= REGS_USER;
    recording.registers = 1 << LINK;
    recording.architecture("aarch64").map(BASE, 0x1000, "/program");
    for leaf in ["leaf", "signs"] {
        let chain_and_link =
            [3, USER, ON_ARM.inside(leaf), ON_ARM.inside("start"), 2, ON_ARM.inside("signs")];
        recording.sample_with(0, 1, &chain_and_link);
    }
    assert_eq!(ON_ARM.fold(&recording, "").ok(), "app;start;signs;leaf 1\napp;start;signs 1\n");
}

#[test]
fn a_signal_frame_leads_to_the_very_instruction_that_was_interrupted() {
    // After the handler's return address come five words, and then rsp and rip as the 16th and 17th register.
    let mut stack = [0; 24];
    stack[0] = BASE + ON_X86.start_of("sigreturn");
    stack[21..].copy_from_slice(&[SP + 23 * 8, BASE + ON_X86.start_of("leaf"), ON_X86.inside("start")]);
    let recording = ON_X86.stopped(ON_X86.inside("leaf"), &[], &stack);
    assert_eq!(ON_X86.fold(&recording, "").ok(), "app;start;leaf;sigreturn;leaf 1\n");

    // After 39 words come x0 to x30, sp and pc.
    let mut stack = [0; 72];
    stack[69..].copy_from_slice(&[ON_ARM.inside("start"), SP + 72 * 8, BASE + ON_ARM.start_of("leaf")]);
    let recording =
        ON_ARM.stopped(ON_ARM.inside("leaf"), &[(LINK, BASE + ON_ARM.start_of("sigreturn"))], &stack);
    assert_eq!(ON_ARM.fold(&recording, "").ok(), "app;start;leaf;sigreturn;leaf 1\n");
}

#[test]
fn rules_that_lead_nowhere_end_the_walk() {
    let endless = ON_X86.stopped(ON_X86.inside("endless"), &[], &[0]);
    assert_eq!(ON_X86.fold(&endless, "").ok(), "app;[unknown];endless 1\n");
    let circular = ON_X86.stopped(ON_X86.inside("circular"), &[], &[0]);
    assert_eq!(ON_X86.fold(&circular, "").ok(), format!("app;[unknown]{} 1\n", ";circular".repeat(9)));
    let into_data = ON_X86.stopped(ON_X86.inside("leaf"), &[], &[SP]);
    assert_eq!(ON_X86.fold(&into_data, "").ok(), "app;[unknown];leaf 1\n");
}

#[test]
fn damaged_rules_cost_callers_and_give_a_warning() {
    let mut file = ON_X86.file(".eh_frame");
    let rules = file.windows(4).position(|bytes| bytes == [0x0e, 24, 0x83, 2]).unwrap();
    file[rules] = 0x3f;
    let recording = ON_X86.stopped(ON_X86.inside("leaf"), &[(RBP, 5)], &realigned_stack());
    let folded = fold_with(&file, &recording, "").warns(&["/program may lack callers", ".eh_frame"]);
    assert_eq!(folded, "app;[unknown];saves_rbx;leaf 1\n");
}

#[test]
fn other_processors_go_to_perf() {
    let mut recording = Recording::new(&["cycles"]);
    recording.sample_type |= REGS_USER | STACK_USER;
    fold(recording.architecture("riscv64"), "").fails(&["other than x86 and arm64", "perf is not installed"]);
}

#[test]
fn a_copy_that_claims_more_than_it_holds_is_damage() {
    let mut recording = ON_X86.stopped(ON_X86.inside("leaf"), &[], &[0]);
    let valid_len = recording.records.len() - 8;
    recording.records.splice(valid_len.., words(&[16]));
    fold(&recording, "").fails(&["damaged at byte", "too short"]);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn no_program_and_no_stack_costs_weight(
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..20),
        stack in prop::collection::vec(prop_oneof![BASE + 0x100..BASE + 0x200, SP..SP + 0x100, any::<u64>()], 32),
    ) {
        let mut file = ON_X86.file(".eh_frame");
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut file[0x200..]) = *byte);
        let mut recording = ON_X86.recording();
        for function in ON_X86.functions {
            ON_X86.add_sample(&mut recording, &[], ON_X86.inside(function.name), &[(RBX, SP), (RBP, SP)], &stack);
        }
        prop_assert_eq!(total(&fold_with(&file, &recording, "").warns(&[])), ON_X86.functions.len() as u128);
    }
}

#[test]
fn a_zero_in_the_frame_pointer_of_code_without_rules_is_no_root() {
    let recording = ON_X86.stopped(ON_X86.inside("padding"), &[(RBP, 0)], &[0; 8]);
    assert_eq!(ON_X86.fold(&recording, "--weight samples").ok(), "app;[unknown];padding 1\n");
}

/// The program's only segment, changed as `change` does with its words: type, offset, address, physical address,
/// length in the file and length in memory.
fn with_segment(change: impl Fn(&mut [u64])) -> Vec<u8> {
    let mut file = ON_X86.file(".eh_frame");
    let mut segment =
        Vec::from_iter(file[64..112].as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)));
    change(&mut segment);
    file[64..112].copy_from_slice(&words(&segment));
    file
}

#[test]
fn the_files_of_an_older_perf_inject_have_names_beyond_their_segment() {
    let recording = ON_X86.stopped(ON_X86.inside("start"), &[], &[0]);
    for file in [with_segment(|segment| segment[0] = 0), with_segment(|segment| segment[4..].fill(0x60))] {
        assert_eq!(fold_with(&file, &recording, "--weight samples").ok(), "app;start 1\n");
    }
}
