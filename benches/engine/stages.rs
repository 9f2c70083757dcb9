//! Each stage of the networks, with random weights of the bundled model's shape.

use criterion::{Criterion, Throughput};
use kid::backend::cpu::{self, Decoder, Encoder, Workspace};
use kid::backend::synthetic::{self, Sizes};

use crate::arithmetics;

/// Packing the weights and running the RGCN.
pub fn open(criterion: &mut Criterion) {
    let network = synthetic::network(&Sizes::BUNDLED, 1);
    let mut group = criterion.benchmark_group("open");
    group.sample_size(10);
    for (precision, arithmetic) in arithmetics() {
        group.bench_function(precision, |bencher| bencher.iter(|| cpu::open_as(&network, arithmetic)));
    }
}

/// One sentence of 20 tokens and 5 targets, and ten of them. Random weights take more decoder steps than trained ones.
pub fn networks(criterion: &mut Criterion) {
    let network = synthetic::network(&Sizes::BUNDLED, 1);
    let kid = network.kid().expect("a synthetic network has a KID");
    let mut group = criterion.benchmark_group("stage");
    for (precision, arithmetic) in arithmetics() {
        let mut worker =
            cpu::open_as(&network, arithmetic).and_then(|cpu| cpu.worker()).expect("the CPU always gives a worker");
        let (encoder, decoder) = (Encoder::new(arithmetic, &network.vectors, kid), Decoder::new(arithmetic, kid));
        let (space, mut tagged, mut decisions) = (&mut Workspace::default(), Vec::new(), Vec::new());
        for sentences in [1, 10] {
            let tokens = synthetic::tokens(&network, &vec![20; sentences], 2);
            let batch = synthetic::batch(&network, &vec![(20, 5); sentences], 3);
            let name = |stage: &str| format!("{precision}/{stage}/{sentences}");
            group.throughput(Throughput::Elements(sentences as u64));
            group.bench_function(name("tagger"), |bencher| bencher.iter(|| worker.tag(&tokens, &mut tagged)));
            group.bench_function(name("bilstm"), |bencher| bencher.iter(|| encoder.bilstm(&batch, space)));
            group.bench_function(name("gcn"), |bencher| {
                // The GCN works in place, so each run needs its input anew.
                bencher.iter_custom(|runs| {
                    let run = |_| {
                        encoder.bilstm(&batch, space);
                        let start = std::time::Instant::now();
                        encoder.gcn(&batch, space);
                        start.elapsed()
                    };
                    (0..runs).map(run).sum()
                });
            });
            encoder.bilstm(&batch, space);
            encoder.gcn(&batch, space);
            group.bench_function(name("decoder"), |bencher| {
                bencher.iter(|| decoder.decode(&batch, space, &mut decisions));
            });
        }
    }
}

/// All layers of BERT, on one sentence of 20 tokens and on ten.
pub fn bert(criterion: &mut Criterion) {
    let network = synthetic::network(&Sizes::BERT, 1);
    let mut group = criterion.benchmark_group("bert");
    group.sample_size(10);
    for (precision, arithmetic) in arithmetics() {
        let mut worker = cpu::open_as(&network, arithmetic).and_then(|cpu| cpu.worker()).expect("BERT is in memory");
        for sentences in [1, 10] {
            let (batch, mut contexts) = (synthetic::batch(&network, &vec![(20, 1); sentences], 3), Vec::new());
            group.throughput(Throughput::Elements(sentences as u64));
            group.bench_function(format!("{precision}/{sentences}"), |bencher| {
                bencher.iter(|| worker.contexts(&batch.pieces, &mut contexts));
            });
        }
    }
}
