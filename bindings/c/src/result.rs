//! Results, as JSON and through typed accessors. Nothing is copied for an accessor, and JSON is made only if asked for.

use std::ffi::{CString, c_char};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use kid::{Frame, Sentence};

use crate::batch::Slot;
use crate::borrow::kid_string;
use crate::event_table::Cells;
use crate::status::{fill, kid_error, kid_error_message, kid_error_status, kid_status};

/// The `head` of a token that is its sentence's root.
pub const KID_ROOT: isize = -1;

/// The sentences of one call, in input order.
pub struct kid_result {
    /// Each record, with its range of `sentences`.
    records: Vec<(Slot, Range<usize>)>,
    sentences: Vec<Sentence>,
    syntax: bool,
    json: OnceLock<CString>,
    /// For each sentence, its rows of the events table.
    event_cells: OnceLock<Vec<Vec<Cells>>>,
}

/// What became of one input record.
#[repr(C)]
pub struct kid_record {
    /// `KID_OK`, or `KID_BAD_INPUT`.
    pub status: kid_status,
    /// Why it is bad, ending with a NUL; "" if it is not.
    pub message: *const c_char,
    /// The index in the result of its first sentence.
    pub first_sentence: usize,
    /// How many sentences it has.
    pub sentence_count: usize,
}

/// One sentence.
#[repr(C)]
pub struct kid_sentence {
    /// The index of the record that it is from.
    pub record: usize,
    /// Its number within that record, from 0.
    pub index: usize,
    /// The byte of the record at which `text` starts.
    pub offset: usize,
    /// An exact slice of the record; for given tokens, the tokens joined by spaces.
    pub text: kid_string,
    /// How many tokens it has.
    pub token_count: usize,
    /// How many frames it evokes.
    pub frame_count: usize,
}

/// A word or a punctuation mark.
#[repr(C)]
pub struct kid_token {
    /// The sentence's text from `start` to `end`.
    pub text: kid_string,
    /// Its first byte in the sentence's text.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
    /// Its dictionary form.
    pub lemma: kid_string,
    /// Its Penn Treebank part of speech.
    pub pos: kid_string,
    /// The index of the token that it depends on, or `KID_ROOT`.
    pub head: isize,
}

/// The words that evoke a frame.
#[repr(C)]
pub struct kid_target {
    /// The sentence's text from `start` to `end`.
    pub text: kid_string,
    /// The first byte of its first token.
    pub start: usize,
    /// The byte after its last token.
    pub end: usize,
    /// Token indices, ascending. They may have gaps: "turned the offer down".
    pub tokens: *const usize,
    /// How many there are.
    pub token_count: usize,
}

/// A situation that a target evokes.
#[repr(C)]
pub struct kid_frame {
    /// FrameNet's name for it, such as "Receiving".
    pub name: kid_string,
    /// The lexical unit, such as "receive.v".
    pub lu: kid_string,
    /// The model's confidence, from 0 to 1.
    pub score: f32,
    /// The words that evoke it.
    pub target: kid_target,
    /// How many frame elements it has.
    pub element_count: usize,
}

/// A frame element: a phrase and the role that it plays.
#[repr(C)]
pub struct kid_element {
    /// The role, such as "Recipient".
    pub name: kid_string,
    /// Whether FrameNet counts the role as essential to its frame.
    pub core: bool,
    /// The model's confidence, from 0 to 1.
    pub score: f32,
    /// The index of its first token.
    pub span_start: usize,
    /// The index after its last token.
    pub span_end: usize,
    /// The index of its main word, past any preposition.
    pub head: usize,
    /// The sentence's text from `start` to `end`.
    pub text: kid_string,
    /// Its first byte in the sentence's text.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
}

impl kid_result {
    /// `parsed` has an entry for each slot that has no error yet.
    pub(crate) fn new(slots: &[Slot], parsed: Vec<kid::Result<Vec<Sentence>>>, syntax: bool) -> Self {
        let (mut parsed, mut sentences) = (parsed.into_iter(), Vec::new());
        let place = |mut slot: Slot| {
            let first = sentences.len();
            if slot.error.is_none() {
                slot.error = parsed.next().and_then(|own| own.map(|own| sentences.extend(own)).err()).map(Into::into);
            }
            (slot, first..sentences.len())
        };
        let records = slots.iter().cloned().map(place).collect();
        Self { records, sentences, syntax, json: OnceLock::new(), event_cells: OnceLock::new() }
    }

    pub(crate) fn sentence(&self, sentence: usize) -> Option<&Sentence> {
        self.sentences.get(sentence)
    }

    pub(crate) fn frame(&self, sentence: usize, frame: usize) -> Option<&Frame> {
        self.sentence(sentence)?.frames.get(frame)
    }

    pub(crate) fn event_cells(&self, sentence: usize, frame: usize) -> Option<&Cells> {
        let rows_of = |sentence: &Sentence| sentence.event_rows().map(Cells::from).collect();
        self.event_cells.get_or_init(|| self.sentences.iter().map(rows_of).collect()).get(sentence)?.get(frame)
    }

    fn json_lines(&self) -> CString {
        let mut lines = Vec::new();
        for (number, (Slot { id, error }, sentences)) in (1_usize..).zip(&self.records) {
            let number = serde_json::value::to_raw_value(&number).ok();
            let id = id.as_deref().or(number.as_deref());
            match error {
                Some(kid_error { message, .. }) => kid::json::write_error(&mut lines, id, &message.to_string_lossy()),
                None => kid::json::write(&mut lines, id, &self.sentences[sentences.clone()], self.syntax),
            }
        }
        // JSON has no raw NUL.
        CString::new(lines).unwrap_or_default()
    }
}

/// The command line's JSON Lines: a line for each sentence or bad record, each ending with a line feed. A record
/// without an id has its number, from 1. Offsets count code points. It is "" for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_json(result: Option<&kid_result>) -> *const c_char {
    let json = AssertUnwindSafe(|| result.map(|result| result.json.get_or_init(|| result.json_lines())));
    catch_unwind(json).ok().flatten().map_or(c"", CString::as_c_str).as_ptr()
}

/// How many records were given: 1, except for a batch. It is 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_record_count(result: Option<&kid_result>) -> usize {
    result.map_or(0, |result| result.records.len())
}

/// How many sentences all records have together. It is 0 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_sentence_count(result: Option<&kid_result>) -> usize {
    result.map_or(0, |result| result.sentences.len())
}

/// Reads what became of a record. The return value is about this call; the record's own status is in `out`.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_record(
    result: Option<&kid_result>,
    record: usize,
    out: Option<&mut kid_record>,
) -> kid_status {
    fill(out, || {
        let (Slot { error, .. }, sentences) = result?.records.get(record)?;
        Some(kid_record {
            status: kid_error_status(error.as_ref()),
            message: kid_error_message(error.as_ref()),
            first_sentence: sentences.start,
            sentence_count: sentences.len(),
        })
    })
}

/// Reads a sentence. Here and below, `sentence` counts through all records.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_sentence(
    result: Option<&kid_result>,
    sentence: usize,
    out: Option<&mut kid_sentence>,
) -> kid_status {
    fill(out, || {
        let Sentence { index, offset, text, tokens, frames, .. } = result?.sentences.get(sentence)?;
        Some(kid_sentence {
            record: result?.records.partition_point(|(_, sentences)| sentences.end <= sentence),
            index: *index,
            offset: *offset,
            text: text.into(),
            token_count: tokens.len(),
            frame_count: frames.len(),
        })
    })
}

/// Reads a token of a sentence.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_token(
    result: Option<&kid_result>,
    sentence: usize,
    token: usize,
    out: Option<&mut kid_token>,
) -> kid_status {
    fill(out, || {
        let sentence = result?.sentences.get(sentence)?;
        let token = sentence.tokens.get(token)?;
        let text = &sentence.text[token.start..token.end];
        Some(kid_token {
            text: kid_string { data: text.as_ptr().cast(), length: text.len() },
            start: token.start,
            end: token.end,
            lemma: (&token.lemma).into(),
            pos: (&token.pos).into(),
            head: token.head.map_or(KID_ROOT, usize::cast_signed),
        })
    })
}

/// Reads a frame of a sentence. Frames are in the order of their targets.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_frame(
    result: Option<&kid_result>,
    sentence: usize,
    frame: usize,
    out: Option<&mut kid_frame>,
) -> kid_status {
    fill(out, || {
        let Frame { name, lu, score, target, elements, .. } = result?.frame(sentence, frame)?;
        let target = kid_target {
            text: (&target.text).into(),
            start: target.start,
            end: target.end,
            tokens: target.tokens.as_ptr(),
            token_count: target.tokens.len(),
        };
        Some(kid_frame { name: name.into(), lu: lu.into(), score: *score, target, element_count: elements.len() })
    })
}

/// Reads whether FrameNet itself lists a frame's lexical unit in that frame.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_frame_listed(
    result: Option<&kid_result>,
    sentence: usize,
    frame: usize,
    out: Option<&mut bool>,
) -> kid_status {
    fill(out, || Some(result?.frame(sentence, frame)?.listed))
}

/// Reads an element of a frame. Elements go from left to right, and never overlap.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_element(
    result: Option<&kid_result>,
    sentence: usize,
    frame: usize,
    element: usize,
    out: Option<&mut kid_element>,
) -> kid_status {
    fill(out, || {
        let element = result?.frame(sentence, frame)?.elements.get(element)?;
        Some(kid_element {
            name: (&element.name).into(),
            core: element.core,
            score: element.score,
            span_start: element.span.start,
            span_end: element.span.end,
            head: element.head,
            text: (&element.text).into(),
            start: element.start,
            end: element.end,
        })
    })
}

/// Frees a result, and with it every string and array that was read from it.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_free(result: Option<Box<kid_result>>) {
    drop(result);
}
