//! Which names are one function.

use super::support::{NONE, causes, steady_pair, verdicts};

#[test]
fn details_of_a_build_make_no_other_function() {
    for (before, after) in [
        ("hash.llvm.8841", "hash.llvm.1207"),
        ("hash.isra.0", "hash.constprop.1.cold"),
        ("void grid::relax<double> [clone .isra.0]", "grid::relax<double>"),
        ("app::hash::h0123456789abcdef", "app::hash::hfedcba9876543210"),
        ("Job$$Lambda$14/0x0000000800c02a00.run", "Job$$Lambda/0x00007f0800c03400.run"),
        ("jdk/proxy2/$Proxy31.find", "jdk/proxy3/$Proxy7.find"),
        ("Job.run_[j]", "Job.run_[i]"),
        ("Job.run_[0]", "Job.run_[1]"),
        ("JS:~rank /app/a.js:3:14", "JS:*rank /app/a.js:5:14"),
        ("f:a.c:1", "f:a.c:2"),
        ("Job.lambda$run$0", "Job.lambda$run$1"),
        ("f::{lambda(int)#1}::operator()", "f::{lambda(int)#2}::operator()"),
        ("(anonymous):/ci/7/a.js:3", "(anonymous):/ci/8/a.js:9"),
    ] {
        let scratch = steady_pair(&format!("main;{before} 600\n"), &format!("main;{after} 600\n"));
        assert_eq!(verdicts(&scratch, "x y"), NONE, "{after}");
        assert_eq!(verdicts(&scratch, "--by frame x y").len(), 2, "{after}");
    }
}

#[test]
fn a_name_is_tidied_only_where_its_spellings_differ() {
    let scratch = steady_pair("f.isra.0 200\ng.isra.0 200\n", "f.isra.0 900\ng.isra.1 800\n");
    assert_eq!(verdicts(&scratch, "x y"), ["f.isra.0 up", "g up"]);
}

#[test]
fn a_kernel_function_is_not_its_namesake() {
    let scratch = steady_pair("read 900\nread_[k] 200\n", "read 900\nread_[k] 800\n");
    assert_eq!(verdicts(&scratch, "x y"), ["read_[k] up"]);
}

#[test]
fn anonymous_functions_are_told_apart_and_followed() {
    let handlers = |costs: [(u32, u32); 3]| -> String {
        costs.iter().map(|(line, cost)| format!("main;(anonymous):a.js:{line} {cost}\n")).collect()
    };
    let before = handlers([(5, 200), (10, 900), (15, 400)]);
    let shifted = handlers([(10, 200), (15, 900), (20, 400)]);
    assert_eq!(verdicts(&steady_pair(&before, &shifted), "x y"), NONE);
    let slower = handlers([(10, 700), (15, 900), (20, 400)]);
    assert_eq!(causes(&steady_pair(&before, &slower), "x y"), ["(anonymous):a.js:10 500"]);
    let swapped = handlers([(5, 900), (10, 200), (15, 400)]);
    assert_eq!(causes(&steady_pair(&before, &swapped), "x y"), ["(anonymous):a.js:5 700"]);
}

#[test]
fn renumbered_closures_are_followed() {
    let before = "main;f.func1 900\nmain;f.func2 200\n";
    let inserted = "main;f.func1 400\nmain;f.func2 900\nmain;f.func3 200\n";
    assert_eq!(verdicts(&steady_pair(before, inserted), "x y"), ["f.func1 new"]);
    assert_eq!(verdicts(&steady_pair(inserted, before), "x y"), ["f.func1 (before) gone"]);
}
