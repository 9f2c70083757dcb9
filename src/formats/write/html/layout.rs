//! Where a figure's parts go. A long sentence is broken into lines, and on each line, frames that do not cross share
//! a lane under the words. The browser settles the exact widths.

use std::ops::Range;

use super::super::{phrase, runs};
use crate::{Element, Frame, Sentence};

/// Estimated widths in pixels, for the fonts of `figure.css`.
const LINE_WIDTH: usize = 880;
const WORD_CHARACTER: usize = 9;
const WORD_MARGIN: usize = 8;
const LABEL_CHARACTER: usize = 7;
const LABEL_MARGIN: usize = 18;

pub(super) struct Line<'a> {
    pub tokens: Range<usize>,
    pub groups: Vec<Group<'a>>,
}

/// What one frame has on one line.
pub(super) struct Group<'a> {
    /// The frame's index in its sentence.
    pub frame: usize,
    /// From its first mark to its last.
    extent: Range<usize>,
    /// Likewise for the marks of its first lane, which a thin line joins.
    pub link: Range<usize>,
    pub lane: usize,
    pub marks: Vec<Mark<'a>>,
}

/// A labelled bar under some tokens.
#[derive(Clone)]
pub(super) struct Mark<'a> {
    pub tokens: Range<usize>,
    /// `None` for the target.
    pub element: Option<&'a Element>,
    /// Whether it goes one lane down, because it is an element that shares a word with the target.
    pub below: bool,
}

pub(super) fn lines(sentence: &Sentence) -> Vec<Line<'_>> {
    let marks: Vec<Vec<Mark>> = sentence.frames.iter().map(marks).collect();
    let widths = column_widths(sentence, &marks);
    let mut lines = Vec::new();
    let mut start = 0;
    while start < widths.len() {
        let tokens = start..line_end(sentence, start, &widths, &marks);
        start = tokens.end;
        lines.push(Line { groups: groups(&tokens, &marks), tokens });
    }
    lines
}

fn marks(frame: &Frame) -> Vec<Mark<'_>> {
    let target = runs(&frame.target.tokens).map(|tokens| Mark { tokens, element: None, below: false });
    let elements = frame.elements.iter().map(|element| Mark {
        tokens: element.span.clone(),
        element: Some(element),
        below: frame.target.tokens.iter().any(|token| element.span.contains(token)),
    });
    target.chain(elements).collect()
}

/// Each word's width, widened until every label fits under its words.
fn column_widths(sentence: &Sentence, marks: &[Vec<Mark>]) -> Vec<usize> {
    let mut widths: Vec<_> = sentence.words().map(|word| word.chars().count() * WORD_CHARACTER + WORD_MARGIN).collect();
    for (frame, marks) in sentence.frames.iter().zip(marks) {
        for mark in marks {
            let label = mark.element.map_or(&frame.name, |element| &element.name);
            let columns = &mut widths[mark.tokens.clone()];
            let lack = (label.chars().count() * LABEL_CHARACTER + LABEL_MARGIN).saturating_sub(columns.iter().sum());
            columns.iter_mut().for_each(|width| *width += lack.div_ceil(mark.tokens.len()));
        }
    }
    widths
}

/// The break that cuts the fewest marks, among those in the last third of a full line. A comma or a full stop stays
/// with the word before it.
fn line_end(sentence: &Sentence, start: usize, widths: &[usize], marks: &[Vec<Mark>]) -> usize {
    let mut used = 0;
    let fitting = widths[start..].iter().take_while(|&width| {
        used += width;
        used <= LINE_WIDTH
    });
    let count = fitting.count().max(1);
    let hangs = |token: usize| token < widths.len() && ",.;:!?".contains(phrase(sentence, token..token + 1));
    let ends = (start + count - count / 3..=start + count).rev().map(|end| end + usize::from(hangs(end)));
    let cuts =
        |&end: &usize| marks.iter().flatten().filter(|mark| mark.tokens.start < end && end < mark.tokens.end).count();
    // The sentence's own end cuts nothing, so it wins if it fits.
    ends.min_by_key(cuts).unwrap_or(start + count)
}

/// The narrowest frames go nearest to the words.
fn groups<'a>(line: &Range<usize>, marks: &[Vec<Mark<'a>>]) -> Vec<Group<'a>> {
    let clip = |mark: &Mark<'a>| {
        let tokens = mark.tokens.start.max(line.start)..mark.tokens.end.min(line.end);
        (!tokens.is_empty()).then(|| Mark { tokens, ..mark.clone() })
    };
    let group = |(frame, marks): (usize, &Vec<Mark<'a>>)| {
        let mut marks: Vec<Mark> = marks.iter().filter_map(clip).collect();
        if marks.iter().all(|mark| mark.element.is_some()) {
            marks.iter_mut().for_each(|mark| mark.below = false);
        }
        let link = extent(marks.iter().filter(|mark| !mark.below))?;
        Some(Group { frame, extent: extent(marks.iter())?, link, lane: 0, marks })
    };
    let mut groups: Vec<Group> = marks.iter().enumerate().filter_map(group).collect();
    groups.sort_by_key(|group| group.extent.len());

    // For each token of the line, the first lane that is free.
    let mut free = vec![0; line.len()];
    for group in &mut groups {
        let columns = &mut free[group.extent.start - line.start..group.extent.end - line.start];
        group.lane = columns.iter().copied().max().unwrap_or(0);
        columns.fill(group.lane + 1 + usize::from(group.marks.iter().any(|mark| mark.below)));
    }
    groups
}

fn extent<'a>(marks: impl Iterator<Item = &'a Mark<'a>>) -> Option<Range<usize>> {
    marks.map(|mark| mark.tokens.clone()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}
