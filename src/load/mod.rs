//! The model file: which tensors it holds, and how their shapes must agree. `docs/model-file.md` describes it.

mod borrow;
mod checkpoint;
pub mod hub;
mod layers;
mod segrnn;
mod tensors;
mod user_frames;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use borrow::BUNDLED;
use layers::{bilstms, bilstms_of_any_size, ffn, linear, number_setting, target_layer};
use tensors::{ANY, Tensors, fault};
pub use user_frames::UserFrames;

use crate::framenet::Ontology;
use crate::lexicon::Lexicon;
use crate::network::calibration::Calibration;
use crate::network::fkg::Fkg;
use crate::network::vocabulary::Vocabulary;
use crate::network::{Architecture, Kid, Network, PLACES, Tagger, Vectors};
use crate::syntax::given::Needs;
use crate::syntax::lemmas::Lemmatizer;
use crate::text::WordPiece;
use crate::{Error, ModelOptions, Result};

/// The newest version of the format that this release reads.
pub const FORMAT_VERSION: u32 = 1;

/// All that a model file holds, checked.
pub struct Contents {
    /// What the file says about itself: recipe, scores and licences.
    pub card: serde_json::Value,
    /// The frames, the user's included.
    pub ontology: Ontology,
    /// Their lexical units.
    pub lexicon: Lexicon,
    /// Finds lemmas.
    pub lemmatizer: Lemmatizer,
    /// The name of each tag.
    pub tags: Vec<String>,
    /// The rows of the word vectors.
    pub words: Vocabulary,
    /// The rows of the tagger's feature table.
    pub tagger_features: Vocabulary,
    /// The rows of KID's feature table.
    pub kid_features: Vocabulary,
    /// BERT's vocabulary, if KID has a BERT.
    pub wordpiece: Option<WordPiece>,
    /// The rows of the SegRNN's tables.
    pub segrnn_names: segrnn::Names,
    /// Turns the network's probabilities into scores.
    pub calibration: Calibration,
    /// What each record must bring.
    pub needs: Needs,
    /// The parameters.
    pub network: Arc<Network>,
}

impl Contents {
    /// BERT's vocabulary, if the model has a BERT.
    pub fn wordpiece(&self) -> Option<&WordPiece> {
        self.wordpiece.as_ref()
    }

    /// Reads a whole file, keeps nothing of it, and adds the user's frames. `options` say where BERT is; without them,
    /// a KID that needs it is checked and left out.
    pub fn read(bytes: &[u8], user_frames: Option<&UserFrames>, options: Option<&ModelOptions>) -> Result<Self> {
        Self::read_with(bytes, user_frames, options, |vectors| vectors.to_vec().into())
    }

    /// Like [`read`](Self::read), for a file in the program itself, whose word vectors need no copy.
    pub fn read_static(bytes: &'static [u8], user_frames: Option<&UserFrames>) -> Result<Self> {
        Self::read_with(bytes, user_frames, None, Cow::Borrowed)
    }

    fn read_with<'a>(
        bytes: &'a [u8],
        user_frames: Option<&UserFrames>,
        options: Option<&ModelOptions>,
        keep: fn(&'a [i8]) -> Cow<'static, [i8]>,
    ) -> Result<Self> {
        let file = Tensors::new(bytes)?;
        check_format(&file)?;
        let file = &file.with_borrowed()?;
        let card = serde_json::from_str(file.setting("card").unwrap_or("{}"))
            .map_err(|error| Error::Model(format!("its card is not JSON: {error}")))?;

        let mut ontology: Ontology = serde_json::from_str(file.text("ontology")?)
            .map_err(|error| fault("ontology", format!("is damaged: {error}")))?;
        let mut lexicon = Lexicon::new(&ontology, &file.weighted("senses")?, file.weighted("targets")?);
        let mut lemmatizer = Lemmatizer::new(file.lines("lemmas.irregular")?, file.lines("lemmas.known")?);
        let own_frames = ontology.frames().len();
        if let Some(user_frames) = user_frames {
            ontology = user_frames.add_to(&ontology, &mut lexicon, &mut lemmatizer)?;
        }

        let words = file.rows("vectors")?;
        let (data, size) = match file.lender_of("vectors") {
            Some(bundled) => bundled.int8("vectors", words.count()).map(|(data, size)| (Cow::Borrowed(data), size))?,
            None => file.int8("vectors", words.count()).map(|(data, size)| (keep(data), size))?,
        };
        let vectors = Arc::new(Vectors { size, data, scales: file.vector("vectors.scales", words.count())? });

        let tags: Vec<_> = file.lines("tagger.tags")?.map(String::from).collect();
        let tagger_features = file.rows("tagger.features")?;
        if tags.is_empty() {
            return Err(fault("tagger.tags", "is empty"));
        }
        let tagger = tagger(file, size, tagger_features.count(), tags.len())?;

        let (mut kid_features, mut calibration) = Default::default();
        let (mut kid, mut wordpiece) = (None, None);
        if matches!(file.setting("architecture"), Some("kid" | "kid-bert")) {
            kid_features = file.rows("kid.features")?;
            calibration = Calibration::new(&file.vector("kid.calibration", 4)?);
            let node_names = file.rows("kid.nodes")?;
            let fkg = Fkg::new(&ontology, own_frames, &node_names)?;
            kid = Some(self::kid(file, size, kid_features.count(), node_names.count(), fkg)?);
        }
        // BERT comes last, so that a bad file costs no download.
        if let Some(upper) = kid.take_if(|_| has_bert(file))
            && let Some(options) = options
        {
            let (bert, vocabulary) = checkpoint::read(file, options)?;
            (kid, wordpiece) = (Some(Kid { bert: Some(bert), ..upper }), Some(vocabulary));
        }
        let (mut segrnn, mut segrnn_names, mut needs) = Default::default();
        if file.setting("architecture") == Some("segrnn") {
            user_frames.map_or(Ok(()), UserFrames::refuse_new_frames)?;
            let (parameters, names) = segrnn::read(file, size, &ontology)?;
            (segrnn, segrnn_names, needs) = (Some(parameters), names, segrnn::needs(file)?);
            calibration = Calibration::new(&file.vector("segrnn.calibration", 4)?);
        }
        let architecture = match (kid, segrnn) {
            (Some(kid), _) => Architecture::Kid(Box::new(kid)),
            (_, Some(segrnn)) => Architecture::SegRnn(Box::new(segrnn)),
            _ => Architecture::FrontEnd,
        };
        let network = Arc::new(Network { vectors, tagger, architecture });
        Ok(Self {
            card,
            ontology,
            lexicon,
            lemmatizer,
            tags,
            words,
            tagger_features,
            kid_features,
            wordpiece,
            segrnn_names,
            calibration,
            needs,
            network,
        })
    }
}

fn check_format(file: &Tensors<'_>) -> Result<()> {
    if file.setting("format") != Some("kid-infer") {
        return Err(Error::Model("it is a safetensors file, but not a kid-infer model".into()));
    }
    let version = number_setting(file, "format_version")?;
    if version > FORMAT_VERSION as usize {
        return Err(Error::Model(format!(
            "it has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade kid-infer"
        )));
    }
    match file.setting("architecture").unwrap_or_default() {
        "kid" | "kid-bert" | "segrnn" | "front-end" => Ok(()),
        other => Err(Error::Model(format!("this release does not know the architecture {other:?}; upgrade kid-infer"))),
    }
}

fn has_bert(file: &Tensors<'_>) -> bool {
    file.setting("architecture") == Some("kid-bert")
}

fn tagger(file: &Tensors<'_>, vector_size: usize, feature_rows: usize, tags: usize) -> Result<Tagger> {
    let features = file.matrix("tagger.features", feature_rows, ANY)?;
    let (layers, lstm_size) = bilstms(file, "tagger", vector_size + features.columns)?;
    let hidden = linear(file, "tagger.hidden", ANY, 2 * lstm_size)?;
    let query = linear(file, "tagger.query", ANY, hidden.weight.rows)?;
    let distance = file.vector("tagger.distance", ANY)?;
    if distance.len() % 2 == 0 {
        return Err(fault("tagger.distance", "has an even length"));
    }
    Ok(Tagger {
        tag: linear(file, "tagger.tag", tags, hidden.weight.rows)?,
        key: linear(file, "tagger.key", query.weight.rows, hidden.weight.rows)?,
        features,
        layers,
        hidden,
        query,
        distance,
    })
}

fn kid(file: &Tensors<'_>, vector_size: usize, feature_rows: usize, node_rows: usize, fkg: Fkg) -> Result<Kid> {
    let features = file.matrix("kid.features", feature_rows, ANY)?;
    let layers = bilstms_of_any_size(file, "kid", vector_size + features.columns)?;
    let target_layer = target_layer(file, layers.len())?;
    let nodes = file.matrix("kid.nodes", node_rows, ANY)?;
    let (d_h, d_n) = (2 * layers[layers.len() - 1][0].hidden(), nodes.columns);
    let rgcn = |relation: &str| file.matrix(&format!("kid.rgcn.{relation}"), d_n, d_n);
    let context = |depth: usize| {
        let (inputs, width) = (layers[depth][0].input.weight.columns, file.shape("bert.centre", &[ANY])?[0]);
        linear(file, &format!("kid.context.{depth}"), inputs, width)
    };
    Ok(Kid {
        context: if has_bert(file) { (0..=target_layer).map(context).collect::<Result<_>>()? } else { Vec::new() },
        places: file.matrix("kid.places", PLACES, 8 * layers[target_layer][0].hidden())?,
        gcn: linear(file, "kid.gcn", d_h, d_h)?,
        span: ffn(file, "kid.span", d_n, 2 * d_h)?,
        frame: ffn(file, "kid.frame", d_n, d_n)?,
        fsg: linear(file, "kid.fsg", d_n, 2 * d_n)?,
        start: ffn(file, "kid.start", d_h, d_n)?,
        end: ffn(file, "kid.end", d_h, d_n + d_h)?,
        role: ffn(file, "kid.role", d_n, 2 * d_n)?,
        rgcn_self: rgcn("self")?,
        rgcn: [rgcn("frame_element")?, rgcn("frame_frame")?, rgcn("inter_frame")?, rgcn("intra_frame")?],
        features,
        layers,
        bert: None,
        target_layer,
        nodes,
        fkg,
    })
}
