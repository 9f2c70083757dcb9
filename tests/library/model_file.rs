//! A model file that is not whole and sound is refused, with the cause.

use std::collections::HashMap;

use kid::{Error, Model, Options};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::{on_cpu, tiny_path};

pub type Tensors = HashMap<String, (Dtype, Vec<usize>, Vec<u8>)>;
pub type Metadata = HashMap<String, String>;

fn whole() -> Vec<u8> {
    std::fs::read(tiny_path(1)).unwrap()
}

fn edited(edit: impl FnOnce(&mut Tensors, &mut Metadata)) -> Vec<u8> {
    edited_from(&whole(), edit)
}

pub fn edited_from(bytes: &[u8], edit: impl FnOnce(&mut Tensors, &mut Metadata)) -> Vec<u8> {
    let mut metadata = SafeTensors::read_metadata(bytes).unwrap().1.metadata().clone().unwrap();
    let tensors = SafeTensors::deserialize(bytes).unwrap().tensors().into_iter();
    let mut tensors: Tensors =
        tensors.map(|(name, t)| (name, (t.dtype(), t.shape().into(), t.data().into()))).collect();
    edit(&mut tensors, &mut metadata);
    let views = tensors.iter().map(|(name, t)| (name, TensorView::new(t.0, t.1.clone(), &t.2).unwrap()));
    safetensors::serialize(views, Some(metadata)).unwrap()
}

fn with_setting(key: &str, value: &str) -> Vec<u8> {
    edited(|_, metadata| drop(metadata.insert(key.into(), value.into())))
}

#[track_caller]
pub fn assert_refused(bytes: &[u8], cause: &str) {
    match Model::from_bytes(bytes, on_cpu()) {
        Err(Error::Model(message)) => assert!(message.contains(cause), "{message:?} lacks {cause:?}"),
        other => panic!("expected {cause:?}, got {other:?}"),
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let bytes = whole();
    assert_refused(&[], "empty");
    for length in [9, 100, 9000, bytes.len() / 2, bytes.len() - 1] {
        assert_refused(&bytes[..length], "truncated");
    }
}

#[test]
fn other_files_are_told_from_damaged_ones() {
    assert_refused(b"not a model\n", "not a safetensors file");
    assert_refused(b"version https://git-lfs.github.com/spec/v1\n", "Git LFS");
    assert_refused(&with_setting("format", "pt"), "not a kid-infer model");
}

#[test]
fn a_newer_file_says_upgrade() {
    assert_refused(&with_setting("format_version", "3"), "upgrade");
    assert_refused(&with_setting("architecture", "kid-3000"), "upgrade");
}

#[test]
fn wrong_settings_are_named() {
    assert_refused(&with_setting("target_layer", "3"), "target_layer");
    assert_refused(&with_setting("kid_layers", "many"), "kid_layers");
    assert_refused(&with_setting("kid_layers", "4000000000"), "kid.layers.3");
}

#[test]
fn every_tensor_is_required_and_checked_for_its_shape_and_numbers() {
    let bytes = whole();
    for (name, tensor) in SafeTensors::deserialize(&bytes).unwrap().tensors() {
        let quoted = format!("{name:?}");
        let spoilt = |spoil: fn(&mut (Dtype, Vec<usize>, Vec<u8>))| edited(|all, _| spoil(all.get_mut(&name).unwrap()));
        assert_refused(&edited(|all, _| drop(all.remove(&name))), &quoted);
        if tensor.dtype() == Dtype::U8 {
            assert_refused(&spoilt(|text| text.2[0] = 0xff), &quoted);
            continue;
        }
        assert_refused(&spoilt(|tensor| tensor.1.push(1)), &quoted);
        if tensor.dtype() != Dtype::I8 {
            assert_refused(&spoilt(|tensor| tensor.2.fill(0xff)), &format!("{quoted} holds NaN"));
        }
    }
    assert_refused(&edited(|all, _| all.get_mut("kid.fsg.weight").unwrap().1.reverse()), "[28, 14], not [14, 28]");
}

#[test]
fn a_front_end_alone_gives_syntax_and_no_frames() {
    let bytes = edited(|tensors, metadata| {
        tensors.retain(|name, _| !name.starts_with("kid."));
        metadata.insert("architecture".into(), "front-end".into());
    });
    let model = Model::from_bytes(&bytes, on_cpu()).unwrap();
    let sentence = model.parser(Options::default()).unwrap().parse("He got the book.").unwrap().remove(0);
    assert_eq!(sentence.tokens.iter().filter(|token| token.head.is_none()).count(), 1);
    assert!(sentence.tokens.iter().all(|token| !token.pos.is_empty()) && sentence.frames.is_empty());
}

#[test]
fn an_open_model_outlives_its_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, whole()).unwrap();
    let model = Model::open_with(&file, on_cpu()).unwrap();
    std::fs::write(&file, b"").unwrap();
    let parse = |model: &Model| model.parser(Options::default()).unwrap().parse("Go get the book.").unwrap();
    assert_eq!(parse(&model), parse(&super::tiny()));
    assert_eq!(model.info(), super::tiny().info());
}
