//! Reading pprof, and `stack-to-pprof`.

#[cfg(feature = "pprof")]
use crate::protobuf::number;
use crate::protobuf::{bytes, numbers, packed, varint};
use crate::support::run;

/// Its labels are a key, a text and a number each.
fn sample(locations: &[u64], values: &[i64], labels: &[[u64; 3]]) -> Vec<u8> {
    let mut message = packed(1, locations);
    message.extend(bytes(2, values.iter().flat_map(|&value| varint(value as u64)).collect::<Vec<_>>()));
    message.extend(labels.iter().flat_map(|label| bytes(3, numbers(label))));
    bytes(2, message)
}

/// Its lines are a function and a line number each.
fn location(id: u64, mapping: u64, address: u64, lines: &[[u64; 2]]) -> Vec<u8> {
    let lines = lines.iter().flat_map(|line| bytes(4, numbers(line)));
    bytes(4, numbers(&[id, mapping, address]).into_iter().chain(lines).collect::<Vec<_>>())
}

const STRINGS: &str =
    ",samples,count,cpu,nanoseconds,main,parse,next,app.go,/lib/libz.so,tenant,a;b,zed,bytes,par.*";

/// The index of a string.
fn at(string: &str) -> u64 {
    STRINGS.split(',').position(|known| known == string).unwrap() as u64
}

/// Location 1 is `main`, 700 is `next` inlined into `parse`, and 2 and 3 have no symbol.
fn fields(more: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let mut fields = vec![bytes(1, numbers(&[1, 2])), bytes(1, numbers(&[3, 4]))];
    fields.extend_from_slice(more);
    fields.extend([
        location(700, 1, 0x20, &[[9, 30], [1, 20]]),
        location(1, 1, 0x10, &[[40, 10]]),
        location(2, 1, 0x7f30, &[]),
        location(3, 0, 0x40, &[[2, 0]]),
        bytes(3, numbers(&[1, 0, 0, 0, at("/lib/libz.so")])),
        bytes(5, numbers(&[40, at("main"), 0, at("app.go")])),
        bytes(5, numbers(&[1, at("parse"), 0, at("app.go")])),
        bytes(5, numbers(&[9, 0, at("next"), at("app.go")])),
        bytes(5, numbers(&[2])),
    ]);
    fields.extend(STRINGS.split(',').map(|string| bytes(6, string)));
    fields
}

fn profile(more: &[Vec<u8>]) -> Vec<u8> {
    fields(more).concat()
}

fn samples() -> Vec<Vec<u8>> {
    vec![
        sample(&[700, 1], &[2, 20], &[[at("tenant"), at("a;b"), 0], [at("bytes"), 0, 64]]),
        sample(&[2, 3, 1], &[1, 10], &[[at("tenant"), at("zed"), 0]]),
        sample(&[], &[4, 40], &[]),
    ]
}

#[cfg(not(feature = "pprof"))]
#[test]
fn names_the_missing_feature() {
    run("collapse", profile(&samples())).fails(&["`pprof` feature"]);
    run("to-pprof", "a 1\n").fails(&["`pprof` feature"]);
}

#[test]
fn text_that_parses_as_fields_is_not_claimed() {
    for text in
        ["\n\nmain;parse 1\n", "\n(a(b(c(d(e(f 1\n", "*  a a a a a a a a a a a a a a a a 1\n", "2 1\n"]
    {
        assert_eq!(run("collapse", text).ok(), text.trim_start());
    }
}

#[cfg(feature = "pprof")]
mod reading {
    use super::*;

    const FOLDED: &str = "main;parse;next 20\nmain;[unknown 0x40];[libz.so 0x7f30] 10\n 40\n";

    #[test]
    fn expands_inlined_calls_and_names_bare_addresses() {
        assert_eq!(run("collapse", profile(&samples())).ok(), FOLDED);
        let lines = run("collapse --lines", profile(&samples()[..1])).ok();
        assert_eq!(lines, "main:app.go:10;parse:app.go:20;next:app.go:30 20\n");
    }

    #[test]
    fn takes_fields_in_any_order_packed_or_not() {
        let mut rotated = fields(&samples());
        rotated.rotate_right(STRINGS.split(',').count() + 3);
        assert_eq!(run("collapse", rotated.concat()).ok(), FOLDED);
        let unpacked =
            bytes(2, [number(2, 1), number(1, 700), number(9, 9), number(1, 1), number(2, 5)].concat());
        assert_eq!(run("collapse", profile(&[unpacked, number(99, 1)])).ok(), "main;parse;next 5\n");
    }

    #[test]
    fn picks_sample_types() {
        let plain = profile(&[sample(&[1], &[2, 20], &[])]);
        let counting = [plain.clone(), number(14, at("samples"))].concat();
        assert_eq!(run("collapse --sample-index 0", &plain).ok(), "main 2\n");
        assert_eq!(run("collapse", &counting).ok(), "main 2\n");
        assert_eq!(run("collapse --sample-index cpu", &counting).ok(), "main 20\n");
        assert_eq!(
            run("collapse --sample-index all", &counting).ok(),
            "cpu/nanoseconds samples/count\nmain 20 2\n"
        );
        run("collapse --sample-index wall", &plain).fails(&["samples/count, cpu/nanoseconds"]);
    }

    #[test]
    fn labels_become_roots_and_filter() {
        let first = |line| run(line, profile(&samples())).ok().lines().next().unwrap().to_owned();
        assert_eq!(first("collapse --labels"), "bytes=64;tenant=a:b;main;parse;next 20");
        assert_eq!(first("collapse --labels=tenant,bytes"), "tenant=a:b;bytes=64;main;parse;next 20");
        let both = "collapse --label-filter tenant=. --label-filter bytes=^64$";
        assert_eq!(run(both, profile(&samples())).ok(), "main;parse;next 20\n");
        assert_eq!(
            run("collapse --label-filter tenant=nobody", profile(&samples())).warns(&["none of 3"]),
            ""
        );
        assert_eq!(run("collapse --labels=tennant", profile(&samples())).warns(&["`tennant`"]), FOLDED);
    }

    #[test]
    fn drops_the_frames_that_the_profile_asks_to() {
        let dropping = profile(&[samples().remove(0), number(7, at("par.*"))]);
        assert_eq!(run("collapse", &dropping).ok(), "main 20\n");
        assert_eq!(run("collapse", [dropping, number(8, at("parse"))].concat()).ok(), "main;parse;next 20\n");
    }

    #[test]
    fn a_delta_profile_keeps_its_signs() {
        let delta = profile(&[sample(&[1], &[3, -5], &[])]);
        assert_eq!(run("collapse", &delta).ok(), "main -5\n");
        assert_eq!(run("collapse", run("to-pprof", &delta).bytes()).ok(), "main -5\n");
        assert_eq!(run("collapse --sample-index samples", &delta).ok(), "main 3\n");
    }

    #[test]
    fn every_cut_is_an_error() {
        let whole = profile(&[samples(), vec![number(13, at("par.*"))]].concat());
        for len in 6..whole.len() {
            run("collapse", &whole[..len]).fails(&["pprof", "cut off"]);
        }
    }

    #[test]
    fn corruption_is_named_with_its_place() {
        let fails =
            |field: Vec<u8>, cause| run("collapse", profile(&[field])).fails(&["pprof", "byte 12", cause]);
        fails(sample(&[8], &[1, 1], &[]), "lacks location 8");
        fails(sample(&[1], &[1], &[]), "2 values");
        fails(sample(&[1], &[1, 1, 1], &[]), "2 values");
        fails(sample(&[1], &[1, 1], &[[99, 0, 0]]), "lacks string 99");
        fails(location(5, 0, 0, &[[77, 1]]), "lacks function 77");
        fails(location(0, 0, 0, &[]), "no id");
        run("collapse", profile(&[bytes(2, [0x0a, 5, 1])])).fails(&["pprof", "byte 14", "malformed"]);
        fails([vec![0x12], varint(u64::MAX)].concat(), "cut off");
        run("collapse", profile(&samples()).repeat(2)).fails(&["defined twice", "cat"]);
    }

    #[test]
    fn a_small_file_cannot_expand_without_bound() {
        let inlined = location(5, 0, 0, &[[1, 1]; 20_000]);
        run("collapse", profile(&[inlined, sample(&[5; 20_000], &[1, 1], &[])])).fails(&["limit"]);
        let long = STRINGS.split(',').count() as u64;
        let named =
            [bytes(5, numbers(&[3, long])), location(5, 0, 0, &[[3, 1]]), sample(&[5; 9000], &[1, 1], &[])];
        run("collapse", [profile(&named), bytes(6, [b'f'; 9000])].concat())
            .fails(&["a stack is longer", "64 MiB"]);
    }
}

#[cfg(feature = "pprof")]
mod writing {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::support::seeded;

    fn through(options: &str, back: &str, folded: impl AsRef<[u8]>) -> String {
        run(&format!("collapse {back}"), run(&format!("to-pprof {options}"), folded).bytes()).ok()
    }

    #[test]
    fn restores_lines_and_labels() {
        let folded = "tenant=a b;main:/src/a.go:3;ns::f(int):b.cc:9_[i] 5\nbytes=64;x=y;spin (jobs.py:5) 2\n";
        assert_eq!(through("", "--lines --labels", folded), folded);
        assert_eq!(through("", "", folded), "main;ns::f(int)_[i] 5\nspin (jobs.py:5) 2\n");
        assert_eq!(through("--verbatim", "", folded), folded);
    }

    #[test]
    fn pprof_to_pprof_keeps_lines_modules_and_labels() {
        let original = profile(&samples());
        let copy = run("to-pprof", &original).bytes();
        for tool in ["collapse --lines --labels", "top --by module --format tsv"] {
            assert_eq!(run(tool, &copy).ok(), run(tool, &original).ok());
        }
        assert!(run("top --by module", &copy).ok().contains("libz.so"));
    }

    #[test]
    fn the_period_stays_with_its_column() {
        let period = [bytes(11, numbers(&[at("cpu"), at("nanoseconds")])), number(12, 1_234_567)].concat();
        let copy = run("to-pprof", profile(&[sample(&[1], &[2, 20], &[]), period.clone()])).bytes();
        let mut plain = Vec::new();
        std::io::Read::read_to_end(&mut flate2::read::GzDecoder::new(&copy[..]), &mut plain).unwrap();
        for field in [number(12, 1_234_567), bytes(11, numbers(&[3, 4]))] {
            assert!(plain.windows(field.len()).any(|window| window == field));
        }
    }

    #[test]
    fn functions_with_an_equals_sign_are_no_labels() {
        let folded = "operator=;f 1\noperator==(A, A) 2\nA::operator+= 3\nSet<T = int> 4\nmain;k=v 5\n";
        assert_eq!(through("", "", folded), folded);
    }

    #[test]
    fn keeps_every_column_and_the_default() {
        let folded = "n/count t/seconds\na;b 1 2\n 3 0\n";
        assert_eq!(through("", "--sample-index all", folded), folded);
        assert_eq!(through("--sample-index n", "", folded), "a;b 1\n 3\n");
        assert_eq!(through("", "--sample-index before", "a 1 2\n"), "a 1\n");
        assert_eq!(through("", "--sample-index samples", profile(&samples()[..1])), "main;parse;next 2\n");
    }

    #[test]
    fn fractions_need_a_scale() {
        let folded = "t/seconds\na 0.5\nb 0.125\n";
        run("to-pprof", folded).fails(&["0.5", "--scale 1000 "]);
        run("to-pprof --scale 10", folded).fails(&["0.125 times 10", "--scale 1000 "]);
        run("to-pprof --scale 0", folded).fails(&["above 0"]);
        assert_eq!(through("--scale 1000", "--sample-index all", folded), "t/milliseconds\na 500\nb 125\n");
        assert_eq!(through("--scale 8", "--sample-index all", folded), "t/seconds_x8\na 4\nb 1\n");
    }

    #[test]
    fn totals_beyond_63_bits_need_a_scale() {
        let largest = format!("a {}\n", i64::MAX);
        assert_eq!(through("", "", &largest), largest);
        run("to-pprof", largest + "b 1\n").fails(&["too large", "--scale"]);
        let scaled = run("to-pprof --scale 0.001", "a 18446744073709551400\nb 400\nc 400\n");
        assert!(scaled.stderr.contains("rounded 3 weights"));
        assert_eq!(run("collapse", scaled.stdout).ok(), "a 18446744073709551\nb 1\nc 0\n");
    }

    #[test]
    fn depth_has_no_limit() {
        let folded = "f;".repeat(100_000) + "g 1\n";
        assert_eq!(through("", "", &folded), folded);
    }

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn a_round_trip_keeps_every_stack(
            rows in vec((vec("[ab:.1 (é<']{0,4}[a1)](:[ab/.]{1,3}:[0-9]{1,2})?", 0..5), 0..1u64 << 58, 0..9u8), 1..20)
        ) {
            let line = |(stack, a, b): &(Vec<String>, u64, u8)| {
                format!("{} {a} {b}\n", stack.iter().map(|frame| frame.trim()).collect::<Vec<_>>().join(";"))
            };
            let folded = format!("a/bytes b/count\n{}", rows.iter().map(line).collect::<String>());
            let merged = run("collapse --sample-index all", &folded).ok();
            prop_assert_eq!(through("", "--lines --sample-index all", &folded), merged);
        }

        #[test]
        fn damage_never_panics(changes in vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
            let mut damaged = profile(&samples());
            changes.iter().for_each(|(place, byte)| *place.get_mut(&mut damaged) = *byte);
            run("collapse --input-format pprof --lines --labels", damaged).reads_or_blames("<stdin>");
        }
    }
}

#[cfg(all(unix, feature = "pprof"))]
mod against_go {
    use std::collections::BTreeMap;

    use crate::support::{Scratch, project};

    /// Each function's flat and cumulative weight, as `go tool pprof -top` lists them.
    fn their_top(scratch: &Scratch, file: &str, kind: &str, unit: &str) -> BTreeMap<String, (u64, u64)> {
        let flags = format!("-top -symbolize=none -nodefraction=0 -sample_index={kind} -unit={unit}");
        let listing = scratch.shell(&format!("go tool pprof {flags} {file}")).run().warns(&[]);
        let weight = |word: &str| word.trim_end_matches(char::is_alphabetic).parse().unwrap();
        let rows = listing.lines().skip_while(|line| !line.contains("flat%")).skip(1).map(|line| {
            let words: Vec<_> = line.split_whitespace().filter(|word| !word.ends_with("inline)")).collect();
            (words[5..].join(" "), (weight(words[0]), weight(words[3])))
        });
        rows.filter(|(_, (_, total))| *total > 0).collect()
    }

    fn our_top(folded: &str) -> BTreeMap<String, (u64, u64)> {
        let mut top = BTreeMap::<String, (u64, u64)>::new();
        for (stack, weight) in folded.lines().map(|line| line.rsplit_once(' ').unwrap()) {
            let (frames, weight) = (stack.split(';').collect::<Vec<_>>(), weight.parse::<u64>().unwrap());
            for (depth, frame) in frames.iter().enumerate() {
                let (own, total) = top.entry(frame.to_string()).or_default();
                *own += if depth + 1 == frames.len() { weight } else { 0 };
                *total += if frames[..depth].contains(frame) { 0 } else { weight };
            }
        }
        top
    }

    #[test]
    #[ignore = "needs go"]
    fn agrees_with_go_tool_pprof_both_ways() {
        let scratch = Scratch::new().with("work.go", std::fs::read(project("tests/data/work.go")).unwrap());
        scratch.shell("go run work.go").run().warns(&[]);
        for (file, kind, unit) in
            [("cpu", "cpu", "ns"), ("cpu", "samples", "count"), ("heap", "alloc_space", "B")]
        {
            let again = format!(
                "stack-collapse --sample-index all --lines --labels {file} | stack-to-pprof -o {file}.again"
            );
            scratch.shell(&again).run().ok();
            let ours = our_top(&scratch.tool(&format!("collapse --sample-index {kind} {file}")).run().ok());
            assert!(ours.contains_key("main.work"), "{ours:?}");
            assert_eq!(ours, their_top(&scratch, file, kind, unit));
            assert_eq!(ours, their_top(&scratch, &format!("{file}.again"), kind, unit));
        }
        let raw = scratch.shell("go tool pprof -raw cpu.again; go tool pprof -raw heap.again").run().ok();
        for part in ["tenant:[north]", "bytes:[4096]", "work.go:"] {
            assert!(raw.contains(part), "{part} is not in: {raw}");
        }
    }
}

#[cfg(feature = "pprof")]
#[test]
fn a_setter_or_a_leaf_is_no_label() {
    let text = "name=;f 1\nENV=prod 2\n";
    assert_eq!(crate::support::run("collapse", crate::support::run("to-pprof", text).bytes()).ok(), text);
}
