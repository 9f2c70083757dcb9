//! `semafor`: the JSON of SEMAFOR (Das et al., 2014), a line per sentence.

use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{rounded, runs};
use crate::Sentence;

/// One line of the format. The scorer reads these too.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Parse {
    pub frames: Vec<Frame>,
    pub tokens: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Frame {
    pub target: NamedSpans,
    /// Rival analyses of the elements, the best first.
    pub annotation_sets: Vec<AnnotationSet>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AnnotationSet {
    #[serde(default)]
    pub rank: usize,
    #[serde(default)]
    pub score: f64,
    pub frame_elements: Vec<NamedSpans>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NamedSpans {
    pub name: String,
    pub spans: Vec<Span>,
}

/// Token indices, with an exclusive end, and those tokens joined by spaces.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
    #[serde(default)]
    pub text: String,
}

pub(super) fn sentence(out: &mut Vec<u8>, sentence: &Sentence) -> io::Result<()> {
    let tokens: Vec<String> = sentence.words().map(str::to_owned).collect();
    let span = |range: Range<usize>| Span { start: range.start, end: range.end, text: tokens[range].join(" ") };
    let frames = sentence.frames.iter().map(|frame| {
        // A role in several pieces is one element with several spans.
        let mut frame_elements: Vec<NamedSpans> = Vec::new();
        for element in &frame.elements {
            let piece = span(element.span.clone());
            match frame_elements.iter_mut().find(|earlier| earlier.name == element.name) {
                Some(earlier) => earlier.spans.push(piece),
                None => frame_elements.push(NamedSpans { name: element.name.clone(), spans: vec![piece] }),
            }
        }
        Frame {
            target: NamedSpans { name: frame.name.clone(), spans: runs(&frame.target.tokens).map(span).collect() },
            annotation_sets: vec![AnnotationSet { rank: 0, score: rounded(frame.score), frame_elements }],
        }
    });
    serde_json::to_writer(&mut *out, &Parse { frames: frames.collect(), tokens })?;
    out.push(b'\n');
    Ok(())
}
