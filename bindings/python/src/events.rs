//! The events table. The library makes its rows, so that they are the command line's.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::sentences::Sentence;

/// A sentence's rows, as a JSON list of objects.
#[pyfunction]
pub fn event_rows(sentence: Sentence) -> PyResult<String> {
    let sentence = sentence.read()?;
    let rows: Vec<_> = sentence.event_rows().collect();
    serde_json::to_string(&rows).map_err(|error| PyRuntimeError::new_err(error.to_string()))
}
