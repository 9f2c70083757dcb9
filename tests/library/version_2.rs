//! Format version 2, which `pack` writes.

use std::path::{Path, PathBuf};

use kid::load::LexiconFile;
use kid::load::pack::pack;
use kid::{Error, Input, Model, Options, Sentence};

use super::model_file::{Metadata, Tensors, assert_refused, edited_from};
use super::{annotated, on_cpu, tiny, tiny_path};

pub fn sample(name: &str) -> PathBuf {
    tiny_path(1).with_file_name(name)
}

pub fn packed(model: &[u8], words: &Path) -> kid::Result<Vec<u8>> {
    Ok(pack(model, Some(&LexiconFile::read(words)?))?.bytes)
}

/// Gives edited tensors their checksum, as the format's description has it.
pub fn sign(tensors: &Tensors, metadata: &mut Metadata) {
    let mut in_order: Vec<_> = tensors.iter().collect();
    in_order.sort_by_key(|(name, _)| name.as_bytes());
    let all: Vec<u8> = in_order.iter().flat_map(|(name, tensor)| [name.as_bytes(), &tensor.2].concat()).collect();
    metadata.insert("checksum".into(), format!("{:08x}", crc32fast::hash(&all)));
}

fn tiny_packed() -> Vec<u8> {
    packed(&std::fs::read(tiny_path(1)).unwrap(), &sample("lexicon.txt")).unwrap()
}

fn parse(model: &Model) -> Vec<Sentence> {
    let input = Input::Tokens(annotated("He/PRP/1 got/VBD/- books/NNS/1 and/CC/1 went/VBD/1 surging/VBG/4"));
    model.parser(Options::default()).unwrap().parse_input(&input).unwrap()
}

#[test]
fn packing_gives_the_same_bytes_each_time_and_again() {
    let bytes = tiny_packed();
    assert!(bytes == tiny_packed() && bytes == pack(&bytes, None).unwrap().bytes);
}

#[test]
fn a_model_that_never_learned_no_frame_keeps_its_frames_and_counts_the_filters_doubt() {
    let (old, new) = (parse(&tiny()), parse(&Model::from_bytes(&tiny_packed(), on_cpu()).unwrap()));
    let frames = |sentences: &[Sentence]| sentences.iter().flat_map(|s| s.frames.clone()).collect::<Vec<_>>();
    assert_eq!([frames(&old).len(), frames(&new).len()], [3, 3]);
    for (old, new) in frames(&old).iter().zip(frames(&new)) {
        assert_eq!((&old.name, &old.target), (&new.name, &new.target));
        // The tiny filter's sum is 1 for every match.
        assert!((new.score - old.score / (1.0 + (0.4_f32 - 1.0).exp())).abs() < 1e-6, "{old:?} {new:?}");
    }
}

#[test]
fn a_changed_byte_or_a_missing_checksum_is_refused() {
    let bytes = tiny_packed();
    assert_refused(&edited_from(&bytes, |tensors, _| tensors.get_mut("kid.fsg.weight").unwrap().2[0] ^= 1), "checksum");
    assert_refused(&edited_from(&bytes, |_, metadata| drop(metadata.remove("checksum"))), "no \"checksum\"");
}

#[test]
fn an_index_changes_no_answer_and_a_damaged_one_never_panics() {
    let indexed = pack(&std::fs::read(sample("v2-extended.safetensors")).unwrap(), None).unwrap().bytes;
    let with = |edit: &dyn Fn(&mut Tensors)| {
        let bytes = edited_from(&indexed, |tensors, metadata| {
            edit(tensors);
            sign(tensors, metadata);
        });
        Model::from_bytes(&bytes, on_cpu())
    };
    let plain = with(&|tensors| tensors.retain(|name, _| !name.starts_with("index."))).unwrap();
    assert_eq!(parse(&with(&|_| ()).unwrap()), parse(&plain));

    let length =
        safetensors::SafeTensors::deserialize(&indexed).unwrap().tensor("index.1.extended").unwrap().data().len();
    let spoil = |at: usize| with(&|tensors| tensors.get_mut("index.1.extended").unwrap().2[at] ^= 0x55);
    let refused = (0..length).step_by(5).filter(|&at| spoil(at).map(|model| parse(&model)).is_err()).count();
    assert!(refused > length / 50, "{refused} of {length}");
}

#[test]
fn the_sample_of_version_2_opens() {
    let model = Model::open_with(sample("v2-extended.safetensors"), on_cpu()).unwrap();
    assert_eq!(parse(&model)[0].frames.last().unwrap().lu, "surge.v");
}

#[test]
fn a_mistake_in_a_lexicon_names_its_line() {
    let (model, file) = (std::fs::read(tiny_path(1)).unwrap(), tempfile::NamedTempFile::new().unwrap());
    for (line, cause) in [
        ("run.v Motoin:3", "did you mean \"Motion\""),
        ("run.adv Motion", ".n, .v or .a"),
        ("give up.v Motion", "joined by _"),
        ("run.v Motion:0.5", "whole number"),
        ("run.v Motion:0", "no points"),
        ("run.v", "no points"),
    ] {
        std::fs::write(&file, format!("\u{feff}# Words\r\n\r\ngo.v Motion\r\n{line}\r\n")).unwrap();
        let error = packed(&model, file.path()).unwrap_err();
        assert!(matches!(&error, Error::Options(text) if text.contains("line 4") && text.contains(cause)), "{error}");
    }
}

#[test]
#[cfg(feature = "bundled-model")]
fn the_bundled_file_passes_the_checks_that_a_start_skips_and_its_index_is_current() {
    let bytes = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/weights/kid.safetensors")).unwrap();
    let fresh = pack(&bytes, None).unwrap().bytes;
    let [old, new] = [&bytes, &fresh].map(|bytes| safetensors::SafeTensors::deserialize(bytes).unwrap());
    for (name, tensor) in old.tensors() {
        assert!(new.tensor(&name).is_ok_and(|new| new == tensor), "{name} is stale; run kid-infer pack");
    }
}
