//! Takes records through every stage: sentences, syntax, targets, frames.

mod draft;
mod frames;
mod model;
mod rows;
mod selection;
mod self_check;
mod stages;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use draft::Draft;
pub use model::{Info, Model};
use selection::{Selection, checked_score};
use stages::Lane;

use crate::backend::Limits;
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
    lanes: Vec<Lane>,
}

/// When the current call must give up.
#[derive(Clone, Copy)]
struct Deadline<'a> {
    end: Option<Instant>,
    stop: &'a (dyn Fn() -> bool + Sync),
}

impl Deadline<'_> {
    fn check(self) -> Result<()> {
        if self.end.is_some_and(|end| Instant::now() >= end) || (self.stop)() { Err(Error::Deadline) } else { Ok(()) }
    }
}

impl Parser {
    pub(crate) fn new(model: Model, options: &Options) -> Result<Self> {
        let threads = match options.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads @ ..=MAX_THREADS => threads,
            threads => return Err(Error::Options(format!("{threads} threads are over the limit of {MAX_THREADS}"))),
        };
        let lanes = (0..threads).map(|_| Lane::new(&model)).collect::<Result<_>>()?;
        let mut parser = Self { model, selection: Selection::default(), deadline: options.deadline, lanes };
        parser.set_min_score(options.min_score)?;
        parser.set_only(&options.only)?;
        Ok(parser)
    }

    /// The model that it parses with.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Sets how long each later call may take. The time is checked between batches.
    pub fn set_deadline(&mut self, deadline: Option<Duration>) {
        self.deadline = deadline;
    }

    /// Sets which words and senses later calls know. The default is [`Lexicon::Extended`].
    pub fn set_lexicon(&mut self, lexicon: Lexicon) {
        self.selection.lexicon = lexicon;
    }

    /// Replaces [`Options::only`]. An unknown frame is an [`Error::Options`], and changes nothing.
    pub fn set_only(&mut self, frames: &[impl AsRef<str>]) -> Result<()> {
        self.selection.set_only(self.model.contents(), frames)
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

    /// Like [`parse_batch`](Self::parse_batch), but each thread asks `stop` between batches, and a yes ends the call
    /// with [`Error::Deadline`].
    pub fn parse_batch_until(
        &mut self,
        inputs: &[Input],
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Result<Vec<Sentence>>>> {
        let deadline = Deadline { end: self.deadline.and_then(|time| Instant::now().checked_add(time)), stop };
        let mut records = Vec::with_capacity(inputs.len());
        for input in inputs {
            records.push(match Draft::all_of(input, self.model.contents(), deadline) {
                Err(Error::Deadline) => return Err(Error::Deadline),
                drafts => drafts,
            });
        }

        // Sentences of like length make the best batches, and long ones first keep all threads busy to the end.
        let mut drafts: Vec<_> = records.iter_mut().flatten().flatten().filter(|draft| draft.length() > 0).collect();
        drafts.sort_by_key(|draft| std::cmp::Reverse(draft.length()));
        self.complete(&mut drafts, deadline)?;

        let finish = |drafts: Vec<Draft<'_>>| {
            drafts.into_iter().map(|draft| draft.sentence).filter(|sentence| self.selection.keeps(sentence)).collect()
        };
        Ok(records.into_iter().map(|record| record.map(finish)).collect())
    }

    /// Deals the drafts out to the lanes, in groups that the tagger takes as one batch.
    fn complete(&mut self, mut drafts: &mut [&mut Draft<'_>], deadline: Deadline) -> Result<()> {
        /// Below this many tokens, starting a thread costs more than it saves.
        const SMALLEST_SHARE: usize = 32;
        let Self { model, selection, lanes, .. } = self;
        let tokens: usize = drafts.iter().map(|draft| draft.length()).sum();
        let share = tokens.div_ceil(lanes.len()).max(SMALLEST_SHARE).min(model.backend().engine.batch_rows());

        let mut groups = Vec::new();
        while !drafts.is_empty() {
            let totals = drafts.iter().scan(0, |total, draft| {
                *total += draft.length();
                Some(*total)
            });
            let count = totals.take_while(|&total| total <= share).count().max(1);
            groups.extend(drafts.split_off_mut(..count));
        }

        let helpers = lanes.len().min(groups.len()).saturating_sub(1);
        let queue = Mutex::new(groups.into_iter());
        let next = || queue.lock().ok()?.next();
        let work = |lane: &mut Lane| {
            std::iter::from_fn(next).try_for_each(|group| lane.run(model, selection, group, deadline))
        };
        let (own, others) = lanes.split_at_mut(1);
        // A scope gives the calling thread a handle, which leak checkers report on a C program's main thread.
        if helpers == 0 {
            return work(&mut own[0]);
        }
        std::thread::scope(|scope| {
            // A thread that cannot be started leaves its share to the others.
            let start = |lane| std::thread::Builder::new().spawn_scoped(scope, || work(lane)).ok();
            let threads: Vec<_> = others.iter_mut().take(helpers).filter_map(start).collect();
            let results =
                threads.into_iter().map(|thread| thread.join().unwrap_or_else(|e| std::panic::resume_unwind(e)));
            results.fold(work(&mut own[0]), Result::and)
        })
    }

    /// Reserves all that a call with so many sentences of so many tokens needs, so that the first is as fast as any.
    pub fn warm_up(&mut self, sentences: usize, tokens_per_sentence: usize) -> Result<()> {
        let sentence_tokens = tokens_per_sentence.clamp(1, MAX_SENTENCE_TOKENS);
        let most = self.model.backend().engine.batch_rows().max(sentence_tokens);
        let tokens = sentences.max(1).saturating_mul(sentence_tokens).min(most);
        // At worst every token is a target.
        let limits = Limits { sentence_tokens, tokens, targets: tokens, rows: (tokens * sentence_tokens).min(most) };
        self.lanes.iter_mut().try_for_each(|lane| lane.warm_up(limits))
    }
}

impl std::fmt::Debug for Parser {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Parser")
            .field("model", &self.model)
            .field("threads", &self.lanes.len())
            .finish_non_exhaustive()
    }
}
