//! The words that evoke frames: where they occur in a sentence, which of them are targets, and what they may evoke.
//!
//! One table holds FrameNet's lexical units, the extended lexicon's senses and the user's own. Under
//! [`Lexicon::FrameNet`](crate::Lexicon::FrameNet) a parser sees only the first and the last.

mod build;
mod extended;
pub mod file;
mod filter;
mod index;
mod matching;
mod spellings;
mod targets;

pub use extended::{Extension, Proposal, Reading};
use matching::Pattern;
pub use matching::{Match, TokenSet};
pub use targets::{Origin, PendingTarget, Senses};

use crate::framenet::FrameId;
use crate::network::vocabulary::{NameId, NameMap, Pool, PoolRange, TextPool};

/// A lexical unit in one frame.
#[derive(Debug, Clone, Copy)]
pub struct Sense {
    /// See [`LexiconTable::unit_name`].
    unit: PoolRange,
    /// Its frame.
    pub frame: FrameId,
    /// How usual it is among FrameNet's senses, as a term of the frame's score.
    prior: f32,
    /// How usual it is in today's English, beside the other senses of its entry.
    points: u16,
    /// Whether FrameNet itself lists it.
    pub is_listed: bool,
    /// Whether the user added it.
    pub is_users: bool,
}

/// The senses of the same words and part of speech: `aid.n` and `aid [act].n` are one entry.
#[derive(Debug, Clone, Copy)]
pub struct Entry<'a> {
    /// The folded words and the part of speech, such as `give up.v`.
    pub key: &'a str,
    /// Its senses, from every source.
    pub senses: &'a [Sense],
    /// The points of "no frame fits".
    no_frame: u16,
}

impl<'a> Entry<'a> {
    /// FrameNet's part of speech: `v`, `n`, `a`, `adv`, `prep` and so on.
    pub fn pos(&self) -> &'a str {
        pos_of_unit(self.key)
    }

    /// Whether it is a noun, a verb or an adjective, which are the classes that the extended lexicon covers.
    pub fn is_content_word(&self) -> bool {
        matches!(self.pos(), "n" | "v" | "a")
    }

    /// Whether the user added a sense, which makes every match a target.
    pub fn is_users(&self) -> bool {
        self.senses.iter().any(|sense| sense.is_users)
    }

    /// Its senses without those that only the extended lexicon has.
    pub fn framenet_senses(&self) -> impl Iterator<Item = &'a Sense> + Clone + use<'a> {
        self.senses.iter().filter(|sense| sense.is_listed || sense.is_users)
    }

    fn is_in_framenet(&self) -> bool {
        self.framenet_senses().next().is_some()
    }
}

/// An [`Entry`] as it is stored.
#[derive(Debug, Clone, Copy, Default)]
struct StoredEntry {
    key: PoolRange,
    senses: PoolRange,
    no_frame: u16,
    /// Whether the extended lexicon has a line for it. Until then, its senses have a point each.
    is_labelled: bool,
}

/// All lexical units, indexed by their words and by their names.
#[derive(Debug, Clone, Default)]
pub struct LexiconTable {
    /// The entries' keys, and the names of units and frames.
    texts: TextPool,
    frame_names: Vec<PoolRange>,
    entries: Vec<StoredEntry>,
    senses: Pool<Sense>,
    /// For the key of a word, the `patterns` that start with it.
    by_first_word: NameMap<PoolRange>,
    patterns: Pool<Pattern>,
    /// The keys of the patterns' further words.
    further_words: Pool<NameId>,
    /// For the exact name of one of FrameNet's units or the user's, its `named_senses`.
    by_unit: NameMap<PoolRange>,
    named_senses: Pool<Sense>,
    /// The weight of each feature of the target filter.
    filter: NameMap<f32>,
}

impl LexiconTable {
    fn entry(&self, number: u32) -> Entry<'_> {
        let StoredEntry { key, senses, no_frame, .. } = self.entries[number as usize];
        Entry { key: &self.texts[key], senses: &self.senses[senses], no_frame }
    }

    /// Every entry.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (0..self.entries.len() as u32).map(|number| self.entry(number))
    }

    /// The name of a sense's unit: FrameNet's if it is listed, and else its words and its part of speech.
    pub fn unit_name(&self, sense: &Sense) -> &str {
        &self.texts[sense.unit]
    }

    fn frame_name(&self, frame: FrameId) -> &str {
        &self.texts[self.frame_names[frame.index()]]
    }

    /// The senses of FrameNet's unit, or the user's, of exactly this name.
    fn unit(&self, name: &str) -> Option<&[Sense]> {
        let senses = &self.named_senses[self.by_unit.get(NameId::of(name))?];
        (!senses.is_empty()).then_some(senses)
    }

    /// The entries for a word or phrase in its dictionary form, with any part of speech.
    pub fn entries_for(&self, phrase: &str) -> impl Iterator<Item = Entry<'_>> + use<'_> {
        self.numbers_for(phrase).into_iter().map(|number| self.entry(number))
    }

    /// The numbers of those entries: first those that are spelled so, and then their variants.
    fn numbers_for(&self, phrase: &str) -> Vec<u32> {
        let keys = spellings::keys(phrase.split_whitespace());
        let Some((&first, rest)) = keys.split_first() else { return Vec::new() };
        let mut patterns = self.patterns_from(first).to_vec();
        patterns.retain(|pattern| self.further_words[pattern.rest] == *rest);
        patterns.sort_by_key(|pattern| pattern.is_variant);
        patterns.iter().map(|pattern| pattern.entry).collect()
    }
}

/// The part of speech that ends a unit's name.
fn pos_of_unit(name: &str) -> &str {
    &name[name.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1)..]
}
