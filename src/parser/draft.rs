//! Cuts a record into sentences that are ready for the networks.

use std::ops::Range;

use super::deadline::Deadline;
use crate::input::check_length;
use crate::load::Contents;
use crate::syntax::Analysis;
use crate::syntax::given::GivenSyntax;
use crate::{GivenTarget, Input, MAX_SENTENCE_TOKENS, Result, Sentence, Token, Tokenized, text};

/// A sentence with its text and tokens, whose syntax and frames are still to be filled in.
pub(super) struct Draft<'a> {
    pub sentence: Sentence,
    /// Its place among the sentences of the call.
    pub number: usize,
    /// What the caller knew already.
    pub given: Option<&'a Tokenized>,
    /// What the model needs of that, read and checked.
    pub syntax: GivenSyntax,
}

impl<'a> Draft<'a> {
    /// The sentences of one record, or what is wrong with it.
    pub fn all_of(input: &'a Input, model: &Contents, deadline: Deadline<'_>) -> Result<Vec<Self>> {
        deadline.check()?;
        let mut drafts = Vec::new();
        match input {
            Input::Text(text) => {
                for tokens in text::sentences(text) {
                    deadline.check()?;
                    drafts.push(Self::slice(text, &tokens, drafts.last()));
                }
            }
            Input::Line(line) => {
                let tokens: Vec<_> = text::tokens(line).take(MAX_SENTENCE_TOKENS + 1).collect();
                check_length(tokens.len())?;
                drafts.push(Self::slice(line, &tokens, None));
            }
            Input::Tokens(given) => {
                given.check()?;
                for frame in given.targets.iter().flatten().filter_map(|target| target.frame.as_deref()) {
                    model.front_end.require(frame)?;
                }
                drafts.push(Self::join(given));
            }
        }
        for draft in drafts.iter_mut().filter(|draft| draft.length() > 0) {
            draft.syntax = model.needs().take(draft.given)?;
        }
        Ok(drafts)
    }

    /// The sentence that `tokens` cover in `record`.
    fn slice(record: &str, tokens: &[Range<usize>], previous: Option<&Self>) -> Self {
        let (offset, end) = tokens.first().zip(tokens.last()).map_or((0, 0), |(first, last)| (first.start, last.end));
        let previous = previous.map(|draft| &draft.sentence);
        let (counted_to, counted) = previous.map_or((0, 0), |sentence| (sentence.offset, sentence.char_offset));
        let token =
            |range: &Range<usize>| Token { start: range.start - offset, end: range.end - offset, ..Token::default() };
        let sentence = Sentence {
            index: previous.map_or(0, |sentence| sentence.index + 1),
            offset,
            char_offset: counted + record[counted_to..offset].chars().count(),
            text: record[offset..end].into(),
            tokens: tokens.iter().map(token).collect(),
            frames: Vec::new(),
        };
        Self { sentence, number: 0, given: None, syntax: GivenSyntax::default() }
    }

    fn join(given: &'a Tokenized) -> Self {
        let tokens = given.tokens.iter().scan(0, |next, word| {
            let start = std::mem::replace(next, *next + word.len() + 1);
            Some(Token { start, end: start + word.len(), ..Token::default() })
        });
        let sentence = Sentence { text: given.tokens.join(" "), tokens: tokens.collect(), ..Sentence::default() };
        Self { sentence, number: 0, given: Some(given), syntax: GivenSyntax::default() }
    }

    /// A sentence that came with tags and heads skips that network.
    pub fn needs_tagger(&self) -> bool {
        self.given.is_none_or(|given| given.pos.is_none() || given.heads.is_none())
    }

    /// Whether it came with targets or lemmas, which may evoke frames that its words alone cannot.
    pub fn names_its_units(&self) -> bool {
        self.given.is_some_and(|given| given.targets.is_some() || given.lemmas.is_some())
    }

    /// The targets that the caller gave, if any.
    pub fn given_targets(&self) -> Option<&'a [GivenTarget]> {
        self.given?.targets.as_deref()
    }

    /// Fills in each token's tag, lemma and head.
    pub fn take_syntax(&mut self, Analysis { tags, lemmas, tree, .. }: &Analysis<'_>) {
        for (at, token) in self.sentence.tokens.iter_mut().enumerate() {
            (token.pos, token.lemma, token.head) =
                (tags[at].as_str().into(), lemmas[at].text.clone(), tree.heads()[at]);
        }
    }

    /// How many tokens it has.
    pub fn length(&self) -> usize {
        self.sentence.tokens.len()
    }
}
