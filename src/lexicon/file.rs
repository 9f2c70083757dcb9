//! The extended lexicon's file, whose lines are such as `battery.n Electricity:4 Gizmo:4 -:2`.

use crate::framenet::{FrameId, Ontology};
use crate::{Error, Result};

/// What stands in a frame's place for "no frame fits".
pub const NO_FRAME: &str = "-";

/// The points of a frame that has no number.
const ALL_POINTS: u16 = 10;

/// A word or phrase, with the points of its senses.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    /// Its words, with spaces between them.
    pub words: String,
    /// `n`, `v` or `a`.
    pub pos: &'static str,
    /// Each frame, with its points.
    pub senses: Vec<(FrameId, u16)>,
    /// The points of "no frame fits".
    pub no_frame: u16,
}

/// Each line that is neither blank nor a comment, with its number.
pub fn content(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    (1..).zip(lines.map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// Reads the lines. An error names the line.
pub fn lines(text: &str, ontology: &Ontology) -> impl Iterator<Item = Result<Line>> {
    let at = |number: usize, cause: Error| Error::Input(format!("line {number}: {cause}"));
    content(text).map(move |(number, text)| line(text, ontology).map_err(|cause| at(number, cause)))
}

fn line(text: &str, ontology: &Ontology) -> Result<Line> {
    let mut fields = text.split_whitespace();
    let name = fields.next().unwrap_or_default();
    let (words, pos) = name.rsplit_once('.').unwrap_or_default();
    let words = words.replace('_', " ");
    let Some(pos) = ["n", "v", "a"].into_iter().find(|&known| known == pos && !words.trim().is_empty()) else {
        return Err(Error::Input(format!("{name:?} should be words joined by _, and then .n, .v or .a")));
    };

    let mut line = Line { words, pos, senses: Vec::new(), no_frame: 0 };
    for field in fields {
        let (frame, points) = match field.split_once(':') {
            None => (field, Ok(ALL_POINTS)),
            Some((frame, points)) => (frame, points.parse()),
        };
        let points = points.map_err(|_| {
            Error::Input(format!("the points of {field:?} should be a whole number up to {}", u16::MAX))
        })?;
        match frame {
            NO_FRAME => line.no_frame = line.no_frame.saturating_add(points),
            _ => line.senses.push((ontology.require(frame)?, points)),
        }
    }
    if line.no_frame == 0 && line.senses.iter().all(|&(_, points)| points == 0) {
        return Err(Error::Input(format!("{name} has no points; give some to a frame, or to {NO_FRAME} for none")));
    }
    Ok(line)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_kind_of_line_break_ends_a_comment() {
        for end in ["\n", "\r\n", "\r"] {
            let text = ["# Mine", "", "go.v Motion", ""].join(end);
            assert_eq!(super::content(&text).collect::<Vec<_>>(), [(3, "go.v Motion")]);
        }
    }
}
