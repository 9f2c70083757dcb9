//! Which frames the caller wants, and the work that this saves.

use foldhash::HashSet;

use super::frames::Found;
use crate::framenet::{FrameId, Ontology};
use crate::lexicon::{Extension, Sense, Target};
use crate::load::Contents;
use crate::syntax::words::{Word, WordCache};
use crate::{Error, Frame, Lexicon, Result, Sentence};

/// What the caller has asked of a parser, resolved against its model.
#[derive(Default)]
pub(super) struct Selection {
    pub lexicon: Lexicon,
    pub min_score: f32,
    pub min_element_score: Option<f32>,
    pub events: bool,
    only: Option<HashSet<FrameId>>,
}

impl Selection {
    pub fn set_only(&mut self, model: &Contents, names: &[impl AsRef<str>]) -> Result<()> {
        if names.is_empty() {
            self.only = None;
            return Ok(());
        }
        let mut frames = HashSet::default();
        for name in names.iter().map(|name| name.as_ref().trim()) {
            let frame = model.front_end.ontology.require(name.strip_suffix('+').unwrap_or(name));
            let frame = frame.map_err(|error| Error::Options(error.to_string()))?;
            frames.extend(if name.ends_with('+') { with_heirs(&model.front_end.ontology, frame) } else { vec![frame] });
        }
        self.only = Some(frames);
        Ok(())
    }

    /// The model's extension, if it has one and the caller wants it.
    pub fn extension<'a>(&self, model: &'a Contents) -> Option<&'a Extension> {
        model.parser.as_ref()?.extension.as_ref().filter(|_| self.lexicon == Lexicon::Extended)
    }

    fn wants(&self, frame: FrameId) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&frame))
    }

    /// Whether some tagging of these words could give a wanted frame a target. If not, no network need see them.
    pub fn may_occur_in(&self, words: &[&Word], model: &Contents, cache: &WordCache) -> bool {
        let is_extended = self.extension(model).is_some();
        let is_wanted =
            |sense: &Sense| self.wants(sense.frame) && (is_extended || sense.is_listed() || sense.is_users());
        self.only.is_none() || model.front_end.lexicon.may_evoke(words, cache, is_wanted)
    }

    /// Drops the targets that cannot change the result: those that neither may evoke a wanted frame, nor are rivals,
    /// directly or not, of one that may. Found targets are in the order of their first tokens.
    pub fn keep_relevant(&self, targets: &mut Vec<Target<'_>>) {
        if self.only.is_none() {
            return;
        }
        let (mut rivals, mut end, mut is_wanted) = (Vec::new(), 0, false);
        for target in std::mem::take(targets) {
            if target.tokens[0] >= end {
                targets.extend(rivals.drain(..).filter(|_| is_wanted));
                is_wanted = false;
            }
            end = end.max(target.tokens[target.tokens.len() - 1] + 1);
            target.for_each_candidate(|candidate| is_wanted |= self.wants(candidate.frame));
            rivals.push(target);
        }
        targets.extend(rivals.into_iter().filter(|_| is_wanted));
    }

    /// A frame, if the caller wants it and it scores enough.
    pub fn pass(&self, Found { id, frame, .. }: Found) -> Option<Frame> {
        (self.wants(id) && frame.score >= self.min_score).then_some(frame)
    }

    /// Drops unwanted frames and elements. It comes last, since an element's macrorole depends on the others.
    pub fn trim(&self, sentence: &mut Sentence) {
        let least = self.min_element_score.unwrap_or(self.min_score);
        sentence.frames.retain(|frame| frame.event || !self.events);
        sentence.frames.iter_mut().for_each(|frame| frame.elements.retain(|element| element.score >= least));
    }

    /// Whether a finished sentence belongs in the result.
    pub fn keeps(&self, sentence: &Sentence) -> bool {
        self.only.is_none() || !sentence.frames.is_empty()
    }
}

/// Refuses a threshold that is no probability.
pub(super) fn checked_score(what: &str, score: f32) -> Result<f32> {
    if !(0.0..=1.0).contains(&score) {
        return Err(Error::Options(format!("the {what} must be from 0 to 1, not {score}")));
    }
    Ok(score)
}

/// A frame, and all that inherit from it, directly or not.
fn with_heirs(ontology: &Ontology, frame: FrameId) -> Vec<FrameId> {
    let mut family = vec![frame];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        let name = &ontology.frame(parent).name;
        let links = ontology.relations().iter().filter(|link| link.kind == "Inheritance" && &link.parent == name);
        let heirs: Vec<_> =
            links.filter_map(|link| ontology.find(&link.child)).filter(|f| !family.contains(f)).collect();
        family.extend(heirs);
        next += 1;
    }
    family
}
