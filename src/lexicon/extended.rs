//! Targets under the extended lexicon, in which every noun, verb and adjective competes with "no frame fits".

use super::matching::among;
use super::{Entry, LexiconTable, Match, Sense, TokenSet};
use crate::framenet::FrameId;
use crate::syntax::Analysis;
use crate::syntax::spelling::Spelling;
use crate::syntax::tags::Inflection;
use crate::syntax::words::WordCache;

/// What a frame parser needs to use the extended lexicon.
#[derive(Debug, Clone, Copy)]
pub struct Extension {
    /// The frame that stands for "no frame fits". It comes after the ontology's last.
    pub no_frame: FrameId,
    /// The weights of a candidate's prior: of its share, of being "no frame", and of being listed.
    pub weights: [f32; 3],
}

impl Extension {
    /// The prior of a sense, or of "no frame". The user's senses count as listed.
    pub(super) fn prior(&self, sense: Option<&Sense>, share: f32) -> f32 {
        let [of_share, of_no_frame, of_listed] = self.weights;
        let kind = match sense {
            None => of_no_frame,
            Some(sense) if sense.is_listed || sense.is_users => of_listed,
            Some(_) => 0.0,
        };
        of_share * (10.0 * share + 0.3).ln() + kind
    }
}

/// The senses that some tokens may have.
#[derive(Debug, Clone, Copy)]
pub struct Reading<'a> {
    /// Their entry.
    pub entry: Entry<'a>,
    /// For a plural with an entry of its own, such as "arms", the singular's. Each has half of the shares.
    singular: Option<Entry<'a>>,
}

impl<'a> From<Entry<'a>> for Reading<'a> {
    fn from(entry: Entry<'a>) -> Self {
        Self { entry, singular: None }
    }
}

impl<'a> Reading<'a> {
    /// One sense for each frame.
    pub fn senses(self) -> impl Iterator<Item = &'a Sense> {
        let is_new = move |sense: &&Sense| self.entry.senses.iter().all(|own| own.frame != sense.frame);
        self.entry.senses.iter().chain(self.singular.into_iter().flat_map(|entry| entry.senses).filter(is_new))
    }

    /// How much of its use in today's English evokes a frame, or with `None`, no frame.
    pub fn share(self, frame: Option<FrameId>) -> f32 {
        let own = self.entry.share(frame);
        self.singular.map_or(own, |singular| (own + singular.share(frame)) / 2.0)
    }
}

impl Entry<'_> {
    fn share(&self, frame: Option<FrameId>) -> f32 {
        let total = self.senses.iter().map(|sense| f32::from(sense.points)).sum::<f32>() + f32::from(self.no_frame);
        match frame.map(|frame| self.senses.iter().find(|sense| sense.frame == frame)) {
            None => f32::from(self.no_frame) / total.max(1.0),
            Some(None) => 0.0,
            // The user has excluded every sense that had points.
            Some(Some(_)) if total == 0.0 => 1.0 / self.senses.len() as f32,
            Some(Some(sense)) => f32::from(sense.points) / total,
        }
    }
}

/// Tokens that go to the network, which says whether they evoke a frame. Proposals may overlap.
#[derive(Debug, Clone, Copy)]
pub struct Proposal<'a> {
    /// The tokens.
    pub tokens: TokenSet,
    /// Their senses: at least one.
    pub reading: Reading<'a>,
}

impl LexiconTable {
    /// A sentence's nouns, verbs and adjectives, and beside them its units of several words, by their first tokens.
    pub fn proposals(&self, sentence: &Analysis<'_>, cache: &WordCache) -> Vec<Proposal<'_>> {
        self.proposals_among(&self.all_matches(sentence), sentence, cache)
    }

    pub(super) fn proposals_among<'a>(
        &'a self,
        matches: &[Match<'a>],
        sentence: &Analysis<'_>,
        cache: &WordCache,
    ) -> Vec<Proposal<'a>> {
        let mut proposals = Vec::with_capacity(sentence.words.len());
        for token in (0..sentence.words.len()).filter(|&token| !is_auxiliary(sentence, token)) {
            let reading = self.reading(sentence, token, cache);
            proposals.extend(reading.map(|reading| Proposal { tokens: TokenSet::single(token), reading }));
        }
        let is_phrase = |found: &Match<'_>| found.tokens.count() > 1 && !is_for_filter(sentence, found);
        for Match { entry, tokens, .. } in among(matches, |found| is_phrase(found) && is_possible(sentence, found)) {
            if !proposals.iter().any(|other| other.tokens == tokens && other.reading.entry.key == entry.key) {
                proposals.push(Proposal { tokens, reading: entry.into() });
            }
        }
        proposals.retain(|proposal| proposal.reading.senses().next().is_some());
        proposals.sort_by_key(|proposal| proposal.tokens.first());
        proposals
    }

    /// The entry of a common noun, a verb or an adjective; failing that, that of its nearest other reading.
    pub(super) fn reading(&self, sentence: &Analysis<'_>, token: usize, cache: &WordCache) -> Option<Reading<'_>> {
        let (word, lemma, tag) = (sentence.words[token], sentence.lemmas[token], sentence.tags[token]);
        let (form, pos) = (&word.spelling, tag.is_content_word.then_some(&*tag.pos)?);
        let of_form = || (form.key.id() != lemma.key.id()).then(|| self.word_as(form, pos)).flatten();
        let as_verb = || self.word_as(cache.lemma(word, Inflection::Verb), "v");
        let as_other = |spelling: &Spelling, classes: [&str; 2]| classes.iter().find_map(|c| self.word_as(spelling, c));
        let entry = match self.word_as(lemma, pos) {
            Some(singular) if pos == "n" => {
                return Some(of_form().map_or(singular.into(), |entry| Reading { entry, singular: Some(singular) }));
            }
            own => own.or_else(of_form),
        };
        let other = || match tag.as_str() {
            "VBD" | "VBG" | "VBN" => as_other(form, ["a", "n"]).or_else(|| as_other(lemma, ["n", "a"])),
            _ if pos == "v" => as_other(lemma, ["n", "a"]),
            _ if form.text.ends_with("ing") || form.text.ends_with("ed") => {
                as_verb().or_else(|| as_other(form, ["a", "n"]))
            }
            _ => as_other(lemma, ["a", "n"]).or_else(as_verb),
        };
        entry.or_else(other).map(Reading::from)
    }

    /// The entry of one word with this part of speech: as it is spelled, or else as a variant.
    fn word_as(&self, word: &Spelling, pos: &str) -> Option<Entry<'_>> {
        let find = |key| self.single_words(key).filter(|(entry, _)| entry.pos() == pos).min_by_key(|found| found.1);
        find(word.key.id()).or_else(|| find(word.closed_up?)).map(|(entry, _)| entry)
    }
}

/// Whether the target filter still judges a match: it does for proper nouns, modals, and the other classes of words.
pub(super) fn is_for_filter(sentence: &Analysis<'_>, &Match { entry, tokens, .. }: &Match<'_>) -> bool {
    let tag = |token: usize| sentence.tags[token].as_str();
    match entry.pos() {
        _ if !entry.is_content_word() => true,
        _ if tokens.count() == 1 => !sentence.tags[tokens.first()].is_content_word,
        "v" => tag(tokens.first()) == "MD",
        _ => tokens.iter().any(|token| tag(token).starts_with("NNP")),
    }
}

/// Whether the tags allow that a match of several words is its unit.
fn is_possible(sentence: &Analysis<'_>, &Match { entry, tokens, .. }: &Match<'_>) -> bool {
    let tags = || tokens.iter().map(|token| sentence.tags[token].as_str());
    let first = sentence.tags[tokens.first()].as_str();
    match entry.pos() {
        "v" if tags().any(|tag| tag == "HYPH") => tags().any(|tag| tag.starts_with("VB")),
        "v" => first.starts_with("VB"),
        _ if tags().any(|tag| tag == "HYPH") => true,
        "n" => tags().any(|tag| tag.starts_with("NN")),
        _ => !matches!(first, "VB" | "VBP" | "VBZ"),
    }
}

/// An auxiliary depends on a later verb, and nothing depends on it, unless the tagger slipped.
fn is_auxiliary(sentence: &Analysis<'_>, token: usize) -> bool {
    let (tags, heads) = (&sentence.tags, sentence.tree.heads());
    let is_verb = |token: usize| tags[token].as_str().starts_with("VB");
    let helps = |verb: usize| {
        let is_next = (token + 1..verb).all(|between| tags[between].as_str() == "RB");
        let is_finite = matches!(tags[verb].as_str(), "VBD" | "VBP" | "VBZ");
        verb > token && is_verb(verb) && ((is_next && !is_finite) || !heads.contains(&Some(token)))
    };
    matches!(&*sentence.lemmas[token].key, "be" | "have" | "do") && is_verb(token) && heads[token].is_some_and(helps)
}
