//! One thread's way through the front end and the frame parser.

use std::ops::Range;

use super::deadline::Deadline;
use super::draft::Draft;
use super::frames::{Found, Namer, settle_overlaps};
use super::rows::{Passage, push_for_tagger};
use super::selection::Selection;
use super::window;
use crate::backend::Worker;
use crate::lexicon::{Extension, Origin, Target};
use crate::load::{Contents, FrameParser, FrontEnd};
use crate::network::batch::{Batch, Candidate, Decision, Limits, Tagged, Tokens};
use crate::syntax::Analysis;
use crate::syntax::tree::Tree;
use crate::syntax::words::{Word, WordCache};
use crate::{GivenTarget, Model, Result, Tokenized, events};

/// All that one thread keeps from call to call.
pub(super) struct Stages {
    cache: WordCache,
    seam: Seam,
}

/// A back end's worker, and the buffers that go to it and come back.
struct Seam {
    worker: Box<dyn Worker>,
    /// See [`Engine::batch_rows`](crate::backend::Engine::batch_rows).
    most_rows: usize,
    tokens: Tokens,
    tagged: Vec<Tagged>,
    batch: Batch,
    candidates: Vec<Candidate>,
    decisions: Vec<Decision>,
}

/// A target on its way through the frame parser.
struct Pending<'a> {
    /// The number of its sentence among those that the thread has in hand.
    sentence: usize,
    window: Range<usize>,
    target: Target<'a>,
    found: Option<Found>,
}

impl Pending<'_> {
    /// What it shares with the other targets of its sentence of a batch.
    fn passage(&self) -> (usize, usize, usize) {
        (self.sentence, self.window.start, self.window.end)
    }
}

impl Stages {
    pub fn new(model: &Model) -> Result<Self> {
        let engine = &model.backend().engine;
        let seam = Seam {
            worker: engine.clone().worker()?,
            most_rows: engine.batch_rows(),
            tokens: Tokens::default(),
            tagged: Vec::new(),
            batch: Batch::default(),
            candidates: Vec::new(),
            decisions: Vec::new(),
        };
        Ok(Self { cache: WordCache::new(model.contents().front_end.words.clone()), seam })
    }

    pub fn warm_up(&mut self, limits: Limits) -> Result<()> {
        self.seam.worker.warm_up(limits)
    }

    /// Fills in the syntax and the frames of sentences that are not empty.
    pub fn run(
        &mut self,
        model: &Contents,
        wanted: &Selection,
        drafts: &mut [&mut Draft<'_>],
        deadline: Deadline<'_>,
    ) -> Result<()> {
        deadline.check()?;
        self.cache.trim();
        let (cache, front_end) = (&self.cache, &model.front_end);
        let (mut drafts, words): (Vec<_>, Vec<_>) = drafts
            .iter_mut()
            .map(|draft| (cache.read(draft.sentence.words()), &mut **draft))
            .filter(|(words, draft)| draft.given.is_some() || wanted.may_occur_in(words, model, cache))
            .map(|(words, draft)| (draft, words))
            .unzip();
        let analyses = self.seam.analyse(front_end, cache, &mut drafts, words)?;
        drafts.iter_mut().zip(&analyses).for_each(|(draft, analysis)| draft.take_syntax(analysis));

        let Some(parser) = &model.parser else { return Ok(()) };
        let extension = wanted.extension(model);
        let mut pending = Vec::new();
        for (sentence, (draft, analysis)) in drafts.iter().zip(&analyses).enumerate() {
            let mut targets = match draft.given_targets() {
                Some(given) => {
                    given.iter().map(|each| given_target(front_end, cache, analysis, each, extension)).collect()
                }
                None => front_end.lexicon.find_targets(analysis, cache, extension),
            };
            wanted.keep_relevant(&mut targets);
            pending.extend(targets.into_iter().map(|target| {
                let window = window::around(&target.tokens, analysis.words.len());
                Pending { sentence, window, target, found: None }
            }));
        }
        self.seam.find_frames(model, parser, &drafts, &analyses, &mut pending, deadline)?;

        let mut found = Vec::new();
        for targets in pending.chunk_by_mut(|a, b| a.sentence == b.sentence) {
            let draft = &mut drafts[targets[0].sentence];
            found.extend(targets.iter_mut().filter_map(|target| target.found.take()));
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

impl Seam {
    /// The front end. A sentence that came with tags and heads skips the network.
    fn analyse<'a>(
        &mut self,
        front_end: &'a FrontEnd,
        cache: &'a WordCache,
        drafts: &mut [&mut Draft<'_>],
        words: Vec<Vec<&'a Word>>,
    ) -> Result<Vec<Analysis<'a>>> {
        let needs_tagger =
            |draft: &Draft<'_>| draft.given.is_none_or(|given| given.pos.is_none() || given.heads.is_none());
        self.tokens.clear();
        for (_, words) in drafts.iter().zip(&words).filter(|(draft, _)| needs_tagger(draft)) {
            push_for_tagger(&mut self.tokens, words);
        }
        if self.tokens.sentences() > 0 {
            self.worker.tag(&self.tokens, &mut self.tagged)?;
        }
        let mut tagged = self.tagged.as_slice();
        let analyse = |(draft, words): (&mut &mut Draft<'_>, Vec<&'a Word>)| {
            let own = tagged.split_off(..if needs_tagger(draft) { words.len() } else { 0 }).unwrap_or_default();
            Analysis { given: std::mem::take(&mut draft.syntax), ..analysis(front_end, cache, words, own, draft.given) }
        };
        Ok(drafts.iter_mut().zip(words).map(analyse).collect())
    }

    /// KID or the SegRNN, in batches of bounded size.
    fn find_frames(
        &mut self,
        model: &Contents,
        parser: &FrameParser,
        drafts: &[&mut Draft<'_>],
        analyses: &[Analysis<'_>],
        pending: &mut [Pending<'_>],
        deadline: Deadline<'_>,
    ) -> Result<()> {
        let mut in_order: Vec<_> = pending.iter_mut().collect();
        in_order.sort_by_key(|target| target.passage());
        let (mut waiting, mut last_passage) = (in_order.as_mut_slice(), None);
        while !waiting.is_empty() {
            deadline.check()?;
            self.fill_batch(parser, analyses, waiting);
            self.batch.continued = last_passage == Some(waiting[0].passage());
            self.worker.parse_until(&self.batch, &mut self.decisions, &|| deadline.check())?;

            let sent = waiting.split_off_mut(..self.batch.targets.len()).unwrap_or_default();
            last_passage = sent.last().map(|target| target.passage());
            for (Pending { sentence, window, target, found }, decision) in sent.iter_mut().zip(&self.decisions) {
                let namer =
                    Namer { model, parser, sentence: &drafts[*sentence].sentence, syntax: &analyses[*sentence] };
                *found = namer.frame(target, window, decision)?;
            }
        }
        Ok(())
    }

    /// Makes a batch of the first of `waiting`. Only a passage that is too large for any batch spans several.
    fn fill_batch(&mut self, parser: &FrameParser, analyses: &[Analysis<'_>], waiting: &[&mut Pending<'_>]) {
        let Self { batch, candidates, most_rows, .. } = self;
        batch.clear();
        for targets in waiting.chunk_by(|a, b| a.passage() == b.passage()) {
            let passage =
                Passage { parser, sentence: &analyses[targets[0].sentence], window: targets[0].window.clone() };
            // Long words can make BERT's pieces far more work than the rows.
            let room = most_rows.saturating_sub(batch.rows().max(batch.pieces.ids.len())) / passage.window.len();
            if room < targets.len() && batch.rows() > 0 {
                return;
            }
            passage.push(batch);
            targets.iter().take(room.max(1)).for_each(|each| passage.push_target(batch, &each.target, candidates));
            if room < targets.len() {
                return;
            }
        }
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
) -> Target<'a> {
    let mut tokens = given.tokens.clone();
    tokens.sort_unstable();
    tokens.dedup();
    let senses = front_end.lexicon.given_senses(sentence, &tokens, given.lu.as_deref(), cache, extension);
    let frame = given.frame.as_deref().and_then(|name| front_end.ontology.find(name));
    Target { tokens, senses, origin: Origin::Given(frame) }
}
