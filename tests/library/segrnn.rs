//! The SegRNN, from records to frames. `training/tests/tiny_segrnn.py` wrote its models and PyTorch's answers.

use kid::formats::record::Record;
use kid::syntax::given::Needs;
use kid::syntax::{Analysis, features, spans, tree::Tree, words::WordCache};
use kid::{Device, Error, Input, Model, ModelOptions, Options, Precision, Tokenized};
use serde::Deserialize;

use super::model_file::{assert_refused, edited_from};
use super::{annotated, on_cpu, tiny_path};

const SYNTAXES: [&str; 3] = ["none", "dependency", "constituency"];

fn path(syntax: &str) -> std::path::PathBuf {
    tiny_path(0).with_file_name(format!("v1-segrnn-{syntax}.safetensors"))
}

#[derive(Deserialize)]
struct Expected {
    answers: Vec<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    frame: String,
    probability: f32,
    /// The role, the span and the marginal.
    elements: Vec<(String, usize, usize, f32)>,
}

#[test]
fn records_get_pytorchs_answers_with_each_kind_of_syntax() {
    for (syntax, device) in SYNTAXES.into_iter().flat_map(|syntax| [(syntax, Device::Reference), (syntax, Device::Cpu)])
    {
        let options = ModelOptions { device, precision: Precision::F32, ..Default::default() };
        let mut parser = Model::open_with(path(syntax), options).unwrap().parser(Options::default()).unwrap();
        let mut elements = 0;
        for line in std::fs::read_to_string(path(syntax).with_extension("jsonl")).unwrap().lines() {
            let frames = parser.parse_input(&Record::from_json(line).input.unwrap()).unwrap().remove(0).frames;
            let answers = serde_json::from_str::<Expected>(line).unwrap().answers;
            assert_eq!(frames.len(), answers.len());
            for (frame, answer) in frames.iter().zip(answers) {
                assert!(frame.name == answer.frame && (frame.score - answer.probability).abs() < 1e-4, "{frame:?}");
                assert_eq!(frame.elements.len(), answer.elements.len(), "{syntax} {frame:?}");
                for (element, (role, start, end, marginal)) in frame.elements.iter().zip(answer.elements) {
                    assert_eq!((&element.name, element.span.clone()), (&role, start..end), "{syntax}");
                    assert!((element.score - answer.probability * marginal).abs() < 1e-4, "{syntax} {element:?}");
                    elements += 1;
                }
            }
        }
        assert!(elements >= 10, "{syntax} has only {elements} elements to compare");
    }
}

#[test]
fn the_self_check_passes_with_each_kind_of_syntax() {
    for syntax in SYNTAXES {
        let deviation = Model::open_with(path(syntax), on_cpu()).unwrap().self_check().unwrap();
        assert!(deviation.passes(Precision::Int8), "{syntax}: {deviation:?}");
    }
}

#[test]
fn a_record_without_the_syntax_that_the_model_reads_is_told_so() {
    for (syntax, key) in [("dependency", "\"deprels\""), ("constituency", "\"tree\"")] {
        let mut parser = Model::open_with(path(syntax), on_cpu()).unwrap().parser(Options::default()).unwrap();
        let whole = Input::Tokens(with_syntax("He/PRP/1 got/VBD/-", "nsubj ROOT", "(S (NP He) (VP got))"));
        let inputs = [Input::Text("He got it.".into()), whole, Input::Tokens(annotated("He/PRP/1 got/VBD/-"))];
        let [text, whole, bare] = &parser.parse_batch(&inputs).unwrap()[..] else { panic!() };
        assert_eq!(whole.as_ref().unwrap()[0].frames.len(), 1);
        for result in [text, bare] {
            assert!(matches!(result, Err(Error::Input(message)) if message.contains(key)), "{result:?}");
        }
    }
}

#[test]
fn the_model_without_syntax_does_not_read_the_tree() {
    let mut parser = Model::open_with(path("none"), on_cpu()).unwrap().parser(Options::default()).unwrap();
    let [a, b] = ["He/PRP/1 got/VBD/- the/DT/3 book/NN/1", "He/PRP/- got/VBD/0 the/DT/1 book/NN/2"].map(|sentence| {
        let frames = parser.parse_input(&Input::Tokens(annotated(sentence))).unwrap().remove(0).frames;
        frames.iter().flat_map(|frame| frame.elements.iter().map(|e| (e.span.clone(), e.score))).collect::<Vec<_>>()
    });
    assert!(a == b && !a.is_empty(), "{a:?} {b:?}");
}

#[test]
fn new_words_are_taken_and_new_frames_refused() {
    let with = |frames| Model::open_with(path("none"), ModelOptions { frames: Some(frames), ..on_cpu() });
    let error = with(tiny_path(0).with_file_name("v1-frames.json")).unwrap_err();
    assert!(matches!(&error, Error::Options(message) if message.contains("no frame knowledge graph")), "{error}");

    let words = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("segrnn-words.json");
    std::fs::write(&words, r#"{"lexical_units": {"Getting": ["snag.v"]}}"#).unwrap();
    let mut parser = with(words).unwrap().parser(Options::default()).unwrap();
    let parsed = parser.parse_input(&Input::Tokens(annotated("They/PRP/1 snag/VBP/- it/PRP/1"))).unwrap();
    assert_eq!(parsed[0].frames[0].name, "Getting");
}

#[test]
fn a_damaged_file_is_refused_with_the_cause() {
    let whole = std::fs::read(path("dependency")).unwrap();
    let with =
        |key: &str, value: &str| edited_from(&whole, |_, metadata| drop(metadata.insert(key.into(), value.into())));
    assert_refused(&with("longest_span", "0"), "longest_span");
    assert_refused(&with("longest_span", "33"), "longest_span");
    assert_refused(&with("target_layer", "2"), "target_layer");
    assert_refused(&with("syntax", "ccg"), "upgrade");
    let names = safetensors::SafeTensors::deserialize(&whole)
        .unwrap()
        .names()
        .into_iter()
        .map(String::from)
        .collect::<Vec<_>>();
    for name in names.iter().filter(|name| name.starts_with("segrnn.")) {
        assert_refused(&edited_from(&whole, |tensors, _| drop(tensors.remove(name))), name);
    }
    let renamed = edited_from(&whole, |tensors, _| tensors.get_mut("segrnn.frames.names").unwrap().2[0] = b'J');
    assert_refused(&renamed, "lacks \"Getting\"");
}

fn with_syntax(sentence: &str, deprels: &str, tree: &str) -> Tokenized {
    let mut given = annotated(sentence);
    (given.deprels, given.tree) = (Some(deprels.split(' ').map(String::from).collect()), Some(tree.into()));
    given
}

/// "He got the book from home", with only the syntax that is needed.
fn analysis(needs: Needs, cache: &WordCache) -> Analysis<'_> {
    let given = with_syntax(
        "He/PRP/1 got/VBD/- the/DT/3 book/NN/1 from/IN/1 home/NN/4",
        "nsubj ROOT det dobj prep pobj",
        "(S (NP He) (VP got (NP the book) (PP from (NP home))))",
    );
    Analysis {
        words: cache.read(given.tokens.iter().map(String::as_str)),
        tags: given.pos.iter().flatten().map(|tag| cache.given_tag(tag)).collect(),
        lemmas: given.tokens.iter().map(|token| cache.given_lemma(token)).collect(),
        tree: Tree::new(given.heads.clone().unwrap()),
        given: needs.take(Some(&given)).unwrap(),
    }
}

/// All the names for the span of two tokens from `start`, seen from "book".
fn names(sentence: &Analysis<'_>, start: usize) -> String {
    let span = &spans::spans::<String>(sentence, 0..6, 2)[sentence.words.len() + start];
    let path = &spans::paths::<String>(sentence, 0..6, &[3])[span.node];
    format!("{} {} {}", span.features.join(" "), path.feature, path.steps.join(" ").trim_end_matches(" end"))
}

#[test]
fn a_span_is_described_by_its_head_word() {
    let cache = WordCache::default();
    let sentence = analysis(Needs { deprels: true, tree: false }, &cache);
    assert_eq!(names(&sentence, 4), "label=prep out=1 head=from <dobj >prep");
    assert_eq!(names(&sentence, 1), "label=ROOT out=2 head=got <dobj");
    assert_eq!(names(&sentence, 2), "label=dobj out=1 head=book end");
}

#[test]
fn a_span_is_described_by_the_phrase_around_it() {
    let cache = WordCache::default();
    let sentence = analysis(Needs { deprels: false, tree: true }, &cache);
    assert_eq!(names(&sentence, 4), "phrase=true type=PP ancestor=VP <NP =VP >PP");
    assert_eq!(names(&sentence, 0), "phrase=false type= ancestor=S <NP <VP =S");
}

#[test]
fn places_count_the_distance_to_the_target() {
    assert_eq!(features::distances(7, &[2, 4]), [4, 2, 0, 1, 0, 3, 5]);
    let far = features::distances(100, &[0]);
    assert_eq!([16, 17, 20, 21, 99].map(|token| far[token]), [33, 35, 35, 37, 47]);
}

#[test]
#[cfg(feature = "bundled-model")]
fn the_shipped_model_is_small_and_parses_plain_text() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/weights/segrnn.safetensors");
    assert!(std::fs::metadata(path).unwrap().len() <= 4 << 20);
    let model = Model::open_with(path, on_cpu()).unwrap();
    assert!(model.self_check().unwrap().passes(Precision::Int8));
    let frames = model.parser(Options::default()).unwrap().parse("He received the book.").unwrap().remove(0).frames;
    let elements: Vec<_> = frames[0].elements.iter().map(|element| (&element.name[..], &element.text[..])).collect();
    assert_eq!((&frames[0].name[..], elements), ("Receiving", vec![("Recipient", "He"), ("Theme", "the book")]));
}
