//! `jsonl`: an object per sentence, with offsets in code points.
//!
//! It is written by hand, keys and punctuation as literals, since on a GPU this is a good part of a parse's time.

use std::io;

use serde_json::value::RawValue;

use super::{CodePoints, RecordInfo, Writer, rounded};
use crate::{Element, Frame, Reported, Sentence, Speaker};

pub(super) fn sentence(out: &mut Vec<u8>, writer: &Writer, record: &RecordInfo, sentence: &Sentence) -> io::Result<()> {
    let (points, tokens) = (&CodePoints::new(&sentence.text), &sentence.tokens);
    line(out, writer, record, |json| {
        json.raw(r#""sentence":"#).number(sentence.index);
        json.raw(r#","offset":"#).number(sentence.char_offset);
        json.raw(r#","text":"#).string(&sentence.text);
        json.raw(r#","tokens":"#).list(sentence.words(), Json::string);
        if writer.syntax {
            json.raw(r#","lemmas":"#).list(tokens, |json, token| json.string(&token.lemma));
            json.raw(r#","pos":"#).list(tokens, |json, token| json.string(&token.pos));
            json.raw(r#","heads":"#)
                .list(tokens, |json, token| json.serialize(token.head.map_or(-1, |head| head as i64)));
            let offsets = tokens.iter().map(|token| [points.at(token.start), points.at(token.end)]);
            json.raw(r#","offsets":"#).list(offsets, |json, pair| json.list(pair, Json::number));
        }
        json.raw(r#","frames":"#).list(&sentence.frames, |json, each| frame(json, each, points));
    });
    Ok(())
}

pub(super) fn error(out: &mut Vec<u8>, writer: &Writer, record: &RecordInfo, error: &str) -> io::Result<()> {
    line(out, writer, record, |json| json.raw(r#""error":"#).string(error));
    Ok(())
}

/// One line: what says where it is from, then `fields`, then the kept columns.
fn line(out: &mut Vec<u8>, writer: &Writer, record: &RecordInfo, fields: impl FnOnce(&mut Json<'_>)) {
    let json = &mut Json(out);
    json.raw("{");
    if let Some(id) = record.id {
        json.raw(r#""id":"#).copy(id);
        json.raw(",");
    }
    if let Some(file) = record.file {
        json.raw(r#""file":"#).string(file);
        json.raw(",");
    }
    fields(json);
    if !record.keep.is_empty() {
        json.raw(r#","keep":{"#).items(writer.keep.iter().zip(record.keep), |json, (name, value)| {
            json.string(name);
            json.raw(":").copy(value.as_deref().unwrap_or(RawValue::NULL));
        });
        json.raw("}");
    }
    json.raw("}\n");
}

fn frame(json: &mut Json<'_>, frame: &Frame, points: &CodePoints) {
    let target = &frame.target;
    json.raw(r#"{"name":"#).string(&frame.name);
    json.raw(r#","lu":"#).string(&frame.lu);
    json.raw(r#","listed":"#).boolean(frame.listed);
    json.raw(r#","score":"#).score(frame.score);
    json.raw(r#","event":"#).boolean(frame.event);
    json.raw(r#","status":"#).string(frame.status.name());
    json.raw(r#","reported":"#).or_null(frame.reported.as_ref(), |json, each| reported(json, each, points));
    json.raw(r#","target":{"tokens":"#).list(target.tokens.iter().copied(), Json::number);
    phrase(json, points.at(target.start), points.at(target.end), &target.text);
    json.raw(r#"},"elements":"#).list(&frame.elements, |json, each| element(json, each, points));
    json.raw("}");
}

fn reported(json: &mut Json<'_>, reported: &Reported, points: &CodePoints) {
    json.raw(r#"{"cue":"#).number(reported.cue);
    json.raw(r#","speaker":"#).or_null(reported.speaker.as_ref(), |json, Speaker { span, start, end, text }| {
        json.raw(r#"{"span":"#).list([span.start, span.end], Json::number);
        phrase(json, points.at(*start), points.at(*end), text);
        json.raw("}");
    });
    json.raw("}");
}

fn element(json: &mut Json<'_>, element: &Element, points: &CodePoints) {
    json.raw(r#"{"name":"#).string(&element.name);
    json.raw(r#","core":"#).boolean(element.core);
    json.raw(r#","macrorole":"#).or_null(element.macrorole, |json, role| json.string(role.name()));
    json.raw(r#","score":"#).score(element.score);
    json.raw(r#","span":"#).list([element.span.start, element.span.end], Json::number);
    json.raw(r#","head":"#).number(element.head);
    phrase(json, points.at(element.start), points.at(element.end), &element.text);
    json.raw("}");
}

fn phrase(json: &mut Json<'_>, start: usize, end: usize, text: &str) {
    json.raw(r#","start":"#).number(start);
    json.raw(r#","end":"#).number(end);
    json.raw(r#","text":"#).string(text);
}

/// Appends JSON to a buffer.
struct Json<'a>(&'a mut Vec<u8>);

impl Json<'_> {
    /// Text that is JSON already.
    #[inline]
    fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    /// A value of the input, which may have been written over several lines. JSON has raw line breaks only between its
    /// tokens.
    fn copy(&mut self, value: &RawValue) {
        self.0.extend(value.get().bytes().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }));
    }

    fn string(&mut self, text: &str) {
        // A fold vectorises, and a search does not.
        if text.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
            return self.serialize(text);
        }
        self.raw("\"").raw(text).raw("\"");
    }

    fn number(&mut self, number: usize) {
        match number {
            ..10 => self.0.push(digit(number)),
            10..100 => self.0.extend([number / 10, number].map(digit)),
            100..1000 => self.0.extend([number / 100, number / 10, number].map(digit)),
            _ => self.serialize(number),
        }
    }

    fn boolean(&mut self, value: bool) {
        self.raw(if value { "true" } else { "false" });
    }

    fn score(&mut self, score: f32) {
        let score = rounded(score);
        if !(score > 0.0 && score < 1.0) {
            return self.serialize(score);
        }
        let steps = (score * 1e4 + 0.5) as usize;
        self.raw("0.").0.extend([steps / 1000, steps / 100, steps / 10, steps].map(digit));
        while self.0.pop_if(|digit| *digit == b'0').is_some() {}
    }

    fn or_null<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        match value {
            Some(value) => write(self, value),
            None => self.serialize(()),
        }
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, write: impl FnMut(&mut Self, T)) {
        self.raw("[").items(items, write);
        self.raw("]");
    }

    /// Items with commas between them.
    fn items<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (number, item) in items.into_iter().enumerate() {
            if number > 0 {
                self.raw(",");
            }
            write(self, item);
        }
    }

    fn serialize(&mut self, value: impl serde::Serialize) {
        serde_json::to_writer(&mut *self.0, &value).expect("a plain value can always be written to a Vec");
    }
}

/// A number's last digit.
fn digit(number: usize) -> u8 {
    b'0' + (number % 10) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(write: impl FnOnce(&mut Json<'_>)) -> Vec<u8> {
        let mut out = Vec::new();
        write(&mut Json(&mut out));
        out
    }

    #[test]
    fn the_short_cuts_write_what_serde_does() {
        for number in 0..=10_001 {
            let (score, text) = (number as f32 / 1e4, format!("a{}", char::from_u32(number as u32).unwrap()));
            assert_eq!(written(|json| json.number(number)), written(|json| json.serialize(number)));
            assert_eq!(written(|json| json.score(score)), written(|json| json.serialize(rounded(score))));
            assert_eq!(written(|json| json.string(&text)), written(|json| json.serialize(&text)));
        }
    }
}
