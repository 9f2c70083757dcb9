//! Seeded random networks and batches, for checks and benchmarks that need no trained model.

use std::sync::Arc;

use super::reference::{self, Greedy};
use super::{Batch, Candidate, FEATURES, Path, SpanSyntax, Spans, Tokens};
use crate::framenet::FrameId;
use crate::model::bert::{self, Bert, Embeddings, Layer, Norm, Weights};
use crate::model::csr::Csr;
use crate::model::fkg::{Fkg, MAX_ELEMENTS};
use crate::model::network::{BiLstm, Ffn, Kid, Linear, Lstm, Matrix, Network, PLACES, Tagger, Vectors};
use crate::model::segrnn::{Pipelined, SegRnn};

/// The shape of a synthetic network.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sizes {
    /// How many word vectors, and rows in each feature table.
    pub words: usize,
    /// The size of a word vector.
    pub vector: usize,
    /// How many BiLSTM layers each network has.
    pub layers: usize,
    /// The width of the tagger's feature table, and of its queries and keys.
    pub tagger_features: usize,
    /// The hidden size of the tagger's LSTMs.
    pub tagger_hidden: usize,
    /// How many tags.
    pub tags: usize,
    /// The width of KID's feature table.
    pub features: usize,
    /// The hidden size of KID's LSTMs: half of `d_h`.
    pub hidden: usize,
    /// The layer where the target enters.
    pub target_layer: usize,
    /// `d_n`.
    pub node: usize,
    /// The hidden size of the FFNs and of the tagger's `u`.
    pub ffn: usize,
    /// How many frames.
    pub frames: usize,
    /// The shape of KID's BERT and how many layers it has, if there is one.
    pub bert: Option<(bert::Shape, usize)>,
    /// With these, a SegRNN takes KID's place. Its frames' rows are `node` wide.
    pub segrnn: Option<SegRnnSizes>,
}

/// The sizes that only a SegRNN has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SegRnnSizes {
    /// The width of a unit's row.
    pub unit: usize,
    /// The width of an element's row.
    pub element: usize,
    /// The most tokens in a segment.
    pub longest_span: usize,
    /// The hidden size of the spans' LSTMs.
    pub span: usize,
    /// `d_s`.
    pub scorer: usize,
    /// The width of a path's step and the hidden size of its LSTMs, if it reads syntax.
    pub path: Option<(usize, usize)>,
}

impl SegRnnSizes {
    /// Small, and no multiple of any tile.
    pub const SMALL: Self = Self { unit: 9, element: 14, longest_span: 6, span: 17, scorer: 23, path: None };
}

impl Sizes {
    /// Small, and no multiple of any tile.
    pub const SMALL: Self = Self {
        words: 53,
        vector: 19,
        layers: 2,
        tagger_features: 7,
        tagger_hidden: 13,
        tags: 11,
        features: 10,
        hidden: 21,
        target_layer: 1,
        node: 27,
        ffn: 35,
        frames: 37,
        bert: None,
        segrnn: None,
    };

    /// The same with a BERT, whose few positions put all but short sentences into several windows.
    pub const SMALL_BERT: Self = Self {
        bert: Some((bert::Shape { pieces: 61, positions: 23, width: 42, heads: 3, inner: 75 }, 3)),
        ..Self::SMALL
    };

    /// A small SegRNN.
    pub const SMALL_SEGRNN: Self = Self { segrnn: Some(SegRnnSizes::SMALL), ..Self::SMALL };

    /// The same with pipelined features.
    pub const SMALL_PIPELINED: Self =
        Self { segrnn: Some(SegRnnSizes { path: Some((5, 11)), ..SegRnnSizes::SMALL }), ..Self::SMALL };

    /// The bundled model's shape, with a smaller vocabulary.
    pub const BUNDLED: Self = Self {
        words: 4096,
        vector: 192,
        layers: 2,
        tagger_features: 64,
        tagger_hidden: 128,
        tags: 50,
        features: 128,
        hidden: 192,
        target_layer: 1,
        node: 256,
        ffn: 256,
        frames: 1221,
        bert: None,
        segrnn: None,
    };

    /// The shape of KID (BERT), with smaller vocabularies.
    pub const BERT: Self = Self {
        bert: Some((bert::Shape { pieces: 4096, positions: 512, width: 768, heads: 12, inner: 3072 }, 10)),
        ..Self::BUNDLED
    };

    /// The shipped SegRNN's shape, with smaller vocabularies.
    pub const SEGRNN: Self = Self {
        features: 64,
        hidden: 64,
        node: 100,
        ffn: 128,
        segrnn: Some(SegRnnSizes { unit: 64, element: 50, longest_span: 20, span: 64, scorer: 64, path: None }),
        ..Self::BUNDLED
    };

    /// The shape of the paper's KID (GloVe).
    pub const PAPER: Self = Self { hidden: 256, target_layer: 0, ..Self::BUNDLED };
}

/// SplitMix64. It is written out here so that a seed means the same numbers in every release.
#[derive(Debug, Clone)]
pub struct Random(pub u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A number from 0 to `bound - 1`.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    /// `count` numbers between `-reach` and `reach`.
    pub fn numbers(&mut self, count: usize, reach: f32) -> Vec<f32> {
        (0..count).map(|_| ((self.next() >> 40) as f32 / (1 << 23) as f32 - 1.0) * reach).collect()
    }

    /// A matrix of numbers between `-reach` and `reach`.
    pub fn table(&mut self, rows: usize, columns: usize, reach: f32) -> Matrix {
        Matrix { rows, columns, data: self.numbers(rows * columns, reach) }
    }

    /// A weight whose outputs are about as large as its inputs.
    pub fn weight(&mut self, outputs: usize, inputs: usize) -> Matrix {
        self.table(outputs, inputs, (3.0 / inputs as f32).sqrt())
    }

    /// Such a weight, with a small bias.
    pub fn linear(&mut self, outputs: usize, inputs: usize) -> Linear {
        Linear { weight: self.weight(outputs, inputs), bias: self.numbers(outputs, 0.2) }
    }

    fn ffn(&mut self, outputs: usize, hidden: usize, inputs: usize) -> Ffn {
        Ffn { hidden: self.linear(hidden, inputs), output: self.linear(outputs, hidden) }
    }

    /// A stack of BiLSTM layers.
    pub fn bilstms(&mut self, layers: usize, hidden: usize, inputs: usize) -> Vec<BiLstm> {
        let mut lstm =
            |inputs| Lstm { input: self.linear(4 * hidden, inputs), recurrent: self.weight(4 * hidden, hidden) };
        (0..layers).map(|depth| std::array::from_fn(|_| lstm(if depth == 0 { inputs } else { 2 * hidden }))).collect()
    }

    /// A layer norm that is near to the plain one.
    pub fn norm(&mut self, width: usize) -> Norm {
        Norm { gain: self.near_one(width), shift: self.numbers(width, 0.2) }
    }

    fn near_one(&mut self, count: usize) -> Vec<f32> {
        self.numbers(count, 0.3).into_iter().map(|number| 1.0 + number).collect()
    }

    /// A BERT of so many layers.
    pub fn bert(&mut self, shape: bert::Shape, layers: usize) -> Bert {
        let bert::Shape { pieces, positions, width, inner, .. } = shape;
        let embeddings = Embeddings {
            pieces: self.table(pieces, width, 1.0),
            positions: self.table(positions, width, 0.5),
            norm: self.norm(width),
        };
        let layer = |_| Layer {
            query: self.linear(width, width),
            key: self.linear(width, width),
            value: self.linear(width, width),
            attended: self.linear(width, width),
            attended_norm: self.norm(width),
            intermediate: self.linear(inner, width),
            output: self.linear(width, inner),
            output_norm: self.norm(width),
        };
        let weights = Arc::new(Weights::Held(embeddings, (0..layers).map(layer).collect()));
        let mix = self.near_one(layers).into_iter().map(|share| share / layers as f32).collect();
        Bert { shape, mix, centre: self.numbers(width, 0.2), scale: self.near_one(width), weights }
    }

    /// For each token mostly one piece, and at times up to four.
    fn pieces(&mut self, length: usize, shape: bert::Shape) -> Vec<Vec<u32>> {
        let token = |_| {
            let count = self.below(32).saturating_sub(27).clamp(1, shape.positions - 2);
            (0..count).map(|_| self.below(shape.pieces) as u32).collect()
        };
        (0..length).map(token).collect()
    }

    fn sentence(&mut self, length: usize, words: usize, features: usize) -> Vec<(u32, [u32; FEATURES])> {
        (0..length).map(|_| (self.below(words) as u32, std::array::from_fn(|_| self.below(features) as u32))).collect()
    }
}

/// A network of the given sizes.
pub fn network(sizes: &Sizes, seed: u64) -> Network {
    let random = &mut Random(seed);
    let &Sizes { words, vector, layers, tagger_features, tagger_hidden, tags, features, hidden, node, ffn, .. } = sizes;
    let data = random.numbers(words * vector, 127.0).into_iter().map(|number| number as i8).collect();
    let scales = random.numbers(words, 0.005).into_iter().map(|number| 0.01 + number).collect();
    let tagger = Tagger {
        features: random.table(words, tagger_features, 0.7),
        layers: random.bilstms(layers, tagger_hidden, vector + tagger_features),
        hidden: random.linear(ffn, 2 * tagger_hidden),
        tag: random.linear(tags, ffn),
        query: random.linear(tagger_features, ffn),
        key: random.linear(tagger_features, ffn),
        distance: random.numbers(17, 0.5),
    };
    let vectors = Arc::new(Vectors { size: vector, data, scales });
    if let Some(own) = sizes.segrnn {
        return Network { vectors, tagger, kid: None, segrnn: Some(segrnn(sizes, own, random)) };
    }
    let mut kid = Kid {
        features: random.table(words, features, 0.7),
        layers: random.bilstms(layers, hidden, vector + features),
        target_layer: sizes.target_layer,
        places: random.table(PLACES, 8 * hidden, 1.0),
        gcn: random.linear(2 * hidden, 2 * hidden),
        span: random.ffn(node, ffn, 4 * hidden),
        frame: random.ffn(node, ffn, node),
        fsg: random.linear(node, 2 * node),
        start: random.ffn(2 * hidden, ffn, node),
        end: random.ffn(2 * hidden, ffn, node + 2 * hidden),
        role: random.ffn(node, ffn, 2 * node),
        nodes: random.table(2 * sizes.frames + 1, node, 0.7),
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
    Network { vectors, tagger, kid: Some(kid), segrnn: None }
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
        features: random.table(words, features, 0.7),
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
    let Some(segrnn) = &mut network.segrnn else { return };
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

/// Sentences of the given lengths, for the network's tagger.
pub fn tokens(network: &Network, lengths: &[usize], seed: u64) -> Tokens {
    let (mut tokens, mut random) = (Tokens::default(), Random(seed));
    for &length in lengths {
        tokens.push(random.sentence(length, network.vectors.scales.len(), network.tagger.features.rows));
    }
    tokens
}

/// A batch with `(tokens, targets)` for each sentence. For a front end alone it is empty.
///
/// Sentence `i` depends only on its shape and on `seed + i`, so any of them can be made again alone.
pub fn batch(network: &Network, sentences: &[(usize, usize)], seed: u64) -> Batch {
    let mut batch = Batch::default();
    let (features, frames) = match (&network.kid, &network.segrnn) {
        (Some(kid), _) => (kid.features.rows, kid.fkg.frames()),
        (_, Some(segrnn)) => (segrnn.features.rows, segrnn.frames.rows),
        _ => return batch,
    };
    for (seed, &(length, targets)) in (seed..).zip(sentences) {
        let mut random = Random(seed);
        let heads: Vec<_> = (0..length).map(|token| (token > 0).then(|| random.below(token))).collect();
        batch.push_sentence(random.sentence(length, network.vectors.scales.len(), features), &heads);
        if let Some(bert) = network.bert() {
            batch.pieces.push(&random.pieces(length, bert.shape), [0, 1], bert.shape.positions);
        }
        for _ in 0..targets {
            let first = random.below(length);
            let last = (first + random.below(4) / 2).min(length - 1);
            let places: Vec<_> = (0..length).map(|_| random.below(PLACES) as u8).collect();
            let from = random.below(frames);
            let priors = 1 + random.below(frames.min(5));
            let candidates = random.numbers(priors, 1.0).into_iter().enumerate();
            let candidates =
                candidates.map(|(i, prior)| Candidate { frame: FrameId(((from + i) % frames) as u32), prior });
            batch.push_target(first, last, &places, &candidates.collect::<Vec<_>>());
        }
        if let Some(segrnn) = &network.segrnn {
            push_for_segrnn(&mut batch, segrnn, length, targets, &mut random);
        }
    }
    batch
}

/// Gives the last sentence's targets their units, and gives it its pipelined features if the model reads them.
fn push_for_segrnn(batch: &mut Batch, segrnn: &SegRnn, length: usize, targets: usize, random: &mut Random) {
    batch.units.extend((0..targets).map(|_| random.below(segrnn.units.rows) as u32));
    let Some(Pipelined { features, steps, .. }) = &segrnn.pipelined else { return };
    let nodes = 1 + random.below(2 * length);
    let mut row = |rows: usize| random.below(rows) as u32;
    let spans = Spans::new(length, segrnn.longest_span).iter();
    batch
        .syntax
        .push_sentence(spans.map(|_| SpanSyntax { features: [features.rows; 2].map(&mut row), node: row(nodes) }));
    for _ in 0..targets {
        let path = |_| Path { feature: row(features.rows), steps: std::array::from_fn(|_| row(steps.rows)) };
        batch.syntax.push_target((0..nodes).map(path));
    }
}
