//! A linear layer, packed once into the panels that the matrix product reads.

use bytemuck::{cast, cast_slice_mut};

use super::{Order, Quantised, Rows, gemm, hadamard, pad, padded, quantise};
use crate::backend::cpu::simd::{Isa, Packing, Sums, vectorised};
use crate::network::Linear;

/// The instructions and the precision that weights are packed for.
#[derive(Debug, Clone, Copy)]
pub struct Arithmetic {
    /// The instruction set.
    pub isa: Isa,
    /// Whether products are in int8, and not in f32.
    pub int8: bool,
}

/// `weight · x + bias`, perhaps with a ReLU.
#[derive(Debug, Clone)]
pub struct Dense {
    isa: Isa,
    inputs: usize,
    /// A row for each panel. In int8, each number's bits are four weights, or a lane of starting sums.
    panels: Rows,
    bias: Rows,
    /// In int8, the scale of each output's weights.
    scales: Option<Rows>,
    /// Whether the weights had a Hadamard rotation before they were quantised, so that the inputs need it too.
    rotated: bool,
    /// The least that an output can be: 0 with a ReLU.
    floor: f32,
}

impl Dense {
    /// Packs a layer whose input and output are joined from parts of these sizes, each of which gets its own padding.
    pub fn new(arithmetic: Arithmetic, layer: &Linear, inputs: &[usize], outputs: &[usize]) -> Self {
        Self::from_rows(arithmetic, layer.weight.data.chunks_exact(layer.weight.columns), inputs, outputs)
            .with_bias(&layer.bias, outputs)
    }

    /// Packs a layer with no bias, given each output's weights.
    pub fn from_rows<'a>(
        arithmetic: Arithmetic,
        weights: impl Iterator<Item = &'a [f32]>,
        inputs: &[usize],
        outputs: &[usize],
    ) -> Self {
        Self::pack(arithmetic, false, weights, inputs, outputs)
    }

    /// Packs `layers` as one, for inputs with outliers. In int8 both those and the weights get a Hadamard rotation.
    pub fn rotated(arithmetic: Arithmetic, layers: &[&Linear], inputs: &[usize], outputs: &[usize]) -> Self {
        let weights = layers.iter().flat_map(|layer| layer.weight.data.chunks_exact(layer.weight.columns));
        let bias: Vec<_> = layers.iter().flat_map(|layer| &layer.bias).copied().collect();
        Self::pack(arithmetic, arithmetic.int8, weights, inputs, outputs).with_bias(&bias, outputs)
    }

    fn pack<'a>(
        Arithmetic { isa, int8 }: Arithmetic,
        rotated: bool,
        weights: impl Iterator<Item = &'a [f32]>,
        input_parts: &[usize],
        output_parts: &[usize],
    ) -> Self {
        let [inputs, outputs] = [input_parts, output_parts].map(|parts| parts.iter().copied().map(padded).sum());
        let columns = 2 * isa.lanes();
        let blocks = usize::div_ceil(inputs, quantise::block(isa.packing().sums, inputs));
        let depth = if int8 { inputs / 4 + blocks } else { inputs };
        let mut panels = Rows::zeros(outputs / columns, depth * columns);
        let mut scales = int8.then(|| Rows::zeros(1, outputs));
        let (mut row, mut quads) = (Rows::zeros(1, inputs), vec![0; inputs / 4]);
        let growth = if rotated { hadamard::order(inputs) as f32 } else { 1.0 };
        for (output, weights) in positions(output_parts).zip(weights) {
            row[0].fill(0.0);
            pad(weights, input_parts, &mut row[0]);
            let column = &mut panels[output / columns][output % columns..];
            if let Some(scales) = &mut scales {
                if rotated {
                    hadamard::rotate(isa, &mut row[0]);
                }
                scales[0][output] = quantise::weights(isa, &row[0], cast_slice_mut(&mut quads)) / growth;
                pack_quads(isa, &quads, cast_slice_mut(column), columns);
            } else {
                column.chunks_mut(columns).zip(&row[0]).for_each(|(slot, &weight)| slot[0] = weight);
            }
        }
        Self { isa, inputs, panels, bias: Rows::zeros(1, outputs), scales, rotated, floor: f32::NEG_INFINITY }
    }

    /// Adds a bias, which is joined from `parts` of these sizes.
    #[must_use]
    pub fn with_bias(self, bias: &[f32], parts: &[usize]) -> Self {
        Self { bias: Rows::padded(bias, parts), ..self }
    }

    /// Adds a ReLU.
    #[must_use]
    pub fn with_relu(self) -> Self {
        Self { floor: 0.0, ..self }
    }

    /// The padded size of an input.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The padded size of an output.
    pub fn outputs(&self) -> usize {
        self.bias.width()
    }

    /// Replaces `outputs` with a row for each row of `inputs`.
    pub fn apply(&self, inputs: &Rows, outputs: &mut Rows, scratch: &mut Quantised) {
        self.apply_in(Order::Forwards, inputs, outputs, scratch);
    }

    /// The same, reading the weights in a given order.
    pub fn apply_in(&self, order: Order, inputs: &Rows, outputs: &mut Rows, scratch: &mut Quantised) {
        assert_eq!(inputs.width(), self.inputs);
        outputs.reshape(inputs.count(), self.outputs());
        let (isa, panels, bias, floor) = (self.isa, &self.panels, &self.bias[0], self.floor);
        let Some(scales) = &self.scales else {
            return gemm::float::Product { isa, panels, bias, floor, inputs }.multiply(order, outputs);
        };
        if self.rotated {
            scratch.set_rotated(isa, inputs);
        } else {
            scratch.set(isa, inputs);
        }
        gemm::int8::Product { isa, panels, scales: &scales[0], bias, floor, inputs: scratch }.multiply(order, outputs);
    }

    /// Grows the buffers to what [`apply`](Self::apply) needs for so many rows.
    pub fn reserve(&self, rows: usize, inputs: &mut Rows, outputs: &mut Rows, scratch: &mut Quantised) {
        inputs.reshape(rows, self.inputs);
        outputs.reshape(rows, self.outputs());
        if self.scales.is_some() {
            scratch.reshape(rows, self.inputs);
        }
    }
}

/// Where each number of a vector that is joined from `parts` lies, once each part is padded.
fn positions(parts: &[usize]) -> impl Iterator<Item = usize> {
    let starts = parts.iter().scan(0, |next, &size| Some(std::mem::replace(next, *next + padded(size))));
    starts.zip(parts).flat_map(|(start, size)| start..start + size)
}

/// Writes one output's quantised weights, which come four by four, to every `stride`th slot of `column`.
fn pack_quads(isa: Isa, quads: &[i32], column: &mut [i32], stride: usize) {
    let Packing { sums, zero, .. } = isa.packing();
    let mut slot = 0;
    for block in quads.chunks(quantise::block(sums, 4 * quads.len()) / 4) {
        let halves = vectorised!(isa, |_simd| {
            let (mut first, mut last) = (0, 0);
            for &quad in block {
                let byte = |number: u32| i32::from_le(quad) << (24 - 8 * number) >> 24;
                (first, last) = (first + byte(0) + byte(1), last + byte(2) + byte(3));
            }
            [first, last]
        });
        let [first, last] = halves.map(|sum| -sum * i32::from(zero));
        column[slot] = if sums == Sums::Bits16 { cast([first as i16, last as i16]) } else { first + last };
        for &quad in block {
            slot += stride;
            column[slot] = quad;
        }
        slot += stride;
    }
}
