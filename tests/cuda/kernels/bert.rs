//! BERT's own kernels.

use kid::backend::cuda::kernels::*;
use kid::backend::cuda::layers::upload_padded;
use kid::backend::cuda::pack::{self, padded};

use super::{assert_near, dot, on_each_gpu};
use crate::standin::download;

#[test]
fn embed_pieces_adds_word_and_position_and_clears_the_mix() {
    on_each_gpu(|gpu| {
        let (count, width) = (7, 288);
        let (words, positions) = (gpu.table(5, width, 1.0), gpu.random.table(3, width, 1.0));
        let pieces: Vec<_> = (0..count as u32).map(|at| Piece { word: at * 3 % 5, position: at % 3 }).collect();
        let expected = pack::matrix(count, width, |row, column| {
            words.row(pieces[row].word as usize)[column] + positions.row(pieces[row].position as usize)[column]
        });
        let params = EmbedPiecesParams {
            count: gpu.count(count),
            pieces: gpu.up(&pieces),
            words: gpu.rows(&words),
            positions: gpu.up(&positions.data),
            residual: gpu.room(count * width),
            mixed: gpu.room(count * width),
            width: width as u32,
            unused: 0,
        };
        let got = gpu.output(&gpu.kernels.embed_pieces.launch(32, params), params.residual, count * width);
        assert_eq!(got, expected.data);
        assert_eq!(download(&gpu.stream, params.mixed, count * width), vec![0.0; count * width]);
    });
}

#[test]
fn layer_norm_leaves_out_the_padding_and_bears_outliers_and_large_means() {
    on_each_gpu(|gpu| {
        for (columns, share) in [(5, 0.5), (301, 0.0), (MAX_NORM_WIDTH, -0.25)] {
            let (rows, width, norm) = (6, padded(columns), gpu.random.norm(columns));
            let mut input = gpu.random.table(rows, columns, 2.0);
            input.data[3] = 1e6;
            input.data[columns..2 * columns].iter_mut().for_each(|number| *number += 100.0);
            let expected = pack::matrix(rows, columns, |row, column| {
                let numbers = input.row(row).iter().map(|&number| f64::from(number));
                let mean = numbers.clone().sum::<f64>() / columns as f64;
                let variance = numbers.map(|number| (number - mean).powi(2)).sum::<f64>() / columns as f64;
                let standard = (f64::from(input.row(row)[column]) - mean) / (variance + 0.01).sqrt();
                norm.gain[column] * standard as f32 + norm.shift[column]
            });
            let (expected, mixed) = (pack::resize(&expected, rows, width), gpu.random.table(rows, width, 1.0));
            let params = LayerNormParams {
                count: gpu.count(rows),
                residual: gpu.up(&pack::resize(&input, rows, width).data),
                gain: upload_padded(&mut gpu.stream, &norm.gain).unwrap(),
                shift: upload_padded(&mut gpu.stream, &norm.shift).unwrap(),
                out: gpu.room(rows * width),
                mixed: gpu.up(&mixed.data),
                share,
                epsilon: 0.01,
                width: width as u32,
                columns: columns as u32,
            };
            gpu.expect(&gpu.kernels.layer_norm.launch(32, params), params.out, &expected);
            assert_near("the residual", download(&gpu.stream, params.residual, rows * width), &expected, 5e-5);
            let mixed = pack::matrix(rows, width, |row, at| mixed.row(row)[at] + share * expected.row(row)[at]);
            assert_near("the mix", download(&gpu.stream, params.mixed, rows * width), &mixed, 5e-5);
        }
    });
}

#[test]
fn attention_stays_within_each_window_whatever_its_length_and_its_scores() {
    on_each_gpu(|gpu| {
        // The last reach gives scores of several hundreds, whose exponentials f32 could not hold.
        for (heads, lengths, reach) in [(3, &[3, 32, 33, 1, 70][..], 0.7), (1, &[512], 0.7), (2, &[31, 97], 6.0)] {
            let (mut windows, mut queries) = (Vec::new(), Vec::new());
            for &length in lengths {
                let window = Extent { first: windows.len() as u32, length };
                queries.extend((0..length).step_by(PANEL).map(|at| Queries { first: window.first + at, window }));
                windows.extend(vec![window.first as usize..(window.first + length) as usize; length as usize]);
            }
            let mut qkv = gpu.table(3 * windows.len(), heads * HEAD, reach);
            for values in qkv.data.chunks_mut(heads * HEAD).skip(2).step_by(3) {
                values.copy_from_slice(&gpu.table(1, heads * HEAD, 1.0).data);
            }
            let part = |piece: usize, part: usize, head: usize| &qkv.row(3 * piece + part)[head * HEAD..][..HEAD];

            let mut expected = pack::matrix(windows.len(), heads * HEAD, |_, _| 0.0);
            for (index, out) in expected.data.chunks_mut(HEAD).enumerate() {
                let (piece, head) = (index / heads, index % heads);
                let score = |other| f64::from(dot(part(piece, 0, head), part(other, 1, head))).exp();
                let weights: Vec<_> = windows[piece].clone().map(score).collect();
                let total: f64 = weights.iter().sum();
                for (other, weight) in windows[piece].clone().zip(weights) {
                    out.iter_mut().zip(part(other, 2, head)).for_each(|(sum, v)| *sum += (weight / total) as f32 * v);
                }
            }
            let params = AttentionParams {
                count: gpu.count(queries.len()),
                queries: gpu.up(&queries),
                qkv: gpu.rows(&qkv),
                out: gpu.room(expected.data.len()),
                heads: heads as u32,
                unused: 0,
            };
            gpu.expect(&gpu.kernels.attention(21, params), params.out, &expected);
        }
    });
}

#[test]
fn pool_takes_the_mean_of_a_tokens_own_pieces() {
    on_each_gpu(|gpu| {
        let width = 288;
        let pieces = [(1, 1), (2, 3), (7, 32), (39, 1), (40, 2)].map(|(first, length)| Extent { first, length });
        let mixed = gpu.random.table(42, width, 3.0);
        let (centre, scale) = (gpu.random.numbers(width, 1.0), gpu.random.numbers(width, 2.0));
        let expected = pack::matrix(pieces.len(), width, |token, column| {
            let Extent { first, length } = pieces[token];
            let sum: f32 = (first..first + length).map(|piece| mixed.row(piece as usize)[column]).sum();
            (sum / length as f32 - centre[column]) * scale[column]
        });
        let params = PoolParams {
            count: gpu.count(pieces.len()),
            pieces: gpu.up(&pieces),
            mixed: gpu.up(&mixed.data),
            centre: gpu.up(&centre),
            scale: gpu.up(&scale),
            out: gpu.room(expected.data.len()),
            width: width as u32,
            unused: 0,
        };
        gpu.expect(&gpu.kernels.pool.launch(32, params), params.out, &expected);
    });
}
