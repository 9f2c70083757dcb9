//! The command line's JSON, for programs that take or give the same records.
//!
//! ```
//! let record = kid::json::read(r#"{"id": 7, "text": "We left."}"#);
//! let sentences = kid::Model::bundled()?.parser(kid::Options::default())?.parse_input(&record.input?)?;
//! let mut lines = Vec::new();
//! kid::json::write(&mut lines, record.id.as_deref(), &sentences, false);
//! assert!(lines.starts_with(br#"{"id":7,"sentence":0,"#));
//! # Ok::<(), kid::Error>(())
//! ```

use serde_json::value::RawValue;

use super::record;
use super::write::{self, Writer};
use crate::{Input, Result, Sentence};

/// One JSON object of the input.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Record {
    /// Its `id`, as it was written.
    pub id: Option<Box<RawValue>>,
    /// What to parse, or what is wrong with it.
    pub input: Result<Input>,
}

/// Reads an object with `text`, or with `tokens` and whatever else is given.
pub fn read(json: &str) -> Record {
    let record::Record { id, input, .. } = record::Record::from_json(json);
    Record { id, input }
}

/// Appends a line for each sentence of a record. Its offsets count code points. With `syntax`, it also has each token's
/// lemma, part of speech, head and offsets.
pub fn write(out: &mut Vec<u8>, id: Option<&RawValue>, sentences: &[Sentence], syntax: bool) {
    Writer { syntax, ..Writer::default() }.record(out, &write::RecordInfo { id, ..Default::default() }, sentences);
}

/// Appends the line that stands in the place of a bad record.
pub fn write_error(out: &mut Vec<u8>, id: Option<&RawValue>, message: &str) {
    Writer::default().error(out, &write::RecordInfo { id, ..Default::default() }, message);
}
