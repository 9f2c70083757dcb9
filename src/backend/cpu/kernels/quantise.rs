//! From floats to bytes, with one scale a row.
//!
//! A product is summed in blocks of at most [`BLOCK`] inputs, and each block in two halves: the positions 0 and 1
//! modulo 4, and the positions 2 and 3. A row's scale keeps the Euclidean length of every half within 181, for
//! weights and inputs alike. By Cauchy-Schwarz no half's sum then exceeds 181² < 2¹⁵, so 16 bits hold it exactly.

use super::spread::spread;
use super::{Rows, gemm};
use crate::backend::cpu::simd::{Isa, Simd, vectorised};

/// The most inputs that are summed in 16 bits.
const BLOCK: usize = 128;

/// A block is made of runs of this many inputs, over which loops are unrolled. Padded sizes are multiples of it.
pub const RUN: usize = 32;

/// The longest that a half may be before rounding, which can add `√(BLOCK / 2) / 2`, with a margin for float error.
const LENGTH: f32 = 176.9;

/// The largest magnitude of a byte.
const LARGEST: f32 = 127.0;

/// How many inputs each block of a row has; the last may have fewer.
pub fn block(width: usize) -> usize {
    width.div_ceil(width.div_ceil(BLOCK)).next_multiple_of(RUN)
}

/// The rows of a matrix as bytes: a number is about `(byte - 128) · step`.
#[derive(Debug, Clone, Default)]
pub struct Quantised {
    /// Each tile's rows are interleaved run by run, in the order in which the product reads them.
    pub(super) bytes: Rows<u8>,
    pub(super) steps: Vec<f32>,
    /// One row, while it is spread.
    row: Rows,
}

impl Quantised {
    /// Makes room for a matrix of this shape.
    pub fn reshape(&mut self, count: usize, width: usize) {
        self.bytes.reshape(count, width);
        self.steps.resize(count, 0.0);
        self.row.reshape(1, width);
    }

    /// Quantises inputs.
    pub fn set(&mut self, isa: Isa, rows: &Rows) {
        self.reshape(rows.count(), rows.width());
        let block = block(rows.width());
        vectorised!(isa, |simd| {
            // In a loop of their own, the rows' long chains of reductions overlap.
            for (row, step) in self.steps.iter_mut().enumerate() {
                *step = finest_step(simd, &rows[row], block);
            }
            for tile in gemm::tiles(rows.count()) {
                let runs = self.bytes.slice_mut(tile.clone()).as_chunks_mut().0;
                for (first, row) in tile.clone().enumerate() {
                    round(simd, &rows[row], self.steps[row], runs[first..].iter_mut().step_by(tile.len()));
                }
            }
        });
    }

    /// Quantises inputs after [`spread`].
    pub fn set_spread(&mut self, isa: Isa, rows: &Rows) {
        self.reshape(rows.count(), rows.width());
        let (block, numbers) = (block(rows.width()), &mut self.row[0]);
        for tile in gemm::tiles(rows.count()) {
            let runs = self.bytes.slice_mut(tile.clone()).as_chunks_mut().0;
            for (first, row) in tile.clone().enumerate() {
                numbers.copy_from_slice(&rows[row]);
                spread(isa, numbers);
                vectorised!(isa, |simd| {
                    self.steps[row] = finest_step(simd, numbers, block);
                    round(simd, numbers, self.steps[row], runs[first..].iter_mut().step_by(tile.len()));
                });
            }
        }
    }
}

/// Quantises one output's weights, and gives their step.
///
/// `vpmaddubsw` saturates the sum of two neighbouring products, so two neighbours may sum to 128 at most.
pub fn weights(isa: Isa, row: &[f32], bytes: &mut [u8]) -> f32 {
    vectorised!(isa, |simd| {
        // Magnitudes are in the order of their bits, and integers let the compiler vectorise the search.
        let pairs = row.as_chunks::<2>().0.iter().map(|[a, b]| (a + b).abs().to_bits());
        let largest_pair = f32::from_bits(pairs.fold(0, u32::max));
        let step = finest_step(simd, row, block(row.len())).max(largest_pair / LARGEST);
        round(simd, row, step, bytes.as_chunks_mut().0.iter_mut());
        step
    })
}

/// The least step that keeps a row within [`LARGEST`] and [`LENGTH`].
#[inline(always)]
fn finest_step<S: Simd>(simd: S, row: &[f32], block: usize) -> f32 {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    // All of these are squares.
    let (mut largest, mut longest) = ([simd.splat(0.0); 2], f32::MIN_POSITIVE);
    for block in simd.view(row).as_chunks::<2>().0.chunks(block / (2 * S::LANES)) {
        let mut sums = [simd.splat(0.0); 2];
        for pair in block {
            for side in 0..2 {
                let square = simd.mul(pair[side], pair[side]);
                (sums[side], largest[side]) = (simd.add(sums[side], square), simd.max(largest[side], square));
            }
        }
        let sums = simd.fold(simd.add(sums[0], sums[1]), |a, b| a + b);
        longest = larger(longest, larger(sums[0] + sums[1], sums[2] + sums[3]));
    }
    larger(simd.largest(simd.max(largest[0], largest[1])) * (LENGTH * LENGTH / (LARGEST * LARGEST)), longest).sqrt()
        / LENGTH
}

#[inline(always)]
fn round<'a, S: Simd>(simd: S, row: &[f32], step: f32, runs: impl Iterator<Item = &'a mut [u8; RUN]>) {
    let scale = simd.splat(1.0 / step);
    for (bytes, numbers) in runs.zip(simd.view(row).chunks_exact(RUN / S::LANES)) {
        *bytes = simd.to_bytes(numbers, scale);
    }
}
