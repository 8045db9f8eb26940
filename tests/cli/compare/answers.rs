//! The three answers of the gate, and the first line of the report.

use stackutils::{Comparison, Import};

use super::support::{STEADY, pair, report, steady_pair};
use crate::support::{Scratch, run};

fn first_line(scratch: &Scratch, options: &str) -> String {
    scratch.tool(&format!("compare {options}")).run().warns(&[]).lines().next().unwrap().to_owned()
}

/// Sample lines of one run of [`STEADY`], whose opening object has these facts of the run.
fn recorded(facts: &str) -> String {
    let lines = run("to-json --format samples", format!("samples/count\n{STEADY}")).ok();
    lines.replacen(r#""default""#, &format!(r#""run":{{{facts}}},"default""#), 1)
}

#[test]
fn cannot_tell_and_says_what_to_record() {
    let round =
        |first: u32| format!("f {first}\n{}", String::from_iter((1..100).map(|n| format!("f{n} 1000\n"))));
    for (before, after, advice) in [
        ("samples/count\na 3\nb 2\n", "samples/count\na 3\nb 2\n", "record for longer"),
        ("samples/count\nmain;a 1000\n", "samples/count\nmain;a 9000\n", "give --absolute"),
        ("samples/count\na 1000\nb 900\n", "samples/count\nc 9000\n", "give --absolute"),
        ("a 3.2\nb 2.1\n", "a 3.2\nb 2.1\n", "is a guess"),
        (&round(1000), &round(6000), "is a guess"),
    ] {
        let scratch = pair(before, after);
        let text = scratch.tool("compare --gate x y").run().exits(3, &["cannot tell", advice]);
        assert!(text.starts_with("Cannot tell: "), "{text}");
        assert_eq!(report(&scratch, "x y")["outcome"], "cannot tell");
        let [before, after] = [before, after].map(|side| Import::new().read(side.as_bytes()).unwrap());
        let comparison = Comparison::new([&before], [&after]).unwrap();
        assert!(!comparison.is_regression());
        assert_eq!(report(&scratch, "x y")["advice"], comparison.cannot_tell().unwrap());
    }
    pair(&round(1000), &round(1000)).tool("compare --gate x y").run().ok();
    pair("samples/count\na 1000\n", "samples/count\na 1000\n")
        .tool("compare --gate --absolute x y")
        .run()
        .ok();
}

#[test]
fn few_samples_pass_only_where_they_rule_out_a_doubling() {
    for (before, after, status) in [
        ("a 102\nb 43", "a 102\nb 43", 0),
        ("a 9\nb 9\nc 2", "a 9\nb 9\nc 2", 0),
        ("a 9\nb 9\nc 2", "a 29\nb 9\nc 2", 3),
        ("a 5\nb 5", "a 5\nb 5", 3),
    ] {
        let scratch = pair(&format!("samples/count\n{before}\n"), &format!("samples/count\n{after}\n"));
        let message: &[&str] = if status == 3 { &["cannot tell"] } else { &[] };
        scratch.tool("compare --gate x y").run().exits(status, message);
    }
}

#[test]
fn a_run_that_failed_is_an_error() {
    let crashed = recorded(r#""status":134"#);
    let scratch =
        pair(&recorded(r#""status":0"#), &crashed).with("z", run("collapse --header", &crashed).ok());
    scratch.tool("compare --gate x x").run().ok();
    scratch.tool("compare --gate x y").run().fails(&["y: ", "failed with status 134"]);
    scratch.tool("compare --gate z x").run().fails(&["z: ", "failed with status 134"]);
    let crashed = Import::new().read(crashed.as_bytes()).unwrap();
    assert!(Comparison::new([&crashed], [&crashed]).unwrap_err().to_string().contains("status 134"));
}

#[test]
fn a_rise_of_wall_time_trips_under_absolute() {
    let quick = recorded(r#""wall":1000000000"#);
    let scratch =
        pair(&quick, &recorded(r#""wall":2000000000"#)).with("z", run("collapse --header", &quick).ok());
    for options in ["x y", "z y"] {
        let text = scratch.tool(&format!("compare --gate --absolute {options}")).run().exits(1, &[]);
        assert!(text.starts_with("Regression. The wall time rose by 100.0%"), "{text}");
    }
    scratch.tool("compare --gate x y").run().ok();
    scratch.tool("compare --gate --absolute y x").run().ok();
    let unsteady = pair(&quick, &recorded(r#""wall":1420000000"#));
    unsteady.tool("compare --gate --absolute x y").run().exits(3, &["the wall time may have doubled"]);
}

#[test]
fn a_header_keeps_how_the_weights_were_sampled() {
    let heap = "heap profile: 1: 1048576 [1: 1048576] @ heap/1048576\n1: 1048576 [1: 1048576] @ 0x1\n#\t0x1\tf+0x1\ta.go:1\n";
    let spans = r#"[{"ph":"X","name":"f","ts":0,"dur":7,"pid":1,"tid":1}]"#;
    for (input, opening) in [
        (heap, "inuse_space/bytes\n# inuse_space/bytes: period=524288\n"),
        (spans, "time/nanoseconds\n# time/nanoseconds: exact\n"),
        ("samples/count cpu/ns\na 10 1000\nb 30 3000\n", "cpu/ns\n# cpu/ns: period=100\na 1000\n"),
        ("samples/count cpu/ns\na 10 1000\nb 30 3777\n", "samples/count cpu/ns\na 10 1000\n"),
    ] {
        let baseline = run("collapse --header", input).ok();
        assert!(baseline.starts_with(opening), "{baseline}");
        assert_eq!(run("collapse --header", &baseline).ok(), baseline);
        let scratch = pair(input, &baseline);
        let (whole, folded) = (report(&scratch, "x x"), report(&scratch, "y x"));
        for key in ["outcome", "detectable", "growth_interval"] {
            assert_eq!(whole[key], folded[key], "{baseline}");
        }
    }
}

#[test]
fn the_first_line_tells_of_a_gain() {
    let fixed = steady_pair("main;slow 1250\n", "");
    assert!(first_line(&fixed, "x y").starts_with("No regression: 33.3% faster. "));
    assert!(first_line(&fixed, "--absolute x y").starts_with("No regression: 33.3% faster. "));
    let shorter = steady_pair(&STEADY.repeat(2), STEADY);
    assert!(first_line(&shorter, "x y").starts_with("No regression. The total fell by 33.3%: if the work"));
    assert!(first_line(&shorter, "y x").starts_with("No regression. The total rose by 50.0%: if the work"));
    assert!(first_line(&shorter, "--absolute x y").starts_with("No regression: 33.3% faster. "));
}

#[test]
fn a_change_has_the_sign_of_its_verdict() {
    // The share of `f` rises, since so much else vanishes.
    let text = steady_pair("f 1000\ng 6500\n", "f 500\n").tool("compare x y").run().ok();
    assert!(text.contains("\ndown      -5.00       10.00%  16.67%"), "{text}");
}

#[test]
fn markdown_spells_names_right() {
    let run =
        |cost: u32| format!("samples/count alloc_time/ns\na 900 900\nb 700 700\noperator| {cost} {cost}\n");
    let text = pair(&run(100), &run(900)).tool("compare --format markdown x y").run().ok();
    for part in [
        "1. `operator|` (own work)",
        "| `operator\\|` |\n",
        "- Before: 1.7 µs of alloc_time in 1700 samples\n",
    ] {
        assert!(text.contains(part), "{text}");
    }
    let marked_up = "<b>*x*@all/count\na 900\nb 700\n";
    let text = pair(marked_up, marked_up).tool("compare --format markdown x y").run().ok();
    assert!(text.contains("- Before: 1600 `<b>*x*@all` in 1600 samples\n"), "{text}");
}

#[test]
fn a_header_keeps_namesakes_apart() {
    let callgrind = "events: Ir\nfl=a.c\nfn=get\n1 5\nfl=b.c\nfn=get\n3 7\nfn=put\n4 1\nfn=<lambda>\n9 2\n";
    let baseline = run("collapse --header", callgrind).ok();
    assert!(baseline.ends_with("\nget:a.c:1 5\nget:b.c:3 7\nput 1\n<lambda>:b.c:9 2\n"), "{baseline}");
    let rows = report(&pair(&baseline, callgrind), "--show-same x y")["rows"].clone();
    assert!(rows.as_array().unwrap().iter().all(|row| row["before_self"] == row["after_self"]), "{rows}");
}
