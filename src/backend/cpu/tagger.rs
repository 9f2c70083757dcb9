//! The front end's network: a tag and a head for each token.

use std::ops::Range;

use super::bilstm::BiLstm;
use super::kernels::{Arithmetic, Dense, choose, padded};
use super::layers::Embedding;
use super::simd::Isa;
use super::workspace::Workspace;
use crate::backend::{Tagged, Tokens};
use crate::network::Network;

/// Whole sentences go through the network in groups of about this many tokens, whose gates stay in cache.
const GROUP_TOKENS: usize = 256;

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
    pub fn new(arithmetic: Arithmetic, network: &Network) -> Self {
        let tagger = &network.tagger;
        let embedding = Embedding::new(arithmetic.isa, &network.vectors, &tagger.features);
        let (state, u) = (tagger.layers[0][0].recurrent.columns, tagger.hidden.weight.rows);
        let heads = [&tagger.query, &tagger.key, &tagger.tag];
        let parts = heads.map(|head| head.weight.rows);
        let weights = heads.iter().flat_map(|head| head.weight.data.chunks_exact(u));
        let bias = heads.map(|head| &head.bias[..]).concat();
        Self {
            isa: arithmetic.isa,
            layers: BiLstm::stack(arithmetic, &tagger.layers, &embedding.parts),
            embedding,
            hidden: Dense::new(arithmetic, &tagger.hidden, &[state; 2], &[u]).with_relu(),
            heads: Dense::from_rows(arithmetic, weights, &[u], &parts).with_bias(&bias, &parts),
            key_size: padded(parts[1]),
            tags: parts[2],
            distance: tagger.distance.clone(),
        }
    }

    /// Replaces `out` with an entry for each token.
    pub fn tag(&self, tokens: &Tokens, space: &mut Workspace, out: &mut Vec<Tagged>) {
        out.clear();
        let mut first = 0;
        while first < tokens.sentences() {
            let limit = tokens.sentence(first).start + GROUP_TOKENS;
            let more = (first + 1..tokens.sentences()).take_while(|&next| tokens.sentence(next).end <= limit).count();
            self.tag_group(tokens, first..first + 1 + more, space, out);
            first += 1 + more;
        }
    }

    /// Adds an entry to `out` for each token of the `group` of sentences.
    fn tag_group(&self, tokens: &Tokens, group: Range<usize>, space: &mut Workspace, out: &mut Vec<Tagged>) {
        let Workspace { rows, spare, sequences, lstm, scratch, .. } = space;
        let first = tokens.sentence(group.start).start;
        self.embedding.apply(tokens, first..tokens.sentence(group.end - 1).end, rows);
        let sentences = group.map(|sentence| tokens.sentence(sentence)).map(|own| own.start - first..own.end - first);
        sequences.set(sentences.clone().map(|sentence| (sentence.start, sentence.len())));
        for layer in &self.layers {
            layer.apply(rows, sequences, None, lstm);
        }
        self.hidden.apply(rows, spare, &mut scratch.quantised);
        self.heads.apply(spare, rows, &mut scratch.quantised);

        let (size, reach) = (self.key_size, self.distance.len() / 2);
        for sentence in sentences {
            for token in sentence.clone() {
                let (query, tags) = (&rows[token][..size], &rows[token][2 * size..][..self.tags]);
                let option = |head: usize| {
                    let distance = self.distance[(head + reach).saturating_sub(token).min(2 * reach)];
                    ((head - sentence.start) as u32, &rows[head][size..2 * size], distance)
                };
                let (head, head_probability) = choose(self.isa, query, sentence.clone().map(option));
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
