//! `stack-edit`.

use proptest::prelude::*;

use crate::support::{run, seeded, tool, total};

#[track_caller]
fn assert_edits(options: &str, cases: &[(&str, &str)]) {
    let input: String = cases.iter().map(|(before, _)| format!("{before} 1\n")).collect();
    let edited = run(&format!("edit --columns 1 {options}"), input).ok();
    let stacks: Vec<&str> = edited.lines().filter_map(|line| line.strip_suffix(" 1")).collect();
    assert_eq!(stacks, cases.iter().map(|(_, after)| *after).collect::<Vec<_>>());
}

#[track_caller]
fn assert_leaves(options: &str, stacks: &[&str]) {
    assert_edits(options, &stacks.iter().map(|&stack| (stack, stack)).collect::<Vec<_>>());
}

#[test]
fn strips_a_million_thread_numbers_from_one_name() {
    assert_edits("--strip thread-numbers", &[(&"a.1-".repeat(1_000_000), &"a-".repeat(1_000_000))]);
}

#[test]
fn drops_and_keeps() {
    assert_edits("--drop ^b$", &[("a;b;c", "a;c"), ("b", ""), ("ab", "ab")]);
    assert_edits("--keep ^b", &[("a;b;bc", "b;bc"), ("a", "")]);
}

#[test]
fn replaces() {
    assert_edits(r"--replace (\w)-(?<n>\d) $1_${n}$$", &[("a-1 b-2;c", "a_1$ b_2$;c")]);
    assert_edits("--replace :: ;", &[("a::b", "a:b")]);
    assert_eq!(tool("edit --replace x+").arg("").feed("a;xx;axb 1\n").ok(), "a;ab 1\n");
    run("edit --replace a $1", "a 1\n").fails(&["no group `1`"]);
    run("edit --replace a $LT$", "a 1\n").fails(&["no group `LT`", "$$"]);
}

#[test]
fn edits_apply_in_order() {
    assert_edits("--add-root x --max-depth 2", &[("a;b;c", "x;a"), ("", "x")]);
    assert_edits("--max-depth 2 --add-root x", &[("a;b;c", "x;a;b")]);
    assert_edits("--invert --max-depth 2 --invert", &[("a;b;c", "b;c")]);
    assert_edits("--replace a b --drop b --add-root a --replace a c", &[("a;b;d", "c;d")]);
}

#[test]
fn folds_recursion() {
    let deep = "a;b;".repeat(50_000) + "c";
    let cases = [
        ("m;r;r;r;x", "m;r;x"),
        ("m;a;b;a;b;a", "m;a"),
        ("a;b;c;b;d;c", "a;b;d;c"),
        ("m;[unknown];[unknown];f;[unknown]", "m;[unknown];f;[unknown]"),
        (&deep, "a;b;c"),
    ];
    assert_edits("--fold-recursion", &cases);
}

#[test]
fn demangles() {
    let cases = [
        ("_ZN3foo3barEi", "foo::bar"),
        ("__ZN3foo3barEi", "foo::bar"),
        ("_ZN3geo4GridIdLi4EE2atEi", "geo::Grid<double, 4>::at"),
        (
            "_ZZZ4mainENKUlPKcE_clES0_ENKUlvE_clEv",
            "main::{lambda(char const*)#1}::operator()(char const*) const::{lambda()#1}::operator()",
        ),
        ("_Znwm@plt", "operator new@plt"),
        ("app`_ZN3foo3barEi+0x1a_[k]", "app`foo::bar+0x1a_[k]"),
        ("_ZN3foo3barEi:a.cpp:3", "foo::bar:a.cpp:3"),
        ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
        ("_RNvCs1234_4shop5parse", "shop::parse"),
        ("_$LT$a..B$LT$T$GT$$u20$as$u20$c..D$GT$::drop::h0123456789abcdef", "<a::B<T> as c::D>::drop"),
        ("shop::main::_$u7b$$u7b$closure$u7d$$u7d$", "shop::main::{{closure}}"),
        ("_$LT$$u5b$u8$u3b$$u20$4$u5d$$GT$::f", "<[u8: 4]>::f"),
    ];
    assert_edits("--demangle", &cases);
    assert_leaves(
        "--demangle",
        &["f", "i", "_Z", "_ZN3fo", "_Run", "Shop$C$1.run", "Shop$$Lambda$7", "a..b"],
    );
}

#[test]
fn strips_lines_addresses_and_annotations() {
    assert_edits("--strip lines", &[("f:a.c:1;g (b.py:2);h - c.rb:3;a::b;k:a.c:4_[k]", "f;g;h;a::b;k_[k]")]);
    let addresses = [
        ("read+0x1a;read+26;read+0x1a_[k]", "read;read;read_[k]"),
        ("0x7f3a10;[libc.so.6 <7f3a10>]", "[unknown];[libc.so.6]"),
        ("Shop$$Lambda/0x0008.run", "Shop$$Lambda/0x....run"),
    ];
    assert_edits("--strip addresses", &addresses);
    assert_leaves("--strip addresses", &["operator+", "add", "c++"]);
    assert_edits(
        "--strip annotations",
        &[("a_[k];b_[j];c_[i]_[k];d (inlined);e_[1];f[k]", "a;b;c;d;e;f[k]")],
    );
}

#[test]
fn strips_generics() {
    let cases = [
        ("std::map<int, std::less<int> >::find<long>", "std::map::find"),
        ("<Vec<T> as Extend<T>>::extend::<u8>", "<Vec as Extend>::extend"),
        ("call<fn(u8) -> u8>:a<b>.rs:3", "call:a<b>.rs:3"),
        ("Out<char>::operator<< <int>", "Out::operator<<"),
        ("P<T>::operator()<int>;P<T>::operator<", "P::operator();P::operator<"),
        ("main.Sum[go.shape.[]int].func1", "main.Sum.func1"),
    ];
    assert_edits("--strip generics", &cases);
    assert_leaves(
        "--strip generics",
        &["<module>", "Shop.<init>", "a::<impl B>::c", "operator<=>", "a<b", "v[i]"],
    );
}

#[test]
fn strips_thread_numbers() {
    let cases = [
        ("worker-12;sha256;stage_2", "worker;sha256;stage_2"),
        ("java-12/34;f", "java;f"),
        ("host;pool-1-thread-3;f", "host;pool-thread;f"),
        ("GC_Thread#0;Thread 7;worker_1;kworker/0:1", "GC_Thread;Thread;worker;kworker"),
        ("thread (0x7F1C): MainThread", "thread: MainThread"),
        ("opt_cgu.00;lto cgu.15;opt a.b1-cgu.3;io.7", "opt_cgu;lto cgu;opt a.b1-cgu;io"),
        ("ThreadId(12)-main", "ThreadId-main"),
    ];
    assert_edits("--strip thread-numbers", &cases);
    assert_leaves(
        "--strip thread-numbers",
        &[
            "Grid<int, 4>::at",
            "f:a.c:7",
            "libc-2.31.so",
            "python3",
            "12",
            "python3.11",
            "libc.so.6",
            "f.isra.0",
        ],
    );
}

#[test]
fn strips_build_details() {
    let cases = [
        ("f.llvm.8841;g.isra.0.cold;h.part.3:a.c:7;k.cold_[k]", "f;g;h:a.c:7;k_[k]"),
        ("std::vector<int> const& a::f<int> [clone .constprop.0] [clone .cold]", "a::f<int>"),
        (
            "bool operator< <T>(T, T);void (anonymous namespace)::f<int>(int) const",
            "operator< <T>(T, T);(anonymous namespace)::f<int>(int) const",
        ),
        ("app::f::h0123456789abcdef;core[8f3a2b1c9d0e]::g", "app::f;core::g"),
        ("A$$Lambda$14/0x0000000800c02a00.run_[j];A$$Lambda$7.1234.run", "A$$Lambda.run;A$$Lambda.run"),
        (
            "jdk.proxy2.$Proxy31.f;GeneratedMethodAccessor12.invoke_[0]",
            "jdk.proxy.$Proxy.f;GeneratedMethodAccessor.invoke",
        ),
        ("LazyCompile:*f a.js:3:1;void [App] A::f()[OptimizedTier1]", "f a.js:3:1;A::f()"),
    ];
    assert_edits("--strip build-details", &cases);
    assert_leaves(
        "--strip build-details",
        &[
            "operator new",
            "A<int>::operator bool",
            "<T as Trait>::f",
            "block in <main>",
            "main.part",
            "f.func1",
        ],
    );
    assert_edits(
        "--strip closure-numbers",
        &[("f.func1.2;A.lambda$f$0;g::{closure#3}", "f.func;A.lambda$f$;g::{closure#}")],
    );
}

#[test]
fn strips_lines_in_other_spellings() {
    let cases = [
        ("/srv/a.py:f:3;<frozen os>:g:9", "f;g"),
        ("shop/Cart.add:31_[j];Cart.sum:2_[0];Cart.sum:4", "shop/Cart.add_[j];Cart.sum_[0];Cart.sum"),
    ];
    assert_edits("--strip lines", &cases);
    assert_leaves("--strip lines", &["src/Cart.java:12", "example.com:80"]);
}

#[test]
fn scales_every_column_exactly() {
    assert_eq!(run("edit --scale 0.1", "n/count t/ns\na 3 25\n").ok(), "n/count t/ns\na 0.3 2.5\n");
    run("edit --scale 2", "a 1\nb 18446744073709551615\n").fails(&["<stdin>:2:", "overflow"]);
    for factor in ["-1", "1e-10", "1.5e-9", "half"] {
        run(&format!("edit --scale {factor}"), "a 1\n").fails(&["--scale takes"]);
    }
}

#[test]
fn output_is_never_misread() {
    let edited = tool("edit --replace -").arg(" ").feed("pool-1 30\npool-2 20\n").ok();
    assert_eq!(edited, "# one column\npool 1 30\npool 2 20\n");
    assert_eq!(run("edit --invert", b"\xff;a 1 2\n").bytes(), b"a;\xff 1 2\n");
}

#[test]
fn forgetting_names_changes_no_result() {
    let long = "x".repeat(1 << 16);
    let input: String = (0..300).map(|line| format!("a;{long}{line};b;b;c 1\n")).collect();
    let edited = run("edit -j1 --drop ^x --fold-recursion --replace c d", input).ok();
    assert_eq!(edited, "a;b;d 1\n".repeat(300));
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn conserves_weight_at_any_pace(
        stacks in prop::collection::vec((prop::collection::vec(r"[a-c#][a-c0-2<>\[\]():_+$ -]{0,8}[a-c>)\]]", 0..6), 0..99u128), 1..20),
        edits in prop::collection::vec(prop::sample::select(&[
            "--drop a", "--keep b", "--replace [a-c] $0$0", "--add-root r", "--max-depth 2", "--invert", "--fold-recursion",
            "--demangle", "--strip lines", "--strip addresses", "--strip generics", "--strip annotations", "--strip thread-numbers",
        ][..]), 0..5),
    ) {
        let input: String = stacks.iter().map(|(frames, weight)| format!("{} {weight}\n", frames.join(";").replace("# ", "#"))).collect();
        let line = format!("edit --columns 1 {}", edits.join(" "));
        let edited = run(&line, &input).ok();
        prop_assert_eq!(total(&run("merge", &edited).ok()), total(&input));
        prop_assert_eq!(tool(&line).arg("-j3").env("STACKUTILS_BLOCK_SIZE", "16").feed(&input).ok(), edited);
    }
}
