//! FrameNet's words: where they occur in a sentence, which of them are targets, and what they may evoke.

mod filter;
mod matching;

use foldhash::HashMap;

#[cfg(feature = "cli")]
pub use filter::features;
pub use matching::Match;
use matching::Pattern;

use crate::framenet::{FrameId, LexicalUnit, Ontology};
use crate::network::batch::Candidate;
use crate::network::vocabulary::{Vocabulary, Weights};
use crate::syntax::Analysis;
use crate::syntax::spelling::fold;
use crate::syntax::tags::pos_of_tag;

/// A lexical unit in one frame.
#[derive(Debug, Clone, PartialEq)]
pub struct Sense {
    /// FrameNet's name for the unit.
    pub unit: String,
    /// Its frame's name.
    pub frame: String,
    /// Its frame, and how usual the sense is.
    pub candidate: Candidate,
}

/// The senses of the same words and part of speech: `aid.n` and `aid [act].n` are one entry.
#[derive(Debug, Clone)]
pub struct Entry {
    /// The folded words and the part of speech, such as `give up.v`.
    pub key: String,
    /// At least one.
    pub senses: Vec<Sense>,
    /// Whether the user added a sense, which makes every match a target.
    pub is_users: bool,
}

impl Entry {
    /// FrameNet's part of speech: `v`, `n`, `a`, `adv`, `prep` and so on.
    pub fn pos(&self) -> &str {
        pos_of_unit(&self.key)
    }
}

/// All lexical units, indexed by their words and by their names.
#[derive(Debug, Clone, Default)]
pub struct Lexicon {
    entries: Vec<Entry>,
    /// The key of each entry.
    keys: Vocabulary,
    by_unit: HashMap<String, Vec<Candidate>>,
    by_first_word: HashMap<String, Vec<Pattern>>,
    /// The weight of each feature of the target filter.
    filter: Weights,
}

impl Lexicon {
    /// Indexes an ontology's units. `priors` is keyed by a unit's name, a space and its frame's name.
    pub fn new(ontology: &Ontology, priors: &Weights, filter: Weights) -> Self {
        let mut lexicon = Self { filter, ..Self::default() };
        for (id, frame) in (0..).map(FrameId).zip(ontology.frames()) {
            for unit in &frame.units {
                let prior = priors.of(&[&unit.name, " ", &frame.name].concat());
                lexicon.add(unit, &frame.name, Candidate { frame: id, prior });
            }
        }
        lexicon
    }

    /// Adds one of the user's units. It starts level with the most usual sense of its word.
    pub fn add_users(&mut self, unit: &LexicalUnit, name: &str, frame: FrameId) {
        let entry = self.entry_for(unit);
        self.entries[entry].is_users = true;
        let prior = self.entries[entry].senses.iter().map(|sense| sense.candidate.prior).fold(0.0, f32::max);
        self.add(unit, name, Candidate { frame, prior });
    }

    fn add(&mut self, unit: &LexicalUnit, frame: &str, candidate: Candidate) {
        let entry = self.entry_for(unit);
        let senses = &mut self.entries[entry].senses;
        if senses.iter().all(|sense| sense.candidate.frame != candidate.frame) {
            senses.push(Sense { unit: unit.name.clone(), frame: frame.into(), candidate });
        }
        let named = self.by_unit.entry(unit.name.clone()).or_default();
        if named.iter().all(|other| other.frame != candidate.frame) {
            named.push(candidate);
        }
    }

    fn entry_for(&mut self, unit: &LexicalUnit) -> usize {
        let phrase = unit.lexemes.iter().map(|lexeme| lexeme.word.as_str()).collect::<Vec<_>>().join(" ");
        let key = [&fold_phrase(&phrase), ".", pos_of_unit(&unit.name)].concat();
        if let Some(entry) = self.keys.find(&key) {
            return entry as usize;
        }
        let entry = self.entries.len();
        self.keys.push(&key);
        self.entries.push(Entry { key, senses: Vec::with_capacity(1), is_users: false });
        for (first, pattern) in Pattern::all_for(&phrase, entry) {
            self.by_first_word.entry(first).or_insert_with(|| Vec::with_capacity(1)).push(pattern);
        }
        entry
    }

    /// The frames of the unit of exactly this name.
    pub fn unit(&self, name: &str) -> Option<&[Candidate]> {
        self.by_unit.get(name).map(Vec::as_slice)
    }

    /// The entries for a word or phrase in its dictionary form, with any part of speech.
    pub fn entries_for(&self, phrase: &str) -> Vec<&Entry> {
        let phrase = fold_phrase(phrase);
        let has_words = |entry: &&Entry| entry.key.rsplit_once('.').is_some_and(|(words, _)| words == phrase);
        self.entries.iter().filter(has_words).collect()
    }

    /// The first words of all entries that may evoke a wanted frame.
    pub fn first_words(&self, wanted: impl Fn(FrameId) -> bool) -> impl Iterator<Item = &str> {
        let evokes = move |p: &Pattern| self.entries[p.entry].senses.iter().any(|sense| wanted(sense.candidate.frame));
        self.by_first_word.iter().filter(move |(_, patterns)| patterns.iter().any(&evokes)).map(|(word, _)| &**word)
    }

    /// The entry that the given tokens spell, if any; of several, one whose part of speech fits.
    pub fn entry_at(&self, sentence: &Analysis, tokens: &[usize]) -> Option<&Entry> {
        let spelled = self.patterns_at(sentence, tokens[0]).filter(|pattern| pattern.is_spelled_by(sentence, tokens));
        let tag = &sentence.tags[sentence.tree.anchor(tokens)];
        spelled.map(|pattern| &self.entries[pattern.entry]).min_by_key(|entry| entry.pos() != pos_of_tag(tag))
    }
}

fn fold_phrase(phrase: &str) -> String {
    phrase.split_whitespace().map(|word| fold(&word.to_lowercase())).collect::<Vec<_>>().join(" ")
}

/// The part of speech that ends a unit's name.
pub fn pos_of_unit(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}
