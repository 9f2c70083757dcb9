//! Penn Treebank tokens. Every rule looks a bounded way past the token that it finds, so time is linear.

use std::ops::Range;

use super::chars::{ESCAPE, Gap, is_apostrophe, is_attached, is_dash, is_emoji, is_hyphen, is_letter, is_stop, run};
use super::hyphenation;
use super::words::{self, Abbreviation};

/// The tokens of `text`, as byte ranges. Every character but white space is in exactly one.
pub fn tokenize(text: &str) -> Vec<Range<usize>> {
    tokens(text).collect()
}

/// The same tokens, found one at a time.
pub fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + run(&text[end..], char::is_whitespace);
        if let Some(length) = plain_word(&text[start..]) {
            end = start + length;
            return Some(start..end);
        }
        let visible = start + run(&text[start..], is_attached);
        let after_letter = text[..start].ends_with(is_letter);
        end = visible + token(&text[visible..], after_letter);
        end += run(&text[end..], is_attached);
        (start < end).then_some(start..end)
    })
}

/// A short cut for most tokens: ASCII letters before a space or a comma, to which only one rule can apply.
fn plain_word(text: &str) -> Option<usize> {
    let length = text.bytes().position(|byte| !byte.is_ascii_alphabetic())?;
    let is_plain = length > 0 && matches!(text.as_bytes()[length], b' ' | b',');
    is_plain.then(|| words::fused(&text[..length]).unwrap_or(length))
}

/// The length of the token at the start of `text`; like all lengths here, in bytes.
fn token(text: &str, after_letter: bool) -> usize {
    match text.chars().next() {
        Some(first) if is_letter(first) => url(text).or_else(|| email(text)).unwrap_or_else(|| word(text)),
        Some(first) if !first.is_whitespace() => {
            escape(text).or_else(|| emoticon(text)).unwrap_or_else(|| mark(text, first, after_letter))
        }
        _ => 0,
    }
}

fn letters(text: &str) -> &str {
    &text[..run(text, |c| is_letter(c) || is_attached(c))]
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn starts_with_ignoring_case(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}

fn url(text: &str) -> Option<usize> {
    let scheme = ["http://", "https://", "ftp://", "file://", "mailto:", "www."]
        .into_iter()
        .find(|scheme| starts_with_ignoring_case(text, scheme))?;
    let (mut end, mut depth) = (scheme.len(), 0_usize);
    for (at, c) in text.char_indices().skip(scheme.len()) {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 0 => (end, depth) = (at + 1, depth - 1),
            ')' | ']' | '<' | '>' | '"' => break,
            // The sentence's own punctuation may follow an address, so these count only when more comes.
            '.' | ',' | ';' | ':' | '!' | '?' | '\'' | '*' => {}
            _ if c.is_ascii_graphic() || is_letter(c) => end = at + c.len_utf8(),
            _ => break,
        }
    }
    Some(end)
}

fn email(text: &str) -> Option<usize> {
    const LONGEST_PART: usize = 64;
    let part = |text: &str, marks: &[u8]| {
        text.bytes().take(LONGEST_PART).take_while(|byte| byte.is_ascii_alphanumeric() || marks.contains(byte)).count()
    };
    let name = part(text, b"._-+");
    let host = text[name..].strip_prefix('@').filter(|host| host.starts_with(|c: char| c.is_ascii_alphanumeric()))?;
    Some(name + 1 + host[..part(host, b"._-")].trim_end_matches(['.', '-', '_']).len())
}

/// A mark that was spelled out, for a treebank or for HTML.
fn escape(text: &str) -> Option<usize> {
    ["-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-", "&amp;", "&quot;", "&lt;", "&gt;"]
        .into_iter()
        .find(|escape| starts_with_ignoring_case(text, escape))
        .map(str::len)
}

pub(super) fn emoticon(text: &str) -> Option<usize> {
    let length = match text.as_bytes() {
        [b':' | b';' | b'=', b'-', b')' | b'(' | b'D' | b'P' | b'p' | b'/', ..] | [b'^', b'_', b'^', ..] => 3,
        [b':' | b';' | b'=', b')' | b'(', ..] | [b':' | b';', b'D' | b'P' | b'p', ..] | [b'<', b'3', ..] => 2,
        _ => return None,
    };
    (!text[length..].starts_with(is_letter)).then_some(length)
}

/// A token that starts with something other than a letter or a digit.
fn mark(text: &str, first: char, after_letter: bool) -> usize {
    const FLAG_LETTERS: std::ops::RangeInclusive<char> = '\u{1f1e6}'..='\u{1f1ff}';
    let width = first.len_utf8();
    let rest = &text[width..];
    match first {
        ESCAPE if rest.starts_with('[') => {
            let end = 2 + run(&rest[1..], |c| c.is_ascii_digit() || c == ';');
            end + usize::from(text[end..].starts_with(['m', 'K']))
        }
        '`' | '\'' if rest.starts_with(first) => 2,
        _ if is_apostrophe(first) => width + elided(rest, after_letter),
        '#' | '@' if !after_letter && rest.starts_with(char::is_alphabetic) => {
            width + run(rest, |c| is_letter(c) || c == '_')
        }
        '.' if !after_letter && digits(rest) > 0 => width + digits(rest),
        _ if is_stop(first) => run(text, is_stop),
        _ if is_dash(first) => run(text, is_dash),
        '*' | '=' | '_' | '~' | '#' | '+' | '<' | '>' | '$' | '/' | ',' | '^' => run(text, |c| c == first),
        _ if FLAG_LETTERS.contains(&first) && rest.starts_with(|c| FLAG_LETTERS.contains(&c)) => 2 * width,
        _ if is_emoji(first) => emoji(text),
        _ => width,
    }
}

/// One picture, which may be several joined by U+200D.
fn emoji(text: &str) -> usize {
    let mut previous = '\u{200d}';
    text.find(|c| {
        let joined = std::mem::replace(&mut previous, c) == '\u{200d}';
        !(is_attached(c) || (joined && is_emoji(c)))
    })
    .unwrap_or(text.len())
}

/// How much of `text` goes with the apostrophe before it: "'s", "'90s". Nothing, if that is a quote.
fn elided(text: &str, after_letter: bool) -> usize {
    let word = letters(text);
    let quoted = !after_letter && text[word.len()..].starts_with(is_apostrophe);
    let year = !after_letter && digits(word) == 2 && matches!(&word[2..], "" | "s");
    if !quoted && (year || words::is_clitic(word)) { word.len() } else { 0 }
}

/// A word or a number: runs of letters and digits, and the marks that join them.
fn word(text: &str) -> usize {
    if let Some(length) = telephone(text).or_else(|| slashed(text)) {
        return length;
    }
    let mut part = letters(text);
    let mut end = part.len();
    loop {
        let number = digits(part);
        if number > 0 && words::is_unit(&part[number..]) {
            return end - part.len() + number;
        }
        if let Some(length) = hyphenation::line_break(text, end) {
            part = letters(&text[end + length..]);
            end += length + part.len();
            continue;
        }
        let Some(mark) = text[end..].chars().next().filter(|mark| !mark.is_whitespace()) else { break };
        let after_mark = letters(&text[end + mark.len_utf8()..]);
        let next = after_mark.trim_start_matches(is_attached);
        if is_apostrophe(mark) && next.eq_ignore_ascii_case("t") && part.ends_with(['n', 'N']) && end > 1 {
            return end - 1;
        }
        if next.is_empty() || !joins(&text[..end], part, mark, next) {
            break;
        }
        (part, end) = (next, end + mark.len_utf8() + after_mark.len());
    }
    match text[end..].strip_prefix('.') {
        Some(after) if owns_period(&text[..end], after) => end + 1,
        _ => words::fused(&text[..end]).unwrap_or(end),
    }
}

/// Whether `mark` and `next` go on with `word`, whose last run of letters is `part`.
fn joins(word: &str, part: &str, mark: char, next: &str) -> bool {
    let between_digits = part.ends_with(|c: char| c.is_ascii_digit()) && digits(next) > 0;
    match mark {
        '_' => true,
        ',' => between_digits && digits(next) == 3,
        ':' | '/' => between_digits,
        '&' => part.len() <= 2 && next.len() <= 2,
        '.' if between_digits || (part.len() == 1 && next.len() == 1) => true,
        '.' if words::is_footnote(part, next) => false,
        // A name such as "example.org" or "notes.TXT", but not a missing space, as in "Mr.Smith" or "left.They".
        '.' => {
            let capitalised = next.starts_with(char::is_uppercase) && next.contains(char::is_lowercase);
            let new_sentence = capitalised || words::opens_sentence(next);
            !new_sentence && (words::abbreviation(word).is_none() || next.starts_with(char::is_lowercase))
        }
        _ if is_apostrophe(mark) => !words::is_clitic(next) && next.starts_with(char::is_alphabetic),
        _ => is_hyphen(mark) && words::is_prefix(word),
    }
}

/// Whether the period between `word` and `after` marks an abbreviation.
fn owns_period(word: &str, after: &str) -> bool {
    let after = after.trim_start_matches(is_attached);
    if after.starts_with("..") {
        return false;
    }
    let (space, after) = after.split_at(run(after, char::is_whitespace));
    let after = if Gap::of(space) == Gap::BlankLine { "" } else { after };
    let goes_on = || !after.is_empty() && !words::opens_sentence(letters(after));
    let is_one_letter =
        |part: &str| matches!(part.trim_start_matches(is_attached).as_bytes(), [byte] if !byte.is_ascii_digit());
    let initial = word.len() == 1 && word.starts_with(char::is_uppercase);
    match words::abbreviation(word) {
        _ if initial => goes_on() && (word != "I" || after.starts_with(char::is_uppercase)),
        Some(Abbreviation::Leading | Abbreviation::Trailing) => true,
        Some(Abbreviation::BeforeNumber) => digits(after) > 0,
        Some(Abbreviation::Capitalised) => {
            word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase) && goes_on()
        }
        None => word.contains('.') && word.split('.').all(is_one_letter),
    }
}

/// Groups of digits that are one number, not a range: "555-0199", "202-555-0199", "2026-03-01".
fn telephone(text: &str) -> Option<usize> {
    digits(text).checked_sub(1)?;
    ["000-000-0000", "0-000-000-0000", "0000-00-00", "00-00-0000", "00000-0000", "000-0000", "0-0000"]
        .into_iter()
        .find(|shape| {
            let fits = |(wanted, byte): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
            text.len() >= shape.len()
                && shape.bytes().zip(text.bytes()).all(fits)
                && !text[shape.len()..].starts_with(is_letter)
        })
        .map(str::len)
}

/// Shorthand with a slash in it.
fn slashed(text: &str) -> Option<usize> {
    text.as_bytes().get(1).filter(|&&byte| byte == b'/')?;
    let short = ["w/o", "b/c", "c/o", "n/a"]
        .into_iter()
        .find(|short| starts_with_ignoring_case(text, short) && !text[short.len()..].starts_with(is_letter));
    short.map(str::len).or_else(|| text.starts_with("w/").then_some(2))
}

#[cfg(test)]
mod tests {
    use super::tokenize;

    #[test]
    fn tokens_follow_the_treebank() {
        for (text, wanted) in [
            ("He didn't sell Ann's \"old\" car (a van).", "He did n't sell Ann 's \" old \" car ( a van ) ."),
            ("I can’t, and they’ve left the boys’ room", "I ca n’t , and they ’ve left the boys ’ room"),
            ("`` We did n't , '' Ann 's son said .", "`` We did n't , '' Ann 's son said ."),
            ("It cost $1,250.75, or 8% more, at 5:30pm.", "It cost $ 1,250.75 , or 8 % more , at 5:30 pm ."),
            ("Dr. J. O'Neil of AT&T left the U.S. in the '90s", "Dr. J. O'Neil of AT&T left the U.S. in the '90s"),
            ("a well-known e-mail—sent 1990-1995", "a well - known e-mail — sent 1990 - 1995"),
            (
                "(see http://a.example/b_(c)?d=1), a.b@c.example.",
                "( see http://a.example/b_(c)?d=1 ) , a.b@c.example .",
            ),
            ("i dont wanna go!!! :) #sad @ann", "i do nt wan na go !!! :) #sad @ann"),
            ("re\u{ad}ceived cafe\u{301}👩‍👩‍👧🇳🇿👍🏽", "re\u{ad}ceived cafe\u{301} 👩‍👩‍👧 🇳🇿 👍🏽"),
            ("\x1b[1;32mGo\x1b[0m", "\x1b[1;32m Go \x1b[0m"),
            ("pur-\nchased a well-\nknown book.12", "pur-\nchased a well - known book . 12"),
            ("No. 5 said no. Wait...what", "No. 5 said no . Wait ... what"),
        ] {
            let tokens: Vec<_> = tokenize(text).into_iter().map(|range| &text[range]).collect();
            assert_eq!(tokens.join(" "), wanted);
        }
    }
}
