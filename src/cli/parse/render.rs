//! What a worker does with a chunk of jobs: parse them together, then write them out.

use super::inputs::Job;
use crate::formats::read::Piece;
use crate::formats::write::{Record, Writer};
use crate::{Input, Parser, Result, Sentence};

/// The output of a chunk, in whole lines, and what it adds to the counts.
#[derive(Default)]
pub struct Block {
    pub bytes: Vec<u8>,
    /// For standard error.
    pub messages: Vec<String>,
    pub pieces: u64,
    pub sentences: u64,
    pub errors: u64,
    /// About how many bytes of input come before its end.
    pub read: u64,
}

pub struct Parsed {
    jobs: Vec<Job>,
    /// One for each piece that had an input.
    results: Vec<Result<Vec<Sentence>>>,
}

impl Parsed {
    pub fn new(mut jobs: Vec<Job>, parser: &mut Parser) -> Result<Self> {
        let inputs = jobs.iter_mut().filter_map(|job| match job {
            Job::Parse { piece: Piece { input: Ok(input), .. }, .. } => {
                Some(std::mem::replace(input, Input::Text(String::new())))
            }
            _ => None,
        });
        let results = parser.parse_batch(&inputs.collect::<Vec<_>>())?;
        Ok(Self { jobs, results })
    }

    pub fn render(self, writer: &Writer, sentences_before: u64) -> Block {
        let mut block = Block::default();
        let mut results = self.results.into_iter();
        for job in self.jobs {
            let (file, Piece { label, line, start, input }) = match job {
                Job::Parse { file, piece, read } => {
                    (block.pieces, block.read) = (block.pieces + 1, read);
                    (file, piece)
                }
                Job::Warn(message) => {
                    block.messages.push(message);
                    continue;
                }
            };
            let record = Record {
                id: Some(&label.id),
                file: writer.files.then_some(&file.path),
                keep: &label.kept,
                sentences_before: sentences_before + block.sentences,
            };
            match input.and_then(|_| results.next().unwrap_or(Ok(Vec::new()))) {
                Ok(mut sentences) => {
                    sentences.iter_mut().for_each(|sentence| start.shift(sentence));
                    writer.record(&mut block.bytes, &record, &sentences);
                    block.sentences += sentences.len() as u64;
                }
                Err(error) => {
                    writer.error(&mut block.bytes, &record, &error.to_string());
                    block.messages.push(format!("{file}, line {line}: {error}"));
                    block.errors += 1;
                }
            }
        }
        block
    }
}
