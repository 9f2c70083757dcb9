//! What a sentence says about its frames: whether each happened, in whose words, and who did it to whom.
//!
//! The rules read a finished [`Sentence`]: its tags, lemmas and heads, and one frame at a time. No frame looks at
//! another, so a filter on frames changes nothing here.

mod phrases;
mod table;

pub use table::EventRow;

use crate::Sentence;

/// Says of each frame whether it is an event.
pub(crate) fn annotate(sentence: &mut Sentence) {
    for frame in &mut sentence.frames {
        frame.event = frame.lu.ends_with(".v");
    }
}
