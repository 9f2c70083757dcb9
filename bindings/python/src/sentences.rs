//! Reads Python's sentences back into the library's. They hold no Rust object, so that they pickle plainly and may be
//! edited. Their offsets count code points, and the library's count bytes.

use std::ops::Range;

use kid::{Macrorole, Status};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// `kid.Sentence`.
#[derive(FromPyObject)]
pub struct Sentence {
    sentence: usize,
    offset: usize,
    text: String,
    lemmas: Vec<String>,
    pos: Vec<String>,
    heads: Vec<isize>,
    offsets: Vec<[usize; 2]>,
    frames: Vec<Frame>,
}

#[derive(FromPyObject)]
struct Frame {
    name: String,
    lu: String,
    listed: bool,
    score: f32,
    event: bool,
    status: String,
    reported: Option<Reported>,
    target: Target,
    elements: Vec<Element>,
}

#[derive(FromPyObject)]
struct Reported {
    cue: usize,
    speaker: Option<Speaker>,
}

#[derive(FromPyObject)]
struct Speaker {
    span: [usize; 2],
    text: String,
}

#[derive(FromPyObject)]
struct Target {
    tokens: Vec<usize>,
    text: String,
}

#[derive(FromPyObject)]
struct Element {
    name: String,
    core: bool,
    macrorole: Option<String>,
    score: f32,
    span: [usize; 2],
    head: usize,
    text: String,
}

impl Sentence {
    /// A `ValueError` if the caller has changed it so that its parts no longer fit together.
    pub fn read(self) -> PyResult<kid::Sentence> {
        let fault = "a sentence has an offset, an index, a status or a macrorole out of range";
        self.checked().ok_or_else(|| PyValueError::new_err(fault))
    }

    fn checked(self) -> Option<kid::Sentence> {
        let bytes: Vec<_> = self.text.char_indices().map(|(byte, _)| byte).chain([self.text.len()]).collect();
        let token = |(at, &[start, end]): (usize, &[usize; 2])| {
            let mut token = kid::Token::default();
            (token.start, token.end) = (*bytes.get(start)?, *bytes.get(end)?);
            (token.lemma, token.pos) = (self.lemmas.get(at)?.clone(), self.pos.get(at)?.clone());
            token.head = usize::try_from(*self.heads.get(at)?).ok();
            token.head.is_none_or(|head| head < self.offsets.len()).then_some(token)
        };
        let mut sentence = kid::Sentence::default();
        sentence.tokens = self.offsets.iter().enumerate().map(token).collect::<Option<_>>()?;
        sentence.frames =
            self.frames.into_iter().map(|frame| frame.checked(&sentence.tokens)).collect::<Option<_>>()?;
        (sentence.index, sentence.char_offset, sentence.text) = (self.sentence, self.offset, self.text);
        self.offsets.as_flattened().is_sorted().then_some(sentence)
    }
}

impl Frame {
    fn checked(self, tokens: &[kid::Token]) -> Option<kid::Frame> {
        const STATUSES: [Status; 3] = [Status::Stated, Status::Negated, Status::Unrealised];
        let mut frame = kid::Frame::default();
        (frame.name, frame.lu, frame.score) = (self.name, self.lu, self.score);
        (frame.listed, frame.event) = (self.listed, self.event);
        frame.status = STATUSES.into_iter().find(|status| status.name() == self.status)?;
        frame.reported = optional(self.reported, |reported| reported.checked(tokens))?;
        frame.target = self.target.checked(tokens)?;
        frame.elements = self.elements.into_iter().map(|element| element.checked(tokens)).collect::<Option<_>>()?;
        Some(frame)
    }
}

impl Reported {
    fn checked(self, tokens: &[kid::Token]) -> Option<kid::Reported> {
        let mut reported = kid::Reported::default();
        reported.cue = self.cue;
        reported.speaker = optional(self.speaker, |Speaker { span, text }| {
            let mut speaker = kid::Speaker::default();
            (speaker.span, speaker.start, speaker.end) = locate(span, tokens)?;
            speaker.text = text;
            Some(speaker)
        })?;
        (self.cue < tokens.len()).then_some(reported)
    }
}

impl Target {
    fn checked(self, tokens: &[kid::Token]) -> Option<kid::Target> {
        let mut target = kid::Target::default();
        (target.start, target.end) = (tokens.get(*self.tokens.first()?)?.start, tokens.get(*self.tokens.last()?)?.end);
        (target.tokens, target.text) = (self.tokens, self.text);
        target.tokens.is_sorted().then_some(target)
    }
}

impl Element {
    fn checked(self, tokens: &[kid::Token]) -> Option<kid::Element> {
        const MACROROLES: [Macrorole; 2] = [Macrorole::Actor, Macrorole::Undergoer];
        let mut element = kid::Element::default();
        (element.name, element.core, element.score) = (self.name, self.core, self.score);
        element.macrorole = optional(self.macrorole, |name| MACROROLES.into_iter().find(|role| role.name() == name))?;
        (element.span, element.start, element.end) = locate(self.span, tokens)?;
        (element.head, element.text) = (self.head, self.text);
        (self.head < tokens.len()).then_some(element)
    }
}

/// A phrase's tokens, its first byte, and the byte after its last.
fn locate([start, end]: [usize; 2], tokens: &[kid::Token]) -> Option<(Range<usize>, usize, usize)> {
    let phrase = tokens.get(start..end)?;
    Some((start..end, phrase.first()?.start, phrase.last()?.end))
}

/// Checks a value that may be absent. The outer `None` is a value that failed the check.
fn optional<T, U>(value: Option<T>, check: impl FnOnce(T) -> Option<U>) -> Option<Option<U>> {
    value.map_or(Some(None), |value| check(value).map(Some))
}
