//! What holds of the gate on any program.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stackutils::{Comparison, Import};

/// A stack of functions below `main`, its samples before, and what they are multiplied by after.
type Stack = (Vec<u8>, u32, f64);

/// Most stacks only vary, but some vanish, fall or rise.
fn programs() -> impl Strategy<Value = Vec<Stack>> {
    let factor = prop_oneof![12 => 0.95..1.05, 1 => Just(0.0), 1 => 0.2..2.0];
    vec((vec(0..16u8, 1..4), 200..2000u32, factor), 2..24)
}

/// Whether the gate trips, if `added` gives more samples to each stack after the change.
fn trips(program: &[Stack], added: impl Fn(usize) -> f64) -> bool {
    let side = |samples: &dyn Fn(usize, &Stack) -> f64| {
        let line = |(index, stack): (usize, &Stack)| {
            let frames = String::from_iter(stack.0.iter().map(|function| format!(";f{function}")));
            format!("main{frames} {:.0}\n", samples(index, stack).max(0.0))
        };
        let text =
            format!("samples/count\nidle 300\n{}", String::from_iter(program.iter().enumerate().map(line)));
        Import::new().read(text.as_bytes()).unwrap()
    };
    let before = side(&|_, stack| f64::from(stack.1));
    let after = side(&|index, stack| (f64::from(stack.1) * stack.2).round() + added(index));
    Comparison::new([&before], [&after]).unwrap().is_regression()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_larger_rise_never_turns_a_trip_into_a_pass(mut program in programs()) {
        // A function of its own, whose cost is level until it rises.
        program[0].0.push(99);
        program[0].2 = 1.0;
        let trips_with = |rise: f64| trips(&program, |index| if index == 0 { rise } else { 0.0 });
        if !trips_with(0.0) {
            let verdicts = Vec::from_iter((0..12).map(|step| trips_with(50.0 * 2f64.powi(step))));
            prop_assert!(verdicts.is_sorted() && verdicts[11], "{verdicts:?}");
        }
    }

    #[test]
    fn one_sample_does_not_flip_a_clear_verdict(program in programs(), rise in 0.0..3000.0) {
        let trips_with = |rise: f64, stack: usize, samples: f64| {
            trips(&program, |index| if index == 0 { rise } else if index == stack { samples } else { 0.0 })
        };
        let verdict = trips_with(rise, 0, 0.0);
        // A verdict is clear if it stands when each stack that is still there gains or loses a twentieth.
        let is_clear = (0..program.len()).all(|stack| {
            let step = f64::from(program[stack].1) * program[stack].2 / 20.0;
            [step, -step].into_iter().all(|step| {
                let added = |index| if index == 0 { rise } else { 0.0 } + if index == stack { step } else { 0.0 };
                trips(&program, added) == verdict
            })
        });
        for stack in (1..program.len()).filter(|_| is_clear) {
            prop_assert_eq!([trips_with(rise, stack, 1.0), trips_with(rise, stack, -1.0)], [verdict; 2]);
        }
    }
}
