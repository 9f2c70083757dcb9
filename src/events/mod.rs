//! What a sentence says about its frames: whether each happened, in whose words, and who did it to whom.
//!
//! The rules read a finished [`Sentence`]: its tags, lemmas and heads, and one frame at a time. No frame looks at
//! another, so a filter on frames changes nothing here. What is known of single words and frames is in `data/`.

mod cues;
mod grammar;
mod macroroles;
mod mood;
mod negation;
mod nouns;
mod phrases;
mod reported;
mod speaker;
mod status;
mod table;
mod user_roles;

use grammar::Grammar;
use reported::Reports;
use status::Statuses;
pub use table::EventRow;
pub use user_roles::UserRoles;

use crate::Sentence;

/// Fills in each frame's `event`, `status` and `reported`, and its elements' `macrorole`.
pub fn annotate(sentence: &mut Sentence, user: &UserRoles) {
    if sentence.frames.is_empty() {
        return;
    }
    let grammar = Grammar::new(&sentence.text, &sentence.tokens);
    let (statuses, reports) = (Statuses::new(&grammar), Reports::new(&grammar));
    for frame in &mut sentence.frames {
        let word = grammar.anchor(&frame.target.tokens);
        frame.event = nouns::is_event(&grammar, frame, word, || user.has_event_nouns(&frame.name));
        frame.status = statuses.of(word, frame.event);
        frame.reported = reports.of(&grammar, &sentence.text, word);
        if let Some(candidates) = user.candidates(&frame.name, &frame.lu) {
            macroroles::assign(&grammar, candidates, word, &mut frame.elements);
        }
    }
}
