//! Times the CUDA networks and each of their kernels, by replaying graphs between events. So the times are the GPU's
//! own, without the host's share. Without a GPU it says so, and stops.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use kid::backend::cuda::driver::Launch;
use kid::backend::cuda::{Gpu, Profile};
use kid::backend::synthetic::{self, Sizes};
use kid::network::Network;
use kid::{Device, Error, Model, ModelOptions, Result};
use serde_json::json;

/// The tokens and targets of a usual sentence.
const USUAL: (usize, usize) = (25, 5);
const BERT_LAYERS: usize = 12;
const SAMPLES: usize = 9;

#[derive(Parser)]
struct Args {
    /// The model whose front end and parser are timed. BERT and the SegRNN get random weights of the shipped shapes
    #[arg(long, default_value = "weights/kid.safetensors")]
    weights: PathBuf,
    /// Time whole networks, and not each kernel
    #[arg(long)]
    networks_only: bool,
    /// Run a few tokens once, to see that it works
    #[arg(long)]
    smoke: bool,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

impl Args {
    /// Times a network on one usual sentence, on a few, and on as many as fill a portion.
    fn network(&self, name: &str, network: &Network, with_front_end: bool) -> Result<()> {
        let gpu = Gpu::load(network, 0)?;
        let full = gpu.portion_rows() / (USUAL.0 * USUAL.1);
        let (shape, sizes) = if self.smoke { ((1, 1), [1, 2, 3, 4]) } else { (USUAL, [1, 4, 16, full]) };
        for sentences in sizes {
            let each_kernel = !self.networks_only && (sentences == 1 || sentences == full);
            if with_front_end {
                let tokens = synthetic::tokens(network, &vec![shape.0; sentences], 1);
                self.time("front end", sentences, &Profile::new(&gpu, &tokens)?, each_kernel)?;
            }
            if network.finds_frames() {
                let batch = synthetic::batch(network, &vec![shape; sentences], 1);
                self.time(name, sentences, &Profile::new(&gpu, &batch)?, each_kernel)?;
            }
        }
        Ok(())
    }

    fn time(&self, name: &str, sentences: usize, profile: &Profile<'_>, each_kernel: bool) -> Result<()> {
        let launches = profile.launches();
        // Most kernels of one sentence take a few microseconds, which is near the events' resolution.
        let (repeats, samples) = if self.smoke { (1, 1) } else { (if sentences <= 16 { 20 } else { 2 }, SAMPLES) };
        let time = |kernel: &str, range| -> Result<()> {
            let micros = profile.time(range, repeats, samples)?.as_secs_f64() * 1e6;
            if self.json {
                println!("{}", json!({"network": name, "sentences": sentences, "kernel": kernel, "micros": micros}));
            } else {
                println!("{name:<10} {sentences:>5} sentences  {kernel:<18} {micros:>10.1} µs");
            }
            Ok(())
        };
        time("all", 0..launches.len())?;
        for number in distinct(launches).filter(|_| each_kernel) {
            time(launches[number].function.name, number..number + 1)?;
        }
        Ok(())
    }

    fn run(&self) -> Result<()> {
        let model = Model::open_with(&self.weights, ModelOptions { device: Device::Cuda(0), ..Default::default() })?;
        self.network("model", &model.contents().network, true)?;
        let bert = Sizes::BERT.bert.map(|(shape, _)| (shape, if self.smoke { 1 } else { BERT_LAYERS }));
        self.network("BERT", &synthetic::network(&Sizes { bert, ..Sizes::BERT }, 1), false)?;
        self.network("SegRNN", &synthetic::network(&Sizes::SEGRNN, 1), false)
    }
}

/// The numbers of the launches, without those of BERT's later layers, which are like its first.
fn distinct(launches: &[Launch]) -> impl Iterator<Item = usize> {
    let named = |name| (0..launches.len()).filter(move |&number| launches[number].function.name == name);
    // The embedding has one norm, and each layer has two and ends with the second.
    let later_layers = named("layer_norm").nth(2).zip(named("pool").next()).map_or(0..0, |(norm, pool)| norm + 1..pool);
    (0..launches.len()).filter(move |number| !later_layers.contains(number))
}

fn main() -> ExitCode {
    match Args::parse().run() {
        Ok(()) => {}
        Err(Error::DeviceUnavailable(cause)) => eprintln!("The CUDA benchmarks are skipped: {cause}"),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
