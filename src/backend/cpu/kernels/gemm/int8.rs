//! Tiles in int8. The integer sums are exact; `quantise` says why.

use std::hint::black_box;
use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};

use super::{Order, Rows, Simd, cover, outputs_of};
use crate::backend::cpu::kernels::quantise::{self, Quantised};
use crate::backend::cpu::simd::{Int8, Ints, Isa, QUADS, RUN, Sums, with_int8};

/// The most sets of sums that a low tile takes turns with.
const MAX_CHAINS: usize = 4;

/// A loop that is written out, with a constant for its index.
macro_rules! unrolled {
    ($index:ident in [$($value:literal),+] => $body:expr) => {$({
        const $index: usize = $value;
        $body
    })+};
}

/// Multiplies a fixed number of rows, from the given one on, with a range of panels, and writes their outputs.
type Tiles = fn(&Product, usize, Range<usize>, &mut Rows);

#[rustfmt::skip]
const BY_HEIGHT: [Tiles; 12] = [
    tiles::<1>, tiles::<2>, tiles::<3>, tiles::<4>, tiles::<5>, tiles::<6>,
    tiles::<7>, tiles::<8>, tiles::<9>, tiles::<10>, tiles::<11>, tiles::<12>,
];

pub struct Product<'a> {
    pub isa: Isa,
    /// The weights, with a row for each panel. Each of its blocks begins with the sums that cancel the inputs' offset.
    pub panels: &'a Rows,
    /// For each output, the scale of its weights.
    pub scales: &'a [f32],
    pub bias: &'a [f32],
    /// The least that an output can be: 0 for a ReLU.
    pub floor: f32,
    pub inputs: &'a Quantised,
}

impl Product<'_> {
    /// Sets each row of `outputs` to `max(floor, weights · input + bias)`.
    pub fn multiply(&self, order: Order, outputs: &mut Rows) {
        cover(self.panels, outputs.count(), self.isa.packing().tile_rows, order, |rows, panels| {
            BY_HEIGHT[rows.len() - 1](self, rows.start, panels, outputs);
        });
    }
}

fn tiles<const R: usize>(product: &Product, first: usize, panels: Range<usize>, outputs: &mut Rows) {
    with_int8!(product.isa, |kernel| tiles_if_used::<_, R>(kernel, product, first, panels, outputs));
}

/// Keeps the heights that a kernel never uses out of the program.
#[inline(always)]
fn tiles_if_used<K: Int8, const R: usize>(
    kernel: K,
    product: &Product,
    first: usize,
    panels: Range<usize>,
    out: &mut Rows,
) {
    if const { R <= K::PACKING.tile_rows } {
        tiles_with::<K, R>(kernel, product, first, panels, out)
    } else {
        unreachable!()
    }
}

#[inline(always)]
fn tiles_with<K: Int8, const R: usize>(
    kernel: K,
    product: &Product,
    first: usize,
    panels: Range<usize>,
    out: &mut Rows,
) {
    let simd = kernel.simd();
    let outputs = outputs_of::<_, R>(simd, out, first, &panels);
    let inputs = cast_slice::<_, [u32; QUADS]>(product.inputs.bytes.slice(first..first + R)).as_chunks::<R>().0;
    let (input_scales, floor) = (&product.inputs.scales[first..][..R], simd.splat(product.floor));
    let scales = &simd.view(product.scales).as_chunks::<2>().0[panels.clone()];
    let bias = &simd.view(product.bias).as_chunks::<2>().0[panels.clone()];
    let mut weights = cast_slice::<_, Ints<K>>(product.panels.slice(panels)).as_chunks::<2>().0;
    let block = quantise::block(K::PACKING.sums, inputs.len() * RUN) / RUN;

    for (index, (scales, bias)) in scales.iter().zip(bias).enumerate() {
        let panel;
        let totals = if const { matches!(K::PACKING.sums, Sums::Bits16) } {
            sum_blocks(kernel, &mut weights, inputs, block)
        } else {
            (panel, weights) = weights.split_at(1 + inputs.len() * QUADS);
            sum_block(kernel, panel, inputs)
        };
        for row in 0..R {
            let (output, input_scale) = (&mut outputs[row][index], simd.splat(input_scales[row]));
            for side in 0..2 {
                let (total, scale) = (simd.to_floats(totals[row][side]), simd.mul(input_scale, scales[side]));
                output[side] = simd.max(floor, simd.mul_add(total, scale, bias[side]));
            }
        }
    }
}

/// Takes a panel from the front of `weights`, and widens its 16-bit sums after each `block` runs.
#[inline(always)]
fn sum_blocks<K: Int8, const R: usize>(
    kernel: K,
    weights: &mut &[[Ints<K>; 2]],
    mut rest: &[[[u32; QUADS]; R]],
    block: usize,
) -> [[Ints<K>; 2]; R] {
    // The sums fill the registers, so the totals had better stay in memory than be moved in and out.
    let mut totals = [[Ints::<K>::zeroed(); 2]; R];
    let totals = black_box(&mut totals);
    loop {
        let (inputs, own);
        (inputs, rest) = rest.split_at(block.min(rest.len()));
        (own, *weights) = weights.split_at(1 + inputs.len() * QUADS);
        let sums = add_sums(kernel, totals, sum_block(kernel, own, inputs));
        if rest.is_empty() {
            return sums;
        }
        *totals = sums;
    }
}

#[inline(always)]
fn sum_block<K: Int8, const R: usize>(
    kernel: K,
    block: &[[Ints<K>; 2]],
    inputs: &[[[u32; QUADS]; R]],
) -> [[Ints<K>; 2]; R] {
    // A low tile has too few sums to hide the latency of `dot`, so it takes turns with several sets of them.
    let chains = const { K::BUSY_SUMS.div_ceil(2 * R).next_power_of_two() };
    let mut sums = [[[Ints::<K>::zeroed(); 2]; R]; MAX_CHAINS];
    sums[0] = [block[0]; R];
    for (weights, inputs) in block[1..].as_chunks::<QUADS>().0.iter().zip(inputs) {
        unrolled!(QUAD in [0, 1, 2, 3, 4, 5, 6, 7] => {
            kernel.simd().prefetch_after(&weights[QUAD]);
            let [left, right] = weights[QUAD];
            for (sums, inputs) in sums[QUAD % chains].iter_mut().zip(inputs) {
                *sums = [kernel.dot::<QUAD>(sums[0], inputs, left), kernel.dot::<QUAD>(sums[1], inputs, right)];
            }
        });
    }
    let mut totals = sums[0];
    for &sums in &sums[1..chains] {
        totals = add_sums(kernel, &totals, sums);
    }
    totals
}

#[inline(always)]
fn add_sums<K: Int8, const R: usize>(
    kernel: K,
    totals: &[[Ints<K>; 2]; R],
    mut sums: [[Ints<K>; 2]; R],
) -> [[Ints<K>; 2]; R] {
    for (sums, totals) in sums.iter_mut().zip(totals) {
        *sums = [kernel.add_sums(totals[0], sums[0]), kernel.add_sums(totals[1], sums[1])];
    }
    sums
}
