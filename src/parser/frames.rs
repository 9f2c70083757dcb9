//! From a sentence's syntax to its targets, and from the network's decision on a target to a [`Frame`].

use std::borrow::Cow;

use super::rows;
use crate::backend::{Batch, Candidate, Decision, Step};
use crate::framenet::{CoreType, FrameId};
use crate::lexicon::Entry;
use crate::load::Contents;
use crate::syntax::Analysis;
use crate::syntax::tags::pos_of_tag;
use crate::{Element, Error, Frame, GivenTarget, Result, Sentence, Target};

/// A target that waits for its frame.
pub(super) struct Plan<'a> {
    /// Ascending, and not empty.
    tokens: Vec<usize>,
    unit: Unit<'a>,
    /// The frame, if the caller gave it.
    frame: Option<FrameId>,
}

/// What the lexicon knows of a target.
enum Unit<'a> {
    /// The caller named a unit that has these frames.
    Named(&'a str, &'a [Candidate]),
    /// The tokens spell this entry.
    Spelled(&'a Entry),
    /// Nothing, so every frame competes.
    Unknown,
}

/// The given targets, or else those that the lexicon finds.
pub(super) fn plan<'a>(model: &'a Contents, sentence: &Analysis, given: Option<&'a [GivenTarget]>) -> Vec<Plan<'a>> {
    let Some(given) = given else {
        let found = model.lexicon.targets(sentence).into_iter();
        return found
            .map(|found| Plan { tokens: found.tokens, unit: Unit::Spelled(found.entry), frame: None })
            .collect();
    };
    let plan = |target: &'a GivenTarget| {
        let mut tokens = target.tokens.clone();
        tokens.sort_unstable();
        tokens.dedup();
        let named = target.lu.as_deref().and_then(|name| Some(Unit::Named(name, model.lexicon.unit(name)?)));
        let unit = named.or_else(|| model.lexicon.entry_at(sentence, &tokens).map(Unit::Spelled));
        let frame = target.frame.as_deref().and_then(|name| model.ontology.find(name));
        Plan { tokens, unit: unit.unwrap_or(Unit::Unknown), frame }
    };
    given.iter().map(plan).collect()
}

impl<'a> Plan<'a> {
    /// The frames that it may evoke: the lexicon filtering of section 5.2.
    pub fn candidates(&self, model: &Contents) -> Cow<'a, [Candidate]> {
        let plain = |frame| Candidate { frame, prior: 0.0 };
        match (self.frame, &self.unit) {
            (Some(frame), _) => vec![plain(frame)].into(),
            (None, Unit::Named(_, candidates)) => Cow::Borrowed(candidates),
            (None, Unit::Spelled(entry)) => entry.senses.iter().map(|sense| sense.candidate).collect(),
            (None, Unit::Unknown) => (0..model.ontology.frames().len() as u32).map(FrameId).map(plain).collect(),
        }
    }

    /// Adds it to a batch whose last sentence is its own.
    pub fn push(&self, batch: &mut Batch, model: &Contents, sentence: &Analysis) {
        rows::push_target(batch, model, sentence, &self.tokens, &self.candidates(model));
    }

    fn unit_name(&self, sentence: &Analysis, frame: FrameId) -> String {
        match self.unit {
            Unit::Named(name, _) => name.into(),
            Unit::Spelled(entry) => entry
                .senses
                .iter()
                .find(|sense| sense.candidate.frame == frame)
                .unwrap_or(&entry.senses[0])
                .unit
                .clone(),
            Unit::Unknown => {
                let lemmas: Vec<_> = self.tokens.iter().map(|&token| sentence.lemmas[token].as_str()).collect();
                format!("{}.{}", lemmas.join(" "), pos_of_tag(&sentence.tags[sentence.tree.anchor(&self.tokens)]))
            }
        }
    }

    /// Puts names, offsets and scores to a decision.
    pub fn frame(
        &self,
        model: &Contents,
        sentence: &Sentence,
        syntax: &Analysis,
        decision: &Decision,
    ) -> Result<Frame> {
        let entry = model.ontology.frame(decision.frame);
        let roles = model.network.roles_of(decision.frame);
        let slice = |first: usize, last: usize| {
            let (start, end) = (sentence.tokens[first].start, sentence.tokens[last].end);
            (start, end, sentence.text[start..end].to_owned())
        };
        let element = |step: &Step| {
            let role = &entry.elements[(step.role - roles.start) as usize];
            let span = step.start as usize..step.end as usize + 1;
            let (start, end, text) = slice(span.start, span.end - 1);
            let probability =
                decision.probability * step.start_probability * step.end_probability * step.role_probability;
            Element {
                name: role.name.clone(),
                core: matches!(role.core_type, CoreType::Core | CoreType::CoreUnexpressed),
                macrorole: None,
                score: model.calibration.element.score(probability),
                head: syntax.tree.main_word(span.clone(), &syntax.tags),
                span,
                start,
                end,
                text,
            }
        };
        let mut elements: Vec<_> =
            decision.steps().iter().filter(|step| roles.contains(&step.role)).map(element).collect();
        elements.sort_by_key(|element| element.span.start);

        let score = model.calibration.frame.score(decision.probability);
        if score.is_nan() || elements.iter().any(|element| element.score.is_nan()) {
            return Err(Error::Model("the model's numbers overflowed; its file is damaged".into()));
        }
        let (start, end, text) = slice(self.tokens[0], self.tokens[self.tokens.len() - 1]);
        let target = Target { tokens: self.tokens.clone(), start, end, text };
        let lu = self.unit_name(syntax, decision.frame);
        let listed = entry.units.iter().any(|unit| unit.name == lu);
        Ok(Frame { name: entry.name.clone(), lu, listed, score, target, elements, ..Frame::default() })
    }
}
