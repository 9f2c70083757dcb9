//! Which targets are events, from their part of speech and `data/nouns.txt`.

use std::sync::LazyLock;

use super::cues::sections;
use super::grammar::{Grammar, Tag};
use crate::Frame;
use crate::network::vocabulary::{NameId, NameMap};

struct Words(NameMap<()>);

impl Words {
    fn new<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        Self(words.map(|word| (NameId::of(word), ())).collect())
    }

    fn contains(&self, word: &str) -> bool {
        self.0.get(NameId::of(word)).is_some()
    }
}

struct Nouns {
    frames: Words,
    endings: Vec<&'static str>,
    events: Words,
    things: Words,
}

static NOUNS: LazyLock<Nouns> = LazyLock::new(|| {
    let section = |name: &'static str| {
        sections(include_str!("data/nouns.txt"))
            .filter(move |(heading, _)| *heading == name)
            .flat_map(|(_, words)| words)
    };
    Nouns {
        frames: Words::new(section("frames")),
        endings: section("endings").collect(),
        events: Words::new(section("events")),
        things: Words::new(section("things")),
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
