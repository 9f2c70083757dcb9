//! Matrices whose rows are aligned, and padded to whole tiles.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

use bytemuck::{Pod, Zeroable};

use crate::backend::cpu::simd::MAX_LANES;

/// Rounds a vector's size up to whole tiles of any instruction set. The padding always holds zeros.
pub fn padded(size: usize) -> usize {
    size.next_multiple_of(2 * MAX_LANES)
}

/// Copies a vector that is joined from `parts` of these sizes, and starts each part where the last one's padding ends.
pub fn pad(mut from: &[f32], parts: &[usize], mut to: &mut [f32]) {
    for &size in parts {
        to[..size].copy_from_slice(&from[..size]);
        (from, to) = (&from[size..], &mut to[padded(size)..]);
    }
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// A matrix, row by row, that starts on a cache line and keeps its memory when it is reshaped. An index gives a row.
#[derive(Debug, Clone, Default)]
pub struct Rows<T = f32> {
    lines: Vec<CacheLine>,
    count: usize,
    width: usize,
    number: PhantomData<T>,
}

impl<T: Pod> Rows<T> {
    /// `count` rows of `width` zeros.
    pub fn zeros(count: usize, width: usize) -> Self {
        let mut rows = Self { lines: Vec::new(), count, width, number: PhantomData };
        rows.reshape(count, width);
        rows
    }

    /// Changes the shape, and leaves whatever numbers were there. It allocates only for a size that it never had.
    pub fn reshape(&mut self, count: usize, width: usize) {
        let lines = (count * width * size_of::<T>()).div_ceil(size_of::<CacheLine>());
        if lines > self.lines.len() {
            self.lines.resize(lines, CacheLine::zeroed());
        }
        (self.count, self.width) = (count, width);
    }

    /// How many rows there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// How many numbers a row has.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Several rows, end to end.
    #[inline(always)]
    pub fn slice(&self, rows: Range<usize>) -> &[T] {
        debug_assert!(rows.end <= self.count);
        &bytemuck::cast_slice(&self.lines)[rows.start * self.width..rows.end * self.width]
    }

    /// Several rows, end to end, that may be changed.
    #[inline(always)]
    pub fn slice_mut(&mut self, rows: Range<usize>) -> &mut [T] {
        debug_assert!(rows.end <= self.count);
        &mut bytemuck::cast_slice_mut(&mut self.lines)[rows.start * self.width..rows.end * self.width]
    }

    /// Every row, end to end.
    pub fn all_mut(&mut self) -> &mut [T] {
        self.slice_mut(0..self.count)
    }
}

impl Rows {
    /// Rows of unpadded `numbers`, each joined from `parts` of these sizes.
    pub fn padded(numbers: &[f32], parts: &[usize]) -> Self {
        let rows = numbers.chunks_exact(parts.iter().sum());
        let mut matrix = Self::zeros(rows.len(), parts.iter().copied().map(padded).sum());
        for (index, row) in rows.enumerate() {
            pad(row, parts, &mut matrix[index]);
        }
        matrix
    }

    /// Sets a row to `parts`, end to end.
    pub fn join<const N: usize>(&mut self, row: usize, parts: [&[f32]; N]) {
        let mut rest = &mut self[row];
        for part in parts {
            let own;
            (own, rest) = rest.split_at_mut(part.len());
            own.copy_from_slice(part);
        }
    }
}

impl<T: Pod> Index<usize> for Rows<T> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, row: usize) -> &[T] {
        self.slice(row..row + 1)
    }
}

impl<T: Pod> IndexMut<usize> for Rows<T> {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [T] {
        self.slice_mut(row..row + 1)
    }
}
