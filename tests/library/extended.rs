//! The extended lexicon. The tiny models get so steep a prior that a target's largest share decides its frame.

use kid::{Error, Frame, GivenTarget, Input, Lexicon, Model, ModelOptions, Options, Parser};
use safetensors::Dtype;

use super::model_file::edited_from;
use super::version_2::{packed, sample, sign};
use super::{annotated, on_cpu, tiny, with_targets};

/// A tiny model with `lexicon.txt`, a row for "no frame", and these cuts: the frames', and maybe the elements'.
fn extended(file: &str, cuts: &[f32]) -> Vec<u8> {
    let (network, table) = if file.contains("segrnn") { ("segrnn", "segrnn.frames") } else { ("kid", "kid.nodes") };
    let numbers = |all: &[f32]| (Dtype::F32, vec![all.len()], all.iter().flat_map(|n| n.to_le_bytes()).collect());
    let old = packed(&std::fs::read(sample(file)).unwrap(), &sample("lexicon.txt")).unwrap();
    let new = edited_from(&old, |tensors, metadata| {
        let (_, shape, rows) = tensors.get_mut(table).unwrap();
        rows.extend_from_within(..rows.len() / shape[0]);
        shape[0] += 1;
        let (_, shape, names) = tensors.get_mut(&format!("{table}.names")).unwrap();
        names.extend(b"no frame\n");
        shape[0] = names.len();
        tensors.insert(format!("{network}.lexicon_prior"), numbers(&[100.0, 0.0, 0.0]));
        tensors.insert(format!("{network}.calibration"), numbers(&[&[1.0, 0.0].repeat(4), cuts].concat()));
        sign(tensors, metadata);
    });
    kid::load::pack::pack(&new, None).unwrap().bytes
}

fn parser_with(options: ModelOptions) -> kid::Result<Parser> {
    Model::from_bytes(&extended("v1-target-layer-1.safetensors", &[0.0]), options)?.parser(Options::default())
}

fn parser() -> Parser {
    parser_with(on_cpu()).unwrap()
}

fn with_frames_file(json: &str) -> kid::Result<Parser> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json).unwrap();
    parser_with(ModelOptions { frames: Some(file.path().into()), ..on_cpu() })
}

fn frames(parser: &mut Parser, input: &Input) -> Vec<Frame> {
    parser.parse_input(input).unwrap().into_iter().flat_map(|sentence| sentence.frames).collect()
}

/// Each frame as `target/lu/name`, with a star if it is not listed.
fn describe(frames: &[Frame]) -> String {
    let describe = |f: &Frame| format!("{}/{}/{}{}", f.target.text, f.lu, f.name, if f.listed { "" } else { "*" });
    frames.iter().map(describe).collect::<Vec<_>>().join(", ")
}

fn found(parser: &mut Parser, sentence: &str) -> String {
    describe(&frames(parser, &Input::Tokens(annotated(sentence))))
}

#[test]
fn new_words_and_senses_are_found_unless_framenet_is_asked_for() {
    let sentence = "Things/NNS/1 surged/VBD/- hmm/NN/1 booked/VBD/1 books/NNS/3";
    for file in ["v1-target-layer-1.safetensors", "v1-segrnn-none.safetensors"] {
        let mut parser =
            Model::from_bytes(&extended(file, &[0.0]), on_cpu()).unwrap().parser(Options::default()).unwrap();
        assert_eq!(found(&mut parser, sentence), "surged/surge.v/Motion*, booked/book.v/Getting*, books/book.n/Text");
        parser.set_lexicon(Lexicon::FrameNet);
        assert_eq!(found(&mut parser, sentence), "booked/book.n/Text, books/book.n/Text");
    }
}

#[test]
fn spellings_that_fold_together_add_their_points() {
    assert_eq!(found(&mut parser(), "realized/VBD/-"), "realized/realise.v/Receiving*");
}

#[test]
fn a_word_without_an_entry_of_its_class_takes_its_nearest_other_reading() {
    let found = found(&mut parser(), "a/DT/2 surging/JJ/2 surge/NN/- emailed/VBN/2 Surge/NNP/3");
    assert_eq!(found, "surging/surge.v/Motion*, surge/surge.v/Motion*, emailed/e-mail.n/Text*");
}

#[test]
fn a_plural_with_its_own_entry_keeps_the_singulars_senses() {
    assert_eq!(found(&mut parser(), "letters/NNS/-"), "letters/letter.n/Text");
}

#[test]
fn an_auxiliary_is_no_target() {
    assert_eq!(found(&mut parser(), "We/PRP/2 have/VBP/2 surged/VBN/-"), "surged/surge.v/Motion*");
    assert_eq!(found(&mut parser(), "We/PRP/1 have/VBP/- it/PRP/1"), "have/have.v/Getting*");
}

#[test]
fn a_phrase_competes_with_its_literal_reading() {
    let parser = &mut parser();
    assert_eq!(
        found(parser, "Turn/VB/- the/DT/2 book/NN/0 down/RP/0"),
        "Turn the book down/turn down.v/Refusing, book/book.n/Text"
    );
    assert_eq!(found(parser, "Go/VB/- down/RP/0"), "Go/go.v/Motion");
    assert_eq!(found(parser, "turn/NN/- down/RB/0"), "turn/turn.v/Motion*");
}

#[test]
fn a_preposition_is_left_out_of_a_target_whose_verb_has_the_frame_alone() {
    let parser = &mut parser();
    assert_eq!(found(parser, "Go/VB/- to/IN/0 it/PRP/1"), "Go/go.v/Motion");
    assert_eq!(found(parser, "Go/VB/- for/IN/0 it/PRP/1"), "Go for/go for.v/Getting*");
}

#[test]
fn a_target_that_competed_is_never_certain_and_only_a_verb_is_spared_the_cut() {
    let input = Input::Tokens(annotated("surged/VBD/- books/NNS/0"));
    assert_eq!(frames(&mut parser(), &input)[0].score, 0.9999);
    let strict = Model::from_bytes(&extended("v1-target-layer-1.safetensors", &[1.0]), on_cpu()).unwrap();
    assert_eq!(describe(&frames(&mut strict.parser(Options::default()).unwrap(), &input)), "surged/surge.v/Motion*");
}

#[test]
fn an_element_under_its_cut_is_left_out_and_the_others_stay() {
    let input = Input::Tokens(annotated("Things/NNS/1 surged/VBD/- and/CC/1 we/PRP/4 booked/VBD/1 books/NNS/4"));
    let frames_with = |cuts: &[f32]| {
        let model = Model::from_bytes(&extended("v1-target-layer-1.safetensors", cuts), on_cpu()).unwrap();
        frames(&mut model.parser(Options::default()).unwrap(), &input)
    };
    // The tiny model's frames are nearly certain, so an element's score is its probability given its frame.
    let mut wanted = frames_with(&[0.0]);
    let mut scores: Vec<_> = wanted.iter().flat_map(|frame| &frame.elements).map(|element| element.score).collect();
    scores.sort_by(f32::total_cmp);
    let (lowest, highest) = (scores[0], scores[scores.len() - 1]);
    let cut = (lowest + highest) / 2.0;
    assert!(lowest < cut && cut < highest);

    wanted.iter_mut().for_each(|frame| frame.elements.retain(|element| element.score >= cut));
    let elements = |frames: Vec<Frame>| frames.into_iter().flat_map(|f| f.elements).map(|e| (e.name, e.span, e.score));
    assert!(elements(frames_with(&[0.0, cut])).eq(elements(wanted)));
}

#[test]
fn only_equals_the_full_result_filtered_also_where_a_rival_wins() {
    let sentences = ["Turn/VB/- down/RP/0 books/NNS/0", "Go/VB/- down/RP/0", "things/NNS/1 surge/VBP/-"];
    let text = "He turned down the e-mails. They emailed, got a book and went. Hmm. It surges.";
    let inputs: Vec<_> =
        sentences.map(annotated).map(Input::Tokens).into_iter().chain([Input::Text(text.into())]).collect();
    let parser = &mut parser();
    let all: Vec<_> = inputs.iter().flat_map(|input| frames(parser, input)).collect();
    for name in ["Motion", "Refusing", "Text", "Fame", "Getting"] {
        parser.set_only(&[name]).unwrap();
        let wanted: Vec<_> = all.iter().filter(|frame| frame.name == name).cloned().collect();
        assert_eq!(inputs.iter().flat_map(|input| frames(parser, input)).collect::<Vec<_>>(), wanted, "{name}");
    }
}

#[test]
fn only_finds_a_frame_that_a_given_lemma_alone_evokes() {
    let parser = &mut parser();
    parser.set_only(&["Text"]).unwrap();
    let mut sentence = annotated("tomes/NNS/-");
    assert!(parser.parse_input(&Input::Tokens(sentence.clone())).unwrap().is_empty());
    sentence.lemmas = Some(vec!["book".into()]);
    assert_eq!(describe(&frames(parser, &Input::Tokens(sentence))), "tomes/book.n/Text");
}

#[test]
fn a_given_target_always_gets_a_frame_and_framenets_unit_keeps_its_senses() {
    let named = |token: usize, lu: &str| {
        let mut target = GivenTarget::new([token]);
        target.lu = Some(lu.into());
        target
    };
    let sentence = annotated("Things/NNS/1 got/VBD/- hmm/NN/1");
    let given = [GivenTarget::new([0]), named(0, "surge.v"), named(1, "get.v"), GivenTarget::new([2])];
    let input = with_targets(sentence, given);
    let (new, old) = (frames(&mut parser(), &input), frames(&mut tiny().parser(Options::default()).unwrap(), &input));
    assert_eq!(describe(&new[..2]), "Things/thing.n/Text*, Things/surge.v/Motion*");
    assert_eq!(describe(&new[2..]), describe(&old[2..]));
}

#[test]
fn a_user_can_move_a_word_to_another_frame_under_both_lexicons() {
    let json = r#"{"exclude": {"Motion": ["go.v"]}, "lexical_units": {"Fame": ["go.v", "thing.n"]}}"#;
    let mut parser = with_frames_file(json).unwrap();
    let mut target = GivenTarget::new([0]);
    target.lu = Some("go.v".into());
    let given = with_targets(annotated("went/VBD/-"), [target]);
    for lexicon in [Lexicon::Extended, Lexicon::FrameNet] {
        parser.set_lexicon(lexicon);
        assert_eq!(found(&mut parser, "went/VBD/-"), "went/go.v/Fame*");
        assert_eq!(describe(&frames(&mut parser, &given)), "went/go.v/Fame*");
        assert!(found(&mut parser, "things/NNS/-").starts_with("things/thing.n/"));
    }
}

#[test]
fn a_word_whose_senses_are_all_excluded_is_no_target() {
    let mut parser = with_frames_file(r#"{"exclude": {"Motion": ["surge.v"]}}"#).unwrap();
    assert_eq!(found(&mut parser, "surged/VBD/-"), "");
    let error = with_frames_file(r#"{"exclude": {"Text": ["surge.v"]}}"#).unwrap_err();
    assert!(matches!(&error, Error::Options(text) if text.contains("has no sense in Text")), "{error}");
}
