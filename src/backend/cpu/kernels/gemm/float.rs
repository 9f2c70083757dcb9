//! Tiles in f32.

use std::ops::Range;

use super::{Product, Rows, Simd};

pub struct Operands<'a> {
    pub panels: &'a Rows,
    pub bias: &'a [f32],
    pub inputs: &'a Rows,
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
        let depth = self.inputs.width() / 4;
        let rows: [_; R] = std::array::from_fn(|row| &self.inputs[first + row].as_chunks::<4>().0[..depth]);
        let bias = &simd.view(self.bias).as_chunks::<2>().0[panels.clone()];
        for (index, (panel, &bias)) in panels.zip(bias).enumerate() {
            let panel = &simd.view(&self.panels[panel]).as_chunks::<2>().0.as_chunks::<4>().0[..depth];
            let mut sums = [bias; R];
            for (quad, weights) in panel.iter().enumerate() {
                for (input, weights) in weights.iter().enumerate() {
                    simd.prefetch_after(weights);
                    for row in 0..R {
                        let x = simd.splat(rows[row][quad][input]);
                        sums[row] =
                            [simd.mul_add(x, weights[0], sums[row][0]), simd.mul_add(x, weights[1], sums[row][1])];
                    }
                }
            }
            for row in 0..R {
                outputs[row][index] = sums[row];
            }
        }
    }
}
