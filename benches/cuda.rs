//! Times each CUDA kernel, and the whole parse. Without a GPU it says so, and stops.
//!
//! The model is `weights/kid.safetensors`, or the file that `KID_WEIGHTS` names.

use std::process::ExitCode;
use std::time::Instant;

use criterion::{Criterion, Throughput};
use kid::backend::cuda::{Gpu, GpuWorker, Job};
use kid::backend::synthetic;
use kid::{Device, Error, Input, Model, ModelOptions, Options, Result};

const SENTENCE: &str = "Before the storm arrived, the harbour master told the crews to move their boats up the river \
                        and wait there until the morning.";
/// The tokens and targets of a usual sentence.
const USUAL: (usize, usize) = (25, 5);

/// Each launch of both networks, on one usual sentence and on as many as fill a portion.
fn kernels(criterion: &mut Criterion, model: &Model) -> Result<()> {
    let network = &model.contents().network;
    let mut worker = GpuWorker::new(Gpu::load(network, 0)?);
    for (name, sentences) in [("one", 1), ("bulk", 128)] {
        let tokens = synthetic::tokens(network, &vec![USUAL.0; sentences], 1);
        let batch = synthetic::batch(network, &vec![USUAL; sentences], 1);
        launches(criterion, &format!("{name}/tagger"), &mut worker, &tokens)?;
        launches(criterion, &format!("{name}/parser"), &mut worker, &batch)?;
    }
    Ok(())
}

/// Times a job's launches. Of BERT's layers, which are all alike, only the first is timed.
fn launches(criterion: &mut Criterion, name: &str, worker: &mut GpuWorker, job: &impl Job) -> Result<()> {
    let (stream, launches) = worker.launches(job)?.expect("the portion does not fit in the GPU's memory");
    let named = |name| launches.iter().enumerate().filter(move |(_, launch)| launch.function.name == name);
    // The embedding has one norm, and each layer has two and ends with the second.
    let later_layers = named("layer_norm").nth(2).zip(named("pool").next()).map_or(0..0, |(a, b)| a.0 + 1..b.0);
    for (number, launch) in launches.iter().enumerate() {
        // Launches follow each other without a wait, as in a graph.
        let repeat = |count: u64| {
            let started = Instant::now();
            // SAFETY: the worker keeps its buffers alive, and they still hold the portion.
            (0..count).try_for_each(|_| unsafe { stream.launch(launch) }).and_then(|()| stream.synchronise()).unwrap();
            started.elapsed()
        };
        let name = format!("cuda/{name}/{number}-{}", launch.function.name);
        // The next kernel needs this one's output, also if its benchmark is skipped.
        repeat(1);
        if !later_layers.contains(&number) {
            criterion.bench_function(&name, |bencher| bencher.iter_custom(repeat));
        }
    }
    Ok(())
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
        .and_then(|model| kernels(&mut criterion, &model).and_then(|()| whole_parse(&mut criterion, &model)));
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
