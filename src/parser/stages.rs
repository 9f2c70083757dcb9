//! One thread's way through the front end and the frame parser.

use super::deadline::Deadline;
use super::draft::Draft;
use super::frames::{Namer, settle_overlaps};
use super::seam::{Outcome, Pending, Seam};
use super::selection::Selection;
use super::window;
use crate::lexicon::{Extension, Origin, PendingTarget};
use crate::load::{Contents, FrontEnd};
use crate::network::batch::{Limits, Tagged};
use crate::syntax::Analysis;
use crate::syntax::tree::Tree;
use crate::syntax::words::{Word, WordCache};
use crate::{GivenTarget, Model, Result, Tokenized, events};

/// All that one thread keeps from call to call.
pub(super) struct Stages {
    cache: WordCache,
    seam: Seam,
}

impl Stages {
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self { cache: WordCache::new(model.contents().front_end.words.clone()), seam: Seam::new(model)? })
    }

    pub fn warm_up(&mut self, limits: Limits) -> Result<()> {
        self.seam.warm_up(limits)
    }

    /// Fills in the syntax and the frames of sentences that are not empty.
    ///
    /// It makes three passes, around the two networks. A GPU's share of sentences fits no cache, so each pass does all
    /// that it can, and goes in the order of the text, in which the results will be written and freed.
    pub fn run(
        &mut self,
        model: &Contents,
        wanted: &Selection,
        drafts: &mut [&mut Draft<'_>],
        deadline: Deadline<'_>,
    ) -> Result<()> {
        deadline.check()?;
        self.cache.trim();
        let (cache, front_end, extension) = (&self.cache, &model.front_end, wanted.extension(model));
        drafts.sort_by_cached_key(|draft| draft.number);
        let (mut drafts, words): (Vec<_>, Vec<_>) = drafts
            .iter_mut()
            .map(|draft| (cache.read(draft.sentence.words()), &mut **draft))
            .filter(|(words, draft)| draft.names_its_units() || wanted.may_occur_in(words, model, cache))
            .map(|(words, draft)| (draft, words))
            .unzip();
        let tagged = self.seam.tag(&words, |sentence| drafts[sentence].needs_tagger())?;

        let (mut analyses, mut pending) = (Vec::with_capacity(drafts.len()), Vec::new());
        for (sentence, ((draft, words), tagged)) in drafts.iter_mut().zip(words).zip(tagged).enumerate() {
            let given = std::mem::take(&mut draft.syntax);
            let syntax = Analysis { given, ..analysis(front_end, cache, words, tagged, draft.given) };
            let mut targets = match draft.given_targets() {
                _ if model.parser.is_none() => Vec::new(),
                Some(all) => all.iter().map(|each| given_target(front_end, cache, &syntax, each, extension)).collect(),
                None => front_end.lexicon.find_targets(&syntax, cache, extension),
            };
            wanted.keep_relevant(&mut targets);
            pending.extend(targets.into_iter().map(|target| {
                let window = window::around(&target.tokens, syntax.words.len());
                Pending { sentence, window, target, outcome: Outcome::default() }
            }));
            draft.take_syntax(&syntax);
            analyses.push(syntax);
        }
        let Some(parser) = &model.parser else { return Ok(()) };
        self.seam.decide(parser, &analyses, &mut pending, deadline)?;

        let (mut pending, mut found) = (pending.into_iter().peekable(), Vec::new());
        for (sentence, (draft, syntax)) in drafts.into_iter().zip(analyses).enumerate() {
            let namer = Namer { model, parser, sentence: &draft.sentence, syntax: &syntax };
            while let Some(target) = pending.next_if(|target| target.sentence == sentence) {
                let steps = self.seam.steps(&target.outcome);
                found.extend(namer.frame(target, steps)?);
            }
            if draft.given_targets().is_none() {
                settle_overlaps(&mut found);
            }
            draft.sentence.frames.reserve_exact(found.len());
            draft.sentence.frames.extend(found.drain(..).filter_map(|found| wanted.pass(found)));
            events::annotate(&mut draft.sentence, &model.user_roles);
            wanted.trim(&mut draft.sentence);
        }
        Ok(())
    }
}

/// Takes each of tags, heads and lemmas from the caller if given, and else from the front end.
pub(super) fn analysis<'a>(
    front_end: &'a FrontEnd,
    cache: &'a WordCache,
    words: Vec<&'a Word>,
    tagged: &[Tagged],
    given: Option<&Tokenized>,
) -> Analysis<'a> {
    let tags: Vec<_> = match given.and_then(|given| given.pos.as_ref()) {
        Some(tags) => tags.iter().map(|tag| cache.given_tag(tag)).collect(),
        None => tagged.iter().map(|token| &front_end.tags[token.tag as usize]).collect(),
    };
    let lemmas = match given.and_then(|given| given.lemmas.as_ref()) {
        Some(lemmas) => lemmas.iter().map(|lemma| cache.given_lemma(lemma)).collect(),
        None => words.iter().zip(&tags).map(|(word, tag)| cache.lemma(word, tag.inflection)).collect(),
    };
    let tree = given.and_then(|given| given.heads.clone()).map_or_else(|| Tree::repair(tagged), Tree::new);
    Analysis { words, tags, lemmas, tree, ..Analysis::default() }
}

/// A target that the caller gave, with what the lexicon knows of it.
pub(super) fn given_target<'a>(
    front_end: &'a FrontEnd,
    cache: &WordCache,
    sentence: &Analysis<'_>,
    given: &GivenTarget,
    extension: Option<&'a Extension>,
) -> PendingTarget<'a> {
    let mut tokens = given.tokens.clone();
    tokens.sort_unstable();
    tokens.dedup();
    let senses = front_end.lexicon.given_senses(sentence, &tokens, given.lu.as_deref(), cache, extension);
    let frame = given.frame.as_deref().and_then(|name| front_end.catalog.find(name));
    PendingTarget { tokens, senses, origin: Origin::Given(frame) }
}
