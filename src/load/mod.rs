//! Reads and checks a model file, which `docs/model-file.md` describes.

mod bert;
mod borrow;
mod front_end;
mod header;
pub mod hub;
mod index;
mod kid;
mod layers;
mod lexicon_file;
pub mod pack;
mod segrnn;
mod tensors;
mod user_frames;

use std::sync::Arc;

pub(crate) use borrow::BUNDLED;
use borrow::{Part, Parts};
pub use front_end::FrontEnd;
use header::{Header, Kind};
pub use lexicon_file::LexiconFile;
use tensors::{Tensors, fault};
pub use user_frames::UserFrames;

use crate::events::UserRoles;
use crate::framenet::FrameId;
use crate::lexicon::Extension;
use crate::network::calibration::Calibration;
use crate::network::catalog::Catalog;
use crate::network::vocabulary::{NameId, Vocabulary};
use crate::network::{Architecture, Network};
use crate::syntax::given::Needs;
use crate::text::WordPiece;
use crate::{ModelOptions, Result};

/// The name of the row of the frame that stands for "no frame fits".
const NO_FRAME_ROW: &str = "no frame";

/// All that a model file holds, checked.
pub struct Contents {
    /// What the file says about itself: recipe, scores and licences.
    pub card: serde_json::Value,
    /// The host's tables for syntax and targets.
    pub front_end: FrontEnd,
    /// The host's tables for frames, unless the file is only a front end.
    pub parser: Option<FrameParser>,
    /// The macroroles of the user's frames.
    pub user_roles: UserRoles,
    /// The parameters, which the back end takes.
    pub network: Arc<Network>,
}

/// What the host needs to feed a frame parser and to read its decisions.
pub struct FrameParser {
    /// The rows of its tables.
    pub tables: Tables,
    /// Turns its probabilities into scores.
    pub calibration: Calibration,
    /// Its part of the extended lexicon, if the model has one.
    pub extension: Option<Extension>,
}

/// The rows of a frame parser's tables.
pub enum Tables {
    /// KID's.
    Kid {
        /// Of [`Kid::features`](crate::network::Kid::features).
        features: Vocabulary,
        /// BERT's vocabulary, if it has a BERT.
        wordpiece: Option<WordPiece>,
    },
    /// The SegRNN's.
    SegRnn {
        /// Of [`SegRnn::features`](crate::network::segrnn::SegRnn::features).
        features: Vocabulary,
        /// Of [`SegRnn::units`](crate::network::segrnn::SegRnn::units).
        units: Vocabulary,
        /// Of its pipelined features, if it reads syntax.
        pipelined: Option<PipelinedTables>,
    },
}

/// The rows of the tables of [`Pipelined`](crate::network::segrnn::Pipelined).
pub struct PipelinedTables {
    /// What each record must bring.
    pub needs: Needs,
    /// The most tokens in a span.
    pub longest_span: usize,
    /// Of its `features`.
    pub features: Vocabulary,
    /// Of its `steps`.
    pub steps: Vocabulary,
}

/// What a model is read with, besides its file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extras<'a> {
    /// The user's frames.
    pub frames: Option<&'a UserFrames>,
    /// An extended lexicon, in place of the file's.
    pub words: Option<&'a LexiconFile>,
    /// Where BERT is. Without this, a model that needs it is checked, and opened as its front end alone.
    pub bert: Option<&'a ModelOptions>,
}

impl Contents {
    /// Reads a whole file, and keeps nothing of it.
    pub fn read(bytes: &[u8], extras: Extras<'_>) -> Result<Self> {
        let file = Tensors::new(bytes)?;
        let header = Header::read(&file)?;
        header.check_sum(&file)?;
        Self::from_tensors(&file, header, extras)
    }

    /// Reads a file in the program itself. Its large tables stay where they are, and its checksum is left to a test.
    pub fn read_built_in(bytes: &'static [u8], extras: Extras<'_>) -> Result<Self> {
        let file = Tensors::built_in(bytes)?;
        Self::from_tensors(&file, Header::read(&file)?, extras)
    }

    fn from_tensors(file: &Tensors<'_>, header: Header, extras: Extras<'_>) -> Result<Self> {
        let parts = Parts::new(file)?;
        let prior = lexicon_prior(&parts, &header)?;
        let front_end::Loaded { front_end, vectors, tagger, own_frames } =
            front_end::read(&parts, prior.is_some(), extras)?;

        let catalog = &front_end.catalog;
        let extension = prior.map(|weights| Extension { no_frame: FrameId(catalog.frames().len() as u32), weights });
        let frames = Frames { catalog, own: own_frames, has_no_frame: extension.is_some() };
        let parser = match header.kind {
            Kind::FrontEnd => None,
            Kind::Kid => Some(kid::read(file, vectors.size, frames)?),
            Kind::KidBert => kid::read_with_bert(file, vectors.size, frames, extras.bert)?,
            Kind::SegRnn => {
                extras.frames.map_or(Ok(()), UserFrames::refuse_new_frames)?;
                Some(segrnn::read(file, vectors.size, frames)?)
            }
        };
        let (architecture, parser) = match parser {
            None => (Architecture::FrontEnd, None),
            Some((architecture, tables)) => {
                (architecture, Some(FrameParser { tables, calibration: calibration(file, &header)?, extension }))
            }
        };
        let network = Arc::new(Network { vectors: Arc::new(vectors), tagger, architecture });
        let user_roles = user_frames::roles(file, extras.frames)?;
        Ok(Self { card: header.card, front_end, parser, user_roles, network })
    }

    /// BERT's vocabulary, if the model has a BERT.
    pub fn wordpiece(&self) -> Option<&WordPiece> {
        if let Tables::Kid { wordpiece, .. } = &self.parser.as_ref()?.tables { wordpiece.as_ref() } else { None }
    }

    /// What each record must bring.
    pub fn needs(&self) -> Needs {
        match self.parser.as_ref().map(|parser| &parser.tables) {
            Some(Tables::SegRnn { pipelined: Some(tables), .. }) => tables.needs,
            _ => Needs::default(),
        }
    }
}

/// The frames that a frame parser chooses among.
#[derive(Clone, Copy)]
struct Frames<'a> {
    catalog: &'a Catalog,
    /// How many of them the model was trained with. The rest are the user's.
    own: usize,
    /// Whether "no frame" follows them.
    has_no_frame: bool,
}

/// The weights of the extended lexicon's prior, if the model has all that it needs for that lexicon.
fn lexicon_prior(parts: &Parts<'_>, header: &Header) -> Result<Option<[f32; 3]>> {
    let (file, name) = (parts.own(), format!("{}.lexicon_prior", header.kind.prefix()));
    if header.version < 2 || !file.has(&name) || !parts.of(Part::Lexicon).has("lexicon") {
        return Ok(None);
    }
    let frame_rows = file.rows(if header.kind == Kind::SegRnn { "segrnn.frames" } else { "kid.nodes" })?;
    let weights = file.vector(&name, 3)?;
    Ok(frame_rows.find(NameId::of(NO_FRAME_ROW)).map(|_| [weights[0], weights[1], weights[2]]))
}

fn calibration(file: &Tensors<'_>, header: &Header) -> Result<Calibration> {
    let name = format!("{}.calibration", header.kind.prefix());
    let numbers = file.vector(&name, if header.version < 2 { 4 } else { tensors::ANY })?;
    Calibration::new(&numbers, header.version >= 2)
        .ok_or_else(|| fault(&name, format!("has {} numbers, not 4, 9 or 10", numbers.len())))
}
