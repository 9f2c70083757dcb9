//! A linear layer, packed once into the panels that the matrix product reads.

use bytemuck::{cast, cast_slice_mut};

use super::activation::relu;
use super::{Quantised, Rows, gemm, pad, padded, quantise, spread};
use crate::backend::cpu::simd::{Isa, Simd, ZERO, vectorised};
use crate::network::Linear;

/// What weights are packed for.
#[derive(Debug, Clone, Copy)]
pub struct Format {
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
    /// In int8, the step of each output's weights.
    steps: Option<Rows>,
    /// Whether the weights were spread before they were quantised, so that the inputs must be too.
    spread: bool,
    relu: bool,
}

impl Dense {
    /// Packs a layer whose input and output are joined from parts of these sizes, each of which gets its own padding.
    pub fn new(format: Format, layer: &Linear, inputs: &[usize], outputs: &[usize]) -> Self {
        Self::from_rows(format, layer.weight.data.chunks_exact(layer.weight.columns), inputs, outputs)
            .with_bias(&layer.bias, outputs)
    }

    /// Packs a layer with no bias, given each output's weights.
    pub fn from_rows<'a>(
        format: Format,
        weights: impl Iterator<Item = &'a [f32]>,
        inputs: &[usize],
        outputs: &[usize],
    ) -> Self {
        Self::pack(format, false, weights, inputs, outputs)
    }

    /// Packs `layers` as one, for inputs with outliers. In int8 both those and the weights are spread.
    pub fn spread(format: Format, layers: &[&Linear], inputs: &[usize], outputs: &[usize]) -> Self {
        let weights = layers.iter().flat_map(|layer| layer.weight.data.chunks_exact(layer.weight.columns));
        let bias: Vec<_> = layers.iter().flat_map(|layer| &layer.bias).copied().collect();
        Self::pack(format, format.int8, weights, inputs, outputs).with_bias(&bias, outputs)
    }

    fn pack<'a>(
        Format { isa, int8 }: Format,
        spread: bool,
        weights: impl Iterator<Item = &'a [f32]>,
        input_parts: &[usize],
        output_parts: &[usize],
    ) -> Self {
        let [inputs, outputs] = [input_parts, output_parts].map(|parts| parts.iter().copied().map(padded).sum());
        let columns = 2 * isa.lanes();
        let depth = if int8 { inputs / 4 + usize::div_ceil(inputs, quantise::block(inputs)) } else { inputs };
        let mut panels = Rows::zeros(outputs / columns, depth * columns);
        let mut steps = int8.then(|| Rows::zeros(1, outputs));
        let (mut row, mut bytes) = (Rows::zeros(1, inputs), vec![0; inputs]);
        let growth = if spread { spread::ways(inputs) as f32 } else { 1.0 };
        for (output, weights) in positions(output_parts).zip(weights) {
            row[0].fill(0.0);
            pad(weights, input_parts, &mut row[0]);
            let column = &mut panels[output / columns][output % columns..];
            if let Some(steps) = &mut steps {
                if spread {
                    spread::spread(isa, &mut row[0]);
                }
                steps[0][output] = quantise::weights(isa, &row[0], &mut bytes) / growth;
                pack_bytes(isa, &bytes, cast_slice_mut(column), columns);
            } else {
                column.chunks_mut(columns).zip(&row[0]).for_each(|(slot, &weight)| slot[0] = weight);
            }
        }
        Self { isa, inputs, panels, bias: Rows::zeros(1, outputs), steps, spread, relu: false }
    }

    /// Adds a bias, which is joined from `parts` of these sizes.
    #[must_use]
    pub fn with_bias(self, bias: &[f32], parts: &[usize]) -> Self {
        Self { bias: Rows::padded(bias, parts), ..self }
    }

    /// Adds a ReLU.
    #[must_use]
    pub fn with_relu(self) -> Self {
        Self { relu: true, ..self }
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
        assert_eq!(inputs.width(), self.inputs);
        outputs.reshape(inputs.count(), self.outputs());
        let (panels, bias) = (&self.panels, &self.bias[0]);
        if let Some(steps) = &self.steps {
            if self.spread {
                scratch.set_spread(self.isa, inputs);
            } else {
                scratch.set(self.isa, inputs);
            }
            let product = gemm::int8::Operands { panels, steps: &steps[0], bias, inputs: scratch };
            vectorised!(self.isa, |simd| gemm::multiply(simd, &product, outputs));
        } else {
            let product = gemm::float::Operands { panels, bias, inputs };
            vectorised!(self.isa, |simd| gemm::multiply(simd, &product, outputs));
        }
        if self.relu {
            relu(self.isa, outputs.all_mut());
        }
    }

    /// Grows the buffers to what [`apply`](Self::apply) needs for so many rows.
    pub fn reserve(&self, rows: usize, inputs: &mut Rows, outputs: &mut Rows, scratch: &mut Quantised) {
        inputs.reshape(rows, self.inputs);
        outputs.reshape(rows, self.outputs());
        if self.steps.is_some() {
            scratch.reshape(rows, self.inputs);
        }
    }
}

/// Where each number of a vector that is joined from `parts` lies, once each part is padded.
fn positions(parts: &[usize]) -> impl Iterator<Item = usize> {
    let starts = parts.iter().scan(0, |next, &size| Some(std::mem::replace(next, *next + padded(size))));
    starts.zip(parts).flat_map(|(start, size)| start..start + size)
}

/// Writes one output's quantised weights to every `stride`th slot of `column`.
fn pack_bytes(isa: Isa, bytes: &[u8], column: &mut [i32], stride: usize) {
    let mut slot = 0;
    for block in bytes.chunks(quantise::block(bytes.len())) {
        let (head, mut sums) = (slot, [0; 2]);
        for &quad in block.as_chunks::<4>().0 {
            let weights = cast::<_, i32>(quad) ^ cast::<_, i32>([ZERO; 4]);
            let [a, b, c, d] = cast::<_, [i8; 4]>(weights).map(i32::from);
            sums = [sums[0] + a + b, sums[1] + c + d];
            slot += stride;
            column[slot] = weights;
        }
        column[head] = vectorised!(isa, |simd| simd.sums_from(sums.map(|sum| -sum * i32::from(ZERO))));
        slot += stride;
    }
}
