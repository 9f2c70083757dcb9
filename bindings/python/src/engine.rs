//! A model with the parsers that Python's threads take turns with.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kid::{Input, Lexicon, Model, ModelOptions, Options, Parser, Progress, Sentence};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::released;
use crate::signals::Signals;

/// `kid._parser.Settings`.
#[derive(FromPyObject)]
struct Settings {
    weights: Option<PathBuf>,
    device: String,
    precision: String,
    frames: Option<PathBuf>,
    bert: Option<PathBuf>,
    threads: Option<usize>,
    only: Vec<String>,
    min_score: f32,
    lexicon: String,
    events: bool,
    min_element_score: Option<f32>,
}

/// Makes parsers that all behave alike.
struct Parsers {
    model: Model,
    options: Options,
    lexicon: Lexicon,
    events: bool,
    min_element_score: Option<f32>,
}

impl Parsers {
    fn open(settings: Settings, progress: Progress) -> kid::Result<Self> {
        let Settings { frames, bert, only, min_score, events, min_element_score, .. } = settings;
        let (device, precision) = (settings.device.parse()?, settings.precision.parse()?);
        let lexicon = settings.lexicon.parse()?;
        let opening = ModelOptions { device, precision, frames, bert, progress: Some(progress) };
        let model = match settings.weights {
            Some(path) => Model::open_with(path, opening),
            None => Model::bundled_with(opening),
        }?;
        let options = Options { threads: settings.threads.unwrap_or(0), only, min_score, ..Options::default() };
        Ok(Self { model, options, lexicon, events, min_element_score })
    }

    fn make(&self) -> kid::Result<Parser> {
        let mut parser = self.model.parser(self.options.clone())?;
        parser.set_lexicon(self.lexicon);
        parser.set_events(self.events);
        parser.set_min_element_score(self.min_element_score)?;
        Ok(parser)
    }
}

/// A record's JSON Lines, or the message that says why it is bad.
#[derive(IntoPyObject)]
enum Answer {
    Lines(Vec<u8>),
    Bad(String),
}

#[pyclass(frozen, module = "kid._native")]
pub struct Engine {
    parsers: Parsers,
    /// A call takes one, or makes one if there is none. The lock is held only together with the GIL, as is a fork, so
    /// a child never inherits it locked.
    idle: Mutex<Vec<Parser>>,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python<'_>, settings: Settings) -> PyResult<Self> {
        let signals = Arc::new(Signals::new());
        let engine = released(py, || {
            let parsers = Parsers::open(settings, interruptible_bar(Arc::clone(&signals)))?;
            let idle = Mutex::new(vec![parsers.make()?]);
            Ok(Self { parsers, idle })
        });
        signals.finish(py).and(engine)
    }

    /// The model's info, as JSON.
    fn info(&self) -> PyResult<String> {
        serde_json::to_string(self.parsers.model.info()).map_err(|error| PyRuntimeError::new_err(error.to_string()))
    }

    /// Parses records together. Each is a string, and whether that is a JSON record rather than running text.
    fn parse(&self, py: Python<'_>, records: Vec<(String, bool)>) -> PyResult<Vec<Answer>> {
        let (idle, signals) = (self.idle(py).pop(), Signals::new());
        let outcome = released(py, || {
            let mut parser = idle.map_or_else(|| self.parsers.make(), Ok)?;
            Ok((answers(&mut parser, records, &signals)?, parser))
        });
        signals.finish(py)?;
        let (answers, parser) = outcome?;
        self.idle(py).push(parser);
        Ok(answers)
    }
}

impl Engine {
    fn idle(&self, _gil: Python<'_>) -> MutexGuard<'_, Vec<Parser>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Shows a download as the command line does, and lets Ctrl-C end it.
fn interruptible_bar(signals: Arc<Signals>) -> Progress {
    let bar = kid::cli::download_bar();
    Progress::new(move |download| match &bar {
        _ if signals.raised() => ControlFlow::Break(()),
        Some(bar) => bar.report(download),
        None => ControlFlow::Continue(()),
    })
}

fn answers(parser: &mut Parser, records: Vec<(String, bool)>, signals: &Signals) -> kid::Result<Vec<Answer>> {
    let read =
        |(text, is_json): (String, bool)| if is_json { kid::json::read(&text).input } else { Ok(Input::Text(text)) };
    let mut inputs = Vec::new();
    let places: Vec<_> = records.into_iter().map(|record| read(record).map(|input| inputs.push(input))).collect();
    let mut parsed = parser.parse_batch_until(&inputs, &|| signals.raised())?.into_iter();
    Ok(places.into_iter().map(|place| answer(place.and_then(|()| parsed.next().unwrap_or(Ok(Vec::new()))))).collect())
}

fn answer(parsed: kid::Result<Vec<Sentence>>) -> Answer {
    match parsed {
        Ok(sentences) => {
            let mut lines = Vec::new();
            kid::json::write(&mut lines, None, &sentences, true);
            Answer::Lines(lines)
        }
        Err(error) => Answer::Bad(error.to_string()),
    }
}
