//! A sentence's targets, found or given, each with the frames that it may evoke.

use super::extended::is_for_filter;
use super::matching::among;
use super::spellings::{POSSESSOR, words_of_name};
use super::{Entry, Extension, LexiconTable, Match, Pattern, Proposal, Reading, Sense, pos_of_unit};
use crate::framenet::FrameId;
use crate::network::batch::Candidate;
use crate::network::vocabulary::{NameId, name};
use crate::syntax::Analysis;
use crate::syntax::tags::Inflection;
use crate::syntax::words::{Word, WordCache};

/// Tokens that wait for their frame.
#[derive(Debug, Clone)]
pub struct PendingTarget<'a> {
    /// Ascending, and not empty.
    pub tokens: Vec<usize>,
    /// What it may evoke.
    pub senses: Senses<'a>,
    /// Why it is a target.
    pub origin: Origin,
}

/// What the lexicon knows of a target.
#[derive(Debug, Clone, Copy)]
pub enum Senses<'a> {
    /// The caller named a unit that has these senses.
    Named(&'a [Sense]),
    /// FrameNet's senses of an entry, and the user's.
    FrameNet(Entry<'a>),
    /// The extended lexicon's.
    Extended(Reading<'a>, &'a Extension),
    /// Nothing, so all of so many frames compete.
    Unknown(u32),
}

/// Why some tokens are a target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Origin {
    /// The caller gave them, and perhaps their frame.
    Given(Option<FrameId>),
    /// They are one of the user's units.
    Users,
    /// The target filter kept them, with this sum.
    Filter(f32),
    /// The extended lexicon proposed them, so "no frame" is one of their candidates.
    Proposed,
}

impl<'a> PendingTarget<'a> {
    /// Gives each frame that it may evoke: the lexicon filtering of section 5.2.
    pub fn for_each_candidate(&self, mut take: impl FnMut(Candidate)) {
        let mut take = |frame, prior| take(Candidate { frame, prior });
        match (self.origin, self.senses) {
            (Origin::Given(Some(frame)), _) => take(frame, 0.0),
            (_, Senses::Named(senses)) => senses.iter().for_each(|sense| take(sense.frame, sense.prior)),
            (_, Senses::FrameNet(entry)) => entry.framenet_senses().for_each(|sense| take(sense.frame, sense.prior)),
            (_, Senses::Unknown(frames)) => (0..frames).for_each(|frame| take(FrameId(frame), 0.0)),
            (origin, Senses::Extended(reading, extension)) => {
                for sense in reading.senses() {
                    take(sense.frame, extension.prior(Some(sense), reading.share(Some(sense.frame))));
                }
                if origin == Origin::Proposed {
                    take(extension.no_frame, extension.prior(None, reading.share(None)));
                }
            }
        }
    }

    /// Its sense in a frame. For a given frame that it does not have, it is its first sense, which has its name.
    pub fn sense(&self, frame: FrameId) -> Option<&'a Sense> {
        let is_other = |sense: &&Sense| sense.frame != frame;
        match self.senses {
            Senses::Named(senses) => senses.iter().min_by_key(is_other),
            Senses::FrameNet(entry) => entry.framenet_senses().min_by_key(is_other),
            Senses::Extended(reading, _) => reading.senses().min_by_key(is_other),
            Senses::Unknown(_) => None,
        }
    }
}

impl LexiconTable {
    /// The targets that the lexicon finds, by their first tokens. Only with an `extension` may they overlap.
    pub fn find_targets<'a>(
        &'a self,
        sentence: &Analysis<'_>,
        cache: &WordCache,
        extension: Option<&'a Extension>,
    ) -> Vec<PendingTarget<'a>> {
        let matches = self.all_matches(sentence);
        let is_judged =
            |found: &Match<'_>| found.entry.is_in_framenet() && (extension.is_none() || is_for_filter(sentence, found));
        let kept = self.filter(sentence, among(&matches, is_judged)).into_iter().map(|(sum, found)| PendingTarget {
            tokens: found.tokens.iter().collect(),
            senses: Senses::FrameNet(found.entry),
            origin: if sum == f32::INFINITY { Origin::Users } else { Origin::Filter(sum) },
        });
        let Some(extension) = extension else { return kept.collect() };

        let proposed = |Proposal { tokens, reading }: Proposal<'a>| {
            let fits = |token: usize| *sentence.tags[token].pos == *reading.entry.pos();
            let is_users = reading.senses().any(|sense| sense.is_users) && tokens.iter().any(fits);
            let origin = if is_users { Origin::Users } else { Origin::Proposed };
            PendingTarget { tokens: tokens.iter().collect(), senses: Senses::Extended(reading, extension), origin }
        };
        let proposals = self.proposals_among(&matches, sentence, cache).into_iter().map(proposed);
        let mut targets: Vec<_> = kept.chain(proposals).collect();
        targets.sort_by_key(|target| target.tokens[0]);
        targets
    }

    /// What given tokens, which ascend, may evoke. A `unit` that FrameNet has keeps FrameNet's own senses.
    pub fn given_senses<'a>(
        &'a self,
        sentence: &Analysis<'_>,
        tokens: &[usize],
        unit: Option<&str>,
        cache: &WordCache,
        extension: Option<&'a Extension>,
    ) -> Senses<'a> {
        let extended = |extension: &'a Extension| {
            let is_usable = |entry: &Entry<'_>| !entry.senses.is_empty();
            let named = unit.and_then(|name| {
                self.entries_for(&words_of_name(name))
                    .find(|entry| entry.pos() == pos_of_unit(name) && is_usable(entry))
            });
            let of_word = || if let &[token] = tokens { self.reading(sentence, token, cache) } else { None };
            let spelled = || self.entry_at(sentence, tokens, is_usable).map(Reading::from);
            let reading = named.map(Reading::from).or_else(of_word).or_else(spelled)?;
            (reading.entry.is_content_word() && reading.senses().next().is_some())
                .then_some(Senses::Extended(reading, extension))
        };
        unit.and_then(|name| self.unit(name).map(Senses::Named))
            .or_else(|| extended(extension?))
            .or_else(|| self.entry_at(sentence, tokens, |entry| entry.is_in_framenet()).map(Senses::FrameNet))
            .unwrap_or(Senses::Unknown(self.frame_names.len() as u32))
    }

    /// Whether some tagging of these words could make a target of a `wanted` sense. If not, no network need see them.
    pub fn may_evoke(&self, words: &[&Word], cache: &WordCache, wanted: impl Fn(&Sense) -> bool) -> bool {
        let mut keys = Vec::with_capacity(2 * words.len());
        for (token, word) in words.iter().enumerate() {
            let hyphenated =
                token.checked_sub(2).filter(|&start| !words[start + 1].key().starts_with(char::is_alphabetic));
            let forms = Inflection::ALL.iter().map(|&inflection| cache.lemma(word, inflection));
            for form in forms.filter(|form| !std::ptr::eq(*form, &word.spelling)).chain([&word.spelling]) {
                keys.push(form.key.id());
                keys.extend(form.closed_up);
                keys.extend(hyphenated.map(|start| -> NameId { name![words[start].key(), &form.key] }));
            }
        }
        let may_match = |pattern: &Pattern| {
            self.entry(pattern.entry).senses.iter().any(&wanted)
                && self.further_words[pattern.rest].iter().all(|key| *key == POSSESSOR || keys.contains(key))
        };
        keys.iter().flat_map(|&key| self.patterns_from(key)).any(may_match)
    }
}
