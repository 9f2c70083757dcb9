//! Sums over single vectors, which are aligned and padded.

use bytemuck::{cast_slice, pod_read_unaligned};

use crate::backend::cpu::simd::{Isa, Simd, vectorised};

/// `a · b`.
pub fn dot(isa: Isa, a: &[f32], b: &[f32]) -> f32 {
    vectorised!(isa, |simd| dot_with(simd, a, b))
}

#[inline(always)]
pub(super) fn dot_with<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    debug_assert_eq!(a.len(), b.len());
    let mut sums = [simd.splat(0.0); 2];
    for (a, b) in simd.view(a).as_chunks::<2>().0.iter().zip(simd.view(b).as_chunks::<2>().0) {
        sums = [simd.mul_add(a[0], b[0], sums[0]), simd.mul_add(a[1], b[1], sums[1])];
    }
    simd.sum(simd.add(sums[0], sums[1]))
}

/// `sum += factor · x` for each of `terms`, whose vectors need be neither aligned nor padded.
pub fn add_weighted<'a>(isa: Isa, sum: &mut [f32], terms: impl Iterator<Item = (f32, &'a [f32])>) {
    vectorised!(isa, |simd| {
        for (factor, x) in terms {
            add_unaligned(simd, sum, factor, x);
        }
    });
}

#[inline(always)]
fn add_unaligned<S: Simd>(simd: S, sum: &mut [f32], factor: f32, x: &[f32]) {
    let (whole, rest) = x.split_at(x.len() - x.len() % S::LANES);
    for (sum, x) in simd.view_mut(sum).iter_mut().zip(whole.chunks_exact(S::LANES)) {
        *sum = simd.mul_add(simd.splat(factor), pod_read_unaligned(cast_slice(x)), *sum);
    }
    for (sum, x) in sum[whole.len()..].iter_mut().zip(rest) {
        *sum += factor * x;
    }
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
