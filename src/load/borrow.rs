//! Lets a small model file use the bundled model's word vectors and front end, in place of its own copies.

use sha2::{Digest, Sha256};

use super::tensors::Tensors;
use crate::{Error, Result};

/// The model that is built into the library.
#[cfg(feature = "bundled-model")]
pub static BUNDLED: Option<&[u8]> = Some(include_bytes!("../../weights/kid.safetensors"));
#[cfg(not(feature = "bundled-model"))]
pub static BUNDLED: Option<&[u8]> = None;

/// The parts that come with the front end. A file has the whole of a part or none of it.
const FRONT_END: [&str; 5] = ["tagger", "lemmas", "targets", "senses", "ontology"];

/// The parts of the bundled model that one file uses.
pub struct Loan {
    lender: Tensors<'static>,
    parts: Vec<&'static str>,
}

impl Loan {
    /// What `file` asks for, if anything. It is an error if the bundled model is not what the file was trained with.
    pub fn ask(file: &Tensors<'_>) -> Result<Option<Self>> {
        let tags = file.setting("borrowed_front_end");
        let Some(vectors) = file.setting("borrowed_vectors") else {
            let problem = "it has borrowed_front_end without borrowed_vectors, which the bundled tagger reads";
            return tags.map_or(Ok(None), |_| Err(Error::Model(problem.into())));
        };
        let problem =
            "it borrows from the bundled model, and this build has none; build with the feature bundled-model";
        let lender = Tensors::new(BUNDLED.ok_or_else(|| Error::Model(problem.into()))?)?;

        expect_same("word vectors", "SHA-256", vectors, &vectors_sha256(&lender)?)?;
        let mut parts = vec!["vectors"];
        if let Some(tags) = tags {
            expect_same("front end", "tags", tags, &tag_set(&lender)?)?;
            let own = file.names();
            parts.extend(FRONT_END.into_iter().filter(|&wanted| !own.iter().any(|name| part(name) == wanted)));
        }
        Ok(Some(Self { lender, parts }))
    }

    /// The bundled model, if the tensor or setting `name` comes from it.
    pub fn lender_of(&self, name: &str) -> Option<&Tensors<'static>> {
        self.parts.contains(&part(name)).then_some(&self.lender)
    }
}

/// The part that a tensor or a setting belongs to.
fn part(name: &str) -> &str {
    if name == "tagger_layers" { "tagger" } else { name.split_once('.').map_or(name, |(part, _)| part) }
}

fn vectors_sha256(file: &Tensors<'_>) -> Result<String> {
    let mut hash = Sha256::new();
    for name in ["vectors", "vectors.scales", "vectors.names"] {
        hash.update(file.bytes(name)?);
    }
    Ok(format!("{:x}", hash.finalize()))
}

fn tag_set(file: &Tensors<'_>) -> Result<String> {
    let mut tags: Vec<_> = file.lines("tagger.tags")?.collect();
    tags.sort_unstable();
    Ok(tags.join(" "))
}

fn expect_same(part: &str, mark: &str, wanted: &str, bundled: &str) -> Result<()> {
    if wanted == bundled {
        return Ok(());
    }
    Err(Error::Model(format!(
        "it borrows the {part} of another bundled model: it wants the {mark} {wanted:?}, and this build has \
         {bundled:?}; use the build that it was trained for, or export it with its own {part}"
    )))
}
