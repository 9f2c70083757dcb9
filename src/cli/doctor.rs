//! `kid-infer doctor`: what this machine will run on and why, and a check of each back end against the reference.

use std::process::ExitCode;

use serde::Serialize;
use serde_json::json;

use super::model_args::ModelArgs;
use super::report::{self, Page};
use crate::backend::verify::{self, Deviation};
use crate::{Device, Error, Info, Model, Precision, Result};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ok,
    Failed,
    Unavailable,
}

/// What came of trying one device at one precision.
#[derive(Debug, Serialize)]
struct Check {
    device: String,
    precision: String,
    status: Verdict,
    hardware: Option<String>,
    deviation: Option<Deviation>,
    tolerance: f32,
    /// Why it could not be opened or run.
    error: Option<String>,
    /// Whether it is a GPU that takes the model, but failed its self-check.
    #[serde(skip)]
    is_refused: bool,
}

impl Check {
    fn is_present(&self) -> bool {
        self.hardware.is_some() || self.is_refused
    }
}

/// Exits 1 if a back end that the machine has gives wrong answers.
pub fn run(args: &Args) -> Result<ExitCode> {
    let chosen = args.model.open()?;
    let info = chosen.info();
    let check = |device, precision| check(&args.model, &chosen, device, precision);
    let on_the_host =
        [(Device::Reference, Precision::F32), (Device::Cpu, Precision::F32), (Device::Cpu, Precision::Int8)];
    let mut checks = Vec::from(on_the_host.map(|(device, precision)| check(device, precision)));
    let mut gpus = (0..).map(|number| check(Device::Cuda(number), Precision::F16));
    // The first is listed even if it is missing, since users want to know why.
    checks.extend(gpus.next());
    checks.extend(gpus.take_while(Check::is_present));

    let ok = checks.iter().all(|check| check.status != Verdict::Failed);
    let threads = args.model.threads();
    if args.json {
        report::print_json(&json!({"ok": ok, "info": info, "threads": threads, "checks": checks}))?;
    } else {
        as_page(&args.model, info, &checks).print()?;
    }
    Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check(args: &ModelArgs, chosen: &Model, device: Device, precision: Precision) -> Check {
    let model = ModelArgs { device, precision, ..args.clone() }.open();
    let hardware = model.as_ref().ok().map(|model| model.info().hardware.clone());
    let is_refused = matches!(model, Err(Error::DeviceUnavailable(_))) && loads_unchecked(chosen, device);
    let outcome = model.and_then(|model| model.self_check());
    Check {
        device: device.to_string(),
        precision: precision.to_string(),
        status: match &outcome {
            Ok(deviation) if deviation.passes(precision) => Verdict::Ok,
            Err(Error::DeviceUnavailable(_)) if !is_refused => Verdict::Unavailable,
            _ => Verdict::Failed,
        },
        hardware,
        tolerance: verify::tolerance(precision),
        error: outcome.as_ref().err().map(Error::to_string),
        deviation: outcome.ok(),
        is_refused,
    }
}

/// Whether a GPU is there and takes the model's weights, whatever it then makes of them.
fn loads_unchecked(model: &Model, device: Device) -> bool {
    match (device, &model.contents().network) {
        #[cfg(feature = "cuda")]
        (Device::Cuda(number), network) => crate::backend::cuda::Gpu::load(network, number).is_ok(),
        _ => false,
    }
}

fn as_page(args: &ModelArgs, info: &Info, checks: &[Check]) -> Page {
    const LABEL: usize = 17;
    let mut page = Page::default();
    page.heading(format_args!("kid-infer {}", info.version));
    page.field("  model", LABEL, &info.sha256);
    page.field("  runs on", LABEL, format_args!("{} ({}), {}", info.device, info.hardware, info.precision));
    let reason = match &info.fallback {
        Some(cause) => format!("CUDA cannot be used: {cause}"),
        None if args.device != Device::Auto => "--device asks for it".into(),
        None if args.precision != Precision::Auto => "--precision asks for it".into(),
        None => "CUDA passed its self-check".into(),
    };
    page.field("  because", LABEL, reason);
    page.field("  threads", LABEL, args.threads());

    page.heading("Each back end against the reference");
    for check in checks {
        let status = match check.status {
            Verdict::Ok => "ok",
            Verdict::Failed => "FAILED",
            Verdict::Unavailable => "unavailable",
        };
        let measured = check.deviation.map(|deviation @ Deviation { probability, regret, choices, differing }| {
            let (agreeing, off) = (choices.saturating_sub(differing), probability.max(regret));
            let (least, limit) = (choices.saturating_sub(deviation.most_differing()), check.tolerance);
            format!("{agreeing} of {choices} choices agree (limit {least}), scores within {off:.4} (limit {limit})")
        });
        let notes: Vec<_> = [&measured, &check.error, &check.hardware].into_iter().flatten().cloned().collect();
        page.field(
            &format!("  {} {}", check.device, check.precision),
            LABEL,
            format_args!("{status}: {}", notes.join("; ")),
        );
    }
    page
}
