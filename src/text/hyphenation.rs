//! Words that a hyphen breaks at the end of a line. Such a word is one token, since its halves may be other words:
//! "pur-" and "chased".

use std::borrow::Cow;

use super::chars::{Gap, is_hyphen, run};
use super::words;

const HYPHENS: [char; 2] = ['-', '‐'];
const SOFT_HYPHEN: char = '\u{ad}';

/// If the word that runs up to `end` of `text` goes on in the next line, the length of its hyphen and line break.
#[inline]
pub(super) fn line_break(text: &str, end: usize) -> Option<usize> {
    // Nearly every word is followed by neither a hyphen (U+2010 starts with 0xe2) nor a line break.
    matches!(text.as_bytes().get(end)?, b'-' | 0xe2 | b'\n' | b'\r').then(|| broken(&text[..end], &text[end..]))?
}

fn broken(word: &str, after: &str) -> Option<usize> {
    let soft = word.ends_with(SOFT_HYPHEN);
    let space = if soft { after } else { after.strip_prefix(HYPHENS)? };
    let (space, line) = space.split_at(run(space, char::is_whitespace));
    if Gap::of(space) != Gap::LineBreak {
        return None;
    }
    let (next, rest) = line.split_at(run(line, char::is_alphabetic));
    let mut last_letters = word.trim_end_matches(SOFT_HYPHEN).chars().rev().take(2);
    let in_capitals = last_letters.clone().all(char::is_uppercase);
    let one_word = last_letters.clone().count() == 2
        && last_letters.all(char::is_alphabetic)
        && next.len() >= 2
        && next.chars().all(if in_capitals { char::is_uppercase } else { char::is_lowercase });
    // The hyphen is the writer's own in "well-known", "state-of-the-art" and "pre- and post-war".
    let compound = words::starts_compound(word)
        || (next.len() <= 3 && rest.starts_with(is_hyphen))
        || (next == "and" && rest.starts_with(' '));
    (one_word && (soft || !compound)).then_some(after.len() - line.len())
}

/// A token without the hyphens and line breaks that broke it.
pub(super) fn rejoined(token: &str) -> Cow<'_, str> {
    let mut lines = token.split_whitespace().rev().skip(1).peekable();
    if lines.peek().is_none() || !lines.all(|line| line.ends_with(HYPHENS) || line.ends_with(SOFT_HYPHEN)) {
        return Cow::Borrowed(token);
    }
    token.split_whitespace().map(|line| line.trim_end_matches(HYPHENS)).collect()
}

#[cfg(test)]
mod tests {
    use crate::text::{normalize, tokens};

    #[test]
    fn only_a_word_that_the_line_broke_is_joined() {
        for (text, wanted) in [
            ("re-\nceived, un- \r\n\tder\u{ad}\nstood", "received , understood"),
            ("PUR-\nCHASED Lon‐\ndon's", "PURCHASED London 's"),
            ("self-\nmade, out-\nof-date, in-\nand outside", "self - made , out - of - date , in - and outside"),
            ("Franco-\nPrussian 10-\nyear NATO-\nled", "Franco - Prussian 10 - year NATO - led"),
            ("wait-\n\nthen wait -\nthen wait- then", "wait - then wait - then wait - then"),
        ] {
            assert_eq!(tokens(text).map(|token| normalize(&text[token])).collect::<Vec<_>>().join(" "), wanted);
        }
    }
}
