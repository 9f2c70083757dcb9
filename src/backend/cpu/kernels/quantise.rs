//! From floats to bytes, with one scale a row.
//!
//! Where products are summed in 32 bits, a row's largest number becomes ±127, and that is all.
//!
//! Where they are summed in 16 bits, that is done in blocks of at most [`BLOCK`] inputs, and each block in two halves:
//! the positions 0 and 1 modulo 4, and the positions 2 and 3. A row's scale then also keeps the Euclidean length of
//! every half within 181, for weights and inputs alike. By Cauchy-Schwarz no half's sum exceeds 181² < 2¹⁵.

use super::{Rows, gemm, hadamard};
use crate::backend::cpu::simd::{Isa, Packing, RUN, Simd, Sums, vectorised};

/// The most inputs that are summed in 16 bits.
const BLOCK: usize = 128;

/// The longest that a half may be before rounding, which can add `√(BLOCK / 2) / 2`, with a margin for float error.
const LENGTH: f32 = 176.9;

/// The largest magnitude of a byte.
const LARGEST: f32 = 127.0;

/// How many inputs each block of a row has; the last may have fewer.
#[inline]
pub fn block(sums: Sums, width: usize) -> usize {
    match sums {
        Sums::Bits16 if width > BLOCK => width.div_ceil(width.div_ceil(BLOCK)).next_multiple_of(RUN),
        _ => width,
    }
}

/// The rows of a matrix as bytes: a number is about `(byte - zero) · scale`.
#[derive(Debug, Clone, Default)]
pub struct Quantised {
    /// Each tile's rows are interleaved run by run, in the order in which the product reads them.
    pub(super) bytes: Rows<u8>,
    pub(super) scales: Vec<f32>,
    /// One row, while it is rotated.
    row: Rows,
}

impl Quantised {
    /// Makes room for a matrix of this shape.
    pub fn reshape(&mut self, count: usize, width: usize) {
        self.bytes.reshape(count, width);
        self.scales.resize(count, 0.0);
        self.row.reshape(1, width);
    }

    /// Quantises inputs.
    pub fn set(&mut self, isa: Isa, rows: &Rows) {
        self.reshape(rows.count(), rows.width());
        let Packing { tile_rows, sums, zero } = isa.packing();
        let block = block(sums, rows.width());
        vectorised!(isa, |simd| {
            for tile in gemm::tiles(rows.count(), tile_rows) {
                // In a loop of their own, the rows' long chains of reductions overlap.
                for row in tile.clone() {
                    self.scales[row] = finest_scale(simd, &rows[row], sums, block);
                }
                let runs = self.bytes.slice_mut(tile.clone()).as_chunks_mut().0;
                for (first, row) in tile.clone().enumerate() {
                    round(simd, &rows[row], self.scales[row], zero, &mut runs[first..], tile.len());
                }
            }
        });
    }

    /// Quantises inputs after a Hadamard rotation.
    pub fn set_rotated(&mut self, isa: Isa, rows: &Rows) {
        self.reshape(rows.count(), rows.width());
        let Packing { tile_rows, sums, zero } = isa.packing();
        let (block, numbers) = (block(sums, rows.width()), &mut self.row[0]);
        for tile in gemm::tiles(rows.count(), tile_rows) {
            let runs = self.bytes.slice_mut(tile.clone()).as_chunks_mut().0;
            for (first, row) in tile.clone().enumerate() {
                numbers.copy_from_slice(&rows[row]);
                hadamard::rotate(isa, numbers);
                vectorised!(isa, |simd| {
                    self.scales[row] = finest_scale(simd, numbers, sums, block);
                    round(simd, numbers, self.scales[row], zero, &mut runs[first..], tile.len());
                });
            }
        }
    }
}

/// Quantises one output's weights to signed bytes, and gives their scale.
pub fn weights(isa: Isa, row: &[f32], bytes: &mut [u8]) -> f32 {
    let sums = isa.packing().sums;
    vectorised!(isa, |simd| {
        let mut scale = finest_scale(simd, row, sums, block(sums, row.len()));
        if sums == Sums::Bits16 {
            // `vpmaddubsw` saturates the sum of two neighbouring products, so two neighbours may sum to 128 at most.
            // Magnitudes are in the order of their bits, and integers let the compiler vectorise the search.
            let pairs = row.as_chunks::<2>().0.iter().map(|[a, b]| (a + b).abs().to_bits());
            scale = scale.max(f32::from_bits(pairs.fold(0, u32::max)) / LARGEST);
        }
        round(simd, row, scale, 0, bytes.as_chunks_mut().0, 1);
        scale
    })
}

/// The least scale that keeps a row within [`LARGEST`] and, for sums of 16 bits, [`LENGTH`].
#[inline(always)]
fn finest_scale<S: Simd>(simd: S, row: &[f32], sums: Sums, block: usize) -> f32 {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let pairs = simd.view(row).as_chunks::<2>().0;
    // All of these are squares.
    let (mut largest, mut longest) = ([simd.splat(0.0); 2], f32::MIN_POSITIVE);
    if sums == Sums::Bits32 {
        for &[left, right] in pairs {
            largest = [simd.max(largest[0], simd.mul(left, left)), simd.max(largest[1], simd.mul(right, right))];
        }
        return larger(simd.largest(simd.max(largest[0], largest[1])), longest).sqrt() * (1.0 / LARGEST);
    }
    for block in pairs.chunks(block / (2 * S::LANES)) {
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

/// Writes a row's bytes to every `stride`th of `runs`.
#[inline(always)]
fn round<S: Simd>(simd: S, row: &[f32], scale: f32, zero: u8, runs: &mut [[u8; RUN]], stride: usize) {
    let inverse = simd.splat(1.0 / scale);
    for (run, numbers) in simd.view(row).chunks_exact(RUN / S::LANES).enumerate() {
        runs[run * stride] = simd.to_bytes(numbers, inverse, zero);
    }
}
