//! Which targets are events, from their part of speech and `data/nouns.txt`.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::cues::sections;
use super::grammar::{Grammar, Tag};
use crate::Frame;

struct Nouns {
    frames: HashSet<&'static str>,
    endings: Vec<&'static str>,
    events: HashSet<&'static str>,
    things: HashSet<&'static str>,
}

static NOUNS: LazyLock<Nouns> = LazyLock::new(|| {
    let section = |name: &'static str| {
        sections(include_str!("data/nouns.txt"))
            .filter(move |(heading, _)| *heading == name)
            .flat_map(|(_, words)| words)
    };
    Nouns {
        frames: section("frames").collect(),
        endings: section("endings").collect(),
        events: section("events").collect(),
        things: section("things").collect(),
    }
});

/// Whether the nouns of one of FrameNet's frames can name events.
pub(super) fn has_event_nouns(frame: &str) -> bool {
    NOUNS.frames.contains(frame)
}

/// Whether a frame is something that happens or is done. `target` is its target's main word.
pub(super) fn is_event(
    grammar: &Grammar<'_>,
    frame: &Frame,
    target: usize,
    has_event_nouns: impl Fn() -> bool,
) -> bool {
    match frame.lu.rsplit_once('.').map_or("", |(_, pos)| pos) {
        "v" => grammar.tag(target) != Tag::Modal && !grammar.is_auxiliary(target),
        // FrameNet has some participles only as adjectives: "was born".
        "a" => grammar.clause(target).is_passive && has_event_nouns(),
        "n" if grammar.tag(target).is_verb() => true,
        "n" => has_event_nouns() && !names_participant(grammar.lemma(target)),
        _ => false,
    }
}

fn names_participant(noun: &str) -> bool {
    let has_ending = || !noun.ends_with("ment") && NOUNS.endings.iter().any(|ending| noun.ends_with(ending));
    NOUNS.things.contains(noun) || has_ending() && !NOUNS.events.contains(noun)
}
