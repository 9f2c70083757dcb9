//! Sends sentences and targets to a back end, the longest first, since those of like length make the best batches.

use std::cmp::Reverse;
use std::ops::Range;

use super::deadline::Deadline;
use super::rows::{Passage, push_for_tagger};
use crate::backend::Worker;
use crate::framenet::FrameId;
use crate::lexicon::PendingTarget;
use crate::load::FrameParser;
use crate::network::batch::{Batch, Candidate, Decision, Limits, Step, Tagged, Tokens};
use crate::syntax::Analysis;
use crate::syntax::words::Word;
use crate::{Model, Result};

/// A back end's worker, and the buffers that go to it and come back.
pub(super) struct Seam {
    worker: Box<dyn Worker>,
    /// See [`Engine::batch_rows`](crate::backend::Engine::batch_rows).
    most_rows: usize,
    tokens: Tokens,
    tagged: Vec<Tagged>,
    batch: Batch,
    candidates: Vec<Candidate>,
    decisions: Vec<Decision>,
    /// The steps of all batches of one call of [`decide`](Self::decide).
    steps: Vec<Step>,
}

/// A target on its way through the frame parser.
pub(super) struct Pending<'a> {
    /// The number of its sentence among those that the thread has in hand.
    pub sentence: usize,
    pub window: Range<usize>,
    pub target: PendingTarget<'a>,
    pub outcome: Outcome,
}

/// A [`Decision`] without the room for steps that were not taken.
#[derive(Default)]
pub(super) struct Outcome {
    pub frame: FrameId,
    pub probability: f32,
    /// See [`Seam::steps`].
    steps: Range<usize>,
}

impl Pending<'_> {
    /// What it shares with the other targets of its passage, in the order in which passages are sent.
    fn passage(&self) -> (Reverse<usize>, usize, usize) {
        (Reverse(self.window.len()), self.sentence, self.window.start)
    }
}

impl Seam {
    pub fn new(model: &Model) -> Result<Self> {
        let engine = &model.backend().engine;
        Ok(Self {
            worker: engine.clone().worker()?,
            most_rows: engine.batch_rows(),
            tokens: Tokens::default(),
            tagged: Vec::new(),
            batch: Batch::default(),
            candidates: Vec::new(),
            decisions: Vec::new(),
            steps: Vec::new(),
        })
    }

    pub fn warm_up(&mut self, limits: Limits) -> Result<()> {
        self.worker.warm_up(limits)
    }

    /// The tagger's answers for each sentence, in one batch; none for a sentence that is not `wanted`.
    pub fn tag(&mut self, sentences: &[Vec<&Word>], wanted: impl Fn(usize) -> bool) -> Result<Vec<&[Tagged]>> {
        let mut order: Vec<_> = (0..sentences.len()).filter(|&sentence| wanted(sentence)).collect();
        order.sort_by_key(|&sentence| Reverse(sentences[sentence].len()));
        self.tokens.clear();
        order.iter().for_each(|&sentence| push_for_tagger(&mut self.tokens, &sentences[sentence]));
        if !order.is_empty() {
            self.worker.tag(&self.tokens, &mut self.tagged)?;
        }
        let mut answers = vec![[].as_slice(); sentences.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(sent, &sentence)| answers[sentence] = &self.tagged[self.tokens.sentence(sent)]);
        Ok(answers)
    }

    /// Gives each target its outcome, by KID or the SegRNN, in batches of bounded size.
    pub fn decide(
        &mut self,
        parser: &FrameParser,
        analyses: &[Analysis<'_>],
        pending: &mut [Pending<'_>],
        deadline: Deadline<'_>,
    ) -> Result<()> {
        let mut in_order: Vec<_> = pending.iter_mut().collect();
        in_order.sort_by_key(|target| target.passage());
        let (mut waiting, mut last_passage) = (in_order.as_mut_slice(), None);
        self.steps.clear();
        while !waiting.is_empty() {
            deadline.check()?;
            self.fill_batch(parser, analyses, waiting);
            self.batch.continued = last_passage == Some(waiting[0].passage());
            self.worker.parse_until(&self.batch, &mut self.decisions, &|| deadline.check())?;

            let sent = waiting.split_off_mut(..self.batch.targets.len()).unwrap_or_default();
            last_passage = sent.last().map(|target| target.passage());
            for (target, decision) in sent.iter_mut().zip(&self.decisions) {
                let steps = self.steps.len()..self.steps.len() + decision.steps().len();
                self.steps.extend_from_slice(decision.steps());
                target.outcome = Outcome { frame: decision.frame, probability: decision.probability, steps };
            }
        }
        Ok(())
    }

    /// The steps of an outcome of the last call of [`decide`](Self::decide). They count tokens within the window.
    pub fn steps(&self, outcome: &Outcome) -> &[Step] {
        &self.steps[outcome.steps.clone()]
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
