//! From files as people have them to records, in bounded memory.
//!
//! A reader hands each [`Item`] on as soon as it is complete. A bad record is an item like any other, so only a file
//! that cannot be read at all is a [`ReadError`].

mod conll;
mod folder;
mod json;
mod pieces;
mod plain;
mod scanner;
mod sniff;
mod table;

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;
use serde::Serialize;
use serde_json::value::RawValue;

use super::record::{Columns, Record};
use crate::{Error, Input, Result};
pub use folder::{FolderEntry, walk};
pub use pieces::Position;
use scanner::Scanner;

/// The most bytes in a line, a row, an array element or a paragraph.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// How a file is laid out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum InputFormat {
    /// Every line is a record, and is split into sentences
    Text,
    /// A file is a record: single line breaks are spaces, and blank lines end sentences
    Prose,
    /// Every line is exactly one sentence
    Lines,
    /// A JSON object on each line, or one array of them (.jsonl, .ndjson, .json)
    Jsonl,
    /// A table with a header, separated by commas, tabs, semicolons or bars (.csv, .tsv)
    #[value(alias = "tsv")]
    Csv,
    /// CoNLL-U, from Universal Dependencies (.conllu)
    Conllu,
    /// open-SESAME's 15 columns (.conll)
    Conll,
}

impl InputFormat {
    /// The format that a file's extension names, in any case, after `.gz`.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        match name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?.1 {
            "jsonl" | "ndjson" | "json" => Some(Self::Jsonl),
            "csv" | "tsv" => Some(Self::Csv),
            "conllu" => Some(Self::Conllu),
            "conll" => Some(Self::Conll),
            _ => None,
        }
    }
}

/// What the user said about the input.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// Which parts of a record to read.
    pub columns: Columns,
    /// Whether the user named the id column, which must then be there.
    pub id_named: bool,
    /// The encoding of input without a byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// Whether CoNLL-U's heads replace the front end's.
    pub conllu_heads: bool,
}

/// What a reader finds.
#[derive(Debug, Clone)]
pub enum Item {
    /// Something to parse, or a bad record.
    Piece(Piece),
    /// Something that the user should know, about this line.
    Warning(u64, Warning),
}

/// A record, or a few sentences of a long one, so that all threads can work on it.
#[derive(Debug, Clone)]
pub struct Piece {
    /// What the pieces of a record share.
    pub label: Arc<Label>,
    /// The record's first line; for a fault, the line that has it.
    pub line: u64,
    /// Where the piece starts in its record.
    pub start: Position,
    /// What to parse, or why the record is bad.
    pub input: Result<Input>,
}

/// What a record carries to the output.
#[derive(Debug)]
pub struct Label {
    /// Its own id, or else its number or its file's name.
    pub id: Box<RawValue>,
    /// The value of each kept column.
    pub kept: Vec<Option<Box<RawValue>>>,
}

impl Label {
    /// The label of a record with no columns of its own.
    pub fn new(id: &impl Serialize, settings: &Settings) -> Arc<Self> {
        Arc::new(Self { id: to_json(id), kept: vec![None; settings.columns.keep.len()] })
    }
}

/// A sign that a file is not read as its owner meant. Each is given once for a file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Warning {
    #[error("not UTF-8, so lines like this are read as Windows-1252; if that is wrong, give --encoding")]
    NotUtf8,
    #[error("bytes that are not valid {0} are read as U+FFFD; is --encoding right?")]
    Undecodable(&'static str),
    #[error("sentences seem to run on across lines; for hard-wrapped text, give --input-format prose")]
    HardWrapped,
    #[error("this looks like JSON, but is read as text; for records, give --input-format jsonl")]
    LooksLikeJson,
}

impl Warning {
    /// Whether it says that the format is the wrong one. One flag mends that for all files, so once in a run is enough.
    pub fn concerns_format(&self) -> bool {
        matches!(self, Self::HardWrapped)
    }
}

/// Why a file was not read to its end.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It does not hold text.
    #[error("{0}")]
    NotText(String),
    /// It lacks a column that was asked for.
    #[error("{0}")]
    Column(String),
    /// It cannot be opened.
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    /// The caller wants no more.
    #[error("reading was stopped")]
    Cancelled,
}

/// An open input that is known to hold text.
pub struct Reader<'a> {
    scanner: Scanner<'a>,
    format: InputFormat,
    settings: &'a Settings,
}

impl<'a> Reader<'a> {
    /// Looks at the start of `bytes`, for gzip, a byte-order mark and signs of a binary file.
    /// Input that is `piped` was sent on purpose, so it takes stronger signs to refuse it.
    pub fn open(
        bytes: impl Read + 'a,
        format: InputFormat,
        settings: &'a Settings,
        piped: bool,
    ) -> Result<Self, ReadError> {
        Ok(Self { scanner: sniff::open(Box::new(bytes), settings.encoding, piped)?, format, settings })
    }

    /// Finds what would keep the file from being read, without reading more of it than that takes.
    pub fn check(mut self) -> Result<(), ReadError> {
        match self.format {
            InputFormat::Csv => table::Header::find(&mut self.scanner, self.settings).map(drop),
            InputFormat::Jsonl => json::check_columns(&mut self.scanner, self.settings),
            _ => Ok(()),
        }
    }

    /// Gives each item to `take`, until that breaks. `name` is the id of a prose record.
    pub fn read(mut self, name: &str, mut take: impl FnMut(Item) -> ControlFlow<()>) -> Result<(), ReadError> {
        let (scanner, settings) = (&mut self.scanner, self.settings);
        let sink = &mut Sink { take: &mut take, settings };
        let outcome = match self.format {
            InputFormat::Text => plain::read_text(scanner, sink),
            InputFormat::Lines => plain::read_lines(scanner, sink),
            InputFormat::Prose => plain::read_prose(scanner, name, sink),
            InputFormat::Jsonl => json::read(scanner, sink),
            InputFormat::Csv => table::read(scanner, sink),
            InputFormat::Conllu => conll::read_conllu(scanner, sink),
            InputFormat::Conll => conll::read_sesame(scanner, sink),
        };
        sink.warnings(scanner)?;
        let Err(ReadError::Io(cause)) = outcome else { return outcome };
        let line = scanner.line();
        let label =
            if self.format == InputFormat::Prose { Label::new(&name, settings) } else { Label::new(&line, settings) };
        sink.whole(label, line, Err(Error::Input(format!("the rest of the file cannot be read: {cause}"))))
    }
}

/// Where a reader puts what it finds.
struct Sink<'a> {
    take: &'a mut dyn FnMut(Item) -> ControlFlow<()>,
    settings: &'a Settings,
}

impl Sink<'_> {
    fn put(&mut self, item: Item) -> Result<(), ReadError> {
        if (self.take)(item).is_break() { Err(ReadError::Cancelled) } else { Ok(()) }
    }

    fn warnings(&mut self, scanner: &mut Scanner) -> Result<(), ReadError> {
        scanner.take_warning().map_or(Ok(()), |(line, warning)| self.put(Item::Warning(line, warning)))
    }

    /// A record that is known by `number` unless it has an id.
    fn record(&mut self, record: Record, number: u64, line: u64) -> Result<(), ReadError> {
        let id = record.id.unwrap_or_else(|| to_json(&number));
        self.whole(Arc::new(Label { id, kept: record.kept }), line, record.input)
    }

    fn whole(&mut self, label: Arc<Label>, line: u64, input: Result<Input>) -> Result<(), ReadError> {
        let start = Position::default();
        match input {
            Ok(Input::Text(text)) if text.len() > pieces::PIECE_BYTES => {
                self.text(&label, line, start, &text).map(drop)
            }
            input => self.put(Item::Piece(Piece { label, line, start, input })),
        }
    }

    /// Running text that stands at `start` in its record. Returns where it ends.
    fn text(&mut self, label: &Arc<Label>, line: u64, start: Position, text: &str) -> Result<Position, ReadError> {
        pieces::split(text).try_fold(start, |start, (text, sentences)| {
            let input = Ok(Input::Text(text.to_owned()));
            self.put(Item::Piece(Piece { label: Arc::clone(label), line, start, input }))?;
            Ok(start.past(text, sentences))
        })
    }
}

fn to_json(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).unwrap_or_default()
}

/// `what` is a line, a row, an array element or a paragraph.
fn too_large(what: &str) -> Error {
    Error::Input(format!("the {what} is over the limit of {} MiB; split it", MAX_RECORD_BYTES >> 20))
}

/// `flag` is the one that names the column.
fn missing_column(name: &str, flag: &str, found: &[impl AsRef<str>]) -> ReadError {
    let shown = |name: &str| format!("{:?}", name.trim().chars().take(60).collect::<String>());
    let found: Vec<_> = found.iter().map(AsRef::as_ref).filter(|name| !name.is_empty()).take(100).map(shown).collect();
    ReadError::Column(format!("there is no column {name:?}; give {flag} one of those found: {}", found.join(", ")))
}
