//! A JSON object whose values are read only when they are asked for, with messages that name the key at fault.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::{Error, MAX_SENTENCE_TOKENS, Result};

/// The most keys or targets in a record. Each takes many times its size in memory.
pub(super) const MAX_ENTRIES: usize = 1 << 16;

/// Whether two column names are the same, but for letter case and white space around them.
pub fn same_name(a: &str, b: &str) -> bool {
    a.trim().chars().flat_map(char::to_lowercase).eq(b.trim().chars().flat_map(char::to_lowercase))
}

/// `json` with `null` for each `NaN`, `Infinity` and `-Infinity`, which Python writes although JSON has none.
pub fn without_non_finite(json: &str) -> Cow<'_, str> {
    let (mut mended, mut copied) = (String::new(), 0);
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in json.bytes().enumerate() {
        match byte {
            _ if std::mem::take(&mut escaped) => {}
            b'"' => in_string = !in_string,
            _ if in_string => escaped = byte == b'\\',
            b'N' | b'I' | b'-' if at >= copied => {
                if let Some(word) = ["NaN", "Infinity", "-Infinity"].iter().find(|word| json[at..].starts_with(**word))
                {
                    mended.extend([&json[copied..at], "null"]);
                    copied = at + word.len();
                }
            }
            _ => {}
        }
    }
    if copied == 0 { json.into() } else { (mended + &json[copied..]).into() }
}

pub(super) fn bad(message: impl Into<String>) -> Error {
    Error::Input(message.into())
}

pub(super) fn missing(name: &str) -> Error {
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

pub(super) fn is_present(value: &&RawValue) -> bool {
    value.get() != "null"
}

/// The value of the key `name` as a `T`, which messages call `wanted`; `None` if it is null.
fn typed<'a, T: Deserialize<'a>>(name: &str, value: &'a RawValue, wanted: &str) -> Result<Option<T>> {
    serde_json::from_str(value.get())
        .map_err(|_| bad(format!("{name:?} must be {wanted}; found {}", excerpt(value.get()))))
}

pub(super) fn string(name: &str, value: &RawValue) -> Result<Option<String>> {
    Ok(typed::<Text>(name, value, "a string")?.map(|text| text.0.into_owned()))
}

/// What `path` names inside `value`: a key of an object, or an index into an array. Inside null, all is null.
fn inside<'a>(value: &'a RawValue, path: &str) -> Option<&'a RawValue> {
    match value.get().as_bytes().first()? {
        b'n' => Some(value),
        b'{' => Object::read(value.get()).ok()?.column(path),
        b'[' => {
            let (index, rest) = path.split_once('.').map_or((path, None), |(index, rest)| (index, Some(rest)));
            let index: usize = index.parse().ok()?;
            let item = *serde_json::from_str::<Vec<&RawValue>>(value.get()).ok()?.get(index)?;
            rest.map_or(Some(item), |rest| inside(item, rest))
        }
        _ => None,
    }
}

pub(super) struct Object<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Object<'a> {
    /// Gives `take` the object of a whole record, in which Python's non-finite numbers are null.
    pub fn with<T>(json: &str, take: impl FnOnce(&Object) -> T) -> Result<T> {
        match Object::read(json) {
            Ok(object) => Ok(take(&object)),
            Err(_) => Object::read(&without_non_finite(json)).map(|object| take(&object)),
        }
    }

    pub fn read(json: &'a str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| match serde_json::from_str::<&RawValue>(json) {
            Ok(value) if value.get().starts_with('{') => bad(fault(&error)),
            Ok(_) => bad(format!("expected a JSON object; found {}", excerpt(json))),
            Err(error) => not_json(json, &error),
        })
    }

    /// The value that the user calls `name`. The exact key wins over one in another case, and both over a nested one.
    pub fn column(&self, name: &str) -> Option<&'a RawValue> {
        let in_any_case = |name: &str| {
            self.entry(name).or_else(|| self.entry(&self.0.iter().find(|(key, _)| same_name(&key.0, name))?.0.0))
        };
        let nested = |(at, _)| inside(in_any_case(&name[..at])?, &name[at + 1..]);
        in_any_case(name).or_else(|| name.rmatch_indices('.').find_map(nested))
    }

    /// Its keys and, for an object, the keys one level inside, as [`Self::column`] takes them.
    #[cfg(feature = "cli")]
    pub fn column_names(&self) -> Vec<String> {
        let names = |(key, value): &(Text, &RawValue)| match serde_json::from_str::<Object>(value.get()) {
            Ok(inner) if !inner.0.is_empty() => {
                inner.0.iter().map(|(name, _)| format!("{}.{}", key.0, name.0)).collect()
            }
            _ => vec![key.0.to_string()],
        };
        self.0.iter().flat_map(names).collect()
    }

    /// Of two entries with one name, the later stands.
    fn entry(&self, name: &str) -> Option<&'a RawValue> {
        self.0.iter().rfind(|(key, _)| key.0 == name).map(|&(_, value)| value)
    }

    pub fn get(&self, name: &str) -> Option<&'a RawValue> {
        self.entry(name).filter(is_present)
    }

    pub fn listing(&self) -> String {
        let keys: Vec<_> = self.0.iter().take(20).map(|(key, _)| format!("{:?}", excerpt(&key.0))).collect();
        if keys.is_empty() { String::new() } else { format!("; its keys are {}", keys.join(", ")) }
    }

    fn value<T: Deserialize<'a>>(&self, name: &str, wanted: &str) -> Result<Option<T>> {
        self.entry(name).map_or(Ok(None), |value| typed(name, value, wanted))
    }

    pub fn string(&self, name: &str) -> Result<Option<String>> {
        self.entry(name).map_or(Ok(None), |value| string(name, value))
    }

    /// Counts a list's entries without holding them.
    fn length(&self, name: &str, wanted: &str) -> Result<usize> {
        Ok(self.value::<Vec<de::IgnoredAny>>(name, wanted)?.map_or(0, |entries| entries.len()))
    }

    /// A list with an entry for each token.
    pub fn list<T: Deserialize<'a>>(&self, name: &str, wanted: &str) -> Result<Option<Vec<T>>> {
        let length = self.length(name, wanted)?;
        if length > MAX_SENTENCE_TOKENS {
            return Err(bad(format!(
                "{name:?} has {length} entries, over the limit of {MAX_SENTENCE_TOKENS} tokens in a sentence; \
                 give it as \"text\", which is split"
            )));
        }
        self.value(name, wanted)
    }

    pub fn strings(&self, name: &str) -> Result<Option<Vec<String>>> {
        let texts = self.list::<Text>(name, "a list of strings")?;
        Ok(texts.map(|texts| texts.into_iter().map(|text| text.0.into_owned()).collect()))
    }

    pub fn indices(&self) -> Result<Vec<usize>> {
        self.list("tokens", "a list of token indices, from 0")?.ok_or_else(|| missing("tokens"))
    }

    pub fn objects<T>(&self, name: &str, read: impl Fn(&Object) -> Result<T>) -> Result<Option<Vec<T>>> {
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
