//! Reads the records of a batch of requests, parses them together, and writes each request's answer.

use std::borrow::Cow;

use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::Server;
use super::answer::Answer;
use super::failure::Failure;
use super::queue::ParseRequest;
use crate::formats::record::{Record, without_non_finite};
use crate::formats::write::{self, Format, Writer};
use crate::{Error, Input, Parser, Result, Sentence};

/// The most records, and about the most JSON, in one call to the parser. Records and their sentences take many times
/// the memory of their JSON, so a long array is read a part at a time.
const PART_RECORDS: usize = 1024;
const PART_BYTES: usize = 128 << 10;

/// An answer or a failure for each request. `stop` is asked often, and a yes ends the call with [`Error::Deadline`].
pub(super) fn answer(
    server: &Server,
    parser: &mut Parser,
    requests: &[ParseRequest],
    stop: &(dyn Fn() -> bool + Sync),
) -> Result<Vec<Result<Answer, Failure>>> {
    let bodies: Vec<_> = requests.iter().map(|request| json_text(&request.body)).collect();
    let (mut writers, mut all_values) = (Vec::new(), Vec::new());
    for (request, body) in requests.iter().zip(&bodies) {
        let (values, writer) = match body.as_deref().map_err(Failure::clone).and_then(json_records) {
            Ok(values) => (values, AnswerWriter::new(server, request)),
            Err(failure) => (Vec::new(), Err(failure)),
        };
        all_values.push(values);
        writers.push(writer);
    }
    let mut values = all_values.iter().enumerate().flat_map(|(at, values)| values.iter().map(move |&json| (at, json)));

    loop {
        // For each record of the part: its request, its id, and whether it has an input.
        let (mut records, mut inputs, mut bytes) = (Vec::new(), Vec::<Input>::new(), 0);
        for (request, json) in values.by_ref().filter(|&(request, _)| writers[request].is_ok()).take(PART_RECORDS) {
            let Record { id, input, .. } = Record::from_json(json.get());
            records.push((request, id, input.map(|input| inputs.push(input))));
            bytes += json.get().len();
            if bytes >= PART_BYTES {
                break;
            }
        }
        if records.is_empty() {
            return Ok(writers.into_iter().map(|writer| writer?.finish()).collect());
        }
        let mut parses = parser.parse_batch_until(&inputs, stop)?.into_iter();
        for (request, id, input) in records {
            let parse = input.and_then(|()| parses.next().unwrap_or(Ok(Vec::new())));
            if let Ok(writer) = &mut writers[request]
                && let Err(failure) = writer.record(id, parse, stop)
            {
                writers[request] = Err(failure);
            }
        }
    }
}

fn json_text(body: &[u8]) -> Result<Cow<'_, str>, Failure> {
    Ok(without_non_finite(str::from_utf8(body).map_err(Failure::not_json)?.trim_start_matches('\u{feff}')))
}

/// A body's one record, or those of its array.
fn json_records(json: &str) -> Result<Vec<&RawValue>, Failure> {
    let values = if json.trim_start().starts_with('[') {
        serde_json::from_str(json)
    } else {
        serde_json::from_str(json).map(|value| vec![value])
    };
    values.map_err(Failure::not_json)
}

/// Writes one request's answer, a record at a time.
struct AnswerWriter<'a> {
    server: &'a Server,
    request: &'a ParseRequest,
    answer: Answer,
    records_written: u64,
    /// What goes before the next item of the JSON array.
    separator: &'static [u8],
}

impl<'a> AnswerWriter<'a> {
    fn new(server: &'a Server, request: &'a ParseRequest) -> Result<Self, Failure> {
        let mut answer = Answer::new(&server.answer_memory);
        if request.format == Format::Jsonl {
            answer.append(br#"{"sentences":["#)?;
        }
        Ok(Self { server, request, answer, records_written: 0, separator: b"" })
    }

    fn record(
        &mut self,
        id: Option<Box<RawValue>>,
        parse: Result<Vec<Sentence>>,
        stop: &dyn Fn() -> bool,
    ) -> Result<(), Failure> {
        self.records_written += 1;
        let (server, is_json) = (self.server, self.request.format == Format::Jsonl);
        let json = Writer { syntax: self.request.query.options.syntax, ..Writer::default() };
        let writer = if is_json { &json } else { &server.html };
        let id = id.or_else(|| to_raw_value(&self.records_written).ok().filter(|_| is_json));
        let record = write::RecordInfo { id: id.as_deref(), ..write::RecordInfo::default() };
        match parse {
            Ok(sentences) => sentences.into_iter().try_for_each(|sentence| {
                server.metrics.sentences.inc();
                self.item(stop, |line| writer.record(line, &record, &[sentence]))
            }),
            Err(error) => {
                server.metrics.bad_records.inc();
                self.item(stop, |line| writer.error(line, &record, &error.to_string()))
            }
        }
    }

    /// Appends the line that `write` makes. A line of JSON becomes an item of the array.
    fn item(&mut self, stop: &dyn Fn() -> bool, write: impl FnOnce(&mut Vec<u8>)) -> Result<(), Failure> {
        if stop() {
            return Err(Failure::of(&Error::Deadline, &self.server.settings));
        }
        let mut line = self.separator.to_vec();
        write(&mut line);
        if self.request.format == Format::Jsonl {
            line.pop_if(|byte| *byte == b'\n');
            self.separator = b",";
        }
        self.answer.append(&line)
    }

    fn finish(mut self) -> Result<Answer, Failure> {
        if self.request.format == Format::Jsonl {
            let end = match self.request.query.warnings.as_slice() {
                [] => "]}\n".into(),
                warnings => format!("],\"warnings\":{}}}\n", json!(warnings)),
            };
            self.answer.append(end.as_bytes())?;
        }
        Ok(self.answer)
    }
}
