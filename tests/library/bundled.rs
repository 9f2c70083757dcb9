//! The bundled model is really trained: it gets plain sentences right.
#![cfg(feature = "bundled-model")]

use std::sync::LazyLock;

use kid::{Frame, Model, ModelOptions, Options, Precision};

use super::on_cpu;

static MODEL: LazyLock<Model> = LazyLock::new(|| Model::bundled_with(on_cpu()).unwrap());

fn frames(model: &Model, text: &str) -> Vec<Frame> {
    model.parser(Options::default()).unwrap().parse(text).unwrap().remove(0).frames
}

#[track_caller]
fn assert_evokes(model: &Model, text: &str, name: &str, roles: &[(&str, &str)]) {
    let frames = frames(model, text);
    let frame = frames.iter().find(|frame| frame.name == name).unwrap_or_else(|| panic!("no {name} in {frames:#?}"));
    let found: Vec<_> = frame.elements.iter().map(|element| (element.name.as_str(), element.text.as_str())).collect();
    assert!(roles.iter().all(|role| found.contains(role)), "{text}: {found:?}");
}

#[test]
fn it_says_who_did_what_to_whom() {
    let roles = [("Recipient", "He"), ("Theme", "the book")];
    assert_evokes(&MODEL, "He received the book as a gift from his uncle.", "Receiving", &roles);
    let roles = [("Victim", "The village"), ("Assailant", "by rebels")];
    assert_evokes(&MODEL, "The village was attacked by rebels.", "Attack", &roles);
    assert_evokes(&MODEL, "They turned my request down.", "Respond_to_proposal", &[("Speaker", "They")]);
}

#[test]
fn case_and_dialect_leave_the_frames_alone() {
    let names = |text| frames(&MODEL, text).into_iter().map(|frame| frame.name).collect::<Vec<_>>();
    let clean = names("The neighbors criticized the plan.");
    assert!(clean.iter().any(|name| name == "Judgment_communication"), "{clean:?}");
    assert_eq!(names("The neighbours criticised the plan."), clean);
    assert_eq!(names("THE NEIGHBORS CRITICIZED THE PLAN."), clean);
}

#[test]
fn names_that_are_also_words_are_no_targets() {
    let frames = frames(&MODEL, "Rose told Pat that Grant had phoned Bill and Mark.");
    let targets: Vec<_> = frames.iter().map(|frame| frame.target.text.as_str()).collect();
    assert!(
        targets.contains(&"told") && targets.iter().all(|word| word.starts_with(char::is_lowercase)),
        "{targets:?}"
    );
}

#[test]
fn a_users_frame_works_without_training() {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/frames.json");
    let model = Model::bundled_with(ModelOptions { frames: Some(path), ..on_cpu() }).unwrap();
    let roles = [("Ghoster", "The recruiter"), ("Ghosted", "my sister")];
    assert_evokes(&model, "The recruiter ghosted my sister.", "Ghosting", &roles);
    assert_evokes(&model, "We snagged two tickets.", "Commerce_buy", &[("Buyer", "We")]);
}

#[test]
fn the_cpu_agrees_with_the_reference_in_both_precisions() {
    for precision in [Precision::F32, Precision::Int8] {
        let deviation = Model::bundled_with(ModelOptions { precision, ..on_cpu() }).unwrap().self_check().unwrap();
        assert!(deviation.passes(precision) && deviation.choices > 80, "{precision}: {deviation:?}");
    }
}
