//! Each kernel against plain arithmetic in f64.

use kid::backend::cpu::kernels::{Arithmetic, Dense, Order, Quantised, Rows, choose, dot, lstm_cell, tanh};
use kid::backend::synthetic::Random;
use kid::network::{Linear, Matrix};

use crate::{arithmetics, isas};

fn exact_dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

/// Checks every output to within `tolerance` times the lengths of its weights and its input.
fn check_product(arithmetic: Arithmetic, layer: &Linear, inputs: &Matrix, tolerance: f64) {
    let dense = Dense::new(arithmetic, layer, &[inputs.columns], &[layer.weight.rows]);
    let mut outputs = Rows::default();
    dense.apply(&Rows::padded(&inputs.data, &[inputs.columns]), &mut outputs, &mut Quantised::default());
    for row in 0..inputs.rows {
        let x = inputs.row(row);
        for (output, &bias) in layer.bias.iter().enumerate() {
            let w = layer.weight.row(output);
            let (found, wanted) = (f64::from(outputs[row][output]), exact_dot(w, x) + f64::from(bias));
            let allowed = tolerance * (exact_dot(w, w) * exact_dot(x, x)).sqrt() + 1e-7;
            assert!((found - wanted).abs() <= allowed, "{arithmetic:?} {} inputs: {found} for {wanted}", x.len());
        }
        assert!(outputs[row][layer.bias.len()..].iter().all(|&padding| padding == 0.0));
    }
}

#[test]
fn products_are_right_for_every_tile_height_and_block_count() {
    let random = &mut Random(1);
    for arithmetic in arithmetics() {
        for (rows, inputs) in (1..=14).zip([1, 31, 32, 33, 96, 128, 129, 192, 257, 320, 384, 640, 768, 1100]) {
            let layer = random.linear(if inputs > 700 { 300 } else { 45 }, inputs);
            // Bytes have a deviation of 22 or more, and rounding one of 0.29, on both sides: 0.019. Allow six times that.
            let tolerance = if arithmetic.int8 { 0.114 / (inputs as f64).sqrt() } else { 1e-6 };
            check_product(arithmetic, &layer, &random.table(rows, inputs, 2.0), tolerance);
        }
    }
}

/// Inputs that are parallel to the weights reach the Cauchy-Schwarz bound, and equal neighbours reach the limit
/// of `vpmaddubsw`. A sum that wrapped or saturated would be off by far more than rounding can explain.
#[test]
fn int8_sums_neither_wrap_nor_saturate_in_the_worst_cases() {
    let random = &mut Random(2);
    for size in [32, 128, 192, 256, 384] {
        let mut rows = Vec::new();
        for count in [1, 2, 3, 4, 6, 8, 12, 31, 64, 96, 128, 192, size] {
            rows.extend((0..size).map(|unit| if unit < count { 1.0 } else { 0.0 }));
            let signs = random.numbers(size, 1.0).into_iter().enumerate();
            rows.extend(signs.map(|(unit, sign)| if unit < count { 3.0_f32.copysign(sign) } else { 0.0 }));
        }
        rows.extend(rows.clone().iter().map(|number| -number));
        let matrix = Matrix { rows: rows.len() / size, columns: size, data: rows };
        let layer = Linear { bias: vec![0.0; matrix.rows], weight: matrix.clone() };
        arithmetics()
            .filter(|arithmetic| arithmetic.int8)
            .for_each(|arithmetic| check_product(arithmetic, &layer, &matrix, 0.047));
    }
}

#[test]
fn int8_takes_zero_tiny_and_huge_rows() {
    let random = &mut Random(3);
    let mut layer = random.linear(9, 40);
    layer.weight.data[..40].fill(0.0);
    for reach in [0.0, 1e-42, 1e-20, 1e12] {
        arithmetics().for_each(|arithmetic| check_product(arithmetic, &layer, &random.table(2, 40, reach), 0.02));
    }
}

#[test]
fn tanh_is_within_its_stated_error() {
    let mut numbers: Vec<_> = (-12_000..12_000).map(|x| x as f32 / 1000.0).collect();
    numbers.extend([1e30, -1e30, f32::INFINITY, f32::NEG_INFINITY]);
    for isa in isas() {
        let mut rows = Rows::padded(&numbers, &[numbers.len()]);
        tanh(isa, &mut rows[0]);
        for (&x, &found) in numbers.iter().zip(&rows[0]) {
            assert!((f64::from(found) - f64::from(x).tanh()).abs() < 1.5e-6, "{isa:?}: tanh({x}) gave {found}");
        }
    }
}

#[test]
fn the_fused_cell_is_an_lstm_step() {
    const SIZE: usize = 96;
    let random = &mut Random(4);
    let terms = Rows::padded(&random.numbers(12 * SIZE, 6.0), &[4 * SIZE]);
    let before = Rows::padded(&random.numbers(SIZE, 3.0), &[SIZE]);
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    for arithmetic in arithmetics() {
        // The stated errors of the activations, through a cell of up to 3.
        let tolerance = if arithmetic.int8 { 3e-3 } else { 1e-5 };
        let (mut cell, mut state) = (before.clone(), Rows::zeros(1, SIZE));
        lstm_cell(arithmetic, [&terms[0], &terms[1], &terms[2]], &mut cell[0], &mut state[0]);
        for unit in 0..SIZE {
            let gate = |gate: usize| (0..3).map(|term| f64::from(terms[term][gate * SIZE + unit])).sum::<f64>();
            let wanted = sigmoid(gate(1)) * f64::from(before[0][unit]) + sigmoid(gate(0)) * gate(2).tanh();
            assert!((f64::from(cell[0][unit]) - wanted).abs() < tolerance, "{arithmetic:?}");
            assert!((f64::from(state[0][unit]) - sigmoid(gate(3)) * wanted.tanh()).abs() < tolerance, "{arithmetic:?}");
        }
    }
}

#[test]
fn dot_products_count_every_lane() {
    let rows = Rows::padded(&Random(5).numbers(2 * 75, 1.0), &[75]);
    for isa in isas() {
        assert!((f64::from(dot(isa, &rows[0], &rows[1])) - exact_dot(&rows[0], &rows[1])).abs() < 1e-5, "{isa:?}");
    }
}

#[test]
fn the_order_of_reading_the_weights_changes_no_bit() {
    let random = &mut Random(6);
    let layer = random.linear(800, 200);
    for arithmetic in arithmetics() {
        let dense = Dense::new(arithmetic, &layer, &[200], &[800]);
        for rows in [1, 5, 13] {
            let inputs = Rows::padded(&random.numbers(rows * 200, 1.0), &[200]);
            let [mut forwards, mut backwards] = [Order::Forwards, Order::Backwards].map(|order| {
                let mut outputs = Rows::default();
                dense.apply_in(order, &inputs, &mut outputs, &mut Quantised::default());
                outputs
            });
            assert!(forwards.all_mut() == backwards.all_mut(), "{arithmetic:?}, {rows} rows");
        }
    }
}

#[test]
fn a_choice_has_the_softmaxs_share_however_many_options_there_are() {
    let random = &mut Random(7);
    for count in [1, 2, 31, 32, 33, 64, 65, 300] {
        let [query, vectors] = [1, count].map(|rows| Rows::padded(&random.numbers(rows * 40, 1.0), &[40]));
        let biases = random.numbers(count, 2.0);
        let scores: Vec<_> = (0..count).map(|n| exact_dot(&query[0], &vectors[n]) + f64::from(biases[n])).collect();
        let best = (0..count).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap();
        let wanted = 1.0 / scores.iter().map(|score| (score - scores[best]).exp()).sum::<f64>();
        for isa in isas() {
            let (label, share) = choose(isa, &query[0], (0..count).map(|n| (n as u32, &vectors[n], biases[n])));
            assert_eq!(label as usize, best, "{isa:?}, {count} options");
            assert!((f64::from(share) - wanted).abs() < 1e-5, "{isa:?}, {count} options: {share} for {wanted}");
        }
    }
}
