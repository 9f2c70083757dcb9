//! Reads the front end: the word vectors, the tagger, the lemmas, the ontology and the lexicon.

use std::sync::{Arc, LazyLock};

use super::borrow::{Part, Parts};
use super::layers::{bilstms, linear};
use super::tensors::{ANY, Tensors, fault};
use super::{Extras, LexiconFile, index};
use crate::Result;
use crate::framenet::{FrameId, Ontology};
use crate::lexicon::{LexiconTable, file};
use crate::network::catalog::Catalog;
use crate::network::vocabulary::Vocabulary;
use crate::network::{Tagger, Vectors};
use crate::syntax::lemmas::Lemmatizer;
use crate::syntax::tags::Tag;
use crate::syntax::words::WordTables;

/// An ontology that may be read only when it is first used.
type LazyOntology = LazyLock<Ontology, Box<dyn FnOnce() -> Ontology + Send>>;

/// The host's tables for syntax and targets.
pub struct FrontEnd {
    /// The frames, the user's included. A parse needs only the catalog.
    pub ontology: LazyOntology,
    /// Their names and links.
    pub catalog: Catalog,
    /// The words that evoke them.
    pub lexicon: LexiconTable,
    /// Whether that has an extended lexicon's senses.
    pub is_extended: bool,
    /// What the model knows of single words.
    pub words: Arc<WordTables>,
    /// The tagger's tags.
    pub tags: Vec<Tag>,
}

impl FrontEnd {
    /// Like [`Ontology::require`], which it needs only for the error.
    pub fn require(&self, frame: &str) -> Result<FrameId> {
        self.catalog.find(frame).map_or_else(|| self.ontology.require(frame), Ok)
    }
}

pub(super) struct Loaded {
    pub front_end: FrontEnd,
    pub vectors: Vectors,
    pub tagger: Tagger,
    /// How many frames there are without the user's.
    pub own_frames: usize,
}

/// The file's extended lexicon is read only if the frame parser `can_extend`.
pub(super) fn read(parts: &Parts<'_>, can_extend: bool, extras: Extras<'_>) -> Result<Loaded> {
    let (mut catalog, mut ontology) = frames(parts.of(Part::Ontology))?;
    let mut lexicon = lexicon(parts, can_extend, extras.words, &catalog, &ontology)?;
    let own_frames = catalog.frames().len();
    if let Some(user_frames) = extras.frames {
        (catalog, ontology) = with_catalog(user_frames.add_to(&ontology, &mut lexicon)?)?;
    }

    let lemmas = parts.of(Part::Lemmas);
    let mut lemmatizer = Lemmatizer::new(lemmas.lines("lemmas.irregular")?, lemmas.lines("lemmas.known")?);
    lexicon.teach(&mut lemmatizer);
    let (vector_rows, vectors) = vectors(parts.of(Part::Vectors))?;
    let (tags, tagger_features, tagger) = tagger(parts.of(Part::Tagger), vectors.size)?;
    let words = Arc::new(WordTables { vectors: vector_rows, tagger_features, lemmatizer });
    let is_extended = can_extend || extras.words.is_some();
    Ok(Loaded {
        front_end: FrontEnd { ontology, catalog, lexicon, is_extended, words, tags },
        vectors,
        tagger,
        own_frames,
    })
}

fn frames(file: &Tensors<'_>) -> Result<(Catalog, LazyOntology)> {
    if let Some((catalog, json)) = index::built_in_catalog(file) {
        let read = move || serde_json::from_slice(json).expect("the bundled ontology was read to make its index");
        return Ok((catalog, LazyLock::new(Box::new(read))));
    }
    let ontology = serde_json::from_str(file.text("ontology")?);
    with_catalog(ontology.map_err(|error| fault("ontology", format!("is damaged: {error}")))?)
}

fn with_catalog(ontology: Ontology) -> Result<(Catalog, LazyOntology)> {
    Ok((Catalog::new(&ontology)?, LazyLock::new(Box::new(move || ontology))))
}

fn lexicon(
    parts: &Parts<'_>,
    can_extend: bool,
    words: Option<&LexiconFile>,
    catalog: &Catalog,
    ontology: &LazyOntology,
) -> Result<LexiconTable> {
    let filter = || parts.of(Part::Targets).weighted("targets");
    if words.is_none()
        && let Some(table) = index::lexicon(parts, can_extend, catalog, filter)?
    {
        return Ok(table);
    }
    let mut table = LexiconTable::new(ontology, &parts.of(Part::Senses).weighted("senses")?, filter()?);
    let mut extend = |text| file::lines(text, ontology).try_for_each(|line| line.map(|line| table.add_line(&line)));
    if let Some(words) = words {
        extend(&words.text).map_err(|error| words.mistake(error))?;
    } else if can_extend {
        let text = parts.of(Part::Lexicon).text("lexicon")?;
        extend(text).map_err(|error| fault("lexicon", format!("is wrong in {error}")))?;
    }
    Ok(table)
}

fn vectors(file: &Tensors<'_>) -> Result<(Vocabulary, Vectors)> {
    let rows = file.rows("vectors")?;
    let (data, size) = file.int8("vectors", rows.count())?;
    let scales = file.vector("vectors.scales", rows.count())?;
    Ok((rows, Vectors { size, data, scales }))
}

fn tagger(file: &Tensors<'_>, vector_size: usize) -> Result<(Vec<Tag>, Vocabulary, Tagger)> {
    let tags: Vec<_> = file.lines("tagger.tags")?.map(Tag::new).collect();
    if tags.is_empty() {
        return Err(fault("tagger.tags", "is empty"));
    }
    let (features, rows) = file.table("tagger.features", ANY)?;
    let (layers, lstm_size) = bilstms(file, "tagger", vector_size + features.columns)?;
    let hidden = linear(file, "tagger.hidden", ANY, 2 * lstm_size)?;
    let query = linear(file, "tagger.query", ANY, hidden.weight.rows)?;
    let distance = file.vector("tagger.distance", ANY)?;
    if distance.len() % 2 == 0 {
        return Err(fault("tagger.distance", "has an even length"));
    }
    let tagger = Tagger {
        tag: linear(file, "tagger.tag", tags.len(), hidden.weight.rows)?,
        key: linear(file, "tagger.key", query.weight.rows, hidden.weight.rows)?,
        features: features.into(),
        layers,
        hidden,
        query,
        distance,
    };
    Ok((tags, rows, tagger))
}
