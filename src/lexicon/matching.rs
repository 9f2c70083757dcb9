//! Finds every occurrence of a lexical unit: inflected, of several words, or split.

use super::{Entry, Lexicon};
use crate::syntax::Analysis;
use crate::syntax::spelling::fold;
use crate::text::{normalize, tokenize};

/// The most tokens between a verb and its particle.
const WIDEST_GAP: usize = 8;

/// One way to write an entry as tokens. The lexicon files it under its first word.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Pattern {
    pub entry: usize,
    /// The keys of the words after the first.
    rest: Vec<String>,
}

impl Pattern {
    /// Text has "well-known" as one token or as three, so a phrase is split both at spaces and by the tokenizer.
    pub fn all_for(phrase: &str, entry: usize) -> Vec<(String, Self)> {
        let pattern = |tokens: Vec<&str>| {
            let mut keys = tokens.into_iter().map(|token| fold(&normalize(token).to_lowercase()));
            Some((keys.next()?, Self { entry, rest: keys.collect() }))
        };
        let mut patterns: Vec<_> = pattern(phrase.split_whitespace().collect()).into_iter().collect();
        if !phrase.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ') {
            patterns.extend(pattern(tokenize(phrase).into_iter().map(|token| &phrase[token]).collect()));
            patterns.extend(pattern(phrase.replace('-', " - ").split_whitespace().collect()));
            patterns.dedup();
        }
        patterns
    }

    /// Whether the tokens after the first are this pattern's words.
    pub fn is_spelled_by(&self, sentence: &Analysis, tokens: &[usize]) -> bool {
        tokens.len() == 1 + self.rest.len()
            && tokens[1..].iter().zip(&self.rest).all(|(&token, key)| has_key(sentence, token, key))
    }

    fn adjacent(&self, sentence: &Analysis, first: usize) -> Option<Vec<usize>> {
        let tokens: Vec<_> = (first..sentence.words.len()).take(1 + self.rest.len()).collect();
        self.is_spelled_by(sentence, &tokens).then_some(tokens)
    }

    /// A verb and, past its object, a particle that depends on it: "turned the offer down".
    fn split(&self, sentence: &Analysis, verb: usize) -> Option<Vec<usize>> {
        let [particle] = self.rest.as_slice() else { return None };
        let heads = sentence.tree.heads();
        let is_particle = |&token: &usize| {
            has_key(sentence, token, particle)
                && heads[token] == Some(verb)
                && match sentence.tags[token].as_str() {
                    "RP" | "RB" => true,
                    "IN" => !heads.contains(&Some(token)),
                    _ => false,
                }
        };
        (verb + 2..heads.len()).take(WIDEST_GAP).find(is_particle).map(|particle| vec![verb, particle])
    }
}

fn has_key(sentence: &Analysis, token: usize, key: &str) -> bool {
    sentence.words[token].key == key || sentence.lemma_keys[token] == key
}

/// Tokens that spell an entry, and so may be a target.
#[derive(Debug, Clone)]
pub struct Match<'a> {
    /// The entry.
    pub entry: &'a Entry,
    /// The tokens, ascending.
    pub tokens: Vec<usize>,
}

impl Lexicon {
    /// The patterns that start with this token's word or lemma.
    pub(super) fn patterns_at(&self, sentence: &Analysis, token: usize) -> impl Iterator<Item = &Pattern> {
        let (word, lemma) = (&sentence.words[token].key, &sentence.lemma_keys[token]);
        let by_word = if word == lemma { None } else { self.by_first_word.get(word) };
        self.by_first_word.get(lemma).into_iter().chain(by_word).flatten()
    }

    /// Every match in a sentence, whatever its tags, in the order of their first tokens.
    pub fn matches(&self, sentence: &Analysis) -> Vec<Match<'_>> {
        let at = |first: usize| {
            self.patterns_at(sentence, first).filter_map(move |pattern| {
                let entry = &self.entries[pattern.entry];
                let split = || (entry.pos() == "v").then(|| pattern.split(sentence, first)).flatten();
                Some(Match { entry, tokens: pattern.adjacent(sentence, first).or_else(split)? })
            })
        };
        (0..sentence.words.len()).flat_map(at).collect()
    }
}
