//! GELU, tanh, exp, and the LSTM cell with all its gates fused.

use std::f32::consts::{LN_2, LOG2_E};

use super::Arithmetic;
use crate::backend::cpu::simd::{Isa, Simd, vectorised};

/// `x · P(x²) / Q(x²)`, with `x` clamped to `±reach`. Coefficients go from the constant upwards.
#[derive(Clone, Copy)]
struct Rational<const P: usize, const Q: usize> {
    reach: f32,
    p: [f32; P],
    q: [f32; Q],
}

impl<const P: usize, const Q: usize> Rational<P, Q> {
    /// `self(scale · x)`, with 1 as `Q`'s last coefficient, which saves a multiplication.
    const fn scaled(mut self, scale: f32) -> Self {
        let mut factor = 1.0 / self.q[Q - 1];
        let mut n = Q;
        while n > 0 {
            n -= 1;
            self.q[n] *= factor;
            if n < P {
                self.p[n] *= factor * scale;
            }
            factor /= scale * scale;
        }
        self.q[Q - 1] = 1.0;
        Self { reach: self.reach / scale, ..self }
    }

    /// `factor · self(x)`.
    const fn times(mut self, factor: f32) -> Self {
        let mut n = 0;
        while n < P {
            self.p[n] *= factor;
            n += 1;
        }
        self
    }

    /// The clamped `x`, `P(x²)` and `Q(x²)`.
    #[inline(always)]
    fn parts<S: Simd>(&self, simd: S, x: S::Floats) -> [S::Floats; 3] {
        let x = simd.min(simd.splat(self.reach), simd.max(simd.splat(-self.reach), x));
        let square = simd.mul(x, x);
        [x, polynomial(simd, self.p, square), polynomial(simd, self.q, square)]
    }

    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, x: S::Floats) -> S::Floats {
        let [x, p, q] = self.parts(simd, x);
        simd.div(simd.mul(x, p), q)
    }
}

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, coefficients: [f32; N], x: S::Floats) -> S::Floats {
    let mut sum = simd.splat(coefficients[N - 1]);
    for n in (0..N - 1).rev() {
        sum = simd.mul_add(sum, x, simd.splat(coefficients[n]));
    }
    sum
}

/// Both activations of an LSTM, from one minimax fit of tanh.
struct Activations<const P: usize, const Q: usize> {
    tanh: Rational<P, Q>,
    half_tanh: Rational<P, Q>,
    /// `tanh(x / 2)`, which is `2 · sigmoid(x) - 1`.
    tanh_of_half: Rational<P, Q>,
}

/// Within 1.5e-6 of tanh everywhere.
const FINE: Activations<4, 4> = Activations::new(Rational {
    reach: 7.0,
    p: [0.999_995_7, 0.123_021_78, 0.002_276_984_5, 3.929_991_6e-6],
    q: [1.0, 0.456_340_25, 0.021_072_16, 1.423_503_7e-4],
});

/// Within 7.5e-4 of tanh everywhere: a tenth of what a byte can tell apart.
const ROUGH: Activations<2, 3> =
    Activations::new(Rational { reach: 4.5, p: [0.997_979_7, 0.078_359_57], q: [1.0, 0.406_878_65, 0.005_854_808] });

impl<const P: usize, const Q: usize> Activations<P, Q> {
    const fn new(tanh: Rational<P, Q>) -> Self {
        Self { tanh: tanh.scaled(1.0), half_tanh: tanh.scaled(1.0).times(0.5), tanh_of_half: tanh.scaled(0.5) }
    }

    #[inline(always)]
    fn sigmoid<S: Simd>(&self, simd: S, x: S::Floats) -> S::Floats {
        simd.mul_add(self.tanh_of_half.at(simd, x), simd.splat(0.5), simd.splat(0.5))
    }

    /// `sigmoid(gate) · tanh(x)`, over one denominator, since divisions are the slowest part.
    #[inline(always)]
    fn gated<S: Simd>(&self, simd: S, gate: S::Floats, x: S::Floats) -> S::Floats {
        let ([gate, gate_p, gate_q], [x, p, q]) = (self.tanh_of_half.parts(simd, gate), self.half_tanh.parts(simd, x));
        simd.div(simd.mul(simd.mul_add(gate, gate_p, gate_q), simd.mul(x, p)), simd.mul(gate_q, q))
    }

    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, terms: [&[f32]; 3], cell: &mut [f32], state: &mut [f32]) {
        let cell = simd.view_mut(cell);
        let size = cell.len();
        let state = &mut simd.view_mut(state)[..size];
        let terms = [simd.view(terms[0]), simd.view(terms[1]), simd.view(terms[2])];
        let (input, forget) = (gate(terms, 0, size), gate(terms, 1, size));
        let (update, output) = (gate(terms, 2, size), gate(terms, 3, size));
        // Two short chains of dependent instructions overlap better than one long one.
        for (unit, cell) in cell.iter_mut().enumerate() {
            let new = self.gated(simd, sum(simd, input, unit), sum(simd, update, unit));
            *cell = simd.mul_add(self.sigmoid(simd, sum(simd, forget, unit)), *cell, new);
        }
        for unit in 0..size {
            state[unit] = self.gated(simd, sum(simd, output, unit), cell[unit]);
        }
    }
}

/// One gate's block of each term.
#[inline(always)]
fn gate<T>([a, b, c]: [&[T]; 3], gate: usize, size: usize) -> [&[T]; 3] {
    [&a[gate * size..][..size], &b[gate * size..][..size], &c[gate * size..][..size]]
}

#[inline(always)]
fn sum<S: Simd>(simd: S, terms: [&[S::Floats]; 3], unit: usize) -> S::Floats {
    simd.add(simd.add(terms[0][unit], terms[1][unit]), terms[2][unit])
}

/// Replaces each number by its tanh.
pub fn tanh(isa: Isa, numbers: &mut [f32]) {
    vectorised!(isa, |simd| {
        for x in simd.view_mut(numbers) {
            *x = FINE.tanh.at(simd, *x);
        }
    });
}

/// A minimax fit of `Φ(x) - 1/2`, where `Φ` is the normal distribution function: within 3e-6 everywhere.
const NORMAL: Rational<4, 4> = Rational {
    reach: 4.6,
    p: [0.398_940_77, 0.027_288_096, 0.003_822_405_4, 3.319_543_6e-5],
    q: [1.0, 0.235_075_79, 0.023_731_325, 0.001_163_322_7],
};

/// Replaces each number `x` by `x · Φ(x)`.
pub fn gelu(isa: Isa, numbers: &mut [f32]) {
    vectorised!(isa, |simd| {
        for x in simd.view_mut(numbers) {
            // Without its floor, a very negative `x` would magnify the error of `Φ`.
            *x = simd.mul(simd.max(simd.splat(-NORMAL.reach), *x), simd.add(NORMAL.at(simd, *x), simd.splat(0.5)));
        }
    });
}

/// `eˣ` for `x ≤ 0`, within 4e-6 of its value. It never falls below 2⁻⁶⁰, which keeps products from being subnormal.
#[inline(always)]
pub(super) fn exp<S: Simd>(simd: S, x: S::Floats) -> S::Floats {
    /// Adding this rounds to a whole number, and leaves it in the lowest bits with the bias of an exponent.
    const SHIFT: f32 = (1 << 23) as f32 + 127.0;
    /// Taylor's series of `2ˣ`.
    const POWER: [f32; 7] = [1.0, LN_2, 0.240_226_5, 0.055_504_11, 0.009_618_129, 0.001_333_355_8, 1.540_353e-4];
    let x = simd.max(simd.splat(-60.0), simd.mul(x, simd.splat(LOG2_E)));
    let shifted = simd.add(x, simd.splat(SHIFT));
    let fraction = simd.sub(x, simd.sub(shifted, simd.splat(SHIFT)));
    simd.mul(polynomial(simd, POWER, fraction), simd.with_exponent(shifted))
}

/// One step of an LSTM. The gates are the sum of three `terms`, each in blocks: input, forget, cell, output.
pub fn lstm_cell(arithmetic: Arithmetic, terms: [&[f32]; 3], cell: &mut [f32], state: &mut [f32]) {
    if arithmetic.int8 {
        vectorised!(arithmetic.isa, |simd| ROUGH.step(simd, terms, cell, state));
    } else {
        vectorised!(arithmetic.isa, |simd| FINE.step(simd, terms, cell, state));
    }
}
