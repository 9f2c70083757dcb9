//! A model: read from its file once, prepared for a device, then immutable and shared.

use std::fs::File;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::backend::{self, Engine, Selected};
use crate::framenet::{FrameId, Ontology};
use crate::lexicon::Entry;
use crate::load::{BUNDLED, Contents, Extras, FrontEnd, UserFrames};
use crate::syntax::tags::Inflection;
use crate::{Device, Error, ModelOptions, Options, Parser, Precision, Result};

/// What a model runs on, and which model it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// The library's version.
    pub version: &'static str,
    /// The SHA-256 of the model file, in hexadecimal.
    pub sha256: String,
    /// The device; never `Auto`.
    #[serde(serialize_with = "as_text")]
    pub device: Device,
    /// The precision; never `Auto`.
    #[serde(serialize_with = "as_text")]
    pub precision: Precision,
    /// The instruction set, or the GPU's name.
    pub hardware: String,
    /// Why `Auto` did not take CUDA, if it tried.
    pub fallback: Option<String>,
}

fn as_text<S: Serializer>(value: &impl std::fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

/// A trained model on a device. Clones share it, and any number of [`Parser`]s on any threads may use it at once.
#[derive(Clone)]
pub struct Model(Arc<Shared>);

struct Shared {
    contents: Contents,
    backend: Selected,
    /// The bundled model is hashed only when somebody asks, which shortens a cold start.
    sha256: Box<dyn Fn() -> String + Send + Sync>,
    info: OnceLock<Info>,
}

fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

impl Model {
    /// The model that is built into the library, on the best device.
    pub fn bundled() -> Result<Self> {
        Self::bundled_with(ModelOptions::default())
    }

    /// The model that is built into the library. It is an error if the feature `bundled-model` is off.
    pub fn bundled_with(options: ModelOptions) -> Result<Self> {
        let bytes = BUNDLED.ok_or_else(|| Error::Model("this build has no bundled model; name a model file".into()))?;
        let read = |extras: Extras<'_>| Contents::read_built_in(bytes, extras);
        Self::load(read, "the bundled model", &options, Extras::default(), || sha256(bytes))
    }

    /// Opens a model file on the best device.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, ModelOptions::default())
    }

    /// Opens a model file. Once this returns, the file may be changed or removed.
    pub fn open_with(path: impl AsRef<Path>, options: ModelOptions) -> Result<Self> {
        Self::open_file(path.as_ref(), &options, Extras { bert: Some(&options), ..Extras::default() })
    }

    /// Opens a model file with `extras`, whose frames are replaced by those of `options`.
    pub(crate) fn open_file(path: &Path, options: &ModelOptions, extras: Extras<'_>) -> Result<Self> {
        let name = format!("the model {}", path.display());
        let unreadable = |error: std::io::Error| Error::Model(format!("cannot open {name}: {error}"));
        let file = File::open(path).map_err(unreadable)?;
        if !file.metadata().map_err(unreadable)?.is_file() {
            return Self::load_owned(&std::fs::read(path).map_err(unreadable)?, &name, options, extras);
        }
        // SAFETY: the map is only read, and is gone when this call returns. As with any map, the file must not be
        // rewritten in place during the call; replacing it by a rename is safe.
        let bytes = unsafe { memmap2::Mmap::map(&file) }.map_err(unreadable)?;
        Self::load_owned(&bytes, &name, options, extras)
    }

    /// Opens a model from the bytes of its file, and keeps no reference to them.
    pub fn from_bytes(bytes: &[u8], options: ModelOptions) -> Result<Self> {
        Self::load_owned(bytes, "the model", &options, Extras { bert: Some(&options), ..Extras::default() })
    }

    fn load_owned(bytes: &[u8], name: &str, options: &ModelOptions, extras: Extras<'_>) -> Result<Self> {
        let hash = sha256(bytes);
        Self::load(|extras| Contents::read(bytes, extras), name, options, extras, move || hash.clone())
    }

    fn load(
        read: impl FnOnce(Extras<'_>) -> Result<Contents>,
        name: &str,
        options: &ModelOptions,
        extras: Extras<'_>,
        sha256: impl Fn() -> String + Send + Sync + 'static,
    ) -> Result<Self> {
        let user_frames = options.frames.as_deref().map(UserFrames::read).transpose()?;
        let contents = read(Extras { frames: user_frames.as_ref(), ..extras }).map_err(|error| match error {
            Error::Model(cause) => Error::Model(format!("cannot use {name}: {cause}")),
            other => other,
        })?;
        let backend = backend::select(&contents.network, options.device, options.precision)?;
        Ok(Self(Arc::new(Shared { contents, backend, sha256: Box::new(sha256), info: OnceLock::new() })))
    }

    /// Makes a parser, which keeps the model alive.
    pub fn parser(&self, options: Options) -> Result<Parser> {
        Parser::new(self.clone(), &options)
    }

    /// The version, the model's hash, the device and the precision.
    pub fn info(&self) -> &Info {
        let Shared { backend, sha256, info, .. } = &*self.0;
        info.get_or_init(|| Info {
            version: env!("CARGO_PKG_VERSION"),
            sha256: sha256(),
            device: backend.device,
            precision: backend.precision,
            hardware: backend.engine.hardware(),
            fallback: backend.fallback.clone(),
        })
    }

    /// What the model file says about itself: its recipe, its scores and its data's licences.
    pub fn card(&self) -> &serde_json::Value {
        &self.contents().card
    }

    /// The model's frames, with the user's own.
    pub fn ontology(&self) -> &Ontology {
        &self.contents().front_end.ontology
    }

    /// The lexical units that a word or phrase may be, also when it is inflected, each with its frame.
    pub fn senses(&self, word: &str) -> Vec<(String, FrameId)> {
        let (lexicon, mut senses) = (&self.contents().front_end.lexicon, Vec::new());
        for sense in self.entries(word).iter().flat_map(|entry| entry.senses) {
            let sense = (lexicon.unit_name(sense).to_owned(), sense.frame);
            if !senses.contains(&sense) {
                senses.push(sense);
            }
        }
        senses
    }

    /// The lexicon's entries for a word or phrase, also when it is inflected.
    pub(crate) fn entries(&self, word: &str) -> Vec<Entry<'_>> {
        let FrontEnd { lexicon, words, .. } = &self.contents().front_end;
        let word = word.trim().to_lowercase();
        let lemma = |word: &str, inflection| words.lemmatizer.lemma(word, inflection).into_owned();
        let (first, rest) = word.split_once(' ').unwrap_or((&word, ""));
        let (start, last) = word.rsplit_once(' ').unwrap_or(("", &word));
        let mut lemmas = Inflection::ALL.map(|inflection| format!("{} {rest}", lemma(first, inflection))).to_vec();
        lemmas.push(format!("{start} {}", lemma(last, Inflection::Noun)));
        let mut entries: Vec<Entry<'_>> = Vec::new();
        for entry in [&word].into_iter().chain(&lemmas).flat_map(|phrase| lexicon.entries_for(phrase)) {
            if entries.iter().all(|other| other.key != entry.key) {
                entries.push(entry);
            }
        }
        entries
    }

    /// What the file held.
    #[doc(hidden)]
    pub fn contents(&self) -> &Contents {
        &self.0.contents
    }

    /// The same model on a wrapper of its back end, such as a benchmark's. It is `None` if the model has a clone.
    #[doc(hidden)]
    pub fn wrap_engine(mut self, wrap: impl FnOnce(Arc<dyn Engine>) -> Arc<dyn Engine>) -> Option<Self> {
        let engine = &mut Arc::get_mut(&mut self.0)?.backend.engine;
        *engine = wrap(engine.clone());
        Some(self)
    }

    /// The back end.
    #[doc(hidden)]
    pub fn backend(&self) -> &Selected {
        &self.0.backend
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Model").field(self.info()).finish()
    }
}
