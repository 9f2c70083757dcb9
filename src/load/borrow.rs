//! Lets a small model file use the bundled model's word vectors and front end, in place of its own copies.

use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use super::header::Header;
use super::tensors::Tensors;
use crate::{Error, Result};

/// The model that is built into the library.
#[cfg(feature = "bundled-model")]
pub static BUNDLED: Option<&[u8]> = Some(include_bytes!("../../weights/kid.safetensors"));
#[cfg(not(feature = "bundled-model"))]
pub static BUNDLED: Option<&[u8]> = None;

/// A part of the front end. A file has the whole of a part or none of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Vectors,
    Tagger,
    Lemmas,
    Targets,
    Senses,
    Ontology,
    Lexicon,
}

impl Part {
    /// Those that are borrowed with the front end, each with the first word of its tensors' names.
    const OF_FRONT_END: [(Self, &str); 6] = [
        (Self::Tagger, "tagger"),
        (Self::Lemmas, "lemmas"),
        (Self::Targets, "targets"),
        (Self::Senses, "senses"),
        (Self::Ontology, "ontology"),
        (Self::Lexicon, "lexicon"),
    ];
}

/// Where each part of one model is: in its own file, or in the bundled one.
pub struct Parts<'a> {
    own: &'a Tensors<'a>,
    loan: Option<(Tensors<'a>, Vec<Part>)>,
}

impl<'a> Parts<'a> {
    /// It is an error if `own` borrows from a bundled model that is not the one that it was trained with.
    pub fn new(own: &'a Tensors<'a>) -> Result<Self> {
        let tags = own.setting("borrowed_front_end");
        let Some(vectors) = own.setting("borrowed_vectors") else {
            let problem = "it has borrowed_front_end without borrowed_vectors, which the bundled tagger reads";
            return tags.map_or(Ok(Self { own, loan: None }), |_| Err(Error::Model(problem.into())));
        };
        let lender = Tensors::built_in(BUNDLED.map_or_else(lender_on_disk, Ok)?)?;

        expect_same("word vectors", "SHA-256", vectors, &vectors_sha256(&lender)?)?;
        let mut borrowed = vec![Part::Vectors];
        if let Some(tags) = tags {
            expect_same("front end", "tags", tags, &tag_set(&lender)?)?;
            let names = own.names();
            let lacks = |word: &str| names.iter().all(|name| name.split('.').next() != Some(word));
            borrowed.extend(Part::OF_FRONT_END.into_iter().filter(|(_, word)| lacks(word)).map(|(part, _)| part));
        }
        Ok(Self { own, loan: Some((lender, borrowed)) })
    }

    /// The model's own file.
    pub fn own(&self) -> &Tensors<'a> {
        self.own
    }

    /// The file that a part is read from.
    pub fn of(&self, part: Part) -> &Tensors<'a> {
        match &self.loan {
            Some((lender, borrowed)) if borrowed.contains(&part) => lender,
            _ => self.own,
        }
    }
}

/// For a build without the bundled model: its file, which `KID_LENDER` names. It is read and checked once, and kept.
fn lender_on_disk() -> Result<&'static [u8]> {
    static BYTES: OnceLock<Vec<u8>> = OnceLock::new();
    if let Some(bytes) = BYTES.get() {
        return Ok(bytes);
    }
    let problem = "it borrows from the bundled model, and this build has none; build with the feature bundled-model, \
                   or set KID_LENDER to that model's file";
    let path = std::env::var_os("KID_LENDER").filter(|path| !path.is_empty()).ok_or(Error::Model(problem.into()))?;
    let unusable = |cause: String| Error::Model(format!("KID_LENDER names {}: {cause}", path.display()));
    let bytes = std::fs::read(&path).map_err(|cause| unusable(cause.to_string()))?;
    let checked = Tensors::new(&bytes).and_then(|file| Header::read(&file)?.check_sum(&file));
    checked.map_err(|cause| unusable(cause.to_string()))?;
    Ok(BYTES.get_or_init(|| bytes))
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
