//! The items of a list. An item starts a sentence even where the one before has no stop, and its marker is no sentence.

use super::word::Word;
use crate::text::chars::Gap;
use crate::text::words::{self, Class};

const ROMAN: [&str; 12] = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"];

/// What numbers an item: "2.", "b)", "(iv)", "3.1.".
struct Marker<'a> {
    label: &'a str,
    /// How many tokens it is.
    length: usize,
    bracketed: bool,
}

impl<'a> Marker<'a> {
    /// The marker that `words` start with.
    fn read(words: &[Word<'a>]) -> Option<Self> {
        let opened = usize::from(words.first()?.text == "(");
        let word = words.get(opened)?.text;
        let label = word.strip_suffix('.').unwrap_or(word);
        let mut length = opened + 1;
        let mut take = |mark| {
            let found = words.get(length).is_some_and(|word| word.text == mark && word.is_attached());
            length += usize::from(found);
            found
        };
        let (period, bracketed) = (label != word || take("."), take(")"));
        ((bracketed || (period && opened == 0)) && is_label(label)).then_some(Self { label, length, bracketed })
    }

    fn is_first(&self) -> bool {
        matches!(self.label, "1" | "a" | "i")
    }

    fn follows(&self, earlier: &Self) -> bool {
        let mut places = places(self.label).into_iter().zip(places(earlier.label));
        self.bracketed == earlier.bracketed && places.any(|(own, before)| before.is_some_and(|at| own == Some(at + 1)))
    }
}

/// Where `label` stands among numbers, among letters, and among Roman numerals.
fn places(label: &str) -> [Option<usize>; 3] {
    [
        label.rsplit('.').next().and_then(|number| number.parse::<u8>().ok()).map(usize::from),
        (label.len() == 1).then(|| usize::from(label.as_bytes()[0])),
        ROMAN.iter().position(|numeral| numeral.eq_ignore_ascii_case(label)),
    ]
}

fn is_label(label: &str) -> bool {
    match label.as_bytes() {
        [letter] => letter.is_ascii_alphanumeric(),
        [b'0'..=b'9', ..] => label.split('.').all(|part| part.len() <= 2 && part.bytes().all(|b| b.is_ascii_digit())),
        _ => label.len() <= 4 && ROMAN.iter().any(|numeral| numeral.eq_ignore_ascii_case(label)),
    }
}

fn is_bullet(word: &Word) -> bool {
    matches!(word.text, "•" | "◦" | "‣" | "⁃" | "▪" | "●" | "■" | "○")
}

/// These are bullets only at the start of a line.
fn is_typed_bullet(word: &Word) -> bool {
    matches!(word.text, "-" | "*" | "+" | "–" | "·")
}

/// The marker that opens a sentence, and how many tokens it is with its bullet.
fn opening_marker<'a>(words: &[Word<'a>]) -> Option<(Marker<'a>, usize)> {
    let bullet = usize::from(is_bullet(&words[0]) || is_typed_bullet(&words[0]));
    let marker = Marker::read(&words[bullet..])?;
    let length = bullet + marker.length;
    Some((marker, length))
}

/// Whether the stop at `at` belongs to a marker that opens the sentence, or the list after a colon.
pub(super) fn is_marker_stop(words: &[Word], at: usize) -> bool {
    let after_colon = at >= 2 && words[at - 2].text == ":" && !words[at - 1].is_attached();
    (at <= 2 && opening_marker(words).is_some_and(|(_, length)| at < length))
        || (after_colon && Marker::read(&words[at - 1..]).is_some_and(|marker| marker.is_first()))
}

/// Where a new item starts, if `words[at]` is its bullet or a part of its marker. `words` start a sentence.
pub(super) fn item_start(words: &[Word], at: usize) -> Option<usize> {
    let word = &words[at];
    let start = match word.text {
        ")" if at >= 2 && words[at - 2].text == "(" => at - 2,
        "." | ")" => at.checked_sub(1)?,
        _ => at,
    };
    let (before, first) = (&words[start.checked_sub(1)?], &words[start]);
    // Within a line, only the successor of the sentence's own marker counts, which most sentences lack.
    let new_line = first.gap == Gap::LineBreak;
    if is_bullet(word) {
        return (!word.is_attached()).then_some(at);
    }
    if is_typed_bullet(word) {
        let next = words.get(at + 1).filter(|next| new_line && next.gap == Gap::Space)?;
        return (next.is_capitalised() || before.text == ":" || words[0].text == word.text).then_some(at);
    }
    if first.is_attached() || !(new_line || words[0].text.len() <= 5) {
        return None;
    }
    let marker = Marker::read(&words[start..])?;
    let next = words.get(start + marker.length).filter(|next| next.gap == Gap::Space)?;
    let successor = opening_marker(words).is_some_and(|(own, length)| length < start && marker.follows(&own));
    // In "go to step 2. Then stop", the number belongs to the words before it.
    let belongs_before = expects_label(&words[..start]);
    let starts = match (new_line, first.is_initial()) {
        (true, true) => successor || before.text == ":",
        (false, true) => successor && marker.bracketed,
        // A line may also happen to start with "v. Wade" or "(b) of".
        (true, false) if successor => true,
        (true, false) => {
            let likely = marker.is_first() || (first.is_number() && next.is_capitalised());
            likely && !belongs_before && !in_brackets(&words[..start])
        }
        (false, false) => successor && !belongs_before,
    };
    starts.then_some(start)
}

/// Whether `words` leave off where a number or a letter may go on, as "in step" does but "the first step" does not.
fn expects_label(words: &[Word]) -> bool {
    let Some(last) = words.last() else { return false };
    match last.class() {
        Some(class) => !matches!(class, Class::Pronoun | Class::Adverb),
        None if words::takes_label(last.text) => {
            words.iter().rev().take(4).find_map(Word::class) != Some(Class::Article)
        }
        None => last.text == ",",
    }
}

fn in_brackets(words: &[Word]) -> bool {
    words.iter().rfind(|word| matches!(word.text, "(" | ")")).is_some_and(|word| word.text == "(")
}
