//! Lets Python's signal handlers run while a call works without the GIL, so that Ctrl-C ends it.

use std::sync::{Mutex, OnceLock};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// Taking the GIL may mean waiting for another thread's turn, so it is done no more often than this.
const INTERVAL: Duration = Duration::from_millis(100);

pub struct Signals {
    caller: ThreadId,
    next_check: Mutex<Instant>,
    exception: OnceLock<PyErr>,
}

impl Signals {
    pub fn new() -> Self {
        let next_check = Mutex::new(Instant::now() + INTERVAL);
        Self { caller: thread::current().id(), next_check, exception: OnceLock::new() }
    }

    /// Whether a handler has raised an exception. Any thread may ask, but only the caller's runs handlers.
    pub fn raised(&self) -> bool {
        if thread::current().id() == self.caller
            && let Ok(mut next_check) = self.next_check.lock()
            && Instant::now() >= *next_check
        {
            if let Some(Err(exception)) = Python::try_attach(|py| py.check_signals()) {
                let _ = self.exception.set(exception);
            }
            *next_check = Instant::now() + INTERVAL;
        }
        self.exception.get().is_some()
    }

    /// The exception that a handler raised, if one did.
    pub fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.exception.get().map_or(Ok(()), |exception| Err(exception.clone_ref(py)))
    }
}
