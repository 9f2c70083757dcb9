//! The front end's network: a tag and a head for each token.

use super::Chooser;
use super::layers::{bilstm, dot, embed, linear, relu};
use crate::backend::{Tagged, Tokens};
use crate::network::Network;

/// Tags one sentence. The chooser is asked for each token's tag, then its head.
pub fn tag(network: &Network, tokens: &Tokens, sentence: usize, chooser: &mut impl Chooser) -> Vec<Tagged> {
    let tagger = &network.tagger;
    let embeddings = embed(&network.vectors, &tagger.features, tokens, sentence);
    let states = tagger.layers.iter().fold(embeddings, |inputs, layer| bilstm(layer, &inputs, None));
    let u: Vec<_> = states.iter().map(|state| relu(linear(&tagger.hidden, state))).collect();
    let keys: Vec<_> = u.iter().map(|u| linear(&tagger.key, u)).collect();

    let token = |(token, u): (usize, &Vec<f32>)| {
        let tag = chooser.choose_by_score((0..).zip(linear(&tagger.tag, u)));
        let query = linear(&tagger.query, u);
        let scores = keys.iter().enumerate().map(|(head, key)| dot(&query, key) + tagger.distance(token, head));
        let head = chooser.choose_by_score((0..).zip(scores));
        Tagged { tag: tag.label, head: head.label, head_probability: head.probability }
    };
    u.iter().enumerate().map(token).collect()
}
