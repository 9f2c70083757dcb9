//! Random input that fits a network.

use super::Random;
use crate::backend::{Batch, Candidate, Path, SpanSyntax, Spans, Tokens};
use crate::framenet::FrameId;
use crate::network::segrnn::{Pipelined, SegRnn};
use crate::network::{Architecture, Network, PLACES};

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
    let (features, frames) = match &network.architecture {
        Architecture::Kid(kid) => (kid.features.rows, kid.fkg.frames()),
        Architecture::SegRnn(segrnn) => (segrnn.features.rows, segrnn.frames.rows),
        Architecture::FrontEnd => return batch,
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
        if let Some(segrnn) = network.segrnn() {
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
