//! Takes records through every stage: sentences, syntax, targets, frames.

mod deadline;
mod draft;
mod frames;
mod model;
mod rows;
mod seam;
mod selection;
mod self_check;
mod stages;
mod threads;
mod window;

use std::time::Duration;

use deadline::Deadline;
use draft::Draft;
pub use model::{Info, Model};
use selection::{Selection, checked_score};
use stages::Stages;

use crate::network::batch::Limits;
use crate::options::MAX_THREADS;
use crate::{Error, Input, Lexicon, MAX_SENTENCE_TOKENS, Options, Result, Sentence};

/// Parses text with one model. It owns its buffers, may move between threads, and is used by one at a time.
///
/// A sentence's result never depends on the thread count or on what else is parsed with it.
pub struct Parser {
    model: Model,
    selection: Selection,
    deadline: Option<Duration>,
    /// One for each thread.
    stages: Vec<Stages>,
}

impl Parser {
    pub(crate) fn new(model: Model, options: &Options) -> Result<Self> {
        let threads = match options.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads @ ..=MAX_THREADS => threads,
            threads => return Err(Error::Options(format!("{threads} threads are over the limit of {MAX_THREADS}"))),
        };
        let stages = (0..threads).map(|_| Stages::new(&model)).collect::<Result<_>>()?;
        let mut parser = Self { model, selection: Selection::default(), deadline: options.deadline, stages };
        parser.set_min_score(options.min_score)?;
        parser.set_only(&options.only)?;
        Ok(parser)
    }

    /// The model that it parses with.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Sets how long each later call may take. A call gives up within about a second of that.
    pub fn set_deadline(&mut self, deadline: Option<Duration>) {
        self.deadline = deadline;
    }

    /// Sets which words and senses later calls know. The default is [`Lexicon::Extended`].
    pub fn set_lexicon(&mut self, lexicon: Lexicon) {
        self.selection.lexicon = lexicon;
    }

    /// Replaces [`Options::only`]. An unknown frame is an [`Error::Options`], and changes nothing.
    pub fn set_only(&mut self, frames: &[impl AsRef<str>]) -> Result<()> {
        self.selection.set_only(&self.model, frames)
    }

    /// Replaces [`Options::min_score`]. A score outside 0 to 1 is an [`Error::Options`], and changes nothing.
    pub fn set_min_score(&mut self, score: f32) -> Result<()> {
        self.selection.min_score = checked_score("minimum score", score)?;
        Ok(())
    }

    /// Gives elements a threshold of their own. With `None`, the default, they have the frames'.
    pub fn set_min_element_score(&mut self, score: Option<f32>) -> Result<()> {
        let checked = score.map(|score| checked_score("minimum element score", score));
        self.selection.min_element_score = checked.transpose()?;
        Ok(())
    }

    /// Sets whether later calls give only the frames that are [events](crate::Frame::event). By default they give all.
    pub fn set_events(&mut self, events: bool) {
        self.selection.events = events;
    }

    /// Parses running text. A single line break is a space, and a blank line ends a sentence.
    pub fn parse(&mut self, text: &str) -> Result<Vec<Sentence>> {
        self.parse_input(&Input::Text(text.into()))
    }

    /// Parses one record.
    pub fn parse_input(&mut self, input: &Input) -> Result<Vec<Sentence>> {
        self.parse_batch(std::slice::from_ref(input))?.pop().unwrap_or(Ok(Vec::new()))
    }

    /// Parses many records together, which is faster than one by one, and gives a result for each, in order.
    ///
    /// A bad record has an [`Error::Input`] in its place. The outer error is a failure of the whole call.
    pub fn parse_batch(&mut self, inputs: &[Input]) -> Result<Vec<Result<Vec<Sentence>>>> {
        self.parse_batch_until(inputs, &|| false)
    }

    /// Like [`parse_batch`](Self::parse_batch), but each thread asks `stop` often, and a yes ends the call with
    /// [`Error::Deadline`] within about a second. The parser stays usable.
    pub fn parse_batch_until(
        &mut self,
        inputs: &[Input],
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Result<Vec<Sentence>>>> {
        let deadline = Deadline::after(self.deadline, stop);
        let mut records = self.split(inputs, deadline)?;

        // Sentences of like length make the best batches, and long ones first keep all threads busy to the end.
        let mut drafts: Vec<_> = records.iter_mut().flatten().flatten().filter(|draft| draft.length() > 0).collect();
        drafts.iter_mut().enumerate().for_each(|(number, draft)| draft.number = number);
        drafts.sort_by_cached_key(|draft| std::cmp::Reverse(draft.length()));
        self.complete(&mut drafts, deadline)?;

        let finish = |drafts: Vec<Draft<'_>>| {
            drafts.into_iter().map(|draft| draft.sentence).filter(|sentence| self.selection.keeps(sentence)).collect()
        };
        Ok(records.into_iter().map(|record| record.map(finish)).collect())
    }

    /// Cuts each record into sentences, or says what is wrong with it.
    fn split<'a>(&mut self, inputs: &'a [Input], deadline: Deadline<'_>) -> Result<Vec<Result<Vec<Draft<'a>>>>> {
        /// A thread takes about so many bytes of text at a time, which are worth the start of one.
        const SHARE: usize = 16 << 10;
        let model = self.model.contents();
        let mut records: Vec<_> = inputs.iter().map(|_| Ok(Vec::new())).collect();
        let mut pairs: Vec<_> = inputs.iter().zip(&mut records).collect();
        threads::share(&mut self.stages, threads::runs(&mut pairs, SHARE, |(input, _)| input.size()), |_, run| {
            for (input, record) in run {
                **record = match Draft::all_of(input, model, deadline) {
                    Err(Error::Deadline) => return Err(Error::Deadline),
                    drafts => drafts,
                };
            }
            Ok(())
        })?;
        Ok(records)
    }

    /// Deals the drafts out to the threads, in groups that the tagger takes as one batch.
    fn complete(&mut self, drafts: &mut [&mut Draft<'_>], deadline: Deadline<'_>) -> Result<()> {
        /// Below this many tokens, starting a thread costs more than it saves.
        const SMALLEST_SHARE: usize = 32;
        let Self { model, selection, stages, .. } = self;
        let tokens: usize = drafts.iter().map(|draft| draft.length()).sum();
        let share = tokens.div_ceil(stages.len()).max(SMALLEST_SHARE).min(model.backend().engine.batch_rows());
        let groups = threads::runs(drafts, share, |draft| draft.length());
        threads::share(stages, groups, |stages, group| stages.run(model.contents(), selection, group, deadline))
    }

    /// Reserves all that a call with so many sentences of so many tokens needs, so that the first is as fast as any.
    pub fn warm_up(&mut self, sentences: usize, tokens_per_sentence: usize) -> Result<()> {
        let sentence_tokens = tokens_per_sentence.clamp(1, MAX_SENTENCE_TOKENS);
        let most = self.model.backend().engine.batch_rows().max(sentence_tokens);
        let tokens = sentences.max(1).saturating_mul(sentence_tokens).min(most);
        // At worst every token is a target.
        let limits = Limits { sentence_tokens, tokens, targets: tokens, rows: (tokens * sentence_tokens).min(most) };
        self.stages.iter_mut().try_for_each(|stages| stages.warm_up(limits))
    }
}

impl std::fmt::Debug for Parser {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Parser")
            .field("model", &self.model)
            .field("threads", &self.stages.len())
            .finish_non_exhaustive()
    }
}
