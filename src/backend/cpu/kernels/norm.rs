//! Layer norm, fused with the sum before it.

use super::Rows;
use crate::backend::cpu::simd::{Isa, Simd, vectorised};
use crate::network::bert::{self, EPSILON};

/// A layer norm, packed.
#[derive(Debug, Clone)]
pub struct Norm {
    isa: Isa,
    /// The unpadded size.
    size: usize,
    gain: Rows,
    shift: Rows,
}

impl Norm {
    /// Packs a layer norm.
    pub fn new(isa: Isa, bert::Norm { gain, shift }: &bert::Norm) -> Self {
        let size = gain.len();
        Self { isa, size, gain: Rows::padded(gain, &[size]), shift: Rows::padded(shift, &[size]) }
    }

    /// Replaces `x` by the norm of `x + term`.
    pub fn apply(&self, x: &mut [f32], term: &[f32]) {
        let (size, padding) = (self.size as f32, (x.len() - self.size) as f32);
        vectorised!(self.isa, |simd| {
            let pairs = simd.view_mut(x).as_chunks_mut::<2>().0;
            let mut sums = [simd.splat(0.0); 2];
            for (x, term) in pairs.iter_mut().zip(simd.view(term).as_chunks::<2>().0) {
                *x = [simd.add(x[0], term[0]), simd.add(x[1], term[1])];
                sums = [simd.add(sums[0], x[0]), simd.add(sums[1], x[1])];
            }
            let mean = simd.sum(simd.add(sums[0], sums[1])) / size;

            let mut sums = [simd.splat(0.0); 2];
            for x in pairs.iter_mut() {
                *x = [simd.sub(x[0], simd.splat(mean)), simd.sub(x[1], simd.splat(mean))];
                sums = [simd.mul_add(x[0], x[0], sums[0]), simd.mul_add(x[1], x[1], sums[1])];
            }
            // The padding has become `-mean`, and its gain of 0 will make it 0 again.
            let squares = (simd.sum(simd.add(sums[0], sums[1])) - padding * mean * mean).max(0.0);

            let factor = simd.splat(1.0 / (squares / size + EPSILON).sqrt());
            let affine = simd.view(&self.gain[0]).iter().zip(simd.view(&self.shift[0]));
            for (x, (&gain, &shift)) in pairs.as_flattened_mut().iter_mut().zip(affine) {
                *x = simd.mul_add(simd.mul(*x, factor), gain, shift);
            }
        });
    }
}
