//! A chunk of tasks, parsed together and ready to be written.

use std::io::{self, Write};
use std::sync::Arc;

use super::task::{FileName, Task};
use super::totals::Totals;
use crate::formats::read::{Label, Piece};
use crate::formats::write::{Format, RecordInfo, Writer};
use crate::{Input, Parser, Result, Sentence};

/// The most output that a block holds. Some formats repeat a sentence in every row, so there may be far more.
const MAX_RENDERED_BYTES: usize = 32 << 20;

pub struct Block {
    /// For standard error.
    pub messages: Vec<String>,
    pub totals: Totals,
    body: Body,
}

enum Body {
    Parsed(Vec<ParsedPiece>),
    /// The output, in whole lines.
    Rendered(Vec<u8>),
}

struct ParsedPiece {
    file: Arc<FileName>,
    label: Arc<Label>,
    sentences: Result<Vec<Sentence>>,
}

impl Block {
    pub fn parse(mut tasks: Vec<Task>, parser: &mut Parser) -> Result<Self> {
        let inputs = tasks.iter_mut().filter_map(|task| match task {
            Task::Parse { piece: Piece { input: Ok(input), .. }, .. } => {
                Some(std::mem::replace(input, Input::Text(String::new())))
            }
            _ => None,
        });
        let mut results = parser.parse_batch(&inputs.collect::<Vec<_>>())?.into_iter();
        let (mut messages, mut totals, mut parsed) = (Vec::new(), Totals::default(), Vec::new());
        for task in tasks {
            match task {
                Task::Warn(message) => messages.push(message),
                Task::Parse { file, piece: Piece { label, line, start, input }, read } => {
                    (totals.pieces, totals.read) = (totals.pieces + 1, read);
                    let mut sentences = input.and_then(|_| results.next().unwrap_or(Ok(Vec::new())));
                    match &mut sentences {
                        Ok(sentences) => {
                            sentences.iter_mut().for_each(|sentence| start.shift(sentence));
                            totals.sentences += sentences.len() as u64;
                        }
                        Err(error) => {
                            messages.push(format!("{file}, line {line}: {error}"));
                            totals.errors += 1;
                        }
                    }
                    parsed.push(ParsedPiece { file, label, sentences });
                }
            }
        }
        Ok(Self { messages, totals, body: Body::Parsed(parsed) })
    }

    /// Renders the output now, to spare the one thread that writes. That is left to [`Self::write`] where the output
    /// is too large to hold, and for `conll`, which must know how many sentences come before the block.
    pub fn prerendered(mut self, writer: &Writer) -> Self {
        let mut output = Bounded(Vec::new());
        if writer.format != Format::Conll && self.write(&mut output, writer, 0).is_ok() {
            self.body = Body::Rendered(output.0);
        }
        self
    }

    pub fn write(&self, out: &mut dyn Write, writer: &Writer, mut sentences_before: u64) -> io::Result<()> {
        let pieces = match &self.body {
            Body::Rendered(lines) => return out.write_all(lines),
            Body::Parsed(pieces) => pieces,
        };
        for ParsedPiece { file, label, sentences } in pieces {
            let file = writer.files.then_some(file.path.as_str());
            let record = RecordInfo { id: Some(&label.id), file, keep: &label.kept, sentences_before };
            match sentences {
                Ok(sentences) => {
                    writer.stream(out, &record, sentences)?;
                    sentences_before += sentences.len() as u64;
                }
                Err(error) => {
                    let mut line = Vec::new();
                    writer.error(&mut line, &record, &error.to_string());
                    out.write_all(&line)?;
                }
            }
        }
        Ok(())
    }
}

/// A buffer that refuses to grow past [`MAX_RENDERED_BYTES`].
struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_RENDERED_BYTES {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
