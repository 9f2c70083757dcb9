//! Tiles in f32.

use std::ops::Range;

use super::{Order, Rows, Simd, cover, outputs_of};
use crate::backend::cpu::simd::{Isa, vectorised};

/// Multiplies a fixed number of rows, from the given one on, with a range of panels, and writes their outputs.
type Tiles = fn(&Product, usize, Range<usize>, &mut Rows);

const BY_HEIGHT: [Tiles; 6] = [tiles::<1>, tiles::<2>, tiles::<3>, tiles::<4>, tiles::<5>, tiles::<6>];

pub struct Product<'a> {
    pub isa: Isa,
    /// The weights, with a row for each panel.
    pub panels: &'a Rows,
    pub bias: &'a [f32],
    /// The least that an output can be: 0 for a ReLU.
    pub floor: f32,
    pub inputs: &'a Rows,
}

impl Product<'_> {
    /// Sets each row of `outputs` to `max(floor, weights · input + bias)`.
    pub fn multiply(&self, order: Order, outputs: &mut Rows) {
        cover(self.panels, outputs.count(), BY_HEIGHT.len(), order, |rows, panels| {
            BY_HEIGHT[rows.len() - 1](self, rows.start, panels, outputs);
        });
    }
}

fn tiles<const R: usize>(product: &Product, first: usize, panels: Range<usize>, outputs: &mut Rows) {
    vectorised!(product.isa, |simd| tiles_with::<_, R>(simd, product, first, panels, outputs));
}

#[inline(always)]
fn tiles_with<S: Simd, const R: usize>(simd: S, product: &Product, first: usize, panels: Range<usize>, out: &mut Rows) {
    let outputs = outputs_of::<S, R>(simd, out, first, &panels);
    let (depth, floor) = (product.inputs.width() / 4, simd.splat(product.floor));
    let rows: [_; R] = std::array::from_fn(|row| &product.inputs[first + row].as_chunks::<4>().0[..depth]);
    let bias = &simd.view(product.bias).as_chunks::<2>().0[panels.clone()];
    for (index, (panel, &bias)) in panels.zip(bias).enumerate() {
        let panel = &simd.view(&product.panels[panel]).as_chunks::<2>().0.as_chunks::<4>().0[..depth];
        let mut sums = [bias; R];
        for (quad, weights) in panel.iter().enumerate() {
            for (input, weights) in weights.iter().enumerate() {
                simd.prefetch_after(weights);
                for row in 0..R {
                    let x = simd.splat(rows[row][quad][input]);
                    sums[row] = [simd.mul_add(x, weights[0], sums[row][0]), simd.mul_add(x, weights[1], sums[row][1])];
                }
            }
        }
        for row in 0..R {
            outputs[row][index] = [simd.max(floor, sums[row][0]), simd.max(floor, sums[row][1])];
        }
    }
}
