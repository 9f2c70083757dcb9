//! The output formats. A [`Writer`] has no state, so threads can render side by side.
//!
//! An output is one [`header`](Writer::header), any number of [`record`](Writer::record)s and
//! [`error`](Writer::error)s, and one [`footer`](Writer::footer).

mod conll;
mod csv;
mod events;
mod glossary;
pub mod html;
mod jsonl;
mod pretty;
pub(crate) mod semafor;
mod terminal;
#[cfg(test)]
pub(crate) mod tests;

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use serde_json::value::RawValue;

use crate::{Error, Frame, Result, Sentence};
pub use glossary::Glossary;
pub use terminal::{Terminal, harmless};

/// An output format.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Format {
    /// Each frame under its sentence, for reading in a terminal
    Pretty,
    /// A JSON object per sentence
    #[default]
    Jsonl,
    /// A row per frame element
    Csv,
    /// CSV with a row per frame: its status, actor, undergoer, time and place
    Events,
    /// SEMAFOR's JSON, a line per sentence
    Semafor,
    /// open-SESAME's 15 columns, a block per target
    Conll,
    /// One self-contained page that draws the frames
    Html,
}

impl Format {
    const ALL: [Self; 7] = [Self::Pretty, Self::Jsonl, Self::Csv, Self::Events, Self::Semafor, Self::Conll, Self::Html];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pretty => "pretty",
            Self::Jsonl => "jsonl",
            Self::Csv => "csv",
            Self::Events => "events",
            Self::Semafor => "semafor",
            Self::Conll => "conll",
            Self::Html => "html",
        }
    }

    /// The format that a file's extension asks for, in any letter case.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" | "ndjson" => Some(Self::Jsonl),
            "htm" => Some(Self::Html),
            extension => extension.parse().ok(),
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name).ok_or_else(|| {
            Error::Options(format!("unknown format {name:?}; use one of {}", Self::ALL.map(Self::name).join(", ")))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

/// What is written beside the sentences of one input record.
#[derive(Debug, Clone, Copy, Default)]
pub struct RecordInfo<'a> {
    /// Its id, as the JSON that the input had.
    pub id: Option<&'a RawValue>,
    /// The file that it is from, when there are several.
    pub file: Option<&'a str>,
    /// The JSON value, if any, of each of [`Writer::keep`], in that order.
    pub keep: &'a [Option<Box<RawValue>>],
    /// How many sentences the output has before this record's. Only [`Format::Conll`] needs it, to number them.
    pub sentences_before: u64,
}

/// Renders sentences in one format. Build it with `..Default::default()`.
#[derive(Debug, Clone, Default)]
pub struct Writer {
    /// What to write.
    pub format: Format,
    /// Whether `jsonl` has `lemmas`, `pos`, `heads` and `offsets`, and `pretty` the tags.
    pub syntax: bool,
    /// Whether `pretty` uses ANSI colours.
    pub colour: bool,
    /// Whether records have a `file`, for which `csv` needs a column.
    pub files: bool,
    /// The names of the kept columns.
    pub keep: Vec<String>,
    /// What `pretty` and `html` say that each frame means, and `html` each role.
    pub glossary: Glossary,
    /// The options that leave out sentences, as they would be typed. An empty `html` page names them as its reason.
    pub selection: String,
}

impl Writer {
    /// Appends what comes before the first record.
    pub fn header(&self, out: &mut Vec<u8>) {
        match self.format {
            Format::Csv => csv::header(out, self),
            Format::Events => events::header(out, self),
            Format::Html => html::header(out),
            _ => {}
        }
    }

    /// Appends the sentences of one record, as whole lines.
    pub fn record(&self, out: &mut Vec<u8>, record: &RecordInfo, sentences: &[Sentence]) {
        for (number, sentence) in (record.sentences_before..).zip(sentences) {
            in_memory(self.sentence(out, record, number, sentence));
        }
    }

    /// Writes what [`record`](Self::record) appends, and holds little more than the size of a parsed sentence.
    pub fn stream(&self, out: &mut dyn Write, record: &RecordInfo, sentences: &[Sentence]) -> io::Result<()> {
        let mut buffer = Vec::new();
        for (number, sentence) in (record.sentences_before..).zip(sentences) {
            match self.format {
                // These repeat the sentence for each element or target, so they must not go through a buffer.
                Format::Csv => csv::sentence(out, self, record, sentence)?,
                Format::Events => events::sentence(out, self, record, sentence)?,
                Format::Conll => conll::sentence(out, number, sentence)?,
                Format::Pretty | Format::Jsonl | Format::Semafor | Format::Html => {
                    buffer.clear();
                    self.sentence(&mut buffer, record, number, sentence)?;
                    out.write_all(&buffer)?;
                }
            }
        }
        Ok(())
    }

    /// `number` counts the sentences of the whole output.
    fn sentence(&self, out: &mut Vec<u8>, record: &RecordInfo, number: u64, sentence: &Sentence) -> io::Result<()> {
        match self.format {
            Format::Pretty => pretty::sentence(out, self, record, sentence),
            Format::Jsonl => jsonl::sentence(out, self, record, sentence),
            Format::Csv => csv::sentence(out, self, record, sentence),
            Format::Events => events::sentence(out, self, record, sentence),
            Format::Semafor => semafor::sentence(out, sentence),
            Format::Conll => conll::sentence(out, number, sentence),
            Format::Html => html::sentence(out, self, record, sentence),
        }
    }

    /// Appends a line that says why a record is bad. Only `jsonl` and `html` have room for one.
    pub fn error(&self, out: &mut Vec<u8>, record: &RecordInfo, message: &str) {
        match self.format {
            Format::Jsonl => in_memory(jsonl::error(out, self, record, message)),
            Format::Html => in_memory(html::error(out, self, record, message)),
            _ => {}
        }
    }

    /// Appends what comes after the last record.
    pub fn footer(&self, out: &mut Vec<u8>) {
        if self.format == Format::Html {
            in_memory(html::footer(out, self));
        }
    }
}

fn in_memory(written: io::Result<()>) {
    written.expect("writing to a Vec cannot fail");
}

/// A score with four decimals, which is as many as mean anything.
fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1e4).round() / 1e4
}

/// A JSON value as text: a string's content, nothing for null, and all else as it was written.
fn plain(value: &RawValue) -> Cow<'_, str> {
    match serde_json::from_str::<Option<String>>(value.get()) {
        Ok(text) => Cow::Owned(text.unwrap_or_default()),
        Err(_) => Cow::Borrowed(value.get()),
    }
}

/// Turns a text's byte offsets into code-point offsets.
struct CodePoints {
    /// The offsets of the bytes that do not start a character.
    continuations: Vec<usize>,
}

impl CodePoints {
    fn new(text: &str) -> Self {
        Self { continuations: (0..text.len()).filter(|&at| !text.is_char_boundary(at)).collect() }
    }

    fn at(&self, byte: usize) -> usize {
        byte - self.continuations.partition_point(|&at| at < byte)
    }
}

/// The unbroken stretches of ascending token indices.
fn runs(tokens: &[usize]) -> impl Iterator<Item = Range<usize>> {
    tokens.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len())
}

/// The sentence's text for a range of tokens.
fn phrase(sentence: &Sentence, tokens: Range<usize>) -> &str {
    &sentence.text[sentence.tokens[tokens.start].start..sentence.tokens[tokens.end - 1].end]
}

/// A target's own words, with an ellipsis for each gap: "turned … down".
fn target_words(sentence: &Sentence, frame: &Frame) -> String {
    runs(&frame.target.tokens).map(|run| phrase(sentence, run)).collect::<Vec<_>>().join(" … ")
}

/// Where a sentence is from, for people: the file, the id and the kept columns.
fn origin(writer: &Writer, record: &RecordInfo) -> String {
    let mut parts: Vec<Cow<str>> = record.file.map(Cow::Borrowed).into_iter().chain(record.id.map(plain)).collect();
    parts.dedup();
    let kept = writer.keep.iter().zip(record.keep);
    parts.extend(kept.filter_map(|(name, value)| Some(format!("{name}: {}", plain(value.as_deref()?)).into())));
    parts.join(" · ")
}
