//! A BiLSTM layer over many sequences at once.
//!
//! The input's part of the gates is one large product for all tokens. Then the sequences step together, longest
//! first, so that each step is one product of the recurrent weights with the states of all that have not ended.

use std::cmp::Reverse;
use std::ops::Range;

use super::kernels::{Arithmetic, Dense, Order, Quantised, Rows, lstm_cell, padded};
use super::layers::make_room;
use crate::backend::{Spans, Tokens};
use crate::network;

/// The most sequences that step together: few enough that their gates stay in cache beside the weights.
const GROUP: usize = 24;

/// Where a sequence lies. The targets of one sentence may read the same inputs, but each has its own outputs.
#[derive(Debug, Clone, Copy, Default)]
struct Sequence {
    input: usize,
    output: usize,
    length: usize,
}

/// The sequences that a layer runs over, longest first.
#[derive(Debug, Default)]
pub struct Sequences {
    sorted: Vec<Sequence>,
    rows: usize,
}

impl Sequences {
    /// Takes each sequence's first input row and its length. Their outputs will be end to end, in this order.
    pub fn set(&mut self, sequences: impl Iterator<Item = (usize, usize)>) {
        self.sorted.clear();
        self.rows = 0;
        for (input, length) in sequences {
            self.sorted.push(Sequence { input, output: self.rows, length });
            self.rows += length;
        }
        self.sorted.sort_unstable_by_key(|sequence| (Reverse(sequence.length), sequence.output));
    }

    /// One sequence for each sentence.
    pub fn set_sentences(&mut self, tokens: &Tokens) {
        self.set(
            (0..tokens.sentences()).map(|sentence| tokens.sentence(sentence)).map(|rows| (rows.start, rows.len())),
        );
    }

    /// Makes the next layer read what the last one wrote.
    pub fn read_outputs(&mut self) {
        self.sorted.iter_mut().for_each(|sequence| sequence.input = sequence.output);
    }

    /// Makes room for so many sequences.
    pub fn reserve(&mut self, count: usize) {
        make_room(&mut self.sorted, count);
    }
}

/// A row of `table` for each output row, which is added to its gates.
#[derive(Clone, Copy)]
pub struct Shifts<'a> {
    /// Both directions' gates in each row.
    pub table: &'a Rows,
    /// For each output row, its row of the table.
    pub rows: &'a [u8],
}

/// What a layer needs only while it runs.
#[derive(Default)]
pub struct Buffers {
    products: Rows,
    gates: Rows,
    cells: Rows,
    states: Rows,
    quantised: Quantised,
}

/// One layer, packed.
pub struct BiLstm {
    arithmetic: Arithmetic,
    /// Both directions' input weights.
    input: Dense,
    recurrent: [Dense; 2],
    /// Stands for a term that the gates do not have.
    zeros: Rows,
}

impl BiLstm {
    /// Packs a layer whose input is joined from parts of these sizes.
    pub fn new(arithmetic: Arithmetic, layer: &network::BiLstm, inputs: &[usize]) -> Self {
        let hidden = layer[0].recurrent.columns;
        let weights = layer.iter().flat_map(|lstm| lstm.input.weight.data.chunks_exact(lstm.input.weight.columns));
        let bias = layer.each_ref().map(|lstm| &lstm.input.bias[..]).concat();
        let recurrent = |lstm: &network::Lstm| {
            Dense::from_rows(arithmetic, lstm.recurrent.data.chunks_exact(hidden), &[hidden], &[hidden; 4])
        };
        Self {
            arithmetic,
            input: Dense::from_rows(arithmetic, weights, inputs, &[hidden; 8]).with_bias(&bias, &[hidden; 8]),
            recurrent: layer.each_ref().map(recurrent),
            zeros: Rows::zeros(1, 4 * padded(hidden)),
        }
    }

    /// Packs a stack of layers, the first of whose input is joined from parts of these sizes.
    pub fn stack(arithmetic: Arithmetic, layers: &[network::BiLstm], inputs: &[usize]) -> Vec<Self> {
        let pack = |(depth, layer): (usize, _)| match depth.checked_sub(1) {
            None => Self::new(arithmetic, layer, inputs),
            Some(below) => Self::new(arithmetic, layer, &[layers[below][0].hidden(); 2]),
        };
        layers.iter().enumerate().map(pack).collect()
    }

    /// Replaces the inputs in `rows` with the outputs.
    pub fn apply(&self, rows: &mut Rows, sequences: &Sequences, shifts: Option<Shifts>, buffers: &mut Buffers) {
        self.input.apply(rows, &mut buffers.products, &mut buffers.quantised);
        rows.reshape(sequences.rows, 2 * self.recurrent[0].inputs());
        let count = sequences.sorted.len();
        for direction in 0..2 {
            for group in sequences.sorted.chunks(count.div_ceil(count.div_ceil(GROUP))) {
                self.recur(direction, group, |sequence, token| sequence.output + token, shifts, rows, buffers);
            }
        }
    }

    /// Takes the inputs of the next calls of [`read_spans`](Self::read_spans).
    pub fn take_inputs(&self, inputs: &Rows, buffers: &mut Buffers) {
        self.input.apply(inputs, &mut buffers.products, &mut buffers.quantised);
    }

    /// Replaces `out` with a row for each span of the inputs `tokens`: each direction's state once it has read it.
    ///
    /// One forward run from a token passes through all spans that start there, and one backward run through all that
    /// end there. So a span costs one step in each direction.
    pub fn read_spans(&self, tokens: Range<usize>, spans: Spans, out: &mut Rows, buffers: &mut Buffers) {
        out.reshape(spans.count(), 2 * self.recurrent[0].inputs());
        let mut group = [Sequence::default(); GROUP];
        let size = tokens.len().div_ceil(tokens.len().div_ceil(GROUP));
        for direction in 0..2 {
            for first in (0..tokens.len()).step_by(size) {
                let group = &mut group[..size.min(tokens.len() - first)];
                // Runs are counted from the edge that they move away from, which puts the longest first.
                for (sequence, run) in group.iter_mut().zip(first..) {
                    let length = spans.longest.min(tokens.len() - run);
                    let start = if direction == 0 { run } else { tokens.len() - run - length };
                    *sequence = Sequence { input: tokens.start + start, output: start, length };
                }
                let span = |run: &Sequence, token: usize| match direction {
                    0 => spans.number(run.output, token + 1),
                    _ => spans.number(run.output + token, run.length - token),
                };
                self.recur(direction, group, span, None, out, buffers);
            }
        }
    }

    /// Runs one direction. `row_of` says where the state of a sequence at one of its tokens goes.
    fn recur(
        &self,
        direction: usize,
        group: &[Sequence],
        row_of: impl Fn(&Sequence, usize) -> usize,
        shifts: Option<Shifts>,
        out: &mut Rows,
        buffers: &mut Buffers,
    ) {
        let Buffers { products, gates, cells, states, quantised } = buffers;
        let recurrent = &self.recurrent[direction];
        let (size, zeros) = (recurrent.inputs(), &self.zeros[0]);
        let own_gates = direction * 4 * size..(direction + 1) * 4 * size;
        cells.reshape(group.len(), size);
        cells.all_mut().fill(0.0);
        for step in 0..group[0].length {
            let live = &group[..group.partition_point(|sequence| sequence.length > step)];
            states.reshape(live.len(), size);
            if step > 0 {
                let order = if step % 2 == 0 { Order::Backwards } else { Order::Forwards };
                recurrent.apply_in(order, states, gates, quantised);
            }
            for (slot, sequence) in live.iter().enumerate() {
                let token = if direction == 0 { step } else { sequence.length - 1 - step };
                let row = row_of(sequence, token);
                let terms = [
                    &products[sequence.input + token][own_gates.clone()],
                    shifts.map_or(zeros, |shifts| &shifts.table[shifts.rows[row].into()][own_gates.clone()]),
                    if step > 0 { &gates[slot] } else { zeros },
                ];
                lstm_cell(self.arithmetic, terms, &mut cells[slot], &mut states[slot]);
                out[row][direction * size..][..size].copy_from_slice(&states[slot]);
            }
        }
    }

    /// Grows the buffers to what so many input and output rows need.
    pub fn reserve(&self, inputs: usize, outputs: usize, rows: &mut Rows, buffers: &mut Buffers) {
        let recurrent = &self.recurrent[0];
        self.input.reserve(inputs, rows, &mut buffers.products, &mut buffers.quantised);
        recurrent.reserve(GROUP, &mut buffers.states, &mut buffers.gates, &mut buffers.quantised);
        buffers.cells.reshape(GROUP, recurrent.inputs());
        rows.reshape(outputs, 2 * recurrent.inputs());
    }
}
