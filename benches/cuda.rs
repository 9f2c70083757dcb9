//! Times each CUDA kernel, and the whole parse. Without a GPU it says so, and stops.
//!
//! The model is `weights/kid.safetensors`, or the file that `KID_WEIGHTS` names. The kernels of BERT and of the SegRNN
//! are also timed on random networks of the shipped shapes, which need no file.

use std::cell::LazyCell;
use std::process::ExitCode;
use std::time::Instant;

use criterion::{Criterion, Throughput};
use kid::backend::cuda::driver::Launch;
use kid::backend::cuda::{Gpu, GpuWorker, Job};
use kid::backend::synthetic::{self, Sizes};
use kid::network::Network;
use kid::{Device, Error, Input, Model, ModelOptions, Options, Result};

const SENTENCE: &str = "Before the storm arrived, the harbour master told the crews to move their boats up the river \
                        and wait there until the morning.";
/// The tokens and targets of a usual sentence.
const USUAL: (usize, usize) = (25, 5);

/// Each launch of a network, on one usual sentence and on as many as fill a portion.
fn kernels(criterion: &mut Criterion, name: &str, network: &Network, with_front_end: bool) -> Result<()> {
    let mut worker = GpuWorker::new(Gpu::load(network, 0)?);
    for (size, sentences) in [("one", 1), ("bulk", 128)] {
        if with_front_end {
            let tokens = synthetic::tokens(network, &vec![USUAL.0; sentences], 1);
            launches(criterion, &format!("{size}/tagger"), &mut worker, &tokens);
        }
        launches(
            criterion,
            &format!("{size}/{name}"),
            &mut worker,
            &synthetic::batch(network, &vec![USUAL; sentences], 1),
        );
    }
    Ok(())
}

/// Times a job's launches. Of BERT's layers, which are all alike, only the first is timed.
fn launches(criterion: &mut Criterion, name: &str, worker: &mut GpuWorker, job: &impl Job) {
    let Some((stream, launches)) = worker.launches(job).unwrap() else {
        return println!("cuda/{name} is skipped: it does not fit in one portion");
    };
    // Launches follow each other without a wait, as in a graph.
    let run = |launches: &[Launch], times: u64| {
        let started = Instant::now();
        // SAFETY: the worker keeps its buffers alive, and they still hold the portion.
        (0..times).flat_map(|_| launches).for_each(|launch| unsafe { stream.launch(launch) }.unwrap());
        stream.synchronise().unwrap();
        started.elapsed()
    };
    let named = |name| launches.iter().enumerate().filter(move |(_, launch)| launch.function.name == name);
    // The embedding has one norm, and each layer has two and ends with the second.
    let later_layers = named("layer_norm").nth(2).zip(named("pool").next()).map_or(0..0, |(a, b)| a.0 + 1..b.0);
    for number in (0..launches.len()).filter(|number| !later_layers.contains(number)) {
        // Some kernels add to their output, so repeating one spoils what the next would read.
        let inputs = LazyCell::new(|| run(&launches[..number], 1));
        criterion.bench_function(&format!("cuda/{name}/{number}-{}", launches[number].function.name), |bencher| {
            LazyCell::force(&inputs);
            bencher.iter_custom(|times| run(&launches[number..=number], times));
        });
    }
}

/// The kernels of the file's networks, and those of the other two kinds.
fn all_kernels(criterion: &mut Criterion, model: &Model) -> Result<()> {
    kernels(criterion, "model", &model.contents().network, true)?;
    let bert = Sizes { bert: Sizes::BERT.bert.map(|(shape, _)| (shape, 1)), ..Sizes::BERT };
    kernels(criterion, "bert", &synthetic::network(&bert, 1), false)?;
    kernels(criterion, "segrnn", &synthetic::network(&Sizes::SEGRNN, 1), false)
}

/// From text to frames, with the host's share.
fn whole_parse(criterion: &mut Criterion, model: &Model) -> Result<()> {
    let mut parser = model.parser(Options::default())?;
    let mut group = criterion.benchmark_group("cuda/parse");
    for sentences in [1, 512] {
        let inputs = vec![Input::Text(SENTENCE.into()); sentences];
        group.throughput(Throughput::Elements(sentences as u64));
        group.bench_function(sentences.to_string(), |bencher| bencher.iter(|| parser.parse_batch(&inputs).unwrap()));
    }
    Ok(())
}

fn main() -> ExitCode {
    let mut criterion = Criterion::default().configure_from_args();
    let weights = std::env::var_os("KID_WEIGHTS").unwrap_or("weights/kid.safetensors".into());
    let ran = Model::open_with(weights, ModelOptions { device: Device::Cuda(0), ..Default::default() })
        .and_then(|model| all_kernels(&mut criterion, &model).and_then(|()| whole_parse(&mut criterion, &model)));
    match ran {
        Ok(()) => criterion.final_summary(),
        Err(Error::DeviceUnavailable(cause)) => println!("The CUDA benchmarks are skipped: {cause}"),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
