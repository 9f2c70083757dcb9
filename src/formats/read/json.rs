//! JSON Lines, one top-level array, and objects that each spread over several lines.

use serde::de::IgnoredAny;

use super::report::{MAX_RECORD_BYTES, ReadError, missing, too_large};
use super::scanner::{Scanner, append_within_limit};
use super::{Settings, Sink};
use crate::formats::object::Object;
use crate::formats::record::Record;
use crate::{Error, Result};

pub(super) fn read(scanner: &mut Scanner, sink: &mut Sink) -> Result<(), ReadError> {
    let mut values = Values::new(scanner)?;
    while let Some(Value { json, number, line }) = values.next(scanner)? {
        sink.warnings(scanner)?;
        let columns = &sink.settings.columns;
        let record = match json {
            Ok(json) => Record::from_json_with(&json, columns),
            Err(error) => Record::bad(error, columns),
        };
        sink.record(record, number, line)?;
    }
    Ok(())
}

/// Records need not all have the same keys, so a column that the user named is missing only if none has it.
pub(super) fn check_columns(scanner: &mut Scanner, settings: &Settings) -> Result<(), ReadError> {
    let columns = &settings.columns;
    let mut unseen: Vec<_> = columns.keep.iter().map(|name| (name, "--keep")).collect();
    unseen.extend(columns.id.iter().map(|name| (name, "--id-column")));
    unseen.extend(columns.text.iter().map(|name| (name, "--column")));
    let mut values = Values::new(scanner)?;
    let mut first = None;
    while !unseen.is_empty() {
        let Ok(Some(value)) = values.next(scanner) else { break };
        let Ok(json) = value.json else { continue };
        let _ = Object::with(&json, |record| {
            unseen.retain(|(name, _)| record.column(name).is_none());
            first.get_or_insert_with(|| record.column_names());
        });
    }
    unseen.pop().zip(first).map_or(Ok(()), |((name, flag), found)| Err(missing("column", name, flag, &found)))
}

struct Value {
    json: Result<String>,
    /// Its place in an array, or else its line.
    number: u64,
    line: u64,
}

/// How the values of a file are set apart.
enum Values {
    Lines,
    /// Inside the top-level array, after this many elements.
    Array(u64),
    /// Indented objects, one after another, as `jq` prints them.
    Indented,
}

impl Values {
    fn new(scanner: &mut Scanner) -> Result<Self, ReadError> {
        skip(scanner, b"")?;
        let head = scanner.buffered()?;
        let (first, rest) = head.split_at(head.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(head.len()));
        let one_of_many = !rest.trim_ascii().is_empty() && serde_json::from_slice::<IgnoredAny>(first).is_ok();
        Ok(match first.trim_ascii() {
            [b'[', ..] if !one_of_many => {
                scanner.consume(1);
                Self::Array(0)
            }
            b"{" if !rest.trim_ascii().starts_with(b"{") => Self::Indented,
            _ => Self::Lines,
        })
    }

    fn next(&mut self, scanner: &mut Scanner) -> Result<Option<Value>, ReadError> {
        match self {
            Self::Lines => next_line(scanner),
            Self::Indented => skip(scanner, b",")?.map(|_| next_value(scanner, scanner.line(), "record")).transpose(),
            Self::Array(count) => {
                let number = *count + 1;
                *count = number;
                match skip(scanner, b",")? {
                    Some(b']') => {
                        scanner.consume(1);
                        *self = Self::new(scanner)?;
                        self.next_after_array(scanner)
                    }
                    Some(_) => next_value(scanner, number, "array element").map(Some),
                    None => {
                        *self = Self::Lines;
                        let json = Err(Error::Input("the array is not closed; was the file cut short?".into()));
                        Ok(Some(Value { json, number, line: scanner.line() }))
                    }
                }
            }
        }
    }

    /// Whatever follows the array is read too, as when files were joined.
    fn next_after_array(&mut self, scanner: &mut Scanner) -> Result<Option<Value>, ReadError> {
        while matches!(self, Self::Array(_)) && skip(scanner, b",")? == Some(b']') {
            scanner.consume(1);
            *self = Self::new(scanner)?;
        }
        self.next(scanner)
    }
}

/// Passes over white space and `also`, and returns the byte after them.
fn skip(scanner: &mut Scanner, also: &[u8]) -> Result<Option<u8>, ReadError> {
    loop {
        match scanner.buffered()?.first() {
            Some(byte) if byte.is_ascii_whitespace() || also.contains(byte) => scanner.consume(1),
            other => return Ok(other.copied()),
        }
    }
}

fn next_line(scanner: &mut Scanner) -> Result<Option<Value>, ReadError> {
    while let Some(mut line) = scanner.next_line()? {
        // Files that were joined have their byte-order marks in the middle.
        line.text.drain(..line.text.len() - line.text.trim_start_matches('\u{feff}').len());
        if !line.is_blank() {
            let json = if line.oversize.is_some() { Err(too_large("line")) } else { Ok(line.text) };
            return Ok(Some(Value { json, number: line.number, line: line.number }));
        }
    }
    Ok(None)
}

/// Finds a value's end by its brackets alone, so that a fault inside it spoils no other.
fn next_value(scanner: &mut Scanner, number: u64, what: &str) -> Result<Value, ReadError> {
    let line = scanner.line();
    let (mut bytes, mut size, mut nesting) = (Vec::new(), 0, Nesting::default());
    loop {
        let buffered = scanner.buffered()?;
        let end = buffered.iter().position(|&byte| nesting.ends_before(byte));
        let (length, done) = (end.unwrap_or(buffered.len()), end.is_some() || buffered.is_empty());
        size += length;
        append_within_limit(&mut bytes, &buffered[..length], size);
        scanner.consume(length);
        if done {
            let json = if size > MAX_RECORD_BYTES { Err(too_large(what)) } else { Ok(scanner.decode(bytes, line)) };
            return Ok(Value { json, number, line });
        }
    }
}

#[derive(Default)]
struct Nesting {
    started: bool,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    fn ends_before(&mut self, byte: u8) -> bool {
        let outside = std::mem::replace(&mut self.started, true) && self.depth == 0;
        let escaped = std::mem::take(&mut self.escaped);
        match byte {
            // No string spans lines, so a quote that is missing does not turn the rest of the file inside out.
            b'\n' | b'\r' if !outside => self.in_string = false,
            b'\n' | b'\r' => return true,
            _ if escaped => {}
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.escaped = byte == b'\\',
            b',' | b']' | b'{' if outside => return true,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        false
    }
}
