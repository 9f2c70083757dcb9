//! Sums over single vectors, which are aligned and padded.

use crate::backend::cpu::simd::{Isa, Simd, vectorised};

/// `a · b`.
pub fn dot(isa: Isa, a: &[f32], b: &[f32]) -> f32 {
    debug_assert_eq!(a.len(), b.len());
    vectorised!(isa, |simd| {
        let mut sums = [simd.splat(0.0); 2];
        for (a, b) in simd.view(a).as_chunks::<2>().0.iter().zip(simd.view(b).as_chunks::<2>().0) {
            sums = [simd.mul_add(a[0], b[0], sums[0]), simd.mul_add(a[1], b[1], sums[1])];
        }
        simd.sum(simd.add(sums[0], sums[1]))
    })
}

/// `sum += factor · x`.
pub fn add_scaled(isa: Isa, sum: &mut [f32], factor: f32, x: &[f32]) {
    debug_assert_eq!(sum.len(), x.len());
    vectorised!(isa, |simd| {
        let factor = simd.splat(factor);
        for (sum, &x) in simd.view_mut(sum).iter_mut().zip(simd.view(x)) {
            *sum = simd.mul_add(factor, x, *sum);
        }
    });
}

/// `sum = a + b + c`.
pub fn add_three(isa: Isa, sum: &mut [f32], [a, b, c]: [&[f32]; 3]) {
    vectorised!(isa, |simd| {
        for (((sum, &a), &b), &c) in simd.view_mut(sum).iter_mut().zip(simd.view(a)).zip(simd.view(b)).zip(simd.view(c))
        {
            *sum = simd.add(simd.add(a, b), c);
        }
    });
}
