//! The kernels that every network has.

use bytemuck::Zeroable;
use kid::backend::Spans;
use kid::backend::cuda::driver::Ptr;
use kid::backend::cuda::kernels::*;
use kid::backend::cuda::layers::{Dense, upload_panels};
use kid::backend::cuda::pack::{self, padded};
use kid::network::Matrix;

use super::{assert_near, dot, on_each_gpu};

#[test]
fn embed_scales_the_word_and_sums_the_features() {
    on_each_gpu(|gpu| {
        let (count, words, vector, width) = (7, 5, 288, 32);
        let vectors: Vec<_> = (0..words * vector).map(|_| gpu.random.below(256) as i8).collect();
        let (scales, table) = (gpu.random.numbers(words, 0.02), gpu.table(words, width, 1.0));
        let mut any = || gpu.random.below(words) as u32;
        let tokens: Vec<_> = (0..count).map(|_| Token { word: any(), features: [0; 4].map(|_| any()) }).collect();
        let expected = pack::matrix(count, vector + width, |token, column| {
            let Token { word, features } = tokens[token];
            match column.checked_sub(vector) {
                None => f32::from(vectors[word as usize * vector + column]) * scales[word as usize],
                Some(column) => features.iter().map(|&row| table.row(row as usize)[column]).sum(),
            }
        });
        let params = EmbedParams {
            count: gpu.count(count),
            tokens: gpu.up(&tokens),
            vectors: gpu.up(&vectors),
            scales: gpu.up(&scales),
            features: gpu.rows(&table),
            out: gpu.room(expected.data.len()),
            vector_width: vector as u32,
            feature_width: width as u32,
        };
        gpu.expect_fusion((count, vector + width, params.out), |all, rows, gemm| {
            all.embed_and_gemm(rows, params, gemm)
        });
        gpu.expect(&gpu.kernels.embed.launch(64, params), params.out, &expected);
    });
}

/// `x` times the normal distribution's mass below it, by the midpoint rule.
fn gelu(x: f32) -> f32 {
    let density = |step: u32| (-0.5 * (x * (step as f32 + 0.5) / 50.0).powi(2)).exp() / std::f32::consts::TAU.sqrt();
    x * (0.5 + (0..50).map(density).sum::<f32>() * x / 50.0)
}

#[test]
fn both_gemm_tiles_give_the_product_and_the_same_bits_under_each_epilogue() {
    on_each_gpu(|gpu| {
        // What becomes of a sum, given what was there.
        type Finish = fn(f32, f32) -> f32;
        let cases: [(_, _, _, _, Finish); 5] = [
            (1, 5, 3, Epilogue::PLAIN, |sum, _| sum),
            (37, 70, 270, Epilogue::RELU, |sum, _| sum.max(0.0)),
            (131, 150, 95, Epilogue::PLAIN, |sum, _| sum),
            (33, 45, 300, Epilogue::GELU, |sum, _| gelu(sum)),
            (130, 33, 40, Epilogue::ADD, |sum, old| sum + old),
        ];
        for (rows, outputs, inputs, epilogue, finish) in cases {
            let mut linear = gpu.random.linear(outputs, inputs);
            linear.weight = gpu.table(outputs, inputs, 0.2);
            let dense = Dense::upload(&mut gpu.stream, "a test", &linear).unwrap();
            let input = gpu.table(rows, dense.inputs, 1.0);
            let old = pack::resize(&gpu.table(rows, outputs, 1.0), rows, padded(outputs));
            let product = pack::matrix(rows, outputs, |row, output| {
                finish(dot(linear.weight.row(output), input.row(row)) + linear.bias[output], old.row(row)[output])
            });
            let expected = pack::resize(&product, rows, padded(outputs));
            let [small, bulk] = [(rows, "gemm_small"), (gpu.bulk_rows(), "gemm_bulk")].map(|(bound, name)| {
                let out = if epilogue == Epilogue::ADD { gpu.rows(&old) } else { gpu.room(old.data.len()) };
                let params = dense.apply(gpu.count(rows), gpu.rows(&input), out);
                let launch = gpu.kernels.gemm(bound, GemmParams { epilogue, ..params });
                assert_eq!(launch.function.name, name);
                gpu.expect(&launch, out, &expected)
            });
            assert_eq!(small, bulk);
        }
    });
}

#[test]
fn gemm_adds_to_an_f32_residual_beyond_the_range_of_f16() {
    on_each_gpu(|gpu| {
        let (rows, outputs, inputs) = (35, 96, 64);
        let linear = pack::unbiased(gpu.table(outputs, inputs, 300.0));
        let dense = Dense::upload(&mut gpu.stream, "a test", &linear).unwrap();
        let (mut input, old) = (gpu.table(rows, inputs, 300.0), gpu.random.table(rows, outputs, 1e5));
        input.data.iter_mut().for_each(|number| *number = number.round());
        let sum = |row, output| old.row(row)[output] + dot(linear.weight.row(output), input.row(row));
        // In units of the typical sum.
        let expected = pack::matrix(rows, outputs, |row, output| sum(row, output) / 2e5);
        assert!(expected.data.iter().any(|&sum| sum > 1.0));
        for bound in [rows, gpu.bulk_rows()] {
            let out = gpu.up(&old.data);
            let params = dense.apply(gpu.count(rows), gpu.rows(&input), out.cast());
            let launch = gpu.kernels.gemm(bound, GemmParams { epilogue: Epilogue::ADD_F32, ..params });
            let got = gpu.output(&launch, out, old.data.len());
            assert_near(launch.function.name, got.iter().map(|got| got / 2e5), &expected, 1e-5);
        }
    });
}

/// One direction's state after each step, given the part of each step's gates that is not recurrent.
fn lstm(weights: &Matrix, direction: usize, steps: impl Iterator<Item = Vec<f32>>) -> Vec<Vec<f32>> {
    let hidden = weights.columns;
    let (mut state, mut cells) = (vec![0.0; hidden], vec![0.0; hidden]);
    let step = |given: Vec<f32>| {
        let unit = |(unit, cell): (usize, &mut f32)| {
            let gate = |at: usize| given[at] + dot(weights.row(at), &state);
            let [i, f, g, o] = [0, 1, 2, 3].map(|kind| gate(4 * (direction * hidden + unit) + kind));
            *cell = *cell / (1.0 + (-f).exp()) + g.tanh() / (1.0 + (-i).exp());
            cell.tanh() / (1.0 + (-o).exp())
        };
        state = cells.iter_mut().enumerate().map(unit).collect();
        state.clone()
    };
    steps.map(step).collect()
}

#[test]
fn lstm_runs_both_directions_at_every_hidden_size_wherever_its_weights_lie() {
    // In registers alone; in shared memory too; and, at the largest size, partly in global memory on every GPU.
    on_each_gpu(|gpu| {
        for (hidden, enters) in (PANEL..=MAX_WIDTH).step_by(PANEL).zip([true, false, true].into_iter().cycle()) {
            let (mut sequences, mut rows) = (Vec::new(), 0);
            for length in [6, 5, 5, 4, 3, 3, 2, 2, 2, 1, 1] {
                sequences.push(Sequence { token: length % 3, row: rows as u32, length });
                rows += length as usize;
            }
            let gates = gpu.table(if enters { 7 } else { rows }, 8 * hidden, 2.0);
            let (shifts, weights) = (gpu.table(3, 8 * hidden, 1.0), gpu.table(8 * hidden, hidden, 0.15));
            let places: Vec<_> = (0..rows).map(|_| gpu.random.below(3) as u16).collect();

            let mut expected = pack::matrix(rows, 2 * hidden, |_, _| 0.0);
            for (sequence, direction) in sequences.iter().flat_map(|sequence| [(sequence, 0), (sequence, 1)]) {
                let positions = (0..sequence.length).map(|step| [step, sequence.length - 1 - step][direction]);
                let given = |position: u32| {
                    let (row, token) = ((sequence.row + position) as usize, (sequence.token + position) as usize);
                    let shifted =
                        gates.row(if enters { token } else { row }).iter().zip(shifts.row(places[row].into()));
                    shifted.map(|(gate, shift)| if enters { gate + shift } else { *gate }).collect()
                };
                for (position, state) in positions.clone().zip(lstm(&weights, direction, positions.map(given))) {
                    let row = (sequence.row + position) as usize;
                    expected.data[(2 * row + direction) * hidden..][..hidden].copy_from_slice(&state);
                }
            }
            let params = LstmParams {
                count: gpu.count(sequences.len()),
                sequences: gpu.up(&sequences),
                gates: gpu.rows(&gates),
                weights: upload_panels(&mut gpu.stream, "a test", &weights).unwrap(),
                places: if enters { gpu.up(&places) } else { Ptr::zeroed() },
                shifts: gpu.rows(&shifts),
                out: gpu.room(expected.data.len()),
                hidden: hidden as u32,
                ..Zeroable::zeroed()
            };
            gpu.expect(&gpu.kernels.lstm(24, params), params.out, &expected);
        }
    });
}

#[test]
fn lstm_gives_each_span_what_it_would_read_alone() {
    on_each_gpu(|gpu| {
        let (hidden, longest, lengths) = (32, 5, [1, 13, 5, 2, 6]);
        let (gates, weights) = (gpu.table(27, 8 * hidden, 2.0), gpu.table(8 * hidden, hidden, 0.3));
        let (mut sequences, mut expected) = (Vec::new(), Matrix { rows: 0, columns: 2 * hidden, data: Vec::new() });
        for length in lengths {
            let first = sequences.len();
            let sequence = Sequence { token: first as u32, row: expected.rows as u32, length: length as u32 };
            sequences.resize(first + length, sequence);
            for span in Spans::new(length, longest).iter() {
                let given = span.map(|token| gates.row(first + token).to_vec());
                expected.data.extend(lstm(&weights, 0, given.clone()).pop().unwrap());
                expected.data.extend(lstm(&weights, 1, given.rev()).pop().unwrap());
                expected.rows += 1;
            }
        }
        let params = LstmParams {
            count: gpu.count(sequences.len()),
            sequences: gpu.up(&sequences),
            gates: gpu.rows(&gates),
            weights: upload_panels(&mut gpu.stream, "a test", &weights).unwrap(),
            out: gpu.room(expected.data.len()),
            hidden: hidden as u32,
            longest_span: longest as u32,
            ..Zeroable::zeroed()
        };
        gpu.expect(&gpu.kernels.lstm(64, params), params.out, &expected);
    });
}
