//! Finds every occurrence of a lexical unit: inflected, of several words, split, or spelled another way.

use super::spellings::POSSESSOR;
use super::{Entry, LexiconTable};
use crate::network::vocabulary::{NameId, PoolRange, name};
use crate::syntax::Analysis;

/// The most tokens between a verb and its particle.
const WIDEST_GAP: usize = 8;

/// The most tokens in a possessor, as in "the old man 's".
const LONGEST_POSSESSOR: usize = 4;

/// One way to write an entry as tokens. The table files it under its first word.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pattern {
    pub entry: u32,
    /// The keys of the words after the first.
    pub rest: PoolRange,
    /// Whether it differs from the entry's own spelling. It then gives way to an entry that is spelled so.
    pub is_variant: bool,
    /// Whether it is a verb and one more word, which may be a particle.
    pub may_split: bool,
}

/// Some tokens of a sentence, which lie within 64 of the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TokenSet {
    first: usize,
    /// Bit `i` stands for token `first + i`.
    bits: u64,
}

impl TokenSet {
    pub(super) fn single(first: usize) -> Self {
        Self { first, bits: 1 }
    }

    /// The set with a later token too, if that is near enough.
    fn with(self, token: usize) -> Option<Self> {
        Some(Self { bits: self.bits | 1_u64.checked_shl((token - self.first) as u32)?, ..self })
    }

    /// The first token.
    pub fn first(self) -> usize {
        self.first
    }

    /// The last token.
    pub fn last(self) -> usize {
        self.first + self.bits.ilog2() as usize
    }

    /// How many tokens there are.
    pub fn count(self) -> usize {
        self.bits.count_ones() as usize
    }

    /// The tokens, ascending.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (self.first..self.last() + 1).filter(move |token| self.bits >> (token - self.first) & 1 == 1)
    }
}

/// Tokens that spell an entry, and so may be a target.
#[derive(Debug, Clone, Copy)]
pub struct Match<'a> {
    /// The entry.
    pub entry: Entry<'a>,
    /// The tokens.
    pub tokens: TokenSet,
    is_variant: bool,
}

impl LexiconTable {
    /// A pattern for an entry that is in the table.
    pub(super) fn pattern(&self, entry: u32, rest: PoolRange, is_variant: bool) -> Pattern {
        let may_split = self.further_words[rest].len() == 1 && self.entry(entry).pos() == "v";
        Pattern { entry, rest, is_variant, may_split }
    }

    /// The patterns that start with the word of this key.
    pub(super) fn patterns_from(&self, key: NameId) -> &[Pattern] {
        &self.patterns[self.by_first_word.get_or_default(key)]
    }

    /// The entries of this one word, each with whether this spelling is a variant.
    pub(super) fn single_words(&self, key: NameId) -> impl Iterator<Item = (Entry<'_>, bool)> {
        let patterns = self.patterns_from(key).iter().filter(|pattern| pattern.rest.is_empty());
        patterns.map(|pattern| (self.entry(pattern.entry), pattern.is_variant))
    }

    /// The patterns that start with this token's lemma or word.
    fn patterns_at(&self, sentence: &Analysis<'_>, token: usize) -> impl Iterator<Item = &Pattern> + use<'_> {
        let (word, lemma) = (sentence.words[token].key().id(), sentence.lemmas[token].key.id());
        self.patterns_from(lemma).iter().chain(if word == lemma { &[] } else { self.patterns_from(word) })
    }

    /// Every match in a sentence, of any entry and whatever its tags, in the order of their first tokens.
    pub(super) fn all_matches(&self, sentence: &Analysis<'_>) -> Vec<Match<'_>> {
        let mut matches = Vec::with_capacity(2 * sentence.words.len());
        for first in 0..sentence.words.len() {
            for pattern in self.patterns_at(sentence, first) {
                let rest = &self.further_words[pattern.rest];
                let split = || pattern.may_split.then(|| split(sentence, first, rest[0])).flatten();
                if let Some(tokens) = adjacent(sentence, first, rest).or_else(split) {
                    matches.push(Match { entry: self.entry(pattern.entry), tokens, is_variant: pattern.is_variant });
                }
            }
            if let Some((tokens, keys)) = closed_up(sentence, first) {
                let entries = keys.into_iter().flat_map(|key| self.single_words(key));
                matches.extend(entries.map(|(entry, _)| Match { entry, tokens, is_variant: true }));
            }
        }
        matches
    }

    /// The matches of FrameNet's units and the user's, which are those that the target filter judges.
    pub fn matches(&self, sentence: &Analysis<'_>) -> Vec<Match<'_>> {
        among(&self.all_matches(sentence), |found| found.entry.is_in_framenet()).collect()
    }

    /// The entry that the given tokens spell, among those that `fit`; of several, one of their part of speech.
    pub(super) fn entry_at(
        &self,
        sentence: &Analysis<'_>,
        tokens: &[usize],
        fit: impl Fn(&Entry<'_>) -> bool,
    ) -> Option<Entry<'_>> {
        let is_spelled = |pattern: &&Pattern| {
            let keys = self.further_words[pattern.rest].iter().filter(|&&key| key != POSSESSOR);
            keys.clone().count() == tokens.len() - 1
                && tokens[1..].iter().zip(keys).all(|(&token, &key)| has_key(sentence, token, key))
        };
        let pos = &*sentence.tags[sentence.tree.anchor(tokens.iter().copied())].pos;
        let spelled = self.patterns_at(sentence, tokens[0]).filter(is_spelled);
        let entries = spelled.map(|pattern| (self.entry(pattern.entry), pattern.is_variant));
        let best =
            entries.filter(|(entry, _)| fit(entry)).min_by_key(|&(entry, variant)| (entry.pos() != pos, variant));
        best.map(|(entry, _)| entry)
    }
}

/// The `wanted` matches, without each variant whose tokens are a wanted entry's own spelling.
pub(super) fn among<'a>(matches: &[Match<'a>], wanted: impl Fn(&Match<'a>) -> bool) -> impl Iterator<Item = Match<'a>> {
    matches.iter().copied().filter(move |found| {
        let displaces = |other: &Match<'a>| {
            other.tokens == found.tokens && !other.is_variant && other.entry.pos() == found.entry.pos() && wanted(other)
        };
        wanted(found) && !(found.is_variant && matches.iter().any(displaces))
    })
}

fn has_key(sentence: &Analysis<'_>, token: usize, key: NameId) -> bool {
    sentence.words.get(token).is_some_and(|word| word.key().id() == key || sentence.lemmas[token].key.id() == key)
}

/// The tokens from `first` on, if those after it are the words of `rest`.
fn adjacent(sentence: &Analysis<'_>, first: usize, rest: &[NameId]) -> Option<TokenSet> {
    let (mut tokens, mut next) = (TokenSet::single(first), first + 1);
    for &key in rest {
        if key == POSSESSOR {
            let mut tags = sentence.tags.iter().skip(next).take(LONGEST_POSSESSOR).enumerate();
            next += tags.position(|(at, tag)| tag.as_str() == "POS" || (at == 0 && tag.as_str() == "PRP$"))?;
        } else {
            tokens = has_key(sentence, next, key).then(|| tokens.with(next))??;
        }
        next += 1;
    }
    Some(tokens)
}

/// A verb and, past its object, a particle that depends on it: "turned the offer down".
fn split(sentence: &Analysis<'_>, verb: usize, particle: NameId) -> Option<TokenSet> {
    let heads = sentence.tree.heads();
    let is_particle = |&token: &usize| {
        heads[token] == Some(verb)
            && has_key(sentence, token, particle)
            && match sentence.tags[token].as_str() {
                "RP" | "RB" => true,
                "IN" => !heads.contains(&Some(token)),
                _ => false,
            }
    };
    TokenSet::single(verb).with((verb + 2..heads.len()).take(WIDEST_GAP).find(is_particle)?)
}

/// A hyphenated word from `first` on, as one token or as three, and the keys of its lemma and of itself without the hyphen.
fn closed_up(sentence: &Analysis<'_>, first: usize) -> Option<(TokenSet, [NameId; 2])> {
    let (words, lemmas, tokens) = (&sentence.words, &sentence.lemmas, TokenSet::single(first));
    if let Some(word) = words[first].spelling.closed_up {
        return Some((tokens, [lemmas[first].closed_up.unwrap_or(word), word]));
    }
    let (start, last) = (words[first].key(), first + 2);
    if last >= words.len() || sentence.tags[first + 1].as_str() != "HYPH" {
        return None;
    }
    Some((tokens.with(first + 1)?.with(last)?, [name![start, &lemmas[last].key], name![start, words[last].key()]]))
}
