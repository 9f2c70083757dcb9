//! The classes of characters that the tokenizer and the normaliser share.

use unicode_normalization::char::is_combining_mark;

/// Starts a terminal's colour code, as in text that was copied from a log.
pub(super) const ESCAPE: char = '\x1b';

/// Takes no room on the page: a soft hyphen, a zero-width or direction mark, a variation selector, a control.
pub(super) fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{180e}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}'
            | '\u{e0000}'..='\u{e01ef}'
    ) || (c.is_control() && !c.is_whitespace())
}

/// Belongs to the character before it, so that no token starts here.
pub(super) fn is_attached(c: char) -> bool {
    const SKIN_TONES: std::ops::RangeInclusive<char> = '\u{1f3fb}'..='\u{1f3ff}';
    (is_invisible(c) && c != ESCAPE) || (!c.is_ascii() && (is_combining_mark(c) || SKIN_TONES.contains(&c)))
}

/// A letter or a digit.
pub(super) fn is_letter(c: char) -> bool {
    // Unicode counts the modifier apostrophe as a letter, but English text uses it as any other apostrophe.
    c.is_alphanumeric() && c != 'ʼ'
}

/// An apostrophe, or a single quote of either side.
pub(super) fn is_apostrophe(c: char) -> bool {
    matches!(c, '\'' | '’' | '‘' | '‚' | '‛' | '`' | '´' | 'ʼ' | '′' | '‹' | '›' | '＇' | '｀' | '❛' | '❜')
}

pub(super) fn is_double_quote(c: char) -> bool {
    matches!(c, '"' | '“' | '”' | '„' | '‟' | '«' | '»' | '″' | '＂' | '〝' | '〞' | '〟' | '「' | '」' | '❝' | '❞')
}

/// May stand inside a compound word.
pub(super) fn is_hyphen(c: char) -> bool {
    matches!(c, '-' | '‐' | '‑' | '－')
}

/// A hyphen, a minus or a dash of any length.
pub(super) fn is_dash(c: char) -> bool {
    is_hyphen(c) || is_long_dash(c) || matches!(c, '‒' | '–' | '−')
}

pub(super) fn is_long_dash(c: char) -> bool {
    matches!(c, '—' | '―' | '⸺' | '⸻')
}

/// May end a sentence.
pub(super) fn is_stop(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '…' | '。' | '．' | '！' | '？' | '‼' | '⁇' | '⁈' | '⁉' | '‽' | '؟' | '।')
}

pub(super) fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{2668}' | '\u{2670}'..='\u{27bf}' | '\u{2b50}' | '\u{1f000}'..='\u{1faff}')
}

/// The length in bytes of the characters at the start of `text` that pass `test`.
pub(super) fn run(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.find(|c| !test(c)).unwrap_or(text.len())
}

/// The white space between two tokens. No rule looks across a blank line, so paragraphs can be read one by one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap {
    None,
    Space,
    LineBreak,
    BlankLine,
}

impl Gap {
    pub(super) fn of(space: &str) -> Self {
        match space {
            "" => Self::None,
            " " => Self::Space,
            _ if space.contains('\u{2029}') => Self::BlankLine,
            _ => match space.matches(['\n', '\r', '\u{85}', '\u{2028}']).count() - space.matches("\r\n").count() {
                0 => Self::Space,
                1 => Self::LineBreak,
                _ => Self::BlankLine,
            },
        }
    }
}
