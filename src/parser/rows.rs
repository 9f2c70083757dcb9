//! Puts sentences and targets into a batch, as the rows that their features name in the model's tables.

use std::ops::Range;

use crate::lexicon::PendingTarget;
use crate::load::{FrameParser, Tables};
use crate::network::batch::{Batch, Candidate, FEATURES, Path, SpanSyntax, Tokens};
use crate::network::vocabulary::{NameId, Vocabulary};
use crate::syntax::words::Word;
use crate::syntax::{Analysis, features, spans};

pub(super) fn push_for_tagger(tokens: &mut Tokens, words: &[&Word]) {
    tokens.push(words.iter().map(|word| (word.vector, word.tagger_rows)));
}

/// A window of a sentence, which a back end takes for a whole sentence.
pub(super) struct Passage<'a> {
    pub parser: &'a FrameParser,
    pub sentence: &'a Analysis<'a>,
    pub window: Range<usize>,
}

impl Passage<'_> {
    /// Adds it as the batch's next sentence.
    pub fn push(&self, batch: &mut Batch) {
        let Self { parser, sentence, window } = self;
        match &parser.tables {
            Tables::Kid { features, wordpiece } => {
                let within = |head: &Option<usize>| Some(head.filter(|head| window.contains(head))? - window.start);
                let heads: Vec<_> = sentence.tree.heads()[window.clone()].iter().map(within).collect();
                batch.push_sentence(self.rows(features, |token| features::for_kid(sentence, token)), &heads);
                if let Some(wordpiece) = wordpiece {
                    wordpiece.push_sentence(sentence.forms().take(window.end).skip(window.start), &mut batch.pieces);
                }
            }
            Tables::SegRnn { features, pipelined, .. } => {
                batch.tokens.push(self.rows(features, |token| features::for_segrnn(sentence, token)));
                if let Some(tables) = pipelined {
                    let spans = spans::spans::<NameId>(sentence, window.clone(), tables.longest_span);
                    batch.syntax.push_sentence(spans.into_iter().map(|span| SpanSyntax {
                        features: span.features.map(|name| tables.features.row(name)),
                        node: span.node as u32,
                    }));
                }
            }
        }
    }

    /// Adds a target within it, once it is the batch's last sentence. `candidates` is only a buffer.
    pub fn push_target(&self, batch: &mut Batch, target: &PendingTarget<'_>, candidates: &mut Vec<Candidate>) {
        let (Self { parser, sentence, window }, tokens) = (self, target.tokens.as_slice());
        let places = match &parser.tables {
            Tables::Kid { .. } => sentence.tree.places(tokens),
            Tables::SegRnn { units, pipelined, .. } => {
                batch.units.push(units.row(features::unit(sentence, tokens)));
                if let Some(tables) = pipelined {
                    let paths = spans::paths::<NameId>(sentence, window.clone(), tokens);
                    batch.syntax.push_target(paths.into_iter().map(|path| Path {
                        feature: tables.features.row(path.feature),
                        steps: path.steps.map(|name| tables.steps.row(name)),
                    }));
                }
                features::distances(window.end, tokens)
            }
        };
        candidates.clear();
        target.for_each_candidate(|candidate| candidates.push(candidate));
        let (first, last) = (tokens[0] - window.start, tokens[tokens.len() - 1] - window.start);
        batch.push_target(first, last, &places[window.clone()], candidates);
    }

    /// Each token's row of the word vectors, and its rows of `table`.
    fn rows(
        &self,
        table: &Vocabulary,
        features: impl Fn(usize) -> [NameId; FEATURES],
    ) -> impl Iterator<Item = (u32, [u32; FEATURES])> {
        let row = move |token: usize| (self.sentence.words[token].vector, features(token).map(|name| table.row(name)));
        self.window.clone().map(row)
    }
}
