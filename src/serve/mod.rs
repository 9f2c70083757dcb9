//! The HTTP server. One thread does all the networking; workers, each with a parser, do all that takes time.
//!
//! ```text
//! connection → routes (limits) → queue → worker (JSON in, one batch, JSON out) → routes
//! ```

mod connections;
mod failure;
mod queue;
mod routes;
mod worker;

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::formats::write::{Format, Glossary, Writer};
use crate::{Error, Lexicon, Model, Options, Result};
use queue::Queue;
use worker::Worker;

/// Where to listen, how to parse, and how much to take on.
#[derive(Debug, Clone)]
pub struct Settings {
    pub host: String,
    pub port: u16,
    /// Its `threads` is the number of workers.
    pub options: Options,
    pub lexicon: Lexicon,
    pub min_element_score: Option<f32>,
    pub events: bool,
    pub syntax: bool,
    /// The most requests that may be arriving, waiting or being parsed.
    pub max_queue: usize,
    /// In bytes.
    pub max_body: usize,
    /// From the end of a request's headers to its answer.
    pub timeout: Duration,
}

/// What the networking thread and the workers share.
struct Server {
    model: Model,
    settings: Settings,
    queue: Queue,
    /// A request holds one of these from its first byte of body until no worker has it. That bounds the memory.
    places: Arc<Semaphore>,
    json: Writer,
    html: Writer,
    /// Why the device no longer works, once it does not.
    broken: OnceLock<Error>,
}

/// Serves until SIGTERM or Ctrl-C, and then finishes the requests in flight. `ready` is called once, with the address.
pub fn run(model: Model, settings: Settings, ready: impl FnOnce(SocketAddr)) -> Result<()> {
    let server = Arc::new(Server {
        queue: Queue::default(),
        places: Arc::new(Semaphore::new(settings.max_queue)),
        json: Writer { syntax: settings.syntax, ..Writer::default() },
        html: Writer { format: Format::Html, glossary: Glossary::new(model.ontology()), ..Writer::default() },
        broken: OnceLock::new(),
        model,
        settings,
    });
    let Settings { host, port, options, .. } = &server.settings;
    let workers = (0..options.threads).map(|_| Worker::new(&server)).collect::<Result<Vec<_>>>()?;

    let cannot_start = |cause| Error::Options(format!("cannot start the server: {cause}"));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_start)?;
    let listener = runtime.block_on(TcpListener::bind((host.trim_matches(['[', ']']), *port))).map_err(|cause| {
        Error::Options(format!("cannot listen on {host}, port {port}: {cause}; choose another --host or --port"))
    })?;
    std::thread::scope(|scope| {
        let _closing = server.queue.close_on_drop();
        for worker in workers {
            std::thread::Builder::new().name("parser".into()).spawn_scoped(scope, || worker.run())?;
        }
        runtime.block_on(connections::serve(listener, &server, ready))
    })
    .map_err(cannot_start)
}
