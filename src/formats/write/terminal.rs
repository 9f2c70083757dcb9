//! Keeps the user's text from steering a terminal.

use std::borrow::Cow;
use std::io::{self, Write};

use super::Format;

/// A control character, or one that changes the direction of text.
fn is_harmful(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn replacement(c: char) -> char {
    if c.is_whitespace() { ' ' } else { char::REPLACEMENT_CHARACTER }
}

/// Text on one line that cannot steer a terminal: no control characters, and no changes of direction.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_harmful) {
        return Cow::Borrowed(text);
    }
    text.replace("\r\n", " ").chars().map(|c| if is_harmful(c) { replacement(c) } else { c }).collect()
}

/// Passes on output without its control codes, other than line feeds and tabs. JSON has them escaped, so it keeps its
/// value, and other formats have them replaced. Each write must be whole characters, as a writer's are.
pub struct Terminal<W> {
    out: W,
    json: bool,
}

impl<W: Write> Terminal<W> {
    /// A filter for output in `format`.
    pub fn new(out: W, format: Format) -> Self {
        Self { out, json: matches!(format, Format::Jsonl | Format::Semafor) }
    }
}

impl<W: Write> Write for Terminal<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        let mut start = 0;
        for (at, c) in text.char_indices().filter(|&(_, c)| is_harmful(c) && !matches!(c, '\n' | '\t')) {
            self.out.write_all(text[start..at].as_bytes())?;
            if self.json {
                write!(self.out, "\\u{:04x}", u32::from(c))
            } else {
                write!(self.out, "{}", replacement(c))
            }?;
            start = at + c.len_utf8();
        }
        self.out.write_all(text[start..].as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
