//! The segmental RNN of Swayamdipta et al. (2017), with each span read on its own.

use std::ops::Range;

use super::lattice::{Lattice, Segment};
use super::layers::{Vector, add, bilstm, dot, encode, ffn, join, linear, relu};
use super::{Choice, Chooser, Greedy};
use crate::backend::{Batch, Decision, MAX_STEPS, Path, Spans, Step};
use crate::framenet::FrameId;
use crate::network::segrnn::{Pipelined, SegRnn};
use crate::network::{BiLstm, Vectors};

/// Finds the frame of the batch's target `number`, and the best segmentation under that frame.
pub fn parse(segrnn: &SegRnn, vectors: &Vectors, batch: &Batch, number: usize) -> Decision {
    let (frame, lattice) = score(segrnn, vectors, batch, number, &mut Greedy);
    let mut decision = Decision { frame: FrameId(frame.label), probability: frame.probability, ..Decision::default() };
    for segment in lattice.best().take(MAX_STEPS) {
        decision.push(Step::segment(segment.start..segment.end, segment.role, lattice.marginal(&segment) as f32));
    }
    decision
}

/// Asks the chooser for the target's frame, and scores each of that frame's roles on each span.
pub fn score(
    segrnn: &SegRnn,
    vectors: &Vectors,
    batch: &Batch,
    number: usize,
    chooser: &mut impl Chooser,
) -> (Choice, Lattice) {
    let target = &batch.targets[number];
    let layers = encode(segrnn.stack(), vectors, batch, &[], target);
    let h = &layers[layers.len() - 1];
    let unit = segrnn.units.row(batch.units[number] as usize);
    let t = [&h[target.first as usize], &h[target.last as usize], unit].concat();

    let query = ffn(&segrnn.frame, &t);
    let candidates = batch.candidates_of(target).iter();
    let frame = chooser
        .choose_by_score(candidates.map(|c| (c.frame.0, dot(segrnn.frames.row(c.frame.index()), &query) + c.prior)));

    let role =
        |role| (role, ffn(&segrnn.role, &[&t, segrnn.frames.row(frame.label as usize), segrnn.element(role)].concat()));
    let roles: Vec<_> = segrnn.roles_of(FrameId(frame.label)).map(role).collect();
    let mut segments = Vec::new();
    for (span_number, span) in Spans::new(h.len(), segrnn.longest_span).iter().enumerate() {
        let mut part = span_part(segrnn, &layers[0], h, span.clone());
        if let Some(pipelined) = &segrnn.pipelined {
            let own = batch.syntax.spans_of(target.sentence as usize)[span_number];
            part = add(part, &syntax_part(pipelined, own.features, &batch.syntax.paths_of(number)[own.node as usize]));
        }
        for (role, outputs) in &roles {
            let (shift, weights, bias) =
                (&outputs[..part.len()], &outputs[part.len()..][..part.len()], outputs[2 * part.len()]);
            let score = dot(weights, &relu(add(part.clone(), shift))) + bias;
            segments.push(Segment { start: span.start, end: span.end, role: *role, score: score.into() });
        }
    }
    (frame, Lattice::new(h.len(), segments))
}

/// What a span adds to the scorer's hidden layer: its own BiLSTM's reading, and `h` at its first and its last token.
fn span_part(segrnn: &SegRnn, first_layer: &[Vector], h: &[Vector], span: Range<usize>) -> Vector {
    let part = linear(&segrnn.span, &read(&segrnn.spans, &first_layer[span.clone()]));
    let (first, last) = (linear(&segrnn.bounds, &h[span.start]), linear(&segrnn.bounds, &h[span.end - 1]));
    let size = part.len();
    add(add(part, &first[..size]), &last[size..])
}

/// What its pipelined features add: three rows, and the reading of the path to it from the target.
fn syntax_part(pipelined: &Pipelined, [a, b]: [u32; 2], path: &Path) -> Vector {
    let steps = path.steps.map(|step| pipelined.steps.row(step as usize).to_vec());
    let part = linear(&pipelined.path, &read(&pipelined.paths, &steps));
    [a, b, path.feature].iter().fold(part, |part, &row| add(part, pipelined.features.row(row as usize)))
}

/// The state of each direction once it has read all of `inputs`.
fn read(layer: &BiLstm, inputs: &[Vector]) -> Vector {
    let (states, size) = (bilstm(layer, inputs, None), layer[0].recurrent.columns);
    join(&states[states.len() - 1][..size], &states[0][size..])
}
