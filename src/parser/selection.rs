//! Which frames the caller wants, and the work that this saves.

use foldhash::HashSet;

use crate::framenet::{FrameId, Ontology};
use crate::load::Contents;
use crate::syntax::lemmas::{INFLECTED_TAGS, Lemmatizer};
use crate::syntax::spelling::{Word, fold};
use crate::{Error, Lexicon, Result, Sentence};

/// What the caller has asked of a parser, resolved against its model.
#[derive(Default)]
pub(super) struct Selection {
    pub lexicon: Lexicon,
    pub min_score: f32,
    pub min_element_score: Option<f32>,
    pub events: bool,
    only: Option<Only>,
}

struct Only {
    frames: HashSet<FrameId>,
    /// The first words of those frames' lexical units.
    cues: HashSet<String>,
}

impl Selection {
    pub fn set_only(&mut self, model: &Contents, names: &[impl AsRef<str>]) -> Result<()> {
        if names.is_empty() {
            self.only = None;
            return Ok(());
        }
        let mut frames = HashSet::default();
        for name in names.iter().map(|name| name.as_ref().trim()) {
            let frame = model.ontology.require(name.strip_suffix('+').unwrap_or(name));
            let frame = frame.map_err(|error| Error::Options(error.to_string()))?;
            frames.extend(if name.ends_with('+') { with_heirs(&model.ontology, frame) } else { vec![frame] });
        }
        let cues = model.lexicon.first_words(|frame| frames.contains(&frame)).map(String::from).collect();
        self.only = Some(Only { frames, cues });
        Ok(())
    }

    pub fn wants(&self, frame: FrameId) -> bool {
        self.only.as_ref().is_none_or(|only| only.frames.contains(&frame))
    }

    /// Whether some tagging of these words could give a wanted frame a target. If not, no network need see them.
    pub fn may_occur_in(&self, words: &[Word], lemmatizer: &Lemmatizer) -> bool {
        let Some(Only { cues, .. }) = &self.only else { return true };
        words.iter().any(|word| {
            let inflects_a_cue = |tag: &&str| {
                let lemma = lemmatizer.lemma(&word.lower, tag);
                lemma != word.lower && cues.contains(&fold(&lemma))
            };
            cues.contains(&word.key) || INFLECTED_TAGS.iter().any(inflects_a_cue)
        })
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
