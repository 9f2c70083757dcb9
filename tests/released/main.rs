//! A Rust caller written against the first release, commit 9e30ba5. It uses all of that release's documented API, in the
//! ways that an addition could break: whole struct literals, exhaustive matches, exact signatures and derived traits.
//!
//! If this stops compiling, mend the library and not this file. The other callers in this folder are run by
//! `.ci/checks/released`.

#![cfg(feature = "bundled-model")]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use kid::framenet::{CoreType, FrameElement, FrameEntry, FrameId, FrameRelation, Lexeme, LexicalUnit, Ontology};
use kid::{
    Device, Download, Element, Error, Frame, GivenTarget, Info, Input, Model, ModelOptions, Options, Parser, Precision,
    Progress, Result, Sentence, Target, Token, Tokenized,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

const TEXT: &str = "He received the book.";

fn model(frames: Option<PathBuf>) -> Model {
    let progress = Progress::new(|download| {
        let Download { file, bytes, total, .. } = *download;
        let _: (&str, u64, u64) = (file, bytes, total);
        ControlFlow::Break(())
    });
    let (device, precision) = (Device::Cpu, Precision::Int8);
    Model::bundled_with(ModelOptions { device, precision, frames, bert: None, progress: Some(progress) }).unwrap()
}

#[test]
#[allow(clippy::type_complexity)]
fn functions_keep_their_signatures() {
    let _: fn() -> Result<Model> = Model::bundled;
    let _: fn(PathBuf) -> Result<Model> = Model::open;
    let _: fn(&'static str, ModelOptions) -> Result<Model> = Model::open_with;
    let _: fn(&[u8], ModelOptions) -> Result<Model> = Model::from_bytes;
    let _: fn(&Model) -> &serde_json::Value = Model::card;
    let _: fn(&Model, &str) -> Vec<(String, FrameId)> = Model::senses;
    let _: fn(&Parser) -> &Model = Parser::model;
    let _: fn(&mut Parser, &Input) -> Result<Vec<Sentence>> = Parser::parse_input;
    let _: fn(&mut Parser, &[Input]) -> Result<Vec<Result<Vec<Sentence>, Error>>> = Parser::parse_batch;
    let _: fn(&Progress, &Download<'_>) -> ControlFlow<()> = Progress::report;
    assert_eq!(kid::MAX_SENTENCE_TOKENS, 1024_usize);
}

#[test]
fn types_keep_their_traits() {
    fn data<T: Clone + Debug + PartialEq + Send + Sync>() {}
    fn exact<T: Clone + Debug + Eq + Send + Sync>() {}
    fn named<T: Copy + Default + Display + Eq + FromStr<Err = Error>>() {}
    fn stored<T: Clone + Serialize + DeserializeOwned>() {}
    fn key<T: Copy + Default + Hash + Ord>() {}
    fn shared<T: Clone + Send + Sync>() {}
    fn sent<T: Send>() {}
    fn error<T: std::error::Error + Eq + 'static>() {}

    let _ = [data::<Options>, data::<Sentence>, data::<Frame>, data::<Element>];
    let _ = [exact::<ModelOptions>, exact::<Input>, exact::<Tokenized>, exact::<GivenTarget>, exact::<Info>];
    let _ = [exact::<Token>, exact::<Target>, exact::<FrameEntry>, exact::<FrameRelation>, exact::<Progress>];
    let _ = [named::<Device>, named::<Precision>, key::<FrameId>, shared::<Model>, sent::<Parser>, error::<Error>];
    let _ = [stored::<Ontology>, stored::<FrameEntry>, stored::<FrameRelation>, stored::<CoreType>];
    let _: (Sentence, Token, Frame, Target, Element, Tokenized, GivenTarget, ModelOptions) = Default::default();

    let devices = ["auto", "cpu", "cuda:1", "reference"].map(|name| name.parse());
    assert_eq!(devices, [Device::Auto, Device::Cpu, Device::Cuda(1), Device::Reference].map(Ok));
    let precisions = [Precision::Auto, Precision::F32, Precision::F16, Precision::Int8];
    assert_eq!(precisions.map(|precision| precision.to_string()), ["auto", "f32", "f16", "int8"]);
    assert_eq!(Options::default(), Options { threads: 1, only: Vec::new(), min_score: 0.0, deadline: None });
}

#[test]
fn results_keep_their_fields() {
    let options = Options { threads: 2, only: vec!["Getting+".into()], min_score: 0.5, deadline: None };
    let mut parser = model(None).parser(options).unwrap();
    parser.warm_up(1, 8).unwrap();
    let sentences = parser.parse(&format!("Zoë slept. {TEXT}")).unwrap();

    let [sentence @ Sentence { index, offset, char_offset, text, tokens, frames, .. }] = &sentences[..] else {
        panic!("{sentences:?}")
    };
    assert_eq!((*index, *offset, *char_offset, text.as_str()), (1_usize, 12_usize, 11_usize, TEXT));
    assert_eq!(sentence.words().collect::<Vec<_>>(), ["He", "received", "the", "book", "."]);
    let Token { start, end, lemma, pos, head, .. } = tokens[1].clone();
    assert_eq!((start..end, lemma.as_str(), pos.as_str(), head), (3..11_usize, "receive", "VBD", None::<usize>));
    let Frame { name, lu, score, target, elements, .. } = frames[0].clone();
    assert!((name.as_str(), lu.as_str()) == ("Receiving", "receive.v") && (0.5..=1_f32).contains(&score));
    let Target { tokens, start, end, text, .. } = target;
    assert_eq!((tokens, start..end, text.as_str()), (vec![1_usize], 3..11_usize, "received"));
    let Element { name, core, score, span, head, start, end, text, .. } = elements[1].clone();
    assert!(name == "Theme" && core && (0.5..=1_f32).contains(&score) && text == "the book");
    assert_eq!((span, head, start..end), (Range { start: 2_usize, end: 4 }, 3_usize, 12..20_usize));
}

#[test]
fn inputs_and_errors_keep_their_kinds() {
    let mut target = GivenTarget::new([1]);
    (target.lu, target.frame) = (Some("get.v".into()), Some("Getting".into()));
    let mut given = Tokenized::new(["She", "got", "it"]);
    given.lemmas = Some(["she", "get", "it"].map(String::from).into());
    given.pos = Some(["PRP", "VBD", "PRP"].map(String::from).into());
    (given.heads, given.deprels, given.tree) = (Some(vec![Some(1), None, Some(1)]), None, None);
    given.targets = Some(vec![target]);
    let (text, line) = (Input::Text("It rained. It froze.".into()), Input::Line("It rained. It froze.".into()));
    let inputs = [text, line, Input::Tokens(given), Input::Tokens(Tokenized::new([""]))];

    let model = model(None);
    let mut parser = model.parser(Options::default()).unwrap();
    let results = parser.parse_batch(&inputs).unwrap();
    let [Ok(text), Ok(line), Ok(given), Err(Error::Input(_))] = &results[..] else { panic!("{results:?}") };
    assert_eq!((text.len(), line.len(), given[0].frames[0].name.as_str()), (2, 1, "Getting"));

    parser.set_deadline(Some(Duration::ZERO));
    assert_eq!(parser.parse(TEXT), Err(Error::Deadline));
    assert!(matches!(Model::open("no such file"), Err(Error::Model(_))));
    assert!(matches!(model.parser(Options { min_score: 2.0, ..Options::default() }), Err(Error::Options(_))));
    let _: [fn(String) -> Error; 3] = [Error::DeviceUnavailable, Error::DeviceLost, Error::OutOfMemory];
}

#[test]
fn the_model_describes_itself_and_takes_a_frames_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, r#"{"lexical_units": {"Commerce_buy": ["blorp.v"]}}"#).unwrap();
    let model = model(Some(file.path().into()));
    let Info { version, sha256, device, precision, hardware, fallback, .. } = model.info().clone();
    assert!(version == env!("CARGO_PKG_VERSION") && sha256.len() == 64 && !hardware.is_empty());
    assert_eq!((device, precision, fallback), (Device::Cpu, Precision::Int8, None::<String>));
    assert!(model.card()["dev"]["frame_accuracy"].is_f64());

    let ontology: &Ontology = model.ontology();
    let id @ FrameId(number) = ontology.require("Commerce_buy").unwrap();
    assert_eq!((ontology.find("Commerce_buy"), id.index()), (Some(id), number as usize));
    assert_eq!(model.senses("blorp"), [("blorp.v".to_owned(), id)]);
    let frame @ FrameEntry { name, definition, elements, units, .. } = ontology.frame(id);
    assert!(*name == ontology.frames()[id.index()].name && !definition.is_empty() && ontology.frames().len() == 1221);
    let FrameElement { name, core_type, mentions, .. } = &elements[frame.element("Buyer").unwrap()];
    let is_core = match core_type {
        CoreType::Core => true,
        CoreType::CoreUnexpressed | CoreType::Peripheral | CoreType::ExtraThematic => false,
    };
    assert!(name == "Buyer" && is_core && mentions.iter().all(|other| frame.element(other).is_some()));
    assert!(units.iter().any(|LexicalUnit { name, lexemes, .. }| {
        name == "buy.v" && matches!(&lexemes[..], [Lexeme { word, .. }] if word == "buy")
    }));
    assert!(ontology.relations().iter().any(|FrameRelation { kind, parent, child, mappings, .. }| {
        [kind, parent, child] == ["Inheritance", "Getting", "Commerce_buy"]
            && mappings.contains(&("Recipient".into(), "Buyer".into()))
    }));
}
