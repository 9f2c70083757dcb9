//! Scaled dot-product attention within one window, in f32.
//!
//! A few queries at a time get their scores, their softmax and their sum of values, so no square matrix is ever held.

use std::array::from_fn;
use std::ops::Range;

use super::activation::exp;
use super::{Rows, padded};
use crate::backend::cpu::simd::{Isa, Simd, vectorised};

/// How many queries go together: with two vectors each, enough sums to keep the multipliers busy.
const QUERIES: usize = 4;

/// The buffers of attention.
#[derive(Debug, Default)]
pub struct Attention {
    /// One head's keys, with a column for each.
    keys: Rows,
    /// A row for each of [`QUERIES`].
    shares: Rows,
}

impl Attention {
    /// Makes room for heads of `size` numbers, and a window of `length` pieces.
    pub fn reshape(&mut self, size: usize, length: usize) {
        self.keys.reshape(size, padded(length));
        self.shares.reshape(QUERIES, padded(length));
    }

    /// Sets the `window`'s rows of `out` to what each head attends to. A row of `projected` has all heads' queries,
    /// then their keys, then their values. Each of those is `size` numbers, padded, and so is each head in `out`.
    pub fn apply(&mut self, isa: Isa, size: usize, projected: &Rows, window: Range<usize>, out: &mut Rows) {
        self.reshape(size, window.len());
        for head in (0..out.width()).step_by(padded(size)) {
            self.keys.all_mut().fill(0.0);
            for (column, piece) in window.clone().enumerate() {
                let slots = self.keys.all_mut().chunks_exact_mut(padded(window.len()));
                slots.zip(&projected[piece][out.width() + head..]).for_each(|(slots, &key)| slots[column] = key);
            }
            vectorised!(isa, |simd| self.attend(simd, head, projected, window.clone(), out));
        }
    }

    /// One head, which starts at the column `head`.
    #[inline(always)]
    fn attend<S: Simd>(&mut self, simd: S, head: usize, projected: &Rows, window: Range<usize>, out: &mut Rows) {
        let Self { keys, shares } = self;
        let (size, length, step) = (keys.count(), window.len(), 2 * S::LANES);
        let values = &projected.slice(window.clone())[2 * out.width() + head..];
        for first in window.clone().step_by(QUERIES) {
            // The last query stands in for those that a last tile lacks.
            let pieces: [_; QUERIES] = from_fn(|query| (first + query).min(window.end - 1));
            let queries = pieces.map(|piece| &projected[piece][head..][..size]);
            for column in (0..length).step_by(step) {
                let scores = combine(simd, queries, &keys.slice(0..size)[column..], keys.width());
                for (query, scores) in scores.iter().enumerate() {
                    simd.view_mut(&mut shares[query][column..][..step]).copy_from_slice(scores);
                }
            }
            for query in 0..QUERIES {
                let scores = &mut shares[query][..length.next_multiple_of(S::LANES)];
                scores[length..].fill(f32::NEG_INFINITY);
                softmax(simd, simd.view_mut(scores), 1.0 / (size as f32).sqrt());
            }
            for column in (0..padded(size)).step_by(step) {
                let sums =
                    combine(simd, from_fn(|query| &shares[query][..length]), &values[column..], projected.width());
                for (&piece, sums) in pieces.iter().zip(&sums) {
                    simd.view_mut(&mut out[piece][head + column..][..step]).copy_from_slice(sums);
                }
            }
        }
    }
}

/// For each list of `factors`, the sum of each factor times the first two vectors of its row of `rows`.
#[inline(always)]
fn combine<S: Simd>(simd: S, factors: [&[f32]; QUERIES], rows: &[f32], stride: usize) -> [[S::Floats; 2]; QUERIES] {
    let count = factors[0].len();
    let (factors, rows) = (factors.map(|factors| &factors[..count]), simd.view(rows).as_chunks::<2>().0);
    let mut sums = [[simd.splat(0.0); 2]; QUERIES];
    for row in 0..count {
        let [left, right] = rows[row * (stride / (2 * S::LANES))];
        for (sums, factors) in sums.iter_mut().zip(factors) {
            let factor = simd.splat(factors[row]);
            *sums = [simd.mul_add(factor, left, sums[0]), simd.mul_add(factor, right, sums[1])];
        }
    }
    sums
}

/// Replaces `scores` by the softmax of `scale · scores`.
#[inline(always)]
fn softmax<S: Simd>(simd: S, scores: &mut [S::Floats], scale: f32) {
    let (mut most, mut total) = (scores[0], simd.splat(0.0));
    for &score in &*scores {
        most = simd.max(most, score);
    }
    let most = simd.splat(simd.largest(most));
    for score in &mut *scores {
        *score = exp(simd, simd.mul(simd.sub(*score, most), simd.splat(scale)));
        total = simd.add(total, *score);
    }
    let factor = simd.splat(1.0 / simd.sum(total));
    for score in scores {
        *score = simd.mul(*score, factor);
    }
}
