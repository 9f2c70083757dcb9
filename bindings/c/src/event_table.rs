//! The events table: a row for each frame, with the same columns whatever the frame calls its roles.

use kid::EventRow;

use crate::borrow::kid_string;
use crate::events::kid_frame_status;
use crate::result::kid_result;
use crate::status::{fill, kid_status};

/// A frame as a row of the command line's `--format events`, after the record's id. As there, offsets count code
/// points, an empty cell is "", and several phrases in one cell have " | " between them.
#[repr(C)]
pub struct kid_event_row {
    /// The sentence's number within its record, from 0.
    pub sentence: usize,
    /// The frame's name.
    pub frame: kid_string,
    /// The lexical unit.
    pub lu: kid_string,
    /// The target's text.
    pub target: kid_string,
    /// The frame's score, to four decimals.
    pub score: f64,
    /// Whether the sentence presents it as so.
    pub status: kid_frame_status,
    /// The speaker's words, or "(unnamed)"; "" if the frame is not reported.
    pub reported_by: kid_string,
    /// The actor, without a leading preposition, and with its noun in place of a relative pronoun.
    pub actor: kid_string,
    /// The undergoer, likewise.
    pub undergoer: kid_string,
    /// The element Time.
    pub time: kid_string,
    /// The element Place.
    pub place: kid_string,
    /// Every other element, as "Name: text".
    pub other_roles: kid_string,
    /// Where the target starts in `text`.
    pub target_start: usize,
    /// Where the target ends in `text`.
    pub target_end: usize,
    /// Where `text` starts in the record.
    pub offset: usize,
    /// The sentence.
    pub text: kid_string,
}

/// What a row has that its sentence does not hold. A result keeps these for its rows to point into.
pub(crate) struct Cells {
    score: f64,
    phrases: [String; 6],
    target: [usize; 2],
}

impl From<EventRow<'_>> for Cells {
    fn from(row: EventRow<'_>) -> Self {
        let reported_by = row.reported_by.map(str::to_owned);
        let phrases = [reported_by, row.actor, row.undergoer, row.time, row.place, row.other_roles];
        let phrases = phrases.map(Option::unwrap_or_default);
        Self { score: row.score, phrases, target: [row.target_start, row.target_end] }
    }
}

/// Reads a frame as a row of the events table. The first call makes the table, which lives as long as the result.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_event_row(
    result: Option<&kid_result>,
    sentence: usize,
    frame: usize,
    out: Option<&mut kid_event_row>,
) -> kid_status {
    fill(out, || {
        let result = result?;
        let cells = result.event_cells(sentence, frame)?;
        let (sentence, frame) = (result.sentence(sentence)?, result.frame(sentence, frame)?);
        let [reported_by, actor, undergoer, time, place, other_roles] = cells.phrases.each_ref().map(Into::into);
        Some(kid_event_row {
            sentence: sentence.index,
            frame: (&frame.name).into(),
            lu: (&frame.lu).into(),
            target: (&frame.target.text).into(),
            score: cells.score,
            status: frame.status.into(),
            reported_by,
            actor,
            undergoer,
            time,
            place,
            other_roles,
            target_start: cells.target[0],
            target_end: cells.target[1],
            offset: sentence.char_offset,
            text: (&sentence.text).into(),
        })
    })
}
