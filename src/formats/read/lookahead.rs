//! Buffered input that can look any distance ahead, and can take back what was read.

use std::io::{self, Read};

const READ_BYTES: usize = 32 << 10;

pub(super) struct Lookahead<'a> {
    input: Box<dyn Read + 'a>,
    bytes: Vec<u8>,
    /// How much of `bytes` is used up.
    at: usize,
    ended: bool,
    /// Held back until all that came before it has been read.
    failure: Option<io::Error>,
}

impl<'a> Lookahead<'a> {
    pub fn new(input: impl Read + 'a) -> Self {
        Self { input: Box::new(input), bytes: Vec::new(), at: 0, ended: false, failure: None }
    }

    /// What is buffered, after waiting until that is `wanted` bytes or the input has ended.
    pub fn peek(&mut self, wanted: usize) -> &[u8] {
        while self.bytes.len() - self.at < wanted && !self.ended {
            self.bytes.drain(..std::mem::take(&mut self.at));
            let length = self.bytes.len();
            self.bytes.resize(length + READ_BYTES, 0);
            let read = self.input.read(&mut self.bytes[length..]);
            self.bytes.truncate(length + read.as_ref().map_or(0, |&read| read));
            match read {
                Ok(read) => self.ended = read == 0,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => (self.ended, self.failure) = (true, Some(cause)),
            }
        }
        &self.bytes[self.at..]
    }

    /// At least one byte, unless the input has ended.
    pub fn filled(&mut self) -> io::Result<&[u8]> {
        if self.peek(1).is_empty() { self.failure.take().map_or(Ok(&[]), Err) } else { Ok(&self.bytes[self.at..]) }
    }

    /// It waits for more input only while what has come may be the start of `prefix`.
    pub fn starts_with(&mut self, prefix: &[u8]) -> io::Result<bool> {
        let wanted = if prefix.starts_with(self.filled()?) { prefix.len() } else { 0 };
        Ok(self.peek(wanted).starts_with(prefix))
    }

    /// Uses up `length` buffered bytes, and gives them.
    pub fn consume(&mut self, length: usize) -> &[u8] {
        self.at += length;
        &self.bytes[self.at - length..self.at]
    }

    /// Makes `bytes` the next to be read.
    pub fn unread(&mut self, bytes: &[u8]) {
        match self.at.checked_sub(bytes.len()) {
            Some(start) => {
                self.bytes[start..self.at].copy_from_slice(bytes);
                self.at = start;
            }
            None => drop(self.bytes.splice(..std::mem::take(&mut self.at), bytes.iter().copied())),
        }
    }
}

impl Read for Lookahead<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.filled()?.read(out)?;
        self.at += length;
        Ok(length)
    }
}
