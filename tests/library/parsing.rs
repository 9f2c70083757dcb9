//! What the parser promises whatever its model has learned.

use std::time::Duration;

use kid::{Device, Error, Frame, GivenTarget, Input, Model, ModelOptions, Options, Precision, Sentence, Tokenized};

use super::{annotated, tiny, tiny_path, with_targets};

const TEXT: &str = "Zoë got the book. She went home and got a letter.\n\nGo, move, refuse! Hmm. They receive a book.";

fn parse_with(options: Options, input: &Input) -> kid::Result<Vec<Sentence>> {
    tiny().parser(options)?.parse_input(input)
}

fn frames(input: &Input) -> Vec<Frame> {
    parse_with(Options::default(), input).unwrap().remove(0).frames
}

fn targets(sentence: &str) -> Vec<(Vec<usize>, String)> {
    frames(&Input::Tokens(annotated(sentence))).into_iter().map(|frame| (frame.target.tokens, frame.lu)).collect()
}

fn target(tokens: &[usize], lu: Option<&str>, frame: Option<&str>) -> GivenTarget {
    let mut target = GivenTarget::new(tokens.iter().copied());
    (target.lu, target.frame) = (lu.map(Into::into), frame.map(Into::into));
    target
}

#[test]
fn offsets_lead_back_to_the_record() {
    let sentences = parse_with(Options::default(), &Input::Text(TEXT.into())).unwrap();
    assert_eq!(
        sentences.iter().map(|s| (s.index, s.offset, s.char_offset)).take(2).collect::<Vec<_>>(),
        [(0, 0, 0), (1, 19, 18)]
    );
    for sentence in &sentences {
        assert!(TEXT[sentence.offset..].starts_with(&sentence.text));
        for element in sentence.frames.iter().flat_map(|frame| &frame.elements) {
            assert_eq!(element.text, sentence.text[element.start..element.end]);
            assert!(element.span.contains(&element.head) && (0.0..=1.0).contains(&element.score));
        }
    }
    assert!(sentences.iter().flat_map(|sentence| &sentence.frames).any(|frame| !frame.elements.is_empty()));
}

#[test]
fn units_are_found_inflected_split_and_hyphenated() {
    assert_eq!(
        targets("She/PRP/1 went/VBD/- for/IN/1 books/NNS/2"),
        [(vec![1], "go.v".into()), (vec![3], "book.n".into())]
    );
    assert_eq!(targets("Turned/VBD/- down/RP/0 it/PRP/0"), [(vec![0, 1], "turn down.v".into())]);
    assert_eq!(targets("Turned/VBD/- it/PRP/0 down/RP/0"), [(vec![0, 2], "turn down.v".into())]);
    assert_eq!(targets("Turned/VBD/- left/RB/0 down/IN/0 it/PRP/2"), []);
    assert_eq!(targets("well-known/JJ/-"), [(vec![0], "well-known.a".into())]);
    assert_eq!(targets("well/RB/2 -/HYPH/2 known/JJ/-"), [(vec![0, 1, 2], "well-known.a".into())]);
}

#[test]
fn each_given_target_gets_one_frame_in_order() {
    let given = [
        target(&[3], None, None),
        target(&[1], Some("obtain.v"), None),
        target(&[1], Some("no such.v"), Some("Motion")),
        target(&[4, 0, 4], None, Some("Fame")),
    ];
    let found = frames(&with_targets(annotated("He/PRP/1 got/VBD/- the/DT/3 letters/NNS/1 back/RP/1"), given));
    let found: Vec<_> = found.iter().map(|f| (f.name.as_str(), f.lu.as_str(), f.target.text.as_str())).collect();
    let expected = [
        ("Text", "letter.n", "letters"),
        ("Getting", "obtain.v", "got"),
        ("Motion", "get.v", "got"),
        ("Fame", "he back.pron", "He got the letters back"),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_bad_record_fails_alone_and_names_its_cause() {
    let edited = |edit: fn(&mut Tokenized)| {
        let mut given = Tokenized::new(["We", "go"]);
        edit(&mut given);
        Input::Tokens(given)
    };
    let bad = [
        (edited(|given| given.tokens[1] = " ".into()), "token 1 is empty"),
        (edited(|given| given.pos = Some(vec![])), "pos has 0 entries"),
        (edited(|given| given.heads = Some(vec![Some(1), Some(0)])), "cycle"),
        (edited(|given| given.heads = Some(vec![Some(2), None])), "out of range"),
        (edited(|given| given.targets = Some(vec![GivenTarget::new([])])), "target 0 is empty"),
        (edited(|given| given.targets = Some(vec![GivenTarget::new([2])])), "out of range"),
        (edited(|given| given.targets = Some(vec![target(&[1], None, Some("Motoin"))])), "did you mean \"Motion\""),
        (Input::Line("go ".repeat(1025)), "1024"),
    ];
    let mut parser = tiny().parser(Options::default()).unwrap();
    for (input, cause) in bad {
        let results = parser.parse_batch(&[input, Input::Line("go".into())]).unwrap();
        assert!(matches!(&results[0], Err(Error::Input(message)) if message.contains(cause)), "{results:?}");
        assert_eq!(results[1].as_ref().unwrap()[0].frames[0].name, "Motion");
    }
}

#[test]
fn empty_text_has_no_sentence_and_an_empty_line_has_one() {
    assert_eq!(parse_with(Options::default(), &Input::Text(" \n".into())).unwrap(), []);
    assert_eq!(parse_with(Options::default(), &Input::Line(" ".into())).unwrap(), [Sentence::default()]);
}

#[test]
fn neither_threads_nor_neighbours_change_a_result() {
    // The long sentence has more targets than fit in one batch.
    let inputs: Vec<_> = (1..12).map(|n| Input::Text(TEXT.repeat(n))).chain([Input::Line("go ".repeat(150))]).collect();
    let mut parser = tiny().parser(Options::default()).unwrap();
    let alone: Vec<_> = inputs.iter().map(|input| parser.parse_input(input)).collect();
    assert_eq!(alone[11].as_ref().unwrap()[0].frames.len(), 150);
    for threads in [1, 3] {
        let mut parser = tiny().parser(Options { threads, ..Default::default() }).unwrap();
        parser.warm_up(4, 30).unwrap();
        assert_eq!(parser.parse_batch(&inputs).unwrap(), alone);
    }
}

#[test]
fn only_and_min_score_equal_the_full_result_filtered() {
    let input = Input::Text(TEXT.into());
    let all = parse_with(Options::default(), &input).unwrap();
    for (only, names) in [("Motion", &["Motion"][..]), ("Getting+", &["Getting", "Receiving"]), ("Text", &["Text"])] {
        let mut expected = all.clone();
        expected.iter_mut().for_each(|sentence| sentence.frames.retain(|frame| names.contains(&frame.name.as_str())));
        expected.retain(|sentence| !sentence.frames.is_empty());
        assert!(!expected.is_empty());
        assert_eq!(parse_with(Options { only: vec![only.into()], ..Default::default() }, &input).unwrap(), expected);
    }
    let mut expected = all.clone();
    for sentence in &mut expected {
        sentence.frames.retain(|frame| frame.score >= 0.3);
        sentence.frames.iter_mut().for_each(|frame| frame.elements.retain(|element| element.score >= 0.3));
    }
    assert_ne!(expected, all);
    assert_eq!(parse_with(Options { min_score: 0.3, ..Default::default() }, &input).unwrap(), expected);
}

#[test]
fn wrong_options_are_refused() {
    let refused = |options| matches!(tiny().parser(options), Err(Error::Options(_)));
    assert!(refused(Options { only: vec!["Motoin+".into()], ..Default::default() }));
    assert!(refused(Options { min_score: f32::NAN, ..Default::default() }));
    assert!(refused(Options { threads: usize::MAX, ..Default::default() }));
    for (device, precision) in
        [(Device::Cpu, Precision::F16), (Device::Reference, Precision::Int8), (Device::Cuda(0), Precision::F32)]
    {
        let opened = Model::open_with(tiny_path(1), ModelOptions { device, precision, ..Default::default() });
        assert!(matches!(opened, Err(Error::Options(_))), "{device} {precision}");
    }
}

#[test]
fn a_missed_deadline_leaves_the_parser_usable() {
    let mut parser = tiny().parser(Options { deadline: Some(Duration::ZERO), ..Default::default() }).unwrap();
    assert_eq!(parser.parse(TEXT), Err(Error::Deadline));
    parser.set_deadline(Some(Duration::MAX));
    assert_eq!(parser.parse(TEXT), parse_with(Options::default(), &Input::Text(TEXT.into())));
}

#[test]
fn a_words_senses_are_found_from_any_form() {
    let model = tiny();
    let frames =
        |word| model.senses(word).iter().map(|(_, f)| model.ontology().frame(*f).name.clone()).collect::<Vec<_>>();
    assert_eq!(frames("Got"), ["Getting", "Receiving", "Motion"]);
    assert_eq!(frames("turned down"), ["Refusing"]);
    assert!(frames("xyzzy").is_empty());
}
