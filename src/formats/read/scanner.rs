//! Reads lines with any kind of line end, counts them, and never holds more than one record.

use std::io::{self, Read};

use encoding_rs::{Encoding, WINDOWS_1252};

use super::decode::utf8_or;
use super::lookahead::Lookahead;
use super::pieces::Position;
use super::report::{MAX_RECORD_BYTES, Warning};

pub(super) struct Scanner<'a> {
    input: Lookahead<'a>,
    /// The encoding that the user named, from which `input` was transcoded.
    encoding: Option<&'static Encoding>,
    /// The encoding that the file says it has, for lines that are not UTF-8.
    declared: Option<&'static Encoding>,
    line: u64,
    /// The last line ended in `\r`, and was answered before it was known whether `\n` follows.
    after_return: bool,
    warned: bool,
    warning: Option<(u64, Warning)>,
}

pub(super) struct Line {
    pub number: u64,
    /// Empty, if the line is over the limit.
    pub text: String,
    /// The size of a line that is over the limit.
    pub oversize: Option<Position>,
}

impl Line {
    pub fn is_blank(&self) -> bool {
        self.oversize.is_none() && self.text.trim().is_empty()
    }
}

impl<'a> Scanner<'a> {
    pub fn new(input: Lookahead<'a>, encoding: Option<&'static Encoding>, declared: Option<&'static Encoding>) -> Self {
        Self { input, encoding, declared, line: 1, after_return: false, warned: false, warning: None }
    }

    /// The input, for a format that has no lines.
    pub fn bytes(&mut self) -> &mut impl Read {
        &mut self.input
    }

    /// The number of the line that comes next.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// What is buffered, after waiting until that is `wanted` bytes or the input has ended.
    pub fn peek(&mut self, wanted: usize) -> &[u8] {
        self.input.peek(wanted)
    }

    /// At least one byte, unless the input has ended.
    pub fn buffered(&mut self) -> io::Result<&[u8]> {
        self.input.filled()
    }

    /// Uses up `length` buffered bytes.
    pub fn consume(&mut self, length: usize) {
        for &byte in self.input.consume(length) {
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_return));
            self.after_return = byte == b'\r';
        }
    }

    /// Puts back `text`, which was read from the start of line `line` on.
    pub fn unread(&mut self, text: &str, line: u64) {
        self.input.unread(text.as_bytes());
        (self.line, self.after_return) = (line, false);
    }

    /// The next line, without its end. It never waits for input past that end, so a pipe works as a dialogue.
    pub fn next_line(&mut self) -> io::Result<Option<Line>> {
        if self.after_return && self.buffered()?.starts_with(b"\n") {
            self.consume(1);
        }
        let line = self.up_to_line_end()?;
        if !self.peek(1).is_empty() {
            self.consume(1);
        }
        Ok(line)
    }

    /// The next line, with the end that it has. Python's `csv` module often ends lines in `\r\r\n` on Windows.
    pub fn next_whole_line(&mut self) -> io::Result<Option<Line>> {
        let Some(mut line) = self.up_to_line_end()? else { return Ok(None) };
        let next = self.peek(3);
        let ends = ["\r\r\n", "\r\n", "\n", "\r"];
        let end = ends.into_iter().find(|end| next.starts_with(end.as_bytes())).unwrap_or_default();
        self.input.consume(end.len());
        self.line += u64::from(!end.is_empty());
        match &mut line.oversize {
            Some(size) => *size = size.past(end, 0),
            None => line.text.push_str(end),
        }
        Ok(Some(line))
    }

    fn up_to_line_end(&mut self) -> io::Result<Option<Line>> {
        if self.buffered()?.is_empty() {
            return Ok(None);
        }
        let (mut bytes, mut size) = (Vec::new(), Position::default());
        loop {
            let buffered = self.buffered()?;
            let part = &buffered[..buffered.iter().position(|byte| b"\n\r".contains(byte)).unwrap_or(buffered.len())];
            size.offset += part.len();
            size.char_offset += part.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
            append_within_limit(&mut bytes, part, size.offset);
            let length = part.len();
            if length == 0 {
                let oversize = (size.offset > MAX_RECORD_BYTES).then_some(size);
                return Ok(Some(Line { number: self.line, text: self.decode(bytes, self.line), oversize }));
            }
            self.input.consume(length);
            self.after_return = false;
        }
    }

    /// The text of a record that starts on `line`.
    pub fn decode(&mut self, bytes: Vec<u8>, line: u64) -> String {
        let (text, not_utf8) = utf8_or(self.declared.unwrap_or(WINDOWS_1252), bytes);
        let used = self.encoding.or(self.declared.filter(|_| not_utf8));
        let undecodable = used.filter(|_| text.contains(char::REPLACEMENT_CHARACTER));
        let warning = undecodable.map(|encoding| Warning::Undecodable(encoding.name()));
        let guessed = (not_utf8 && self.declared.is_none()).then_some(Warning::NotUtf8);
        if let Some(warning) = warning.or(guessed).filter(|_| !self.warned) {
            (self.warned, self.warning) = (true, Some((line, warning)));
        }
        text
    }

    pub fn take_warning(&mut self) -> Option<(u64, Warning)> {
        self.warning.take()
    }
}

/// Adds `part` to a record whose size with it is `size`, or lets the record go if that is over the limit.
pub(super) fn append_within_limit(record: &mut Vec<u8>, part: &[u8], size: usize) {
    if size <= MAX_RECORD_BYTES { record.extend_from_slice(part) } else { *record = Vec::new() }
}
