//! `jsonl`: an object per sentence, with offsets in code points.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::{CodePoints, Record, Writer, rounded};
use crate::{Frame, Macrorole, Reported, Sentence, Status};

#[derive(Serialize)]
struct Line<'a, Body> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(flatten)]
    body: Body,
    #[serde(skip_serializing_if = "Kept::is_empty")]
    keep: Kept<'a>,
}

struct Kept<'a> {
    names: &'a [String],
    values: &'a [Option<Box<RawValue>>],
}

impl Kept<'_> {
    fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}

impl Serialize for Kept<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.names.iter().zip(self.values))
    }
}

#[derive(Serialize)]
struct JsonError<'a> {
    error: &'a str,
}

#[derive(Serialize)]
struct JsonSentence<'a> {
    sentence: usize,
    offset: usize,
    text: &'a str,
    tokens: Vec<&'a str>,
    #[serde(flatten)]
    syntax: Option<JsonSyntax<'a>>,
    frames: Vec<JsonFrame<'a>>,
}

#[derive(Serialize)]
struct JsonSyntax<'a> {
    lemmas: Vec<&'a str>,
    pos: Vec<&'a str>,
    heads: Vec<i64>,
    offsets: Vec<[usize; 2]>,
}

#[derive(Serialize)]
struct JsonFrame<'a> {
    name: &'a str,
    lu: &'a str,
    listed: bool,
    score: f64,
    event: bool,
    status: Status,
    reported: Option<JsonReported<'a>>,
    target: JsonTarget<'a>,
    elements: Vec<JsonElement<'a>>,
}

#[derive(Serialize)]
struct JsonReported<'a> {
    cue: usize,
    speaker: Option<JsonSpeaker<'a>>,
}

#[derive(Serialize)]
struct JsonSpeaker<'a> {
    span: [usize; 2],
    start: usize,
    end: usize,
    text: &'a str,
}

#[derive(Serialize)]
struct JsonTarget<'a> {
    tokens: &'a [usize],
    start: usize,
    end: usize,
    text: &'a str,
}

#[derive(Serialize)]
struct JsonElement<'a> {
    name: &'a str,
    core: bool,
    macrorole: Option<Macrorole>,
    score: f64,
    span: [usize; 2],
    head: usize,
    start: usize,
    end: usize,
    text: &'a str,
}

pub(super) fn sentence(out: &mut Vec<u8>, writer: &Writer, record: &Record, sentence: &Sentence) -> io::Result<()> {
    let points = CodePoints::new(&sentence.text);
    let tokens = sentence.tokens.iter();
    let body = JsonSentence {
        sentence: sentence.index,
        offset: sentence.char_offset,
        text: &sentence.text,
        tokens: sentence.words().collect(),
        syntax: writer.syntax.then(|| JsonSyntax {
            lemmas: tokens.clone().map(|token| token.lemma.as_str()).collect(),
            pos: tokens.clone().map(|token| token.pos.as_str()).collect(),
            heads: tokens.clone().map(|token| token.head.map_or(-1, |head| head as i64)).collect(),
            offsets: tokens.map(|token| [points.at(token.start), points.at(token.end)]).collect(),
        }),
        frames: sentence.frames.iter().map(|each| frame(each, &points)).collect(),
    };
    line(out, writer, record, body)
}

pub(super) fn error(out: &mut Vec<u8>, writer: &Writer, record: &Record, error: &str) -> io::Result<()> {
    line(out, writer, record, JsonError { error })
}

fn frame<'a>(frame: &'a Frame, points: &CodePoints) -> JsonFrame<'a> {
    let target = &frame.target;
    let elements = frame.elements.iter().map(|element| JsonElement {
        name: &element.name,
        core: element.core,
        macrorole: element.macrorole,
        score: rounded(element.score),
        span: [element.span.start, element.span.end],
        head: element.head,
        start: points.at(element.start),
        end: points.at(element.end),
        text: &element.text,
    });
    JsonFrame {
        name: &frame.name,
        lu: &frame.lu,
        listed: frame.listed,
        score: rounded(frame.score),
        event: frame.event,
        status: frame.status,
        reported: frame.reported.as_ref().map(|each| reported(each, points)),
        target: JsonTarget {
            tokens: &target.tokens,
            start: points.at(target.start),
            end: points.at(target.end),
            text: &target.text,
        },
        elements: elements.collect(),
    }
}

fn reported<'a>(reported: &'a Reported, points: &CodePoints) -> JsonReported<'a> {
    let speaker = reported.speaker.as_ref().map(|speaker| JsonSpeaker {
        span: [speaker.span.start, speaker.span.end],
        start: points.at(speaker.start),
        end: points.at(speaker.end),
        text: &speaker.text,
    });
    JsonReported { cue: reported.cue, speaker }
}

fn line(out: &mut Vec<u8>, writer: &Writer, record: &Record, body: impl Serialize) -> io::Result<()> {
    let start = out.len();
    let keep = Kept { names: &writer.keep, values: record.keep };
    serde_json::to_writer(&mut *out, &Line { id: record.id, file: record.file, body, keep })?;
    // A copied value may have been written over several lines. JSON has raw line breaks only between its tokens.
    for byte in &mut out[start..] {
        *byte = if matches!(*byte, b'\n' | b'\r') { b' ' } else { *byte };
    }
    out.push(b'\n');
    Ok(())
}
