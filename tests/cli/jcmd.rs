//! The two forms of `jcmd Thread.dump_to_file`.

use crate::support::run;

const TEXT: &str = "\
42
2031-03-04T09:15:02.1Z
25+36

#3 \"main\" TIMED_WAITING 2031-03-04T09:15:02.2Z
    at java.base/java.lang.Thread.sleep(Native Method)
    - locked <java.lang.Object@1>
    at shop.Main.main(Main.java:12)

#11 \"Signal Dispatcher\" RUNNABLE 2031-03-04T09:15:02.2Z

#30 \"\" virtual WAITING 2031-03-04T09:15:02.2Z
    at app//shop.Cart.await(Cart.java:20)
";

const JSON: &str = r#"{"threadDump": {"processId": "42", "threadContainers": [
  {"container": "<root>", "parent": null, "threads": [
    {"stack": ["java.base\/java.lang.Thread.sleep(Native Method)", "shop.Main.main(Main.java:12)"],
     "tid": "3", "name": "main", "state": "TIMED_WAITING", "monitorsOwned": [{"depth": 1, "locks": []}]},
    {"tid": "11", "name": "Signal Dispatcher", "stack": []}]},
  {"threads": [{"tid": 30, "virtual": true, "name": "", "state": "WAITING", "stack": ["app\/\/shop.Cart.await(Cart.java:20)"]}]}
]}}"#;

const FOLDED: &str = "main;shop.Main.main;java.lang.Thread.sleep 1\nshop.Cart.await 1\n";

#[test]
fn both_forms_list_virtual_threads() {
    for text in [TEXT, JSON] {
        assert_eq!(run("collapse --strict", text).ok(), FOLDED);
        assert_eq!(run("collapse --state WAITING --lines", text).ok(), "shop.Cart.await:Cart.java:20 1\n");
        assert!(run("collapse --tid", text).ok().starts_with("main-42/3;"));
        assert!(run("top --by module --format tsv", text).ok().contains("\njava.base\t1\t"));
    }
    assert_eq!(run("collapse --strict", TEXT.replace("    at ", "      ")).ok(), FOLDED);
}

#[test]
fn a_cut_is_an_error() {
    run("collapse", &TEXT[..TEXT.len() - 4]).fails(&[":13:", "cut off"]);
    run("collapse", &JSON[..JSON.len() - 4]).fails(&[":6:", "thread dump JSON"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs a JDK"]
fn every_form_that_the_jdk_has_shows_each_thread_once() {
    let program = "public class Stall {
        static void nap() { try { Thread.sleep(600_000); } catch (InterruptedException ignored) {} }
        public static void main(String[] arguments) throws Exception {
            for (int i = 0; i < 7; i++) {
                Thread thread = new Thread(Stall::nap);
                thread.setDaemon(true);
                thread.start();
                while (thread.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
            }
            String jcmd = \"jcmd \" + ProcessHandle.current().pid() + \" Thread.\";
            String script = jcmd + \"print > dump.print\";
            if (Runtime.version().feature() >= 21)
                script += \";\" + jcmd + \"dump_to_file dump.txt;\" + jcmd + \"dump_to_file -format=json dump.json\";
            System.exit(new ProcessBuilder(\"sh\", \"-ec\", script).start().waitFor());
        }
    }";
    let scratch = crate::support::Scratch::new().with("Stall.java", program);
    let script = "java Stall.java; for dump in dump.*; do \
                  stack-collapse --strict $dump | awk '/;Stall.nap;/ { sum += $NF } END { print sum }'; done | uniq";
    assert_eq!(scratch.shell(script).run().warns(&[]), "7\n");
}
