//! Model files, in the library and in the program, which runs through `scripts/with-standin-gpu`.

use std::path::Path;
use std::process::{Command, Output};

use kid::backend::cuda::kernels::FATBIN;
use kid::backend::{synthetic, verify};
use kid::{Device, Model, ModelOptions, Precision};
use serde_json::{Value, json};

use crate::parse;
use crate::standin::Driver;

const TEXT: &str = "He received the book as a gift from his uncle.";

const SMALL_MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/v1-target-layer-1.safetensors");
const ON_CUDA: [&str; 6] = ["--device", "cuda", "--weights", SMALL_MODEL, "--text", TEXT];

fn program(settings: &str, arguments: &[&str]) -> Command {
    // The first use of the driver builds it, so the script need not.
    drop(Driver::with(""));
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/with-standin-gpu"));
    command.arg(env!("CARGO_BIN_EXE_kid-infer")).args(arguments).env("KID_STANDIN", settings);
    command
}

fn run(settings: &str, arguments: &[&str]) -> Output {
    program(settings, arguments).output().unwrap()
}

#[test]
fn the_bundled_model_gives_the_references_decisions_in_the_library_and_the_program() {
    let driver = Driver::with("");
    let model = Model::bundled_with(ModelOptions { device: Device::Cuda(0), ..Default::default() }).unwrap();
    let deviation = model.self_check().unwrap();
    assert!(deviation.within(verify::tolerance(Precision::F16)) && deviation.choices > 50, "{deviation:?}");

    // The self-check's input is random words, on which a trained model must pass with room to spare.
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
    for (settings, status, code) in [("", "ok", 0), ("devices=0", "unavailable", 0), ("wrong_mma=1", "failed", 1)] {
        let output = run(settings, &["doctor", "--json", "--weights", SMALL_MODEL]);
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((&report["checks"][3]["status"], output.status.code()), (&json!(status), Some(code)), "{report}");
        assert_eq!(report["info"]["device"], if status == "ok" { "cuda:0" } else { "cpu" });
    }
}

#[test]
fn the_toolkits_stub_does_not_hide_the_driver() {
    let stubs = tempfile::tempdir().unwrap();
    let source = "extern \"C\" int cuInit() { return 34; } extern \"C\" int cuDriverGetVersion() { return 34; }";
    std::fs::write(stubs.path().join("stub.cpp"), source).unwrap();
    let flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "stub.cpp", "-o", "libcuda.so"];
    assert!(Command::new("c++").args(flags).current_dir(&stubs).status().unwrap().success());

    let output = program("", &ON_CUDA).env("LD_LIBRARY_PATH", stubs.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn kernels_load_from_a_file_and_a_bad_one_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("other.fatbin");
    let with_file = |arguments: &[&str]| program("", arguments).env("KID_FATBIN", &path).output().unwrap();
    let assert_refused = |cause: &str| {
        let output = with_file(&ON_CUDA);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2));
        assert!(message.contains("other.fatbin") && message.contains(cause), "{message}");
    };
    assert_refused("No such file");
    for bytes in [&[][..], b"KERNEL(gemm)", &FATBIN[..10], &FATBIN[..FATBIN.len() - 8]] {
        std::fs::write(&path, bytes).unwrap();
        assert_refused("not a whole fatbin");
    }

    std::fs::write(&path, FATBIN).unwrap();
    let report: Value =
        serde_json::from_slice(&with_file(&["doctor", "--json", "--weights", SMALL_MODEL]).stdout).unwrap();
    assert!(report["info"]["hardware"].as_str().unwrap().ends_with("other.fatbin"), "{report}");
    assert_eq!(report["ok"], true);
}
