//! Makes spellings that differ only in case, accents or dialect look the same to the networks.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::network::vocabulary::{Name, NameId, Term};

/// A word or a lemma, with the keys that it is looked up by.
#[derive(Debug, Clone)]
pub struct Spelling {
    /// Its text.
    pub text: String,
    /// That in lower case, after [`fold`].
    pub key: Term<'static>,
    /// If the key has a hyphen within it, the key without: "email" for "e-mail".
    pub closed_up: Option<NameId>,
}

impl Spelling {
    /// Reads a lemma, in any case.
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), ..Self::of_lower_case(text.to_lowercase()) }
    }

    pub(super) fn of_lower_case(text: String) -> Self {
        let key = Term::new(fold(&text).into_owned());
        let is_hyphenated = key.trim_matches('-').contains('-');
        let closed_up = is_hyphenated.then(|| key.split('-').fold(NameId::default(), |id, part| id.then(part)));
        Self { text, key, closed_up }
    }
}

/// What a token says of whether its sentence is in capitals, or is a headline.
#[derive(Debug, Clone, Copy)]
pub(super) struct Case {
    is_capitalised: bool,
    has_lower_case: bool,
    fits_headline: bool,
}

impl Case {
    /// Reads a token's normal form.
    pub fn of(form: &str) -> Self {
        /// What headlines leave in lower case.
        const SMALL: [&str; 19] = [
            "a", "an", "and", "as", "at", "but", "by", "for", "from", "in", "into", "n't", "of", "on", "or", "over",
            "the", "to", "with",
        ];
        Self {
            is_capitalised: form.starts_with(char::is_uppercase),
            has_lower_case: form.contains(char::is_lowercase),
            fits_headline: !form.starts_with(char::is_lowercase) || SMALL.contains(&form),
        }
    }
}

/// Whether a sentence is in capitals or is a headline, so that its case says nothing.
pub(super) fn is_caseless(tokens: impl Iterator<Item = Case> + Clone) -> bool {
    const HEADLINE_WORDS: usize = 4;
    let is_headline = tokens.clone().all(|case| case.fits_headline)
        && tokens.clone().filter(|case| case.is_capitalised).count() >= HEADLINE_WORDS;
    is_headline || !tokens.clone().any(|case| case.has_lower_case)
}

/// A form's pattern of capitals, digits and marks.
pub(super) fn shape(form: &str) -> String {
    const LONGEST: usize = 5;
    let class = |c: char| match c {
        _ if c.is_uppercase() => 'X',
        _ if c.is_alphabetic() => 'x',
        _ if c.is_numeric() => 'd',
        _ if c.is_ascii_graphic() => c,
        _ => '*',
    };
    let mut previous = None;
    form.chars().map(class).filter(|&class| previous.replace(class) != Some(class)).take(LONGEST).collect()
}

/// A key for a lower-case word, without accents, that its British and American spellings share.
///
/// A key need not be a word: "surprise" becomes "surprize" in the text, the vocabulary and the lexicon alike.
pub fn fold(lower: &str) -> Cow<'_, str> {
    /// A British piece, its American twin, the least that must come before it, and the endings that may follow.
    const RULES: [(&str, &str, usize, &[&str]); 11] = [
        ("is", "iz", 4, &["e", "es", "ed", "ing", "er", "ers", "able", "ation", "ations", "ational"]),
        ("lys", "lyz", 3, &["e", "es", "ed", "ing"]),
        (
            "our",
            "or",
            3,
            &["", "s", "ed", "ing", "er", "ers", "able", "ably", "ite", "ites", "ful", "hood", "hoods", "al"],
        ),
        ("tre", "ter", 2, &["", "s"]),
        ("tred", "tered", 3, &[""]),
        ("bre", "ber", 2, &["", "s"]),
        ("fence", "fense", 2, &["", "s"]),
        ("cence", "cense", 2, &["", "s"]),
        ("ell", "el", 3, &["ed", "ing", "er", "ers", "or", "ors"]),
        ("logue", "log", 3, &["", "s"]),
        ("gramme", "gram", 3, &["", "s"]),
    ];
    let plain: Cow<'_, str> =
        if lower.is_ascii() { lower.into() } else { lower.nfd().filter(|&c| !is_combining_mark(c)).collect() };
    // A bit for each letter, by which most rules are ruled out at once.
    let letters = |text: &str| text.bytes().fold(0_u32, |bits, byte| bits | 1 << (byte % 32));
    let own_letters = letters(&plain);
    for (british, american, stem_length, endings) in RULES {
        if letters(british) & !own_letters != 0 {
            continue;
        }
        // Searching bytes for so short a piece is several times faster than setting up a string search.
        let found =
            plain.as_bytes().windows(british.len()).rposition(|piece| piece.iter().copied().eq(british.bytes()));
        if let Some(at) = found.filter(|&at| at >= stem_length && endings.contains(&&plain[at + british.len()..])) {
            return [&plain[..at], american, &plain[at + british.len()..]].concat().into();
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn british_and_american_spellings_share_a_key() {
        let pairs = "realised realized organisations organizations analyse analyze colours colors neighbourhood \
            neighborhood centre center defence defense travelled traveled catalogue catalog café cafe";
        for pair in pairs.split(' ').collect::<Vec<_>>().chunks(2) {
            assert_eq!(fold(pair[0]), fold(pair[1]));
        }
    }

    #[test]
    fn different_words_keep_different_keys() {
        for (a, b) in [("four", "for"), ("flour", "flor"), ("prise", "prize"), ("scour", "scor"), ("yelled", "yeled")] {
            assert_ne!(fold(a), fold(b));
        }
    }
}
