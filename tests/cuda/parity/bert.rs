//! KID (BERT).

use std::sync::Arc;

use kid::backend::synthetic::{self, Sizes};
use kid::backend::{MAX_TOKEN_PIECES, verify};
use kid::network::bert::{Shape, Weights};

use super::{assert_near, check, check_invariance, worker};
use crate::parse;
use crate::standin::Driver;

fn sizes(positions: usize, width: usize, heads: usize, inner: usize) -> Sizes {
    Sizes { bert: Some((Shape { pieces: 61, positions, width, heads, inner }, 1)), ..Sizes::SMALL }
}

#[test]
fn sentences_in_windows_agree_with_the_reference_and_are_the_same_alone_and_in_every_order() {
    check_invariance(&synthetic::network(&Sizes::SMALL_BERT, 2), [1, 2, 19, 21, 22, 1, 65, 7]);
}

#[test]
fn contexts_reach_every_layer_up_to_the_targets() {
    let _driver = Driver::with("order=3");
    for (layers, target_layer) in [(2, 0), (3, 2)] {
        check(&Sizes { layers, target_layer, ..sizes(40, 70, 2, 33) }, &[(5, 2), (34, 1)]);
    }
}

#[test]
fn twelve_layers_agree_below_bilstms_of_different_sizes() {
    let _driver = Driver::with("order=1");
    let bert = sizes(40, 70, 2, 33).bert.map(|(shape, _)| (shape, 12));
    check(&Sizes { bert, layers: 3, target_layer: 2, ..Sizes::SMALL_TAPERED }, &[(5, 2), (34, 1)]);
}

#[test]
fn full_windows_agree() {
    let _driver = Driver::with("order=1");
    check(&sizes(512, 64, 1, 40), &[(790, 1), (3, 1)]);
}

#[test]
fn a_layer_of_the_real_shape_agrees() {
    let _driver = Driver::with("capability=75");
    check(&sizes(512, 768, 12, 3072), &[(5, 2)]);
}

/// As in the real BERT, one column dwarfs the rest. Here its sums are even beyond the range of f16.
#[test]
fn outliers_in_the_residual_sums_agree() {
    let _driver = Driver::with("");
    let mut network = synthetic::network(&Sizes::SMALL_BERT, 3);
    let weights = &mut network.kid_mut().unwrap().bert.as_mut().unwrap().weights;
    let Some(Weights::Held(_, layers)) = Arc::get_mut(weights) else { panic!() };
    layers[1].output.weight.data.iter_mut().for_each(|weight| *weight *= 2e4);
    layers[1].output.bias[5] = 3e5;
    let batch = synthetic::batch(&network, &[(12, 3)], 4);
    assert_near("decisions", verify::decisions(&network, &batch, &parse(&mut *worker(&network), &batch)));
}

#[test]
fn a_sentence_of_more_pieces_than_a_portion_holds_agrees() {
    let _driver = Driver::with("");
    let network = synthetic::network(&sizes(66, 8, 1, 8), 3);
    let mut batch = synthetic::batch(&network, &[(4, 1), (260, 2)], 4);
    batch.pieces.clear();
    for length in [4, 260] {
        let token = |token| (0..MAX_TOKEN_PIECES as u32).map(|piece| (token + piece * piece) % 61).collect();
        batch.pieces.push(&(0..length).map(token).collect::<Vec<_>>(), [0, 1], 66);
    }
    assert_near("decisions", verify::decisions(&network, &batch, &parse(&mut *worker(&network), &batch)));
}
