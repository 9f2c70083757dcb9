//! `eval`. The scoring rules have their own tests, beside the scorer.

use serde_json::json;

use crate::{Folder, assert_refused, json_output, output};

const GOLD: &str = r#"{"tokens": ["She", "sold", "the", "car", "today"], "frames": [{"name": "Commerce_sell", "lu": "sell.v", "target": {"tokens": [1]}, "elements": [{"name": "Seller", "span": [0, 1]}, {"name": "Goods", "span": [2, 4]}, {"name": "Time", "span": [4, 5]}]}]}
{"tokens": ["He", "got", "a", "cold"], "frames": [{"name": "Getting", "lu": "get.v", "target": {"tokens": [1]}, "elements": [{"name": "Recipient", "span": [0, 1]}]}]}
{"tokens": ["Hm"]}
"#;

#[test]
fn a_file_is_scored_with_the_models_ontology() {
    let folder = Folder::new();
    let (gold, predicted) = (folder.write("gold", GOLD), folder.write("predicted", &GOLD.replace("Getting", "Color")));
    let args = ["eval", &gold, "--pred", &predicted, "--by", "frame", "--device", "cpu"];
    let scores = json_output(&args);
    // Selling is worth 3.5 and Getting 2. Color has no Recipient, so it claims only 1.5.
    assert_eq!(scores["frame_accuracy"], 50.0);
    assert_eq!(scores["full_precision"], 70.0);
    assert_eq!(scores["target_f1"], 100.0);
    let missed = json!({"gold": 1, "predicted": 0, "correct": 0, "frame_f1": 0.0, "argument_f1": 0.0, "full_f1": 0.0, "end_to_end_f1": 0.0});
    assert_eq!(scores["by_frame"]["Getting"], missed);
    assert!(output(&args).contains("66.67"));
}

#[test]
fn the_model_scores_as_its_own_output_does_in_every_format() {
    let folder = Folder::new();
    let gold = folder.write("gold.jsonl", GOLD.replace(r#"["Hm"]"#, r#"["Hm"], "frames": []"#).as_str());
    let scores = json_output(&["eval", &gold, "--device", "cpu"]);
    assert_eq!(scores["info"]["device"], "cpu");
    assert!(scores["frame_calibration_error"].is_f64());
    for (given, format, figure) in [
        (&["--given", "frames"][..], "conll", "argument_f1"),
        (&["--given", "targets"], "jsonl", "full_f1_partial"),
        (&["--lexicon", "framenet"], "semafor", "end_to_end_f1"),
    ] {
        let predicted =
            folder.write(format, &output(&[&[&gold, "--format", format, "--device", "cpu"], given].concat()));
        assert_eq!(json_output(&["eval", &gold, "--pred", &predicted])[figure], scores[figure], "{figure}");
    }
}

#[test]
fn open_sesames_columns_are_gold_too() {
    let folder = Folder::new();
    let given = folder.write("given.jsonl", GOLD.replace(r#"["Hm"]"#, r#"["Hm"], "frames": []"#).as_str());
    let [jsonl, conll] = ["jsonl", "conll"].map(|format| {
        let gold = folder.write(format, &output(&[&given, "--given", "frames", "--format", format, "--device", "cpu"]));
        json_output(&["eval", &gold, "--device", "cpu"])
    });
    assert_eq!(conll["targets"], 2);
    for figure in ["frame_accuracy", "argument_f1", "full_f1", "end_to_end_f1"] {
        assert_eq!(conll[figure], jsonl[figure], "{figure}");
    }
}

#[test]
fn a_bad_gold_file_is_refused_with_its_line() {
    let folder = Folder::new();
    for (text, cause) in [
        (GOLD.replace("Getting", "Geting"), "gold:2: "),
        (GOLD.replace("[4, 5]", "[4, 6]"), "gold:1: the span of \"Time\""),
        (format!("{GOLD}\nnot JSON"), "gold:5: "),
        (String::new(), "no gold frames"),
    ] {
        assert_refused(&["eval", &folder.write("gold", &text)], cause);
    }
}
