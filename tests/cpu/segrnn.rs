//! The SegRNN: the reference's recurrences against enumeration, and the CPU against the reference.

use std::sync::Arc;

use kid::backend::reference::lattice::{Lattice, Segment};
use kid::backend::synthetic::{self, Random, SegRnnSizes, Sizes};
use kid::backend::{Decision, MAX_STEPS, Spans, Step, cpu, reference, verify};

use crate::arithmetics;
use crate::networks::{SENTENCES, check_against_the_reference, parse};

fn random_segments(tokens: usize, longest: usize, roles: u32, seed: u64) -> Vec<Segment> {
    let mut random = Random(seed);
    let all = Spans::new(tokens, longest).iter().flat_map(|span| (0..roles).map(move |role| (span.clone(), role)));
    let score = |(span, role): (std::ops::Range<usize>, u32)| Segment {
        start: span.start,
        end: span.end,
        role,
        score: f64::from(random.numbers(1, 3.0)[0]) - 1.0,
    };
    all.map(score).collect()
}

/// Every set of segments that share no token, each from left to right.
fn segmentations(segments: &[Segment], from: usize) -> Vec<Vec<Segment>> {
    let starting_with = |&first: &Segment| {
        segmentations(segments, first.end).into_iter().map(move |rest| [&[first][..], &rest].concat())
    };
    segments.iter().filter(|segment| segment.start >= from).flat_map(starting_with).chain([Vec::new()]).collect()
}

fn score(segmentation: &[Segment]) -> f64 {
    segmentation.iter().map(|segment| segment.score).sum()
}

/// Tokens, the longest span, and roles.
const SHAPES: [(usize, usize, u32); 6] = [(1, 3, 2), (2, 1, 1), (4, 4, 3), (6, 3, 2), (7, 2, 2), (3, 2, 0)];

#[test]
fn the_partition_function_the_marginals_and_viterbi_agree_with_enumeration() {
    for (seed, (tokens, longest, roles)) in (0..30).zip(SHAPES.into_iter().cycle()) {
        let segments = random_segments(tokens, longest, roles, seed);
        let (lattice, all) = (Lattice::new(tokens, segments.clone()), segmentations(&segments, 0));
        let partition: f64 = all.iter().map(|each| score(each).exp()).sum();
        assert!((lattice.log_partition() - partition.ln()).abs() < 1e-10);
        for segment in &segments {
            let weight: f64 = all.iter().filter(|each| each.contains(segment)).map(|each| score(each).exp()).sum();
            assert!((lattice.marginal(segment) - weight / partition).abs() < 1e-10, "{segment:?}");
        }
        let best = all.iter().max_by(|a, b| score(a).total_cmp(&score(b))).unwrap();
        assert_eq!(&lattice.best().collect::<Vec<_>>(), best);
    }
}

#[test]
fn the_cost_of_equation_2_is_a_sum_over_segments() {
    const ALPHA: f64 = 2.0;
    for (seed, (tokens, longest, roles)) in (0..).zip(SHAPES) {
        let segments = random_segments(tokens, longest, roles, seed);
        let all = segmentations(&segments, 0);
        let gold = &all[all.len() / 3];
        let cost = |each: &[Segment]| {
            let false_negatives = gold.iter().filter(|segment| !each.contains(segment)).count();
            let false_positives = each.iter().filter(|segment| !gold.contains(segment)).count();
            ALPHA * false_negatives as f64 + false_positives as f64
        };
        let partition: f64 = all.iter().map(|each| (score(each) + cost(each)).exp()).sum();
        let with_cost = |s: &Segment| Segment { score: s.score + if gold.contains(s) { -ALPHA } else { 1.0 }, ..*s };
        let lattice = Lattice::new(tokens, segments.iter().map(with_cost));
        assert!((lattice.log_partition() + ALPHA * gold.len() as f64 - partition.ln()).abs() < 1e-10);
    }
}

#[test]
fn spans_are_numbered_in_their_order() {
    for spans in [Spans::new(1, 20), Spans::new(5, 5), Spans::new(9, 4), Spans::new(3, 1)] {
        assert!(spans.iter().map(|span| spans.number(span.start, span.len())).eq(0..spans.count()), "{spans:?}");
    }
    assert_eq!(Spans::new(3, 2).iter().collect::<Vec<_>>(), [0..1, 1..2, 2..3, 0..2, 1..3]);
}

#[test]
fn small_odd_models_agree_with_the_reference_with_and_without_syntax() {
    for (layers, target_layer) in [(1, 0), (2, 1), (3, 2)] {
        for sizes in [Sizes::SMALL_SEGRNN, Sizes::SMALL_PIPELINED] {
            assert!(check_against_the_reference(&Sizes { layers, target_layer, ..sizes }, &SENTENCES) > 3);
        }
    }
}

#[test]
fn the_shipped_shape_agrees_with_the_reference() {
    check_against_the_reference(&Sizes { frames: 4, words: 100, ..Sizes::SEGRNN }, &[(26, 1), (5, 6)]);
}

#[test]
fn the_longest_sentence_agrees_with_the_reference_up_to_the_last_segment() {
    let sizes =
        Sizes { frames: 1, segrnn: Some(SegRnnSizes { longest_span: 3, ..SegRnnSizes::SMALL }), ..Sizes::SMALL };
    assert_eq!(check_against_the_reference(&sizes, &[(kid::MAX_SENTENCE_TOKENS, 2)]), MAX_STEPS);
}

#[test]
fn of_equal_segments_the_shortest_and_the_first_role_win() {
    let mut network = synthetic::network(&Sizes { frames: 1, ..Sizes::SMALL_SEGRNN }, 1);
    let output = &mut network.segrnn_mut().unwrap().role.output;
    output.weight.data.fill(0.0);
    output.bias.fill(0.0);
    *output.bias.last_mut().unwrap() = 1.0;
    let batch = synthetic::batch(&network, &[(1, 1), (3, 1)], 2);
    for arithmetic in arithmetics() {
        let decisions = parse(&mut *cpu::open_as(&network, arithmetic).unwrap().worker().unwrap(), &batch);
        let found: Vec<_> = decisions[1].steps().iter().map(|step| (step.start, step.end, step.role)).collect();
        assert_eq!(found, [(0, 0, 1), (1, 1, 1), (2, 2, 1)], "{arithmetic:?}");
        // One token has 32 roles of weight e, and no role, of weight 1.
        let e = std::f32::consts::E;
        assert!((decisions[0].steps[0].role_probability - e / (32.0 * e + 1.0)).abs() < 1e-6, "{arithmetic:?}");
    }
}

#[test]
fn the_check_finds_wrong_segmentations() {
    let network = Arc::new(synthetic::network(&Sizes { frames: 1, ..Sizes::SMALL_SEGRNN }, 1));
    let batch = synthetic::batch(&network, &[(12, 1)], 2);
    let right = parse(&mut *reference::open(network.clone()).unwrap().worker().unwrap(), &batch)[0];
    let after = |spoil: fn(&mut Decision)| {
        let mut decision = right;
        spoil(&mut decision);
        verify::decisions(&network, &batch, &[decision])
    };
    assert!(right.steps().len() > 2 && after(|_| ()).within(0.0), "{right:?}");
    assert!((after(|d| d.steps[0].role_probability += 0.25).probability - 0.25).abs() < 1e-6);
    let emptied = after(|d| d.step_count = 0);
    assert!(emptied.regret > 0.2 && emptied.differing == right.steps().len(), "{emptied:?}");
    assert!(!after(|d| d.steps[1].role_probability = f32::NAN).within(1.0));
    assert!(!after(|d| d.steps[1] = d.steps[0]).within(1.0));
    assert!(!after(|d| d.steps[0] = Step::segment(0..7, 1, 0.0)).within(1.0));
}
