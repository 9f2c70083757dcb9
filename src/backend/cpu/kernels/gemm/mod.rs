//! The matrix product.
//!
//! Weights come in *panels*: two vectors' worth of outputs, with their weights for one input after another (in int8,
//! for four inputs). A *tile* is one panel times as many rows as can keep their sums in registers.

pub mod float;
pub mod int8;

use std::ops::Range;

use super::Rows;
use crate::backend::cpu::simd::Simd;

/// How many bytes of weights all rows go through before the next are begun: a part of any level-2 cache.
const BAND_BYTES: usize = 160 << 10;

/// The same for rows that make one tile: a part of any level-1 cache.
const SMALL_BAND_BYTES: usize = 16 << 10;

/// The order in which a product reads its weights. It has no effect on the result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// From the first output to the last.
    Forwards,
    /// From the last to the first, which begins with the weights that a product forwards left in the cache.
    Backwards,
}

/// The rows of each tile. Their heights are nearly equal, since a low tile waits for its weights.
pub fn tiles(rows: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let mut first = 0;
    (1..=rows.div_ceil(most)).rev().map(move |tiles_left| {
        let tile = first..first + if tiles_left == 1 { rows - first } else { (rows - first).div_ceil(tiles_left) };
        first = tile.end;
        tile
    })
}

/// Covers so many `rows` of outputs with tiles: calls `multiply` with one tile's rows, and a range of panels.
fn cover(
    panels: &Rows,
    rows: usize,
    tile_rows: usize,
    order: Order,
    mut multiply: impl FnMut(Range<usize>, Range<usize>),
) {
    let small = order == Order::Backwards && rows <= tile_rows;
    let band = (if small { SMALL_BAND_BYTES } else { BAND_BYTES } / size_of_val(&panels[0])).max(1);
    let bands = panels.count().div_ceil(band);
    for number in 0..bands {
        let first = band * if order == Order::Forwards { number } else { bands - 1 - number };
        tiles(rows, tile_rows).for_each(|rows| multiply(rows, first..panels.count().min(first + band)));
    }
}

/// For each of `R` rows from `first` on, the pair of vectors that each of `panels` writes.
#[inline(always)]
fn outputs_of<'a, S: Simd, const R: usize>(
    simd: S,
    outputs: &'a mut Rows,
    first: usize,
    panels: &Range<usize>,
) -> [&'a mut [[S::Floats; 2]]; R] {
    let width = outputs.width() / (2 * S::LANES);
    let mut pairs = simd.view_mut(outputs.slice_mut(first..first + R)).as_chunks_mut::<2>().0;
    let mut rows = std::array::from_fn(|_| Default::default());
    for own in &mut rows {
        let row;
        (row, pairs) = pairs.split_at_mut(width);
        *own = &mut row[panels.clone()];
    }
    rows
}
