//! What a sentence says about its frames. These are accessors of their own, since the caller allocates `kid_frame` and
//! `kid_element`, which therefore cannot grow.

use kid::{Macrorole, Reported, Speaker, Status};

use crate::borrow::kid_string;
use crate::result::kid_result;
use crate::status::{fill, kid_status};

/// How a sentence presents a frame. It is the sentence's claim, and says nothing of the truth.
#[repr(C)]
pub enum kid_frame_status {
    /// As so.
    KID_STATED = 0,
    /// As not so: "did not", "never", "nobody", "failed to", "without". It wins over `KID_UNREALISED`.
    KID_NEGATED = 1,
    /// As possible, future, wished, planned, asked about, requested, or a condition.
    KID_UNREALISED = 2,
}

/// The roles that frames share, whatever each calls them.
#[repr(C)]
pub enum kid_macrorole {
    /// Neither of the two.
    KID_NO_MACROROLE = 0,
    /// The one who does, causes or experiences it.
    KID_ACTOR = 1,
    /// What is acted on, changed, moved or perceived.
    KID_UNDERGOER = 2,
}

/// The phrase that names who says or believes something.
#[repr(C)]
pub struct kid_speaker {
    /// The index of its first token.
    pub span_start: usize,
    /// The index after its last token.
    pub span_end: usize,
    /// The sentence's text from `start` to `end`.
    pub text: kid_string,
    /// Its first byte in the sentence's text.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
}

/// In whose words or thoughts a frame stands.
#[repr(C)]
pub struct kid_reported {
    /// Whether it stands in the content of a saying or believing. If not, the other fields are empty.
    pub is_reported: bool,
    /// The index of the word of the nearest such saying or believing.
    pub cue: usize,
    /// Whether the sentence names who says or believes it. If not, `speaker` is empty.
    pub has_speaker: bool,
    /// Who says or believes it.
    pub speaker: kid_speaker,
}

impl From<Status> for kid_frame_status {
    fn from(status: Status) -> Self {
        match status {
            Status::Stated => Self::KID_STATED,
            Status::Negated => Self::KID_NEGATED,
            Status::Unrealised => Self::KID_UNREALISED,
        }
    }
}

impl From<&Speaker> for kid_speaker {
    fn from(Speaker { span, start, end, text, .. }: &Speaker) -> Self {
        Self { span_start: span.start, span_end: span.end, text: text.into(), start: *start, end: *end }
    }
}

impl From<Option<&Reported>> for kid_reported {
    fn from(reported: Option<&Reported>) -> Self {
        let speaker = reported.and_then(|reported| reported.speaker.as_ref());
        Self {
            is_reported: reported.is_some(),
            cue: reported.map_or(0, |reported| reported.cue),
            has_speaker: speaker.is_some(),
            speaker: speaker.unwrap_or(&Speaker::default()).into(),
        }
    }
}

/// Reads whether a frame is something that happens or is done: a verb, or a noun such as "attack".
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_frame_event(
    result: Option<&kid_result>,
    sentence: usize,
    frame: usize,
    out: Option<&mut bool>,
) -> kid_status {
    fill(out, || Some(result?.frame(sentence, frame)?.event))
}

/// Reads whether the sentence presents a frame as so.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_frame_status(
    result: Option<&kid_result>,
    sentence: usize,
    frame: usize,
    out: Option<&mut kid_frame_status>,
) -> kid_status {
    fill(out, || Some(result?.frame(sentence, frame)?.status.into()))
}

/// Reads in whose words or thoughts a frame stands, if anyone's.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_frame_reported(
    result: Option<&kid_result>,
    sentence: usize,
    frame: usize,
    out: Option<&mut kid_reported>,
) -> kid_status {
    fill(out, || Some(result?.frame(sentence, frame)?.reported.as_ref().into()))
}

/// Reads whether an element is its frame's actor or its undergoer.
#[unsafe(no_mangle)]
pub extern "C" fn kid_result_element_macrorole(
    result: Option<&kid_result>,
    sentence: usize,
    frame: usize,
    element: usize,
    out: Option<&mut kid_macrorole>,
) -> kid_status {
    fill(out, || {
        Some(match result?.frame(sentence, frame)?.elements.get(element)?.macrorole {
            None => kid_macrorole::KID_NO_MACROROLE,
            Some(Macrorole::Actor) => kid_macrorole::KID_ACTOR,
            Some(Macrorole::Undergoer) => kid_macrorole::KID_UNDERGOER,
        })
    })
}
