//! One parser's share of the GPU: it cuts batches into portions, and keeps one or two lanes busy with them.

use std::sync::Arc;

use super::Gpu;
use super::driver::{Launch, Stream};
use super::job::Job;
use super::lane::Lane;
use super::layout::{Demand, MAX_SIZE, MIN_SIZE};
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

    /// Makes room for the size `wanted`, or for as much of it as memory allows, but for the size `least` in one lane.
    fn reserve(&mut self, wanted: usize, least: usize) -> Result<()> {
        let least = least.clamp(self.floor, MAX_SIZE);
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
        let least =
            (0..job.items()).map(|item| job.demand(item, item, self.gpu.reads).size()).max().unwrap_or(MIN_SIZE);
        let ran = if least > MAX_SIZE {
            // Only a sentence of thousands of word pieces is this large, and its lane is too large to keep.
            take_turns(&mut [Lane::new(&self.gpu, least)?], job, self.floor, out)
        } else {
            self.reserve(job.whole_demand(self.gpu.reads).size(), least)?;
            // After a failure work may still be under way, and must not be taken for the next batch's.
            take_turns(&mut self.lanes, job, self.floor, out).inspect_err(|_| self.lanes.clear())
        };
        ran.inspect_err(|_| out.clear())
    }

    /// For benchmarks: runs a job, and gives the stream and the launches if it went as one portion. They can then be
    /// repeated, one by one in their order.
    pub fn launches<J: Job>(&mut self, job: &J) -> Result<Option<(&Stream, Vec<Launch>)>> {
        self.run(job, &mut Vec::new())?;
        let size = job.whole_demand(self.gpu.reads).size();
        let lane = self.lanes.first().filter(|lane| size <= lane.size);
        Ok(lane.map(|lane| (&lane.stream, self.gpu.launches(size, &lane.buffers).swap_remove(J::GRAPH))))
    }
}

/// Deals the portions out to the lanes in turn, which keeps the answers in order.
fn take_turns<J: Job>(lanes: &mut [Lane], job: &J, floor: usize, out: &mut Vec<J::Answer>) -> Result<()> {
    let (count, mut turn, mut next) = (lanes.len(), 0, 0);
    while next < job.items() {
        let lane = &mut lanes[turn % count];
        lane.finish::<J>(out)?;
        next = lane.start(job, next, floor)?;
        turn += 1;
    }
    (turn..turn + count).try_for_each(|turn| lanes[turn % count].finish::<J>(out))
}

impl Worker for GpuWorker {
    fn tag(&mut self, tokens: &Tokens, out: &mut Vec<Tagged>) -> Result<()> {
        self.run(tokens, out)
    }

    fn parse(&mut self, batch: &Batch, out: &mut Vec<Decision>) -> Result<()> {
        if self.gpu.networks.len() <= Batch::GRAPH {
            return Err(Error::Model("this model has only a front end".into()));
        }
        self.run(batch, out)
    }

    fn warm_up(&mut self, limits: Limits) -> Result<()> {
        self.gpu.device.check()?;
        self.ceiling = 2 * MAX_SIZE;
        let most = Demand::within(limits, self.gpu.reads);
        self.reserve(most.size(), Demand { rows: limits.sentence_tokens, ..Demand::default() }.size())?;
        self.lanes.iter().try_for_each(|lane| lane.stream.synchronise())
    }
}
