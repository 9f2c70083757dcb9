//! One parser's share of the GPU: it cuts batches into pieces, and keeps one or two lanes busy with them.

use std::sync::Arc;

use super::Gpu;
use super::driver::{Launch, Stream};
use super::input::Job;
use super::lane::{Lane, MAX_SIZE, MIN_SIZE, size_for};
use crate::backend::{Batch, Decision, Limits, Tagged, Tokens, Worker};
use crate::{Error, Result};

/// Runs batches on a [`Gpu`].
pub struct GpuWorker {
    gpu: Arc<Gpu>,
    /// One lane, which grows with the batches. Once it is as large as can be, a second one joins it: the host then
    /// fills and empties one, and copies run, while the other computes.
    lanes: Vec<Lane>,
    /// The most rows to have room for in all. It falls when memory runs out.
    ceiling: usize,
    /// The smallest size of graph to use. The canary raises it, to reach the kernels that large batches take.
    pub(super) floor: usize,
}

impl GpuWorker {
    /// A worker that has no buffers yet.
    pub fn new(gpu: Arc<Gpu>) -> Self {
        Self { gpu, lanes: Vec::new(), ceiling: 2 * MAX_SIZE, floor: MIN_SIZE }
    }

    /// Makes room for the size `wanted`, or for as much of it as memory allows, but at least for `longest` rows.
    fn reserve(&mut self, wanted: usize, longest: usize) -> Result<()> {
        let least = size_for(longest, 1).clamp(self.floor, MAX_SIZE);
        let mut total = wanted.min(self.ceiling).max(least);
        while self.lanes.iter().map(|lane| lane.size).sum::<usize>() < total {
            let size = total.min(MAX_SIZE);
            self.lanes.retain(|lane| lane.size == size);
            match Lane::new(&self.gpu, size) {
                Ok(lane) => self.lanes.push(lane),
                Err(Error::OutOfMemory(_)) if total > least => {
                    total /= 2;
                    self.ceiling = total;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn run<J: Job>(&mut self, job: &J, out: &mut Vec<J::Answer>) -> Result<()> {
        self.gpu.device.check()?;
        out.clear();
        let rows = (0..job.items()).map(|item| job.rows(item));
        self.reserve(size_for(rows.clone().sum(), job.items()), rows.max().unwrap_or(0))?;
        self.take_turns(job, out).inspect_err(|_| {
            // Work may still be under way, and must not be taken for the next batch's.
            self.lanes.clear();
            out.clear();
        })
    }

    /// Deals the pieces out to the lanes in turn, which keeps the answers in order.
    fn take_turns<J: Job>(&mut self, job: &J, out: &mut Vec<J::Answer>) -> Result<()> {
        let (lanes, mut turn, mut next) = (self.lanes.len(), 0, 0);
        while next < job.items() {
            let lane = &mut self.lanes[turn % lanes];
            lane.finish::<J>(out)?;
            next = lane.start(job, next, self.floor)?;
            turn += 1;
        }
        (turn..turn + lanes).try_for_each(|turn| self.lanes[turn % lanes].finish::<J>(out))
    }

    /// For benchmarks: the stream, and each network's launches for a piece of so many rows and sequences. Right after
    /// a network has run such a piece, its launches can be repeated, one by one in their order.
    pub fn launches(&self, rows: usize, sequences: usize) -> Option<(&Stream, Vec<Vec<Launch>>)> {
        let size = size_for(rows, sequences);
        let lane = self.lanes.first().filter(|lane| size <= lane.size)?;
        Some((&lane.stream, self.gpu.launches(size, &lane.buffers)))
    }
}

impl Worker for GpuWorker {
    fn tag(&mut self, tokens: &Tokens, out: &mut Vec<Tagged>) -> Result<()> {
        self.run(tokens, out)
    }

    fn parse(&mut self, batch: &Batch, out: &mut Vec<Decision>) -> Result<()> {
        self.gpu.kid.as_ref().ok_or_else(|| Error::Model("this model has only a front end".into()))?;
        self.run(batch, out)
    }

    fn warm_up(&mut self, limits: Limits) -> Result<()> {
        self.gpu.device.check()?;
        self.ceiling = 2 * MAX_SIZE;
        // At worst, every token to tag is a sentence.
        self.reserve(size_for(limits.rows, limits.targets.max(limits.tokens)), limits.sentence_tokens)?;
        self.lanes.iter().try_for_each(|lane| lane.stream.synchronise())
    }
}
