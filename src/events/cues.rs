//! What single words do to their complements, from `data/implications.txt` and `data/reporting.txt`.

use std::sync::LazyLock;

use foldhash::HashMap;

/// A lemma, its part of speech (`v`, `n` or `a`), and a kind of complement.
pub(super) type Cue<'a> = (&'a str, &'a str, &'a str);

/// What a word implies about its complement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Implication {
    /// It is so, if the word's own clause is.
    So,
    /// It is so, whatever is said of the word.
    Fact,
    Not,
    Open,
}

/// What a word implies when it is asserted, and when it is negated.
pub(super) type Signature = [Implication; 2];

static SIGNATURES: LazyLock<HashMap<Cue<'static>, Signature>> = LazyLock::new(|| {
    let implication = |name: &str| match name {
        "so" => Implication::So,
        "fact" => Implication::Fact,
        "not" => Implication::Not,
        "open" => Implication::Open,
        _ => unreachable!("implications.txt has the implication {name:?}"),
    };
    let mut signatures = HashMap::default();
    for (heading, words) in sections(include_str!("data/implications.txt")) {
        let fields: Vec<_> = heading.split(' ').collect();
        let signature = [implication(fields[1]), implication(fields[2])];
        signatures.extend(words.map(|word| (cue(word, fields[0]), signature)));
    }
    signatures
});

/// Each lemma's parts of speech and kinds of complement.
static REPORTING: LazyLock<HashMap<&str, Vec<Cue<'static>>>> = LazyLock::new(|| {
    let mut lemmas = HashMap::<_, Vec<_>>::default();
    for (complement, words) in sections(include_str!("data/reporting.txt")) {
        words.map(|word| cue(word, complement)).for_each(|cue| lemmas.entry(cue.0).or_default().push(cue));
    }
    lemmas
});

pub(super) fn signature(cue: Cue<'_>) -> Option<Signature> {
    SIGNATURES.get(&cue).copied()
}

/// Whether the complement holds what somebody says or believes.
pub(super) fn reports(cue: Cue<'_>) -> bool {
    REPORTING.get(cue.0).is_some_and(|cues| cues.contains(&cue))
}

/// Whether the lemma [`reports`] any kind of complement.
pub(super) fn may_report(lemma: &str) -> bool {
    REPORTING.contains_key(lemma)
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
