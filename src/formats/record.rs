//! One JSON record, as the command line, the server and the bindings all read it.

use serde_json::value::RawValue;

use super::object::{Object, bad, is_present, missing, string};
pub use super::object::{same_name, without_non_finite};
use crate::{Error, GivenTarget, Input, Result, Tokenized};

/// What a record holds. A bad one still has its `id`, if that could be read.
#[derive(Debug, Clone)]
pub struct Record {
    /// Its id as it was written, on one line; `None` if that is absent or null.
    pub id: Option<Box<RawValue>>,
    /// The value of each of [`Columns::keep`], likewise.
    pub kept: Vec<Option<Box<RawValue>>>,
    /// What to parse, or why the record is bad.
    pub input: Result<Input>,
}

/// How much to take from a record's gold `frames`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Given {
    /// The targets and their lexical units
    Targets,
    /// Their frames too
    Frames,
}

/// Which parts of a record to read. Names match in any letter case, and in JSON `a.b` is the key `b` inside `a`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Columns {
    /// The name of the text, if the user gave one. That text then wins over `tokens`.
    pub text: Option<String>,
    /// The name of the id, if the user gave one.
    pub id: Option<String>,
    /// The names of the values to copy to the output.
    pub keep: Vec<String>,
    /// How much to take from the gold `frames`.
    pub given: Option<Given>,
}

impl Columns {
    /// The name of the text.
    pub fn text_name(&self) -> &str {
        self.text.as_deref().unwrap_or("text")
    }

    /// The name of the id.
    pub fn id_name(&self) -> &str {
        self.id.as_deref().unwrap_or("id")
    }
}

impl Record {
    /// Reads a record whose keys have the usual names.
    pub fn from_json(json: &str) -> Self {
        Self::from_json_with(json, &Columns::default())
    }

    /// Reads a record whose keys are named by `columns`.
    pub fn from_json_with(json: &str, columns: &Columns) -> Self {
        let record = Object::with(json, |object| {
            let copy = |name: &str| object.column(name).filter(is_present).map(on_one_line);
            let kept = columns.keep.iter().map(|name| copy(name)).collect();
            Self { id: copy(columns.id_name()), kept, input: input(object, columns) }
        });
        record.unwrap_or_else(|error| Self::bad(error, columns))
    }

    /// A record of which nothing could be read.
    pub fn bad(error: Error, columns: &Columns) -> Self {
        Self { id: None, kept: vec![None; columns.keep.len()], input: Err(error) }
    }
}

/// The input for a row's text. A blank one is still a sentence, so that rows stay aligned.
pub fn row_text(text: String) -> Input {
    if text.trim().is_empty() { Input::Line(text) } else { Input::Text(text) }
}

fn input(record: &Object, columns: &Columns) -> Result<Input> {
    let name = columns.text_name();
    // A null text is an empty one.
    let text = record.column(name).map(|value| string(name, value).map(Option::unwrap_or_default)).transpose()?;
    if columns.text.is_some() && columns.given.is_none() {
        return text.map(row_text).ok_or_else(|| bad(format!("the record has no {name:?}{}", record.listing())));
    }
    let Some(tokens) = record.strings("tokens")? else {
        return match text {
            _ if record.get("targets").is_some() => Err(bad("\"targets\" needs \"tokens\", which they index")),
            _ if columns.given.is_some() => Err(bad("gold frames need \"tokens\", which they index")),
            Some(text) => Ok(row_text(text)),
            None => Err(bad(format!("the record has neither {name:?} nor \"tokens\"{}", record.listing()))),
        };
    };
    let targets = match columns.given {
        Some(given) if record.get("frames").is_some() => record.objects("frames", |frame| gold_target(frame, given))?,
        Some(_) if record.get("targets").is_none() => return Err(bad("the record has no gold \"frames\" to take")),
        _ => record.objects("targets", given_target)?,
    };
    let (lemmas, pos) = (record.strings("lemmas")?, record.strings("pos")?);
    // Most models ignore these two, so their faults wait for one that does not.
    let mut unreadable = Vec::new();
    let deprels = record.strings("deprels").map_err(|error| unreadable.push(("deprels", error))).unwrap_or_default();
    let tree = record.string("tree").map_err(|error| unreadable.push(("tree", error))).unwrap_or_default();
    Ok(Input::Tokens(Tokenized { tokens, lemmas, pos, heads: heads(record)?, deprels, tree, targets, unreadable }))
}

fn heads(record: &Object) -> Result<Option<Vec<Option<usize>>>> {
    const WANTED: &str = "a list of token indices, with -1 for the root";
    let head = |head: i64| match head {
        -1 => Ok(None),
        _ => usize::try_from(head).map(Some).map_err(|_| bad(format!("\"heads\" must be {WANTED}; found {head}"))),
    };
    record.list("heads", WANTED)?.map(|heads| heads.into_iter().map(head).collect()).transpose()
}

fn given_target(target: &Object) -> Result<GivenTarget> {
    Ok(GivenTarget { tokens: target.indices()?, lu: target.string("lu")?, frame: target.string("frame")? })
}

fn gold_target(frame: &Object, given: Given) -> Result<GivenTarget> {
    let target = Object::read(frame.get("target").ok_or_else(|| missing("target"))?.get())?;
    let name = match given {
        Given::Targets => None,
        Given::Frames => Some(frame.string("name")?.ok_or_else(|| missing("name"))?),
    };
    Ok(GivenTarget { tokens: target.indices()?, lu: frame.string("lu")?, frame: name })
}

/// JSON has line breaks only between its tokens, so they can go.
fn on_one_line(value: &RawValue) -> Box<RawValue> {
    let line = value.get().split(['\n', '\r']).map(str::trim).collect();
    RawValue::from_string(line).unwrap_or_else(|_| value.to_owned())
}

#[cfg(test)]
mod tests {
    use super::super::object::MAX_ENTRIES;
    use super::*;

    fn id(record: &Record) -> Option<&str> {
        record.id.as_deref().map(RawValue::get)
    }

    #[test]
    fn an_id_is_echoed_as_it_was_written() {
        for written in ["1.50", "123456789012345678901234567890", r#""a\u0062""#, "[1, 2]"] {
            assert_eq!(id(&Record::from_json(&format!(r#"{{"ID": {written}, "text": 5}}"#))), Some(written));
        }
        assert_eq!(id(&Record::from_json("{\"id\": [\n 1,\r\n 2\n]}")), Some("[1,2]"));
        assert_eq!(id(&Record::from_json(r#"{"id": null}"#)), None);
    }

    #[test]
    fn text_may_be_null_in_another_case_or_cut_inside_an_emoji() {
        for (json, input) in [
            (r#"{"text": null, "tokens": null}"#, Input::Line(String::new())),
            (r#"{"Text": "Go.", "Tokens": 2}"#, Input::Text("Go.".into())),
            (r#"{"text": "a", "TEXT": "b"}"#, Input::Text("a".into())),
            (r#"{"text": "\ud83d\ude00 \ud83d!"}"#, Input::Text("😀 \u{fffd}!".into())),
        ] {
            assert_eq!(Record::from_json(json).input, Ok(input));
        }
    }

    #[test]
    fn a_named_column_wins_over_tokens_and_may_be_nested() {
        let json = r#"{"text": "a", "tokens": ["b"], "targets": [], "Post": {"Body": "c", "x.y": {"z": "d"}, "n": "e"},
                       "post.n": "f", "turns": [{"said": "g"}, "h"], "gone": null}"#;
        let read = |name: &str| {
            let columns = Columns { text: Some(name.into()), id: Some("post.body".into()), ..Columns::default() };
            Record::from_json_with(json, &columns)
        };
        let names = ["text", "post.body", "post.x.y.z", "post.n", "turns.0.said", "turns.1"];
        for (name, text) in names.into_iter().zip(["a", "c", "d", "f", "g", "h"]) {
            assert_eq!((id(&read(name)), &read(name).input), (Some("\"c\""), &Ok(Input::Text(text.into()))), "{name}");
        }
        assert_eq!(read("gone.body").input, Ok(Input::Line(String::new())));
        assert!(["summary", "post.title", "turns.2", "text.a"].iter().all(|name| read(name).input.is_err()));
    }

    #[test]
    fn pythons_non_finite_numbers_are_null() {
        let json = r#"{"id": NaN, "a": [Infinity, -Infinity, -1], "text": "\\\" NaN -Infinity"}"#;
        let record = Record::from_json_with(json, &Columns { keep: vec!["a".into()], ..Columns::default() });
        assert_eq!((id(&record), record.kept[0].as_ref().unwrap().get()), (None, "[null, null, -1]"));
        assert_eq!(record.input, Ok(Input::Text("\\\" NaN -Infinity".into())));
    }

    #[test]
    fn gold_frames_are_taken_only_as_far_as_asked() {
        let json = r#"{"text": "x", "tokens": ["Go"], "heads": [-1],
                       "frames": [{"name": "Motion", "lu": "go.v", "target": {"tokens": [0]}}]}"#;
        let target = GivenTarget { lu: Some("go.v".into()), ..GivenTarget::new([0]) };
        for (given, targets) in [
            (None, None),
            (Some(Given::Targets), Some(vec![target.clone()])),
            (Some(Given::Frames), Some(vec![GivenTarget { frame: Some("Motion".into()), ..target }])),
        ] {
            let wanted = Tokenized { heads: Some(vec![None]), targets, ..Tokenized::new(["Go"]) };
            let record = Record::from_json_with(json, &Columns { given, ..Columns::default() });
            assert_eq!(record.input, Ok(Input::Tokens(wanted)));
        }
    }

    #[test]
    fn a_bad_record_names_its_fault() {
        for (json, fault) in [
            (r#"{"text": "#, "not valid JSON"),
            (r#"{"text": None}"#, "expected value at: None}"),
            (&format!("{{{}\"text\": \"\"}}", "\"a\": 1,".repeat(MAX_ENTRIES)), "limit of 65536 keys"),
            (&format!("{{\"tokens\": [], \"targets\": {:?}}}", [0_u8; MAX_ENTRIES + 1]), "limit of 65536 entries"),
            (r#"["a"]"#, "expected a JSON object"),
            (r#"{"body": "a"}"#, "its keys are \"body\""),
            (r#"{"text": [65]}"#, "\"text\" must be a string"),
            (r#"{"tokens": "a b"}"#, "\"tokens\" must be a list of strings"),
            (r#"{"tokens": ["a"], "heads": [-2]}"#, "found -2"),
            (r#"{"text": "a", "targets": []}"#, "needs \"tokens\""),
            (r#"{"tokens": ["a"], "targets": [{"tokens": [-1]}]}"#, "targets[0]: \"tokens\" must be"),
            (r#"{"tokens": ["a"], "targets": [[0]]}"#, "targets[0]: expected a JSON object"),
        ] {
            let message = Record::from_json(json).input.unwrap_err().to_string();
            assert!(message.contains(fault), "{json}: {message}");
        }
    }
}
