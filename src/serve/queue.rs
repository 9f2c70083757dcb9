//! Requests that wait for a parser thread. A batch is whatever has piled up, so an idle server adds no wait.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::answer::{Answer, AnswerBody};
use super::failure::Failure;
use super::query::Query;
use crate::formats::write::Format;

/// The most body that is batched together: some 40 sentences. A larger request goes alone.
const BATCH_BYTES: usize = 6 << 10;

/// The largest body of each size class but the last: a few sentences, and a long article.
const CLASS_BYTES: [usize; 2] = [1 << 10, 32 << 10];
pub(super) const SIZE_CLASSES: usize = CLASS_BYTES.len() + 1;

/// A request whose body has arrived.
pub(super) struct ParseRequest {
    pub body: Vec<u8>,
    pub query: Query,
    /// `Jsonl` for the API, and `Html` for the page.
    pub format: Format,
    pub reply: oneshot::Sender<Result<AnswerBody, Failure>>,
    pub place: OwnedSemaphorePermit,
}

impl ParseRequest {
    /// From 0, for the smallest. A request may interrupt one of a larger class.
    pub(super) fn size_class(&self) -> usize {
        CLASS_BYTES.partition_point(|&bytes| bytes < self.body.len())
    }

    /// Whether nobody waits for the answer: the client has gone, the time is up, or the server is ending.
    pub(super) fn is_abandoned(&self) -> bool {
        self.reply.is_closed()
    }

    /// A failure frees the place before the client hears of it, so that its next request is not refused for this one.
    pub(super) fn finish(self, outcome: Result<Answer, Failure>) {
        let Self { reply, place, .. } = self;
        // It may have been abandoned.
        let _ = reply.send(outcome.map(|answer| answer.into_body(place)));
    }
}

#[derive(Default)]
pub(super) struct RequestQueue {
    state: Mutex<QueueState>,
    changed: Condvar,
}

#[derive(Default)]
struct QueueState {
    /// The oldest first.
    requests: Vec<ParseRequest>,
    idle_threads: usize,
    closed: bool,
}

impl RequestQueue {
    pub(super) fn push(&self, request: ParseRequest) {
        self.lock().requests.push(request);
        self.changed.notify_one();
    }

    /// Waits for a batch that begins with the oldest request. `None` once the queue is closed.
    pub(super) fn next_batch(&self) -> Option<Vec<ParseRequest>> {
        let mut state = self.lock();
        while !state.closed {
            if let Some(batch) = state.take_batch(|_| true) {
                return Some(batch);
            }
            state.idle_threads += 1;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.idle_threads -= 1;
        }
        None
    }

    /// A batch of one size class for a busy thread, unless there is an idle thread to take it.
    pub(super) fn batch_of_class(&self, class: usize) -> Option<Vec<ParseRequest>> {
        let mut state = self.lock();
        if state.idle_threads > 0 { None } else { state.take_batch(|request| request.size_class() == class) }
    }

    pub(super) fn waiting_requests(&self) -> usize {
        self.lock().requests.iter().filter(|request| !request.is_abandoned()).count()
    }

    pub(super) fn idle_threads(&self) -> usize {
        self.lock().idle_threads
    }

    /// A guard that ends the parser threads, however its scope is left.
    pub(super) fn close_on_drop(&self) -> impl Drop {
        struct Closing<'a>(&'a RequestQueue);
        impl Drop for Closing<'_> {
            fn drop(&mut self) {
                self.0.lock().closed = true;
                self.0.changed.notify_all();
            }
        }
        Closing(self)
    }

    fn lock(&self) -> MutexGuard<'_, QueueState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl QueueState {
    /// The oldest request that is `wanted`, and later ones of its size class and its options, as far as they fit.
    fn take_batch(&mut self, wanted: impl Fn(&ParseRequest) -> bool) -> Option<Vec<ParseRequest>> {
        self.requests.retain(|request| !request.is_abandoned());
        let first = self.requests.remove(self.requests.iter().position(wanted)?);
        let mut bytes = first.body.len();
        let joins = |request: &mut ParseRequest| {
            let is_alike = request.size_class() == first.size_class() && request.query.options == first.query.options;
            bytes += if is_alike { request.body.len() } else { 0 };
            is_alike && bytes <= BATCH_BYTES
        };
        let mut batch: Vec<_> = self.requests.extract_if(.., joins).collect();
        batch.insert(0, first);
        Some(batch)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tokio::sync::Semaphore;

    use super::*;

    #[test]
    fn a_batch_has_requests_of_one_size_class_and_the_same_options_that_somebody_waits_for() {
        let (queue, places) = (RequestQueue::default(), Arc::new(Semaphore::new(8)));
        let mut clients = Vec::from([1, 2, 4000, 3, 50_000, 4, 2000, 3000].map(|size| {
            let ((reply, client), place) = (oneshot::channel(), places.clone().try_acquire_owned().unwrap());
            let mut query = Query::default();
            query.options.events = size == 3;
            queue.push(ParseRequest { body: vec![0; size], query, format: Format::Jsonl, reply, place });
            client
        }));
        clients.remove(1);
        let sizes = |batch: Option<Vec<ParseRequest>>| -> Vec<_> {
            batch.iter().flatten().map(|request| request.body.len()).collect()
        };
        assert_eq!(sizes(queue.next_batch()), [1, 4]);
        assert_eq!(sizes(queue.next_batch()), [4000, 2000]);
        assert_eq!(sizes(queue.batch_of_class(1)), [3000]);
        assert!(queue.batch_of_class(1).is_none());
        assert_eq!([sizes(queue.next_batch()), sizes(queue.next_batch())], [[3], [50_000]]);
        drop(queue.close_on_drop());
        assert_eq!((queue.next_batch().is_none(), places.available_permits()), (true, 8));
    }
}
