//! Draws Python's sentences with the library's HTML writer.

use std::sync::OnceLock;

use kid::{Device, Glossary, Model, ModelOptions};
use pyo3::prelude::*;

use crate::released;
use crate::sentences::Sentence;

/// The sentences as HTML with its style, to be put inside a notebook's page.
#[pyfunction]
pub fn html(py: Python<'_>, sentences: Vec<Sentence>) -> PyResult<String> {
    let sentences: Vec<_> = sentences.into_iter().map(Sentence::read).collect::<PyResult<_>>()?;
    released(py, || Ok(kid::html_fragment_with(&sentences, glossary()?)))
}

/// FrameNet's definitions. A sentence does not know its model, so they are the bundled one's.
fn glossary() -> kid::Result<&'static Glossary> {
    static GLOSSARY: OnceLock<Glossary> = OnceLock::new();
    if let Some(glossary) = GLOSSARY.get() {
        return Ok(glossary);
    }
    let model = Model::bundled_with(ModelOptions { device: Device::Cpu, ..ModelOptions::default() })?;
    Ok(GLOSSARY.get_or_init(|| Glossary::new(model.ontology())))
}
