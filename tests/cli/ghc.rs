//! GHC's profiles, as text and as JSON.

use serde_json::json;

use crate::runs::{assert_run, places};
use crate::support::{run, total};

const REPORT: &str = "\
\tMon Mar  3 10:00 2031 Time and Allocation Profiling Report  (Final)

\t   shop +RTS -P -RTS

\ttotal time  =        0.04 secs   (40 ticks @ 1000 us, 1 processor)
\ttotal alloc =       2,000 bytes  (excludes profiling overheads)

COST CENTRE MODULE SRC                 %time %alloc  ticks bytes

pay         Shop   Shop.hs:(7,1)-(9,4)  75.0   50.0     30  1000

                                                 individual      inherited
COST CENTRE MODULE SRC                 no. entries  %time %alloc   %time %alloc  ticks bytes

MAIN        MAIN   <built-in>           1        0    0.0   10.0   100.0  100.0      0   200
 CAF        Main   <entire-module>      2        0    0.0    0.0   100.0   90.0      0     0
  größe     Main   my app/Main.hs:3:1-9 3        1   25.0   40.0   100.0   90.0     10   800
   pay      Shop   Shop.hs:(7,1)-(9,4)  4        5   75.0   50.0    75.0   50.0     30  1000
";

const JSON: &str = r#"{"program": "shop", "arguments": ["shop", "3"], "total_ticks": 40,
"profile": {"id": 1, "alloc": 200, "ticks": 0, "children": [{"id": 20, "alloc": 0, "ticks": 0, "children": [
  {"children": [{"id": 4, "alloc": 1000, "ticks": 30, "children": []}], "id": 3, "alloc": 800, "ticks": 10}]}]},
"cost_centres": [{"id": 20, "label": "CAF", "module": "Main", "src_loc": "<entire-module>"},
  {"id": 1, "label": "MAIN", "module": "MAIN", "src_loc": "<built-in>"},
  {"id": 3, "label": "größe", "module": "Main", "src_loc": "my app/Main.hs:3:1-9"},
  {"id": 4, "label": "pay", "module": "Shop", "src_loc": "Shop.hs:(7,1)-(9,4)"}]}"#;

const FOLDED: &str = "MAIN.MAIN;Main.CAF;Main.größe 10\nMAIN.MAIN;Main.CAF;Main.größe;Shop.pay 30\n";

/// What `-p` prints in place of `-P`.
fn percentages_only() -> String {
    let shorten = |line: &str| {
        let has_amounts = line.contains(".0  ") || line.ends_with("bytes");
        let drop_word = |line: &str| line.rsplit_once(' ').unwrap().0.trim_end().to_owned();
        (if has_amounts { drop_word(&drop_word(line)) } else { line.to_owned() }) + "\n"
    };
    REPORT.lines().map(shorten).collect()
}

#[test]
fn every_form_has_ticks_and_bytes() {
    for text in [REPORT, JSON, &percentages_only()] {
        let fold = |flags| run(&format!("collapse --strict {flags}"), text).warns(&[]);
        assert_eq!(fold(""), FOLDED);
        assert_eq!(fold("--weight samples"), FOLDED);
        assert_eq!(total(&fold("--sample-index alloc")), 2000);
        assert!(fold("--lines").ends_with(";Main.größe:my app/Main.hs:3;Shop.pay:Shop.hs:7 30\n"));
    }
    assert_eq!(total(&run("collapse", REPORT.repeat(2)).ok()), 80);
    run("collapse", percentages_only()).warns(&["rounded", "-P"]);
}

#[test]
fn a_cut_or_damaged_profile_is_an_error() {
    let without_last_row = |text: &str| text[..text.rfind("   pay").unwrap()].to_owned();
    run("collapse", without_last_row(REPORT)).fails(&[":17:", "cut off", "10 ticks", "40"]);
    run("collapse", without_last_row(&percentages_only())).fails(&["cut off", "25%"]);
    run("collapse", &REPORT[..REPORT.len() - 2]).fails(&["cut off", "bytes"]);
    run("collapse", &REPORT[..200]).fails(&["cut off"]);
    run("collapse", REPORT.replace("   pay", "    pay")).fails(&[":18:", "skips a level"]);
    run("collapse", &JSON[..JSON.len() - 1]).fails(&["GHC JSON"]);
    run("collapse", JSON.replacen("\"id\": 4", "\"id\": 5", 1)).fails(&["cost centre 5"]);
}

#[test]
fn the_command_and_columns_are_read() {
    assert_run(REPORT, json!({"command": ["shop +RTS -P -RTS"]}));
    assert_run(JSON, json!({"command": ["shop", "3"]}));
    for text in [REPORT, JSON] {
        assert!(places(text).ends_with(" 3:1 7:1"));
    }
}
