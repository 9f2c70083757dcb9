//! Runs the model on a gold file.

use super::Gold;
use crate::corpus::{AnnotatedElement, AnnotatedFrame, AnnotatedSentence, AnnotatedTarget};
use crate::formats::record::{Columns, Given, Record};
use crate::{Element, Frame, Input, Parser, Result, Sentence};

/// How many sentences are parsed at once.
const CHUNK: usize = 256;

/// What the parser is told besides the tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    /// The targets, their lexical units and their frames.
    GoldFrames,
    /// The targets and their lexical units.
    GoldTargets,
    /// Nothing.
    OwnTargets,
}

impl Gold {
    /// Parses every sentence. `progress` is told of each further number that is done.
    pub fn predict(
        &self,
        parser: &mut Parser,
        condition: Condition,
        mut progress: impl FnMut(usize),
    ) -> Result<Vec<AnnotatedSentence>> {
        let mut predictions = Vec::with_capacity(self.sentences().len());
        for start in (0..self.sentences().len()).step_by(CHUNK) {
            let chunk = start..self.sentences().len().min(start + CHUNK);
            let inputs = chunk.clone().map(|at| self.input(at, condition).map_err(|cause| self.error(at, cause)));
            for (at, parse) in chunk.clone().zip(parser.parse_batch(&inputs.collect::<Result<Vec<_>>>()?)?) {
                predictions
                    .push(parse.map_err(|cause| self.error(at, cause))?.pop().map(annotated).unwrap_or_default());
            }
            progress(chunk.len());
        }
        Ok(predictions)
    }

    /// The record as `--given` reads it, so that its own syntax is used.
    fn input(&self, at: usize, condition: Condition) -> Result<Input> {
        if self.sentences()[at].frames.is_empty() {
            // No measure counts it.
            return Ok(Input::Line(String::new()));
        }
        let given = if condition == Condition::GoldFrames { Given::Frames } else { Given::Targets };
        let mut input =
            Record::from_json_with(self.json(at), &Columns { given: Some(given), ..Columns::default() }).input?;
        if let (Input::Tokens(sentence), Condition::OwnTargets) = (&mut input, condition) {
            sentence.targets = None;
        }
        Ok(input)
    }
}

/// All of a parse that is scored.
fn annotated(sentence: Sentence) -> AnnotatedSentence {
    let element =
        |Element { name, score, span, .. }| AnnotatedElement { name, score: Some(score), span: (span.start, span.end) };
    let frame = |Frame { name, lu, score, target, elements, .. }| AnnotatedFrame {
        name,
        lu: Some(lu),
        score: Some(score),
        target: AnnotatedTarget { tokens: target.tokens },
        elements: elements.into_iter().map(element).collect(),
    };
    AnnotatedSentence { frames: sentence.frames.into_iter().map(frame).collect(), ..AnnotatedSentence::default() }
}
