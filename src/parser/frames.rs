//! From the network's decisions on a sentence's targets to its [`Frame`]s.

use std::ops::Range;

use super::seam::{Outcome, Pending};
use crate::framenet::{CoreType, FrameId};
use crate::lexicon::Origin;
use crate::load::{Contents, FrameParser};
use crate::network::batch::Step;
use crate::network::calibration::Scores;
use crate::syntax::Analysis;
use crate::{Element, Error, Frame, Result, Sentence, Target};

/// A frame that has yet to hold its own against those that overlap it, and to pass the caller's filters.
pub(super) struct Found {
    pub id: FrameId,
    pub frame: Frame,
    is_users: bool,
    /// Whether it is a model-labelled phrase that ends in a preposition, such as "come to".
    is_prepositional: bool,
}

/// Puts names, offsets and scores to the decisions on one sentence.
pub(super) struct Namer<'a> {
    pub model: &'a Contents,
    pub parser: &'a FrameParser,
    pub sentence: &'a Sentence,
    pub syntax: &'a Analysis<'a>,
}

impl Namer<'_> {
    /// The frame that a target evokes, if any.
    pub fn frame(&self, Pending { window, target, outcome, .. }: Pending<'_>, steps: &[Step]) -> Result<Option<Found>> {
        let calibration = &self.parser.calibration;
        let scores = match target.origin {
            Origin::Given(_) | Origin::Users => calibration.plain(),
            Origin::Filter(sum) => calibration.filtered(sum),
            Origin::Proposed => calibration.against_no_frame(),
        };
        let (id, score) = (outcome.frame, scores.frame(outcome.probability));
        let overflow = || Error::Model("the model's numbers overflowed; its file is damaged".into());
        if score.is_nan() {
            return Err(overflow());
        }
        // A verb whose frame is in doubt still says who did what to whom.
        let is_cut = score < scores.cut && &*self.syntax.tags[target.tokens[0]].pos != "v";
        if is_cut || self.parser.extension.is_some_and(|extension| id == extension.no_frame) {
            return Ok(None);
        }

        let roles = self.model.network.roles_of(id);
        let is_likely = |step: &Step| {
            calibration.keeps_element(step.start_probability * step.end_probability * step.role_probability)
        };
        let steps = steps.iter().filter(|step| roles.contains(&step.role) && is_likely(step));
        let element = |step: &Step| self.element(&outcome, step, step.role - roles.start, window.start, scores);
        let mut elements: Vec<_> = steps.map(element).collect();
        elements.sort_by_key(|element| element.span.start);
        if elements.iter().any(|element| element.score.is_nan()) {
            return Err(overflow());
        }

        let (front_end, tokens, sense) = (&self.model.front_end, &target.tokens, target.sense(id));
        let (start, end, text) = self.phrase(tokens[0]..tokens[tokens.len() - 1] + 1);
        let listed = sense.is_some_and(|sense| sense.frame == id && sense.is_listed);
        let is_users = target.origin == Origin::Users;
        let is_preposition = |&token: &usize| matches!(self.syntax.tags[token].as_str(), "IN" | "TO");
        let is_prepositional = !listed && !is_users && tokens[1..].last().is_some_and(is_preposition);
        let frame = Frame {
            name: front_end.catalog.name(id).into(),
            lu: sense.map_or_else(|| self.spelled_unit(tokens), |sense| front_end.lexicon.unit_name(sense).into()),
            listed,
            score,
            target: Target { tokens: target.tokens, start, end, text },
            elements,
            ..Frame::default()
        };
        Ok(Some(Found { id, frame, is_users, is_prepositional }))
    }

    /// A step whose role is the frame's element of this `number`, in a window that starts at the token `offset`.
    fn element(&self, outcome: &Outcome, step: &Step, number: u32, offset: usize, scores: Scores) -> Element {
        let catalog = &self.model.front_end.catalog;
        let (name, core_type) = catalog.element(catalog.elements_of(outcome.frame).start + number);
        let span = offset + step.start as usize..offset + step.end as usize + 1;
        let (start, end, text) = self.phrase(span.clone());
        let probability = outcome.probability * step.start_probability * step.end_probability * step.role_probability;
        Element {
            name: name.into(),
            core: matches!(core_type, CoreType::Core | CoreType::CoreUnexpressed),
            macrorole: None,
            score: scores.element(probability),
            head: self.syntax.tree.main_word(span.clone(), &self.syntax.tags),
            span,
            start,
            end,
            text,
        }
    }

    /// The first byte of some tokens, the byte after their last, and their text.
    fn phrase(&self, tokens: Range<usize>) -> (usize, usize, String) {
        let (start, end) = (self.sentence.tokens[tokens.start].start, self.sentence.tokens[tokens.end - 1].end);
        (start, end, self.sentence.text[start..end].to_owned())
    }

    /// A name for a unit that the lexicon does not have.
    fn spelled_unit(&self, tokens: &[usize]) -> String {
        let Analysis { lemmas, tags, tree, .. } = self.syntax;
        let words: Vec<_> = tokens.iter().map(|&token| lemmas[token].text.as_str()).collect();
        format!("{}.{}", words.join(" "), &*tags[tree.anchor(tokens.iter().copied())].pos)
    }
}

/// Of frames whose targets overlap, keeps the user's, then the longer, then the surer. `found` is in the order of
/// their first tokens, and stays so.
pub(super) fn settle_overlaps(found: &mut Vec<Found>) {
    fn tokens(found: &Found) -> &[usize] {
        &found.frame.target.tokens
    }
    if found.windows(2).all(|pair| tokens(&pair[0]).last() < tokens(&pair[1]).first()) {
        return;
    }
    // Where "came" has the same frame as "came to", the preposition belongs to a role.
    let single_words: Vec<_> = found.iter().filter(|f| tokens(f).len() == 1).map(|f| (tokens(f)[0], f.id)).collect();
    let is_literal = |found: &Found| tokens(found).iter().any(|&token| single_words.contains(&(token, found.id)));
    found.retain(|found| !(found.is_prepositional && is_literal(found)));

    let rank = |found: &Found| (found.is_users, tokens(found).len());
    found.sort_by(|a, b| rank(b).cmp(&rank(a)).then(b.frame.score.total_cmp(&a.frame.score)));
    let mut taken = Vec::new();
    found.retain(|found| {
        let is_free = tokens(found).iter().all(|token| !taken.contains(token));
        taken.extend_from_slice(if is_free { tokens(found) } else { &[] });
        is_free
    });
    found.sort_by_key(|found| tokens(found)[0]);
}
