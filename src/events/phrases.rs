//! A role's phrase as a reader would name it: without its preposition, and with a noun for a relative pronoun.

use std::iter::successors;
use std::ops::Range;

use crate::{Sentence, Token};

/// The sentence's text for a range of tokens, which must not be empty.
pub(super) fn text(sentence: &Sentence, span: Range<usize>) -> &str {
    &sentence.text[sentence.tokens[span.start].start..sentence.tokens[span.end - 1].end]
}

/// The phrase without a leading preposition or a trailing possessive: "by the army" and "the army's" give "the army".
pub(super) fn bare(tokens: &[Token], mut span: Range<usize>) -> Range<usize> {
    while span.len() > 1 && starts_with_preposition(tokens, &span) {
        span.start += 1;
    }
    if span.len() > 1 && tokens[span.end - 1].pos == "POS" {
        span.end -= 1;
    }
    span
}

/// "That he left", "to leave", "at least five" and "about 300 people" start with a word that must stay.
fn starts_with_preposition(tokens: &[Token], span: &Range<usize>) -> bool {
    let (first, next) = (&tokens[span.start], &tokens[span.start + 1]);
    if !matches!(first.pos.as_str(), "IN" | "TO") {
        return false;
    }
    let heads_the_phrase = first.head.is_none_or(|head| !span.contains(&head));
    match (first.lemma.as_str(), next.lemma.as_str()) {
        ("that" | "whether" | "if", _) | ("at", "least" | "most") | ("up", "to") => false,
        ("about" | "around" | "over" | "under" | "between", _) if matches!(next.pos.as_str(), "CD" | "$") => false,
        ("to", _) if first.pos == "TO" => next.pos != "VB" && heads_the_phrase,
        ("by" | "of" | "from" | "with" | "against", _) => true,
        _ => heads_the_phrase,
    }
}

/// If the phrase is a relative pronoun, with or without a preposition, the noun phrase that it stands for.
pub(super) fn antecedent(tokens: &[Token], span: Range<usize>) -> Option<Range<usize>> {
    let pronoun = span.end - 1;
    if bare(tokens, span).len() > 1 || !is_relative(&tokens[pronoun]) {
        return None;
    }
    // What lies between the noun and the pronoun: "the man (whom", "the house, in which".
    let is_gap = |token: &Token| matches!(token.pos.as_str(), "," | ":" | "-LRB-" | "HYPH" | "IN" | "TO" | "CC");
    let last = tokens[..pronoun].iter().rposition(|token| !is_gap(token))?;
    let verb = ancestors(tokens, pronoun).find(|&token| token > pronoun && is_verb(&tokens[token]));
    let above = verb.and_then(|verb| ancestors(tokens, verb).find(|&token| token < pronoun));
    // The noun that the clause hangs on. A verb there means a question or a clause of content: "asked who left".
    let noun = match above {
        Some(above) if is_nominal(&tokens[above]) => above,
        _ if tokens[pronoun].pos == "WDT" && tokens[last].pos.starts_with("NN") => last,
        _ => return None,
    };
    let whole = subtree(tokens, noun);
    let end = if whole.end > last { last + 1 } else { whole.end };
    // In "the soldier who fired and who ran", the noun ends before the first pronoun.
    let first_pronoun = (noun + 1..end).find(|&token| is_relative(&tokens[token]));
    let end =
        first_pronoun.and_then(|at| tokens[..at].iter().rposition(|token| !is_gap(token))).map_or(end, |at| at + 1);
    Some(whole.start..end.max(noun + 1))
}

/// Whether the word can open a relative clause.
pub(super) fn is_relative(token: &Token) -> bool {
    match token.lemma.as_str() {
        "who" | "whom" | "which" | "where" | "when" => true,
        "that" => token.pos != "DT",
        _ => false,
    }
}

fn is_verb(token: &Token) -> bool {
    token.pos.starts_with("VB") || token.pos == "MD"
}

fn is_nominal(token: &Token) -> bool {
    token.pos.starts_with("NN") || matches!(token.pos.as_str(), "PRP" | "DT" | "CD")
}

/// The token's head, that one's head, and so on.
fn ancestors(tokens: &[Token], token: usize) -> impl Iterator<Item = usize> {
    successors(tokens[token].head, |&above| tokens[above].head).take(tokens.len())
}

/// The unbroken stretch of a token and its descendants.
fn subtree(tokens: &[Token], top: usize) -> Range<usize> {
    let is_outside = |&token: &usize| ancestors(tokens, token).all(|above| above != top);
    let start = (0..top).rfind(is_outside).map_or(0, |token| token + 1);
    start..(top + 1..tokens.len()).find(is_outside).unwrap_or(tokens.len())
}
