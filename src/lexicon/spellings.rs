//! The ways in which text may spell a lexical unit, each as the keys of its tokens.

use crate::framenet::LexicalUnit;
use crate::network::vocabulary::NameId;
use crate::syntax::spelling::fold;
use crate::text::{normalize, tokenize};

/// In place of a key: a possessor that is no part of the unit, as in "held her tongue". No word has this id.
pub(super) const POSSESSOR: NameId = NameId(1);

/// Words of a phrase that stand for others.
const PLACEHOLDERS: [(&str, &[&str]); 3] = [
    ("a", &["an"]),
    ("its", &["my", "your", "his", "her", "our", "their"]),
    ("oneself", &["myself", "yourself", "himself", "herself", "itself", "ourselves", "yourselves", "themselves"]),
];

/// The words of one of FrameNet's units, which its lexemes and its name do not always agree on.
pub(super) struct UnitWords {
    /// Those of its entry.
    pub main: String,
    /// Another spelling: "jewellery" beside "jewelry", "hold one's tongue" beside "hold tongue".
    pub other: Option<String>,
}

impl UnitWords {
    pub fn of(unit: &LexicalUnit) -> Self {
        let lexemes = unit.lexemes.iter().map(|lexeme| lexeme.word.as_str()).collect::<Vec<_>>().join(" ");
        if unit.name.rsplit_once('.').is_some_and(|(words, _)| words == lexemes) {
            return Self { main: lexemes, other: None };
        }
        let named = words_of_name(&unit.name);
        // A few lexemes are labels and not words: "punishment_act", "construction(entity)".
        if lexemes.contains(['_', '(']) {
            return Self { main: named, other: None };
        }
        // Brackets around other words than a possessor say what follows the unit, as in "point (to)".
        let is_whole = !unit.name.contains('(') || named.contains("'s ");
        Self { main: lexemes, other: is_whole.then_some(named) }
    }
}

/// The words of a name such as `aid [act].n` or `hold (one's) tongue.idio`. Of what is in brackets, a possessor stays.
pub(super) fn words_of_name(name: &str) -> String {
    let words = name.rsplit_once('.').map_or(name, |(words, _)| words);
    let parts = words.split(['(', '[']).map(|part| match part.split_once([')', ']']) {
        Some((inside, after)) if is_possessor(inside) => [inside, after].concat(),
        Some((_, after)) => after.into(),
        None => part.into(),
    });
    parts.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_possessor(word: &str) -> bool {
    matches!(word, "one's" | "someone's")
}

/// The key of an entry, such as `give up.v`.
pub(super) fn entry_key(words: &str, pos: &str) -> String {
    let folded: Vec<_> = words.split_whitespace().map(|word| fold(&word.to_lowercase()).into_owned()).collect();
    [&folded.join(" "), ".", pos].concat()
}

/// The key of each token.
pub(super) fn keys<'a>(tokens: impl IntoIterator<Item = &'a str>) -> Vec<NameId> {
    let key = |(at, token): (usize, &str)| match token {
        _ if at > 0 && is_possessor(token) => POSSESSOR,
        _ => NameId::of(&fold(&normalize(token).to_lowercase())),
    };
    tokens.into_iter().enumerate().map(key).collect()
}

/// A phrase as it is written; no spelling is empty.
///
/// Text has "well-known" as one token or as three, so a phrase is split both at spaces and by the tokenizer.
pub(super) fn exact(phrase: &str) -> Vec<Vec<NameId>> {
    let (words, tokens) = (keys(phrase.split_whitespace()), tokenize(phrase));
    let mut spellings = Vec::new();
    if tokens.len() != words.len() {
        spellings.push(keys(tokens.into_iter().map(|token| &phrase[token])));
    }
    if phrase.contains('-') {
        spellings.push(keys(phrase.replace('-', " - ").split_whitespace()));
    }
    spellings.insert(0, words);
    spellings.retain(|keys| !keys.is_empty());
    spellings
}

/// A phrase with a hyphen, a space or nothing between its words, and with other words for its placeholders.
///
/// A phrasal verb is never closed up, or "goat" would spell "go at".
pub(super) fn variants(phrase: &str, pos: &str) -> Vec<Vec<NameId>> {
    let words: Vec<_> = phrase.split([' ', '-']).filter(|word| !word.is_empty()).collect();
    if words.len() < 2 {
        return Vec::new();
    }
    let mut phrases = Vec::new();
    if phrase.contains('-') || matches!(pos, "n" | "a") {
        phrases.extend([words.join(" "), words.join("-")]);
        phrases.extend((words.len() == 2).then(|| words.concat()));
    }
    for (at, word) in words.iter().enumerate().skip(1) {
        let others = PLACEHOLDERS.iter().filter(|(placeholder, _)| placeholder == word).flat_map(|&(_, others)| others);
        phrases.extend(others.map(|&other| [&words[..at], &[other], &words[at + 1..]].concat().join(" ")));
    }
    phrases.iter().flat_map(|phrase| exact(phrase)).collect()
}
