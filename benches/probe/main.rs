//! What `scripts/compare` cannot see from outside the program: the core's peak, the matrix product, and each stage.
//!
//! It reads a JSON list of `[tokens, targets]`, one for each sentence, from the file that `KID_PROBE_SHAPES` names,
//! and prints one JSON object. Times are in seconds for all the sentences, and rates in multiply-adds a second.
//! If `KID_PROBE_BERT` names a model file, it times that model's BERT instead, on a JSON list of lists of tokens from
//! standard input.

mod bert;
mod peak;

use std::error::Error;
use std::time::{Duration, Instant};

use kid::backend::cpu::kernels::{Arithmetic, Dense, Quantised, Rows};
use kid::backend::cpu::{self, Encoder, Isa, Workspace};
use kid::backend::synthetic::{self, Random, Sizes};
use kid::network::{BiLstm, Ffn, Kid, Network};
use kid::{Device, Model, ModelOptions};
use serde_json::{Value, json};

/// A sentence's tokens and targets.
type Shape = (usize, usize);

/// The least time of as many runs as fit into a quarter of a second, and of two at least.
fn fastest(mut work: impl FnMut()) -> f64 {
    let (start, mut least, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < 2 || start.elapsed() < Duration::from_millis(250) {
        let run = Instant::now();
        work();
        (least, runs) = (least.min(run.elapsed()), runs + 1);
    }
    least.as_secs_f64()
}

/// The int8 product on the shapes that bulk work spends most in. The time includes quantising the inputs.
fn products(isa: Isa, kid: &Kid) -> Value {
    let [lstm, _] = &kid.layers[kid.target_layer];
    let rate = |(name, rows, inputs, outputs): (&str, usize, usize, usize)| {
        let dense =
            Dense::new(Arithmetic { isa, int8: true }, &Random(1).linear(outputs, inputs), &[inputs], &[outputs]);
        let x = Rows::padded(&Random(2).numbers(rows * inputs, 1.0), &[inputs]);
        let (mut y, mut scratch) = (Rows::default(), Quantised::default());
        let rate = (rows * inputs * outputs) as f64 / fastest(|| dense.apply(&x, &mut y, &mut scratch));
        json!({"name": name, "shape": [rows, inputs, outputs], "rate": rate})
    };
    let shapes = [
        ("LSTM input", 192, lstm.input.weight.columns, 2 * lstm.input.weight.rows),
        ("LSTM recurrence", 24, lstm.recurrent.columns, lstm.recurrent.rows),
        ("GCN", 60, kid.gcn.weight.columns, kid.gcn.weight.rows),
    ];
    shapes.into_iter().map(rate).collect()
}

/// The BiLSTM of the paper's shape, one sentence a call. Each target is a sentence of its own, so nothing is shared.
fn papers_bilstm(arithmetic: Arithmetic, shapes: &[Shape]) -> f64 {
    let network = synthetic::network(&Sizes::PAPER, 1);
    let encoder = Encoder::new(arithmetic, &network.vectors, network.kid().expect("it was made with one"));
    let batch = |&(tokens, targets): &Shape| synthetic::batch(&network, &vec![(tokens, 1); targets], 2);
    let (batches, mut space): (Vec<_>, _) = (shapes.iter().map(batch).collect(), Workspace::default());
    // One pass after a short warm-up, as the peers get.
    batches.iter().take(5).for_each(|batch| encoder.bilstm(batch, &mut space));
    let start = Instant::now();
    batches.iter().for_each(|batch| encoder.bilstm(batch, &mut space));
    start.elapsed().as_secs_f64()
}

/// The stages whose time depends only on the sentences' shapes, one sentence a call, in int8.
fn stages(isa: Isa, network: &Network, kid: &Kid, shapes: &[Shape]) -> kid::Result<Value> {
    let arithmetic = Arithmetic { isa, int8: true };
    let (mut worker, encoder) =
        (cpu::open_as(network, arithmetic)?.worker()?, Encoder::new(arithmetic, &network.vectors, kid));
    let (mut space, mut tagged) = (Workspace::default(), Vec::new());
    let mut seconds = [0.0; 3];
    for &shape in shapes {
        let (tokens, batch) = (synthetic::tokens(network, &[shape.0], 1), synthetic::batch(network, &[shape], 1));
        let mut least = [Duration::MAX; 3];
        for _ in 0..2 {
            let start = Instant::now();
            worker.tag(&tokens, &mut tagged)?;
            let tagger = start.elapsed();
            encoder.bilstm(&batch, &mut space);
            let bilstm = start.elapsed();
            encoder.gcn(&batch, &mut space);
            let laps = [tagger, bilstm - tagger, start.elapsed() - bilstm];
            least = std::array::from_fn(|stage| least[stage].min(laps[stage]));
        }
        seconds = std::array::from_fn(|stage| seconds[stage] + least[stage].as_secs_f64());
    }
    Ok(json!({"tagger": seconds[0], "bilstm": seconds[1], "gcn": seconds[2]}))
}

/// The multiply-adds of each stage's matrix products for all the sentences, and the decoder's for one step.
fn multiply_adds(network: &Network, kid: &Kid, shapes: &[Shape]) -> Value {
    let tokens: usize = shapes.iter().map(|(tokens, _)| tokens).sum();
    let rows: usize = shapes.iter().map(|(tokens, targets)| tokens * targets).sum();
    let stack = |layers: &[BiLstm], target_layer: usize| -> usize {
        let count = |shared: bool| if shared { tokens } else { rows };
        let layer = |(depth, [lstm, _]): (usize, &BiLstm)| {
            lstm.input.weight.data.len() * count(depth <= target_layer)
                + lstm.recurrent.data.len() * count(depth < target_layer)
        };
        2 * layers.iter().enumerate().map(layer).sum::<usize>()
    };
    let ffn = |ffn: &Ffn| ffn.hidden.weight.data.len() + ffn.output.weight.data.len();
    let tagger = &network.tagger;
    let heads = [&tagger.hidden, &tagger.tag, &tagger.query, &tagger.key].map(|head| head.weight.data.len());
    json!({
        "tagger": stack(&tagger.layers, usize::MAX) + tokens * heads.iter().sum::<usize>(),
        "bilstm": stack(&kid.layers, kid.target_layer),
        "gcn": rows * kid.gcn.weight.data.len(),
        "frame": ffn(&kid.span) + ffn(&kid.frame),
        "step": kid.fsg.weight.data.len() + [&kid.start, &kid.end, &kid.span, &kid.role].map(ffn).iter().sum::<usize>(),
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    if let Some(weights) = std::env::var_os("KID_PROBE_BERT") {
        let sentences: Vec<_> = serde_json::from_reader(std::io::stdin().lock())?;
        println!("{}", bert::run(weights.as_ref(), &sentences)?);
        return Ok(());
    }
    let shapes: Vec<Shape> = match std::env::var_os("KID_PROBE_SHAPES") {
        Some(path) => serde_json::from_slice(&std::fs::read(path)?)?,
        None => vec![(20, 5)],
    };
    let isa = Isa::chosen()?;
    let model = Model::bundled_with(ModelOptions { device: Device::Reference, ..ModelOptions::default() })?;
    let network = &model.contents().network;
    let kid = network.kid().ok_or("the bundled model has only a front end")?;
    let report = json!({
        "peak": peak::peaks(isa),
        "products": products(isa, kid),
        "papers_bilstm": {
            "inputs": Sizes::PAPER.vector + Sizes::PAPER.features,
            "hidden": Sizes::PAPER.hidden,
            "f32": papers_bilstm(Arithmetic { isa, int8: false }, &shapes),
            "int8": papers_bilstm(Arithmetic { isa, int8: true }, &shapes),
        },
        "encoder": {
            "inputs": kid.layers[0][0].input.weight.columns,
            "hidden": kid.layers.iter().map(|[lstm, _]| lstm.hidden()).collect::<Vec<_>>(),
            "target_layer": kid.target_layer,
        },
        "stages": stages(isa, network, kid, &shapes)?,
        "multiply_adds": multiply_adds(network, kid, &shapes),
    });
    println!("{report}");
    Ok(())
}
