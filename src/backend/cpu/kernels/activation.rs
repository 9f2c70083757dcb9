//! Tanh, and the LSTM cell with all its gates fused.

use crate::backend::cpu::simd::{Isa, Simd, vectorised};

/// A minimax fit of `tanh(x)` by `x · P(x²) / Q(x²)` up to `reach`. Coefficients go from the constant upwards.
struct Fit<const N: usize> {
    reach: f32,
    p: [f32; N],
    q: [f32; N],
}

/// Within 1.5e-6 of tanh everywhere.
const TANH: Fit<4> = Fit {
    reach: 7.0,
    p: [0.999_995_7, 0.123_021_78, 0.002_276_984_5, 3.929_991_6e-6],
    q: [1.0, 0.456_340_25, 0.021_072_16, 1.423_503_7e-4],
};

impl<const N: usize> Fit<N> {
    /// `scale · tanh(scale · x)`. The scale is a constant, and goes into the coefficients at compile time.
    #[inline(always)]
    fn scaled<S: Simd>(&self, simd: S, scale: f32, x: S::Floats) -> S::Floats {
        let x = simd.min(simd.splat(self.reach / scale), simd.max(simd.splat(-self.reach / scale), x));
        let square = simd.mul(x, x);
        let power = |n: usize| (0..n).fold(1.0, |power, _| power * scale * scale);
        let (mut p, mut q) = (simd.splat(self.p[N - 1] * power(N)), simd.splat(self.q[N - 1] * power(N - 1)));
        for n in (0..N - 1).rev() {
            p = simd.mul_add(p, square, simd.splat(self.p[n] * power(n + 1)));
            q = simd.mul_add(q, square, simd.splat(self.q[n] * power(n)));
        }
        simd.div(simd.mul(x, p), q)
    }

    #[inline(always)]
    fn tanh<S: Simd>(&self, simd: S, x: S::Floats) -> S::Floats {
        self.scaled(simd, 1.0, x)
    }

    #[inline(always)]
    fn sigmoid<S: Simd>(&self, simd: S, x: S::Floats) -> S::Floats {
        simd.add(self.scaled(simd, 0.5, x), simd.splat(0.5))
    }
}

/// Replaces each number by its tanh.
pub fn tanh(isa: Isa, numbers: &mut [f32]) {
    vectorised!(isa, |simd| {
        for x in simd.view_mut(numbers) {
            *x = TANH.tanh(simd, *x);
        }
    });
}

/// One step of an LSTM. The gates are the sum of three `terms`, each in blocks: input, forget, cell, output.
pub fn lstm_cell(isa: Isa, terms: [&[f32]; 3], cell: &mut [f32], state: &mut [f32]) {
    vectorised!(isa, |simd| step(simd, terms, cell, state));
}

#[inline(always)]
fn step<S: Simd>(simd: S, terms: [&[f32]; 3], cell: &mut [f32], state: &mut [f32]) {
    let cell = simd.view_mut(cell);
    let size = cell.len();
    let state = &mut simd.view_mut(state)[..size];
    let gate = |gate: usize| std::array::from_fn::<_, 3, _>(|term| &simd.view(terms[term])[gate * size..][..size]);
    let (input, forget, update, output) = (gate(0), gate(1), gate(2), gate(3));
    // Two short chains of dependent instructions overlap better than one long one.
    for unit in 0..size {
        let new = simd.mul(TANH.sigmoid(simd, sum(simd, input, unit)), TANH.tanh(simd, sum(simd, update, unit)));
        cell[unit] = simd.mul_add(TANH.sigmoid(simd, sum(simd, forget, unit)), cell[unit], new);
    }
    for unit in 0..size {
        state[unit] = simd.mul(TANH.sigmoid(simd, sum(simd, output, unit)), TANH.tanh(simd, cell[unit]));
    }
}

#[inline(always)]
fn sum<S: Simd>(simd: S, terms: [&[S::Floats]; 3], unit: usize) -> S::Floats {
    simd.add(simd.add(terms[0][unit], terms[1][unit]), terms[2][unit])
}
