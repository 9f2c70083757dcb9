//! The HTTP server. One thread does all the networking, and parser threads do all that takes time.
//!
//! ```text
//! connections → routes (options, limits) → queue → parser_thread → batch (JSON in, JSON out) → answer → routes
//! ```

mod answer;
mod batch;
mod body;
mod connections;
mod failure;
mod metrics;
mod parser_thread;
mod query;
mod queue;
mod routes;
mod socket;

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::formats::write::{Format, Glossary, Writer};
use crate::{Error, Model, Result};
use answer::AnswerMemory;
use metrics::Metrics;
use parser_thread::ParserThread;
pub use query::RequestOptions;
use queue::RequestQueue;

/// The most threads that decompress bodies and answers, so that the networking thread need not.
const DECOMPRESSING_THREADS: usize = 2;

/// Where to listen, how to parse, and how much to take on.
#[derive(Debug, Clone)]
pub struct Settings {
    pub host: String,
    pub port: u16,
    /// The number of parser threads.
    pub threads: usize,
    /// What holds unless a request's query says otherwise.
    pub defaults: RequestOptions,
    /// The most requests that may be arriving, waiting, being parsed or being answered.
    pub max_queue: usize,
    /// In bytes.
    pub max_body: usize,
    /// From the end of a request's headers to its answer.
    pub timeout: Duration,
}

/// What the networking thread and the parser threads share.
struct Server {
    model: Model,
    settings: Settings,
    queue: RequestQueue,
    /// A request holds one of these from the first byte of its body to the last of its answer.
    places: Arc<Semaphore>,
    answer_memory: AnswerMemory,
    metrics: Metrics,
    html: Writer,
    /// Why the device no longer works, once it does not.
    broken: OnceLock<Error>,
}

/// Serves until SIGTERM or Ctrl-C, and then finishes the requests in flight. `ready` is called once, with the address.
pub fn run(model: Model, settings: Settings, ready: impl FnOnce(SocketAddr)) -> Result<()> {
    let server = Arc::new(Server {
        queue: RequestQueue::default(),
        places: Arc::new(Semaphore::new(settings.max_queue)),
        answer_memory: AnswerMemory::new(settings.answer_bytes()),
        metrics: Metrics::new(model.info()).expect("the metrics' names are valid and distinct"),
        html: Writer { format: Format::Html, glossary: Glossary::new(model.ontology()), ..Writer::default() },
        broken: OnceLock::new(),
        model,
        settings,
    });
    let Settings { host, port, threads, .. } = &server.settings;
    let threads = (0..*threads).map(|_| ParserThread::new(&server)).collect::<Result<Vec<_>>>()?;

    let cannot_start = |cause| Error::Options(format!("cannot start the server: {cause}"));
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.max_blocking_threads(DECOMPRESSING_THREADS).enable_all().build().map_err(cannot_start)?;
    let listener = runtime.block_on(TcpListener::bind((host.trim_matches(['[', ']']), *port))).map_err(|cause| {
        Error::Options(format!("cannot listen on {host}, port {port}: {cause}; choose another --host or --port"))
    })?;
    std::thread::scope(|scope| {
        let _closing = server.queue.close_on_drop();
        for thread in threads {
            std::thread::Builder::new().name("parser".into()).spawn_scoped(scope, || thread.run())?;
        }
        runtime.block_on(connections::serve(listener, &server, ready))
    })
    .map_err(cannot_start)
}

impl Settings {
    /// The memory that long answers share: as much as the bodies may take. The two floors leave room for the answer
    /// to the largest body when the queue is short or the bodies are small.
    fn answer_bytes(&self) -> usize {
        self.max_body.saturating_mul(self.max_queue.max(16)).max(64 << 20)
    }
}
