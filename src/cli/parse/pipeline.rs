//! Runs the reader's and the parsers' threads, and gives their blocks in input order.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::args::SelectionArgs;
use super::block::Block;
use super::feed;
use super::inputs::Inputs;
use super::queue::Queue;
use super::task::Task;
use crate::formats::write::Writer;
use crate::{Device, Error, Model, Parser, Result};

/// How long the caller goes without a chance to notice Ctrl-C.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub enum Next {
    Block(Block),
    /// The next block is not ready yet.
    Waiting,
    End,
}

pub struct Pipeline {
    queue: Arc<Queue<Task>>,
    parsed: Receiver<ParsedChunk>,
    /// Chunks that were finished before an earlier one, by their numbers.
    early: BTreeMap<u64, ParsedChunk>,
    /// The number of the chunk to give next.
    next: u64,
    reader: Option<JoinHandle<Result<()>>>,
    parsers: Vec<JoinHandle<()>>,
}

/// The block of a chunk, with that chunk's number and size.
struct ParsedChunk {
    number: u64,
    size: usize,
    block: Result<Block>,
}

impl Pipeline {
    /// Starts after the first `skip` pieces. `parser` is the first thread's; the others make theirs with `selection`.
    pub fn start(
        inputs: Inputs,
        skip: u64,
        parser: Parser,
        selection: &SelectionArgs,
        threads: usize,
        writer: &Arc<Writer>,
    ) -> Result<Self> {
        let model = parser.model().clone();
        let queue = Arc::new(Queue::new(chunk_size(model.backend().device), threads));
        let (sender, parsed) = mpsc::channel();
        let mut pipeline = Self { queue, parsed, early: BTreeMap::new(), next: 0, reader: None, parsers: Vec::new() };

        let mut first = Some(parser);
        for _ in 0..threads {
            let (queue, writer, sender) = (Arc::clone(&pipeline.queue), Arc::clone(writer), sender.clone());
            let thread =
                ParserThread { model: model.clone(), selection: selection.clone(), parser: first.take(), writer };
            pipeline.parsers.push(spawn("parser", move || thread.run(&queue, &sender))?);
        }
        let queue = Arc::clone(&pipeline.queue);
        pipeline.reader = Some(spawn("reader", move || {
            let outcome = without_panic(|| {
                feed::read(&inputs, skip, |task| {
                    let size = task.size();
                    queue.push(task, size)
                })
            });
            queue.close();
            outcome
        })?);
        Ok(pipeline)
    }

    pub fn next(&mut self) -> Result<Next> {
        loop {
            if let Some(chunk) = self.early.remove(&self.next) {
                self.next += 1;
                self.queue.release(chunk.size);
                return chunk.block.map(Next::Block);
            }
            match self.parsed.recv_timeout(POLL_INTERVAL) {
                Ok(chunk) => drop(self.early.insert(chunk.number, chunk)),
                Err(RecvTimeoutError::Timeout) => return Ok(Next::Waiting),
                Err(RecvTimeoutError::Disconnected) => {
                    let outcome = self.reader.take().and_then(|reader| reader.join().ok());
                    return outcome.unwrap_or(Ok(())).map(|()| Next::End);
                }
            }
        }
    }
}

impl Drop for Pipeline {
    /// No parser may be using the device when the process ends. The reader may be blocked on input, so it is not joined.
    fn drop(&mut self) {
        self.queue.cancel();
        self.parsers.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// About how many bytes of text make a chunk: enough to fill batches of like lengths, and little enough to stop soon.
fn chunk_size(device: Device) -> usize {
    match device {
        Device::Cuda(_) => 256 << 10,
        Device::Reference => 256,
        _ => 24 << 10,
    }
}

struct ParserThread {
    model: Model,
    selection: SelectionArgs,
    /// Made when it is first needed, so that a short run pays for one.
    parser: Option<Parser>,
    writer: Arc<Writer>,
}

impl ParserThread {
    fn run(mut self, queue: &Queue<Task>, parsed: &Sender<ParsedChunk>) {
        while let Some(chunk) = queue.take() {
            let block = without_panic(|| self.parse(chunk.tasks));
            if parsed.send(ParsedChunk { number: chunk.number, size: chunk.size, block }).is_err() {
                return;
            }
        }
    }

    fn parse(&mut self, tasks: Vec<Task>) -> Result<Block> {
        let parser = self.parser.take().map_or_else(|| self.selection.parser(&self.model), Ok)?;
        Ok(Block::parse(tasks, self.parser.insert(parser))?.prerendered(&self.writer))
    }
}

fn spawn<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    let thread = thread::Builder::new().name(name.into()).spawn(work);
    thread.map_err(|cause| Error::OutOfMemory(format!("cannot start a thread: {cause}; give fewer --threads")))
}

/// A thread that died in silence would leave a gap in an output that looks finished.
fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::Input("stopped by a bug; please report it".into())))
}
