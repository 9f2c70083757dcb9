//! The host's algebra on weights: cutting, folding and padding them into the layouts that the kernels read.

use std::ops::Range;

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::kernels::PANEL;
use crate::network::{BiLstm, Linear, Matrix};
use crate::{Error, Result};

/// A width as the kernels see it.
pub fn padded(width: usize) -> usize {
    width.next_multiple_of(PANEL)
}

/// The matrix whose entries are `entry(row, column)`.
pub fn matrix(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f32) -> Matrix {
    let mut data = Vec::with_capacity(rows * columns);
    for row in 0..rows {
        data.extend((0..columns).map(|column| entry(row, column)));
    }
    Matrix { rows, columns, data }
}

/// An entry, or zero outside the matrix.
fn entry(matrix: &Matrix, row: usize, column: usize) -> f32 {
    if row < matrix.rows && column < matrix.columns { matrix.data[row * matrix.columns + column] } else { 0.0 }
}

/// The matrix, with zeros up to this size.
pub fn resize(from: &Matrix, rows: usize, columns: usize) -> Matrix {
    let mut data = pad_runs(&from.data, from.columns, columns);
    data.resize(rows * columns, 0.0);
    Matrix { rows, columns, data }
}

/// Runs of `run` numbers, each cut to `length` or filled up to it with zeros.
pub fn pad_runs(numbers: &[f32], run: usize, length: usize) -> Vec<f32> {
    let mut padded = Vec::with_capacity(numbers.len() / run.max(1) * length);
    for own in numbers.chunks(run.max(1)) {
        padded.extend_from_slice(&own[..run.min(length)]);
        padded.resize(padded.len() + length.saturating_sub(run), 0.0);
    }
    padded
}

/// Some of its columns.
pub fn columns(from: &Matrix, range: Range<usize>) -> Matrix {
    matrix(from.rows, range.len(), |row, column| entry(from, row, range.start + column))
}

/// The layer that gives some of its outputs.
pub fn rows(from: &Linear, range: Range<usize>) -> Linear {
    let weight = matrix(range.len(), from.weight.columns, |row, column| entry(&from.weight, range.start + row, column));
    Linear { weight, bias: from.bias[range].to_vec() }
}

/// Its transpose.
pub fn transpose(from: &Matrix) -> Matrix {
    matrix(from.columns, from.rows, |row, column| entry(from, column, row))
}

/// `weight · x`, as a layer.
pub fn unbiased(weight: Matrix) -> Linear {
    Linear { bias: vec![0.0; weight.rows], weight }
}

/// The one layer that does `outer · inner(x)`.
pub fn fold(outer: &Matrix, inner: &Linear) -> Linear {
    let mut folded = unbiased(matrix(outer.rows, inner.weight.columns, |_, _| 0.0));
    for (row, sums) in folded.weight.data.chunks_mut(inner.weight.columns).enumerate() {
        for (middle, factor) in outer.row(row).iter().enumerate() {
            sums.iter_mut().zip(inner.weight.row(middle)).for_each(|(sum, weight)| *sum += factor * weight);
            folded.bias[row] += factor * inner.bias[middle];
        }
    }
    folded
}

/// A layer's outputs for each row of a table.
pub fn apply(layer: &Linear, table: &Matrix) -> Matrix {
    let mut outputs = fold(table, &unbiased(transpose(&layer.weight))).weight;
    outputs.data.iter_mut().zip(layer.bias.iter().cycle()).for_each(|(sum, bias)| *sum += bias);
    outputs
}

/// The layer that gives all the parts' outputs, each part starting `height` after the one before, for `inputs` inputs.
/// The outputs end after the last part, at a whole panel.
pub fn stack(parts: &[&Linear], height: usize, inputs: usize) -> Linear {
    let rows = (parts.len() - 1) * height + padded(parts[parts.len() - 1].weight.rows);
    Linear {
        weight: matrix(rows, inputs, |row, column| entry(&parts[row / height].weight, row % height, column)),
        bias: (0..rows).map(|row| parts[row / height].bias.get(row % height).copied().unwrap_or(0.0)).collect(),
    }
}

/// The layer with zeros up to this many outputs and inputs.
pub fn pad(layer: &Linear, outputs: usize, inputs: usize) -> Linear {
    let bias = (0..outputs).map(|row| layer.bias.get(row).copied().unwrap_or(0.0)).collect();
    Linear { weight: resize(&layer.weight, outputs, inputs), bias }
}

/// A vector that is joined from two, which the device pads one by one: both directions' states, or an embedding.
#[derive(Debug, Clone, Copy)]
pub struct Joined(pub usize, pub usize);

impl Joined {
    /// The width on the device.
    pub fn width(self) -> usize {
        padded(self.0) + padded(self.1)
    }

    /// Moves the columns of a matrix that reads this vector to where the device has them.
    pub fn pad_columns(self, from: &Matrix) -> Matrix {
        matrix(from.rows, self.width(), |row, column| match column.checked_sub(padded(self.0)) {
            Some(second) => entry(from, row, self.0 + second),
            None if column < self.0 => entry(from, row, column),
            None => 0.0,
        })
    }

    /// The same for a layer.
    pub fn pad_inputs(self, layer: &Linear) -> Linear {
        Linear { weight: self.pad_columns(&layer.weight), bias: layer.bias.clone() }
    }

    /// Moves the outputs of a layer that makes this vector.
    pub fn pad_outputs(self, layer: &Linear) -> Linear {
        let bias = Matrix { rows: 1, columns: layer.bias.len(), data: layer.bias.clone() };
        Linear { weight: transpose(&self.pad_columns(&transpose(&layer.weight))), bias: self.pad_columns(&bias).data }
    }
}

/// A matrix with a row for each gate in the device's order, `[direction][padded unit][i, f, g, o]`, from
/// `entry(direction, gate, column)`, which counts gates in the model's order, `[i, f, g, o][unit]`.
pub fn by_gate(hidden: usize, columns: usize, entry: impl Fn(usize, usize, usize) -> f32) -> Matrix {
    let units = padded(hidden);
    let source = |row: usize| (row / 4 / units, row / 4 % units, row % 4);
    let sources: Vec<_> = (0..8 * units).map(source).collect();
    matrix(8 * units, columns, |row, column| match sources[row] {
        (direction, unit, gate) if unit < hidden => entry(direction, gate * hidden + unit, column),
        _ => 0.0,
    })
}

/// Both directions' input layers as one, and both recurrent matrices as one, with the gates in the device's order.
pub fn bilstm(layer: &BiLstm, inputs: Joined) -> (Linear, Matrix) {
    let hidden = layer[0].recurrent.columns;
    let weights = layer.each_ref().map(|lstm| inputs.pad_columns(&lstm.input.weight));
    let input = Linear {
        weight: by_gate(hidden, inputs.width(), |direction, gate, column| entry(&weights[direction], gate, column)),
        bias: by_gate(hidden, 1, |direction, gate, _| layer[direction].input.bias[gate]).data,
    };
    (input, by_gate(hidden, padded(hidden), |direction, gate, unit| entry(&layer[direction].recurrent, gate, unit)))
}

/// A padded matrix as `[band][chunk][fragment][lane][8]`, which `kernels/panel.cuh` explains.
pub fn panels(matrix: &Matrix) -> Vec<f32> {
    assert!(matrix.rows.is_multiple_of(PANEL) && matrix.columns.is_multiple_of(PANEL));
    let offsets: [usize; PANEL * PANEL] = std::array::from_fn(|at| {
        let (fragment, lane, register, half) = (at / 256, at / 8 % 32, at / 2 % 4, at % 2);
        let output = 4 * (lane / 4) + 2 * (fragment / 2) + register % 2;
        let input = 8 * (lane % 4) + 4 * (fragment % 2) + 2 * (register / 2) + half;
        output * matrix.columns + input
    });
    let mut packed = Vec::with_capacity(matrix.data.len());
    for band in matrix.data.chunks(PANEL * matrix.columns) {
        for chunk in (0..matrix.columns).step_by(PANEL) {
            packed.extend(offsets.iter().map(|offset| band[chunk + offset]));
        }
    }
    packed
}

/// Rounds the weights of this name to f16, or refuses them if one is too large.
pub fn halves(name: &str, numbers: &[f32]) -> Result<Vec<f16>> {
    let mut halves = vec![f16::ZERO; numbers.len()];
    halves.convert_from_f32_slice(numbers);
    if halves.iter().all(|half| half.is_finite()) {
        return Ok(halves);
    }
    Err(Error::DeviceUnavailable(format!("CUDA cannot run this model: a weight of {name} is too large for f16")))
}
