//! Puts sentences and targets into a batch, as the rows that their features name in the model's tables.

use crate::backend::{Batch, Candidate, FEATURES, Path, SpanSyntax, Tokens};
use crate::load::Contents;
use crate::network::vocabulary::Vocabulary;
use crate::syntax::spelling::Word;
use crate::syntax::{Analysis, features, spans};

pub(super) fn push_for_tagger(tokens: &mut Tokens, model: &Contents, words: &[Word]) {
    tokens.push(token_rows(model, words, &model.tagger_features, |token| features::for_tagger(&words[token])));
}

/// Adds a sentence for KID or for the SegRNN, whichever the model has.
pub(super) fn push_sentence(batch: &mut Batch, model: &Contents, sentence: &Analysis) {
    let words = &sentence.words;
    let Some(segrnn) = model.network.segrnn() else {
        let tokens = token_rows(model, words, &model.kid_features, |token| features::for_kid(sentence, token));
        batch.push_sentence(tokens, sentence.tree.heads());
        if let Some(wordpiece) = &model.wordpiece {
            wordpiece.push_sentence(sentence.forms(), &mut batch.pieces);
        }
        return;
    };
    let names = &model.segrnn_names;
    batch.tokens.push(token_rows(model, words, &names.features, |token| features::for_segrnn(sentence, token)));
    if segrnn.pipelined.is_some() {
        batch.syntax.push_sentence(spans::spans(sentence, segrnn.longest_span).into_iter().map(|span| SpanSyntax {
            features: span.features.map(|name| names.syntax.row(&name)),
            node: span.node as u32,
        }));
    }
}

/// Adds a target, whose tokens ascend, to the last sentence.
pub(super) fn push_target(
    batch: &mut Batch,
    model: &Contents,
    sentence: &Analysis,
    target: &[usize],
    candidates: &[Candidate],
) {
    let (first, last) = (target[0], target[target.len() - 1]);
    let Some(segrnn) = model.network.segrnn() else {
        return batch.push_target(first, last, &sentence.tree.places(target), candidates);
    };
    let names = &model.segrnn_names;
    batch.push_target(first, last, &features::distances(sentence.words.len(), target), candidates);
    batch.units.push(names.units.row(&features::unit(sentence, target)));
    if segrnn.pipelined.is_some() {
        batch.syntax.push_target(spans::paths(sentence, target).into_iter().map(|path| Path {
            feature: names.syntax.row(&path.feature),
            steps: path.steps.map(|name| names.steps.row(&name)),
        }));
    }
}

/// Each token's row of the word vectors, and its rows of `table`.
fn token_rows(
    model: &Contents,
    words: &[Word],
    table: &Vocabulary,
    features: impl Fn(usize) -> [String; FEATURES],
) -> impl Iterator<Item = (u32, [u32; FEATURES])> {
    let rows = move |token: usize| features(token).map(|name| table.row(&name));
    words.iter().enumerate().map(move |(token, word)| (model.words.row(&word.vector_name()), rows(token)))
}
