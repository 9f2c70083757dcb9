//! Buffered input that counts lines of every kind, can look ahead, and never holds more than one record.

use std::io::{self, Read};

use encoding_rs::{Encoding, WINDOWS_1252};

use super::{MAX_RECORD_BYTES, Position, Warning};

const READ_BYTES: usize = 32 << 10;

pub(super) struct Scanner<'a> {
    bytes: Box<dyn Read + 'a>,
    /// What `bytes` were transcoded from; `None` if they are as they came.
    encoding: Option<&'static Encoding>,
    buffer: Vec<u8>,
    /// How much of `buffer` is used up.
    at: usize,
    ended: bool,
    /// Held back until all that came before it has been read.
    failure: Option<io::Error>,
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
    pub fn new(bytes: Box<dyn Read + 'a>, encoding: Option<&'static Encoding>) -> Self {
        let (buffer, failure, warning) = (Vec::new(), None, None);
        Self {
            bytes,
            encoding,
            buffer,
            at: 0,
            ended: false,
            failure,
            line: 1,
            after_return: false,
            warned: false,
            warning,
        }
    }

    /// The number of the line that comes next.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// What is buffered, after waiting until that is `wanted` bytes or the input has ended.
    pub fn peek(&mut self, wanted: usize) -> &[u8] {
        while self.buffer.len() - self.at < wanted && !self.ended {
            self.buffer.drain(..std::mem::take(&mut self.at));
            let length = self.buffer.len();
            self.buffer.resize(length + READ_BYTES, 0);
            let read = self.bytes.read(&mut self.buffer[length..]);
            self.buffer.truncate(length + read.as_ref().map_or(0, |&read| read));
            match read {
                Ok(read) => self.ended = read == 0,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => (self.ended, self.failure) = (true, Some(cause)),
            }
        }
        &self.buffer[self.at..]
    }

    /// At least one byte, unless the input has ended.
    pub fn buffered(&mut self) -> io::Result<&[u8]> {
        if self.peek(1).is_empty() { self.failure.take().map_or(Ok(&[]), Err) } else { Ok(&self.buffer[self.at..]) }
    }

    /// Uses up `length` buffered bytes.
    pub fn consume(&mut self, length: usize) {
        for &byte in &self.buffer[self.at..][..length] {
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_return));
            self.after_return = byte == b'\r';
        }
        self.at += length;
    }

    /// Puts back `text`, which was read from the start of line `line` on.
    pub fn unread(&mut self, text: &str, line: u64) {
        match self.at.checked_sub(text.len()) {
            Some(start) => {
                self.buffer[start..self.at].copy_from_slice(text.as_bytes());
                self.at = start;
            }
            None => drop(self.buffer.splice(..std::mem::take(&mut self.at), text.bytes())),
        }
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

    /// The next line, with the end that it has.
    pub fn next_whole_line(&mut self) -> io::Result<Option<Line>> {
        let Some(mut line) = self.up_to_line_end()? else { return Ok(None) };
        let next = self.peek(2);
        let end = ["\r\n", "\n", "\r"].into_iter().find(|end| next.starts_with(end.as_bytes())).unwrap_or_default();
        self.consume(end.len());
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
            (self.at, self.after_return) = (self.at + length, false);
        }
    }

    /// The text of a record that starts on `line`.
    pub fn decode(&mut self, bytes: Vec<u8>, line: u64) -> String {
        let (text, warning) = match String::from_utf8(bytes) {
            Ok(text) => {
                let encoding = self.encoding.filter(|_| text.contains(char::REPLACEMENT_CHARACTER));
                (text, encoding.map(|encoding| Warning::Undecodable(encoding.name())))
            }
            Err(error) => (from_windows_1252(error.as_bytes()), Some(Warning::NotUtf8)),
        };
        if let Some(warning) = warning.filter(|_| !self.warned) {
            (self.warned, self.warning) = (true, Some((line, warning)));
        }
        text
    }

    pub fn take_warning(&mut self) -> Option<(u64, Warning)> {
        self.warning.take()
    }
}

pub(super) fn from_windows_1252(bytes: &[u8]) -> String {
    WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned()
}

/// Adds `part` to a record whose size with it is `size`, or lets the record go if that is over the limit.
pub(super) fn append_within_limit(record: &mut Vec<u8>, part: &[u8], size: usize) {
    if size <= MAX_RECORD_BYTES { record.extend_from_slice(part) } else { *record = Vec::new() }
}

impl Read for Scanner<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.buffered()?.read(out)?;
        self.at += length;
        Ok(length)
    }
}
