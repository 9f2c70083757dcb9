//! Gold records as parsed sentences, for formats that need the lemmas, tags and heads that FrameNet lacks.

use super::{AnnotatedElement, AnnotatedFrame, AnnotatedSentence};
use crate::{Element, Frame, Input, Parser, Result, Sentence, Target, Tokenized};

/// Each record with the front end's syntax and its own frames. Of a frame, only names and token indices are filled.
pub fn with_syntax(parser: &mut Parser, records: &[AnnotatedSentence]) -> Result<Vec<Sentence>> {
    let input = |record: &AnnotatedSentence| {
        Input::Tokens(Tokenized { targets: Some(Vec::new()), ..Tokenized::new(&record.tokens) })
    };
    let parses = parser.parse_batch(&records.iter().map(input).collect::<Vec<_>>())?;
    let join = |(parse, record): (Result<Vec<Sentence>>, &AnnotatedSentence)| {
        Ok(Sentence { frames: record.frames.iter().map(frame).collect(), ..parse?.pop().unwrap_or_default() })
    };
    parses.into_iter().zip(records).map(join).collect()
}

fn frame(gold: &AnnotatedFrame) -> Frame {
    let element = |AnnotatedElement { name, span, .. }: &AnnotatedElement| Element {
        name: name.clone(),
        span: span.0..span.1,
        ..Element::default()
    };
    Frame {
        name: gold.name.clone(),
        lu: gold.lu.clone().unwrap_or_default(),
        listed: true,
        score: 1.0,
        target: Target { tokens: gold.target.tokens.clone(), ..Target::default() },
        elements: gold.elements.iter().map(element).collect(),
        ..Frame::default()
    }
}
