//! What the profilers of macOS and Windows export.

use crate::support::{run, total};

const XCTRACE: &str = r#"<?xml version="1.0"?>
<trace-query-result><node><schema name="time-profile"><col><name>Weight</name></col></schema>
<row><sample-time id="1">3000000</sample-time><thread id="2" fmt="Main Thread 0x1f (app, pid: 9)"><tid id="3">31</tid>
<process id="4"><pid id="5">9</pid></process></thread><process ref="4"/><core id="6">2</core>
<thread-state id="7">Running</thread-state><weight id="8" fmt="1,00 ms">1000000</weight>
<backtrace id="9"><frame id="10" name="sum&lt;int&gt;" addr="0x20"><binary id="11" name="app" path="/bin/app"/>
<source line="4"><path id="12">/src/a&amp;b.cc</path></source></frame>
<frame id="13" name="0x10" addr="0x10"><binary ref="11"/></frame></backtrace></row>
<row><sample-time id="14">1000000</sample-time><thread id="15" fmt="io (0x20) (app, pid: 9)"><tid id="16">32</tid>
<process ref="4"/></thread><weight ref="8"/><tagged-backtrace id="17"><backtrace id="18"><frame ref="13"/></backtrace>
</tagged-backtrace></row>
<row><sample-time ref="1"/><thread ref="2"/><core ref="6"/><weight ref="8"/><backtrace ref="9"/></row>
<row><sample-time id="19">4000000</sample-time><thread ref="15"/><weight ref="8"/><sentinel/></row>
</node></trace-query-result>
"#;

#[test]
fn xctrace_rows_resolve_references_and_come_in_time_order() {
    let fold = |flags: &str| run(&format!("collapse {flags}"), XCTRACE).ok();
    assert_eq!(fold("--timeline"), "[app] 1\n[app];sum<int> 2\n[unknown] 1\n");
    assert_eq!(total(&fold("--sample-index time")), 4_000_000);
    assert_eq!(fold("--cpu 2 --tid --lines"), "Main Thread-9/31;[app];sum<int>:/src/a&b.cc:4 2\n");
    assert_eq!(fold("--thread ^io$ --addrs"), "[app <10>] 1\n[unknown] 1\n");
    assert_eq!(total(&fold("--state running")), 1);
    let cycles = XCTRACE.replace("<weight", "<cycle-weight").replace("</weight", "</cycle-weight");
    assert_eq!(total(&run("collapse --sample-index cycles", cycles).ok()), 4_000_000);
}

#[test]
fn xctrace_before_frames_had_names() {
    let old = "<trace-query-result><row><weight>5</weight><backtrace><text-addresses id='1'>16 32</text-addresses>\
               <text-addresses ref='1'/></backtrace></row></trace-query-result>";
    assert_eq!(
        run("collapse --addrs", old).ok(),
        "[unknown <20>];[unknown <10>];[unknown <20>];[unknown <10>] 1\n"
    );
}

#[test]
fn xctrace_that_is_cut_damaged_or_another_table_is_refused() {
    for place in ["name=\"", "</row>"] {
        let damaged = XCTRACE.replacen(place, &format!("{place}{}", "\0".repeat(64)), 1);
        run("collapse", damaged).fails(&["zero bytes"]);
    }
    run("collapse", &XCTRACE[..XCTRACE.rfind("<row>").unwrap()]).fails(&["at byte", "cut off"]);
    run("collapse", XCTRACE.replace("ref=\"9\"", "ref=\"99\"")).fails(&["at byte", "the id 99"]);
    run("collapse", XCTRACE.replace("weight", "duration")).fails(&["time-profile"]);
    run("collapse", format!("<trace-query-result>{}", "<a>".repeat(100))).fails(&["nested too deep"]);
}

const SAMPLE: &str = "\
Analysis of sampling app (pid 9) every 1 millisecond
Call graph:
    10 Thread_31   DispatchQueue_1: com.apple.main-thread  (serial)
    + 10 main  (in app) + 4  [0x10]  main.c:3
    +   6 -[Page draw:]  (in App (Beta)) + 8,12  [0x20,0x24]
    +   ! 2 ???  (in libz.dylib)  load address 0x100 + 0x8  [0x108]
    +   3 -[Page draw:]  (in App (Beta)) + 40  [0x40]
    10 Thread_32: disk writer
      10 wait  (in libc.dylib) + 8  [0x200]

Total number in stack (recursive counted multiple, when >=5):
        10       wait  (in libc.dylib) + 0  [0x200]
";

#[test]
fn sample_takes_children_from_their_parents() {
    assert_eq!(
        run("collapse", SAMPLE).ok(),
        "main;-[Page draw:];[libz.dylib] 2\nmain;-[Page draw:] 7\nmain 1\nwait 10\n"
    );
    assert_eq!(run("collapse --thread disk --tid", SAMPLE).ok(), "disk writer-9/32;wait 10\n");
    assert!(run("collapse --lines --thread main-thread$", SAMPLE).ok().ends_with("\nmain:main.c:3 1\n"));
    assert_eq!(total(&run("collapse", SAMPLE.repeat(2)).ok()), 40);
    assert_eq!(total(&run("collapse", &SAMPLE[..SAMPLE.find("Total").unwrap()]).ok()), 20);
}

#[test]
fn sample_that_is_cut_or_damaged_is_refused() {
    let cut = &SAMPLE[..SAMPLE.find("    10 Thread_32").unwrap()];
    run("collapse", cut).fails(&[":7:", "cut off"]);
    assert_eq!(total(&run("collapse --lenient", cut).warns(&["cut off"])), 10);
    run("collapse", SAMPLE.replace(" 3 -[", " 5 -[")).fails(&[":7:", "outweigh"]);
    run("collapse", SAMPLE.replace("! 2", "!   2")).fails(&[":6:", "skips a level"]);
}

#[test]
fn deep_copies_of_every_kind() {
    let time = "Weight\tSelf Weight\tSymbol Names\n1.50 s  100.0%\t0 s\t  main\n1.50 s \u{2007}99.9%\t1.25 s\t   f()\n\
                250.00 ms  1.0%\t250.00 ms\t    g\n";
    let expected = "time/nanoseconds\nmain;f() 1250000000\nmain;f();g 250000000\n";
    assert_eq!(run("collapse --header", time).ok(), expected);
    assert_eq!(run("collapse --header", time.replace('.', ",").replace(" s", "\u{a0}s")).ok(), expected);
    run("collapse", &time[..time.find("250.00").unwrap()]).fails(&[":3:", "some are missing"]);
    let in_rounding = format!("{time}2.00 ms  0.1%\t0 s\t   caller\n");
    run("collapse", &in_rounding).fails(&[":5:", "callees of its last row"]);
    assert_eq!(total(&run("collapse --lenient", in_rounding).warns(&["cut off"])), 1_500_000_000);
    let old = "Running Time\tSelf (ms)\t\tSymbol Name\n1200.0ms  100.0%\t1,200\t \tmain\n";
    assert_eq!(run("collapse", old).ok(), "main 1200000000\n");
    let cycles =
        "Weight\tSelf Weight\t\tSymbol Name\n2.50 Mc  100.0%\t-\t \tmain\n2.50 Mc  100.0%\t2.50 Mc\t \t f\n";
    assert_eq!(run("collapse --header", cycles).ok(), "cycles/count\nmain;f 2500000\n");
    let bytes = "Bytes Used\tCount\t\tSymbol Name\n 3.01 KB  100.0%\t4\t \tmain\n 3.00 KB  99.9%\t4\t \t f\n\
                 16 Bytes  0.1%\t1\t \t  g\n";
    assert_eq!(run("collapse", bytes).ok(), "main;f;g 16\nmain;f 3056\n");
}

#[test]
fn vtune_in_any_locale() {
    for rows in [
        "Function Stack,CPU Time:Self,Module\nTotal,0.0,[Unknown]\n main,1.250,app\n  \"f<a, b>\",0.000001,app\n",
        "vtune: Using result path\nFunction Stack;CPU Time:Self;Module\nTotal;0;\n main;1,25;app\n  f<a, b>;1E-06;app",
        "Function Stack,CPU Time:Self,Module\nTotal,0,0,x\n main,1,250,app\n\"  f<a, b>\",\"0,000001\",app\n,,\n",
        "Function Stack\tCPU Time: Total\tCPU Time: Self\nTotal\t100%\t0s\n main\t100%\t1.250s\n  f<a, b>\t0%\t1usec\n",
    ] {
        assert_eq!(run("collapse", rows).ok(), "main 1250000000\nmain;f<a, b> 1000\n", "{rows}");
    }
}

#[test]
fn vtune_that_is_cut_or_lacks_self_time_is_refused() {
    let header = "Function Stack,CPU Time:Self,Module\n";
    run("collapse", format!("{header}main,0.1")).fails(&[":2:", "cut off"]);
    run("collapse", format!("{header}\"main")).fails(&[":2:", "inside quotes"]);
    run("collapse", format!("{header}main,5%,app")).fails(&[":2:", "`5%`"]);
    run("collapse", format!("{header}main,1,app\n  f,1,app")).fails(&[":3:", "skips a level"]);
    run("collapse", "Function Stack,CPU Time:Total\nmain,1\n").fails(&["no column of self time"]);
}

#[test]
fn visual_studio_calls_in_any_locale() {
    let tree = |calls: &str| {
        format!(
            "\u{feff}Level,Function Name,Number of Calls,Elapsed Inclusive Time %,Module Name,\r\n\
             0,\"app.exe\",0,100.00,\"\",\r\n1,\"F(int,int)\",2,99,50,\"app.exe\",\r\n2,\"G\",\"{calls}\",9.00,\"app.exe\",\r\n"
        )
    };
    for calls in [
        "1234567",
        "1,234,567",
        "1.234.567",
        "1 234 567",
        "1\u{202f}234\u{202f}567",
        "1'234'567",
        "12,34,567",
    ] {
        assert_eq!(run("collapse", tree(calls)).ok(), "app.exe;F(int,int) 2\napp.exe;F(int,int);G 1234567\n");
    }
    assert_eq!(total(&run("collapse --sample-index calls", tree("1.234")).ok()), 1236);
    run("collapse", tree("1,23,4")).fails(&[":4:", "no number"]);
    run("collapse", tree("1.2E+11")).fails(&[":4:", "1.2E+11"]);
}

#[test]
fn visual_studio_samples() {
    let levels = "Level;Function Name;Inclusive Samples;Exclusive Samples\n1;main;1.005;5\n2;f;1.000;1.000\n";
    let bars = "Function Name\tTotal CPU [unit, %]\tSelf CPU [unit, %]\tModule\n\
                | + main\t1005 (100.00%)\t5 (0.50%)\tapp\n|| - f\t1000 (99.50%)\t1000 (99.50%)\tapp\n";
    for rows in [levels, bars] {
        assert_eq!(run("collapse --weight samples", rows).ok(), "main 5\nmain;f 1000\n");
        run("collapse", rows.trim_end().rsplit_once('\n').unwrap().0).fails(&["5 of the tree's 1005"]);
    }
}
