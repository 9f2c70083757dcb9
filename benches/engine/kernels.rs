//! Each kernel, at the sizes of the bundled model and of BERT.

use criterion::{Criterion, Throughput};
use kid::backend::cpu::kernels::{Attention, Dense, Norm, Quantised, Rows, add_scaled, dot, gelu, lstm_cell, tanh};
use kid::backend::synthetic::{Random, Sizes};

use crate::arithmetics;

const HIDDEN: usize = Sizes::BUNDLED.hidden;

fn random_rows(count: usize, width: usize) -> Rows {
    Rows::padded(&Random(1).numbers(count * width, 1.0), &[width])
}

/// In int8, the time includes quantising the inputs.
pub fn products(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("gemm");
    for (name, inputs, outputs, heights) in [
        ("input", 2 * HIDDEN, 8 * HIDDEN, &[20, 200][..]),
        ("recurrent", HIDDEN, 4 * HIDDEN, &[1, 5, 24]),
        ("gcn", 2 * HIDDEN, 2 * HIDDEN, &[60]),
        ("span", 4 * HIDDEN, Sizes::BUNDLED.ffn, &[1, 5, 50]),
    ] {
        for (precision, arithmetic) in arithmetics() {
            let dense = Dense::new(arithmetic, &Random(2).linear(outputs, inputs), &[inputs], &[outputs]);
            for &rows in heights {
                let (x, mut y, mut scratch) = (random_rows(rows, inputs), Rows::default(), Quantised::default());
                group.throughput(Throughput::Elements((rows * inputs * outputs) as u64));
                group.bench_function(format!("{precision}/{name}/{rows}x{inputs}x{outputs}"), |bencher| {
                    bencher.iter(|| dense.apply(&x, &mut y, &mut scratch));
                });
            }
        }
    }
}

pub fn others(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("kernel");
    let terms = random_rows(3, 4 * HIDDEN);
    group.throughput(Throughput::Elements(HIDDEN as u64));
    for (precision, arithmetic) in arithmetics() {
        let (mut cell, mut state) = (random_rows(1, HIDDEN), random_rows(1, HIDDEN));
        group.bench_function(format!("lstm_cell/{precision}"), |bencher| {
            bencher.iter(|| lstm_cell(arithmetic, [&terms[0], &terms[1], &terms[2]], &mut cell[0], &mut state[0]));
        });
    }

    let isa = arithmetics()[0].1.isa;
    let (x, mut y, mut bytes) = (random_rows(1, 2 * HIDDEN), random_rows(1, 2 * HIDDEN), Quantised::default());
    group.throughput(Throughput::Elements(x.width() as u64));
    group.bench_function("quantise", |bencher| bencher.iter(|| bytes.set(isa, &x)));
    group.bench_function("dot", |bencher| bencher.iter(|| dot(isa, &x[0], &y[0])));
    group.bench_function("add_scaled", |bencher| bencher.iter(|| add_scaled(isa, &mut y[0], 0.5, &x[0])));
    group.bench_function("tanh", |bencher| {
        bencher.iter(|| {
            y[0].copy_from_slice(&x[0]);
            tanh(isa, &mut y[0]);
        });
    });
}

/// What one layer of BERT does to 30 pieces, besides its products.
pub fn transformer(criterion: &mut Criterion) {
    const PIECES: usize = 30;
    let ((shape, _), isa) = (Sizes::BERT.bert.expect("these sizes have a BERT"), arithmetics()[0].1.isa);
    let [projected, terms, inner] = [3 * shape.width, shape.width, shape.inner].map(|width| random_rows(PIECES, width));
    let (mut states, mut activated) = (terms.clone(), inner.clone());
    let (mut attention, norm) = (Attention::default(), Norm::new(isa, &Random(2).norm(shape.width)));

    let mut group = criterion.benchmark_group("transformer");
    group.bench_function("attention", |bencher| {
        bencher.iter(|| attention.apply(isa, shape.width / shape.heads, &projected, 0..PIECES, &mut states));
    });
    group.bench_function("norm", |bencher| {
        bencher.iter(|| (0..PIECES).for_each(|piece| norm.apply(&mut states[piece], &terms[piece])));
    });
    group.bench_function("gelu", |bencher| {
        bencher.iter(|| {
            activated.all_mut().copy_from_slice(inner.slice(0..PIECES));
            gelu(isa, activated.all_mut());
        });
    });
    group.bench_function("quantise", |bencher| {
        let mut bytes = Quantised::default();
        bencher.iter(|| bytes.set_rotated(isa, &inner));
    });
}
