//! Which names are one function.

use serde_json::json;

use super::support::{NONE, causes, report, steady_pair, verdicts};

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
        ("py::load:/ci/7/app/db.py", "py::load:/ci/8/app/db.py"),
        ("load (/ci/7/app/db.py)", "load (/ci/8/app/db.py)"),
        ("load (/ci/7/app/db.py:3)", "load (app/db.py:3)"),
        ("LazyCompile:~rank /app/a.js:3", "LazyCompile:*rank /app/a.js:5"),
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

#[test]
fn namesakes_in_other_files_are_other_functions() {
    let run = |folder: &str, cache: u32, db: u32| {
        format!("main;get (/{folder}/cache/api.py:5) {cache}\nmain;get (/{folder}/db/api.py:7) {db}\n")
    };
    let scratch = steady_pair(&run("old", 900, 50), &run("new", 650, 300));
    assert_eq!(causes(&scratch, "x y"), ["get 250"]);
    let report = report(&scratch, "x y");
    assert_eq!([&report["causes"][0]["file"], &report["rows"][0]["file"]], ["/new/db/api.py"; 2]);
    assert!(scratch.tool("compare x y").run().ok().contains("  get (/new/db/api.py)\n"));
}

#[test]
fn each_run_may_lie_in_a_folder_of_its_own() {
    let run = |job: u32| {
        format!("main;get (/ci/{job}/a.py:5) 900\nmain;get (/ci/{job}/b.py:7) 400\nmain;put 700\n")
    };
    let scratch = super::support::pair(&run(1), &run(2)).with("z", run(3));
    assert_eq!(verdicts(&scratch, "--show-same --before x y --after z").len(), 4);
}

#[test]
fn old_node_has_many_functions() {
    let run = |rank: u32| format!("LazyCompile:*rank /a.js:10 {rank}\nLazyCompile:*get size /b.js:2 300\n");
    assert_eq!(causes(&steady_pair(&run(100), &run(900)), "x y"), ["LazyCompile:*rank 800"]);
}

#[test]
fn the_line_of_a_cause_is_the_one_that_grew() {
    for (shift, line) in [(0, 14), (1, 15), (20, 34)] {
        let after = format!("f (x.py:{}) 800\nf (x.py:{}) 620\n", 13 + shift, 14 + shift);
        let scratch = steady_pair("f (x.py:13) 800\nf (x.py:14) 20\n", &after);
        assert_eq!(report(&scratch, "x y")["causes"][0]["line"], json!(line));
    }
}
