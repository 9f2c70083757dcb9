//! Reads gold files, and prediction files to go with them.

mod conll;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::corpus::{AnnotatedElement, AnnotatedFrame, AnnotatedSentence, AnnotatedTarget};
use crate::formats::read::read_to_string;
use crate::formats::record::without_non_finite;
use crate::formats::write::semafor;
use crate::{Error, Result};

/// A gold file: JSON Lines in the shape of the output, or open-SESAME's CoNLL.
#[derive(Debug)]
pub struct Gold {
    path: PathBuf,
    /// Each sentence's first line's number, and its record as JSON.
    lines: Vec<(usize, String)>,
    sentences: Vec<AnnotatedSentence>,
}

impl Gold {
    /// Reads and checks the whole file. `-` is standard input.
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        let lines: Vec<_> = if conll::is_conll(&text) {
            let sentences = conll::read_gold(&text).map_err(|(number, cause)| at_line(path, number, cause))?;
            sentences.into_iter().map(|(number, sentence)| (number, serde_json::json!(sentence).to_string())).collect()
        } else {
            filled_lines(&text).map(|(number, line)| (number, line.to_owned())).collect()
        };
        let read =
            |(number, line): &(usize, String)| json_sentence(line).map_err(|cause| at_line(path, *number, cause));
        let sentences = lines.iter().map(read).collect::<Result<Vec<_>>>()?;
        if sentences.iter().all(|sentence| sentence.frames.is_empty()) {
            return Err(Error::Input(format!("{} has no gold frames to score against", path.display())));
        }
        Ok(Self { path: path.to_owned(), lines, sentences })
    }

    /// Its sentences.
    pub fn sentences(&self) -> &[AnnotatedSentence] {
        &self.sentences
    }

    /// Reads a prediction for each sentence, from a file in our format, SEMAFOR's or open-SESAME's.
    pub fn read_predictions(&self, path: &Path) -> Result<Vec<AnnotatedSentence>> {
        let text = read_text(path)?;
        if conll::is_conll(&text) {
            return conll::read_predictions(&text, &self.sentences)
                .map_err(|(number, cause)| at_line(path, number, cause));
        }
        let lines: Vec<_> = filled_lines(&text).collect();
        let read = |(at, &(number, line)): (usize, &(usize, &str))| {
            let sentence = json_sentence(line).map_err(|cause| at_line(path, number, cause))?;
            let Some(difference) = difference(&sentence.tokens, &self.sentences[at].tokens) else {
                return Ok(sentence);
            };
            let (gold, gold_line) = (self.path.display(), self.lines[at].0);
            Err(at_line(path, number, format!("the tokens differ from those of {gold}:{gold_line}: {difference}")))
        };
        let predictions = lines.iter().take(self.sentences.len()).enumerate().map(read).collect::<Result<_>>()?;
        if lines.len() != self.sentences.len() {
            return Err(Error::Input(format!(
                "{} has {} sentences, but {} has {}; their lines must pair up",
                path.display(),
                lines.len(),
                self.path.display(),
                self.sentences.len()
            )));
        }
        Ok(predictions)
    }

    pub(super) fn json(&self, sentence: usize) -> &str {
        &self.lines[sentence].1
    }

    pub(super) fn error(&self, sentence: usize, cause: Error) -> Error {
        at_line(&self.path, self.lines[sentence].0, cause)
    }
}

fn read_text(path: &Path) -> Result<String> {
    let text = match path.to_str() {
        Some("-") => read_to_string(std::io::stdin()),
        _ => std::fs::File::open(path).and_then(read_to_string),
    };
    text.map_err(|cause| Error::Input(format!("cannot read {}: {cause}", path.display())))
}

/// The lines that are not blank, with their numbers.
fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}

fn at_line(path: &Path, number: usize, cause: impl Display) -> Error {
    Error::Input(format!("{}:{number}: {cause}", path.display()))
}

fn difference(predicted: &[String], gold: &[String]) -> Option<String> {
    match predicted.iter().zip(gold).position(|(a, b)| a != b) {
        Some(at) => Some(format!("token {at} is {:?}, not {:?}", predicted[at], gold[at])),
        None => (predicted.len() != gold.len()).then(|| format!("there are {}, not {}", predicted.len(), gold.len())),
    }
}

/// One line in our format or in SEMAFOR's, checked, with each target's tokens in order.
fn json_sentence(line: &str) -> Result<AnnotatedSentence, String> {
    let line = &*without_non_finite(line);
    let mut sentence = match serde_json::from_str(line) {
        Ok(sentence) => Ok(sentence),
        Err(_) if line.contains("\"annotationSets\"") => serde_json::from_str(line).map(from_semafor),
        Err(error) => Err(error),
    }
    .map_err(|error| error.to_string().replace(" at line 1 column", " at column"))?;
    let count = sentence.tokens.len();
    for AnnotatedFrame { name, target, elements, .. } in &mut sentence.frames {
        target.tokens.sort_unstable();
        target.tokens.dedup();
        if target.tokens.last().is_none_or(|&last| last >= count) {
            return Err(format!("the target of {name:?} is empty, or out of range for {count} tokens"));
        }
        if let Some(element) = elements.iter().find(|each| each.span.0 >= each.span.1 || each.span.1 > count) {
            return Err(format!("the span of {:?} is empty, or out of range for {count} tokens", element.name));
        }
    }
    Ok(sentence)
}

/// SEMAFOR's scores are not probabilities, so they are left out.
fn from_semafor(parse: semafor::Parse) -> AnnotatedSentence {
    // One token too many is enough to have a span refused.
    let most = parse.tokens.len() + 1;
    let frame = |frame: semafor::Frame| {
        let best = frame.annotation_sets.iter().min_by_key(|set| set.rank);
        let elements = best.iter().flat_map(|set| &set.frame_elements).flat_map(|element| {
            let piece = |span: &semafor::Span| AnnotatedElement {
                name: element.name.clone(),
                score: None,
                span: (span.start, span.end),
            };
            element.spans.iter().map(piece)
        });
        let tokens = frame.target.spans.iter().flat_map(|span| (span.start..span.end).take(most)).collect();
        AnnotatedFrame {
            name: frame.target.name,
            target: AnnotatedTarget { tokens },
            elements: elements.collect(),
            ..AnnotatedFrame::default()
        }
    };
    let frames = parse.frames.into_iter().map(frame).collect();
    AnnotatedSentence { tokens: parse.tokens, frames, ..AnnotatedSentence::default() }
}
