//! Where sentences end.

use std::collections::VecDeque;
use std::ops::Range;

use super::chars::{ESCAPE, Gap, is_apostrophe, is_dash, is_double_quote, is_emoji, is_invisible, is_stop};
use super::tokens::{emoticon, tokens};
use super::words::{self, Abbreviation};

/// The most tokens that a sentence of running text has. A longer one is cut into windows.
pub const MAX_WINDOW_TOKENS: usize = 200;

/// How many tokens past a possible end the rules look.
const LOOKAHEAD: usize = 4;

/// The sentences of `text`, lazily: for each, its tokens as byte ranges into `text`.
///
/// A single line break is a space, and a blank line ends a sentence.
pub fn sentences(text: &str) -> impl Iterator<Item = Vec<Range<usize>>> {
    let mut end = 0;
    let mut words = tokens(text).map(move |range| {
        let gap = Gap::of(&text[std::mem::replace(&mut end, range.end)..range.start]);
        let token = &text[range.clone()];
        Word { text: if token.starts_with(ESCAPE) { "" } else { token.trim_matches(is_invisible) }, range, gap }
    });
    let mut ahead = VecDeque::new();
    std::iter::from_fn(move || {
        for length in 1..=MAX_WINDOW_TOKENS {
            ahead.extend(words.by_ref().take((length + LOOKAHEAD).saturating_sub(ahead.len())));
            let (sentence, rest) = ahead.make_contiguous().split_at_checked(length)?;
            if ends(sentence, rest) {
                return Some(ahead.drain(..length).map(|word| word.range).collect());
            }
        }
        let length = best_cut(ahead.make_contiguous());
        Some(ahead.drain(..length).map(|word| word.range).collect())
    })
}

struct Word<'a> {
    /// Without the characters that cannot be seen, so it may be empty.
    text: &'a str,
    range: Range<usize>,
    /// What stands before it.
    gap: Gap,
}

impl Word<'_> {
    fn is_stop(&self) -> bool {
        self.text.starts_with(is_stop) && self.text.ends_with(is_stop)
    }

    fn is_quote(&self) -> bool {
        !self.text.is_empty() && self.text.chars().all(|c| is_double_quote(c) || is_apostrophe(c))
    }

    fn is_smiley(&self) -> bool {
        self.text.starts_with(is_emoji) || emoticon(self.text).is_some()
    }

    /// A rule drawn in characters, or the mark of a new speaker in captions.
    fn is_divider(&self) -> bool {
        let rule = ["****", "====", "____", "-----"].into_iter().any(|rule| self.text.starts_with(rule));
        self.gap != Gap::None && (rule || matches!(self.text, ">>" | ">>>"))
    }

    /// Whether it stays with a stop before it, as a closing quote or bracket does.
    fn trails(&self) -> bool {
        let opens = self.text.starts_with(['“', '‘', '«', '`']);
        matches!(self.text, "" | ")" | "]" | "}" | "”" | "»" | "''" | "-RRB-")
            || (self.gap == Gap::None && !opens && (self.is_quote() || self.text.starts_with(['*', '_', '>'])))
            || self.is_smiley()
    }
}

/// Whether a sentence that has run to the end of `sentence` stops there, before `rest`.
fn ends(sentence: &[Word], rest: &[Word]) -> bool {
    let rest = &rest[..rest.iter().take(LOOKAHEAD).take_while(|word| word.gap != Gap::BlankLine).count()];
    let Some(next) = rest.first() else { return true };
    if next.is_divider() && sentence.iter().rev().take(LOOKAHEAD).any(|word| word.text.starts_with(char::is_alphabetic))
    {
        return true;
    }
    let Some(at) = sentence.iter().rposition(|word| !word.trails()) else { return false };
    let (last, trailing) = (&sentence[at], &sentence[at + 1..]);
    let smiles = trailing.last().is_some_and(Word::is_smiley);
    if !(smiles || last.text.ends_with(is_stop)) {
        return false;
    }
    let inside_name = next.gap == Gap::None && last.text == "." && next.text.starts_with(char::is_lowercase);
    if inside_name || next.trails() || next.is_stop() || next.text.starts_with([',', ';', ':']) {
        return false;
    }
    let opener = rest.iter().take(2).map(|word| word.text).find(|word| word.starts_with(char::is_alphanumeric));
    let opener = opener.unwrap_or_default();
    if !last.is_stop() {
        let shortened = last.text.strip_suffix('.').and_then(words::abbreviation);
        let in_brackets = next.text == "(";
        return shortened != Some(Abbreviation::Leading) && !in_brackets && words::opens_sentence(opener);
    }
    let closed = !trailing.is_empty() && !smiles;
    let lower_case = opener.starts_with(char::is_lowercase);
    match last.text {
        "." if at == 1 && is_list_number(sentence[0].text) => false,
        "." => !(closed && lower_case),
        dots if dots.chars().all(|c| matches!(c, '.' | '…')) => {
            at > 0 && next.gap != Gap::None && opener.starts_with(char::is_uppercase)
        }
        _ if closed => !lower_case && !rest.iter().take(3).any(|word| words::is_reporting_verb(word.text)),
        _ => true,
    }
}

fn is_list_number(word: &str) -> bool {
    word.len() <= 2 && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// The length of a window of `words`, which run on past the limit: up to the likeliest start of a clause.
fn best_cut(words: &[Word]) -> usize {
    let merit = |&length: &usize| {
        let (before, next) = (&words[length - 1], &words[length]);
        let pause = match before.text {
            _ if next.gap == Gap::None => return 0,
            mark if mark == ";" || before.is_stop() => 12,
            mark if mark == ":" || mark.starts_with(is_dash) => 8,
            "," => 4,
            // Within "and then we", the place to cut is before the first.
            word if words::opens_clause(word) > 0 => return 1,
            _ => 0,
        };
        2 + pause + words::opens_clause(next.text) + if next.gap == Gap::LineBreak { 4 } else { 0 }
    };
    (MAX_WINDOW_TOKENS / 2..=MAX_WINDOW_TOKENS).max_by_key(merit).unwrap_or(MAX_WINDOW_TOKENS)
}

#[cfg(test)]
mod tests {
    use super::{MAX_WINDOW_TOKENS, sentences};

    fn split(text: &str) -> Vec<&str> {
        sentences(text).map(|tokens| &text[tokens[0].start..tokens[tokens.len() - 1].end]).collect()
    }

    #[test]
    fn sentences_end_where_a_reader_would_stop() {
        for wanted in [
            &["Prof. Ito met J. R. Smith at 5 p.m. on Friday.", "They talked."][..],
            &["She moved to the U.S.", "He stayed."],
            &["“Why?” she asked.", "\"Why not?\" Tom said.", "“Go.”", "(He went.)", "Fine!"],
            &["it was great.", "we loved it! :)", "1. Call us."],
            &[">> AND WE ARE BACK", ">> THANK YOU"],
            &["Well... maybe not...", "Then again, yes."],
        ] {
            assert_eq!(split(&wanted.join(" ")), wanted);
        }
    }

    #[test]
    fn only_a_blank_line_ends_a_sentence() {
        for end in ["\n", "\r\n", "\r"] {
            assert_eq!(split(&format!("Title{end} {end}We{end}left")), ["Title", &format!("We{end}left")]);
        }
    }

    #[test]
    fn text_without_stops_is_cut_before_a_clause() {
        let text = "but we sold the old farm to them ".repeat(100);
        assert!(sentences(&text).all(|tokens| tokens.len() <= MAX_WINDOW_TOKENS));
        assert!(split(&text).iter().all(|window| window.starts_with("but")));
        assert_eq!(sentences(&text).flatten().count(), 800);
    }
}
