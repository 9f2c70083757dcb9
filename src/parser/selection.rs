//! Which frames the caller wants, and the work that this saves.

use foldhash::HashSet;

use super::frames::Found;
use crate::framenet::FrameId;
use crate::lexicon::{Extension, PendingTarget, Sense};
use crate::load::Contents;
use crate::syntax::words::{Word, WordCache};
use crate::{Error, Frame, Lexicon, Model, Result, Sentence};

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
    pub fn set_only(&mut self, model: &Model, names: &[impl AsRef<str>]) -> Result<()> {
        if names.is_empty() {
            self.only = None;
            return Ok(());
        }
        let mut frames = HashSet::default();
        for name in names.iter().map(|name| name.as_ref().trim()) {
            let frame = named_frame(model, name.strip_suffix('+').unwrap_or(name))?;
            frames.extend(if name.ends_with('+') { model.ontology().with_heirs(frame) } else { vec![frame] });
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
        let is_wanted = |sense: &Sense| self.wants(sense.frame) && (is_extended || sense.is_listed || sense.is_users);
        self.only.is_none() || model.front_end.lexicon.may_evoke(words, cache, is_wanted)
    }

    /// Drops the targets that cannot change the result: those that neither may evoke a wanted frame, nor are rivals,
    /// directly or not, of one that may. Found targets are in the order of their first tokens.
    pub fn keep_relevant(&self, targets: &mut Vec<PendingTarget<'_>>) {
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

/// The frame of this name. A word in its place is an error that names the word's frames.
fn named_frame(model: &Model, name: &str) -> Result<FrameId> {
    model.contents().front_end.require(name).map_err(|error| {
        let mut frames: Vec<_> = model.senses(name).iter().map(|(_, id)| &*model.ontology().frame(*id).name).collect();
        frames.sort_unstable();
        frames.dedup();
        if frames.is_empty() {
            return Error::Options(error.to_string());
        }
        let same = model.ontology().frames().iter().find(|frame| frame.name.eq_ignore_ascii_case(name));
        let hint = same.map(|frame| format!("; did you mean {:?}?", frame.name)).unwrap_or_default();
        Error::Options(format!("unknown frame {name:?}, but as a word it evokes {}{hint}", frames.join(", ")))
    })
}
