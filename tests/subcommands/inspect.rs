//! `inspect` and `doctor`.

use serde_json::{Value, json};

use crate::{assert_refused, json_output, output};

fn has(list: &Value, key: &str, value: &str) -> bool {
    list.as_array().unwrap().iter().any(|item| item[key] == value)
}

#[test]
fn the_card_names_the_model() {
    let model = kid::Model::bundled().unwrap();
    let card = json_output(&["inspect"]);
    assert_eq!((&card["card"], &card["ontology"]["frames"]), (model.card(), &json!(1221)));
    assert!(output(&["inspect"]).contains(&model.info().sha256));
}

#[test]
fn a_frame_has_elements_words_and_relations() {
    let frame = json_output(&["inspect", "commerce buy"]);
    assert!(has(&frame["elements"], "name", "Buyer") && has(&frame["relations"], "parent", "Getting"));
    let page = output(&["inspect", "Commerce_buy"]);
    assert!(
        page.contains("purchase.v")
            && page.lines().any(|line| line.contains("inherits from") && line.contains("Getting"))
    );
}

#[test]
fn a_word_has_frames_in_any_form() {
    for word in ["bought", "buy.v"] {
        assert!(has(&json_output(&["inspect", word])["frames"], "name", "Commerce_buy"), "{word}");
    }
    assert!(has(&json_output(&["inspect", "gave", "up"])["frames"], "lu", "give up.v"));
}

#[test]
fn an_element_shows_its_definition_and_its_macrorole() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let element = json!({"name": "Ghoster", "definition": "Who stops answering.", "maps_to": ["Abandonment.Agent"]});
    std::fs::write(&file, json!({"frames": [{"name": "Ghosting", "elements": [element]}]}).to_string()).unwrap();
    let command = ["inspect", "Ghosting", "--frames", file.path().to_str().unwrap()];
    assert!(output(&command).contains("[actor] Who stops answering."));
    assert_eq!(json_output(&command)["elements"][0]["macroroles"], json!(["actor"]));
}

#[test]
fn a_plus_lists_the_frames_that_inherit() {
    let frames = &json_output(&["inspect", "Killing+"])["frames"];
    assert!(frames[0]["name"] == "Killing" && has(frames, "name", "Execution") && !has(frames, "name", "Death"));
    assert_refused(&["inspect", "Kiling+"], "did you mean \"Killing\"?");
}

#[test]
fn a_phrase_is_searched_for() {
    for (phrase, frame) in [("buying companies", "Commerce_buy"), ("people who were arrested", "Arrest")] {
        let frames = json_output(&["inspect", phrase])["frames"].clone();
        assert!(frames.as_array().unwrap()[..3].iter().any(|found| found["name"] == frame), "{phrase}: {frames}");
    }
    assert_refused(&["inspect", "zzqx of the vvk"], "neither a frame nor a word");
}

#[test]
fn only_answers_a_word_with_its_frames() {
    assert_refused(&["--text", "x", "--only", "buy"], "Commerce_buy");
    assert_refused(&["--text", "x", "--only", "killing"], "did you mean \"Killing\"?");
}

#[test]
fn a_misspelt_frame_gets_a_hint() {
    assert_refused(&["inspect", "Comerce_buy"], "did you mean \"Commerce_buy\"?");
}

#[test]
fn doctor_checks_every_back_end_of_the_host() {
    let report = json_output(&["doctor"]);
    assert_eq!(report["ok"], true);
    let checks = report["checks"].as_array().unwrap();
    for (check, (device, precision)) in checks.iter().zip([("reference", "f32"), ("cpu", "f32"), ("cpu", "int8")]) {
        assert_eq!([&check["device"], &check["precision"], &check["status"]], [device, precision, "ok"]);
        assert!(check["deviation"]["choices"].as_u64() > Some(0));
    }
    assert_eq!(checks[3]["device"], "cuda:0");
    assert_eq!(checks[3]["status"] == "ok", report["info"]["fallback"].is_null());
}
