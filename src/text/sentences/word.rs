//! A token, as the rules for sentences see it.

use std::ops::Range;

use crate::text::chars::{ESCAPE, Gap, is_apostrophe, is_double_quote, is_emoji, is_invisible, is_stop};
use crate::text::tokens::emoticon;
use crate::text::words::{self, Class};

pub(super) struct Word<'a> {
    /// Without the characters that cannot be seen, so it may be empty.
    pub text: &'a str,
    pub range: Range<usize>,
    /// What stands before it.
    pub gap: Gap,
    /// It starts and ends with an ASCII letter or digit, so no rule begins at it.
    pub plain: bool,
}

impl<'a> Word<'a> {
    /// The token at `range` of `text`, after one that ended at `previous_end`.
    #[inline]
    pub fn new(text: &'a str, previous_end: usize, range: Range<usize>) -> Self {
        let token = &text[range.clone()];
        let plain = [token.as_bytes().first(), token.as_bytes().last()]
            .into_iter()
            .all(|byte| byte.is_some_and(u8::is_ascii_alphanumeric));
        let visible = match token {
            _ if plain => token,
            _ if token.starts_with(ESCAPE) => "",
            _ => token.trim_matches(is_invisible),
        };
        Self { text: visible, gap: Gap::of(&text[previous_end..range.start]), range, plain }
    }

    /// Whether no white space stands before it.
    pub fn is_attached(&self) -> bool {
        self.gap == Gap::None
    }

    pub fn is_stop(&self) -> bool {
        self.text.starts_with(is_stop) && self.text.ends_with(is_stop)
    }

    pub fn is_quote(&self) -> bool {
        !self.text.is_empty() && self.text.chars().all(|c| is_double_quote(c) || is_apostrophe(c))
    }

    pub fn is_smiley(&self) -> bool {
        self.text.starts_with(is_emoji) || emoticon(self.text).is_some()
    }

    pub fn is_alphanumeric(&self) -> bool {
        self.text.starts_with(char::is_alphanumeric)
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_lower_case(&self) -> bool {
        self.text.starts_with(char::is_lowercase)
    }

    pub fn is_capitalised(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
    }

    /// A capital and then small letters, as a name has.
    pub fn is_title_case(&self) -> bool {
        self.is_capitalised() && self.text.len() > 1 && self.text.chars().skip(1).all(char::is_lowercase)
    }

    /// One capital, with or without its period.
    pub fn is_initial(&self) -> bool {
        matches!(self.text.as_bytes(), [b'A'..=b'Z'] | [b'A'..=b'Z', b'.'])
    }

    pub fn class(&self) -> Option<Class> {
        words::class(self.text)
    }

    /// A rule drawn in characters.
    pub fn is_rule(&self) -> bool {
        ["****", "====", "____", "-----"].into_iter().any(|rule| self.text.starts_with(rule))
    }

    /// Whether it stays with a stop before it, as a closing quote or bracket does.
    pub fn trails(&self) -> bool {
        if self.plain {
            return false;
        }
        let opens = self.text.starts_with(['“', '‘', '«', '`']);
        matches!(self.text, "" | ")" | "]" | "}" | "”" | "»" | "''" | "-RRB-")
            || (self.is_attached() && !opens && (self.is_quote() || self.text.starts_with(['*', '_', '>', '†', '‡'])))
            || self.is_smiley()
    }
}
