//! KID (BERT), on the tiny BERT that `training/tests/tiny_bert.py` wrote with Hugging Face's answers.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use kid::backend::synthetic::Random;
use kid::backend::{Pieces, reference};
use kid::{Device, Error, GivenTarget, Model, ModelOptions, Options, Precision, Tokenized};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::model_file::{Metadata, Tensors, edited_from};
use super::{tiny_path, with_targets};

const WIDTH: usize = 30;
const DEVICES: [(Device, Precision); 3] =
    [(Device::Reference, Precision::F32), (Device::Cpu, Precision::F32), (Device::Cpu, Precision::Int8)];

#[derive(Deserialize)]
struct Expected {
    pieces: HashMap<String, Vec<u32>>,
    /// A bar starts a window.
    sentences: Vec<String>,
    tensors: HashMap<String, (Vec<usize>, Vec<f32>)>,
    /// The contexts without the adapters, and with them.
    plain: Vec<f32>,
    adapted: Vec<f32>,
}

fn read(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models").join(name)).unwrap()
}

fn expected() -> Expected {
    serde_json::from_slice(&read("tiny-bert.json")).unwrap()
}

fn tensor(shape: &[usize], numbers: &[f32]) -> (Dtype, Vec<usize>, Vec<u8>) {
    (Dtype::F32, shape.into(), bytemuck::cast_slice(numbers).into())
}

/// BERT's files, which a test may spoil before a model pins them.
struct Files {
    weights: Vec<u8>,
    vocabulary: Vec<u8>,
}

impl Files {
    fn new() -> Self {
        Self { weights: read("tiny-bert/model.safetensors"), vocabulary: read("tiny-bert/vocab.txt") }
    }

    fn with_weights(edit: impl FnOnce(&mut Tensors)) -> Self {
        Self { weights: edited_from(&Self::new().weights, |tensors, _| edit(tensors)), ..Self::new() }
    }

    /// A folder with these files and `kid.safetensors`, which is the tiny KID on top of them.
    fn write(&self, edit: impl FnOnce(&mut Tensors, &mut Metadata)) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        let pin = |name: &str, bytes: &[u8]| {
            std::fs::write(folder.path().join(name), bytes).unwrap();
            json!({"sha256": format!("{:x}", Sha256::digest(bytes)), "bytes": bytes.len()})
        };
        let (weights, vocabulary) = (pin("model.safetensors", &self.weights), pin("vocab.txt", &self.vocabulary));
        let bert = json!({"heads": 3, "files": {"model.safetensors": weights, "vocab.txt": vocabulary}});
        let model = edited_from(&std::fs::read(tiny_path(1)).unwrap(), |tensors, metadata| {
            metadata.extend([("architecture".into(), "kid-bert".into()), ("bert".into(), bert.to_string())]);
            tensors.extend(expected().tensors.into_iter().map(|(name, (shape, data))| (name, tensor(&shape, &data))));
            for depth in 0..2 {
                let inputs = tensors[&format!("kid.layers.{depth}.forward.input.weight")].1[1];
                let numbers = Random(depth).numbers(inputs * WIDTH, 0.1);
                tensors.insert(format!("kid.context.{depth}.weight"), tensor(&[inputs, WIDTH], &numbers));
                tensors.insert(format!("kid.context.{depth}.bias"), tensor(&[inputs], &numbers[..inputs]));
            }
            edit(tensors, metadata);
        });
        std::fs::write(folder.path().join("kid.safetensors"), model).unwrap();
        folder
    }
}

fn sound() -> TempDir {
    Files::new().write(|_, _| ())
}

fn open(folder: &TempDir, (device, precision): (Device, Precision)) -> kid::Result<Model> {
    let options = ModelOptions { device, precision, bert: Some(folder.path().into()), ..Default::default() };
    Model::open_with(folder.path().join("kid.safetensors"), options)
}

#[track_caller]
fn assert_refused(folder: &TempDir, causes: &[&str]) {
    for device in [DEVICES[0], DEVICES[2]] {
        match open(folder, device) {
            Err(Error::Model(message)) => assert!(causes.iter().all(|c| message.contains(c)), "{message}: {causes:?}"),
            other => panic!("expected {causes:?}, got {other:?}"),
        }
    }
}

/// The largest difference between the reference's contexts and `wanted`.
fn deviation(folder: &TempDir, wanted: &[f32]) -> f32 {
    let model = open(folder, DEVICES[1]).unwrap();
    let (wordpiece, mut pieces) = (model.contents().wordpiece().unwrap(), Pieces::default());
    let mut lengths = Vec::new();
    for sentence in expected().sentences {
        wordpiece.push_sentence(sentence.split(' ').filter(|&token| token != "|"), &mut pieces);
        lengths.extend(sentence.split(" | ").map(|window| window.split(' ').count()));
    }
    assert_eq!(pieces.windows.iter().map(ExactSizeIterator::len).collect::<Vec<_>>(), lengths);
    let found = reference::bert::contexts(model.contents().network.bert().unwrap(), &pieces).unwrap().concat();
    assert_eq!(found.len(), wanted.len());
    found.iter().zip(wanted).map(|(found, wanted)| (found - wanted).abs()).max_by(f32::total_cmp).unwrap()
}

#[test]
fn tokens_are_cut_as_hugging_face_cuts_them() {
    let model = open(&sound(), DEVICES[0]).unwrap();
    let wordpiece = model.contents().wordpiece().unwrap();
    expected().pieces.iter().for_each(|(token, pieces)| assert_eq!(&wordpiece.split(token), pieces, "{token:?}"));
    // Unlike there, every token has a piece, fits into a window of 14 positions, and cannot pass for a mark.
    assert_eq!(wordpiece.split("\u{301}\u{200b}"), wordpiece.split("😀"));
    assert_eq!(wordpiece.split(&"go,".repeat(9999)), wordpiece.split("go,").repeat(6));
    assert_eq!(wordpiece.split("[SEP]"), wordpiece.split("[ sep ]"));
}

#[test]
fn the_reference_gives_hugging_faces_contexts_with_and_without_adapters() {
    let plain = Files::new().write(|tensors, _| tensors.retain(|name, _| !name.starts_with("bert.adapters")));
    let Expected { plain: without, adapted, .. } = expected();
    assert!(deviation(&plain, &without) < 2e-5 && deviation(&sound(), &adapted) < 2e-5);
    assert!(deviation(&plain, &adapted) > 0.1);
}

#[test]
fn the_names_of_older_checkpoints_are_read_too() {
    let older = |name: &str| name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
    let files =
        Files::with_weights(|all| *all = all.drain().map(|(n, t)| (format!("bert.{}", older(&n)), t)).collect());
    assert!(deviation(&files.write(|_, _| ()), &expected().adapted) < 2e-5);
}

#[test]
fn a_stop_reaches_between_berts_layers_and_spoils_no_later_call() {
    let input = [with_targets(Tokenized::new(["He", "got", "it"]), [GivenTarget::new([1])])];
    let questions = |model: &Model, stop_at: usize| {
        let (mut parser, asked) = (model.parser(Options::default()).unwrap(), AtomicUsize::new(1));
        let outcome = parser.parse_batch_until(&input, &|| asked.fetch_add(1, Ordering::Relaxed) == stop_at);
        (asked.into_inner() - 1, outcome, parser.parse_batch(&input))
    };
    for device in [Device::Cpu, Device::Reference] {
        let model = open(&sound(), (device, Precision::F32)).unwrap();
        let (count, whole, _) = questions(&model, 0);
        assert!(count > questions(&super::tiny(), 0).0, "{device}");
        assert_eq!(questions(&model, count), (count, Err(Error::Deadline), whole));
    }
}

#[test]
fn every_device_passes_its_self_check_and_outlives_berts_files() {
    for device in DEVICES {
        let folder = sound();
        let model = open(&folder, device).unwrap();
        let deviation = model.self_check().unwrap();
        assert!(deviation.passes(device.1) && deviation.choices > 80, "{device:?}: {deviation:?}");

        let parse = || model.parser(Options::default()).unwrap().parse("Go get the book.").unwrap();
        let before = parse();
        ["model.safetensors", "vocab.txt"]
            .iter()
            .for_each(|name| std::fs::write(folder.path().join(name), "").unwrap());
        assert!(parse() == before && !before[0].frames.is_empty());
    }
}

#[test]
fn a_sentence_whose_targets_fill_several_batches_gives_what_each_target_gives_alone() {
    let mut parser = open(&sound(), DEVICES[2]).unwrap().parser(Options::default()).unwrap();
    let sentence = |word: &str, targets: &[usize]| {
        let tokens = Tokenized::new(["get", word, "books"].repeat(100));
        with_targets(tokens, targets.iter().map(|&target| GivenTarget::new([3 * target])))
    };
    let (words, targets) = (["the", "unbookable", "http://example.org/a/b/c/d/e/f/g"], [0, 7, 20, 31, 50, 64, 98]);
    let together = parser.parse_batch(&words.map(|word| sentence(word, &targets))).unwrap();
    for (word, together) in words.into_iter().zip(together) {
        let alone = targets.map(|target| parser.parse_input(&sentence(word, &[target])).unwrap()[0].frames[0].clone());
        assert_eq!(together.unwrap()[0].frames, alone);
    }
}

#[test]
fn every_tensor_of_bert_that_runs_is_required_and_checked() {
    let weights = Files::new().weights;
    for name in SafeTensors::deserialize(&weights).unwrap().names() {
        let without = Files::with_weights(|all| drop(all.remove(name))).write(|_, _| ());
        if name.starts_with("encoder.layer.3") {
            open(&without, DEVICES[2]).unwrap();
        } else if !name.starts_with("encoder.layer.1") {
            assert_refused(&without, &["BERT's model.safetensors", name, "missing"]);
            let spoilt = Files::with_weights(|all| all.get_mut(name).unwrap().2.fill(0xff));
            assert_refused(&spoilt.write(|_, _| ()), &["BERT's model.safetensors", name, "NaN"]);
        }
    }
}

#[test]
fn a_damaged_bert_is_named() {
    let Files { weights, vocabulary } = Files::new();
    let with_weights = |weights: &[u8]| Files { weights: weights.into(), ..Files::new() }.write(|_, _| ());
    assert_refused(&with_weights(&weights[..weights.len() - 1]), &["BERT's model.safetensors", "truncated"]);
    assert_refused(&with_weights(b"<html>"), &["BERT's model.safetensors", "not a safetensors file"]);

    let vocabulary = String::from_utf8(vocabulary).unwrap();
    let with_vocabulary = |text: String| Files { vocabulary: text.into(), ..Files::new() }.write(|_, _| ());
    assert_refused(&with_vocabulary(vocabulary.replace("[SEP]", "</s>")), &["vocab.txt", "[SEP]"]);
    assert_refused(&with_vocabulary(vocabulary + "more\n"), &["vocab.txt", "94 pieces, but the weights have 93"]);
}

#[test]
fn a_model_that_does_not_fit_its_bert_is_refused() {
    let with = |name: &str, shape: &[usize]| {
        Files::new().write(|all, _| drop(all.insert(name.into(), tensor(shape, &vec![0.5; shape.iter().product()]))))
    };
    assert_refused(&with("bert.mix", &[5]), &["encoder.layer.4", "missing"]);
    assert_refused(&with("bert.scale", &[29]), &["bert.scale", "[29], not [30]"]);
    assert_refused(&with("kid.context.1.weight", &[22, 31]), &["kid.context.1.weight", "not [22, 30]"]);
    assert_refused(&with("bert.adapters.1.key.down", &[2, 30]), &["bert.adapters.1.key.up", "missing"]);
    assert_refused(&with("bert.adapters.2.output.down", &[7, 30]), &["bert.adapters.2.output.down", "not [any, 53]"]);

    let narrow = Files::with_weights(|all| all.get_mut("embeddings.word_embeddings.weight").unwrap().1 = vec![186, 15]);
    assert_refused(&narrow.write(|_, _| ()), &["word_embeddings", "not [any, 30]"]);
    for heads in ["0", "4", "null"] {
        let folder = Files::new().write(|_, metadata| {
            metadata.insert("bert".into(), metadata["bert"].replace("\"heads\":3", &format!("\"heads\":{heads}")));
        });
        assert_refused(&folder, &["\"heads\"", "width of 30"]);
    }
}

#[test]
#[cfg(feature = "cli")]
fn inspect_needs_no_bert() {
    let folder = sound();
    std::fs::remove_file(folder.path().join("model.safetensors")).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_kid-infer"));
    let output =
        command.args(["inspect", "got", "--weights"]).arg(folder.path().join("kid.safetensors")).output().unwrap();
    assert!(output.status.success() && String::from_utf8(output.stdout).unwrap().contains("Getting"));
}
