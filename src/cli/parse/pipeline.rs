//! The reader's and the workers' threads, seen from outside as blocks of output in input order.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::args::SelectionArgs;
use super::checkpoint::Tally;
use super::inputs::{Inputs, Job};
use super::queue::Queue;
use super::render::{Block, Parsed};
use crate::formats::write::{Format, Writer};
use crate::{Device, Error, Model, Parser, Result};

/// How long the caller goes without a chance to notice Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(100);

pub enum Event {
    Block(Block),
    /// The next block is not ready yet.
    Waiting,
    End,
}

pub struct Pipeline {
    queue: Arc<Queue<Job>>,
    answers: Receiver<(u64, Answer)>,
    /// Answers that came before their turn.
    early: BTreeMap<u64, Answer>,
    turn: u64,
    sentences: u64,
    writer: Arc<Writer>,
    reader: Option<JoinHandle<Result<()>>>,
    workers: Vec<JoinHandle<()>>,
}

struct Answer {
    size: usize,
    work: Result<Work>,
}

enum Work {
    Rendered(Block),
    /// `conll` numbers the sentences of the whole output, so it can be rendered only in its turn.
    Parsed(Parsed),
}

impl Pipeline {
    /// Goes on from what `done` counts. `parser` is the first worker's, and the others make theirs with `selection`.
    pub fn start(
        inputs: Inputs,
        done: Tally,
        parser: Parser,
        selection: &SelectionArgs,
        threads: usize,
        writer: Writer,
    ) -> Result<Self> {
        let model = parser.model().clone();
        let queue = Arc::new(Queue::new(chunk_size(model.backend().device), threads));
        let (sender, answers) = mpsc::channel();
        let (early, writer) = (BTreeMap::new(), Arc::new(writer));
        let mut pipeline = Self {
            queue,
            answers,
            early,
            turn: 0,
            sentences: done.sentences,
            writer,
            reader: None,
            workers: Vec::new(),
        };

        let mut first = Some(parser);
        for _ in 0..threads {
            let (queue, writer, sender) = (Arc::clone(&pipeline.queue), Arc::clone(&pipeline.writer), sender.clone());
            let worker = Worker { model: model.clone(), selection: selection.clone(), parser: first.take(), writer };
            pipeline.workers.push(spawn("parser", move || worker.run(&queue, &sender))?);
        }
        let queue = Arc::clone(&pipeline.queue);
        pipeline.reader = Some(spawn("reader", move || {
            let outcome = without_panic(|| {
                inputs.read(done.pieces, |job| {
                    let size = job.size();
                    queue.push(job, size)
                })
            });
            queue.close();
            outcome
        })?);
        Ok(pipeline)
    }

    pub fn next(&mut self) -> Result<Event> {
        loop {
            if let Some(Answer { size, work }) = self.early.remove(&self.turn) {
                let block = match work? {
                    Work::Rendered(block) => block,
                    Work::Parsed(parsed) => parsed.render(&self.writer, self.sentences),
                };
                self.turn += 1;
                self.sentences += block.sentences;
                self.queue.release(size);
                return Ok(Event::Block(block));
            }
            match self.answers.recv_timeout(PATIENCE) {
                Ok((number, answer)) => drop(self.early.insert(number, answer)),
                Err(RecvTimeoutError::Timeout) => return Ok(Event::Waiting),
                Err(RecvTimeoutError::Disconnected) => {
                    let outcome = self.reader.take().and_then(|reader| reader.join().ok());
                    return outcome.unwrap_or(Ok(())).map(|()| Event::End);
                }
            }
        }
    }
}

impl Drop for Pipeline {
    /// No worker may be on the device when the process ends. The reader may be waiting for input, and is left to it.
    fn drop(&mut self) {
        self.queue.cancel();
        self.workers.drain(..).for_each(|worker| drop(worker.join()));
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

struct Worker {
    model: Model,
    selection: SelectionArgs,
    /// Made when it is first needed, so that a short run pays for one.
    parser: Option<Parser>,
    writer: Arc<Writer>,
}

impl Worker {
    fn run(mut self, queue: &Queue<Job>, answers: &Sender<(u64, Answer)>) {
        while let Some(chunk) = queue.take() {
            let work = without_panic(|| self.work(chunk.jobs));
            if answers.send((chunk.number, Answer { size: chunk.size, work })).is_err() {
                return;
            }
        }
    }

    fn work(&mut self, jobs: Vec<Job>) -> Result<Work> {
        let parser = self.parser.take().map_or_else(|| self.selection.parser(&self.model), Ok)?;
        let parsed = Parsed::new(jobs, self.parser.insert(parser))?;
        Ok(match self.writer.format {
            Format::Conll => Work::Parsed(parsed),
            _ => Work::Rendered(parsed.render(&self.writer, 0)),
        })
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
