//! The tasks between the reader and the workers.
//!
//! A task takes up room from when it is read until its output is written, so one limit bounds all that is in flight.
//! A worker takes whatever is waiting and never waits for more: a busy run gets full chunks, and a dialogue gets
//! each line answered at once.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Room for each worker: the chunk that it parses, one that waits for an earlier chunk, and two to come.
const CHUNKS_IN_FLIGHT: usize = 4;

const FIRST_CHUNK: usize = 512;

pub struct Queue<T> {
    state: Mutex<State<T>>,
    has_tasks: Condvar,
    has_room: Condvar,
    chunk_size: usize,
    workers: usize,
}

struct State<T> {
    waiting: VecDeque<(T, usize)>,
    waiting_size: usize,
    unwritten_size: usize,
    chunks_taken: u64,
    closed: bool,
}

/// Tasks that follow one another in the input.
pub struct Chunk<T> {
    /// Its place among the chunks, from 0.
    pub number: u64,
    pub size: usize,
    pub tasks: Vec<T>,
}

impl<T> Queue<T> {
    pub fn new(chunk_size: usize, workers: usize) -> Self {
        let state =
            State { waiting: VecDeque::new(), waiting_size: 0, unwritten_size: 0, chunks_taken: 0, closed: false };
        Self { state: Mutex::new(state), has_tasks: Condvar::new(), has_room: Condvar::new(), chunk_size, workers }
    }

    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a task, then waits until there is room to read another. It breaks if no more are wanted.
    pub fn push(&self, task: T, size: usize) -> ControlFlow<()> {
        let mut state = self.lock();
        if !state.closed {
            state.waiting.push_back((task, size));
            state.waiting_size += size;
            state.unwritten_size += size;
            self.has_tasks.notify_one();
        }
        let room = self.chunk_size * self.workers * CHUNKS_IN_FLIGHT;
        let state = self.has_room.wait_while(state, |state| state.unwritten_size >= room && !state.closed);
        if state.is_ok_and(|state| !state.closed) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    /// Waits for tasks, and gives `None` when there will be no more.
    pub fn take(&self) -> Option<Chunk<T>> {
        let mut state =
            self.has_tasks.wait_while(self.lock(), |state| state.waiting.is_empty() && !state.closed).ok()?;
        // Chunks grow at first, so that output starts at once, and shrink at the end, so that all finish together.
        let grown = FIRST_CHUNK << (state.chunks_taken / self.workers as u64).min(16);
        let share = (state.waiting_size / self.workers).min(self.chunk_size).min(grown);
        let mut chunk = Chunk { number: state.chunks_taken, size: 0, tasks: Vec::new() };
        while chunk.tasks.is_empty() || chunk.size < share {
            let (task, size) = state.waiting.pop_front()?;
            chunk.tasks.push(task);
            chunk.size += size;
        }
        state.waiting_size -= chunk.size;
        state.chunks_taken += 1;
        Some(chunk)
    }

    /// Gives back the room of a chunk whose output has been handed on.
    pub fn release(&self, size: usize) {
        self.lock().unwritten_size -= size;
        self.has_room.notify_one();
    }

    /// No more tasks come. Those that wait are still taken.
    pub fn close(&self) {
        self.lock().closed = true;
        self.has_tasks.notify_all();
        self.has_room.notify_all();
    }

    /// No more tasks are taken either.
    pub fn cancel(&self) {
        self.close();
        self.lock().waiting.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reader_is_never_further_ahead_than_the_room() {
        let queue = Queue::new(10, 1);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                assert!((0..1000).all(|task| queue.push(task, 2).is_continue()));
                queue.close();
            });
            let mut seen = Vec::new();
            while let Some(chunk) = queue.take() {
                assert!(chunk.size <= 10 && queue.lock().unwritten_size <= 10 * CHUNKS_IN_FLIGHT);
                seen.extend(chunk.tasks);
                queue.release(chunk.size);
            }
            assert!(seen.into_iter().eq(0..1000));
        });
    }
}
