//! The user's own frames.

use std::path::Path;

use kid::load::pack::pack;
use kid::{Error, Input, Macrorole, Model, ModelOptions, Options};
use safetensors::Dtype;

use super::model_file::{assert_refused, edited_from};
use super::{annotated, on_cpu, tiny, tiny_path};

fn with_file(path: &Path) -> kid::Result<Model> {
    Model::open_with(tiny_path(1), ModelOptions { frames: Some(path.into()), ..on_cpu() })
}

fn extended() -> Model {
    with_file(&tiny_path(1).with_file_name("v1-frames.json")).unwrap()
}

#[test]
fn a_users_unit_is_a_target_where_its_part_of_speech_matches() {
    let input = Input::Tokens(annotated("She/PRP/1 snapped/VBD/- it/PRP/1 up/RP/1 and/CC/1 moseyed/VBD/1 off/RP/5"));
    let frames = extended().parser(Options::default()).unwrap().parse_input(&input).unwrap().remove(0).frames;
    let found: Vec<_> = frames.iter().map(|frame| (frame.name.as_str(), frame.lu.as_str())).collect();
    assert_eq!(found, [("Snagging", "snap up.v"), ("Motion", "mosey.v")]);
    assert!(frames[0].elements.iter().all(|element| ["Snagger", "Prize", "Time"].contains(&element.name.as_str())));
}

#[test]
fn the_models_own_frames_stay_bit_for_bit() {
    let parse = |model: Model| model.parser(Options::default()).unwrap().parse("He got it, received a book and went.");
    assert_eq!(parse(extended()), parse(tiny()));
}

#[test]
fn new_nodes_hear_from_the_frames_and_elements_that_they_name() {
    let model = extended();
    let fkg = &model.contents().network.kid().unwrap().fkg;
    let [getting, receiving, snagging] =
        ["Getting", "Receiving", "Snagging"].map(|f| model.ontology().find(f).unwrap());
    assert_eq!(fkg.relations[1].neighbours(snagging.index()), [getting.0, receiving.0]);
    let second = |frame| fkg.elements_of(frame).start + 1;
    assert_eq!(fkg.relations[2].neighbours(second(snagging) as usize), [second(getting), second(receiving)]);
    assert!(model.self_check().unwrap().passes(kid::Precision::Int8));
}

#[test]
fn a_tuned_model_keeps_the_macroroles_of_its_frames_and_lends_them_to_new_ones() {
    let tuned_on = |frames: &str| {
        edited_from(&std::fs::read(tiny_path(1)).unwrap(), |tensors, _| {
            tensors.insert("user_frames".into(), (Dtype::U8, vec![frames.len()], frames.into()));
        })
    };
    let tuned = tuned_on(r#"{"frames": [{"name": "Motion", "elements": [{"name": "Goal", "macrorole": "actor"}]}]}"#);
    let file = tempfile::NamedTempFile::new().unwrap();
    let added = r#"{"frames": [{"name": "Luring", "elements": [{"name": "Bait", "maps_to": ["Motion.Goal"]}]}]}"#;
    std::fs::write(&file, added).unwrap();
    let options = ModelOptions { frames: Some(file.path().into()), ..on_cpu() };
    let model = Model::from_bytes(&pack(&tuned, None).unwrap().bytes, options).unwrap();
    for (frame, element) in [("Motion", "Goal"), ("Luring", "Bait")] {
        assert_eq!(Vec::from_iter(model.contents().user_roles.macroroles(frame, element)), [Macrorole::Actor]);
    }
    assert_refused(&tuned_on("{"), "\"user_frames\" is damaged");
}

#[test]
fn a_mistake_in_the_file_is_named() {
    let many: Vec<_> = (0..33).map(|n| format!(r#"{{"name": "E{n}"}}"#)).collect();
    let too_many = format!(r#"{{"frames": [{{"name": "A", "elements": [{}]}}]}}"#, many.join(","));
    let cases = [
        (r#"{"frames": [{"name": "A", "related": ["Geting"]}]}"#, "did you mean \"Getting\""),
        (r#"{"lexical_units": {"motion": ["zoom.v"]}}"#, "did you mean \"Motion\""),
        (r#"{"frames": [{"name": "A", "elements": [{"name": "B", "maps_to": ["Motion.Gaol"]}]}]}"#, "mean \"Goal\""),
        (r#"{"frames": [{"name": "A", "elements": [{"name": "B", "maps_to": ["Goal"]}]}]}"#, "Frame.Element"),
        (r#"{"frames": [{"name": "A", "elements": [{"name": "B"}, {"name": "B"}]}]}"#, "\"B\" twice"),
        (r#"{"frames": [{"name": "A"}, {"name": "A"}]}"#, "\"A\" is defined twice"),
        (r#"{"frames": [{"name": "Motion"}]}"#, "Motion exists already"),
        (r#"{"frames": [{"name": "A", "lexical_units": ["zoom"]}]}"#, "\"zoom\" should be"),
        (r#"{"frames": [{"name": "A", "element": []}]}"#, "unknown field `element`"),
        ("{\n\"frames\": [,]}", "line 2"),
        (&too_many, "33 elements"),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    for (json, cause) in cases {
        std::fs::write(&file, json).unwrap();
        let opened = with_file(file.path());
        assert!(matches!(&opened, Err(Error::Options(message)) if message.contains(cause)), "{json}: {opened:?}");
    }
}
