//! How `stack-collapse-perf` spells frames.

use crate::support::run;

/// Folds a frame line twice over, since a line seen before takes another path through the parser.
#[track_caller]
fn spells(flags: &str, frame: &str, expected: &str) {
    let sample = format!("app 10 1.000000: cycles: \n\t{:>16} {frame}\n\n", "4a0");
    let output = run(&format!("collapse-perf --no-comm --columns 1 {flags}"), sample.repeat(2)).ok();
    assert_eq!(output.trim_start_matches("# one column\n"), format!("{expected} 2\n"), "{frame}");
}

#[test]
fn names_stay_whole() {
    for name in [
        "(anonymous namespace)::probe",
        "Cart::operator()",
        "Ptr<int>::operator->",
        "Ptr::operator->*",
        "std::function<void (int)>::operator()",
        "main::{lambda()#2}::_FUN",
        "apply::<fn(u32) -> u32>",
        "<(A,B) as Digest>::digest",
        "store.(*Cart).Add",
        "Lib/store.Get",
        "StubRoutines (1)",
        "RegExp:(a|b)->c(d)",
        "LazyCompile:~run /srv/app (1).js:3",
        "say \"hi\" 'there'",
        "memcpy@@GLIBC_2.14",
    ] {
        spells("", &format!("{name}+0x1f (/bin/app)"), name);
        spells("", &format!("{name} (/bin/app)"), name);
        spells("", name, name);
    }
}

#[test]
fn argument_lists_go() {
    for (symbol, name) in [
        ("Heap::grow(unsigned long) const", "Heap::grow"),
        ("run(void (*)(int), std::pair<int, int>&&) const &", "run"),
        ("Cart::operator()(int) const", "Cart::operator()"),
        ("cooperator()", "cooperator"),
        ("outer(int)::inner(char)", "outer(int)::inner"),
        ("long Orders.spin(long, int)", "long Orders.spin"),
        ("java.lang.String.split(Ljava/lang/String;)[Ljava/lang/String;", "java.lang.String.split"),
        ("Lshop/Cart;.add(Lshop/Item;I)Z", "shop/Cart:.add"),
        ("Lshop/Cart;.add(Lshop/Item;Lshop/cut/o", "shop/Cart:.add"),
    ] {
        spells("", &format!("{symbol} (/tmp/perf-7.map)"), name);
    }
}

#[test]
fn semicolons_cannot_split_a_frame() {
    spells("", "fill::<[u8; 4]>+0x1 (/bin/app)", "fill::<[u8: 4]>");
}

#[test]
fn java_inline_chains_become_frames() {
    let frame = "La/B;::total->La/C;::<init>->La/D;::price (/tmp/perf-7.map)";
    spells("--jit", frame, "a/B:::total_[j];a/C:::<init>_[i];a/D:::price_[i]");
}

#[test]
fn a_frame_without_a_symbol_takes_its_library() {
    spells("", "[unknown] (/opt/My App (x86)/libz.so)", "[libz.so]");
    spells("", "[unknown] (/opt/libz.so (deleted))", "[libz.so]");
    spells("", "[unknown] (/opt/smile :)/libz.so)", "[libz.so]");
    spells("", "[unknown] ([vdso])", "[[vdso]]");
    spells("", "(/lib/libz.so)", "[libz.so]");
    spells("", "[unknown] ([unknown])", "[unknown]");
    spells("", "", "[unknown]");
    spells("--addrs", "[unknown] (/lib/libz.so)", "[libz.so <4a0>]");
    spells("--addrs", "[unknown] ([unknown])", "[unknown <4a0>]");
}

#[test]
fn marks_go_by_library() {
    for library in ["[kernel.kallsyms]", "[nf_conntrack]", "/boot/vmlinux-6.1", "/lib/modules/x/e1000.ko.xz"]
    {
        spells("--kernel", &format!("f ({library})"), "f_[k]");
    }
    for library in ["[vdso]", "[unknown]", "[heap]", "[anon:scudo]", "/bin/kernel"] {
        spells("--all", &format!("f ({library})"), "f");
    }
    spells("--jit", "f (/tmp/perf-12.map)", "f_[j]");
    spells("--all", "f ([JIT app cache])", "f_[j]");
    spells("--kernel --jit", "f+0x1 (inlined)", "f");
    spells("--all", "f+0x1 (inlined)", "f_[i]");
}

#[test]
fn without_libraries_the_address_tells_the_kernel() {
    let input = "app 10 1.000000: cycles: \n\tffffffff81000010 read\n\t            1000 read\n\n";
    assert_eq!(run("collapse-perf --kernel", input.repeat(2)).ok(), "app;read;read_[k] 2\n");
}

#[test]
fn one_address_may_stand_for_several_symbols() {
    let sample = |frame| format!("app 10 1.000000: cycles: \n\t             4a0 {frame}\n\n");
    let input =
        ["f+0x1 (/a)", "f+0x1z (/a)", "ff+0x1 (/a)", "f+0x22 (/b)", "[unknown] (/a)", "[unknown] (/b)"]
            .map(sample);
    let expected = "f 2\nf+0x1z 1\nff 1\n[a] 1\n[b] 1\n";
    assert_eq!(run("collapse-perf --no-comm", input.concat()).ok(), expected);
}

#[test]
fn a_nearby_address_may_be_in_another_function() {
    let frames = ["f+0x1 (/a)", "f+0x2b (/a)", "f+0x (/a)", "g+0x2b (/a)", "g+0x3 (/b.ko)", "g+0x4z (/b.ko)"];
    let sample = |(at, frame)| format!("app 10 1.000000: cycles: \n\t             4a{at} {frame}\n\n");
    let input: String = frames.iter().enumerate().map(sample).collect();
    assert_eq!(
        run("collapse-perf --no-comm --kernel", input).ok(),
        "f 2\nf+0x 1\ng 1\ng_[k] 1\ng+0x4z_[k] 1\n"
    );
}

#[test]
fn source_lines_join_their_frames_on_request() {
    let input = "app 10 1.000000: cycles: \n\
        \t             4a0 spin+0x1\n  spin.h:7 (inlined)\n\
        \t             4a0 work+0x1 (/bin/app)\n  my work.c:12 (discriminator 2)\n\
        \t             5b0 [unknown] (/lib/libc.so)\n  libc.so[5b0]\n\
        \t             6c0 _start+0x2 (/bin/app)\n  ??:0\n\n";
    assert_eq!(run("collapse-perf", input).ok(), "app;_start;[libc.so];work;spin 1\n");
    for flag in ["--srcline", "--lines"] {
        let output = run(&format!("collapse-perf --all {flag}"), input).ok();
        assert_eq!(output, "app;_start;[libc.so];work:my work.c:12;spin:spin.h:7_[i] 1\n");
    }
}

#[test]
fn frames_beyond_what_the_cache_can_describe_keep_their_names() {
    let long = "x".repeat(70_000);
    spells("", &format!("{long}+0x1f (/bin/app)"), &long);
    // `perf inject --jit` makes a library of each method.
    let sample = |index: usize| {
        let suffix = if index < 1 << 16 { "so" } else { "ko" };
        format!("app 10 1.000000: cycles: \n\t{:>16} f+0x1 (/jitted-{index}.{suffix})\n\n", "4a0")
    };
    let input: String = (0..(1 << 16) + 3).chain([0, 1 << 16]).map(sample).collect();
    assert_eq!(run("collapse-perf --no-comm --kernel -j1", input).ok(), "f 65537\nf_[k] 4\n");
}
