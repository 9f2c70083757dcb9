//! The events table: a row for each frame, with the same columns whatever the frame calls its roles.

use serde::Serialize;

use super::phrases;
use crate::{Element, Frame, Macrorole, Sentence, Status};

/// Between the phrases of one cell.
const SEPARATOR: &str = " | ";

/// One frame as a row of the events table, which [`Sentence::event_rows`] gives.
///
/// The fields are the table's columns, in order, after the record's `id`. It serialises as an object with those keys.
/// Offsets count code points, as in every output format. A cell with several phrases has ` | ` between them.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EventRow<'a> {
    /// The sentence's number within the record, from 0.
    pub sentence: usize,
    /// The frame's name.
    pub frame: &'a str,
    /// The lexical unit.
    pub lu: &'a str,
    /// The target's text.
    pub target: &'a str,
    /// The frame's score, to four decimals.
    pub score: f64,
    /// Whether the sentence presents it as so.
    pub status: Status,
    /// The speaker's words, or [`UNNAMED`](Self::UNNAMED). `None` if the frame is not reported.
    pub reported_by: Option<&'a str>,
    /// The actor, without a leading preposition or a trailing possessive.
    pub actor: Option<String>,
    /// The undergoer, likewise.
    pub undergoer: Option<String>,
    /// The element `Time`.
    pub time: Option<String>,
    /// The element `Place`.
    pub place: Option<String>,
    /// Every other element, as `Name: text`.
    pub other_roles: Option<String>,
    /// Where the target starts in `text`.
    pub target_start: usize,
    /// Where the target ends in `text`.
    pub target_end: usize,
    /// Where `text` starts in the record.
    pub offset: usize,
    /// The sentence.
    pub text: &'a str,
}

impl EventRow<'_> {
    /// The names of the fields, in order.
    pub const COLUMNS: [&'static str; 16] = [
        "sentence",
        "frame",
        "lu",
        "target",
        "score",
        "status",
        "reported_by",
        "actor",
        "undergoer",
        "time",
        "place",
        "other_roles",
        "target_start",
        "target_end",
        "offset",
        "text",
    ];

    /// What `reported_by` holds when the sentence does not say whose words they are: "It is said that ...".
    pub const UNNAMED: &'static str = "(unnamed)";
}

impl Sentence {
    /// A row of the events table for each frame, in order. In it, a relative pronoun gives way to its noun.
    pub fn event_rows(&self) -> impl ExactSizeIterator<Item = EventRow<'_>> {
        self.frames.iter().map(|frame| row(self, frame))
    }
}

fn row<'a>(sentence: &'a Sentence, frame: &'a Frame) -> EventRow<'a> {
    let code_points = |byte: usize| sentence.text[..byte].chars().count();
    let reported = frame.reported.as_ref();
    let mut row = EventRow {
        sentence: sentence.index,
        frame: &frame.name,
        lu: &frame.lu,
        target: &frame.target.text,
        score: (f64::from(frame.score) * 1e4).round() / 1e4,
        status: frame.status,
        reported_by: reported.map(|reported| reported.speaker.as_ref().map_or(EventRow::UNNAMED, |who| &who.text)),
        actor: None,
        undergoer: None,
        time: None,
        place: None,
        other_roles: None,
        target_start: code_points(frame.target.start),
        target_end: code_points(frame.target.end),
        offset: sentence.char_offset,
        text: &sentence.text,
    };
    for element in &frame.elements {
        let Some(phrase) = phrase(sentence, frame, element) else { continue };
        match (element.macrorole, element.name.as_str()) {
            (Some(Macrorole::Actor), _) => add(&mut row.actor, phrase),
            (Some(Macrorole::Undergoer), _) => add(&mut row.undergoer, phrase),
            (None, "Time") => add(&mut row.time, phrase),
            (None, "Place") => add(&mut row.place, phrase),
            (None, name) => add(&mut row.other_roles, &format!("{name}: {phrase}")),
        }
    }
    row
}

/// What an element adds to its cell. A relative pronoun adds nothing if its noun has the role too.
fn phrase<'a>(sentence: &'a Sentence, frame: &Frame, element: &Element) -> Option<&'a str> {
    let tokens = &sentence.tokens;
    let bare = phrases::bare(tokens, element.span.clone());
    if bare.len() == 1 && phrases::is_relative(&tokens[bare.start]) {
        let is_its_noun = |other: &Element| other.name == element.name && other.span.end <= element.span.start;
        if frame.elements.iter().any(is_its_noun) {
            return None;
        }
    }
    let own = if element.macrorole.is_some() { bare } else { element.span.clone() };
    Some(phrases::text(sentence, phrases::antecedent(tokens, element.span.clone()).unwrap_or(own)))
}

fn add(cell: &mut Option<String>, phrase: &str) {
    match cell {
        Some(text) => text.extend([SEPARATOR, phrase]),
        None => *cell = Some(phrase.to_owned()),
    }
}
