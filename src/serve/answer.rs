//! An answer, from its first sentence until its client has taken it.
//!
//! An answer is many times the size of its request, and none of it can be sent before its status is known. So a long
//! one is held in compressed chunks, which count towards a limit, and is decompressed only as fast as its client reads.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use hyper::body::{Body, Bytes, Frame, SizeHint};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{JoinHandle, spawn_blocking};

use super::failure::Failure;

/// The size of a chunk before compression. A shorter answer is never compressed, nor refused for lack of memory.
const CHUNK_BYTES: usize = 64 << 10;

/// The memory that all answers' compressed chunks share.
#[derive(Clone)]
pub(super) struct AnswerMemory {
    limit: usize,
    /// A permit for each byte.
    free: Arc<Semaphore>,
}

impl AnswerMemory {
    pub(super) fn new(limit: usize) -> Self {
        let limit = limit.min(Semaphore::MAX_PERMITS);
        Self { limit, free: Arc::new(Semaphore::new(limit)) }
    }

    pub(super) fn used(&self) -> usize {
        self.limit - self.free.available_permits()
    }
}

/// The bytes of an answer.
pub(super) struct Answer {
    memory: AnswerMemory,
    chunks: VecDeque<CompressedChunk>,
    /// The size of all of `chunks`.
    compressed_bytes: usize,
    /// What follows the last chunk, not compressed.
    tail: Vec<u8>,
}

struct CompressedChunk {
    compressed: Box<[u8]>,
    _memory: OwnedSemaphorePermit,
}

impl Answer {
    pub(super) fn new(memory: &AnswerMemory) -> Self {
        Self { memory: memory.clone(), chunks: VecDeque::new(), compressed_bytes: 0, tail: Vec::new() }
    }

    pub(super) fn append(&mut self, mut bytes: &[u8]) -> Result<(), Failure> {
        while let Some(head) = bytes.split_off(..CHUNK_BYTES - self.tail.len()) {
            self.tail.extend_from_slice(head);
            self.compress_tail()?;
        }
        self.tail.extend_from_slice(bytes);
        Ok(())
    }

    fn compress_tail(&mut self) -> Result<(), Failure> {
        let mut compressed = Vec::new();
        let mut encoder = DeflateEncoder::new(self.tail.as_slice(), Compression::fast());
        encoder.read_to_end(&mut compressed).map_err(|_| Failure::internal())?;
        self.tail.clear();

        self.compressed_bytes += compressed.len();
        if self.compressed_bytes > self.memory.limit {
            return Err(Failure::answer_too_large(self.memory.limit));
        }
        let memory = self.memory.free.clone().try_acquire_many_owned(compressed.len() as u32);
        let memory = memory.map_err(|_| Failure::no_room_for_answer(self.memory.limit))?;
        self.chunks.push_back(CompressedChunk { compressed: compressed.into(), _memory: memory });
        Ok(())
    }

    /// Makes it a response's body, which keeps the request's place until it is sent or dropped.
    pub(super) fn into_body(self, place: OwnedSemaphorePermit) -> AnswerBody {
        AnswerBody { rest: self, decompressing: None, _place: place }
    }
}

impl CompressedChunk {
    fn decompress(self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; CHUNK_BYTES];
        DeflateDecoder::new(&*self.compressed).read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

/// An answer on its way to the client.
pub(super) struct AnswerBody {
    rest: Answer,
    /// The chunk that comes before `rest`.
    decompressing: Option<JoinHandle<io::Result<Vec<u8>>>>,
    _place: OwnedSemaphorePermit,
}

impl AnswerBody {
    fn length(&self) -> u64 {
        let chunks = self.rest.chunks.len() + usize::from(self.decompressing.is_some());
        chunks as u64 * CHUNK_BYTES as u64 + self.rest.tail.len() as u64
    }
}

impl Body for AnswerBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let Self { rest, decompressing, .. } = &mut *self;
        if decompressing.is_none() {
            *decompressing = rest.chunks.pop_front().map(|chunk| spawn_blocking(|| chunk.decompress()));
        }
        let bytes = match decompressing {
            Some(task) => ready!(Pin::new(task).poll(context)).unwrap_or_else(|panic| Err(panic.into())),
            None if rest.tail.is_empty() => return Poll::Ready(None),
            None => Ok(std::mem::take(&mut rest.tail)),
        };
        *decompressing = None;
        Poll::Ready(Some(bytes.map(|bytes| Frame::data(bytes.into()))))
    }

    fn is_end_stream(&self) -> bool {
        self.length() == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.length())
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::BodyExt;

    use super::*;

    fn answer(memory: &AnswerMemory, bytes: &[u8]) -> Result<Answer, Failure> {
        let mut answer = Answer::new(memory);
        bytes.chunks(100_000).try_for_each(|part| answer.append(part))?;
        Ok(answer)
    }

    fn numbers(length: usize) -> Vec<u8> {
        (0_u32..).flat_map(|number| number.to_string().into_bytes()).take(length).collect()
    }

    #[tokio::test]
    async fn an_answer_comes_back_whole_and_then_frees_its_memory_and_its_place() {
        let (memory, places) = (AnswerMemory::new(1 << 20), Arc::new(Semaphore::new(1)));
        for length in [0, 1, CHUNK_BYTES - 1, CHUNK_BYTES, CHUNK_BYTES + 1, 5 * CHUNK_BYTES] {
            let bytes = numbers(length);
            let body = answer(&memory, &bytes).unwrap().into_body(places.clone().try_acquire_owned().unwrap());
            assert_eq!((body.size_hint().exact(), memory.used() > 0), (Some(length as u64), length >= CHUNK_BYTES));
            assert_eq!(body.collect().await.unwrap().to_bytes(), bytes);
            assert_eq!((memory.used(), places.available_permits()), (0, 1));
        }
    }

    #[test]
    fn a_long_answer_gets_503_while_others_fill_the_memory_and_413_if_it_can_never_fit() {
        let (long, roomy) = (numbers(2 * CHUNK_BYTES), AnswerMemory::new(1 << 20));
        let memory = AnswerMemory::new(answer(&roomy, &long).unwrap().compressed_bytes);
        let status = |bytes: &[u8]| answer(&memory, bytes).map_or_else(|failure| failure.0.as_u16(), |_| 200);
        let unread = answer(&memory, &long).unwrap();
        assert_eq!([status(&long), status(b"short")], [503, 200]);
        drop(unread);
        assert_eq!([status(&long), status(&numbers(3 * CHUNK_BYTES))], [200, 413]);
    }
}
