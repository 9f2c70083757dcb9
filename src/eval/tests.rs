//! Expected values are worked out by hand from the rules in `docs/scoring.md`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::*;
use crate::formats::write::tests::sentence as parsed;
use crate::formats::write::{Format, RecordInfo, Writer};

/// Walk and Ride are each one step from Go; Ride by two relations, of which one maps its Mover.
fn ontology() -> Ontology {
    let frame = |name: &str| {
        let elements = [("Mover", "Core"), ("Path", "Core"), ("Time", "Peripheral"), ("Area", "Core-Unexpressed")];
        let elements = elements.map(|(name, kind)| json!({"name": name, "core_type": kind}));
        json!({"name": name, "elements": elements, "units": []})
    };
    let link = |kind: &str, parent: &str, child: &str, mappings: Value| json!({"kind": kind, "parent": parent, "child": child, "mappings": mappings});
    let relations = [
        link("Inheritance", "Go", "Walk", json!([["Mover", "Mover"]])),
        link("Inheritance", "Go", "Ride", json!([["Mover", "Mover"]])),
        link("Using", "Go", "Ride", json!([])),
        link("See_also", "Go", "Stay", json!([["Mover", "Mover"]])),
    ];
    serde_json::from_value(json!({"frames": (["Go", "Walk", "Ride", "Stay"].map(frame)), "relations": relations}))
        .unwrap()
}

fn frame(name: &str, target: usize, elements: &[(&str, usize, usize)]) -> Value {
    let elements: Vec<_> =
        elements.iter().map(|(name, start, end)| json!({"name": name, "span": [start, end]})).collect();
    json!({"name": name, "target": {"tokens": [target]}, "elements": elements})
}

fn report(gold: &[&[Value]], predicted: &[&[Value]]) -> Report {
    let read = |sentences: &[&[Value]]| -> Vec<AnnotatedSentence> {
        sentences
            .iter()
            .map(|frames| serde_json::from_value(json!({"tokens": [], "frames": frames})).unwrap())
            .collect()
    };
    let all = &read(predicted);
    Report::new(&ontology(), &read(gold), Predictions { gold_frames: all, gold_targets: all, own_targets: all })
}

fn tally(matched: f64, predicted: f64, gold: f64) -> Tally {
    Tally { matched, predicted, gold }
}

#[test]
fn only_core_elements_are_worth_one_and_only_on_their_exact_span() {
    let gold = frame("Go", 1, &[("Mover", 0, 1), ("Time", 2, 4), ("Area", 4, 5)]);
    let total = report(&[&[gold]], &[&[frame("Go", 1, &[("Mover", 0, 1), ("Time", 2, 3)])]]).total;
    assert_eq!((total.frame, total.argument, total.full), (tally(1., 1., 1.), tally(1., 1.5, 2.), tally(2., 2.5, 3.)));
    assert_eq!((total.full.precision(), total.argument.recall(), total.frame.f1()), (80.0, 50.0, 100.0));
}

#[test]
fn pieces_are_one_item_except_for_path() {
    let gold = frame("Go", 1, &[("Mover", 0, 1), ("Mover", 2, 3), ("Path", 3, 4), ("Path", 4, 5)]);
    let half = frame("Go", 1, &[("Mover", 0, 1), ("Path", 4, 5), ("Path", 4, 5)]);
    assert_eq!(report(&[&[gold]], &[&[half]]).total.argument, tally(1., 2., 3.));
}

#[test]
fn of_two_frames_on_one_target_the_later_stands() {
    let total = report(&[&[frame("Stay", 1, &[]), frame("Go", 1, &[])]], &[&[frame("Go", 1, &[])]]).total;
    assert_eq!(total.frame, tally(1., 1., 1.));
}

#[test]
fn a_sentence_whose_gold_is_worth_nothing_is_skipped() {
    let guess = [frame("Go", 1, &[("Mover", 0, 1)])];
    let total = report(&[&[frame("Go", 1, &[])], &[]], &[&guess, &guess]).total;
    assert_eq!((total.argument, total.full), (Tally::default(), tally(1., 2., 1.)));
    assert_eq!(total.argument.f1(), 0.0);
}

#[test]
fn a_wrong_frame_earns_only_partial_credit() {
    let elements = [("Mover", 0, 1), ("Time", 2, 3)];
    // Ride has two last edges from Walk, and its Mover one. Time is not mapped.
    for (name, credit) in [("Go", 0.8 * 2.0), ("Ride", 0.64 * 1.5), ("Stay", 0.0), ("Unheard_of", 0.0)] {
        let total = report(&[&[frame("Walk", 1, &elements)]], &[&[frame(name, 1, &elements)]]).total;
        assert_eq!((total.full.matched, total.argument.matched, total.target.matched), (0.0, 0.0, 1.0));
        assert!((total.full_partial.matched - credit).abs() < 1e-9, "{name}: {:?}", total.full_partial);
    }
}

#[test]
fn each_frame_has_its_own_counts() {
    let report =
        report(&[&[frame("Go", 0, &[]), frame("Go", 1, &[])]], &[&[frame("Go", 0, &[]), frame("Stay", 1, &[])]]);
    assert_eq!((report.by_frame["Go"].frame, report.by_frame["Stay"].frame), (tally(1., 1., 2.), tally(0., 1., 0.)));
}

#[test]
fn calibration_error_weighs_each_bin_by_its_size() {
    let scored = |name, target, score: f32| {
        let mut frame = frame(name, target, &[]);
        frame["score"] = json!(score);
        frame
    };
    let gold = [0, 1, 2, 3].map(|target| frame("Go", target, &[]));
    let guesses = [scored("Go", 0, 0.75), scored("Stay", 1, 0.75), scored("Go", 2, 1.0), scored("Go", 3, 0.25)];
    let report = report(&[&gold], &[&guesses]);
    assert_eq!(report.frame_calibration_error, Some((2.0 * 0.25 + 0.0 + 0.75) / 4.0));
    assert_eq!(report.element_calibration_error, None);
}

/// A folder with a gold file of three sentences, and a way to write them in any format.
fn files() -> (tempfile::TempDir, Gold, impl Fn(Format) -> String) {
    let sentences = [
        parsed("Zoë walked far off", &[("Walk", &[1, 3], &[("Mover", 0..1), ("Path", 2..4)]), ("Go", &[3], &[])]),
        parsed("Hm", &[]),
        parsed("She rode up down", &[("Ride", &[1], &[("Path", 2..3), ("Path", 3..4)])]),
    ];
    let render = move |format| {
        let mut out = Vec::new();
        Writer { format, ..Writer::default() }.record(&mut out, &RecordInfo::default(), &sentences);
        String::from_utf8(out).unwrap()
    };
    let folder = tempfile::tempdir().unwrap();
    let gold = Gold::read(&save(&folder, "gold", &render(Format::Jsonl))).unwrap();
    (folder, gold, render)
}

fn save(folder: &tempfile::TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path
}

#[test]
fn what_is_written_in_any_scored_format_reads_back_whole() {
    let (folder, gold, render) = files();
    let as_open_sesame = render(Format::Conll).replace("\tShe\t", "\tshe\t").replace("\tZoë\t", "\tUNK\t");
    for text in [render(Format::Jsonl), render(Format::Semafor), render(Format::Conll), as_open_sesame] {
        let all = &gold.read_predictions(&save(&folder, "predicted", &text)).unwrap();
        let predictions = Predictions { gold_frames: all, gold_targets: all, own_targets: all };
        assert_eq!(Report::new(&ontology(), gold.sentences(), predictions).total.full, tally(7., 7., 7.), "{text}");
    }
}

#[test]
fn predictions_that_do_not_pair_up_are_refused_with_the_line() {
    let (folder, gold, render) = files();
    let (jsonl, conll) = (render(Format::Jsonl), render(Format::Conll));
    for (text, fault) in [
        (jsonl.replace("\"Hm\"", "\"Oh\""), "predicted:2: the tokens differ"),
        (jsonl.repeat(2), "has 6 sentences"),
        (String::new(), "has 0 sentences"),
        (jsonl.replace("[3,4]", "[3,9]"), "predicted:3: the span of \"Path\""),
        (render(Format::Semafor).replace("\"end\":2,", "\"end\":99999999999,"), "predicted:1: the target"),
        (conll.replace("\trode\t", "\tflew\t"), "predicted:11: the tokens"),
        (conll.replace("S-Mover", "Mover"), "predicted:1: a role is"),
        (conll.replace("\tS-Mover", ""), "found 14"),
    ] {
        let message = gold.read_predictions(&save(&folder, "predicted", &text)).unwrap_err().to_string();
        assert!(message.contains(fault), "{message}");
    }
}
