//! From files as people have them to records, in bounded memory.
//!
//! A reader hands each [`Item`] on as soon as it is complete. A bad record is an item like any other, so only a file
//! that cannot be read at all is a [`ReadError`].

mod binary;
mod conll;
mod decode;
mod folder;
mod format;
mod header;
mod html;
mod json;
mod lookahead;
mod markdown;
mod pieces;
mod plain;
mod report;
mod scanner;
mod subtitles;
mod table;
mod xlsx;

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::sync::Arc;

use encoding_rs::Encoding;
use serde::Serialize;
use serde_json::value::RawValue;

use super::record::{Columns, Record};
use crate::{Error, Input, Result};
pub use folder::{FolderEntry, walk};
pub use format::InputFormat;
pub use pieces::Position;
use report::too_large;
pub use report::{MAX_RECORD_BYTES, ReadError, Warning};
use scanner::Scanner;
use xlsx::Workbook;

/// What the user said about the input.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// Which parts of a record to read.
    pub columns: Columns,
    /// Whether the user named the format, and so needs no warning that it may be another.
    pub format_named: bool,
    /// The name of a workbook's sheet.
    pub sheet: Option<String>,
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

/// An open input that is known not to be an unreadable binary file.
pub struct Reader<'a> {
    scanner: Scanner<'a>,
    format: InputFormat,
    settings: &'a Settings,
}

impl<'a> Reader<'a> {
    /// Looks at the start of `bytes`, for compression, a byte-order mark and signs of a binary file.
    /// Of input that is `piped`, it waits for no more than the first bytes.
    pub fn open(
        bytes: impl Read + 'a,
        format: InputFormat,
        settings: &'a Settings,
        piped: bool,
    ) -> Result<Self, ReadError> {
        let mut input = decode::decompressed(bytes)?;
        if format != InputFormat::Xlsx {
            input = decode::transcoded(input, settings.encoding)?;
            input.peek(if piped { 1 } else { binary::HEAD_BYTES });
            if let Some(why) = binary::refusal(input.filled()?, piped) {
                return Err(ReadError::NotText(why));
            }
        }
        let is_page = format == InputFormat::Html;
        let declared = is_page.then(|| html::declared_encoding(input.peek(html::HEAD_BYTES))).flatten();
        Ok(Self { scanner: Scanner::new(input, settings.encoding, declared), format, settings })
    }

    /// Finds what would keep the file from being read, without reading more of it than that takes.
    pub fn check(mut self) -> Result<(), ReadError> {
        match self.format {
            InputFormat::Csv => table::find_header(&mut self.scanner, self.settings).map(drop),
            InputFormat::Xlsx => Workbook::open(self.scanner.bytes())?.sheets(self.settings).map(drop),
            InputFormat::Jsonl => json::check_columns(&mut self.scanner, self.settings),
            _ => Ok(()),
        }
    }

    /// Gives each item to `take`, until that breaks. `name` is the file's, which is the id where a file is one record.
    pub fn read(mut self, name: &str, mut take: impl FnMut(Item) -> ControlFlow<()>) -> Result<(), ReadError> {
        let (scanner, settings) = (&mut self.scanner, self.settings);
        let sink = &mut Sink { take: &mut take, settings };
        let by_default = matches!(self.format, InputFormat::Text | InputFormat::Prose) && !settings.format_named;
        let warning = by_default.then(|| format::structure_warning(name, scanner.peek(1))).flatten();
        let warned = warning.is_some();
        warning.map_or(Ok(()), |warning| sink.put(Item::Warning(1, warning)))?;
        let outcome = match self.format {
            InputFormat::Text => plain::read_text(scanner, warned, sink),
            InputFormat::Lines => plain::read_lines(scanner, sink),
            InputFormat::Prose => plain::read_prose(scanner, name, sink),
            InputFormat::Jsonl => json::read(scanner, sink),
            InputFormat::Csv => table::read(scanner, sink),
            InputFormat::Conllu => conll::read_conllu(scanner, sink),
            InputFormat::Conll => conll::read_conll(scanner, sink),
            InputFormat::Html => read_markup(scanner, name, sink, |page| Ok(html::visible_text(page))),
            InputFormat::Markdown => read_markup(scanner, name, sink, |page| Ok(markdown::visible_text(page))),
            InputFormat::Subtitles => read_markup(scanner, name, sink, subtitles::spoken_text),
            InputFormat::Xlsx => Workbook::open(scanner.bytes()).and_then(|mut workbook| workbook.read(sink)),
        };
        sink.warnings(scanner)?;
        let Err(ReadError::Io(cause)) = outcome else { return outcome };
        let line = scanner.line();
        let label = if self.format.is_document() { Label::new(&name, settings) } else { Label::new(&line, settings) };
        sink.whole(label, line, Err(Error::Input(format!("the rest of the file cannot be read: {cause}"))))
    }
}

/// The whole of a file that is UTF-8, or UTF-16 with a byte-order mark, and may be compressed.
pub fn read_to_string(bytes: impl Read) -> io::Result<String> {
    io::read_to_string(decode::transcoded(decode::decompressed(bytes)?, None)?)
}

/// The whole file is one record, whose text `extract` takes out of its markup. Lines reach it ended by `\n`.
fn read_markup(
    scanner: &mut Scanner,
    name: &str,
    sink: &mut Sink,
    extract: fn(&str) -> Result<String>,
) -> Result<(), ReadError> {
    let (label, mut markup) = (Label::new(&name, sink.settings), String::new());
    while let Some(line) = scanner.next_whole_line()? {
        if line.oversize.is_some() || markup.len() + line.text.len() > MAX_RECORD_BYTES {
            return sink.whole(label, 1, Err(too_large("file")));
        }
        markup.extend([line.text.trim_end_matches(['\r', '\n']), "\n"]);
    }
    sink.warnings(scanner)?;
    match extract(&markup) {
        Ok(text) if text.trim().is_empty() => Ok(()),
        text => sink.whole(label, 1, text.map(Input::Text)),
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
