//! The SegRNN.

use kid::MAX_SENTENCE_TOKENS;
use kid::backend::MAX_STEPS;
use kid::backend::synthetic::{self, SegRnnSizes, Sizes};
use kid::network::segrnn::MAX_SPAN;

use super::{check, check_invariance};
use crate::standin::Driver;

#[test]
fn sentences_agree_with_the_reference_and_are_the_same_alone_and_in_every_order() {
    for sizes in [Sizes::SMALL_SEGRNN, Sizes::SMALL_PIPELINED] {
        let mut network = synthetic::network(&sizes, 2);
        // Unless the spans differ more than the roles do, every token is a segment of its own.
        let segrnn = network.segrnn_mut().unwrap();
        segrnn.span.weight.data.iter_mut().for_each(|weight| *weight *= 8.0);
        segrnn.elements.data.iter_mut().for_each(|number| *number /= 3.0);
        let sample = synthetic::batch(&network, &[(10, 2); 4], 0);
        synthetic::ensure_segments(&mut network, &sample);
        let decisions = check_invariance(&network, [1, 2, 5, 6, 7, 33, 1, 90, 12, 8]);
        let counts: Vec<_> = decisions.iter().map(|decision| decision.steps().len()).collect();
        assert!(counts.contains(&MAX_STEPS) && counts.iter().any(|count| (1..MAX_STEPS).contains(count)), "{counts:?}");
        assert!(decisions.iter().flat_map(|decision| decision.steps()).any(|step| step.end > step.start + 2));
    }
}

#[test]
fn spans_may_be_each_targets_own() {
    let _driver = Driver::with("order=3");
    for (layers, target_layer) in [(1, 0), (2, 0), (3, 2)] {
        check(&Sizes { layers, target_layer, ..Sizes::SMALL_PIPELINED }, &[(5, 2), (14, 3)]);
    }
}

#[test]
fn the_shipped_shape_agrees_on_the_oldest_gpu() {
    let _driver = Driver::with("capability=75,order=1");
    check(&Sizes { frames: 50, ..Sizes::SEGRNN }, &[(4, 1), (23, 3)]);
}

#[test]
fn the_shortest_and_the_longest_spans_and_odd_widths_agree() {
    let _driver = Driver::with("order=4");
    for (longest_span, span, scorer, path) in [(1, 70, 128, (33, 40)), (MAX_SPAN, 9, 65, (1, 1))] {
        let own = SegRnnSizes { longest_span, span, scorer, path: Some(path), ..SegRnnSizes::SMALL };
        check(&Sizes { segrnn: Some(own), ffn: 70, ..Sizes::SMALL }, &[(35, 2), (3, 1)]);
    }
}

#[test]
fn the_longest_sentence_agrees() {
    let _driver = Driver::with("");
    check(&Sizes::SMALL_SEGRNN, &[(MAX_SENTENCE_TOKENS, 1), (3, 1)]);
}
