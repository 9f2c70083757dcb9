//! The SegRNN on the device: its layers are regrouped by what they depend on, as `kernels/segments.cu` describes.

use bytemuck::Zeroable;
use half::f16;

use super::driver::{Launch, Ptr, Stream};
use super::kernels::{
    self, Choice, ChooseFrameParams, Epilogue, GemmParams, Kernels, LatticeParams, LstmParams, MAX_SCORER, MAX_WIDTH,
    ScoreSpansParams, SpanScores, TargetTables,
};
use super::layers::{Buffers, Dense, Encoder, OnDevice, Widths, WordVectors, check_size, upload_panels, upload_rows};
use super::layout::{Layout, SPANS_PER_ROW, SpanSettings};
use super::pack::{self, Joined, apply, columns, matrix, pad, padded, resize, rows, stack, unbiased};
use crate::Result;
use crate::backend::PATH_STEPS;
use crate::network::segrnn;
use crate::network::{Linear, Matrix};

const NAME: &str = "the SegRNN";

/// The parameter structs hold all that does not depend on the batch.
pub struct SegRnn {
    settings: SpanSettings,
    encoder: Encoder,
    /// From the first layer's states to the gates of the spans' LSTMs.
    span_gates: Dense,
    span_lstm: LstmParams,
    /// From a span's states to its part.
    span: Dense,
    /// From `h` to a row of the table of tokens.
    token_parts: Dense,
    paths: Option<Paths>,
    choose_frame: ChooseFrameParams,
    score_spans: ScoreSpansParams,
}

impl SegRnn {
    pub fn upload(stream: &mut Stream, words: WordVectors, net: &segrnn::SegRnn) -> Result<Self> {
        let (span_hidden, d_s) = (net.spans[0].recurrent.columns, net.span.weight.rows);
        let widest_ffn = net.frame.hidden.weight.rows.max(net.role.hidden.weight.rows);
        check_size("the hidden size of the spans' LSTM", span_hidden, MAX_WIDTH)?;
        check_size("the hidden size of the segment scorer", d_s, MAX_SCORER)?;
        check_size("the hidden size of an FFN", widest_ffn, MAX_WIDTH)?;
        let (width, scorer) = (padded(widest_ffn), padded(d_s));

        let encoder = Encoder::of_stack(stream, NAME, words, net.stack())?;
        let (span_gates, recurrent) = pack::bilstm(&net.spans, encoder.states);
        let span_lstm = LstmParams {
            weights: upload_panels(stream, NAME, &recurrent)?,
            hidden: padded(span_hidden) as u32,
            longest_span: net.longest_span as u32,
            ..Zeroable::zeroed()
        };

        let units = upload_rows(stream, NAME, &unit_table(net, width))?;
        let tables = TargetTables { units, width: width as u32, scorer: scorer as u32, ..Zeroable::zeroed() };
        let keys = pack::fold(&net.frames, &net.frame.output);
        let choose_frame = ChooseFrameParams {
            tables,
            keys: upload_rows(stream, NAME, &resize(&keys.weight, net.frames.rows, width))?,
            biases: stream.upload(&keys.bias)?,
            ..Zeroable::zeroed()
        };

        let role_output = [0..d_s, d_s..2 * d_s, 2 * d_s..2 * d_s + 1].map(|part| rows(&net.role.output, part));
        let score_spans = ScoreSpansParams {
            roles: stream.upload(&net.roles)?,
            elements: upload_rows(stream, NAME, &element_table(net, width))?,
            role_output: Dense::upload(stream, NAME, &stack(&role_output.each_ref(), scorer, width))?.layer,
            longest_span: net.longest_span as u32,
            ..Zeroable::zeroed()
        };
        Ok(Self {
            settings: SpanSettings::of(net),
            span_gates: Dense::upload(stream, NAME, &span_gates)?,
            span: Dense::upload(stream, NAME, &Joined(span_hidden, span_hidden).pad_inputs(&net.span))?,
            token_parts: Dense::upload(stream, NAME, &token_parts(net, encoder.states, width))?,
            paths: net.pipelined.as_ref().map(|pipelined| Paths::upload(stream, pipelined)).transpose()?,
            encoder,
            span_lstm,
            choose_frame,
            score_spans,
        })
    }

    /// A row's bytes of the spans' states and parts, of the paths' states and parts, of the scores, and of the frames.
    fn own_bytes(&self) -> [usize; 6] {
        let path = self.paths.as_ref().map_or((0, 0), |paths| (paths.states_width(), self.span.outputs));
        let numbers = [SPANS_PER_ROW * self.span.inputs, SPANS_PER_ROW * self.span.outputs, path.0, path.1];
        let [a, b, c, d] = numbers.map(|count| count * size_of::<f16>());
        [a, b, c, d, self.settings.longest * size_of::<SpanScores>(), size_of::<Choice>()]
    }
}

impl OnDevice for SegRnn {
    fn widths(&self) -> Widths {
        let (wide, own_bytes) = (self.span_gates.outputs.max(self.token_parts.outputs), self.own_bytes().iter().sum());
        self.encoder.widths().max(Widths { narrow: 0, wide, own_bytes })
    }

    fn launches(&self, kernels: &Kernels, layout: &Layout, buffers: &Buffers) -> Vec<Launch> {
        let Buffers { input, narrow: [h, ..], wide, mut own, output } = *buffers;
        let [states, spans, path_states, paths, scores, frames] = self.own_bytes().map(|bytes| {
            let part = own;
            own = own.offset(layout.size * bytes);
            part.cast::<f16>()
        });

        let read = if self.settings.each_target { layout.row_count } else { layout.token_count }.on(input);
        let sequences = layout.span_sequences.on(input);
        let read_spans = [
            kernels.gemm(layout.size, self.span_gates.apply(read, h, wide)),
            kernels
                .lstm(layout.size, LstmParams { count: read, sequences, gates: wide, out: states, ..self.span_lstm }),
            kernels.gemm(layout.size * SPANS_PER_ROW, self.span.apply(layout.span_count.on(input), states, spans)),
        ];
        let mut launches = self.encoder.launches(kernels, layout, buffers, &read_spans);

        let mut pipelined = kernels::Pipelined::zeroed();
        if let Some(reader) = &self.paths {
            launches.extend(reader.launches(kernels, layout, input, path_states, paths));
            let (spans, path_features) = (layout.span_syntax.on(input), layout.path_features.on(input));
            pipelined = kernels::Pipelined { spans, features: reader.features, path_features, paths };
        }

        let (count, targets) = (layout.target_count.on(input), layout.targets.on(input));
        let segmented = layout.segmented.on(input);
        let tables = TargetTables { count, targets, segmented, tokens: wide, ..self.choose_frame.tables };
        let (candidates, frames, scores) = (layout.candidates.on(input), frames.cast(), scores.cast());
        let (room, longest_span) = (layout.sequence_room(), self.score_spans.longest_span);
        let choose_frame = ChooseFrameParams { tables, candidates, out: frames, ..self.choose_frame };
        let lattice = LatticeParams { count, targets, frames, scores, out: output.cast(), longest_span, unused: 0 };
        let score_spans = ScoreSpansParams { tables, frames, spans, pipelined, out: scores, ..self.score_spans };
        launches.extend([
            kernels.gemm(layout.size, self.token_parts.apply(layout.row_count.on(input), h, wide)),
            kernels.choose_frame.launch(room, choose_frame),
            kernels.score_spans.launch(room, score_spans),
            kernels.lattice.launch(room, lattice),
        ]);
        launches
    }
}

/// The pipelined features. A path is a sequence whose gates are all zero, and whose steps are places that shift them.
struct Paths {
    features: Ptr<f16>,
    lstm: LstmParams,
    /// From each direction's last state to the path's part.
    forward: Dense,
    backward: Dense,
}

impl Paths {
    fn upload(stream: &mut Stream, net: &segrnn::Pipelined) -> Result<Self> {
        let hidden = net.paths[0].recurrent.columns;
        check_size("the hidden size of the paths' LSTM", hidden, MAX_WIDTH)?;
        check_size("the number of kinds of step in a path", net.steps.rows, 1 << u16::BITS)?;
        let (gates, recurrent) = pack::bilstm(&net.paths, Joined(net.steps.columns, 0));
        let lstm = LstmParams {
            gates: stream.upload(&vec![f16::ZERO; PATH_STEPS * gates.bias.len()])?,
            weights: upload_panels(stream, NAME, &recurrent)?,
            shifts: upload_rows(stream, NAME, &apply(&gates, &net.steps))?,
            hidden: padded(hidden) as u32,
            ..Zeroable::zeroed()
        };
        let forward = Linear { weight: columns(&net.path.weight, 0..hidden), bias: net.path.bias.clone() };
        Ok(Self {
            features: upload_rows(
                stream,
                NAME,
                &resize(&net.features, net.features.rows, padded(net.features.columns)),
            )?,
            lstm,
            forward: Dense::upload(stream, NAME, &forward)?,
            backward: Dense::upload(stream, NAME, &unbiased(columns(&net.path.weight, hidden..2 * hidden)))?,
        })
    }

    /// How many states a path has in all.
    fn states_width(&self) -> usize {
        PATH_STEPS * 2 * self.forward.inputs
    }

    fn launches(
        &self,
        kernels: &Kernels,
        layout: &Layout,
        input: Ptr<u8>,
        states: Ptr<f16>,
        out: Ptr<f16>,
    ) -> [Launch; 3] {
        let (count, sequences) = (layout.path_count.on(input), layout.path_sequences.on(input));
        let (hidden, width) = (self.forward.inputs, self.states_width());
        let read = |dense: Dense, first: usize, epilogue| {
            let params = dense.apply(count, states.offset(first), out);
            kernels.gemm(layout.size, GemmParams { in_stride: width as u32, epilogue, ..params })
        };
        let places = layout.path_steps.on(input);
        [
            kernels.lstm(layout.size, LstmParams { count, sequences, places, out: states, ..self.lstm }),
            read(self.forward, width - 2 * hidden, Epilogue::PLAIN),
            read(self.backward, hidden, Epilogue::ADD),
        ]
    }
}

/// The layer from `h` to a row of the table of tokens.
fn token_parts(net: &segrnn::SegRnn, h: Joined, width: usize) -> Linear {
    let (d_h, d_s) = (h.0 + h.1, net.span.weight.rows);
    let ends = |layer: &Linear| [0..d_h, d_h..2 * d_h].map(|end| unbiased(columns(&layer.weight, end)));
    let [frame, role] = [&net.frame.hidden, &net.role.hidden].map(ends);
    let bounds = stack(&[&rows(&net.bounds, 0..d_s), &rows(&net.bounds, d_s..2 * d_s)], padded(d_s), d_h);
    let mut parts = pad(&stack(&[&frame[0], &frame[1], &role[0], &role[1]], width, d_h), 4 * width, d_h);
    parts.weight.rows += bounds.weight.rows;
    parts.weight.data.extend(bounds.weight.data);
    parts.bias.extend(bounds.bias);
    h.pad_inputs(&parts)
}

/// Where a unit's row begins in the target's vector `t`, which both FFNs read first.
fn unit_column(net: &segrnn::SegRnn) -> usize {
    net.frame.hidden.weight.columns - net.units.columns
}

/// Each unit's terms of both FFNs' hidden layers, with their biases.
fn unit_table(net: &segrnn::SegRnn, width: usize) -> Matrix {
    let own = unit_column(net)..unit_column(net) + net.units.columns;
    let parts = [&net.frame.hidden, &net.role.hidden]
        .map(|layer| Linear { weight: columns(&layer.weight, own.clone()), bias: layer.bias.clone() });
    apply(&pad(&stack(&parts.each_ref(), width, own.len()), 2 * width, own.len()), &net.units)
}

/// Each role's term of the role FFN's hidden layer, with its frame's.
fn element_table(net: &segrnn::SegRnn, width: usize) -> Matrix {
    let term = |table: &Matrix, first: usize| {
        let weight = columns(&net.role.hidden.weight, first..first + table.columns);
        apply(&unbiased(resize(&weight, width, table.columns)), table)
    };
    let first = unit_column(net) + net.units.columns;
    let (frames, elements) = (term(&net.frames, first), term(&net.elements, first + net.frames.columns));
    let owners: Vec<_> =
        net.roles.windows(2).enumerate().flat_map(|(f, own)| (own[0]..own[1]).map(move |_| f)).collect();
    matrix(elements.rows, width, |role, column| elements.row(role)[column] + frames.row(owners[role])[column])
}
