//! What stays with a sentence after its stop: closing quotes and brackets, smileys, footnote marks and citations.

use super::word::Word;
use crate::text::chars::is_dash;

/// The most tokens in a bracketed note or citation.
const LONGEST_NOTE: usize = 12;

/// How many of `rest` stay with `sentence`, which ends in a stop.
pub(super) fn trailing(sentence: &[Word], rest: &[Word]) -> usize {
    let mut length = 0;
    while let Some(word) = rest.get(length) {
        let before = length.checked_sub(1).map_or(&sentence[sentence.len() - 1], |at| &rest[at]);
        let mark = match word.text {
            _ if word.trails() => 1,
            // The entries of a bibliography start with such numbers.
            "[" if word.is_attached() || sentence[0].text != "[" => bracketed_note(&rest[length..]),
            // Wikipedia gives a source's page after its note.
            ":" if before.text == "]" && word.is_attached() => page_numbers(&rest[length..]),
            "(" if before.is_quote() => citation(&rest[length..]),
            _ if before.is_stop() || before.is_quote() || is_stop_with_note(before) => note_numbers(&rest[length..]),
            _ => 0,
        };
        if mark == 0 {
            break;
        }
        length += mark;
    }
    length
}

/// After a bracket, a quote or a percent sign, a period and a footnote's number make one token, like a fraction.
pub(super) fn is_stop_with_note(word: &Word) -> bool {
    word.is_attached() && matches!(word.text.as_bytes(), [b'.', b'1'..=b'9'] | [b'.', b'1'..=b'9', b'0'..=b'9'])
}

/// The words between the bracket that `words` start with and the `close` that soon follows.
fn bracketed<'a, 'b>(words: &'a [Word<'b>], close: &str) -> Option<&'a [Word<'b>]> {
    let length = words[1..].iter().take(LONGEST_NOTE).position(|word| word.text == close)?;
    Some(&words[1..=length])
}

/// The length of "[7]" or "[2, 5]"; with no space before it, also of "[a]" or "[citation needed]".
fn bracketed_note(words: &[Word]) -> usize {
    let Some(inside) = bracketed(words, "]") else { return 0 };
    let numbers = inside.first().is_some_and(Word::is_number)
        && inside.iter().all(|word| !word.text.contains(|c: char| c.is_alphabetic() || c == ':'));
    let opens_next = words.get(inside.len() + 2).is_some_and(Word::is_lower_case);
    if words[0].is_attached() || (numbers && !opens_next) { inside.len() + 2 } else { 0 }
}

/// The length of "(Hale 12)", "(ibid.)" or "(Hale, 2001, p. 4)", but not of a sentence in brackets.
fn citation(words: &[Word]) -> usize {
    let Some(inside) = bracketed(words, ")") else { return 0 };
    let is_sentence = inside.len() > 2 && inside.last().is_some_and(Word::is_stop);
    let stop_follows = words.get(inside.len() + 2).is_some_and(Word::is_stop);
    if !is_sentence && (stop_follows || inside.iter().any(Word::is_number)) { inside.len() + 2 } else { 0 }
}

/// The length of ": 45" or ": 45-47".
fn page_numbers(words: &[Word]) -> usize {
    let is_part = |word: &&Word| word.is_number() || (word.is_attached() && word.text.starts_with(is_dash));
    let length = words[1..].iter().take_while(is_part).count();
    if length > 0 && words.get(1 + length).is_none_or(Word::is_capitalised) { 1 + length } else { 0 }
}

/// The length of "12", "3,4", "^5" or "5-7" straight after a stop, where no sentence starts with them.
fn note_numbers(words: &[Word]) -> usize {
    let is_number = |word: &Word| word.text.chars().count() <= 3 && word.text.chars().all(char::is_numeric);
    let is_part = |word: &Word| is_number(word) || matches!(word.text, "," | "^") || word.text.starts_with(is_dash);
    let length = words.iter().take_while(|word| word.is_attached() && is_part(word)).count();
    let ends = words.get(length).is_none_or(|next| !next.is_attached() && !next.is_lower_case());
    if length > 0 && is_number(&words[length - 1]) && ends { length } else { 0 }
}
