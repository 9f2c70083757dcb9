//! A GPU that is missing, old, full, wrong or lost gives an error that names the cause, and never a wrong answer.

use std::sync::Arc;

use kid::backend::synthetic::{self, SegRnnSizes, Sizes};
use kid::backend::{Engine, Limits, cuda, select};
use kid::network::bert::{Shape, Weights};
use kid::network::{Architecture, Network};
use kid::{Device, Error, Precision};

use crate::standin::{Driver, in_child};
use crate::{parse, tag};

fn small() -> Network {
    synthetic::network(&Sizes::SMALL, 1)
}

fn with_bert(width: usize, heads: usize, inner: usize) -> Sizes {
    Sizes { bert: Some((Shape { pieces: 9, positions: 9, width, heads, inner }, 1)), ..Sizes::SMALL }
}

fn with_segrnn(sizes: SegRnnSizes) -> Sizes {
    Sizes { segrnn: Some(sizes), ..Sizes::SMALL }
}

fn refusal(network: &Network, ordinal: usize) -> String {
    match cuda::open(network, ordinal) {
        Err(Error::DeviceUnavailable(cause)) => cause,
        other => panic!("expected an unavailable device, got {:?}", other.map(|engine| engine.hardware())),
    }
}

#[test]
fn what_is_missing_is_named_and_auto_falls_back() {
    let network = Arc::new(small());
    for (settings, cause) in [
        ("stub=1", "toolkit's stub"),
        ("devices=0", "sees no GPU"),
        ("driver=11080", "supports CUDA 11.8; 12.0 is needed"),
        ("capability=70", "compute capability 7.0; 7.5 or later"),
        ("capability=110,driver=12080", "need CUDA 12.9 for that (driver 575 or later)"),
        ("wrong_mma=1", "failed its self-check"),
        ("fail_launch=2", "launch failure"),
        ("fail_launch=9", "launch failure"),
    ] {
        let driver = Driver::with(settings);
        assert!(refusal(&network, 0).contains(cause), "{settings}");
        driver.configure(settings);
        let selected = select(&network, Device::Auto, Precision::Auto).unwrap();
        assert_eq!(selected.device, Device::Cpu);
        assert!(selected.fallback.unwrap().contains(cause), "{settings}");
        assert_eq!((driver.count("bytes"), driver.count("handles")), (0, 0), "{settings} leaks");
    }
}

#[test]
fn auto_takes_a_sound_gpu_and_others_go_by_number() {
    let _driver = Driver::with("devices=2");
    let network = Arc::new(small());
    let selected = select(&network, Device::Auto, Precision::Auto).unwrap();
    assert_eq!((selected.device, selected.precision, selected.fallback), (Device::Cuda(0), Precision::F16, None));
    assert!(cuda::open(&network, 1).is_ok());
    assert!(refusal(&network, 2).contains("no GPU 2: the driver sees 2"));
    assert!(refusal(&network, usize::MAX).contains("the driver sees 2"));
}

#[test]
fn every_generation_has_code_and_enough_shared_memory() {
    let network = Network {
        architecture: Architecture::FrontEnd,
        ..synthetic::network(&Sizes { tagger_hidden: 192, ..Sizes::SMALL }, 1)
    };
    let with_machine_code = [75, 80, 86, 87, 89, 90, 100, 103, 120].map(|capability| (capability, 12_000));
    for (capability, version) in with_machine_code.into_iter().chain([(110, 12_090), (130, 13_000)]) {
        let _driver = Driver::with(&format!("capability={capability},driver={version}"));
        assert!(cuda::open(&network, 0).unwrap().hardware().ends_with(&format!("(sm_{capability})")));
    }
}

#[test]
fn a_front_end_alone_tags_but_does_not_parse() {
    let _driver = Driver::with("");
    let batch = synthetic::batch(&small(), &[(4, 1)], 1);
    let mut worker =
        cuda::open(&Network { architecture: Architecture::FrontEnd, ..small() }, 0).unwrap().worker().unwrap();
    assert_eq!(tag(&mut *worker, &batch.tokens).len(), 4);
    assert!(matches!(worker.parse(&batch, &mut Vec::new()), Err(Error::Model(_))));
}

#[test]
fn a_model_that_the_kernels_cannot_run_is_refused_by_name() {
    let _driver = Driver::with("");
    for (sizes, cause) in [
        (Sizes { hidden: 257, ..Sizes::SMALL }, "the hidden size of KID's LSTM is 257"),
        (Sizes { upper_hidden: Some(258), ..Sizes::SMALL }, "the hidden size of KID's LSTM is 258"),
        (Sizes { tagger_hidden: 300, ..Sizes::SMALL }, "the hidden size of the tagger's LSTM is 300"),
        (Sizes { node: 257, ..Sizes::SMALL }, "the size of an FKG node is 257"),
        (Sizes { ffn: 512, ..Sizes::SMALL }, "the hidden size of an FFN is 512"),
        (with_bert(1025, 25, 9), "the width of BERT is 1025, and the kernels take at most 1024"),
        (with_bert(130, 2, 9), "the size of a head of BERT is 65"),
        (with_bert(65, 65, 9), "the number of BERT's heads is 65"),
        (with_bert(4, 1, 16_385), "the intermediate size of BERT is 16385"),
        (with_segrnn(SegRnnSizes { span: 257, ..SegRnnSizes::SMALL }), "the hidden size of the spans' LSTM is 257"),
        (with_segrnn(SegRnnSizes { scorer: 129, ..SegRnnSizes::SMALL }), "the segment scorer is 129"),
        (with_segrnn(SegRnnSizes { path: Some((3, 257)), ..SegRnnSizes::SMALL }), "the paths' LSTM is 257"),
        (Sizes { words: 65_537, ..Sizes::SMALL_PIPELINED }, "kinds of step in a path is 65537"),
        (Sizes { ffn: 257, ..Sizes::SMALL_SEGRNN }, "the hidden size of an FFN is 257"),
        (Sizes { hidden: 257, ..Sizes::SMALL_SEGRNN }, "the hidden size of the SegRNN's LSTM is 257"),
    ] {
        assert!(refusal(&synthetic::network(&sizes, 1), 0).contains(cause), "{cause}");
    }
    let mut network = small();
    network.kid_mut().unwrap().gcn.weight.data[3] = 1e5;
    assert!(refusal(&network, 0).contains("a weight of KID's GCN is too large for f16"));
}

#[test]
fn an_overflow_is_an_error_and_the_worker_goes_on() {
    let _driver = Driver::with("");
    let mut network = small();
    let vectors = Arc::make_mut(&mut network.vectors);
    vectors.scales.push(1e6);
    vectors.data.to_mut().extend(vec![100; vectors.size]);
    let mut worker = cuda::Gpu::load(&network, 0).unwrap().worker().unwrap();

    let sound = synthetic::batch(&small(), &[(40, 2)], 1);
    let expected = parse(&mut *worker, &sound);
    let mut spoilt = sound.clone();
    spoilt.tokens.words[7] = Sizes::SMALL.words as u32;
    assert!(worker.tag(&spoilt.tokens, &mut Vec::new()).unwrap_err().to_string().contains("too large for f16"));
    assert!(worker.parse(&spoilt, &mut Vec::new()).unwrap_err().to_string().contains("too large for f16"));
    assert_eq!(parse(&mut *worker, &sound), expected);
}

#[test]
fn a_bert_too_large_for_f16_is_refused_and_an_overflow_in_it_is_an_error() {
    let _driver = Driver::with("");
    let with_weights = |weight: f32| {
        let mut network = synthetic::network(&Sizes::SMALL_BERT, 1);
        let weights = &mut network.kid_mut().unwrap().bert.as_mut().unwrap().weights;
        let Some(Weights::Held(_, layers)) = Arc::get_mut(weights) else { panic!() };
        layers[1].intermediate.weight.data[..3].fill(weight);
        network
    };
    assert!(refusal(&with_weights(1e5), 0).contains("a weight of BERT is too large for f16"));

    let network = with_weights(6e4);
    let mut worker = cuda::Gpu::load(&network, 0).unwrap().worker().unwrap();
    let error = worker.parse(&synthetic::batch(&network, &[(40, 1)], 1), &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("too large for f16"), "{error}");
}

/// The frame is found all the same, so only the scores of the segments can tell.
#[test]
fn an_overflow_in_the_segrnns_spans_is_an_error() {
    let _driver = Driver::with("");
    let mut network = synthetic::network(&Sizes::SMALL_SEGRNN, 1);
    network.segrnn_mut().unwrap().span.bias[2] = 1e5;
    let mut worker = cuda::Gpu::load(&network, 0).unwrap().worker().unwrap();
    let error = worker.parse(&synthetic::batch(&network, &[(40, 2)], 1), &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("too large for f16"), "{error}");
}

#[test]
fn wrong_tensor_cores_fail_the_self_check_of_every_model() {
    let _driver = Driver::with("wrong_mma=1");
    for sizes in [Sizes::SMALL, Sizes::SMALL_BERT, Sizes::SMALL_SEGRNN] {
        assert!(refusal(&synthetic::network(&sizes, 1), 0).contains("failed its self-check"));
    }
}

#[test]
fn a_lack_of_memory_splits_the_batch_until_one_target_does_not_fit() {
    for (sizes, memory) in [(Sizes::SMALL, 200_000), (Sizes::SMALL_BERT, 250_000), (Sizes::SMALL_PIPELINED, 600_000)] {
        let driver = Driver::with("");
        let mut network = synthetic::network(&sizes, 1);
        let batch = synthetic::batch(&network, &[(30, 3); 12], 2);
        synthetic::ensure_segments(&mut network, &batch);
        let expected = parse(&mut *cuda::open(&network, 0).unwrap().worker().unwrap(), &batch);

        let engine = cuda::Gpu::load(&network, 0).unwrap();
        driver.configure(&format!("memory={}", driver.count("bytes") + memory));
        let mut worker = engine.worker().unwrap();
        assert_eq!(parse(&mut *worker, &batch), expected);
        assert!(driver.count("graph_launches") > 4);

        let long = synthetic::batch(&network, &[(600, 1)], 2);
        assert!(matches!(worker.parse(&long, &mut Vec::new()), Err(Error::OutOfMemory(_))));
        assert_eq!(parse(&mut *worker, &batch), expected);

        // Once there is memory again, a warm-up brings the full portions back.
        driver.configure("");
        worker.warm_up(Limits { sentence_tokens: 1, tokens: 1, targets: 1, rows: 1 }).unwrap();
        assert_eq!(parse(&mut *worker, &batch), expected);
        assert_eq!(driver.count("graph_launches"), 1);

        driver.configure("memory=1000");
        assert!(matches!(cuda::open(&network, 0), Err(Error::OutOfMemory(_))));
    }
}

#[test]
fn a_lost_device_stays_lost_for_every_worker() {
    let driver = Driver::with("");
    let network = small();
    let engine = cuda::open(&network, 0).unwrap();
    let batch = synthetic::batch(&network, &[(6, 2)], 2);
    let mut workers = [engine.clone().worker().unwrap(), engine.clone().worker().unwrap()];
    let mut out = parse(&mut *workers[0], &batch);

    driver.configure("fail_launch=7");
    assert!(matches!(workers[0].parse(&batch, &mut out), Err(Error::DeviceLost(_))));
    assert!(out.is_empty(), "the last batch's answers are still there");

    driver.configure("");
    assert!(workers.iter_mut().all(|worker| matches!(worker.parse(&batch, &mut out), Err(Error::DeviceLost(_)))));
    assert!(matches!(engine.worker(), Err(Error::DeviceLost(_))));
}

/// These codes came after CUDA 12.0, and the last is yet to come.
#[test]
fn an_error_code_of_a_newer_driver_is_reported_by_its_number() {
    let network = small();
    for code in [36, 225, 226, 402, 721, 913, 916, 54_321] {
        let _driver = Driver::with(&format!("fail_launch=2,fail_status={code}"));
        assert!(refusal(&network, 0).ends_with(&format!("(CUDA error {code})")));
    }
}

/// The stand-in aborts a child that calls it.
#[test]
fn a_forked_child_is_told_to_spawn_and_never_calls_the_driver() {
    let _driver = Driver::with("");
    let network = small();
    let batch = synthetic::batch(&network, &[(6, 2)], 2);
    let mut worker = Some(cuda::open(&network, 0).unwrap().worker().unwrap());
    let expected = parse(worker.as_deref_mut().unwrap(), &batch);
    let status = in_child(|| {
        let error = worker.take().unwrap().parse(&batch, &mut Vec::new()).unwrap_err();
        error.to_string().contains("spawn") && refusal(&network, 0).contains("spawn")
    });
    assert_eq!(status, 0);
    assert_eq!(parse(worker.as_deref_mut().unwrap(), &batch), expected);
}
