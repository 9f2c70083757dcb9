//! From a `<sentence>`, whose labels count characters, to a record, whose labels count tokens.

use std::ops::Range;

use roxmltree::Node;

use super::frames::DROPPED_FRAME;
use super::release::{child_text, children};
use super::{AnnotatedElement, AnnotatedFrame, AnnotatedSentence, AnnotatedTarget};
use crate::framenet::{FrameEntry, Ontology};

/// How many labels of the release were broken, by kind.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Repairs {
    /// Labels that began or ended off a token's edge, and were moved to whole tokens.
    pub off_edge: usize,
    /// Labels that had no offsets or covered no token, and were dropped.
    pub misplaced: usize,
    /// Elements that overlapped an earlier or longer one of their frame, and were dropped.
    pub overlapping: usize,
    /// Elements that their frame does not define, which were dropped.
    pub unknown_elements: usize,
    /// Annotations of a frame that the release does not define, which were dropped.
    pub unknown_frames: usize,
    /// Annotations without a target, which were dropped.
    pub without_target: usize,
    /// Exemplar annotations that repeated another one's sentence, target and frame, and were dropped.
    pub duplicates: usize,
}

/// The lexical unit that an annotation is of.
#[derive(Clone, Copy)]
pub(super) struct Unit<'a> {
    pub frame: &'a str,
    pub name: &'a str,
}

pub(super) struct Annotator<'a> {
    pub ontology: &'a Ontology,
    /// Whether to keep `UNANN` sets, which have a frame but whose elements nobody labelled.
    pub keep_unannotated: bool,
    pub repairs: &'a mut Repairs,
}

impl Annotator<'_> {
    /// An exemplar's `unit` is its file's; in full text, each annotation set names its own.
    pub(super) fn sentence(&mut self, node: Node, unit: Option<Unit>) -> AnnotatedSentence {
        let (tokens, places) = split_at_white_space(child_text(node, "text"));
        let frames = children(node, "annotationSet").filter_map(|set| self.frame(set, unit, &places)).collect();
        AnnotatedSentence { id: node.attribute("ID").unwrap_or_default().to_owned(), document: None, tokens, frames }
    }

    fn frame(&mut self, set: Node, unit: Option<Unit>, places: &[Range<usize>]) -> Option<AnnotatedFrame> {
        let unit =
            unit.or_else(|| Some(Unit { frame: set.attribute("frameName")?, name: set.attribute("luName")? }))?;
        if unit.frame == DROPPED_FRAME || (set.attribute("status") == Some("UNANN") && !self.keep_unannotated) {
            return None;
        }
        let Some(id) = self.ontology.find(unit.frame) else {
            self.repairs.unknown_frames += 1;
            return None;
        };
        let mut tokens: Vec<_> = labels(set, "Target").filter_map(|label| self.span(label, places)).flatten().collect();
        tokens.sort_unstable();
        tokens.dedup();
        if tokens.is_empty() {
            self.repairs.without_target += 1;
            return None;
        }
        Some(AnnotatedFrame {
            name: unit.frame.to_owned(),
            lu: Some(unit.name.to_owned()),
            score: None,
            target: AnnotatedTarget { tokens },
            elements: self.elements(set, self.ontology.frame(id), places),
        })
    }

    /// The elements from left to right, none overlapping. Null instantiations have an `itype` and no place.
    fn elements(&mut self, set: Node, frame: &FrameEntry, places: &[Range<usize>]) -> Vec<AnnotatedElement> {
        let mut elements = Vec::new();
        for label in labels(set, "FE").filter(|label| !label.has_attribute("itype")) {
            let name = label.attribute("name").unwrap_or_default();
            if frame.element(name).is_none() {
                self.repairs.unknown_elements += 1;
            } else if let Some(span) = self.span(label, places) {
                elements.push(AnnotatedElement { name: name.to_owned(), score: None, span: (span.start, span.end) });
            }
        }
        elements.sort_by_key(|element| (element.span.0, std::cmp::Reverse(element.span.1)));
        let count = elements.len();
        elements.dedup_by(|next, kept| next.span.0 < kept.span.1);
        self.repairs.overlapping += count - elements.len();
        elements
    }

    /// The tokens that a label touches. Its `end` is inclusive.
    fn span(&mut self, label: Node, places: &[Range<usize>]) -> Option<Range<usize>> {
        let offset = |name| label.attribute(name)?.parse::<usize>().ok();
        if let Some((start, last)) = offset("start").zip(offset("end")).filter(|(start, last)| start <= last) {
            let span = places.partition_point(|at| at.end <= start)..places.partition_point(|at| at.start <= last);
            if !span.is_empty() {
                let exact = places[span.start].start == start && places[span.end - 1].end - 1 == last;
                self.repairs.off_edge += usize::from(!exact);
                return Some(span);
            }
        }
        self.repairs.misplaced += 1;
        None
    }
}

/// The labels of the rank-1 layers of this name.
fn labels<'a, 'x>(set: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    children(set, "layer")
        .filter(move |layer| layer.attribute("name") == Some(name))
        .filter(|layer| layer.attribute("rank").is_none_or(|rank| rank == "1"))
        .flat_map(|layer| children(layer, "label"))
}

/// The tokens, and where each is in the text, in characters.
fn split_at_white_space(text: &str) -> (Vec<String>, Vec<Range<usize>>) {
    let mut start = 0;
    text.split(char::is_whitespace)
        .filter_map(|token| {
            let place = start..start + token.chars().count();
            start = place.end + 1;
            (!token.is_empty()).then(|| (token.to_owned(), place))
        })
        .unzip()
}
