//! CSV and TSV: finds the header and the separator, then reads rows.
//!
//! Cells are split here because a general CSV parser must take every quote at its word, and running text is full of
//! them: `"Stop," he said` would lose its quotes, and one that never closes would swallow the rows below it.

use std::borrow::Cow;

use encoding_rs::WINDOWS_1252;

use super::decode::utf8_or;
use super::header::{HEAD_ROWS, Header, Row};
use super::report::{MAX_RECORD_BYTES, ReadError, Warning, too_large};
use super::scanner::Scanner;
use super::{Item, Settings, Sink};
use crate::formats::record::Record;
use crate::{Error, Result};

const SEPARATORS: [char; 4] = [',', '\t', ';', '|'];

/// How far down a file its header may be.
const HEAD_BYTES: usize = 256 << 10;

pub(super) fn read(scanner: &mut Scanner, sink: &mut Sink) -> Result<(), ReadError> {
    let Some((header, dialect)) = find_header(scanner, sink.settings)? else { return Ok(()) };
    while scanner.line() < header.line && scanner.next_whole_line()?.is_some() {}
    if header.doubtful {
        sink.put(Item::Warning(header.line, Warning::RowsAboveHeader))?;
    }
    let (mut rows, mut warned) = (RowReader { dialect, unclosed_before: 0 }, false);
    // The header is row 0.
    for number in 0.. {
        let line = scanner.line();
        let Some(row) = rows.next(scanner)? else { break };
        sink.warnings(scanner)?;
        if let Some(row) = row.as_ref().ok().filter(|row| !warned && dialect.holds_rows(row, header.width)) {
            warned = true;
            let last_line = scanner.line() - u64::from(row.ends_with(['\r', '\n']));
            sink.put(Item::Warning(line, Warning::QuoteSpansRows(last_line)))?;
        }
        let record = match row {
            Ok(_) if number == 0 => None,
            Ok(row) => record(&row, &header, dialect),
            Err(error) => Some(Record::bad(error, &sink.settings.columns)),
        };
        record.map_or(Ok(()), |record| sink.record(record, number, line))?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// `None` for a table of one column, whose cells may hold any of them unquoted.
    separator: Option<char>,
    /// Whether spaces after a separator are part of it.
    padded: bool,
}

/// Uses up none of the input. An empty file has no header.
pub(super) fn find_header(scanner: &mut Scanner, settings: &Settings) -> Result<Option<(Header, Dialect)>, ReadError> {
    let head = scanner.peek(HEAD_BYTES);
    let lines = head[..head.len().min(HEAD_BYTES)].split_inclusive(|byte| b"\r\n".contains(byte));
    let head: String = lines.map(|line| utf8_or(WINDOWS_1252, line.to_vec()).0).collect();
    let head = head.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    let splits = SEPARATORS.map(|separator| first_rows(&head, separator));
    let Some(header) = Header::find(&splits, &settings.columns)? else { return Ok(scanner.buffered().map(|_| None)?) };
    let separator = SEPARATORS[header.split];
    let padded = head.lines().nth(header.line as usize - 1).is_some_and(|line| line.contains(&format!("{separator} ")));
    let dialect = Dialect { separator: (header.width > 1).then_some(separator), padded };
    Ok(Some((header, dialect)))
}

/// The rows at the top of a file, as `separator` would split them.
fn first_rows(mut head: &str, separator: char) -> Vec<Row> {
    let (mut rows, mut line, mut after_gap) = (Vec::new(), 1, false);
    while !head.is_empty() && rows.len() < HEAD_ROWS {
        let mut cells = Cells::new(head, Dialect { separator: Some(separator), padded: false });
        let row = Row { line, cells: cells.by_ref().map(Cow::into_owned).collect(), after_gap };
        line += head[..head.len() - cells.rest.len()].matches('\n').count() as u64;
        (head, after_gap) = (cells.rest, row.filled() == 0);
        rows.extend((!after_gap).then_some(row));
    }
    rows
}

/// An empty row is no record, nor is the code fence under a table that was copied from Markdown.
fn record(row: &str, header: &Header, dialect: Dialect) -> Option<Record> {
    if matches!(row.trim_matches(|c: char| c.is_whitespace() || Some(c) == dialect.separator), "" | "```") {
        return None;
    }
    let mut all = Cells::new(row, dialect);
    let cells: Vec<_> = all.by_ref().take(header.width).collect();
    let overflows = all.any(|cell| !cell.trim().is_empty());
    if !overflows && header.width > 1 && cells.iter().all(|cell| cell.trim().is_empty()) {
        return None;
    }
    let mut record = header.record(cells);
    if let Some(separator) = dialect.separator.filter(|_| overflows) {
        record.input = Err(Error::Input(format!(
            "the row has more cells than the header's {}; put quotes around text that has {separator:?} in it, and \
             double the quotes inside",
            header.width
        )));
    }
    Some(record)
}

struct RowReader {
    dialect: Dialect,
    /// A quote that is open at the end of an earlier line than this is known never to close. Without that, every row
    /// that leaves one open would read on to the same place again.
    unclosed_before: u64,
}

impl RowReader {
    /// The text of a row: one line, or more where a quoted cell has line breaks.
    fn next(&mut self, scanner: &mut Scanner) -> Result<Option<Result<String>>, ReadError> {
        let dialect = self.dialect;
        let Some(first) = scanner.next_whole_line()? else { return Ok(None) };
        let (mut row, mut oversize) = (first.text, first.oversize.is_some());
        let (first_length, mut open) = (row.len(), Cells::new(&row, dialect).ends_open());
        if open && first.number < self.unclosed_before {
            return Ok(Some(dialect.unclosed(row)));
        }
        while open {
            let number = scanner.line();
            let line = scanner.next_whole_line()?;
            let quote = line.as_ref().map(|line| Quote::find(&line.text, dialect));
            if let Some(line) = &line {
                oversize |= line.oversize.is_some() || row.len() + line.text.len() > MAX_RECORD_BYTES;
                row.push_str(if oversize { "" } else { &line.text });
            }
            match (line, quote) {
                (_, Some(Quote::Open)) => {}
                (Some(line), Some(Quote::Closed { next, .. })) => {
                    open = Cells::new(&line.text[next..], dialect).ends_open()
                }
                _ if oversize => break,
                // The quote opened no cell, so the lines below it are rows of their own.
                _ => {
                    self.unclosed_before = number;
                    scanner.unread(&row[first_length..], first.number + 1);
                    row.truncate(first_length);
                    return Ok(Some(dialect.unclosed(row)));
                }
            }
        }
        Ok(Some(if oversize { Err(too_large("row")) } else { Ok(row) }))
    }
}

/// What becomes of a quote at the start of a cell.
enum Quote {
    /// It closes at `end`, and the separator or the line's end is at `next`.
    Closed {
        end: usize,
        next: usize,
    },
    /// The next single quote is in the middle of the cell, so both are part of the text.
    Stray,
    Open,
}

impl Quote {
    /// `inside` starts after the quote.
    fn find(inside: &str, dialect: Dialect) -> Self {
        let mut from = 0;
        while let Some(end) = inside[from..].find('"').map(|at| from + at) {
            let after = &inside[end + 1..];
            if !after.starts_with('"') {
                let after = after.trim_start_matches(' ');
                let closes = after.chars().next().is_none_or(|c| dialect.ends_cell(c));
                return if closes { Self::Closed { end, next: inside.len() - after.len() } } else { Self::Stray };
            }
            from = end + 2;
        }
        Self::Open
    }
}

impl Dialect {
    fn ends_cell(self, c: char) -> bool {
        c == '\n' || c == '\r' || Some(c) == self.separator
    }

    /// A row whose quote never closes. Tab-separated files seldom quote their cells, so there it is text.
    fn unclosed(self, row: String) -> Result<String> {
        match self.separator {
            Some('\t') => Ok(row),
            _ => Err(Error::Input("a quote opens a cell, but does not close it".into())),
        }
    }

    /// Whether the first line of `row`, and another, would each be a row of `width` cells but for the quotes.
    fn holds_rows(self, row: &str, width: usize) -> bool {
        let Some(separator) = self.separator else { return false };
        // In running text, a comma has a space after it, or is inside a number.
        let parts_cells = |before: &str, after: &str| {
            let thousands = separator == ','
                && before.ends_with(|c: char| c.is_ascii_digit())
                && after.bytes().take_while(u8::is_ascii_digit).count() == 3;
            separator == '\t' || self.padded || !(after.is_empty() || after.starts_with(' ') || thousands)
        };
        let is_row = |line: &str| {
            line.match_indices(separator).filter(|&(at, _)| parts_cells(&line[..at], &line[at + 1..])).count() + 1
                >= width
        };
        let Some((first, rest)) = row.trim_end().split_once(['\r', '\n']) else { return false };
        is_row(first) && rest.split(['\r', '\n']).any(is_row)
    }
}

/// The cells of the first row of a text.
struct Cells<'a> {
    rest: &'a str,
    dialect: Dialect,
    ended: bool,
    /// A cell began with a quote that the text does not close.
    open: bool,
}

impl<'a> Cells<'a> {
    fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { rest: text, dialect, ended: false, open: false }
    }

    fn ends_open(mut self) -> bool {
        while !self.open && self.next().is_some() {}
        self.open
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cow<'a, str>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let trimmed = self.rest.trim_start_matches(' ');
        let quoted = trimmed.strip_prefix('"').map(|inside| (inside, Quote::find(inside, self.dialect)));
        let (cell, after) = match quoted {
            Some((inside, Quote::Closed { end, next })) => {
                (inside[..end].replace("\"\"", "\"").into(), &inside[next..])
            }
            _ => {
                self.open |= matches!(quoted, Some((_, Quote::Open)));
                let text = if self.dialect.padded { trimmed } else { self.rest };
                let (cell, after) = text.split_at(text.find(|c| self.dialect.ends_cell(c)).unwrap_or(text.len()));
                (cell.into(), after)
            }
        };
        let mut after = after.chars();
        self.ended = after.next().is_none_or(|c| Some(c) != self.dialect.separator);
        self.rest = after.as_str();
        Some(cell)
    }
}
