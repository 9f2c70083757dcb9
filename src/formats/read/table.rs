//! CSV and TSV: finds the header and the separator, then reads rows.
//!
//! Cells are split here because a general CSV parser must take every quote at its word, and running text is full of
//! them: `"Stop," he said` would lose its quotes, and one that never closes would swallow the rows below it.

use std::borrow::Cow;

use super::scanner::{Scanner, from_windows_1252};
use super::{MAX_RECORD_BYTES, ReadError, Settings, Sink, missing_column, to_json, too_large};
use crate::formats::record::{Record, row_text, same_name};
use crate::{Error, Result};

const SEPARATORS: [char; 4] = [',', '\t', ';', '|'];

/// How far down a file its header may be.
const HEAD_LINES: usize = 100;
const HEAD_BYTES: usize = 256 << 10;

pub(super) fn read(scanner: &mut Scanner, sink: &mut Sink) -> Result<(), ReadError> {
    let Some(header) = Header::find(scanner, sink.settings)? else { return Ok(()) };
    while scanner.line() < header.line && scanner.next_whole_line()?.is_some() {}
    // The header is row 0.
    for number in 0.. {
        let line = scanner.line();
        let Some(row) = next_row(scanner, header.dialect)? else { break };
        sink.warnings(scanner)?;
        let record = match row {
            Ok(_) if number == 0 => None,
            Ok(row) => header.record(&row),
            Err(error) => Some(Record::bad(error, &sink.settings.columns)),
        };
        record.map_or(Ok(()), |record| sink.record(record, number, line))?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Dialect {
    /// `None` for a table of one column, whose cells may hold any of them unquoted.
    separator: Option<char>,
    /// Whether spaces after a separator are part of it.
    padded: bool,
}

pub(super) struct Header {
    line: u64,
    dialect: Dialect,
    width: usize,
    text: usize,
    id: Option<usize>,
    keep: Vec<usize>,
}

impl Header {
    /// Uses up none of `scanner`. An empty file has no header.
    pub fn find(scanner: &mut Scanner, settings: &Settings) -> Result<Option<Self>, ReadError> {
        let head = scanner.peek(HEAD_BYTES);
        let lines = head[..head.len().min(HEAD_BYTES)].split_inclusive(|byte| b"\r\n".contains(byte));
        let decode = |line| std::str::from_utf8(line).map_or_else(|_| from_windows_1252(line), str::to_owned);
        let head = lines.map(decode).collect::<String>().replace("\r\n", "\n").replace('\r', "\n");
        let columns = &settings.columns;
        let rows: Vec<_> = SEPARATORS.into_iter().flat_map(|separator| Candidate::all(&head, separator)).collect();
        // A title or a data cell may be the column's name too, but hardly next to the id column's.
        let named = rows.iter().filter_map(|row| {
            let sure = row.position(&columns.id).is_some();
            row.position(&columns.text).filter(|_| sure || row.tops_table).map(|_| (!sure, row))
        });
        let best = named.min_by_key(|&(unsure, row)| (unsure, row.line, usize::MAX - row.filled)).map(|(_, row)| row);
        let likeliest = || rows.iter().filter(|row| row.filled > 0).min_by_key(|row| (!row.as_wide_as_next, row.line));
        let Some(row) = best.or_else(likeliest) else { return Ok(scanner.buffered().map(|_| None)?) };
        let needed = |name: &str, flag| row.position(name).ok_or_else(|| missing_column(name, flag, &row.cells));
        Ok(Some(Self {
            line: row.line,
            dialect: Dialect { separator: (row.cells.len() > 1).then_some(row.separator), padded: row.padded },
            width: row.cells.len(),
            text: needed(&columns.text, "--column")?,
            id: if settings.id_named { Some(needed(&columns.id, "--id-column")?) } else { row.position(&columns.id) },
            keep: columns.keep.iter().map(|name| needed(name, "--keep")).collect::<Result<_, _>>()?,
        }))
    }

    /// An empty row is no record, nor is the code fence under a table that was copied from Markdown.
    fn record(&self, row: &str) -> Option<Record> {
        if matches!(row.trim_matches(|c: char| c.is_whitespace() || Some(c) == self.dialect.separator), "" | "```") {
            return None;
        }
        let mut all = Cells::new(row, self.dialect);
        let mut cells: Vec<_> = all.by_ref().take(self.width).collect();
        cells.resize(self.width, Cow::default());
        let overflows = all.any(|cell| !cell.trim().is_empty());
        if !overflows && self.width > 1 && cells.iter().all(|cell| cell.trim().is_empty()) {
            return None;
        }
        Some(Record {
            id: self.id.map(|column| to_json(&cells[column])),
            kept: self.keep.iter().map(|&column| Some(to_json(&cells[column]))).collect(),
            input: match self.dialect.separator.filter(|_| overflows) {
                Some(separator) => Err(Error::Input(format!(
                    "the row has more cells than the header's {}; put quotes around text that has {separator:?} in \
                     it, and double the quotes inside",
                    self.width
                ))),
                None => Ok(row_text(cells.swap_remove(self.text).into_owned())),
            },
        })
    }
}

/// A row near the top of the file, as one of the separators would split it.
struct Candidate<'a> {
    line: u64,
    separator: char,
    padded: bool,
    cells: Vec<Cow<'a, str>>,
    /// How many cells are not empty.
    filled: usize,
    /// Only narrower rows, such as titles, stand straight above it.
    tops_table: bool,
    as_wide_as_next: bool,
}

impl<'a> Candidate<'a> {
    fn all(mut head: &'a str, separator: char) -> Vec<Self> {
        let mut rows: Vec<Self> = Vec::new();
        let (mut line, mut widest_above) = (1, 0);
        while !head.is_empty() && rows.len() < HEAD_LINES {
            let mut split = Cells::new(head, Dialect { separator: Some(separator), padded: false });
            let cells: Vec<_> = split.by_ref().collect();
            let row;
            (row, head) = head.split_at(head.len() - split.rest.len());
            let filled = cells.iter().filter(|cell| !cell.trim().is_empty()).count();
            if let Some(above) = rows.last_mut() {
                above.as_wide_as_next = above.filled > 1 && above.cells.len() == cells.len();
            }
            let (padded, tops_table) = (row.contains(&format!("{separator} ")), widest_above < filled.max(2));
            rows.push(Self { line, separator, padded, cells, filled, tops_table, as_wide_as_next: false });
            widest_above = if filled == 0 { 0 } else { widest_above.max(filled) };
            line += row.matches('\n').count() as u64;
        }
        rows
    }

    /// The exact name wins over one in another case.
    fn position(&self, name: &str) -> Option<usize> {
        let exact = self.cells.iter().position(|cell| cell.trim() == name);
        exact.or_else(|| self.cells.iter().position(|cell| same_name(cell, name)))
    }
}

/// The text of a row: one line, or more where a quoted cell has line breaks.
fn next_row(scanner: &mut Scanner, dialect: Dialect) -> Result<Option<Result<String>>, ReadError> {
    let Some(first) = scanner.next_whole_line()? else { return Ok(None) };
    let (mut row, mut oversize) = (first.text, first.oversize.is_some());
    let (first_length, mut open) = (row.len(), Cells::new(&row, dialect).ends_open());
    while open {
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
                scanner.unread(&row[first_length..], first.number + 1);
                row.truncate(first_length);
                let unclosed = Error::Input("a quote opens a cell, but does not close it".into());
                return Ok(Some(if dialect.separator == Some('\t') { Ok(row) } else { Err(unclosed) }));
            }
        }
    }
    Ok(Some(if oversize { Err(too_large("row")) } else { Ok(row) }))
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
