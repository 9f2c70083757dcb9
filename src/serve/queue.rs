//! Requests that wait for a worker. A batch is whatever has piled up, so an idle server adds no wait.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::failure::Failure;

/// The most body that is batched together: some 40 sentences. A larger request goes alone, so it delays no other's
/// answer while there is another worker.
const BATCH_BYTES: usize = 6 << 10;

/// What a request wants back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Json,
    Drawing,
}

pub(super) struct Job {
    pub body: Vec<u8>,
    pub answer: Answer,
    pub deadline: Instant,
    pub reply: oneshot::Sender<Result<Vec<u8>, Failure>>,
    pub place: OwnedSemaphorePermit,
}

impl Job {
    /// The place is free before the client hears back, so that its next request is never refused for this one.
    pub(super) fn finish(self, outcome: Result<Vec<u8>, Failure>) {
        drop(self.place);
        // The client may have gone.
        let _ = self.reply.send(outcome);
    }
}

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    closed: bool,
}

impl Queue {
    pub(super) fn push(&self, job: Job) {
        self.lock().jobs.push_back(job);
        self.changed.notify_one();
    }

    /// Waits for the oldest jobs that somebody still wants. `None` once the queue is closed.
    pub(super) fn next_batch(&self) -> Option<Vec<Job>> {
        let idle = |state: &mut State| {
            state.jobs.retain(|job| !job.reply.is_closed());
            state.jobs.is_empty() && !state.closed
        };
        let mut state = self.changed.wait_while(self.lock(), idle).unwrap_or_else(PoisonError::into_inner);
        let mut bytes = 0;
        let fitting = state.jobs.iter().take_while(|job| {
            bytes += job.body.len();
            bytes <= BATCH_BYTES
        });
        let count = fitting.count().max(1);
        (!state.closed).then(|| state.jobs.drain(..count).collect())
    }

    /// A guard that sends the workers home, however its scope is left.
    pub(super) fn close_on_drop(&self) -> impl Drop {
        struct Closing<'a>(&'a Queue);
        impl Drop for Closing<'_> {
            fn drop(&mut self) {
                self.0.lock().closed = true;
                self.0.changed.notify_all();
            }
        }
        Closing(self)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tokio::sync::Semaphore;

    use super::*;

    #[test]
    fn waiting_jobs_are_batched_in_order_but_not_with_a_large_or_abandoned_one() {
        let (queue, places) = (Queue::default(), Arc::new(Semaphore::new(5)));
        let mut clients = Vec::from([1, 2, 3, BATCH_BYTES + 1, 4].map(|size| {
            let ((reply, client), place) = (oneshot::channel(), places.clone().try_acquire_owned().unwrap());
            queue.push(Job { body: vec![0; size], answer: Answer::Json, deadline: Instant::now(), reply, place });
            client
        }));
        clients.remove(1);
        let sizes = || Some(queue.next_batch()?.iter().map(|job| job.body.len()).collect::<Vec<_>>());
        assert_eq!([sizes(), sizes(), sizes()], [Some(vec![1, 3]), Some(vec![BATCH_BYTES + 1]), Some(vec![4])]);
        drop(queue.close_on_drop());
        assert_eq!((sizes(), places.available_permits()), (None, 5));
    }
}
