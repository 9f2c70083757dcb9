//! Tiles in int8. The integer sums are exact; `quantise` says why.

use std::hint::black_box;
use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};

use super::{Product, Rows, Simd};
use crate::backend::cpu::kernels::quantise::{self, Quantised, RUN};

/// A run's bytes, four by four.
const QUADS: usize = RUN / 4;

/// A loop that is written out, where the compiler would not.
macro_rules! unrolled {
    ($index:ident in [$($value:literal),+] => $body:expr) => {$({
        let $index = $value;
        $body
    })+};
}

pub struct Operands<'a> {
    /// Each block of a panel begins with the sums that cancel the inputs' offset.
    pub panels: &'a Rows,
    /// For each output, the step of its weights.
    pub steps: &'a [f32],
    pub bias: &'a [f32],
    pub inputs: &'a Quantised,
}

impl Product for Operands<'_> {
    fn panels(&self) -> &Rows {
        self.panels
    }

    #[inline(always)]
    fn tiles<S: Simd, const R: usize>(
        &self,
        simd: S,
        first: usize,
        panels: Range<usize>,
        outputs: [&mut [[S::Floats; 2]]; R],
    ) {
        let block = quantise::block(self.inputs.bytes.width()) / RUN;
        let inputs = cast_slice::<_, [u32; QUADS]>(self.inputs.bytes.slice(first..first + R)).as_chunks::<R>().0;
        let input_steps = &self.inputs.steps[first..][..R];
        let steps = &simd.view(self.steps).as_chunks::<2>().0[panels.clone()];
        let bias = &simd.view(self.bias).as_chunks::<2>().0[panels.clone()];
        let mut weights = cast_slice::<_, S::Ints>(self.panels.slice(panels)).as_chunks::<2>().0;

        for (index, (steps, bias)) in steps.iter().zip(bias).enumerate() {
            // The sums fill the registers, so the totals had better stay in memory than be moved in and out.
            let mut totals = [[S::Ints::zeroed(); 2]; R];
            let (totals, mut rest) = (black_box(&mut totals), inputs);
            let sums = loop {
                let (inputs, own);
                (inputs, rest) = rest.split_at(block.min(rest.len()));
                (own, weights) = weights.split_at(1 + inputs.len() * QUADS);
                let sums = sum_block(simd, own, inputs);
                if rest.is_empty() {
                    break sums;
                }
                for (totals, [left, right]) in totals.iter_mut().zip(sums) {
                    *totals = [simd.add_sums(totals[0], left), simd.add_sums(totals[1], right)];
                }
            };
            for row in 0..R {
                let (output, input_step) = (&mut outputs[row][index], simd.splat(input_steps[row]));
                for side in 0..2 {
                    let total = simd.to_floats(simd.add_sums(totals[row][side], sums[row][side]));
                    output[side] = simd.mul_add(total, simd.mul(input_step, steps[side]), bias[side]);
                }
            }
        }
    }
}

#[inline(always)]
fn sum_block<S: Simd, const R: usize>(
    simd: S,
    block: &[[S::Ints; 2]],
    inputs: &[[[u32; QUADS]; R]],
) -> [[S::Ints; 2]; R] {
    let mut sums = [block[0]; R];
    for (weights, inputs) in block[1..].as_chunks::<QUADS>().0.iter().zip(inputs) {
        unrolled!(quad in [0, 1, 2, 3, 4, 5, 6, 7] => {
            simd.prefetch_after(&weights[quad]);
            let [left, right] = weights[quad];
            for (sums, inputs) in sums.iter_mut().zip(inputs) {
                *sums = [simd.dot(sums[0], inputs[quad], left), simd.dot(sums[1], inputs[quad], right)];
            }
        });
    }
    sums
}
