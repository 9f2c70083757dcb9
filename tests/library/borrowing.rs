//! A model file may use the bundled model's word vectors and front end.

use super::model_file::{Metadata, Tensors, assert_refused, edited_from};
use super::version_2::sign;

/// Released files hold these two values, so the bundled model must keep them for ever.
const VECTORS: &str = "09ea35afec11942a8c280c56cbe39386c64a90bf6a4500753781a32a3af3aa6d";
const TAGS: &str = "$ '' , -LRB- -RRB- . : ADD CC CD DT EX FW HYPH IN JJ JJR JJS LS MD NFP NN NNP NNPS NNS PDT POS PRP \
                    PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB XX _SP ``";

/// The bundled model's file, with KID and the parts in `own` alone, which borrows the rest.
fn borrower(own: &[&str], edit: impl FnOnce(&mut Tensors, &mut Metadata)) -> Vec<u8> {
    let bundled = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/weights/kid.safetensors")).unwrap();
    edited_from(&bundled, |tensors, metadata| {
        tensors.retain(|name, _| name.starts_with("kid.") || own.iter().any(|part| name.starts_with(part)));
        metadata.remove("tagger_layers");
        metadata.extend([("borrowed_vectors".into(), VECTORS.into()), ("borrowed_front_end".into(), TAGS.into())]);
        edit(tensors, metadata);
        sign(tensors, metadata);
    })
}

#[test]
fn the_front_end_is_not_lent_without_its_vectors() {
    assert_refused(&borrower(&[], |_, metadata| drop(metadata.remove("borrowed_vectors"))), "without borrowed_vectors");
}

#[test]
#[cfg(not(feature = "bundled-model"))]
fn a_build_without_the_bundled_model_names_the_feature() {
    assert_refused(&borrower(&[], |_, _| ()), "the feature bundled-model");
}

#[cfg(feature = "bundled-model")]
mod with_the_bundled_model {
    use std::borrow::Cow;

    use kid::{Lexicon, Model, Options, Sentence};

    use super::super::on_cpu;
    use super::{assert_refused, borrower};

    fn parse(model: &Model) -> Vec<Sentence> {
        model.parser(Options::default()).unwrap().parse("She gave the children two books.").unwrap()
    }

    #[test]
    fn the_frozen_vectors_and_tags_are_lent_without_a_copy_and_give_the_same_answer() {
        let model = Model::from_bytes(&borrower(&[], |_, _| ()), on_cpu()).unwrap();
        assert!(matches!(model.contents().network.vectors.data, Cow::Borrowed(_)));
        assert_eq!(parse(&model), parse(&Model::bundled_with(on_cpu()).unwrap()));
    }

    #[test]
    fn a_files_own_part_wins_and_must_be_whole() {
        let bytes = borrower(&["targets"], |tensors, _| tensors.get_mut("targets.weights").unwrap().2.fill(0));
        let mut parser = Model::from_bytes(&bytes, on_cpu()).unwrap().parser(Options::default()).unwrap();
        parser.set_lexicon(Lexicon::FrameNet);
        assert_eq!(parser.parse("She gave the children two books.").unwrap()[0].frames, []);
        assert_refused(&borrower(&["targets.names"], |_, _| ()), "\"targets.weights\" is missing");
        assert_refused(&borrower(&["tagger"], |_, _| ()), "tagger_layers");
    }

    #[test]
    fn the_vectors_alone_bring_no_front_end() {
        let bytes = borrower(&[], |_, metadata| drop(metadata.remove("borrowed_front_end")));
        assert_refused(&bytes, "\"ontology\" is missing");
    }

    #[test]
    fn a_file_trained_with_other_vectors_or_tags_is_refused() {
        let with =
            |key: &str, value: &str| borrower(&[], |_, metadata| drop(metadata.insert(key.into(), value.into())));
        assert_refused(&with("borrowed_vectors", "00ff"), "word vectors of another bundled model");
        assert_refused(&with("borrowed_front_end", "NN VB"), "it wants the tags \"NN VB\"");
    }
}
