//! The matrix product.
//!
//! Weights come in *panels*: two vectors' worth of outputs, with their weights for one input after another (in int8,
//! for four inputs). A *tile* is one panel times up to six rows, whose twelve vectors of sums stay in registers.

pub mod float;
pub mod int8;

use std::ops::Range;

use super::Rows;
use crate::backend::cpu::simd::Simd;

/// The most rows in a tile.
const TILE_ROWS: usize = 6;

/// How many bytes of weights all rows go through before the next are begun: a part of any level-2 cache.
const BAND_BYTES: usize = 160 << 10;

/// The operands of a product, in one precision.
pub trait Product {
    /// The weights, with a row for each panel.
    fn panels(&self) -> &Rows;

    /// Multiplies the `R` rows from `first` on with each of `panels`, and writes a pair of vectors for each.
    fn tiles<S: Simd, const R: usize>(
        &self,
        simd: S,
        first: usize,
        panels: Range<usize>,
        outputs: [&mut [[S::Floats; 2]]; R],
    );
}

/// The rows of each tile. Their heights are nearly equal, since a low tile waits for its weights.
pub fn tiles(rows: usize) -> impl Iterator<Item = Range<usize>> {
    let mut first = 0;
    (1..=rows.div_ceil(TILE_ROWS)).rev().map(move |tiles_left| {
        let tile = first..first + (rows - first).div_ceil(tiles_left);
        first = tile.end;
        tile
    })
}

/// Sets each row of `outputs` to `weights · input + bias`.
pub fn multiply<S: Simd>(simd: S, product: &impl Product, outputs: &mut Rows) {
    let panels = product.panels().count();
    let band = (BAND_BYTES / size_of_val(&product.panels()[0])).max(1);
    for first in (0..panels).step_by(band) {
        for rows in tiles(outputs.count()) {
            let run = match rows.len() {
                1 => run::<S, _, 1>,
                2 => run::<S, _, 2>,
                3 => run::<S, _, 3>,
                4 => run::<S, _, 4>,
                5 => run::<S, _, 5>,
                _ => run::<S, _, TILE_ROWS>,
            };
            run(simd, product, rows.start, first..panels.min(first + band), outputs);
        }
    }
}

fn run<S: Simd, P: Product, const R: usize>(simd: S, product: &P, first: usize, panels: Range<usize>, out: &mut Rows) {
    simd.enable(
        #[inline(always)]
        || {
            let mut pairs = simd.view_mut(out.slice_mut(first..first + R)).as_chunks_mut::<2>().0;
            let mut outputs = std::array::from_fn(|_| Default::default());
            for output in &mut outputs {
                let row;
                (row, pairs) = pairs.split_at_mut(product.panels().count());
                *output = &mut row[panels.clone()];
            }
            product.tiles::<S, R>(simd, first, panels, outputs);
        },
    );
}
