//! The colours of the still picture.

use super::reader::draw;

#[test]
fn a_function_keeps_its_colour() {
    let (one, other) = (draw("", "parse 1\nread 1\n"), draw("--order heavy", "x 9\nmain;parse 5\n"));
    assert_eq!(one.frame("parse").paint, other.frame("parse").paint);
    assert_ne!(one.frame("parse").paint, one.frame("read").paint);
}

#[test]
fn marked_frames_have_their_own_hues_in_every_palette() {
    for palette in "hot mem io wakeup chain java js perl red green blue aqua yellow purple orange".split(' ')
    {
        let picture = draw(&format!("--colors {palette}"), "f;f_[i];f_[j];f_[k] 1\n");
        let mut paints: Vec<_> = picture.frames("main").into_iter().map(|frame| frame.paint).collect();
        paints.sort();
        paints.dedup();
        assert_eq!(paints.len(), 5, "{palette}");
        assert_eq!(picture.texts("legend"), ["inlined", "JIT", "kernel", "other"]);
    }
    assert!(draw("", "f 1\n").texts("legend").is_empty());
}

#[test]
fn language_palettes_tell_frames_apart() {
    let legend =
        |palette, stack| draw(&format!("--colors {palette}"), format!("{stack} 1\n")).texts("legend");
    assert_eq!(legend("java", "main;Thread::run;java/util/Map.get"), ["C++", "Java", "other"]);
    assert!(legend("java", "read.part.0;[libjvm.so]").is_empty());
    assert_eq!(legend("js", "run /srv/app.js:3"), ["JavaScript"]);
    assert_eq!(legend("perl", "Perl_runops"), ["Perl"]);
    assert_eq!(legend("chain", "read;--;irq"), ["separator", "waker", "other"]);
}

#[test]
fn a_flat_background_fixes_the_scheme() {
    let schemes = |flags| {
        let svg = draw(flags, "a 1\n").0;
        [svg.contains("prefers-color-scheme"), svg.contains("{color-scheme: dark")]
    };
    let flags = ["", "--bgcolors blue", "--bgcolors #FFeedd", "--bgcolors #102030"];
    assert_eq!(flags.map(schemes), [[true, true], [true, true], [false, false], [false, true]]);
}

#[test]
fn packages_get_hues_in_order_of_weight() {
    let input = "main;<std::fs::File as Read>::read 60\nmain;java/util/Map.get 50\njava.io.File.open 40\n\
                 net/http.(*conn).serve 30\nrun (app/views.py:3) 20\nread.part.0;main.work.func1 10\n";
    let legend = ["std", "java/util", "java.io", "net/http", "views.py", "main", "other"];
    assert_eq!(draw("--colors package", input).texts("legend"), legend);
    assert_eq!(draw("--colors module", input).texts("legend"), legend);
    assert_eq!(draw("--colors package", "main.work.func1.2 1\n").texts("legend"), ["main"]);
}

#[test]
fn modules_are_those_that_the_profiler_reports() {
    let input = "app 1 1.0: 1 cycles:\n\t1 a::read (/lib/libc.so)\n\t2 a::main (/bin/app)\n\n\
                 app 1 1.1: 1 cycles:\n\t2 a::main (/bin/app)\n\n";
    assert_eq!(draw("--colors module", input).texts("legend"), ["app", "libc.so", "other"]);
    assert_eq!(draw("--colors package", input).texts("legend"), ["a", "other"]);
}
