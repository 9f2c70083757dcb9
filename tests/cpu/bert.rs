//! BERT's kernels against plain arithmetic, and its contexts against the reference.

use kid::backend::cpu::kernels::{Arithmetic, Attention, Dense, Norm, Quantised, Rows, gelu};
use kid::backend::synthetic::{self, Random, Sizes};
use kid::backend::{MAX_TOKEN_PIECES, Pieces, cpu, reference};
use kid::network::bert::Shape;

use crate::networks::parse;
use crate::{arithmetics, isas};

/// The length of the difference, as a share of the length of `wanted`.
fn relative_error(found: &[f32], wanted: &[f32]) -> f32 {
    assert_eq!(found.len(), wanted.len());
    let squares = found.iter().zip(wanted).map(|(found, wanted)| (found - wanted).powi(2));
    (squares.sum::<f32>() / wanted.iter().map(|wanted| wanted * wanted).sum::<f32>()).sqrt()
}

#[test]
fn gelu_is_within_its_stated_error() {
    let mut numbers: Vec<_> = (-8000..8000).map(|x| x as f32 / 1000.0).collect();
    numbers.extend([1e4, -1e4, -1e30]);
    for isa in isas() {
        let mut rows = Rows::padded(&numbers, &[numbers.len()]);
        gelu(isa, &mut rows[0]);
        for (&x, &found) in numbers.iter().zip(&rows[0]) {
            let wanted = 0.5 * f64::from(x) * (1.0 + libm::erf(f64::from(x) / 2_f64.sqrt()));
            assert!((f64::from(found) - wanted).abs() < 3.5e-6 * f64::from(x).max(4.6), "{isa:?}: {x} gave {found}");
        }
    }
}

#[test]
fn layer_norm_ignores_the_padding_and_takes_a_constant_row() {
    let parameters = Random(1).norm(4);
    for isa in isas() {
        // The sums are 1, 1, 7 and 7, whose mean is 4 and whose deviation is 3; and then all zero.
        let mut rows = Rows::padded(&[1.0, 0.0, 5.0, 7.0, 0.0, -1.0, -2.0, 0.0], &[4]);
        let term = Rows::padded(&[0.0, 1.0, 2.0, 0.0], &[4]);
        (0..2).for_each(|row| Norm::new(isa, &parameters).apply(&mut rows[row], &term[0]));
        let wanted = [-1.0, -1.0, 1.0, 1.0].iter().zip(&parameters.gain).zip(&parameters.shift);
        let wanted: Vec<_> = wanted.map(|((x, gain), shift)| x * gain + shift).collect();
        assert!(relative_error(&rows[0][..4], &wanted) < 1e-6 && rows[0][4..].iter().all(|&x| x == 0.0), "{isa:?}");
        assert_eq!(rows[1][..4], parameters.shift);
    }
}

#[test]
fn attention_takes_scores_that_are_far_apart() {
    // One head of one number: a query, a key and a value for each piece. The first piece is outside the window.
    let projected = Rows::padded(&[9.0, 9e3, 9.0, 100.0, 50.0, 1.0, -100.0, -50.0, 2.0, 0.0, 0.0, 6.0], &[1; 3]);
    for isa in isas() {
        let mut out = Rows::padded(&[7.0; 4], &[1]);
        Attention::default().apply(isa, 1, &projected, 1..4, &mut out);
        assert!(relative_error(&[0, 1, 2, 3].map(|piece| out[piece][0]), &[7.0, 1.0, 2.0, 3.0]) < 1e-6, "{isa:?}");
    }
}

/// The outlier has three quarters of the energy. A row without one errs by about 2%.
#[test]
fn a_hadamard_rotation_keeps_an_outlier_from_coarsening_its_row() {
    let random = &mut Random(2);
    let (layer, mut x) = (random.linear(200, 768), random.numbers(768, 1.0));
    x[308] = -28.0;
    let product = |dense: Dense| {
        let mut y = Rows::default();
        dense.apply(&Rows::padded(&x, &[768]), &mut y, &mut Quantised::default());
        y[0].to_vec()
    };
    for isa in isas() {
        let [exact, plain] =
            [false, true].map(|int8| product(Dense::new(Arithmetic { isa, int8 }, &layer, &[768], &[200])));
        let rotated = product(Dense::rotated(Arithmetic { isa, int8: true }, &[&layer], &[768], &[200]));
        let (plain, rotated) = (relative_error(&plain, &exact), relative_error(&rotated, &exact));
        assert!(rotated < 0.03 && rotated < 0.6 * plain, "{isa:?}: {rotated} against {plain}");
    }
}

#[test]
fn contexts_agree_with_the_reference_over_many_windows_and_groups() {
    let wide = Shape { pieces: 50, positions: 300, width: 256, heads: 4, inner: 96 };
    let cases: [(_, &[_]); 2] = [
        (Sizes::SMALL_BERT, &[(1, 1), (17, 1), (400, 1), (2, 1), (33, 1)]),
        (Sizes { bert: Some((wide, 1)), ..Sizes::SMALL }, &[(3, 1), (220, 1), (9, 1)]),
    ];
    for (sizes, sentences) in cases {
        let network = synthetic::network(&sizes, 3);
        let pieces = synthetic::batch(&network, sentences, 4).pieces;
        let wanted = reference::bert::contexts(network.bert().unwrap(), &pieces).unwrap();
        for arithmetic in arithmetics() {
            let mut found = vec![1.0];
            cpu::open_as(&network, arithmetic).unwrap().worker().unwrap().contexts(&pieces, &mut found).unwrap();
            assert_eq!(found.len(), wanted.concat().len());
            for (found, wanted) in found.chunks(wanted[0].len()).zip(&wanted) {
                let error = relative_error(found, wanted);
                assert!(error < if arithmetic.int8 { 0.08 } else { 2e-5 }, "{arithmetic:?} {sizes:?}: {error}");
            }
        }
    }
}

#[test]
fn bert_does_not_run_again_on_a_sentence_that_goes_on_from_the_last_batch() {
    let network = synthetic::network(&Sizes::SMALL_BERT, 5);
    let [first, second] =
        [(&[(4, 1), (30, 2)], 0), (&[(30, 2), (6, 1)], 1)].map(|(s, seed)| synthetic::batch(&network, s, seed));
    // Were these pieces read, the decisions would change.
    let mut spoilt = second.clone();
    spoilt.pieces.ids[..30].fill(2);
    for arithmetic in arithmetics() {
        let worker = &mut *cpu::open_as(&network, arithmetic).unwrap().worker().unwrap();
        let wanted = parse(worker, &second);
        for continued in [false, true] {
            parse(worker, &first);
            spoilt.continued = continued;
            assert_eq!(parse(worker, &spoilt) == wanted, continued, "{arithmetic:?}");
        }
    }
}

#[test]
fn windows_hold_whole_tokens_in_order_and_are_never_too_long() {
    let random = &mut Random(6);
    for positions in [3, 4, 9, 40, 512] {
        let (mut pieces, mut all) = (Pieces::default(), Vec::new());
        for length in [1, 2, 37, kid::MAX_SENTENCE_TOKENS] {
            let token = |id| vec![2 + id as u32; 1 + random.below(MAX_TOKEN_PIECES.min(positions - 2))];
            let tokens: Vec<_> = (0..length).map(token).collect();
            let before = pieces.windows.len();
            pieces.push(&tokens, [0, 1], positions);
            assert_eq!(pieces.windows_of(all.len()..all.len() + length), before..pieces.windows.len());
            assert_eq!(pieces.windows.len() == before + 1, tokens.concat().len() + 2 <= positions);
            all.extend(tokens);
        }
        let window = |window| [vec![0], all[pieces.tokens_in(window)].concat(), vec![1]].concat();
        let windows: Vec<_> = (0..pieces.windows.len()).map(window).collect();
        assert!(windows.iter().all(|ids| (3..=positions).contains(&ids.len())) && windows.concat() == pieces.ids);
        assert!(all.iter().enumerate().all(|(token, ids)| pieces.ids[pieces.of_token(token)] == *ids));
    }
}
