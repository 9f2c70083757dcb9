//! The SegRNN: the token BiLSTM and the frames for the whole batch, then the segments of one target after another.

use std::ops::Range;
use std::sync::Arc;

use super::bilstm::{self, BiLstm, Sequences};
use super::kernels::{Arithmetic, Dense, Rows, SpanScorer, Summary, add_scaled, add_three, choose};
use super::lattice::Lattice;
use super::layers::{Ffn, Scratch, make_room};
use super::simd::Isa;
use super::stack::Stack;
use super::workspace::Workspace;
use crate::backend::{Batch, Decision, Limits, MAX_STEPS, PATH_STEPS, Path, Spans, Step};
use crate::framenet::FrameId;
use crate::network::fkg::MAX_ELEMENTS;
use crate::network::segrnn;
use crate::network::{Matrix, Vectors};

/// What the SegRNN needs only while it runs.
#[derive(Default)]
pub struct Buffers {
    /// The spans' BiLSTM keeps its input products here for the whole batch.
    span_lstm: bilstm::Buffers,
    /// For each target, `t`.
    targets: Rows,
    /// For each row of `h`, its terms for the spans that start and that end there.
    bounds: Rows,
    /// For each span of one sentence: the part that its targets share, one target's whole part, and its scores.
    shared: Rows,
    parts: Rows,
    scores: Rows,
    summaries: Vec<Summary>,
    /// The input of the next layer, and the output of the last.
    input: Rows,
    output: Rows,
    scorer: SpanScorer,
    lattice: Lattice,
}

/// The SegRNN, packed.
pub struct SegRnn {
    isa: Isa,
    stack: Stack,
    units: Rows,
    frames: Rows,
    elements: Rows,
    roles: Vec<u32>,
    frame: Ffn,
    longest_span: usize,
    spans: BiLstm,
    span: Dense,
    bounds: Dense,
    role: Ffn,
    /// `d_s`, unpadded.
    size: usize,
    pipelined: Option<Pipelined>,
}

struct Pipelined {
    features: Rows,
    steps: Rows,
    paths: BiLstm,
    path: Dense,
}

impl SegRnn {
    pub fn new(arithmetic: Arithmetic, vectors: &Arc<Vectors>, own: &segrnn::SegRnn) -> Self {
        let table = |matrix: &Matrix| Rows::padded(&matrix.data, &[matrix.columns]);
        let (hidden, size) = (own.layers[0][0].recurrent.columns, own.span.weight.rows);
        let target = [hidden, hidden, hidden, hidden, own.units.columns];
        let role = [&target[..], &[own.frames.columns, own.elements.columns]].concat();
        let pipelined = |own: &segrnn::Pipelined| Pipelined {
            features: table(&own.features),
            steps: table(&own.steps),
            paths: BiLstm::new(arithmetic, &own.paths, &[own.steps.columns]),
            path: Dense::new(arithmetic, &own.path, &[own.paths[0].recurrent.columns; 2], &[size]),
        };
        Self {
            isa: arithmetic.isa,
            stack: Stack::new(arithmetic, vectors, own.stack()),
            units: table(&own.units),
            frames: table(&own.frames),
            elements: table(&own.elements),
            roles: own.roles.clone(),
            frame: Ffn::new(arithmetic, &own.frame, &target, &[own.frames.columns]),
            longest_span: own.longest_span,
            spans: BiLstm::new(arithmetic, &own.spans, &[hidden; 2]),
            span: Dense::new(arithmetic, &own.span, &[own.spans[0].recurrent.columns; 2], &[size]),
            bounds: Dense::new(arithmetic, &own.bounds, &[hidden; 2], &[size; 2]),
            role: Ffn::new(arithmetic, &own.role, &role, &[size, size, 1]),
            size,
            pipelined: own.pipelined.as_ref().map(pipelined),
        }
    }

    /// Replaces `out` with a decision for each target.
    pub fn parse(&self, batch: &Batch, space: &mut Workspace, out: &mut Vec<Decision>) {
        let mut buffers = std::mem::take(&mut space.segrnn);
        self.stack.apply(batch, space, |states| self.spans.take_inputs(states, &mut buffers.span_lstm));
        let Workspace { rows: h, sequences, lstm, scratch, .. } = space;
        self.bounds.apply(h, &mut buffers.bounds, &mut scratch.quantised);
        self.identify_frames(batch, h, &mut buffers, scratch, out);

        let mut read = None;
        for (number, (target, decision)) in batch.targets.iter().zip(out).enumerate() {
            let roles = self.roles[decision.frame.index()]..self.roles[decision.frame.index() + 1];
            if roles.is_empty() {
                continue;
            }
            let rows = target.places.start as usize..target.places.end as usize;
            let (sentence, spans) = (target.sentence as usize, Spans::new(rows.len(), self.longest_span));
            let inputs = if self.stack.shares_first_layer() { batch.tokens.sentence(sentence) } else { rows.clone() };
            if read.replace(inputs.start) != Some(inputs.start) {
                self.read_spans(batch, sentence, inputs, &mut buffers, scratch);
            }
            add_bounds(self.isa, spans, rows.start, &mut buffers);
            if let Some(pipelined) = &self.pipelined {
                pipelined.read_paths(self.isa, batch.syntax.paths_of(number), &mut buffers, sequences, lstm, scratch);
                for (span, syntax) in batch.syntax.spans_of(sentence).iter().enumerate() {
                    add_scaled(self.isa, &mut buffers.parts[span], 1.0, &buffers.output[syntax.node as usize]);
                }
            }
            self.set_roles(number, decision.frame, roles.clone(), &mut buffers, scratch);
            self.segment(spans, roles, &mut buffers, decision);
        }
        space.segrnn = buffers;
    }

    /// Sets each target's `t`, and starts its decision with its best candidate.
    fn identify_frames(
        &self,
        batch: &Batch,
        h: &Rows,
        buffers: &mut Buffers,
        scratch: &mut Scratch,
        out: &mut Vec<Decision>,
    ) {
        let Buffers { targets, output: queries, .. } = buffers;
        targets.reshape(batch.targets.len(), self.frame.inputs());
        for (row, (target, &unit)) in batch.targets.iter().zip(&batch.units).enumerate() {
            let [first, last] = [target.first, target.last].map(|token| &h[(target.places.start + token) as usize]);
            targets.join(row, [first, last, &self.units[unit as usize]]);
        }
        self.frame.apply(targets, queries, scratch);
        out.clear();
        out.extend(batch.targets.iter().enumerate().map(|(row, target)| {
            let options =
                batch.candidates_of(target).iter().map(|c| (c.frame.0, &self.frames[c.frame.index()], c.prior));
            let (frame, probability) = choose(self.isa, &queries[row], options);
            Decision { frame: FrameId(frame), probability, ..Decision::default() }
        }));
    }

    /// Sets `shared` for a sentence, whose rows of the first layer are `inputs`.
    fn read_spans(
        &self,
        batch: &Batch,
        sentence: usize,
        inputs: Range<usize>,
        buffers: &mut Buffers,
        scratch: &mut Scratch,
    ) {
        let Buffers { span_lstm, input, shared, .. } = buffers;
        self.spans.read_spans(inputs.clone(), Spans::new(inputs.len(), self.longest_span), input, span_lstm);
        self.span.apply(input, shared, &mut scratch.quantised);
        let Some(Pipelined { features, .. }) = &self.pipelined else { return };
        for (span, syntax) in batch.syntax.spans_of(sentence).iter().enumerate() {
            for feature in syntax.features {
                add_scaled(self.isa, &mut shared[span], 1.0, &features[feature as usize]);
            }
        }
    }

    /// Gives the scorer the roles of a target's frame.
    fn set_roles(
        &self,
        target: usize,
        frame: FrameId,
        roles: Range<u32>,
        buffers: &mut Buffers,
        scratch: &mut Scratch,
    ) {
        let Buffers { targets, input, output, scorer, .. } = buffers;
        input.reshape(roles.len(), self.role.inputs());
        for (row, role) in roles.enumerate() {
            let element = &self.elements[role as usize - self.frames.count()];
            input.join(row, [&targets[target], &self.frames[frame.index()], element]);
        }
        self.role.apply(input, output, scratch);
        scorer.set(output, self.size);
    }

    /// Scores all segments, and adds those of the best segmentation to the decision.
    fn segment(&self, spans: Spans, roles: Range<u32>, buffers: &mut Buffers, decision: &mut Decision) {
        let Buffers { parts, scores, summaries, scorer, lattice, .. } = buffers;
        scorer.score(self.isa, parts, scores, summaries);
        lattice.run(spans, summaries);
        for span in lattice.best().take(MAX_STEPS) {
            let number = spans.number(span.start, span.len());
            let best = summaries[number].best;
            let role = roles.clone().zip(&scores[number]).find(|&(_, &score)| score == best);
            let marginal = lattice.marginal(&span, best);
            decision.push(Step::segment(span, role.map_or(roles.start, |(role, _)| role), marginal));
        }
    }

    /// Grows the buffers to what batches within `limits` need.
    pub fn reserve(&self, limits: Limits, space: &mut Workspace) {
        self.stack.reserve(limits, space);
        let Workspace { rows, sequences, lstm, scratch, segrnn: buffers, .. } = space;
        let Buffers { span_lstm, targets, bounds, shared, parts, scores, summaries, input, output, scorer, lattice } =
            buffers;
        let spans = Spans::new(limits.sentence_tokens, self.longest_span);
        self.bounds.reserve(limits.rows, rows, bounds, &mut scratch.quantised);
        self.frame.reserve(limits.targets, targets, output, scratch);
        self.role.reserve(MAX_ELEMENTS, input, output, scratch);
        self.spans.reserve(limits.rows.max(limits.tokens), 0, rows, span_lstm);
        self.span.reserve(spans.count(), input, shared, &mut scratch.quantised);
        parts.reshape(spans.count(), shared.width());
        scores.reshape(spans.count(), MAX_ELEMENTS);
        make_room(summaries, spans.count());
        scorer.reshape(self.size);
        lattice.reserve(spans);
        if let Some(Pipelined { paths, path, .. }) = &self.pipelined {
            let count = 2 * limits.sentence_tokens;
            sequences.reserve(count);
            paths.reserve(count * PATH_STEPS, count * PATH_STEPS, output, lstm);
            path.reserve(count, input, output, &mut scratch.quantised);
        }
    }
}

/// Sets `parts` to `shared` plus the terms of each span's first and last token. The target's rows start at `first_row`.
fn add_bounds(isa: Isa, spans: Spans, first_row: usize, buffers: &mut Buffers) {
    let Buffers { bounds, shared, parts, .. } = buffers;
    let width = shared.width();
    parts.reshape(spans.count(), width);
    for (number, span) in spans.iter().enumerate() {
        let (first, last) = (&bounds[first_row + span.start], &bounds[first_row + span.end - 1]);
        add_three(isa, &mut parts[number], [&shared[number], &first[..width], &last[width..]]);
    }
}

impl Pipelined {
    /// Sets `output` to each path's term.
    fn read_paths(
        &self,
        isa: Isa,
        paths: &[Path],
        Buffers { input, output, .. }: &mut Buffers,
        sequences: &mut Sequences,
        lstm: &mut bilstm::Buffers,
        scratch: &mut Scratch,
    ) {
        output.reshape(paths.len() * PATH_STEPS, self.steps.width());
        for (row, step) in paths.iter().flat_map(|path| path.steps).enumerate() {
            output[row].copy_from_slice(&self.steps[step as usize]);
        }
        sequences.set((0..paths.len()).map(|path| (path * PATH_STEPS, PATH_STEPS)));
        self.paths.apply(output, sequences, None, lstm);

        let size = output.width() / 2;
        input.reshape(paths.len(), 2 * size);
        for path in 0..paths.len() {
            input.join(path, [&output[(path + 1) * PATH_STEPS - 1][..size], &output[path * PATH_STEPS][size..]]);
        }
        self.path.apply(input, output, &mut scratch.quantised);
        for (row, path) in paths.iter().enumerate() {
            add_scaled(isa, &mut output[row], 1.0, &self.features[path.feature as usize]);
        }
    }
}
