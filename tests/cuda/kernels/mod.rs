//! Each kernel alone, on sizes that are no multiple of its tile, in buffers with no byte to spare.

mod bert;
mod layers;
mod pointers;
mod segrnn;

use bytemuck::Pod;
use half::f16;
use kid::backend::cuda::driver::{Device, Launch, Ptr, Stream};
use kid::backend::cuda::kernels::{GemmParams, Kernels};
use kid::backend::cuda::layers::{Dense, upload_rows};
use kid::backend::synthetic::Random;
use kid::network::Matrix;

use crate::standin::{Driver, download, orders, run};

struct Fixture {
    stream: Stream,
    kernels: Kernels,
    random: Random,
}

/// Runs a test under each order of threads, and each on a GPU with another amount of shared memory.
fn on_each_gpu(test: impl Fn(&mut Fixture)) {
    for (order, capability) in orders().iter().zip([90, 75, 86]) {
        let _driver = Driver::with(&format!("{order},capability={capability}"));
        let device = Device::open(0).unwrap();
        let (stream, kernels) = (Stream::new(&device).unwrap(), Kernels::load(&device).unwrap());
        test(&mut Fixture { stream, kernels, random: Random(capability) });
    }
}

impl Fixture {
    fn up<T: Pod>(&mut self, data: &[T]) -> Ptr<T> {
        self.stream.upload(data).unwrap()
    }

    /// From this many rows on, a GEMM takes its large tile.
    fn bulk_rows(&self) -> usize {
        self.kernels.tuning.bulk_rows as usize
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

    /// Runs a kernel, and fetches its output.
    fn output<T: Pod>(&self, launch: &Launch, out: Ptr<T>, count: usize) -> Vec<T> {
        run(&self.stream, launch).unwrap();
        download(&self.stream, out, count)
    }

    /// Checks that a kernel and the GEMM after it give the same bits as one launch and as two. `launches` makes them
    /// for a number of rows and a GEMM, whose input is at `between`.
    fn expect_fusion(
        &mut self,
        (rows, width, between): (usize, usize, Ptr<f16>),
        launches: impl Fn(&Kernels, usize, GemmParams) -> Vec<Launch>,
    ) {
        let dense = Dense::upload(&mut self.stream, "a test", &self.random.linear(70, width)).unwrap();
        let fused_rows = self.kernels.tuning.fused_rows as usize;
        let [fused, apart] =
            [(rows, 1 + usize::from(rows > fused_rows)), (rows + fused_rows, 2)].map(|(room, count)| {
                let (counted, out) = (self.count(rows), self.room(rows * dense.outputs));
                let launches = launches(&self.kernels, room, dense.apply(counted, between, out));
                assert_eq!(launches.len(), count);
                launches.iter().for_each(|launch| run(&self.stream, launch).unwrap());
                download(&self.stream, out, rows * dense.outputs)
            });
        assert_eq!(fused, apart);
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
