//! One JSON record, as the command line, the server and the bindings all read it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::{Error, GivenTarget, Input, MAX_SENTENCE_TOKENS, Result, Tokenized};

/// The most keys or targets in a record. Each takes many times its size in memory.
const MAX_ENTRIES: usize = 1 << 16;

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

/// Which parts of a record to read. Names match in any letter case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Columns {
    /// The name of the text.
    pub text: String,
    /// The name of the id.
    pub id: String,
    /// The names of the values to copy to the output.
    pub keep: Vec<String>,
    /// How much to take from the gold `frames`.
    pub given: Option<Given>,
}

impl Default for Columns {
    fn default() -> Self {
        Self { text: "text".into(), id: "id".into(), keep: Vec::new(), given: None }
    }
}

impl Record {
    /// Reads a record whose keys have the usual names.
    pub fn from_json(json: &str) -> Self {
        Self::from_json_with(json, &Columns::default())
    }

    /// Reads a record whose keys are named by `columns`.
    pub fn from_json_with(json: &str, columns: &Columns) -> Self {
        match Object::read(json) {
            Ok(object) => Self {
                id: object.get(object.key(&columns.id)).map(on_one_line),
                kept: columns.keep.iter().map(|name| object.get(object.key(name)).map(on_one_line)).collect(),
                input: input(&object, columns),
            },
            Err(error) => Self::bad(error, columns),
        }
    }

    /// A record of which nothing could be read.
    pub fn bad(error: Error, columns: &Columns) -> Self {
        Self { id: None, kept: vec![None; columns.keep.len()], input: Err(error) }
    }
}

/// The keys of a JSON object, in order; `None` for anything else.
pub fn keys(json: &str) -> Option<Vec<String>> {
    Some(Object::read(json).ok()?.0.into_iter().map(|(key, _)| key.0.into_owned()).collect())
}

/// The input for a row's text. A blank one is still a sentence, so that rows stay aligned.
pub fn row_text(text: String) -> Input {
    if text.trim().is_empty() { Input::Line(text) } else { Input::Text(text) }
}

/// Whether two column names are the same, but for letter case and white space around them.
pub fn same_name(a: &str, b: &str) -> bool {
    a.trim().chars().flat_map(char::to_lowercase).eq(b.trim().chars().flat_map(char::to_lowercase))
}

fn input(record: &Object, columns: &Columns) -> Result<Input> {
    let text_key = record.key(&columns.text);
    let text = record.string(text_key)?;
    let Some(tokens) = record.strings("tokens")? else {
        return match text {
            _ if record.get("targets").is_some() => Err(bad("\"targets\" needs \"tokens\", which they index")),
            _ if columns.given.is_some() => Err(bad("gold frames need \"tokens\", which they index")),
            Some(text) => Ok(row_text(text)),
            None if record.entry(text_key).is_some() => Ok(row_text(String::new())),
            None => Err(bad(format!("the record has neither {:?} nor \"tokens\"{}", columns.text, record.listing()))),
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

fn bad(message: impl Into<String>) -> Error {
    Error::Input(message.into())
}

fn missing(name: &str) -> Error {
    bad(format!("{name:?} is missing"))
}

/// The caller knows the record's line, and the JSON parser counts from the record's start, so this shows the place.
fn not_json(json: &str, error: &serde_json::Error) -> Error {
    let fault = fault(error);
    let line = json.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    match line.get(error.column().saturating_sub(1)..).filter(|rest| !rest.is_empty()) {
        _ if error.is_eof() => bad("not valid JSON: the record is cut short"),
        Some(rest) => bad(format!("not valid JSON: {fault} at: {}", excerpt(rest))),
        None => bad(format!("not valid JSON: {fault}")),
    }
}

fn fault(error: &serde_json::Error) -> String {
    error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
}

/// The start of a value, for a message.
fn excerpt(json: &str) -> String {
    const LONGEST: usize = 40;
    let mut words = json.split_whitespace().flat_map(|word| word.chars().chain([' '])).filter(|c| !c.is_control());
    let start: String = words.by_ref().take(LONGEST).collect();
    format!("{}{}", start.trim_end(), if words.next().is_some() { "..." } else { "" })
}

/// JSON has line breaks only between its tokens, so they can go.
fn on_one_line(value: &RawValue) -> Box<RawValue> {
    let line = value.get().split(['\n', '\r']).map(str::trim).collect();
    RawValue::from_string(line).unwrap_or_else(|_| value.to_owned())
}

/// A JSON object whose values are read only when they are asked for.
struct Object<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Object<'a> {
    fn read(json: &'a str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| match serde_json::from_str::<&RawValue>(json) {
            Ok(value) if value.get().starts_with('{') => bad(fault(&error)),
            Ok(_) => bad(format!("expected a JSON object; found {}", excerpt(json))),
            Err(error) => not_json(json, &error),
        })
    }

    /// How this object spells a column's name. The exact name wins over one in another case.
    fn key<'b>(&'b self, column: &'b str) -> &'b str {
        let mut keys = self.0.iter().map(|(key, _)| &*key.0);
        if self.entry(column).is_some() { column } else { keys.find(|key| same_name(key, column)).unwrap_or(column) }
    }

    /// Of two entries with one name, the later stands.
    fn entry(&self, name: &str) -> Option<&'a RawValue> {
        self.0.iter().rfind(|(key, _)| key.0 == name).map(|&(_, value)| value)
    }

    fn get(&self, name: &str) -> Option<&'a RawValue> {
        self.entry(name).filter(|value| value.get() != "null")
    }

    fn listing(&self) -> String {
        let keys: Vec<_> = self.0.iter().take(20).map(|(key, _)| format!("{:?}", excerpt(&key.0))).collect();
        if keys.is_empty() { String::new() } else { format!("; its keys are {}", keys.join(", ")) }
    }

    fn value<T: Deserialize<'a>>(&self, name: &str, wanted: &str) -> Result<Option<T>> {
        let read = |value: &'a RawValue| {
            serde_json::from_str(value.get())
                .map_err(|_| bad(format!("{name:?} must be {wanted}; found {}", excerpt(value.get()))))
        };
        self.get(name).map(read).transpose()
    }

    fn string(&self, name: &str) -> Result<Option<String>> {
        Ok(self.value::<Text>(name, "a string")?.map(|text| text.0.into_owned()))
    }

    /// Counts a list's entries without holding them.
    fn length(&self, name: &str, wanted: &str) -> Result<usize> {
        Ok(self.value::<Vec<de::IgnoredAny>>(name, wanted)?.map_or(0, |entries| entries.len()))
    }

    /// A list with an entry for each token.
    fn list<T: Deserialize<'a>>(&self, name: &str, wanted: &str) -> Result<Option<Vec<T>>> {
        let length = self.length(name, wanted)?;
        if length > MAX_SENTENCE_TOKENS {
            return Err(bad(format!(
                "{name:?} has {length} entries, over the limit of {MAX_SENTENCE_TOKENS} tokens in a sentence; \
                 give it as \"text\", which is split"
            )));
        }
        self.value(name, wanted)
    }

    fn strings(&self, name: &str) -> Result<Option<Vec<String>>> {
        let texts = self.list::<Text>(name, "a list of strings")?;
        Ok(texts.map(|texts| texts.into_iter().map(|text| text.0.into_owned()).collect()))
    }

    fn indices(&self) -> Result<Vec<usize>> {
        self.list("tokens", "a list of token indices, from 0")?.ok_or_else(|| missing("tokens"))
    }

    fn objects<T>(&self, name: &str, read: impl Fn(&Object) -> Result<T>) -> Result<Option<Vec<T>>> {
        const WANTED: &str = "a list of objects";
        let each = |(at, value): (usize, &RawValue)| {
            let entry = Object::read(value.get()).and_then(|object| read(&object));
            entry.map_err(|error| bad(format!("{name}[{at}]: {error}")))
        };
        if self.length(name, WANTED)? > MAX_ENTRIES {
            return Err(bad(format!("{name:?} is over the limit of {MAX_ENTRIES} entries")));
        }
        let values = self.value::<Vec<&RawValue>>(name, WANTED)?;
        values.map(|values| values.into_iter().enumerate().map(each).collect()).transpose()
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> de::Visitor<'de> for Entries {
            type Value = Object<'de>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let entries = std::iter::from_fn(|| map.next_entry().transpose()).take(MAX_ENTRIES + 1);
                let entries: Vec<_> = entries.collect::<Result<_, _>>()?;
                if entries.len() > MAX_ENTRIES {
                    return Err(de::Error::custom(format!("an object is over the limit of {MAX_ENTRIES} keys")));
                }
                Ok(Object(entries))
            }
        }
        deserializer.deserialize_map(Entries)
    }
}

/// A JSON string. Half a surrogate pair, as in a message cut in the middle of an emoji, becomes one U+FFFD, so that
/// the record is kept and its offsets stay right.
struct Text<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Text<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Wtf8;
        impl<'de> de::Visitor<'de> for Wtf8 {
            type Value = Text<'de>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a string")
            }

            fn visit_borrowed_bytes<E: de::Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Text(String::from_utf8_lossy(bytes)))
            }

            fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                const SURROGATE_LEAD: u8 = 0xed;
                let mut text = String::with_capacity(bytes.len());
                for chunk in bytes.utf8_chunks() {
                    text.push_str(chunk.valid());
                    text.extend((chunk.invalid() == [SURROGATE_LEAD]).then_some(char::REPLACEMENT_CHARACTER));
                }
                Ok(Text(text.into()))
            }
        }
        deserializer.deserialize_bytes(Wtf8)
    }
}

#[cfg(test)]
mod tests {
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
            (r#"{"text": NaN}"#, "expected value at: NaN}"),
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
