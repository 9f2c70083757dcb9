//! What single words do to their complements, from `data/implications.txt` and `data/reporting.txt`.

use std::sync::LazyLock;

use crate::network::vocabulary::{NameId, NameMap, name};

/// A lemma, its part of speech (`v`, `n` or `a`), and a kind of complement.
pub(super) type Cue<'a> = (&'a str, &'a str, &'a str);

/// What a word implies about its complement.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Implication {
    /// It is so, if the word's own clause is.
    #[default]
    So,
    /// It is so, whatever is said of the word.
    Fact,
    Not,
    Open,
}

/// What a word implies when it is asserted, and when it is negated.
pub(super) type Signature = [Implication; 2];

// This module's statics hold no `HashMap`, which a leak checker in the user's program would report as lost.
static SIGNATURES: LazyLock<NameMap<Signature>> = LazyLock::new(|| {
    let implication = |name: &str| match name {
        "so" => Implication::So,
        "fact" => Implication::Fact,
        "not" => Implication::Not,
        "open" => Implication::Open,
        _ => unreachable!("implications.txt has the implication {name:?}"),
    };
    let mut signatures = Vec::new();
    for (heading, words) in sections(include_str!("data/implications.txt")) {
        let fields: Vec<_> = heading.split(' ').collect();
        let signature = [implication(fields[1]), implication(fields[2])];
        signatures.extend(words.map(|word| (id(cue(word, fields[0])), signature)));
    }
    signatures.into_iter().collect()
});

/// The cues that report, and their lemmas alone.
static REPORTING: LazyLock<NameMap<()>> = LazyLock::new(|| {
    let cues = sections(include_str!("data/reporting.txt")).flat_map(|(kind, words)| words.map(|word| cue(word, kind)));
    cues.flat_map(|cue| [(id(cue), ()), (NameId::of(cue.0), ())]).collect()
});

pub(super) fn signature(cue: Cue<'_>) -> Option<Signature> {
    SIGNATURES.get(id(cue))
}

/// Whether the complement holds what somebody says or believes.
pub(super) fn reports(cue: Cue<'_>) -> bool {
    REPORTING.get(id(cue)).is_some()
}

/// Whether the lemma [`reports`] any kind of complement.
pub(super) fn may_report(lemma: &str) -> bool {
    REPORTING.get(NameId::of(lemma)).is_some()
}

fn id((lemma, pos, complement): Cue<'_>) -> NameId {
    name![lemma, " ", pos, " ", complement]
}

fn cue<'a>(word: &'a str, complement: &'a str) -> Cue<'a> {
    let (lemma, pos) = word.rsplit_once('.').unwrap_or((word, ""));
    (lemma, pos, complement)
}

/// Each `[heading]` of a data file, with the words below it. Comments stand above the first heading.
pub(super) fn sections(file: &str) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
    let sections = file.split("\n[").skip(1).filter_map(|section| section.split_once(']'));
    sections.map(|(heading, words)| (heading, words.split_ascii_whitespace()))
}
