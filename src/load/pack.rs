//! Rewrites a model file in the newest version of the format.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::borrow::Parts;
use super::header::{FORMAT_VERSION, checksum};
use super::tensors::{Tensor, Tensors};
use super::{Contents, Extras, LexiconFile, index};
use crate::Result;
use crate::lexicon::file;

/// A model file, rewritten.
pub struct Packed {
    /// The new file.
    pub bytes: Vec<u8>,
    /// Whether it can use an extended lexicon.
    pub is_extended: bool,
}

/// Checks a model, and rewrites it with its checksum and its index. `words` replaces its extended lexicon.
pub fn pack(model: &[u8], words: Option<&LexiconFile>) -> Result<Packed> {
    Contents::read(model, Extras { words, ..Extras::default() })?;
    let old = Tensors::new(model)?;
    let mut tensors = old.all();
    if let Some(words) = words {
        let text: String = file::content(&words.text).flat_map(|(_, line)| [line, "\n"]).collect();
        tensors.insert("lexicon".into(), Tensor::of_bytes(text.into_bytes()));
    }
    tensors.retain(|name, _| !name.starts_with(index::PREFIX));

    let unindexed = write(old.settings(), &tensors);
    let (file, front_end) = (Tensors::new(&unindexed)?, Contents::read(&unindexed, Extras::default())?.front_end);
    let index = index::write(&Parts::new(&file)?, &front_end);
    tensors.extend(index.into_iter().map(|(name, bytes)| (name.into(), Tensor::of_bytes(bytes))));
    Ok(Packed { bytes: write(old.settings(), &tensors), is_extended: front_end.is_extended })
}

/// A safetensors file. That format's own library writes the metadata in a random order, and so a new hash each time.
fn write(mut settings: BTreeMap<String, String>, tensors: &BTreeMap<String, Tensor<'_>>) -> Vec<u8> {
    settings.insert("format_version".into(), FORMAT_VERSION.to_string());
    settings.insert("checksum".into(), checksum(tensors.iter().map(|(name, tensor)| (name.as_str(), &*tensor.bytes))));

    // With the widest types first, every tensor is aligned.
    let mut in_order: Vec<_> = tensors.iter().collect();
    in_order.sort_by_key(|(_, tensor)| std::cmp::Reverse(tensor.dtype.bitsize()));
    let (mut header, mut end) = (json!({"__metadata__": settings}), 0);
    for &(name, Tensor { dtype, shape, bytes }) in &in_order {
        header[name] = json!({"dtype": dtype, "shape": shape, "data_offsets": [end, end + bytes.len()]});
        end += bytes.len();
    }
    let mut header = Value::to_string(&header).into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');

    let mut bytes = [&(header.len() as u64).to_le_bytes()[..], &header].concat();
    in_order.iter().for_each(|(_, tensor)| bytes.extend_from_slice(&tensor.bytes));
    bytes
}
