//! Whole networks with random parameters.

use std::sync::Arc;

use super::{Random, SegRnnSizes, Sizes};
use crate::backend::reference::{self, Greedy};
use crate::backend::{Batch, Spans};
use crate::framenet::FrameId;
use crate::network::csr::Csr;
use crate::network::fkg::{Fkg, MAX_ELEMENTS};
use crate::network::segrnn::{Pipelined, SegRnn};
use crate::network::{Architecture, Kid, Network, PLACES, Tagger, Vectors};

/// A network of the given sizes.
pub fn network(sizes: &Sizes, seed: u64) -> Network {
    let random = &mut Random(seed);
    let &Sizes { words, vector, layers, tagger_features, tagger_hidden, tags, features, node, ffn, .. } = sizes;
    let data = random.numbers(words * vector, 127.0).into_iter().map(|number| number as i8).collect();
    let scales = random.numbers(words, 0.005).into_iter().map(|number| 0.01 + number).collect();
    let tagger = Tagger {
        features: random.table(words, tagger_features, 0.7).into(),
        layers: random.bilstms(layers, tagger_hidden, vector + tagger_features),
        hidden: random.linear(ffn, 2 * tagger_hidden),
        tag: random.linear(tags, ffn),
        query: random.linear(tagger_features, ffn),
        key: random.linear(tagger_features, ffn),
        distance: random.numbers(17, 0.5),
    };
    let vectors = Arc::new(Vectors { size: vector, data, scales });
    if let Some(own) = sizes.segrnn {
        return Network { vectors, tagger, architecture: Architecture::SegRnn(Box::new(segrnn(sizes, own, random))) };
    }
    let hidden: Vec<_> = (0..layers).map(|depth| sizes.hidden_at(depth)).collect();
    let d_h = 2 * hidden[layers - 1];
    let mut kid = Kid {
        features: random.table(words, features, 0.7).into(),
        layers: random.bilstms_of(&hidden, vector + features),
        target_layer: sizes.target_layer,
        places: random.table(PLACES, 8 * hidden[sizes.target_layer], 1.0),
        gcn: random.linear(d_h, d_h),
        span: random.ffn(node, ffn, 2 * d_h),
        frame: random.ffn(node, ffn, node),
        fsg: random.linear(node, 2 * node),
        start: random.ffn(d_h, ffn, node),
        end: random.ffn(d_h, ffn, node + d_h),
        role: random.ffn(node, ffn, 2 * node),
        nodes: random.table(2 * sizes.frames + 1, node, 0.7).into(),
        rgcn_self: random.weight(node, node),
        rgcn: std::array::from_fn(|_| random.weight(node, node)),
        fkg: fkg(sizes.frames, random),
        bert: sizes.bert.map(|(shape, layers)| random.bert(shape, layers)),
        context: Vec::new(),
    };
    if let Some((shape, _)) = sizes.bert {
        let inputs = kid.layers[..=kid.target_layer].iter().map(|[forward, _]| forward.input.weight.columns);
        kid.context = inputs.map(|inputs| random.linear(inputs, shape.width)).collect();
    }
    Network { vectors, tagger, architecture: Architecture::Kid(Box::new(kid)) }
}

/// Its roles differ much, so that most targets have some segments that score above 0, and many below.
fn segrnn(sizes: &Sizes, own: SegRnnSizes, random: &mut Random) -> SegRnn {
    let &Sizes { words, vector, layers, features, hidden, target_layer, node, ffn, frames, .. } = sizes;
    let SegRnnSizes { unit, element, longest_span, span, scorer, path } = own;
    let (roles, target) = (fkg(frames, random).elements, 4 * hidden + unit);
    let mut role = random.ffn(2 * scorer + 1, ffn, target + node + element);
    role.output.bias[2 * scorer] = -0.5;
    let mut bilstm = |hidden, inputs| random.bilstms(1, hidden, inputs).remove(0);
    let (spans, paths) = (bilstm(span, 2 * hidden), path.map(|(step, size)| bilstm(size, step)));
    SegRnn {
        features: random.table(words, features, 0.7).into(),
        layers: random.bilstms(layers, hidden, vector + features),
        places: random.table(PLACES, 8 * hidden, 1.0),
        units: random.table(words, unit, 0.7),
        frames: random.table(frames, node, 0.7),
        elements: random.table(roles[frames] as usize - frames, element, 3.0),
        frame: random.ffn(node, ffn, target),
        span: random.linear(scorer, 2 * span),
        bounds: random.linear(2 * scorer, 2 * hidden),
        pipelined: path.zip(paths).map(|((step, size), paths)| Pipelined {
            features: random.table(words, scorer, 0.3),
            steps: random.table(words, step, 1.0),
            path: random.linear(scorer, 2 * size),
            paths,
        }),
        target_layer,
        roles,
        longest_span,
        spans,
        role,
    }
}

/// Whether a random SegRNN finds any segment depends on its seed. This makes its scores steeper, and then shifts them
/// so that at least half of the batch's targets have one that is well above 0. Other networks stay as they are.
pub fn ensure_segments(network: &mut Network, batch: &Batch) {
    const STEEPNESS: f32 = 3.0;
    const WELL_ABOVE: f64 = 2.0;
    let Architecture::SegRnn(segrnn) = &mut network.architecture else { return };
    let (d_s, weight) = (segrnn.span.weight.rows, &mut segrnn.role.output.weight);
    weight.data[d_s * weight.columns..2 * d_s * weight.columns].iter_mut().for_each(|weight| *weight *= STEEPNESS);

    let best_score = |number: usize| {
        let (frame, lattice) = reference::segrnn::score(segrnn, &network.vectors, batch, number, &mut Greedy);
        let spans = Spans::new(batch.targets[number].places.len(), segrnn.longest_span);
        let roles = segrnn.roles_of(FrameId(frame.label));
        let segments = roles.flat_map(|role| spans.iter().map(move |span| (span, role)));
        segments.filter_map(|(span, role)| Some(lattice.find(span.start, span.end, role)?.score)).reduce(f64::max)
    };
    let mut scores: Vec<_> = (0..batch.targets.len()).filter_map(best_score).collect();
    scores.sort_by(f64::total_cmp);
    if let Some(median) = scores.get(scores.len() / 2) {
        segrnn.role.output.bias[2 * d_s] += (WELL_ABOVE - median) as f32;
    }
}

/// A graph about as dense as FrameNet's. Frame 0 has the most elements allowed, and frame 1 has none.
fn fkg(frames: usize, random: &mut Random) -> Fkg {
    let mut inputs: Vec<u32> = (0..frames as u32).collect();
    let mut elements = vec![frames as u32];
    let mut edges: [Vec<(u32, u32)>; 4] = Default::default();
    let mut link =
        |relation: usize, a: usize, b: usize| edges[relation].extend([(a as u32, b as u32), (b as u32, a as u32)]);
    for frame in 0..frames {
        link(1, frame, random.below(frames));
        let count = [MAX_ELEMENTS, 0].get(frame).copied().unwrap_or_else(|| 1 + random.below(17));
        for earlier in 0..count {
            let element = inputs.len();
            inputs.push((frames + random.below(frames)) as u32);
            link(0, frame, element);
            link(2, element, frames + random.below(inputs.len() - frames));
            link(3, element, element - random.below(earlier + 1));
        }
        elements.push(inputs.len() as u32);
    }
    inputs.push(2 * frames as u32);
    Fkg { relations: edges.map(|edges| Csr::from_edges(inputs.len(), edges)), inputs, elements }
}
