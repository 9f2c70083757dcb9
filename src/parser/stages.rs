//! One thread's way through the front end and the parser.

use super::Deadline;
use super::draft::Draft;
use super::frames::{self, Plan};
use super::rows::{push_for_tagger, push_sentence};
use super::selection::Selection;
use crate::backend::{Batch, Decision, Limits, Tagged, Tokens, Worker};
use crate::load::Contents;
use crate::syntax::Analysis;
use crate::syntax::spelling::{self, Word};
use crate::syntax::tree::Tree;
use crate::{Model, Result, Tokenized, events};

/// A back end's worker, and the buffers that cross the seam.
pub(super) struct Lane {
    worker: Box<dyn Worker>,
    tokens: Tokens,
    tagged: Vec<Tagged>,
    batch: Batch,
    decisions: Vec<Decision>,
}

impl Lane {
    pub fn new(model: &Model) -> Result<Self> {
        let worker = model.backend().engine.clone().worker()?;
        Ok(Self {
            worker,
            tokens: Tokens::default(),
            tagged: Vec::new(),
            batch: Batch::default(),
            decisions: Vec::new(),
        })
    }

    pub fn warm_up(&mut self, limits: Limits) -> Result<()> {
        self.worker.warm_up(limits)
    }

    /// Fills in the syntax and the frames of sentences that are not empty.
    pub fn run(
        &mut self,
        model: &Model,
        wanted: &Selection,
        drafts: &mut [&mut Draft<'_>],
        end: Deadline,
    ) -> Result<()> {
        end.check()?;
        let contents = model.contents();
        let (mut drafts, words): (Vec<_>, Vec<_>) = drafts
            .iter_mut()
            .map(|draft| (spelling::read(draft.sentence.words()), &mut **draft))
            .filter(|(words, draft)| draft.given.is_some() || wanted.may_occur_in(words, &contents.lemmatizer))
            .map(|(words, draft)| (draft, words))
            .unzip();

        let analyses = self.analyse(contents, &drafts, words)?;
        if contents.network.finds_frames() {
            self.find_frames(model, wanted, &mut drafts, &analyses, end)?;
        }
        for (draft, Analysis { tags, lemmas, tree, .. }) in drafts.into_iter().zip(analyses) {
            for (token, ((pos, lemma), &head)) in
                draft.sentence.tokens.iter_mut().zip(tags.into_iter().zip(lemmas).zip(tree.heads()))
            {
                (token.pos, token.lemma, token.head) = (pos, lemma, head);
            }
            events::annotate(&mut draft.sentence);
            wanted.trim(&mut draft.sentence);
        }
        Ok(())
    }

    /// The front end. A sentence that came with tags and heads skips the network.
    fn analyse(&mut self, model: &Contents, drafts: &[&mut Draft<'_>], words: Vec<Vec<Word>>) -> Result<Vec<Analysis>> {
        let needs_tagger =
            |draft: &Draft<'_>| draft.given.is_none_or(|given| given.pos.is_none() || given.heads.is_none());
        self.tokens.clear();
        for (_, words) in drafts.iter().zip(&words).filter(|(draft, _)| needs_tagger(draft)) {
            push_for_tagger(&mut self.tokens, model, words);
        }
        if self.tokens.sentences() > 0 {
            self.worker.tag(&self.tokens, &mut self.tagged)?;
        }
        let mut tagged = self.tagged.as_slice();
        let analyse = |(draft, words): (&&mut Draft<'_>, Vec<Word>)| {
            let own = tagged.split_off(..if needs_tagger(draft) { words.len() } else { 0 }).unwrap_or_default();
            Analysis { given: draft.syntax.clone(), ..analysis(model, words, own, draft.given) }
        };
        Ok(drafts.iter().zip(words).map(analyse).collect())
    }

    /// KID or the SegRNN, in batches of bounded size. Only a sentence too large for any batch spans several.
    fn find_frames(
        &mut self,
        model: &Model,
        wanted: &Selection,
        drafts: &mut [&mut Draft<'_>],
        analyses: &[Analysis],
        deadline: Deadline,
    ) -> Result<()> {
        let (contents, most_rows) = (model.contents(), model.backend().engine.batch_rows());
        let mut plans = Vec::new();
        for (sentence, (draft, analysis)) in drafts.iter().zip(analyses).enumerate() {
            let all = frames::plan(contents, analysis, draft.given.and_then(|given| given.targets.as_deref()));
            let may_be_wanted = |plan: &Plan<'_>| plan.candidates(contents).iter().any(|c| wanted.wants(c.frame));
            plans.extend(all.into_iter().filter(may_be_wanted).map(|plan| (sentence, plan)));
        }

        let (mut waiting, mut last_sentence) = (plans.as_slice(), None);
        while !waiting.is_empty() {
            deadline.check()?;
            self.batch.clear();
            self.batch.continued = last_sentence == Some(waiting[0].0);
            for plans in waiting.chunk_by(|a, b| a.0 == b.0) {
                let analysis = &analyses[plans[0].0];
                let room = most_rows.saturating_sub(self.batch.rows()) / analysis.words.len();
                if room < plans.len() && self.batch.rows() > 0 {
                    break;
                }
                push_sentence(&mut self.batch, contents, analysis);
                plans.iter().take(room.max(1)).for_each(|(_, plan)| plan.push(&mut self.batch, contents, analysis));
                last_sentence = Some(plans[0].0);
                if room < plans.len() {
                    break;
                }
            }
            self.worker.parse(&self.batch, &mut self.decisions)?;

            let sent = waiting.split_off(..self.batch.targets.len()).unwrap_or_default();
            for ((sentence, plan), decision) in sent.iter().zip(&self.decisions).filter(|(_, d)| wanted.wants(d.frame))
            {
                let (analysis, sentence) = (&analyses[*sentence], &mut drafts[*sentence].sentence);
                let frame = plan.frame(contents, sentence, analysis, decision)?;
                sentence.frames.extend((frame.score >= wanted.min_score).then_some(frame));
            }
        }
        Ok(())
    }
}

/// Takes each of tags, heads and lemmas from the caller if given, and else from the front end.
pub(super) fn analysis(model: &Contents, words: Vec<Word>, tagged: &[Tagged], given: Option<&Tokenized>) -> Analysis {
    let tags = given.and_then(|given| given.pos.clone());
    let tags = tags.unwrap_or_else(|| tagged.iter().map(|token| model.tags[token.tag as usize].clone()).collect());
    let tree = given.and_then(|given| given.heads.clone()).map_or_else(|| Tree::repair(tagged), Tree::new);
    let lemmas = given.and_then(|given| given.lemmas.clone()).unwrap_or_else(|| {
        words.iter().zip(&tags).map(|(word, tag)| model.lemmatizer.lemma(&word.lower, tag)).collect()
    });
    Analysis::new(words, tags, lemmas, tree)
}
