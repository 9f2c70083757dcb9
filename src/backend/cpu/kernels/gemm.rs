//! The matrix product, in f32 and in int8.
//!
//! Weights come in *panels*: two vectors' worth of outputs, with their weights for one input after another (in int8,
//! for four inputs). A *tile* is one panel times up to six rows, whose twelve vectors of sums stay in registers.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};

use super::quantise::RUN;
use super::{Quantised, Rows};
use crate::backend::cpu::simd::Simd;

/// The most rows in a tile.
const TILE_ROWS: usize = 6;

/// How many bytes of weights all rows go through before the next are begun: a part of any level-2 cache.
const BAND_BYTES: usize = 160 << 10;

/// What the tiles of one product share.
pub trait Operands<S: Simd>: Copy {
    /// A row of the inputs.
    type Row: Copy;

    /// One of the rows.
    fn row(self, row: usize) -> Self::Row;

    /// The products of `rows` with the panel of this `index`, plus `bias`.
    fn tile<const R: usize>(
        self,
        simd: S,
        rows: &[Self::Row; R],
        index: usize,
        panel: &[f32],
        bias: [S::Floats; 2],
    ) -> [[S::Floats; 2]; R];
}

/// Sets each row of `outputs` to `weights · input + bias`. Each row of `weights` is a panel.
#[inline(always)]
pub fn multiply<S: Simd>(simd: S, operands: impl Operands<S>, weights: &Rows, bias: &[f32], outputs: &mut Rows) {
    let (rows, panels) = (outputs.count(), weights.count());
    let band = (BAND_BYTES / size_of_val(&weights[0])).max(1);
    for first in (0..panels).step_by(band) {
        let band = Band { weights, bias, panels: first..panels.min(first + band) };
        let mut row = 0;
        // Tiles of nearly equal heights, since a low one waits for its weights.
        for tiles_left in (1..=rows.div_ceil(TILE_ROWS)).rev() {
            let height = (rows - row).div_ceil(tiles_left);
            match height {
                1 => band.run::<S, _, 1>(simd, operands, row, outputs),
                2 => band.run::<S, _, 2>(simd, operands, row, outputs),
                3 => band.run::<S, _, 3>(simd, operands, row, outputs),
                4 => band.run::<S, _, 4>(simd, operands, row, outputs),
                5 => band.run::<S, _, 5>(simd, operands, row, outputs),
                _ => band.run::<S, _, TILE_ROWS>(simd, operands, row, outputs),
            }
            row += height;
        }
    }
}

/// Neighbouring panels, which stay in cache together.
struct Band<'a> {
    weights: &'a Rows,
    bias: &'a [f32],
    panels: Range<usize>,
}

impl Band<'_> {
    /// Multiplies `R` rows, from `first` on, with each panel.
    #[inline(never)]
    fn run<S: Simd, O: Operands<S>, const R: usize>(&self, simd: S, operands: O, first: usize, outputs: &mut Rows) {
        simd.enable(
            #[inline(always)]
            || {
                let rows: [O::Row; R] = from_fn(|row| operands.row(first + row));
                let bias = simd.view(self.bias).as_chunks::<2>().0;
                let outputs = simd.view_mut(outputs.slice_mut(first..first + R)).as_chunks_mut::<2>().0;
                for index in self.panels.clone() {
                    let tile = operands.tile(simd, &rows, index, &self.weights[index], bias[index]);
                    for (row, pair) in tile.into_iter().enumerate() {
                        outputs[row * bias.len() + index] = pair;
                    }
                }
            },
        );
    }
}

impl<'a, S: Simd> Operands<S> for &'a Rows {
    type Row = &'a [f32];

    #[inline(always)]
    fn row(self, row: usize) -> Self::Row {
        &self[row]
    }

    #[inline(always)]
    fn tile<const R: usize>(
        self,
        simd: S,
        rows: &[Self::Row; R],
        _index: usize,
        panel: &[f32],
        bias: [S::Floats; 2],
    ) -> [[S::Floats; 2]; R] {
        let panel = simd.view(panel).as_chunks::<2>().0;
        let rows: [&[f32]; R] = from_fn(|row| &rows[row][..panel.len()]);
        let mut sums = [bias; R];
        for input in 0..panel.len() {
            let [left, right] = panel[input];
            for row in 0..R {
                let x = simd.splat(rows[row][input]);
                sums[row] = [simd.mul_add(x, left, sums[row][0]), simd.mul_add(x, right, sums[row][1])];
            }
        }
        sums
    }
}

/// The operands of an int8 product. Each block of a panel begins with the sums that cancel the inputs' offset.
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    /// The inputs.
    pub inputs: &'a Quantised,
    /// For each output, the step of its weights.
    pub steps: &'a [f32],
    /// How many inputs a block has.
    pub block: usize,
}

impl<'a, S: Simd> Operands<S> for Bytes<'a> {
    type Row = (&'a [[u32; RUN / 4]], f32);

    #[inline(always)]
    fn row(self, row: usize) -> Self::Row {
        (cast_slice(&self.inputs.bytes[row]), self.inputs.steps[row])
    }

    #[inline(always)]
    fn tile<const R: usize>(
        self,
        simd: S,
        rows: &[Self::Row; R],
        index: usize,
        panel: &[f32],
        bias: [S::Floats; 2],
    ) -> [[S::Floats; 2]; R] {
        let mut totals = [[S::Ints::zeroed(); 2]; R];
        let mut first = 0;
        for block in cast_slice::<_, S::Ints>(panel).as_chunks::<2>().0.chunks(1 + self.block / 4) {
            let (mut sums, runs) = ([block[0]; R], block[1..].as_chunks::<{ RUN / 4 }>().0);
            let inputs: [_; R] = from_fn(|row| &rows[row].0[first..][..runs.len()]);
            for run in 0..runs.len() {
                for quad in 0..RUN / 4 {
                    let [left, right] = runs[run][quad];
                    for row in 0..R {
                        let x = inputs[row][run][quad];
                        sums[row] = [simd.dot(sums[row][0], x, left), simd.dot(sums[row][1], x, right)];
                    }
                }
            }
            for row in 0..R {
                totals[row] =
                    [simd.add_sums(totals[row][0], sums[row][0]), simd.add_sums(totals[row][1], sums[row][1])];
            }
            first += runs.len();
        }
        let steps = simd.view(self.steps).as_chunks::<2>().0[index];
        let mut tile = [bias; R];
        for row in 0..R {
            for side in 0..2 {
                let step = simd.mul(simd.splat(rows[row].1), steps[side]);
                tile[row][side] = simd.mul_add(simd.to_floats(totals[row][side]), step, bias[side]);
            }
        }
        tile
    }
}
