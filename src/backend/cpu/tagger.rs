//! The front end's network: a tag and a head for each token.

use super::bilstm::BiLstm;
use super::kernels::{Dense, Format, dot, padded};
use super::layers::{Embedding, choose};
use super::simd::Isa;
use super::workspace::Workspace;
use crate::backend::{Tagged, Tokens};
use crate::network::Network;

/// The front end, packed.
pub struct Tagger {
    isa: Isa,
    embedding: Embedding,
    layers: Vec<BiLstm>,
    hidden: Dense,
    /// The query, the key and the tags' scores, in one product.
    heads: Dense,
    key_size: usize,
    tags: usize,
    distance: Vec<f32>,
}

impl Tagger {
    pub fn new(format: Format, network: &Network) -> Self {
        let tagger = &network.tagger;
        let embedding = Embedding::new(format.isa, &network.vectors, &tagger.features);
        let (state, u) = (tagger.layers[0][0].recurrent.columns, tagger.hidden.weight.rows);
        let heads = [&tagger.query, &tagger.key, &tagger.tag];
        let parts = heads.map(|head| head.weight.rows);
        let weights = heads.iter().flat_map(|head| head.weight.data.chunks_exact(u));
        let bias = heads.map(|head| &head.bias[..]).concat();
        Self {
            isa: format.isa,
            layers: BiLstm::stack(format, &tagger.layers, &embedding.parts),
            embedding,
            hidden: Dense::new(format, &tagger.hidden, &[state; 2], &[u]).with_relu(),
            heads: Dense::from_rows(format, weights, &[u], &parts).with_bias(&bias, &parts),
            key_size: padded(parts[1]),
            tags: parts[2],
            distance: tagger.distance.clone(),
        }
    }

    /// Replaces `out` with an entry for each token.
    pub fn tag(&self, tokens: &Tokens, space: &mut Workspace, out: &mut Vec<Tagged>) {
        let Workspace { rows, spare, sequences, lstm, scratch, .. } = space;
        self.embedding.apply(tokens, rows);
        sequences.set_sentences(tokens);
        for layer in &self.layers {
            layer.apply(rows, sequences, None, lstm);
        }
        self.hidden.apply(rows, spare, &mut scratch.quantised);
        self.heads.apply(spare, rows, &mut scratch.quantised);

        out.clear();
        let (size, reach) = (self.key_size, self.distance.len() / 2);
        for sentence in (0..tokens.sentences()).map(|sentence| tokens.sentence(sentence)) {
            for token in sentence.clone() {
                let (query, tags) = (&rows[token][..size], &rows[token][2 * size..][..self.tags]);
                let score = |head: usize| {
                    let distance = self.distance[(head + reach).saturating_sub(token).min(2 * reach)];
                    dot(self.isa, query, &rows[head][size..2 * size]) + distance
                };
                let (head, head_probability) = choose((0..).zip(sentence.clone().map(score)));
                let tag = (0..tags.len()).fold(0, |best, tag| if tags[tag] > tags[best] { tag } else { best });
                out.push(Tagged { tag: tag as u32, head, head_probability });
            }
        }
    }

    /// Grows the buffers to what so many tokens need.
    pub fn reserve(&self, tokens: usize, space: &mut Workspace) {
        let Workspace { rows, spare, sequences, lstm, scratch, .. } = space;
        sequences.reserve(tokens);
        for layer in &self.layers {
            layer.reserve(tokens, tokens, rows, lstm);
        }
        self.hidden.reserve(tokens, rows, spare, &mut scratch.quantised);
        self.heads.reserve(tokens, spare, rows, &mut scratch.quantised);
    }
}
