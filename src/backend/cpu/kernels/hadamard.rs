//! A Hadamard rotation, which keeps a row's outliers from setting the scale of all its other numbers.
//!
//! It mixes numbers that lie far apart, as in QuaRot (Ashkboos et al., 2024). It is orthogonal but for a factor, so
//! applying it to both inputs and weights leaves their product alone, and it needs no calibration.

use crate::backend::cpu::simd::{Isa, MAX_LANES, Simd, vectorised};

/// How many numbers of a padded row are mixed with each other, which is the factor by which products grow.
pub fn order(width: usize) -> usize {
    1 << (width / MAX_LANES).trailing_zeros().min(4)
}

/// Rotates a row in place. Every instruction set gives the same bits.
pub fn rotate(isa: Isa, row: &mut [f32]) {
    let stages = order(row.len()).ilog2();
    vectorised!(isa, |simd| {
        let vectors = simd.view_mut(row);
        for stage in 0..stages {
            let half = vectors.len() >> (stage + 1);
            for part in vectors.chunks_exact_mut(2 * half) {
                let (low, high) = part.split_at_mut(half);
                for (a, b) in low.iter_mut().zip(high) {
                    (*a, *b) = (simd.add(*a, *b), simd.sub(*a, *b));
                }
            }
        }
    });
}
