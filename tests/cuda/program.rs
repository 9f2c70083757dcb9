//! Model files, in the library and in the program, which runs through `scripts/with-standin-gpu`.

use std::path::Path;
use std::process::{Command, Output};

use kid::backend::{synthetic, verify};
use kid::{Device, Model, ModelOptions, Precision};
use serde_json::{Value, json};

use crate::parse;
use crate::standin::Driver;

const TEXT: &str = "He received the book as a gift from his uncle.";

fn run(settings: &str, arguments: &[&str]) -> Output {
    // The first turn at the driver builds it, so the script need not.
    drop(Driver::with(""));
    Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/with-standin-gpu"))
        .arg(env!("CARGO_BIN_EXE_kid-infer"))
        .args(arguments)
        .env("KID_STANDIN", settings)
        .output()
        .unwrap()
}

#[test]
fn the_bundled_model_gives_the_references_decisions_in_the_library_and_the_program() {
    let driver = Driver::with("");
    let model = Model::bundled_with(ModelOptions { device: Device::Cuda(0), ..Default::default() }).unwrap();
    let deviation = model.self_check().unwrap();
    assert!(deviation.within(verify::tolerance(Precision::F16)) && deviation.choices > 50, "{deviation:?}");

    // The canary's input is random words, on which a trained model must pass with room to spare.
    let network = &model.contents().network;
    let batch = synthetic::batch(network, &[(12, 4), (20, 4)], 2);
    let decisions = parse(&mut *model.backend().engine.clone().worker().unwrap(), &batch);
    let on_noise = verify::decisions(network, &batch, &decisions);
    println!("on text: {deviation:?}\non noise: {on_noise:?}");
    assert!(on_noise.within(verify::tolerance(Precision::F16) / 2.0), "{on_noise:?}");

    let sentence = model.parser(Default::default()).unwrap().parse(TEXT).unwrap().remove(0);
    let expected: Vec<_> = sentence.frames.iter().map(|frame| json!([frame.name, frame.elements.len()])).collect();
    drop((model, driver));

    let output = run("capability=86,order=1", &["--device", "cuda", "--format", "jsonl", "--text", TEXT]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let record: Value = serde_json::from_slice(&output.stdout).unwrap();
    let summary = |frame: &Value| json!([frame["name"], frame["elements"].as_array().unwrap().len()]);
    assert_eq!(record["frames"].as_array().unwrap().iter().map(summary).collect::<Vec<_>>(), expected);
    assert!(!expected.is_empty());
}

#[test]
fn every_small_model_file_agrees_with_the_reference_on_text() {
    let _driver = Driver::with("order=2");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut with_bert = 0;
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "safetensors")) {
        let options =
            ModelOptions { device: Device::Cuda(0), bert: Some(folder.join("tiny-bert")), ..Default::default() };
        let model = Model::open_with(&file, options).unwrap();
        let deviation = model.self_check().unwrap();
        println!("{file:?}: {deviation:?}");
        assert!(deviation.within(verify::tolerance(Precision::F16) / 2.0), "{file:?}: {deviation:?}");
        with_bert += usize::from(model.contents().network.bert().is_some());
    }
    assert!(with_bert > 0);
}

#[test]
fn asking_for_a_gpu_that_is_missing_says_so() {
    let output = run("devices=0", &["--device", "cuda", "--text", TEXT]);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("sees no GPU"));
}

#[test]
fn doctor_tells_a_gpu_that_is_wrong_from_one_that_is_missing() {
    let small = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/v1-target-layer-1.safetensors");
    for (settings, status, code) in [("", "ok", 0), ("devices=0", "unavailable", 0), ("wrong_mma=1", "failed", 1)] {
        let output = run(settings, &["doctor", "--json", "--weights", small]);
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((&report["checks"][3]["status"], output.status.code()), (&json!(status), Some(code)), "{report}");
        assert_eq!(report["info"]["device"], if status == "ok" { "cuda:0" } else { "cpu" });
    }
}
