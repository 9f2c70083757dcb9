//! Makes spellings that differ only in case, accents or dialect look the same to the networks.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::text::normalize;

/// A token as the networks read it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    /// Its normal form in lower case.
    pub lower: String,
    /// That form after [`fold`].
    pub key: String,
    /// Its pattern of capitals, digits and marks, such as `Xx` or `d.d`.
    pub shape: String,
}

impl Word {
    /// The name of its word vector. Numbers of one pattern share a vector.
    pub fn vector_name(&self) -> String {
        self.key.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect()
    }
}

/// Reads one sentence's tokens. In a sentence in capitals or in a headline, case says nothing, so it is dropped.
pub fn read<'a>(tokens: impl IntoIterator<Item = &'a str>) -> Vec<Word> {
    let forms: Vec<_> = tokens.into_iter().map(normalize).collect();
    let caseless = is_caseless(&forms);
    let word = |form: &str| {
        let lower = form.to_lowercase();
        Word { key: fold(&lower), shape: shape(if caseless { &lower } else { form }), lower }
    };
    forms.iter().map(|form| word(form)).collect()
}

fn is_caseless(forms: &[impl AsRef<str>]) -> bool {
    /// What headlines leave in lower case.
    const SMALL: [&str; 19] = [
        "a", "an", "and", "as", "at", "but", "by", "for", "from", "in", "into", "n't", "of", "on", "or", "over", "the",
        "to", "with",
    ];
    const HEADLINE_WORDS: usize = 4;
    let forms = || forms.iter().map(AsRef::as_ref);
    let capitalised = forms().filter(|form| form.starts_with(char::is_uppercase)).count();
    let headline = capitalised >= HEADLINE_WORDS
        && forms().all(|form| !form.starts_with(char::is_lowercase) || SMALL.contains(&form));
    headline || !forms().any(|form| form.contains(char::is_lowercase))
}

fn shape(form: &str) -> String {
    const LONGEST: usize = 5;
    let class = |c: char| match c {
        _ if c.is_uppercase() => 'X',
        _ if c.is_alphabetic() => 'x',
        _ if c.is_numeric() => 'd',
        _ if c.is_ascii_graphic() => c,
        _ => '*',
    };
    let mut classes: Vec<char> = form.chars().map(class).collect();
    classes.dedup();
    classes.into_iter().take(LONGEST).collect()
}

/// A key for a lower-case word, without accents, that its British and American spellings share.
///
/// A key need not be a word: "surprise" becomes "surprize" in the text, the vocabulary and the lexicon alike.
pub fn fold(lower: &str) -> String {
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
    let plain =
        if lower.is_ascii() { lower.to_owned() } else { lower.nfd().filter(|&c| !is_combining_mark(c)).collect() };
    for (british, american, stem_length, endings) in RULES {
        // Searching bytes for so short a piece is several times faster than setting up a string search.
        let found =
            plain.as_bytes().windows(british.len()).rposition(|piece| piece.iter().copied().eq(british.bytes()));
        if let Some(at) = found.filter(|&at| at >= stem_length && endings.contains(&&plain[at + british.len()..])) {
            return [&plain[..at], american, &plain[at + british.len()..]].concat();
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(sentence: &str) -> String {
        read(sentence.split(' ')).into_iter().map(|word| word.shape).collect::<Vec<_>>().join(" ")
    }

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

    #[test]
    fn case_counts_only_in_ordinary_sentences() {
        assert_eq!(shapes("Bill met Mark and Mary in June , 4.50"), "Xx x Xx x Xx x Xx , d.d");
        assert_eq!(shapes("POLICE ARREST TWO"), "x x x");
        assert_eq!(shapes("Police Arrest Two in Raid"), "x x x x x");
    }
}
