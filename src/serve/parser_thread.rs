//! A thread that answers batches of requests, and interrupts a large request for smaller ones.
//!
//! The parser asks every few milliseconds whether it should stop. The thread uses that call to answer waiting requests
//! of a smaller size class, with another parser, and then lets the first go on. So a large request needs no cutting,
//! which could change where its sentences end.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::failure::Failure;
use super::queue::{ParseRequest, SIZE_CLASSES};
use super::{RequestOptions, Server, batch};
use crate::{Error, Model, Options, Parser, Result};

/// The least time between two looks at the queue for requests of one size class.
const LOOK_INTERVAL: Duration = Duration::from_micros(500);

pub(super) struct ParserThread<'a> {
    server: &'a Server,
    /// One for each size class, made when it is first needed.
    parsers: [Option<ConfiguredParser>; SIZE_CLASSES],
}

impl<'a> ParserThread<'a> {
    /// Fails if the server's default options are bad.
    pub(super) fn new(server: &'a Server) -> Result<Self> {
        let mut smallest = ConfiguredParser::new(&server.model)?;
        smallest.with(&server.settings.defaults)?.warm_up(8, 32)?;
        let mut parsers = [const { None }; SIZE_CLASSES];
        parsers[0] = Some(smallest);
        Ok(Self { server, parsers })
    }

    pub(super) fn run(mut self) {
        while let Some(requests) = self.server.queue.next_batch() {
            answer(self.server, &mut self.parsers, requests);
        }
    }
}

/// Answers a batch, which is not empty. `parsers` reaches at least to its size class.
fn answer(server: &Server, parsers: &mut [Option<ConfiguredParser>], requests: Vec<ParseRequest>) {
    let (smaller, own) = parsers.split_at_mut(requests[0].size_class());
    let interruptions = Mutex::new(Interruptions { parsers: smaller, allowed_at: [Instant::now(); SIZE_CLASSES] });
    let stop = || {
        interruptions.lock().unwrap_or_else(PoisonError::into_inner).answer_waiting(server);
        requests.iter().all(ParseRequest::is_abandoned)
    };
    // A batch that meets a bug must not take the service down. Its parser is not put back, since its state is unknown.
    let outcomes = catch_unwind(AssertUnwindSafe(|| {
        let mut parser = own[0].take().map_or_else(|| ConfiguredParser::new(&server.model), Ok)?;
        let options = &requests[0].query.options;
        let outcomes = parser.with(options).and_then(|parser| batch::answer(server, parser, &requests, &stop));
        own[0] = Some(parser);
        outcomes
    }));
    let failure = match outcomes {
        Ok(Ok(outcomes)) => {
            return requests.into_iter().zip(outcomes).for_each(|(request, outcome)| request.finish(outcome));
        }
        Ok(Err(error)) => {
            if matches!(error, Error::DeviceLost(_)) {
                _ = server.broken.set(error.clone());
            }
            Failure::of(&error, &server.settings)
        }
        Err(_) => Failure::internal(),
    };
    requests.into_iter().for_each(|request| request.finish(Err(failure.clone())));
}

/// The size classes that may interrupt a batch.
struct Interruptions<'a> {
    /// One for each class below the batch's own.
    parsers: &'a mut [Option<ConfiguredParser>],
    /// When each class may next interrupt.
    allowed_at: [Instant; SIZE_CLASSES],
}

impl Interruptions<'_> {
    /// Answers at most one batch of each class. A class then waits for as long as it took, so that a stream of small
    /// requests cannot starve a large one.
    fn answer_waiting(&mut self, server: &Server) {
        for class in 0..self.parsers.len() {
            let start = Instant::now();
            if start < self.allowed_at[class] {
                continue;
            }
            if let Some(requests) = server.queue.batch_of_class(class) {
                answer(server, self.parsers, requests);
            }
            self.allowed_at[class] = Instant::now() + start.elapsed().max(LOOK_INTERVAL);
        }
    }
}

/// A parser that remembers its `only`, the one option that is slow to set.
struct ConfiguredParser {
    parser: Parser,
    only: BTreeSet<String>,
}

impl ConfiguredParser {
    fn new(model: &Model) -> Result<Self> {
        Ok(Self { parser: model.parser(Options::default())?, only: BTreeSet::new() })
    }

    fn with(&mut self, options: &RequestOptions) -> Result<&mut Parser> {
        if self.only != options.only {
            self.parser.set_only(&Vec::from_iter(&options.only))?;
            self.only.clone_from(&options.only);
        }
        self.parser.set_lexicon(options.lexicon);
        self.parser.set_events(options.events);
        self.parser.set_min_score(options.min_score)?;
        self.parser.set_min_element_score(options.min_element_score)?;
        Ok(&mut self.parser)
    }
}
