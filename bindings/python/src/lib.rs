//! `kid._native`: strings go in, and the command line's JSON Lines come out. The Python package gives them types.

mod engine;
mod events;
mod figure;
mod sentences;
mod signals;

use std::ffi::OsString;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use kid::Error;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{engine::Engine, events::event_rows, figure::html, main};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// Runs the `kid-infer` program, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
    let code = released(py, || Ok(kid::cli::main(arguments)))?;
    // Rust flushes standard output only when its own `main` returns.
    let _ = std::io::stdout().flush();
    Ok((0..=u8::MAX).find(|&status| ExitCode::from(status) == code).unwrap_or(2))
}

/// Does `work` without the GIL. Its error, or its panic, becomes an ordinary exception.
fn released<T: Send>(py: Python<'_>, work: impl FnOnce() -> kid::Result<T> + Send) -> PyResult<T> {
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(work)).ok());
    let outcome = outcome.ok_or_else(|| PyRuntimeError::new_err("internal error in kid; see standard error"))?;
    outcome.map_err(|error| match error {
        Error::Input(message) | Error::Options(message) | Error::Model(message) => PyValueError::new_err(message),
        Error::OutOfMemory(message) => PyMemoryError::new_err(message),
        other => PyRuntimeError::new_err(other.to_string()),
    })
}
