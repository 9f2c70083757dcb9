//! Each kernel alone, on sizes that are no multiple of its tile, in buffers with no byte to spare.

mod bert;
mod layers;
mod pointers;
mod segrnn;

use bytemuck::Pod;
use half::f16;
use kid::backend::cuda::driver::{Device, Launch, Ptr, Stream};
use kid::backend::cuda::kernels::{FATBIN, Kernels};
use kid::backend::cuda::layers::upload_rows;
use kid::backend::synthetic::Random;
use kid::network::Matrix;

use crate::standin::{Driver, ORDERS, download, run};

struct Bench {
    stream: Stream,
    kernels: Kernels,
    random: Random,
}

/// Runs a test under each order of threads, and each on a GPU with another amount of shared memory.
fn on_each_bench(test: impl Fn(&mut Bench)) {
    for (order, capability) in ORDERS.iter().zip([90, 75, 86]) {
        let _driver = Driver::with(&format!("{order},capability={capability}"));
        let device = Device::open(0).unwrap();
        let (stream, kernels) = (Stream::new(&device).unwrap(), Kernels::load(&device).unwrap());
        test(&mut Bench { stream, kernels, random: Random(capability) });
    }
}

impl Bench {
    fn up<T: Pod>(&mut self, data: &[T]) -> Ptr<T> {
        self.stream.upload(data).unwrap()
    }

    fn count(&mut self, count: usize) -> Ptr<u32> {
        self.up(&[count as u32])
    }

    fn room<T>(&mut self, count: usize) -> Ptr<T> {
        self.stream.allocate(count).unwrap()
    }

    fn rows(&mut self, matrix: &Matrix) -> Ptr<f16> {
        upload_rows(&mut self.stream, "a test", matrix).unwrap()
    }

    /// Random numbers that f16 holds exactly.
    fn table(&mut self, rows: usize, columns: usize, reach: f32) -> Matrix {
        let mut table = self.random.table(rows, columns, reach);
        table.data.iter_mut().for_each(|number| *number = f16::from_f32(*number).to_f32());
        table
    }

    /// Runs a kernel, after checking the size of its argument against the PTX, and fetches its output.
    fn output<T: Pod>(&self, launch: &Launch, out: Ptr<T>, count: usize) -> Vec<T> {
        let declaration = format!(".b8 {}_param_0[{}]", launch.function.name, launch.argument.len());
        assert!(String::from_utf8_lossy(FATBIN).contains(&declaration), "the PTX has no {declaration}");
        run(&self.stream, launch).unwrap();
        download(&self.stream, out, count)
    }

    /// Runs a kernel, and compares its output with `expected`, allowing for a few roundings to f16.
    fn expect(&self, launch: &Launch, out: Ptr<f16>, expected: &Matrix) -> Vec<f16> {
        let got = self.output(launch, out, expected.data.len());
        assert_near(launch.function.name, got.iter().map(|got| got.to_f32()), expected, 1e-3);
        got
    }
}

/// The tolerance is absolute for small numbers, and relative for large ones.
fn assert_near(name: &str, got: impl IntoIterator<Item = f32>, expected: &Matrix, tolerance: f32) {
    for (at, (got, want)) in got.into_iter().zip(&expected.data).enumerate() {
        let (row, column) = (at / expected.columns, at % expected.columns);
        let near = (got - want).abs() <= tolerance * (1.0 + want.abs());
        assert!(near, "{name} gives {got} for {want} in row {row}, column {column}");
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The first of the best scores, and its probability.
fn best(scores: impl Iterator<Item = f32>) -> (u32, f32) {
    let scores: Vec<_> = scores.collect();
    let index = (0..scores.len()).fold(0, |best, next| if scores[next] > scores[best] { next } else { best });
    (index as u32, 1.0 / scores.iter().map(|score| (score - scores[index]).exp()).sum::<f32>())
}
