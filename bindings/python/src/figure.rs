//! Draws Python's sentences with the library's HTML writer. They hold no Rust object, so that they pickle plainly, and
//! what the writer needs of them is read back here.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::released;

#[derive(FromPyObject)]
pub struct Sentence {
    text: String,
    offsets: Vec<[usize; 2]>,
    frames: Vec<Frame>,
}

#[derive(FromPyObject)]
struct Frame {
    name: String,
    lu: String,
    score: f32,
    target: Target,
    elements: Vec<Element>,
}

#[derive(FromPyObject)]
struct Target {
    tokens: Vec<usize>,
}

#[derive(FromPyObject)]
struct Element {
    name: String,
    score: f32,
    span: [usize; 2],
    text: String,
}

/// The sentences as HTML with its style, to be put inside a notebook's page.
#[pyfunction]
pub fn html(py: Python<'_>, sentences: Vec<Sentence>) -> PyResult<String> {
    let sentences: Option<Vec<_>> = sentences.into_iter().map(sentence).collect();
    let sentences = sentences.ok_or_else(|| PyValueError::new_err("a sentence has an offset or index out of range"))?;
    released(py, || Ok(kid::html_fragment(&sentences)))
}

/// `None` if the caller has changed it so that its parts no longer fit together.
fn sentence(Sentence { text, offsets, frames }: Sentence) -> Option<kid::Sentence> {
    let bytes: Vec<_> = text.char_indices().map(|(byte, _)| byte).chain([text.len()]).collect();
    let token = |&[start, end]: &[usize; 2]| {
        let mut token = kid::Token::default();
        (token.start, token.end) = (*bytes.get(start)?, *bytes.get(end)?);
        Some(token)
    };
    let mut sentence = kid::Sentence::default();
    sentence.tokens = offsets.iter().map(token).collect::<Option<_>>()?;
    sentence.frames = frames.into_iter().map(|each| frame(each, offsets.len())).collect::<Option<_>>()?;
    sentence.text = text;
    offsets.as_flattened().is_sorted().then_some(sentence)
}

fn frame(Frame { name, lu, score, target, elements }: Frame, tokens: usize) -> Option<kid::Frame> {
    let element = |Element { name, score, span: [start, end], text }| {
        let mut element = kid::Element::default();
        (element.name, element.score, element.span, element.text) = (name, score, start..end, text);
        (start < end && end <= tokens).then_some(element)
    };
    let fits = target.tokens.is_sorted() && *target.tokens.last()? < tokens;
    let mut frame = kid::Frame::default();
    (frame.name, frame.lu, frame.score, frame.target.tokens) = (name, lu, score, target.tokens);
    frame.elements = elements.into_iter().map(element).collect::<Option<_>>()?;
    fits.then_some(frame)
}
