//! Cuts tokens into BERT's pieces, as its uncased tokenizer does.

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::network::batch::{MAX_TOKEN_PIECES, Pieces};
use crate::network::bert::Shape;
use crate::network::vocabulary::{NameId, Vocabulary, name};

/// A word of more characters is unknown.
const LONGEST_WORD: usize = 100;

/// BERT's vocabulary.
#[derive(Debug, Clone)]
pub struct WordPiece {
    pieces: Vocabulary,
    unknown: u32,
    /// `[CLS]` and `[SEP]`.
    marks: [u32; 2],
    positions: usize,
}

impl WordPiece {
    /// Takes the text of `vocab.txt`, or says what is wrong with it.
    pub fn new(vocabulary: &str, shape: Shape) -> Result<Self, String> {
        let pieces = Vocabulary::new(vocabulary.lines());
        if pieces.count() > shape.pieces {
            return Err(format!("it lists {} pieces, but the weights have {}", pieces.count(), shape.pieces));
        }
        let find = |name: &str| pieces.find(NameId::of(name)).ok_or_else(|| format!("it does not list {name}"));
        let (unknown, marks) = (find("[UNK]")?, [find("[CLS]")?, find("[SEP]")?]);
        Ok(Self { pieces, unknown, marks, positions: shape.positions })
    }

    /// Adds a sentence to `pieces`.
    pub fn push_sentence(&self, tokens: impl IntoIterator<Item = impl AsRef<str>>, pieces: &mut Pieces) {
        let tokens: Vec<_> = tokens.into_iter().map(|token| self.split(token.as_ref())).collect();
        pieces.push(&tokens, self.marks, self.positions);
    }

    /// One token's pieces: at least one, and no more than a window holds.
    pub fn split(&self, token: &str) -> Vec<u32> {
        let most = MAX_TOKEN_PIECES.min(self.positions - 2);
        let (mut ids, mut word) = (Vec::new(), String::new());
        let kept = token.chars().filter(|&c| !is_dropped(c)).nfd().filter(|&c| !is_accent(c));
        for c in kept.flat_map(char::to_lowercase).chain([' ']) {
            if !c.is_whitespace() && !stands_alone(c) {
                word.push(c);
                continue;
            }
            self.push_word(&word, &mut ids);
            self.push_word(c.encode_utf8(&mut [0; 4]).trim(), &mut ids);
            word.clear();
            if ids.len() >= most {
                break;
            }
        }
        ids.resize(ids.len().clamp(1, most), self.unknown);
        ids
    }

    /// Takes the longest piece that fits, again and again. If ever none does, the whole word is unknown.
    fn push_word(&self, word: &str, ids: &mut Vec<u32>) {
        if word.chars().nth(LONGEST_WORD).is_some() {
            return ids.push(self.unknown);
        }
        let (first, mut rest) = (ids.len(), word);
        while !rest.is_empty() {
            let prefix = if ids.len() == first { "" } else { "##" };
            let mut lengths = (1..=rest.len()).rev().filter(|&length| rest.is_char_boundary(length));
            let piece = |length: usize| Some((self.pieces.find(name![prefix, &rest[..length]])?, length));
            let Some((id, length)) = lengths.find_map(piece) else {
                ids.truncate(first);
                return ids.push(self.unknown);
            };
            ids.push(id);
            rest = &rest[length..];
        }
    }
}

fn is_dropped(c: char) -> bool {
    use GeneralCategory::{Control, Format, PrivateUse};
    match c {
        '\t' | '\n' | '\r' | ' '..='~' => false,
        _ => c == char::REPLACEMENT_CHARACTER || matches!(c.general_category(), Control | Format | PrivateUse),
    }
}

fn is_accent(c: char) -> bool {
    !c.is_ascii() && c.general_category() == GeneralCategory::NonspacingMark
}

/// Punctuation and Chinese characters are words of their own.
fn stands_alone(c: char) -> bool {
    match u32::from(c) {
        ..0x80 => c.is_ascii_punctuation(),
        0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xf900..=0xfaff => true,
        0x20000..=0x2a6df | 0x2a700..=0x2ceaf | 0x2f800..=0x2fa1f => true,
        _ => c.general_category_group() == GeneralCategoryGroup::Punctuation,
    }
}
